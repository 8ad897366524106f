//! The source lines that account for a change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::renumbering;
use crate::diff::{NEW, OLD};
use crate::isa::SourceLocation;
use crate::review::{Findings, Kind, Mix};
use crate::workspace::analysis::{Analysis, LineCost};
use crate::workspace::diff::Analyses;

/// The text is read for this many of the lines that differ.
const MOST_TEXTS: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LineFigures {
    /// `None` for the instructions that have no line.
    pub source: Option<SourceLocation>,
    pub instructions: usize,
    pub in_loops: usize,
    pub findings: BTreeMap<Kind, usize>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LineChange {
    pub old: Option<LineFigures>,
    pub new: Option<LineFigures>,
    /// Of the new line, if its file is at hand.
    pub text: Option<String>,
}

impl LineChange {
    fn both(&self, figure: impl Fn(&LineFigures) -> usize) -> [usize; 2] {
        [&self.old, &self.new].map(|side| side.as_ref().map_or(0, &figure))
    }

    pub(crate) fn instructions(&self) -> [usize; 2] {
        self.both(|line| line.instructions)
    }

    pub(crate) fn in_loops(&self) -> [usize; 2] {
        self.both(|line| line.in_loops)
    }

    /// How many more there are of each kind that differs.
    pub(crate) fn findings(&self) -> Vec<(Kind, isize)> {
        let mut changes = Vec::new();
        for kind in Kind::all() {
            let [old, new] = self.both(|line| line.findings.get(&kind).copied().unwrap_or(0));
            if old != new {
                changes.push((kind, new as isize - old as isize));
            }
        }
        changes
    }

    /// An instruction in a loop counts twice.
    pub(crate) fn size(&self) -> usize {
        let findings: usize = self.findings().iter().map(|(_, more)| more.unsigned_abs()).sum();
        let distance = |[old, new]: [usize; 2]| old.abs_diff(new);
        distance(self.instructions()) + distance(self.in_loops()) + findings
    }
}

struct Line {
    cost: LineCost,
    mix: Mix,
}

/// The lines of both sides, and which old one each new one was.
pub(super) struct Lines {
    sides: [Vec<Line>; 2],
    /// By the new line, an index into the old ones.
    old_of: FxHashMap<Option<SourceLocation>, usize>,
    are_known: bool,
}

impl Lines {
    pub(super) fn of(analyses: Analyses, findings: &[Findings; 2]) -> Result<Self> {
        let mut lines =
            Lines { sides: Default::default(), old_of: Default::default(), are_known: true };
        let mut own_files = [None, None];
        for side in [OLD, NEW] {
            let Some(analysis) = analyses[side] else { continue };
            let function = analysis.function()?;
            let Some(first) = analysis.inlining()?.first_line() else {
                lines.are_known = false;
                continue;
            };
            own_files[side] = Some(first.file.clone());
            let by_line = analysis.by_line(&findings[side].all)?;
            for cost in by_line.ranked_among(0..function.instructions.len()) {
                let mix = Mix::of_some(function, cost.instructions.iter().copied());
                lines.sides[side].push(Line { cost, mix });
            }
            lines.sides[side].sort_by_key(|line| line.cost.source.as_ref().map(|it| it.line));
        }
        lines.pair(own_files);
        Ok(lines)
    }

    fn pair(&mut self, own_files: [Option<Arc<str>>; 2]) {
        if let Some(index) = self.sides[OLD].iter().position(|line| line.cost.source.is_none()) {
            self.old_of.insert(None, index);
        }
        let by_file = [by_file(&self.sides[OLD]), by_file(&self.sides[NEW])];
        let files = by_file.each_ref().map(|side| side.keys().cloned().collect());
        for pair in paired_files(files, own_files) {
            let indices = [OLD, NEW].map(|side| &by_file[side][&pair[side]]);
            let [old, new] = [OLD, NEW].map(|side| numbered(&self.sides[side], indices[side]));
            for [old, new] in renumbering::pairs(&old, &new) {
                let source = self.sides[NEW][indices[NEW][new]].cost.source.clone();
                self.old_of.insert(source, indices[OLD][old]);
            }
        }
    }

    pub(super) fn old_line_of(&self, new: &SourceLocation) -> Option<&SourceLocation> {
        self.sides[OLD][*self.old_of.get(&Some(new.clone()))?].cost.source.as_ref()
    }

    pub(super) fn changes(&self, new: &Analysis) -> Option<Vec<LineChange>> {
        if !self.are_known {
            return None;
        }
        let figures = |Line { cost, .. }: &Line| LineFigures {
            source: cost.source.clone(),
            instructions: cost.instructions.len(),
            in_loops: cost.in_loops,
            findings: cost.findings.clone(),
        };
        let mut olds: Vec<_> = self.sides[OLD].iter().map(|line| Some(figures(line))).collect();
        let mut changes = Vec::new();
        for line in &self.sides[NEW] {
            let old = self.old_of.get(&line.cost.source).and_then(|index| olds[*index].take());
            changes.push(LineChange { old, new: Some(figures(line)), text: None });
        }
        for old in olds.into_iter().flatten() {
            changes.push(LineChange { old: Some(old), new: None, text: None });
        }
        changes.retain(|change| change.size() > 0);
        changes.sort_by_cached_key(|change| Reverse(change.size()));
        let mut texts = new.source_lines();
        for change in changes.iter_mut().take(MOST_TEXTS) {
            if let Some(LineFigures { source: Some(source), .. }) = &change.new {
                change.text = texts.text(source).map(str::to_owned);
            }
        }
        Some(changes)
    }
}

/// The indices of each file's lines.
fn by_file(lines: &[Line]) -> BTreeMap<Arc<str>, Vec<usize>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some(source) = &line.cost.source {
            by_file.entry(source.file.clone()).or_default().push(index);
        }
    }
    by_file
}

/// The number and the mix of some of the lines.
fn numbered<'a>(lines: &'a [Line], indices: &[usize]) -> Vec<(u32, &'a Mix)> {
    let mut numbered = Vec::new();
    for &index in indices {
        if let Some(source) = &lines[index].cost.source {
            numbered.push((source.line, &lines[index].mix));
        }
    }
    numbered
}

/// Two builds may come from two folders, and the function's own file may have been renamed.
fn paired_files(
    [mut olds, mut news]: [Vec<Arc<str>>; 2],
    own_files: [Option<Arc<str>>; 2],
) -> Vec<[Arc<str>; 2]> {
    let mut pairs = Vec::new();
    // Whole paths are compared first, then their last two parts, then the files' names.
    for parts in [usize::MAX, 2, 1] {
        for new in std::mem::take(&mut news) {
            match olds.iter().position(|old| end_alike(old, &new, parts)) {
                Some(index) => pairs.push([olds.remove(index), new]),
                None => news.push(new),
            }
        }
    }
    if let [Some(old), Some(new)] = own_files
        && olds.contains(&old)
        && news.contains(&new)
    {
        pairs.push([old, new]);
    }
    pairs
}

fn end_alike(old: &str, new: &str, parts: usize) -> bool {
    let [old, new] = [old, new].map(|path| path.rsplit(['/', '\\']).take(parts));
    old.eq(new)
}
