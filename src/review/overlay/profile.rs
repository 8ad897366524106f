//! Where a SASS function's time goes: by instruction, by loop, and why.

use std::cmp::Reverse;
use std::fmt;

use super::causes::{CAUSED, causes, divide};
use super::stall::LARGEST_COUNT;
use super::{Heat, Metric, Samples, Stall, Values};
use crate::catalog::Entry;
use crate::flow::Flow;
use crate::isa::Function;

/// What a memory access took, over all the warps that ran it.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) struct Traffic {
    /// `shared` or `global`.
    pub space: &'static str,
    #[serde(skip)]
    pub unit: &'static str,
    /// For one warp's request, as is `ideal`.
    pub transactions: f64,
    pub ideal: f64,
}

impl Traffic {
    /// A few sectors too many come of a misaligned start, which is not worth a word.
    pub(crate) fn is_wasteful(&self) -> bool {
        let Traffic { transactions, ideal, .. } = *self;
        match self.space {
            "shared" => transactions >= 1.5 * ideal,
            _ => transactions >= 2.0 * ideal && transactions >= ideal + 4.0,
        }
    }
}

/// `32 wavefronts a request, ideally 1`
impl fmt::Display for Traffic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [real, ideal] = [self.transactions, self.ideal].map(|it| (it * 100.0).round() / 100.0);
        let unit = if real == 1.0 { self.unit.trim_end_matches('s') } else { self.unit };
        if real == ideal {
            write!(out, "{real} {unit} a request, which is ideal")
        } else {
            write!(out, "{real} {unit} a request, ideally {ideal}")
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct InstructionProfile {
    /// As the profiler has them.
    pub sampled: Samples,
    /// With each wait moved to the instruction that caused it.
    pub charged: Samples,
    /// The instruction to which most of this one's waiting was charged.
    pub waits_for: Option<usize>,
    /// How often a warp ran it.
    pub executed: Option<u64>,
    pub traffic: Vec<Traffic>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoopProfile {
    /// Inner loops included.
    pub samples: Samples,
    /// How often any warp started a trip.
    pub warp_trips: Option<u64>,
    /// The mean number of trips each time that a warp entered it.
    pub trips: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub instructions: Vec<InstructionProfile>,
    /// With the indices of `Flow::loops`.
    pub loops: Vec<LoopProfile>,
    pub samples: Samples,
}

/// The columns of a `Heat` that a profile is made of.
struct ProfileColumns {
    samples: Option<usize>,
    executed: Option<usize>,
    stalls: Vec<(Stall, usize)>,
    traffic: Vec<TrafficColumns>,
}

/// The transactions in one state space, and the fewest that would have done.
struct TrafficColumns {
    space: &'static str,
    unit: &'static str,
    real: usize,
    ideal: usize,
}

impl ProfileColumns {
    fn of(heat: &Heat) -> Self {
        let mut stalls = Vec::new();
        for stall in Stall::all() {
            if let Some(column) = heat.column_of(Metric::Stalled(stall)) {
                stalls.push((stall, column));
            }
        }
        let mut traffic = Vec::new();
        for (space, metric, ideal) in [
            ("shared", Metric::Wavefronts, Metric::IdealWavefronts),
            ("global", Metric::Sectors, Metric::IdealSectors),
        ] {
            if let (Some(real), Some(ideal)) = (heat.column_of(metric), heat.column_of(ideal)) {
                traffic.push(TrafficColumns { space, unit: metric.unit(), real, ideal });
            }
        }
        let samples = heat.column_of(Metric::Samples);
        ProfileColumns { samples, executed: heat.column_of(Metric::Executed), stalls, traffic }
    }

    /// What was measured at an instruction. No wait is charged to its cause yet.
    fn read(&self, values: &Values, index: usize) -> InstructionProfile {
        let value = |column: Option<usize>| values.get(index, column?);
        let count = |column| Some(value(column)?.min(LARGEST_COUNT) as u64);
        let mut own = InstructionProfile { executed: count(self.executed), ..Default::default() };
        for &(stall, column) in &self.stalls {
            own.sampled.set(stall, count(Some(column)).unwrap_or(0));
        }
        let unexplained = count(self.samples).unwrap_or(0).saturating_sub(own.sampled.total());
        own.sampled.set(Stall::UNKNOWN, unexplained);
        own.charged = own.sampled;
        for &TrafficColumns { space, unit, real, ideal } in &self.traffic {
            if let Some(requests @ 1.0..) = value(self.executed)
                && let Some(real @ 1.0..) = values.get(index, real)
                && let Some(ideal @ 1.0..) = values.get(index, ideal)
            {
                let (transactions, ideal) = (real / requests, ideal / requests);
                own.traffic.push(Traffic { space, unit, transactions, ideal });
            }
        }
        own
    }
}

impl Profile {
    /// `None` unless the measurements are a profiler's.
    pub(crate) fn of(heat: &Heat, sass: &Function, flow: &Flow) -> Option<Profile> {
        let columns = ProfileColumns::of(heat);
        if columns.samples.or(columns.executed).is_none() || heat.sass.tallies.is_empty() {
            return None;
        }
        let mut profile = Profile::default();
        for index in 0..sass.instructions.len() {
            let own = columns.read(&heat.sass, index);
            profile.samples.add(&own.sampled);
            profile.instructions.push(own);
        }
        profile.charge_waits(sass, flow);
        profile.charge_padding(sass);
        profile.measure_loops(flow);
        Some(profile)
    }

    fn charge_waits(&mut self, sass: &Function, flow: &Flow) {
        for index in 0..self.instructions.len() {
            let mut greatest = 0;
            for stall in CAUSED {
                let count = self.instructions[index].sampled.of(stall);
                if count == 0 {
                    continue;
                }
                let causes = causes(sass, &flow.cfg, index, stall, |other| !self.never_ran(other));
                let weights: Vec<_> = causes.iter().map(|&cause| self.weight(cause)).collect();
                for (cause, part) in causes.into_iter().zip(divide(count, &weights)) {
                    let waiter = &mut self.instructions[index];
                    waiter.charged.set(stall, waiter.charged.of(stall) - part);
                    if part > greatest {
                        (greatest, waiter.waits_for) = (part, Some(cause));
                    }
                    let charged = &mut self.instructions[cause].charged;
                    charged.set(stall, charged.of(stall) + part);
                }
            }
        }
    }

    /// No warp runs the padding. One that is sampled there is on its way out of the code before it.
    fn charge_padding(&mut self, sass: &Function) {
        let (code, padding) = self.instructions.split_at_mut(sass.padding_start());
        let Some(last) = code.last_mut() else { return };
        for instruction in padding {
            last.charged.add(&std::mem::take(&mut instruction.charged));
        }
    }

    /// A sample does not say which of several causes it waited for. The busiest gets the most.
    fn weight(&self, index: usize) -> u64 {
        let InstructionProfile { executed, traffic, .. } = &self.instructions[index];
        let transactions = traffic.iter().map(|each| each.transactions).fold(1.0, f64::max);
        (executed.unwrap_or(1) as f64 * transactions).clamp(1.0, LARGEST_COUNT) as u64
    }

    fn measure_loops(&mut self, flow: &Flow) {
        let mut loops = vec![LoopProfile::default(); flow.loops.all.len()];
        for (index, block) in flow.cfg.blocks.iter().enumerate() {
            let samples = self.charged_to(block.instructions.clone());
            for around in flow.loops.around(index) {
                loops[around].samples.add(&samples);
            }
        }
        for (index, each) in loops.iter_mut().enumerate() {
            each.warp_trips = self.runs_of_block(flow, flow.loops.all[index].header);
            if let (Some(trips), Some(entries @ 1..)) = (each.warp_trips, self.entries(flow, index))
            {
                each.trips = Some(trips as f64 / entries as f64);
            }
        }
        self.loops = loops;
    }

    fn runs_of_block(&self, flow: &Flow, block: usize) -> Option<u64> {
        self.instructions[flow.cfg.blocks[block].instructions.start].executed
    }

    /// How often a warp entered a loop. Counters do not say which way a branch went, so this is
    /// known only if the blocks before the loop lead nowhere else.
    fn entries(&self, flow: &Flow, index: usize) -> Option<u64> {
        let header = flow.loops.all[index].header;
        let mut entries = 0;
        for &block in &flow.cfg.blocks[header].predecessors {
            if flow.loops.around(block).any(|around| around == index) {
                continue;
            }
            for other in flow.cfg.successors(block) {
                if other != header && self.runs_of_block(flow, other)? > 0 {
                    return None;
                }
            }
            entries += self.instructions[flow.cfg.blocks[block].instructions.end - 1].executed?;
        }
        Some(entries)
    }

    /// The samples of the function's whole launch or, if it has none, its own.
    pub(crate) fn whole(&self, entry: &Entry) -> u64 {
        let of_launch = entry.launch().and_then(|launch| launch.totals.samples);
        self.samples.total().max(of_launch.unwrap_or(0.0) as u64)
    }

    /// An instruction's share of the samples, if any were taken.
    pub(crate) fn percent(&self, index: usize, entry: &Entry) -> Option<f64> {
        match self.whole(entry) {
            0 => None,
            whole => Some(100.0 * self.instructions[index].charged.total() as f64 / whole as f64),
        }
    }

    /// Whether the profiler has told why warps were stalled.
    pub(crate) fn has_reasons(&self) -> bool {
        self.samples.total() > self.samples.of(Stall::UNKNOWN)
    }

    pub(crate) fn never_ran(&self, index: usize) -> bool {
        self.instructions[index].executed == Some(0)
    }

    fn charged_to(&self, instructions: impl IntoIterator<Item = usize>) -> Samples {
        let mut samples = Samples::default();
        for index in instructions {
            samples.add(&self.instructions[index].charged);
        }
        samples
    }

    /// The instructions that are charged with any sample, those with the most first.
    pub(crate) fn hottest(&self) -> Vec<usize> {
        let charged = |index: usize| self.instructions[index].charged.total();
        let mut hottest: Vec<_> =
            (0..self.instructions.len()).filter(|&index| charged(index) > 0).collect();
        hottest.sort_by_cached_key(|&index| Reverse(charged(index)));
        hottest
    }
}
