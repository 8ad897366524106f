//! The top line: what this function is, and how far to trust the links.

use indicatif::HumanCount;

use super::{Canvas, comparison};
use crate::catalog::short_name;
use crate::isa::Language;
use crate::render::{Backdrop, Line, Role, counted, links};
use crate::review::{Findings, Kind, Needs, Usage};
use crate::tui::keys::Action;
use crate::tui::state::{App, Side, Subject, View};
use crate::workspace::analysis::Residency;
use crate::workspace::diff::Compared;

/// The name gives way down to this width; then other parts go.
const NAME_WIDTH: usize = 22;

pub(super) fn draw(canvas: &mut Canvas, app: &App) {
    let area = app.areas.header;
    let Some(view) = &app.view else {
        return canvas.row(area, 0, &Line::of(Role::Title, " sasslens"), Backdrop::Bar);
    };
    let width = usize::from(area.width);
    let mut facts = facts(app, view);
    let right = right_end(app, view, width / 2);
    let joined = |facts: &[Line]| {
        let mut line = Line::default();
        for fact in facts {
            line.join(fact);
        }
        line
    };
    let room = |facts: &[Line]| width.saturating_sub(joined(facts).width() + right.width() + 3);
    let least = short_name(&view.entry.name, NAME_WIDTH).chars().count();
    while facts.len() > 1 && room(&facts) < least {
        facts.pop();
    }
    let name = format!(" {}  ", short_name(&view.entry.name, room(&facts).max(8)));
    let line = Line::of(Role::Title, name).then(&joined(&facts));
    canvas.row(area, 0, &line.spread(&right, width), Backdrop::Bar);
}

/// Which function of how many this is, if that leaves it under `most` cells, and its provenance.
fn right_end(app: &App, view: &View, most: usize) -> Line {
    let padded = |line: &Line| Line::blank(2).then(line).with(Role::Plain, ' ');
    let provenance = provenance(app, view);
    if let (Some(position), 2..) = (app.index.position(view.subject), app.index.count()) {
        let [number, count] = [position + 1, app.index.count()].map(|it| HumanCount(it as u64));
        let mut both = Line::of(Role::Faint, format!("{number}/{count}"));
        both.join(&provenance);
        if padded(&both).width() < most {
            return padded(&both);
        }
    }
    padded(&provenance)
}

/// The function's architecture, findings and resources, the most telling first.
fn facts(app: &App, view: &View) -> Vec<Line> {
    let arch = view.entry.arch.map_or(String::new(), |arch| arch.to_string());
    let mut facts = vec![Line::of(Role::Special, arch)];
    if let Some(compared) = compared(app, view) {
        facts.extend(compared.remarks().split(" · ").map(|remark| Line::of(Role::Plain, remark)));
        return facts;
    }
    let sass = view.pane(Side::Right).filter(|pane| pane.listing().language() == Language::Sass);
    let mut usage = Usage::stated(view.entry.resources);
    if sass.is_some()
        && let Some(findings) = view.findings.get()
    {
        facts.push(summary(app, &findings.found));
        usage = findings.usage;
        if let Ok(residency) = &findings.residency {
            facts.extend(occupancy(app, residency));
        }
    }
    let amounts =
        [(usage.registers, "registers"), (usage.stack, "B stack"), (usage.shared, "B shared")];
    for (amount, unit) in amounts.into_iter().filter(|(amount, _)| amount.least() > Some(0)) {
        facts.push(Line::of(Role::Plain, amount).with(Role::Faint, format!(" {unit}")));
    }
    facts
}

/// Nothing where the block is not known and some size of block would fill the chip.
fn occupancy(app: &App, residency: &Residency) -> Option<Line> {
    let percent = residency.occupancy.percent;
    if !residency.has_block && percent == 100.0 {
        return None;
    }
    let sign = if residency.doubt().is_some() { "≤" } else { "" };
    let role = if percent == 0.0 { Role::Warning } else { Role::Plain };
    let label = format!(" occupancy ({})", app.keymap.key(Action::Outline));
    Some(Line::of(role, format!("{sign}{percent:.0}%")).with(Role::Faint, label))
}

fn summary(app: &App, findings: &Findings) -> Line {
    let key = app.keymap.key(Action::Findings);
    let count = findings.all.len();
    if count == 0 && findings.doubt(Kind::spill()).is_none() {
        Line::of(Role::Faint, "no spills")
    } else if count == 0 {
        Line::of(Role::Warning, format!("not checked ({key})"))
    } else if count == findings.count(Kind::spill()) {
        Line::of(Role::Warning, format!("{} ({key})", counted(count, "spill")))
    } else if let Needs::Launch = findings.all[0].kind.needs()
        && count == findings.count(findings.all[0].kind)
    {
        // The name tells kernels apart that differ only in how they use memory.
        Line::of(Role::Warning, format!("{count} {} ({key})", findings.all[0].kind.name()))
    } else {
        Line::of(Role::Warning, format!("{} ({key})", counted(count, "finding")))
    }
}

fn compared<'a>(app: &'a App, view: &View) -> Option<&'a Compared> {
    app.index.comparisons()?.get(app.index.position(view.subject)?)
}

fn provenance(app: &App, view: &View) -> Line {
    let Subject::Pair(pair) = view.subject else {
        return compared(app, view).map(|it| comparison::verdict(it.verdict)).unwrap_or_default();
    };
    match view.alignment.get() {
        Some(alignment) => links::provenance(alignment, pair.ptx_is_newer),
        None if !view.is_alignable() => Line::default(),
        None if view.alignment.is_final() => Line::of(Role::Warning, "could not be aligned"),
        None => Line::of(Role::Faint, "aligning…"),
    }
}
