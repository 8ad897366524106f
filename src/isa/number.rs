//! The number types that modifiers name, in either language.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatFormat {
    F64,
    F32,
    Tf32,
    F16,
    Bf16,
    /// FP8 and narrower, such as `e4m3`.
    Small {
        exponent: u8,
        mantissa: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NumberKind {
    /// Untyped bits, and predicates.
    Bits,
    Signed,
    Unsigned,
    Float(FloatFormat),
}

/// A type modifier such as `s32`, `f16x2` or `U8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NumberType {
    pub kind: NumberKind,
    pub element_bits: u8,
    /// How many elements are packed together.
    pub elements: u8,
}

impl NumberType {
    pub(crate) const B1: Self = Self::scalar(NumberKind::Bits, 1);
    pub(crate) const B32: Self = Self::scalar(NumberKind::Bits, 32);
    pub(crate) const S32: Self = Self::scalar(NumberKind::Signed, 32);
    pub(crate) const F32: Self = Self::scalar(NumberKind::Float(FloatFormat::F32), 32);

    const fn scalar(kind: NumberKind, element_bits: u8) -> Self {
        NumberType { kind, element_bits, elements: 1 }
    }

    /// Reads a modifier without its dot, in upper or lower case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let mut buffer = [0u8; 12];
        let lower = buffer.get_mut(..name.len())?;
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        let (element, elements) = match &*lower {
            b"bf16_v2" => (&b"bf16"[..], 2),
            [element @ .., b'x', count @ (b'2' | b'4' | b'8')] => (element, count - b'0'),
            whole => (whole, 1),
        };
        let small = |exponent: u8, mantissa: u8| {
            NumberKind::Float(FloatFormat::Small { exponent, mantissa })
        };
        let (kind, element_bits) = match element {
            b"pred" => (NumberKind::Bits, 1),
            b"f64" => (NumberKind::Float(FloatFormat::F64), 64),
            b"f32" => (NumberKind::Float(FloatFormat::F32), 32),
            b"tf32" => (NumberKind::Float(FloatFormat::Tf32), 32),
            b"f16" => (NumberKind::Float(FloatFormat::F16), 16),
            b"bf16" => (NumberKind::Float(FloatFormat::Bf16), 16),
            b"e2m1" => (small(2, 1), 4),
            b"e8" => (small(8, 0), 8),
            [b'e', exponent @ b'2'..=b'8', b'm', mantissa @ b'0'..=b'3']
            | [b'u', b'e', exponent @ b'2'..=b'8', b'm', mantissa @ b'0'..=b'3'] => {
                (small(exponent - b'0', mantissa - b'0'), 8)
            }
            [b'b', digits @ ..] => (NumberKind::Bits, width(digits)?),
            [b's', digits @ ..] => (NumberKind::Signed, width(digits)?),
            [b'u', digits @ ..] => (NumberKind::Unsigned, width(digits)?),
            b"16" if elements == 2 => (NumberKind::Bits, 16),
            _ => return None,
        };
        Some(NumberType { kind, element_bits, elements })
    }

    /// Of all elements together.
    pub(crate) fn bits(self) -> u32 {
        u32::from(self.element_bits) * u32::from(self.elements)
    }

    pub(crate) fn is_signed(self) -> bool {
        self.kind == NumberKind::Signed
    }

    /// The least and the greatest integer of an element.
    pub(crate) fn range(self) -> (i128, i128) {
        let count = 1i128 << self.element_bits.min(64);
        if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    pub(crate) fn float_format(self) -> Option<FloatFormat> {
        match self.kind {
            NumberKind::Float(format) => Some(format),
            _ => None,
        }
    }
}

fn width(digits: &[u8]) -> Option<u8> {
    let bits: u8 = str::from_utf8(digits).ok()?.parse().ok()?;
    if bits.is_power_of_two() { Some(bits) } else { None }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    /// Ties go to the even neighbour.
    #[default]
    Nearest,
    TowardZero,
    Down,
    Up,
}

/// The exponent and mantissa bits of the formats that a register holds as IEEE 754 lays them out.
fn fields(format: FloatFormat) -> Option<(i32, i32)> {
    match format {
        FloatFormat::F32 => Some((8, 23)),
        FloatFormat::F16 => Some((5, 10)),
        FloatFormat::Bf16 => Some((8, 7)),
        FloatFormat::F64 | FloatFormat::Tf32 | FloatFormat::Small { .. } => None,
    }
}

impl Rounding {
    pub(crate) fn to_whole(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::TowardZero => value.trunc(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
        }
    }
}

impl FloatFormat {
    /// The bits of `value`, rounded. `None` for NaN, whose bits vary, and for formats that are not modelled.
    pub(crate) fn encode(self, value: f64, rounding: Rounding) -> Option<u64> {
        if value.is_nan() {
            return None;
        }
        if self == FloatFormat::F64 {
            return Some(value.to_bits());
        }
        let (exponent_bits, mantissa_bits) = fields(self)?;
        let sign = u64::from(value.is_sign_negative()) << (exponent_bits + mantissa_bits);
        let infinity = ((1u64 << exponent_bits) - 1) << mantissa_bits;
        if value.is_infinite() {
            return Some(sign | infinity);
        }
        let least_exponent = 2 - (1 << (exponent_bits - 1));
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least_exponent);
        let steps = rounding.to_whole(value / power_of_two(exponent - mantissa_bits)).abs();
        let magnitude = (((exponent - least_exponent) as u64) << mantissa_bits) + steps as u64;
        let stays_finite = match rounding {
            Rounding::Nearest => false,
            Rounding::TowardZero => true,
            Rounding::Down => value > 0.0,
            Rounding::Up => value < 0.0,
        };
        Some(sign | magnitude.min(infinity - u64::from(stays_finite)))
    }

    /// The bits of 1.0, for a format that fits a word.
    pub(crate) fn one(self) -> Option<u32> {
        self.encode(1.0, Rounding::Nearest)?.try_into().ok()
    }

    /// The number in the low bits of `bits`.
    pub(crate) fn decode(self, bits: u64) -> Option<f64> {
        if self == FloatFormat::F64 {
            return Some(f64::from_bits(bits));
        }
        let (exponent_bits, mantissa_bits) = fields(self)?;
        let all_ones = (1 << exponent_bits) - 1;
        let exponent = (bits >> mantissa_bits) as i32 & all_ones;
        let mantissa = bits & ((1 << mantissa_bits) - 1);
        let magnitude = if exponent == all_ones {
            if mantissa == 0 { f64::INFINITY } else { f64::NAN }
        } else {
            let steps = mantissa | u64::from(exponent > 0) << mantissa_bits;
            steps as f64 * power_of_two(exponent.max(1) - all_ones / 2 - mantissa_bits)
        };
        let is_negative = bits >> (exponent_bits + mantissa_bits) & 1 == 1;
        Some(if is_negative { -magnitude } else { magnitude })
    }
}

/// For an exponent that a normal double has. `powi` is a loop, which shows in sweeps of a warp.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn both_languages_spell_the_same_types() {
        assert_eq!(NumberType::named("BF16_V2"), NumberType::named("bf16x2"));
        assert_eq!(NumberType::named("F16x8").map(NumberType::bits), Some(128));
        assert_eq!(NumberType::named("S32"), Some(NumberType::S32));
        assert_eq!(NumberType::named("s33").or(NumberType::named("sync")), None);
    }

    #[test]
    fn every_half_survives_decoding_and_encoding() {
        for format in [FloatFormat::F16, FloatFormat::Bf16] {
            for bits in 0..=0xffff {
                let value = format.decode(bits).unwrap();
                assert!(value.is_nan() || format.encode(value, Rounding::Up) == Some(bits));
            }
        }
        assert_eq!(FloatFormat::F16.encode(1e9, Rounding::TowardZero), Some(0x7bff));
        assert_eq!(FloatFormat::F16.encode(1e9, Rounding::Nearest), Some(0x7c00));
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(256))]

        #[test]
        fn rounding_to_a_float_is_rusts_and_directed_rounding_brackets_it(fraction in -2f64..2.0, power in -160..140) {
            let value = fraction * 2f64.powi(power);
            let rounded = |mode| f32::from_bits(FloatFormat::F32.encode(value, mode).unwrap() as u32);
            prop_assert_eq!(rounded(Rounding::Nearest).to_bits(), (value as f32).to_bits());
            let (down, up) = (rounded(Rounding::Down), rounded(Rounding::Up));
            prop_assert!(f64::from(down) <= value && value <= f64::from(up) && up <= down.next_up());
        }
    }
}
