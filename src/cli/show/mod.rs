//! `show`: PTX beside SASS, as text.

mod json;
mod text;

use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::Outcome;
use super::comment::Comment;
use super::names::Names;
use super::options::{Format, Inputs, Linking};
use super::part::{self, Part, Taken};
use super::session::{self, Session};
use crate::align::Alignment;
use crate::catalog::Pair;
use crate::config::Config;
use crate::isa::Language;
use crate::render::markdown::{self, Excerpt};
use crate::render::{InstructionRef, Vectors, links};
use crate::workspace::analysis::Analysis;
use crate::workspace::{Effort, Workspace};

/// The options that the explorer has too.
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub linking: Linking,
    #[command(flatten)]
    pub format: Format,
    /// Also show directives, unused labels and padding
    #[arg(long)]
    pub unfold: bool,
}

#[derive(clap::Args, Default)]
struct Narrowing {
    #[command(flatten)]
    part: part::Options,
    /// Only this language
    #[arg(long, visible_alias = "lang", value_enum)]
    language: Option<Language>,
    /// Print Markdown that is ready to paste into a pull request
    #[arg(long, conflicts_with_all = ["json", "unfold"])]
    markdown: bool,
}

#[derive(clap::Args)]
pub(super) struct Command {
    #[command(flatten)]
    args: Args,
    #[command(flatten)]
    narrowing: Narrowing,
}

pub(super) fn run(Command { args, narrowing }: Command) -> Result<Outcome> {
    let mut settings = args.linking.apply(args.inputs.settings(&Config::load()?)?);
    settings.compile_lone_ptx = !narrowing.needs_no_sass();
    narrowing.print(args.inputs.workspace(settings), &args)
}

/// Prints whole functions in both languages.
pub(super) fn print(workspace: Workspace, args: &Args) -> Result<Outcome> {
    Narrowing::default().print(workspace, args)
}

impl Narrowing {
    fn needs_no_sass(&self) -> bool {
        self.language == Some(Language::Ptx) && self.part.takes_whole()
    }

    fn pairs(&self, session: &Session) -> Result<Vec<Pair>> {
        let mut pairs = session.pairs()?;
        let Some(language) = self.language else { return Ok(pairs) };
        if pairs.is_empty() {
            return Ok(pairs);
        }
        let (name, has_it): (_, fn(&Pair) -> bool) = match language {
            Language::Ptx => ("PTX", |pair| pair.ptx.is_some()),
            Language::Sass => ("SASS", |pair| pair.sass.is_some()),
        };
        pairs.retain(has_it);
        ensure!(!pairs.is_empty(), "{}: no {name} to show", session.workspace.inputs().names());
        if self.needs_no_sass() {
            let mut seen = FxHashSet::default();
            pairs = pairs.iter().map(|pair| session.catalog.join(pair.ptx, None)).collect();
            pairs.retain(|pair| seen.insert(*pair));
        }
        Ok(pairs)
    }

    fn print(&self, workspace: Workspace, args: &Args) -> Result<Outcome> {
        let session = &Session::open(workspace);
        // A bad theme is one error, and not one for each function.
        args.format.color.painter()?;
        let pairs = self.pairs(session)?;
        let names = if self.markdown {
            Names::of_pairs(
                &session.catalog,
                &pairs,
                args.format.naming.width(markdown::NAME_WIDTH),
            )
        } else {
            args.format.names(&session.catalog, &pairs)
        };
        let write = |analysis: &Analysis, out: &mut Vec<u8>| {
            let (pair, names) = (analysis.pair(), &names);
            // The PTX is worth showing even where its SASS cannot be had.
            if let (Some(ptx), None) = (pair.ptx, self.language)
                && let Err(error) = analysis.alignment()
            {
                session.report(&error);
                let analyst = session.analyst(Effort::Instant);
                return self.write(session, pair, &analyst.alone(ptx), names, args, out);
            }
            self.write(session, pair, analysis, names, args, out)
        };
        let mut batch = session.batch(&pairs);
        if self.language != Some(Language::Sass) {
            batch = batch.rebuilding();
        }
        let outcome = if self.markdown {
            let mut comment = Comment::default();
            session.render_each(&batch, write, |text| {
                comment.add_function(&String::from_utf8_lossy(text));
                Ok(())
            })?;
            comment.write(&mut session::stdout())?;
            session.outcome_of_showing()
        } else {
            session.print_each(&batch, write)?
        };
        if outcome == Outcome::Success {
            self.part.require_found()?;
        }
        Ok(outcome)
    }

    fn write(
        &self,
        session: &Session,
        pair: Pair,
        analysis: &Analysis,
        names: &Names,
        args: &Args,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let part = match self.part.take(analysis)? {
            Taken::Whole => None,
            Taken::Part(part) => Some(part),
            Taken::Nothing => return Ok(()),
        };
        let name = names.get(&session.catalog.entry(pair.main()).name);
        let shown = Shown { session, pair, analysis, name, part, language: self.language };
        if args.format.json {
            shown.write_json(out)
        } else if self.markdown {
            out.extend(shown.markdown()?.as_bytes());
            Ok(())
        } else {
            let painter = args.format.color.painter()?;
            let is_full = args.format.naming.is_full();
            let vectors = if is_full { Vectors::Whole } else { Vectors::Shortened };
            for line in shown.text(args.unfold, vectors)? {
                painter.write(out, &line)?;
            }
            Ok(())
        }
    }
}

/// What is shown of one function.
struct Shown<'a, 'w> {
    session: &'a Session,
    pair: Pair,
    /// That of the pair, or of its PTX alone.
    analysis: &'a Analysis<'w>,
    name: &'a str,
    part: Option<Part>,
    language: Option<Language>,
}

impl Shown<'_, '_> {
    fn shows(&self, language: Language) -> bool {
        self.language.is_none_or(|only| only == language)
    }

    /// `None` where no PTX is shown with the SASS or in its place.
    fn alignment(&self) -> Result<Option<&Alignment>> {
        if !self.shows(Language::Ptx) {
            return Ok(None);
        }
        Ok(self.analysis.alignment()?.map(Arc::as_ref))
    }

    /// Indices into the SASS or, if there is none, into the PTX.
    fn instructions(&self) -> Result<Vec<usize>> {
        Ok(match &self.part {
            Some(part) => part.instructions.clone(),
            None => (0..self.analysis.function()?.instructions.len()).collect(),
        })
    }

    /// Whether the work of a PTX instruction is done in the part.
    fn has_ptx(&self, alignment: &Alignment, at: InstructionRef) -> bool {
        let Some(part) = &self.part else { return true };
        links::counterparts(alignment, Language::Ptx, at).iter().any(|sass| part.has(sass.index()))
    }

    fn markdown(&self) -> Result<String> {
        if !self.shows(Language::Sass)
            && let (Some(ptx), Some(alignment)) = (self.pair.ptx, self.alignment()?)
        {
            let mut instructions = Vec::from_iter(0..alignment.ptx[0].instructions.len());
            instructions.retain(|index| self.has_ptx(alignment, InstructionRef::main(*index)));
            return self.excerpt(&self.session.analyst(Effort::Instant).alone(ptx), &instructions);
        }
        let mut instructions = self.instructions()?;
        if self.part.is_none() {
            instructions.truncate(self.analysis.function()?.padding_start());
        }
        self.excerpt(self.analysis, &instructions)
    }

    fn excerpt(&self, analysis: &Analysis, instructions: &[usize]) -> Result<String> {
        let (name, shows_ptx) = (self.name.to_owned(), self.shows(Language::Ptx));
        Excerpt { name, shows_ptx, ..Excerpt::new(analysis, instructions) }.markdown()
    }
}
