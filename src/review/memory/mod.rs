//! What each access to shared and global memory costs a warp.
//!
//! A few warps are swept through the function with the given launch, and plausible values for all
//! that was not given. An access that wastes much is then tried with other values.

mod addresses;
mod cost;
mod describe;
mod formula;
mod probe;
mod remedy;
mod sample;
mod scenario;

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use cost::{Cost, LINE, Request, SECTOR, Width};
pub(crate) use describe::Description;
pub(super) use remedy::buffers;

use self::sample::{Subject, Tallies, Tally, WarpPlace};
use self::scenario::{Arguments, ODD, Scenario};
use super::Review;
use crate::config::Launch;
use crate::isa::{Parameter, Space};
use crate::warp::{Plan, Reach};

/// One address of one instruction. A background copy has two.
#[derive(Debug)]
pub(crate) struct Access {
    pub instruction: usize,
    nth: usize,
    pub width: Width,
    tally: Tally,
}

/// The means for one request of a warp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Figures {
    /// Wavefronts in shared memory, sectors in global memory.
    pub transactions: f64,
    pub ideal: f64,
}

impl Figures {
    pub(crate) fn excess(self) -> f64 {
        self.transactions / self.ideal
    }
}

impl Access {
    /// `Generic` where it could not be told.
    pub(crate) fn space(&self) -> Space {
        self.tally.space
    }

    /// `None` where an address is not known.
    pub(crate) fn figures(&self) -> Option<Figures> {
        let Tally { is_unknown: false, requests: requests @ 1.., total, .. } = self.tally else {
            return None;
        };
        let mean = |total: u32| f64::from(total) / f64::from(requests);
        Some(Figures { transactions: mean(total.transactions), ideal: mean(total.ideal) })
    }

    /// The costliest request that was seen.
    pub(crate) fn worst(&self) -> Option<&(Request, Cost)> {
        self.figures()?;
        self.tally.worst.as_ref()
    }

    /// Whether its addresses are known, and so are the lanes that may run it.
    pub(super) fn is_telling(&self) -> bool {
        self.figures().is_some() && self.tally.reach > Reach::Forced
    }
}

/// Whether an access wastes transactions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Waste {
    No,
    /// For the values that were given, and any plausible ones of the rest.
    Yes,
    /// Why that cannot be said.
    Undecided(&'static str),
}

/// How a scenario is changed, to see whether a cost comes from what was only assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Variation {
    OddArguments,
    OtherBlock,
}

#[derive(Debug)]
pub(crate) struct Memory {
    review: Arc<Review>,
    launch: Launch,
    arguments: Arguments,
    plan: Plan,
    scenario: Scenario,
    /// In the order of the code.
    pub accesses: Vec<Access>,
    /// The accesses that take too many transactions and whose formula has a column index.
    in_rows: OnceLock<FxHashSet<(usize, usize)>>,
    descriptions: OnceLock<Vec<Description>>,
    variations: Mutex<FxHashMap<(Variation, WarpPlace), Tallies>>,
}

impl Memory {
    /// `review` is that of a SASS function, and `parameters` are its own or those of its PTX.
    pub(crate) fn of(review: Arc<Review>, parameters: Vec<Parameter>, launch: Launch) -> Self {
        let function = review.function();
        let plan = Plan::of(function, review.flow(), &review.trace().ssa);
        let arguments = Arguments::new(parameters, &launch);
        let scenario = Scenario::usual(function, &launch);
        let mut accesses = Vec::new();
        let subject = Subject { review: &review, plan: &plan, arguments: &arguments };
        for ((instruction, nth), tally) in subject.sample(scenario) {
            let width = Width::of(&function.instructions[instruction].opcode);
            accesses.push(Access { instruction, nth, width, tally });
        }
        accesses.sort_unstable_by_key(|access| (access.instruction, access.nth));
        let (in_rows, descriptions, variations) = Default::default();
        Memory {
            review,
            launch,
            arguments,
            plan,
            scenario,
            accesses,
            in_rows,
            descriptions,
            variations,
        }
    }

    fn place_of(&self, instruction: usize) -> usize {
        self.accesses.partition_point(|access| access.instruction < instruction)
    }

    fn place_of_access(&self, access: &Access) -> usize {
        let first = self.place_of(access.instruction);
        first + usize::from(self.accesses[first].nth != access.nth)
    }

    /// The accesses of one instruction.
    pub(crate) fn at(&self, instruction: usize) -> &[Access] {
        &self.accesses[self.place_of(instruction)..self.place_of(instruction + 1)]
    }

    /// One for each of `accesses`. The first call works them out.
    pub(crate) fn descriptions(&self) -> &[Description] {
        self.descriptions.get_or_init(|| self.describe_all())
    }

    pub(crate) fn description(&self, access: &Access) -> &Description {
        &self.descriptions()[self.place_of_access(access)]
    }

    /// What an access does in another scenario, in the first warp that was seen to run it.
    fn varied(&self, access: &Access, variation: Variation) -> Option<Tally> {
        let scenario = match variation {
            Variation::OddArguments => Scenario { plausible: ODD, ..self.scenario },
            Variation::OtherBlock => {
                self.scenario.reshaped(self.review.function(), &self.launch)?
            }
        };
        let subject =
            Subject { review: &self.review, plan: &self.plan, arguments: &self.arguments };
        let warp = access.tally.first_warp;
        let mut variations = self.variations.lock().expect("no panic while held");
        let tallies = variations
            .entry((variation, warp))
            .or_insert_with(|| subject.sweep(scenario, warp, Tallies::default()));
        tallies.get(&(access.instruction, access.nth)).cloned()
    }

    /// Whether the lanes lie the same way with other arguments.
    pub(super) fn has_fixed_pattern(&self, access: &Access) -> bool {
        let Some(other) = self.varied(access, Variation::OddArguments) else { return false };
        let requests = other.kept.first().zip(access.tally.kept.first());
        // The first request may have too few lanes to show a pattern, as in a triangular loop.
        let stride = |tally: &Tally| tally.worst.as_ref().map(|(request, _)| request.stride());
        requests.is_some_and(|(other, own)| own.has_pattern_of(other))
            && stride(&other) == stride(&access.tally)
    }

    /// `is_wasteful` judges the sum of some requests, given their number.
    pub(super) fn waste(&self, access: &Access, is_wasteful: fn(Cost, u32) -> bool) -> Waste {
        let wastes = |tally: &Tally| tally.requests > 0 && is_wasteful(tally.total, tally.requests);
        if access.figures().is_none() {
            return Waste::Undecided("some addresses depend on data, or are not known");
        }
        if !wastes(&access.tally) {
            return Waste::No;
        }
        if !access.is_telling() || access.tally.is_gated {
            return Waste::Undecided("it is not known which lanes run some accesses");
        }
        let is_independent =
            self.varied(access, Variation::OddArguments).is_some_and(|tally| wastes(&tally))
                && (self.has_fixed_pattern(access) || self.has_rows(access));
        if !is_independent {
            Waste::Undecided("it depends on the arguments, which --arg gives")
        } else if self.varied(access, Variation::OtherBlock).is_some_and(|tally| !wastes(&tally)) {
            Waste::Undecided("it depends on the shape of the block, which --block gives")
        } else {
            Waste::Yes
        }
    }
}
