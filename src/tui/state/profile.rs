//! A profile of the SASS, carried to its PTX and its source lines.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Side;
use crate::align::Alignment;
use crate::isa::{Function, SourceLocation};
use crate::render::InstructionRef;
use crate::review::overlay::{Profile, Samples};

/// What the SASS of one PTX instruction adds up to.
#[derive(Default)]
struct PtxProfile {
    charged: Samples,
    has_run: bool,
}

pub(crate) struct ViewProfile {
    pub sass: Profile,
    /// The samples that shares are taken of.
    pub whole: u64,
    /// Whether wavefronts or sectors were measured.
    pub has_traffic: bool,
    ptx: BTreeMap<InstructionRef, PtxProfile>,
    /// A line also has the samples of all that is inlined into it.
    lines: FxHashMap<SourceLocation, Samples>,
}

impl ViewProfile {
    pub(crate) fn new(
        sass: Profile,
        whole: u64,
        function: &Function,
        alignment: Option<&Alignment>,
    ) -> Self {
        let mut ptx = BTreeMap::<_, PtxProfile>::new();
        let mut lines = FxHashMap::<_, Samples>::default();
        for (index, measured) in sass.instructions.iter().enumerate() {
            if let Some(link) = alignment.and_then(|alignment| alignment.links[index]) {
                let at = InstructionRef { function: link.function, instruction: link.instruction };
                let origin = ptx.entry(at).or_default();
                origin.charged.add(&measured.charged);
                origin.has_run |= !sass.never_ran(index);
            }
            let chain = match alignment {
                Some(alignment) => alignment.sources(function, index),
                None => function.sources(&function.instructions[index]),
            };
            for (depth, location) in chain.iter().enumerate() {
                if !chain[..depth].contains(location) {
                    lines.entry(location.clone()).or_default().add(&measured.charged);
                }
            }
        }
        let has_traffic = sass.instructions.iter().any(|each| !each.traffic.is_empty());
        ViewProfile { sass, whole, has_traffic, ptx, lines }
    }

    pub(crate) fn charged(&self, side: Side, at: InstructionRef) -> Option<&Samples> {
        match side {
            Side::Left => Some(&self.ptx.get(&at)?.charged),
            Side::Right => Some(&self.sass.instructions[at.index()].charged),
        }
    }

    pub(crate) fn of_line(&self, location: &SourceLocation) -> Option<&Samples> {
        self.lines.get(location)
    }

    pub(crate) fn never_ran(&self, side: Side, at: InstructionRef) -> bool {
        match side {
            Side::Left => self.ptx.get(&at).is_some_and(|origin| !origin.has_run),
            Side::Right => self.sass.never_ran(at.index()),
        }
    }

    /// The instructions of one side that are charged with any sample.
    pub(crate) fn counts(&self, side: Side) -> Vec<(InstructionRef, f64)> {
        let all: Vec<_> = match side {
            Side::Left => self.ptx.keys().copied().collect(),
            Side::Right => (0..self.sass.instructions.len()).map(InstructionRef::main).collect(),
        };
        let mut counts = Vec::new();
        for at in all {
            if let Some(count @ 1..) = self.charged(side, at).map(Samples::total) {
                counts.push((at, count as f64));
            }
        }
        counts
    }
}
