//! The owners of steps that only compute.

use super::{Chooser, Rule, has_operand_block};
use crate::align::infer::edges::Edge;
use crate::align::infer::ids::{PtxStep, SassStep};
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;
use crate::isa::Op;

pub(super) const RULES: &[(Rule, &str)] = &[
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

/// A comparison that ptxas rewrote, as when it unrolls a loop, is still that of its branch.
fn branch_test(chooser: &Chooser, step: SassStep, origin: PtxStep) -> Option<PtxStep> {
    let Sides { ptx, sass, .. } = chooser.sides;
    if sass.kind(step) != Kind::Compare || ptx.kind(origin) != Kind::Branch {
        return None;
    }
    ptx.producer(ptx.steps[origin].guard?.word).filter(|test| ptx.kind(*test) == Kind::Compare)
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
