//! SASS floating-point instructions and conversions.

use super::Print;
use super::print::Test;
use super::real::{Format, Real, half_bits};
use super::sass::Sass;
use super::sequences::{needs_care, upper_estimate};
use super::wide::Wide;
use crate::isa::{Operand, OperandKind};

impl Sass<'_> {
    /// The number that an operand spells in decimal; hexadecimal gives bits.
    fn number(&self, operand: &Operand) -> Option<f64> {
        match operand.kind {
            OperandKind::Float(value) => Some(value),
            OperandKind::Integer(value) if !self.text(operand).contains('x') => Some(value as f64),
            _ => None,
        }
    }

    fn decode(&self, operand: &Operand, format: Format, lane: usize) -> Real {
        let text = self.text(operand);
        let bits = match (self.number(operand), format) {
            (Some(value), Format::Double) => Wide::of(value.to_bits()),
            (Some(value), Format::Single) => Wide::of((value as f32).to_bits().into()),
            (Some(value), Format::Half) => Wide::of(half_bits(value, self.has("BF16_V2")).into()),
            (None, Format::Double) => Wide::new(self.word(operand, 0), self.word(operand, 1)),
            (None, Format::Single) => {
                Wide::extend(self.word(operand, if text.contains("x2") { lane } else { 0 }), false)
            }
            (None, Format::Half) => {
                // `.H1_H0` names the upper lane's half first.
                let halves = text.split_once(".H").map_or("1_H0", |(_, halves)| halves).as_bytes();
                let half =
                    halves.get(3).filter(|_| lane == 0 && halves[1] == b'_').or(halves.first());
                Wide::extend(
                    self.word(operand, 0).shr(if half == Some(&b'1') { 16 } else { 0 }),
                    false,
                )
            }
        };
        let value = Real::from_bits(bits, format);
        let value = if operand.absolute { value.absolute() } else { value };
        if operand.negated { value.negated() } else { value }
    }

    /// A pair of half constants is written as two operands, the upper one first.
    fn real_source(&self, index: usize, format: Format, lane: usize) -> Real {
        let mut rest = &self.sources[..];
        for skipped in 0.. {
            let is_pair = format == Format::Half
                && matches!(rest, [a, b, ..] if self.number(a).and(self.number(b)).is_some());
            match rest.get(usize::from(is_pair && lane == 0)) {
                Some(operand) if skipped == index => return self.decode(operand, format, lane),
                Some(_) => rest = &rest[1 + usize::from(is_pair)..],
                None => break,
            }
        }
        Real::ZERO
    }

    /// A source of `SEL` or `FSEL`, which passes bits through unless it has a sign.
    pub fn chosen(&self, index: usize) -> Print {
        match self.sources.get(index) {
            Some(operand) if self.base != "SEL" => match self.number(operand) {
                Some(value) => Print::of((value as f32).to_bits()),
                None if operand.negated || operand.absolute => {
                    self.decode(operand, Format::Single, 0).to_bits(Format::Single).low
                }
                None => self.word(operand, 0),
            },
            _ => self.source(index),
        }
    }

    fn set_real(&mut self, value: Real, format: Format) {
        self.set_pair(value.to_bits(format));
    }

    pub fn real(&mut self) {
        let format = match self.base.as_bytes().first() {
            Some(b'D') => Format::Double,
            Some(b'H') => Format::Half,
            _ if self.has("F16") => Format::Half,
            _ => Format::Single,
        };
        let first = self.real_source(0, format, 0);
        let name = self
            .base
            .get(1..)
            .unwrap_or_default()
            .trim_end_matches("32I")
            .trim_end_matches(['_', '2', '3']);
        match name {
            "SETP" | "SET" => {
                let second = self.real_source(1, format, 0);
                let unordered = || (first.print() + second.print()).hashed("nan");
                self.compared(
                    self.test().map_or_else(unordered, |test| first.compare(test, second)),
                );
            }
            "CHK" => self.set_predicate(0, needs_care(first, self.real_source(1, format, 0))),
            "CMP" => {
                let holds = self
                    .real_source(2, format, 0)
                    .compare(self.test().unwrap_or(Test::Equal), Real::ZERO);
                self.set(holds.select(self.chosen(0), self.chosen(1)));
            }
            "UFU" if self.modifiers.first().is_some_and(|function| function.ends_with("64H")) => {
                let high =
                    self.sources.first().map_or(Print::ZERO, |source| match self.number(source) {
                        Some(value) => Wide::of(value.to_bits()).high,
                        None => self.word(source, 0) ^ Print::of(u32::from(source.negated) << 31),
                    });
                self.set(upper_estimate(high, if self.has("RCP64H") { "rcp" } else { "rsqrt" }));
            }
            "UFU" => {
                let function = self
                    .modifiers
                    .first()
                    .map(|each| each.to_ascii_lowercase())
                    .unwrap_or_default();
                self.set_real(
                    first.apply(if function == "rsq" { "rsqrt" } else { &function }),
                    format,
                );
            }
            // `RRO` only prepares the operand of a `MUFU`.
            "RO" => self.set_real(first, format),
            "ADD" if self.has("F32") && format == Format::Half => {
                let half = first.plus(self.real_source(1, format, 0));
                self.set_real(half.converted(Format::Single), Format::Single);
            }
            // ptxas loads a constant by adding it to zero times zero.
            "FMA" if format == Format::Half && self.sources.len() == 4 && first == Real::ZERO => {
                let half = |index: usize| {
                    Print::of(half_bits(self.number(self.sources[index]).unwrap_or(0.0), false))
                };
                self.set(half(3).pack(half(2)));
            }
            "ADD" | "MUL" | "FMA" | "MNMX" => {
                // A saturation that is merged into it leaves it the instruction that it was.
                let plain =
                    self.has("SAT").then(|| self.arithmetic(name, format, 0).to_bits(format).low);
                self.effect.marks.extend(plain);
                let lane = |lane| {
                    self.arithmetic(name, format, lane).saturated(self.has("SAT")).to_bits(format)
                };
                match format {
                    Format::Half => self.set(lane(0).low.pack(lane(1).low)),
                    _ if self.base.ends_with('2') => {
                        self.set_pair(Wide::new(lane(0).low, lane(1).low))
                    }
                    _ => self.set_pair(lane(0)),
                }
            }
            _ => {}
        }
    }

    fn arithmetic(&self, name: &str, format: Format, lane: usize) -> Real {
        let source = |index| self.real_source(index, format, lane);
        match name {
            "ADD" => source(0).plus(source(1)),
            "MNMX" => {
                let smaller = self.condition(0).unwrap_or(Print::TRUE);
                let count = if self.base.ends_with('3') { 3 } else { 2 };
                (1..count).fold(source(0), |so_far, index| so_far.extreme(source(index), smaller))
            }
            "MUL" => source(0).times_plus(source(1), Real::ZERO),
            _ => source(0).times_plus(source(1), source(2)),
        }
    }

    pub fn convert(&mut self) {
        let mut formats = self.modifiers.iter().filter_map(|each| match *each {
            "F64" => Some(Format::Double),
            "F32" | "TF32" => Some(Format::Single),
            "F16" | "BF16" | "E4M3" | "E5M2" => Some(Format::Half),
            _ => None,
        });
        let (first, second) = (formats.next(), formats.next());
        let format = first.unwrap_or(Format::Single);
        let rounds =
            self.modifiers.iter().any(|each| matches!(*each, "FLOOR" | "CEIL" | "TRUNC" | "ROUND"));
        match self.base {
            "I2F" | "I2FP" => {
                self.set_real(Real::of_integer(self.converted_integer(), format), format)
            }
            "I2I" if !self.has("SAT") => self.set(self.converted_integer()),
            "F2I" => self.set_pair(self.real_source(0, format, 0).to_integer()),
            "F2FP" if self.modifiers.iter().any(|each| each.starts_with("PACK_AB")) => {
                let half = |index| {
                    self.real_source(index, Format::Single, 0)
                        .converted(Format::Half)
                        .to_bits(Format::Half)
                        .low
                };
                self.set(half(1).pack(half(0)));
            }
            "F2F" | "FRND" => {
                let from = second.unwrap_or(format);
                let value = self.real_source(0, from, 0);
                let value = match () {
                    () if from != format => value.converted(format),
                    () if rounds || self.base == "FRND" => value.rounded(),
                    () => value,
                };
                self.set_real(value.saturated(self.has("SAT")), format);
            }
            _ => {}
        }
    }

    /// The integer source of a conversion, which may be a byte or half of its register.
    fn converted_integer(&self) -> Print {
        let is_type = |name: &&&str| matches!(name.as_bytes(), [b'U' | b'S', b'0'..=b'9', ..]);
        let kind = self.modifiers.iter().rfind(is_type).unwrap_or(&"S32");
        let suffix = self.sources.first().and_then(|first| self.text(first).split_once('.'));
        let shift = match suffix.map(|(_, suffix)| suffix.as_bytes()) {
            Some([b'B', byte @ b'0'..=b'3', ..]) => 8 * u32::from(byte - b'0'),
            Some([b'H', b'1', ..]) => 16,
            _ => 0,
        };
        match kind[1..].parse().unwrap_or(32) {
            64 => self.pair(0).joined(),
            bits => self.source(0).shr(shift).extend(bits, kind.starts_with('S')),
        }
    }
}
