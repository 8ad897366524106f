//! The last line: a prompt, a message, or the keys that are of use just now.

use super::Canvas;
use super::outline::Outline;
use crate::catalog::{Origin, short_name};
use crate::isa::{STACK_POINTER, Transfer};
use crate::render::{Backdrop, Line, Role, counted};
use crate::review::mentions;
use crate::tui::keys::Action;
use crate::tui::state::{
    App, Extent, MenuKind, Mode, Order, Pane, Progress, Prompt, PromptKind, Side, Subject, View,
};
use crate::workspace::is_cuda_source;

pub(super) fn draw(canvas: &mut Canvas, app: &App) {
    let (area, width) = (app.areas.status, usize::from(app.areas.status.width));
    if let Mode::Prompt(prompt) = &app.mode {
        let label = match prompt.kind {
            PromptKind::Search => " /",
            PromptKind::SearchAll => " all functions /",
            PromptKind::GoTo => " :",
            PromptKind::Launch => " launch ",
            PromptKind::Write => " write to ",
        };
        return canvas.input(
            area,
            Line::of(Role::Accent, label),
            &prompt.input,
            &prompt_advice(app, prompt),
        );
    }
    let left =
        Line::of(Role::Plain, ' ').then(&app.notice.clone().unwrap_or_else(|| activity(app)));
    // Hints are dropped from the middle, since the last says how to get all the others.
    let mut hints = hints(app);
    while !hints.is_empty() && left.width() + joined(&hints).width() > width {
        hints.remove(hints.len().saturating_sub(2));
    }
    canvas.row(area, 0, &left.spread(&joined(&hints), width), Backdrop::None);
}

/// Each key, and what it does.
fn joined(hints: &[(&str, &str)]) -> Line {
    let mut line = Line::default();
    for (key, what) in hints {
        line = line.with(Role::Accent, format!("  {key}")).with(Role::Faint, format!(" {what}"));
    }
    line.with(Role::Plain, ' ')
}

/// What stands at the far end of a prompt.
fn prompt_advice(app: &App, prompt: &Prompt) -> Line {
    let advice = match (prompt.kind, prompt.input.value().is_empty()) {
        (PromptKind::Launch, _) => "block=32,8 grid=64 shared=4096 2=1024 (argument 2)",
        (PromptKind::Write, _) => "a new file, for Markdown",
        (PromptKind::GoTo, _) => "0x1a0, address, label, line, name+0x10, file.cu:42",
        (PromptKind::Search, true) => "regex, op:LDG, writes:R4, in:loop · Tab: all functions",
        (PromptKind::SearchAll, true) if !app.entered.searches.is_empty() => {
            "Enter repeats the last search · Tab: this function"
        }
        (PromptKind::SearchAll, _) => "Enter lists the matches · Tab: this function",
        (PromptKind::Search, false) => "Tab: all functions",
    };
    let mut line = Line::default();
    if prompt.kind == PromptKind::Search && !prompt.input.value().is_empty() {
        line = app.match_count().unwrap_or_default();
    }
    line.join(&Line::of(Role::Faint, advice));
    line.with(Role::Plain, ' ')
}

fn progress(verb: &str, progress: Progress) -> Line {
    let amount = match progress.total {
        Some(total @ 1..) => format!(" {}%", progress.done.min(total) * 100 / total),
        _ if progress.done > 0 => format!(" {}", indicatif::DecimalBytes(progress.done)),
        _ => String::new(),
    };
    Line::of(Role::Warning, format!("{verb}…{amount}"))
}

fn compiles(app: &App) -> bool {
    let inputs = &app.index.build(Side::Right).workspace.settings().inputs;
    inputs.iter().any(|input| is_cuda_source(input))
}

/// What is going on behind the screen, or has gone wrong there.
fn activity(app: &App) -> Line {
    if let Some(opening) = &app.opening {
        let entry = app.index.entry(opening.place.subject);
        let verb =
            if matches!(entry.origin, Origin::Text(_)) { "Opening" } else { "Disassembling" };
        return Line::of(Role::Warning, format!("{verb} {}…", short_name(&entry.name, 36)));
    }
    if let Some(selected) = app.view.as_ref().and_then(selected) {
        return selected;
    }
    let bad = app.index.errors.len() + app.overlay_warnings().len();
    match (app.index.progress, app.reloading) {
        _ if !app.typed_ahead.is_empty() => Line::of(Role::Warning, "Working…"),
        _ if app.locating.is_some() => Line::of(Role::Warning, "Looking for the place…"),
        (_, Some(again)) => progress("Reloading", again),
        (Some(first), _) if app.index.comparisons().is_some() => progress("Comparing", first),
        (Some(first), _) if compiles(app) => progress("Compiling", first),
        (Some(first), _) => progress("Reading", first),
        _ if app.not_reloaded.is_some() => {
            Line::of(Role::Error, format!("Out of date ({})", app.keymap.key(Action::Problems)))
        }
        _ if app.search.hits.as_ref().is_some_and(|hits| hits.task.is_some()) => {
            Line::of(Role::Warning, "Searching…")
        }
        _ if bad > 0 => {
            let key = app.keymap.key(Action::Problems);
            Line::of(Role::Error, format!("{} ({key})", counted(bad, "input problem")))
        }
        _ if app.watch_error.is_some() => {
            Line::of(Role::Warning, format!("Not watching ({})", app.keymap.key(Action::Problems)))
        }
        _ if !app.notes.is_empty() => {
            let key = app.keymap.key(Action::Problems);
            Line::of(Role::Warning, format!("{} ({key})", counted(app.notes.len(), "note")))
        }
        _ => Line::default(),
    }
}

/// `Selected: main loop, 720 instructions`
fn selected(view: &View) -> Option<Line> {
    let selection = view.selection.as_ref()?;
    let (pane, mut line) = (view.pane(selection.side)?, Line::of(Role::Accent, "Selected: "));
    let count = match selection.extent {
        Extent::Region(region) => {
            line.append(&Outline::new(view, selection.side)?.name(region).with(Role::Plain, ", "));
            pane.regions()?.all[region].instructions
        }
        _ => selection.instructions(pane).len(),
    };
    Some(line.with(Role::Plain, counted(count, "instruction")))
}

/// Keys and what they do: the most useful first, and the way to the help last.
fn hints(app: &App) -> Vec<(&str, &'static str)> {
    use Action::*;
    let keyed = |hints: &[(Action, &'static str)]| {
        hints.iter().map(|&(action, what)| (app.keymap.key(action), what)).collect::<Vec<_>>()
    };
    match &app.mode {
        _ if app.awaits_first_build => keyed(&[(Reload, "compile again"), (Quit, "quit")]),
        _ if app.page.is_some() => vec![("↑↓", "scroll"), (app.keymap.key(Back), "close")],
        Mode::Picker(picker) if !picker.is_typing => keyed(&[
            (Follow, "open"),
            (NextPane, "by verdict"),
            (Search, "by name"),
            (Quit, "quit"),
            (Help, "help"),
        ]),
        Mode::Picker(_) if app.index.comparisons().is_some() => {
            keyed(&[(Follow, "open"), (Back, "clear")])
        }
        Mode::Picker(picker) => {
            let leave = if app.view.is_some() {
                (app.keymap.key(Back), "back")
            } else {
                ("Ctrl-c", "quit")
            };
            let sort = match picker.order {
                Order::Name => "sort by findings",
                Order::Findings => "sort by registers",
                Order::Registers => "sort by stack",
                Order::Stack => "sort by size",
                Order::Size => "unsort",
            };
            let mut hints = keyed(&[(Follow, "open"), (NextPane, sort), (Help, "help")]);
            hints.splice(2..2, [leave, ("↑↓", "select")]);
            hints
        }
        Mode::Menu(menu) if matches!(menu.kind, MenuKind::Outline(_)) => keyed(&[
            (Follow, "go there"),
            (Copy, "copy as Markdown"),
            (Fold, "fold"),
            (Unfold, "blocks"),
            (Write, "write"),
            (Open, "unfold"),
            (Back, "go back"),
        ]),
        Mode::Browse if app.view.as_ref().is_some_and(|view| view.selection.is_some()) => keyed(&[
            (Copy, "copy as Markdown"),
            (Select, "widen"),
            (Write, "write"),
            (Back, "cancel"),
        ]),
        Mode::Menu(_) => {
            [keyed(&[(Follow, "go there"), (Back, "go back")]), vec![("↑↓", "select")]].concat()
        }
        _ if app.opening.is_some() || !app.typed_ahead.is_empty() => vec![("Esc", "cancel")],
        _ => {
            let mut hints = hints_for_cursor(app);
            hints.extend([
                (Outline, "outline"),
                (Lines, "costliest lines"),
                (Findings, "findings"),
            ]);
            hints.extend([(Search, "search"), (Pick, "functions"), (Select, "select")]);
            hints.extend([(Quit, "quit"), (NextPane, "pane"), (Explain, "explain")]);
            hints.extend([(NextArch, "architecture"), (GoTo, "go to")]);
            hints.extend([(Source, "source"), (Help, "help")]);
            hints.retain(|&(action, _)| leads_somewhere(app, action));
            keyed(&hints)
        }
    }
}

/// False for an action that has nothing to offer in this function.
fn leads_somewhere(app: &App, action: Action) -> bool {
    let Some(view) = &app.view else { return true };
    match action {
        Action::Findings => view.findings.get().is_some_and(|it| !it.found.all.is_empty()),
        Action::Outline => view.active().and_then(Pane::regions).is_some_and(|it| it.all.len() > 1),
        Action::Lines => {
            view.costs(view.costed_side()).is_some_and(|costs| !costs.files.is_empty())
        }
        Action::NextPane => view.panes.iter().all(Option::is_some) || app.shows_source(),
        Action::NextArch => {
            matches!(view.subject, Subject::Pair(_))
                && app.index.architectures(view.subject).len() > 1
        }
        _ => true,
    }
}

/// The actions that suit the row under the cursor.
fn hints_for_cursor(app: &App) -> Vec<(Action, &'static str)> {
    let mut hints = Vec::new();
    if app.index.comparisons().is_some() {
        hints.extend([
            (Action::NextRelated, "next change"),
            (Action::NextFunction, "next function"),
        ]);
    }
    if app.view.as_ref().is_some_and(|view| view.profile().is_some()) {
        hints.push((Action::Hottest, "hot list"));
    }
    if app.search.is_highlighted && app.search.query.is_some() {
        let matches = app.view.as_ref().and_then(|view| view.matches.get());
        let has_none = matches.is_some_and(|sides| sides.iter().all(|it| it.shown.is_empty()));
        if has_none && app.search.hits.is_none() {
            hints.push((Action::SearchAll, "all functions"));
        } else {
            hints.push((Action::NextMatch, "next"));
        }
    }
    match &app.view {
        Some(view) if view.in_source => hints.push((Action::Follow, "to its work")),
        Some(view) if view.active().and_then(Pane::folded_at_cursor).is_some() => {
            hints.extend([(Action::Follow, "unfold"), (Action::Fold, "fold further")]);
        }
        _ => {}
    }
    if let Some(view) = app.view.as_ref().filter(|view| !view.in_source)
        && let Some((pane, at)) = view.active().and_then(|pane| Some((pane, pane.instruction()?)))
    {
        let (function, instruction) = pane.listing().get(at);
        let is_spill = pane
            .analysis
            .get()
            .is_some_and(|it| it.reviews[at.function as usize].spills().contains(at.index()));
        let crosses = view.is_alignable()
            && view.pane(view.side.other()).is_some_and(|it| !it.related.is_empty());
        match (is_spill, instruction.opcode.class.is_store()) {
            (true, true) => {
                let stores_a_register = mentions(function, at.index())
                    .iter()
                    .any(|it| it.access.register != STACK_POINTER);
                if stores_a_register {
                    hints.push((Action::Definitions, "definition"));
                }
                hints.push((Action::Spill, "reload"));
            }
            (true, false) => hints.push((Action::Spill, "its spill")),
            _ if pane.highlighted_on(at).is_some() => {
                hints.extend([(Action::Definitions, "definition"), (Action::Uses, "uses")]);
            }
            _ => {}
        }
        if !function.targets(instruction).is_empty()
            || instruction.opcode.transfer == Transfer::Resume
        {
            hints.push((Action::Follow, "follow"));
        } else if crosses {
            hints.push((
                Action::Follow,
                if view.side == Side::Right { "to PTX" } else { "to SASS" },
            ));
        }
    }
    if !app.history.back.is_empty() {
        hints.push((Action::Back, "back"));
    }
    hints
}
