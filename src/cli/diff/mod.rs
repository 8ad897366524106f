//! `diff`: what changed between two builds.

mod hunks;
mod report;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use clap::ValueHint;
use rayon::prelude::*;

use super::options::{Common, Format, Launching};
use super::session::{self, Failures};
use super::{Outcome, explore};
use crate::cancel::Cancel;
use crate::catalog::Selection;
use crate::config::{Config, Settings};
use crate::diff::{Change, NEW, Note, OLD, Summary, Verdict};
use crate::isa::Arch;
use crate::render::counted;
use crate::tui::Start;
use crate::workspace::Workspace;
use crate::workspace::diff::{Build, Builds, Compared};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, a folder, or - for standard input
    #[arg(value_hint = ValueHint::AnyPath)]
    old: PathBuf,
    /// What to compare it with
    #[arg(value_hint = ValueHint::AnyPath)]
    new: PathBuf,
    /// Verdicts that pass, such as scheduling,registers
    #[arg(long, value_enum, value_delimiter = ',', value_name = "VERDICTS")]
    ignore: Vec<Verdict>,
    /// Print the verdicts without the instructions
    #[arg(long, conflicts_with = "json")]
    summary: bool,
    /// Print the verdicts as a Markdown table
    #[arg(long, conflicts_with_all = ["json", "summary"])]
    markdown: bool,
    /// Also show new registers and control bits in a function that has greater changes
    #[arg(long)]
    all: bool,
    /// Rows to show around each change
    #[arg(short = 'C', long, value_name = "ROWS", default_value_t = 3)]
    context: usize,
    /// Compare PTX, even where there is SASS
    #[arg(long)]
    ptx: bool,
    /// The architecture to take from OLD, to compare two of them
    #[arg(long, value_name = "ARCH", requires = "new_arch", conflicts_with = "arch")]
    old_arch: Option<Arch>,
    /// The architecture to take from NEW
    #[arg(long, value_name = "ARCH", requires = "old_arch")]
    new_arch: Option<Arch>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    launching: Launching,
    #[command(flatten)]
    format: Format,
    /// Flags for nvcc, for .cu inputs
    #[arg(last = true, value_name = "FLAG")]
    compiler_flags: Vec<String>,
}

impl Args {
    fn workspace(&self, input: &Path, arch: Option<Arch>, config: &Config) -> Result<Workspace> {
        let settings = Settings {
            compiler_flags: self.compiler_flags.clone(),
            launch: self.launching.launch(),
            interactive: self.is_interactive(),
            ..self.common.settings(vec![input.to_owned()], config)?
        };
        let selection = Selection { arch: arch.or(self.common.arch), ..self.common.selection() };
        Ok(Workspace::new(settings, selection))
    }

    fn is_interactive(&self) -> bool {
        let asks_for_text = self.format.json || self.summary || self.markdown;
        !asks_for_text && std::io::stdout().is_terminal()
    }

    fn passes(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Identical || self.ignore.contains(&verdict)
    }

    fn gate(&self, verdicts: impl IntoIterator<Item = Verdict>) -> Outcome {
        let outcome = |verdict| match verdict {
            Verdict::Unknown => Outcome::Failure,
            _ if self.passes(verdict) => Outcome::Success,
            _ => Outcome::Negative,
        };
        verdicts.into_iter().map(outcome).max().unwrap_or(Outcome::Success)
    }
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let is_pipe = |path: &PathBuf| path.as_os_str() == "-";
    ensure!(!(is_pipe(&args.old) && is_pipe(&args.new)), "-: only one side can be standard input");
    let config = Config::load()?;
    let workspaces = [
        args.workspace(&args.old, args.old_arch, &config)?,
        args.workspace(&args.new, args.new_arch, &config)?,
    ];
    if !args.is_interactive() {
        return print(workspaces, &args);
    }
    let start = Start::Comparison { workspaces: Box::new(workspaces), prefers_ptx: args.ptx };
    let (outcome, verdicts) = explore::open(start, &config, &args.format.color)?;
    if verdicts.contains(&Verdict::Unknown) {
        session::tell("not every function was compared");
    }
    Ok(outcome.max(args.gate(verdicts)))
}

fn print(workspaces: [Workspace; 2], args: &Args) -> Result<Outcome> {
    let (cancel, mut failures) = (Cancel::default(), Failures::default());
    let (builds, errors) = Builds::open(workspaces.map(Arc::new), args.ptx, &cancel);
    for error in &errors {
        failures.report(error);
    }
    let notes = builds.sides.iter().flat_map(|side| side.workspace.take_notes());
    for note in BTreeSet::from_iter(notes) {
        session::tell(&note);
    }
    if builds.sides.iter().any(|side| side.catalog.is_empty()) {
        return Ok(Outcome::Failure);
    }
    let selects_nothing = |side: &Build| side.catalog.pairs(side.workspace.selection()).is_empty();
    if args.old_arch.is_some() || builds.sides.iter().all(selects_nothing) {
        for side in &builds.sides {
            session::selected_pairs(&side.workspace, &side.catalog)?;
        }
    } else if !args.ptx {
        for side in &builds.sides {
            if let Some(note) = side.workspace.selection().note_on_fallback(&side.catalog) {
                session::tell(&format!("{}: {note}", side.workspace.inputs().names()));
            }
        }
    }
    let mut all = Vec::new();
    builds.compare(&builds.matches(&cancel)?, &cancel, |compared| {
        for note in &compared.notes {
            if let Note::NotLoaded(error) = note {
                failures.report(&anyhow!("{error}"));
            }
        }
        all.push(compared);
        Ok(())
    })?;
    let unknown = all.iter().filter(|compared| compared.verdict == Verdict::Unknown).count();
    if unknown > 0 && failures.outcome() == Outcome::Success {
        session::tell(&format!("{} could not be compared", counted(unknown, "function")));
    }
    let outcome = args.gate(all.iter().map(|compared| compared.verdict));
    // A gate must fail even if its reader has seen enough.
    let written = write(&builds, all, args, &cancel).err().map(|error| session::fail(&error));
    Ok(outcome.max(failures.outcome()).max(written.unwrap_or(Outcome::Success)))
}

fn write(builds: &Builds, mut all: Vec<Compared>, args: &Args, cancel: &Cancel) -> Result<()> {
    let mut out = session::stdout();
    if args.format.json {
        for compared in &all {
            report::json(&mut out, builds, compared)?;
        }
        return Ok(out.flush()?);
    }
    all.sort_by_cached_key(|compared| {
        let gravity =
            (matches!(compared.verdict, Verdict::Changed | Verdict::Unknown), compared.verdict);
        Reverse((gravity, compared.summary.as_ref().map(Summary::size)))
    });
    if args.markdown {
        report::markdown(&mut out, builds, &all)?;
        return Ok(out.flush()?);
    }
    let painter = args.format.color.painter()?;
    for line in report::table(builds, &all) {
        painter.write(&mut out, &line)?;
    }
    all.retain(|compared| {
        let is_read_on_both_sides = compared.summary.is_some() && !compared.ids.contains(&None);
        !args.summary && !args.passes(compared.verdict) && is_read_on_both_sides
    });
    for window in all.chunks(rayon::current_num_threads() * 4) {
        let render = |compared: &Compared| {
            let detail = builds.detail(compared.ids, cancel)?;
            let least = if args.all { Change::Scheduling } else { detail.rows.notable };
            let mut lines = report::heading(builds, compared, args.format.naming.title_width());
            if let [Some(old), Some(new)] = [OLD, NEW].map(|side| detail.functions[side].as_deref())
            {
                let style =
                    hunks::Style { least, context: args.context, coloured: painter.is_coloured() };
                lines.extend(hunks::lines([old, new], &detail.rows, style));
            }
            let mut text = Vec::new();
            for line in &lines {
                painter.write(&mut text, line)?;
            }
            Ok(text)
        };
        for text in window.par_iter().map(render).collect::<Vec<Result<_>>>() {
            out.write_all(&text?)?;
        }
    }
    Ok(out.flush()?)
}
