//! The rows of `map` and `locate` as text.

use std::sync::Arc;

use anyhow::Result;

use crate::align::Alignment;
use crate::cli::labels::{heading, statement};
use crate::cli::names::Names;
use crate::cli::options::Format;
use crate::cli::session::Session;
use crate::isa::{Function, Instruction, Language, SourceLocation};
use crate::render::{self, Line, Painter, Role, brief_source, brief_statement, highlight, links};
use crate::review::overlay::Heat;
use crate::workspace::analysis::{Analysis, Inlining, SourceLines};

const PTX_COLUMN: usize = 60;
const SOURCE_COLUMN: usize = 112;
/// Where the lines under a row start.
const INDENT: usize = 10;

/// What is printed under the rows.
#[derive(Default)]
pub(crate) struct Extras {
    pub chains: bool,
    pub memory: bool,
    /// One for each instruction, if they were asked for.
    pub reasons: Vec<String>,
}

/// Where rows around a place are shown, which of the two a row is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Found,
    Context,
}

pub(crate) struct TextRows<'a, 'w> {
    analysis: &'a Analysis<'w>,
    sass: &'a Function,
    alignment: Option<&'a Alignment>,
    inlining: &'a Inlining,
    heat: Option<Heat>,
    painter: &'a Painter,
    spell: fn(&Function, &Instruction) -> String,
    extras: Extras,
    source_lines: SourceLines<'a, 'w>,
    last_chain: Vec<&'a SourceLocation>,
}

impl<'a, 'w> TextRows<'a, 'w> {
    /// The analysis must be that of a pair with SASS.
    pub(in crate::cli) fn of(
        session: &Session,
        analysis: &'a Analysis<'w>,
        format: &'a Format,
        extras: Extras,
    ) -> Result<Self> {
        Ok(TextRows {
            analysis,
            sass: analysis.function()?,
            alignment: analysis.alignment()?.map(Arc::as_ref),
            inlining: analysis.inlining()?,
            heat: session.heat(analysis)?,
            painter: format.color.painter()?,
            spell: if format.naming.is_full() { statement } else { brief_statement },
            extras,
            source_lines: analysis.source_lines(),
            last_chain: Vec::new(),
        })
    }

    pub(in crate::cli) fn write_heading(&self, names: &Names, out: &mut Vec<u8>) -> Result<()> {
        let mut line = heading(self.analysis.entry(), names);
        if let Some(alignment) = self.alignment {
            let provenance = links::provenance(alignment, self.analysis.pair().ptx_is_newer);
            line = line.with(Role::Plain, "  ").then(&provenance);
        }
        Ok(self.painter.write(out, &line)?)
    }

    pub(crate) fn write(
        &mut self,
        index: usize,
        standing: Option<Standing>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.painter.write(out, &self.row(index, standing))?;
        if standing == Some(Standing::Context) {
            return Ok(());
        }
        let mut below = if self.extras.chains { self.chain(index) } else { Vec::new() };
        if self.extras.memory
            && let Some(memory) = self.analysis.memory()?
        {
            below.extend(render::memory::lines(memory, index));
        }
        below.extend(self.extras.reasons.get(index).map(|reason| Line::of(Role::Faint, reason)));
        for line in below {
            self.painter.write(out, &Line::blank(INDENT).then(&line))?;
        }
        Ok(())
    }

    fn row(&self, index: usize, standing: Option<Standing>) -> Line {
        let (instruction, mut line) = (&self.sass.instructions[index], Line::default());
        if let Some(heat) = &self.heat {
            let value = heat.sass().get(index, 0).map(|value| value.to_string());
            line.push(Role::Accent, &format!("{:>10}", value.unwrap_or_default()));
        }
        let indent = line.width();
        match standing {
            Some(Standing::Found) => line.push(Role::Accent, "> "),
            _ => line.push(Role::Faint, "  "),
        }
        let offset = instruction.offset.map_or("-".into(), |offset| format!("{offset:04x}"));
        line.push(Role::Faint, &format!("{offset:>4}  "));
        highlight(&mut line, Language::Sass, &(self.spell)(self.sass, instruction));
        if let Some(alignment) = self.alignment
            && let Some(link) = alignment.links[index]
        {
            let (ptx, instruction) = alignment.resolve(link);
            line.pad(indent + PTX_COLUMN);
            line.push(Role::Faint, &format!(" {:>5}", ptx.line(instruction)));
            match link.sure {
                _ if alignment.disagrees(index) => line.push(Role::Error, "≠ "),
                true => line.push(Role::Warning, "  "),
                false => line.push(Role::Warning, "? "),
            }
            highlight(&mut line, Language::Ptx, &(self.spell)(ptx, instruction));
        }
        if let Some(source) = self.inlining.line_of(index) {
            line.pad(indent + if self.alignment.is_some() { SOURCE_COLUMN } else { PTX_COLUMN });
            line.push(Role::Faint, &format!("  {}", brief_source(source)));
        }
        line
    }

    /// One frame a line, innermost first. Nothing if the chain is that of the row before.
    fn chain(&mut self, index: usize) -> Vec<Line> {
        let chain: Vec<_> = self.inlining.chain(index).collect();
        if chain == self.last_chain {
            return Vec::new();
        }
        let mut lines = Vec::new();
        for (depth, &source) in chain.iter().enumerate() {
            let mut line = Line::of(Role::Faint, if depth == 0 { "at " } else { "in " });
            line.push(Role::Path, &format!("{}:{}", source.file, source.line));
            if let Some(text) = self.source_lines.text(source) {
                line = line.with(Role::Plain, "  ").then(&render::brief_text(text));
            }
            lines.push(line);
        }
        self.last_chain = chain;
        lines
    }
}
