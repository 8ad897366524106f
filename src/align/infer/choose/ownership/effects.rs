//! The owners of branches, accesses and other steps with an effect.

use super::{Chooser, Rule};
use crate::align::infer::ids::{PtxBlock, PtxStep, SassStep};
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;
use crate::isa::{MbarrierOp, Op};

pub(super) const RULES: &[(Rule, &str)] = &[
    (after_slow_path, "it follows the call of a slow path"),
    (after_retry_loop, "it leaves the retry loop of that branch"),
    (transposed_fragment, "it transposes the fragment that was loaded"),
    (first_of_merged_loads, "it stands for several loads, and that is the first"),
    (before_setup, "it prepares the setting up of that mbarrier"),
    (second_of_two_branches, "it takes the conditions of two branches"),
    (election, "it elects the lane that runs that instruction"),
    (inside_atomic, "it is inside an emulated atomic"),
];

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
