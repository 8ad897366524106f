//! PTX integer, bit and predicate instructions.

use super::print::Test;
use super::ptx::Ptx;

use super::wide::Wide;
use super::{Named, Print};
use crate::isa::NumberKind;
use crate::isa::access::CARRY;

impl Ptx<'_> {
    pub fn integer(&mut self) {
        let (a, b) = (self.extended(0), self.extended(1));
        let bits = u32::from(self.source_type.bits);
        let signed = self.source_type.kind == NumberKind::Signed;
        let word = |print| Wide::extend(print, false);
        let amount = |index: usize| self.source(index).low.as_shift(bits.max(32));

        let value = match self.base {
            "add" | "addc" => return self.sum(a, b, false),
            "sub" | "subc" => return self.sum(a, b, true),
            "mul" | "mul24" => self.product(a, b, Wide::default()),
            "mad" | "madc" | "mad24" => {
                let product = self.product(a, b, self.source(2));
                if self.has("wide") {
                    self.effect.marks.extend([product.low, product.high]);
                }
                return self.sum(product, self.source(2), false);
            }
            "div" | "rem" if bits == 32 && b.low.constant().is_none() => {
                let is_quotient = self.base == "div";
                word(self.sequence().integer_division(a.low, b.low, signed, is_quotient))
            }
            "div" | "rem" => {
                let quotient = Wide::hashed(a.joined().mix(b.joined()), "quotient");
                if self.base == "div" { quotient } else { Wide::hashed(quotient.low, "remainder") }
            }
            "neg" => a.negated(),
            "abs" if bits == 64 => {
                a.each(a.negated(), |own, negated| a.high.sign().select(negated, own))
            }
            "abs" => word(a.low.magnitude()),
            "min" | "max" => self.extreme(a, b),
            "and" => a.each(b, |a, b| a & b),
            "or" => a.each(b, |a, b| a | b),
            "xor" => a.each(b, |a, b| a ^ b),
            "not" => a.inverted(),
            "lop3" => word(a.low.lookup(
                b.low,
                self.source(2).low,
                self.source(3).low.constant().unwrap_or(0),
            )),
            "shl" => a.shift_left(amount(1)),
            "shr" => a.shift_right(amount(1), signed),
            "shf" if self.has("l") => word(Wide::new(a.low, b.low).shift_left(amount(2)).high),
            "shf" => Wide::new(a.low, b.low).shift_right(amount(2), false),
            "bfe" => {
                let field = a.shift_right(amount(1), signed);
                match self.source(2).low.constant() {
                    Some(length @ ..=32) => Wide::extend(field.low.extend(length, signed), signed),
                    Some(length) => Wide::new(field.low, field.high.extend(length - 32, signed)),
                    None => word(field.low & Print::ZERO.mask(self.source(2).low)),
                }
            }
            "bfi" => {
                let ones = Wide::of(1).shift_left(amount(3)).plus(Wide::of(u64::MAX));
                let (mask, field) = (ones.shift_left(amount(2)), a.shift_left(amount(2)));
                b.each(b.each(field, |a, b| a ^ b).each(mask, |a, b| a & b), |a, b| a ^ b)
            }
            "bmsk" => word(a.low.mask(b.low)),
            "prmt" => word(a.low.permute(b.low, self.source(2).low)),
            "popc" => word(a.low.map(u32::count_ones) + a.high.map(u32::count_ones)),
            "brev" if bits == 64 => {
                Wide::new(a.high.map(u32::reverse_bits), a.low.map(u32::reverse_bits))
            }
            "brev" => word(a.low.map(u32::reverse_bits)),
            "bfind" if !self.has("shiftamt") => word(a.low.hashed("highest")),
            "bfind" | "clz" => word(Print::of(31) - a.low.hashed("highest")),
            "dp4a" | "dp2a" => word((a.low * b.low).hashed("dot") + self.source(2).low),
            "selp" => self.source(0).each(self.source(1), |a, b| self.source(2).low.select(a, b)),
            "slct" => a.each(b, |a, b| {
                self.source(2).low.compare(Test::GreaterOrEqual, Print::ZERO).select(a, b)
            }),
            "cvta" if self.has("param") => self.source(0),
            "cvta" => {
                let [low, high] = [false, true].map(|is_high| Named::Window { is_high }.print());
                let window = Wide::new(low, high);
                self.source(0).plus(if self.has("to") { window.negated() } else { window })
            }
            "set" | "setp" => {
                let Some(test) = self.test() else { return };
                let low = a.low.compare(test, b.low);
                if bits == 64 && low.constant().is_none() {
                    self.sequence().test(low);
                }
                return self.compared(if bits == 64 { a.compare(test, b) } else { low });
            }
            _ => return,
        };
        self.set(0, value);
    }

    fn extreme(&mut self, a: Wide, b: Wide) -> Wide {
        let (is_wide, is_min) = (self.source_type.bits == 64, self.base == "min");
        let smaller = if is_min { Print::TRUE } else { Print::ZERO };
        let result = if is_wide {
            a.extreme(b, smaller)
        } else {
            Wide::extend(a.low.extreme(b.low, smaller), false)
        };
        self.sequence().extreme([a, b], result, is_wide, is_min);
        result
    }

    /// `addend` only shapes the steps on the way.
    fn product(&mut self, a: Wide, b: Wide, addend: Wide) -> Wide {
        let (bits, is_high, is_wide) = (self.source_type.bits, self.has("hi"), self.has("wide"));
        let mut sequence = self.sequence();
        match bits {
            64 if is_high => sequence.long_high_product(a, b),
            64 => sequence.long_product(a, b, addend),
            32 if is_high || is_wide => _ = sequence.high_product(a.low, b.low, Print::ZERO),
            32 => _ = sequence.product(a.low, b.low, addend.low),
            _ => {}
        }
        match bits {
            _ if !self.has("hi") => a.times(b),
            64 => {
                let masked = |value: Wide, by: Wide| {
                    value.each(Wide::new(by.high.sign(), by.high.sign()), |a, b| a & b)
                };
                let correction = masked(a, b).plus(masked(b, a)).negated();
                let signed = self.source_type.kind == NumberKind::Signed;
                a.times_high(b).plus(if signed { correction } else { Wide::default() })
            }
            bits => a.times(b).shift_right(Print::of(bits.into()), true),
        }
    }

    fn sum(&mut self, a: Wide, b: Wide, subtracts: bool) {
        let b = if subtracts { b.inverted() } else { b };
        let carry = match self.base.ends_with('c') {
            true => self.read(CARRY, 0) & Print::of(1),
            false => Print::of(subtracts.into()),
        };
        let word = |print| Wide::extend(print, false);
        self.set(0, a.plus(b).plus(word(carry)));
        if self.has("cc") {
            let low = word(a.low).plus(word(b.low)).plus(word(carry));
            let top = if self.source_type.bits == 64 {
                word(a.high).plus(word(b.high)).plus(word(low.high))
            } else {
                low
            };
            self.effect.results.push((CARRY, 0, -top.high));
        }
    }

    /// Finishes a `set` or `setp`, which may fold in another predicate.
    pub fn compared(&mut self, holds: Print) {
        let other = self.source(2).low;
        let folded = |holds: Print| match () {
            () if self.has("and") => holds & other,
            () if self.has("or") => holds | other,
            () if self.has("xor") => holds ^ other,
            () => holds,
        };
        let (yes, no) = (folded(holds), folded(!holds));
        let truth = if self.result_type.kind == NumberKind::Float {
            Print::of(1f32.to_bits())
        } else {
            Print::TRUE
        };
        self.set_word(0, if self.base == "set" { yes.select(truth, Print::ZERO) } else { yes });
        self.set_word(1, no);
    }
}
