//! The pane of CUDA or Python source.

use std::collections::BTreeMap;

use super::{Canvas, pointer, short_path, with_matches};
use crate::render::{Backdrop, Line, Role};
use crate::tui::columns::overlay;
use crate::tui::state::{App, LineWork, SourceLines, SourcePane, View, inside};
use crate::workspace::analysis::LineCost;

pub(super) fn draw(canvas: &mut Canvas, app: &App, view: &View) {
    let (area, source) = (app.areas.source, &view.source);
    let width = usize::from(area.width);
    let role = if view.in_source { Role::Accent } else { Role::Faint };
    let (mut path, mut doubt) = (source.file.as_deref().unwrap_or(""), Line::default());
    if let Some(Ok(file)) = app.source_text() {
        path = file.found_at.as_deref().unwrap_or(path);
        doubt = doubt_about(file, source);
    }
    let doubt_width = if doubt.is_empty() { 0 } else { doubt.width() + 2 };
    let costs = if app.source_lines().is_empty() { None } else { view.source_costs() };
    let counts = Counts::new(costs);
    let mut title =
        Line::of(Role::Rule, "─".repeat(overlay::source_cell(view, 0).width().saturating_sub(1)));
    title.push_blanks(title.width().min(1));
    let title = title
        .then(&counts.titles())
        .with(role, if costs.is_none() { "Source  " } else { " Source  " });
    let path = short_path(path, width.saturating_sub(title.width() + 5 + doubt_width));
    canvas.title(area, &title.with(Role::Faint, path), &doubt);
    let advice = match (&source.file, app.source_text()) {
        (None, _) => "No source line is known here. Compiling with -lineinfo records them.",
        (_, Some(Err(reason))) => reason,
        _ => "",
    };
    canvas
        .lines(inside(inside(area)), &Line::of(Role::Faint, advice).wrap(width.saturating_sub(2)));
    let (lines, viewport) = (app.source_lines(), &source.viewport);
    let digits = lines.len().max(1).ilog10() as usize + 1;
    let shown = || (0..viewport.height).map_while(|level| viewport.row_at(level, lines.len()));
    // Code that is deep in a class spends no width on that.
    let indentation = |row: usize| lines[row].text().find(|letter| letter != ' ');
    let skipped = viewport.left + shown().filter_map(indentation).min().unwrap_or(0);
    for (level, row) in shown().enumerate() {
        let work = costs.and_then(|costs| costs.get(&(row as u32 + 1)));
        let is_current = view.current_line() == Some(row as u32 + 1);
        let tint = if view.differences().is_some() { None } else { work.map(|work| work.tint) };
        let backdrop = match tint {
            _ if is_current && view.in_source => Backdrop::Cursor,
            Some(tint) if is_current => Backdrop::StrongTint(tint),
            Some(tint) => Backdrop::Tint(tint),
            None if is_current => Backdrop::Related,
            None => Backdrop::None,
        };
        let line = pointer(is_current, view.in_source)
            .with(Role::Plain, ' ')
            .then(&overlay::source_cell(view, row))
            .then(&counts.cells(work.map(|work| &work.cost)))
            .then(&tint.map_or(Line::blank(1), |tint| Line::of(Role::Band(tint), '▌')))
            .with(Role::Faint, format!("{:>digits$} ", row + 1))
            .then(&with_matches(lines[row].window(skipped, width), app));
        canvas.row(inside(area), level, &line, backdrop);
    }
}

/// The columns that count each line's instructions and findings. One that would stay empty in this
/// file has no width.
struct Counts {
    in_loops: usize,
    outside: usize,
    findings: usize,
}

impl Counts {
    fn new(costs: Option<&BTreeMap<u32, LineWork>>) -> Self {
        let width = |count: fn(&LineCost) -> usize, least: usize| match costs
            .into_iter()
            .flat_map(|it| it.values())
            .map(|it| count(&it.cost))
            .max()
        {
            Some(most @ 1..) => least.max(most.ilog10() as usize + 1) + 1,
            _ => 0,
        };
        Counts {
            in_loops: width(|cost| cost.in_loops, "loop".len()),
            outside: width(|cost| cost.instructions.len() - cost.in_loops, "rest".len()),
            findings: width(|cost| cost.findings.len().min(1), 1),
        }
    }

    fn row(&self, [in_loops, outside, findings]: [Line; 3]) -> Line {
        let mut line = Line::default();
        for (cell, width) in
            [(in_loops, self.in_loops), (outside, self.outside), (findings, self.findings)]
        {
            if width > 0 {
                line.push_blanks((width - 1).saturating_sub(cell.width()));
                line.append(&cell.with(Role::Plain, ' '));
            }
        }
        line
    }

    fn titles(&self) -> Line {
        let outside = if self.in_loops > 0 { "rest" } else { "size" };
        self.row(["loop", outside, ""].map(|title| Line::of(Role::Faint, title)))
    }

    fn cells(&self, cost: Option<&LineCost>) -> Line {
        let Some(cost) = cost else { return self.row(Default::default()) };
        let count =
            |count: usize, role| if count > 0 { Line::of(role, count) } else { Line::default() };
        self.row([
            count(cost.in_loops, Role::Title),
            count(cost.instructions.len() - cost.in_loops, Role::Plain),
            Line::of(Role::Warning, if cost.findings.is_empty() { "" } else { "!" }),
        ])
    }
}

/// The strongest reason to think that the file is not the one that was compiled.
fn doubt_about(file: &SourceLines, source: &SourcePane) -> Line {
    let shown_line = source.chain.get(source.frame).map_or(0, |location| location.line as usize);
    if shown_line > file.lines.len() {
        Line::of(Role::Warning, format!("has no line {shown_line}"))
    } else if file.is_newer_than_build {
        Line::of(Role::Warning, "newer than the build")
    } else if file.found_at.is_some() {
        Line::of(Role::Faint, "found by name")
    } else {
        Line::default()
    }
}
