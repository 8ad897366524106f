//! Which old function to compare with which new one.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Body, hint_hash};
use super::names::{symbol_identity, without_hashes};
use super::{NEW, OLD};
use crate::catalog::{Catalog, Entry, EntryId, base_name, display_name};
use crate::isa::{Arch, Function, Language};

/// The old and the new function. One may be missing.
pub(crate) type Match = [Option<EntryId>; 2];

/// Functions of unrelated names are one function if they have this many instructions, and this
/// share of them in common.
const UNRELATED_LEAST_LENGTH: usize = 32;
const UNRELATED_LEAST_SHARE: f32 = 0.9;
/// The most pairs whose likeness is measured.
const MOST_CANDIDATES: usize = 1 << 20;

/// What a renamed function keeps.
pub(crate) struct Likeness {
    fingerprint: u64,
    /// Each shape with its count, in order.
    shapes: Vec<(u64, u32)>,
    length: usize,
}

impl Likeness {
    pub(crate) fn of(function: &Function) -> Self {
        let body = Body::of(function, None);
        let mut shapes: Vec<_> = body.statements.iter().map(|it| it.shape).collect();
        shapes.sort_unstable();
        let shapes = shapes.chunk_by(u64::eq).map(|run| (run[0], run.len() as u32)).collect();
        Likeness { fingerprint: body.fingerprint(), shapes, length: body.len() }
    }

    /// From 0 to 1.
    fn share(&self, other: &Likeness) -> f32 {
        let mut common = 0;
        for &(shape, count) in &self.shapes {
            if let Ok(place) = other.shapes.binary_search_by_key(&shape, |it| it.0) {
                common += count.min(other.shapes[place].1);
            }
        }
        common as f32 / self.length.max(other.length).max(1) as f32
    }
}

/// Pairs functions in rounds, each on weaker evidence than the last.
pub(crate) struct Pairing<'a> {
    catalogs: [&'a Catalog; 2],
    /// In input order.
    unpaired: [Vec<EntryId>; 2],
    paired: Vec<[EntryId; 2]>,
    /// The languages in which each side has one architecture, so that sm_80 may pair with sm_90.
    across_archs: Vec<Language>,
    has_one_function_each: bool,
}

impl<'a> Pairing<'a> {
    /// Pairs by name. `place` is where an entry is within its input, such as a path in a folder.
    pub(crate) fn by_name(
        catalogs: [&'a Catalog; 2],
        ids: [Vec<EntryId>; 2],
        place: impl Fn(usize, &'a Entry) -> &'a str,
    ) -> Self {
        let mut across_archs = Vec::new();
        let mut has_sass = false;
        for language in [Language::Ptx, Language::Sass] {
            let old = count_archs(catalogs[OLD], &ids[OLD], language);
            let new = count_archs(catalogs[NEW], &ids[NEW], language);
            if old == 1 && new == 1 {
                across_archs.push(language);
            }
            has_sass |= language == Language::Sass && old + new > 0;
        }
        // Beside SASS for several architectures, PTX for another one is other PTX.
        if has_sass && !across_archs.contains(&Language::Sass) {
            across_archs.clear();
        }
        let has_one_function_each =
            is_one_function(catalogs[OLD], &ids[OLD]) && is_one_function(catalogs[NEW], &ids[NEW]);
        let mut pairing = Pairing {
            catalogs,
            unpaired: ids,
            paired: Vec::new(),
            across_archs,
            has_one_function_each,
        };
        pairing.round(|side, _, it| Some((&*it.name, it.arch, place(side, it))));
        pairing.round(|_, _, it| Some((&*it.name, it.arch)));
        pairing.round(|side, _, it| Some((without_hashes(&it.name), place(side, it))));
        pairing.round(|_, _, it| Some(without_hashes(&it.name)));
        pairing.round(|_, _, it| Some(symbol_identity(&it.name)));
        pairing
    }

    /// Only functions of one group are compared.
    fn group(&self, entry: &Entry) -> (Language, Option<Arch>) {
        if self.across_archs.contains(&entry.language) {
            return (entry.language, None);
        }
        (entry.language, entry.arch.map(Arch::plain))
    }

    /// Pairs what has equal keys, in input order.
    pub(crate) fn round<K: Hash + Eq>(
        &mut self,
        key: impl Fn(usize, EntryId, &'a Entry) -> Option<K>,
    ) {
        let key = |side: usize, id: EntryId| {
            let entry = self.catalogs[side].entry(id);
            Some((self.group(entry), key(side, id, entry)?))
        };
        let mut waiting: FxHashMap<_, VecDeque<EntryId>> = FxHashMap::default();
        for &old in &self.unpaired[OLD] {
            if let Some(key) = key(OLD, old) {
                waiting.entry(key).or_default().push_back(old);
            }
        }
        let mut pairs = Vec::new();
        for &new in &self.unpaired[NEW] {
            if let Some(key) = key(NEW, new)
                && let Some(olds) = waiting.get_mut(&key)
                && let Some(old) = olds.pop_front()
            {
                pairs.push([old, new]);
            }
        }
        self.settle(pairs);
    }

    /// Takes each of these pairs whose two functions are still free.
    fn settle(&mut self, pairs: impl IntoIterator<Item = [EntryId; 2]>) {
        let mut taken = [FxHashSet::default(), FxHashSet::default()];
        for pair in pairs {
            if !taken[OLD].contains(&pair[OLD]) && taken[NEW].insert(pair[NEW]) {
                taken[OLD].insert(pair[OLD]);
                self.paired.push(pair);
            }
        }
        for (unpaired, taken) in self.unpaired.iter_mut().zip(taken) {
            unpaired.retain(|id| !taken.contains(id));
        }
    }

    /// The unpaired functions of one side that could still find a partner.
    pub(crate) fn candidates(&self, side: usize) -> Vec<EntryId> {
        let group = |side: usize, id: &EntryId| self.group(self.catalogs[side].entry(*id));
        let others: FxHashSet<_> =
            self.unpaired[1 - side].iter().map(|id| group(1 - side, id)).collect();
        self.unpaired[side].iter().filter(|id| others.contains(&group(side, id))).copied().collect()
    }

    /// Pairs renamed functions that have the same `fingerprint`: first those of one base name.
    pub(crate) fn by_fingerprint<K: Hash + Eq>(
        &mut self,
        fingerprint: impl Fn(usize, EntryId) -> Option<K>,
    ) {
        self.round(|side, id, it| {
            Some((fingerprint(side, id)?, base_name(&display_name(&it.name))))
        });
        self.round(|side, id, _| fingerprint(side, id));
    }

    /// Pairs renamed functions by their bodies, the most alike first. Functions with one base
    /// name, such as instances of a template, pair however little they share.
    pub(crate) fn by_likeness(&mut self, likeness: &[FxHashMap<EntryId, Likeness>; 2]) {
        self.by_fingerprint(|side, id| Some(likeness[side].get(&id)?.fingerprint));
        for needs_namesake in [true, false] {
            let mut groups: FxHashMap<_, [Vec<_>; 2]> = FxHashMap::default();
            for side in [OLD, NEW] {
                for id in &self.unpaired[side] {
                    let entry = self.catalogs[side].entry(*id);
                    let name = display_name(&entry.name);
                    let namesake = if needs_namesake { Some(base_name(&name)) } else { None };
                    let candidate =
                        Candidate { id: *id, words: words(&name), body: likeness[side].get(id) };
                    groups.entry((self.group(entry), namesake)).or_default()[side].push(candidate);
                }
            }
            let mut scored = Vec::new();
            for [olds, news] in groups.values() {
                if olds.len() * news.len() <= MOST_CANDIDATES {
                    scored.par_extend(
                        olds.par_iter()
                            .flat_map_iter(|old| old.score_against(news, needs_namesake)),
                    );
                }
            }
            scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            self.settle(scored.into_iter().map(|(_, pair)| pair));
        }
    }

    /// In the new build's order, with what was removed at the end. Two inputs of one function
    /// each are compared whatever their names.
    pub(crate) fn finish(mut self) -> Vec<Match> {
        if self.has_one_function_each {
            self.round(|_, _, _| Some(()));
        }
        let [removed, added] = self.unpaired;
        let mut matches: Vec<Match> = Vec::new();
        for [old, new] in self.paired {
            matches.push([Some(old), Some(new)]);
        }
        for new in added {
            matches.push([None, Some(new)]);
        }
        matches.sort_unstable_by_key(|each| each[NEW]);
        for old in removed {
            matches.push([Some(old), None]);
        }
        matches
    }
}

/// Whether there is one entry, or the SASS and the PTX of one function.
fn is_one_function(catalog: &Catalog, ids: &[EntryId]) -> bool {
    let [first, second] = *ids else { return ids.len() == 1 };
    let (first, second) = (catalog.entry(first), catalog.entry(second));
    first.name == second.name && first.language != second.language
}

fn count_archs(catalog: &Catalog, ids: &[EntryId], language: Language) -> usize {
    let mut archs = BTreeSet::new();
    for &id in ids {
        let entry = catalog.entry(id);
        if entry.language == language {
            archs.insert(entry.arch);
        }
    }
    archs.len()
}

/// A function that may have been renamed.
struct Candidate<'a> {
    id: EntryId,
    words: FxHashSet<u64>,
    body: Option<&'a Likeness>,
}

impl Candidate<'_> {
    /// Each possible pair with its score: the share of common instructions plus that of common words.
    fn score_against(&self, news: &[Candidate], are_namesakes: bool) -> Vec<(f32, [EntryId; 2])> {
        let mut scored = Vec::new();
        for new in news {
            let (share, length) = match (self.body, new.body) {
                (Some(old), Some(new)) => (old.share(new), old.length),
                _ => (0.0, 0),
            };
            if are_namesakes || length >= UNRELATED_LEAST_LENGTH && share >= UNRELATED_LEAST_SHARE {
                let common_words = self.words.intersection(&new.words).count() as f32;
                let all_words = self.words.len().max(new.words.len()).max(1) as f32;
                scored.push((share + common_words / all_words, [self.id, new.id]));
            }
        }
        scored
    }
}

/// Each word of a name with the one before it, so that order counts a little.
fn words(name: &str) -> FxHashSet<u64> {
    let (mut words, mut previous) = (FxHashSet::default(), "");
    for word in name.split(|it: char| !it.is_alphanumeric()) {
        if !word.is_empty() {
            words.insert(hint_hash((word, previous)));
            previous = word;
        }
    }
    words
}
