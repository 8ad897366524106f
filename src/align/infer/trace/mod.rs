//! Stage 3: runs the SASS and looks up each result among the PTX's values.
//!
//! One unknown word would spoil all that follows it. So a word that is not found gets a few
//! candidates, the PTX values that it may be, and the first later step that is found confirms one.

mod evidence;
mod expected;
mod guess;
mod hidden_constants;
mod lookup;
mod offers;
mod phis;
mod roles;
mod solve;
mod wanted;

use typed_index_collections::TiVec;

use super::choose::Origins;
use super::ids::{ClassId, PtxStep, SassStep, SassWord, table_like};
use super::program::{Node, sample, unique};
use super::sides::Sides;
use super::values::Key;
use crate::align::fingerprint::{Effect, Fingerprint};
use crate::align::kind::{Affinity, Kind};
use crate::isa::Space;
use crate::isa::semantics::Domain;
use evidence::{Assignment, Support, WordState};
pub(super) use evidence::{Evidence, Trace};
pub(crate) use expected::Expected;
use guess::Guesser;
use hidden_constants::HiddenConstants;
use lookup::{Lookup, Strength, Trial};

/// What an earlier round found.
pub(super) struct Hints<'a> {
    pub trace: &'a Trace,
    pub origins: &'a Origins,
}

struct Tracer<'a> {
    sides: Sides<'a>,
    hints: Option<Hints<'a>>,
    trace: Trace,
    guesser: Guesser<'a>,
    hidden_constants: HiddenConstants,
    /// For each PTX matrix product, how many SASS steps have been taken for a run of its results.
    runs_taken: TiVec<PtxStep, u8>,
}

pub(super) fn trace<'a>(
    sides: Sides<'a>,
    expected: &'a Expected,
    hints: Option<Hints<'a>>,
) -> Trace {
    let mut tracer = Tracer {
        sides,
        hints,
        trace: Trace::empty(sides.sass),
        guesser: Guesser::new(sides, expected),
        hidden_constants: HiddenConstants::default(),
        runs_taken: table_like(&sides.ptx.steps, 0),
    };
    for (id, block) in sides.sass.blocks.iter_enumerated() {
        tracer.guesser.enter(id);
        for &node in &sides.sass.nodes[block.nodes.clone()] {
            match node {
                Node::Step(step) if sides.sass.is_copy(step) => {
                    tracer.trace.steps[step].is_given = true;
                }
                Node::Step(step) => tracer.step(step),
                Node::Word(word) => tracer.word(word),
            }
        }
    }
    tracer.trace
}

impl Tracer<'_> {
    fn step(&mut self, step: SassStep) {
        let Sides { ptx, sass, values, .. } = self.sides;
        let kind = sass.kind(step);
        let operands = sample(sass.operands(step));
        self.guesser.pass(step);
        let (mut trial, mut shape) = self.look_up(step, &operands);
        if !trial.strength.is_distinctive() && kind.is_arithmetic() && self.solve(step, &operands) {
            (trial, shape) = self.look_up(step, &operands);
        }
        let is_tentative = !trial.strength.is_distinctive() && kind.is_anchored()
            || operands.iter().any(|word| self.trace.words[*word].is_tentative)
                && self.telling_operand(&operands).is_none();
        let is_guessed = |word: &SassWord| self.trace.words[*word].is_guessed;
        let rests_on_guess =
            trial.assignment.iter().any(|(_, index)| *index > 0) || operands.iter().any(is_guessed);
        let Trial { effect, strength, value, .. } = &trial;
        let mut evidence = Evidence {
            value: *value,
            is_distinctive: strength.is_distinctive(),
            address: trial.address,
            shape,
            is_ambiguous: trial.is_ambiguous,
            rests_on_guess,
            is_tentative,
            is_given: kind == Kind::Copy
                || matches!(kind, Kind::Constant | Kind::PredicateLogic) && operands.is_empty(),
            ..Evidence::default()
        };
        let is_part = value.is_some_and(|class| values.is_part(class));
        if let Some(class) = evidence.equal_value() {
            self.confirm(&trial.assignment);
            if sass.steps[step].outputs.is_empty() || !is_part {
                self.guesser.saw(class);
            }
        }

        let states = || operands.iter().map(|word| &self.trace.words[*word]);
        let is_blind = effect.operands.has_hidden || states().any(|state| state.is_hidden);
        let is_computed = !is_blind && states().all(|state| state.is_computed);
        // The descriptor of a global access is hidden, and no part of its address.
        let is_access = effect.address.is_some();
        let is_certain = !effect.operands.has_hidden
            && states().all(|state| state.is_certain || is_access && state.is_hidden);
        evidence.is_certain = is_certain && !rests_on_guess;
        // What lies behind a PTX value is of no more use.
        let mut support = Support::default();
        if !evidence.is_distinctive || is_part {
            let constant = effect.operands.first_constant.and_then(|it| values.first_trip(it));
            support = self.trace.support(constant, &operands);
        }
        let is_known = evidence.is_distinctive || is_computed && kind.is_pure();
        for word in sass.outputs(step) {
            match sass.output(effect, word) {
                Some(value) => {
                    self.set(word, value, &support, is_known);
                    self.trace.words[word].is_certain = is_certain;
                    self.trace.words[word].is_guessed = rests_on_guess || self.guesses_layout(step);
                }
                None => self.set(word, unique(word), &support, false),
            }
            self.trace.words[word].is_tentative = is_tentative;
            self.trace.words[word].is_hidden = evidence.is_given && is_blind;
        }

        // A constant that the PTX does not have is an operand, such as the state for `mbarrier.init`.
        let is_arithmetic =
            |class| values.steps(class).iter().take(8).any(|it| ptx.kind(*it).is_arithmetic());
        let is_constant = |word| self.trace.value(word).constant().is_some();
        evidence.is_given |= kind.is_pure()
            && is_computed
            && !(value.is_some_and(is_arithmetic) && self.is_read_by_arithmetic(step))
            && effect.is_modelled()
            && operands.iter().copied().chain(sass.outputs(step)).all(is_constant);
        let computes = kind.is_pure() || matches!(kind, Kind::Shuffle(_) | Kind::Vote);
        let is_missed = *strength <= Strength::Repeat && value.is_none();
        evidence.is_partial = is_missed && is_computed && computes && effect.is_modelled();
        if matches!(kind, Kind::Store(_)) {
            let marks = effect.marks.iter();
            evidence.merged_stores = marks.filter_map(|it| values.find(Key::Value(*it))).collect();
        }
        if !evidence.is_distinctive && !evidence.is_given {
            evidence.guesses = self.guesser.steps(step, &support, &evidence);
            if value.is_none() && *strength != Strength::Repeat {
                self.offer_guesses(step, &evidence, is_blind);
                evidence.sequence = self.assume_sequence(step, &support);
            }
        }
        if kind == Kind::Tensor {
            self.take_run(&evidence);
        }
        self.trace.steps[step] = evidence;
        self.guesser.pass(step);
    }

    /// Whether a step loads from a variable whose place ptxas is only assumed to have kept. If it
    /// has not, the load finds another one's value.
    fn guesses_layout(&self, step: SassStep) -> bool {
        match self.sides.sass.kind(step) {
            Kind::Load(Space::Local) => true,
            Kind::Load(Space::Shared) => self.sides.sass.symbols.shared_variables > 1,
            _ => false,
        }
    }

    fn is_read_by_arithmetic(&self, step: SassStep) -> bool {
        let Sides { sass, edges, .. } = self.sides;
        edges.consumers[step].iter().any(|edge| sass.kind(edge.step) != Kind::MemoryBarrier)
    }

    /// The best run of a step, and the PTX steps whose value it misses by a constant.
    fn look_up(&mut self, step: SassStep, operands: &[SassWord]) -> (Trial, Option<ClassId>) {
        let kind = self.sides.sass.kind(step);
        let lookup = Lookup { sides: self.sides, trace: &self.trace, step, operands, hidden: None };
        let mut trial = lookup.best_trial();
        if let Some(slot) = trial.effect.operands.hidden_constant
            && kind.is_arithmetic()
            && let Some(revealed) = self.hidden_constants.reveal(lookup, slot, &self.guesser)
        {
            trial = revealed;
        }
        if trial.address.is_none() {
            trial.address = lookup.fragment(&trial.effect);
        }
        let mut shape = None;
        if !trial.strength.is_distinctive()
            && let Some(value) = self.address_or_result(step, &trial.effect)
        {
            shape = lookup.class(Key::Shape(value.shape()), Affinity::Plausible);
        }
        (trial, shape)
    }

    fn address_or_result(&self, step: SassStep, effect: &Effect) -> Option<Fingerprint> {
        if effect.address.is_some() {
            return effect.address;
        }
        let sass = self.sides.sass;
        let result = sass.output(effect, sass.outputs(step).find(|word| !sass.is_flag(*word))?)?;
        if result.is_distinctive() { Some(result) } else { None }
    }

    fn set(&mut self, word: SassWord, value: Fingerprint, support: &Support, is_computed: bool) {
        let values = self.sides.values;
        let value = values.canonical(value);
        let mut state = WordState {
            class: values.first_trip(value),
            support: support.clone(),
            is_computed,
            ..WordState::default()
        };
        state.offer(value);
        // A result whose lower half is a 16-bit PTX value can be read as that value.
        let half = value.extend(16, false);
        if state.class.is_none() && half.is_distinctive() && values.find(Key::Half(half)).is_some()
        {
            state.class = values.first_trip(half);
            state.offer(half);
        }
        self.trace.words[word] = state;
    }

    /// A step was found with its operands read in this way, so that is what they are.
    fn confirm(&mut self, assignment: &Assignment) {
        for &(word, index) in assignment {
            if self.confirm_candidate(word, index) {
                continue;
            }
            // The producer's own result was right, so its operands were read rightly too.
            if let Some(step) = self.sides.sass.producer(word) {
                self.trace.steps[step].sequence = None;
                self.trace.steps[step].is_partial = true;
                for operand in self.sides.sass.operands(step).take(4) {
                    self.confirm_candidate(operand, 0);
                }
            }
        }
    }

    /// Returns whether the word is a PTX value.
    fn confirm_candidate(&mut self, word: SassWord, index: usize) -> bool {
        let state = &mut self.trace.words[word];
        if state.class.is_some() {
            return true;
        }
        state.candidates[..=index].rotate_right(1);
        state.is_guessed |= index > 0;
        let Some(class) = self.sides.values.first_trip(state.candidates[0]) else { return false };
        state.class = Some(class);
        state.is_computed = true;
        self.credit(word, class);
        true
    }

    /// Tells the steps behind a word which PTX value they make. If one of them made it already,
    /// the others only pass it on, unless they are the corrections at the end of a sequence.
    fn credit(&mut self, word: SassWord, class: ClassId) {
        let Sides { ptx, values, sass, .. } = self.sides;
        self.guesser.saw(class);
        let Some(&origin) = values.steps(class).first() else { return };
        let producers = sass.producers(word);
        let is_made = producers.iter().any(|step| self.trace.steps[*step].value == Some(class));
        if is_made && !ptx.kind(origin).expands() {
            return;
        }
        for producer in producers {
            let evidence = &mut self.trace.steps[producer];
            if !evidence.is_distinctive {
                evidence.confirmed.get_or_insert(class);
            }
        }
    }
}
