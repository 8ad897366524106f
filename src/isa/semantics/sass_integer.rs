//! SASS integer, bit and predicate instructions.

use super::{Domain, Machine, Pair, Sass};
use crate::isa::access::selected_predicates;
use crate::isa::{CARRY, Class, Flag, Logic, NumberType, Op, Operand, Part, Relation};

impl<D: Domain, M: Machine<Word = D>> Sass<'_, M> {
    /// Without a type modifier, integers are signed.
    fn integer_type(&self) -> NumberType {
        self.opcode.first_type().unwrap_or(NumberType::S32)
    }

    /// From sm_100, some instructions work on whole pairs.
    fn works_on_pairs(&self) -> bool {
        self.opcode.access_bytes() == 8 && self.opcode.op != Op::FunnelShift
    }

    pub(super) fn integer(&mut self) {
        if self.opcode.record.class == Class::Predicate {
            return self.on_predicates();
        }
        if self.works_on_pairs() {
            return self.on_pairs();
        }
        let (opcode, number) = (self.opcode, self.integer_type());
        let signed = number.is_signed();
        let condition = self.condition(0).unwrap_or(D::TRUE);
        let (a, b, c) = (self.source(0), self.source(1), self.source(2));
        let min_max = |a: D, b: D| a.min_max(b, signed, condition);
        let relu = |value: D| {
            if opcode.has(Flag::Relu) { value.min_max(D::ZERO, true, D::ZERO) } else { value }
        };
        let value = match opcode.op {
            Op::Add => return self.add([a, b, c]),
            Op::Subtract => a - b,
            Op::ShiftAdd => return self.sum(&[self.shifted_source(), self.addend(1)]),
            Op::MultiplyAdd => return self.multiply(a, b),
            Op::MultiplyHalves => return self.multiply_halves(),
            Op::DotProduct => {
                let signs = [signed, opcode.types().next_back().is_none_or(NumberType::is_signed)];
                let own_bits = if opcode.has(Flag::HalvesByBytes) { 16 } else { 8 };
                a.dot_product(own_bits, if opcode.has(Flag::High) { b.shr(16) } else { b }, signs)
                    + c
            }
            Op::Absolute => a.magnitude(),
            Op::AbsoluteDifference => a.compare(Relation::Less, signed, b).select(b - a, a - b) + c,
            Op::MinMax if self.sources.len() > 2 => {
                D::each_element([a, b, c], number, |[a, b, c]| relu(min_max(min_max(a, b), c)))
            }
            Op::MinMax => D::each_element([a, b], number, |[a, b]| relu(min_max(a, b))),
            Op::AddMinMax => D::each_element([a, b, c], number, |[a, b, c]| {
                relu(min_max((a + b).extend(number.element_bits.into(), signed), c))
            }),
            Op::Compare if number.elements > 1 => return,
            Op::Compare => return self.compare(),
            Op::Select => condition.select(self.chosen(0), self.chosen(1)),
            Op::SelectByTest => {
                let Some(comparison) = opcode.comparison else { return };
                c.compare(comparison.relation, signed, D::ZERO).select(a, b)
            }
            Op::PackPredicates => return self.pack_predicates(),
            Op::UnpackPredicates => return self.unpack_predicates(a),
            _ => return self.bitwise([a, b, c]),
        };
        self.set(value);
    }

    fn bitwise(&mut self, [a, b, c]: [D; 3]) {
        let (opcode, signed) = (self.opcode, self.integer_type().is_signed());
        let (place, length) = (b.extend(8, false), b.shr(8).extend(8, false));
        let value = match opcode.op {
            Op::Logic => return self.tested(a.join(opcode.logic[0].unwrap_or(Logic::And), b)),
            Op::TruthTable => {
                let Some(table) = self.source(3).constant() else { return };
                return self.tested(a.truth_table(b, c, table));
            }
            Op::ShiftLeft => Pair::unsigned(a).shift_left(self.count(b, 32)).low,
            Op::ShiftRight => Pair::extend(a, signed).shift_right(self.count(b, 32), signed).low,
            Op::FunnelShift => self.funnel_shift(Pair::new(a, c), b),
            Op::Permute => a.permute(c, b),
            Op::ExtractBits => {
                let whole = if opcode.has(Flag::Reversed) { a.map(u32::reverse_bits) } else { a };
                let field = Pair::extend(whole, signed).shift_right(place.clamp_count(32), signed);
                field.low.extend_by(length, signed)
            }
            Op::InsertBits => {
                let field = Pair::unsigned(a).shift_left(place.clamp_count(32)).low;
                place.mask(length).blend(field, c)
            }
            Op::Extend => a.extend_by(self.count(b, 32), signed),
            Op::BitMask => self.count(a, 32).mask(self.count(b, 32)),
            Op::CountOnes => a.map(u32::count_ones),
            Op::ReverseBits => a.map(u32::reverse_bits),
            Op::HighestBit => {
                let place = if signed { a ^ a.sign() } else { a }.highest_bit();
                if opcode.has(Flag::FromTop) { place.counted_from(31) } else { place }
            }
            _ => return,
        };
        self.set(value);
    }

    fn on_pairs(&mut self) {
        let (a, b) = (self.pair(0), self.pair(1));
        let (condition, signed) =
            (self.condition(0).unwrap_or(D::TRUE), self.integer_type().is_signed());
        match self.opcode.op {
            Op::Add => {
                let (c, carry) = (self.pair(2), self.carries_in());
                self.set_pair(a.plus(b).plus(c).plus(carry));
            }
            Op::Select => self.set_pair(Pair::select(condition, a, b)),
            Op::MinMax => self.set_pair(a.min_max(b, signed, condition)),
            Op::Compare => self.compare(),
            _ => {}
        }
    }

    fn on_predicates(&mut self) {
        let inputs = &self.operands[self.results.len()..];
        let input = |index: usize| match inputs.get(index) {
            Some(operand) if operand.suffixes.part == Part::Sign => self.word(operand, 0).sign(),
            Some(operand) => self.predicate(operand),
            None => D::TRUE,
        };
        let [a, b, c] = [0, 1, 2].map(input);
        match (self.opcode.op, self.opcode.logic) {
            (Op::TruthTable, _) => {
                for (index, table) in inputs.iter().skip(3).filter_map(Operand::integer).enumerate()
                {
                    self.set_predicate(index, a.truth_table(b, c, table as u32));
                }
            }
            (Op::Logic, [Some(first), second]) => {
                let second = second.unwrap_or(Logic::And);
                let holds = a.join(first, b).join(second, c);
                self.set_predicate(0, holds);
                self.set(holds.select(self.truth(), D::ZERO));
            }
            _ => {}
        }
    }

    fn count(&self, count: D, width: u32) -> D {
        if self.opcode.has(Flag::WrapsCount) {
            count & D::of(width - 1)
        } else {
            count.clamp_count(width)
        }
    }

    /// Writes the result of a bit operation, and whether it is zero.
    fn tested(&mut self, value: D) {
        self.set(value);
        if self.results.len() < 2 {
            return;
        }
        let holds =
            if self.opcode.has(Flag::TestsZero) { value.is_zero() } else { !value.is_zero() };
        let logic = if self.opcode.has(Flag::JoinsByAnd) { Logic::And } else { Logic::Or };
        self.set_predicate(0, self.condition(0).map_or(holds, |other| holds.join(logic, other)));
    }

    /// The answer of an integer comparison, before another predicate is folded in.
    pub(super) fn integer_comparison(&self) -> Option<D> {
        let (relation, signed) =
            (self.opcode.comparison?.relation, self.integer_type().is_signed());
        if self.works_on_pairs() {
            return Some(self.pair(0).compare(relation, signed, self.pair(1)));
        }
        let (a, b) = (self.source(0), self.source(1));
        if !self.opcode.has(Flag::ComparesHigh) {
            return Some(a.compare(relation, signed, b));
        }
        // The listing leaves the lower words' answer out where it is `PT`.
        Some(a.compare_high(relation, signed, b, self.condition(1).unwrap_or(D::TRUE)))
    }

    fn compare(&mut self) {
        // Before sm_70 the lower words' answer is in flags of the condition code that are not modelled.
        self.outcome.is_exact &= !self.opcode.has(Flag::AddsCarry);
        if let Some(holds) = self.integer_comparison() {
            self.compared(holds);
        }
    }

    fn truth(&self) -> D {
        if self.opcode.has(Flag::TrueIsOne) { D::of(1f32.to_bits()) } else { D::TRUE }
    }

    /// Finishes a comparison, which folds in another predicate.
    pub(super) fn compared(&mut self, holds: D) {
        let other = self.condition(0).unwrap_or(D::TRUE);
        let logic = self.opcode.logic[0].unwrap_or(Logic::And);
        self.set(holds.join(logic, other).select(self.truth(), D::ZERO));
        self.set_predicate(0, holds.join(logic, other));
        self.set_predicate(1, (!holds).join(logic, other));
    }

    /// `P2R R0, PR, R1, mask` puts the predicates that the mask selects into the bits of `R1`.
    fn pack_predicates(&mut self) {
        let Some(special) = self.sources.first().and_then(|first| first.special()) else { return };
        let mut word = self.source(1);
        for predicate in selected_predicates(special, self.operands) {
            let bit = D::of(1 << predicate.index);
            word = self.read(predicate).select(word | bit, word & !bit);
        }
        self.set(word);
    }

    fn unpack_predicates(&mut self, word: D) {
        let Some(special) = self.results.first().and_then(Operand::special) else { return };
        let shift = match self.sources.first().map(|first| first.suffixes.part) {
            Some(Part::Byte(byte)) => 8 * u32::from(byte),
            _ => 0,
        };
        for predicate in selected_predicates(special, self.operands) {
            self.write(predicate, !(word & D::of(1 << (predicate.index + shift))).is_zero());
        }
    }

    fn add(&mut self, [a, b, c]: [D; 3]) {
        let (opcode, number) = (self.opcode, self.integer_type());
        let is_negated = |index: usize| self.sources.get(index).is_some_and(|each| each.negated);
        if number.elements > 1 {
            let words =
                [0, 1].map(|index| self.sources.get(index).map_or(D::ZERO, |it| self.word(it, 0)));
            let signed = |index: usize, value: D| if is_negated(index) { -value } else { value };
            let sum = D::each_element(words, number, |[a, b]| signed(0, a) + signed(1, b));
            self.outcome.is_exact &= !opcode.has(Flag::Saturates);
            self.set(sum);
        } else if opcode.has(Flag::Saturates) {
            let whole = |index: usize, value: D| {
                if is_negated(index) {
                    Pair::extend(-value, true).negated()
                } else {
                    Pair::extend(value, true)
                }
            };
            self.set(D::saturate(whole(0, a).plus(whole(1, b)), true, number).low);
        } else if opcode.has(Flag::SumShiftedRight) {
            self.set(
                Pair::unsigned(a).plus(Pair::unsigned(b)).shift_right(D::of(16), false).low + c,
            );
        } else if opcode.has(Flag::SumShiftedLeft) {
            self.set((a + b).shl(16) + c);
        } else {
            self.sum(&[self.addend(0), self.addend(1), self.addend(2)]);
        }
    }

    /// A negation as the adder sees it: an inversion, plus a one that may carry. In the upper word
    /// of a sum the carry brings that one.
    fn negated_addend(&self, value: D) -> Pair<D> {
        Pair::unsigned(!value).plus(Pair::of((!self.opcode.has(Flag::AddsCarry)).into()))
    }

    fn addend(&self, index: usize) -> Pair<D> {
        match self.sources.get(index) {
            Some(operand) if operand.negated => self.negated_addend(self.word(operand, 0)),
            _ => Pair::unsigned(self.source(index)),
        }
    }

    fn carries_in(&self) -> Pair<D> {
        let mut sum = D::ZERO;
        if self.opcode.has(Flag::AddsCarry) {
            if self.conditions.is_empty() {
                sum = self.read(CARRY) & D::of(1);
            }
            for carry in &self.conditions {
                sum = sum + (self.predicate(carry) & D::of(1));
            }
        }
        Pair::unsigned(sum)
    }

    /// Writes a word of a sum, and its carries out.
    fn sum(&mut self, addends: &[Pair<D>]) {
        let gives_carry = |result: &Operand| {
            result.suffixes.sets_carry
                || result.register().is_some_and(|it| it.is_predicate() && !it.is_fixed())
        };
        let mut total = self.carries_in();
        if !self.results.iter().any(gives_carry) {
            return self.set(addends.iter().fold(total.low, |sum, addend| sum + addend.low));
        }
        for addend in addends {
            total = total.plus(*addend);
        }
        self.set(total.low);
        let reaches =
            |least: u32| total.high.map(|carries| if carries >= least { u32::MAX } else { 0 });
        if self.results.len() > 1 {
            self.set_predicate(0, reaches(1));
            self.set_predicate(1, reaches(2));
        }
        if self.results.first().is_some_and(|result| result.suffixes.sets_carry) {
            self.write(CARRY, reaches(1));
        }
    }

    /// The first source of `LEA`, shifted. With `.HI` the third is its upper word.
    fn shifted_source(&self) -> Pair<D> {
        let [first, .., count] = self.sources[..] else { return Pair::ZERO };
        let count = if self.sources.len() > 2 { self.word(count, 0) } else { D::ZERO };
        let low = self.word(first, 0);
        let high = if self.opcode.has(Flag::ExtendsSign) {
            low.sign()
        } else if self.sources.len() > 3 {
            self.source(2)
        } else {
            D::ZERO
        };
        let shifted = Pair::new(low, high).shift_left(count);
        let part = if self.opcode.has(Flag::High) { shifted.high } else { shifted.low };
        if first.negated {
            self.negated_addend(part)
        } else {
            Pair::unsigned(if first.inverted { !part } else { part })
        }
    }

    fn multiply(&mut self, a: D, b: D) {
        let (is_wide, is_high) = (self.opcode.has(Flag::Wide), self.opcode.has(Flag::High));
        self.outcome.is_exact &= !self.opcode.has(Flag::Saturates);
        if !is_wide && !is_high {
            return self.sum(&[Pair::unsigned(a * b), self.addend(2)]);
        }
        let signed = self.integer_type().is_signed();
        let product = Pair::extend(a, signed).times(Pair::extend(b, signed));
        if is_high && !self.function.chip().is_volta_or_later() {
            return self.sum(&[Pair::unsigned(product.high), self.addend(2)]);
        }
        let (addend, word) = (self.pair(2), Pair::unsigned);
        let low = word(product.low).plus(word(addend.low)).plus(self.carries_in());
        let high = word(product.high).plus(word(addend.high)).plus(word(low.high));
        self.set_predicate(0, -high.high);
        if is_wide { self.set_pair(Pair::new(low.low, high.low)) } else { self.set(high.low) }
    }

    /// Maxwell and Pascal build products from 16-bit halves.
    fn multiply_halves(&mut self) {
        let opcode = self.opcode;
        let [a, b] = [0, 1].map(|index| {
            let part = self.sources.get(index).map(|source| source.suffixes.part);
            let shift = if part == Some(Part::Halves([1, 1])) { 16 } else { 0 };
            let signed = opcode.types().nth(index).is_some_and(NumberType::is_signed);
            self.source(index).shr(shift).extend(16, signed)
        });
        let (whole_b, c) = (self.source(1), self.source(2));
        let addend = if opcode.has(Flag::AddsLowHalf) {
            c.extend(16, false)
        } else if opcode.has(Flag::AddsHighHalf) {
            c.shr(16)
        } else if opcode.has(Flag::AddsShiftedSource) {
            c + whole_b.shl(16)
        } else if opcode.has(Flag::AddsSignCorrection) {
            let borrow = |own: D, other: D| {
                own.sign().zip(other, |sign, other| if other == 0 { 0 } else { sign << 16 })
            };
            c + borrow(a, b) + borrow(b, a)
        } else {
            c
        };
        let product = (a * b).shl(if opcode.has(Flag::ProductShifted) { 16 } else { 0 });
        if opcode.has(Flag::MergesSource) {
            self.set((product + addend).pack(whole_b));
        } else {
            self.sum(&[Pair::unsigned(product), Pair::unsigned(addend)]);
        }
    }

    fn funnel_shift(&self, pair: Pair<D>, count: D) -> D {
        let (opcode, number) = (self.opcode, self.opcode.first_type().unwrap_or(NumberType::B32));
        let count = self.count(count, number.bits().clamp(32, 64));
        if opcode.has(Flag::Left) {
            let shifted = pair.shift_left(count);
            let gives_high = opcode.has(Flag::High) || !self.function.chip().is_volta_or_later();
            if gives_high { shifted.high } else { shifted.low }
        } else {
            let shifted = pair.shift_right(count, number.is_signed());
            if opcode.has(Flag::High) { shifted.high } else { shifted.low }
        }
    }
}
