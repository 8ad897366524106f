//! Floating-point arithmetic, stood in for by arithmetic modulo a prime. Nothing rounds or
//! overflows there, so a fused multiply-add equals its two steps, and the sign bit still negates.

use super::word::{Fingerprint, scramble};
use crate::isa::semantics::{Domain, Float, FloatMode, Pair};
use crate::isa::{Comparison, FloatFormat, MathFunction, NumberType, Relation, Rounding};

const PRIME: u32 = (1 << 31) - 1;
const SIGN: u32 = 1 << 31;

/// What stands in for a float: a residue in each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Residue(Fingerprint);

fn reduce(value: u64) -> u32 {
    (value % u64::from(PRIME)) as u32
}

/// The sign bit and magnitude of a residue, taken nearest to zero.
fn signed(residue: u32) -> (u32, u32) {
    if residue > PRIME / 2 { (SIGN, PRIME - residue) } else { (0, residue) }
}

impl Residue {
    pub(crate) const ZERO: Residue = Residue(Fingerprint::ZERO);

    pub(crate) fn one() -> Self {
        Residue(Fingerprint::of(1))
    }

    /// The one whose `fingerprint` this is.
    pub(super) fn of(fingerprint: Fingerprint) -> Self {
        Residue(fingerprint.map(|word| reduce(word.into())))
    }

    fn hashed(operands: Fingerprint, name: &str) -> Self {
        Residue::of(operands.hashed(name))
    }

    /// For use as the operand of an operation that is known only by name.
    pub(crate) fn fingerprint(self) -> Fingerprint {
        self.0
    }

    pub(crate) fn fused(self, factor: Self, addend: Self) -> Self {
        Residue(Fingerprint::combine([self.0, factor.0, addend.0], |[a, b, c]| {
            Some(reduce(u64::from(a) * u64::from(b) + u64::from(c)))
        }))
    }

    /// Ordered and unordered tests count as one, since the compiler swaps them when it negates.
    pub(crate) fn test(self, relation: Relation, other: Self) -> Fingerprint {
        let is_unordered = || (self.0 + other.0).hashed("unordered");
        match relation {
            Relation::Never => is_unordered(),
            Relation::Always => !is_unordered(),
            _ => self.0.shl(1).compare(relation, true, other.0.shl(1)),
        }
    }
}

impl Float<Fingerprint> for Residue {
    fn from_bits(bits: Pair<Fingerprint>, mode: FloatMode) -> Self {
        let (top, rest, one) = match mode.format {
            FloatFormat::F64 => (bits.high, bits.low, (1f64.to_bits() >> 32) as u32),
            FloatFormat::F32 | FloatFormat::Tf32 => (bits.low, Fingerprint::ZERO, 1f32.to_bits()),
            narrow => (bits.low.shl(16), Fingerprint::ZERO, narrow.one().unwrap_or(0x3c00) << 16),
        };
        Residue(top.zip(rest, |top, rest| {
            // One and two keep their values, since `x * 1` and `x + x` are common rewrites.
            let magnitude = match (top & !SIGN, rest) {
                (magnitude, 0) if magnitude == one => 1,
                (0x4000_0000, 0) => 2,
                (magnitude, _) => reduce(u64::from(magnitude) + u64::from(scramble(rest))),
            };
            if top & SIGN == 0 || magnitude == 0 { magnitude } else { PRIME - magnitude }
        }))
    }

    /// Bits that read back as this value, except for a half, which has too few.
    fn to_bits(self, mode: FloatMode) -> Pair<Fingerprint> {
        let sign = self.0.map(|residue| signed(residue).0);
        let magnitude = self.0.map(|residue| signed(residue).1);
        match mode.format {
            FloatFormat::F64 => {
                let low = magnitude.map(scramble);
                let less = |magnitude, low| {
                    reduce(u64::from(magnitude) + u64::from(PRIME - reduce(scramble(low).into())))
                };
                Pair::new(low, sign | magnitude.zip(low, less))
            }
            FloatFormat::F32 | FloatFormat::Tf32 => Pair::unsigned(sign | magnitude),
            _ => Pair::unsigned((sign | magnitude.map(scramble) & Fingerprint::of(!SIGN)).shr(16)),
        }
    }

    fn from_integer(integer: Pair<Fingerprint>, from: NumberType, to: FloatMode) -> Self {
        if let (Some(0..=2), Some(0)) = (integer.low.constant(), integer.high.constant()) {
            return Residue(integer.low);
        }
        let operand = if from.bits() == 64 { Fingerprint::joined(integer) } else { integer.low };
        Residue::hashed(operand, "float").converted(to.format)
    }

    fn to_integer(self, _to: NumberType, rounding: Rounding) -> Pair<Fingerprint> {
        // The front end leaves conversions of constants to ptxas, which folds them.
        if let Some(0..=2) = self.0.constant() {
            return Pair::unsigned(self.0);
        }
        self.to_whole(rounding).0.hashed_pair("integer")
    }

    fn converted(self, to: FloatFormat) -> Self {
        let name = match to {
            FloatFormat::F64 => "double",
            FloatFormat::F32 => "single",
            // Before sm_89 ptxas rounds to TF32 with integer instructions, or leaves it to the `mma`.
            FloatFormat::Tf32 => return self,
            _ => "half",
        };
        Residue::hashed(self.0, name)
    }

    fn negated(self) -> Self {
        Residue(self.0.map(|residue| if residue == 0 { 0 } else { PRIME - residue }))
    }

    fn absolute(self) -> Self {
        Residue(self.0.map(|residue| signed(residue).1))
    }

    fn plus(self, other: Self, _mode: FloatMode) -> Self {
        self.fused(Residue::one(), other)
    }

    fn times(self, other: Self, _mode: FloatMode) -> Self {
        self.fused(other, Residue::ZERO)
    }

    fn times_plus(self, factor: Self, addend: Self, _mode: FloatMode) -> Self {
        self.fused(factor, addend)
    }

    fn function(self, function: MathFunction) -> Self {
        Residue::hashed(self.0.mix(Fingerprint::of(function as u32)), "function")
    }

    /// Rounding twice changes nothing, so ptxas may merge a rounding into a conversion.
    fn to_whole(self, _rounding: Rounding) -> Self {
        Residue(self.0.map(|residue| residue & !0xf0f))
    }

    /// Like rounding, it can be merged into the instruction before.
    fn saturated(self) -> Self {
        Residue(self.0.map(|residue| residue & !0xf0f0))
    }

    fn compare(self, comparison: Comparison, other: Self) -> Fingerprint {
        self.test(comparison.relation, other)
    }

    fn min_max(self, other: Self, wants_min: Fingerprint) -> Self {
        let operands = self.0.map(scramble) + other.0.map(scramble);
        let [least, greatest] = ["least", "greatest"].map(|name| Residue::hashed(operands, name).0);
        Residue(wants_min.select(least, greatest))
    }
}
