//! Which SASS steps feed which.

use smallvec::SmallVec;
use typed_index_collections::TiVec;

use super::ids::{Sass, SassBlock, SassStep, SassWord, table_like};
use super::program::{Program, sample};
use crate::align::kind::Kind;

/// A value read in many places says little about each.
const MOST_CONSUMERS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// The step at the other end.
    pub step: SassStep,
    /// The word as the consumer reads it.
    pub word: SassWord,
    pub is_through_phi: bool,
    /// It only decides whether the consumer runs.
    pub is_guard: bool,
}

pub(super) struct Edges {
    pub producers: TiVec<SassStep, SmallVec<[Edge; 3]>>,
    pub consumers: TiVec<SassStep, SmallVec<[Edge; 2]>>,
    pub predecessors: TiVec<SassBlock, SmallVec<[SassBlock; 2]>>,
}

impl Edges {
    pub(super) fn of(sass: &Program<Sass>) -> Self {
        let mut edges = Edges {
            producers: table_like(&sass.steps, SmallVec::new()),
            consumers: table_like(&sass.steps, SmallVec::new()),
            predecessors: table_like(&sass.blocks, SmallVec::new()),
        };
        for (from, block) in sass.blocks.iter_enumerated() {
            for &to in &block.successors {
                edges.predecessors[to].push(from);
            }
        }
        for step in sass.steps.keys().filter(|step| !sass.is_copy(*step)) {
            for word in sample(sass.operands(step)) {
                edges.connect(sass, step, word, false);
            }
            if sass.kind(step) == Kind::Tensor {
                edges.add_to_consumers(sass, step);
            }
            if let Some(guard) = sass.steps[step].guard {
                edges.connect(sass, step, guard.word, true);
            }
        }
        edges
    }

    /// Only a sample of a product's operands are its producers, but it is the consumer of each.
    fn add_to_consumers(&mut self, sass: &Program<Sass>, step: SassStep) {
        for word in sass.operands(step) {
            if let Some(producer) = sass.producer(word)
                && self.consumers[producer].is_empty()
            {
                let edge = Edge { step, word, is_through_phi: false, is_guard: false };
                self.consumers[producer].push(edge);
            }
        }
    }

    fn connect(&mut self, sass: &Program<Sass>, step: SassStep, word: SassWord, is_guard: bool) {
        let is_through_phi = sass.producer(word).is_none();
        for producer in sass.producers(word) {
            if producer == step || self.producers[step].iter().any(|edge| edge.step == producer) {
                continue;
            }
            let edge = Edge { step: producer, word, is_through_phi, is_guard };
            self.producers[step].push(edge);
            if self.consumers[producer].len() < MOST_CONSUMERS {
                self.consumers[producer].push(Edge { step, ..edge });
            }
        }
    }
}
