//! A float in each lane of a warp.

use super::Lanes;
use crate::isa::semantics::{Domain, Float, FloatMode, Pair, whole};
use crate::isa::{Comparison, FloatFormat, MathFunction, NumberType, Rounding};

/// The bits of a double. A result on its way to a narrower format is rounded to odd, so that
/// rounding it again gives what rounding once would.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Floats<'a>(Pair<Lanes<'a>>);

/// `rounded`, moved to the neighbour with an odd mantissa if it misses the true value by `error`.
fn to_odd(rounded: f64, error: f64) -> f64 {
    if error == 0.0 || !error.is_finite() || rounded.to_bits() & 1 == 1 {
        rounded
    } else if error > 0.0 {
        rounded.next_up()
    } else {
        rounded.next_down()
    }
}

/// `a * b + c` for the format and rounding of `mode`.
fn multiply_add(a: f64, b: f64, c: f64, mode: FloatMode) -> Option<f64> {
    if mode.format == FloatFormat::F64 {
        // Rust rounds doubles to the nearest only.
        return if mode.rounding == Rounding::Nearest { Some(a.mul_add(b, c)) } else { None };
    }
    // The product of two floats fits a double, and the error of the sum can be recovered.
    let product = a * b;
    let sum = product + c;
    if sum == 0.0 && mode.rounding == Rounding::Down {
        return Some(-(-product - c));
    }
    let from_addend = sum - product;
    Some(to_odd(sum, (product - (sum - from_addend)) + (c - from_addend)))
}

fn flushed(value: f64, mode: FloatMode) -> f64 {
    let least_normal = match mode.format {
        FloatFormat::F64 => return value,
        FloatFormat::F16 => 2f64.powi(-14),
        _ => f32::MIN_POSITIVE.into(),
    };
    if mode.flushes && value.abs() < least_normal { 0f64.copysign(value) } else { value }
}

fn double(low: u32, high: u32) -> f64 {
    f64::from_bits(whole(low, high))
}

fn pair_of<'a, const N: usize>(
    words: [Lanes<'a>; N],
    each: impl Fn([u32; N]) -> Option<u64>,
) -> Pair<Lanes<'a>> {
    let [low, high] = Lanes::combine_words(words, |words| {
        let bits = each(words)?;
        Some([bits as u32, (bits >> 32) as u32])
    });
    Pair::new(low, high)
}

impl<'a> Floats<'a> {
    fn of_words<const N: usize>(
        words: [Lanes<'a>; N],
        each: impl Fn([u32; N]) -> Option<f64>,
    ) -> Self {
        Floats(pair_of(words, |words| Some(each(words)?.to_bits())))
    }

    fn of_pair(pair: Pair<Lanes<'a>>, each: impl Fn(u64) -> Option<f64>) -> Self {
        Floats::of_words([pair.low, pair.high], |[low, high]| each(whole(low, high)))
    }

    fn map(self, each: impl Fn(f64) -> Option<f64>) -> Self {
        Floats(self.to_pair(|value| Some(each(value)?.to_bits())))
    }

    fn to_pair(self, bits: impl Fn(f64) -> Option<u64>) -> Pair<Lanes<'a>> {
        pair_of([self.0.low, self.0.high], |[low, high]| bits(double(low, high)))
    }

    fn constant(value: f64) -> Self {
        Floats(Pair::of(value.to_bits()))
    }
}

impl<'a> Float<Lanes<'a>> for Floats<'a> {
    fn from_bits(bits: Pair<Lanes<'a>>, mode: FloatMode) -> Self {
        let bits = if mode.format == FloatFormat::F64 { bits } else { Pair::unsigned(bits.low) };
        Floats::of_pair(bits, |bits| Some(flushed(mode.format.decode(bits)?, mode)))
    }

    fn to_bits(self, mode: FloatMode) -> Pair<Lanes<'a>> {
        self.to_pair(|value| mode.format.encode(flushed(value, mode), mode.rounding))
    }

    fn from_integer(integer: Pair<Lanes<'a>>, from: NumberType, to: FloatMode) -> Self {
        Floats::of_pair(integer, |bits| {
            let number = if from.is_signed() { i128::from(bits as i64) } else { i128::from(bits) };
            let nearest = number as f64;
            let error = number - nearest as i128;
            if to.format != FloatFormat::F64 {
                Some(to_odd(nearest, error as f64))
            } else if error == 0 || to.rounding == Rounding::Nearest {
                Some(nearest)
            } else {
                None
            }
        })
    }

    /// What NaN gives depends on the type and the chip.
    fn to_integer(self, to: NumberType, rounding: Rounding) -> Pair<Lanes<'a>> {
        let (least, most) = to.range();
        self.to_pair(|value| {
            if value.is_nan() {
                None
            } else {
                Some((rounding.to_whole(value) as i128).clamp(least, most) as u64)
            }
        })
    }

    fn converted(self, _to: FloatFormat) -> Self {
        self
    }

    fn negated(self) -> Self {
        self.map(|value| Some(-value))
    }

    fn absolute(self) -> Self {
        self.map(|value| Some(value.abs()))
    }

    fn plus(self, other: Self, mode: FloatMode) -> Self {
        self.times_plus(Floats::constant(1.0), other, mode)
    }

    fn times(self, other: Self, mode: FloatMode) -> Self {
        // Adding this zero changes no product, not even a zero's sign.
        let zero = if mode.rounding == Rounding::Down { 0.0 } else { -0.0 };
        self.times_plus(other, Floats::constant(zero), mode)
    }

    fn times_plus(self, factor: Self, addend: Self, mode: FloatMode) -> Self {
        let (a, b, c) = (self.0, factor.0, addend.0);
        Floats::of_words([a.low, a.high, b.low, b.high, c.low, c.high], |words| {
            let [a, b, c] = [0, 2, 4].map(|low| double(words[low], words[low + 1]));
            multiply_add(a, b, c, mode)
        })
    }

    /// The hardware's approximations are not published. Its reciprocal may differ from this one
    /// in the last bit, which the integer divisions that start from it correct.
    fn function(self, function: MathFunction) -> Self {
        self.map(
            |value| if function == MathFunction::Reciprocal { Some(value.recip()) } else { None },
        )
    }

    fn to_whole(self, rounding: Rounding) -> Self {
        self.map(|value| Some(rounding.to_whole(value)))
    }

    fn saturated(self) -> Self {
        self.map(|value| Some(if value > 0.0 { value.min(1.0) } else { 0.0 }))
    }

    fn compare(self, comparison: Comparison, other: Self) -> Lanes<'a> {
        Lanes::combine([self.0.low, self.0.high, other.0.low, other.0.high], |words| {
            let [a, b] = [0, 2].map(|low| double(words[low], words[low + 1]));
            let holds = if a.is_nan() || b.is_nan() {
                comparison.or_nan
            } else {
                comparison.relation.holds(a, b)
            };
            Some(if holds { u32::MAX } else { 0 })
        })
    }

    /// NaN loses to any number, and -0 is less than +0.
    fn min_max(self, other: Self, wants_min: Lanes<'a>) -> Self {
        Floats::of_words([self.0.low, self.0.high, other.0.low, other.0.high, wants_min], |words| {
            let [a, b] = [0, 2].map(|low| double(words[low], words[low + 1]));
            let takes_first = a.total_cmp(&b).is_lt() == (words[4] != 0);
            Some(if b.is_nan() || takes_first && !a.is_nan() { a } else { b })
        })
    }
}
