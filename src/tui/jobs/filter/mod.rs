//! Filters and sorts the picker's rows.

mod groups;
mod labels;

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use self::groups::Candidate;
pub(crate) use self::groups::{Folded, Folding, Group, PickerRow, PickerRows};
use self::labels::{Labels, Matched};
use super::Reporter;
use crate::cancel::Cancel;
use crate::catalog::{Entry, EntryId, Pair};
use crate::diff::{Harm, Summary, Verdict};
use crate::isa::Language;
use crate::review::{Amount, Kind, Usage};
use crate::tui::state::{Index, Order, Side, Subject, Subjects, View};
use crate::workspace::Batch;
use crate::workspace::analysis::{Analyst, Rebuild, Resource};
use crate::workspace::diff::Build;

/// What the picker shows of a function beyond its name.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    pub usage: Usage,
    /// It is known only once the function has been read.
    pub findings: Amount,
    pub instructions: Option<u32>,
}

/// What the picker has learnt about the entries of one scan. Jobs fill it.
#[derive(Default)]
pub(crate) struct PickerCache {
    labels: Mutex<Labels>,
    figures: RwLock<FxHashMap<EntryId, Figures>>,
}

impl PickerCache {
    /// Demangles the names that have no label yet, which in a large library takes a moment.
    fn labels(&self, index: &Index, cancel: &Cancel) -> MutexGuard<'_, Labels> {
        let mut labels = self.labels.lock().unwrap_or_else(PoisonError::into_inner);
        // Pairs are numbered by entry and comparisons by position: neither changes as more arrive.
        let (catalog, comparisons) = (&index.build(Side::Right).catalog, index.comparisons());
        let count = comparisons.map_or(catalog.len(), <[_]>::len);
        let entry = |number: usize| match comparisons {
            Some(_) => index.entry(index.subject(number)),
            None => catalog.entry(EntryId(number as u32)),
        };
        while labels.len() < count && !cancel.is_cancelled() {
            let next = labels.len()..count.min(labels.len() + 4096);
            labels.extend(next.map(|number| &entry(number).name));
        }
        labels
    }

    fn surveyed(&self, id: EntryId) -> Option<Figures> {
        self.figures.read().unwrap_or_else(PoisonError::into_inner).get(&id).copied()
    }

    pub(crate) fn figures(&self, id: EntryId, entry: &Entry) -> Figures {
        self.surveyed(id).unwrap_or(Figures {
            usage: Usage::stated(entry.resources),
            findings: Amount::Unknown,
            instructions: entry.instructions,
        })
    }

    /// Takes a function's figures from its view, where a rebuild may have shown more than a survey.
    pub(crate) fn learn(&self, index: &Index, view: &View) {
        if let (Subject::Pair(pair), Some(findings)) = (view.subject, view.findings.get())
            && index.build(Side::Right).catalog.pair_of(pair.main()) == pair
        {
            let figures = Figures {
                usage: findings.usage,
                findings: findings.found.total(),
                instructions: view.entry.instructions,
            };
            self.figures
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(pair.main(), figures);
        }
    }
}

impl Figures {
    pub(crate) fn key(&self, order: Order) -> Option<u32> {
        match order {
            Order::Name => Some(0),
            Order::Findings => self.findings.least(),
            Order::Registers => self.usage.registers.least(),
            Order::Stack => self.usage.stack.least(),
            Order::Size => self.instructions,
        }
    }
}

#[derive(Default)]
pub(crate) struct Filter {
    pub text: String,
    pub order: Order,
    /// Only subjects that have this language.
    pub language: Option<Language>,
    pub verdict: Option<Verdict>,
    pub folding: Folding,
}

impl Filter {
    /// The picker's rows; `None` if cancelled.
    pub(crate) fn rows(
        &self,
        index: &Index,
        cache: &PickerCache,
        cancel: &Cancel,
    ) -> Option<PickerRows> {
        let (mut passed, are_near) = self.passing(index, cache, cancel)?;
        // Sorted by a figure, the list is a ranking of single functions.
        let mut rows = if self.order != Order::Name || index.comparisons().is_some() {
            passed
                .sort_by_cached_key(|it| Reverse(self.weight(index, cache, it.position as usize)));
            PickerRows::flat(&passed)
        } else if index.has_launches_to_pick() {
            // Launches stay in order of duration, whatever their kernels.
            PickerRows::flat(&passed)
        } else {
            let mut folding = self.folding.clone();
            if !self.text.trim().is_empty() {
                // `Enter` opens the best match.
                folding.revealed = passed.first().map(|best| best.position as usize);
            }
            let counts = cache.labels(index, cancel).counts();
            PickerRows::grouped(passed, counts, &folding)
        };
        rows.are_near = are_near;
        Some(rows)
    }

    /// The subjects that pass, the best match first, and whether they are only like what is typed.
    fn passing(
        &self,
        index: &Index,
        cache: &PickerCache,
        cancel: &Cancel,
    ) -> Option<(Vec<Candidate>, bool)> {
        let (labels, comparisons) = (cache.labels(index, cancel), index.comparisons());
        cancel.check().ok()?;
        let (mut candidates, mut archs) = (Vec::new(), FxHashSet::default());
        for position in 0..index.count() {
            let verdict = comparisons.map(|all| all[position].verdict);
            if let Some((id, entry)) = index.listed(position, self.language)
                && self.verdict.is_none_or(|wanted| verdict == Some(wanted))
            {
                let name =
                    labels.name_of(if comparisons.is_some() { position } else { id.0 as usize });
                let (position, template) = (position as u32, labels.template_of(name));
                candidates.push(Candidate { position, name, template, arch: entry.arch });
                archs.extend(entry.arch);
            }
        }
        if self.text.trim().is_empty() {
            return Some((candidates, false));
        }
        let matching = best_first(&candidates, &labels.matching(&self.text, &archs));
        if !matching.is_empty() {
            return Some((matching, false));
        }
        cancel.check().ok()?;
        Some((best_first(&candidates, &labels.nearest(&self.text)), true))
    }

    /// What a position is sorted by, greatest first.
    fn weight(&self, index: &Index, cache: &PickerCache, position: usize) -> Option<Weight> {
        if let Some(compared) = index.comparisons().map(|all| &all[position]) {
            let summary = compared.summary.as_ref();
            return Some(Weight::Change {
                harm: summary.and_then(|summary| Harm::of(summary, compared.verdict)),
                verdict: compared.verdict.min(Verdict::Changed),
                size: summary.map_or(0, Summary::size),
            });
        }
        let (id, entry) = index.listed(position, None)?;
        Some(Weight::Figure(cache.figures(id, entry).key(self.order)?))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Figure(u32),
    Change { harm: Option<(Harm, i64)>, verdict: Verdict, size: u64 },
}

fn best_first(candidates: &[Candidate], matched: &Matched) -> Vec<Candidate> {
    let mut fitting = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        if let Some(fit) = matched.fit(candidate.name, candidate.arch) {
            fitting.push((fit, index as u32));
        }
    }
    fitting.sort_unstable();
    fitting.into_iter().map(|(_, index)| candidates[index as usize]).collect()
}

/// Reads the SASS functions that pass a filter and have no figure yet for its order. Sends how many
/// are done, of how many.
pub(crate) fn survey(
    index: &Index,
    cache: &PickerCache,
    filter: &Filter,
    reporter: &Reporter<(usize, usize)>,
) {
    let Subjects::Pairs(Build { workspace, catalog }, pairs) = &index.subjects else { return };
    let cancel = &reporter.cancel;
    let Some((passed, _)) = filter.passing(index, cache, cancel) else { return };
    let mut positions: Vec<_> = passed.iter().map(|candidate| candidate.position).collect();
    // Neighbours in the input are disassembled together.
    positions.sort_unstable();
    let listed = positions.into_iter().map(|position| pairs[position as usize]);
    let analyst = Analyst::new(workspace, catalog, Rebuild::NEVER, cancel);
    let lacks_figure = |&pair: &Pair| {
        let Some(id) = pair.sass else { return false };
        if cancel.is_cancelled() || cache.surveyed(id).is_some() {
            return false;
        }
        // A stated figure may leave out callees, or the whole stack of an unlinked kernel.
        match filter.order {
            Order::Registers => !analyst.analysis(pair).is_as_stated(Resource::Registers),
            Order::Stack => !analyst.analysis(pair).is_as_stated(Resource::Stack),
            order => cache.figures(id, catalog.entry(id)).key(order).is_none(),
        }
    };
    let pairs: Vec<_> = listed.filter(lacks_figure).collect();
    let kinds = Vec::from_iter(Kind::all());
    let read = |pair: Pair| {
        let analysis = analyst.analysis(pair);
        let figures = Figures {
            findings: analysis.findings(&kinds).ok()?.total(),
            usage: analysis.usage(),
            instructions: analysis.instructions().ok()?.amount.least(),
        };
        // A callee whose loading was cut short would count as absent.
        cancel.check().ok()?;
        Some(figures)
    };
    let (mut done, mut due) = (0, Instant::now());
    reporter.send((0, pairs.len()));
    // It fails only by being cancelled. A function that cannot be read keeps its unknown figures.
    let _ = Batch::new(workspace, catalog, &pairs, cancel).run(read, |pair, figures| {
        let mut all = cache.figures.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(figures) = figures {
            all.entry(pair.main()).or_insert(figures);
        }
        done += 1;
        if done == pairs.len() || Instant::now() >= due {
            reporter.send((done, pairs.len()));
            due = Instant::now() + Duration::from_millis(250);
        }
        Ok(())
    });
}
