//! What every command does: open the inputs, report bad ones, and write to standard output.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;

use super::Outcome;
use crate::cancel::Cancel;
use crate::catalog::text::Depth;
use crate::catalog::{Catalog, Pair, Unread};
use crate::review::overlay::{Heat, Overlay};
use crate::text::printable;
use crate::toolchain::CompileError;
use crate::workspace::analysis::{Analysis, Analyst, Rebuild};
use crate::workspace::{Batch, Effort, Workspace};

/// Buffered standard output. Flush it before returning, so that a failed write is seen.
pub(super) fn stdout() -> BufWriter<StdoutLock<'static>> {
    // A roomy pipe lets its two ends take longer turns. Any other output refuses, harmlessly.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// Standard output for a command whose exit status is a verdict. Once the reader has closed the
/// pipe, what is written is dropped, so that the command goes on to its verdict.
pub(super) fn verdict_stdout() -> impl Write {
    OutlivesReader(Some(stdout()))
}

struct OutlivesReader<W>(Option<W>);

impl<W: Write> OutlivesReader<W> {
    fn attempt(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) -> io::Result<()> {
        let Some(out) = &mut self.0 else { return Ok(()) };
        match write(out) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.0 = None;
                Ok(())
            }
            written => written,
        }
    }
}

impl<W: Write> Write for OutlivesReader<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush)
    }
}

/// `None` if standard output is no terminal.
pub(super) fn terminal_width() -> Option<usize> {
    // Every function's heading asks.
    static WIDTH: LazyLock<Option<usize>> = LazyLock::new(|| {
        if !io::stdout().is_terminal() {
            return None;
        }
        let (width, _) = crossterm::terminal::size().ok()?;
        Some(width.into())
    });
    *WIDTH
}

/// Reports an error on one line. A closed pipe is no error, as the reader has seen enough, but it
/// does not undo the errors that came before it.
pub(super) fn fail(error: &anyhow::Error) -> Outcome {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        let has_failed = HAS_FAILED.load(Ordering::Relaxed);
        return if has_failed { Outcome::Failure } else { Outcome::Success };
    }
    HAS_FAILED.store(true, Ordering::Relaxed);
    tell(&format!("{error:#}"));
    let diagnostics = error.downcast_ref::<CompileError>().map(|error| &error.diagnostics);
    for line in diagnostics.into_iter().flat_map(|text| text.lines()) {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
    Outcome::Failure
}

/// One line on standard error. There is nowhere left to report a failure to write it.
pub(super) fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "sasslens: {}", printable(message));
}

/// The errors of a run that goes on past them.
#[derive(Default)]
pub(super) struct Failures {
    messages: FxHashSet<String>,
    /// Something worse has happened than that code was `Unread`.
    has_error: bool,
}

impl Failures {
    /// Reports an error, unless it repeats an earlier one word for word.
    pub(super) fn report(&mut self, error: &anyhow::Error) {
        self.has_error |= !error.is::<Unread>();
        if self.messages.insert(format!("{error:#}")) {
            fail(error);
        }
    }

    /// For a command that vouches for all of its inputs.
    pub(super) fn outcome(&self) -> Outcome {
        if self.messages.is_empty() { Outcome::Success } else { Outcome::Failure }
    }

    /// For a command that has shown what it could read, and claims no more.
    pub(super) fn outcome_of_showing(&self) -> Outcome {
        if self.has_error { Outcome::Failure } else { Outcome::Success }
    }
}

/// The selected pairs. It is an error if `--kernel` or `--arch` leaves none.
pub(super) fn selected_pairs(workspace: &Workspace, catalog: &Catalog) -> Result<Vec<Pair>> {
    let selection = workspace.selection();
    let pairs = catalog.pairs(selection);
    if pairs.is_empty() && !catalog.is_empty() {
        let entries: Vec<_> = catalog.entries().map(|(_, entry)| entry).collect();
        bail!("{}: {}", workspace.inputs().names(), selection.why_nothing(catalog, &entries));
    }
    if !catalog.is_empty() {
        selection.require_every_pattern(&[catalog]).context(workspace.inputs().names())?;
    }
    if let Some(note) = selection.note_on_stand_ins(catalog, &pairs) {
        tell(&note);
    }
    Ok(pairs)
}

/// Scanned inputs, with the bad ones reported.
pub(super) struct Session {
    pub workspace: Workspace,
    pub catalog: Catalog,
    pub cancel: Cancel,
    pub overlay: Option<Overlay>,
    failures: std::sync::Mutex<Failures>,
}

impl Session {
    pub(super) fn open(workspace: Workspace) -> Self {
        Session::open_to(Depth::Count, workspace)
    }

    /// For a command that reports counts of lines without parsing the functions.
    pub(super) fn open_counting(workspace: Workspace) -> Self {
        Session::open_to(Depth::EveryLine, workspace)
    }

    fn open_to(depth: Depth, workspace: Workspace) -> Self {
        let cancel = Cancel::default();
        let (catalog, mut errors) = workspace.scanner().catalog_to(depth, &cancel);
        let overlay = workspace.overlay(&catalog).unwrap_or_else(|error| {
            errors.push(error);
            None
        });
        let session = Session { workspace, catalog, cancel, overlay, failures: Default::default() };
        for error in &errors {
            session.report(error);
        }
        session.tell_notes();
        session
    }

    fn tell_notes(&self) {
        for note in self.workspace.take_notes() {
            tell(&note);
        }
    }

    /// Reports an error that does not end the run.
    pub(super) fn report(&self, error: &anyhow::Error) {
        self.failures.lock().expect("no panic while reporting").report(error);
    }

    /// `Failure` once anything has been reported.
    pub(super) fn outcome(&self) -> Outcome {
        self.failures.lock().expect("no panic while reporting").outcome()
    }

    /// As `outcome`, but unread code is no failure if there was other code to show.
    pub(super) fn outcome_of_showing(&self) -> Outcome {
        let failures = self.failures.lock().expect("no panic while reporting");
        if self.catalog.is_empty() { failures.outcome() } else { failures.outcome_of_showing() }
    }

    pub(super) fn pairs(&self) -> Result<Vec<Pair>> {
        selected_pairs(&self.workspace, &self.catalog)
    }

    pub(super) fn batch<'a>(&'a self, pairs: &'a [Pair]) -> Batch<'a> {
        Batch::new(&self.workspace, &self.catalog, pairs, &self.cancel)
    }

    /// What makes the analyses of a command that aligns with this effort.
    pub(super) fn analyst(&self, effort: Effort) -> Analyst<'_> {
        Analyst::new(&self.workspace, &self.catalog, Rebuild::With(effort), &self.cancel)
    }

    /// What an overlay or a report has measured of a function.
    pub(super) fn heat(&self, analysis: &Analysis) -> Result<Option<Heat>> {
        analysis.heat(self.overlay.as_ref())
    }

    /// As `Batch::run`, but a function that fails is reported and passed over.
    pub(super) fn run<T: Send>(
        &self,
        batch: &Batch,
        work: impl Fn(Pair) -> Result<T> + Sync,
        mut consume: impl FnMut(Pair, T) -> Result<()>,
    ) -> Result<()> {
        batch.run(work, |pair, result| {
            match result {
                Ok(value) => consume(pair, value)?,
                Err(error) => self.report(&error),
            }
            Ok(())
        })?;
        self.tell_notes();
        Ok(())
    }

    /// Hands what `render` writes for each function to `consume`, in order, unless it is nothing.
    pub(super) fn render_each(
        &self,
        batch: &Batch,
        render: impl Fn(&Analysis, &mut Vec<u8>) -> Result<()> + Sync,
        mut consume: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let analyst = self.analyst(batch.effort());
        let work = |pair| {
            let mut text = Vec::new();
            render(&analyst.analysis(pair), &mut text)?;
            Ok(text)
        };
        self.run(batch, work, |_, text| if text.is_empty() { Ok(()) } else { consume(&text) })
    }

    /// Prints what `render` writes for each function, in order, and says how the run went.
    pub(super) fn print_each(
        &self,
        batch: &Batch,
        render: impl Fn(&Analysis, &mut Vec<u8>) -> Result<()> + Sync,
    ) -> Result<Outcome> {
        let mut out = stdout();
        self.render_each(batch, render, |text| Ok(out.write_all(text)?))?;
        out.flush()?;
        for warning in self.overlay.iter().flat_map(Overlay::warnings) {
            tell(&warning);
        }
        Ok(self.outcome_of_showing())
    }
}
