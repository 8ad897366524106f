//! Why a function has changed: its findings, its loops and its source lines, before and after.

mod lines;
mod loops;
mod renumbering;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub(crate) use self::lines::LineChange;
use self::lines::Lines;
pub(crate) use self::loops::{LoopChange, LoopFigures};
use super::Analyses;
use crate::diff::{NEW, OLD};
use crate::isa::SourceLocation;
use crate::review::{Finding, Findings, Kind};

/// How many findings of one kind a function has, with those that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Tally {
    pub all: usize,
    pub in_loops: usize,
    /// There may be more than the input shows.
    pub at_least: bool,
}

impl Tally {
    fn of(findings: &Findings, kind: Kind) -> Self {
        let mut tally = Tally { at_least: findings.doubt(kind).is_some(), ..Tally::default() };
        for finding in findings.all.iter().filter(|finding| finding.kind == kind) {
            tally.all += 1;
            tally.in_loops += usize::from(finding.loop_depth > 0);
        }
        tally
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct KindChange {
    pub kind: Kind,
    pub old: Tally,
    pub new: Tally,
}

impl KindChange {
    pub(crate) fn has_risen(&self) -> bool {
        self.new.all > self.old.all
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.has_risen() || self.new.in_loops > self.old.in_loops
    }
}

/// A source line that has more findings of one kind than it had.
#[derive(Clone, Debug)]
pub(crate) struct Arrival {
    pub first: Finding,
    /// How many it had, and how many it has.
    pub counts: [usize; 2],
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Explanation {
    /// The kinds that came, went or moved, the worse ones first.
    pub findings: Vec<KindChange>,
    /// Those that differ, with the greatest change in work first.
    pub loops: Vec<LoopChange>,
    pub equal_loops: usize,
    /// Those that differ, with the greatest change first. `None` without lines on both sides.
    pub lines: Option<Vec<LineChange>>,
    /// Of the kinds that have risen.
    #[serde(skip)]
    pub arrivals: Vec<Arrival>,
    /// Where the new function starts.
    #[serde(skip)]
    pub first_line: Option<SourceLocation>,
}

impl Explanation {
    pub(crate) fn of(analyses: Analyses, kinds: &[Kind]) -> Result<Self> {
        let mut findings = [Findings::default(), Findings::default()];
        let mut explanation = Explanation::default();
        for side in [OLD, NEW] {
            if let Some(analysis) = analyses[side] {
                findings[side] = analysis.placed_findings(kinds)?;
            }
        }
        for &kind in kinds {
            let [old, new] = findings.each_ref().map(|side| Tally::of(side, kind));
            if (old.all, old.in_loops) != (new.all, new.in_loops) {
                explanation.findings.push(KindChange { kind, old, new });
            }
        }
        explanation.findings.sort_by_key(|change| !change.is_worse());

        let lines = Lines::of(analyses, &findings)?;
        (explanation.loops, explanation.equal_loops) = loops::changes(analyses, &lines)?;
        for change in explanation.findings.iter().filter(|change| change.has_risen()) {
            explanation.arrivals.extend(arrivals(&findings, change.kind, &lines));
        }
        if let Some(new) = analyses[NEW] {
            explanation.lines = lines.changes(new);
            explanation.first_line = new.inlining()?.first_line().cloned();
        }
        Ok(explanation)
    }
}

fn arrivals(findings: &[Findings; 2], kind: Kind, lines: &Lines) -> Vec<Arrival> {
    let of_kind = |side: usize| findings[side].all.iter().filter(move |each| each.kind == kind);
    let (mut arrivals, mut places) = (Vec::new(), FxHashMap::default());
    for finding in of_kind(NEW) {
        let source = finding.source.as_ref();
        // A line that no old one leads to is told from having no line.
        let before = source.map(|source| lines.old_line_of(source).ok_or(source));
        let place = *places.entry(before).or_insert(arrivals.len());
        if place == arrivals.len() {
            arrivals.push(Arrival { first: finding.clone(), counts: [0; 2] });
        }
        arrivals[place].counts[NEW] += 1;
    }
    for finding in of_kind(OLD) {
        // The lines of a callee are in no correspondence, and keep their numbers.
        let keys = [finding.source.as_ref().map(Ok), finding.source.as_ref().map(Err)];
        let keys = &keys[..if finding.callee.is_some() { 2 } else { 1 }];
        if let Some(&place) = keys.iter().find_map(|key| places.get(key)) {
            arrivals[place].counts[OLD] += 1;
        }
    }
    arrivals.retain(|arrival| arrival.counts[NEW] > arrival.counts[OLD]);
    arrivals
}
