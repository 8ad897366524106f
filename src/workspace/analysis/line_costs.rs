//! What each source line costs.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Analysis, Inlining};
use crate::isa::SourceLocation;
use crate::review::overlay::Profile;
use crate::review::{Finding, Kind, Review};

/// Most subroutines of ptxas's own are for rare operands, so few of their calls are taken.
const SHARE_OF_A_SLOW_PATH: f64 = 1.0 / 16.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct LineCost {
    /// `None` for the instructions that have no line.
    pub source: Option<SourceLocation>,
    /// Indices into the function, in order.
    pub instructions: Vec<usize>,
    /// How many of them are in a loop that does more than wait.
    pub in_loops: usize,
    /// A guess at its cycles: those of each instruction's busiest pipe, times its usual runs.
    pub work: f64,
    /// With each wait charged to its cause. `None` unless a report has sampled the function.
    pub samples: Option<u64>,
    pub findings: BTreeMap<Kind, usize>,
    /// The instruction at which most of its work starts, which a hoisted constant is not.
    pub bulk: usize,
}

/// What is known of one instruction.
#[derive(Clone, Debug)]
struct InstructionCost {
    is_in_loop: bool,
    work: f64,
    samples: Option<u64>,
    findings: Vec<Kind>,
}

pub(crate) struct ByLine {
    review: Arc<Review>,
    inlining: Arc<Inlining>,
    /// For each instruction before the padding.
    costs: Vec<InstructionCost>,
}

impl ByLine {
    /// A finding in a callee counts for the line of its call.
    pub(crate) fn new(
        review: Arc<Review>,
        inlining: Arc<Inlining>,
        findings: &[Finding],
        profile: Option<&Profile>,
    ) -> Self {
        let profile = profile.filter(|profile| profile.samples.total() > 0);
        let mut costs = Vec::new();
        for index in 0..review.function().padding_start() {
            let runs = match inlining.call_of_helper(index) {
                Some(call) => review.usual_runs(call) * SHARE_OF_A_SLOW_PATH,
                None => review.usual_runs(index),
            };
            let cycles = review.cycles(index).map_or(1.0, |cycles| cycles.bound().1.max(1.0));
            costs.push(InstructionCost {
                is_in_loop: review.usual_runs(index) > 1.0,
                work: cycles * runs,
                samples: profile.map(|profile| profile.instructions[index].charged.total()),
                findings: Vec::new(),
            });
        }
        for finding in findings {
            if let Some(cost) = costs.get_mut(finding.instruction) {
                cost.findings.push(finding.kind);
            }
        }
        ByLine { review, inlining, costs }
    }

    /// The lines of some instructions, the costliest first. Each instruction counts once, for its
    /// most telling frame, and padding not at all.
    pub(crate) fn ranked_among(&self, instructions: impl Iterator<Item = usize>) -> Vec<LineCost> {
        let mut by_line = FxHashMap::<_, Vec<usize>>::default();
        for index in instructions.filter(|index| *index < self.costs.len()) {
            by_line.entry(self.inlining.line_of(index)).or_default().push(index);
        }
        let mut lines = Vec::new();
        for (source, instructions) in by_line {
            lines.push(self.sum(source.cloned(), instructions));
        }
        lines.sort_by(|a, b| {
            let by_cost = b.samples.cmp(&a.samples).then(b.work.total_cmp(&a.work));
            by_cost.then(a.instructions[0].cmp(&b.instructions[0]))
        });
        lines
    }

    /// By their numbers, the lines of one file, each with all that is inlined into it.
    pub(crate) fn in_file(&self, file: &str) -> BTreeMap<u32, LineCost> {
        let mut by_line = BTreeMap::<u32, (&SourceLocation, Vec<usize>)>::new();
        for index in 0..self.costs.len() {
            for source in self.inlining.chain(index).filter(|source| &*source.file == file) {
                let (_, instructions) = by_line.entry(source.line).or_insert((source, Vec::new()));
                // A template that calls itself has one line in a chain several times.
                if instructions.last() != Some(&index) {
                    instructions.push(index);
                }
            }
        }
        let mut lines = BTreeMap::new();
        for (number, (source, instructions)) in by_line {
            lines.insert(number, self.sum(Some(source.clone()), instructions));
        }
        lines
    }

    /// The cost of any instructions, of which there must be at least one.
    pub(crate) fn sum(&self, source: Option<SourceLocation>, instructions: Vec<usize>) -> LineCost {
        let mut line = LineCost { source, bulk: self.bulk(&instructions), ..LineCost::default() };
        for &index in &instructions {
            let cost = &self.costs[index];
            if cost.is_in_loop {
                line.in_loops += 1;
            }
            line.work += cost.work;
            if let Some(samples) = cost.samples {
                *line.samples.get_or_insert(0) += samples;
            }
            for &kind in &cost.findings {
                *line.findings.entry(kind).or_default() += 1;
            }
        }
        LineCost { instructions, ..line }
    }

    /// The first of the instructions of one block and one class that weigh the most together.
    fn bulk(&self, instructions: &[usize]) -> usize {
        let (function, cfg) = (self.review.function(), &self.review.flow().cfg);
        let mut groups = FxHashMap::default();
        for &index in instructions {
            let key = (cfg.block_of(index), function.instructions[index].opcode.class);
            let (_, samples, work) = groups.entry(key).or_insert((index, 0, 0.0));
            *samples += self.costs[index].samples.unwrap_or(0);
            *work += self.costs[index].work;
        }
        let heaviest = groups.into_values().max_by(|(a, a_samples, a_work), (b, samples, work)| {
            a_samples.cmp(samples).then(a_work.total_cmp(work)).then(b.cmp(a))
        });
        heaviest.expect("a line has an instruction").0
    }
}

impl<'w> Analysis<'w> {
    /// With `findings` counted on their lines.
    pub(crate) fn by_line(&self, findings: &[Finding]) -> Result<ByLine> {
        let (review, inlining) = (self.shared_review()?.clone(), self.inlining()?.clone());
        Ok(ByLine::new(review, inlining, findings, self.profile()?.map(Arc::as_ref)))
    }

    /// Reads the text of source lines, each file once.
    pub(crate) fn source_lines(&self) -> SourceLines<'_, 'w> {
        SourceLines { analysis: self, files: FxHashMap::default() }
    }
}

pub(crate) struct SourceLines<'a, 'w> {
    analysis: &'a Analysis<'w>,
    files: FxHashMap<Arc<str>, Vec<String>>,
}

impl SourceLines<'_, '_> {
    /// Without its indentation. `None` if the file is not at hand, or has changed since the build.
    pub(crate) fn text(&mut self, source: &SourceLocation) -> Option<&str> {
        let lines = self.files.entry(source.file.clone()).or_insert_with(|| {
            match self.analysis.source_file(&source.file) {
                Ok(file) if !file.is_newer_than_build => {
                    file.text.lines().map(|line| line.trim().to_owned()).collect()
                }
                _ => Vec::new(),
            }
        });
        lines.get((source.line as usize).checked_sub(1)?).map(String::as_str)
    }
}
