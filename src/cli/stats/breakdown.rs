//! `stats --by`: a function's instructions, counted by source line or by opcode.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::cli::json::{self, Place};
use crate::cli::labels::place;
use crate::cli::part::Part;
use crate::isa::{Function, SourceLocation};
use crate::render::launch::percent;
use crate::render::{Line, Role, Table, TableColumn, brief_source, brief_text, counted, markdown};
use crate::review::Kind;
use crate::workspace::analysis::{Analysis, ByLine, LineCost};

/// How many rows the text shows unless all are asked for.
const MOST_ROWS: usize = 40;
/// How many spellings of one opcode a row names.
const MOST_FORMS: usize = 3;
const WORK: &str = "≈work guesses each row's share of the cycles: an instruction counts for its \
                    busiest pipe, and a loop for 8 trips.";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum By {
    /// One row for each source line, the costliest first
    Line,
    /// One row for each opcode, the commonest first
    Opcode,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Subject {
    Line { source: Option<SourceLocation>, text: Option<String> },
    Opcode { opcode: String, forms: BTreeMap<String, usize> },
}

#[derive(Serialize)]
struct JsonRow<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    #[serde(flatten)]
    subject: &'a Subject,
    instructions: usize,
    in_loops: usize,
    samples: Option<u64>,
    /// Of the bulk of its work.
    offset: Option<u32>,
    findings: Option<&'a BTreeMap<Kind, usize>>,
}

pub(super) struct Breakdown<'a, 'w> {
    analysis: &'a Analysis<'w>,
    function: &'a Function,
    by: By,
    rows: Vec<(Subject, LineCost)>,
}

impl<'a, 'w> Breakdown<'a, 'w> {
    pub(super) fn of(analysis: &'a Analysis<'w>, by: By, part: Option<&Part>) -> Result<Self> {
        let function = analysis.function()?;
        let by_line = analysis.by_line(&analysis.findings(&Vec::from_iter(Kind::all()))?.all)?;
        let mut instructions = Vec::from_iter(0..function.padding_start());
        instructions.retain(|index| part.is_none_or(|part| part.has(*index)));
        let rows = match by {
            By::Line => lines(analysis, &by_line, &instructions),
            By::Opcode => opcodes(function, &by_line, &instructions),
        };
        Ok(Breakdown { analysis, function, by, rows })
    }

    pub(super) fn write_json(&self, out: &mut Vec<u8>) -> Result<()> {
        for (subject, cost) in &self.rows {
            let row = JsonRow {
                place: Place::of(self.analysis.entry()),
                subject,
                instructions: cost.instructions.len(),
                in_loops: cost.in_loops,
                samples: cost.samples,
                offset: self.function.instructions[cost.bulk].offset,
                findings: if self.analysis.is_sass() { Some(&cost.findings) } else { None },
            };
            json::write_line(out, &row)?;
        }
        Ok(())
    }

    fn is_sampled(&self) -> bool {
        self.rows.iter().any(|(_, cost)| cost.samples.is_some())
    }

    fn titles(&self) -> [&'static str; 7] {
        let share = if self.is_sampled() { "samples" } else { "≈work" };
        let [name, detail] =
            if self.by == By::Line { ["line", "text"] } else { ["opcode", "forms"] };
        ["instructions", "in loops", share, "at", name, "findings", detail]
    }

    /// Each row's cells, under `titles`.
    fn cells(&self, shows_all: bool) -> Vec<[String; 7]> {
        let weight = |cost: &LineCost| cost.samples.map_or(cost.work, |samples| samples as f64);
        let total: f64 = self.rows.iter().map(|(_, cost)| weight(cost)).sum();
        let mut cells = Vec::new();
        let most = if shows_all { usize::MAX } else { MOST_ROWS };
        for (subject, cost) in self.rows.iter().take(most) {
            let [name, detail] = subject.cells();
            let findings = cost.findings.iter().map(|(kind, n)| format!("{n} {}", kind.name()));
            cells.push([
                cost.instructions.len().to_string(),
                cost.in_loops.to_string(),
                percent(100.0 * weight(cost) / total.max(1.0)),
                place(self.function, cost.bulk),
                name,
                findings.collect::<Vec<_>>().join(", "),
                detail,
            ]);
        }
        cells
    }

    /// What the rows leave out, and what they take for granted.
    fn footnotes(&self, shown: usize) -> Vec<String> {
        let mut notes = Vec::new();
        if let rest @ [_, ..] = &self.rows[shown..] {
            let instructions = rest.iter().map(|(_, cost)| cost.instructions.len()).sum();
            let [rows, instructions] =
                [counted(rest.len(), "more row"), counted(instructions, "instruction")];
            notes.push(format!("And {rows} with {instructions} (--all)."));
        }
        if let [(Subject::Line { source: None, .. }, _)] = &self.rows[..] {
            notes.push("The input has no source lines; compile with -lineinfo.".into());
        } else if !self.is_sampled() {
            notes.push(WORK.into());
        }
        notes
    }

    pub(super) fn text(&self, shows_all: bool) -> Vec<Line> {
        let (titles, cells) = (self.titles(), self.cells(shows_all));
        let fitting = |column: usize| {
            let all = cells.iter().map(|row| &*row[column]).chain([titles[column]]);
            TableColumn::fitting(titles[column], all).after(2)
        };
        let has_findings = cells.iter().any(|row| !row[5].is_empty());
        let has_details = cells.iter().any(|row| !row[6].is_empty());
        let table = Table::new([
            TableColumn::right(titles[0], 14),
            TableColumn::right(titles[1], 10),
            TableColumn::right(titles[2], 9),
            fitting(3),
            fitting(4),
            if has_findings { fitting(5) } else { TableColumn::left("", 0) },
            TableColumn::left(if has_details { titles[6] } else { "" }, 0).after(2),
        ]);
        use Role::{Accent, Faint, Path, Plain, Warning};
        let mut lines = vec![table.titles()];
        for row in &cells {
            let roles = [Plain, Plain, Accent, Faint, Path, Warning, Plain];
            lines.push(table.row(roles.into_iter().zip(row).map(|(role, it)| Line::of(role, it))));
        }
        for note in self.footnotes(cells.len()) {
            lines.push(Line::blank(2).with(Faint, note));
        }
        lines
    }

    /// It takes at most about `room` bytes.
    pub(super) fn markdown(&self, shows_all: bool, room: usize) -> String {
        let mut titles = self.titles().map(str::to_owned);
        for title in &mut titles[..3] {
            title.insert(0, '>');
        }
        let (mut text, mut shown) = (markdown::table_head(&titles.each_ref().map(|it| &**it)), 0);
        for [instructions, in_loops, share, at, name, findings, detail] in self.cells(shows_all) {
            if text.len() > room {
                break;
            }
            let [name, detail] = [name, detail].map(|it| markdown::code(&markdown::cut(&it)));
            let share = share.replace('<', "&lt;");
            text += &markdown::row([instructions, in_loops, share, at, name, findings, detail]);
            shown += 1;
        }
        format!("{text}\n{}", self.footnotes(shown).join(" "))
    }
}

impl Subject {
    /// Its name, and what more there is to say of it.
    fn cells(&self) -> [String; 2] {
        match self {
            Subject::Line { source: None, .. } => ["no line".into(), String::new()],
            Subject::Line { source: Some(source), text } => {
                [brief_source(source), brief_text(text.as_deref().unwrap_or("")).text().into()]
            }
            Subject::Opcode { opcode, forms } => {
                let mut forms = Vec::from_iter(forms);
                forms.retain(|(form, _)| *form != opcode);
                forms.sort_by_key(|(_, count)| Reverse(**count));
                let mut parts = Vec::new();
                for (form, count) in forms.iter().take(MOST_FORMS) {
                    parts.push(format!("{count} {form}"));
                }
                if forms.len() > MOST_FORMS {
                    parts.push("…".into());
                }
                [opcode.clone(), parts.join(", ")]
            }
        }
    }
}

fn lines(analysis: &Analysis, by_line: &ByLine, among: &[usize]) -> Vec<(Subject, LineCost)> {
    let (mut texts, mut rows) = (analysis.source_lines(), Vec::new());
    for cost in by_line.ranked_among(among.iter().copied()) {
        let text = cost.source.as_ref().and_then(|source| texts.text(source)).map(str::to_owned);
        rows.push((Subject::Line { source: cost.source.clone(), text }, cost));
    }
    rows
}

fn opcodes(function: &Function, by_line: &ByLine, among: &[usize]) -> Vec<(Subject, LineCost)> {
    let mut by_opcode = BTreeMap::<&str, Vec<usize>>::new();
    for &index in among {
        by_opcode.entry(function.base(&function.instructions[index])).or_default().push(index);
    }
    let mut rows = Vec::new();
    for (opcode, instructions) in by_opcode {
        let mut forms = BTreeMap::new();
        for &index in &instructions {
            let form = function.str(function.instructions[index].mnemonic);
            *forms.entry(form.to_owned()).or_default() += 1;
        }
        let subject = Subject::Opcode { opcode: opcode.to_owned(), forms };
        rows.push((subject, by_line.sum(None, instructions)));
    }
    rows.sort_by_key(|(_, cost)| Reverse(cost.instructions.len()));
    rows
}
