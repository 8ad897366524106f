//! A pane of PTX or SASS.

use std::ops::RangeInclusive;

use ratatui::layout::Rect;

use super::outline::Outline;
use super::{Canvas, comparison, note, pointer, short_path, with_matches};
use crate::catalog::short_name;
use crate::isa::Language;
use crate::render::links::Band;
use crate::render::{
    Backdrop, InstructionRef, Item, Line, Listing, Mark, Role, brief_source, counted,
};
use crate::review::mentions;
use crate::tui::columns;
use crate::tui::keys::Action;
use crate::tui::state::{App, Pane, Side, View, inside};

/// Notes in the margin line up this far into the code, where there is room.
const NOTE_COLUMN: usize = 44;
/// In a narrow pane they line up so that one this long, as `folded into 0030` is, still fits.
const USUAL_NOTE: usize = 16;
/// Less of a note than this says nothing.
const SHORTEST_CUT_NOTE: usize = 14;
/// The widths of code that a pane asks for.
const CODE_WIDTH: RangeInclusive<usize> = 34..=52;
/// A pane that only faces the other, and is narrower than this, leaves its numbers out.
const NUMBERED_WIDTH: u16 = 42;

/// A pane that is being drawn.
struct Drawing<'a> {
    app: &'a App,
    view: &'a View,
    side: Side,
    pane: &'a Pane,
    /// It shows the counterparts of the other pane's rows, and has no order of its own.
    follows: bool,
    listing: &'a Listing,
    area: Rect,
}

/// How one row is shown.
#[derive(Clone, Copy)]
struct Row {
    /// Its item of the listing.
    index: usize,
    is_cursor: bool,
    is_related: bool,
    /// The row above has the same instruction.
    is_repeat: bool,
    band: Option<Band>,
    /// That of its source line.
    tint: Option<u32>,
    backdrop: Backdrop,
}

impl<'a> Drawing<'a> {
    fn new(app: &'a App, view: &'a View, side: Side) -> Option<Self> {
        let (pane, follows) = (view.pane(side)?, view.follows(side));
        let listing = if follows { &pane.whole.listing } else { pane.listing() };
        Some(Drawing {
            app,
            view,
            side,
            pane,
            follows,
            listing,
            area: app.areas.panes[side as usize],
        })
    }
}

pub(super) fn draw(canvas: &mut Canvas, app: &App, view: &View, side: Side) {
    let area = app.areas.panes[side as usize];
    canvas.divide(area);
    if let Some(drawing) = Drawing::new(app, view, side) {
        drawing.title(canvas);
        if drawing.follows { drawing.facing_rows(canvas) } else { drawing.rows(canvas) }
    } else if let Some(failure) = &view.failures[side as usize] {
        canvas.title(area, &Line::of(Role::Faint, view.side_name(side)), &Line::default());
        let width = usize::from(area.width).saturating_sub(2);
        let lines = failure.lines().flat_map(|text| Line::of(Role::Warning, text).wrap(width));
        canvas.lines(inside(inside(area)), &lines.collect::<Vec<_>>());
    }
}

/// How many cells into its pane the code starts.
pub(crate) fn code_column(app: &App, view: &View, side: Side) -> Option<usize> {
    let drawing = Drawing::new(app, view, side)?;
    Some(drawing.margin(drawing.own_row(drawing.pane.viewport.cursor)).width())
}

/// The cells that a pane needs for most of its rows, and for a short note after them.
pub(crate) fn wanted_width(app: &App, view: &View, side: Side) -> u16 {
    /// The pointer, the band, and the blanks around it.
    const MARKS: usize = 4;
    let Some(pane) = view.pane(side) else { return *CODE_WIDTH.end() as u16 };
    let (listing, arrows) = (&pane.whole.listing, &pane.whole.arrows);
    let margin = MARKS + arrows.gutter(0, None).width() + listing.number(0).len();
    let code = (listing.usual_width() + 6).clamp(*CODE_WIDTH.start(), *CODE_WIDTH.end());
    (margin + code) as u16 + columns::width(app, view, side)
}

impl Drawing<'_> {
    fn title(&self, canvas: &mut Canvas) {
        let (listing, entry) = (self.pane.listing(), self.pane.code.entry());
        let problems: usize =
            listing.functions.iter().map(|function| function.problems.len()).sum();
        let key = self.app.keymap.key(Action::Problems);
        let mut right = match problems {
            0 => Line::default(),
            _ => Line::of(Role::Error, format!("{} unreadable ({key})", counted(problems, "line"))),
        };
        if let Some(measurements) = self.view.measurements.get()
            && let Some(column) = measurements.shown()
            && !self.follows
        {
            let name = if measurements.is_charged { "samples, by cause" } else { &column.name };
            right.join(&Line::of(Role::Warning, name));
        }
        let percent = (self.pane.viewport.cursor + 1) * 100 / self.pane.rows();
        if !self.follows && self.pane.rows() > self.pane.viewport.height {
            right.join(&Line::of(Role::Faint, format!("{percent}%")));
        }
        let role = if self.view.is_focused(self.side) { Role::Accent } else { Role::Faint };
        let mut left = Line::of(role, self.view.side_name(self.side));
        if self.follows {
            left.push(Role::Faint, &format!(" in {} order", self.view.side_name(self.view.side)));
        }
        if entry.name != self.view.entry.name {
            left.push(Role::Plain, &format!("  {}", short_name(&entry.name, 24)));
        }
        if let Some(arch) = entry.arch.filter(|&arch| Some(arch) != self.view.entry.arch) {
            left.push(Role::Special, &format!("  {arch}"));
        }
        let room = usize::from(self.area.width).saturating_sub(left.width() + right.width() + 9);
        let path = short_path(&entry.module.file, room);
        if path.chars().count() <= room || !self.follows {
            left.push(Role::Faint, &format!("  {path}"));
        }
        canvas.title(self.area, &left, &right);
    }

    fn rows(&self, canvas: &mut Canvas) {
        let (area, viewport) = (inside(self.area), &self.pane.viewport);
        let (height, related) = (usize::from(area.height), &self.pane.related);
        let above = related.partition_point(|&index| (index as isize) < viewport.top);
        let below = related.len()
            - related.partition_point(|&index| (index as isize) < viewport.top + height as isize);
        for level in 0..height {
            let Some(index) = viewport.row_at(level, self.pane.rows()) else { continue };
            let row = self.own_row(index);
            let mut line = self.line(row, None);
            if level == 0 && above > 0 {
                line = self.with_more(line, '↑', above, Action::PreviousRelated);
            } else if level + 1 == height && below > 0 {
                line = self.with_more(line, '↓', below, Action::NextRelated);
            }
            canvas.row(area, level, &line, row.backdrop);
        }
    }

    /// Beside each row of the other pane, its counterpart.
    fn facing_rows(&self, canvas: &mut Canvas) {
        let Some(leader) = Drawing::new(self.app, self.view, self.view.side) else { return };
        let (area, mut above) = (inside(self.area), None);
        for level in 0..area.height.into() {
            let Some(index) = leader.pane.viewport.row_at(level, leader.pane.rows()) else {
                continue;
            };
            let (row, own) = (leader.own_row(index), leader.listing.instruction(index));
            let facing = self.view.facing(index);
            let line = match (facing, own) {
                (Some(at), _) => {
                    let row =
                        Row { index: self.listing.index_of(at), is_repeat: above == facing, ..row };
                    let is_ptx = self.side == Side::Left;
                    self.line(
                        row,
                        if is_ptx {
                            own.and_then(|sass| note::also_folded(self.view, sass))
                        } else {
                            None
                        },
                    )
                }
                (None, Some(ptx)) if self.side == Side::Right => {
                    let indent = self.margin(Row { index: 0, ..row }).width();
                    let fate =
                        note::fate(self.view, ptx, usize::from(area.width).saturating_sub(indent));
                    Line::blank(indent).then(&fate.unwrap_or_default())
                }
                (None, _) => match (leader.listing.items()[index], self.view.costs(leader.side)) {
                    (Item::Region(region), Some(costs)) => {
                        let source = costs.regions[region].source.as_ref().map(brief_source);
                        let source = Line::of(Role::Faint, source.unwrap_or_default());
                        Line::blank(2).then(&source.tail(usize::from(area.width).saturating_sub(3)))
                    }
                    _ => Line::default(),
                },
            };
            canvas.row(area, level, &line, row.backdrop);
            above = facing;
        }
    }

    /// The source pane is the key to the tints. A diff has colours of its own.
    fn has_tints(&self) -> bool {
        let has_source = !self.app.areas.source.is_empty() && !self.app.source_lines().is_empty();
        has_source && self.view.differences().is_none()
    }

    /// An item of a pane that is in its own order.
    fn own_row(&self, index: usize) -> Row {
        let (view, repeated) = (self.view, self.listing.repeated(index));
        let nth = repeated.map_or(0, |(_, nth)| nth);
        let is_cursor = index == self.pane.viewport.cursor;
        let is_cursors =
            view.is_facing && repeated.is_some_and(|(at, _)| Some(at) == self.pane.instruction());
        let is_related = self.pane.related.binary_search(&(index - nth)).is_ok()
            || is_cursors && !view.in_source;
        let mut line = None;
        if self.has_tints()
            && let Some((at, _)) = repeated
        {
            line = view.line_in_source_pane(self.side, at);
        }
        let tint = line.and_then(|line| Some(view.source_costs()?.get(&line)?.tint));
        let backdrop = match (tint, &self.pane.code.differences) {
            _ if is_cursor && view.is_focused(self.side) => Backdrop::Cursor,
            _ if view.is_selected(self.side, index) => Backdrop::Selected,
            (Some(tint), _) if is_related || line == view.current_line() => {
                Backdrop::StrongTint(tint)
            }
            (Some(tint), _) => Backdrop::Tint(tint),
            _ if is_related => Backdrop::Related,
            (_, Some(differences)) if self.listing.row(index).is_some() => {
                comparison::backdrop(differences, self.side, index)
            }
            _ => Backdrop::None,
        };
        Row {
            index,
            is_cursor,
            is_related,
            is_repeat: nth > 0,
            band: self.link(index),
            tint,
            backdrop,
        }
    }

    /// Where rows face each other, both halves have the link of the SASS.
    fn link(&self, index: usize) -> Option<Band> {
        let (alignment, (at, _)) = (self.view.alignment.get()?, self.listing.repeated(index)?);
        if self.view.is_facing && self.side == Side::Left {
            return Band::of(alignment, Language::Sass, self.view.facing(index)?);
        }
        Band::of(alignment, self.listing.language(), at)
    }

    /// Says at the end of a row how many counterparts lie beyond it, off the screen.
    fn with_more(&self, line: Line, arrow: char, count: usize, action: Action) -> Line {
        let more = format!(" {arrow} {count} more ({})", self.app.keymap.key(action));
        line.spread(&Line::of(Role::Accent, more), self.area.width.into())
    }

    /// All that stands before the code.
    fn margin(&self, row: Row) -> Line {
        let Row { index, is_cursor, is_related, .. } = row;
        let (listing, has_focus) = (self.listing, self.view.is_focused(self.side));
        let at = listing.instruction(index);
        let mut line = Line::default();
        if !self.follows {
            let focused_row = if has_focus { Some(self.pane.viewport.cursor) } else { None };
            line.append(&pointer(is_cursor && (has_focus || is_related), has_focus));
            line.append(&self.pane.code.arrows.gutter(index, focused_row));
        }
        if !self.follows || self.area.width >= NUMBERED_WIDTH {
            let role = if is_cursor && has_focus { Role::Title } else { Role::Faint };
            let number = match (listing.items()[index], self.pane.regions()) {
                (Item::Region(region), Some(regions)) => {
                    let (whole, first) = (&self.pane.whole.listing, regions.all[region].first);
                    whole.number(whole.index_of(InstructionRef::main(first)))
                }
                _ => listing.number(index),
            };
            line.push_blanks(self.follows.into());
            line.append(&if row.is_repeat {
                Line::blank(number.len())
            } else {
                Line::of(role, number)
            });
            line.push_blanks(1);
        }
        line.append(&columns::cells(
            self.app,
            self.view,
            self.side,
            if row.is_repeat { None } else { at },
        ));
        if let Some(differences) = &self.pane.code.differences {
            let is_gap = listing.row(index).is_none();
            line.append(&comparison::sign(differences, self.side, index, is_gap));
        }
        if self.view.is_alignable() || self.has_tints() {
            line.append(&self.band(row, is_related || is_cursor && has_focus));
        }
        line.with(Role::Plain, ' ')
    }

    /// How sure a row's link is, in the colour of its source line.
    fn band(&self, row: Row, is_current: bool) -> Line {
        match (row.band, row.tint) {
            (None, Some(tint)) if !self.view.is_alignable() => Line::of(Role::Band(tint), '▌'),
            // That a row has a counterpart shows where they face each other.
            (Some(Band { sure: true, disagrees: false, .. }), None)
                if self.view.is_facing && !is_current =>
            {
                Line::blank(1)
            }
            _ => Band::tinted_cell(row.band, is_current, row.tint),
        }
    }

    /// `remark` goes before any other note.
    fn line(&self, row: Row, remark: Option<Line>) -> Line {
        let (listing, index, mut left) = (self.listing, row.index, self.pane.viewport.left);
        let margin = self.margin(row);
        let room = usize::from(self.area.width).saturating_sub(margin.width());
        if let (Item::Region(region), Some(outline)) =
            (listing.items()[index], Outline::new(self.view, self.side))
        {
            return margin.then(&outline.folded(region));
        }
        let (mut code, at) = (listing.code(index), listing.instruction(index));
        if row.is_repeat {
            let first = listing.repeated(index).map_or(index, |(at, _)| listing.index_of(at));
            let again = listing.abridge(first, Line::of(Role::Faint, listing.text(first)));
            return margin.then(&again.window(left, room));
        }
        if let Item::Heading(_) = listing.items()[index] {
            let rule = "─".repeat(room.saturating_sub(code.width() + 12));
            code =
                Line::of(Role::Faint, "── calls ").then(&code).with(Role::Rule, format!(" {rule}"));
        }
        if let Some((profile, at)) = self.view.profile().zip(at)
            && profile.never_ran(self.side, at)
        {
            code = Line::of(Role::Faint, code.text());
        }
        let differences = self.pane.code.differences.as_ref().filter(|it| it.is_notable(index));
        if let Some((row, at)) = differences.and_then(|it| it.row(index)).zip(at) {
            for &span in &row.marks[self.side as usize] {
                code.mark(listing.range_of(at, span), comparison::mark(self.side));
            }
        }
        // The highlighted register is kept in sight.
        if let Some(at) = at
            && let Some(end) = self.mark_registers(&mut code, at)
        {
            left = left.max((end + 2).saturating_sub(room));
        }
        let mut code = listing.abridge(index, with_matches(code, self.app)).window(left, room);
        let free = room.saturating_sub(code.width() + 2);
        let mut note = remark.unwrap_or_default();
        note.join(
            &at.map(|at| note::note(self.app, self.view, self.side, at, free)).unwrap_or_default(),
        );
        if !note.is_empty() && free >= note.width().min(SHORTEST_CUT_NOTE) {
            let column = NOTE_COLUMN.min(room.saturating_sub(note.width().max(USUAL_NOTE) + 1));
            code.pad(column.max(code.width() + 2));
            code.append(&note);
        }
        margin.then(&code)
    }

    /// Marks the highlighted register wherever it is named. Returns where the chosen mention ends.
    fn mark_registers(&self, code: &mut Line, at: InstructionRef) -> Option<usize> {
        let chosen = self.pane.highlighted.filter(|chosen| chosen.at.function == at.function)?;
        let (listing, mut end) = (self.listing, None);
        for mention in mentions(listing.get(at).0, at.index()) {
            let range = || listing.range_of(at, mention.span);
            if (at, mention) == (chosen.at, chosen.mention) && self.pane.instruction() == Some(at) {
                end = Some(range().end);
                code.mark(range(), Mark::Selected);
            } else if mention.overlaps(chosen.mention) {
                code.mark(
                    range(),
                    if mention.access.is_write { Mark::Written } else { Mark::Read },
                );
            }
        }
        end
    }
}
