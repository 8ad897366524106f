//! What instructions compute, said once.
//!
//! The code here is generic over a `Domain` of values and a `Machine` that holds the state. The
//! aligner runs it on fingerprints, and `warp` runs it on 32 exact lanes.

mod domain;
mod float;
mod machine;
mod pair;
mod ptx;
mod ptx_float;
mod ptx_integer;
mod sass;
mod sass_float;
mod sass_integer;
mod windows;

pub(crate) use domain::Domain;
pub(crate) use float::{Float, FloatMode};
pub(crate) use machine::Machine;
pub(crate) use pair::{Pair, whole};
pub(crate) use ptx::Ptx;
pub(crate) use sass::Sass;
use smallvec::SmallVec;
pub(crate) use windows::{window_in_bank, window_in_special};

use super::{Function, Instruction, Language, Register, Space};

/// One word that an instruction writes. Only a 64-bit PTX register has a word 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written<D> {
    pub register: Register,
    pub word: u8,
    pub value: D,
}

#[derive(Clone, Debug)]
pub(crate) struct MemoryAccess<D> {
    pub space: Space,
    pub address: Pair<D>,
    /// For each thread.
    pub bytes: u32,
    /// The words of a store; a narrow one has its bits at the bottom.
    pub stored: SmallVec<[D; 4]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Outcome<D> {
    /// A word that the instruction writes and that is not here is not modelled.
    pub results: SmallVec<[Written<D>; 2]>,
    /// A background copy has its destination, then its source.
    pub accesses: SmallVec<[MemoryAccess<D>; 1]>,
    /// False where the results only resemble the true ones, as when a modifier is not understood.
    pub is_exact: bool,
}

impl<D> Outcome<D> {
    fn new(instruction: &Instruction) -> Self {
        let is_exact = instruction.opcode.is_modelled();
        Outcome { results: SmallVec::new(), accesses: SmallVec::new(), is_exact }
    }
}

/// Runs one instruction as if its guard held. The machine is only read.
#[inline]
pub(crate) fn execute<M: Machine>(
    function: &Function,
    instruction: &Instruction,
    machine: &M,
) -> Outcome<M::Word> {
    match function.language {
        Language::Ptx => {
            let mut ptx = Ptx::new(function, instruction, machine);
            ptx.execute();
            ptx.outcome
        }
        Language::Sass => {
            let mut sass = Sass::new(function, instruction, machine);
            sass.execute();
            sass.outcome
        }
    }
}
