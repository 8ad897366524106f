//! What one trip of each loop costs a warp at the least, and which loops do the most work.

use std::fmt;

use serde::Serialize;

use super::Review;
use crate::isa::{
    Class, Cycles, Instruction, Language, MbarrierOp, Op, Pipe, Space, instruction_descriptor,
};

const LANES: u64 = 32;
/// A loop that only polls is no longer than this.
const LONGEST_SPIN: usize = 24;
/// Trip counts are not known, so each level of nesting is taken to repeat so often.
const USUAL_TRIPS: f64 = 8.0;
/// A path that takes this many times as long as the shortest is worth naming.
const NOTABLY_LONGER: f64 = 1.25;

/// What the accesses of a whole warp move, with every lane active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Bytes {
    pub global: u64,
    pub shared: u64,
    pub local: u64,
    pub generic: u64,
    /// How many copies go through the TMA, whose sizes the code does not show.
    pub bulk_copies: u64,
}

impl Bytes {
    fn of(instruction: &Instruction) -> Self {
        let (opcode, mut moved) = (&instruction.opcode, Bytes::default());
        let bytes = || u64::from(opcode.access_bytes()) * LANES;
        match (opcode.op, opcode.space) {
            _ if !opcode.class.is_memory() || opcode.class == Class::Cache => {}
            (Op::BulkCopy | Op::TensorCopy, _) => moved.bulk_copies = 1,
            (Op::AsyncCopy, _) => (moved.global, moved.shared) = (bytes(), bytes()),
            (_, Some(Space::Global)) => moved.global = bytes(),
            (_, Some(Space::Shared)) => moved.shared = bytes(),
            (_, Some(Space::Local)) => moved.local = bytes(),
            (_, Some(Space::Generic)) => moved.generic = bytes(),
            _ => {}
        }
        moved
    }

    fn combine(self, other: Bytes, choose: fn(u64, u64) -> u64) -> Self {
        Bytes {
            global: choose(self.global, other.global),
            shared: choose(self.shared, other.shared),
            local: choose(self.local, other.local),
            generic: choose(self.generic, other.generic),
            bulk_copies: choose(self.bulk_copies, other.bulk_copies),
        }
    }
}

/// `512 B global, 2 TMA copies`, or nothing.
impl fmt::Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let copies = if self.bulk_copies == 1 { "TMA copy" } else { "TMA copies" };
        let all = [
            (self.global, "B global"),
            (self.shared, "B shared"),
            (self.local, "B local"),
            (self.generic, "B generic"),
            (self.bulk_copies, copies),
        ];
        let mut parts = Vec::new();
        for (count, unit) in all {
            if count > 0 {
                parts.push(format!("{count} {unit}"));
            }
        }
        out.write_str(&parts.join(", "))
    }
}

/// The cost of some code over all the paths through it, figure by figure.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    /// On the shortest path, so that no trip takes less.
    pub least: Cycles,
    pub most: Cycles,
    /// The sum of the stall counts, on the shortest path.
    pub stalls: u64,
    /// On the longest path.
    pub bytes: Bytes,
}

impl Cost {
    fn then(mut self, next: Cost) -> Self {
        self.least += next.least;
        self.most += next.most;
        let bytes = self.bytes.combine(next.bytes, u64::saturating_add);
        Cost { stalls: self.stalls + next.stalls, bytes, ..self }
    }

    fn or(self, other: Option<Cost>) -> Self {
        let Some(other) = other else { return self };
        Cost {
            least: self.least.combine(other.least, f64::min),
            most: self.most.combine(other.most, f64::max),
            stalls: self.stalls.min(other.stalls),
            bytes: self.bytes.combine(other.bytes, u64::max),
        }
    }
}

/// One trip of a loop. An inner loop counts as one trip, and a callee as nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trip {
    pub cost: Cost,
    pub has_rates: bool,
    pub has_stalls: bool,
    /// It only waits: for an mbarrier, for registers or for time to pass.
    pub is_spin: bool,
    /// Guesses at its matrix products and its cycles over all trips, without inner loops.
    products: f64,
    work: f64,
}

impl Trip {
    /// `≥16 cycles a trip (fma 16, issue 11), stall counts 23, moves 256 B global`
    pub(crate) fn summary(&self) -> String {
        let (Cost { least, most, stalls, bytes }, mut parts) = (self.cost, Vec::new());
        if self.has_rates {
            let (shortest, longest) = (least.bound().1, most.bound().1);
            parts.push(if longest > shortest * NOTABLY_LONGER {
                format!(
                    "≥{longest} cycles on the longest path ({most}), ≥{shortest} on the shortest"
                )
            } else {
                format!("≥{shortest} cycles ({least})")
            });
        }
        if self.has_stalls {
            parts.push(format!("stall counts ≥{stalls}"));
        }
        if bytes != Bytes::default() {
            parts.push(format!("moves {bytes}"));
        }
        parts.join("; ")
    }
}

impl Review {
    /// What a SASS instruction takes of each pipe, if the chip's rates are known.
    pub(crate) fn cycles(&self, index: usize) -> Option<Cycles> {
        let function = self.function();
        let instruction = &function.instructions[index];
        if function.language != Language::Sass {
            return None;
        }
        let mut descriptor = None;
        if instruction.opcode.op == Op::TensorMemoryMma
            && let Some(register) = instruction_descriptor(function, instruction)
        {
            descriptor = self.constant(index, register);
        }
        Cycles::of(function, instruction, descriptor)
    }

    /// The indices of the loops, by their matrix products and then by their work, so that a GEMM's
    /// loop over K comes before the loop over tiles, however long the epilogue. Spin-waits come last.
    pub(crate) fn ranked_loops(&self) -> Vec<usize> {
        let (trips, loops) = (self.trips(), self.loops());
        let mut ranked: Vec<_> = (0..trips.len()).collect();
        ranked.sort_by(|&a, &b| {
            (trips[a].is_spin.cmp(&trips[b].is_spin))
                .then(trips[b].products.total_cmp(&trips[a].products))
                .then(trips[b].work.total_cmp(&trips[a].work))
                .then(loops[a].first.cmp(&loops[b].first))
        });
        ranked
    }

    /// A guess at how often an instruction runs, from the loops around it that do any work.
    pub(crate) fn usual_runs(&self, index: usize) -> f64 {
        let flow = self.flow();
        let around = flow.loops.around(flow.cfg.block_of(index));
        USUAL_TRIPS.powi(around.filter(|each| !self.trips()[*each].is_spin).count() as i32)
    }

    fn block_cost(&self, block: usize) -> Cost {
        let mut total = Cost::default();
        for index in self.flow().cfg.blocks[block].instructions.clone() {
            let instruction = &self.function().instructions[index];
            let most = self.cycles(index).unwrap_or_default();
            // Any other pipe is taken even by an instruction that no lane runs.
            let least = if instruction.guard.is_some() { most.without(Pipe::Tensor) } else { most };
            let stalls = instruction.control.map_or(0, |control| control.stall.into());
            total = total.then(Cost { least, most, stalls, bytes: Bytes::of(instruction) });
        }
        total
    }
}

/// The trips, with the indices of `flow.loops.all`.
pub(super) fn of(review: &Review) -> Vec<Trip> {
    let (function, flow) = (review.function(), review.flow());
    let mut members = vec![Vec::new(); flow.loops.all.len()];
    let mut costs = vec![Cost::default(); flow.cfg.blocks.len()];
    for &block in &flow.cfg.order {
        if flow.loops.depth(block) > 0 {
            costs[block] = review.block_cost(block);
        }
        for around in flow.loops.around(block) {
            members[around].push(block);
        }
    }
    // From the start of the loop that is being worked on to the end of each block.
    let mut so_far = vec![None; costs.len()];
    let mut trips = Vec::new();
    for (each, blocks) in flow.loops.all.iter().zip(&members) {
        let joined = |so_far: &[Option<Cost>], block: usize| {
            let ways = flow.cfg.blocks[block].predecessors.iter().filter_map(|from| so_far[*from]);
            ways.fold(None, |others, way| Some(way.or(others)))
        };
        let mut trip = Trip::default();
        let (mut own_cycles, mut own_code) = (Cycles::default(), Vec::new());
        for &block in blocks {
            so_far[block] = Some(joined(&so_far, block).unwrap_or_default().then(costs[block]));
            if flow.loops.depth(block) == each.depth {
                own_cycles += costs[block].most;
                own_code
                    .extend(&function.instructions[flow.cfg.blocks[block].instructions.clone()]);
            }
        }
        trip.cost = joined(&so_far, each.header).unwrap_or_default();
        for &block in blocks {
            so_far[block] = None;
        }
        trip.has_rates = own_cycles[Pipe::Issue] > 0.0;
        trip.has_stalls = own_code.iter().all(|each| each.control.is_some());
        let is_innermost = blocks.iter().all(|block| flow.loops.depth(*block) == each.depth);
        trip.is_spin = is_innermost && only_waits(&own_code);
        let runs = USUAL_TRIPS.powi(each.depth as i32);
        let products = (own_code.iter())
            .filter(|each| matches!(each.opcode.op, Op::Mma | Op::GroupMma | Op::TensorMemoryMma));
        trip.products = products.count() as f64 * runs;
        trip.work = own_cycles.bound().1.max(own_code.len() as f64) * runs;
        trips.push(trip);
    }
    trips
}

fn only_waits(code: &[&Instruction]) -> bool {
    let waits = |each: &&Instruction| {
        matches!(each.opcode.op, Op::Mbarrier(MbarrierOp::Wait) | Op::Sleep | Op::SetRegisterBudget)
    };
    let works = |each: &&Instruction| {
        let class = each.opcode.class;
        class.is_store()
            || class.is_float()
            || matches!(class, Class::Tensor | Class::AsyncCopy | Class::Call)
            || matches!(each.opcode.op, Op::Mbarrier(MbarrierOp::Arrive) | Op::Commit(_))
    };
    code.len() <= LONGEST_SPIN && code.iter().any(waits) && !code.iter().any(works)
}
