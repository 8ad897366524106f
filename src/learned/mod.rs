//! Prints machine code as the user's nvdisasm would, from what that nvdisasm has printed before.
//!
//! Nothing here knows an opcode or runs a tool. Learning has three steps, which
//! `docs/disassembly.md` explains:
//!
//! 1. A `Layout` guesses which bits of an opcode are registers and integers. It only sorts
//!    instructions into forms, so a wrong guess costs time and never a wrong instruction.
//! 2. A form gets a `Template` once that has printed all the form's witnesses as nvdisasm does.
//! 3. Labels, symbols, notes and relocations are trusted once a whole listing with them has equalled nvdisasm's.

mod forecast;
mod layout;
mod lesson;
mod listing;
mod numbers;
mod printer;
mod relocation;
mod schedule;
mod template;
#[cfg(test)]
mod tests;

pub(crate) use lesson::Questions;
pub(crate) use listing::listing_digest;
pub(crate) use printer::{Printer, Readiness, Unaudited};

/// One instruction, from sm_70 on.
pub(crate) type Word = u128;

pub(crate) const WORD_BYTES: usize = size_of::<Word>();

/// What nvdisasm has printed for a word.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// Where the word stood, on which the target of a branch depends.
    pub address: i64,
    /// The line after its address.
    pub text: String,
}
