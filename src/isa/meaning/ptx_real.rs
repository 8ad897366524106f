//! PTX floating-point instructions and conversions.

use super::Print;
use super::ptx::Ptx;
use super::real::{Format, Real};
use super::sequences::upper_estimate;
use super::wide::Wide;
use crate::isa::{NumberKind, PtxType};

fn format(kind: PtxType) -> Format {
    match kind.bits / kind.lanes {
        64 => Format::Double,
        32 => Format::Single,
        _ => Format::Half,
    }
}

impl Ptx<'_> {
    /// One lane of a source that may be packed.
    fn lane(&self, index: usize, lane: u8) -> Real {
        let shift =
            Print::of(u32::from(lane) * u32::from(self.source_type.bits / self.source_type.lanes));
        Real::from_bits(self.source(index).shift_right(shift, false), format(self.source_type))
    }

    fn set_lanes(&mut self, lane: impl Fn(&Self, u8) -> Real) {
        let format = format(self.result_type);
        let bits = |index| lane(self, index).saturated(self.has("sat")).to_bits(format);
        let (first, second) = (bits(0), || bits(1).low);
        let value = match (self.result_type.lanes, format) {
            (1, _) => first,
            (_, Format::Half) => Wide::extend(first.low.pack(second()), false),
            _ => Wide::new(first.low, second()),
        };
        self.set(0, value);
    }

    pub fn real(&mut self) {
        match self.base {
            "set" | "setp" => {
                let (a, b) = (self.lane(0, 0), self.lane(1, 0));
                let unordered = || (a.print() + b.print()).hashed("nan");
                self.compared(self.test().map_or_else(unordered, |test| a.compare(test, b)));
            }
            "copysign" if format(self.source_type) == Format::Single => {
                self.set_word(
                    0,
                    self.source(0).low.lookup(self.source(1).low, Print::of(1 << 31), 0xe4),
                );
            }
            "copysign" | "testp" => {}
            // These look at the upper word alone, and give only that.
            "rcp" | "rsqrt" if self.has("f64") && self.has("approx") && self.has("ftz") => {
                self.set(0, Wide::new(Print::ZERO, upper_estimate(self.source(0).high, self.base)));
            }
            "div" | "rcp" | "sqrt" if !self.has("approx") && !self.has("full") => {
                let (a, b, format) = (self.source(0), self.source(1), format(self.source_type));
                let base = self.base;
                let mut sequence = self.sequence();
                let result = match base {
                    "div" => sequence.division(a, b, format),
                    "rcp" => sequence.reciprocal(a, format),
                    _ => sequence.root(a, format),
                };
                self.set(0, result.to_bits(format));
            }
            _ => {
                self.set_lanes(Self::arithmetic);
                let (base, is_full, flushes) = (self.base, self.has("full"), self.has("ftz"));
                if self.has("f32") && (is_full || self.has("approx")) {
                    let operands = [0, 1].map(|index| self.lane(index, 0));
                    self.sequence().approximation(base, operands, is_full, flushes);
                }
            }
        }
    }

    fn arithmetic(&self, lane: u8) -> Real {
        let source = |index| self.lane(index, lane);
        let a = source(0);
        match self.base {
            "add" => a.plus(source(1)),
            "sub" => a.plus(source(1).negated()),
            "mul" => a.times_plus(source(1), Real::ZERO),
            "fma" | "mad" => a.times_plus(source(1), source(2)),
            "neg" => a.negated(),
            "abs" => a.absolute(),
            "min" | "max" => {
                let smaller = if self.base == "min" { Print::TRUE } else { Print::ZERO };
                (1..self.sources.len())
                    .fold(a, |so_far, index| so_far.extreme(source(index), smaller))
            }
            "div" => a.times_plus(source(1).apply("rcp"), Real::ZERO),
            name => a.apply(name),
        }
    }

    pub fn convert(&mut self) {
        let (to, from) = (self.result_type, self.source_type);
        let signed = to.kind == NumberKind::Signed;
        match (to.kind == NumberKind::Float, from.kind == NumberKind::Float) {
            (false, false) if self.has("sat") || self.has("pack") => {}
            (false, false) if to.bits == 64 => self.set(0, self.extended(0)),
            (false, false) => self
                .set(0, Wide::extend(self.extended(0).low.extend(to.bits.into(), signed), signed)),
            (false, true) => self.set(0, self.lane(0, 0).to_integer()),
            (true, false) => {
                let source = self.extended(0);
                let operand = if from.bits == 64 { source.joined() } else { source.low };
                self.set_lanes(|_, _| Real::of_integer(operand, format(to)));
            }
            (true, true) if to.bits == 32 && self.modifiers.last() == Some(&"bf16") => {
                self.set_word(0, self.source(0).low.shl(16))
            }
            (true, true) => self.set_lanes(|ptx, lane| {
                // Of two sources, the first goes to the upper half.
                let value = match ptx.sources.len() {
                    2 => ptx.lane(1 - usize::from(lane), 0),
                    _ => ptx.lane(0, lane),
                };
                let rounds =
                    ptx.modifiers.iter().any(|each| matches!(*each, "rni" | "rzi" | "rmi" | "rpi"));
                match () {
                    () if rounds => value.rounded(),
                    () if format(to) == format(from) => value,
                    () => value.converted(format(to)),
                }
            }),
        }
    }
}
