//! Says where an access goes, and what its figures take for granted.

use super::addresses::Addresses;
use super::formula::Formula;
use super::scenario::{ROUND, is_exact};
use super::{Access, Memory};
use crate::config::BlockSource;
use crate::isa::Space;
use crate::warp::{Arena, Dependence, Reach, address_reads};

/// The most arguments that an assumption names.
const MOST_NAMED: usize = 4;

#[derive(Debug)]
pub(crate) struct Description {
    /// A formula, or why there is no figure.
    pub address: String,
    pub assumes: Vec<String>,
}

impl Memory {
    pub(super) fn describe_all(&self) -> Vec<Description> {
        let (all, arena) = (Vec::from_iter(&self.accesses), Arena::default());
        let addresses = Addresses::of(self, &all, &arena);
        all.iter().map(|access| self.describe(access, &addresses)).collect()
    }

    /// Whether the arguments that multiply an index are pitches of rows, and so cannot be 1. It is
    /// worked out only for accesses that take more transactions than they need.
    pub(super) fn has_rows(&self, access: &Access) -> bool {
        let in_rows = self.in_rows.get_or_init(|| {
            let (mut costly, arena) = (Vec::from_iter(&self.accesses), Arena::default());
            costly.retain(|it| it.tally.total.of_layout > it.tally.total.of_best_layout);
            let addresses = Addresses::of(self, &costly, &arena);
            costly.retain(|it| addresses.at(it).is_some_and(|formula| formula.has_column_index()));
            costly.iter().map(|it| (it.instruction, it.nth)).collect()
        });
        in_rows.contains(&(access.instruction, access.nth))
    }

    fn dependence(&self, access: &Access) -> Dependence {
        let (function, ssa) = (self.review.function(), &self.review.trace().ssa);
        let mut all = Dependence::default();
        for value in address_reads(function, ssa, access.instruction, access.nth) {
            all |= self.plan.dependences.of_value(value);
        }
        all
    }

    /// Why an address is not known.
    pub(super) fn obstacle(&self, access: &Access) -> &'static str {
        let dependence = self.dependence(access);
        if dependence.has(Dependence::LOADED) {
            "data-dependent"
        } else if dependence.has(Dependence::CALL) {
            "unknown: it comes from another function"
        } else {
            "unknown"
        }
    }

    fn describe(&self, access: &Access, addresses: &Addresses) -> Description {
        if access.figures().is_none() {
            let address = self.obstacle(access).into();
            return Description { address, assumes: Vec::new() };
        }
        let formula = addresses.at(access);
        let mut pointer = None;
        if access.tally.space == Space::Global {
            pointer = formula.as_ref().and_then(Formula::pointer);
        }
        Description {
            assumes: self.assumptions(access, pointer),
            address: formula.map_or("too long to write".into(), |it| it.to_string()),
        }
    }

    /// The shape of the block, unless it was given or is required.
    pub(crate) fn assumed_block(&self) -> Option<String> {
        let block = self.scenario.block;
        if is_exact(&self.launch) {
            None
        } else if self.launch.block_source == BlockSource::LaunchBounds {
            Some(format!("a block of {block} threads, from the launch bounds"))
        } else {
            Some(format!("a block of {block} threads"))
        }
    }

    fn assumptions(&self, access: &Access, pointer: Option<&str>) -> Vec<String> {
        let (dependence, mut assumes) = (self.dependence(access), Vec::new());
        assumes.extend(self.assumed_block());
        if dependence.has(Dependence::GRID_SHAPE) && self.launch.grid.is_none() {
            assumes.push(format!("a grid of {} blocks", self.scenario.grid));
        }
        let mut names = Vec::new();
        for byte in self.plan.dependences.parameters(dependence) {
            if !self.arguments.is_given(byte) && !self.arguments.is_upper_half(byte) {
                names.push(self.arguments.name(byte, self.review.function()));
            }
        }
        names.sort();
        names.dedup();
        if let Some(place) = names.iter().position(|name| Some(name.as_str()) == pointer) {
            assumes.push(format!("{} is aligned to 128 bytes", names.remove(place)));
        }
        if names.len() > MOST_NAMED || dependence.has(Dependence::ANY_PARAMETER) {
            assumes
                .push(format!("pointers are aligned, and other arguments not given are {ROUND}"));
        } else {
            assumes.extend(names.iter().map(|name| format!("{name} is {ROUND}")));
        }
        for index in &self.arguments.unplaced {
            assumes.push(format!("--arg {index} is left out, as the input shows no such argument"));
        }
        if dependence.has(Dependence::LOADED | Dependence::DRIVER) {
            assumes.push(format!("what all lanes load alike is {ROUND}, or an aligned pointer"));
        }
        match access.tally.reach {
            Reach::Forced => assumes.push("lanes run it although no sampled one does".into()),
            Reach::Possible => assumes.push("it runs, which takes other arguments".into()),
            Reach::Taken => {}
        }
        if access.tally.is_gated {
            assumes.push("conditions on loaded data let all lanes through".into());
        }
        assumes
    }
}
