//! Which PTX instruction a SASS instruction is counted to, when it does the work of several.

mod effects;
mod pure;

use super::Chooser;
use crate::align::infer::edges::Edge;
use crate::align::infer::ids::{PtxStep, SassStep};
use crate::align::infer::program::Node;
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;
use crate::isa::Op;

/// Finds the owner of a step from the origin that its score gave it. In a table of rules the first
/// that applies decides, and each has the words that `map --why` prints for it.
type Rule = fn(&Chooser, SassStep, PtxStep) -> Option<PtxStep>;

/// An offset from which `cp.async` no longer takes a sum that is computed apart.
const FAR_COPY_OFFSET: u32 = 2048;

impl Chooser<'_> {
    pub(super) fn apply_ownership(&mut self) {
        // A rule may look at the owners of a step's consumers.
        for step in self.sides.sass.steps.keys().rev() {
            if let Some(first) = first_sequence(self, step) {
                if self.origins[step] != Some(first) {
                    self.set_origin(step, Some(first));
                    self.decisions[step].rule = Some("it is shared by several sequences");
                }
            } else if let Some(origin) = self.origins[step]
                && let Some((owner, rule)) = owner(self, step, origin)
                && owner != origin
            {
                self.set_origin(step, Some(owner));
                self.decisions[step].follows = self.leader(step, owner);
                self.decisions[step].lead = 0.0;
                self.decisions[step].rule = Some(rule);
            }
        }
        self.fill_allocations();
        for step in self.sides.sass.steps.keys() {
            if let Some(low) = low_word(self, step) {
                self.set_origin(step, self.origins[low]);
                self.decisions[step].lead = self.decisions[low].lead;
                self.decisions[step].rule = Some("it takes the carry of the low word");
            }
        }
    }

    /// The step whose certainty one shares that a rule has given to a TMA copy, an mbarrier's
    /// set-up or the branch of a wait. Those rules leave no doubt of their own.
    fn leader(&self, step: SassStep, owner: PtxStep) -> Option<SassStep> {
        let Sides { ptx, sass, .. } = self.sides;
        let has_owner = |other: &SassStep| self.origins[*other] == Some(owner);
        match (sass.kind(step), ptx.kind(owner)) {
            (Kind::Add, _) if has_operand_block(ptx.instruction(owner).1.opcode.op) => {
                self.sides.edges.consumers[step].iter().map(|edge| edge.step).find(has_owner)
            }
            (Kind::Fence, _) => sass.after(step).take(8).find(has_owner),
            (Kind::Branch, Kind::Branch) if sass.steps[step].inputs.is_empty() => {
                sass.before(step).take(8).find(has_owner)
            }
            _ => None,
        }
    }

    /// The consumers of a step that have an origin, each with it.
    fn placed_consumers(&self, step: SassStep) -> impl Iterator<Item = (&Edge, PtxStep)> + Clone {
        let edges = self.sides.edges.consumers[step].iter();
        edges.filter_map(|edge| Some((edge, self.origins[edge.step]?)))
    }

    /// The first in the text, where a callee stands at its call.
    fn first(&self, steps: impl Iterator<Item = PtxStep>) -> Option<PtxStep> {
        let ptx = self.sides.ptx;
        steps.reduce(|a, b| match (&ptx.steps[a], &ptx.steps[b]) {
            (one, other) if one.function != 0 || other.function != 0 => a.min(b),
            (one, other) if other.instruction < one.instruction => b,
            _ => a,
        })
    }

    fn served(&self, step: SassStep) -> impl Iterator<Item = PtxStep> {
        self.placed_consumers(step).map(|(_, origin)| origin)
    }
}

fn owner(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<(PtxStep, &'static str)> {
    let apply = |&(rule, words): &(Rule, &'static str)| Some((rule(chooser, step, origin)?, words));
    if !chooser.sides.sass.kind(step).is_pure() {
        return effects::RULES.iter().find_map(apply);
    }
    let found = pure::RULES.iter().find_map(apply);
    match fused_into(chooser.sides, found.map_or(origin, |(owner, _)| owner)) {
        Some(reader) => Some((reader, "ptxas fuses it with its only reader")),
        None => found,
    }
}

/// A step that the sequences of several instructions have belongs to the first that it serves.
fn first_sequence(chooser: &Chooser, step: SassStep) -> Option<PtxStep> {
    let values = chooser.sides.values;
    let class = chooser.trace.steps[step].equal_value()?;
    if !values.is_part(class) || chooser.sides.sass.kind(step) == Kind::MemoryBarrier {
        return None;
    }
    chooser.first(chooser.served(step).filter(|served| values.has(class, *served)))
}

fn has_operand_block(op: Op) -> bool {
    matches!(op, Op::TensorCopy | Op::BulkCopy | Op::Prefetch | Op::CancelBlock)
}

/// The step that carries into this one, if that made the low word of a 64-bit sum. The high word
/// says little by its value, which is often that of an operand.
fn low_word(chooser: &Chooser, step: SassStep) -> Option<SassStep> {
    let Sides { ptx, sass, edges, .. } = chooser.sides;
    let is_sum = |step: SassStep| matches!(sass.kind(step), Kind::Add | Kind::Multiply);
    if !is_sum(step) {
        return None;
    }
    let is_carry = |edge: &&Edge| {
        !edge.is_guard && !edge.is_through_phi && sass.is_flag(edge.word) && is_sum(edge.step)
    };
    let low = edges.producers[step].iter().find(is_carry)?.step;
    let origin = chooser.origins[low]?;
    let words = ptx.outputs(origin).filter(|word| !ptx.is_flag(*word)).count();
    let is_wide_sum = ptx.kind(origin) == Kind::Add && words == 2;
    if is_wide_sum && chooser.trace.steps[low].is_distinctive || ptx.is_fragment_access(origin) {
        Some(low)
    } else {
        None
    }
}

/// The one step that reads this one, if ptxas always makes a single instruction of the two: a
/// 64-bit product that is no shift and a sum, or a far offset and a copy.
fn fused_into(Sides { ptx, graph, .. }: Sides, step: PtxStep) -> Option<PtxStep> {
    let own = &ptx.steps[step];
    if own.outputs.len() != 2 || ptx.instruction(step).1.operands.len() != 3 {
        return None;
    }
    let [Node::Step(reader)] = graph.readers[own.outputs.start][..] else { return None };
    let is_fused = match (own.kind, ptx.kind(reader)) {
        (Kind::Multiply, Kind::Add) => {
            !own.literals[0].is_power_of_two() && ptx.steps[reader].block == own.block
        }
        (Kind::Add, Kind::AsyncCopy) => own.literals[0] >= FAR_COPY_OFFSET,
        _ => false,
    };
    if is_fused { Some(reader) } else { None }
}
