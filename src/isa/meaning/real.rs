//! Floating-point arithmetic, stood in for by arithmetic modulo a prime. Nothing rounds or
//! overflows there, so a fused multiply-add equals its two steps, and the sign bit still negates.

use super::Print;
use super::print::{Test, scramble};
use super::wide::Wide;

const PRIME: u32 = (1 << 31) - 1;
const SIGN: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Single,
    Double,
}

/// A residue in each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Real(Print);

fn reduce(value: u64) -> u32 {
    (value % u64::from(PRIME)) as u32
}

/// The sign bit and magnitude of a residue, taken nearest to zero.
fn signed(residue: u32) -> (u32, u32) {
    if residue > PRIME / 2 { (SIGN, PRIME - residue) } else { (0, residue) }
}

impl Real {
    pub const ZERO: Real = Real(Print::ZERO);
    pub const ONE: Real = Real(Print::of(1));

    /// Reads the bits of a register or constant.
    pub fn from_bits(bits: Wide, format: Format) -> Self {
        let (top, rest, one) = match format {
            Format::Half => (bits.low.shl(16), Print::ZERO, 0x3c00 << 16),
            Format::Single => (bits.low, Print::ZERO, 1f32.to_bits()),
            Format::Double => (bits.high, bits.low, (1f64.to_bits() >> 32) as u32),
        };
        Real(top.zip(rest, |top, rest| {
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
    pub fn to_bits(self, format: Format) -> Wide {
        let sign = self.0.map(|residue| signed(residue).0);
        let magnitude = self.0.map(|residue| signed(residue).1);
        match format {
            Format::Half => {
                Wide::extend((sign | magnitude.map(scramble) & Print::of(!SIGN)).shr(16), false)
            }
            Format::Single => Wide::extend(sign | magnitude, false),
            Format::Double => {
                let low = magnitude.map(scramble);
                let less = |magnitude, low| {
                    reduce(u64::from(magnitude) + u64::from(PRIME - reduce(scramble(low).into())))
                };
                Wide::new(low, sign | magnitude.zip(low, less))
            }
        }
    }

    pub fn negated(self) -> Real {
        Real(self.0.map(|residue| if residue == 0 { 0 } else { PRIME - residue }))
    }

    pub fn absolute(self) -> Real {
        Real(self.0.map(|residue| signed(residue).1))
    }

    pub fn times_plus(self, factor: Real, addend: Real) -> Real {
        Real(
            self.0.zip3(factor.0, addend.0, |a, b, c| {
                reduce(u64::from(a) * u64::from(b) + u64::from(c))
            }),
        )
    }

    pub fn plus(self, other: Real) -> Real {
        self.times_plus(Real::ONE, other)
    }

    /// The result of a function that is known only by name.
    pub fn apply(self, name: &str) -> Real {
        Real::hashed(self.0, name)
    }

    pub fn hashed(operands: Print, name: &str) -> Real {
        Real(operands.hashed(name).map(|word| reduce(word.into())))
    }

    /// The operand of such a function whose result is no real number.
    pub fn print(self) -> Print {
        self.0
    }

    /// Ordered and unordered tests count as one, since the compiler swaps them when it negates.
    pub fn compare(self, test: Test, other: Real) -> Print {
        self.0.shl(1).compare(test, other.0.shl(1))
    }

    /// The smaller of two where `smaller` holds, else the larger.
    pub fn extreme(self, other: Real, smaller: Print) -> Real {
        let operands = self.0.map(scramble) + other.0.map(scramble);
        Real(smaller.select(Real::hashed(operands, "min").0, Real::hashed(operands, "max").0))
    }

    /// Rounding twice changes nothing, so ptxas may merge a rounding into a conversion.
    pub fn rounded(self) -> Real {
        Real(self.0.map(|residue| residue & !0xf0f))
    }

    /// Like rounding, it can be merged into the instruction before.
    pub fn saturated(self, saturates: bool) -> Real {
        if saturates { Real(self.0.map(|residue| residue & !0xf0f0)) } else { self }
    }

    pub fn to_integer(self) -> Wide {
        Wide::hashed(self.rounded().0, "integer")
    }

    pub fn of_integer(integer: Print, format: Format) -> Real {
        Real::hashed(integer, "real").converted(format)
    }

    /// The same number in another format.
    pub fn converted(self, to: Format) -> Real {
        self.apply(match to {
            Format::Half => "half",
            Format::Single => "single",
            Format::Double => "double",
        })
    }
}

/// The bits of a number that a half can hold exactly.
pub fn half_bits(value: f64, is_brain: bool) -> u32 {
    let bits = (value as f32).to_bits();
    let exponent = (bits >> 23 & 0xff).saturating_sub(112).min(31);
    match exponent {
        _ if is_brain => bits >> 16,
        0 => bits >> 16 & 0x8000 | (value.abs() * f64::from(1 << 24)) as u32,
        _ => bits >> 16 & 0x8000 | exponent << 10 | bits >> 13 & 0x3ff,
    }
}
