//! Runs instructions on fingerprints, which make equal values of both languages equal.
//!
//! `isa::semantics` says what an instruction computes. This adds what only the aligner needs:
//! marks for work without a result, and the values on the way through ptxas's sequences.

mod asynchronous;
mod float;
mod machine;
mod ptx;
mod sass;
mod sequences;
mod symbols;
mod word;

pub(super) use machine::FingerprintMachine;
pub(super) use ptx::spelled_constants;
use smallvec::SmallVec;
pub(super) use symbols::{Symbols, parameter};
pub(super) use word::Fingerprint;

use super::kind::Kind;
use crate::isa::semantics::{Domain, Written};
use crate::isa::{Function, Instruction, Language, Register, RegisterFile, half_of_pair};

/// What running an instruction showed of its operands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Operands {
    /// The first that is read straight from a constant bank, such as a parameter.
    pub first_constant: Option<Fingerprint>,
    /// The value of one is not in the text, like that of a literal in a constant bank.
    pub has_hidden: bool,
    /// The bank and offset of such a literal.
    pub hidden_constant: Option<(u8, u32)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Effect {
    results: SmallVec<[Written<Fingerprint>; 2]>,
    /// The low word of the address of a memory access.
    pub address: Option<Fingerprint>,
    /// The addresses that a PTX instruction's sequence reads and writes.
    pub touched: Vec<Fingerprint>,
    /// What else identifies its work: a store's words, a branch's condition, a product on the way.
    pub marks: SmallVec<[Fingerprint; 2]>,
    /// The values on the way to its result, where ptxas makes a known sequence of it.
    pub parts: Vec<Fingerprint>,
    /// Those of them that stand for an operand or the result, each with what it stands for.
    pub endings: Vec<(Fingerprint, Fingerprint)>,
    pub operands: Operands,
}

impl Effect {
    /// Runs one instruction as if its guard held. What is not modelled has no results.
    pub(super) fn of(
        function: &Function,
        instruction: &Instruction,
        kind: Kind,
        machine: &FingerprintMachine,
    ) -> Self {
        let mut effect = match function.language {
            Language::Ptx => ptx::effect(function, instruction, kind, machine),
            Language::Sass => sass::effect(function, instruction, kind, machine),
        };
        if matches!(kind, Kind::Barrier | Kind::Macro)
            && let Some(half) = half_of_pair(function, instruction)
        {
            effect.marks.push(Fingerprint::of(half as u32).hashed("half of a pair"));
        }
        effect.operands = machine.seen.get();
        effect
    }

    pub(super) fn is_modelled(&self) -> bool {
        !self.results.is_empty() || self.address.is_some() || !self.marks.is_empty()
    }

    pub(super) fn result(&self, register: Register, word: usize) -> Option<Fingerprint> {
        let is_wanted =
            |each: &&Written<_>| each.register == register && usize::from(each.word) == word;
        Some(self.results.iter().find(is_wanted)?.value)
    }

    /// Takes the bits of each result and mark from one of two runs, as a predicate says.
    pub(crate) fn blend(&mut self, test: Fingerprint, yes: &Effect, no: &Effect) {
        for ((own, yes), no) in self.results.iter_mut().zip(&yes.results).zip(&no.results) {
            if own.register.is_predicate() || own.register.file == RegisterFile::Virtual {
                own.value = test.blend(yes.value, no.value);
            }
        }
        for ((own, yes), no) in self.marks.iter_mut().zip(&yes.marks).zip(&no.marks) {
            *own = test.blend(*yes, *no);
        }
    }

    /// Marks a store of `words`, so that it equals each part of a store that was split.
    fn store(&mut self, address: Fingerprint, words: &[Fingerprint]) {
        self.address = Some(address);
        for (index, word) in (0..).zip(words) {
            self.marks.push((address + Fingerprint::of(4 * index)).mix(*word).hashed("store"));
        }
    }
}

/// A branch is known by its condition, whichever way round that is tested.
fn branch_mark(condition: Fingerprint) -> Fingerprint {
    condition.either_way().hashed("branch")
}

/// A field of a tensor map is known by its bits, which ptxas replaces with one `LOP3`.
fn field_mark(mask: u32) -> Fingerprint {
    Fingerprint::of(mask).hashed("field")
}

/// One word of a matrix product, which is known by the first word of each matrix.
fn product_word([a, b, accumulator]: [Fingerprint; 3], word: usize) -> Fingerprint {
    a.mix(b).mix(accumulator).mix(Fingerprint::of(word as u32)).hashed("product")
}
