//! How several commands name a function or an instruction.

use super::names::Names;
use crate::catalog::Entry;
use crate::isa::{Function, Instruction};
use crate::render::{Line, Role};

/// A function's name, and after it its architecture, file and module.
pub(super) fn heading(entry: &Entry, names: &Names) -> Line {
    let mut origin = String::new();
    if let Some(arch) = entry.arch {
        origin += &format!("  {arch}");
    }
    origin += &format!("  {}", entry.module.file);
    if let Some(module) = &entry.module.name {
        origin += &format!("  [{module}]");
    }
    Line::of(Role::Title, names.get(&entry.name)).with(Role::Faint, origin)
}

/// An instruction's offset, or else its line.
pub(super) fn place(function: &Function, index: usize) -> String {
    let instruction = &function.instructions[index];
    match instruction.offset {
        Some(offset) => format!("{offset:04x}"),
        None => function.line(instruction).to_string(),
    }
}

/// An instruction on one line, with single blanks.
pub(super) fn statement(function: &Function, instruction: &Instruction) -> String {
    function.str(instruction.span).split_whitespace().collect::<Vec<_>>().join(" ")
}
