//! A 32-bit word in each lane of a warp.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use super::floats::Floats;
use crate::isa::semantics::Domain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lanes {
    /// 0 where the value is unknown, so that equal words compare equal.
    values: [u32; 32],
    /// Bit n: lane n's value is known.
    known: u32,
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

impl Lanes {
    pub(crate) const UNKNOWN: Lanes = Lanes { values: [0; 32], known: 0 };

    pub(crate) fn from_fn(mut value: impl FnMut(usize) -> Option<u32>) -> Self {
        let mut lanes = Lanes::UNKNOWN;
        for lane in 0..32 {
            let value = value(lane);
            lanes.values[lane] = value.unwrap_or(0);
            lanes.known |= u32::from(value.is_some()) << lane;
        }
        lanes
    }

    pub(crate) fn get(&self, lane: usize) -> Option<u32> {
        if self.known >> lane & 1 == 1 { Some(self.values[lane]) } else { None }
    }

    /// 0 where the value is unknown.
    pub(crate) fn values(&self) -> [u32; 32] {
        self.values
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
        if self.known == 0 {
            return 0;
        }
        let mut mask = 0;
        for (own, bit) in self.values.iter().zip(&LANE_BITS) {
            mask |= if *own == value { *bit } else { 0 };
        }
        mask & self.known
    }

    /// Takes `other`'s values in the lanes of `mask`.
    pub(crate) fn update(&mut self, mask: u32, other: &Lanes) {
        if mask == u32::MAX {
            *self = *other;
            return;
        }
        for ((own, other), bit) in self.values.iter_mut().zip(&other.values).zip(&LANE_BITS) {
            *own = if mask & bit != 0 { *other } else { *own };
        }
        self.known = self.known & !mask | other.known & mask;
    }

    /// A bit operation for which one operand of `decisive` settles the result, whatever the other.
    fn short_circuit(self, other: Lanes, decisive: u32, each: impl Fn(u32, u32) -> u32) -> Lanes {
        let mut result = self.zip(other, each);
        if result.known != u32::MAX {
            result.update(self.holding(decisive) | other.holding(decisive), &Lanes::of(decisive));
        }
        result
    }
}

impl Domain for Lanes {
    type Float = Floats;

    const ZERO: Self = Lanes { values: [0; 32], known: u32::MAX };
    const TRUE: Self = Lanes { values: [u32::MAX; 32], known: u32::MAX };

    fn of(constant: u32) -> Self {
        Lanes { values: [constant; 32], known: u32::MAX }
    }

    fn constant(self) -> Option<u32> {
        self.common(u32::MAX)
    }

    fn combine<const N: usize>(inputs: [Self; N], each: impl Fn([u32; N]) -> Option<u32>) -> Self {
        let known = inputs.iter().fold(u32::MAX, |known, input| known & input.known);
        if known == 0 {
            return Lanes::UNKNOWN;
        }
        let mut result =
            Lanes::from_fn(|lane| each(std::array::from_fn(|input| inputs[input].values[lane])));
        if known != u32::MAX {
            result.update(!known, &Lanes::UNKNOWN);
        }
        result
    }

    fn map(self, each: impl Fn(u32) -> u32) -> Self {
        self.zip(Lanes::ZERO, |word, _| each(word))
    }

    /// As `combine` would do it, but in a form that compiles to vector instructions.
    #[inline]
    fn zip(mut self, other: Self, each: impl Fn(u32, u32) -> u32) -> Self {
        self.known &= other.known;
        if self.known == 0 {
            return Lanes::UNKNOWN;
        }
        for (own, other) in self.values.iter_mut().zip(&other.values) {
            *own = each(*own, *other);
        }
        for lane in lanes_in(!self.known) {
            self.values[lane] = 0;
        }
        self
    }

    /// What is not chosen need not be known, nor the condition where both sides agree.
    fn select(self, yes: Self, no: Self) -> Self {
        if let Some(holds) = self.constant() {
            return if holds == 0 { no } else { yes };
        }
        let mut chosen = yes;
        chosen.update(self.holding(0), &no);
        if self.known != u32::MAX {
            chosen.update(!self.known & !(yes ^ no).holding(0), &Lanes::UNKNOWN);
        }
        chosen
    }
}

impl Add for Lanes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_add)
    }
}

impl Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_sub)
    }
}

impl Mul for Lanes {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.short_circuit(other, 0, u32::wrapping_mul)
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.short_circuit(other, 0, u32::bitand)
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.short_circuit(other, u32::MAX, u32::bitor)
    }
}

impl BitXor for Lanes {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        self.zip(other, u32::bitxor)
    }
}

impl Not for Lanes {
    type Output = Self;

    fn not(self) -> Self {
        self.map(u32::not)
    }
}

impl Neg for Lanes {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(u32::wrapping_neg)
    }
}
