//! The functions that there are to open.

use std::sync::Arc;

use super::{Place, Side, Spot};
use crate::catalog::{Catalog, Entry, EntryId, Pair};
use crate::isa::Language;
use crate::tui::jobs::filter::{self, Figures, Notes};
use crate::workspace::Workspace;

/// A workspace with a snapshot of its catalogue.
#[derive(Clone)]
pub struct Inputs {
    pub workspace: Arc<Workspace>,
    pub catalog: Catalog,
}

/// What one view shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Pair(Pair),
}

impl Subject {
    pub fn side(self, language: Language) -> Option<EntryId> {
        let Subject::Pair(pair) = self;
        if language == Language::Ptx { pair.ptx } else { pair.sass }
    }

    /// The number of its [`Index::label`], or of that of one of its sides.
    pub fn label_number(self, language: Option<Language>) -> usize {
        let Subject::Pair(pair) = self;
        language.and_then(|language| self.side(language)).unwrap_or(pair.main()).0 as usize
    }
}

#[derive(Clone)]
pub enum Subjects {
    /// In the order of their main entries.
    Pairs(Arc<[Pair]>),
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
}

/// What a scan has found so far. A clone is cheap.
#[derive(Clone)]
pub struct Index {
    pub inputs: Inputs,
    pub subjects: Subjects,
    /// One for each bad input.
    pub errors: Vec<Arc<anyhow::Error>>,
    /// `None` once the scan has ended.
    pub progress: Option<Progress>,
}

impl Index {
    pub fn empty(workspace: Arc<Workspace>) -> Self {
        let inputs = Inputs { workspace, catalog: Catalog::default() };
        let subjects = Subjects::Pairs(Arc::default());
        Index { inputs, subjects, errors: Vec::new(), progress: Some(Progress::default()) }
    }

    pub fn count(&self) -> usize {
        match &self.subjects {
            Subjects::Pairs(pairs) => pairs.len(),
        }
    }

    pub fn subject(&self, position: usize) -> Subject {
        match &self.subjects {
            Subjects::Pairs(pairs) => Subject::Pair(pairs[position]),
        }
    }

    /// The entry that names a subject.
    pub fn entry(&self, subject: Subject) -> &Entry {
        match subject {
            Subject::Pair(pair) => self.inputs.catalog.entry(pair.main()),
        }
    }

    pub fn figures(&self, subject: Subject, notes: &Notes) -> Figures {
        let Subject::Pair(pair) = subject;
        notes.figures(pair.main(), self.entry(subject))
    }

    /// Labels are numbered so that they stay the same as the index grows.
    pub fn label_count(&self) -> usize {
        self.inputs.catalog.len()
    }

    pub fn label(&self, number: usize) -> String {
        filter::label(self.inputs.catalog.entry(EntryId(number as u32)))
    }

    pub fn position(&self, subject: Subject) -> Option<usize> {
        match (&self.subjects, subject) {
            (Subjects::Pairs(pairs), Subject::Pair(pair)) => {
                pairs.binary_search_by_key(&pair.main(), |each| each.main()).ok()
            }
        }
    }

    pub fn inputs(&self, _side: Side) -> &Inputs {
        &self.inputs
    }

    /// The subject that shows an entry on one side.
    pub fn subject_of(&self, _side: Side, id: EntryId) -> Option<Subject> {
        Some(Subject::Pair(self.inputs.catalog.pair_of(id)))
    }

    pub fn place_like(&self, entry: &Entry, spot: Spot) -> Option<Place> {
        Some(Place::new(self.subject_like(entry)?, Side::of(entry.language), spot))
    }

    /// The same function for each architecture, oldest first.
    pub fn architectures(&self, subject: Subject) -> Vec<Subject> {
        let Subject::Pair(pair) = subject;
        self.inputs.catalog.architectures(pair).into_iter().map(Subject::Pair).collect()
    }

    /// The subject that shows the likest of an entry that another scan found.
    pub fn subject_like(&self, other: &Entry) -> Option<Subject> {
        let catalog = &self.inputs.catalog;
        let namesakes = catalog.named(&other.name);
        let likest = namesakes
            .filter(|&id| catalog.entry(id).language == other.language)
            .min_by_key(|&id| {
                let own = catalog.entry(id);
                (
                    own.module.file != other.module.file,
                    own.arch != other.arch,
                    own.module != other.module,
                )
            });
        self.subject_of(Side::Right, likest?)
    }
}
