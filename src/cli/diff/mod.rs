//! `diff`: what changed between two builds.

mod annotate;
mod gates;
mod hunks;
mod json;
mod markdown;
mod occupancy;
mod reasons;
mod row;
mod survey;
mod text;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueHint;

use self::gates::Gates;
use self::row::Row;
use self::wording::ListedNames;
use super::comment::Comment;
use super::objection::{self, Objection};
use super::options::{Common, Format, Launching, SourcePath};
use super::session::{self, Failures};
use super::{Outcome, annotations, explore};
use crate::cancel::Cancel;
use crate::catalog::{Entry, Selection};
use crate::config::{Config, Settings};
use crate::diff::{NEW, Note, Verdict};
use crate::isa::Arch;
use crate::render::counted;
use crate::render::markdown::NAME_WIDTH;
use crate::review::Kind;
use crate::tui::Start;
use crate::workspace::Workspace;
use crate::workspace::diff::{Build, Builds};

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
    #[command(flatten)]
    gates: Gates,
    /// Print the verdicts alone
    #[arg(long, conflicts_with_all = ["json", "style"])]
    summary: bool,
    /// Print Markdown that is ready to post on a pull request
    #[arg(long, conflicts_with_all = ["json", "summary"])]
    markdown: bool,
    #[command(flatten)]
    annotations: annotations::Options,
    /// Print the instructions that differ, however many they are
    #[arg(long)]
    rows: bool,
    /// As --rows, with every loop and line, and with new registers and control bits too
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
    sources: SourcePath,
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
        let arch = arch.or(self.common.arch);
        let settings = Settings {
            compiler_flags: self.compiler_flags.clone(),
            launch: self.launching.launch(),
            interactive: self.is_interactive(),
            // The gates need SASS, which is made of PTX as in `stats`.
            compile_lone_ptx: !self.gates.is_empty() && !self.ptx && arch.is_some(),
            ..self.sources.apply(self.common.settings(vec![input.to_owned()], config)?)
        };
        let selection = Selection { arch, ..self.common.selection() };
        Ok(Workspace::new(self.annotations.apply(settings)?, selection))
    }

    fn is_interactive(&self) -> bool {
        let asks_for_text = !self.is_plain_text() || self.summary || self.rows;
        !asks_for_text && self.gates.is_empty() && std::io::stdout().is_terminal()
    }

    fn is_plain_text(&self) -> bool {
        !self.format.json && !self.markdown && !self.annotations.are_wanted()
    }

    /// Whether the report gives the reasons for a function's change.
    fn explains(&self, row: &Row) -> bool {
        let verdict = row.compared.verdict;
        if row.compared.summary.is_none() || matches!(verdict, Verdict::Removed | Verdict::Unknown)
        {
            return false;
        }
        if self.summary || self.passes(verdict) || self.format.json && !self.all {
            return false;
        }
        self.gates.is_empty() || self.markdown || self.all || self.rows || row.breaks_a_gate()
    }

    /// Whether the text has a section for it. An added function needs one only if it is a bad one.
    fn details(&self, row: &Row) -> bool {
        match row.compared.verdict {
            Verdict::Added => row.explanation.is_some() && row.is_worse(),
            Verdict::Unknown => {
                let is_read = row.compared.summary.is_some() && !row.compared.ids.contains(&None);
                is_read && !self.summary
            }
            _ => self.explains(row),
        }
    }

    fn passes(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Identical || self.ignore.contains(&verdict)
    }

    fn gate(&self, verdicts: impl IntoIterator<Item = Verdict>) -> Outcome {
        let mut outcome = Outcome::Success;
        for verdict in verdicts {
            if verdict == Verdict::Unknown {
                return Outcome::Failure;
            }
            if !self.passes(verdict) {
                outcome = Outcome::Negative;
            }
        }
        outcome
    }
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let is_pipe = |path: &PathBuf| path.as_os_str() == "-";
    ensure!(!(is_pipe(&args.old) && is_pipe(&args.new)), "-: only one side can be standard input");
    args.gates.check_tolerances()?;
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
    check_selection(&builds, args)?;
    let mut rows = compare(&builds, &mut failures, &cancel)?;

    let gates = &args.gates;
    if !gates.is_empty() {
        let is_gated = |row: &&mut Row| {
            let verdict = row.compared.verdict;
            !args.ignore.contains(&verdict) && gates.may_object(verdict, row.entries())
        };
        survey::gate(&builds, rows.iter_mut().filter(is_gated).collect(), gates, &cancel)?;
    }
    let needs_only_gated = args.annotations.are_wanted() && !gates.is_empty();
    let kinds = if needs_only_gated { gates.kinds() } else { Kind::all().collect() };
    let to_explain = rows.iter_mut().filter(|row| args.explains(row)).collect();
    survey::explain(&builds, to_explain, &kinds, gates, &cancel)?;

    if !args.format.json {
        rows.sort_by_cached_key(|row| Reverse(row.gravity()));
    }
    let is_complete = failures.outcome() == Outcome::Success;
    // A gate must fail even if its reader has seen enough.
    let written = match write(&builds, &rows, args, is_complete, &cancel) {
        Ok(()) => Outcome::Success,
        Err(error) => session::fail(&error),
    };
    let by_verdicts = args.gate(rows.iter().map(|row| row.compared.verdict));
    let outcome = match objection::tell_all(&objections(&rows)) {
        _ if gates.is_empty() => by_verdicts,
        Outcome::Success if by_verdicts == Outcome::Failure => Outcome::Failure,
        by_gates => by_gates,
    };
    Ok(outcome.max(failures.outcome()).max(written))
}

/// It is no error if only one side has what `--kernel` selects.
fn check_selection(builds: &Builds, args: &Args) -> Result<()> {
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
    let (catalogs, new) =
        (builds.sides.each_ref().map(|it| &it.catalog), &builds.sides[NEW].workspace);
    new.selection().require_every_pattern(&catalogs).context(new.inputs().names())
}

fn compare<'a>(
    builds: &'a Builds,
    failures: &mut Failures,
    cancel: &Cancel,
) -> Result<Vec<Row<'a>>> {
    let mut rows = Vec::new();
    builds.compare(&builds.matches(cancel)?, cancel, |compared| {
        for note in &compared.notes {
            if let Note::NotLoaded(error) = note {
                failures.report(&anyhow!("{error}"));
            }
        }
        rows.push(Row { builds, compared, objections: Vec::new(), explanation: None });
        Ok(())
    })?;
    let unknown = rows.iter().filter(|row| row.compared.verdict == Verdict::Unknown).count();
    if unknown > 0 && failures.outcome() == Outcome::Success {
        session::tell(&format!("{} could not be compared", counted(unknown, "function")));
    }
    Ok(rows)
}

fn objections<'a>(rows: &[Row<'a>]) -> Vec<(&'a Entry, Objection)> {
    let mut all = Vec::new();
    for row in rows {
        all.extend(row.objections.iter().map(|objection| (row.entry(), objection.clone())));
    }
    all
}

/// `is_complete` says that every input could be read.
fn write(
    builds: &Builds,
    rows: &[Row],
    args: &Args,
    is_complete: bool,
    cancel: &Cancel,
) -> Result<()> {
    let (mut out, is_gated) = (session::stdout(), !args.gates.is_empty());
    if let Some(mut annotations) = args.annotations.start(&builds.sides[NEW].workspace)? {
        for row in rows {
            annotate::add(&mut annotations, row, is_gated);
        }
        annotations.write(&mut out, is_complete)?;
    } else if args.format.json {
        for row in rows {
            json::write(&mut out, row, is_gated)?;
        }
    } else if args.markdown {
        let names = ListedNames::of(rows, args.format.naming.width(NAME_WIDTH));
        let mut comment = Comment::default();
        if is_gated {
            let is_known = rows.iter().all(|row| row.compared.verdict != Verdict::Unknown);
            let gates = format!("--deny {}", args.gates.names());
            comment.add_verdict(&gates, &objections(rows), is_complete && is_known, &names.names);
        }
        comment.add_omissions(is_complete);
        markdown::add_to(&mut comment, rows, &names);
        comment.write(&mut out)?;
    } else {
        text::write(&mut out, rows, args, cancel)?;
    }
    Ok(out.flush()?)
}
