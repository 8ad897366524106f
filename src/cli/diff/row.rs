//! All that `diff` has learnt of one function, and how bad that is.

use crate::catalog::Entry;
use crate::cli::objection::Objection;
use crate::diff::{Harm, NEW, OLD, Summary, Verdict, symbol_identity};
use crate::isa::Language;
use crate::render::{Line, Role, launch};
use crate::workspace::diff::{Builds, Compared, Explanation};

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
        if matches!(self.compared.verdict, Verdict::Removed | Verdict::Unknown) {
            return None;
        }
        let mut harms = Vec::from_iter(Harm::of(summary, self.compared.verdict));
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
