//! The findings of a function and of all that it calls.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;

use super::callees::{Reached, in_function};
use super::{Analysis, Inlining, Rebuild};
use crate::align::Alignment;
use crate::isa::StackUse;
use crate::review::{
    Beside, Finding, Findings, Found, InCallee, Kind, Needs, Review, Unchecked, is_source,
};
use crate::toolchain::Remark;

pub(super) const NO_SASS: &str = "there is PTX and no SASS; --arch compiles it";
const NO_SOURCE: &str = "that needs the PTX that it was compiled from";

impl Analysis<'_> {
    /// Whether `findings` has to read the code to answer for a kind.
    pub(crate) fn needs_code_for(&self, kind: Kind) -> bool {
        let Some(footprint) = self.binary().map(|binary| binary.footprint) else { return true };
        let has_no_stack = footprint.stack == StackUse::None
            && !footprint.has_local_access
            && !footprint.calls_out;
        !(has_no_stack && matches!(kind.needs(), Needs::Stack))
    }

    /// The findings of some kinds, without their PTX lines.
    pub(crate) fn findings(&self, kinds: &[Kind]) -> Result<Findings> {
        self.gather(kinds, false)
    }

    /// The findings of every kind, with their PTX lines. It aligns the functions that have any.
    pub(crate) fn linked_findings(&self) -> Result<Findings> {
        self.gather(&Vec::from_iter(Kind::all()), true)
    }

    /// The findings of some kinds with their source lines, if the input has any.
    pub(crate) fn placed_findings(&self, kinds: &[Kind]) -> Result<Findings> {
        let needs_code = self.is_sass() && kinds.iter().any(|kind| self.needs_code_for(*kind));
        self.gather(kinds, needs_code && self.has_lines()?)
    }

    fn gather(&self, kinds: &[Kind], is_linked: bool) -> Result<Findings> {
        let mut findings = Findings::default();
        if !self.is_sass() {
            for &kind in kinds {
                findings.unchecked.push(Unchecked { kind, reason: NO_SASS.into() });
            }
            return Ok(findings);
        }
        let mut kinds = kinds.to_vec();
        kinds.retain(|kind| self.needs_code_for(*kind));
        if kinds.is_empty() {
            return Ok(findings);
        }
        let callees = self.callees()?;
        if let Some(gap) = &callees.gap {
            for &kind in &kinds {
                findings.unchecked.push(Unchecked { kind, reason: gap.clone() });
            }
        }
        let mut ranked = self.own_findings(&kinds, is_linked, None, &mut findings)?;
        for callee in &callees.reached {
            let analysis = &callee.analysis;
            ranked.extend(analysis.own_findings(&kinds, is_linked, Some(callee), &mut findings)?);
        }
        ranked.sort_by_key(|(finding, is_store)| {
            let place = finding.callee.as_ref().map(|callee| (callee.entry, callee.instruction));
            (Reverse(finding.loop_depth), finding.kind, *is_store, finding.instruction, place)
        });
        let percent = |finding: &Finding| finding.percent.unwrap_or(0.0);
        ranked.sort_by(|a, b| percent(&b.0).total_cmp(&percent(&a.0)));
        findings.all = ranked.into_iter().map(|(finding, _)| finding).collect();
        findings.memory = self.facts.memory.get().cloned();
        findings.unchecked.sort_by_key(|each| each.kind);
        Ok(findings)
    }

    /// The findings in this function's own code, each with whether it is at a store. `way` says how
    /// it is called, if the findings are its caller's. Doubts are added to `findings`.
    fn own_findings(
        &self,
        kinds: &[Kind],
        is_linked: bool,
        way: Option<&Reached>,
        findings: &mut Findings,
    ) -> Result<Vec<(Finding, bool)>> {
        let review = self.review()?;
        let sass = review.function();
        let has_any = kinds.iter().any(|kind| !self.found(*kind, review).places.is_empty());
        let alignment = if is_linked && has_any { self.source_alignment(review) } else { None };
        let inlining = if has_any { Inlining::of(review, alignment) } else { Inlining::default() };
        let profile = self.profile()?;
        let mut own = Vec::new();
        for &kind in kinds {
            let found = self.found(kind, review);
            if let Some(doubt) = found.doubt.or_else(|| self.lacks_source(kind, review))
                && findings.doubt(kind).is_none()
            {
                let callee = if way.is_some() { Some(self.entry()) } else { None };
                let reason = in_function(callee, doubt);
                findings.unchecked.push(Unchecked { kind, reason });
            }
            for (index, message) in &found.places {
                let instruction = &sass.instructions[*index];
                let flow = review.flow();
                let mut finding = Finding {
                    kind,
                    instruction: *index,
                    callee: None,
                    link: alignment.and_then(|alignment| alignment.links[*index]),
                    ptx_line: alignment.and_then(|alignment| alignment.ptx_line(*index)),
                    loop_depth: flow.loop_depth(*index),
                    in_loop: flow.loops.around(flow.cfg.block_of(*index)).next(),
                    source: inlining.line_of(*index).cloned(),
                    lines: inlining.lines_by_preference(*index),
                    percent: profile.and_then(|profile| profile.percent(*index, self.entry())),
                    message: message.clone(),
                };
                if let Some(way) = way {
                    finding.instruction = way.call;
                    finding.loop_depth += way.loop_depth;
                    finding.message = in_function(Some(self.entry()), message);
                    finding.callee = Some(InCallee {
                        entry: way.id,
                        name: self.entry().name.clone(),
                        instruction: *index,
                        offset: instruction.offset,
                    });
                }
                own.push((finding, instruction.opcode.class.is_store()));
            }
        }
        Ok(own)
    }

    fn found(&self, kind: Kind, review: &Review) -> &Found {
        self.facts.found[kind.index()].get_or_init(|| {
            let mut alignment = None;
            if let Needs::Ptx { is_suspect, .. } = kind.needs()
                && self.source().is_some_and(|ptx| is_suspect(review.function(), ptx))
            {
                alignment = self.source_alignment(review);
            }
            let remarks = self.remarks().unwrap_or_default();
            let mut memory = None;
            if let Needs::Launch = kind.needs()
                && let Ok(Some(found)) = self.memory()
            {
                memory = Some(&**found);
            }
            let beside =
                Beside { ptx: self.source().unwrap_or_default(), remarks: &remarks, memory };
            let found = kind.find(review, alignment, beside);
            let profile = self.profile().ok().flatten();
            profile
                .and_then(|profile| super::measured::overrule(&found, kind, profile))
                .unwrap_or(found)
        })
    }

    /// What the compiler said of this function's input, if sasslens compiled that.
    fn remarks(&self) -> Option<Arc<[Remark]>> {
        self.analyst.workspace.notes.remarks(&self.entry().module.file)
    }

    /// Why a gate on this very kind cannot pass, though a whole report does not count it as
    /// unchecked: nobody expects remarks on a file that was compiled elsewhere.
    pub(crate) fn lacks_compiler(&self, kind: Kind) -> Option<&'static str> {
        if matches!(kind.needs(), Needs::Compiler) && self.remarks().is_none() {
            return Some(
                "that needs a .cu file, or PTX alone with --arch, for sasslens to compile",
            );
        }
        None
    }

    fn source_alignment(&self, review: &Review) -> Option<&Alignment> {
        if self.facts.pair.ptx_is_newer {
            return None;
        }
        let alignment = self.alignment().ok()??;
        if is_source(alignment, review.function()) { Some(alignment) } else { None }
    }

    /// The doubt that remains if only the right PTX could rule a kind out, and it is not at hand.
    fn lacks_source(&self, kind: Kind, review: &Review) -> Option<&'static str> {
        let Needs::Ptx { may_hide_in, .. } = kind.needs() else { return None };
        if !may_hide_in(review.function()) {
            return None;
        }
        // A gate does not take it on trust that the PTX is the source, as only aligning shows that.
        let is_gated =
            matches!(&self.analyst.rebuild, Rebuild::ToDecide(kinds) if kinds.contains(&kind));
        let has_source = if is_gated || self.facts.alignment.get().is_some() {
            self.source_alignment(review).is_some()
        } else {
            self.source().is_some()
        };
        if has_source { None } else { Some(NO_SOURCE) }
    }
}
