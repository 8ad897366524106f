//! Which old line of a source file each new line was.
//!
//! An edit moves all the lines after it, and the old file is seldom at hand. So lines pair by the
//! code that they became, in order, and as few times as possible does the distance that they have
//! moved change.

use rustc_hash::FxHashMap;

use crate::review::Mix;

/// What a pair is worth even if its lines have no instruction in common. Equal code adds 1.
const ANY_PAIR: f32 = 0.25;
/// What it costs when a line has moved by another distance than the pair before it.
const NEW_DISTANCE: f32 = 1.0;
/// With more possible pairs than this, lines keep their numbers.
const MOST_CANDIDATES: usize = 1 << 21;

/// The best run of pairs that ends somewhere.
#[derive(Clone, Copy, Default)]
struct Run {
    score: f32,
    /// Its last pair, as `old * new.len() + new`.
    last: Option<usize>,
}

impl Run {
    fn or_better(self, other: Run) -> Run {
        if other.score > self.score { other } else { self }
    }
}

/// Each side has its lines in order, as their numbers and their code. It gives pairs of indices.
pub(super) fn pairs(old: &[(u32, &Mix)], new: &[(u32, &Mix)]) -> Vec<[usize; 2]> {
    if old.len() * new.len() > MOST_CANDIDATES {
        return by_number(old, new);
    }
    let mut before = Vec::with_capacity(old.len() * new.len());
    let mut by_distance = FxHashMap::from_iter([(0, Run::default())]);
    // At `n`, the best run among the old lines so far and the first `n` new ones.
    let mut best = vec![Run::default(); new.len() + 1];
    for &(old_number, old_mix) in old {
        let previous = best.clone();
        for (index, &(number, mix)) in new.iter().enumerate() {
            let distance = i64::from(number) - i64::from(old_number);
            let moved = Run { score: previous[index].score - NEW_DISTANCE, ..previous[index] };
            let start = by_distance.get(&distance).map_or(moved, |kept| kept.or_better(moved));
            let score = start.score + ANY_PAIR + old_mix.likeness(mix);
            let run = Run { score, last: Some(before.len()) };
            before.push(start.last);
            by_distance.insert(distance, run);
            best[index + 1] = previous[index + 1].or_better(best[index]).or_better(run);
        }
    }
    let cells = std::iter::successors(best[new.len()].last, |cell| before[*cell]);
    cells.map(|cell| [cell / new.len(), cell % new.len()]).collect()
}

fn by_number(old: &[(u32, &Mix)], new: &[(u32, &Mix)]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for (index, (number, _)) in old.iter().enumerate() {
        if let Ok(found) = new.binary_search_by_key(number, |(number, _)| *number) {
            pairs.push([index, found]);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Lines of so many additions, loads and moves each.
    fn mixes(counts: &[[usize; 3]]) -> Vec<Mix> {
        let statements = ["FADD R0, R0, R1 ;\n", "LDS R0, [R1] ;\n", "MOV R0, R1 ;\n"];
        let mix = |counts: &[usize; 3]| {
            let text = statements.iter().zip(counts).map(|(it, count)| it.repeat(*count)).collect();
            Mix::of(&crate::sass::parse(text, 1, None))
        };
        counts.iter().map(mix).collect()
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(256))]

        #[test]
        fn lines_find_themselves_past_an_insertion_and_a_changed_line(
            counts in prop::collection::vec([1..30usize, 0..30, 0..30], 8..20),
            inserted in 0..40u32,
            at in 0..4usize,
        ) {
            let old_mixes = mixes(&counts);
            let mut new_mixes = old_mixes.clone();
            new_mixes[at + 2] = mixes(&[[900, 0, 0]]).remove(0);
            let old: Vec<_> = (10..).step_by(2).zip(&old_mixes).collect();
            let mut new: Vec<_> = (10..).step_by(2).zip(&new_mixes).collect();
            for (number, _) in &mut new[at..] {
                *number += inserted;
            }
            let found = pairs(&old, &new);
            prop_assert!(found.len() == old.len() && found.iter().all(|[old, new]| old == new));
        }
    }
}
