//! The loops of two builds of a function, side by side.

use anyhow::Result;
use serde::Serialize;

use super::lines::Lines;
use crate::diff::{NEW, OLD};
use crate::isa::{Class, SourceLocation};
use crate::review::Mix;
use crate::workspace::analysis::Analysis;
use crate::workspace::diff::Analyses;

/// Only this many loops of a function are compared, those that do the most work.
const MOST_LOOPS: usize = 256;
/// Two loops are one from this score on. Equal code gives 1, and so does the same source line.
const LEAST_SCORE: f32 = 0.5;
const SAME_DEPTH: f32 = 0.25;
/// What it costs to lie at the other end of the function.
const FAR_APART: f32 = 0.5;
/// A trip that takes less than this much longer is not called worse.
const NOTABLY_LONGER: f64 = 1.03;
/// A trip with this many times the accesses and products has most likely been unrolled further.
const UNROLLED: f64 = 1.5;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LoopFigures {
    pub offset: Option<u32>,
    /// In the listing or the PTX.
    pub line: u64,
    pub source: Option<SourceLocation>,
    pub depth: u32,
    pub instructions: u32,
    pub mix: Mix,
    /// The busiest pipe on its longest path, if the chip's rates are known.
    pub bound: Option<&'static str>,
    pub cycles: Option<f64>,
    /// From 0 at the function's start to 1 at its end.
    #[serde(skip)]
    position: f32,
    #[serde(skip)]
    usual_runs: f64,
}

impl LoopFigures {
    fn all_of(analysis: &Analysis) -> Result<Vec<Self>> {
        let (review, inlining) = (analysis.review()?, analysis.inlining()?);
        let (function, mut loops) = (review.function(), Vec::new());
        for index in review.ranked_loops().into_iter().take(MOST_LOOPS) {
            let (outline, trip) = (&review.loops()[index], &review.trips()[index]);
            if trip.is_spin {
                break;
            }
            let first = &function.instructions[outline.first];
            let bound = if trip.has_rates { Some(trip.cost.most.bound()) } else { None };
            loops.push(LoopFigures {
                offset: first.offset,
                line: function.line(first),
                source: inlining.line_of_loop(review, outline).cloned(),
                depth: outline.depth,
                instructions: outline.mix.total(),
                mix: outline.mix.clone(),
                bound: bound.map(|(pipe, _)| pipe.name()),
                cycles: bound.map(|(_, cycles)| cycles),
                position: outline.first as f32 / function.instructions.len() as f32,
                usual_runs: review.usual_runs(outline.first),
            });
        }
        Ok(loops)
    }

    /// In cycles, or else in instructions.
    fn trip(&self) -> f64 {
        self.cycles.unwrap_or(self.instructions.into())
    }

    /// The instructions that unrolling repeats and that a worse compilation does not add.
    fn payload(&self) -> f64 {
        use Class::{AsyncCopy, GlobalLoad, GlobalStore, SharedLoad, SharedStore, Tensor};
        let classes = [GlobalLoad, GlobalStore, SharedLoad, SharedStore, AsyncCopy, Tensor];
        classes.into_iter().map(|class| f64::from(self.mix.of_class(class))).sum()
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LoopChange {
    pub old: Option<LoopFigures>,
    pub new: Option<LoopFigures>,
}

impl LoopChange {
    /// How many times as long a trip takes, if that is notably more than unrolling explains.
    pub(crate) fn slowdown(&self) -> Option<f64> {
        let (old, new) = (self.old.as_ref()?, self.new.as_ref()?);
        let ratio = new.trip() / old.trip();
        let is_unrolled = old.payload() > 0.0 && new.payload() >= UNROLLED * old.payload();
        let explained = if is_unrolled { new.payload() / old.payload() } else { 1.0 };
        let is_comparable = old.cycles.is_some() == new.cycles.is_some();
        if is_comparable && ratio > explained * NOTABLY_LONGER { Some(ratio) } else { None }
    }

    fn size(&self) -> f64 {
        let [old, new] = [&self.old, &self.new].map(|side| side.as_ref());
        let work = |side: Option<&LoopFigures>| side.map_or(0.0, |it| it.trip() * it.usual_runs);
        (work(new) - work(old)).abs()
    }
}

/// The loops that differ, and how many do not.
pub(super) fn changes(analyses: Analyses, lines: &Lines) -> Result<(Vec<LoopChange>, usize)> {
    let mut sides = [Vec::new(), Vec::new()];
    for side in [OLD, NEW] {
        if let Some(analysis) = analyses[side] {
            sides[side] = LoopFigures::all_of(analysis)?;
        }
    }
    let candidates = candidates(&sides, lines);
    let [mut olds, mut news] = sides.map(|side| Vec::from_iter(side.into_iter().map(Some)));
    let mut changes = Vec::new();
    for [old, new] in candidates {
        if olds[old].is_some() && news[new].is_some() {
            changes.push(LoopChange { old: olds[old].take(), new: news[new].take() });
        }
    }
    let paired = changes.len();
    changes.retain(|LoopChange { old, new }| {
        old.as_ref().map(|it| (&it.mix, it.cycles)) != new.as_ref().map(|it| (&it.mix, it.cycles))
    });
    let equal = paired - changes.len();
    for new in news.into_iter().flatten() {
        changes.push(LoopChange { old: None, new: Some(new) });
    }
    for old in olds.into_iter().flatten() {
        changes.push(LoopChange { old: Some(old), new: None });
    }
    changes.sort_by(|a, b| {
        let is_worse = |change: &LoopChange| change.slowdown().is_some();
        is_worse(b).cmp(&is_worse(a)).then(b.size().total_cmp(&a.size()))
    });
    Ok((changes, equal))
}

/// The indices of an old and a new loop that may be one, the likeliest first.
fn candidates([olds, news]: &[Vec<LoopFigures>; 2], lines: &Lines) -> Vec<[usize; 2]> {
    if let ([_], [_]) = (&olds[..], &news[..]) {
        return vec![[0, 0]];
    }
    let mut scored = Vec::new();
    for (new_index, new) in news.iter().enumerate() {
        let line_before = new.source.as_ref().and_then(|source| lines.old_line_of(source));
        for (old_index, old) in olds.iter().enumerate() {
            let mut score = old.mix.likeness(&new.mix);
            if line_before.is_some() && line_before == old.source.as_ref() {
                score += 1.0;
            }
            if old.depth == new.depth {
                score += SAME_DEPTH;
            }
            score -= FAR_APART * (old.position - new.position).abs();
            if score >= LEAST_SCORE {
                scored.push((score, [old_index, new_index]));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, pair)| pair).collect()
}
