//! The function's findings.

use rustc_hash::FxHashMap;

use super::Contents;
use crate::isa::Language;
use crate::render::{InstructionRef, Line, Listing, Role, Table, TableColumn};
use crate::review::{Finding, Findings, InCallee, Repeats};
use crate::tui::state::{App, Index, MenuKind, MenuRow, Place, RowRef, Side, Subject};
use crate::tui::update::{Outcome, Refusal, ready};
use crate::workspace::analysis::ArgumentNames;

pub(crate) fn list(app: &App) -> Outcome<Contents> {
    let view = app.view()?;
    let sass = view.pane(Side::Right).filter(|pane| pane.listing().language() == Language::Sass);
    let code = sass.ok_or("Findings need SASS")?.code.clone();
    let is_aligning = view.is_alignable() && view.alignment.get().is_none();
    if is_aligning && !view.alignment.is_final() || !view.digest.is_final() {
        return Err(Refusal::NotYet);
    }
    let (subject, findings) = (view.subject, ready(&view.findings)?.clone());
    if findings.found.all.is_empty() {
        let doubts = findings.found.doubts(Vec::new());
        return Ok(Contents::Message(if doubts.is_empty() {
            "No findings: no spills, local arrays or slow paths".into()
        } else {
            format!("None found. Not checked for {}", doubts.join("; "))
        }));
    }
    let index = app.index.clone();
    let is_profiled = findings.found.all.iter().any(|finding| finding.percent.is_some());
    let title =
        if is_profiled { "Findings, most samples first" } else { "Findings, deepest loop first" };
    let names = view.digest.get().map(|digest| digest.arguments.clone()).unwrap_or_default();
    let make = move || rows(&index, subject, &code.listing, &findings.found, &names);
    Ok(Contents::made_by(title, MenuKind::Places, make))
}

/// A row for each group of findings, then what to try for each kind, and why there may be more.
fn rows(
    index: &Index,
    subject: Subject,
    sass: &Listing,
    found: &Findings,
    names: &ArgumentNames,
) -> Vec<MenuRow> {
    let findings = &found.all;
    let table = Table::new([
        TableColumn::fitting("kind", findings.iter().map(|each| each.kind.name())),
        TableColumn::left("offset", 0).after(1),
        TableColumn::fitting("PTX", findings.iter().map(ptx_line)).after(1),
        TableColumn::left("loop", 7),
        TableColumn::left("message", 0),
    ]);
    let (mut rows, mut callees) = (Vec::new(), FxHashMap::default());
    let mut kinds = Vec::new();
    for Repeats { first: finding, count } in found.grouped() {
        if !kinds.contains(&finding.kind) {
            kinds.push(finding.kind);
        }
        let times = if count > 1 { format!("{count}× ") } else { String::new() };
        let at = InstructionRef::main(finding.instruction);
        let depth = match (finding.percent, finding.loop_depth) {
            (Some(percent), _) => crate::render::launch::percent(percent),
            (None, 0) => String::new(),
            (None, depth) => format!("loop {depth}"),
        };
        let line = table.row([
            Line::of(Role::Warning, finding.kind.name()),
            Line::of(Role::Faint, sass.address(at)),
            Line::of(Role::Faint, ptx_line(finding)),
            Line::of(Role::Control, depth),
            Line::of(Role::Accent, times).with(Role::Plain, names.in_text(&finding.message)),
        ]);
        let mut place = Place::new(subject, Side::Right, RowRef::Instruction(at));
        if let Some(InCallee { entry, instruction, .. }) = finding.callee
            && let Some(callee) =
                *callees.entry(entry).or_insert_with(|| index.subject_of(Side::Right, entry))
        {
            place = Place::new(
                callee,
                Side::Right,
                RowRef::Instruction(InstructionRef::main(instruction)),
            );
        }
        rows.push(MenuRow::Text(line, Some(place)));
    }
    for kind in kinds {
        rows.push(MenuRow::remark(Role::Faint, format!("{}: {}", kind.name(), kind.advice())));
    }
    for doubt in found.doubts(Vec::new()) {
        rows.push(MenuRow::remark(Role::Faint, format!("Not checked for {doubt}")));
    }
    rows
}

fn ptx_line(finding: &Finding) -> String {
    finding.ptx_line.map_or(String::new(), |line| format!("PTX {line}  "))
}
