//! The sequences that ptxas makes of one instruction, such as a division. Going through the same
//! steps for the PTX gives each of them a value to be found by.

use super::print::Test;
use super::real::{Format, Real};
use super::wide::Wide;
use super::{Print, branch_mark};

/// Collects the values on the way to a result.
pub(super) struct Sequence<'a>(pub &'a mut Vec<Print>);

/// What `FCHK` makes of its operands.
pub(super) fn needs_care(dividend: Real, divisor: Real) -> Print {
    dividend.print().mix(divisor.print()).hashed("check")
}

fn single(bits: Print) -> Real {
    Real::from_bits(Wide::extend(bits, false), Format::Single)
}

fn number(value: f64, format: Format) -> Real {
    let bits =
        if format == Format::Double { value.to_bits() } else { (value as f32).to_bits().into() };
    Real::from_bits(Wide::of(bits), format)
}

/// What `MUFU` makes of the upper word of a double.
pub(super) fn upper_estimate(high: Print, name: &str) -> Print {
    single(high).print().hashed(name)
}

impl Sequence<'_> {
    fn step(&mut self, value: Print) -> Print {
        self.0.push(value);
        value
    }

    fn test(&mut self, holds: Print) -> Print {
        self.0.extend([holds, !holds]);
        holds
    }

    /// A test that leads to the slow path.
    fn branch(&mut self, holds: Print) {
        self.test(holds);
        self.step(branch_mark(holds));
    }

    /// An instruction under a guard, and what it leaves in its register.
    fn guarded(&mut self, guard: Print, written: Print, kept: Print) -> Print {
        self.step(written);
        self.step(guard.select(written, kept))
    }

    fn real(&mut self, value: Real, format: Format) -> Real {
        self.step(value.to_bits(format).low);
        value
    }

    /// The quotient or the remainder of 32-bit integers.
    pub fn integer_division(
        &mut self,
        a: Print,
        b: Print,
        signed: bool,
        wants_quotient: bool,
    ) -> Print {
        let [dividend, divisor] =
            [a, b].map(|value| if signed { self.step(value.magnitude()) } else { value });
        let real = self.real(Real::of_integer(divisor, Format::Single), Format::Single);
        let estimate = self.step(real.apply("rcp").to_bits(Format::Single).low);
        let scaled = self.step(estimate + Print::of(0xfff_fffe));
        let inverse = self.step(single(scaled).to_integer().low);
        let high = |a, b| Wide::extend(a, false).times(Wide::extend(b, false)).high;
        self.0.extend([-divisor, -inverse, inverse * divisor]);
        let error = self.step(-inverse * divisor);
        let inverse = self.step(inverse + high(inverse, error));
        let mut quotient = self.step(high(inverse, dividend));
        self.step(-quotient);
        let mut rest = self.step(dividend - quotient * divisor);
        for _ in 0..2 {
            let is_short = self.test(rest.compare(Test::GreaterOrEqual, divisor));
            rest = self.guarded(is_short, rest - divisor, rest);
            quotient = self.guarded(is_short, quotient + Print::of(1), quotient);
        }
        let mut result = if wants_quotient { quotient } else { rest };
        if signed {
            let sign = if wants_quotient { self.step(a ^ b) } else { a };
            let is_negative = self.test(sign.compare(Test::Less, Print::ZERO));
            result = self.guarded(is_negative, -result, result);
        }
        let is_zero = self.test(b.compare(Test::Equal, Print::ZERO));
        self.guarded(is_zero, !b, result)
    }

    /// Newton's method for the reciprocal of `b`.
    fn refined(&mut self, b: Real, mut estimate: Real, format: Format) -> Real {
        for is_cubic in [true, false].into_iter().skip(usize::from(format == Format::Single)) {
            let mut error = self.real(b.negated().times_plus(estimate, Real::ONE), format);
            self.real(error.negated(), format);
            if is_cubic {
                error = self.real(error.times_plus(error, error), format);
            }
            estimate = self.real(estimate.times_plus(error, estimate), format);
        }
        estimate
    }

    pub fn division(&mut self, a: Wide, b: Wide, format: Format) -> Real {
        let [dividend, divisor] = [a, b].map(|bits| Real::from_bits(bits, format));
        let estimate = match (format, b.low.constant()) {
            (Format::Double, _) => {
                let least = number(2f64.powi(-120) * 0.875, Format::Single);
                self.test(single(a.high).absolute().compare(Test::Less, least));
                let high = self.step(upper_estimate(b.high, "rcp"));
                Real::from_bits(Wide::new(Print::of(1), high), format)
            }
            (_, Some(bits)) => single(Print::of(f32::from_bits(bits).recip().to_bits())),
            (_, None) => self.real(divisor.apply("rcp"), format),
        };
        self.branch(needs_care(dividend, divisor));
        let inverse = self.refined(divisor, estimate, format);
        let quotient = self.real(dividend.times_plus(inverse, Real::ZERO), format);
        let rest = self.real(divisor.negated().times_plus(quotient, dividend), format);
        inverse.times_plus(rest, quotient)
    }

    pub fn reciprocal(&mut self, bits: Wide, format: Format) -> Real {
        let value = Real::from_bits(bits, format);
        let estimate = if format == Format::Double {
            let low = self.step(bits.high + Print::of(0x30_0402));
            self.branch(single(low).absolute().compare(Test::Less, single(Print::of(0x40_0402))));
            Real::from_bits(Wide::new(low, self.step(upper_estimate(bits.high, "rcp"))), format)
        } else {
            let moved = self.step(bits.low + Print::of(0x180_0000));
            let exponent = self.step(moved & Print::of(0x7f80_0000));
            self.branch(exponent.compare(Test::Greater, Print::of(0x1ff_ffff)));
            self.real(value.apply("rcp"), format)
        };
        self.refined(value, estimate, format)
    }

    pub fn root(&mut self, bits: Wide, format: Format) -> Real {
        let (value, half) = (Real::from_bits(bits, format), number(0.5, format));
        let times = |a: Real, b: Real| a.times_plus(b, Real::ZERO);
        let (inverse, halved) = if format == Format::Double {
            let low = self.step(bits.high - Print::of(0x350_0000));
            self.branch(low.compare(Test::Less, Print::of(0x7ca0_0000)));
            let high = self.step(upper_estimate(bits.high, "rsqrt"));
            let estimate = Real::from_bits(Wide::new(low, high), format);
            let square = self.real(times(estimate, estimate), format);
            let error = self.real(value.negated().times_plus(square, Real::ONE), format);
            let series = self.real(error.times_plus(number(0.375, format), half), format);
            let scaled = self.real(times(estimate, error), format);
            let inverse = self.real(series.times_plus(scaled, estimate), format);
            let Wide { low, high } = inverse.to_bits(format);
            (
                inverse,
                Real::from_bits(Wide::new(low, self.step(high - Print::of(0x10_0000))), format),
            )
        } else {
            let moved = self.step(bits.low - Print::of(0xd00_0000));
            self.branch(moved.compare(Test::Greater, Print::of(0x727f_ffff)));
            let inverse = self.real(value.apply("rsqrt"), format);
            (inverse, self.real(times(inverse, half), format))
        };
        let root = self.real(times(value, inverse), format);
        let rest = self.real(root.negated().times_plus(root, value), format);
        rest.times_plus(halved, root)
    }

    /// Multiplies by `factor` where `guard` holds.
    fn scaled(&mut self, value: Real, guard: Print, factor: Real) -> Real {
        let bits = |value: Real| value.to_bits(Format::Single).low;
        single(self.guarded(guard, bits(value.times_plus(factor, Real::ZERO)), bits(value)))
    }

    /// An approximate function with its operand scaled into the range of `MUFU`, and its result
    /// scaled back. `b` is the divisor of `div`.
    pub fn approximation(
        &mut self,
        name: &str,
        mut a: Real,
        mut b: Real,
        is_full: bool,
        flushes: bool,
    ) -> Option<Real> {
        let format = Format::Single;
        let power = |exponent: i32| number(2f64.powi(exponent), format);
        let is_tiny = |value: Real| value.absolute().compare(Test::Less, power(-126));
        if name == "div" {
            let huge =
                is_full.then(|| (b.absolute().compare(Test::Greater, power(126)), power(-2)));
            for (guard, factor) in
                huge.into_iter().chain((!flushes).then(|| (is_tiny(b), power(24))))
            {
                self.test(guard);
                [a, b] = [a, b].map(|value| self.scaled(value, guard, factor));
            }
            let inverse = self.real(b.apply("rcp"), format);
            return Some(self.real(a.times_plus(inverse, Real::ZERO), format));
        }
        let (guard, factor) = match name {
            _ if flushes => return None,
            "ex2" => (a.compare(Test::Less, number(-126.0, format)), power(-1)),
            "lg2" | "rsqrt" | "sqrt" => (is_tiny(a), power(24)),
            _ => return None,
        };
        self.test(guard);
        let result = self.scaled(a, guard, factor).apply(name);
        self.real(result, format);
        Some(match name {
            "ex2" => self.scaled(result, guard, result),
            "lg2" => {
                let lowered = result.plus(number(-24.0, format));
                single(self.guarded(guard, lowered.to_bits(format).low, result.to_bits(format).low))
            }
            _ => self.scaled(result, guard, power(if name == "sqrt" { -12 } else { 12 })),
        })
    }

    /// A minimum or maximum as a comparison by `test` and a selection.
    pub fn extreme(&mut self, a: Wide, b: Wide, test: Test, is_wide: bool, smaller: bool) -> Wide {
        let low = self.test(a.low.compare(test, b.low));
        let holds = if is_wide { self.test(a.compare(test, b)) } else { low };
        let takes_first = if smaller == (test == Test::Less) { holds } else { !holds };
        let chosen = a.each(b, |a, b| takes_first.select(a, b));
        self.0.extend([chosen.low, chosen.high]);
        chosen
    }

    /// A small local array is kept in registers, and indexed by comparing with each offset.
    pub fn indexing(&mut self, offset: Print, size: u32) {
        if size <= 128 && offset.constant().is_none() {
            for place in (0..size).step_by(4) {
                self.test(offset.compare(Test::Equal, Print::of(place)));
            }
        }
    }
}
