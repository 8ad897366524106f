//! The one door for front ends: it joins analysis to files and tools.
//!
//! A `Workspace` only holds its parts. `Inputs` opens the files, a `Scanner` finds their
//! functions, the `Loader` parses one, the `Aligner` links it to its PTX, and a `Batch` runs the
//! tools ahead of work on many. Front ends ask an `Analysis` about a function.

mod aligner;
pub(crate) mod analysis;
mod batch;
mod compile;
mod definitions;
pub(crate) mod diff;
pub(crate) mod grep;
mod inputs;
mod loader;
mod lru;
mod notes;
mod overlay;
mod scan;
mod sources;
mod watch;

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};

use self::aligner::Aligner;
pub(crate) use self::aligner::Effort;
pub(crate) use self::batch::Batch;
pub(crate) use self::definitions::Definitions;
pub(crate) use self::inputs::{Content, Input, Inputs};
pub(crate) use self::loader::Loader;
use self::notes::Notes;
pub(crate) use self::scan::{Found, Scanner, is_cuda_source};
pub(crate) use self::sources::SourceFile;
use self::sources::Sources;
pub(crate) use self::watch::Watch;
use crate::binary::report::ProfiledLaunch;
use crate::catalog::{Catalog, Entry, EntryId, Pair, Selection};
use crate::config::Settings;
use crate::isa::Language;

/// Shared between threads; every method of its parts may block.
pub(crate) struct Workspace {
    settings: Arc<Settings>,
    selection: Selection,
    inputs: Inputs,
    sources: Sources,
    loader: Arc<Loader>,
    aligner: Aligner,
    notes: Arc<Notes>,
    /// The launches that have no function in the catalog, each with its report.
    launches_without_code: Mutex<Vec<(Arc<str>, Arc<ProfiledLaunch>)>>,
}

/// Files that are in memory and not on disk, each as its name and its text.
#[derive(Clone, Copy, Default)]
pub(crate) struct InMemory<'a> {
    /// They are read after the inputs of the settings.
    pub inputs: &'a [(&'a str, &'a str)],
    /// Source files, by the names that line tables give them.
    pub sources: &'a [(&'a str, &'a str)],
}

impl Workspace {
    pub(crate) fn new(settings: Settings, selection: Selection) -> Self {
        Workspace::with_memory(settings, selection, InMemory::default())
    }

    pub(crate) fn with_memory(
        mut settings: Settings,
        selection: Selection,
        memory: InMemory,
    ) -> Self {
        settings.inputs.extend(memory.inputs.iter().map(|(name, _)| name.into()));
        let settings = Arc::new(settings);
        let notes = Arc::new(Notes::default());
        let loader = Arc::new(Loader::new(settings.clone()));
        Workspace {
            inputs: Inputs::new(settings.inputs.clone(), memory.inputs),
            sources: Sources::new(settings.clone(), memory.sources),
            aligner: Aligner::new(settings.clone(), loader.clone(), notes.clone()),
            settings,
            selection,
            loader,
            notes,
            launches_without_code: Mutex::default(),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The functions that the user asked for. A scan may report more.
    pub(crate) fn selection(&self) -> &Selection {
        &self.selection
    }

    pub(crate) fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub(crate) fn scanner(&self) -> Scanner<'_> {
        Scanner::new(self)
    }

    pub(crate) fn loader(&self) -> &Loader {
        &self.loader
    }

    /// The file that a `SourceLocation` in the input `build` names.
    pub(crate) fn source(&self, recorded: &str, build: &Path) -> Result<SourceFile> {
        self.sources.read(recorded, build)
    }

    /// The same for a function. A report's own copy comes first.
    pub(crate) fn source_of(&self, recorded: &str, function: &Entry) -> Result<SourceFile> {
        let build = Path::new(&*function.module.file);
        let Some(launch) = function.launch() else { return self.source(recorded, build) };
        match launch.source(recorded)? {
            Some(text) => Ok(SourceFile { text, found_at: None, is_newer_than_build: false }),
            None => self.source(recorded, build).map_err(|error| {
                anyhow!("{error:#}. `ncu --import-source yes` keeps source files in the report")
            }),
        }
    }

    pub(crate) fn launches_without_code(&self) -> Vec<(Arc<str>, Arc<ProfiledLaunch>)> {
        self.launches_without_code.lock().expect("no panic while held").clone()
    }

    pub(crate) fn note(&self, note: String) {
        self.notes.add(note);
    }

    /// What the user should know and is no error, since the last call.
    pub(crate) fn take_notes(&self) -> Vec<String> {
        self.notes.take()
    }
}

/// A pair that has only this function.
fn unpaired(catalog: &Catalog, id: EntryId) -> Pair {
    match catalog.entry(id).language {
        Language::Ptx => Pair { ptx: Some(id), sass: None, ptx_is_newer: false },
        Language::Sass => Pair { ptx: None, sass: Some(id), ptx_is_newer: false },
    }
}
