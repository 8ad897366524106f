//! What `stats` asks of a function's analysis.

use std::sync::Arc;

use anyhow::Result;

use super::gates::Gates;
use super::profile::ProfileReport;
use crate::catalog::Entry;
use crate::cli::measure::{Measure, within};
use crate::cli::part::Part;
use crate::review::{Findings, Kind, LoopOutline, Mix, Review, Trip, WarpRole};
use crate::workspace::analysis::{Analysis, Figure, Residency, Resource, SpillBytes};

pub(super) struct Report<'a> {
    pub entry: &'a Entry,
    /// The instructions, findings, mix, roles and loops are those of this part alone.
    pub part: Option<&'a Part>,
    /// Padding included.
    pub instructions: Figure,
    pub resources: Vec<(Resource, Figure)>,
    /// The kinds that were searched for, and what was found.
    pub kinds: Vec<Kind>,
    pub findings: Findings,
    /// The code, unless the report does without it.
    pub review: Option<&'a Review>,
    pub calls: Option<Calls>,
    /// `None` unless it was asked for.
    pub residency: Option<Result<Residency, String>>,
    pub spill_bytes: Option<SpillBytes>,
    pub profile: Option<ProfileReport<'a>>,
    /// It has the mix and the loops too.
    pub is_full: bool,
}

/// The lines for which a function with findings is aligned.
#[derive(Clone, Copy)]
pub(super) enum Placing {
    PtxAndSource,
    Source,
}

/// The names of all that a function calls, directly or not.
pub(super) struct Calls {
    pub functions: Vec<Arc<str>>,
    pub driver: Vec<String>,
}

impl Calls {
    fn of(analysis: &Analysis) -> Result<Self> {
        let callees = analysis.callees()?;
        Ok(Calls {
            functions: callees.entries().map(|entry| entry.name.clone()).collect(),
            driver: callees.driver.iter().cloned().collect(),
        })
    }
}

impl<'a> Report<'a> {
    pub(super) fn full(
        analysis: &'a Analysis,
        part: Option<&'a Part>,
        placing: Placing,
    ) -> Result<Self> {
        let kinds: Vec<_> = Kind::all().collect();
        let findings = match placing {
            Placing::PtxAndSource => analysis.linked_findings()?,
            Placing::Source => analysis.placed_findings(&kinds)?,
        };
        Ok(Report {
            entry: analysis.entry(),
            part,
            review: Some(analysis.review()?),
            instructions: Measure::Instructions.of(analysis, part)?,
            resources: Resource::ALL.map(|each| (each, analysis.resource(each))).into(),
            kinds,
            findings: within(findings, part),
            calls: Some(Calls::of(analysis)?),
            residency: Some(analysis.residency()),
            spill_bytes: if part.is_none() { analysis.spill_bytes() } else { None },
            profile: ProfileReport::of(analysis, part)?,
            is_full: true,
        })
    }

    /// What the gates have worked out anyway, and the figures that cost nothing.
    pub(super) fn of_gates(
        analysis: &'a Analysis,
        gates: &Gates,
        part: Option<&'a Part>,
    ) -> Result<Self> {
        let mut resources = Vec::new();
        for resource in Resource::ALL {
            let is_gated = gates.limits(resource) && !analysis.is_linked_callee();
            if is_gated || !analysis.needs_code_to_measure(resource) {
                resources.push((resource, analysis.resource(resource)));
            }
        }
        let kinds = gates.kinds();
        let has_code = kinds.iter().any(|kind| analysis.needs_code_for(*kind));
        Ok(Report {
            entry: analysis.entry(),
            part,
            instructions: Measure::Instructions.of(analysis, part)?,
            resources,
            findings: within(analysis.findings(&kinds)?, part),
            kinds,
            review: if has_code { Some(analysis.review()?) } else { None },
            calls: if has_code { Some(Calls::of(analysis)?) } else { None },
            residency: if gates.ask_for_occupancy() { Some(analysis.residency()) } else { None },
            spill_bytes: None,
            profile: None,
            is_full: false,
        })
    }

    pub(super) fn resource(&self, wanted: Resource) -> Option<&Figure> {
        self.resources.iter().find(|(resource, _)| *resource == wanted).map(|(_, figure)| figure)
    }

    /// How many of the instructions only fill the space after the code.
    pub(super) fn padding(&self) -> Option<usize> {
        let function = self.review?.function();
        let padding = function.padding_start()..function.instructions.len();
        Some(padding.filter(|index| self.has(*index)).count())
    }

    fn has(&self, instruction: usize) -> bool {
        self.part.is_none_or(|part| part.has(instruction))
    }

    pub(super) fn mix(&self) -> Option<Mix> {
        let function = self.review?.function();
        Some(Mix::of_some(function, (0..function.padding_start()).filter(|it| self.has(*it))))
    }

    /// Those that start in the part.
    pub(super) fn roles(&self) -> Option<Vec<&'a WarpRole>> {
        Some(self.review?.roles().iter().filter(|role| self.has(role.first)).collect())
    }

    /// The offset of an instruction.
    pub(super) fn offset(&self, index: usize) -> Option<u32> {
        self.review?.function().instructions[index].offset
    }

    /// Those that do the most work first.
    pub(super) fn loops(&self) -> Option<Vec<Loop<'a>>> {
        if !self.is_full {
            return None;
        }
        let (review, mut loops) = (self.review?, Vec::new());
        for index in review.ranked_loops() {
            let (outline, trip) = (&review.loops()[index], &review.trips()[index]);
            if !self.has(outline.first) {
                continue;
            }
            let line = review.function().line(&review.function().instructions[outline.first]);
            loops.push(Loop { outline, trip, line });
        }
        Some(loops)
    }
}

pub(super) struct Loop<'a> {
    pub outline: &'a LoopOutline,
    pub trip: &'a Trip,
    /// The line on which it starts.
    pub line: u64,
}
