//! Which launches of two reports are compared.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Build, Builds};
use crate::binary::report::ProfiledLaunch;
use crate::catalog::EntryId;
use crate::diff::{Match, NEW, OLD, symbol_identity};

/// The selected SASS of each launch, the kernel first. `None` unless the input is only launches.
fn launches(Build { workspace, catalog }: &Build) -> Option<Vec<Vec<EntryId>>> {
    let mut ids = Vec::new();
    for pair in catalog.pairs(&workspace.selection) {
        catalog.entry(pair.sass?).launch()?;
        ids.push(pair.sass?);
    }
    let module = |id: EntryId| &catalog.entry(id).module;
    let mut all: Vec<_> = ids.chunk_by(|&a, &b| module(a) == module(b)).map(Vec::from).collect();
    all.sort_by_key(|ids| {
        (&module(ids[0]).file, module(ids[0]).launch.as_ref().map(|it| it.number))
    });
    if all.is_empty() { None } else { Some(all) }
}

/// Joins the removed kernels to the added ones, if there are as many of each.
fn pair_the_rest_in_order(pairs: &mut Vec<Match>) {
    let (mut removed, mut added) = (VecDeque::new(), 0);
    for pair in pairs.iter() {
        match *pair {
            [Some(old), None] => removed.push_back(old),
            [None, _] => added += 1,
            _ => {}
        }
    }
    if removed.len() != added {
        return;
    }
    pairs.retain(|pair| pair[NEW].is_some());
    for pair in pairs {
        if pair[OLD].is_none() {
            pair[OLD] = removed.pop_front();
        }
    }
}

impl Builds {
    /// For two reports. A kernel's nth launch goes with its nth launch in the other, and if both
    /// have as many launches left, as after a renaming, those go together in order.
    pub(super) fn launch_matches(&self) -> Option<Vec<Match>> {
        let all = [launches(&self.sides[OLD])?, launches(&self.sides[NEW])?];
        let kernels = all.each_ref().map(|side| Vec::from_iter(side.iter().map(|ids| ids[0])));
        let mut pairs = self.namesakes(&kernels[OLD], &kernels[NEW]);
        pair_the_rest_in_order(&mut pairs);
        let mut callees = [FxHashMap::default(), FxHashMap::default()];
        for side in [OLD, NEW] {
            for ids in &all[side] {
                callees[side].insert(Some(ids[0]), &ids[1..]);
            }
            callees[side].insert(None, &[]);
        }
        let mut matches = Vec::new();
        for pair in pairs {
            matches.push(pair);
            matches.extend(self.namesakes(callees[OLD][&pair[OLD]], callees[NEW][&pair[NEW]]));
        }
        Some(matches)
    }

    /// Pairs the functions of each name in order. Those without a partner stand alone.
    fn namesakes(&self, old: &[EntryId], new: &[EntryId]) -> Vec<Match> {
        let name = |side: usize, id| symbol_identity(&self.sides[side].catalog.entry(id).name);
        let mut waiting = FxHashMap::<_, VecDeque<_>>::default();
        for &id in old {
            waiting.entry(name(OLD, id)).or_default().push_back(id);
        }
        let mut matches = Vec::new();
        for &id in new {
            matches.push([waiting.get_mut(&name(NEW, id)).and_then(VecDeque::pop_front), Some(id)]);
        }
        let mut left: Vec<_> = waiting.into_values().flatten().collect();
        left.sort_unstable();
        matches.extend(left.into_iter().map(|id| [Some(id), None]));
        matches
    }

    /// The old and the new launch, if a match is of their kernels.
    pub(crate) fn launches(&self, ids: Match) -> Option<[&ProfiledLaunch; 2]> {
        let [Some(old), Some(new)] = self.entries(ids) else { return None };
        let launches = [&**old.launch()?, &**new.launch()?];
        if launches[NEW].kernel == new.name { Some(launches) } else { None }
    }
}
