//! One function's report as text.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::report::{Loop, Report};
use crate::catalog::short_name;
use crate::isa::Language;
use crate::render::{Line, Painter, Role, Table, TableColumn, brief_source, counted};
use crate::review::{Kind, Repeats, Review};
use crate::workspace::analysis::{Inlining, Resource, SpillBytes};

/// How many loops, callees, and findings of one kind the text shows unless all are asked for.
const FEW: usize = 3;

pub(super) struct Row {
    role: Role,
    pub label: &'static str,
    pub text: String,
    is_faint: bool,
}

pub(super) fn rows(report: &Report, shows_all: bool) -> Vec<Row> {
    let most = if shows_all { usize::MAX } else { FEW };
    let mut text = Text { report, shows_all, most, rows: Vec::new() };
    if let Some(launch) = report.entry.launch() {
        for (label, row) in super::profile::rows(launch, report.profile.as_ref(), shows_all) {
            text.add(Role::Faint, label, row);
        }
    }
    text.size();
    text.occupancy();
    text.shape();
    text.calls();
    text.findings();
    text.doubts();
    text.rows
}

pub(super) fn write(
    report: &Report,
    shows_all: bool,
    painter: &Painter,
    out: &mut Vec<u8>,
) -> std::io::Result<()> {
    let table = Table::new([
        TableColumn::left("label", 15).after(2),
        TableColumn::left("text", 0).after(1),
    ]);
    for Row { role, label, text, is_faint } in rows(report, shows_all) {
        let text = Line::of(if is_faint { Role::Faint } else { Role::Plain }, text);
        painter.write(out, &table.row([Line::of(role, label), text]))?;
    }
    Ok(())
}

fn may_be_kernel(review: &Review) -> bool {
    let function = review.function();
    function.language == Language::Sass && function.is_kernel != Some(false)
}

struct Text<'a> {
    report: &'a Report<'a>,
    shows_all: bool,
    most: usize,
    rows: Vec<Row>,
}

impl Text<'_> {
    fn add(&mut self, role: Role, label: &'static str, text: impl Display) {
        self.rows.push(Row { role, label, text: text.to_string(), is_faint: false });
    }

    fn add_more(&mut self, label: &'static str, count: usize) {
        if count > self.most {
            self.add_faint(label, &format!("and {} more (--all)", count - self.most));
        }
    }

    fn add_faint(&mut self, label: &'static str, text: &str) {
        self.rows.push(Row { role: Role::Faint, label, text: text.to_owned(), is_faint: true });
    }

    fn size(&mut self) {
        let count = self.report.instructions.amount;
        if self.report.entry.language == Language::Ptx {
            let size = format!("{count} PTX instructions; resources and findings need SASS");
            return self.add(Role::Faint, "size", size);
        }
        let mut size = match self.report.padding() {
            Some(0) => format!("{count} instructions"),
            Some(padding) => format!("{count} instructions ({padding} of them padding)"),
            None => format!("{count} instructions (padding included)"),
        };
        for (resource, figure) in &self.report.resources {
            size += &format!(", {} {}", resource.name(), figure.amount);
            if *resource == Resource::Shared && figure.amount.least().is_some() {
                size += " (static)";
            }
        }
        self.add(Role::Faint, "size", size);
    }

    fn shape(&mut self) {
        let (Some(review), Some(mut loops)) = (self.report.review, self.report.loops()) else {
            return;
        };
        self.add(Role::Faint, "mix", self.report.mix().unwrap_or_default());
        for role in self.report.roles().unwrap_or_default() {
            self.add(Role::Faint, "warps", format!("{}: {role}", self.place(role.first)));
        }
        let mut spins = 0;
        if !self.shows_all {
            spins = loops.extract_if(.., |each| each.trip.is_spin).count();
        }
        // A loop's line is not worth an alignment, so only a line table gives it.
        let inlining =
            if loops.is_empty() { Inlining::default() } else { Inlining::of(review, None) };
        for Loop { outline, trip, .. } in loops.iter().take(self.most) {
            let (depth, count, mix) = (outline.depth, outline.mix.total(), &outline.mix);
            let mut place = self.place(outline.first);
            if let Some(source) = inlining.line_of_loop(review, outline) {
                place += &format!(", {}", brief_source(source));
            }
            let text = format!("{place}, depth {depth}, {count} instructions: {mix}");
            self.add(Role::Faint, "loop", text);
            let summary = trip.summary();
            if !summary.is_empty() && !trip.is_spin {
                self.add(Role::Faint, "  each trip", summary);
            }
        }
        self.add_more("loop", loops.len());
        if spins > 0 {
            self.add_faint("loop", &format!("and {} (--all)", counted(spins, "spin-wait")));
        }
    }

    /// The offset of an instruction, or else its line.
    fn place(&self, index: usize) -> String {
        let function = self.report.review.map(Review::function);
        match (self.report.offset(index), function) {
            (Some(offset), _) => format!("{offset:04x}"),
            (None, Some(code)) => format!("line {}", code.line(&code.instructions[index])),
            (None, None) => String::new(),
        }
    }

    fn occupancy(&mut self) {
        match &self.report.residency {
            Some(Ok(residency)) => {
                let role =
                    if residency.occupancy.blocks == 0 { Role::Warning } else { Role::Faint };
                self.add(role, "occupancy", residency);
            }
            Some(Err(reason)) if self.report.review.is_some_and(may_be_kernel) => {
                self.add_faint("occupancy", &format!("unknown: {reason}"));
            }
            _ => {}
        }
        if let Some(SpillBytes { stores, loads, cause }) = &self.report.spill_bytes
            && (*stores, *loads) != (0, 0)
        {
            let cause = cause.as_ref().map(|cause| format!("; {cause}")).unwrap_or_default();
            self.add(Role::Faint, "spill bytes", format!("{stores} stored, {loads} loaded{cause}"));
        }
    }

    fn calls(&mut self) {
        let Some(calls) = &self.report.calls else { return };
        for name in calls.functions.iter().take(self.most) {
            self.add(Role::Faint, "calls", short_name(name, 80));
        }
        self.add_more("calls", calls.functions.len());
        for name in &calls.driver {
            let name = if name.is_empty() { "a function such as vprintf or malloc" } else { name };
            self.add(
                Role::Faint,
                "calls",
                format!("{name}, which is the driver's and not counted"),
            );
        }
    }

    fn findings(&mut self) {
        let findings = &self.report.findings;
        let groups = if self.shows_all {
            findings.all.iter().map(|first| Repeats { first, count: 1 }).collect()
        } else {
            findings.grouped()
        };
        // For each kind, its rows and the findings that they leave out.
        let mut counts = BTreeMap::<Kind, (usize, usize)>::new();
        for Repeats { first: finding, count } in groups {
            let (rows, left_out) = counts.entry(finding.kind).or_default();
            if *rows == self.most {
                *left_out += count;
                continue;
            }
            *rows += 1;
            let mut place = Vec::new();
            if let Some(offset) = self.report.offset(finding.instruction) {
                place.push(match finding.callee.as_ref().and_then(|callee| callee.offset) {
                    Some(inner) => format!("{offset:04x} → {inner:04x}"),
                    None => format!("{offset:04x}"),
                });
            }
            if let (Some(line), Some(link)) = (finding.ptx_line, finding.link) {
                place.push(format!("PTX line {line}{}", if link.sure { "" } else { "?" }));
            }
            place.extend(finding.source.as_ref().map(brief_source));
            if finding.loop_depth > 0 {
                place.push(format!("depth {}", finding.loop_depth));
            }
            if count > 1 {
                place.push(format!("first of {count}"));
            }
            if let Some(percent) = finding.percent {
                place.push(format!("{} of samples", crate::render::launch::percent(percent)));
            }
            let colon = if place.is_empty() { "" } else { ": " };
            let text = format!("{}{colon}{}", place.join(", "), finding.message);
            self.add(Role::Warning, finding.kind.name(), text);
        }
        for (kind, (_, left_out)) in &counts {
            if *left_out > 0 {
                self.add_faint(kind.name(), &format!("and {left_out} more (--all)"));
            }
        }
        for kind in counts.keys() {
            self.add(Role::Faint, "to try", format!("{}: {}", kind.name(), kind.advice()));
        }
    }

    fn doubts(&mut self) {
        let report = self.report;
        if report.entry.language == Language::Ptx {
            return;
        }
        let mut doubts = Vec::new();
        for (resource, figure) in &report.resources {
            if let Some(reason) = &figure.doubt
                && !figure.is_merely_unstated()
            {
                doubts.push((resource.name(), reason.as_str()));
            }
        }
        for line in report.findings.doubts(doubts) {
            self.add(Role::Faint, "not checked", line);
        }
    }
}
