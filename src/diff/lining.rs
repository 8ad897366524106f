//! Lines up the instructions of two functions for a reader.

use std::ops::Range;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::body::{Body, mix};
use super::steps::Steps;
use super::{NEW, OLD};

/// Which instructions belong together.
pub struct Lining {
    pub partners: [Vec<Option<usize>>; 2],
    /// The pairs that share a row, in order. Any other pair has moved.
    pub level: Vec<[usize; 2]>,
}

impl Lining {
    /// Without a proof: first what is computed in one way only, then shapes, opcodes and classes.
    pub fn of(bodies: &[Body; 2], steps: &[Steps; 2], proven: Option<&[usize]>) -> Self {
        let partners = bodies.each_ref().map(|body| vec![None; body.len()]);
        let mut lining = Lining { partners, level: Vec::new() };
        let pairs = match proven {
            Some(partners) => partners.iter().enumerate().map(|(old, new)| [old, *new]).collect(),
            None => unique_pairs(steps),
        };
        pairs.iter().for_each(|pair| lining.join(*pair));
        lining.level = longest_run(&pairs);
        lining.fill_gaps(|side, index| bodies[side].statements[index].shape);
        lining.fill_gaps(|side, index| {
            mix(bodies[side].function.base(bodies[side].instruction(index)))
        });
        lining.fill_gaps(|side, index| bodies[side].instruction(index).opcode.class as u64);
        lining
    }

    fn join(&mut self, [old, new]: [usize; 2]) {
        (self.partners[OLD][old], self.partners[NEW][new]) = (Some(new), Some(old));
    }

    /// The instructions before each level pair with that pair, then those after the last.
    pub fn gaps(&self) -> impl Iterator<Item = ([Range<usize>; 2], Option<[usize; 2]>)> {
        let ends = self.partners.each_ref().map(Vec::len);
        self.level.iter().copied().map(Some).chain([None]).scan([0, 0], move |starts, pair| {
            let stops = pair.unwrap_or(ends);
            let starts = std::mem::replace(starts, stops.map(|stop| stop + 1));
            Some(([OLD, NEW].map(|side| starts[side]..stops[side]), pair))
        })
    }

    fn fill_gaps(&mut self, key: impl Fn(usize, usize) -> u64) {
        let mut level = Vec::new();
        for (gap, pair) in self.gaps() {
            let free = [OLD, NEW].map(|side| -> Vec<_> {
                gap[side].clone().filter(|it| self.partners[side][*it].is_none()).collect()
            });
            if free.iter().all(|side| !side.is_empty()) {
                let keys = [OLD, NEW]
                    .map(|side| Vec::from_iter(free[side].iter().map(|it| key(side, *it))));
                for op in capture_diff_slices(Algorithm::Myers, &keys[OLD], &keys[NEW]) {
                    if let DiffOp::Equal { old_index, new_index, len } = op {
                        level.extend(
                            (0..len).map(|n| [free[OLD][old_index + n], free[NEW][new_index + n]]),
                        );
                    }
                }
            }
            level.extend(pair);
        }
        level.iter().for_each(|pair| self.join(*pair));
        self.level = level;
    }
}

/// The instructions whose ancestry occurs once on each side, in the old order.
fn unique_pairs(steps: &[Steps; 2]) -> Vec<[usize; 2]> {
    let mut seen: FxHashMap<u64, [(usize, usize); 2]> = FxHashMap::default();
    for side in [OLD, NEW] {
        for (index, step) in steps[side].all.iter().enumerate() {
            let (count, last) = &mut seen.entry(step.ancestry).or_default()[side];
            (*count, *last) = (*count + 1, index);
        }
    }
    let unique = seen.into_values().filter(|[old, new]| old.0 == 1 && new.0 == 1);
    let mut pairs: Vec<_> = unique.map(|sides| sides.map(|(_, index)| index)).collect();
    pairs.sort_unstable();
    pairs
}

/// The most of these pairs, given in the old order, that are in the new order too.
fn longest_run(pairs: &[[usize; 2]]) -> Vec<[usize; 2]> {
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end][NEW] < pair[NEW]);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut run: Vec<_> = backwards.map(|index| pairs[index]).collect();
    run.reverse();
    run
}
