//! The rows of the outline, and of the regions that are folded in a pane.

use super::Canvas;
use crate::catalog::short_name;
use crate::isa::Cycles;
use crate::render::{
    Backdrop, InstructionRef, Line, Role, Table, TableColumn, brief_source, counted, figure, launch,
};
use crate::review::{Region, RegionKind, Regions, Review};
use crate::tui::keys::Action;
use crate::tui::lists::outline;
use crate::tui::state::{App, Menu, MenuRow, Pane, Side, View, Viewport, inside};

/// Deeper regions are not indented further.
const DEEPEST_INDENT: usize = 6;
/// The text of a source line is shown where this many cells are left for it.
const SHORTEST_TEXT: usize = 20;
/// A longest path that takes this many times as long as the shortest is worth naming.
const NOTABLY_LONGER: f64 = 1.25;
/// The columns fit this many first rows, so they stay put while a list of usual length scrolls.
const MEASURED_ROWS: usize = 40;
/// The offsets are left out once the columns need this many cells more than there are.
const MOST_CUT_CELLS: usize = 24;

/// The regions of one pane's function.
pub(super) struct Outline<'a> {
    view: &'a View,
    side: Side,
    pane: &'a Pane,
    review: &'a Review,
    regions: &'a Regions,
}

/// The outline that a function opens with. It marks the cursor's region, and takes no keys.
pub(super) fn draw_introduction(canvas: &mut Canvas, app: &App, view: &View) {
    let rows = outline::introduction(app);
    if rows.is_empty() {
        return;
    }
    let Some(outline) = Outline::new(view, view.main_side()) else { return };
    let mut viewport =
        Viewport { height: inside(app.areas.menu).height.into(), ..Viewport::default() };
    viewport.jump_to(outline::row_of(&rows, outline.regions.main_loop), rows.len());
    viewport.cursor = outline::row_of(&rows, outline.pane.region_at_cursor());
    let hidden = rows.len().saturating_sub(viewport.height);
    let key = app.keymap.key(Action::Outline);
    let right = if hidden > 0 { format!("+{hidden} ({key})") } else { format!("({key})") };
    outline.draw(canvas, app, &rows, &viewport, false, Line::of(Role::Accent, right));
}

pub(super) fn draw_menu(canvas: &mut Canvas, app: &App, menu: &Menu, side: Side) {
    let Some(outline) = app.view.as_ref().and_then(|view| Outline::new(view, side)) else { return };
    let below = (menu.rows.len() as isize - menu.viewport.top) - menu.viewport.height as isize;
    let right = Line::of(Role::Faint, if below > 0 { format!("+{below}") } else { String::new() });
    outline.draw(canvas, app, &menu.rows, &menu.viewport, true, right);
    let about = match menu.rows.get(menu.viewport.cursor) {
        Some(&MenuRow::Region(_, region)) => outline.about(region),
        _ => Line::default(),
    };
    let about = Line::blank(1).then(&about.window(menu.viewport.left, usize::MAX));
    canvas.row(inside(app.areas.menu), menu.viewport.height, &about, Backdrop::Bar);
}

impl<'a> Outline<'a> {
    pub(super) fn new(view: &'a View, side: Side) -> Option<Self> {
        let pane = view.pane(side)?;
        let analysis = pane.analysis.get()?;
        Some(Outline { view, side, pane, review: &analysis.reviews[0], regions: &analysis.regions })
    }

    fn draw(
        &self,
        canvas: &mut Canvas,
        app: &App,
        rows: &[MenuRow],
        viewport: &Viewport,
        has_focus: bool,
        right: Line,
    ) {
        let area = app.areas.menu;
        let shown: Vec<_> =
            (0..viewport.height).filter_map(|it| viewport.row_at(it, rows.len())).collect();
        let measured = shown.iter().copied().chain(0..rows.len().min(MEASURED_ROWS));
        let measured: Vec<_> = measured.filter_map(|row| self.cells(&rows[row])).collect();
        let table = table(&measured, usize::from(area.width).saturating_sub(3), has_focus);
        let room = usize::from(area.width).saturating_sub(right.width() + 6);
        canvas.title(area, &table.ruled_titles(room), &right);
        for (level, row) in shown.into_iter().enumerate() {
            let line = match (self.cells(&rows[row]), &rows[row]) {
                (Some(mut cells), _) => {
                    cells[SOURCE] = cells[SOURCE].tail(table.width_of(SOURCE));
                    cells[WORK] = whole_items(&cells[WORK], table.width_of(WORK));
                    let line = table.row(cells);
                    let text = self.source_text(&rows[row]).unwrap_or("");
                    let has_room = line.width() + SHORTEST_TEXT < area.width.into();
                    if has_room { line.with(Role::Faint, format!("  {text}")) } else { line }
                }
                (None, MenuRow::Text(line, _)) => line.window(viewport.left, usize::MAX),
                (None, _) => Line::default(),
            };
            let is_cursor = row == viewport.cursor;
            let backdrop = if is_cursor && has_focus { Backdrop::Cursor } else { Backdrop::None };
            let line = super::pointer(is_cursor, has_focus).with(Role::Plain, ' ').then(&line);
            canvas.row(inside(area), level, &line, backdrop);
        }
    }

    fn cells(&self, row: &MenuRow) -> Option<[Line; COLUMNS]> {
        let &MenuRow::Region(_, index) = row else { return None };
        let region = &self.regions.all[index];
        let facts = self.view.costs(self.side).map(|costs| &costs.regions[index]);
        let mut name = Line::of(Role::Rule, "│ ".repeat(region.depth.min(DEEPEST_INDENT)));
        name.append(&self.name(index));
        if self.pane.folded.contains(&index) {
            name.push(Role::Faint, " ⋯");
        }
        let [mut samples, mut findings, mut source] = <[Line; 3]>::default();
        if let Some(facts) = facts {
            if let Some(profile) = self.view.profile()
                && facts.samples > 0
            {
                samples.push(Role::Accent, &launch::share(facts.samples, profile.whole));
            }
            if facts.findings > 0 {
                findings.push(Role::Warning, &format!("! {}", facts.findings));
            }
            source.push(Role::Path, &facts.source.as_ref().map(brief_source).unwrap_or_default());
        }
        let start =
            Line::of(Role::Faint, self.pane.listing().address(InstructionRef::main(region.first)));
        let size = Line::of(Role::Plain, region.instructions);
        Some([name, start, size, samples, findings, self.bound(region), work(region), source])
    }

    fn source_text(&self, row: &MenuRow) -> Option<&str> {
        let &MenuRow::Region(_, index) = row else { return None };
        self.view.costs(self.side)?.regions[index].text.as_deref()
    }

    pub(super) fn name(&self, index: usize) -> Line {
        match &self.regions.all[index].kind {
            RegionKind::Body => Line::of(Role::Plain, "body"),
            RegionKind::Prologue => Line::of(Role::Plain, "prologue"),
            RegionKind::Between => Line::of(Role::Plain, "between"),
            RegionKind::Epilogue => Line::of(Role::Plain, "epilogue"),
            RegionKind::Loop(_) if self.regions.main_loop == Some(index) => {
                Line::of(Role::Control, "main loop")
            }
            RegionKind::Loop(_) => Line::of(Role::Label, "loop"),
            RegionKind::Role(role) => {
                let duties = self.review.roles()[*role].duties.names().join(", ");
                Line::of(Role::Title, format!("{duties} warps"))
            }
            RegionKind::Subroutine(None) => Line::of(Role::Special, "subroutine"),
            RegionKind::Subroutine(Some(name)) => {
                // ptxas's own are called `__cuda_sm3x_div_rn_noftz_f32_slowpath`.
                let own = name.strip_prefix("__cuda_").and_then(|rest| rest.split_once('_'));
                Line::of(Role::Special, short_name(own.map_or(name, |(_, name)| name), 28))
            }
        }
    }

    /// The busiest pipe's cycles for one pass, or the registers that a role's warps get.
    fn bound(&self, region: &Region) -> Line {
        let least = |cycles: Cycles| {
            let (pipe, cycles) = cycles.bound();
            Line::of(Role::Plain, format!("≥{}", figure(cycles.floor())))
                .with(Role::Faint, format!(" {}", pipe.name()))
        };
        match region.kind {
            RegionKind::Role(role) => match self.review.roles()[role].registers {
                Some(count) => Line::of(Role::Plain, count).with(Role::Faint, " registers"),
                None => Line::default(),
            },
            RegionKind::Loop(index) if self.review.trips()[index].has_rates => {
                let cost = &self.review.trips()[index].cost;
                let (shortest, (pipe, longest)) = (cost.least.bound().1, cost.most.bound());
                if longest <= shortest * NOTABLY_LONGER {
                    return least(cost.least);
                }
                let range = format!("≥{}–{}", figure(shortest.floor()), figure(longest.floor()));
                Line::of(Role::Plain, range).with(Role::Faint, format!(" {}", pipe.name()))
            }
            _ => region.least.map(least).unwrap_or_default(),
        }
    }

    /// What the selected row has no room for.
    pub(super) fn about(&self, index: usize) -> Line {
        let (region, mut line) = (&self.regions.all[index], Line::default());
        match region.kind {
            RegionKind::Loop(index) => {
                let trips = self.view.profile().and_then(|it| it.sass.loops.get(index)?.trips);
                if let (Side::Right, Some(trips)) = (self.side, trips) {
                    line.push(Role::Accent, &format!("{} trips", figure(trips)));
                }
                let outline = &self.review.loops()[index];
                line.join(&Line::of(Role::Plain, self.review.trips()[index].summary()));
                let size = counted(outline.mix.total() as usize, "instruction");
                line.join(&Line::of(Role::Faint, format!("loop of {size}: {}", outline.mix)));
            }
            RegionKind::Role(role) => {
                line.push(Role::Plain, &format!("warps for {}", self.review.roles()[role]))
            }
            _ => match region.least {
                Some(cycles) => line.push(Role::Plain, &format!("cycles on every path: {cycles}")),
                None => line.push(Role::Plain, &counted(region.instructions, "instruction")),
            },
        }
        line
    }

    /// The row that stands for a folded region.
    pub(super) fn folded(&self, index: usize) -> Line {
        let region = &self.regions.all[index];
        let mut line = Line::of(Role::Accent, "⋯ ").then(&self.name(index));
        if region.is_filling()
            && let Some(parent) = region.parent
        {
            line = line.with(Role::Faint, " of ").then(&self.name(parent));
        }
        line.join(&Line::of(Role::Faint, counted(region.instructions, "instruction")));
        line.join(&work(region));
        line
    }
}

/// `16 HGMMA  2 UTMALDG  68 MUFU`
fn work(region: &Region) -> Line {
    let mut line = Line::default();
    for (name, class, count) in &region.work {
        line.push(Role::Plain, &format!("{}{count} ", if line.is_empty() { "" } else { "  " }));
        line.push(Role::of_class(*class), name);
    }
    line
}

/// As much of [`work`] as fits.
fn whole_items(work: &Line, width: usize) -> Line {
    let ends = work.text().match_indices("  ").map(|(at, _)| at).chain([work.text().len()]);
    let end = ends.take_while(|&end| end <= width).last().unwrap_or(work.text().len());
    work.slice(0..end)
}

const COLUMNS: usize = 8;
const START: usize = 1;
const WORK: usize = 6;
const SOURCE: usize = 7;

/// Columns as wide as their cells. On a narrow screen the offset goes, and the last two are cut.
fn table(rows: &[[Line; COLUMNS]], width: usize, has_focus: bool) -> Table {
    const TITLES: [&str; COLUMNS] =
        ["Outline", "at", "size", "time", "", "bound", "main work", "source"];
    let mut widths = [0; COLUMNS];
    for (column, width) in widths.iter_mut().enumerate() {
        if let Some(widest @ 1..) = rows.iter().map(|row| row[column].width()).max() {
            *width = widest.max(TITLES[column].len());
        }
    }
    let taken =
        |widths: &[usize]| widths.iter().filter(|&&it| it > 0).map(|it| it + 2).sum::<usize>();
    if taken(&widths) > width + MOST_CUT_CELLS {
        widths[START] = 0;
    }
    let left =
        (width + 2).saturating_sub(taken(&widths[..WORK]) + if widths[SOURCE] > 0 { 4 } else { 2 });
    widths[SOURCE] = widths[SOURCE].min((left * 2 / 5).max(left.saturating_sub(widths[WORK])));
    widths[WORK] = widths[WORK].min(left - widths[SOURCE]);
    Table::new((0..COLUMNS).map(|index| {
        let (title, width) = (TITLES[index], widths[index]);
        let column = match title {
            "Outline" => TableColumn::left(title, width).heading(if has_focus {
                Role::Accent
            } else {
                Role::Faint
            }),
            "at" | "size" | "time" => TableColumn::right(title, width),
            _ => TableColumn::left(title, width),
        };
        column.after(if index > 0 && width > 0 { 2 } else { 0 }).cut()
    }))
}
