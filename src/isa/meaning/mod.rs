//! What instructions compute, on fingerprints that make equal values of both languages equal.

mod convention;
mod kind;
mod names;
mod print;
mod ptx;
mod ptx_integer;
mod ptx_real;
mod real;
mod sass;
mod sass_integer;
mod sass_real;
mod sequences;
mod wide;

use smallvec::SmallVec;

pub use convention::{
    added_to_stack_pointer, argument_word, closes_region, frame_offset, is_absolute_jump,
    moves_stack_pointer, parameter_slot, stack_offsets,
};
pub use kind::{Affinity, Kind, Space};
pub use names::{Named, Symbols};
pub use print::Print;
pub use ptx::spelled_constants;

use super::{BankLayout, Function, Instruction, Language, Register};

/// The state that an instruction starts from.
pub struct Machine<'a> {
    /// One 32-bit word of a register. Only a 64-bit PTX register has a word 1.
    pub read: &'a dyn Fn(Register, usize) -> Print,
    pub symbols: &'a Symbols,
    pub bank: Option<BankLayout>,
    /// What to take a constant for that the listing does not show: its low word and its high word.
    pub hidden: Option<[Print; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// Each word that the model gives a value: its register, which word, and the value.
    pub results: SmallVec<[(Register, u8, Print); 4]>,
    /// The low word of the address of a memory access.
    pub address: Option<Print>,
    /// What else identifies its work: a store's words, a branch's condition, a product on the way.
    pub marks: SmallVec<[Print; 2]>,
    /// The values on the way to its result, where ptxas makes a known sequence of it.
    pub parts: Vec<Print>,
    /// Those of them that stand for an operand or the result, each with what it stands for.
    pub endings: Vec<(Print, Print)>,
    /// A parameter or launch dimension that is read straight from its bank.
    pub given: Option<Print>,
    /// An operand's value is not in the text, like that of a literal in a constant bank.
    pub is_blind: bool,
    /// The bank and offset of such a literal.
    pub hidden: Option<(u8, u32)>,
}

impl Effect {
    pub fn is_modelled(&self) -> bool {
        !self.results.is_empty() || self.address.is_some() || !self.marks.is_empty()
    }

    pub fn result(&self, register: Register, word: usize) -> Option<Print> {
        let found = self.results.iter().find(|each| (each.0, each.1.into()) == (register, word));
        found.map(|each| each.2)
    }

    /// Marks a store of `words`, so that it equals each part of a store that was split.
    fn store(&mut self, address: Print, words: impl Iterator<Item = Print>) {
        self.address = Some(address);
        let mark = |(word, index): (Print, u32)| {
            (address + Print::of(4 * index)).mix(word).hashed("store")
        };
        self.marks.extend(words.zip(0..).map(mark));
    }

    fn branch(&mut self, condition: Print) {
        self.marks.push(branch_mark(condition));
    }
}

/// A branch is known by its condition, whichever way round that is tested.
fn branch_mark(condition: Print) -> Print {
    condition.either_way().hashed("branch")
}

/// The word that memory holds at an address, at any time and in any space.
fn memory(address: Print, word: usize) -> Print {
    (address + Print::of(4 * word as u32)).hashed("memory")
}

/// Runs one instruction as if its guard held. What is not modelled has no results.
pub fn effect(
    function: &Function,
    instruction: &Instruction,
    kind: Kind,
    machine: &Machine,
) -> Effect {
    match function.language {
        Language::Ptx => ptx::effect(function, instruction, kind, machine),
        Language::Sass => sass::effect(function, instruction, kind, machine),
    }
}
