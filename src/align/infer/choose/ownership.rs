//! Which PTX instruction a SASS instruction is counted to, when it does the work of several.

use super::Chooser;
use crate::align::infer::edges::Edge;
use crate::align::infer::ids::{PtxBlock, PtxStep, SassStep};
use crate::align::infer::program::Node;
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;
use crate::isa::{MbarrierOp, Op};

/// Finds the owner of a step from the origin that its score gave it.
type Rule = fn(&Chooser, SassStep, PtxStep) -> Option<PtxStep>;

/// The first that applies decides. Each has the words that `map --why` prints for it.
const RULES_FOR_PURE_STEPS: &[(Rule, &str)] = &[
    (operand_block, "it forms an address in the operands of a TMA instruction"),
    (fragment_address, "it computes where a lane's part of that matrix is"),
    (wait_phase, "it moves the parity of that wait into the top bit"),
    (first_reading, "it is the first reading of that special register"),
    (guarding_sequence, "a division's own test guards it"),
    (emulated_product, "it converts an operand of an emulated mma"),
    (tested_logic, "it keeps the bits that it tests"),
    (test_of_masked, "it only tests the bits that it masks"),
    (branch_test, "it is the test of that branch"),
    (first_of_both_words, "it gives two results, and that is the first"),
    (first_of_equals, "of equal instructions, the first is kept"),
    (first_served, "it belongs to the first instruction that it serves"),
];
const RULES_FOR_OTHER_STEPS: &[(Rule, &str)] = &[
    (after_slow_path, "it follows the call of a slow path"),
    (after_retry_loop, "it leaves the retry loop of that branch"),
    (transposed_fragment, "it transposes the fragment that was loaded"),
    (first_of_merged_loads, "it stands for several loads, and that is the first"),
    (before_setup, "it prepares the setting up of that mbarrier"),
    (second_of_two_branches, "it takes the conditions of two branches"),
    (election, "it elects the lane that runs that instruction"),
    (inside_atomic, "it is inside an emulated atomic"),
];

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
        return RULES_FOR_OTHER_STEPS.iter().find_map(apply);
    }
    let found = RULES_FOR_PURE_STEPS.iter().find_map(apply);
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

/// The jump that follows the call of a slow path is part of the same sequence.
fn after_slow_path(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Branch || sass.steps[step].guard.is_some() {
        return None;
    }
    let call = sass.before_in_block(step).take(4).find(|it| sass.kind(*it) != Kind::Copy)?;
    let origin = chooser.origins[call]?;
    let is_slow_path = sass.kind(call) == Kind::Call && ptx.kind(origin) == Kind::Divide;
    if is_slow_path { Some(origin) } else { None }
}

/// An emulated atomic has branches between its accesses, one for each kind of memory.
fn inside_atomic(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Branch {
        return None;
    }
    let is_access = |it: &SassStep| sass.kind(*it).is_anchored() && sass.kind(*it) != Kind::Branch;
    let before = sass.before(step).take(8).find(is_access)?;
    let after = sass.after(step).take(7).find(is_access)?;
    let origin = chooser.origins[before]?;
    // Two accesses of one kind are two trips of an unrolled loop.
    let is_inside = chooser.origins[after] == Some(origin) && sass.kind(before) != sass.kind(after);
    if is_inside && ptx.kind(origin) == Kind::Atomic { Some(origin) } else { None }
}

fn has_operand_block(op: Op) -> bool {
    matches!(op, Op::TensorCopy | Op::BulkCopy | Op::Prefetch | Op::CancelBlock)
}

/// ptxas folds a constant offset into the address operand of a TMA instruction, as it does for
/// a load. The machine instruction has no room for one, so its own sequence adds it again.
fn operand_block(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, values, sass, .. } = chooser.sides;
    let adds_constant = ptx.kind(origin) == Kind::Add && ptx.steps[origin].literals[0] != 0
        || ptx.instruction(origin).1.opcode.op == Op::ConvertAddress;
    if sass.kind(step) != Kind::Add || !adds_constant {
        return None;
    }
    let result = values.class_of[ptx.steps[origin].outputs.first()?];
    let takes_as_address = |served: &PtxStep| {
        let (function, instruction) = ptx.instruction(*served);
        let bases = function.operands(instruction).iter().filter_map(|it| it.address()?.base);
        let is_result = |base| {
            ptx.inputs(*served)
                .iter()
                .any(|it| it.register == base && values.class_of[it.word] == result)
        };
        has_operand_block(instruction.opcode.op) && bases.into_iter().any(is_result)
    };
    let served = chooser.served(step).filter(|served| *served != origin).min()?;
    if takes_as_address(&served) { Some(served) } else { None }
}

/// `MOVM` turns the registers of a `wmma.load` whose layout `LDSM` cannot give.
fn transposed_fragment(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, edges, .. } = chooser.sides;
    let is_product = |kind: Kind, inputs: usize| kind == Kind::Tensor && inputs > 2;
    if ptx.kind(origin) != Kind::Tensor || is_product(sass.kind(step), sass.inputs(step).len()) {
        return None;
    }
    let [load] = edges.producers[step][..] else { return None };
    chooser.origins[load.step].filter(|load| ptx.is_fragment_access(*load))
}

fn fragment_address(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, values, sass, .. } = chooser.sides;
    let evidence = &chooser.trace.steps[step];
    let extends_sign = ptx.kind(origin) == Kind::Convert
        && evidence.value.is_some_and(|class| values.has(class, origin));
    let is_own_work = extends_sign || evidence.is_distinctive && !is_carried_into(chooser, step);
    let computes_address = sass.kind(step).is_integer() || sass.kind(step) == Kind::Special;
    if is_own_work
        || !computes_address
        || !chooser.served(step).all(|it| ptx.is_fragment_access(it))
    {
        return None;
    }
    chooser.served(step).min()
}

/// Whether it makes the high word of a sum, which often equals that of an operand.
fn is_carried_into(chooser: &Chooser, step: SassStep) -> bool {
    let sass = chooser.sides.sass;
    sass.kind(step) == Kind::Add && sass.operands(step).any(|word| sass.is_flag(word))
}

fn wait_phase(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Shift || sass.steps[step].literals[0] != 31 {
        return None;
    }
    chooser.served(step).min().filter(|served| ptx.kind(*served) == Kind::MemoryBarrier)
}

/// One `S2R` serves every `mov` from its register, and every sequence that needs it.
fn first_reading(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let Sides { values, graph, sass, .. } = chooser.sides;
    let class = chooser.trace.steps[step].equal_value()?;
    if sass.kind(step) != Kind::Special {
        return None;
    }
    let readings = chooser.served(step).filter_map(|served| {
        let mut nearest_first = std::iter::once(served).chain(graph.ancestor_steps(served));
        nearest_first.find(|it| values.has(class, *it))
    });
    readings.min()
}

/// ptxas moves the retries of a wait to the end of the kernel. The jump back from there is the
/// other arm of the PTX's `@P1 bra DONE`.
fn after_retry_loop(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let Sides { sass, edges, .. } = chooser.sides;
    let own = &sass.steps[step];
    let is_alone = sass.before_in_block(step).all(|other| sass.kind(other) == Kind::Copy);
    if !own.kind.ends_block() || !own.inputs.is_empty() || !is_alone {
        return None;
    }
    let [retry] = edges.predecessors[own.block][..] else { return None };
    let mut steps = sass.blocks[retry].steps.iter();
    let branch = steps.next_back()?;
    let waits = steps.any(|other| sass.kind(other) == Kind::MemoryBarrier);
    if waits && sass.jumps_back(branch) { chooser.origins[branch] } else { None }
}

/// A comparison that ptxas rewrote, as when it unrolls a loop, is still that of its branch.
fn branch_test(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Compare || ptx.kind(origin) != Kind::Branch {
        return None;
    }
    ptx.producer(ptx.steps[origin].guard?.word).filter(|test| ptx.kind(*test) == Kind::Compare)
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

/// A bit operation that keeps its result tests it only in passing.
fn tested_logic(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    let keeps_result = sass.outputs(step).any(|word| !sass.is_flag(word));
    if sass.kind(step) != Kind::Logic || ptx.kind(origin) != Kind::Compare || !keeps_result {
        return None;
    }
    ptx.producer(ptx.operands(origin).next()?).filter(|tested| ptx.kind(*tested) == Kind::Logic)
}

fn test_of_masked(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, graph, sass, .. } = chooser.sides;
    let only_tests = sass.outputs(step).all(|word| sass.is_flag(word));
    if sass.kind(step) != Kind::Logic || ptx.kind(origin) != Kind::Logic || !only_tests {
        return None;
    }
    let mut readers = graph.step_readers(ptx.steps[origin].outputs.first()?);
    readers.find(|reader| ptx.kind(*reader) == Kind::Compare)
}

/// The first `mbarrier.init` of a run comes with a fence.
fn before_setup(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let sass = chooser.sides.sass;
    if sass.kind(step) != Kind::Fence {
        return None;
    }
    let next = sass.after(step).take(8).find(|other| sass.kind(*other).is_anchored())?;
    let sets_up = sass.instruction(next).1.opcode.op == Op::Mbarrier(MbarrierOp::Init);
    if sets_up && sass.steps[next].block == sass.steps[step].block {
        chooser.origins[next]
    } else {
        None
    }
}

/// `@P1 BRA P2` stands for a branch on one predicate and the one after it on the other.
fn second_of_two_branches(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    let conditions = sass.operands(step).filter(|word| sass.is_flag(*word));
    if sass.kind(step) != Kind::Branch
        || conditions.count() != 2
        || ptx.kind(origin) != Kind::Branch
    {
        return None;
    }
    let is_tested = |branch: &PtxStep| {
        let Some(guard) = ptx.steps[*branch].guard else { return false };
        let class = chooser.sides.values.class_of[guard.word];
        sass.operands(step).any(|word| chooser.trace.words[word].class == Some(class))
    };
    let is_bare = |block: &&PtxBlock| {
        ptx.blocks[**block].steps.iter().rev().skip(1).all(|it| ptx.kind(it).is_pure())
    };
    let following = ptx.block_of(origin).successors.iter().filter(is_bare);
    following.filter_map(|block| ptx.terminator(*block)).filter(|it| *it > origin).find(is_tested)
}

/// All elections have one value, so each is known by what it guards.
fn election(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, graph, sass, edges, .. } = chooser.sides;
    if sass.kind(step) != Kind::Elect {
        return None;
    }
    let mut guarded = step;
    for _ in 0..4 {
        guarded = edges.consumers[guarded].first()?.step;
        if sass.kind(guarded).is_anchored() && sass.kind(guarded) != Kind::Vote {
            break;
        }
    }
    let test = ptx.producer(ptx.steps[chooser.origins[guarded]?].guard?.word)?;
    let mut nearest_first = std::iter::once(test).chain(graph.ancestor_steps(test));
    nearest_first.find(|earlier| ptx.kind(*earlier) == Kind::Elect)
}

/// What a division's own test guards is one of its corrections, whatever its value.
fn guarding_sequence(chooser: &Chooser, step: SassStep, _: PtxStep) -> Option<PtxStep> {
    let producers = &chooser.sides.edges.producers[step];
    let test = producers.iter().find(|edge| edge.is_guard)?.step;
    let owner = chooser.origins[test]?;
    if chooser.trace.steps[test].is_distinctive || chooser.sides.ptx.kind(owner) != Kind::Divide {
        return None;
    }
    let is_fed = |edge: &Edge| !edge.is_guard && chooser.origins[edge.step] == Some(owner);
    if producers.iter().any(is_fed) { Some(owner) } else { None }
}

/// A conversion that the PTX lacks widens an operand of an `mma` that the chip lacks.
fn emulated_product(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Convert || !ptx.kind(origin).is_anchored() {
        return None;
    }
    chooser.served(step).min().filter(|served| ptx.kind(*served) == Kind::Tensor)
}

/// Of equal PTX instructions that share one SASS instruction, ptxas keeps the first.
fn first_of_equals(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, values, graph, .. } = chooser.sides;
    let class = chooser.trace.steps[step].equal_value()?;
    if values.steps(class).len() == 1 {
        return None;
    }
    let is_free = |other: &PtxStep| {
        *other != origin
            && chooser.first([origin, *other].into_iter()) == Some(*other)
            && values.has(class, *other)
            && chooser.claims(step, *other) == 0
            && chooser.sides.is_plausible(step, *other)
            && !graph.feeds(*other, origin)
            && (!ptx.is_in_loop(*other)
                || ptx.block_of(*other).inner_loop == ptx.block_of(origin).inner_loop)
    };
    chooser.first(chooser.served(step).flat_map(|it| graph.ancestor_steps(it)).filter(is_free))
}

/// One `IMAD.WIDE` does a `mul.lo` and a `mul.hi` of the same factors.
fn first_of_both_words(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, values, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Multiply || ptx.outputs(origin).len() != 1 {
        return None;
    }
    let high = chooser.trace.words[sass.outputs(step).nth(1)?].class?;
    let is_twin = |other: &PtxStep| {
        ptx.kind(*other) == Kind::Multiply && ptx.steps[*other].block == ptx.steps[origin].block
    };
    values.steps(high).iter().copied().take_while(|other| *other < origin).filter(is_twin).last()
}

fn first_of_merged_loads(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, values, sass, .. } = chooser.sides;
    if !matches!(sass.kind(step), Kind::Load(_)) || ptx.kind(origin) != sass.kind(step) {
        return None;
    }
    let mut first = origin;
    for word in sass.outputs(step).skip(ptx.outputs(origin).len()) {
        let loads = values.steps(chooser.trace.words[word].class?).iter().copied();
        let loads = loads.filter(|other| ptx.kind(*other) == ptx.kind(origin));
        let readers = || chooser.placed_consumers(step).filter(|(edge, _)| edge.word == word);
        let is_read =
            |load: &PtxStep| readers().any(|(_, reader)| chooser.sides.graph.feeds(*load, reader));
        first = loads.take(16).find(is_read).map_or(first, |load| load.min(first));
    }
    Some(first)
}

/// A part that several instructions share belongs to the first. So does a step whose origin none
/// of its consumers was computed from.
fn first_served(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Chooser { sides: Sides { ptx, graph, sass, edges, .. }, trace, .. } = chooser;
    let is_distinctive = trace.steps[step].is_distinctive;
    let consumers =
        chooser.placed_consumers(step).filter(|(edge, _)| !(edge.is_guard && is_distinctive));
    let served = consumers.clone().map(|(_, theirs)| theirs);
    if !is_distinctive && served.clone().any(|theirs| theirs == origin) {
        let is_alike = |theirs: &PtxStep| {
            *theirs == origin
                || ptx.kind(*theirs) == ptx.kind(origin) && !graph.feeds(*theirs, origin)
        };
        return chooser.first(served.filter(is_alike));
    }
    let follows_guess =
        edges.producers[step].iter().any(|it| trace.steps[it.step].sequence.is_some());
    let is_repeated = chooser.claims(step, origin) > 1 && sass.kind(step).is_integer();
    if is_distinctive && !follows_guess && !is_repeated {
        return None;
    }
    for (edge, theirs) in consumers {
        let is_related = theirs == origin
            || graph.feeds(origin, theirs)
            || graph.reads(theirs, trace.words[edge.word].class);
        if edge.is_through_phi || edge.is_guard || is_related {
            return None;
        }
    }
    served.min()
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
