//! SASS operands, moves, memory and warp instructions.

use std::cell::Cell;

use smallvec::SmallVec;

use super::names::{CONSTANTS, special_in_ptx};
use super::print::Test;
use super::wide::Wide;
use super::{Effect, Kind, Machine, Named, Print, memory};
use crate::isa::{
    Address, BankSlot, Class, ConstantLayout, Function, Instruction, Operand, OperandKind,
    Register, accesses, result_count,
};

pub(super) struct Sass<'a> {
    function: &'a Function,
    instruction: &'a Instruction,
    machine: &'a Machine<'a>,
    pub base: &'a str,
    pub modifiers: SmallVec<[&'a str; 6]>,
    results: &'a [Operand],
    /// The sources that are no predicates, and those that are.
    pub sources: SmallVec<[&'a Operand; 5]>,
    pub conditions: SmallVec<[&'a Operand; 3]>,
    given: Cell<Option<Print>>,
    is_blind: Cell<bool>,
    hidden: Cell<Option<(u8, u32)>>,
    pub effect: Effect,
}

/// The opcode that does the same work on ordinary registers.
pub(super) fn without_uniform(base: &str) -> &str {
    match base {
        "VOTEU" => "VOTE",
        "S2UR" => "S2R",
        _ if ["UT", "UBL", "UCG"].iter().any(|start| base.starts_with(start)) => base,
        _ => base.strip_prefix('U').unwrap_or(base),
    }
}

pub fn effect(
    function: &Function,
    instruction: &Instruction,
    kind: Kind,
    machine: &Machine,
) -> Effect {
    let (results, sources) =
        function.operands(instruction).split_at(result_count(function, instruction));
    let mut sass = Sass {
        function,
        instruction,
        machine,
        base: without_uniform(function.base(instruction)),
        modifiers: function.modifiers(instruction).collect(),
        results,
        sources: sources.iter().filter(|each| !each.is_predicate()).collect(),
        conditions: sources.iter().filter(|each| each.is_predicate()).collect(),
        given: Cell::new(None),
        is_blind: Cell::new(false),
        hidden: Cell::new(None),
        effect: Effect::default(),
    };
    match (kind, instruction.opcode.class) {
        (_, Class::Fp16 | Class::Fp32 | Class::Fp64 | Class::SpecialFunction) => sass.real(),
        (Kind::Copy | Kind::Special, _) => sass.copy(),
        (Kind::Constant | Kind::Load(_), _) => sass.load(),
        (Kind::Store(_) | Kind::Atomic | Kind::AsyncCopy | Kind::MemoryBarrier, _) => sass.access(),
        (Kind::Shuffle(_) | Kind::Vote, _) => sass.warp(),
        (Kind::Tensor, _) => sass.tensor(),
        (Kind::Convert, _) => sass.convert(),
        (Kind::Branch | Kind::Exit | Kind::Call, _) => sass.branch(),
        _ => sass.integer(),
    }
    Effect {
        hidden: sass.hidden.get(),
        given: sass.given.get(),
        is_blind: sass.is_blind.get(),
        ..sass.effect
    }
}

impl<'a> Sass<'a> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn text(&self, operand: &Operand) -> &'a str {
        self.function.str(operand.span)
    }

    pub fn test(&self) -> Option<Test> {
        self.modifiers.iter().find_map(|name| Test::named(name))
    }

    pub fn is_volta_or_later(&self) -> bool {
        self.function.arch.is_none_or(|arch| arch.number >= 70)
    }

    pub fn read(&self, register: Register) -> Print {
        match register.is_fixed() {
            true if register.is_predicate() => Print::TRUE,
            true => Print::ZERO,
            false => (self.machine.read)(register, 0),
        }
    }

    /// One word of an operand, before its signs.
    pub fn word(&self, operand: &Operand, word: usize) -> Print {
        match operand.kind {
            OperandKind::Register(register) => self.read(register.plus(word as u32)),
            OperandKind::Integer(value) => Print::of((value >> (32 * word.min(1))) as u32),
            OperandKind::Float(value) => Print::of((value as f32).to_bits()),
            OperandKind::Constant { bank, address } => {
                let value = self.constant(bank, address, word);
                self.given.set(self.given.get().or(Some(value)));
                value
            }
            OperandKind::Memory(address) => self.address(operand, address),
            OperandKind::Special if self.text(operand) == "SRZ" || word > 0 => Print::ZERO,
            OperandKind::Special => {
                self.machine.symbols.special(&special_in_ptx(self.text(operand)))
            }
            OperandKind::Symbol | OperandKind::Other => {
                self.is_blind.set(true);
                Print::ZERO.hashed(self.text(operand))
            }
        }
    }

    fn constant(&self, bank: u8, address: Address, word: usize) -> Print {
        let place = self.register_sum(address) + Print::of(address.offset as u32);
        let offset = place.constant().map(|start| start.wrapping_add(4 * word as u32));
        let layout = self.machine.bank.filter(|_| bank == 0);
        let axis = |names: [&str; 3], axis: u8| Named::Special(names[usize::from(axis)]).print();
        match layout.zip(offset).map(|(layout, offset)| layout.slot(offset)) {
            Some(Some(BankSlot::Parameter(byte))) => Named::Parameter(byte).print(),
            Some(Some(BankSlot::BlockDim(which))) => axis(["ntid.x", "ntid.y", "ntid.z"], which),
            Some(Some(BankSlot::GridDim(which))) => {
                axis(["nctaid.x", "nctaid.y", "nctaid.z"], which)
            }
            Some(Some(BankSlot::StackPointer)) => Named::Frame.print(),
            // What else code reads there is where local and shared memory lie among generic addresses.
            Some(None) => {
                Named::Window { is_high: offset.is_some_and(|offset| offset % 8 == 4) }.print()
            }
            _ if bank == ConstantLayout::BANK && !self.machine.symbols.constants.is_empty() => {
                memory(place + CONSTANTS, word)
            }
            _ => {
                self.hidden.set(place.constant().map(|start| (bank, start)));
                self.is_blind.set(self.machine.hidden.is_none());
                let assumed = self.machine.hidden.and_then(|words| words.get(word).copied());
                assumed.unwrap_or_else(|| memory(place, usize::from(bank) << 16 | word))
            }
        }
    }

    fn register_sum(&self, address: Address) -> Print {
        let read =
            |register: Option<Register>| register.map_or(Print::ZERO, |each| self.read(each));
        read(address.base) + read(address.uniform)
    }

    fn address(&self, operand: &Operand, address: Address) -> Print {
        let scale = [(".X4", 3), (".X8", 7), (".X16", 15)]
            .into_iter()
            .find(|(suffix, _)| self.text(operand).contains(suffix));
        let scaled = scale
            .zip(address.base)
            .map_or(Print::ZERO, |((_, more), base)| self.read(base) * Print::of(more));
        self.register_sum(address) + scaled + Print::of(address.offset as u32)
    }

    /// An integer source with its signs applied.
    pub fn source(&self, index: usize) -> Print {
        let Some(operand) = self.sources.get(index) else { return Print::ZERO };
        let value = self.word(operand, 0);
        let value = if operand.absolute { value.magnitude() } else { value };
        match () {
            () if operand.inverted => !value,
            () if operand.negated => -value,
            () => value,
        }
    }

    pub fn pair(&self, index: usize) -> Wide {
        let Some(operand) = self.sources.get(index) else { return Wide::default() };
        let value = Wide::new(self.word(operand, 0), self.word(operand, 1));
        match () {
            () if operand.inverted => value.inverted(),
            () if operand.negated => value.negated(),
            () => value,
        }
    }

    pub fn condition(&self, index: usize) -> Option<Print> {
        let operand = self.conditions.get(index)?;
        Some(if operand.inverted { !self.word(operand, 0) } else { self.word(operand, 0) })
    }

    fn result_register(&self) -> Option<Register> {
        self.results.iter().find(|each| !each.is_predicate())?.register()
    }

    fn result_words(&self) -> usize {
        let written = accesses(self.function, self.instruction);
        written
            .iter()
            .find(|each| each.is_write && !each.register.is_predicate())
            .map_or(0, |each| each.count.into())
    }

    pub fn set_word(&mut self, word: usize, value: Print) {
        let register = self.result_register().filter(|register| !register.is_fixed());
        self.effect.results.extend(register.map(|register| (register.plus(word as u32), 0, value)));
    }

    pub fn set(&mut self, value: Print) {
        self.set_word(0, value);
    }

    pub fn set_pair(&mut self, value: Wide) {
        self.set_word(0, value.low);
        self.set_word(1, value.high);
    }

    pub fn set_predicate(&mut self, index: usize, value: Print) {
        let predicate = self.results.iter().filter(|each| each.is_predicate()).nth(index);
        self.effect
            .results
            .extend(predicate.and_then(Operand::register).map(|register| (register, 0, value)));
    }

    fn copy(&mut self) {
        let Some(source) = self.sources.last().copied() else { return };
        let source = if self.base.starts_with("MOV") { self.sources[0] } else { source };
        if self.base != "P2R" {
            (0..self.result_words()).for_each(|word| self.set_word(word, self.word(source, word)));
        }
    }

    /// The bits of a narrow access, and whether it extends the sign.
    fn narrowness(&self) -> (u32, bool) {
        let narrow = self.modifiers.iter().find_map(|each| match *each {
            "U8" | "S8" => Some((8, each.starts_with('S'))),
            "U16" | "S16" => Some((16, each.starts_with('S'))),
            _ => None,
        });
        narrow.unwrap_or((32, false))
    }

    fn load(&mut self) {
        let Some(source) = self.sources.first().copied() else { return };
        let address = matches!(source.kind, OperandKind::Memory(_)).then(|| self.word(source, 0));
        let (bits, signed) = self.narrowness();
        self.effect.address = address;
        for word in 0..self.result_words() {
            let value =
                address.map_or_else(|| self.word(source, word), |address| memory(address, word));
            self.set_word(word, value.extend(bits, signed));
        }
    }

    fn access(&mut self) {
        let address = self.source(0);
        self.effect.address = Some(address);
        if self.instruction.opcode.class != Class::Barrier {
            let touched = accesses(self.function, self.instruction);
            let data = touched
                .iter()
                .rfind(|each| !each.register.is_predicate())
                .filter(|_| self.instruction.opcode.class.is_store());
            let is_wide = self.has("64") || self.has("128");
            let count = data.filter(|_| is_wide).map_or(1, |data| data.count.into());
            let word = |word| self.sources.get(1).map_or(Print::ZERO, |data| self.word(data, word));
            let words: SmallVec<[Print; 4]> =
                (0..count).map(|index| word(index).extend(self.narrowness().0, false)).collect();
            self.effect.store(address, words.into_iter());
            // Stores that were merged take the place of the last.
            self.effect.marks.reverse();
        }
        if self.instruction.opcode.class == Class::Atomic {
            self.set_pair(Wide::hashed(address, "atomic"));
        }
    }

    fn warp(&mut self) {
        let mode = self.modifiers.first().map(|mode| mode.to_ascii_lowercase()).unwrap_or_default();
        match self.base {
            "SHFL" => {
                self.set(self.source(0).mix(self.source(1)).hashed(&mode));
                self.set_predicate(0, self.source(1).hashed(&mode));
            }
            "VOTE" => {
                let value = self.condition(0).unwrap_or(Print::TRUE);
                self.set(value.hashed("ballot"));
                self.set_predicate(0, value.hashed(&mode));
            }
            "MATCH" => self.set(self.source(0).hashed("match")),
            "REDUX" | "CREDUX" => self.set(self.source(0).hashed("redux")),
            _ => {}
        }
    }

    fn tensor(&mut self) {
        let descriptor =
            self.sources.iter().enumerate().find_map(|(index, each)| match each.kind {
                OperandKind::Memory(address) => Some((index, address.descriptor?)),
                _ => None,
            });
        let operands = match descriptor {
            // One operand holds the descriptors of both A and B.
            Some((0, first)) => self.read(first).mix(self.read(first.plus(2))).mix(self.source(1)),
            Some((_, first)) => self.source(0).mix(self.read(first.plus(2))).mix(self.source(2)),
            None => self.source(0).mix(self.source(1)).mix(self.source(2)),
        };
        for word in 0..self.result_words() {
            self.set_word(word, operands.mix(Print::of(word as u32)).hashed("product"));
        }
    }

    fn branch(&mut self) {
        let guard = self.instruction.guard.map(|guard| {
            let value = self.read(guard.register);
            if guard.negated { !value } else { value }
        });
        if let Some(condition) = guard.into_iter().chain(self.condition(0)).reduce(|a, b| a & b) {
            self.effect.branch(condition);
        }
    }

    /// The operand `PR`, or a result that sets the carry.
    pub fn first_result(&self) -> &'a str {
        self.results.first().map_or("", |first| self.text(first))
    }
}
