//! Which PTX phis a SASS phi may be, going by the side effects that are computed from it.
//!
//! The copies of an unrolled epilogue, and a loop and its tail, start from phis that look alike
//! from above. Order has placed the stores and waits below them, and each of those reads only the
//! phis of its own copy.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::align::infer::choose::Origins;
use crate::align::infer::ids::{PtxWord, SassWord, Side, StepId, WordId};
use crate::align::infer::program::{Program, Word};
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;

/// How many words are visited on the way up from one side effect.
const MOST_VISITED: usize = 96;
const MOST_WANTED: usize = 48;

#[derive(Default)]
pub(crate) struct Wanted(FxHashMap<SassWord, Vec<PtxWord>>);

impl Wanted {
    pub(super) fn of(Sides { ptx, sass, .. }: Sides, origins: &Origins) -> Self {
        let mut wanted = Wanted::default();
        for (step, origin) in origins.iter_enumerated() {
            let Some(origin) = *origin else { continue };
            // ptxas moves loads so freely that order alone often takes one for another.
            if matches!(sass.kind(step), Kind::Load(_)) {
                continue;
            }
            let ours = phis_behind(sass, step);
            if ours.is_empty() {
                continue;
            }
            let theirs = phis_behind(ptx, origin);
            for word in ours {
                let known = wanted.0.entry(word).or_default();
                for &phi in &theirs {
                    if known.len() < MOST_WANTED && !known.contains(&phi) {
                        known.push(phi);
                    }
                }
            }
        }
        wanted
    }

    pub(crate) fn phis(&self, word: SassWord) -> &[PtxWord] {
        self.0.get(&word).map_or(&[], Vec::as_slice)
    }
}

/// The nearest phis from which pure steps compute the operands of a step.
fn phis_behind<S: Side>(program: &Program<S>, step: StepId<S>) -> SmallVec<[WordId<S>; 8]> {
    let mut words: Vec<_> = program.operands(step).take(MOST_VISITED / 4).collect();
    let mut phis = SmallVec::new();
    let mut next = 0;
    while next < words.len().min(MOST_VISITED) {
        let word = words[next];
        next += 1;
        let earlier: SmallVec<[_; 4]> = match program.words[word] {
            Word::Result { step, .. } if program.kind(step).is_pure() => {
                program.operands(step).collect()
            }
            Word::Result { .. } | Word::Entry(_) => continue,
            Word::Phi { .. } => {
                phis.push(word);
                continue;
            }
            // A guarded instruction may compute from a phi, which an arm of a branch stands for.
            Word::Guarded { written, .. } => {
                phis.push(word);
                match program.producer(written) {
                    Some(step) if program.steps[step].guard.is_some() => {
                        SmallVec::from_elem(written, 1)
                    }
                    _ => continue,
                }
            }
        };
        for word in earlier {
            if !words.contains(&word) {
                words.push(word);
            }
        }
    }
    phis
}
