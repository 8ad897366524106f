//! All that `diff` has learnt of one function, and how bad that is.

use crate::catalog::Entry;
use crate::cli::objection::Objection;
use crate::diff::{NEW, OLD, Summary, Verdict, symbol_identity};
use crate::isa::Language;
use crate::render::{Line, Role, launch};
use crate::workspace::diff::{Builds, Compared, Explanation};

/// A function that grows by less than this share is not called worse.
const NOTABLE_GROWTH: f64 = 0.02;

/// The ways to get worse, from the least harmful to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Harm {
    Instructions,
    Registers,
    Loop,
    Finding,
    Stack,
    Occupancy,
    Spills,
}

pub(super) struct Row<'a> {
    pub builds: &'a Builds,
    pub compared: Compared,
    pub objections: Vec<Objection>,
    pub explanation: Option<Explanation>,
}

impl<'a> Row<'a> {
    /// The new function, or the old one if it was removed.
    pub(super) fn entry(&self) -> &'a Entry {
        self.builds.entry(self.compared.ids)
    }

    pub(super) fn entries(&self) -> [Option<&'a Entry>; 2] {
        self.builds.entries(self.compared.ids)
    }

    pub(super) fn breaks_a_gate(&self) -> bool {
        self.objections.iter().any(|objection| objection.is_broken)
    }

    /// Its greatest harm, with a size by which equal harms are ranked.
    pub(super) fn harm(&self) -> Option<(Harm, i64)> {
        let summary = self.compared.summary.as_ref()?;
        let mut harms = match self.compared.verdict {
            Verdict::Removed | Verdict::Unknown => return None,
            Verdict::Added => {
                let size = |figure: Option<u32>| i64::from(figure.unwrap_or(0));
                vec![
                    (Harm::Spills, size(summary.spills.new)),
                    (Harm::Stack, size(summary.stack.new)),
                ]
            }
            _ => harms_in(summary),
        };
        if let Some(explanation) = &self.explanation {
            for change in explanation.findings.iter().filter(|change| change.is_worse()) {
                harms.push((
                    Harm::Finding,
                    change.new.all.saturating_sub(change.old.all).max(1) as i64,
                ));
            }
            for slowdown in explanation.loops.iter().filter_map(|change| change.slowdown()) {
                harms.push((Harm::Loop, (100.0 * slowdown) as i64));
            }
        }
        harms.into_iter().filter(|(_, size)| *size > 0).max()
    }

    pub(super) fn is_worse(&self) -> bool {
        self.breaks_a_gate() || self.harm().is_some()
    }

    /// The greatest comes first in a report.
    pub(super) fn gravity(&self) -> impl Ord + use<> {
        let verdict = self.compared.verdict;
        let size = self.compared.summary.as_ref().map(Summary::size);
        let is_unknown = verdict == Verdict::Unknown;
        (self.breaks_a_gate(), is_unknown, self.harm(), verdict == Verdict::Changed, verdict, size)
    }

    pub(super) fn is_renamed(&self) -> bool {
        match self.entries() {
            [Some(old), Some(new)] => symbol_identity(&old.name) != symbol_identity(&new.name),
            _ => false,
        }
    }

    /// Whether it is worth a line: all but what is identical under one name and architecture.
    pub(super) fn is_listed(&self) -> bool {
        let archs = self.entries().map(|entry| entry.map(|entry| entry.arch));
        self.compared.verdict != Verdict::Identical
            || self.is_renamed()
            || archs[OLD] != archs[NEW]
            || self.builds.launches(self.compared.ids).is_some()
    }

    /// `sm_80`, `sm_80 → sm_90` or `sm_80 PTX`
    pub(super) fn architectures(&self) -> String {
        let entries = self.entries().into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|it| it.arch.map_or("?".into(), |it| it.to_string())).collect();
        names.dedup();
        names.join(" → ") + if self.entry().language == Language::Ptx { " PTX" } else { "" }
    }

    /// What was measured, if the functions are the kernels of two launches.
    pub(super) fn measured(&self) -> Option<Line> {
        let [old, new] = self.builds.launches(self.compared.ids)?;
        let mut line = Line::of(Role::Faint, format!("launch {} → {}", old.number, new.number));
        line.join(&launch::change([old, new]));
        Some(line)
    }
}

fn harms_in(summary: &Summary) -> Vec<(Harm, i64)> {
    let mut harms = Vec::new();
    for (harm, figure) in [
        (Harm::Spills, summary.spills),
        (Harm::Stack, summary.stack),
        (Harm::Registers, summary.registers),
    ] {
        harms.push((harm, figure.change().unwrap_or(0)));
    }
    if let (Some(old), Some(new)) = (summary.occupancy.old, summary.occupancy.new) {
        harms.push((Harm::Occupancy, (10.0 * (old - new)).round() as i64));
    }
    if let (Some(old), Some(growth)) = (summary.instructions.old, summary.instructions.change())
        && growth as f64 > NOTABLE_GROWTH * f64::from(old)
    {
        harms.push((Harm::Instructions, growth));
    }
    harms
}
