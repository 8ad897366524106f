//! Reads the words in which the SASS's paths meet.

use smallvec::SmallVec;

use super::Tracer;
use super::evidence::{Assignment, Role, Support, Trace, WordState};
use super::guess::{Classes, PhiGuesses};
use crate::align::fingerprint::{Fingerprint, parameter};
use crate::align::infer::ids::{ClassId, SassWord};
use crate::align::infer::program::{Word, unique};
use crate::align::infer::sides::Sides;
use crate::align::infer::values::Key;
use crate::align::kind::Kind;
use crate::isa::argument_word;

/// A phi that is a PTX value if its inputs are read in a certain way.
struct Found {
    value: Fingerprint,
    class: ClassId,
    assignment: Assignment,
}

impl Tracer<'_> {
    pub(super) fn word(&mut self, word: SassWord) {
        let Sides { sass, values, .. } = self.sides;
        if let Word::Entry(register) = sass.words[word] {
            let value = match argument_word(register) {
                Some(index) => parameter(4 * index),
                None => unique(word),
            };
            return self.set(word, value, &Support::default(), false);
        }
        let inputs = sass.words[word].alternatives().into_iter();
        let earlier: SmallVec<[SassWord; 4]> = inputs.filter(|it| *it < word).take(16).collect();
        let support = self.trace.support(None, &earlier);
        if let Some(found) = self.find_phi(word, &earlier).or_else(|| self.past_slow_path(&earlier))
        {
            return self.accept(word, &earlier, &found, &support);
        }
        let own = match sass.join(word, |input| self.trace.value(input)) {
            Some(own) if !self.is_of_shorter_loops(own) => own,
            _ => unique(word),
        };
        if self.is_new(own, &earlier) && values.find(Key::Value(own)).is_some() {
            // It is a value inside a sequence.
            return self.set(word, own, &support, true);
        }
        self.trace.words[word] = WordState { support, is_tentative: true, ..WordState::default() };
        if self.offer_phis(word) {
            self.trace.words[word].offer(own);
        } else {
            self.offer_inputs(word, &earlier, own);
        }
    }

    fn accept(&mut self, word: SassWord, earlier: &[SassWord], found: &Found, support: &Support) {
        let Sides { ptx, sass, values, .. } = self.sides;
        let is_loop = matches!(sass.words[word], Word::Phi { is_loop: true, .. });
        let is_guess = |(input, index): &(SassWord, usize)| *index > 0 && earlier.contains(input);
        // With its inputs read in another way, it may be the phi of another copy of the code.
        let mut in_other_copies = SmallVec::new();
        if !is_loop && found.assignment.iter().any(is_guess) {
            let place = ptx.step_near(values.words(found.class)[0]);
            in_other_copies = self.guess_phis(word).words;
            in_other_copies.retain(|phi| ptx.step_near(*phi) != place);
        }
        self.confirm(&found.assignment);
        self.set(word, found.value, support, true);
        self.credit(word, found.class);
        if is_loop {
            self.offer_phis(word);
            self.prefer_expected_loop(word);
        }
        for phi in in_other_copies {
            self.trace.words[word].offer(values.fingerprints[phi]);
        }
    }

    /// Loops that start from equal values have equal fingerprints, and a loop that goes on from
    /// another may seem to start as that one does.
    fn prefer_expected_loop(&mut self, word: SassWord) {
        let values = self.sides.values;
        let is_expected = |value: &Fingerprint| {
            let words = values.first_trip(*value).map_or(&[][..], |class| values.words(class));
            words.iter().take(64).any(|phi| self.guesser.is_in_expected_loop(*phi) == Some(true))
        };
        let state = &mut self.trace.words[word];
        if let Some(index @ 1..) = state.candidates.iter().position(is_expected) {
            state.candidates[..=index].rotate_right(1);
            state.class = None;
        }
    }

    fn is_of_shorter_loops(&self, value: Fingerprint) -> bool {
        let values = self.sides.values;
        values.first_trip(value).is_some_and(|class| {
            values.words(class).iter().all(|phi| self.guesser.is_of_shorter_loop(*phi))
        })
    }

    fn is_new(&self, value: Fingerprint, inputs: &[SassWord]) -> bool {
        inputs.iter().all(|input| !self.trace.words[*input].candidates.contains(&value))
    }

    fn find_phi(&self, word: SassWord, earlier: &[SassWord]) -> Option<Found> {
        let Sides { sass, values, .. } = self.sides;
        let mut deciding = SmallVec::<[SassWord; 4]>::from_slice(earlier);
        if let Word::Guarded { guard, .. } = sass.words[word] {
            deciding.push(guard.word);
        }
        for assignment in self.trace.assignments(&deciding) {
            if let Some(value) = sass.join(word, |input| self.trace.assigned(input, &assignment))
                && self.is_new(value, earlier)
                && let Some(class) = values.first_trip(value)
                && !self.is_of_shorter_loops(value)
            {
                return Some(Found { value, class, assignment });
            }
        }
        None
    }

    /// Where a sequence's result meets what its slow path returns, both are that result.
    fn past_slow_path(&self, inputs: &[SassWord]) -> Option<Found> {
        let Sides { ptx, values, sass, .. } = self.sides;
        let is_returned = |word| sass.producer(word).is_some_and(|it| sass.kind(it) == Kind::Call);
        let fast = match *inputs {
            [fast, slow] | [slow, fast] if is_returned(slow) => fast,
            _ => return None,
        };
        let class = self.trace.words[fast].class?;
        if !values.steps(class).iter().any(|step| ptx.kind(*step) == Kind::Divide) {
            return None;
        }
        Some(Found { value: self.trace.value(fast), class, assignment: Assignment::new() })
    }

    /// The PTX may have no phi here: the paths may belong to one instruction's sequence, and then
    /// the word is what one of its inputs is.
    fn offer_inputs(&mut self, word: SassWord, inputs: &[SassWord], own: Fingerprint) {
        let Sides { sass, values, .. } = self.sides;
        let candidates = inputs.iter().flat_map(|input| &self.trace.words[*input].candidates);
        let known = candidates.filter_map(|value| Some((*value, values.first_trip(*value)?)));
        let known: SmallVec<[_; 4]> = known.take(4).collect();
        let state = &mut self.trace.words[word];
        for &(value, _) in known.iter().take(3) {
            state.offer(value);
        }
        state.offer(own);
        // A guarded write is one of a sequence's corrections.
        if matches!(sass.words[word], Word::Guarded { .. })
            && let Some(&(value, _)) =
                known.iter().find(|(_, class)| state.support.role(*class) == Some(Role::Assumed))
        {
            state.prefer(value);
        }
    }

    /// Returns whether a PTX phi has all of the word's inputs.
    fn offer_phis(&mut self, word: SassWord) -> bool {
        let guesses = self.guess_phis(word);
        for phi in guesses.words {
            self.trace.words[word].offer(self.sides.values.fingerprints[phi]);
        }
        guesses.is_complete
    }

    fn guess_phis(&self, word: SassWord) -> PhiGuesses {
        let Sides { sass, values, .. } = self.sides;
        let classes = |trace: &Trace, input: SassWord| -> Classes {
            trace.words[input].candidates.iter().filter_map(|it| values.first_trip(*it)).collect()
        };
        let mut inputs = SmallVec::<[Classes; 4]>::new();
        for input in sass.words[word].alternatives().into_iter().take(16) {
            if input < word {
                inputs.push(classes(&self.trace, input));
            } else if let Some(hints) = &self.hints {
                // Only an earlier round knows what comes back around the loop.
                inputs.push(classes(hints.trace, input));
            }
        }
        self.guesser.phis(word, &inputs)
    }
}
