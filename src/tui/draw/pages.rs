//! The text of the pages.

use crate::render::{Line, Role, Table, TableColumn};
use crate::toolchain::CompileError;
use crate::tui::keys::{ACTIONS, Action, Declaration, Keymap};
use crate::tui::state::App;

/// The help's columns are at least this wide.
const COLUMN: usize = 38;
const WIDEST_COLUMN: usize = 56;
/// Of the descriptions in the table of actions.
const LONGEST_DESCRIPTION: usize = 29;

/// Terms, each with its meaning.
pub(super) type Terms = Vec<(Line, Line)>;

const MARKS: &[(Role, &str, &str)] = &[
    (Role::Band(0), "▌", "A source line's colour"),
    (Role::Accent, "█", "Goes with the cursor"),
    (Role::Faint, "┊ ░", "A link that is not sure"),
    (Role::Comment, "+ mul", "Also does that PTX's work"),
    (Role::Comment, "in 0030", "Folded into that SASS"),
    (Role::Comment, "removed", "Needed no SASS"),
    (Role::Warning, "!", "A finding"),
    (Role::Title, "loop rest", "SASS in and out of loops"),
    (Role::Plain, "≥24", "Counted, not stated"),
    (Role::Band(2), "0·2···", "Scoreboards waited for"),
    (Role::Band(3), "r1 w2", "Held while reading, writing"),
    (Role::Faint, "y 4", "Yields; stalls 4 cycles"),
];

const METHODS: &[(Role, &str, &str)] = &[
    (Role::Plain, "line-table", "By the input's line table"),
    (Role::Plain, "rebuilt", "By compiling the PTX again"),
    (Role::Plain, "inferred", "By data flow"),
];

const SIGNS: &[(Role, &str, &str)] = &[
    (Role::Warning, "~ - +", "Changed, removed, added"),
    (Role::Warning, "m", "Moved"),
    (Role::Warning, "r", "Other registers"),
    (Role::Warning, "s", "Other control bits"),
];

fn legend(title: &str, marks: &[(Role, &str, &str)], mark_width: usize) -> Vec<Line> {
    let row = |&(role, mark, meaning): &(Role, &str, &str)| {
        Line::of(role, mark).fit(mark_width).with(Role::Plain, meaning)
    };
    std::iter::once(Line::of(Role::Title, title)).chain(marks.iter().map(row)).collect()
}

/// A group of actions under its title, each with as many of its keys as fit.
fn key_group(keymap: &Keymap, group: &[Declaration], keys_width: usize) -> Vec<Line> {
    let mut lines = vec![Line::of(Role::Title, group[0].group)];
    for declared in group {
        let mut keys: Vec<_> = keymap.keys(declared.action).collect();
        while keys.len() > 1 && keys.join(" ").len() >= keys_width {
            keys.pop();
        }
        let keys = Line::of(Role::Accent, keys.join(" ")).fit(keys_width);
        lines.push(keys.with(Role::Plain, declared.description));
    }
    lines
}

/// The key table and the legends, in as many columns as fit.
pub(crate) fn help(keymap: &Keymap, width: usize) -> Vec<Line> {
    let count = (width / COLUMN).clamp(1, 3);
    let column_width = (width / count).min(WIDEST_COLUMN);
    let keys_width = column_width.saturating_sub(LONGEST_DESCRIPTION).clamp(8, 22);
    let mut groups = Vec::new();
    for group in ACTIONS.chunk_by(|a, b| a.group == b.group) {
        groups.push(key_group(keymap, group, keys_width));
    }
    for (title, marks) in [("Marks", MARKS), ("How it was aligned", METHODS), ("In a diff", SIGNS)]
    {
        groups.push(legend(title, marks, keys_width.max(11)));
    }
    let mut columns = vec![Vec::new(); count];
    for group in groups {
        if let Some(shortest) = columns.iter_mut().min_by_key(|column| column.len()) {
            shortest.extend(group);
            shortest.push(Line::default());
        }
    }
    let table = Table::new(vec![TableColumn::left("", column_width).cut(); count]);
    let height = columns.iter().map(Vec::len).max().unwrap_or(1) - 1;
    let row = |row| table.row(columns.iter().map(|it| it.get(row).cloned().unwrap_or_default()));
    (0..height).map(row).collect()
}

/// Each term with its meaning wrapped beside it.
pub(crate) fn glossary(terms: &[(Line, Line)], width: usize) -> Vec<Line> {
    let indent = terms.iter().map(|(term, _)| term.width() + 2).max().unwrap_or(0).min(width / 4);
    let mut lines = Vec::new();
    for (term, meaning) in terms {
        let mut first = term.clone();
        if term.width() + 1 > indent {
            lines.extend(std::mem::take(&mut first).wrap(width));
        }
        for part in meaning.wrap(width - indent) {
            lines.push(std::mem::take(&mut first).fit(indent).then(&part));
        }
    }
    lines
}

pub(super) fn term(name: &str, meaning: impl std::fmt::Display) -> (Line, Line) {
    (Line::of(Role::Faint, name), Line::of(Role::Plain, meaning))
}

/// Bad inputs, notes, the overlay's strays, and the lines of this function that could not be read.
pub(crate) fn problems(app: &App) -> Terms {
    let mut terms = Terms::new();
    if app.not_reloaded.is_some() {
        terms
            .push(term("reload", "No function was found, so the screen shows an earlier reading."));
    }
    for error in app.not_reloaded.as_ref().unwrap_or(&app.index.errors) {
        terms.push(term("input", format!("{error:#}")));
        let compiler = error.downcast_ref::<CompileError>().map_or("", |it| &it.diagnostics);
        terms.extend(compiler.lines().map(|line| term("", line)));
    }
    if let Some(error) = &app.watch_error {
        let key = app.keymap.key(Action::Reload);
        terms.push(term("watching", format!("Changes may go unseen, but {key} reloads: {error}")));
    }
    terms.extend(app.notes.iter().map(|note| term("note", note)));
    terms.extend(app.overlay_warnings().iter().map(|warning| term("overlay", warning)));
    for pane in app.view.iter().flat_map(|view| view.panes.iter().flatten()) {
        let problems = pane.listing().functions.iter().flat_map(|function| &function.problems);
        let file = &pane.code.entry().module.file;
        let name = super::short_path(file, 0);
        terms.extend(
            problems.map(|problem| term(&format!("{name}:{}", problem.line), &problem.message)),
        );
    }
    terms
}
