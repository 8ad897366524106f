//! Where paths meet. A branch around an instruction and a guard on it give the same word.

use smallvec::SmallVec;

use super::{Builder, Frame};
use crate::align::infer::ids::{Side, WordId};
use crate::align::infer::program::{Condition, Word};
use crate::flow::{EdgeKind, Flow, Origin, ValueId};

impl<S: Side> Builder<'_, S> {
    /// The condition on the one edge that enters a block from outside any loop that it heads.
    pub(super) fn deciding_condition(
        &self,
        frame: &Frame<S>,
        block: usize,
    ) -> Option<Condition<S>> {
        let cfg = &self.routines[frame.function].flow.cfg;
        let predecessors = cfg.blocks[block].predecessors.iter();
        let mut earlier = predecessors.filter(|from| frame.blocks.contains_key(from));
        let (Some(from), None) = (earlier.next(), earlier.next()) else { return None };
        let edge = cfg.blocks[*from].successors.iter().find(|edge| edge.to == block)?;
        let last = self.program.blocks[frame.blocks[from].last].steps.last()?;
        if !self.program.kind(last).ends_block() {
            return None;
        }
        let taken = self.program.steps[last].guard?;
        Some(if edge.kind == EdgeKind::FallThrough { taken.opposite() } else { taken })
    }

    /// The condition under which control comes to a join through one of its predecessors.
    fn arm_condition(&self, frame: &Frame<S>, join: usize, from: usize) -> Option<Condition<S>> {
        let Flow { cfg, dominators, .. } = &self.routines[frame.function].flow;
        let fork = dominators.parent(join)?;
        let leads_there =
            |arm: &usize| dominators.parent(*arm) == Some(fork) && dominators.dominates(*arm, from);
        frame.decided.get(&cfg.successors(fork).take(2).find(leads_there)?).copied()
    }

    pub(super) fn phi(&mut self, frame: &mut Frame<S>, phi: ValueId, half: u8, block: usize) {
        let routine = self.routine(frame);
        let Origin::Phi { inputs, .. } = &routine.ssa.value(phi).origin else { return };
        let mut known = SmallVec::<[WordId<S>; 2]>::new();
        let mut is_loop = false;
        for &(from, input) in inputs {
            let is_entry = routine.ssa.value(input).origin == Origin::Entry;
            let is_lowered = frame.blocks.contains_key(&from) || is_entry && from == block;
            if !is_lowered {
                is_loop |= input != phi && routine.flow.dominators.dominates(block, from);
            } else if !is_entry || routine.is_argument(input, block) {
                let word = self.word(frame, input, half);
                if !known.contains(&word) {
                    known.push(word);
                }
            }
        }
        let word = match (&known[..], &inputs[..]) {
            (&[only], _) if !is_loop => only,
            (&[written, kept], &[(from, _), _]) | (&[kept, written], &[_, (from, _)])
                if !is_loop && let Some(guard) = self.arm_condition(frame, block, from) =>
            {
                self.add(Word::Guarded { guard, written, kept })
            }
            _ => self.add(Word::Phi { inputs: known, is_loop }),
        };
        if is_loop {
            frame.loop_phis.push((word, phi, half));
        }
        frame.words.insert((phi, half), word);
    }

    /// Gives the phis of loop headers their inputs from inside the loop.
    pub(super) fn close_loops(&mut self, frame: &Frame<S>) {
        let routine = self.routine(frame);
        for &(word, phi, half) in &frame.loop_phis {
            let Word::Phi { inputs, .. } = &mut self.program.words[word] else { continue };
            for alternative in routine.ssa.value(phi).alternatives() {
                if let Some(&input) = frame.words.get(&(alternative, half))
                    && input != word
                    && !inputs.contains(&input)
                {
                    inputs.push(input);
                }
            }
        }
    }

    /// A guarded instruction sees only one side of a write under the same predicate.
    pub(super) fn seen_under(
        &self,
        mut word: WordId<S>,
        condition: Option<Condition<S>>,
    ) -> WordId<S> {
        let Some(condition) = condition else { return word };
        while let Word::Guarded { guard, written, kept } = self.program.words[word]
            && guard.word == condition.word
        {
            word = if guard == condition { written } else { kept };
        }
        word
    }

    /// What a write leaves in its register, whichever way its guard goes.
    pub(super) fn after_guarded_write(
        &mut self,
        frame: &mut Frame<S>,
        value: ValueId,
        half: u8,
        written: WordId<S>,
        guard: Option<Condition<S>>,
    ) -> WordId<S> {
        let Some(guard) = guard else { return written };
        let ssa = &self.routines[frame.function].ssa;
        let is_set = |previous: &ValueId| ssa.value(*previous).origin != Origin::Entry;
        let Some(previous) = ssa.value(value).alternatives().find(is_set) else { return written };
        let Some(&kept) = frame.words.get(&(previous, half)) else { return written };
        let kept = self.seen_under(kept, Some(guard.opposite()));
        if kept == written { written } else { self.add(Word::Guarded { guard, written, kept }) }
    }
}
