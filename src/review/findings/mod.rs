//! What costs time in a SASS function and does not show in its source.

mod atomics;
mod doubles;
mod local;
mod matrices;
mod slow_paths;
mod vectors;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use super::{Spills, Trace};
use crate::align::Alignment;
use crate::flow::Flow;
use crate::isa::{Function, Instruction, Language};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Spill,
    LocalArray,
    EmulatedMma,
    CasLoop,
    Fp64,
    SlowPath,
    NarrowedVector,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Spill => "spill",
            Kind::LocalArray => "local-array",
            Kind::EmulatedMma => "emulated-mma",
            Kind::CasLoop => "cas-loop",
            Kind::Fp64 => "fp64",
            Kind::SlowPath => "slow-path",
            Kind::NarrowedVector => "narrowed-vector",
        }
    }

    /// Whether only its PTX could show that some SASS is free of this kind.
    pub fn needs_ptx(self, sass: &Function) -> bool {
        match self {
            Kind::NarrowedVector => {
                sass.instructions.iter().any(|each| vectors::may_be_part(sass, each))
            }
            Kind::EmulatedMma => sass.instructions.iter().any(matrices::may_be_part),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    /// Index of the SASS instruction.
    pub instruction: usize,
    pub ptx_line: Option<u64>,
    pub loop_depth: u32,
    pub message: String,
}

/// What each search for findings works on.
struct Subject<'a> {
    sass: &'a Function,
    flow: &'a Flow,
    /// Only with PTX that is the source of the SASS.
    alignment: Option<&'a Alignment>,
    spills: Spills,
    trace: OnceCell<Trace>,
}

impl Subject<'_> {
    /// Most functions give no reason to build it.
    fn trace(&self) -> &Trace {
        self.trace.get_or_init(|| Trace::of(self.sass, self.flow))
    }

    fn instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.sass.instructions.iter().enumerate()
    }

    fn finding(&self, kind: Kind, instruction: usize, message: impl Into<String>) -> Finding {
        let ptx_line = self.alignment.and_then(|alignment| alignment.ptx_line(instruction));
        let loop_depth = self.flow.loop_depth(instruction);
        Finding { kind, instruction, ptx_line, loop_depth, message: message.into() }
    }
}

/// PTX for a later architecture, or of another build, says nothing about this SASS.
pub fn is_source(alignment: &Alignment, sass: &Function) -> bool {
    let targets = alignment.ptx[0].arch.zip(sass.arch);
    !alignment.mismatch && targets.is_none_or(|(ptx, sass)| ptx.number <= sass.number)
}

/// The deepest loop first; within a depth by kind, and reloads before the stores that they read.
pub fn findings(sass: &Function, flow: &Flow, alignment: Option<&Alignment>) -> Vec<Finding> {
    if sass.language != Language::Sass {
        return Vec::new();
    }
    let alignment = alignment.filter(|alignment| is_source(alignment, sass));
    let subject =
        Subject { sass, flow, alignment, spills: Spills::of(sass), trace: OnceCell::new() };
    let searches = [
        local::find,
        matrices::find,
        atomics::find,
        doubles::find,
        slow_paths::find,
        vectors::find,
    ];
    let mut found: Vec<_> = searches.iter().flat_map(|find| find(&subject)).collect();
    found.sort_by_key(|each| {
        let is_store = sass.instructions[each.instruction].opcode.class.is_store();
        (Reverse(each.loop_depth), each.kind, is_store, each.instruction)
    });
    found
}

/// Whether aligning SASS with a PTX function and its callees could bring more findings to light.
pub fn needs_alignment(sass: &Function, ptx: &[Arc<Function>]) -> bool {
    vectors::is_suspect(sass, ptx) || !matrices::emulated(sass, ptx).is_empty()
}
