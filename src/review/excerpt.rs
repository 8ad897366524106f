//! Whether a listing shows all of its function. What is not listed cannot be checked.

use super::frame::loads_stack_pointer;
use crate::isa::{
    Class, Flag, Function, Instruction, Language, RowKind, Target, Transfer, is_conditional,
};
use crate::sass::Heading;

/// What is missing from a function's text, as a clause.
pub(super) fn gap(function: &Function) -> Option<String> {
    if let Some(unreadable) = unreadable(function) {
        return Some(unreadable);
    }
    if function.language == Language::Ptx {
        return None;
    }
    let sign = missing_start(function)
        .or_else(|| missing_middle(function))
        .or_else(|| missing_end(function))
        .or_else(|| missing_target(function))?;
    Some(format!("the listing is cut: {sign}"))
}

pub(super) fn unreadable(function: &Function) -> Option<String> {
    if function.problems.is_empty() {
        return None;
    }
    Some("some of its lines cannot be read".into())
}

/// Whether a listing that claims to be a whole function stops before that does. `diff` asks no more
/// than this, as two excerpts may be compared and a listing may have been edited.
pub(crate) fn stops_early(function: &Function) -> bool {
    if function.language == Language::Ptx || !has_heading(function) || is_closed(function) {
        return false;
    }
    let Some(last) = function.instructions[..function.padding_start()].last() else { return true };
    let is_past_the_end = |target: &Target| match *target {
        Target::Offset(offset) => last.offset.is_some_and(|last| offset > last.into()),
        Target::Symbol(name) => function.str(name).starts_with(['.', '$']),
        Target::Instruction(_) | Target::Address(_) => false,
    };
    leads_on(function, last) || function.targets.iter().any(is_past_the_end)
}

/// ptxas ends a function with a branch to itself.
pub(crate) fn is_closed(function: &Function) -> bool {
    (function.padding_start()..function.instructions.len()).any(|index| function.jumps_back(index))
}

fn has_heading(function: &Function) -> bool {
    let above = function.rows.iter().take_while(|row| !matches!(row.kind, RowKind::Instruction(_)));
    let mut headings = above.filter_map(|row| Heading::read(function.str(row.span).as_bytes()));
    headings.any(|heading| matches!(heading, Heading::Function(_)))
}

/// Whether the instruction after this one may run next.
fn leads_on(sass: &Function, instruction: &Instruction) -> bool {
    matches!(instruction.opcode.transfer, Transfer::None | Transfer::Mark | Transfer::Call)
        || is_conditional(sass, instruction)
}

fn missing_start(sass: &Function) -> Option<String> {
    let Some(first) = sass.instructions.first() else {
        return Some("it has no instructions".into());
    };
    match first.offset {
        // Before sm_70 a word of control codes comes first.
        Some(0 | 8) => None,
        Some(offset) => Some(format!("it starts at {offset:#x}")),
        None => {
            // Without offsets, only a heading or a kernel's prologue shows that this is the start.
            let rows = &sass.rows[..first.row as usize];
            let has_heading = rows.iter().any(|row| sass.str(row.span).contains(&sass.name));
            let has_prologue = sass.instructions.iter().any(|each| loads_stack_pointer(sass, each));
            if has_heading || has_prologue { None } else { Some("it has no start".into()) }
        }
    }
}

fn missing_middle(sass: &Function) -> Option<String> {
    let offsets: Vec<u32> = sass.instructions.iter().filter_map(|each| each.offset).collect();
    let has_short_words = offsets.iter().any(|offset| offset % 16 != 0);
    for pair in offsets.windows(2) {
        let (offset, next) = (pair[0], pair[1]);
        let follows_control_word = next % 32 == 8;
        let longest_step = if has_short_words && !follows_control_word { 8 } else { 16 };
        if next.saturating_sub(offset) > longest_step {
            return Some(format!("nothing is listed between {offset:#x} and {next:#x}"));
        }
    }
    if offsets.len() == sass.instructions.len() {
        return None;
    }
    let last_row = sass.instructions.last()?.row as usize;
    for row in &sass.rows[..last_row] {
        let text = sass.str(row.span).trim_matches(['/', '#', '[', ']', ' ']);
        if !matches!(row.kind, RowKind::Instruction(_)) && matches!(text, "..." | "…") {
            return Some(format!("line {} stands for code that was left out", row.line));
        }
    }
    None
}

fn missing_end(sass: &Function) -> Option<String> {
    let is_code = |each: &&Instruction| each.opcode.class != Class::Nop;
    let Some(last) = sass.instructions.iter().rfind(is_code) else {
        return Some("it has no end".into());
    };
    if leads_on(sass, last) {
        return Some("its last instruction leads on to another".into());
    }
    // Code that only a register leads to may follow any exit, up to the padding.
    let has_padding = sass.padding_start() < sass.instructions.len();
    let has_unlisted_targets = |each: &Instruction| match each.opcode.transfer {
        Transfer::Indirect => each.targets.is_empty(),
        Transfer::Call => each.targets.is_empty() && each.opcode.has(Flag::Relative),
        _ => false,
    };
    if !has_padding && sass.instructions.iter().any(has_unlisted_targets) {
        return Some("an indirect branch may lead past its end".into());
    }
    None
}

fn missing_target(sass: &Function) -> Option<String> {
    for instruction in &sass.instructions {
        // A mark may name the end of the function, where nothing stands.
        if instruction.opcode.transfer == Transfer::Mark {
            continue;
        }
        for target in sass.targets(instruction) {
            let place = match *target {
                Target::Offset(offset) => format!("{offset:#x}"),
                Target::Symbol(name) if sass.str(name).starts_with('.') => sass.str(name).into(),
                _ => continue,
            };
            return Some(format!("it branches to {place}, which is not listed"));
        }
    }
    None
}
