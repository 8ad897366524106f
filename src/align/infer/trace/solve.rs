//! Corrects a guess from below.
//!
//! A wrong guess at a phi still gives PTX values for as long as nothing else is mixed in: any half
//! of any register converts to some float of the PTX. The first step that adds a value with few
//! readers shows which PTX step it is, and so what its other operand was.

use smallvec::SmallVec;

use super::Tracer;
use crate::align::infer::ids::{ClassId, PtxStep, PtxWord, SassStep, SassWord};
use crate::align::infer::sides::Sides;

/// A value with more PTX readers than this does not tell which of them a step is.
const MOST_READERS: usize = 4;
const MOST_RIVALS: usize = 12;
/// How many steps back a correction is carried.
const LONGEST_CHAIN: usize = 6;

impl Tracer<'_> {
    /// An operand that is known for sure, and that few PTX steps read.
    pub(super) fn telling_operand(&self, operands: &[SassWord]) -> Option<ClassId> {
        let Sides { values, graph, .. } = self.sides;
        let mut telling = SmallVec::<[_; 3]>::new();
        for &word in operands {
            let state = &self.trace.words[word];
            if let Some(class) = state.class
                && !state.is_tentative
                && self.trace.value(word).is_distinctive()
            {
                let words = values.words(class).iter().take(MOST_READERS + 1);
                let readers: usize = words.map(|word| graph.readers[*word].len().max(1)).sum();
                if readers <= MOST_READERS {
                    telling.push((readers, class));
                }
            }
        }
        Some(telling.into_iter().min()?.1)
    }

    fn only_tentative(&self, operands: impl Iterator<Item = SassWord>) -> Option<SassWord> {
        let mut tentative = operands.filter(|word| self.trace.words[*word].is_tentative);
        let first = tentative.next()?;
        if tentative.all(|other| other == first) { Some(first) } else { None }
    }

    /// Returns whether exactly one reading of an operand makes the step a PTX step, and takes it.
    pub(super) fn solve(&mut self, step: SassStep, operands: &[SassWord]) -> bool {
        let Some(word) = self.only_tentative(operands.iter().copied()) else { return false };
        let Some(telling) = self.telling_operand(operands) else { return false };
        let rivals = self.sides.graph.descendants(telling).iter().take(MOST_RIVALS);
        let mut solutions = SmallVec::<[PtxWord; 2]>::new();
        for &rival in rivals.filter(|rival| self.sides.is_plausible(step, **rival)) {
            solutions.extend(self.operand_that_gives(step, word, rival));
        }
        solutions.dedup_by_key(|word| self.sides.values.class_of[*word]);
        let [solution] = solutions[..] else { return false };
        self.correct(word, solution);
        true
    }

    /// The PTX word that `word` must be for the step to compute what `origin` does.
    fn operand_that_gives(
        &self,
        step: SassStep,
        word: SassWord,
        origin: PtxStep,
    ) -> Option<PtxWord> {
        let Sides { ptx, values, graph, sass, .. } = self.sides;
        let wanted = values.fingerprints[ptx.steps[origin].outputs.first()?];
        if !wanted.is_distinctive() {
            return None;
        }
        let near = graph.ancestors(origin).iter().take_while(|ancestor| ancestor.depth <= 2);
        near.map(|ancestor| ancestor.word).take(MOST_RIVALS).find(|theirs| {
            let reading = values.fingerprints[*theirs];
            let effect =
                sass.run(step, |it| if it == word { reading } else { self.trace.value(it) });
            reading.is_distinctive()
                && sass.outputs(step).take(2).any(|it| sass.output(&effect, it) == Some(wanted))
        })
    }

    /// Makes `word` a PTX word, and the tentative words behind it those behind that.
    fn correct(&mut self, mut word: SassWord, mut theirs: PtxWord) {
        let Sides { ptx, values, sass, .. } = self.sides;
        for _ in 0..LONGEST_CHAIN {
            let (class, state) = (values.class_of[theirs], &mut self.trace.words[word]);
            state.prefer(values.fingerprints[theirs]);
            (state.class, state.is_tentative, state.is_guessed) = (Some(class), false, true);
            let producer = sass.producer(word);
            let found = producer.and_then(|step| self.trace.steps[step].equal_value());
            let (Some(step), Some(wrong), Some(origin)) = (producer, found, ptx.producer(theirs))
            else {
                return self.credit(word, class);
            };
            if !sass.kind(step).is_pure() || !self.sides.is_plausible(step, origin) {
                return;
            }
            self.guesser.forget(wrong);
            self.guesser.saw(class);
            self.trace.steps[step].value = Some(class);
            self.trace.steps[step].rests_on_guess = true;
            let Some(earlier) = self.only_tentative(sass.operands(step)) else { return };
            let Some(solution) = self.operand_that_gives(step, earlier, origin) else { return };
            (word, theirs) = (earlier, solution);
        }
    }
}
