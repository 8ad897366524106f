//! The part of a SASS function that decides its addresses and branches: its backward slice.

use rustc_hash::FxHashMap;

use super::{Dependence, Dependences, Guards};
use crate::flow::{Flow, Origin, RegisterAccess, Ssa, ValueId, is_subroutine_call};
use crate::isa::{Class, Function, Instruction, Op, Register, Space, Transfer, Via};

#[derive(Debug)]
pub(crate) struct Plan {
    pub guards: Guards,
    pub dependences: Dependences,
    /// For each value of the slice, where a sweep keeps it.
    slots: Vec<Option<u32>>,
    pub(super) slot_count: usize,
    /// For each block, the instructions of the slice.
    pub(super) instructions: Vec<Vec<usize>>,
    /// For each loop, and then for the function and each subroutine, its blocks in order. The
    /// header of a loop inside it stands for that loop.
    pub(super) regions: Vec<Vec<usize>>,
}

fn touches_memory(instruction: &Instruction) -> bool {
    use Op::*;
    let opcode = &instruction.opcode;
    let never_runs = instruction.guard.is_some_and(|it| it.negated && it.register.is_fixed());
    matches!(opcode.op, Load | Store | LoadMatrix | StoreMatrix | Atomic | AsyncCopy)
        && opcode.class != Class::ConstantLoad
        && !never_runs
}

fn is_low_word_of_address(
    function: &Function,
    instruction: &Instruction,
    read: &RegisterAccess,
) -> bool {
    let Via::Operand(place) = read.via else { return false };
    let Some(address) = function.operands(instruction)[usize::from(place)].address() else {
        return false;
    };
    [address.base, address.uniform].contains(&Some(read.register))
}

/// The values that an instruction reads for its nth address, without the descriptor.
pub(crate) fn address_reads(
    function: &Function,
    ssa: &Ssa,
    index: usize,
    nth: usize,
) -> Vec<ValueId> {
    let Some(address) = function.addresses(&function.instructions[index]).nth(nth) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for register in [address.base, address.uniform].into_iter().flatten() {
        if let Some(read) = ssa.reads(index).iter().find(|read| read.register == register) {
            values.push(read.value);
        }
    }
    values
}

/// The subroutine that an instruction calls, as an index into the graph's entries.
pub(super) fn callee(function: &Function, flow: &Flow, index: usize) -> Option<usize> {
    if !is_subroutine_call(function, index) {
        return None;
    }
    Some(flow.cfg.routine_of(function.local_targets(&function.instructions[index]).next()?))
}

impl Plan {
    pub(crate) fn of(function: &Function, flow: &Flow, ssa: &Ssa) -> Self {
        let guards = Guards::of(function, ssa);
        let dependences = Dependences::of(function, flow, ssa, &guards);
        let mut is_run = vec![false; function.instructions.len()];
        let mut pending = Vec::new();
        // For each subroutine, whether it touches shared or global memory, and what it writes.
        let mut has_accesses = vec![false; flow.cfg.entries.len()];
        let mut written = FxHashMap::<_, Vec<_>>::default();
        for (index, instruction) in function.instructions.iter().enumerate() {
            if let routine @ 1.. = flow.cfg.routine_of(index) {
                let is_local = instruction.opcode.space == Some(Space::Local);
                has_accesses[routine] |= touches_memory(instruction) && !is_local;
                for write in ssa.writes(index) {
                    written.entry((routine, write.register)).or_default().push(write.value);
                }
            }
        }
        for (index, instruction) in function.instructions.iter().enumerate() {
            let opcode = &instruction.opcode;
            let steers = !matches!(opcode.transfer, Transfer::None | Transfer::Mark);
            if !touches_memory(instruction) && !steers {
                continue;
            }
            let passes_data = callee(function, flow, index).is_some_and(|it| has_accesses[it]);
            is_run[index] = passes_data || !steers;
            // A register that is spilled may come back as part of an address.
            let keeps_data =
                passes_data || matches!(opcode.space, Some(Space::Local | Space::Generic));
            for read in ssa.reads(index) {
                // The upper word of an address matters only where it tells the space.
                if is_low_word_of_address(function, instruction, read)
                    || read.register.is_predicate()
                    || keeps_data
                {
                    pending.push(read.value);
                }
            }
        }
        let (mut slots, mut slot_count) = (vec![None; ssa.values.len()], 0);
        while let Some(value) = pending.pop() {
            if slots[value.index()].is_some() {
                continue;
            }
            if let Origin::Write { instruction: index, .. } = ssa.value(value).origin {
                // Arithmetic on loaded floats is the bulk of most kernels, and stays unknown.
                let class = function.instructions[index].opcode.class;
                let is_loaded = dependences.of_value(value).has(Dependence::LOADED);
                if is_loaded
                    && (class.is_float() || matches!(class, Class::Tensor | Class::Texture))
                {
                    continue;
                }
                is_run[index] = true;
                let callee = callee(function, flow, index);
                if let Some(routine) = callee {
                    pending.extend(
                        written.remove(&(routine, ssa.value(value).register)).unwrap_or_default(),
                    );
                }
                let is_external = class == Class::Call && callee.is_none();
                // A test of floats stays unknown too: no float argument is more plausible than another.
                let tests_floats = class.is_float() && ssa.value(value).register.is_predicate();
                if !is_external && !tests_floats && !touches_memory(&function.instructions[index]) {
                    pending.extend(ssa.reads(index).iter().map(|read| read.value));
                }
            }
            pending.extend(guards.alternatives(ssa, value));
            slots[value.index()] = Some(slot_count);
            slot_count += 1;
        }
        let mut instructions = Vec::new();
        for block in &flow.cfg.blocks {
            instructions.push(block.instructions.clone().filter(|index| is_run[*index]).collect());
        }
        let (slot_count, regions) = (slot_count as usize, regions(flow));
        Plan { guards, dependences, slots, slot_count, instructions, regions }
    }

    pub(super) fn slot(&self, value: ValueId) -> Option<usize> {
        Some(self.slots[value.index()]? as usize)
    }

    pub(crate) fn contains(&self, value: ValueId) -> bool {
        self.slot(value).is_some()
    }

    /// The values that registers have at the start of a subroutine, each with its slot.
    pub(super) fn entry_slots(&self, ssa: &Ssa, flow: &Flow) -> Vec<(Register, usize)> {
        let mut slots = Vec::new();
        if flow.cfg.entries.len() > 1 {
            for (value, slot) in ssa.values.iter().zip(&self.slots) {
                if let (Origin::Entry, Some(slot)) = (&value.origin, slot) {
                    slots.push((value.register, *slot as usize));
                }
            }
        }
        slots
    }

    /// How many instructions the slice has.
    pub(crate) fn size(&self) -> usize {
        self.instructions.iter().map(Vec::len).sum()
    }
}

fn regions(flow: &Flow) -> Vec<Vec<usize>> {
    let mut regions = vec![Vec::new(); flow.loops.all.len() + flow.cfg.entries.len()];
    for &block in &flow.cfg.order {
        let routine = flow.cfg.routine_of(flow.cfg.blocks[block].instructions.start);
        let outermost = flow.loops.all.len() + routine;
        let own = flow.loops.around(block).next();
        regions[own.unwrap_or(outermost)].push(block);
        if let Some(own) = own
            && flow.loops.all[own].header == block
        {
            regions[flow.loops.all[own].parent.unwrap_or(outermost)].push(block);
        }
    }
    regions
}
