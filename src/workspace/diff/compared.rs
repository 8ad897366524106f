//! The verdict on one function, and the words that go with it.

use std::collections::{BTreeMap, BTreeSet};

use crate::diff::{Aspect, Match, Note, Summary, Verdict};

/// The verdict on one function for one architecture.
#[derive(Clone, Debug)]
pub(crate) struct Compared {
    pub ids: Match,
    pub verdict: Verdict,
    pub notes: Vec<Note>,
    /// `None` where the code did not have to be read, or could not be.
    pub summary: Option<Summary>,
}

impl Compared {
    pub(super) fn add(&mut self, note: Note) {
        self.verdict = self.verdict.max(note.least_verdict());
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn add_all(&mut self, notes: Vec<Note>) {
        for note in notes {
            self.add(note);
        }
    }

    /// What differs, and what was not compared, on one line.
    pub(crate) fn remarks(&self) -> String {
        let aspects: Vec<_> = self.not_compared().map(|aspect| aspect.to_string()).collect();
        match (self.differences(), aspects.join("; ")) {
            (differences, aspects) if aspects.is_empty() => differences,
            (differences, aspects) if differences.is_empty() => format!("not compared: {aspects}"),
            (differences, aspects) => format!("{differences} · not compared: {aspects}"),
        }
    }

    fn not_compared(&self) -> impl Iterator<Item = Aspect> {
        let mut aspects = BTreeSet::new();
        for note in &self.notes {
            if let Note::NotCompared(aspect) = note {
                aspects.insert(*aspect);
            }
        }
        aspects.into_iter()
    }

    /// The summary and the notes on this function alone, on one line.
    pub(crate) fn differences(&self) -> String {
        let mut remarks = Vec::new();
        // The figures of code that was read in part would mislead.
        if self.verdict != Verdict::Unknown {
            remarks.extend(self.summary.iter().map(Summary::to_string).filter(|it| !it.is_empty()));
        }
        remarks.extend(self.particular_notes().map(Note::to_string));
        remarks.join(" · ")
    }

    /// The notes that say more than the summary, and that do not hold for a whole input.
    pub(crate) fn particular_notes(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| match (note, &self.summary) {
            (Note::Attribute { name, .. }, Some(summary)) => !summary.shows_change_of(name),
            _ => !note.is_general(),
        })
    }
}

/// A sentence on what the inputs could not show, with how many functions that holds for.
pub(crate) fn not_compared<'a>(all: impl IntoIterator<Item = &'a Compared>) -> Option<String> {
    let (mut counts, mut on_both_sides) = (BTreeMap::<Aspect, usize>::new(), 0);
    for compared in all {
        on_both_sides += usize::from(!compared.ids.contains(&None));
        for aspect in compared.not_compared() {
            *counts.entry(aspect).or_default() += 1;
        }
    }
    let mut parts = Vec::new();
    for (aspect, count) in counts {
        if count == on_both_sides {
            parts.push(aspect.to_string());
        } else {
            parts.push(format!("{aspect} (in {count} of {on_both_sides})"));
        }
    }
    if parts.is_empty() {
        return None;
    }
    Some(format!("Not compared: {}.", parts.join("; ")))
}
