//! The source lines, the costliest first.

use super::Contents;
use crate::render::{
    InstructionRef, Line, Role, Table, TableColumn, brief_source, brief_text, launch,
};
use crate::tui::jobs::open::Resumed;
use crate::tui::state::{App, MenuKind, MenuRow, RowRef};
use crate::tui::update::{Outcome, Refusal, ready};
use crate::workspace::analysis::{LineCost, SourceLines};

/// The list is for the few lines that matter.
const MOST_ROWS: usize = 500;

pub(crate) fn list(app: &App) -> Outcome<Contents> {
    let view = app.view()?;
    if !view.digest.is_final() {
        return Err(Refusal::NotYet);
    }
    let (digest, side) = (ready(&view.digest)?.clone(), view.costed_side());
    let code = Resumed::new(view, side).ok_or("There is no code here")?;
    if view.costs(side).is_none_or(|costs| costs.files.is_empty()) {
        return Err("No source line is known here. Compiling with -lineinfo records them".into());
    }
    let samples = view.profile().map(|profile| profile.whole).filter(|&whole| whole > 0);
    let title = match samples {
        Some(_) => "Source lines, by their share of the samples",
        None => "Source lines, by a guess at their cycles: a loop counts 8 times",
    };
    let (place, widest) = (view.place(side, RowRef::Unchanged), usize::from(app.screen.width) / 4);
    let search: super::Search = Box::new(move |reporter| {
        let Some(costs) = &digest.sides[side as usize] else { return };
        let lines =
            costs.by_line.ranked_among(0..code.analysis.reviews[0].function().padding_start());
        let work: f64 = lines.iter().map(|line| line.work).sum();
        let lines = &lines[..lines.len().min(MOST_ROWS)];
        let width = lines.iter().map(|line| place_of(line).len()).max().unwrap_or(0).min(widest);
        let table = table(width);
        code.ask(&reporter.cancel, |analysis| {
            let (mut texts, mut rows) = (analysis.source_lines(), Vec::new());
            for line in lines {
                let share = match samples.zip(line.samples) {
                    Some((whole, samples)) => launch::share(samples, whole),
                    None => launch::percent(100.0 * line.work / work),
                };
                let mut place = place.clone();
                place.row_ref = RowRef::Instruction(InstructionRef::main(line.bulk));
                rows.push(MenuRow::Text(
                    table.row(cells(line, share, width, &mut texts)),
                    Some(place),
                ));
            }
            reporter.send(rows);
        });
    });
    Ok(Contents::Menu {
        title: title.into(),
        kind: MenuKind::Lines,
        rows: Vec::new(),
        search: Some(search),
    })
}

fn place_of(line: &LineCost) -> String {
    line.source.as_ref().map_or("no line".into(), brief_source)
}

fn table(width: usize) -> Table {
    Table::new([
        TableColumn::right("share", 4),
        TableColumn::right("in loops", 13).after(1),
        TableColumn::right("outside", 9),
        TableColumn::left("line", width).after(2),
        TableColumn::left("text", 0).after(2),
    ])
}

fn cells(line: &LineCost, share: String, width: usize, texts: &mut SourceLines) -> [Line; 5] {
    let count = |count: usize, role: Role, what: &str| match count {
        0 => Line::default(),
        _ => Line::of(role, count).with(Role::Faint, what),
    };
    let mut text = Line::default();
    for (kind, count) in &line.findings {
        text.push(Role::Warning, &format!("! {count} {}  ", kind.name()));
    }
    if let Some(source) = line.source.as_ref().and_then(|source| texts.text(source)) {
        text.append(&brief_text(source));
    }
    [
        Line::of(Role::Accent, share),
        count(line.in_loops, Role::Title, " in loops"),
        count(line.instructions.len() - line.in_loops, Role::Plain, " out"),
        Line::of(Role::Path, place_of(line)).tail(width),
        text,
    ]
}
