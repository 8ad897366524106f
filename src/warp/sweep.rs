//! Takes a warp past every memory access of a SASS function, in bounded time.
//!
//! Values are kept by their SSA names, so running a block spoils nothing for another. That lets a
//! sweep go down both sides of a branch whose condition is unknown, and through blocks that no
//! lane enters. A loop is left after its first trips.

use rustc_hash::FxHashMap;

use super::lanes::LANE_BITS;
use super::plan::callee;
use super::{Arena, Dependence, Environment, Lanes, Plan, Step, lanes_in};
use crate::flow::{EdgeKind, Flow, Origin, Ssa, ValueId};
use crate::isa::semantics::{Domain, MemoryAccess, execute};
use crate::isa::{Function, MbarrierOp, Op, Register, Transfer, ordering};

/// The strides of a reduction or a scan change with each of up to ten trips.
const SHORT_LOOP_TRIPS: usize = 10;
/// The most instructions of the slice that a short loop has.
const SHORT_LOOP: usize = 40;
const LONG_LOOP_TRIPS: usize = 2;
/// Once a sweep has run the slice this many times over, no loop gets a second trip.
const MOST_PASSES: usize = 6;
const DEEPEST_CALLS: usize = 4;
/// Where more paths than this meet, their values are not told apart.
const WIDEST_JOIN: usize = 256;

/// How lanes came to an instruction, from the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// Against a condition on the thread's index, so the true lanes are not known.
    Forced,
    /// Against conditions that are the same for all threads, as other arguments would have it.
    Possible,
    Taken,
}

/// One request of a warp to memory.
pub(crate) struct Visit<'v, 'a> {
    pub instruction: usize,
    /// Which of the instruction's addresses this is.
    pub nth: usize,
    pub access: &'v MemoryAccess<Lanes<'a>>,
    pub lanes: u32,
    pub reach: Reach,
    /// A condition that is not known may keep some of the lanes out.
    pub is_gated: bool,
}

pub(crate) trait Observer<'a>: Environment<'a> {
    fn visit(&mut self, visit: &Visit<'_, 'a>);
}

/// How much of each lane is at a place. An unknown branch sends half down each side, so a lane is
/// whole again where the sides join.
#[derive(Clone, Copy)]
struct Shares([f32; 32]);

impl Shares {
    fn lanes(&self) -> u32 {
        self.above(0.0)
    }

    fn above(&self, least: f32) -> u32 {
        let mut mask = 0;
        for (share, bit) in self.0.iter().zip(&LANE_BITS) {
            mask |= if *share > least { *bit } else { 0 };
        }
        mask
    }

    fn where_holds(mut self, condition: Lanes) -> Self {
        let failing = condition.holding(0);
        for (share, bit) in self.0.iter_mut().zip(&LANE_BITS) {
            *share = if failing & bit != 0 { 0.0 } else { *share };
        }
        for lane in lanes_in(!condition.known()) {
            if self.0[lane] > f32::MIN_POSITIVE {
                self.0[lane] /= 2.0;
            }
        }
        self
    }

    fn add(&mut self, other: &Shares) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own += other;
        }
    }
}

/// Lanes on an edge of the graph.
#[derive(Clone, Copy)]
struct Arrival {
    from: usize,
    shares: Shares,
    reach: Reach,
    /// The branch sends no lane this way, so these count only where no others come.
    is_spare: bool,
}

/// A subroutine that is being run.
struct Call<'a> {
    routine: usize,
    /// How the lanes came to the call, and whether it is sure that they did.
    reach: Reach,
    is_gated: bool,
    /// What each register holds by now. SSA does not say which values a return hands back.
    registers: FxHashMap<Register, Lanes<'a>>,
}

pub(crate) struct Sweep<'a, O> {
    function: &'a Function,
    flow: &'a Flow,
    ssa: &'a Ssa,
    plan: &'a Plan,
    observer: O,
    arena: &'a Arena,
    values: Vec<Lanes<'a>>,
    /// For each block, the lanes that wait to run it.
    waiting: Vec<Vec<Arrival>>,
    best_reach: Vec<Option<Reach>>,
    /// Each edge that has left a loop: its source and its target.
    exits: Vec<(usize, usize)>,
    /// The innermost last.
    calls: Vec<Call<'a>>,
    /// Where the values are kept that registers have at the start of a subroutine.
    entry_slots: Vec<(Register, usize)>,
    steps_left: usize,
}

impl<'a, O: Observer<'a>> Sweep<'a, O> {
    /// `lanes` is the mask of the lanes that have a thread.
    pub(crate) fn run(
        (function, flow, ssa): (&'a Function, &'a Flow, &'a Ssa),
        plan: &'a Plan,
        observer: O,
        lanes: u32,
    ) -> O {
        let blocks = flow.cfg.blocks.len();
        let mut sweep = Sweep {
            function,
            flow,
            ssa,
            plan,
            arena: observer.arena(),
            observer,
            values: vec![Lanes::UNKNOWN; plan.slot_count],
            waiting: vec![Vec::new(); blocks],
            best_reach: vec![None; blocks],
            exits: Vec::new(),
            calls: Vec::new(),
            entry_slots: plan.entry_slots(ssa, flow),
            steps_left: MOST_PASSES * (plan.size() + SHORT_LOOP),
        };
        for (routine, &entry) in flow.cfg.entries.iter().enumerate() {
            if sweep.best_reach[entry].is_none() {
                for &(_, slot) in &sweep.entry_slots {
                    sweep.values[slot] = Lanes::UNKNOWN;
                }
                sweep.run_routine(
                    routine,
                    lanes,
                    if routine == 0 { Reach::Taken } else { Reach::Forced },
                );
            }
        }
        sweep.observer
    }

    fn run_routine(&mut self, routine: usize, lanes: u32, reach: Reach) {
        let shares = Shares(std::array::from_fn(|lane| (lanes >> lane & 1) as f32));
        let arrival = Arrival { from: usize::MAX, shares, reach, is_spare: false };
        self.waiting[self.flow.cfg.entries[routine]].push(arrival);
        self.run_region(self.flow.loops.all.len() + routine, reach);
    }

    /// Runs the subroutine that instruction `index` calls, and gives the registers after it.
    fn call(
        &mut self,
        index: usize,
        lanes: u32,
        mut call: Call<'a>,
    ) -> FxHashMap<Register, Lanes<'a>> {
        let is_running =
            call.routine == 0 || self.calls.iter().any(|it| it.routine == call.routine);
        if is_running || self.calls.len() == DEEPEST_CALLS || self.steps_left == 0 {
            return FxHashMap::default();
        }
        for read in self.ssa.reads(index) {
            call.registers.insert(read.register, self.value(read.value));
        }
        let mut before = Vec::new();
        for &(register, slot) in &self.entry_slots {
            let passed = call.registers.get(&register).copied().unwrap_or(Lanes::UNKNOWN);
            before.push((slot, std::mem::replace(&mut self.values[slot], passed)));
        }
        let routine = call.routine;
        self.calls.push(call);
        self.run_routine(routine, lanes, Reach::Taken);
        for (slot, value) in before {
            self.values[slot] = value;
        }
        self.calls.pop().map(|call| call.registers).unwrap_or_default()
    }

    fn run_region(&mut self, region: usize, entered: Reach) {
        for &block in &self.plan.regions[region] {
            let Some(reach) = self.waiting[block].iter().map(|it| it.reach).max() else { continue };
            if reach < entered && self.best_reach[block] >= Some(reach) {
                // An earlier trip has shown all that this one could.
                self.waiting[block].clear();
                continue;
            }
            match self.flow.loops.around(block).next() {
                Some(inner) if inner != region => self.run_loop(inner, reach),
                _ => self.run_block(block, reach),
            }
        }
    }

    fn run_loop(&mut self, region: usize, reach: Reach) {
        let (header, first_exit) = (self.flow.loops.all[region].header, self.exits.len());
        let mut trips = SHORT_LOOP_TRIPS;
        for trip in 1.. {
            let steps_before = self.steps_left;
            self.run_region(region, reach);
            if steps_before - self.steps_left > SHORT_LOOP {
                trips = LONG_LOOP_TRIPS;
            }
            self.waiting[header].retain(|arrival| arrival.reach == reach && !arrival.is_spare);
            // After a spin-wait or a test of loaded data, no lane is sure to go round again.
            let goes_on = self.waiting[header].iter().any(|it| it.shares.above(0.3) != 0);
            if !goes_on || trip >= trips || self.steps_left == 0 {
                break;
            }
        }
        // The lanes that would go on leave by the last way out, as if their count had run out.
        let staying = std::mem::take(&mut self.waiting[header]);
        let leaves = |(_, to): &(usize, usize)| !self.flow.loops.around(*to).any(|it| it == region);
        let exits: Vec<_> = self.exits.drain(first_exit..).filter(leaves).collect();
        if let Some(&(from, to)) = exits.iter().max_by_key(|(from, _)| *from) {
            for arrival in staying {
                self.send(to, Arrival { from, ..arrival });
            }
        }
        self.exits.extend(exits);
    }

    fn send(&mut self, to: usize, arrival: Arrival) {
        let way = |it: &Arrival| (it.from, it.reach, it.is_spare);
        let mut latest = self.waiting[to].iter_mut().rev().take(WIDEST_JOIN);
        match latest.find(|other| way(other) == way(&arrival)) {
            Some(other) if arrival.is_spare => *other = arrival,
            Some(other) => other.shares.add(&arrival.shares),
            None => self.waiting[to].push(arrival),
        }
    }

    fn run_block(&mut self, block: usize, reach: Reach) {
        let mut arrivals = std::mem::take(&mut self.waiting[block]);
        arrivals.retain(|arrival| arrival.reach == reach);
        if arrivals.iter().any(|arrival| !arrival.is_spare) {
            arrivals.retain(|arrival| !arrival.is_spare);
        } else {
            arrivals.truncate(1);
        }
        self.best_reach[block] = self.best_reach[block].max(Some(reach));
        self.merge(block, &arrivals);
        let mut shares = Shares([0.0; 32]);
        for arrival in &arrivals {
            shares.add(&arrival.shares);
        }
        let here = Arrival { from: block, shares, reach, is_spare: false };
        let (lanes, whole) = (shares.lanes(), shares.above(0.99));
        for &index in &self.plan.instructions[block] {
            self.step(index, lanes, whole, reach);
        }
        self.steps_left = self.steps_left.saturating_sub(self.plan.instructions[block].len() + 1);
        self.leave(here);
    }

    fn value(&self, value: ValueId) -> Lanes<'a> {
        self.plan.slot(value).map_or(Lanes::UNKNOWN, |slot| self.values[slot])
    }

    /// Whether a value is what a kernel finds in a register, which no lane goes on to use.
    fn is_undefined(&self, value: ValueId) -> bool {
        self.ssa.value(value).origin == Origin::Entry
            && self.calls.is_empty()
            && self.function.is_kernel != Some(false)
    }

    /// Gives each phi the value of the edge by which each lane came.
    fn merge(&mut self, block: usize, arrivals: &[Arrival]) {
        let masks: Vec<_> = arrivals.iter().map(|it| (it.from, it.shares.lanes())).collect();
        let mut merged = Vec::new();
        for &phi in &self.ssa.phis[block] {
            let (Some(slot), Origin::Phi { inputs, .. }) =
                (self.plan.slot(phi), &self.ssa.value(phi).origin)
            else {
                continue;
            };
            if inputs.len() > WIDEST_JOIN {
                merged.push((slot, Lanes::UNKNOWN));
                continue;
            }
            let (mut value, mut filled) = (self.values[slot], 0);
            for &(from, lanes) in &masks {
                // What a subroutine's first block is passed comes, in SSA, from that block itself.
                let from = if from == usize::MAX { block } else { from };
                let input = inputs.iter().find(|(source, _)| *source == from);
                let input = input.map_or(Lanes::UNKNOWN, |(_, input)| self.value(*input));
                value.update(lanes & !filled, input, self.arena);
                // A lane that an unknown branch sent both ways has a value only if both agree.
                if lanes & filled != 0 && !self.ssa.value(phi).register.is_uniform() {
                    value = value.only(!(lanes & filled) | (value ^ input).holding(0));
                }
                filled |= lanes;
            }
            merged.push((slot, value));
        }
        for (slot, value) in merged {
            self.values[slot] = value;
        }
    }

    fn at(&self, index: usize, running: u32) -> Step<'_, O, impl Fn(Register, usize) -> Lanes<'a>> {
        let reads = self.ssa.reads(index);
        let registers = move |register: Register, _| {
            let read = reads.iter().find(|read| read.register == register);
            read.map_or(Lanes::UNKNOWN, |read| self.value(read.value))
        };
        Step { environment: &self.observer, registers, running }
    }

    fn condition(&self, index: usize) -> Lanes<'a> {
        self.at(index, 0).condition(self.function, &self.function.instructions[index], false)
    }

    /// How lanes get past an instruction's condition when none of them meets it.
    fn reach_against(&self, index: usize) -> Reach {
        // What a subroutine is passed may depend on the thread.
        if !self.calls.is_empty() {
            return Reach::Forced;
        }
        for read in self.ssa.reads(index).iter().filter(|read| read.register.is_predicate()) {
            if self.plan.dependences.of_value(read.value).has(Dependence::THREAD) {
                return Reach::Forced;
            }
        }
        Reach::Possible
    }

    /// `whole` has the lanes that are here whatever the unknown conditions on the way were.
    fn step(&mut self, index: usize, lanes: u32, whole: u32, block_reach: Reach) {
        let instruction = &self.function.instructions[index];
        let condition = self.condition(index);
        let (mut running, undecided) = (lanes & !condition.holding(0), lanes & !condition.known());
        let (mut reach, mut is_gated) = (block_reach, undecided != 0 || running & !whole != 0);
        if running == 0 {
            (running, reach) = (lanes, reach.min(self.reach_against(index)));
        }
        if let Some(call) = self.calls.last() {
            (reach, is_gated) = (reach.min(call.reach), is_gated || call.is_gated);
        }
        let outcome = execute(self.function, instruction, &self.at(index, running));
        for (nth, access) in outcome.accesses.iter().enumerate() {
            let visit = Visit { instruction: index, nth, access, lanes: running, reach, is_gated };
            self.observer.visit(&visit);
        }
        let mut returned = FxHashMap::default();
        if let Some(routine) = callee(self.function, self.flow, index) {
            let call = Call { routine, reach, is_gated, registers: FxHashMap::default() };
            returned = self.call(index, running, call);
        }
        // A vote or shuffle depends on which other lanes run.
        let is_exact =
            outcome.is_exact && (undecided == 0 || !ordering::reads_other_lanes(instruction));
        for write in self.ssa.writes(index) {
            let mut new = match outcome.results.iter().find(|it| it.register == write.register) {
                Some(result) if is_exact => result.value,
                _ => returned.get(&write.register).copied().unwrap_or(Lanes::UNKNOWN),
            };
            if let Some(slot) = self.plan.slot(write.value) {
                new = self.settled(index, write.value, new, running);
                if let Some(previous) = self.plan.guards.alternatives(self.ssa, write.value).next()
                    && !self.is_undefined(previous)
                {
                    new = condition.select(new, self.value(previous));
                }
                self.values[slot].update(lanes, new, self.arena);
            }
            if let (Some(call), Reach::Taken) = (self.calls.last_mut(), block_reach) {
                let old = call.registers.entry(write.register).or_insert(Lanes::UNKNOWN);
                old.update(lanes, condition.select(new.only(whole), *old), self.arena);
            }
        }
    }

    /// Gives a uniform register one value for the whole warp. A condition that all lanes share is
    /// decided, as either answer is plausible: a wait for a barrier ends.
    fn settled(&self, index: usize, value: ValueId, new: Lanes<'a>, running: u32) -> Lanes<'a> {
        let register = self.ssa.value(value).register;
        if register.is_predicate() && new.known() == 0 && self.calls.is_empty() {
            let is_wait =
                self.function.instructions[index].opcode.op == Op::Mbarrier(MbarrierOp::Wait);
            let varies = self.plan.dependences.of_value(value).has(Dependence::THREAD);
            if is_wait || register.is_uniform() || !varies {
                return Lanes::TRUE;
            }
        }
        if !register.is_uniform() {
            return new;
        }
        new.get(running.trailing_zeros() as usize % 32).map_or(Lanes::UNKNOWN, Lanes::of)
    }

    /// Sends the lanes at the end of a block on to its successors.
    fn leave(&mut self, here: Arrival) {
        let block = &self.flow.cfg.blocks[here.from];
        let last = block.instructions.end - 1;
        let transfer = self.function.instructions[last].opcode.transfer;
        let jumps = block.successors.iter().filter(|it| it.kind != EdgeKind::FallThrough).count();
        let is_plain = matches!(transfer, Transfer::None | Transfer::Mark)
            || transfer == Transfer::Call && jumps == 0;
        let condition = if is_plain { Lanes::ZERO } else { self.condition(last) };
        for edge in &block.successors {
            let mut arrival = here;
            let is_jump = edge.kind != EdgeKind::FallThrough;
            arrival.shares = here.shares.where_holds(if is_jump { condition } else { !condition });
            if is_jump && jumps > 1 {
                arrival.shares.0 = arrival.shares.0.map(|share| share / jumps as f32);
            }
            if arrival.shares.lanes() == 0 {
                let reach = here.reach.min(self.reach_against(last));
                arrival = Arrival { reach, is_spare: true, ..here };
            }
            let loops = &self.flow.loops;
            if let Some(own) = loops.around(here.from).next()
                && !loops.around(edge.to).any(|other| other == own)
            {
                self.exits.push((here.from, edge.to));
            }
            self.send(edge.to, arrival);
        }
    }
}
