//! Branches drawn in the gutter.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{Line, Listing, Role};
use crate::isa::Transfer;

/// More would cost the code its room. A branch with no lane still has its ends marked.
const MOST_LANES: usize = 4;

/// The branches within a listing, by item.
#[derive(Debug, Default)]
pub(crate) struct Arrows {
    /// Every branch, call and reconvergence mark as (destination, source), sorted.
    references: Vec<(usize, usize)>,
    /// Branches only, as (source, destination), sorted.
    branches: Vec<(usize, usize)>,
    destinations: Vec<usize>,
    /// Nearest the code first.
    lanes: Vec<Lane>,
}

/// The branches to one item, which share a line.
#[derive(Clone, Copy, Debug)]
struct Bundle {
    first: usize,
    last: usize,
    destination: usize,
    branches: usize,
}

/// Bundles that do not meet, by their first item.
type Lane = BTreeMap<usize, Bundle>;

/// The second halves of the sorted pairs that start with `first`.
fn with_first(pairs: &[(usize, usize)], first: usize) -> impl Iterator<Item = usize> {
    let rest = &pairs[pairs.partition_point(|pair| pair.0 < first)..];
    rest.iter().take_while(move |pair| pair.0 == first).map(|pair| pair.1)
}

impl Arrows {
    pub(crate) fn of(listing: &Listing) -> Self {
        let (mut branches, mut references) = (Vec::new(), Vec::new());
        for from in 0..listing.items().len() {
            let Some(at) = listing.instruction(from) else { continue };
            let (function, instruction) = listing.get(at);
            let is_drawn = !matches!(instruction.opcode.transfer, Transfer::Mark | Transfer::Call);
            for target in function.local_targets(instruction) {
                let to = listing.index_of(at.sibling(target));
                references.push((to, from));
                if is_drawn && to != from {
                    branches.push((from, to));
                }
            }
        }
        Arrows::new(branches, references, MOST_LANES)
    }

    /// The same branches among the items of a reshaped listing. One that leaves a folded region
    /// starts at its row.
    pub(crate) fn moved(&self, moved_to: &[u32]) -> Self {
        let moved = |&(a, b): &(usize, usize)| (moved_to[a] as usize, moved_to[b] as usize);
        let mut branches: Vec<_> = self.branches.iter().map(moved).collect();
        branches.retain(|(from, to)| from != to);
        branches.sort_unstable();
        branches.dedup();
        Arrows::new(branches, self.references.iter().map(moved).collect(), MOST_LANES)
    }

    /// `branches` are in the order of their sources.
    pub(crate) fn new(
        branches: Vec<(usize, usize)>,
        mut references: Vec<(usize, usize)>,
        lanes: usize,
    ) -> Self {
        references.sort_unstable();
        references.dedup();
        let mut bundles = BTreeMap::new();
        for &(from, to) in &branches {
            let bundle = bundles.entry(to).or_insert(Bundle {
                first: to,
                last: to,
                destination: to,
                branches: 0,
            });
            (bundle.first, bundle.last) = (bundle.first.min(from), bundle.last.max(from));
            bundle.branches += 1;
        }
        let destinations = bundles.keys().copied().collect();
        let mut bundles: Vec<_> = bundles.into_values().collect();
        // Loops are the first to get a lane, then the shortest for each branch served.
        bundles.sort_by_key(|it| (it.last == it.destination, (it.last - it.first) / it.branches));
        let mut placed: Vec<_> =
            lay_out(bundles, lanes).into_iter().flat_map(Lane::into_values).collect();
        placed.sort_by_key(|bundle| bundle.last - bundle.first);
        Arrows { references, branches, destinations, lanes: lay_out(placed, lanes) }
    }

    /// The items that branch to, call or name `index`.
    pub(crate) fn references_to(&self, index: usize) -> impl Iterator<Item = usize> {
        with_first(&self.references, index)
    }

    /// The gutter of a row that is put in just above an item.
    pub(crate) fn between(&self, index: usize) -> Line {
        let passes = |lane| meeting(lane, index..=index).is_some_and(|bundle| bundle.first < index);
        let lanes = self.lanes.iter().rev();
        Line::of(
            Role::Faint,
            lanes.map(|lane| if passes(lane) { '│' } else { ' ' }).collect::<String>(),
        )
    }

    /// The gutter of one item: its lanes, and a column of arrowheads. Lines that start or end at
    /// `cursor` stand out.
    pub(crate) fn gutter(&self, index: usize, cursor: Option<usize>) -> Line {
        let mut line = Line::default();
        if self.branches.is_empty() {
            return line;
        }
        let role_of = |destination| match cursor {
            Some(cursor) if self.touches(cursor, destination) => Role::Accent,
            _ => Role::Faint,
        };
        // The role of the line that runs from a corner towards the code, once there is one.
        let mut horizontal = None;
        let mut borrowed = cursor.and_then(|cursor| self.bundle_without_lane(cursor, index));
        for lane in self.lanes.iter().rev() {
            match (borrowed.take().or_else(|| meeting(lane, index..=index)), horizontal) {
                (Some(bundle), _) if self.touches(index, bundle.destination) => {
                    let role = role_of(bundle.destination);
                    line.push(role, bundle.corner(index, horizontal.is_some()));
                    if horizontal != Some(Role::Accent) {
                        horizontal = Some(role);
                    }
                }
                (_, Some(role)) => line.push(role, "─"),
                (Some(bundle), None) => line.push(role_of(bundle.destination), "│"),
                (None, None) => line.push_blanks(1),
            }
        }
        if self.destinations.binary_search(&index).is_ok() {
            line.push(role_of(index), if self.leads_to(index, index) { "↺" } else { "→" });
        } else if let Some(role) = horizontal {
            line.push(role, "─");
        } else if let Some(to) = with_first(&self.branches, index).next() {
            line.push(role_of(to), if to < index { "↑" } else { "↓" });
        } else {
            line.push_blanks(1);
        }
        line
    }

    fn leads_to(&self, from: usize, to: usize) -> bool {
        with_first(&self.branches, from).any(|each| each == to)
    }

    /// Whether an item is `destination`, or branches there.
    fn touches(&self, index: usize, destination: usize) -> bool {
        index == destination || self.leads_to(index, destination)
    }

    /// The cursor's branch, if it has no lane and passes `index`. It borrows the outermost lane.
    fn bundle_without_lane(&self, cursor: usize, index: usize) -> Option<Bundle> {
        let to = with_first(&self.branches, cursor).next()?;
        let has_it = |lane| meeting(lane, to..=to).is_some_and(|it| it.destination == to);
        let (first, last) = (cursor.min(to), cursor.max(to));
        if self.lanes.iter().any(has_it) || !(first..=last).contains(&index) {
            return None;
        }
        Some(Bundle { first, last, destination: to, branches: 1 })
    }
}

impl Bundle {
    /// The glyph where its line turns towards the code, which another line may be crossing.
    fn corner(self, index: usize, is_crossed: bool) -> &'static str {
        let [top, bottom, middle] =
            if is_crossed { ["┬", "┴", "┼"] } else { ["╭", "╰", "├"] };
        if index == self.first {
            top
        } else if index == self.last {
            bottom
        } else {
            middle
        }
    }
}

/// Puts each bundle in the first lane that has room, if one has.
fn lay_out(bundles: Vec<Bundle>, most: usize) -> Vec<Lane> {
    let mut lanes = vec![Lane::new(); most];
    for bundle in bundles {
        if let Some(lane) =
            lanes.iter_mut().find(|it| meeting(it, bundle.first..=bundle.last).is_none())
        {
            lane.insert(bundle.first, bundle);
        }
    }
    lanes.retain(|lane| !lane.is_empty());
    lanes
}

/// The bundle of a lane that passes any of `items`.
fn meeting(lane: &Lane, items: RangeInclusive<usize>) -> Option<Bundle> {
    let (_, bundle) = lane.range(..=*items.end()).next_back()?;
    if bundle.last >= *items.start() { Some(*bundle) } else { None }
}
