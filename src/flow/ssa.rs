//! Static single assignment: every read names the one value that reaches it.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Flow, Subroutines};
use crate::isa::{
    Access, Function, Instruction, Register, RegisterFile, Via, accesses, is_conditional,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ValueId(pub u32);

impl ValueId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// What the register held when the function or subroutine began.
    Entry,
    /// `previous` is what stays in the register when a guard fails.
    Write { instruction: usize, previous: Option<ValueId> },
    /// Paths meet; each input comes with the block that it arrives from.
    Phi { block: usize, inputs: SmallVec<[(usize, ValueId); 2]> },
}

/// The content of one register, between one write and the next.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub register: Register,
    pub origin: Origin,
}

impl Value {
    /// The earlier values that this one may turn out to be.
    pub(crate) fn alternatives(&self) -> impl Iterator<Item = ValueId> {
        let (previous, inputs) = match &self.origin {
            Origin::Entry => (None, &[][..]),
            Origin::Write { previous, .. } => (*previous, &[][..]),
            Origin::Phi { inputs, .. } => (None, &inputs[..]),
        };
        previous.into_iter().chain(inputs.iter().map(|(_, input)| *input))
    }
}

/// One register that an instruction reads or writes. A pair is two accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegisterAccess {
    pub register: Register,
    pub via: Via,
    pub value: ValueId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ssa {
    pub values: Vec<Value>,
    /// For each block, the phis at its start. Some may never be read.
    pub phis: Vec<Vec<ValueId>>,
    accesses: Vec<RegisterAccess>,
    /// For each instruction, where its reads and its writes start in `accesses`; then the end.
    bounds: Vec<u32>,
}

/// Numbers the registers of all files densely.
struct Slots {
    starts: [usize; 8],
}

impl Slots {
    fn new(accesses: &[RegisterAccess]) -> Self {
        let mut starts = [0; 8];
        for access in accesses {
            let size = &mut starts[access.register.file as usize + 1];
            *size = (*size).max(Self::index(access.register) + 1);
        }
        for file in 1..8 {
            starts[file] += starts[file - 1];
        }
        Slots { starts }
    }

    /// No chip has more registers than this in a file, so a damaged number shares the last slot.
    fn index(register: Register) -> usize {
        let most = if register.file == RegisterFile::Virtual { u32::MAX } else { 1023 };
        register.index.min(most) as usize
    }

    fn of(&self, register: Register) -> usize {
        self.starts[register.file as usize] + Self::index(register)
    }

    fn count(&self) -> usize {
        self.starts[7]
    }
}

impl Ssa {
    pub(crate) fn of(function: &Function, flow: &Flow) -> Self {
        Ssa::with_memory(function, flow, |_| None)
    }

    /// Also follows values through memory, where `slots` gives an instruction's access to it as
    /// one to virtual registers.
    pub(crate) fn with_memory(
        function: &Function,
        flow: &Flow,
        slots: impl Fn(&Instruction) -> Option<Access>,
    ) -> Self {
        let mut ssa = Ssa { phis: vec![Vec::new(); flow.cfg.blocks.len()], ..Ssa::default() };
        ssa.collect(function, flow, slots);
        let slots = Slots::new(&ssa.accesses);
        let only_writes = ssa.place_phis(flow, &slots);
        ssa.rename(function, flow, &slots, only_writes);
        ssa
    }

    pub(crate) fn value(&self, id: ValueId) -> &Value {
        &self.values[id.index()]
    }

    pub(crate) fn reads(&self, instruction: usize) -> &[RegisterAccess] {
        &self.accesses[self.range(2 * instruction)]
    }

    pub(crate) fn writes(&self, instruction: usize) -> &[RegisterAccess] {
        &self.accesses[self.range(2 * instruction + 1)]
    }

    fn range(&self, part: usize) -> Range<usize> {
        self.bounds[part] as usize..self.bounds[part + 1] as usize
    }

    fn add(&mut self, register: Register, origin: Origin) -> ValueId {
        self.values.push(Value { register, origin });
        ValueId(self.values.len() as u32 - 1)
    }

    /// Lists every access, and gives each write its value.
    fn collect(
        &mut self,
        function: &Function,
        flow: &Flow,
        slots: impl Fn(&Instruction) -> Option<Access>,
    ) {
        let subroutines = Subroutines::of(function, &flow.cfg);
        for (index, instruction) in function.instructions.iter().enumerate() {
            let (own, slot) = (accesses(function, instruction), slots(instruction));
            let named = |is_write| {
                let wanted =
                    own.iter().copied().chain(slot).filter(move |each| each.is_write == is_write);
                wanted.flat_map(|each| each.registers().map(move |register| (register, each.via)))
            };
            let implied = |register| (register, Via::Implied);
            self.bounds.push(self.accesses.len() as u32);
            for (register, via) in
                named(false).chain(subroutines.reads(function, &flow.cfg, index).map(implied))
            {
                self.accesses.push(RegisterAccess { register, via, value: ValueId::default() });
            }
            self.bounds.push(self.accesses.len() as u32);
            for (register, via) in
                named(true).chain(subroutines.writes(function, &flow.cfg, index).map(implied))
            {
                let value =
                    self.add(register, Origin::Write { instruction: index, previous: None });
                self.accesses.push(RegisterAccess { register, via, value });
            }
        }
        self.bounds.push(self.accesses.len() as u32);
    }

    /// Puts phis on the iterated dominance frontiers. A virtual register with one write needs
    /// none: the result has that write for each such slot.
    fn place_phis(&mut self, flow: &Flow, slots: &Slots) -> Vec<Option<ValueId>> {
        let mut writes = Vec::new();
        for (value, id) in self.values.iter().zip(0..) {
            if let Origin::Write { instruction, .. } = value.origin {
                let (slot, block) = (slots.of(value.register), flow.cfg.block_of(instruction));
                writes.push((slot as u32, block as u32, ValueId(id)));
            }
        }
        // They are in the order of their blocks already.
        writes.sort_by_key(|(slot, ..)| *slot);
        let frontiers = flow.dominators.frontiers(&flow.cfg);
        let mut only_writes = vec![None; slots.count()];
        let mut last_phi_slot = vec![usize::MAX; flow.cfg.blocks.len()];
        let mut pending = Vec::new();
        for group in writes.chunk_by(|a, b| a.0 == b.0) {
            let (slot, first) = (group[0].0 as usize, group[0].2);
            let register = self.value(first).register;
            if group.len() == 1 && register.file == RegisterFile::Virtual {
                only_writes[slot] = Some(first);
                continue;
            }
            pending.extend(group.iter().map(|(_, block, _)| *block as usize));
            pending.dedup();
            while let Some(from) = pending.pop() {
                for &block in &frontiers[from] {
                    if std::mem::replace(&mut last_phi_slot[block], slot) != slot {
                        let phi =
                            self.add(register, Origin::Phi { block, inputs: SmallVec::new() });
                        self.phis[block].push(phi);
                        pending.push(block);
                    }
                }
            }
        }
        only_writes
    }

    /// Walks the dominator tree with each register's current value.
    fn rename(
        &mut self,
        function: &Function,
        flow: &Flow,
        slots: &Slots,
        mut current: Vec<Option<ValueId>>,
    ) {
        let mut undo: Vec<(usize, Option<ValueId>)> = Vec::new();
        let mut path: Vec<(usize, usize)> = Vec::new();
        for &block in &flow.dominators.preorder {
            while let Some((_, kept)) =
                path.pop_if(|(ancestor, _)| !flow.dominators.dominates(*ancestor, block))
            {
                for (slot, value) in undo.drain(kept..).rev() {
                    current[slot] = value;
                }
            }
            path.push((block, undo.len()));
            for place in 0..self.phis[block].len() {
                let phi = self.phis[block][place];
                let register = self.value(phi).register;
                if flow.dominators.parent(block).is_none() {
                    let entry = self.add(register, Origin::Entry);
                    self.add_input(phi, block, entry);
                }
                let slot = slots.of(register);
                undo.push((slot, current[slot].replace(phi)));
            }
            for index in flow.cfg.blocks[block].instructions.clone() {
                for access in self.range(2 * index) {
                    self.accesses[access].value =
                        self.current_value(self.accesses[access].register, slots, &mut current);
                }
                let writes = self.range(2 * index + 1);
                let is_partial =
                    !writes.is_empty() && is_conditional(function, &function.instructions[index]);
                for access in writes {
                    let RegisterAccess { register, value, .. } = self.accesses[access];
                    let mut previous = None;
                    if is_partial {
                        let current = self.current_value(register, slots, &mut current);
                        if current != value {
                            previous = Some(current);
                        }
                    }
                    self.values[value.index()].origin =
                        Origin::Write { instruction: index, previous };
                    let slot = slots.of(register);
                    undo.push((slot, current[slot].replace(value)));
                }
            }
            for successor in flow.cfg.successors(block) {
                for place in 0..self.phis[successor].len() {
                    let phi = self.phis[successor][place];
                    let input = self.current_value(self.value(phi).register, slots, &mut current);
                    self.add_input(phi, block, input);
                }
            }
        }
    }

    fn current_value(
        &mut self,
        register: Register,
        slots: &Slots,
        current: &mut [Option<ValueId>],
    ) -> ValueId {
        *current[slots.of(register)].get_or_insert_with(|| self.add(register, Origin::Entry))
    }

    fn add_input(&mut self, phi: ValueId, from: usize, input: ValueId) {
        if let Origin::Phi { inputs, .. } = &mut self.values[phi.index()].origin {
            inputs.push((from, input));
        }
    }
}
