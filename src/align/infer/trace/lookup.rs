//! Looks for what one SASS step computes among the PTX's values.

use smallvec::SmallVec;

use super::evidence::{Assignment, Trace};
use crate::align::fingerprint::{Effect, Fingerprint};
use crate::align::infer::ids::{ClassId, SassStep, SassWord};
use crate::align::infer::sides::Sides;
use crate::align::infer::values::Key;
use crate::align::kind::{Affinity, Kind};
use crate::isa::semantics::Domain;

/// How much it says that a value was found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    #[default]
    NotFound,
    /// The step only hands an operand on.
    Repeat,
    /// Many values have such a fingerprint.
    Weak,
    Address,
    LaterTrip,
    FirstTrip,
}

impl Strength {
    pub(super) fn is_distinctive(self) -> bool {
        self >= Strength::LaterTrip
    }
}

/// One run of a step.
pub(super) struct Trial {
    pub assignment: Assignment,
    pub effect: Effect,
    pub strength: Strength,
    pub value: Option<ClassId>,
    pub address: Option<ClassId>,
    /// It is one of several that fit.
    pub is_ambiguous: bool,
}

/// Which word of a register that was written under a guard a step is taken to read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    UnderOwnGuard,
    Unguarded,
}

#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub sides: Sides<'a>,
    pub trace: &'a Trace,
    pub step: SassStep,
    pub operands: &'a [SassWord],
    /// What to take the step's hidden constant for.
    pub hidden: Option<[Fingerprint; 2]>,
}

impl Lookup<'_> {
    /// Tries the candidates of the operands until one gives a PTX value.
    pub(super) fn best_trial(&self) -> Trial {
        let mut assignments = self.trace.assignments(self.operands);
        let mut best = self.trial(assignments.next().unwrap_or_default(), Reading::UnderOwnGuard);
        // The PTX may select the operand first, where the SASS reads one side under the same guard.
        let inputs = self.sides.sass.inputs(self.step);
        if !best.strength.is_distinctive() && inputs.iter().any(|it| it.word != it.unguarded) {
            let other = self.trial(Assignment::new(), Reading::Unguarded);
            if other.strength > best.strength {
                best = other;
            }
        }
        for assignment in assignments {
            if best.strength.is_distinctive() || !best.effect.is_modelled() {
                break;
            }
            let other = self.trial(assignment, Reading::UnderOwnGuard);
            if other.strength > best.strength.max(Strength::Weak) && !self.is_wishful(&other) {
                best = other;
            }
        }
        best
    }

    /// A loop's later trips have so many values that doubting a known word finds one too easily.
    fn is_wishful(&self, trial: &Trial) -> bool {
        let is_overruled = |&(word, index): &(SassWord, usize)| {
            index > 0 && self.trace.words[word].class.is_some()
        };
        trial.strength == Strength::LaterTrip && trial.assignment.iter().any(is_overruled)
    }

    /// A thread's part of a matrix lies at an offset that the PTX does not spell out, so such an
    /// access is known by the base behind its address and by its constant offset.
    pub(super) fn fragment(&self, effect: &Effect) -> Option<ClassId> {
        let Sides { ptx, values, .. } = self.sides;
        if let Some(class) =
            self.class(Key::Matrix(effect.address?.in_first_lane()), Affinity::Same)
        {
            return Some(class);
        }
        let is_supported = |word: &&SassWord| !self.trace.words[**word].support.0.is_empty();
        let pointer = *self.operands.iter().find(is_supported)?;
        let offset = (effect.address? - self.trace.value(pointer)).constant()? & !31;
        for base in self.trace.words[pointer].support.classes() {
            if let Some(base) = values.fingerprint_of(base)
                && let key = Key::Address(base + Fingerprint::of(offset))
                && let Some(class) = self.class(key, Affinity::Same)
                && let mut steps = values.steps(class).iter().take(4)
                && steps.any(|step| ptx.outputs(*step).len().max(ptx.inputs(*step).len()) >= 8)
            {
                return Some(class);
            }
        }
        None
    }

    /// The class of a key, if a step in it could have become this one.
    pub(super) fn class(&self, key: Key, least: Affinity) -> Option<ClassId> {
        let class = self.sides.values.find(key)?;
        let mut steps = self.sides.values.steps(class).iter().take(64);
        if steps.any(|step| self.sides.affinity(self.step, *step) >= least) {
            Some(class)
        } else {
            None
        }
    }

    fn trial(&self, assignment: Assignment, reading: Reading) -> Trial {
        let sass = self.sides.sass;
        let value_of = |word| self.trace.assigned(word, &assignment);
        let effect = sass.run_with(self.step, self.hidden, value_of, |input| {
            if reading == Reading::Unguarded { input.unguarded } else { input.word }
        });
        let operands = self.operands.iter().take(4);
        let operands: SmallVec<[Fingerprint; 4]> =
            operands.map(|word| self.trace.assigned(*word, &assignment)).collect();
        let (mut strength, value) = self.find_result(&effect, &operands);
        let address =
            effect.address.and_then(|it| self.class(Key::Address(it), Affinity::Plausible));
        if address.is_some() {
            strength = strength.max(Strength::Address);
        }
        Trial { assignment, effect, strength, value, address, is_ambiguous: false }
    }

    /// The best find among a step's marks, then its results, then its predicates.
    fn find_result(
        &self,
        effect: &Effect,
        operands: &[Fingerprint],
    ) -> (Strength, Option<ClassId>) {
        let sass = self.sides.sass;
        let outputs = sass.outputs(self.step).take(4);
        let numbers = outputs.clone().filter(|word| !sass.is_flag(*word));
        let flags = outputs.filter(|word| sass.is_flag(*word));
        let is_only_flags = effect.marks.is_empty() && numbers.clone().next().is_none();

        let marks = effect.marks.iter().map(|mark| (*mark, false));
        let results = numbers.chain(flags);
        let results = results.filter_map(|it| Some((sass.output(effect, it)?, sass.is_flag(it))));
        let mut best = (Strength::NotFound, None);
        for (value, is_flag) in marks.chain(results) {
            let (strength, class) = self.find(value, is_flag, operands);
            // A carry that happens to be found says nothing of a sum that was not.
            let is_stray_carry = is_flag && !is_only_flags && strength <= Strength::Weak;
            if strength > best.0 && !is_stray_carry {
                best = (strength, class);
            }
            if best.0.is_distinctive() {
                break;
            }
        }
        best
    }

    fn find(
        &self,
        value: Fingerprint,
        is_flag: bool,
        operands: &[Fingerprint],
    ) -> (Strength, Option<ClassId>) {
        let values = self.sides.values;
        let half = value.extend(16, false);
        let (class, found) = if let Some(class) = self.class(Key::Value(value), Affinity::Helper) {
            (class, value)
        } else if let Some(class) = self.class(Key::Half(half), Affinity::Helper) {
            (class, half)
        } else {
            return (Strength::NotFound, None);
        };
        let is_repeated = |operand: &Fingerprint| {
            *operand == value
                || is_flag && *operand == !value
                || operand.extend(16, false) == half && values.find(Key::Half(half)).is_some()
        };
        if !found.is_distinctive() {
            (Strength::Weak, Some(class))
        } else if operands.iter().any(is_repeated) && !self.ptx_repeats_too(class) {
            // `PRMT` may rebuild a value that the PTX also built from its bytes.
            let is_permutation = self.sides.sass.kind(self.step) == Kind::Bits;
            let class = self.class(Key::Value(found), Affinity::Same);
            (Strength::Repeat, if is_permutation { class } else { None })
        } else if values.is_later_trip(class) {
            (Strength::LaterTrip, Some(class))
        } else {
            (Strength::FirstTrip, Some(class))
        }
    }

    /// Whether a PTX step of this kind also hands on a value of the class, as `not` and `cvt.sat` do.
    fn ptx_repeats_too(&self, class: ClassId) -> bool {
        let Sides { ptx, values, sass, .. } = self.sides;
        let ours = sass.kind(self.step);
        let is_member = |word| values.words(class).iter().take(16).any(|member| *member == word);
        values.steps(class).iter().take(16).any(|&step| match (ours, ptx.kind(step)) {
            // The high words of a comparison may be known to be equal.
            (Kind::Compare, Kind::Compare) => true,
            (Kind::Add, _) => false,
            // A dividend of 1 is multiplied by the reciprocal like any other.
            (Kind::FloatMultiply, Kind::Divide) => true,
            (Kind::FloatAdd, Kind::Convert) => ptx.operands(step).any(is_member),
            (_, theirs) => theirs == ours && ptx.operands(step).any(is_member),
        })
    }
}
