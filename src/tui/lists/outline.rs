//! The outline: a function's regions, then its arguments and its occupancy.

use crate::render::{Line, Role};
use crate::tui::state::{App, MenuRow, Mode, Pane, Side, View};

/// A function that opens with more regions than this shows only the first.
const MOST_INTRODUCED: usize = 200;
/// The opening outline leaves out code around inner loops that is less than one such part of all.
const PARTS_OF_A_FUNCTION: usize = 6;

/// The outline that a function opens with is not `is_in_full`: the header has the occupancy.
pub(crate) fn rows(view: &View, side: Side, is_in_full: bool) -> Vec<MenuRow> {
    let Some(pane) = view.pane(side) else { return Vec::new() };
    let mut rows = Vec::new();
    let large = pane.listing().main().instructions.len() / PARTS_OF_A_FUNCTION;
    for (index, region) in pane.regions().iter().flat_map(|it| &it.all).enumerate() {
        let is_detail = region.is_filling() && region.depth > 0 && region.instructions < large;
        if region.is_notable() && (is_in_full || !is_detail && rows.len() < MOST_INTRODUCED) {
            rows.push(MenuRow::Region(side, index));
        }
    }
    let mut fact = |name: &str, text: Line| {
        rows.push(MenuRow::Text(Line::of(Role::Faint, format!("{name:<10} ")).then(&text), None));
    };
    let mut arguments = Line::default();
    for (number, name) in view.digest.get().iter().flat_map(|digest| digest.arguments.known()) {
        let gap = if arguments.is_empty() { "" } else { "  " };
        arguments.push(Role::Faint, &format!("{gap}{number} "));
        arguments.push(Role::Plain, name);
    }
    if !arguments.is_empty() {
        fact("arguments", arguments);
    }
    match view.findings.get().map(|findings| &findings.residency) {
        _ if side == Side::Left || !is_in_full => {}
        Some(Ok(residency)) => fact("occupancy", Line::of(Role::Plain, residency)),
        Some(Err(why)) => fact("occupancy", Line::of(Role::Faint, format!("not known: {why}"))),
        None => {}
    }
    rows
}

/// The row of a region, or else of the last one before it.
pub(crate) fn row_of(rows: &[MenuRow], region: Option<usize>) -> usize {
    let is_at_most =
        |row: &MenuRow| matches!(row, &MenuRow::Region(_, each) if Some(each) <= region);
    rows.partition_point(is_at_most).saturating_sub(1)
}

/// The rows that stand under a function when it opens. One without loops or roles needs none.
pub(crate) fn introduction(app: &App) -> Vec<MenuRow> {
    if app.introduces
        && let (Mode::Browse, Some(view)) = (&app.mode, &app.view)
        && let Some(regions) = view.pane(view.main_side()).and_then(Pane::regions)
        && regions.all.iter().filter(|region| region.is_notable()).nth(1).is_some()
    {
        return rows(view, view.main_side(), false);
    }
    Vec::new()
}
