//! `stats`: resources, instruction mix and findings, and the gates on them.

mod annotate;
mod breakdown;
mod gates;
mod json;
mod markdown;
mod profile;
mod report;
mod text;

use std::io::Write;

use anyhow::Result;

use self::annotate::Remarks;
use self::breakdown::{Breakdown, By};
use self::gates::Gates;
use self::markdown::Section;
use self::report::{Placing, Report};
use super::comment::Comment;
use super::compiled::Compiled;
use super::labels::heading;
use super::names::Names;
use super::objection::{self, Objection};
use super::options::{Format, Inputs, Launching, SourcePath};
use super::part::{self, Part, Taken};
use super::session::{self, Session};
use super::{Outcome, annotations, launches};
use crate::catalog::Pair;
use crate::config::{AlignMode, Config, Settings};
use crate::render::Role;
use crate::render::markdown::NAME_WIDTH;
use crate::workspace::Effort;
use crate::workspace::analysis::{Analysis, Analyst, Rebuild};

/// Of more functions than this, none is rebuilt for the PTX lines of its findings: ptxas would take
/// minutes. Nor does a page of text about so many wait for those lines to be inferred.
const MOST_REBUILT: usize = 64;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    part: part::Options,
    /// Count the instructions by source line or by opcode
    #[arg(long, value_enum, value_name = "WHAT", conflicts_with = "style")]
    by: Option<By>,
    /// How to find the PTX line of a finding
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    align: AlignMode,
    #[command(flatten)]
    sources: SourcePath,
    #[command(flatten)]
    launching: Launching,
    #[command(flatten)]
    gates: gates::Options,
    /// List every finding, loop and line, and with a gate also what it does not ask about
    #[arg(long)]
    all: bool,
    /// Print Markdown that is ready to paste into a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    annotations: annotations::Options,
    #[command(flatten)]
    format: Format,
}

/// What there is to say of one function.
#[derive(Default)]
struct Statement {
    /// Text and JSON are printed as they come.
    text: Vec<u8>,
    section: Option<Section>,
    remarks: Option<Remarks>,
    objections: Vec<Objection>,
}

struct Run<'a> {
    args: &'a Args,
    session: &'a Session,
    gates: Gates,
    compiled: Compiled<'a>,
    names: Names<'a>,
    /// More than `MOST_REBUILT` functions have both PTX and SASS.
    has_many_to_align: bool,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let settings = Settings {
        align: args.align,
        launch: args.launching.launch(),
        ..args.sources.apply(args.inputs.settings(&Config::load()?)?)
    };
    let session = Session::open(args.inputs.workspace(args.annotations.apply(settings)?));
    let (catalog, pairs) = (&session.catalog, session.pairs()?);
    let names = if args.markdown {
        Names::of_pairs(catalog, &pairs, args.format.naming.width(NAME_WIDTH))
    } else {
        args.format.names(catalog, &pairs)
    };
    let (gates, compiled) = (Gates::new(&args.gates), Compiled::of(catalog, &pairs));
    let with_ptx = pairs.iter().filter(|pair| pair.ptx.and(pair.sass).is_some());
    let has_many_to_align = with_ptx.count() > MOST_REBUILT;
    Run { args: &args, session: &session, gates, compiled, names, has_many_to_align }.print(&pairs)
}

impl Run<'_> {
    /// Whether more is worked out than the gates ask about.
    fn is_full(&self) -> bool {
        self.gates.is_empty() || self.args.all || self.args.format.json
    }

    fn print(&self, pairs: &[Pair]) -> Result<Outcome> {
        let Run { args, session, gates, .. } = self;
        let rebuild = if gates.is_empty() && !self.has_many_to_align {
            Rebuild::With(Effort::Exact)
        } else if gates.is_empty() {
            Rebuild::NEVER
        } else {
            Rebuild::ToDecide(gates.kinds())
        };
        let analyst = Analyst::new(&session.workspace, &session.catalog, rebuild, &session.cancel);
        let mut out: Box<dyn Write> = if gates.is_empty() {
            Box::new(session::stdout())
        } else {
            Box::new(session::verdict_stdout())
        };
        let mut annotations = args.annotations.start(&session.workspace)?;
        if args.format.json && args.by.is_none() {
            launches::write_those_without_code(session, &mut out)?;
        } else if !args.format.json && !args.markdown && annotations.is_none() {
            launches::write_table(session, pairs, 2, args.format.color.painter()?, &mut out)?;
        }
        let (mut sections, mut objections) = (Vec::new(), Vec::new());
        // Few functions need an alignment, so none is rebuilt ahead.
        let reads_all = self.is_full() || args.by.is_some() || !args.part.takes_whole();
        let needs_code = |pair| reads_all || gates.need_code(&analyst.analysis(pair));
        let batch = session.batch(pairs).disassembling_only(&needs_code);
        let work = |pair| self.statement(&analyst.analysis(pair));
        session.run(&batch, work, |pair, statement| {
            let entry = session.catalog.entry(pair.main());
            sections.extend(statement.section);
            if let (Some(annotations), Some(remarks)) = (&mut annotations, statement.remarks) {
                remarks.add_to(annotations, entry, &statement.objections);
            }
            objections.extend(statement.objections.into_iter().map(|each| (entry, each)));
            Ok(out.write_all(&statement.text)?)
        })?;
        let is_complete = session.outcome() == Outcome::Success;
        if let Some(annotations) = annotations {
            annotations.write(&mut out, is_complete)?;
        } else if args.markdown {
            let mut comment = Comment::default();
            if !gates.is_empty() {
                comment.add_verdict(&gates.spelled(), &objections, is_complete, &self.names);
            }
            comment.add_omissions(is_complete);
            markdown::add_to(&mut comment, sections);
            comment.write(&mut out)?;
        }
        out.flush()?;
        if session.outcome_of_showing() == Outcome::Success {
            args.part.require_found()?;
        }
        if gates.is_empty() {
            return Ok(session.outcome_of_showing());
        }
        Ok(objection::tell_all(&objections).max(session.outcome()))
    }

    fn statement(&self, analysis: &Analysis) -> Result<Statement> {
        let mut statement = Statement::default();
        let part = match self.args.part.take(analysis)? {
            Taken::Whole => None,
            Taken::Part(part) => Some(part),
            Taken::Nothing => return Ok(statement),
        };
        let part = part.as_ref();
        let entry = analysis.entry();
        if analysis.is_sass() || !self.compiled.covers(entry, analysis.review()?.function()) {
            let takes_every_name = self.session.workspace.selection().kernel.is_none();
            let has_callers = takes_every_name && analysis.is_linked_callee();
            statement.objections = self.gates.objections(analysis, part, has_callers)?;
        }
        match self.args.by {
            Some(by) => self.break_down(analysis, by, part, &mut statement)?,
            None if self.args.annotations.are_wanted() => {
                let remarks = Remarks::of(analysis, part, &statement.objections, self.is_full())?;
                statement.remarks = Some(remarks);
            }
            None => self.report(analysis, part, &mut statement)?,
        }
        Ok(statement)
    }

    fn report(&self, analysis: &Analysis, part: Option<&Part>, into: &mut Statement) -> Result<()> {
        let Run { args, gates, names, .. } = self;
        // A gate that was decided without the code does not fail for want of it.
        let report = if gates.is_empty() || self.is_full() && analysis.review().is_ok() {
            let is_overview = self.has_many_to_align && !args.format.json && !args.all;
            let placing = if is_overview { Placing::Source } else { Placing::PtxAndSource };
            Report::full(analysis, part, placing)?
        } else {
            Report::of_gates(analysis, gates, part)?
        };
        if args.format.json {
            json::write(&report, &mut into.text)?;
        } else if !args.markdown {
            self.write_heading(analysis, part, &mut into.text)?;
            text::write(&report, args.all, args.format.color.painter()?, &mut into.text)?;
        } else if self.is_full() || !into.objections.is_empty() {
            into.section = Some(Section::of_report(&report, names, args.all));
        }
        Ok(())
    }

    fn break_down(
        &self,
        analysis: &Analysis,
        by: By,
        part: Option<&Part>,
        into: &mut Statement,
    ) -> Result<()> {
        let (args, breakdown) = (self.args, Breakdown::of(analysis, by, part)?);
        if args.format.json {
            breakdown.write_json(&mut into.text)?;
        } else if args.markdown {
            let table = breakdown.markdown(args.all, markdown::LONGEST_SECTION);
            into.section = Some(Section::new(analysis.entry(), part, &self.names, &table));
        } else {
            self.write_heading(analysis, part, &mut into.text)?;
            for line in breakdown.text(args.all) {
                args.format.color.painter()?.write(&mut into.text, &line)?;
            }
        }
        Ok(())
    }

    fn write_heading(&self, of: &Analysis, part: Option<&Part>, out: &mut Vec<u8>) -> Result<()> {
        let mut line = heading(of.entry(), &self.names);
        if let Some(part) = part {
            line.push(Role::Accent, &format!("  {}", part.title));
        }
        Ok(self.args.format.color.painter()?.write(out, &line)?)
    }
}
