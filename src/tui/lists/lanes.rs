//! The lanes of a warp, drawn on the banks or sectors that the cursor's instruction touches.

use super::Contents;
use crate::render::{InstructionRef, Line, Role, launch, memory};
use crate::review::memory::{Access, Memory};
use crate::tui::keys::Action;
use crate::tui::state::{App, MenuKind, MenuRow, RowRef, Side};
use crate::tui::update::{Outcome, Refusal};

pub(crate) fn list(app: &App) -> Outcome<Contents> {
    let view = app.view()?;
    view.pane(Side::Right).ok_or("Memory access needs SASS")?;
    if !view.findings.is_final() {
        return Err(Refusal::NotYet);
    }
    let all = view.memory().ok_or("Memory access needs SASS")?;
    let index = match app.instruction() {
        Ok((_, _, at)) if view.side == Side::Right && !all.at(at.index()).is_empty() => at.index(),
        _ => return overview(app, all),
    };
    let mut rows = Vec::new();
    let mut lines = Vec::new();
    for traffic in view.all_traffic(index) {
        lines.push(Line::of(Role::Title, "measured ").then(&launch::traffic(traffic)));
    }
    let is_measured = !lines.is_empty();
    for (number, line) in memory::lines(all, index).into_iter().enumerate() {
        let lead = if number == 0 { "from the code, and drawn below: " } else { "" };
        lines.push(if is_measured {
            Line::of(Role::Faint, format!("{lead}{}", line.text()))
        } else {
            line
        });
    }
    for line in lines {
        for part in
            view.with_names(&line).wrap(usize::from(app.screen.width).saturating_sub(4).max(20))
        {
            rows.push(MenuRow::Text(part, None));
        }
    }
    for access in all.at(index) {
        rows.extend(memory::picture(access).into_iter().map(|line| MenuRow::Text(line, None)));
    }
    let title = format!(
        "Lanes of the costliest request ({} sets the launch)",
        app.keymap.key(Action::Launch)
    );
    Ok(Contents::Menu { title, kind: MenuKind::Places, rows, search: None })
}

/// Away from an access: all of them, the most wasteful first.
fn overview(app: &App, all: &Memory) -> Outcome<Contents> {
    let view = app.view()?;
    let listing = view.pane(Side::Right).ok_or("Memory access needs SASS")?.listing();
    let excess = |access: &Access| match view.traffic(access) {
        Some(measured) => measured.transactions / measured.ideal,
        None => access.figures().map_or(0.0, |it| it.excess()),
    };
    let mut accesses = Vec::from_iter(&all.accesses);
    if accesses.is_empty() {
        return Ok(Contents::Message(
            "This function has no access to shared or global memory".into(),
        ));
    }
    accesses.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
    let mut rows = Vec::new();
    for access in accesses {
        let at = InstructionRef::main(access.instruction);
        let (function, instruction) = listing.get(at);
        let line = Line::of(Role::Faint, listing.address(at))
            .with(Role::Memory, format!("  {:<7}", function.base(instruction)))
            .then(&view.with_names(&memory::after_measured(
                memory::summary(all, access),
                view.traffic(access),
            )));
        let place = view.place(Side::Right, RowRef::Instruction(at));
        rows.push(MenuRow::Text(line, Some(place)));
    }
    let title = "Accesses to memory, the most wasteful first".into();
    Ok(Contents::Menu { title, kind: MenuKind::Places, rows, search: None })
}
