//! SASS operands, moves, memory and warp instructions.

use smallvec::SmallVec;

use super::{Domain, Machine, MemoryAccess, Outcome, Pair, Written};
use crate::isa::widths::{Slot, Spans};
use crate::isa::{
    Address, Class, Function, Instruction, Op, Opcode, Operand, OperandKind, Register, Space,
    Special, result_count,
};

/// One SASS instruction on its way through a machine.
pub(crate) struct Sass<'a, M: Machine> {
    pub(super) function: &'a Function,
    pub(super) machine: &'a M,
    spans: Spans<'a>,
    pub opcode: &'a Opcode,
    pub(super) operands: &'a [Operand],
    pub results: &'a [Operand],
    /// The sources that are no predicates, and those that are.
    pub sources: SmallVec<[&'a Operand; 5]>,
    pub(super) conditions: SmallVec<[&'a Operand; 5]>,
    pub outcome: Outcome<M::Word>,
}

impl<'a, D: Domain, M: Machine<Word = D>> Sass<'a, M> {
    #[inline]
    pub(crate) fn new(
        function: &'a Function,
        instruction: &'a Instruction,
        machine: &'a M,
    ) -> Self {
        let operands = function.operands(instruction);
        let (results, rest) = operands.split_at(result_count(function, instruction));
        let (mut conditions, mut sources) = (SmallVec::new(), SmallVec::new());
        for operand in rest {
            if operand.is_predicate() { conditions.push(operand) } else { sources.push(operand) }
        }
        Sass {
            function,
            machine,
            spans: Spans::of(function, instruction),
            opcode: &instruction.opcode,
            operands,
            results,
            sources,
            conditions,
            outcome: Outcome::new(instruction),
        }
    }

    pub(crate) fn execute(&mut self) {
        match self.opcode.op {
            Op::Move => self.copy(),
            Op::Load | Op::LoadMatrix => self.load(),
            Op::Store | Op::StoreMatrix => self.store(),
            Op::Atomic => self.access(0, self.opcode.space),
            Op::AsyncCopy => {
                self.access(0, Some(Space::Shared));
                self.access(1, Some(Space::Global));
            }
            Op::Shuffle | Op::Vote | Op::Match | Op::WarpReduce | Op::Elect => self.across_warp(),
            _ => match self.opcode.record.class {
                Class::Fp16 | Class::Fp32 | Class::Fp64 | Class::SpecialFunction => self.float(),
                Class::Convert => self.convert(),
                Class::Integer | Class::Predicate | Class::Move => self.integer(),
                _ => {}
            },
        }
    }

    pub(crate) fn read(&self, register: Register) -> D {
        if !register.is_fixed() {
            self.machine.register(register, 0)
        } else if register.is_predicate() {
            D::TRUE
        } else {
            D::ZERO
        }
    }

    /// One word of an operand, before its signs.
    pub(crate) fn word(&self, operand: &Operand, word: usize) -> D {
        let text = || self.function.str(operand.span);
        let of_pair = |pair: Pair<D>| if word == 0 { pair.low } else { pair.high };
        match operand.kind {
            OperandKind::Register(register) => self.read(register.plus(word as u32)),
            OperandKind::Integer(value) => of_pair(Pair::of(value as u64)),
            OperandKind::Float(value) if value.is_nan() => self.machine.hidden(text()),
            OperandKind::Float(value) => D::of((value as f32).to_bits()),
            OperandKind::Constant { bank, address } => {
                self.machine.constant(bank, self.sum_of(address, 0), word)
            }
            OperandKind::Memory(address) => self.sum_of(address, operand.suffixes.shift),
            OperandKind::Special(Special::Zero) => D::ZERO,
            OperandKind::Special(special) => of_pair(self.machine.special(special, text())),
            OperandKind::Symbol | OperandKind::Other => self.machine.hidden(text()),
        }
    }

    /// The low word of an address.
    fn sum_of(&self, address: Address, shift: u8) -> D {
        let mut sum = D::of(address.offset as u32);
        if let Some(base) = address.base {
            sum = sum + self.read(base).shl(shift.into());
        }
        if let Some(uniform) = address.uniform {
            sum = sum + self.read(uniform);
        }
        sum
    }

    fn address(&self, source: usize) -> Option<Pair<D>> {
        let operand = *self.sources.get(source)?;
        let address = operand.address()?;
        let index = self.operands.iter().position(|each| each.span == operand.span)?;
        let [base_words, uniform_words, _] = self.spans.address(index, address);
        if base_words < 2 && uniform_words < 2 {
            return Some(Pair::unsigned(self.word(operand, 0)));
        }
        let mut sum = None;
        if address.offset != 0 {
            sum = Some(Pair::of(address.offset as u64));
        }
        for (register, words) in [(address.base, base_words), (address.uniform, uniform_words)] {
            if let Some(register) = register {
                let high = if words > 1 { self.read(register.plus(1)) } else { D::ZERO };
                let term = Pair::new(self.read(register), high);
                sum = Some(sum.map_or(term, |sum| sum.plus(term)));
            }
        }
        Some(sum.unwrap_or(Pair::ZERO))
    }

    /// An integer source with its signs applied.
    pub(crate) fn source(&self, index: usize) -> D {
        let Some(operand) = self.sources.get(index) else { return D::ZERO };
        let value = self.word(operand, 0);
        let value = if operand.absolute { value.magnitude() } else { value };
        if operand.inverted {
            !value
        } else if operand.negated {
            -value
        } else {
            value
        }
    }

    pub(super) fn pair(&self, index: usize) -> Pair<D> {
        let Some(operand) = self.sources.get(index) else { return Pair::ZERO };
        let value = Pair::new(self.word(operand, 0), self.word(operand, 1));
        if operand.inverted {
            value.inverted()
        } else if operand.negated {
            value.negated()
        } else {
            value
        }
    }

    pub(super) fn predicate(&self, operand: &Operand) -> D {
        let value = self.word(operand, 0);
        if operand.inverted { !value } else { value }
    }

    pub(crate) fn condition(&self, index: usize) -> Option<D> {
        Some(self.predicate(self.conditions.get(index)?))
    }

    /// The registers of the results that are no predicates, in order.
    pub(crate) fn result_registers(&self) -> SmallVec<[Register; 8]> {
        let mut registers = SmallVec::new();
        for (slot, operand) in self.results.iter().filter(|each| !each.is_predicate()).enumerate() {
            if let Some(first) = operand.register() {
                let count = self.spans.register(operand, Slot::Result(slot));
                registers.extend((0..count).map(|word| first.plus(word.into())));
            }
        }
        registers
    }

    pub(crate) fn write(&mut self, register: Register, value: D) {
        if !register.is_fixed() {
            self.outcome.results.push(Written { register, word: 0, value });
        }
    }

    pub(crate) fn set(&mut self, value: D) {
        let result = self.results.iter().find(|each| !each.is_predicate());
        if let Some(register) = result.and_then(Operand::register) {
            self.write(register, value);
        }
    }

    /// A result of one register takes the lower word.
    pub(crate) fn set_pair(&mut self, value: Pair<D>) {
        for (register, word) in self.result_registers().into_iter().zip([value.low, value.high]) {
            self.write(register, word);
        }
    }

    pub(crate) fn set_predicate(&mut self, index: usize, value: D) {
        let result = self.results.iter().filter(|each| each.is_predicate()).nth(index);
        if let Some(register) = result.and_then(Operand::register) {
            self.write(register, value);
        }
    }

    fn copy(&mut self) {
        let Some(source) = self.sources.first().copied() else { return };
        for (word, register) in self.result_registers().into_iter().enumerate() {
            self.write(register, self.word(source, word));
        }
    }

    fn access(&mut self, source: usize, space: Option<Space>) {
        let Some(address) = self.address(source) else { return };
        let (space, bytes) = (space.unwrap_or(Space::Generic), self.opcode.access_bytes());
        self.outcome.accesses.push(MemoryAccess { space, address, bytes, stored: SmallVec::new() });
    }

    /// The bits of each register that a load or store uses.
    fn word_bits(&mut self) -> u32 {
        // Which thread gets which word of a matrix is not modelled.
        self.outcome.is_exact &= matches!(self.opcode.op, Op::Load | Op::Store);
        (8 * self.opcode.access_bytes()).min(32)
    }

    fn load(&mut self) {
        let Some(source) = self.sources.first().copied() else { return };
        self.access(0, self.opcode.space);
        let bits = self.word_bits();
        let signed = self.opcode.first_type().is_some_and(|number| number.is_signed());
        let mut registers = self.result_registers();
        if registers.len() == 8 {
            // Of two quads, the second takes the lower addresses.
            registers.rotate_left(4);
        }
        for (word, register) in registers.into_iter().enumerate() {
            let value = match self.outcome.accesses.first() {
                Some(access) => self.machine.load(access.space, access.address, 4 * word as u32),
                None => self.word(source, word),
            };
            self.write(register, value.extend(bits, signed));
        }
    }

    fn store(&mut self) {
        self.access(0, self.opcode.space);
        let bits = self.word_bits();
        let mut words = SmallVec::new();
        for (slot, data) in self.sources.iter().enumerate().skip(1) {
            for word in 0..self.spans.register(data, Slot::Source(slot)) {
                words.push(self.word(data, word.into()).extend(bits, false));
            }
        }
        // `RZ` stands for as many zeros as are stored.
        words.resize(self.opcode.access_bytes().div_ceil(4).min(8) as usize, D::ZERO);
        if let Some(access) = self.outcome.accesses.first_mut() {
            access.stored = words;
        }
    }

    fn across_warp(&mut self) {
        let (machine, opcode) = (self.machine, self.opcode);
        let [value, predicate] = match opcode.op {
            Op::Shuffle => machine.shuffle(opcode, [0, 1, 2].map(|index| self.source(index))),
            Op::Vote => {
                let holds = self.condition(0).unwrap_or(D::TRUE);
                [machine.ballot(holds), machine.vote(opcode, holds)]
            }
            Op::Match if opcode.access_bytes() == 8 => machine.matching(opcode, self.pair(0)),
            Op::Match => machine.matching(opcode, Pair::unsigned(self.source(0))),
            Op::WarpReduce => {
                self.outcome.is_exact &= opcode.types().all(|each| each.float_format().is_none());
                [machine.reduce(opcode, self.source(0)), D::ZERO]
            }
            _ => machine.elect(),
        };
        self.set(value);
        self.set_predicate(0, predicate);
    }
}
