//! PTX operands, moves, memory and warp instructions.

use smallvec::SmallVec;

use super::{Domain, Machine, MemoryAccess, Outcome, Pair, Written};
use crate::isa::{
    Address, Class, Flag, Function, Instruction, NumberType, Op, Opcode, Operand, OperandKind,
    Space, Special, result_count,
};

/// One PTX instruction on its way through a machine.
pub(crate) struct Ptx<'a, M: Machine> {
    function: &'a Function,
    pub(super) machine: &'a M,
    pub opcode: &'a Opcode,
    /// The first type modifier and the second, which differ in a conversion.
    pub result_type: NumberType,
    pub source_type: NumberType,
    pub results: &'a [Operand],
    pub sources: &'a [Operand],
    pub outcome: Outcome<M::Word>,
}

impl<'a, D: Domain, M: Machine<Word = D>> Ptx<'a, M> {
    pub(crate) fn new(
        function: &'a Function,
        instruction: &'a Instruction,
        machine: &'a M,
    ) -> Self {
        let opcode = &instruction.opcode;
        let result_type = opcode.first_type().unwrap_or(NumberType::B32);
        let source_type = opcode.types().nth(1).unwrap_or(result_type);
        let (results, sources) =
            function.operands(instruction).split_at(result_count(function, instruction));
        let outcome = Outcome::new(instruction);
        Ptx { function, machine, opcode, result_type, source_type, results, sources, outcome }
    }

    pub(crate) fn execute(&mut self) {
        match self.opcode.op {
            Op::Move => self.copy(),
            Op::Load | Op::LoadMatrix | Op::LoadFragment => self.load(),
            Op::Store | Op::StoreMatrix | Op::StoreFragment => self.store(),
            Op::Atomic => self.access(0, self.opcode.space, self.opcode.access_bytes()),
            Op::AsyncCopy => {
                let bytes = self.source(2).low.constant().unwrap_or(0);
                self.access(0, Some(Space::Shared), bytes);
                self.access(1, Some(Space::Global), bytes);
            }
            Op::Shuffle | Op::Vote | Op::ActiveMask | Op::Match | Op::WarpReduce | Op::Elect => {
                self.across_warp();
            }
            Op::Convert => self.convert(),
            _ => match self.opcode.class {
                Class::Fp16 | Class::Fp32 | Class::Fp64 | Class::SpecialFunction => self.float(),
                _ => self.integer(),
            },
        }
    }

    fn bits(&self, operand: &Operand) -> u32 {
        let index = operand.register().map(|register| register.index as usize);
        match index.and_then(|index| self.function.registers.get(index)) {
            Some(register) => register.bits.into(),
            None => self.source_type.bits(),
        }
    }

    pub(crate) fn value(&self, operand: &Operand) -> Pair<D> {
        let text = || self.function.str(operand.span);
        match operand.kind {
            OperandKind::Register(register) => {
                let is_pair = self.bits(operand) > 32;
                let high = if is_pair { self.machine.register(register, 1) } else { D::ZERO };
                let value = Pair::new(self.machine.register(register, 0), high);
                if operand.inverted { value.inverted() } else { value }
            }
            OperandKind::Integer(value) if self.source_type.bits() == 1 => {
                Pair::of(if value == 0 { 0 } else { u64::MAX })
            }
            OperandKind::Integer(value) => Pair::of(value as u64),
            OperandKind::Float(value) if self.source_type.bits() == 64 => Pair::of(value.to_bits()),
            OperandKind::Float(value) => Pair::of((value as f32).to_bits().into()),
            OperandKind::Special(Special::WarpSize) => Pair::of(32),
            OperandKind::Special(special) => self.machine.special(special, text()),
            OperandKind::Memory(address) => self.address(address),
            _ => self.machine.variable(text(), self.source_type.bits() == 32),
        }
    }

    pub(crate) fn source(&self, index: usize) -> Pair<D> {
        self.sources.get(index).map_or(Pair::ZERO, |operand| self.value(operand))
    }

    /// A source that is a predicate, which may be written as a number.
    pub(crate) fn condition(&self, index: usize) -> D {
        match self.sources.get(index).and_then(Operand::integer) {
            Some(0) => D::ZERO,
            Some(_) => D::TRUE,
            None => self.source(index).low,
        }
    }

    /// A source extended to 64 bits as its type says.
    pub(crate) fn extended(&self, index: usize) -> Pair<D> {
        let (value, signed) = (self.source(index), self.source_type.is_signed());
        match self.source_type.bits() {
            1 | 64.. => value,
            bits => Pair::extend(value.low.extend(bits, signed), signed),
        }
    }

    /// Narrow registers hold their value zero-extended.
    pub(crate) fn set(&mut self, index: usize, value: Pair<D>) {
        let Some(operand) = self.results.get(index) else { return };
        let Some(register) = operand.register() else { return };
        let bits = self.bits(operand);
        let low = if matches!(bits, 8 | 16) { value.low.extend(bits, false) } else { value.low };
        self.outcome.results.push(Written { register, word: 0, value: low });
        if bits > 32 {
            self.outcome.results.push(Written { register, word: 1, value: value.high });
        }
        // A 128-bit register has words that are not followed.
        self.outcome.is_exact &= bits <= 64;
    }

    pub(crate) fn set_word(&mut self, index: usize, value: D) {
        self.set(index, Pair::unsigned(value));
    }

    fn address(&self, address: Address) -> Pair<D> {
        let base = match address.base {
            Some(register) => {
                let operand = Operand::new(OperandKind::Register(register), address.symbol, 0);
                self.value(&operand)
            }
            None if address.symbol.is_empty() => Pair::ZERO,
            None => {
                let is_shared = self.opcode.space == Some(Space::Shared);
                self.machine.variable(self.function.str(address.symbol), is_shared)
            }
        };
        if address.offset == 0 { base } else { base.plus(Pair::of(address.offset as u64)) }
    }

    fn access(&mut self, source: usize, space: Option<Space>, bytes: u32) {
        let (space, address) = (space.unwrap_or(Space::Generic), self.source(source));
        self.outcome.accesses.push(MemoryAccess { space, address, bytes, stored: SmallVec::new() });
    }

    /// With braces, `mov` packs and unpacks.
    fn copy(&mut self) {
        let parts = self.sources.len().max(self.results.len()).max(1) as u32;
        let width = self.result_type.bits() / parts;
        self.outcome.is_exact &= self.result_type.bits() <= 64 && self.opcode.count.is_none();
        if parts == 1 {
            return self.set(0, self.source(0));
        }
        let place = |index: usize| D::of(index as u32 * width);
        let mut whole = self.source(0);
        if self.sources.len() == 2 && width == 32 {
            whole.high = self.source(1).low;
        } else if self.sources.len() > 1 {
            whole = Pair::ZERO;
            for index in 0..self.sources.len() {
                let part = Pair::unsigned(self.source(index).low.extend(width, false));
                whole = whole.each(part.shift_left(place(index)), |a, b| a | b);
            }
        }
        for index in 0..self.results.len() {
            match (index, width) {
                (0, _) => self.set(0, whole),
                (1, 32) => self.set_word(1, whole.high),
                _ => self.set(index, whole.shift_right(place(index), false)),
            }
        }
    }

    /// The bits of each register of a load or store. Which thread gets which word of a matrix is
    /// not modelled.
    fn element_bits(&mut self) -> u32 {
        if matches!(self.opcode.op, Op::Load | Op::Store) {
            return self.result_type.bits();
        }
        self.outcome.is_exact = false;
        32
    }

    fn load(&mut self) {
        if self.sources.first().and_then(Operand::address).is_none() {
            return;
        }
        self.access(0, self.opcode.space, self.opcode.access_bytes());
        let MemoryAccess { space, address, .. } = self.outcome.accesses[0];
        let (bits, signed) = (self.element_bits(), self.result_type.is_signed());
        for index in 0..self.results.len() {
            let byte = index as u32 * bits / 8;
            let low = self.machine.load(space, address, byte);
            if bits >= 64 {
                self.set(index, Pair::new(low, self.machine.load(space, address, byte + 4)));
            } else {
                self.set(index, Pair::extend(low.extend(bits, signed), signed));
            }
        }
    }

    fn store(&mut self) {
        self.access(0, self.opcode.space, self.opcode.access_bytes());
        let bits = self.element_bits();
        self.outcome.is_exact &= bits <= 64;
        let mut words = SmallVec::<[D; 4]>::new();
        let data = self.sources.iter().filter(|operand| operand.position == 1);
        for (index, operand) in (0u32..).zip(data) {
            let (value, place) = (self.value(operand), index.wrapping_mul(bits) % 32);
            let low = value.low.extend(bits, false).shl(place);
            match words.last_mut() {
                Some(word) if place > 0 => *word = *word | low,
                _ => words.push(low),
            }
            if bits >= 64 {
                words.push(value.high);
            }
        }
        self.outcome.accesses[0].stored = words.into_iter().collect();
    }

    fn across_warp(&mut self) {
        let (machine, opcode) = (self.machine, self.opcode);
        let [value, predicate] = match opcode.op {
            Op::Shuffle => machine.shuffle(opcode, [0, 1, 2].map(|index| self.source(index).low)),
            Op::Vote if opcode.has(Flag::Ballot) => [machine.ballot(self.condition(0)), D::ZERO],
            Op::Vote => [machine.vote(opcode, self.condition(0)), D::ZERO],
            Op::Match => machine.matching(opcode, self.extended(0)),
            Op::WarpReduce => [machine.reduce(opcode, self.source(0).low), D::ZERO],
            Op::Elect => machine.elect(),
            _ => [machine.ballot(D::TRUE), D::ZERO],
        };
        self.outcome.is_exact &=
            opcode.op != Op::WarpReduce || self.source_type.float_format().is_none();
        self.set_word(0, value);
        self.set_word(1, predicate);
    }
}
