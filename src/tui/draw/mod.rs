//! From the state to the screen. It only reads, and only what is visible.

mod canvas;
mod chain;
mod code;
pub(super) mod comparison;
pub(super) mod details;
mod explanation;
mod header;
mod launches;
mod menu;
mod note;
mod outline;
pub(super) mod pages;
mod picker;
mod profile;
mod source;
mod status;

use canvas::Canvas;
pub(super) use code::{code_column, wanted_width};

use super::state::{App, Mode, Side, inside};
use crate::render::{Line, Mark, Role, Theme};

pub(super) fn frame(frame: &mut ratatui::Frame, app: &App, theme: &Theme) {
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
                for side in Side::BOTH {
                    code::draw(canvas, app, view, side);
                }
                source::draw(canvas, app, view);
                chain::draw(canvas, app, view);
                comparison::draw_origins(canvas, app, view);
                profile::draw(canvas, app, view);
                explanation::draw(canvas, app, view);
                details::draw(canvas, app, view);
                outline::draw_introduction(canvas, app, view);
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
    if let Some(pattern) = app.marked_pattern() {
        let found: Vec<_> = pattern.find_all(line.text()).take(100).collect();
        for range in found {
            line.mark(range, Mark::Match);
        }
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
    let path = if path == "-" { "standard input" } else { path };
    if path.chars().count() <= width {
        return path.to_owned();
    }
    for (separator, _) in path.match_indices(['/', '\\']) {
        let tail = &path[separator..];
        if tail.chars().count() < width {
            return format!("…{tail}");
        }
    }
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned()
}
