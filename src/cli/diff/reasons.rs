//! An explanation in words, for text and for Markdown.

use std::cmp::Reverse;

use crate::isa::Class;
use crate::render::{brief_source, brief_text, counted};
use crate::workspace::diff::{Explanation, KindChange, LineChange, LoopChange, LoopFigures, Tally};

/// How many loops and lines are named unless all are asked for.
const FEW_LOOPS: usize = 4;
const FEW_LINES: usize = 6;
/// A line that has changed this many times less than the first is only counted.
const NOISE: usize = 20;
/// How many classes of instruction a loop's row names.
const FEW_CLASSES: usize = 4;

pub(super) struct Reason {
    pub label: &'static str,
    pub text: String,
    /// A source line's own text.
    pub quote: Option<String>,
    pub is_worse: bool,
}

impl Reason {
    fn new(label: &'static str, text: String) -> Self {
        Reason { label, text, quote: None, is_worse: false }
    }
}

/// Findings, then loops, then source lines.
pub(super) fn of(explanation: &Explanation, shows_all: bool) -> Vec<Reason> {
    let mut reasons = Vec::new();
    for change in &explanation.findings {
        reasons.push(Reason {
            is_worse: change.is_worse(),
            ..Reason::new("finding", finding(change))
        });
    }

    let loops = &explanation.loops;
    let (shown, rest) =
        loops.split_at(if shows_all { loops.len() } else { loops.len().min(FEW_LOOPS) });
    for change in shown {
        let is_worse = change.slowdown().is_some();
        reasons.push(Reason { is_worse, ..Reason::new("loop", loop_change(change)) });
    }
    let mut others = Vec::new();
    if !rest.is_empty() {
        others.push(format!("{} more changed (--all)", rest.len()));
    }
    if explanation.equal_loops > 0 {
        others.push(format!("{} with the same mix and bound", explanation.equal_loops));
    }
    if !others.is_empty() {
        reasons.push(Reason::new("loop", others.join(", and ")));
    }

    let lines = explanation.lines.as_deref().unwrap_or_default();
    let is_notable = |change: &LineChange| change.size() * NOISE >= lines[0].size();
    let notable = lines.partition_point(is_notable).min(FEW_LINES);
    let (shown, rest) = lines.split_at(if shows_all { lines.len() } else { notable });
    for change in shown {
        let quote = change.text.as_deref().map(|text| brief_text(text).text().to_owned());
        reasons.push(Reason { quote, ..Reason::new("line", line_change(change)) });
    }
    if !rest.is_empty() {
        let growth: isize = rest.iter().map(|change| difference(change.instructions())).sum();
        let text = format!("{growth:+} on {} (--all)", counted(rest.len(), "more line"));
        reasons.push(Reason::new("line", text));
    }
    reasons
}

fn difference([old, new]: [usize; 2]) -> isize {
    new as isize - old as isize
}

/// `12 → 14`, or one of them if they are alike or the other is missing.
fn arrow(sides: [Option<String>; 2]) -> String {
    let mut parts: Vec<_> = sides.into_iter().flatten().collect();
    parts.dedup();
    parts.join(" → ")
}

/// `spill 0 → 42 (in loops 0 → 27)`
pub(super) fn finding(KindChange { kind, old, new }: &KindChange) -> String {
    let count = |it: &Tally| Some(format!("{}{}", if it.at_least { "≥" } else { "" }, it.all));
    let mut text = format!("{} {}", kind.name(), arrow([count(old), count(new)]));
    if old.in_loops != new.in_loops {
        text += &format!(" (in loops {} → {})", old.in_loops, new.in_loops);
    }
    text
}

fn both(change: &LoopChange, figure: fn(&LoopFigures) -> Option<String>) -> String {
    arrow([&change.old, &change.new].map(|side| side.as_ref().and_then(figure)))
}

/// `01c0 → 01d0, k.cu:45`
pub(super) fn loop_place(change: &LoopChange) -> String {
    let place = both(change, |figures| match figures.offset {
        Some(offset) => Some(format!("{offset:04x}")),
        None => Some(format!("line {}", figures.line)),
    });
    match change.new.as_ref().or(change.old.as_ref()).and_then(|it| it.source.as_ref()) {
        Some(source) => format!("{place}, {}", brief_source(source)),
        None => place,
    }
}

/// `01c0, k.cu:45: 52 → 79 instructions · issue ≥52 → lsu ≥112 cycles a trip · local-load 0 → 14`
fn loop_change(change: &LoopChange) -> String {
    let fate = match (&change.old, &change.new) {
        (None, _) => "new, ",
        (_, None) => "gone, ",
        _ => "",
    };
    let size = both(change, |figures| Some(figures.instructions.to_string()));
    let mut parts = vec![format!("{}: {fate}{size} instructions", loop_place(change))];
    let bound = both(change, |figures| Some(format!("{} ≥{}", figures.bound?, figures.cycles?)));
    if !bound.is_empty() {
        let growth = change.slowdown().map(|ratio| format!(" (+{:.0}%)", 100.0 * (ratio - 1.0)));
        parts.push(format!("{bound} cycles a trip{}", growth.unwrap_or_default()));
    }
    let mut classes = Vec::new();
    for class in Class::ALL {
        let counts = [&change.old, &change.new].map(|it| Some(it.as_ref()?.mix.of_class(class)));
        let distance = counts[0].unwrap_or(0).abs_diff(counts[1].unwrap_or(0));
        if distance > 0 {
            let counts = arrow(counts.map(|count| count.map(|count| count.to_string())));
            classes.push((Reverse(distance), format!("{} {counts}", class.name())));
        }
    }
    classes.sort_by_key(|(distance, _)| *distance);
    let classes: Vec<_> = classes.into_iter().take(FEW_CLASSES).map(|(_, text)| text).collect();
    if !classes.is_empty() {
        parts.push(classes.join(", "));
    }
    parts.join(" · ")
}

/// `+266 k.cu:35 (was 31): 12 → 278 instructions, in loops 0 → 40, +2 slow-path`
fn line_change(change: &LineChange) -> String {
    let [old, new] = [&change.old, &change.new].map(|side| side.as_ref().map(|it| &it.source));
    let place = match (old, new) {
        (Some(Some(old)), Some(Some(new))) if old.line != new.line => {
            format!("{} (was {})", brief_source(new), old.line)
        }
        (_, Some(Some(new))) => brief_source(new),
        (Some(Some(old)), None) => format!("old {}", brief_source(old)),
        _ => "no line".to_owned(),
    };
    let (instructions, in_loops) = (change.instructions(), change.in_loops());
    let counts = |counts: [usize; 2]| arrow(counts.map(|count| Some(count.to_string())));
    let growth = difference(instructions);
    let mut text = format!("{growth:+} {place}: {} instructions", counts(instructions));
    if difference(in_loops) != 0 {
        text += &format!(", in loops {}", counts(in_loops));
    }
    for (kind, more) in change.findings() {
        text += &format!(", {more:+} {}", kind.name());
    }
    text
}
