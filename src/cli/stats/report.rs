//! One function's statistics, as JSON and as text.

use std::cmp::Reverse;
use std::io::Result;

use serde::Serialize;

use super::Stats;
use crate::align::{Link, Method};
use crate::catalog::Entry;
use crate::cli::json::{self, Place};
use crate::cli::session;
use crate::isa::Language;
use crate::render::{Line, Painter, Role};
use crate::review::{Amount, Finding, Kind, Mix, Usage, outline};

/// How many loops, and findings of one kind, the text shows unless all are asked for.
const FEW: usize = 3;

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    language: Language,
    instructions: usize,
    #[serde(flatten)]
    stated: Amounts,
    at_least: Amounts,
    mix: Mix,
    loops: Vec<LoopField>,
    findings: Option<Vec<FindingField<'a>>>,
    unchecked: &'a [Kind],
}

#[derive(Serialize)]
struct Amounts {
    registers: Option<u32>,
    stack: Option<u32>,
    shared: Option<u32>,
}

impl Amounts {
    fn of(usage: Usage, figure: fn(Amount) -> Option<u32>) -> Self {
        Amounts {
            registers: figure(usage.registers),
            stack: figure(usage.stack),
            shared: figure(usage.shared),
        }
    }
}

#[derive(Serialize)]
struct LoopField {
    offset: Option<u32>,
    line: u64,
    depth: u32,
    instructions: u32,
    mix: Mix,
}

#[derive(Serialize)]
struct FindingField<'a> {
    kind: Kind,
    offset: Option<u32>,
    ptx_line: Option<u64>,
    method: Option<Method>,
    sure: Option<bool>,
    loop_depth: u32,
    message: &'a str,
}

impl Stats {
    /// The deepest first.
    fn loops(&self) -> Vec<LoopField> {
        let mut loops = outline(&self.function, &self.flow);
        loops.sort_by_key(|each| (Reverse(each.depth), Reverse(each.mix.total()), each.first));
        let field = |each: crate::review::LoopOutline| {
            let first = &self.function.instructions[each.first];
            let (line, instructions) = (self.function.line(first), each.mix.total());
            LoopField { offset: first.offset, line, depth: each.depth, instructions, mix: each.mix }
        };
        loops.into_iter().map(field).collect()
    }

    fn field<'a>(&self, finding: &'a Finding) -> FindingField<'a> {
        let links = self.alignment.as_ref().filter(|_| finding.ptx_line.is_some());
        let link: Option<Link> = links.and_then(|alignment| alignment.links[finding.instruction]);
        FindingField {
            kind: finding.kind,
            offset: self.function.instructions[finding.instruction].offset,
            ptx_line: finding.ptx_line,
            method: link.map(|link| link.method),
            sure: link.map(|link| link.sure),
            loop_depth: finding.loop_depth,
            message: &finding.message,
        }
    }
}

pub fn json(stats: &Stats, entry: &Entry, out: &mut Vec<u8>) -> Result<()> {
    let row = Row {
        place: Place::of(entry),
        language: entry.language,
        instructions: stats.instructions,
        stated: Amounts::of(stats.usage, Amount::stated),
        at_least: Amounts::of(stats.usage, Amount::least),
        mix: Mix::of(&stats.function),
        loops: stats.loops(),
        findings: stats
            .findings
            .as_ref()
            .map(|all| all.iter().map(|each| stats.field(each)).collect()),
        unchecked: &stats.unchecked,
    };
    json::write_line(out, &row)
}

pub fn text(
    stats: &Stats,
    entry: &Entry,
    all: bool,
    painter: &Painter,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut origin = Vec::from_iter(entry.arch.map(|arch| arch.to_string()));
    origin.push(entry.module.file.to_string());
    origin.extend(entry.module.name.as_deref().map(|name| format!("[{name}]")));
    let title = session::title(&entry.name);
    let mut lines = vec![title.with(Role::Faint, format_args!("  {}", origin.join("  ")))];
    let (count, Usage { registers, stack, shared }) = (stats.instructions, stats.usage);
    let size = match stats.findings {
        Some(_) => {
            format!("{count} instructions, registers {registers}, stack {stack}, shared {shared}")
        }
        None => format!("{count} PTX instructions; resources and findings need SASS"),
    };
    lines.push(labelled(Role::Faint, "size").with(Role::Plain, size));
    lines.push(labelled(Role::Faint, "mix").with(Role::Plain, Mix::of(&stats.function)));
    let most = if all { usize::MAX } else { FEW };
    let loops = stats.loops();
    for LoopField { offset, line, depth, instructions, mix } in loops.iter().take(most) {
        let place = offset.map_or(format!("line {line}"), |offset| format!("{offset:04x}"));
        let text = format!("{place}, depth {depth}, {instructions} instructions: {mix}");
        lines.push(labelled(Role::Faint, "loop").with(Role::Plain, text));
    }
    lines.extend((loops.len() > most).then(|| more("loop", loops.len() - most)));
    lines.extend(finding_lines(stats, most));
    lines.iter().try_for_each(|line| painter.write(out, line))
}

fn labelled(role: Role, label: &str) -> Line {
    Line::of(role, format_args!("  {label:15} "))
}

fn more(label: &str, count: usize) -> Line {
    labelled(Role::Faint, label).with(Role::Faint, format_args!("and {count} more (--all)"))
}

fn finding_lines(stats: &Stats, most: usize) -> Vec<Line> {
    let (mut lines, mut counts) = (Vec::new(), std::collections::BTreeMap::<Kind, usize>::new());
    for finding in stats.findings.iter().flatten().map(|each| stats.field(each)) {
        if *counts.entry(finding.kind).and_modify(|count| *count += 1).or_insert(1) > most {
            continue;
        }
        let mut place = Vec::from_iter(finding.offset.map(|offset| format!("{offset:04x}")));
        let doubt = if finding.sure == Some(false) { "?" } else { "" };
        place.extend(finding.ptx_line.map(|line| format!("PTX line {line}{doubt}")));
        place.extend((finding.loop_depth > 0).then(|| format!("depth {}", finding.loop_depth)));
        let colon = if place.is_empty() { "" } else { ": " };
        let text = format!("{}{colon}{}", place.join(", "), finding.message);
        lines.push(labelled(Role::Warning, finding.kind.name()).with(Role::Plain, text));
    }
    let cut = counts.into_iter().filter(|(_, count)| *count > most);
    lines.extend(cut.map(|(kind, count)| more(kind.name(), count - most)));
    if stats.findings.is_some() && !stats.unchecked.is_empty() {
        let kinds: Vec<_> = stats.unchecked.iter().map(|kind| kind.name()).collect();
        lines.push(labelled(Role::Faint, "needs its PTX").with(Role::Faint, kinds.join(", ")));
    }
    lines
}
