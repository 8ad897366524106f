//! Compares the functions of two inputs.

mod compared;
mod explanation;
mod judged;
mod launches;
mod matching;
mod modules;
mod shortcut;
mod verdicts;

use std::sync::Arc;

use anyhow::{Error, Result};
use rayon::prelude::*;

pub(crate) use self::compared::{Compared, not_compared};
pub(crate) use self::explanation::{
    Explanation, KindChange, LineChange, LoopChange, LoopFigures, Tally,
};
use self::modules::Modules;
use super::analysis::{Analysis, Analyst, Rebuild};
use super::{Batch, Workspace};
use crate::binary::MachineCode;
use crate::cancel::Cancel;
use crate::catalog::{Catalog, Entry, EntryId, Pair};
use crate::diff::{DiffRows, Match, NEW, OLD, Profile};
use crate::isa::{Function, Language};
use crate::review::Kind;

/// One of the two inputs, scanned.
#[derive(Clone)]
pub(crate) struct Build {
    pub workspace: Arc<Workspace>,
    pub catalog: Catalog,
}

impl Build {
    fn load(&self, id: EntryId, cancel: &Cancel) -> Result<Arc<Function>> {
        self.workspace.loader.load(&self.catalog, id, cancel)
    }

    fn profile(&self, id: EntryId, function: &Arc<Function>, cancel: &Cancel) -> Profile {
        let mut profile = Profile::of(function, self.catalog.entry(id).resources);
        let analyst = Analyst::new(&self.workspace, &self.catalog, Rebuild::NEVER, cancel);
        if self.catalog.entry(id).resources.registers.is_some()
            && let Ok(known) =
                analyst.with_function(self.catalog.pair_of(id), function.clone()).residency()
        {
            profile.occupancy = Some((known.occupancy.percent, known.doubt().is_some()));
        }
        profile
    }

    fn machine_code(&self, id: EntryId) -> Result<Option<MachineCode>> {
        self.workspace.loader.machine_code(self.catalog.entry(id))
    }

    fn name(&self) -> std::borrow::Cow<'_, str> {
        self.workspace.settings.inputs.first().map(|it| it.to_string_lossy()).unwrap_or_default()
    }
}

/// The old build and the new.
#[derive(Clone)]
pub(crate) struct Builds {
    pub sides: [Build; 2],
    /// Compare PTX, even where there is SASS.
    pub prefers_ptx: bool,
    /// The scan of that side has reported an error.
    is_damaged: [bool; 2],
    modules: Arc<[Modules; 2]>,
}

/// The analyses of a match. A side that does not have the function has none.
pub(crate) type Analyses<'a, 'w> = [Option<&'a Analysis<'w>>; 2];

/// The functions of a match, side by side.
pub(crate) struct Detail {
    pub functions: [Option<Arc<Function>>; 2],
    pub rows: DiffRows,
}

impl Builds {
    pub(crate) fn new(sides: [Build; 2], prefers_ptx: bool) -> Self {
        Builds { sides, prefers_ptx, is_damaged: [false; 2], modules: Arc::default() }
    }

    /// Scans both inputs. There is an error for each bad file.
    pub(crate) fn open(
        workspaces: [Arc<Workspace>; 2],
        prefers_ptx: bool,
        cancel: &Cancel,
    ) -> (Self, Vec<Error>) {
        let [(old, old_errors), (new, new_errors)] = std::thread::scope(|scope| {
            let scan = |it: Arc<Workspace>| scope.spawn(move || (it.scanner().catalog(cancel), it));
            workspaces.map(scan).map(|scan| {
                let ((catalog, errors), workspace) = scan.join().expect("a scan does not panic");
                (Build { workspace, catalog }, errors)
            })
        });
        let is_damaged = [!old_errors.is_empty(), !new_errors.is_empty()];
        let builds = Builds { is_damaged, ..Builds::new([old, new], prefers_ptx) };
        (builds, old_errors.into_iter().chain(new_errors).collect())
    }

    pub(crate) fn entries(&self, ids: Match) -> [Option<&Entry>; 2] {
        [OLD, NEW].map(|side| Some(self.sides[side].catalog.entry(ids[side]?)))
    }

    /// The entry that names a match: the new one, or else the old.
    pub(crate) fn entry(&self, ids: Match) -> &Entry {
        let [old, new] = self.entries(ids);
        new.or(old).expect("a match has at least one side")
    }

    /// One side's function with its PTX.
    pub(crate) fn pair(&self, ids: Match, side: usize) -> Option<Pair> {
        Some(self.sides[side].catalog.pair_of(ids[side]?))
    }

    /// Runs of matches that are long enough to fill nvdisasm's batches and every core.
    fn windows<'m>(&self, matches: &'m [Match]) -> Vec<&'m [Match]> {
        const INSTRUCTIONS_PER_THREAD: u64 = 1 << 18;
        let enough = rayon::current_num_threads() as u64 * INSTRUCTIONS_PER_THREAD;
        let mut windows = Vec::new();
        let (mut start, mut instructions) = (0, 0);
        for (index, &ids) in matches.iter().enumerate() {
            instructions += u64::from(self.entry(ids).instructions.unwrap_or(0));
            if instructions >= enough || index + 1 == matches.len() {
                windows.push(&matches[start..=index]);
                (start, instructions) = (index + 1, 0);
            }
        }
        windows
    }

    /// Disassembles both sides of these matches in batches.
    fn prefetch(&self, matches: &[Match], cancel: &Cancel) -> Result<()> {
        let fetch = |side: usize| {
            let ids: Vec<_> = matches.iter().filter_map(|ids| ids[side]).collect();
            let Build { workspace, catalog } = &self.sides[side];
            Batch::prefetch(workspace, catalog, &ids, cancel)
        };
        std::thread::scope(|scope| {
            let old = scope.spawn(|| fetch(OLD));
            fetch(NEW).and(old.join().expect("a prefetch does not panic"))
        })
    }

    /// Runs `work` on the analyses of each, on every core, and gives the results in order. ptxas is
    /// run only to decide the `gated` kinds.
    pub(crate) fn analyse<T: Send>(
        &self,
        all: &[&Compared],
        gated: &[Kind],
        cancel: &Cancel,
        work: impl Fn(&Compared, Analyses) -> T + Sync,
    ) -> Result<Vec<T>> {
        let analysts = self.sides.each_ref().map(|Build { workspace, catalog }| {
            Analyst::new(workspace, catalog, Rebuild::ToDecide(gated.to_vec()), cancel)
        });
        let analysis = |side: usize, id: EntryId| match self.sides[side].catalog.entry(id).language
        {
            Language::Sass => analysts[side].analysis(self.sides[side].catalog.pair_of(id)),
            Language::Ptx => analysts[side].alone(id),
        };
        let (matches, mut results) = (Vec::from_iter(all.iter().map(|it| it.ids)), Vec::new());
        for window in self.windows(&matches) {
            self.prefetch(window, cancel)?;
            let next = &all[results.len()..][..window.len()];
            results.par_extend(next.par_iter().map(|compared| {
                let analyses = [OLD, NEW].map(|side| Some(analysis(side, compared.ids[side]?)));
                work(compared, analyses.each_ref().map(Option::as_ref))
            }));
        }
        Ok(results)
    }

    pub(crate) fn detail(&self, ids: Match, cancel: &Cancel) -> Result<Detail> {
        let load = |side: usize| ids[side].map(|id| self.sides[side].load(id, cancel)).transpose();
        let (old, new) = rayon::join(|| load(OLD), || load(NEW));
        let functions = [old?, new?];
        let modules = match ids {
            [Some(old), Some(new)] => self.modules([old, new])?,
            _ => None,
        };
        let rows = DiffRows::of(
            functions.each_ref().map(Option::as_deref),
            modules.as_ref().map(|both| both.each_ref().map(|module| &**module)),
        );
        Ok(Detail { rows, functions })
    }
}
