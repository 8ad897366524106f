//! `grep`: matching lines, each with its function and offset.

mod args;
mod lines;
mod patterns;

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::Outcome;
use super::explore::open_hits;
use super::json::write_line;
use super::session::{Failures, stdout, tell};
use crate::cancel::Cancel;
use crate::catalog::{Entry, demangle};
use crate::config::{Config, Settings};
use crate::isa::{Arch, Language};
use crate::render::{Line, Role};
use crate::workspace::Workspace;
use crate::workspace::grep::{Counterpart, Hits};
pub(super) use args::Args;
use lines::{LinePrinter, Prefix};

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (request, inputs) = args.request()?;
    let config = Config::load()?;
    let settings = Settings {
        ignores_launches: true,
        align: args.align,
        interactive: args.output.explore,
        ..args.common.settings(inputs, &config)?
    };
    let workspace = Workspace::new(settings, args.common.selection());
    if args.output.explore {
        return open_hits(workspace, &config, request, &args.format.color);
    }
    let is_terminal = io::stdout().is_terminal();
    let lines = LinePrinter {
        request: &request,
        painter: args.format.color.painter()?,
        prefix: Prefix::of(&args.output, is_terminal),
        only_matching: args.output.only_matching,
        naming: &args.format.naming,
        last: None,
    };
    let mut printer = Printer { args: &args, lines, out: stdout(), plain_count: None };
    let (mut failures, mut has_match, mut written) = (Failures::default(), false, Ok(()));
    // Hits from a pipe are shown as they come, since the next may be long in coming.
    let is_live = is_terminal || workspace.settings().inputs.iter().any(|path| path == "-");
    workspace.grep(&request, &Cancel::default(), &mut |hits| {
        match hits {
            Ok(hits) => {
                has_match |= hits.matches().next().is_some();
                written = printer.print(&hits);
            }
            Err(error) => failures.report(&error),
        }
        if is_live && written.is_ok() {
            written = printer.out.flush();
        }
        let is_done = written.is_err() || has_match && args.output.quiet;
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    written?;
    for note in workspace.take_notes() {
        tell(&note);
    }
    printer.end_plain_count()?;
    printer.out.flush()?;
    // POSIX asks this of -q, for scripts that only want to know.
    if has_match && args.output.quiet {
        return Ok(Outcome::Success);
    }
    if has_match {
        return Ok(failures.outcome_of_showing());
    }
    if args.has_basic_alternative() {
        tell(r"`\|` matches a bar; alternatives are written LDG|STG");
    }
    Ok(failures.outcome().max(Outcome::Negative))
}

/// The fields that say where a row is; a line outside any function has only a file.
#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    module: Option<&'a str>,
    language: Option<Language>,
    function: Option<&'a str>,
    demangled: Option<String>,
    arch: Option<Arch>,
}

impl<'a> Place<'a> {
    fn of(file: &'a str, entry: Option<&'a Entry>) -> Self {
        Place {
            file,
            module: entry.and_then(|entry| entry.module.name.as_deref()),
            language: entry.map(|entry| entry.language),
            function: entry.map(|entry| &*entry.name),
            demangled: entry.and_then(|entry| demangle(&entry.name)),
            arch: entry.and_then(|entry| entry.arch),
        }
    }
}

#[derive(Serialize)]
struct HitRow<'a> {
    #[serde(flatten)]
    place: &'a Place<'a>,
    line: u64,
    offset: Option<u32>,
    text: &'a str,
    note: Option<&'a str>,
    context: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterparts: Option<&'a [Counterpart]>,
}

#[derive(Serialize)]
struct CountRow<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    count: usize,
}

struct Printer<'a, W> {
    args: &'a Args,
    lines: LinePrinter<'a>,
    out: W,
    /// A file's matches outside functions, which come in parts and are counted as one.
    plain_count: Option<(Arc<str>, usize)>,
}

impl<W: Write> Printer<'_, W> {
    fn print(&mut self, hits: &Hits) -> io::Result<()> {
        let (output, is_json) = (&self.args.output, self.args.format.json);
        let names_files = output.files_with_matches || output.files_without_match;
        if output.quiet || output.files_without_match && !hits.lines.is_empty() {
            Ok(())
        } else if names_files && is_json {
            write_line(&mut self.out, &serde_json::json!({ "file": hits.file }))
        } else if names_files {
            self.lines.painter.write(&mut self.out, &Line::of(Role::Path, &hits.file))
        } else if output.count {
            self.count(hits)
        } else if is_json {
            self.json(hits)
        } else {
            self.lines.print(&mut self.out, hits)
        }
    }

    fn json(&mut self, hits: &Hits) -> io::Result<()> {
        let place = &Place::of(&hits.file, hits.entry.as_ref());
        for hit in &hits.lines {
            let row = HitRow {
                place,
                line: hit.line,
                offset: hit.offset,
                text: hits.text(hit),
                note: Some(hits.note(hit)).filter(|note| !note.is_empty()),
                context: !hit.is_match,
                matches: self.lines.matching_parts(hits, hit),
                counterparts: hit.counterparts.as_deref(),
            };
            write_line(&mut self.out, &row)?;
        }
        Ok(())
    }

    fn count(&mut self, hits: &Hits) -> io::Result<()> {
        if self.plain_count.as_ref().is_some_and(|(file, _)| *file != hits.file) {
            self.end_plain_count()?;
        }
        let count = hits.matches().count();
        if hits.entry.is_some() {
            return self.count_row(&hits.file, hits.entry.as_ref(), count);
        }
        self.plain_count.get_or_insert((hits.file.clone(), 0)).1 += count;
        Ok(())
    }

    fn end_plain_count(&mut self) -> io::Result<()> {
        let Some((file, count)) = self.plain_count.take() else { return Ok(()) };
        self.count_row(&file, None, count)
    }

    fn count_row(&mut self, file: &str, entry: Option<&Entry>, count: usize) -> io::Result<()> {
        if self.args.format.json {
            return write_line(&mut self.out, &CountRow { place: Place::of(file, entry), count });
        }
        let mut line = Line::default();
        if !self.args.output.no_filename {
            line = Line::of(Role::Path, file).with(Role::Faint, ':');
            if let Some(entry) = entry {
                line = line.then(&self.lines.title(entry)).with(Role::Faint, ':');
            }
        }
        self.lines.painter.write(&mut self.out, &line.with(Role::Number, count))
    }
}
