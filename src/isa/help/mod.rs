//! What opcodes, modifiers and encoded operands mean, in words.

mod constants;
mod decode;
mod descriptors;
mod logic;
mod words;

pub(crate) use descriptors::descriptors;
pub(crate) use words::summary;

use super::{Control, Function, Instruction, Language, OperandKind};

const UNKNOWN_IN_SASS: &str = "not known";
const UNKNOWN_IN_PTX: &str = "see the PTX manual";

/// A few words for the margin: `blockDim.x`, `arg 2`, `R0 & 0xff`. `ptx` tells the arguments of
/// SASS that does not know its own.
pub(crate) fn note(
    function: &Function,
    instruction: &Instruction,
    ptx: Option<&Function>,
) -> Option<String> {
    let mut meanings: Vec<_> =
        decode::decodings(function, instruction, ptx).into_iter().map(|each| each.1).collect();
    // What is moved says more than that it is moved.
    if meanings.len() > 1 && meanings[0] == "move" {
        meanings.remove(0);
    }
    if meanings.is_empty() { None } else { Some(meanings.join(", ")) }
}

/// Each part of an instruction with its meaning: opcode, modifiers, operands and control code.
pub(crate) fn explain(
    function: &Function,
    instruction: &Instruction,
    ptx: Option<&Function>,
) -> Vec<(String, String)> {
    let mut parts = vec![(function.base(instruction).to_owned(), summary(function, instruction))];
    let is_sass = function.language == Language::Sass;
    for word in function.modifiers(instruction) {
        let unknown = if is_sass { UNKNOWN_IN_SASS } else { UNKNOWN_IN_PTX };
        let meaning = words::modifier(function, instruction, word);
        parts.push((format!(".{word}"), meaning.unwrap_or_else(|| unknown.into())));
    }
    if is_sass && parts.len() > 1 {
        let caveat =
            "NVIDIA does not document SASS modifiers; these are inferred from compiler output";
        parts.push((String::new(), caveat.into()));
    }
    if let Some(guard) = instruction.guard {
        let text =
            &function.text[instruction.span.start as usize..instruction.mnemonic.start as usize];
        let meaning = match (guard.register.is_fixed(), guard.negated) {
            (true, true) => "never runs; it only takes up time",
            (_, true) => "runs only in threads where the predicate is false",
            (_, false) => "runs only in threads where the predicate is true",
        };
        parts.push((text.trim().to_owned(), meaning.into()));
    }
    parts.extend(decode::decodings(function, instruction, ptx));
    for operand in function.operands(instruction) {
        let text = function.str(operand.span);
        let meaning = match operand.kind {
            OperandKind::Constant { bank: 2, .. } => {
                "a constant that the compiler made, or a jump table"
            }
            OperandKind::Constant { bank: 3, .. } => "a __constant__ variable",
            OperandKind::Constant { bank: 4, .. } => "the address of a global variable or function",
            _ if text.ends_with(".reuse") => "stays in the operand cache for the next instruction",
            _ => continue,
        };
        parts.push((text.to_owned(), meaning.into()));
    }
    parts.extend(control_parts(instruction.control));
    parts
}

/// Whether the meaning that `explain` gives a modifier only says that it has none to give.
pub(crate) fn is_unexplained(meaning: &str) -> bool {
    meaning == UNKNOWN_IN_SASS || meaning == UNKNOWN_IN_PTX
}

/// The last of the parts that `explain` gives.
pub(crate) fn control_parts(control: Option<Control>) -> Vec<(String, String)> {
    let Some(control) = control else { return Vec::new() };
    let mut parts = Vec::new();
    let mut add = |label: String, meaning: &str| parts.push((label, meaning.to_owned()));
    let waits: Vec<_> = control.waits().map(|board| board.to_string()).collect();
    if !waits.is_empty() {
        add(format!("wait {}", waits.join(",")), "first waits until those scoreboards are free");
    }
    if let Some(board) = control.write_barrier {
        add(format!("write {board}"), "holds that scoreboard until its result has arrived");
    }
    if let Some(board) = control.read_barrier {
        add(format!("read {board}"), "holds that scoreboard until its operands have been read");
    }
    add(format!("stall {}", control.stall), "cycles before this warp issues again");
    if control.yields {
        add("yield".to_owned(), "the scheduler should prefer another warp next");
    }
    parts
}
