//! The rows of `map`, `locate` and `show` as JSON.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::align::Method;
use crate::catalog::Catalog;
use crate::cli::json::{self, Place};
use crate::cli::labels::statement;
use crate::cli::memory::{self, AccessField};
use crate::cli::session::Session;
use crate::isa::{Control, Cycles, SourceLocation};
use crate::review::overlay::Heat;
use crate::workspace::analysis::Analysis;

#[derive(Serialize)]
struct MappedInstruction<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    offset: Option<u32>,
    text: String,
    target: Option<TargetField<'a>>,
    ptx_file: Option<&'a str>,
    ptx_line: Option<u64>,
    compiler_line: Option<u32>,
    ptx: Option<String>,
    /// The PTX is for a newer architecture, so it is not this code's source.
    ptx_is_newer: Option<bool>,
    /// The SASS does not seem to have been compiled from this PTX.
    mismatch: Option<bool>,
    /// This instruction was shown to contradict the PTX.
    disagrees: Option<bool>,
    method: Option<Method>,
    sure: Option<bool>,
    source: Option<&'a [SourceLocation]>,
    control: Option<ControlField>,
    pipes: Option<Cycles>,
    overlay: Option<serde_json::Value>,
    memory: Option<Vec<AccessField<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<bool>,
}

#[derive(Serialize)]
struct TargetField<'a> {
    function: &'a str,
    offset: Option<u64>,
}

#[derive(Serialize)]
struct ControlField {
    stall: u8,
    r#yield: bool,
    write_barrier: Option<u8>,
    read_barrier: Option<u8>,
    wait: Vec<u8>,
}

impl From<Control> for ControlField {
    fn from(control: Control) -> Self {
        let Control { stall, yields, write_barrier, read_barrier, .. } = control;
        let wait = control.waits().collect();
        ControlField { stall, r#yield: yields, write_barrier, read_barrier, wait }
    }
}

pub(crate) struct JsonRows<'a, 'w> {
    pub catalog: &'a Catalog,
    /// That of a pair with SASS.
    pub analysis: &'a Analysis<'w>,
    pub heat: Option<Heat>,
    /// One for each instruction, if they were asked for.
    pub reasons: Vec<String>,
}

impl<'a, 'w> JsonRows<'a, 'w> {
    pub(in crate::cli) fn of(session: &'a Session, analysis: &'a Analysis<'w>) -> Result<Self> {
        let (catalog, heat) = (&session.catalog, session.heat(analysis)?);
        Ok(JsonRows { catalog, analysis, heat, reasons: Vec::new() })
    }

    /// `context` says, where rows around a place were asked for, whether this is one of them.
    pub(crate) fn write(
        &self,
        index: usize,
        context: Option<bool>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (catalog, analysis, pair) = (self.catalog, self.analysis, self.analysis.pair());
        let sass = analysis.function()?;
        let (instruction, sources) = (&sass.instructions[index], analysis.sources(index)?);
        let alignment = analysis.alignment()?.map(Arc::as_ref);
        let link = alignment.and_then(|alignment| alignment.links[index]);
        let ptx = alignment.zip(link).map(|(alignment, link)| alignment.resolve(link));
        let destination = match *sass.targets(instruction) {
            [target] => catalog.destination(pair.main(), sass, target),
            _ => None,
        };
        let row = MappedInstruction {
            place: Place::of(analysis.entry()),
            offset: instruction.offset,
            text: statement(sass, instruction),
            target: destination.map(|to| TargetField {
                function: &catalog.entry(to.entry).name,
                offset: to.offset,
            }),
            ptx_file: pair.ptx.map(|id| &*catalog.entry(id).module.file),
            ptx_line: ptx.map(|(function, instruction)| function.line(instruction)),
            compiler_line: alignment.and_then(|alignment| alignment.compiler_lines[index]),
            ptx: ptx.map(|(function, instruction)| statement(function, instruction)),
            ptx_is_newer: if pair.ptx.is_some() { Some(pair.ptx_is_newer) } else { None },
            mismatch: alignment.map(|alignment| alignment.mismatch),
            disagrees: alignment.map(|alignment| alignment.disagrees(index)),
            method: link.map(|link| link.method),
            sure: link.map(|link| link.sure),
            source: if sources.is_empty() { None } else { Some(sources) },
            control: instruction.control.map(ControlField::from),
            pipes: analysis.review()?.cycles(index),
            overlay: self.heat.as_ref().and_then(|heat| heat.json(index)),
            memory: analysis.memory()?.and_then(|all| memory::fields(all, index)),
            why: self.reasons.get(index).map(String::as_str),
            context,
        };
        Ok(json::write_line(out, &row)?)
    }
}
