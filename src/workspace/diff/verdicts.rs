//! The final verdict on each match: its own, made graver by its callees and by gaps in the inputs.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::judged::Judged;
use super::{Builds, Compared};
use crate::cancel::Cancel;
use crate::catalog::{EntryId, Origin};
use crate::diff::{Aspect, Match, NEW, Note, OLD};
use crate::isa::Language;
use crate::review::stops_early;

/// The own verdicts of the matches so far, and of all that they call.
type AllJudged = FxHashMap<Match, Judged>;

impl Builds {
    /// Judges every match on every core, and hands the results to `consume` in order.
    pub(crate) fn compare(
        &self,
        matches: &[Match],
        cancel: &Cancel,
        mut consume: impl FnMut(Compared) -> Result<()>,
    ) -> Result<()> {
        let mut compared_ids = [FxHashSet::default(), FxHashSet::default()];
        for side in [OLD, NEW] {
            compared_ids[side].extend(matches.iter().filter_map(|ids| ids[side]));
        }
        let is_incomplete = [OLD, NEW].map(|side| self.is_incomplete(side, cancel));
        let mut judged = AllJudged::default();
        for window in self.windows(matches) {
            self.judge_with_callees(window, &mut judged, cancel)?;
            for &ids in window {
                let mut notes = Vec::new();
                match ids {
                    [None, _] if is_incomplete[OLD] => notes.push(Note::MayBeUnread),
                    [_, None] if is_incomplete[NEW] => notes.push(Note::MayBeUnread),
                    [Some(_), Some(_)] => {
                        notes.extend(self.gravest_callee(ids, &judged));
                        notes.extend(self.other_language(ids, &compared_ids));
                    }
                    _ => {}
                }
                let mut compared = judged[&ids].compared.clone();
                compared.add_all(notes);
                consume(compared)?;
            }
        }
        Ok(())
    }

    /// Whether functions may be missing from a side's catalog.
    fn is_incomplete(&self, side: usize, cancel: &Cancel) -> bool {
        let build = &self.sides[side];
        if self.is_damaged[side] {
            return true;
        }
        // A text that is cut ends within its last function.
        let Some(last) = build.catalog.len().checked_sub(1) else { return false };
        let last = EntryId(last as u32);
        if !matches!(build.catalog.entry(last).origin, Origin::Text(_)) {
            return false;
        }
        match build.load(last, cancel) {
            Ok(function) => stops_early(&function) || !function.problems.is_empty(),
            Err(_) => true,
        }
    }

    /// Judges some matches, then what they call, and so on. A callee is judged whether or not
    /// `--kernel` selects it.
    fn judge_with_callees(
        &self,
        matches: &[Match],
        judged: &mut AllJudged,
        cancel: &Cancel,
    ) -> Result<()> {
        let mut round = matches.to_vec();
        round.retain(|ids| !judged.contains_key(ids));
        while !round.is_empty() {
            let mut callees = Vec::new();
            for result in self.judge_all(&round, cancel)? {
                callees.extend(&result.callees);
                judged.insert(result.compared.ids, result);
            }
            callees.retain(|ids| !judged.contains_key(ids));
            callees.sort_unstable();
            callees.dedup();
            round = callees;
        }
        Ok(())
    }

    /// Most functions are identical, so only those that cannot be shown to be are disassembled.
    fn judge_all(&self, matches: &[Match], cancel: &Cancel) -> Result<Vec<Judged>> {
        cancel.check()?;
        let shortcuts: Vec<_> =
            matches.par_iter().map(|ids| self.judge_unread(*ids, cancel)).collect();
        let (mut judged, mut to_read) = (Vec::new(), Vec::new());
        for (&ids, shortcut) in matches.iter().zip(shortcuts) {
            match shortcut {
                Ok(Some(identical)) => judged.push(identical),
                // Reading the code meets the same error, and reports it.
                Ok(None) | Err(_) => to_read.push(ids),
            }
        }
        self.prefetch(&to_read, cancel)?;
        judged.par_extend(to_read.into_par_iter().map(|ids| self.judge(ids, cancel)));
        cancel.check()?;
        Ok(judged)
    }

    /// The callee, direct or not, with a graver verdict than the caller's own.
    fn gravest_callee(&self, caller: Match, judged: &AllJudged) -> Option<Note> {
        let mut gravest = &judged[&caller].compared;
        let (mut seen, mut pending) = (FxHashSet::default(), judged[&caller].callees.clone());
        while let Some(ids) = pending.pop() {
            if seen.insert(ids) {
                let Judged { compared, callees } = &judged[&ids];
                if compared.verdict > gravest.verdict {
                    gravest = compared;
                }
                pending.extend(callees);
            }
        }
        if gravest.ids == caller {
            return None;
        }
        Some(Note::Callee {
            name: self.entry(gravest.ids).name.to_string(),
            verdict: gravest.verdict,
        })
    }

    /// Says so if the function is also shipped in the other language, and that has no row.
    fn other_language(&self, ids: Match, compared_ids: &[FxHashSet<EntryId>; 2]) -> Option<Note> {
        if self.prefers_ptx {
            return None;
        }
        for side in [OLD, NEW] {
            let pair = self.pair(ids, side)?;
            let (other, aspect) = match self.entry(ids).language {
                Language::Sass => (pair.ptx, Aspect::Ptx),
                Language::Ptx => (pair.sass, Aspect::Sass),
            };
            let Some(other) = other else { continue };
            let is_shipped = self.sides[side].catalog.entry(other).origin.copy_in().is_none();
            if is_shipped && !compared_ids[side].contains(&other) {
                return Some(Note::NotCompared(aspect));
            }
        }
        None
    }
}
