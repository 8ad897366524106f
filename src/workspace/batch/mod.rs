//! Work on many functions at once, with the tools running ahead on every core.

mod learn;
mod plan;
mod progress;

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use self::learn::Learning;
use self::plan::{Job, Task};
use self::progress::Progress;
use super::{Effort, Workspace};
use crate::cancel::Cancel;
use crate::catalog::{Catalog, EntryId, Pair};

/// The instructions that are learned at a time. Each span costs several runs of nvdisasm for each
/// architecture, and gives no result before they have ended.
const SPAN: u64 = 256 << 20;
/// The instructions that are taken at a time while they bring nothing new.
const STRIDE: u64 = 4 << 20;
/// Longer work opens with a few instructions, so that its first results need not wait for learning.
const OPENING: u64 = 20_000;
/// How many instructions are planned for nvdisasm at a time. It bounds the code and the listings in memory.
const STAGE: u64 = 2 << 20;
/// For up to this many chosen functions, rebuilding each alone beats rebuilding their modules.
const FEW: usize = 4;
/// The fewest and the most results that each thread makes before they are consumed.
const WINDOW_PER_THREAD: RangeInclusive<usize> = 16..=512;
/// Cores idle at the end of each window, so it grows until it takes about this long.
const WINDOW_TIME: Duration = Duration::from_millis(50);
/// How often a wait for a tool looks whether it was cancelled.
const POLL: Duration = Duration::from_millis(20);

/// Some pairs, and what the tools do for them before the work asks for it.
pub(crate) struct Batch<'a> {
    workspace: &'a Workspace,
    catalog: &'a Catalog,
    pairs: &'a [Pair],
    cancel: &'a Cancel,
    effort: Effort,
    learning: Learning,
    needs_code: &'a (dyn Fn(Pair) -> bool + Sync),
}

impl<'a> Batch<'a> {
    /// A batch that disassembles every function ahead, and rebuilds none.
    pub(crate) fn new(
        workspace: &'a Workspace,
        catalog: &'a Catalog,
        pairs: &'a [Pair],
        cancel: &'a Cancel,
    ) -> Self {
        let (effort, learning) = (Effort::Instant, Learning::IfQuicker);
        Batch { workspace, catalog, pairs, cancel, effort, learning, needs_code: &|_| true }
    }

    /// Also rebuilds ahead, for work that aligns with this batch's `effort`.
    pub(crate) fn rebuilding(self) -> Self {
        let few = if self.workspace.selection.kernel.is_some() { FEW } else { 1 };
        let effort = if self.pairs.len() > few { Effort::ExactInBulk } else { Effort::Exact };
        Batch { effort, ..self }
    }

    /// For work that does without the code of some functions.
    pub(crate) fn disassembling_only(self, needs_code: &'a (dyn Fn(Pair) -> bool + Sync)) -> Self {
        Batch { needs_code, ..self }
    }

    /// Only learns, and does so even where nvdisasm would be quicker. It puts learning to the test.
    pub(crate) fn learn_everything(self) {
        let batch = Batch { learning: Learning::Always, ..self };
        batch.learn(batch.pairs, &Progress::of_functions(0, false));
    }

    pub(crate) fn effort(&self) -> Effort {
        self.effort
    }

    /// Disassembles functions, so that loading finds them ready.
    pub(crate) fn prefetch(
        workspace: &Workspace,
        catalog: &Catalog,
        ids: &[EntryId],
        cancel: &Cancel,
    ) -> Result<()> {
        let pairs: Vec<_> = ids.iter().map(|&id| catalog.join(None, Some(id))).collect();
        Batch::new(workspace, catalog, &pairs, cancel).run(|_| (), |_, ()| Ok(()))
    }

    /// Runs `work` for each pair on every core, and hands the results to `consume` in order.
    /// An error from `consume` ends it all.
    pub(crate) fn run<T: Send>(
        &self,
        work: impl Fn(Pair) -> T + Sync,
        mut consume: impl FnMut(Pair, T) -> Result<()>,
    ) -> Result<()> {
        let may_draw = !self.workspace.settings.interactive;
        let progress = Progress::of_functions(self.pairs.len(), may_draw);
        let counted_work = |&pair: &Pair| {
            let result = work(pair);
            progress.advance();
            result
        };
        let mut ready = |window: &[Pair]| {
            let results: Vec<T> = window.par_iter().map(counted_work).collect();
            progress.suspend(|| {
                for (&pair, result) in window.iter().zip(results) {
                    consume(pair, result)?;
                }
                Ok(())
            })
        };
        let mut remaining = self.pairs;
        while !remaining.is_empty() {
            let is_unlisted = self.prepare_span(remaining, &progress);
            let span;
            (span, remaining) = remaining.split_at(is_unlisted.len());
            let mut start = 0;
            while start < span.len() {
                let sizes = span[start..].iter().zip(&is_unlisted[start..]);
                let sizes = sizes.map(|(&pair, &counts)| if counts { self.size(pair) } else { 0 });
                let end = start + length_to_reach(STAGE, sizes);
                self.run_stage(&span[start..end], &is_unlisted[start..end], &mut ready)?;
                start = end;
            }
        }
        Ok(())
    }

    /// Learns what the next pairs need. Returns for each whether nvdisasm still has to print it.
    fn prepare_span(&self, remaining: &[Pair], progress: &Progress) -> Vec<bool> {
        let first = |instructions| {
            let sizes = remaining.iter().map(|&pair| self.size(pair));
            &remaining[..length_to_reach(instructions, sizes)]
        };
        if first(STRIDE).len() < remaining.len() {
            if remaining.len() == self.pairs.len() {
                return self.learn(first(OPENING), progress);
            }
            if let Some(is_unlisted) = self.without_learning(first(STRIDE)) {
                return is_unlisted;
            }
        }
        self.learn(first(SPAN), progress)
    }

    /// In instructions.
    fn size(&self, pair: Pair) -> u64 {
        self.catalog.entry(pair.main()).instructions.unwrap_or(0).into()
    }

    /// Starts the tools, and calls `ready` for each window of pairs once its jobs are done.
    fn run_stage(
        &self,
        pairs: &[Pair],
        is_unlisted: &[bool],
        ready: impl FnMut(&[Pair]) -> Result<()>,
    ) -> Result<()> {
        let jobs = &self.plan(pairs, is_unlisted);
        let (next, stop) = (&AtomicUsize::new(0), &Cancel::default());
        let (finish, finished) = mpsc::channel();
        std::thread::scope(|scope| {
            // These threads only wait for tools, so they are not rayon's.
            for finish in vec![finish; rayon::current_num_threads().min(jobs.len())] {
                scope.spawn(move || {
                    while !stop.is_cancelled() {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(job) = jobs.get(index) else { break };
                        self.run_task(&job.task, stop);
                        let _ = finish.send(index);
                    }
                });
            }
            let outcome = self.follow_jobs(pairs, jobs, &finished, ready);
            if outcome.is_err() {
                stop.cancel();
            }
            outcome
        })
    }

    /// `finished` brings the index of each job that has ended.
    fn follow_jobs(
        &self,
        pairs: &[Pair],
        jobs: &[Job],
        finished: &Receiver<usize>,
        mut ready: impl FnMut(&[Pair]) -> Result<()>,
    ) -> Result<()> {
        let (shortest, longest) = WINDOW_PER_THREAD.into_inner();
        let mut window = shortest;
        let mut is_done = vec![false; jobs.len()];
        let (mut first_unfinished, mut start) = (0, 0);
        while start < pairs.len() {
            self.cancel.check()?;
            while is_done.get(first_unfinished) == Some(&true) {
                first_unfinished += 1;
            }
            let first_blocked =
                jobs.get(first_unfinished).map_or(pairs.len(), |job| job.first_pair);
            let end = first_blocked.min(start + window * rayon::current_num_threads());
            if start < end {
                let began = Instant::now();
                ready(&pairs[start..end])?;
                window = if began.elapsed() < WINDOW_TIME { window * 2 } else { window / 2 };
                window = window.clamp(shortest, longest);
                start = end;
                continue;
            }
            match finished.recv_timeout(POLL) {
                Ok(index) => is_done[index] = true,
                Err(RecvTimeoutError::Timeout) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// A task that fails is tried again by the work that needs it, which reports why.
    fn run_task(&self, task: &Task, cancel: &Cancel) {
        let Workspace { loader, aligner, .. } = self.workspace;
        match *task {
            Task::Disassemble(ref codes) => loader.prepare_listings(codes, cancel),
            Task::Rebuild { ptx, sass } => {
                let Ok(function) = loader.load(self.catalog, ptx, cancel) else { return };
                let (ptx, sass) = (self.catalog.entry(ptx), self.catalog.entry(sass));
                aligner.prepare_rebuild((ptx, &function), sass, self.effort, cancel);
            }
        }
    }
}

/// How many of the sizes it takes to reach a sum, or all of them.
fn length_to_reach(wanted: u64, sizes: impl Iterator<Item = u64>) -> usize {
    let (mut length, mut sum) = (0, 0);
    for size in sizes {
        (length, sum) = (length + 1, sum + size);
        if sum >= wanted {
            break;
        }
    }
    length
}
