//! Which SASS steps feed which.

use smallvec::SmallVec;

use super::nearby::spread;
use super::program::{Program, StepId, WordId};

/// A value read in many places says little about each.
const MOST_CONSUMERS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The step at the other end.
    pub step: StepId,
    /// The word as the consumer reads it.
    pub word: WordId,
    /// It passes through a merge.
    pub is_merged: bool,
    /// It only decides whether the consumer runs.
    pub is_guard: bool,
}

pub struct Edges {
    pub producers: Vec<SmallVec<[Edge; 3]>>,
    pub consumers: Vec<SmallVec<[Edge; 2]>>,
    /// For each block.
    pub predecessors: Vec<SmallVec<[usize; 2]>>,
}

impl Edges {
    pub fn of(sass: &Program) -> Self {
        let count = sass.steps.len();
        let mut edges = Edges {
            producers: vec![SmallVec::new(); count],
            consumers: vec![SmallVec::new(); count],
            predecessors: vec![SmallVec::new(); sass.blocks.len()],
        };
        for (from, block) in sass.blocks.iter().enumerate() {
            block.successors.iter().for_each(|to| edges.predecessors[*to].push(from));
        }
        for step in (0..count).filter(|step| !sass.is_copy(*step)) {
            let guard = sass.steps[step].guard.map(|(word, _)| (word, true));
            for (word, is_guard) in
                spread(sass.operands(step)).map(|word| (word, false)).chain(guard)
            {
                for producer in sass.origins(word) {
                    let is_merged = sass.producer(word).is_none();
                    if producer != step
                        && edges.producers[step].iter().all(|known| known.step != producer)
                    {
                        edges.producers[step].push(Edge {
                            step: producer,
                            word,
                            is_merged,
                            is_guard,
                        });
                        let consumers = &mut edges.consumers[producer];
                        consumers.extend((consumers.len() < MOST_CONSUMERS).then_some(Edge {
                            step,
                            word,
                            is_merged,
                            is_guard,
                        }));
                    }
                }
            }
        }
        edges
    }
}
