//! What lies a few steps before and after a place in the PTX's data flow.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::dominance::Subtrees;
use super::paths::Paths;
use super::program::{Node, Program, StepId, WordId};
use super::values::{ClassId, Values};

/// ptxas folds at most about this many PTX instructions in a row into one.
const DEEPEST: u8 = 4;
const MOST_ANCESTORS: usize = 40;
const MOST_DESCENDANTS: usize = 48;

/// A word that a step is computed from; depth 1 is an operand.
#[derive(Clone, Copy, Debug)]
pub struct Ancestor {
    pub word: WordId,
    pub class: ClassId,
    pub step: Option<StepId>,
    pub depth: u8,
}

pub struct Nearby<'a> {
    pub ptx: &'a Program<'a>,
    pub values: &'a Values,
    pub paths: Paths,
    pub subtrees: Subtrees,
    pub readers: Vec<SmallVec<[Node; 2]>>,
    ancestors: Vec<OnceCell<Box<[Ancestor]>>>,
    descendants: Vec<OnceCell<Box<[StepId]>>>,
}

impl<'a> Nearby<'a> {
    pub fn new(ptx: &'a Program<'a>, values: &'a Values) -> Self {
        let ancestors = vec![OnceCell::new(); ptx.steps.len()];
        let descendants = vec![OnceCell::new(); values.classes.len()];
        Nearby {
            ptx,
            values,
            subtrees: Subtrees::of(ptx),
            paths: Paths::of(ptx, |word| values.prints[word]),
            readers: ptx.readers(),
            ancestors,
            descendants,
        }
    }

    /// Nearest first. A merge adds no depth.
    pub fn ancestors(&self, step: StepId) -> &[Ancestor] {
        self.ancestors[step].get_or_init(|| {
            let mut found: Vec<Ancestor> = Vec::new();
            let add = |found: &mut Vec<Ancestor>, word: WordId, depth: u8| {
                let mut pending = SmallVec::<[WordId; 8]>::from_elem(word, 1);
                let room = (found.len() + 8).min(MOST_ANCESTORS);
                while let Some(word) = pending.pop().filter(|_| found.len() < room) {
                    if found.iter().all(|known| known.word != word) {
                        let (class, step) = (self.values.class_of[word], self.ptx.producer(word));
                        found.push(Ancestor { word, class, step, depth });
                        pending.insert_many(0, self.ptx.words[word].choices().into_iter().take(8));
                    }
                }
            };
            spread(self.ptx.operands(step)).for_each(|word| add(&mut found, word, 1));
            let mut next = 0;
            while let Some(&Ancestor { step, depth, .. }) =
                found.get(next).filter(|each| each.depth < DEEPEST)
            {
                // Nothing folds across a load or other anchored step.
                if let Some(step) = step.filter(|step| self.ptx.steps[*step].kind.is_pure()) {
                    self.ptx.operands(step).for_each(|word| add(&mut found, word, depth + 1));
                }
                next += 1;
            }
            found.into()
        })
    }

    pub fn feeds(&self, earlier: StepId, later: StepId) -> bool {
        self.ancestors(later).iter().any(|each| each.step == Some(earlier))
    }

    /// The first few steps that read a word, directly or through one merge.
    pub fn step_readers(&self, word: WordId) -> impl Iterator<Item = StepId> {
        let through = |reader: &'_ Node| match *reader {
            Node::Word(merge) => {
                SmallVec::<[Node; 8]>::from_iter(self.readers[merge].iter().copied().take(8))
            }
            step => SmallVec::from_elem(step, 1),
        };
        self.readers[word].iter().take(16).flat_map(through).filter_map(|reader| match reader {
            Node::Step(step) => Some(step),
            Node::Word(_) => None,
        })
    }

    /// The steps that are computed from a value, nearest first.
    pub fn descendants(&self, class: ClassId) -> &[StepId] {
        self.descendants[class].get_or_init(|| {
            let mut found = Vec::new();
            let mut words: Vec<_> = self.values.classes[class]
                .words
                .iter()
                .take(MOST_DESCENDANTS)
                .map(|word| (*word, 1))
                .collect();
            let mut next = 0;
            while let Some(&(word, depth)) = words
                .get(next)
                .filter(|_| found.len() < MOST_DESCENDANTS && next < 4 * MOST_DESCENDANTS)
            {
                for &reader in self.readers[word].iter().take(MOST_DESCENDANTS) {
                    match reader {
                        Node::Word(merge) if words.iter().all(|(known, _)| *known != merge) => {
                            words.insert(next + 1, (merge, depth))
                        }
                        Node::Step(step) if !found.contains(&step) => {
                            found.push(step);
                            let step = &self.ptx.steps[step];
                            if step.kind.is_pure() && depth + 1 < DEEPEST {
                                words.extend(step.outputs.clone().map(|word| (word, depth + 1)));
                            }
                        }
                        _ => {}
                    }
                }
                next += 1;
            }
            found.into()
        })
    }
}

/// A sample of a long list, such as the registers of a tensor instruction.
pub fn spread<T>(all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut all: SmallVec<[T; 12]> = all.collect();
    if all.len() > 12 {
        let (count, stride, mut place) = (all.len(), all.len().div_ceil(8), 0);
        all.retain(|_| {
            place += 1;
            (place - 1) % stride == 0 || place + 5 > count
        });
    }
    all.into_iter()
}
