//! The stretches that instructions may move within, and how control reaches each of them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::body::Body;
use super::steps::{Files, Steps};
use crate::flow::{Cfg, EdgeKind, is_subroutine_call};
use crate::isa::ordering::Mobility;
use crate::isa::{Register, Transfer, is_conditional};

/// Straight code with one way in, or a `Mobility::Fixed` instruction alone.
#[derive(Default)]
pub struct Stretch {
    pub instructions: Range<usize>,
    /// The stretches that run just before it. For a subroutine's start, the calls.
    pub before: SmallVec<[usize; 2]>,
    after: SmallVec<[usize; 2]>,
    /// Code that is not in the listing may start here.
    pub is_entry: bool,
    /// For a call, the stretch where its subroutine starts.
    pub callee: Option<usize>,
}

/// What a call runs before it comes back.
pub struct Subroutine {
    pub returns: Vec<usize>,
    /// What each side may write; `None` if it could be anything.
    pub writes: Option<[FxHashSet<Register>; 2]>,
}

/// Two instructions can be a pair only if they have the same seat.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seat {
    shape: u64,
    stretch: usize,
    /// How many effects, and exchanges across lanes, come first, where that matters.
    turn: [u32; 2],
}

/// Both sides share it: a proof pairs control flow only with its like, at the same index.
pub struct Paths {
    pub stretches: Vec<Stretch>,
    pub stretch_of: Vec<usize>,
    /// Jumps that may land on any instruction.
    pub blind_jumps: Vec<usize>,
    /// The stretches that return to code that is not in the listing.
    pub ways_out: Vec<usize>,
    /// Control may run past the last instruction, as in an excerpt.
    pub is_open_ended: bool,
    /// By their first stretch.
    pub subroutines: FxHashMap<usize, Subroutine>,
}

impl Paths {
    /// `None` past `budget` steps.
    pub fn of(bodies: &[Body; 2], steps: &[Steps; 2], budget: usize) -> Option<Self> {
        let cfg = Cfg::of(bodies[0].function);
        let mut paths = Paths::split(bodies, &steps[0], &cfg);
        paths.connect(&bodies[0], &cfg);
        let is_return = |paths: &Paths, stretch: usize| {
            let first = paths.stretches[stretch].instructions.start;
            bodies[0].instruction(first).opcode.transfer == Transfer::Return
        };
        let callees: FxHashSet<_> = paths.stretches.iter().filter_map(|it| it.callee).collect();
        if callees.len().saturating_mul(paths.stretches.len()) > budget {
            return None;
        }
        for &start in &callees {
            let mut returns = paths.reach([start], false);
            returns.retain(|stretch| is_return(&paths, *stretch));
            let run = paths.reach([start], true);
            let run = || run.iter().flat_map(|it| paths.stretches[*it].instructions.clone());
            let is_known = run().all(|index| steps[0].all[index].unknown == Files::NONE);
            let writes = is_known.then(|| {
                let written =
                    |side: &Steps| run().flat_map(|it| side.all[it].writes.clone()).collect();
                steps.each_ref().map(written)
            });
            paths.subroutines.insert(start, Subroutine { returns, writes });
        }
        let entries = (0..paths.stretches.len()).filter(|it| paths.stretches[*it].is_entry);
        let mut ways_out = paths.reach(entries, false);
        ways_out.retain(|stretch| is_return(&paths, *stretch));
        Some(Paths { ways_out, ..paths })
    }

    pub fn seats(&self, body: &Body, steps: &Steps) -> Vec<Seat> {
        let (mut effects, mut exchanges) = (0, 0);
        let seat = |index: usize| {
            let mobility = steps.all[index].mobility;
            effects += u32::from(mobility == Mobility::Effect);
            exchanges += u32::from(mobility == Mobility::Lanes);
            let turn = match mobility {
                Mobility::Free | Mobility::Fixed => [0, 0],
                Mobility::Load | Mobility::Effect => [effects, 0],
                Mobility::Lanes => [effects, exchanges],
            };
            Seat { shape: body.statements[index].shape, stretch: self.stretch_of[index], turn }
        };
        (0..body.len()).map(seat).collect()
    }

    fn split(bodies: &[Body; 2], steps: &Steps, cfg: &Cfg) -> Self {
        let is_blind = |index: usize| match bodies[0].instruction(index).opcode.transfer {
            Transfer::Indirect => bodies.iter().any(|it| it.instruction(index).targets.is_empty()),
            Transfer::Resume => {
                let edges = &cfg.blocks[cfg.block_of(index)].successors;
                let is_guarded = is_conditional(bodies[0].function, bodies[0].instruction(index));
                edges.iter().all(|edge| is_guarded && edge.kind != EdgeKind::Jump)
            }
            _ => false,
        };
        let blind_jumps: Vec<_> = (0..bodies[0].len()).filter(|index| is_blind(*index)).collect();
        let is_alone =
            |index: usize| steps.all[index].mobility == Mobility::Fixed || !blind_jumps.is_empty();
        let (mut stretches, mut stretch_of) = (Vec::<Stretch>::new(), Vec::new());
        for index in 0..bodies[0].len() {
            let starts_block = cfg.blocks[cfg.block_of(index)].instructions.start == index;
            match stretches.last_mut() {
                Some(last) if !starts_block && !is_alone(index) && !is_alone(index - 1) => {
                    last.instructions.end += 1;
                }
                _ => {
                    stretches.push(Stretch { instructions: index..index + 1, ..Stretch::default() })
                }
            }
            stretch_of.push(stretches.len() - 1);
        }
        let (ways_out, subroutines) = Default::default();
        Paths { stretches, stretch_of, blind_jumps, ways_out, is_open_ended: false, subroutines }
    }

    fn connect(&mut self, body: &Body, cfg: &Cfg) {
        let function = body.function;
        let mut calls_by_pointer = false;
        for from in 0..self.stretches.len() {
            let index = self.stretches[from].instructions.end - 1;
            let last = body.instruction(index);
            let block = &cfg.blocks[cfg.block_of(index)];
            let goes_on = match last.opcode.transfer {
                Transfer::None | Transfer::Mark | Transfer::Call => true,
                _ => is_conditional(function, last),
            };
            self.is_open_ended = goes_on;
            let edges = block.successors.iter().filter(|_| block.instructions.end == index + 1);
            let starts = edges.map(|edge| cfg.blocks[edge.to].instructions.start);
            let mut after: SmallVec<[usize; 2]> = (starts.chain(goes_on.then_some(index + 1)))
                .filter_map(|start| self.stretch_of.get(start).copied())
                .collect();
            after.sort_unstable();
            after.dedup();
            after.iter().for_each(|to| self.stretches[*to].before.push(from));
            self.stretches[from].after = after;
            calls_by_pointer |= last.opcode.transfer == Transfer::Call && last.targets.is_empty();
            let start = function.local_targets(last).next().filter(|start| *start < body.len());
            if let Some(start) = start.filter(|_| is_subroutine_call(function, index)) {
                self.stretches[from].callee = Some(self.stretch_of[start]);
                self.stretches[self.stretch_of[start]].before.push(from);
            }
        }
        for index in 0..self.stretches.len() {
            let stretch = &self.stretches[index];
            let is_called =
                stretch.before.iter().any(|it| self.stretches[*it].callee == Some(index));
            self.stretches[index].is_entry =
                index == 0 || stretch.before.is_empty() || is_called && calls_by_pointer;
        }
    }

    fn reach(&self, starts: impl IntoIterator<Item = usize>, into_calls: bool) -> Vec<usize> {
        let mut seen = vec![false; self.stretches.len()];
        let (mut pending, mut found) = (Vec::from_iter(starts), Vec::new());
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                let stretch = &self.stretches[index];
                pending.extend(
                    stretch.after.iter().copied().chain(stretch.callee.filter(|_| into_calls)),
                );
                found.push(index);
            }
        }
        found
    }
}
