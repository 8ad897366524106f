//! Decides which runs of nvdisasm and ptxas some pairs need.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Batch;
use crate::binary::Code;
use crate::cancel::Cancel;
use crate::catalog::{EntryId, Origin, Pair};
use crate::toolchain::Program;
use crate::workspace::Effort;
use crate::workspace::loader::MOST_FUNCTIONS;

/// The fewest bytes of code in a run of nvdisasm. They take about as long as its start-up.
const SMALLEST_RUN: usize = 384 << 10;
const LARGEST_RUN: usize = 2 << 20;

pub(super) enum Task {
    Disassemble(Vec<Code>),
    Rebuild { ptx: EntryId, sass: EntryId },
}

pub(super) struct Job {
    /// The index of the first pair that has to wait for it.
    pub first_pair: usize,
    pub task: Task,
}

/// A run of nvdisasm that is being filled.
struct Run {
    first_pair: usize,
    bytes: usize,
    codes: Vec<Code>,
}

impl Batch<'_> {
    /// The jobs, in the order in which they are needed.
    pub(super) fn plan(&self, pairs: &[Pair], is_unlisted: &[bool]) -> Vec<Job> {
        let mut jobs = self.plan_listings(pairs, is_unlisted);
        if self.workspace.aligner.may_rebuild(self.effort) {
            jobs.extend(self.plan_rebuilds(pairs));
        }
        jobs.sort_by_key(|job| job.first_pair);
        jobs
    }

    /// Shares the code that has no listing yet among the cores. Equal code is disassembled once.
    fn plan_listings(&self, pairs: &[Pair], is_unlisted: &[bool]) -> Vec<Job> {
        let unlisted = |(index, pair): (usize, &Pair)| {
            if !is_unlisted[index] {
                return None;
            }
            let code = self.wanted_code(*pair)?;
            // An earlier stage may have had the same code.
            if self.workspace.loader.toolchain().has_cached_listing(&code, self.cancel) {
                return None;
            }
            Some((index, code.listing_key(), code))
        };
        let mut missing: Vec<_> = pairs.par_iter().enumerate().filter_map(unlisted).collect();
        let mut seen = FxHashSet::default();
        missing.retain(|(_, key, _)| seen.insert(*key));

        let total: usize = missing.iter().map(|(.., code)| code.bytes.len()).sum();
        let share = total.div_ceil(rayon::current_num_threads()).clamp(SMALLEST_RUN, LARGEST_RUN);
        let mut runs = Vec::new();
        // One run takes the code of one platform.
        let mut open_runs = FxHashMap::default();
        for (first_pair, _, code) in missing {
            let platform = code.platform.clone();
            let index = *open_runs.entry(platform.clone()).or_insert(runs.len());
            if index == runs.len() {
                runs.push(Run { first_pair, bytes: 0, codes: Vec::new() });
            }
            let run = &mut runs[index];
            run.bytes += code.bytes.len();
            run.codes.push(code);
            if run.bytes >= share || run.codes.len() == MOST_FUNCTIONS {
                open_runs.remove(&platform);
            }
        }
        let job = |run: Run| Job { first_pair: run.first_pair, task: Task::Disassemble(run.codes) };
        runs.into_iter().map(job).collect()
    }

    pub(super) fn wanted_code(&self, pair: Pair) -> Option<Code> {
        let (loader, entry) = (&self.workspace.loader, self.catalog.entry(pair.sass?));
        let is_wanted = matches!(entry.origin, Origin::Cubin { .. }) && (self.needs_code)(pair);
        if !is_wanted || !self.has_tool(Program::Nvdisasm) {
            return None;
        }
        loader.code(entry).ok()?
    }

    /// For SASS that brings no table, a rebuild of each function, or in bulk of each module.
    fn plan_rebuilds(&self, pairs: &[Pair]) -> Vec<Job> {
        let (mut jobs, mut seen) = (Vec::new(), FxHashSet::default());
        for (first_pair, pair) in pairs.iter().enumerate() {
            let Pair { ptx: Some(ptx), sass: Some(sass), ptx_is_newer: false } = *pair else {
                continue;
            };
            let Some(module) = self.catalog.entry(ptx).origin.ptx_header() else { continue };
            let kernel = if self.effort == Effort::ExactInBulk { None } else { Some(ptx) };
            let is_new = seen.insert((Arc::as_ptr(module), self.catalog.entry(sass).arch, kernel));
            if is_new && self.has_tool(Program::Ptxas) && !self.brings_table(sass) {
                jobs.push(Job { first_pair, task: Task::Rebuild { ptx, sass } });
            }
        }
        jobs
    }

    fn has_tool(&self, program: Program) -> bool {
        !self.workspace.loader.toolchain().tools(program).is_empty()
    }

    fn brings_table(&self, sass: EntryId) -> bool {
        if !matches!(self.catalog.entry(sass).origin, Origin::Text(_)) {
            return self.catalog.ptx_copy(sass).is_some();
        }
        let loaded = self.workspace.loader.load(self.catalog, sass, &Cancel::default());
        loaded.is_ok_and(|sass| sass.instructions.iter().any(|each| each.table_line.is_some()))
    }
}
