//! PTX operands, moves, memory and warp instructions.

use smallvec::SmallVec;

use super::names::{CONSTANTS, parameter_at};
use super::print::Test;
use super::sequences::Sequence;
use super::wide::Wide;
use super::{Effect, Kind, Machine, Named, Print, Space, branch_mark, memory};
use crate::isa::{
    Address, Class, Function, Instruction, NumberKind, Operand, OperandKind, PtxType, result_count,
};

pub(super) struct Ptx<'a> {
    function: &'a Function,
    machine: &'a Machine<'a>,
    pub base: &'a str,
    pub modifiers: SmallVec<[&'a str; 6]>,
    /// The first type modifier and the last, which differ in a conversion.
    pub result_type: PtxType,
    pub source_type: PtxType,
    pub results: &'a [Operand],
    pub sources: &'a [Operand],
    pub effect: Effect,
}

pub fn effect(
    function: &Function,
    instruction: &Instruction,
    kind: Kind,
    machine: &Machine,
) -> Effect {
    let modifiers: SmallVec<[&str; 6]> = function.modifiers(instruction).collect();
    let mut types = modifiers.iter().filter_map(|name| PtxType::named(name));
    let result_type =
        types.next().unwrap_or(PtxType { kind: NumberKind::Bits, bits: 32, lanes: 1 });
    let source_type = types.next().unwrap_or(result_type);
    let (results, sources) =
        function.operands(instruction).split_at(result_count(function, instruction));
    let base = function.base(instruction);
    let effect = Effect::default();
    let mut ptx = Ptx {
        function,
        machine,
        base,
        modifiers,
        result_type,
        source_type,
        results,
        sources,
        effect,
    };
    let is_real = matches!(
        instruction.opcode.class,
        Class::Fp16 | Class::Fp32 | Class::Fp64 | Class::SpecialFunction
    );
    match kind {
        Kind::Copy | Kind::Special => ptx.copy(),
        Kind::Constant | Kind::Load(_) => ptx.load(),
        Kind::Store(_) => ptx.store(),
        Kind::Atomic | Kind::AsyncCopy | Kind::MemoryBarrier => ptx.access(),
        Kind::Shuffle(_) | Kind::Vote => ptx.warp(),
        Kind::Tensor => ptx.tensor(),
        Kind::Convert => ptx.convert(),
        Kind::Branch | Kind::Exit => {
            if let Some(guard) = instruction.guard {
                ptx.effect.branch((machine.read)(guard.register, 0));
            }
        }
        _ if is_real => ptx.real(),
        _ => ptx.integer(),
    }
    if let (Kind::Load(Space::Local) | Kind::Store(Space::Local), Some(address)) =
        (kind, ptx.effect.address)
    {
        ptx.sequence().indexing(address - Named::Frame.print(), machine.symbols.local_size);
    }
    // ptxas may branch around an instruction that cannot take a guard.
    if let Some(guard) = instruction.guard.filter(|_| matches!(kind, Kind::Atomic | Kind::Store(_)))
    {
        ptx.effect.parts.push(branch_mark((machine.read)(guard.register, 0)));
    }
    ptx.effect
}

impl Ptx<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn test(&self) -> Option<Test> {
        Test::named(self.modifiers.first()?)
    }

    pub fn sequence(&mut self) -> Sequence<'_> {
        Sequence {
            effect: &mut self.effect,
            multiplies_halves: self.machine.symbols.multiplies_halves,
        }
    }

    pub fn read(&self, register: crate::isa::Register, word: usize) -> Print {
        (self.machine.read)(register, word)
    }

    fn bits(&self, operand: &Operand) -> u32 {
        let register =
            operand.register().and_then(|each| self.function.registers.get(each.index as usize));
        register.map_or(self.source_type.bits, |register| register.bits).into()
    }

    fn value(&self, operand: &Operand) -> Wide {
        let text = self.function.str(operand.span);
        match operand.kind {
            OperandKind::Register(register) => {
                let high =
                    if self.bits(operand) > 32 { self.read(register, 1) } else { Print::ZERO };
                let value = Wide::new(self.read(register, 0), high);
                if operand.inverted { value.inverted() } else { value }
            }
            OperandKind::Integer(value) if self.source_type.bits == 1 => {
                Wide::of(if value == 0 { 0 } else { u64::MAX })
            }
            OperandKind::Integer(value) => Wide::of(value as u64),
            OperandKind::Float(value) if self.source_type.bits == 64 => Wide::of(value.to_bits()),
            OperandKind::Float(value) => Wide::of((value as f32).to_bits().into()),
            OperandKind::Special if text == "WARP_SZ" => Wide::of(32),
            OperandKind::Special => Wide::extend(
                self.machine.symbols.special(text.trim_start_matches('%').trim_end_matches("64")),
                false,
            ),
            OperandKind::Memory(address) => Wide::extend(self.address(address), false),
            _ => {
                let low = self.machine.symbols.address(text, self.source_type.bits == 32);
                Wide::new(low, Print::ZERO.hashed(text).hashed("high"))
            }
        }
    }

    pub fn source(&self, index: usize) -> Wide {
        self.sources.get(index).map(|operand| self.value(operand)).unwrap_or_default()
    }

    /// A source extended to 64 bits as its type says.
    pub fn extended(&self, index: usize) -> Wide {
        let (value, PtxType { kind, bits, .. }) = (self.source(index), self.source_type);
        let signed = kind == NumberKind::Signed;
        if bits >= 64 || bits == 1 {
            value
        } else {
            Wide::extend(value.low.extend(bits.into(), signed), signed)
        }
    }

    /// Narrow registers hold their value zero-extended.
    pub fn set(&mut self, index: usize, value: Wide) {
        let Some(operand) = self.results.get(index) else { return };
        let Some(register) = operand.register() else { return };
        match self.bits(operand) {
            bits @ (8 | 16) => {
                self.effect.results.push((register, 0, value.low.extend(bits, false)))
            }
            bits => {
                self.effect.results.push((register, 0, value.low));
                self.effect.results.extend((bits > 32).then_some((register, 1, value.high)));
            }
        }
    }

    pub fn set_word(&mut self, index: usize, value: Print) {
        self.set(index, Wide::extend(value, false));
    }

    fn address(&self, address: Address) -> Print {
        let is_shared = self.modifiers.iter().any(|each| each.starts_with("shared"));
        let base = match address.base {
            Some(register) => self.read(register, 0),
            None if address.symbol.is_empty() => Print::ZERO,
            None => self.machine.symbols.address(self.function.str(address.symbol), is_shared),
        };
        base + Print::of(address.offset as u32)
    }

    /// Packs and unpacks as well.
    fn copy(&mut self) {
        let parts = self.sources.len().max(self.results.len()).max(1) as u32;
        let width = u32::from(self.result_type.bits) / parts;
        let place = |index: usize| Print::of(index as u32 * width);
        let mut whole = self.source(0);
        if self.sources.len() > 1 {
            whole = (0..self.sources.len()).fold(Wide::default(), |whole, index| {
                let part = Wide::extend(self.source(index).low.extend(width, false), false);
                whole.each(part.shift_left(place(index)), |a, b| a | b)
            });
        }
        for index in 0..self.results.len() {
            self.set(index, whole.shift_right(place(index), false));
        }
    }

    fn load(&mut self) {
        let Some(OperandKind::Memory(place)) = self.sources.first().map(|first| first.kind) else {
            return;
        };
        let address = self.address(place) + if self.has("const") { CONSTANTS } else { Print::ZERO };
        let parameter = parameter_at(address);
        let word = |byte: u32| match parameter {
            Some(start) => Named::Parameter(start.wrapping_add(byte)).print(),
            None => memory(address, byte as usize / 4).shr(byte % 4 * 8),
        };
        self.effect.address = Some(address).filter(|_| parameter.is_none());
        let bits = if self.base.starts_with("ld") && self.base != "ldmatrix" {
            self.result_type.bits.into()
        } else {
            32u32
        };
        let signed = self.result_type.kind == NumberKind::Signed;
        for index in 0..self.results.len() {
            let byte = index as u32 * bits / 8;
            let narrow = || Wide::extend(word(byte).extend(bits, signed), signed);
            self.set(
                index,
                if bits >= 64 { Wide::new(word(byte), word(byte + 4)) } else { narrow() },
            );
        }
    }

    fn store(&mut self) {
        let bits = if self.base == "st" { self.result_type.bits.into() } else { 32u32 };
        let mut words = SmallVec::<[Print; 4]>::new();
        for index in 1..self.sources.len() {
            let (value, place) = (self.source(index), (index as u32 - 1) * bits % 32);
            let low = value.low.extend(bits, false).shl(place);
            match words.last_mut() {
                Some(word) if place > 0 => *word = *word | low,
                _ => words.push(low),
            }
            words.extend((bits >= 64).then_some(value.high));
        }
        self.effect.store(self.source(0).low, words.into_iter());
    }

    /// An access that is known by its first address alone.
    fn access(&mut self) {
        let address = self.source(0).low;
        self.effect.address = Some(address);
        match self.base {
            "cp" => {
                self.effect.store(address, [self.source(1).low].into_iter());
                // A size that is all or nothing becomes a predicate.
                let is_empty = self.source(3).low.compare(Test::Equal, Print::ZERO);
                if is_empty.constant().is_none() {
                    self.sequence().test(is_empty);
                }
            }
            "atom" | "red" => {
                self.effect.store(address, [self.source(1).low].into_iter());
                self.set(0, Wide::hashed(address, "atomic"));
            }
            _ => {}
        }
    }

    fn warp(&mut self) {
        let value = self.source(0).low;
        let Some(mode) = self.modifiers.iter().find(|each| **each != "sync") else { return };
        match self.base {
            "shfl" => {
                let lane = self.source(1).low;
                let (value, valid) = (value.mix(lane).hashed(mode), lane.hashed(mode));
                self.set_word(0, value);
                self.set_word(1, valid);
            }
            "vote" => self.set_word(0, value.hashed(mode)),
            "activemask" => self.set_word(0, Print::TRUE.hashed("ballot")),
            _ => self.set_word(0, value.hashed(self.base)),
        }
    }

    /// A product is known by the first word of each matrix.
    fn tensor(&mut self) {
        let first = |position: u16| {
            let operand = self.sources.iter().find(|each| each.position == position);
            operand.map_or(Print::ZERO, |operand| self.value(operand).low)
        };
        let accumulator = match self.results.first() {
            Some(result) if self.base == "wgmma" => self.value(result).low,
            _ => first(3),
        };
        let operands = first(1).mix(first(2)).mix(accumulator);
        let words = if self.result_type.bits == 64 { 2 } else { 1 };
        for index in 0..self.results.len() {
            let word = |word: usize| {
                operands.mix(Print::of((index * words + word) as u32)).hashed("product")
            };
            self.set(index, Wide::new(word(0), word(1)));
        }
    }
}

/// The words that ptxas may put in a constant bank for a PTX instruction's numbers: each as it
/// is and negated, and a float at both widths.
pub fn spelled_constants(
    function: &Function,
    instruction: &Instruction,
) -> SmallVec<[[Print; 2]; 4]> {
    let bits = |operand: &Operand| match operand.kind {
        OperandKind::Integer(value) => {
            SmallVec::from_slice(&[value as u64, value.wrapping_neg() as u64])
        }
        OperandKind::Float(value) => {
            let single = |value: f64| (value as f32).to_bits().into();
            SmallVec::from_buf([single(value), single(-value), value.to_bits(), (-value).to_bits()])
        }
        _ => SmallVec::new(),
    };
    function
        .operands(instruction)
        .iter()
        .flat_map(bits)
        .map(Wide::of)
        .map(|wide| [wide.low, wide.high])
        .collect()
}
