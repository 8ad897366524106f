//! The inline chain of the cursor's instruction, with the name of each frame's function.

use super::{Canvas, pointer};
use crate::isa::SourceLocation;
use crate::render::{Backdrop, Line, Role, brief_source};
use crate::tui::keys::Action;
use crate::tui::state::{App, View, Viewport, inside};

pub(super) fn draw(canvas: &mut Canvas, app: &App, view: &View) {
    let (area, source) = (app.areas.chain, &view.source);
    let width = usize::from(area.width);
    let keys = format!("({} {})", app.keymap.key(Action::Inner), app.keymap.key(Action::Outer));
    let mut right = Line::of(Role::Warning, if source.depth.is_some() { "depth kept" } else { "" });
    right.join(&Line::of(Role::Faint, keys));
    if area.height == 1 {
        let line = on_one_row(app, view, width.saturating_sub(right.width() + 2));
        return canvas.row(
            area,
            0,
            &line.spread(&right.with(Role::Plain, ' '), width),
            Backdrop::Bar,
        );
    }
    canvas.divide(area);
    canvas.title(area, &Line::of(Role::Faint, "Inline chain"), &right);
    let count = source.chain.len();
    let mut viewport = Viewport { height: inside(area).height.into(), ..Viewport::default() };
    viewport.jump_to(count.saturating_sub(source.frame + 1), count);
    let names: Vec<_> =
        source.chain.iter().map(|frame| function_of(app, frame).unwrap_or("")).collect();
    let name_width = names.iter().map(|name| name.len()).max().unwrap_or(0).min(width * 2 / 5);
    for level in 0..viewport.height {
        let Some(depth) = viewport.row_at(level, count) else { break };
        let (frame, is_shown) = (count - 1 - depth, depth == viewport.cursor);
        let role = if is_shown { Role::Accent } else { Role::Plain };
        let mut line = pointer(is_shown, false).with(Role::Faint, format!("{depth:>2} "));
        line.append(&Line::of(role, names[frame]).fit(name_width));
        line.push(Role::Plain, "  ");
        let place = Line::of(Role::Faint, brief_source(&source.chain[frame]));
        let place = place.tail(width.saturating_sub(line.width() + 1).max(1));
        canvas.row(inside(area), level, &line.then(&place), Backdrop::None);
    }
}

/// The function that holds a line, once its file has been read.
fn function_of<'a>(app: &'a App, frame: &SourceLocation) -> Option<&'a str> {
    let file = app.sources.get(&frame.file)?.get()?.as_ref().ok()?;
    Some(&file.definitions.at(frame.line)?.name)
}

/// `warp_sum k.cu:7`
pub(super) fn named(app: &App, frame: &SourceLocation, role: Role) -> Line {
    match function_of(app, frame) {
        Some(name) => Line::of(role, name).with(Role::Faint, format!(" {}", brief_source(frame))),
        None => Line::of(role, brief_source(frame)),
    }
}

/// Innermost first, scrolled to the frame that is shown.
fn on_one_row(app: &App, view: &View, width: usize) -> Line {
    let (mut line, mut shown_end) = (Line::blank(1), 0);
    for (frame, location) in view.source.chain.iter().enumerate() {
        if frame > 0 {
            line.push(Role::Faint, " in ");
        }
        let role = if frame == view.source.frame { Role::Accent } else { Role::Plain };
        line.append(&named(app, location, role));
        if frame == view.source.frame {
            shown_end = line.width();
        }
    }
    line.window((shown_end + 1).saturating_sub(width), width)
}
