//! The verdict on one match by its own code, attributes and data, apart from what it calls.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Builds, Compared};
use crate::cancel::Cancel;
use crate::catalog::{Entry, EntryId, Origin};
use crate::diff::{
    self, Aspect, Judgement, Match, Module, NEW, Note, OLD, Profile, Summary, Verdict,
};
use crate::isa::{Function, Language};

pub(super) struct Judged {
    pub compared: Compared,
    /// The functions that it calls directly.
    pub callees: Vec<Match>,
}

impl Judged {
    fn without_callees(compared: Compared) -> Self {
        Judged { compared, callees: Vec::new() }
    }
}

/// The modules around the old and the new function, if both inputs show them.
type Surroundings<'a> = Option<&'a [Arc<Module>; 2]>;

impl Builds {
    pub(super) fn both_entries(&self, ids: [EntryId; 2]) -> [&Entry; 2] {
        [OLD, NEW].map(|side| self.sides[side].catalog.entry(ids[side]))
    }

    /// Reads the code. What cannot be read is `unknown`.
    pub(super) fn judge(&self, ids: Match, cancel: &Cancel) -> Judged {
        let [Some(old), Some(new)] = ids else { return self.judge_lone(ids, cancel) };
        self.judge_both([old, new], cancel).unwrap_or_else(|error| {
            let notes = vec![Note::NotLoaded(format!("{error:#}"))];
            Judged::without_callees(Compared {
                ids,
                verdict: Verdict::Unknown,
                notes,
                summary: None,
            })
        })
    }

    /// For a function that only one side has. That it has come or gone is known without its code.
    fn judge_lone(&self, ids: Match, cancel: &Cancel) -> Judged {
        let mut profiles = [None, None];
        for (side, build) in self.sides.iter().enumerate() {
            let Some(id) = ids[side] else { continue };
            profiles[side] = Some(match build.load(id, cancel) {
                Ok(function) => build.profile(id, &function, cancel),
                Err(_) => Profile::stated(build.catalog.entry(id).resources),
            });
        }
        let verdict = if ids[NEW].is_some() { Verdict::Added } else { Verdict::Removed };
        let summary = Some(Summary::of(profiles));
        Judged::without_callees(Compared { ids, verdict, notes: Vec::new(), summary })
    }

    fn judge_both(&self, ids: [EntryId; 2], cancel: &Cancel) -> Result<Judged> {
        let load = |side: usize| self.sides[side].load(ids[side], cancel);
        let (old, new) = rayon::join(|| load(OLD), || load(NEW));
        let (old, new, modules) = (old?, new?, self.modules(ids)?);
        let within = modules.as_ref().map(|[old, new]| [&**old, &**new]);
        let mut judgement = diff::judge([&old, &new], within);

        let [old_entry, new_entry] = self.both_entries(ids);
        let blanks = Note::NotCompared(Aspect::Relocations);
        let is_noted = judgement.notes.contains(&blanks);
        if !is_noted && (has_blanks(old_entry, &old) || has_blanks(new_entry, &new)) {
            judgement.notes.push(blanks);
        }

        let mut judged = self.judge_surroundings(ids, judgement, modules.as_ref(), cancel);
        if judged.compared.verdict != Verdict::Identical {
            let old = self.sides[OLD].profile(ids[OLD], &old, cancel);
            let new = self.sides[NEW].profile(ids[NEW], &new, cancel);
            judged.compared.summary = Some(Summary::of([Some(old), Some(new)]));
        }
        Ok(judged)
    }

    /// Adds to the judgement of the code what the inputs state beside it, and what it refers to.
    pub(super) fn judge_surroundings(
        &self,
        ids: [EntryId; 2],
        judgement: Judgement,
        modules: Surroundings,
        cancel: &Cancel,
    ) -> Judged {
        let Judgement { verdict, notes, callees: symbols } = judgement;
        let mut compared = Compared { ids: ids.map(Some), verdict, notes, summary: None };
        let [old, new] = self.both_entries(ids);
        if old.language == Language::Sass {
            let attributes = match modules {
                Some([in_old, in_new]) => {
                    [in_old.attributes(&old.name), in_new.attributes(&new.name)]
                }
                None => [None, None],
            };
            compared.add_all(diff::compare_stated(attributes, [old.resources, new.resources]));
        }
        if modules.is_none() {
            compared.add(Note::NotCompared(Aspect::Data));
        }
        let mut judged = Judged::without_callees(compared);
        self.follow_symbols(ids, symbols, modules, &mut judged, cancel);
        judged
    }

    /// `pending` has the old and the new name of each symbol that is no variable of the module. It
    /// is a function of the inputs, a variable of another object, or not there.
    fn follow_symbols(
        &self,
        ids: [EntryId; 2],
        mut pending: Vec<[String; 2]>,
        modules: Surroundings,
        judged: &mut Judged,
        cancel: &Cancel,
    ) {
        let is_unlinked = modules.is_some_and(|both| both.iter().any(|it| it.is_relocatable));
        let (entries, mut seen) = (self.both_entries(ids), FxHashSet::default());
        while let Some(names) = pending.pop() {
            if diff::is_provided_by_driver(&names[NEW]) || !seen.insert(names.clone()) {
                continue;
            }
            let callee =
                [OLD, NEW].map(|side| self.sides[side].catalog.callee(ids[side], &names[side]));
            if !callee.contains(&None) {
                judged.callees.push(callee);
                continue;
            }
            let defining =
                |side: usize| self.defining_module(side, entries[side], &names[side], cancel);
            if is_unlinked && let [Some(old), Some(new)] = [OLD, NEW].map(defining) {
                let reached = diff::compare_variable([&old, &new], [&names[OLD], &names[NEW]]);
                judged.compared.add_all(reached.notes);
                pending.extend(reached.callees);
            } else if modules.is_some() {
                judged.compared.add(Note::NotCompared(Aspect::External));
            }
        }
    }
}

/// Whether a listing is without symbols, as cuobjdump's and a debugger's are.
fn has_blanks(entry: &Entry, function: &Function) -> bool {
    entry.language == Language::Sass
        && matches!(entry.origin, Origin::Text(_))
        && !function.text.contains('`')
}
