//! Stage 7: the SASS instructions that cannot have come from this PTX.
//!
//! That a value was not found proves nothing, since ptxas rewrites by what it knows of ranges and
//! paths. Each rule here therefore needs both sides computed in full, from the same values, by
//! operations whose fingerprints every correct rewriting keeps.

use rustc_hash::FxHashSet;
use typed_index_collections::TiVec;

use super::certainty::Matches;
use super::ids::{ClassId, PtxStep, PtxWord, SassStep, SassWord, Side, StepId, table_like};
use super::program::Program;
use super::sides::Sides;
use super::trace::Trace;
use crate::align::fingerprint::Fingerprint;
use crate::align::kind::Kind;
use crate::isa::semantics::Domain;
use crate::isa::{Class, Op, Operand, Space, atomic_operation};

/// A value is followed back through this many steps at most.
const LARGEST_CONE: usize = 24;

struct Checker<'a> {
    sides: Sides<'a>,
    trace: &'a Trace,
    matches: &'a Matches,
    /// The PTX values and marks that some SASS step has, by its own result.
    is_computed: TiVec<ClassId, bool>,
    /// For each PTX step, whether it is the origin of an anchored or a sure SASS step.
    is_claimed: TiVec<PtxStep, bool>,
}

pub(super) fn contradictions(sides: Sides, trace: &Trace, matches: &Matches) -> Vec<SassStep> {
    let Sides { ptx, values, sass, .. } = sides;
    let mut is_computed = table_like(&values.classes, false);
    let mut is_claimed = table_like(&ptx.steps, false);
    for (step, evidence) in trace.steps.iter_enumerated() {
        if let Some(class) = evidence.value
            && !evidence.rests_on_guess
        {
            is_computed[class] = true;
        }
        for word in sass.outputs(step) {
            let state = &trace.words[word];
            if let Some(class) = state.class
                && state.is_certain
                && !state.is_guessed
            {
                is_computed[class] = true;
            }
        }
        if let Some(found) = matches[step]
            && (found.sure || sass.kind(step).is_anchored())
        {
            is_claimed[found.origin] = true;
        }
    }
    let checker = Checker { sides, trace, matches, is_computed, is_claimed };
    let mut found = Vec::new();
    for step in sass.steps.keys() {
        match sass.kind(step) {
            Kind::Store(Space::Global) => found.extend(checker.other_store(step)),
            Kind::Atomic if checker.is_other_atomic(step) => found.push(step),
            _ if checker.is_other_arithmetic(step) => found.push(step),
            _ => {}
        }
    }
    found.extend(checker.other_barriers());
    found.extend(checker.missing_stores());
    found
}

fn may_store_globally(kind: Kind) -> bool {
    matches!(kind, Kind::Store(Space::Global | Space::Generic))
}

/// Whether every correct rewriting of a step keeps its fingerprint.
fn is_rigid<S: Side>(program: &Program<S>, step: StepId<S>) -> bool {
    use Kind::*;
    let opcode = &program.instruction(step).1.opcode;
    let is_rigid_kind = match program.kind(step) {
        Copy | Special | Constant | Add | Multiply | Shift | Logic | Select | MinMax => true,
        FloatAdd | FloatMultiply | FloatFused | FloatMinMax | FloatCompare => {
            opcode.class == Class::Fp32
        }
        Function(_) | Shuffle(_) => true,
        Load(Space::Global) => opcode.op == Op::Load,
        Convert => opcode.types().all(|each| each.float_format().is_none()),
        _ => false,
    };
    is_rigid_kind && opcode.is_understood && program.steps[step].guard.is_none()
}

impl Checker<'_> {
    fn origin(&self, step: SassStep) -> Option<PtxStep> {
        Some(self.matches[step]?.origin)
    }

    /// The steps between some words and the PTX values that they are computed from, the earliest
    /// first. `None` unless they are few, rigid and free of guesses.
    fn sass_cone(&self, words: impl Iterator<Item = SassWord>) -> Option<Vec<SassStep>> {
        let sass = self.sides.sass;
        let (mut pending, mut cone): (Vec<_>, Vec<_>) = (words.collect(), Vec::new());
        while let Some(word) = pending.pop() {
            let state = &self.trace.words[word];
            if state.is_hidden && sass.is_uniform(word) {
                // It is the descriptor of global memory.
                continue;
            }
            if !state.is_certain {
                return None;
            }
            let value = self.trace.value(word);
            let is_named = state.class.is_some() && !state.is_guessed && value.is_distinctive();
            if is_named || value.constant().is_some() {
                continue;
            }
            let step = sass.producer(word)?;
            if !is_rigid(sass, step) || sass.is_in_loop(step) || cone.len() == LARGEST_CONE {
                return None;
            }
            if !cone.contains(&step) && !self.trace.steps[step].is_given {
                cone.push(step);
                pending.extend(sass.operands(step));
            }
        }
        cone.sort_unstable();
        let is_min_max =
            |step: &&SassStep| matches!(sass.kind(**step), Kind::MinMax | Kind::FloatMinMax);
        let mut min_max = cone.iter().filter(is_min_max);
        match (min_max.next(), min_max.next()) {
            (Some(_), Some(_)) => None,
            (Some(&only), None) if self.may_be_regrouped(only) => None,
            _ => Some(cone),
        }
    }

    /// The fingerprint of a minimum of three depends on their order, and ptxas picks any.
    fn may_be_regrouped(&self, step: SassStep) -> bool {
        let Sides { values, sass, .. } = self.sides;
        let (function, instruction) = sass.instruction(step);
        let sources = function.operands(instruction).iter().skip(1).filter(|it| !it.is_predicate());
        let Some(registers) = sources.map(Operand::register).collect::<Option<Vec<_>>>() else {
            return true;
        };
        (1..registers.len()).any(|turn| {
            let effect = sass.run_plainly(step, None, |input| {
                let index = registers.iter().position(|it| *it == input.register);
                let wanted =
                    index.map_or(input.register, |it| registers[(it + turn) % registers.len()]);
                let other = sass.inputs(step).iter().find(|it| it.register == wanted);
                other.map_or(Fingerprint::ZERO, |it| self.trace.value(it.word))
            });
            let results = sass.outputs(step).filter_map(|word| sass.output(&effect, word));
            results.filter_map(|value| values.first_trip(value)).next().is_some()
        })
    }

    /// Whether the PTX computes some words by few rigid steps from values that the SASS has too.
    fn is_rigid_in_ptx(&self, words: impl Iterator<Item = PtxWord>) -> bool {
        let Sides { ptx, values, .. } = self.sides;
        let mut pending: Vec<_> = words.collect();
        for _ in 0..LARGEST_CONE {
            let Some(word) = pending.pop() else { return true };
            let is_shared = self.is_computed[values.class_of[word]];
            if is_shared && values.fingerprints[word].is_distinctive() || values.is_constant(word) {
                continue;
            }
            let Some(step) = ptx.producer(word) else { return false };
            // A load that the SASS lacks may have been replaced by what a store put there.
            let may_be_forwarded = matches!(ptx.kind(step), Kind::Load(_))
                && ptx.before(step).any(|other| matches!(ptx.kind(other), Kind::Store(_)));
            if !is_rigid(ptx, step) || ptx.is_in_loop(step) || may_be_forwarded {
                return false;
            }
            pending.extend(ptx.operands(step));
        }
        false
    }

    /// A store of another value, or to an address to which the PTX stores nothing. Returns the
    /// first step that departs from the PTX, and the store.
    fn other_store(&self, step: SassStep) -> Vec<SassStep> {
        let Sides { ptx, values, sass, .. } = self.sides;
        let evidence = &self.trace.steps[step];
        if evidence.is_distinctive && !evidence.rests_on_guess || sass.is_in_loop(step) {
            return Vec::new();
        }
        let is_plain = |origin: PtxStep| {
            let opcode = &ptx.instruction(origin).1.opcode;
            opcode.op == Op::Store
                && opcode.access_bytes() == sass.instruction(step).1.opcode.access_bytes()
                && !ptx.is_in_loop(origin)
                && self.is_rigid_in_ptx(ptx.operands(origin))
        };
        let is_store = |it: &PtxStep| may_store_globally(ptx.kind(*it));
        let at_address = evidence.address.map_or(&[][..], |class| values.steps(class));
        let mut rivals: Vec<_> = at_address.iter().copied().filter(is_store).collect();
        if rivals.is_empty() {
            // Every store of the PTX must be ruled out, by its address.
            rivals.extend(ptx.steps.keys().filter(is_store).take(LARGEST_CONE + 1));
        }
        let is_comparable = rivals.len() <= LARGEST_CONE && rivals.into_iter().all(is_plain);
        let cone = self.sass_cone(sass.operands(step));
        match cone {
            Some(cone) if is_comparable => cone.into_iter().take(1).chain([step]).collect(),
            _ => Vec::new(),
        }
    }

    fn is_other_atomic(&self, step: SassStep) -> bool {
        let Sides { ptx, values, sass, .. } = self.sides;
        let (function, instruction) = sass.instruction(step);
        let Some(ours) = atomic_operation(function, instruction) else { return false };
        let Some(class) = self.trace.steps[step].address else { return false };
        values.steps(class).iter().all(|origin| {
            let (function, instruction) = ptx.instruction(*origin);
            ptx.kind(*origin) == Kind::Atomic
                && atomic_operation(function, instruction).is_some_and(|theirs| theirs != ours)
        })
    }

    /// Whether both sides do other floating-point arithmetic on the very same values, as after an
    /// edit of a sign or a constant. ptxas may not change such a result.
    fn is_other_arithmetic(&self, step: SassStep) -> bool {
        use Kind::{FloatAdd, FloatCompare, FloatFused, FloatMultiply};
        let Sides { ptx, values, sass, .. } = self.sides;
        let Some(origin) = self.origin(step) else { return false };
        let is_comparable = match (sass.kind(step), ptx.kind(origin)) {
            (FloatAdd | FloatMultiply, FloatAdd | FloatMultiply) => true,
            (FloatFused, FloatFused) => true,
            (FloatCompare, FloatCompare) => {
                (sass.steps[step].literals[0] == 0) == (ptx.steps[origin].literals[0] == 0)
            }
            _ => false,
        };
        if !is_comparable
            || !self.trace.steps[step].is_partial
            || !is_rigid(sass, step)
            || !is_rigid(ptx, origin)
            || self.is_claimed[origin]
            || ptx.outputs(origin).any(|word| self.is_computed[values.class_of[word]])
        {
            return false;
        }
        let is_variable = |value: &Fingerprint| value.constant().is_none();
        let is_found = |word: SassWord| {
            let evidence = sass.producer(word).map(|it| &self.trace.steps[it]);
            evidence.is_some_and(|it| it.is_distinctive) || !is_variable(&self.trace.value(word))
        };
        let ours = sass.operands(step).map(|word| self.trace.value(word)).filter(is_variable);
        let theirs = ptx.operands(origin).map(|word| values.fingerprints[word]).filter(is_variable);
        let (ours, theirs): (FxHashSet<_>, FxHashSet<_>) = (ours.collect(), theirs.collect());
        sass.operands(step).all(is_found) && !ours.is_empty() && ours == theirs
    }

    /// The SASS step that stands for the next anchored step after one that the SASS lacks.
    fn sass_after(&self, missing: PtxStep) -> Option<SassStep> {
        let Sides { ptx, sass, .. } = self.sides;
        let block = ptx.block_of(missing).steps;
        let later = block.iter().filter(|it| *it > missing);
        let mut neighbours = later.chain(ptx.before_in_block(missing));
        let next = neighbours.find(|it| ptx.kind(*it).is_anchored() && self.is_claimed[*it])?;
        let is_sure_of_it = |step: &SassStep| {
            sass.kind(*step).is_anchored()
                && self.matches[*step].is_some_and(|it| it.origin == next && it.sure)
        };
        sass.steps.keys().find(is_sure_of_it)
    }

    /// A barrier that only one side has, in code that both have.
    fn other_barriers(&self) -> Option<SassStep> {
        let Sides { ptx, sass, .. } = self.sides;
        let theirs: Vec<_> = ptx.steps.keys().filter(|it| ptx.kind(*it) == Kind::Barrier).collect();
        let ours: Vec<_> = sass.steps.keys().filter(|it| sass.kind(*it) == Kind::Barrier).collect();
        let has_all_of_ptx =
            ptx.steps.iter().all(|it| !matches!(it.kind, Kind::Call | Kind::Other));
        if theirs.is_empty() && has_all_of_ptx {
            return ours.first().copied();
        }
        // ptxas drops the barriers of a block of one warp.
        let is_one_warp = ptx.functions[0].block_bound.is_some_and(|it| it.most_threads() <= 32);
        if ours.len() >= theirs.len() || is_one_warp {
            return None;
        }
        // Of two barriers in a row, one does nothing.
        let is_needed = |barrier: &PtxStep| {
            let mut before = ptx.before(*barrier).filter(|it| ptx.kind(*it).is_anchored());
            let mut after = ptx.after(*barrier).filter(|it| ptx.kind(*it).is_anchored());
            [before.next(), after.next()]
                .into_iter()
                .flatten()
                .all(|it| ptx.kind(it) != Kind::Barrier)
        };
        let missing = theirs.into_iter().filter(|it| !self.is_claimed[*it]).filter(is_needed);
        missing.take(LARGEST_CONE).find_map(|barrier| self.sass_after(barrier))
    }

    /// A store that the SASS lacks, when all of its own are the PTX's.
    fn missing_stores(&self) -> Option<SassStep> {
        let Sides { ptx, values, sass, .. } = self.sides;
        let mut stored = FxHashSet::default();
        for step in sass.steps.keys().filter(|it| may_store_globally(sass.kind(*it))) {
            let evidence = &self.trace.steps[step];
            if !evidence.is_distinctive {
                return None;
            }
            for class in evidence.address.into_iter().chain(evidence.merged_stores.iter().copied())
            {
                stored.extend(values.steps(class).iter().copied());
            }
        }
        let is_missing = |step: &PtxStep| {
            ptx.kind(*step) == Kind::Store(Space::Global)
                && ptx.instruction(*step).1.opcode.op == Op::Store
                && ptx.instruction(*step).1.opcode.access_bytes() >= 4
                && ptx.steps[*step].guard.is_none()
                && !stored.contains(step)
        };
        ptx.steps.keys().filter(is_missing).take(LARGEST_CONE).find_map(|it| self.sass_after(it))
    }
}
