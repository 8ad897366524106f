//! From the state to the screen. It only reads, and only what is visible.

mod canvas;
mod code;
mod columns;
mod comparison;
mod explanation;
mod header;
mod menu;
pub mod pages;
mod picker;
mod source;
mod status;

use canvas::Canvas;
pub use code::{code_column, columns_width};

use super::state::{App, Mode, Side, inside};
use crate::render::{Line, Role, Theme};

pub fn frame(frame: &mut ratatui::Frame, app: &App, theme: &Theme) {
    let canvas = &mut Canvas::new(frame.buffer_mut(), theme);
    let areas = &app.areas;
    match (&app.page, &app.mode) {
        (Some(page), _) => {
            let area = inside(areas.body);
            let has_more = page.top + usize::from(area.height) < page.lines.len();
            let more = Line::of(Role::Accent, if has_more { "more below ↓" } else { "" });
            header::draw(canvas, app);
            canvas.title(areas.body, &Line::of(Role::Accent, page.title), &more);
            canvas.lines(area, &page.lines[page.top..]);
        }
        (None, Mode::Picker(picker)) => picker::draw(canvas, app, picker),
        (None, mode) => {
            header::draw(canvas, app);
            if let Some(view) = &app.view {
                Side::BOTH.into_iter().for_each(|side| code::draw(canvas, app, view, side));
                source::draw(canvas, app, view);
                comparison::draw_origins(canvas, app, view);
                explanation::draw(canvas, app, view);
            }
            if let Mode::Menu(menu) = mode {
                menu::draw(canvas, app, menu);
            }
        }
    }
    status::draw(canvas, app);
    if let Some(caret) = canvas.caret {
        frame.set_cursor_position(caret);
    }
}

/// Marks what the search finds in a line.
fn with_matches(mut line: Line, app: &App) -> Line {
    if let Some(pattern) = app.highlighted() {
        let found: Vec<_> = pattern.find_all(line.text()).take(100).collect();
        found.into_iter().for_each(|range| line.mark(range, crate::render::Mark::Match));
    }
    line
}

/// The mark in a list's first column.
fn pointer(is_cursor: bool, has_focus: bool) -> Line {
    match (is_cursor, has_focus) {
        (true, true) => Line::of(Role::Accent, '▸'),
        (true, false) => Line::of(Role::Faint, '▹'),
        (false, _) => Line::of(Role::Plain, ' '),
    }
}

/// A path in at most `width` cells, without its first folders if need be.
fn short_path(path: &str, width: usize) -> String {
    let tails = path.match_indices(['/', '\\']).map(|(at, _)| format!("…{}", &path[at..]));
    let mut forms =
        std::iter::once(if path == "-" { "standard input" } else { path }.to_owned()).chain(tails);
    let name = || path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
    forms.find(|form| form.chars().count() <= width).unwrap_or_else(name)
}
