//! What opcodes, modifiers and encoded operands mean, in words.

mod scoreboards;

pub use scoreboards::Scoreboards;

use super::{Function, Instruction};

pub fn summary(_function: &Function, _instruction: &Instruction) -> String {
    String::new()
}

pub fn note(
    _function: &Function,
    _instruction: &Instruction,
    _ptx: Option<&Function>,
) -> Option<String> {
    None
}

pub fn explain(
    _function: &Function,
    _instruction: &Instruction,
    _ptx: Option<&Function>,
) -> Vec<(String, String)> {
    Vec::new()
}
