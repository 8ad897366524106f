//! The table of functions.

use super::{Canvas, pointer, short_path};
use crate::catalog::{Entry, display_name, short_name};
use crate::isa::Language;
use crate::render::{Backdrop, Line, Mark, Role};
use crate::tui::state::{App, Order, Picker, Subject, inside};

/// The columns after the name: a title, a width, and the narrowest screen that has room for it.
const COLUMNS: [(&str, Order, usize, usize); 4] = [
    ("findings", Order::Findings, 10, 70),
    ("regs", Order::Registers, 6, 50),
    ("stack", Order::Stack, 7, 60),
    ("size", Order::Size, 8, 40),
];

pub fn draw(canvas: &mut Canvas, app: &App, picker: &Picker) {
    let (index, (list, details)) = (&app.index, app.areas.picker());
    let rows = picker.rows(index);
    let question = match picker.partner_for {
        Some((_, Language::Ptx)) => " Pair with PTX › ",
        Some((_, Language::Sass)) => " Pair with SASS › ",
        None => " Function › ",
    };
    let [shown, all] = [rows, index.count()].map(|count| indicatif::HumanCount(count as u64));
    let mut count = match picker.input.value() {
        "" => Line::of(Role::Faint, "type to filter · ").with(Role::Plain, shown),
        _ => Line::of(Role::Plain, shown).with(Role::Faint, format!(" of {all}")),
    };
    if let Some(&(done, total)) = picker.survey.get().filter(|(done, total)| done < total) {
        count.join(&Line::of(Role::Warning, format!("reading {done}/{total}")));
    }
    canvas.input(
        app.areas.header,
        Line::of(Role::Accent, question),
        &picker.input,
        &count.with(Role::Plain, ' '),
    );
    canvas.title(app.areas.body, &Line::default(), &Line::default());
    let table = Table { app, picker, width: list.width.into() };
    canvas.row(inside(app.areas.body), 0, &table.titles(), Backdrop::None);
    for level in 0..list.height.into() {
        let Some(row) = picker.viewport.row_at(level, rows) else { continue };
        let Some(position) = picker.position(row, index) else { continue };
        let is_cursor = row == picker.viewport.cursor;
        let line = pointer(is_cursor, true).then(&table.row(index.subject(position)));
        canvas.row(list, level, &line, if is_cursor { Backdrop::Cursor } else { Backdrop::None });
    }
    if rows == 0 && index.progress.is_none() && !picker.is_stale {
        canvas.lines(list, [&Line::of(Role::Faint, "No function matches")]);
    }
    if let Some(entry) = picker.selected(index).map(|subject| table.entry(subject)) {
        let mut place = Line::of(Role::Faint, short_path(&entry.module.file, table.width * 2 / 3));
        place.join(&Line::of(Role::Faint, entry.module.name.as_deref().unwrap_or("")));
        canvas.title(details, &place, &Line::default());
        let name = Line::of(Role::Plain, display_name(&entry.name));
        canvas.lines(inside(details), &name.wrap(table.width.saturating_sub(2)));
    }
}

struct Table<'a> {
    app: &'a App,
    picker: &'a Picker,
    width: usize,
}

impl Table<'_> {
    fn entry(&self, subject: Subject) -> &Entry {
        let partner = self.picker.partner_for.and_then(|(_, language)| subject.side(language));
        let index = &self.app.index;
        partner.map_or(index.entry(subject), |id| index.inputs.catalog.entry(id))
    }

    fn columns(&self) -> impl Iterator<Item = (&str, Order, usize)> {
        let shown = COLUMNS.iter().filter(|it| self.width >= it.3 || it.1 == self.picker.order);
        shown.map(|&(title, order, width, _)| (title, order, width))
    }

    /// The width of the column that names the file, which needs a wide screen.
    fn file_width(&self) -> usize {
        if self.width >= 130 { self.width / 7 } else { 0 }
    }

    fn languages_width(&self) -> usize {
        if self.width >= 100 { 9 } else { 0 }
    }

    fn titles(&self) -> Line {
        let mut right = Line::of(Role::Faint, format!("  {:7}", "arch"));
        right.append(&Line::of(Role::Faint, " has").fit(self.languages_width()));
        for (title, order, width) in self.columns() {
            match order == self.picker.order {
                true => right.push(Role::Accent, &format!("{:>width$}", format!("▾{title}"))),
                false => right.push(Role::Faint, &format!("{title:>width$}")),
            }
        }
        right.append(&Line::of(Role::Faint, "  file").fit(self.file_width()));
        Line::of(Role::Faint, " function").spread(&right.with(Role::Plain, ' '), self.width)
    }

    fn row(&self, subject: Subject) -> Line {
        let (entry, figures) =
            (self.entry(subject), self.app.index.figures(subject, &self.app.notes));
        let arch = entry.arch.map_or(String::new(), |arch| arch.to_string());
        let languages = match [Language::Ptx, Language::Sass].map(|it| subject.side(it).is_some()) {
            [true, true] => "PTX+SASS",
            [true, false] => "PTX",
            _ => "SASS",
        };
        let mut right = Line::of(Role::Special, format!("  {arch:7}"));
        right.append(&Line::of(Role::Faint, format!(" {languages}")).fit(self.languages_width()));
        for (_, order, width) in self.columns() {
            let (role, text) = match (order, figures.key(order)) {
                (_, None) => (Role::Faint, String::new()),
                (_, Some(0)) => (Role::Faint, "0".to_owned()),
                (Order::Registers, _) => (Role::Plain, figures.usage.registers.to_string()),
                (Order::Stack, _) => (Role::Warning, figures.usage.stack.to_string()),
                (Order::Findings, Some(count)) => (Role::Warning, count.to_string()),
                (_, Some(count)) => (Role::Plain, count.to_string()),
            };
            right.push(role, &format!("{text:>width$}"));
        }
        let file = short_path(&entry.module.file, self.file_width().saturating_sub(2));
        right.append(&Line::of(Role::Faint, format!("  {file}")).fit(self.file_width()));
        let width = self.width.saturating_sub(2);
        name(entry, width.saturating_sub(right.width()), self.picker.input.value())
            .spread(&right, width)
    }
}

/// The name proper stands out from its arguments, and what has been typed is marked.
fn name(entry: &Entry, width: usize, typed: &str) -> Line {
    let name = short_name(&entry.name, width);
    let (head, arguments) =
        name.split_at(name.find(['<', '(']).filter(|&at| at > 0).unwrap_or(name.len()));
    let mut line = Line::of(Role::Title, head).with(Role::Faint, arguments);
    let lower = line.text().to_ascii_lowercase();
    for word in typed.split_whitespace() {
        if let Some(start) = lower.find(&word.to_ascii_lowercase()) {
            line.mark(start..start + word.len(), Mark::Read);
        }
    }
    line
}
