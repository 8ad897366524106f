//! The sequences that ptxas makes of one instruction, such as a division. Going through the same
//! steps for the PTX gives each of them a value to be found by.

use super::print::Test;
use super::real::{Format, Real};
use super::wide::Wide;
use super::{Effect, Print, branch_mark};

/// Collects the values on the way to a result.
pub(super) struct Sequence<'a> {
    pub effect: &'a mut Effect,
    /// Before sm_70, products are put together from 16-bit halves.
    pub multiplies_halves: bool,
}

/// What `FCHK` makes of its operands.
pub(super) fn needs_care(dividend: Real, divisor: Real) -> Print {
    dividend.print().mix(divisor.print()).hashed("check")
}

fn single(bits: Print) -> Real {
    Real::from_bits(Wide::extend(bits, false), Format::Single)
}

fn times(a: Real, b: Real) -> Real {
    a.times_plus(b, Real::ZERO)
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
        self.effect.parts.push(value);
        value
    }

    pub fn test(&mut self, holds: Print) -> Print {
        self.effect.parts.extend([holds, !holds]);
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

    /// The low word of `a * b + c`.
    pub fn product(&mut self, a: Print, b: Print, c: Print) -> Print {
        if self.multiplies_halves {
            let low = |word: Print| word.extend(16, false);
            let merged = |a: Print, b: Print| (low(a) * b.shr(16)).pack(b);
            self.effect.parts.extend([
                low(a) * low(b) + c,
                merged(a, b),
                merged(b, a),
                a * low(b) + c,
            ]);
        }
        a * b + c
    }

    /// The high word of the unsigned `a * b`, plus `c`.
    pub fn high_product(&mut self, a: Print, b: Print, c: Print) -> Print {
        for (a, b) in [(a, b), (b, a)].into_iter().filter(|_| self.multiplies_halves) {
            let [a0, a1, b0, b1] = [a.extend(16, false), a.shr(16), b.extend(16, false), b.shr(16)];
            self.effect.parts.extend([a0 * b0, a0 * b1, a1 * b1 + c, a1 * b0 + (a0 * b0).shr(16)]);
        }
        Wide::extend(a, false).times(Wide::extend(b, false)).high + c
    }

    /// A 64-bit `a * b + c` from three products of words.
    pub fn long_product(&mut self, a: Wide, b: Wide, c: Wide) {
        let crossed =
            [self.product(a.high, b.low, Print::ZERO), self.product(a.low, b.high, Print::ZERO)];
        let low = Wide::new(
            self.product(a.low, b.low, Print::ZERO),
            self.high_product(a.low, b.low, Print::ZERO),
        );
        let parts =
            [crossed[0], crossed[1], crossed[0] + crossed[1], low.low, low.high, low.plus(c).high];
        self.effect.parts.extend(parts.into_iter().filter(|part| part.is_telling()));
    }

    /// The upper 64 bits of a product of 64-bit factors, which are first taken as unsigned.
    pub fn long_high_product(&mut self, a: Wide, b: Wide) {
        let product = |a, b| Wide::extend(a, false).times(Wide::extend(b, false));
        let crossed = [product(a.high, b.low), product(a.low, b.high)];
        let unsigned = a.times_high(b);
        let lowered = [a, b].map(|factor| unsigned.plus(factor.negated()));
        let all = [product(a.low, b.low), crossed[0].plus(crossed[1]), unsigned]
            .into_iter()
            .chain(crossed)
            .chain(lowered);
        self.effect
            .parts
            .extend(all.flat_map(|each| [each.low, each.high]).filter(|part| part.is_telling()));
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
        let product = self.product(inverse, divisor, Print::ZERO);
        let refined = self.high_product(inverse, -product, inverse);
        let mut quotient = self.high_product(refined, dividend, Print::ZERO);
        let mut rest = self.product(-quotient, divisor, dividend);
        self.effect
            .parts
            .extend([-divisor, -inverse, product, -product, refined, quotient, -quotient, rest]);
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
                let high = self.step(upper_estimate(b.high, "rcp"));
                Real::from_bits(Wide::new(Print::of(1), high), format)
            }
            (_, Some(bits)) => single(Print::of(f32::from_bits(bits).recip().to_bits())),
            (_, None) => self.real(divisor.apply("rcp"), format),
        };

        let inverse = self.refined(divisor, estimate, format);
        let quotient = self.real(times(dividend, inverse), format);
        let rest = self.real(divisor.negated().times_plus(quotient, dividend), format);
        let result = inverse.times_plus(rest, quotient);
        let is_special = if format == Format::Double {
            let is =
                |high, test, least| single(high).absolute().compare(test, single(Print::of(least)));
            self.test(is(a.high, Test::Less, 0x360_0000))
                | self.test(is(result.to_bits(format).high, Test::LessOrEqual, 0x10_0000))
        } else {
            needs_care(dividend, divisor)
        };
        self.branch(is_special);
        result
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

    /// A correction under a guard, after which a value still stands for itself.
    fn corrected(&mut self, value: Real, guard: Print, corrected: Real) {
        let [value, corrected] = [value, corrected].map(|each| each.to_bits(Format::Single).low);
        let ending = self.guarded(guard, corrected, value);
        self.effect.endings.push((ending, value));
    }

    /// An approximate function has its operands scaled into the range of `MUFU`, and its result
    /// scaled back, unless ptxas knows their range. `b` is the divisor of `div`.
    pub fn approximation(&mut self, name: &str, [a, b]: [Real; 2], is_full: bool, flushes: bool) {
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
                [a, b]
                    .into_iter()
                    .for_each(|value| self.corrected(value, guard, times(value, factor)));
            }
            self.real(b.apply("rcp"), format);
            return;
        }
        if matches!(name, "sin" | "cos") {
            let turns = self.real(times(a, single(Print::of(0x3e22_f983))), format);
            return self.effect.endings.push((turns.to_bits(format).low, a.to_bits(format).low));
        }
        let result = a.apply(name);
        let (guard, factor, restored) = match name {
            _ if flushes => return,
            "ex2" => {
                (a.compare(Test::Less, number(-126.0, format)), power(-1), times(result, result))
            }
            "lg2" => (is_tiny(a), power(24), result.plus(number(-24.0, format))),
            "rsqrt" => (is_tiny(a), power(24), times(result, power(12))),
            "sqrt" => (is_tiny(a), power(24), times(result, power(-12))),
            _ => return,
        };
        self.test(guard);
        self.corrected(a, guard, times(a, factor));
        self.corrected(result, guard, restored);
    }

    /// A minimum or maximum as a comparison and a selection.
    pub fn extreme(&mut self, [a, b]: [Wide; 2], result: Wide, is_wide: bool, smaller: bool) {
        for test in [Test::Less, Test::Greater] {
            let low = self.test(a.low.compare(test, b.low));
            let holds = if is_wide { self.test(a.compare(test, b)) } else { low };
            let takes_first = if smaller == (test == Test::Less) { holds } else { !holds };
            let chosen = a.each(b, |a, b| takes_first.select(a, b));
            for (chosen, result) in [(chosen.low, result.low), (chosen.high, result.high)]
                .into_iter()
                .filter(|(chosen, _)| chosen.is_telling())
            {
                self.step(chosen);
                self.effect.endings.push((chosen, result));
            }
        }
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
