//! What a view's code comes to by source line and by region, so that drawing only looks it up.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Side, View};
use crate::isa::SourceLocation;
use crate::render::InstructionRef;
use crate::workspace::analysis::{ArgumentNames, ByLine, Inlining, LineCost};

#[derive(Default)]
pub(crate) struct Digest {
    pub sides: [Option<Costs>; 2],
    pub arguments: ArgumentNames,
    /// The frames of the longest inline chain.
    pub longest_chain: usize,
    /// From a SASS instruction to the PTX whose work it does besides that of its own.
    pub folded_into: FxHashMap<u32, Vec<InstructionRef>>,
}

/// The costs of one pane's first function.
pub(crate) struct Costs {
    pub by_line: ByLine,
    pub inlining: Arc<Inlining>,
    /// The lines of each file that have code, by their numbers.
    pub files: FxHashMap<Arc<str>, BTreeMap<u32, LineWork>>,
    /// One for each region.
    pub regions: Vec<RegionFacts>,
}

/// A line with all that is inlined into it.
pub(crate) struct LineWork {
    pub cost: LineCost,
    /// The colour that it shares with its code. Lines next to each other differ.
    pub tint: u32,
}

#[derive(Clone, Default)]
pub(crate) struct RegionFacts {
    pub source: Option<SourceLocation>,
    /// That line, if its file is at hand.
    pub text: Option<String>,
    pub findings: usize,
    pub samples: u64,
}

impl Costs {
    pub(crate) fn line(&self, line: &SourceLocation) -> Option<&LineWork> {
        self.files.get(&line.file)?.get(&line.line)
    }
}

impl View {
    pub(crate) fn costs(&self, side: Side) -> Option<&Costs> {
        self.digest.get()?.sides[side as usize].as_ref()
    }

    /// The side whose instructions the source pane counts: the SASS or, in a diff, the active one.
    pub(crate) fn costed_side(&self) -> Side {
        if self.differences().is_some() { self.side } else { self.main_side() }
    }

    /// `text` with the names of the arguments that it has by number.
    pub(crate) fn with_argument_names(&self, text: &str) -> String {
        self.digest.get().map_or_else(|| text.to_owned(), |digest| digest.arguments.in_text(text))
    }
}
