//! The verdicts as a table, as Markdown and as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use crate::catalog::{display_name, short_name};
use crate::cli::json::{self, Place};
use crate::cli::launches::LaunchField;
use crate::cli::names::fitted;
use crate::diff::{Aspect, Note, Summary, Verdict, symbol_identity};
use crate::isa::{Arch, Language};
use crate::render::{Line, Role, Table, TableColumn, counted, launch};
use crate::text::printable;
use crate::workspace::diff::{Builds, Compared, not_compared};

const NAME_WIDTH: usize = 72;
/// A pull request's comment has a limit, and so has its reader.
const MOST_MARKDOWN_ROWS: usize = 200;

#[derive(Serialize)]
struct JsonVerdict<'a> {
    /// The new function, or the old one if it was removed.
    #[serde(flatten)]
    place: Place<'a>,
    language: Language,
    old_file: Option<&'a str>,
    old_module: Option<&'a str>,
    old_function: Option<&'a str>,
    old_arch: Option<Arch>,
    verdict: Verdict,
    control_compared: bool,
    notes: &'a [Note],
    summary: &'a Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    launch: Option<LaunchField<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_launch: Option<LaunchField<'a>>,
}

pub(super) fn json(out: &mut impl Write, builds: &Builds, compared: &Compared) -> io::Result<()> {
    let (entry, [old, new]) = (builds.entry(compared.ids), builds.entries(compared.ids));
    let is_skipped =
        |note: &Note| matches!(note, Note::NotCompared(Aspect::ControlBits) | Note::NotLoaded(_));
    let old_place = old.map(Place::of);
    let row = JsonVerdict {
        place: Place::of(entry),
        language: entry.language,
        old_file: old_place.map(|it| it.file),
        old_module: old_place.and_then(|it| it.module),
        old_function: old_place.map(|it| it.function),
        old_arch: old_place.and_then(|it| it.arch),
        verdict: compared.verdict,
        control_compared: old.and(new).is_some_and(|it| it.language == Language::Sass)
            && !compared.notes.iter().any(is_skipped),
        notes: &compared.notes,
        summary: &compared.summary,
        launch: new.and_then(LaunchField::of),
        old_launch: old.and_then(LaunchField::of),
    };
    json::write_line(out, &row)
}

/// `sm_80`, `sm_80 → sm_90` or `sm_80 PTX`
fn architectures(builds: &Builds, compared: &Compared) -> String {
    let entries = builds.entries(compared.ids).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|it| it.arch.map_or("?".into(), |it| it.to_string())).collect();
    names.dedup();
    let is_ptx = builds.entry(compared.ids).language == Language::Ptx;
    names.join(" → ") + if is_ptx { " PTX" } else { "" }
}

/// The name, after the old one if it was renamed; as spelled, if that alone tells them apart.
fn names(builds: &Builds, compared: &Compared) -> Vec<String> {
    let mut names: Vec<_> =
        builds.entries(compared.ids).into_iter().flatten().map(|it| &it.name).collect();
    names.reverse();
    names.dedup_by_key(|name| symbol_identity(name).into_owned());
    names.reverse();
    let spellings: [fn(&str) -> String; 3] =
        [|it| short_name(it, NAME_WIDTH), |it| display_name(it).into(), str::to_owned];
    for spell in spellings {
        let spelled: Vec<_> = names.iter().map(|name| spell(name)).collect();
        if spelled.first() != spelled.get(1) {
            return spelled;
        }
    }
    Vec::new()
}

/// What was measured, if the functions are the kernels of two launches.
fn measured(builds: &Builds, compared: &Compared) -> Option<Line> {
    let [old, new] = builds.launches(compared.ids)?;
    let mut line = Line::of(Role::Faint, format!("launch {} → {}", old.number, new.number));
    line.join(&launch::change([old, new]));
    Some(line)
}

/// The rows worth a line: launches, and all but what is identical under one name and architecture.
fn listed<'a>(
    builds: &'a Builds,
    all: &'a [Compared],
) -> impl Iterator<Item = &'a Compared> + Clone {
    all.iter().filter(|compared| {
        let [old, new] = builds.entries(compared.ids);
        let [old, new] =
            [old, new].map(|entry| entry.map(|it| (symbol_identity(&it.name), it.arch)));
        compared.verdict != Verdict::Identical
            || old != new
            || builds.launches(compared.ids).is_some()
    })
}

/// `12 functions: 9 identical, 3 changed`
fn totals(all: &[Compared]) -> String {
    let mut verdicts = BTreeMap::new();
    for compared in all {
        *verdicts.entry(compared.verdict).or_insert(0) += 1;
    }
    let verdicts: Vec<_> =
        verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    format!("{}: {}", counted(all.len(), "function"), verdicts.join(", "))
}

/// What holds for a whole input, said once.
fn caveats(all: &[Compared]) -> Vec<String> {
    let mut caveats = Vec::from_iter(not_compared(all));
    if all.iter().any(|compared| compared.summary.is_some()) {
        caveats.push("Instructions are counted without the padding after a function's end.".into());
    }
    caveats
}

pub(super) fn table(builds: &Builds, all: &[Compared]) -> Vec<Line> {
    let table = Table::new([
        TableColumn::left("verdict", 11),
        TableColumn::fitting("arch", listed(builds, all).map(|it| architectures(builds, it))),
        TableColumn::left("function", 0).after(2),
    ]);
    let mut lines = Vec::new();
    for compared in listed(builds, all) {
        lines.push(table.row([
            Line::of(Role::of_verdict(compared.verdict), compared.verdict),
            Line::of(Role::Faint, architectures(builds, compared)),
            Line::of(Role::Title, names(builds, compared).join(" → ")),
        ]));
        if let Some(measured) = measured(builds, compared) {
            lines.push(table.row([
                Line::default(),
                Line::default(),
                Line::blank(2).then(&measured),
            ]));
        }
        let differences = compared.differences();
        if !differences.is_empty() {
            let indented = Line::blank(2).with(Role::Plain, differences);
            lines.push(table.row([Line::default(), Line::default(), indented]));
        }
    }
    lines.push(Line::of(Role::Plain, totals(all)));
    lines.extend(caveats(all).into_iter().map(|text| Line::of(Role::Faint, text)));
    lines
}

/// What stands above a function's instructions.
pub(super) fn heading(builds: &Builds, compared: &Compared, width: usize) -> Vec<Line> {
    let mut lines = vec![Line::default()];
    for (sign, entry) in ["---", "+++"].into_iter().zip(builds.entries(compared.ids)) {
        let Some(entry) = entry else { continue };
        let Place { file, module, function, arch } = Place::of(entry);
        let module = module.map(|name| format!(" [{name}]")).unwrap_or_default();
        let arch = arch.map(|arch| format!(" {arch}")).unwrap_or_default();
        let place = Line::of(Role::Path, format!("{sign} {file}{module}{arch} "));
        lines.push(place.with(Role::Title, fitted(function, width)));
    }
    let mut verdict = Line::of(Role::of_verdict(compared.verdict), compared.verdict);
    verdict.join(&Line::of(Role::Plain, compared.differences()));
    lines.push(verdict);
    lines
}

/// A code span that no name can leave, in a table's cell.
fn code(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, blank) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    let text = printable(text).replace('\\', "\\\\").replace('|', "\\|");
    format!("{fence}{blank}{text}{blank}{fence}")
}

pub(super) fn markdown(out: &mut impl Write, builds: &Builds, all: &[Compared]) -> io::Result<()> {
    writeln!(out, "**{}**", totals(all))?;
    for caveat in caveats(all) {
        writeln!(out, "\n{caveat}")?;
    }
    let count = listed(builds, all).count();
    if count > 0 {
        writeln!(
            out,
            "\n| Verdict | Function | Arch | Instructions | Registers | Stack | Spills | Shared | Opcodes and notes |"
        )?;
        writeln!(out, "|---|---|---|--:|--:|--:|--:|--:|---|")?;
    }
    for compared in listed(builds, all).take(MOST_MARKDOWN_ROWS) {
        let names: Vec<_> = names(builds, compared).iter().map(|name| code(name)).collect();
        let figures = compared
            .summary
            .as_ref()
            .map(|it| [it.instructions, it.registers, it.stack, it.spills, it.shared]);
        let figures = figures.map(|all| all.map(|it| it.to_string())).unwrap_or_default();
        let mix = compared.summary.iter().map(Summary::mix).filter(|mix| !mix.is_empty());
        let notes = compared.particular_notes().map(Note::to_string);
        let measured = measured(builds, compared).map(|line| line.text().to_owned());
        let occupancy = compared.summary.as_ref().and_then(|it| it.occupancy.describe());
        let remarks: Vec<_> = measured
            .into_iter()
            .chain(occupancy)
            .chain(mix)
            .chain(notes)
            .map(|text| code(&text))
            .collect();
        let cells = [
            compared.verdict.to_string(),
            names.join(" → "),
            architectures(builds, compared),
            figures.join(" | "),
            remarks.join(" "),
        ];
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    match count.checked_sub(MOST_MARKDOWN_ROWS) {
        Some(rest @ 1..) => writeln!(out, "\n{rest} more are left out."),
        _ => Ok(()),
    }
}
