//! What the margin after an instruction says: a finding, its fate, where it leads, or a decoding.

use crate::catalog::short_name;
use crate::isa::{Language, Target, help};
use crate::render::{InstructionRef, Line, Role, links};
use crate::tui::state::{App, Pane, Side, View};

/// A finding and a fate have a short form, for when the whole needs more than `free` cells.
pub(super) fn note(app: &App, view: &View, side: Side, at: InstructionRef, free: usize) -> Line {
    let Some(pane) = view.pane(side) else { return Line::default() };
    let (function, instruction) = pane.listing().get(at);
    if let Some(finding) = view.finding_at(side, at) {
        let whole = format!("! {}", finding.kind.name());
        return Line::of(Role::Warning, if whole.len() <= free { &whole } else { "!" });
    }
    // Where rows face each other, the fate stands in place of the SASS.
    if function.language == Language::Ptx
        && !view.is_facing
        && let Some(fate) = fate(view, at, free)
    {
        return fate;
    }
    let note = destination(app, side, pane, at)
        .or_else(|| argument(view, pane, at))
        .or_else(|| help::note(function, instruction, view.ptx()));
    Line::of(Role::Comment, view.with_argument_names(&note.unwrap_or_default()))
}

/// Where a PTX instruction with no SASS of its own went.
pub(super) fn fate(view: &View, at: InstructionRef, free: usize) -> Option<Line> {
    let fate =
        links::fate_note(view.alignment.get()?, view.pane(Side::Right)?.listing().main(), at)?;
    let fate = if fate.len() <= free { fate } else { fate.replace("folded into", "in") };
    Some(Line::of(Role::Comment, fate))
}

/// `+ mul, cvt`: the other PTX whose work a SASS instruction does.
pub(super) fn also_folded(view: &View, sass: InstructionRef) -> Option<Line> {
    let (ptx, mut names) = (view.pane(Side::Left)?.listing(), Vec::new());
    for &at in view.digest.get()?.folded_into.get(&sass.instruction)?.iter().take(16) {
        let (function, instruction) = ptx.get(at);
        if !names.contains(&function.base(instruction)) {
            names.push(function.base(instruction));
        }
    }
    Some(Line::of(Role::Comment, format!("+ {}", names.join(", "))))
}

/// The name of the argument that PTX loads, where the PTX itself only numbers it.
fn argument(view: &View, pane: &Pane, at: InstructionRef) -> Option<String> {
    let (function, instruction) = pane.listing().get(at);
    let (_, after) = function.str(instruction.span).split_once("_param_")?;
    let number = after.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    if at.function > 0 {
        return None;
    }
    view.digest.get()?.arguments.get(number).map(str::to_owned)
}

/// The function that an absolute address is in.
fn destination(app: &App, side: Side, pane: &Pane, at: InstructionRef) -> Option<String> {
    let (function, instruction) = pane.listing().get(at);
    let &[target @ Target::Address(_)] = function.targets(instruction) else { return None };
    let (catalog, from) = (&pane.code.build.catalog, pane.code.entries[at.function as usize]);
    let Some(destination) = catalog.destination(from, function, target) else {
        let is_whole =
            app.index.progress.is_none() && app.index.build(side).catalog.len() == catalog.len();
        return if is_whole { Some("→ outside the listing".to_owned()) } else { None };
    };
    let name = short_name(&catalog.entry(destination.entry).name, 40);
    Some(match destination.offset {
        Some(offset @ 1..) => format!("→ {name}+{offset:#x}"),
        _ => format!("→ {name}"),
    })
}
