//! The sequences that ptxas makes of one instruction, such as a division. Going through the same
//! steps for the PTX gives each of them a value to be found by.

use super::float::Residue;
use super::symbols::{inverse_cluster_size, special};
use super::{Effect, Fingerprint, branch_mark};
use crate::isa::semantics::{Domain, Float, FloatMode, Pair};
use crate::isa::{
    Flag, FloatFormat, MathFunction, NumberType, Op, Opcode, Relation, Rounding, Special,
};

/// Collects the values on the way to a result.
pub(super) struct Sequence<'a> {
    pub effect: &'a mut Effect,
    /// Before sm_70, products are put together from 16-bit halves.
    pub multiplies_halves: bool,
}

/// What `FCHK` makes of its operands.
pub(super) fn needs_slow_path(dividend: Residue, divisor: Residue) -> Fingerprint {
    dividend.fingerprint().mix(divisor.fingerprint()).hashed("check")
}

fn float(bits: Pair<Fingerprint>, format: FloatFormat) -> Residue {
    Residue::from_bits(bits, FloatMode::plain(format))
}

fn single_bits(value: Residue) -> Fingerprint {
    value.to_bits(FloatMode::plain(FloatFormat::F32)).low
}

fn single(bits: Fingerprint) -> Residue {
    float(Pair::unsigned(bits), FloatFormat::F32)
}

fn times(a: Residue, b: Residue) -> Residue {
    a.fused(b, Residue::ZERO)
}

fn number(value: f64, format: FloatFormat) -> Residue {
    let bits =
        if format == FloatFormat::F64 { value.to_bits() } else { (value as f32).to_bits().into() };
    float(Pair::of(bits), format)
}

/// What `MUFU` makes of the upper word of a double.
pub(super) fn upper_estimate(high: Fingerprint, function: MathFunction) -> Fingerprint {
    single(high).function(function).fingerprint().hashed("upper word")
}

impl Sequence<'_> {
    fn step(&mut self, value: Fingerprint) -> Fingerprint {
        self.effect.parts.push(value);
        value
    }

    pub(super) fn test(&mut self, holds: Fingerprint) -> Fingerprint {
        self.effect.parts.extend([holds, !holds]);
        holds
    }

    /// A test that leads to the slow path.
    fn branch(&mut self, holds: Fingerprint) {
        self.test(holds);
        self.step(branch_mark(holds));
    }

    /// An instruction under a guard, and what it leaves in its register.
    fn guarded(
        &mut self,
        guard: Fingerprint,
        written: Fingerprint,
        kept: Fingerprint,
    ) -> Fingerprint {
        self.step(written);
        self.step(guard.select(written, kept))
    }

    fn float_step(&mut self, value: Residue, format: FloatFormat) -> Residue {
        self.step(value.to_bits(FloatMode::plain(format)).low);
        value
    }

    /// The low word of `a * b + c`.
    pub(super) fn product(
        &mut self,
        a: Fingerprint,
        b: Fingerprint,
        c: Fingerprint,
    ) -> Fingerprint {
        if self.multiplies_halves {
            let low = |word: Fingerprint| word.extend(16, false);
            let merged = |a: Fingerprint, b: Fingerprint| (low(a) * b.shr(16)).pack(b);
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
    pub(super) fn high_product(
        &mut self,
        a: Fingerprint,
        b: Fingerprint,
        c: Fingerprint,
    ) -> Fingerprint {
        if self.multiplies_halves {
            for (a, b) in [(a, b), (b, a)] {
                let [a0, a1, b0, b1] =
                    [a.extend(16, false), a.shr(16), b.extend(16, false), b.shr(16)];
                self.effect.parts.extend([
                    a0 * b0,
                    a0 * b1,
                    a1 * b1 + c,
                    a1 * b0 + (a0 * b0).shr(16),
                ]);
            }
        }
        Pair::unsigned(a).times(Pair::unsigned(b)).high + c
    }

    /// A 64-bit `a * b + c` from three products of words.
    pub(super) fn long_product(
        &mut self,
        a: Pair<Fingerprint>,
        b: Pair<Fingerprint>,
        c: Pair<Fingerprint>,
    ) {
        let crossed = [
            self.product(a.high, b.low, Fingerprint::ZERO),
            self.product(a.low, b.high, Fingerprint::ZERO),
        ];
        let low = Pair::new(
            self.product(a.low, b.low, Fingerprint::ZERO),
            self.high_product(a.low, b.low, Fingerprint::ZERO),
        );
        let parts =
            [crossed[0], crossed[1], crossed[0] + crossed[1], low.low, low.high, low.plus(c).high];
        self.effect.parts.extend(parts.into_iter().filter(|part| part.is_distinctive()));
    }

    /// The upper 64 bits of a product of 64-bit factors, which are first taken as unsigned.
    pub(super) fn long_high_product(&mut self, a: Pair<Fingerprint>, b: Pair<Fingerprint>) {
        let product = |a, b| Pair::unsigned(a).times(Pair::unsigned(b));
        let crossed = [product(a.high, b.low), product(a.low, b.high)];
        let unsigned = a.times_high(b, false);
        let lowered = [a, b].map(|factor| unsigned.plus(factor.negated()));
        let sum = crossed[0].plus(crossed[1]);
        // The carries out of the middle words.
        let lowest = product(a.low, b.low);
        self.effect.parts.push(lowest.high + sum.low);
        let all = [lowest, sum, unsigned].into_iter().chain(crossed).chain(lowered);
        self.effect.parts.extend(
            all.flat_map(|each| [each.low, each.high]).filter(|part| part.is_distinctive()),
        );
    }

    /// The quotient or the remainder of 32-bit integers.
    pub(super) fn integer_division(
        &mut self,
        a: Fingerprint,
        b: Fingerprint,
        signed: bool,
        wants_quotient: bool,
    ) -> Fingerprint {
        let [dividend, divisor] =
            [a, b].map(|value| if signed { self.step(value.magnitude()) } else { value });
        let as_float = self.as_float(divisor);
        let estimate = self.step(
            as_float
                .function(MathFunction::Reciprocal)
                .to_bits(FloatMode::plain(FloatFormat::F32))
                .low,
        );
        let scaled = self.step(estimate + Fingerprint::of(0xfff_fffe));
        let inverse =
            self.step(single(scaled).to_integer(NumberType::S32, Rounding::TowardZero).low);
        let product = self.product(inverse, divisor, Fingerprint::ZERO);
        let refined = self.high_product(inverse, -product, inverse);
        let mut quotient = self.high_product(refined, dividend, Fingerprint::ZERO);
        let mut rest = self.product(-quotient, divisor, dividend);
        self.effect
            .parts
            .extend([-divisor, -inverse, product, -product, refined, quotient, -quotient, rest]);
        for _ in 0..2 {
            let is_short = self.test(rest.compare(Relation::GreaterOrEqual, false, divisor));
            rest = self.guarded(is_short, rest - divisor, rest);
            quotient = self.guarded(is_short, quotient + Fingerprint::of(1), quotient);
        }
        let mut result = if wants_quotient { quotient } else { rest };
        if signed {
            let sign = if wants_quotient { self.step(a ^ b) } else { a };
            let is_negative = self.test(sign.compare(Relation::Less, false, Fingerprint::ZERO));
            result = self.guarded(is_negative, -result, result);
        }
        let is_zero = self.test(b.compare(Relation::Equal, false, Fingerprint::ZERO));
        self.guarded(is_zero, !b, result)
    }

    /// The cluster's index and the block's index in it, along an axis. Only x is too long for one
    /// product of floats.
    pub(super) fn cluster_division(&mut self, axis: u8, block: Fingerprint) -> [Fingerprint; 2] {
        let size = self.step(special(Special::ClusterSize(axis), ""));
        self.effect.parts.extend([block, -size]);
        let cluster = if axis > 0 {
            let inverse = self.step(inverse_cluster_size(axis));
            self.scaled(block, single(inverse))
        } else {
            let reciprocal = self.as_float(size).function(MathFunction::Reciprocal);
            let estimate = self.step(reciprocal.to_bits(FloatMode::plain(FloatFormat::F32)).low);
            let inverse = single(self.step(estimate - Fingerprint::of(2)));
            let first = self.scaled(block, inverse);
            let rest = self.step(block - size * first);
            let second = self.scaled(rest, inverse);
            let quotient = self.step(first + second);
            let product = self.step(size * quotient);
            let rest = self.step(block - product);
            let is_short = self.test(rest.compare(Relation::GreaterOrEqual, false, size));
            let correction = self.step(is_short.select(Fingerprint::TRUE, Fingerprint::ZERO));
            let corrected = self.step(quotient - correction);
            let is_zero = self.test(size.compare(Relation::Equal, false, Fingerprint::ZERO));
            self.step(is_zero.select(Fingerprint::TRUE, corrected))
        };
        self.step(-cluster);
        [cluster, block - size * cluster]
    }

    fn as_float(&mut self, integer: Fingerprint) -> Residue {
        let mode = FloatMode::plain(FloatFormat::F32);
        let value = Residue::from_integer(Pair::unsigned(integer), NumberType::S32, mode);
        self.float_step(value, FloatFormat::F32)
    }

    /// An integer times a float, cut to an integer.
    fn scaled(&mut self, integer: Fingerprint, factor: Residue) -> Fingerprint {
        let value = self.as_float(integer);
        let product = self.float_step(times(value, factor), FloatFormat::F32);
        self.step(product.to_integer(NumberType::S32, Rounding::TowardZero).low)
    }

    /// A cluster's barrier is the block's if the launch had no clusters.
    pub(super) fn cluster_barrier(&mut self) {
        let is_explicit = self.step(special(Special::IsExplicitCluster, ""));
        self.branch(is_explicit.compare(Relation::Equal, false, Fingerprint::of(1)));
    }

    /// Newton's method for the reciprocal of `b`.
    fn refined(&mut self, b: Residue, mut estimate: Residue, format: FloatFormat) -> Residue {
        for is_cubic in [true, false].into_iter().skip(usize::from(format == FloatFormat::F32)) {
            let mut error = self.float_step(b.negated().fused(estimate, Residue::one()), format);
            self.float_step(error.negated(), format);
            if is_cubic {
                error = self.float_step(error.fused(error, error), format);
            }
            estimate = self.float_step(estimate.fused(error, estimate), format);
        }
        estimate
    }

    pub(super) fn division(
        &mut self,
        a: Pair<Fingerprint>,
        b: Pair<Fingerprint>,
        format: FloatFormat,
    ) -> Residue {
        let [dividend, divisor] = [a, b].map(|bits| float(bits, format));
        let estimate = match (format, b.low.constant()) {
            (FloatFormat::F64, _) => {
                let high = self.step(upper_estimate(b.high, MathFunction::ReciprocalHigh));
                float(Pair::new(Fingerprint::of(1), high), format)
            }
            (_, Some(bits)) => single(Fingerprint::of(f32::from_bits(bits).recip().to_bits())),
            (_, None) => self.float_step(divisor.function(MathFunction::Reciprocal), format),
        };

        let inverse = self.refined(divisor, estimate, format);
        let quotient = self.float_step(times(dividend, inverse), format);
        let rest = self.float_step(divisor.negated().fused(quotient, dividend), format);
        let result = inverse.fused(rest, quotient);
        let is_special = if format == FloatFormat::F64 {
            let is = |high, test, least| {
                single(high).absolute().test(test, single(Fingerprint::of(least)))
            };
            self.test(is(a.high, Relation::Less, 0x360_0000))
                | self.test(is(
                    result.to_bits(FloatMode::plain(format)).high,
                    Relation::LessOrEqual,
                    0x10_0000,
                ))
        } else {
            needs_slow_path(dividend, divisor)
        };
        self.branch(is_special);
        result
    }

    pub(super) fn reciprocal(&mut self, bits: Pair<Fingerprint>, format: FloatFormat) -> Residue {
        let value = float(bits, format);
        let estimate = if format == FloatFormat::F64 {
            let low = self.step(bits.high + Fingerprint::of(0x30_0402));
            self.branch(
                single(low).absolute().test(Relation::Less, single(Fingerprint::of(0x40_0402))),
            );
            float(
                Pair::new(low, self.step(upper_estimate(bits.high, MathFunction::ReciprocalHigh))),
                format,
            )
        } else {
            let moved = self.step(bits.low + Fingerprint::of(0x180_0000));
            let exponent = self.step(moved & Fingerprint::of(0x7f80_0000));
            self.branch(exponent.compare(Relation::Greater, false, Fingerprint::of(0x1ff_ffff)));
            self.float_step(value.function(MathFunction::Reciprocal), format)
        };
        self.refined(value, estimate, format)
    }

    pub(super) fn root(&mut self, bits: Pair<Fingerprint>, format: FloatFormat) -> Residue {
        let (value, half) = (float(bits, format), number(0.5, format));
        let (inverse, halved) = if format == FloatFormat::F64 {
            let low = self.step(bits.high - Fingerprint::of(0x350_0000));
            self.branch(low.compare(Relation::Less, false, Fingerprint::of(0x7ca0_0000)));
            let high = self.step(upper_estimate(bits.high, MathFunction::ReciprocalRootHigh));
            let estimate = float(Pair::new(low, high), format);
            let square = self.float_step(times(estimate, estimate), format);
            let error = self.float_step(value.negated().fused(square, Residue::one()), format);
            let series = self.float_step(error.fused(number(0.375, format), half), format);
            let scaled = self.float_step(times(estimate, error), format);
            let inverse = self.float_step(series.fused(scaled, estimate), format);
            let Pair { low, high } = inverse.to_bits(FloatMode::plain(format));
            (inverse, float(Pair::new(low, self.step(high - Fingerprint::of(0x10_0000))), format))
        } else {
            let moved = self.step(bits.low - Fingerprint::of(0xd00_0000));
            self.branch(moved.compare(Relation::Greater, false, Fingerprint::of(0x727f_ffff)));
            let inverse = self.float_step(value.function(MathFunction::ReciprocalRoot), format);
            (inverse, self.float_step(times(inverse, half), format))
        };
        let root = self.float_step(times(value, inverse), format);
        let rest = self.float_step(root.negated().fused(root, value), format);
        rest.fused(halved, root)
    }

    /// A correction under a guard, after which a value still stands for itself.
    fn corrected(&mut self, value: Fingerprint, guard: Fingerprint, corrected: Fingerprint) {
        let ending = self.guarded(guard, corrected, value);
        self.effect.endings.push((ending, value));
    }

    /// An approximate function has its operands scaled into the range of `MUFU`, and its result
    /// scaled back, unless ptxas knows their range. `b` is the divisor of `div`.
    pub(super) fn approximation(&mut self, opcode: &Opcode, operands: [Fingerprint; 2]) {
        let [a, b] = operands.map(single);
        let (format, flushes) = (FloatFormat::F32, opcode.has(Flag::Flushes));
        let power = |exponent: i32| number(2f64.powi(exponent), format);
        let is_tiny = |value: Residue| value.absolute().test(Relation::Less, power(-126));
        let Op::Function(function) = opcode.op else {
            if opcode.has(Flag::FullRange) {
                // ptxas leaves the magnitude out where it knows the divisor to be positive.
                for divisor in [b.absolute(), b] {
                    self.scale_both(operands, divisor.test(Relation::Greater, power(126)), -2);
                }
            }
            if !flushes {
                self.scale_both(operands, is_tiny(b), 24);
            }
            self.float_step(b.function(MathFunction::Reciprocal), format);
            return;
        };
        let result = a.function(function);
        let (guard, factor, restored) = match function {
            MathFunction::Sine | MathFunction::Cosine => {
                let turns = self.float_step(times(a, single(Fingerprint::of(0x3e22_f983))), format);
                return self.effect.endings.push((single_bits(turns), single_bits(a)));
            }
            _ if flushes => return,
            MathFunction::Exp2 => {
                (a.test(Relation::Less, number(-126.0, format)), power(-1), times(result, result))
            }
            MathFunction::Log2 => {
                (is_tiny(a), power(24), result.fused(Residue::one(), number(-24.0, format)))
            }
            MathFunction::ReciprocalRoot => (is_tiny(a), power(24), times(result, power(12))),
            MathFunction::SquareRoot => (is_tiny(a), power(24), times(result, power(-12))),
            _ => return,
        };
        self.test(guard);
        self.corrected(operands[0], guard, single_bits(times(a, factor)));
        self.corrected(single_bits(result), guard, single_bits(restored));
    }

    /// Scaling dividend and divisor alike leaves the quotient as it is.
    fn scale_both(&mut self, operands: [Fingerprint; 2], guard: Fingerprint, exponent: i32) {
        let factor = 2f32.powi(exponent);
        self.test(guard);
        for value in operands {
            // ptxas scales a constant itself, as the 1 of a sigmoid.
            let scaled = match value.constant() {
                Some(bits) => Fingerprint::of((f32::from_bits(bits) * factor).to_bits()),
                None => single_bits(times(single(value), number(factor.into(), FloatFormat::F32))),
            };
            self.corrected(value, guard, scaled);
        }
    }

    /// A minimum or maximum as a comparison and a selection.
    pub(super) fn min_max(
        &mut self,
        [a, b]: [Pair<Fingerprint>; 2],
        result: Pair<Fingerprint>,
        is_wide: bool,
        smaller: bool,
    ) {
        for test in [Relation::Less, Relation::Greater] {
            let low = self.test(a.low.compare(test, false, b.low));
            let holds = if is_wide { self.test(a.compare(test, false, b)) } else { low };
            let takes_first = if smaller == (test == Relation::Less) { holds } else { !holds };
            let chosen = a.each(b, |a, b| takes_first.select(a, b));
            for (chosen, result) in [(chosen.low, result.low), (chosen.high, result.high)]
                .into_iter()
                .filter(|(chosen, _)| chosen.is_distinctive())
            {
                self.step(chosen);
                self.effect.endings.push((chosen, result));
            }
        }
    }

    /// A small local array is kept in registers, and indexed by comparing with each offset.
    pub(super) fn indexing(&mut self, offset: Fingerprint, size: u32) {
        if size <= 128 && offset.constant().is_none() {
            for place in (0..size).step_by(4) {
                self.test(offset.compare(Relation::Equal, false, Fingerprint::of(place)));
            }
        }
    }
}
