//! Which labels can be trusted.

use super::Verdict;
use super::choose::Choices;
use super::edges::Edges;
use super::program::{Program, StepId};
use super::trace::Trace;
use super::values::Values;

/// The lead over the next best label that makes an equal value sure, and any other evidence.
const LEAD_OF_EQUAL_VALUE: f32 = 2.5;
const LEAD_OF_STRUCTURE: f32 = 5.0;

pub fn judge(
    sass: &Program,
    values: &Values,
    trace: &Trace,
    edges: &Edges,
    choices: &Choices,
) -> Vec<Option<Verdict>> {
    let is_equal = |step: StepId, label: StepId| {
        let evidence = &trace.steps[step];
        let value = evidence.value.filter(|_| evidence.is_telling).or(evidence.address);
        value.is_some_and(|class| values.classes[class].steps.binary_search(&label).is_ok())
    };
    let verdict = |step: StepId| {
        let label = choices.labels[step]?;
        Some(Verdict {
            label,
            sure: is_equal(step, label) && choices.margins[step] >= LEAD_OF_EQUAL_VALUE,
        })
    };
    let mut verdicts: Vec<_> = (0..sass.steps.len()).map(verdict).collect();
    // Certainty spreads along the data flow to steps that are well ahead of their rivals.
    for step in (0..verdicts.len()).chain((0..verdicts.len()).rev()) {
        let is_sure = |other: StepId| verdicts[other].is_some_and(|verdict| verdict.sure);
        let mut neighbours = edges.producers[step].iter().chain(&edges.consumers[step]).peekable();
        let is_alone = neighbours.peek().is_none() && sass.steps[step].kind.is_anchored();
        let is_held = neighbours.any(|edge| is_sure(edge.step)) || is_alone;
        if let Some(verdict) = &mut verdicts[step] {
            verdict.sure |= is_held && choices.margins[step] >= LEAD_OF_STRUCTURE;
        }
    }
    verdicts
}
