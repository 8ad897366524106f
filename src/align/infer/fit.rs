//! Whether the SASS and the PTX are unrelated.

use rustc_hash::FxHashSet;

use super::certainty::{Match, Matches};
use super::ids::{Ptx, PtxStep, SassStep, table_like};
use super::program::Program;
use super::sides::Sides;
use super::trace::Trace;
use crate::align::kind::{Kind, ShuffleMode};
use crate::isa::{BankSlot, Function, Op, Operand, OperandKind, Space, Special};

const LEAST_FIT: f32 = 0.16;
/// Two that have this much in common are related, whatever differs. `contradictions` points at that.
const MOST_SHARED: f32 = 0.7;
/// True pairs have more in common: the least alike of 5,000 have 0.2.
const LEAST_SHARED: f32 = 0.14;
/// One step in this many that was shown to differ cuts the fit to about a third.
const REFUTATION: f32 = 20.0;
const LONGEST_SEQUENCE: usize = 48;

fn share(found: usize, all: usize) -> f32 {
    (found + 1) as f32 / (all + 1) as f32
}

/// The kinds of work that no compiler adds or removes, with spaces left out.
fn inventory(kinds: &FxHashSet<Kind>) -> FxHashSet<Kind> {
    use Kind::*;
    let lasting = |kind: Kind| match kind {
        Store(Space::Local) => None,
        Store(_) => Some(Store(Space::Generic)),
        Atomic | AsyncCopy | Texture | Tensor | Barrier | MemoryBarrier => Some(kind),
        _ => None,
    };
    kinds.iter().copied().filter_map(lasting).collect()
}

/// How many kinds of arithmetic that always leave a mark in the SASS have left none.
fn lost_kinds(ours: &FxHashSet<Kind>, theirs: &FxHashSet<Kind>) -> usize {
    let has_function = ours.iter().any(|kind| matches!(kind, Kind::Function(_)));
    let is_lost = |kind: &&Kind| match kind {
        // A conversion can clamp, and one lane's value can go through a uniform register.
        Kind::FloatMinMax => !ours.contains(kind) && !ours.contains(&Kind::Convert),
        Kind::Shuffle(ShuffleMode::Index) => false,
        Kind::Shuffle(_) => !ours.contains(kind),
        Kind::FloatMultiply => !ours.contains(kind) && !ours.contains(&Kind::FloatFused),
        Kind::Function(_) => !has_function,
        _ => false,
    };
    let is_invented = has_function && !theirs.iter().any(|kind| kind.expands());
    theirs.iter().filter(is_lost).count() + usize::from(is_invented)
}

/// Whether the SASS reads past the PTX's last parameter, or an axis of the grid that the PTX does not.
fn reads_other_inputs(Sides { ptx, sass, .. }: Sides) -> bool {
    let (kernel, listing) = (ptx.functions[0], sass.functions[0]);
    let (Some(bank), Some(true)) = (listing.bank(), kernel.is_kernel) else { return false };
    let placed = bank.placed(&kernel.parameters);
    let end = placed.last().map_or(0, |last| last.offset.saturating_add(last.size));
    let is_past_the_end = |operand: &Operand| match operand.kind {
        OperandKind::Constant { bank: 0, address } => {
            matches!(bank.slot(address.offset as u32), Some(BankSlot::Parameter(byte)) if byte >= end)
        }
        _ => false,
    };
    let reads = |function: &Function, axis: u8| {
        let mut specials = function.operands.iter().filter_map(Operand::special);
        specials.any(|it| {
            matches!(it, Special::BlockIndex(own) | Special::ClusterIndex(own) | Special::IndexInCluster(own) if own == axis)
        })
    };
    let is_foreign = |axis| reads(listing, axis) && !ptx.functions.iter().any(|it| reads(it, axis));
    listing.operands.iter().any(is_past_the_end) || (0..3).any(is_foreign)
}

/// Whether a step computes from data, as opposed to moving it or steering.
fn is_work(kind: Kind) -> bool {
    use Kind::*;
    !matches!(kind, Copy | Constant | Special | Nop | Reconverge | Branch | Exit | Call)
}

fn is_fragment(ptx: &Program<Ptx>, step: PtxStep) -> bool {
    ptx.is_fragment_access(step) || ptx.instruction(step).1.opcode.op == Op::Mma
}

/// Whether a step was computed in full and differs from the PTX step that it must be.
fn is_refuted(sides: Sides, trace: &Trace, step: SassStep, origin: PtxStep) -> bool {
    let Sides { ptx, sass, .. } = sides;
    let (ours, theirs, evidence) = (&sass.steps[step], &ptx.steps[origin], &trace.steps[step]);
    let is_computed =
        |count| sass.operands(step).take(count).all(|word| trace.words[word].is_computed);
    // A matrix is spread over threads in a way that is not modelled, and loops are rewritten.
    let is_plain = !is_fragment(ptx, origin) && !sass.is_in_loop(step) && !ptx.is_in_loop(origin);
    match ours.kind {
        _ if evidence.is_distinctive => false,
        Kind::Load(Space::Global) => is_plain && evidence.address.is_none() && is_computed(2),
        Kind::Store(Space::Global) => {
            is_plain && is_computed(if evidence.address.is_some() { usize::MAX } else { 2 })
        }
        _ => {
            // One arm of a selection is no PTX value, and differs from none.
            let is_taken = |word| !sass.is_flag(word) && trace.words[word].class.is_some();
            let is_value = ours.guard.is_none() && ours.outputs.iter().all(is_taken);
            // Past a phi or a guess, an operand may have been taken for its like.
            evidence.is_partial
                && evidence.is_certain
                && !evidence.is_tentative
                && evidence.confirmed.is_some()
                && evidence.shape.is_none()
                && is_value
                && !theirs.kind.expands()
        }
    }
}

/// They account for little of each other, and something in them differs. The first alone could
/// be for want of understanding.
pub(super) fn are_unrelated(sides: Sides, trace: &Trace, matches: &Matches) -> bool {
    let Sides { ptx, graph, sass, .. } = sides;
    let sure: FxHashSet<_> =
        matches.iter().flatten().filter(|each| each.sure).map(|each| each.origin).collect();
    let mut is_reached = table_like(&ptx.steps, false);
    let mut parts = table_like(&ptx.steps, 0);
    // A callee that the SASS has nothing of was compiled on its own.
    let mut is_inside: Vec<_> = (0..ptx.functions.len()).map(|function| function == 0).collect();
    let (mut equal, mut unexplained, mut refuted) = (0, 0, 0);
    for step in sass.steps.keys().filter(|step| is_work(sass.kind(*step))) {
        let Some(Match { origin, .. }) = matches[step] else {
            unexplained += 1;
            continue;
        };
        refuted += usize::from(is_refuted(sides, trace, step, origin));
        if trace.steps[step].is_matched() {
            equal += 1;
            is_inside[ptx.steps[origin].function] = true;
            is_reached[origin] = true;
            for folded in graph.ancestor_steps(origin) {
                is_reached[folded] = true;
            }
        } else {
            // The steps of a sequence are no PTX values, so up to its length they do not count.
            let length = if ptx.kind(origin).expands() || is_fragment(ptx, origin) {
                LONGEST_SEQUENCE
            } else {
                2
            };
            parts[origin] += 1;
            unexplained += usize::from(parts[origin] > length || !sure.contains(&origin));
        }
    }
    let inside = ptx.steps.keys().filter(|step| is_inside[ptx.steps[*step].function]);
    let lasting = inside.clone().filter(|step| {
        let step = &ptx.steps[*step];
        is_work(step.kind) && !step.outputs.is_empty() || matches!(step.kind, Kind::Store(_))
    });
    let reached = share(lasting.clone().filter(|step| is_reached[*step]).count(), lasting.count());
    let ours: FxHashSet<_> = sass.steps.iter().map(|step| step.kind).collect();
    let theirs: FxHashSet<_> = inside.map(|step| ptx.kind(step)).collect();
    let (our_effects, their_effects) = (inventory(&ours), inventory(&theirs));
    let mut foreign = their_effects.difference(&our_effects).count() + lost_kinds(&ours, &theirs);
    if !theirs.contains(&Kind::Macro) {
        foreign += our_effects.difference(&their_effects).count();
    }
    foreign += usize::from(reads_other_inputs(sides));
    let work = equal + unexplained;
    let consistent =
        (-REFUTATION * refuted as f32 / (work + 1) as f32).exp() * 0.5f32.powi(foreign as i32);
    let shared = share(equal, work) * reached;
    // Where every instruction is understood, that almost none is in the other is a difference too.
    let is_understood = |step| sass.instruction(step).1.opcode.is_understood;
    let are_strangers = shared < LEAST_SHARED && sass.steps.keys().all(is_understood);
    let differ = refuted + foreign > 0 || are_strangers;
    shared < MOST_SHARED && shared * consistent < LEAST_FIT && differ
}
