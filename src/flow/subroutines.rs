//! What a call does to the registers.

use std::collections::BTreeSet;

use super::{Cfg, is_subroutine_call};
use crate::isa::{Function, Language, Register, Transfer, accesses, call_registers};

#[derive(Clone, Debug, Default)]
struct Effect {
    reads: BTreeSet<Register>,
    writes: BTreeSet<Register>,
}

/// The registers that each subroutine inside a SASS function takes and changes.
#[derive(Clone, Debug, Default)]
pub struct Subroutines {
    /// One for each of `Cfg::entries`.
    effects: Vec<Effect>,
    external: Effect,
}

impl Subroutines {
    pub fn of(function: &Function, cfg: &Cfg) -> Self {
        let mut found =
            Subroutines { effects: vec![Effect::default(); cfg.entries.len()], ..Self::default() };
        if function.language == Language::Sass {
            found.external =
                Effect { reads: call_registers().collect(), writes: call_registers().collect() };
        }
        // A second round settles calls to subroutines that are listed earlier.
        for routine in (0..2).flat_map(|_| (1..cfg.entries.len()).rev()) {
            let start =
                |routine: usize| Some(cfg.blocks[*cfg.entries.get(routine)?].instructions.start);
            let end = start(routine + 1).unwrap_or(function.instructions.len());
            let mut effect = Effect::default();
            for index in start(routine).unwrap_or(end)..end {
                let own = accesses(function, &function.instructions[index]);
                let named = |is_write| {
                    own.iter()
                        .filter(move |each| each.is_write == is_write)
                        .flat_map(|each| each.registers())
                };
                let reads = named(false).chain(found.reads(function, cfg, index));
                effect.reads.extend(reads.filter(|register| !effect.writes.contains(register)));
                effect.writes.extend(named(true).chain(found.writes(function, cfg, index)));
            }
            found.effects[routine] = effect;
        }
        found
    }

    fn effect(&self, function: &Function, cfg: &Cfg, index: usize) -> Option<&Effect> {
        let call = &function.instructions[index];
        if call.opcode.transfer != Transfer::Call {
            return None;
        }
        match function.local_targets(call).next() {
            Some(first) => {
                is_subroutine_call(function, index).then(|| &self.effects[cfg.routine_of(first)])
            }
            None => Some(&self.external),
        }
    }

    /// What the callee reads, if the instruction is a call.
    pub fn reads(
        &self,
        function: &Function,
        cfg: &Cfg,
        index: usize,
    ) -> impl Iterator<Item = Register> {
        self.effect(function, cfg, index)
            .into_iter()
            .flat_map(|effect| effect.reads.iter().copied())
    }

    /// What the callee may write, if the instruction is a call.
    pub fn writes(
        &self,
        function: &Function,
        cfg: &Cfg,
        index: usize,
    ) -> impl Iterator<Item = Register> {
        self.effect(function, cfg, index)
            .into_iter()
            .flat_map(|effect| effect.writes.iter().copied())
    }
}
