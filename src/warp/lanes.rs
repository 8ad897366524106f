//! A 32-bit word in each lane of a warp.
//!
//! Most words are the same in all lanes: constants, arguments, carries and conditions. Those are
//! one number. The others point into an `Arena`, so that a word is always cheap to copy.

use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use bumpalo::Bump;

use super::floats::Floats;
use crate::isa::semantics::Domain;

/// What an unknown lane holds means nothing.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<'a> {
    /// `None` where every lane has `uniform`.
    varying: Option<&'a Varying<'a>>,
    uniform: u32,
    /// Bit n: lane n's value is known.
    known: u32,
}

struct Varying<'a> {
    values: [u32; 32],
    /// What is computed from these values goes here too.
    arena: &'a Arena,
}

/// Holds the words that differ between lanes.
#[derive(Default)]
pub(crate) struct Arena(Bump);

impl Arena {
    pub(crate) fn lanes(&self, mut value: impl FnMut(usize) -> Option<u32>) -> Lanes<'_> {
        let (mut values, mut known) = ([0; 32], 0);
        for lane in 0..32 {
            let value = value(lane);
            values[lane] = value.unwrap_or(0);
            known |= if value.is_some() { LANE_BITS[lane] } else { 0 };
        }
        self.keep(&values, known)
    }

    #[inline]
    fn keep(&self, values: &[u32; 32], known: u32) -> Lanes<'_> {
        if values.iter().fold(0, |differences, value| differences | (value ^ values[0])) == 0 {
            return Lanes { varying: None, uniform: values[0], known };
        }
        let varying = self.0.alloc_with(|| Varying { values: *values, arena: self });
        Lanes { varying: Some(varying), uniform: 0, known }
    }
}

/// Each lane's bit of a mask. Loops over this table become vector code, and shifts by the lane do not.
pub(super) const LANE_BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The lanes of a mask, from the lowest.
pub(crate) fn lanes_in(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lane = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lane)
    })
}

impl<'a> Lanes<'a> {
    pub(crate) const UNKNOWN: Self = Lanes { varying: None, uniform: 0, known: 0 };

    pub(crate) fn get(&self, lane: usize) -> Option<u32> {
        if self.known >> lane & 1 == 0 {
            return None;
        }
        Some(self.varying.map_or(self.uniform, |varying| varying.values[lane]))
    }

    /// Those of the unknown lanes mean nothing.
    pub(crate) fn values(&self) -> [u32; 32] {
        self.varying.map_or([self.uniform; 32], |varying| varying.values)
    }

    /// The value, if all lanes of a mask are known to have the same.
    pub(crate) fn common(&self, mask: u32) -> Option<u32> {
        let first = self.get(lanes_in(mask).next()?)?;
        if mask & !self.holding(first) == 0 { Some(first) } else { None }
    }

    /// The mask of the lanes whose value is known.
    pub(crate) fn known(&self) -> u32 {
        self.known
    }

    /// The mask of the lanes that are known to hold `value`.
    pub(crate) fn holding(&self, value: u32) -> u32 {
        let Some(varying) = self.varying else {
            return if self.uniform == value { self.known } else { 0 };
        };
        let mut mask = 0;
        for (own, bit) in varying.values.iter().zip(&LANE_BITS) {
            mask |= if *own == value { *bit } else { 0 };
        }
        mask & self.known
    }

    /// The same in the lanes of `mask`, and unknown in the others.
    pub(crate) fn only(self, mask: u32) -> Self {
        let known = self.known & mask;
        if known == 0 { Lanes::UNKNOWN } else { Lanes { known, ..self } }
    }

    /// Takes `other`'s values in the lanes of `mask`.
    pub(crate) fn update(&mut self, mask: u32, other: Self, arena: &'a Arena) {
        let (kept, taken) = (self.known & !mask, other.known & mask);
        if kept == 0 {
            *self = other.only(mask);
        } else if taken == 0 || other.varying.is_none() && self.is_uniformly(other.uniform) {
            self.known = kept | taken;
        } else {
            let mut values = self.values();
            for ((own, other), bit) in values.iter_mut().zip(other.values()).zip(&LANE_BITS) {
                *own = if mask & bit != 0 { other } else { *own };
            }
            *self = arena.keep(&values, kept | taken);
        }
    }

    fn is_uniformly(&self, value: u32) -> bool {
        self.varying.is_none() && self.uniform == value
    }

    /// Applies `each` in every lane, known or not. The result is known in the lanes of `known`.
    #[inline]
    fn computed(self, other: Self, known: u32, each: impl Fn(u32, u32) -> u32) -> Self {
        if known == 0 {
            return Lanes::UNKNOWN;
        }
        let Some(Varying { arena, .. }) = self.varying.or(other.varying) else {
            return Lanes { varying: None, uniform: each(self.uniform, other.uniform), known };
        };
        let mut values = self.values();
        for (own, other) in values.iter_mut().zip(other.values()) {
            *own = each(*own, other);
        }
        arena.keep(&values, known)
    }

    /// An operation for which one operand of `decisive` settles the result, whatever the other.
    fn short_circuit(self, other: Self, decisive: u32, each: impl Fn(u32, u32) -> u32) -> Self {
        let mut known = self.known & other.known;
        if known != u32::MAX {
            known |= self.holding(decisive) | other.holding(decisive);
        }
        if self.is_uniformly(decisive) || other.is_uniformly(decisive) {
            return Lanes::of(decisive).only(known);
        }
        self.computed(other, known, each)
    }

    /// Applies `each` in every lane, for a result of several words.
    pub(super) fn combine_words<const N: usize, const WORDS: usize>(
        inputs: [Self; N],
        each: impl Fn([u32; N]) -> Option<[u32; WORDS]>,
    ) -> [Self; WORDS] {
        let mut known = inputs.iter().fold(u32::MAX, |known, input| known & input.known);
        if known == 0 {
            return [Lanes::UNKNOWN; WORDS];
        }
        let Some(Varying { arena, .. }) = inputs.iter().find_map(|input| input.varying) else {
            return match each(inputs.map(|input| input.uniform)) {
                Some(words) => words.map(|uniform| Lanes { varying: None, uniform, known }),
                None => [Lanes::UNKNOWN; WORDS],
            };
        };
        let (inputs, mut results) = (inputs.map(|input| input.values()), [[0; 32]; WORDS]);
        for lane in 0..32 {
            match each(std::array::from_fn(|input| inputs[input][lane])) {
                Some(words) => {
                    for (result, word) in results.iter_mut().zip(words) {
                        result[lane] = word;
                    }
                }
                None => known &= !LANE_BITS[lane],
            }
        }
        results.each_ref().map(|values| arena.keep(values, known))
    }
}

impl PartialEq for Lanes<'_> {
    fn eq(&self, other: &Self) -> bool {
        (0..32).all(|lane| self.get(lane) == other.get(lane))
    }
}

impl fmt::Debug for Lanes<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries((0..32).map(|lane| self.get(lane))).finish()
    }
}

impl<'a> Domain for Lanes<'a> {
    type Float = Floats<'a>;

    const ZERO: Self = Lanes { varying: None, uniform: 0, known: u32::MAX };
    const TRUE: Self = Lanes { varying: None, uniform: u32::MAX, known: u32::MAX };

    fn of(constant: u32) -> Self {
        Lanes { varying: None, uniform: constant, known: u32::MAX }
    }

    fn constant(self) -> Option<u32> {
        self.common(u32::MAX)
    }

    fn combine<const N: usize>(inputs: [Self; N], each: impl Fn([u32; N]) -> Option<u32>) -> Self {
        let [result] = Lanes::combine_words(inputs, |words| Some([each(words)?]));
        result
    }

    fn map(self, each: impl Fn(u32) -> u32) -> Self {
        self.computed(Lanes::ZERO, self.known, |word, _| each(word))
    }

    /// As `combine` would do it, but in a form that compiles to vector instructions.
    fn zip(self, other: Self, each: impl Fn(u32, u32) -> u32) -> Self {
        self.computed(other, self.known & other.known, each)
    }

    fn carry(self, other: Self) -> Self {
        if self.is_uniformly(0) || other.is_uniformly(0) {
            return Lanes::ZERO.only(self.known & other.known);
        }
        self.zip(other, |a, b| a.overflowing_add(b).1.into())
    }

    /// What is not chosen need not be known, nor the condition where both sides agree.
    fn select(self, yes: Self, no: Self) -> Self {
        let mut chosen = if self.is_uniformly(0) { no } else { yes };
        if let Some(Varying { arena, .. }) = self.varying {
            chosen.update(self.holding(0), no, arena);
        }
        if self.known == u32::MAX {
            return chosen;
        }
        chosen.only(self.known | (yes ^ no).holding(0))
    }
}

impl Add for Lanes<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if other.is_uniformly(0) {
            self.only(other.known)
        } else if self.is_uniformly(0) {
            other.only(self.known)
        } else {
            self.zip(other, u32::wrapping_add)
        }
    }
}

impl Sub for Lanes<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_sub)
    }
}

impl Mul for Lanes<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.short_circuit(other, 0, u32::wrapping_mul)
    }
}

impl BitAnd for Lanes<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.short_circuit(other, 0, u32::bitand)
    }
}

impl BitOr for Lanes<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.short_circuit(other, u32::MAX, u32::bitor)
    }
}

impl BitXor for Lanes<'_> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        self.zip(other, u32::bitxor)
    }
}

impl Not for Lanes<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.map(u32::not)
    }
}

impl Neg for Lanes<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(u32::wrapping_neg)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type Plain = [Option<u32>; 32];

    /// Uniform or not, and known in all lanes, in some or in none.
    fn plain_word() -> impl Strategy<Value = (Vec<u32>, u32)> {
        let value = || prop_oneof![Just(0), Just(u32::MAX), Just(1), any::<u32>()];
        let values = prop_oneof![
            value().prop_map(|value| vec![value; 32]),
            prop::collection::vec(value(), 32)
        ];
        (values, prop_oneof![Just(u32::MAX), Just(0), any::<u32>()])
    }

    fn plain(lanes: Lanes) -> Plain {
        std::array::from_fn(|lane| lanes.get(lane))
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(2000))]

        #[test]
        fn no_shortcut_changes_a_lane(words in [plain_word(), plain_word(), plain_word()], mask: u32) {
            let arena = Arena::default();
            let [a, b, c] = words.map(|(values, known)| arena.lanes(|at| Some(values[at])).only(known));
            let mut updated = a;
            updated.update(mask, b, &arena);
            let results = [a + b, a * b, a | b, a.carry(b), a.select(b, c), updated].map(plain);
            for lane in 0..32 {
                let [a, b, c] = [a, b, c].map(|word| word.get(lane));
                let both = |each: fn(u32, u32) -> u32| Some(each(a?, b?));
                let decided = |by: u32, each| if [a, b].contains(&Some(by)) { Some(by) } else { both(each) };
                let chosen = match a {
                    Some(0) => c,
                    None if b != c => None,
                    _ => b,
                };
                let expected = [
                    both(u32::wrapping_add),
                    decided(0, u32::wrapping_mul),
                    decided(u32::MAX, u32::bitor),
                    both(|a, b| a.checked_add(b).is_none().into()),
                    chosen,
                    if mask >> lane & 1 == 1 { b } else { a },
                ];
                prop_assert_eq!(results.map(|result| result[lane]), expected);
            }
        }
    }
}
