//! What the gates of `stats` and `diff` can measure.

use anyhow::Result;

use super::part::Part;
use crate::review::{Findings, Kind};
use crate::workspace::analysis::{Analysis, Figure, Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    Resource(Resource),
    Instructions,
    Kind(Kind),
    AllFindings,
}

impl Measure {
    pub(super) fn all() -> impl Iterator<Item = Measure> {
        let others = [Measure::Instructions, Measure::AllFindings];
        let resources = Resource::ALL.into_iter().map(Measure::Resource);
        resources.chain(others).chain(Kind::all().map(Measure::Kind))
    }

    pub(super) fn named(name: &str) -> Option<Measure> {
        Measure::all().find(|measure| measure.name() == name)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Measure::Resource(resource) => resource.name(),
            Measure::Instructions => "instructions",
            Measure::Kind(kind) => kind.name(),
            Measure::AllFindings => "findings",
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Measure::Resource(Resource::Registers) => "The registers of a thread",
            Measure::Resource(Resource::Stack) => "The bytes of a thread's stack",
            Measure::Resource(Resource::Shared) => "The bytes of a block's static shared memory",
            Measure::Instructions => "The instructions of a function",
            Measure::Kind(kind) => kind.description(),
            Measure::AllFindings => "Findings of any kind",
        }
    }

    pub(super) fn kinds(self) -> Vec<Kind> {
        match self {
            Measure::Kind(kind) => vec![kind],
            Measure::AllFindings => Kind::all().collect(),
            Measure::Resource(_) | Measure::Instructions => Vec::new(),
        }
    }

    /// The kinds of finding that any of some measures counts, each once.
    pub(super) fn kinds_of(measures: impl Iterator<Item = Measure>) -> Vec<Kind> {
        let mut kinds: Vec<_> = measures.flat_map(Measure::kinds).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    /// Instructions are counted with their padding. A resource is that of the whole function.
    pub(super) fn of(self, analysis: &Analysis, part: Option<&Part>) -> Result<Figure> {
        match (self, part) {
            (Measure::Resource(resource), _) => Ok(analysis.resource(resource)),
            (Measure::Instructions, None) => analysis.instructions(),
            (Measure::Instructions, Some(part)) => Ok(Figure::new(
                Some(part.instructions.len() as u32),
                analysis.instructions()?.doubt,
            )),
            (Measure::Kind(_) | Measure::AllFindings, _) => {
                let findings = within(analysis.findings(&self.kinds())?, part);
                let mut doubt = findings.unchecked.first().map(|each| each.reason.clone());
                if let Measure::Kind(kind) = self {
                    doubt = doubt.or(analysis.lacks_compiler(kind).map(str::to_owned));
                }
                Ok(Figure::new(Some(findings.all.len() as u32), doubt))
            }
        }
    }
}

pub(super) fn within(mut findings: Findings, part: Option<&Part>) -> Findings {
    if let Some(part) = part {
        findings.all.retain(|finding| part.has(finding.instruction));
    }
    findings
}
