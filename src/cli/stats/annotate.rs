//! What `stats --format` puts on source lines.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::catalog::Entry;
use crate::cli::annotations::{Annotations, Level};
use crate::cli::measure::{Measure, within};
use crate::cli::objection::Objection;
use crate::cli::part::Part;
use crate::isa::SourceLocation;
use crate::review::{Finding, Kind};
use crate::workspace::analysis::Analysis;

/// What there is to annotate in one function.
#[derive(Default)]
pub(super) struct Remarks {
    /// The first finding of each kind on each line, and how many there are.
    findings: Vec<(Finding, usize)>,
    first_line: Option<SourceLocation>,
}

/// The kinds of finding that break a gate.
fn broken_kinds(objections: &[Objection]) -> Vec<Kind> {
    let broken = objections.iter().filter(|objection| objection.is_broken);
    Measure::kinds_of(broken.filter_map(|objection| Measure::named(objection.measure)))
}

impl Remarks {
    /// Unless it `is_full`, it has only what breaks a gate.
    pub(super) fn of(
        analysis: &Analysis,
        part: Option<&Part>,
        objections: &[Objection],
        is_full: bool,
    ) -> Result<Self> {
        let mut remarks = Remarks::default();
        let kinds = if is_full { Kind::all().collect() } else { broken_kinds(objections) };
        if !kinds.is_empty() {
            let mut places = FxHashMap::default();
            for finding in within(analysis.placed_findings(&kinds)?, part).all {
                let key = (finding.kind, finding.source.clone());
                let place = *places.entry(key).or_insert(remarks.findings.len());
                match remarks.findings.get_mut(place) {
                    Some((_, count)) => *count += 1,
                    None => remarks.findings.push((finding, 1)),
                }
            }
        }
        // A gate that was decided without the code does not fail for want of it.
        if objections.iter().any(|objection| objection.is_broken)
            && let Ok(inlining) = analysis.inlining()
        {
            remarks.first_line = inlining.first_line().cloned();
        }
        Ok(remarks)
    }

    pub(super) fn add_to(
        self,
        annotations: &mut Annotations,
        entry: &Entry,
        objections: &[Objection],
    ) {
        let broken = broken_kinds(objections);
        for (finding, count) in &self.findings {
            let level = if broken.contains(&finding.kind) { Level::Error } else { Level::Warning };
            annotations.add_finding(entry, finding, level, &count.to_string());
        }
        for objection in objections {
            if broken_kinds(std::slice::from_ref(objection)).is_empty() {
                annotations.add_objection(entry, objection, self.first_line.as_ref());
            }
        }
    }
}
