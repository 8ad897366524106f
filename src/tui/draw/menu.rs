//! The list under the panes.

use super::{Canvas, outline, pointer, with_matches};
use crate::catalog::{Origin, short_name};
use crate::render::{Backdrop, Line, Role, highlight};
use crate::tui::state::{App, Hit, Menu, MenuKind, MenuRow, RowRef, Side, inside};

pub(super) fn draw(canvas: &mut Canvas, app: &App, menu: &Menu) {
    if let MenuKind::Outline(side) = menu.kind {
        return outline::draw_menu(canvas, app, menu, side);
    }
    let (area, viewport, count) = (app.areas.menu, &menu.viewport, menu.rows.len());
    let mut right = Line::of(Role::Faint, format!("{}/{count}", count.min(viewport.cursor + 1)));
    right.join(&Line::of(Role::Warning, if menu.task.is_some() { "looking…" } else { "" }));
    canvas.title(area, &Line::of(Role::Accent, &menu.title), &right);
    if count == 0 {
        canvas.lines(inside(area), [&Line::of(Role::Faint, why_empty(app, menu))]);
    }
    let rows: Vec<_> =
        (0..viewport.height).filter_map(|level| viewport.row_at(level, count)).collect();
    let labels: Vec<_> =
        rows.iter().map(|&row| label(&menu.rows[row], area.width.into())).collect();
    let label_width = labels.iter().map(Line::width).max().unwrap_or(0);
    for (level, (row, mut line)) in rows.into_iter().zip(labels).enumerate() {
        line.pad(label_width);
        let body = body(app, menu, &menu.rows[row]);
        line.append(&if menu.kind == MenuKind::Hits { with_matches(body, app) } else { body });
        let is_cursor = row == viewport.cursor;
        let line = pointer(is_cursor, true).then(&line.window(viewport.left, area.width.into()));
        let backdrop = if is_cursor { Backdrop::Cursor } else { Backdrop::None };
        canvas.row(inside(area), level, &line, backdrop);
    }
}

fn why_empty(app: &App, menu: &Menu) -> &'static str {
    let first = app.index.build(Side::Right).catalog.entries().next();
    let is_binary = first.is_some_and(|(_, entry)| !matches!(entry.origin, Origin::Text(_)));
    match menu.kind {
        _ if menu.task.is_none() => "Nothing found",
        MenuKind::Hits if is_binary => {
            "None yet. A binary is disassembled once; -k and --arch make that quicker"
        }
        _ => "",
    }
}

/// The first column, which is as wide as its widest row on the screen.
fn label(menu_row: &MenuRow, width: usize) -> Line {
    match menu_row {
        MenuRow::Instruction(_, _, why) if !why.is_empty() => {
            Line::of(Role::Special, format!("{why}  "))
        }
        MenuRow::Instruction(..) | MenuRow::Text(..) | MenuRow::Region(..) => Line::default(),
        MenuRow::Hit(Hit { entry, row_ref, .. }) => {
            let arch = entry.arch.map_or(String::new(), |arch| format!("{arch} "));
            let place = match row_ref {
                RowRef::Offset(offset) => format!("{offset:04x}"),
                RowRef::Line(line) => format!("line {line}"),
                _ => String::new(),
            };
            Line::of(Role::Special, arch)
                .with(Role::Title, short_name(&entry.name, width * 3 / 10))
                .with(Role::Faint, format!(" {place}  "))
        }
    }
}

fn body(app: &App, menu: &Menu, menu_row: &MenuRow) -> Line {
    match menu_row {
        MenuRow::Text(line, _) => line.clone(),
        MenuRow::Instruction(side, at, _) => {
            // The panes may have moved on to the function of the selected row.
            let subject = menu.origin.as_ref().map(|origin| origin.subject);
            let home =
                app.view.iter().chain(&app.recent).find(|view| Some(view.subject) == subject);
            let Some(pane) = home.and_then(|view| view.pane(*side)) else { return Line::default() };
            Line::of(Role::Faint, format!("{}  ", pane.listing().address(*at)))
                .then(&pane.brief(*at))
        }
        MenuRow::Region(..) => Line::default(),
        MenuRow::Hit(hit) => {
            let mut line = Line::default();
            highlight(&mut line, hit.entry.language, &hit.text);
            line
        }
    }
}
