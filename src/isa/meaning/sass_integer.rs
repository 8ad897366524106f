//! SASS integer, bit and predicate instructions.

use super::print::Test;
use super::sass::Sass;
use super::wide::Wide;
use super::{Named, Print};
use crate::isa::access::CARRY;
use crate::isa::{Register, RegisterFile};

fn word(print: Print) -> Wide {
    Wide::extend(print, false)
}

impl Sass<'_> {
    pub fn integer(&mut self) {
        if self.has("64") || (self.has("U64") || self.has("S64")) && self.base != "SHF" {
            return self.on_pairs();
        }
        let (a, b, c) = (self.source(0), self.source(1), self.source(2));
        let signed = !self.has("U32");
        let condition = self.condition(0).unwrap_or(Print::TRUE);
        let value = match self.base {
            // Making room on the stack gives the frame that PTX's local variables are in.
            "IADD" | "IADD3" | "IADD32I" | "VIADD"
                if a == Named::Frame.print() && self.first_result() == "R1" =>
            {
                a
            }
            "IADD3" if self.has("RS") => {
                word(a).plus(word(b)).shift_right(Print::of(16), false).low + c
            }
            "IADD3" if self.has("LS") => (a + b).shl(16) + c,
            "IADD" | "IADD3" | "IADD32I" | "VIADD" => {
                return self.sum(self.addend(0).plus(self.addend(1)).plus(self.addend(2)));
            }
            "ISCADD" | "ISCADD32I" | "LEA" => return self.sum(self.scaled().plus(self.addend(1))),
            "IMAD" | "IMAD32I" | "IMUL" | "IMUL32I" => return self.multiply(signed),
            "XMAD" => return self.multiply_halves(),
            "IDP" => (a * b).hashed("dot") + c,
            "SHL" => word(a).shift_left(b.as_shift(32)).low,
            "SHR" => Wide::extend(a, signed).shift_right(b.as_shift(32), signed).low,
            "SHF" => self.funnel(Wide::new(a, c), b),
            "LOP" | "LOP32I" | "LOP3" => {
                let table = self.source(3).constant().unwrap_or(0);
                let value =
                    if self.has("LUT") { a.lookup(b, c, table) } else { self.combine(0, a, b) };
                let is_set = value
                    .compare(if self.has("Z") { Test::Equal } else { Test::NotEqual }, Print::ZERO);
                self.set_predicate(0, is_set);
                value
            }
            "PLOP3" => {
                let [x, y, z] = [0, 1, 2].map(|index| self.condition(index).unwrap_or(Print::TRUE));
                self.set_predicate(0, x.lookup(y, z, a.constant().unwrap_or(0)));
                return self.set_predicate(1, x.lookup(y, z, b.constant().unwrap_or(0)));
            }
            "PSETP" | "PSET" => {
                let [y, z] = [1, 2].map(|index| self.condition(index).unwrap_or(Print::TRUE));
                let holds = self.combine(1, self.combine(0, condition, y), z);
                self.set_predicate(0, holds);
                holds.select(Print::TRUE, Print::ZERO)
            }
            "ISETP" | "ISET" => {
                let Some(test) = self.test() else { return };
                let low = self.condition(1).filter(|_| self.has("EX"));
                return self.compared(
                    low.map_or_else(|| a.compare(test, b), |low| a.compare_high(test, b, low)),
                );
            }
            "R2P" => return self.spread(a),
            "SEL" | "FSEL" => condition.select(self.chosen(0), self.chosen(1)),
            "ICMP" => c.compare(self.test().unwrap_or(Test::Equal), Print::ZERO).select(a, b),
            "IMNMX" | "VIMNMX" | "VIMNMX3" => {
                let sources = &[a, b, c][..if self.base.ends_with('3') { 3 } else { 2 }];
                let extreme = |part: &dyn Fn(Print) -> Print| {
                    sources[1..]
                        .iter()
                        .fold(part(a), |so_far, next| so_far.extreme(part(*next), condition))
                };
                let half =
                    |shift| extreme(&|source| source.shr(shift).extend(16, self.has("S16x2")));
                if self.has("S16x2") || self.has("U16x2") {
                    half(0).pack(half(16))
                } else {
                    extreme(&|source| source)
                }
            }
            "VIADDMNMX" => (a + b).extreme(c, condition),
            "IABS" => a.magnitude(),
            "PRMT" => a.permute(c, b),
            "BFE" | "BFI" if self.has("BREV") => a.map(u32::reverse_bits),
            "BFE" | "BFI" => {
                let (place, length) = (b.extend(8, false), b.shr(8).extend(8, false));
                let field = Wide::extend(a, signed).shift_right(place.as_shift(32), signed).low;
                match (self.base, length.constant()) {
                    ("BFI", _) => word(a).shift_left(place.as_shift(32)).low.lookup(
                        c,
                        place.mask(length),
                        0xe4,
                    ),
                    (_, Some(length)) => field.extend(length, signed),
                    (_, None) => field & Print::ZERO.mask(length),
                }
            }
            "SGXT" => {
                b.constant().map_or_else(|| a & Print::ZERO.mask(b), |bits| a.extend(bits, signed))
            }
            "BMSK" => a.mask(b),
            "POPC" => a.map(u32::count_ones),
            "BREV" => a.map(u32::reverse_bits),
            "FLO" if self.has("SH") => Print::of(31) - a.hashed("highest"),
            "FLO" => a.hashed("highest"),
            _ => return,
        };
        self.set(value);
    }

    /// From sm_100, some instructions work on whole pairs.
    fn on_pairs(&mut self) {
        let (a, b) = (self.pair(0), self.pair(1));
        let condition = self.condition(0).unwrap_or(Print::TRUE);
        match (self.base, self.test()) {
            ("IADD" | "IADD3", _) => self.set_pair(a.plus(b).plus(self.pair(2))),
            ("SEL", _) => self.set_pair(a.each(b, |a, b| condition.select(a, b))),
            ("IMNMX" | "VIMNMX", _) => self.set_pair(a.extreme(b, condition)),
            ("ISETP", Some(test)) => self.compared(a.compare(test, b)),
            _ => {}
        }
    }

    /// Applies the instruction's `nth` boolean modifier.
    fn combine(&self, nth: usize, a: Print, b: Print) -> Print {
        let mut results = self.modifiers.iter().filter_map(|each| match *each {
            "AND" => Some(a & b),
            "OR" => Some(a | b),
            "XOR" => Some(a ^ b),
            "PASS_B" => Some(b),
            _ => None,
        });
        results.nth(nth).unwrap_or(a)
    }

    /// Finishes a comparison, which folds in another predicate.
    pub fn compared(&mut self, holds: Print) {
        let other = self.condition(0).unwrap_or(Print::TRUE);
        let truth = if self.has("BF") { Print::of(1f32.to_bits()) } else { Print::TRUE };
        self.set(self.combine(0, holds, other).select(truth, Print::ZERO));
        self.set_predicate(0, self.combine(0, holds, other));
        self.set_predicate(1, self.combine(0, !holds, other));
        // The comparison itself identifies the instruction, however the logic around it was rearranged.
        self.effect.marks.extend(other.constant().is_none().then_some(holds));
    }

    /// `R2P` sets each predicate from one bit.
    fn spread(&mut self, value: Print) {
        let byte = self
            .sources
            .first()
            .and_then(|first| self.text(first).split_once(".B")?.1.get(..1)?.parse().ok());
        for bit in 0..7 {
            let is_set = (value & Print::of(1u32.unbounded_shl(bit + 8 * byte.unwrap_or(0u32))))
                .compare(Test::NotEqual, Print::ZERO);
            self.effect.results.push((Register::new(RegisterFile::Predicate, bit), 0, is_set));
        }
    }

    /// A source as the adder sees it: negation is inversion plus a one that may carry, and in the
    /// upper word of a sum the carry brings that one.
    fn addend(&self, index: usize) -> Wide {
        match self.sources.get(index) {
            Some(operand) if operand.negated => {
                word(!self.word(operand, 0)).plus(Wide::of((!self.has("X")).into()))
            }
            _ => word(self.source(index)),
        }
    }

    fn carries_in(&self) -> Wide {
        let bit = |carry: Print| carry & Print::of(1);
        word(match self.conditions.len() {
            _ if !self.has("X") => Print::ZERO,
            0 => bit(self.read(CARRY)),
            count => (0..count)
                .filter_map(|index| self.condition(index))
                .fold(Print::ZERO, |sum, each| sum + bit(each)),
        })
    }

    /// Writes a word of a sum, and its carries out.
    fn sum(&mut self, total: Wide) {
        let total = total.plus(self.carries_in());
        let reaches =
            |least: u32| total.high.map(|carries| if carries >= least { u32::MAX } else { 0 });
        self.set(total.low);
        self.set_predicate(0, reaches(1));
        self.set_predicate(1, reaches(2));
        self.effect.results.push((CARRY, 0, reaches(1)));
    }

    /// The shifted source of `LEA`.
    fn scaled(&self) -> Wide {
        let Some(first) = self.sources.first() else { return Wide::default() };
        let shift =
            if self.sources.len() > 2 { self.source(self.sources.len() - 1) } else { Print::ZERO };
        let low = self.word(first, 0);
        let high = if self.has("SX32") {
            low.sign()
        } else if self.sources.len() > 3 {
            self.source(2)
        } else {
            Print::ZERO
        };
        let shifted = Wide::new(low, high).shift_left(shift);
        let part = if self.has("HI") { shifted.high } else { shifted.low };
        match first.negated || first.inverted {
            true => word(!part).plus(Wide::of((first.negated && !self.has("X")).into())),
            false => word(part),
        }
    }

    fn multiply(&mut self, signed: bool) {
        let product =
            Wide::extend(self.source(0), signed).times(Wide::extend(self.source(1), signed));
        let (is_wide, is_high) = (self.has("WIDE"), self.has("HI"));
        if !(is_wide || is_high && self.is_volta_or_later()) {
            return self
                .sum(word(if is_high { product.high } else { product.low }).plus(self.addend(2)));
        }
        let addend = self.pair(2);
        let low = word(product.low).plus(word(addend.low)).plus(self.carries_in());
        let high = word(product.high).plus(word(addend.high)).plus(word(low.high));
        self.set_predicate(0, -high.high);
        if is_wide { self.set_pair(Wide::new(low.low, high.low)) } else { self.set(high.low) }
    }

    /// Maxwell and Pascal build products from 16-bit halves.
    fn multiply_halves(&mut self) {
        let mut types = self.modifiers.iter().filter(|each| each.ends_with("16"));
        let [a, b] = [0, 1].map(|index| {
            let is_high =
                self.sources.get(index).is_some_and(|each| self.text(each).contains(".H1"));
            self.source(index)
                .shr(if is_high { 16 } else { 0 })
                .extend(16, types.next() == Some(&"S16"))
        });
        let (whole, c) = (self.source(1), self.source(2));
        let addend = match () {
            () if self.has("CLO") => c.extend(16, false),
            () if self.has("CHI") => c.shr(16),
            () if self.has("CBCC") => c + whole.shl(16),
            () if self.has("CSFU") => {
                let borrow = |own: Print, other: Print| {
                    own.sign().zip(other, |sign, other| if other == 0 { 0 } else { sign << 16 })
                };
                c + borrow(a, b) + borrow(b, a)
            }
            () => c,
        };
        let product = (a * b).shl(if self.has("PSL") { 16 } else { 0 });
        if self.has("MRG") {
            self.set((product + addend).pack(whole))
        } else {
            self.sum(word(product).plus(word(addend)))
        }
    }

    fn funnel(&self, pair: Wide, amount: Print) -> Print {
        let width = if self.has("U64") || self.has("S64") { 64 } else { 32 };
        let amount =
            if self.has("W") { amount & Print::of(width - 1) } else { amount.as_shift(width) };
        let (shifted, gives_high) = match self.has("L") {
            true => (pair.shift_left(amount), self.has("HI") || !self.is_volta_or_later()),
            false => (pair.shift_right(amount, self.has("S32") || self.has("S64")), self.has("HI")),
        };
        if gives_high { shifted.high } else { shifted.low }
    }
}
