//! How many times the ideal number of wavefronts or sectors each access to memory takes: as a
//! profiler measured it, if one has, and by the code.

use super::{Column, Context, Switch};
use crate::render::{InstructionRef, Line, Role, memory};
use crate::review::memory::Memory;
use crate::tui::state::Side;

pub(crate) const COLUMN: Column =
    Column { position: 15, switch: Switch::Toggle { check: |_| Ok(()) }, width, cell };

fn accesses<'a>(context: &Context<'a>) -> Option<&'a Memory> {
    if context.side != Side::Right {
        return None;
    }
    context.view.memory()
}

fn width(context: &Context) -> Option<usize> {
    match accesses(context) {
        Some(_) if context.is_on && is_measured(context) => Some(12),
        Some(_) if context.is_on => Some(5),
        _ => None,
    }
}

fn is_measured(context: &Context) -> bool {
    context.view.profile().is_some_and(|profile| profile.has_traffic)
}

fn cell(context: &Context, at: InstructionRef) -> Option<Line> {
    let from_code = memory::excess(accesses(context)?.at(at.index()));
    if !is_measured(context) {
        return from_code;
    }
    let measured = memory::measured_excess(context.view.all_traffic(at.index()));
    let from_code =
        from_code.map(|it| format!(" ({})", it.text().trim_start())).unwrap_or_default();
    Some(measured.unwrap_or(Line::blank(4)).with(Role::Faint, from_code))
}
