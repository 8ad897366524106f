//! One function's flow and def-use, prepared for lowering.

use crate::align::fingerprint::Symbols;
use crate::flow::{Flow, Ssa, ValueId};
use crate::isa::{
    Access, Class, Function, Instruction, Register, RegisterFile, Via, accesses, frame_offset,
};

/// Frames are followed this far, in bytes.
const LARGEST_FRAME: u32 = 1 << 20;

pub(super) struct Routine {
    pub flow: Flow,
    pub ssa: Ssa,
    /// For each value, whether an instruction may come to read it.
    pub is_read: Vec<bool>,
    /// For each virtual register, how many words it has.
    words: Vec<u8>,
    /// For each instruction, whether it stores to or loads from a spill slot.
    pub is_spill: Vec<bool>,
}

/// A slot of the frame beyond the PTX's own local variables, as virtual registers.
fn spill_slot(function: &Function, instruction: &Instruction, symbols: &Symbols) -> Option<Access> {
    let offset = frame_offset(function, instruction)?;
    if !(symbols.local_size..LARGEST_FRAME).contains(&offset) {
        return None;
    }
    Some(Access {
        register: Register::new(RegisterFile::Virtual, offset / 4),
        count: accesses(function, instruction).iter().map(|each| each.count).max()?,
        is_write: instruction.opcode.class == Class::LocalStore,
        via: Via::Implied,
    })
}

impl Routine {
    pub(super) fn of(function: &Function, symbols: &Symbols) -> Self {
        let flow = Flow::of(function);
        let slot = |instruction: &Instruction| spill_slot(function, instruction, symbols);
        let ssa = Ssa::with_memory(function, &flow, slot);
        let mut is_read = vec![false; ssa.values.len()];
        let reads = (0..function.instructions.len()).flat_map(|index| ssa.reads(index));
        let mut pending: Vec<_> = reads.map(|read| read.value).collect();
        while let Some(value) = pending.pop() {
            if !is_read[value.index()] {
                is_read[value.index()] = true;
                pending.extend(ssa.value(value).alternatives());
            }
        }
        let words = function.registers.iter().map(|it| it.bits.div_ceil(32).max(1)).collect();
        let is_spill = function.instructions.iter().map(|each| slot(each).is_some()).collect();
        Routine { flow, ssa, is_read, words, is_spill }
    }

    pub(super) fn halves(&self, value: ValueId) -> u8 {
        let register = self.ssa.value(value).register;
        match self.words.get(register.index as usize) {
            Some(words) if register.file == RegisterFile::Virtual => *words,
            _ => 1,
        }
    }

    /// Whether what a register held at the start can matter: only a subroutine is handed any.
    pub(super) fn is_argument(&self, value: ValueId, block: usize) -> bool {
        self.ssa.value(value).register.file == RegisterFile::General
            && !self.flow.dominators.dominates(0, block)
    }

    /// The blocks that a root of the graph reaches, in order.
    pub(super) fn reached_from(&self, root: usize) -> &[usize] {
        let cfg = &self.flow.cfg;
        let start = cfg.order.iter().position(|block| *block == root).unwrap_or(cfg.order.len());
        let rest = &cfg.order[start..];
        let is_later_root =
            |block: &usize| *block != root && self.flow.dominators.parent(*block).is_none();
        &rest[..rest.iter().position(is_later_root).unwrap_or(rest.len())]
    }
}
