//! Stage 3: runs the SASS and looks up each result among the PTX's values.
//!
//! One unknown word would spoil all that follows it. So a word that is not found gets a few
//! readings, the PTX values that it may be, and the first later step that is found confirms one.

use smallvec::SmallVec;

use super::guess::{Support, guess_merges, guess_steps};
use super::nearby::{Nearby, spread};
use super::program::{Node, Program, StepId, Word, WordId, unique};
use super::values::{ClassId, Key, merged};
use crate::isa::meaning::{Affinity, Effect, Kind, Named, Print, argument_word};

const MOST_READINGS: usize = 5;
const MOST_TRIALS: usize = 24;

/// What the values say about one SASS step.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The PTX steps with the same result, or with the same mark.
    pub value: Option<ClassId>,
    /// The value is too particular to be equal by chance.
    pub is_telling: bool,
    /// What a later step showed its result to be.
    pub confirmed: Option<ClassId>,
    pub address: Option<ClassId>,
    pub shape: Option<ClassId>,
    /// Steps computed from the same values, best first.
    pub guesses: SmallVec<[StepId; 4]>,
    /// Its operands are known and its result is no PTX value, so it is part of a longer sequence.
    pub is_partial: bool,
    /// Its result is a constant or a parameter.
    pub is_given: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The likeliest first.
    prints: SmallVec<[Print; 1]>,
    /// The PTX value that it has been shown to be.
    pub class: Option<ClassId>,
    /// The nearest known values that it is computed from.
    support: Support,
    /// It follows from known values by modelled steps alone.
    is_computed: bool,
}

pub struct Trace {
    pub steps: Vec<Evidence>,
    pub words: Vec<Reading>,
}

impl Trace {
    pub fn print(&self, word: WordId) -> Print {
        self.words[word].prints.first().copied().unwrap_or_default()
    }
}

/// What an earlier round found.
pub struct Hints<'a> {
    pub trace: &'a Trace,
    pub labels: &'a [Option<StepId>],
}

struct Tracer<'a> {
    sass: &'a Program<'a>,
    nearby: &'a Nearby<'a>,
    hints: Option<Hints<'a>>,
    trace: Trace,
    /// The PTX step that the SASS was last known to be at.
    place: StepId,
}

pub fn trace(sass: &Program, nearby: &Nearby, hints: Option<Hints>) -> Trace {
    let trace = Trace {
        steps: vec![Evidence::default(); sass.steps.len()],
        words: vec![Reading::default(); sass.words.len()],
    };
    let mut tracer = Tracer { sass, nearby, hints, trace, place: 0 };
    for &node in &sass.nodes {
        match node {
            Node::Step(step) => tracer.step(step),
            Node::Word(word) => tracer.word(word),
        }
    }
    tracer.trace
}

/// Which reading each doubtful word is given in one trial.
type Choice = SmallVec<[(WordId, usize); 4]>;

impl Tracer<'_> {
    fn print(&self, word: WordId, choice: &Choice) -> Print {
        let chosen = choice
            .iter()
            .find(|(doubtful, _)| *doubtful == word)
            .map_or(0, |(_, reading)| *reading);
        self.trace.words[word].prints.get(chosen).copied().unwrap_or_default()
    }

    /// The first readings, then the same place in each list (for pairs), then every combination.
    fn choices<Words: Iterator<Item = WordId>>(
        &self,
        words: Words,
    ) -> impl Iterator<Item = Choice> + use<Words> {
        let mut doubtful: SmallVec<[(WordId, usize); 4]> = SmallVec::new();
        for word in words {
            let entry = (word, self.trace.words[word].prints.len());
            doubtful.extend(
                (entry.1 > 1 && doubtful.len() < 6 && !doubtful.contains(&entry)).then_some(entry),
            );
        }
        let longest = doubtful
            .iter()
            .map(|(_, count)| *count)
            .max()
            .filter(|_| doubtful.len() > 1)
            .unwrap_or(1);
        let combinations: usize = doubtful.iter().map(|(_, count)| count).product();
        (0..(longest + combinations - 1).min(MOST_TRIALS)).map(move |trial| {
            let mut rest = (trial + 1).saturating_sub(longest);
            let reading = |&(word, count): &(WordId, usize)| {
                let digit = rest % count;
                rest /= count;
                (word, if trial < longest { trial.min(count - 1) } else { digit })
            };
            doubtful.iter().map(reading).collect()
        })
    }

    fn confirm(&mut self, choice: &Choice) {
        for &(word, chosen) in choice {
            let reading = &mut self.trace.words[word];
            reading.prints[..=chosen].rotate_right(1);
            let Some(class) = self.nearby.values.first_trip(reading.prints[0]) else { continue };
            (reading.class, reading.is_computed) = (Some(class), true);
            if !self.nearby.values.classes[class].steps.is_empty() {
                for origin in self.sass.origins(word) {
                    let evidence = &mut self.trace.steps[origin];
                    evidence.confirmed = evidence.confirmed.or(Some(class)).filter(|_| !evidence.is_telling);
                }
            }
        }
    }

    fn support(&self, words: impl Iterator<Item = WordId>) -> Support {
        let readings: SmallVec<[&Reading; 8]> = words.map(|word| &self.trace.words[word]).collect();
        let mut support = Support::default();
        for reading in readings.iter().filter(|reading| {
            reading.prints.first().is_some_and(|print| print.constant().is_none())
        }) {
            support.add(reading.class, true);
        }
        for reading in readings.iter().filter(|reading| reading.class.is_none()) {
            reading.support.classes().for_each(|class| support.add(Some(class), false));
        }
        support
    }

    fn settle(&mut self, word: WordId, print: Print, support: &Support, is_computed: bool) {
        let class = self.nearby.values.first_trip(print);
        let prints = SmallVec::from_buf([print]);
        self.trace.words[word] = Reading { prints, class, support: support.clone(), is_computed };
    }

    fn offer(&mut self, word: WordId, print: Print) {
        let prints = &mut self.trace.words[word].prints;
        prints.extend((prints.len() < MOST_READINGS && !prints.contains(&print)).then_some(print));
    }

    /// The class of a key, if a step in it could have become one of this kind.
    fn lookup(&self, key: Key, kind: Kind, least: Affinity) -> Option<ClassId> {
        let class = self.nearby.values.find(key)?;
        let mut steps = self.nearby.values.classes[class].steps.iter().take(64);
        steps.any(|step| kind.affinity(self.nearby.ptx.steps[*step].kind) >= least).then_some(class)
    }

    /// The class of the most telling result or mark that the PTX has too.
    fn find(&self, step: StepId, effect: &Effect, choice: &Choice) -> Option<(ClassId, bool)> {
        let (sass, kind) = (self.sass, self.sass.steps[step].kind);
        let outputs = |flags| sass.steps[step].outputs.clone().take(4).filter(move |word| sass.is_flag(*word) == flags);
        let results = outputs(false).chain(outputs(true)).filter_map(|word| sass.output(effect, word));
        let found = |print: Print| {
            let half = print.extend(16, false);
            let whole = self.lookup(Key::Value(print), kind, Affinity::Helper).map(|class| (class, print));
            let (class, print) = whole.or_else(|| Some((self.lookup(Key::Half(half), kind, Affinity::Helper)?, half)))?;
            // A step that hands an operand on says nothing by finding it.
            let repeats = |word| [print, !print].contains(&self.print(word, choice)) || half == self.print(word, choice);
            let is_own = !sass.operands(step).take(6).any(repeats) || self.repeats_too(class, kind);
            Some((class, print.is_telling() && is_own))
        };
        let mut all = effect.marks.iter().copied().chain(results).filter_map(found);
        let first = all.next()?;
        Some(if first.1 { first } else { all.find(|(_, is_telling)| *is_telling).unwrap_or(first) })
    }

    /// Whether a PTX step of this kind also hands on a value of the class, as `not` and `cvt.sat` do.
    fn repeats_too(&self, class: ClassId, kind: Kind) -> bool {
        let (ptx, values) = (self.nearby.ptx, self.nearby.values);
        let members = &values.classes[class];
        members.steps.iter().take(16).any(|step| {
            let theirs = ptx.steps[*step].kind;
            (theirs == kind || (kind, theirs) == (Kind::RealAdd, Kind::Convert))
                && kind != Kind::Add
                && ptx.operands(*step).any(|word| members.words.iter().take(16).any(|member| *member == word))
        })
    }

    fn step(&mut self, step: StepId) {
        let (sass, kind) = (self.sass, self.sass.steps[step].kind);
        let mut trials = self.choices(spread(sass.operands(step)));
        let first = trials.next().unwrap_or_default();
        let mut effect = sass.run(step, |word| self.print(word, &first));
        let mut found = self.find(step, &effect, &first);
        let mut address = self.address(kind, &effect);
        let mut chosen = first;
        let is_modelled =
            !effect.results.is_empty() || effect.address.is_some() || !effect.marks.is_empty();
        for choice in trials.filter(|_| is_modelled) {
            if found.is_some_and(|(_, is_telling)| is_telling) {
                break;
            }
            let other = sass.run(step, |word| self.print(word, &choice));
            let (other_found, other_address) =
                (self.find(step, &other, &choice), self.address(kind, &other));
            if other_found.is_some_and(|(_, is_telling)| is_telling)
                || address.is_none() && other_address.is_some()
            {
                (effect, found, address, chosen) = (other, other_found, other_address, choice);
            }
        }
        let is_telling = found.is_some_and(|(_, is_telling)| is_telling);
        if is_telling {
            self.confirm(&chosen);
        }
        let support = self.support(spread(sass.operands(step)));
        let is_computed =
            !effect.is_blind && sass.operands(step).all(|word| self.trace.words[word].is_computed);
        let outputs = sass.steps[step].outputs.clone();
        for word in outputs.clone() {
            let print = sass.output(&effect, word);
            
            let is_known = print.is_some() && (is_telling || is_computed && kind.is_pure());
            self.settle(word, print.unwrap_or_else(|| unique(word, "sass")), &support, is_known);
            self.trim(word);
        }
        if let Some(&[only]) = found.filter(|_| is_telling).map(|(class, _)| &self.nearby.values.classes[class].steps[..]) {
            self.place = only;
        }
        let repeats = |word| sass.operands(step).take(6).any(|input| {
            let (ours, theirs) = (self.trace.print(word), self.trace.print(input));
            ours.is_telling() && (ours == !theirs || ours.extend(16, false) == theirs.extend(16, false))
        });
        let is_unfound = found.is_none() || !is_telling && outputs.clone().take(2).any(repeats);
        let result =
            outputs.clone().find(|word| !sass.is_flag(*word)).map(|word| self.trace.print(word));
        let shaped = effect.address.or(result.filter(|print| kind.is_pure() && print.is_telling()));
        let mut evidence = Evidence {
            value: found.map(|(class, _)| class),
            is_telling,
            address,
            shape: shaped.and_then(|print| {
                self.lookup(Key::Shape(print.shape()), kind, Affinity::Plausible)
            }),
            guesses: SmallVec::new(),
            confirmed: None,
 is_partial: is_unfound && is_computed && is_modelled && (kind.is_pure() || matches!(kind, Kind::Shuffle | Kind::Vote)),
            is_given: matches!(kind, Kind::Copy | Kind::Constant)
                && !(effect.is_blind && kind == Kind::Constant),
        };
        if !is_telling && (kind != Kind::Copy || effect.is_blind) {
            evidence.guesses = guess_steps(self.nearby, kind, &support, &evidence, self.place);
            if found.is_none() {
                self.offer_guesses(step, &evidence, effect.is_blind);
            }
        }
        self.trace.steps[step] = evidence;
    }

    fn address(&self, kind: Kind, effect: &Effect) -> Option<ClassId> {
        self.lookup(Key::Address(effect.address?), kind, Affinity::Same)
    }

    /// Lets a result whose lower half is a 16-bit PTX value be read as that value.
    fn trim(&mut self, word: WordId) {
        let (values, reading) = (self.nearby.values, &mut self.trace.words[word]);
        let half = reading.prints[0].extend(16, false);
        if reading.class.is_none() && half.is_telling() && values.find(Key::Half(half)).is_some() {
            reading.class = values.first_trip(half);
            reading.prints.push(half);
        }
    }

    fn offer_guesses(&mut self, step: StepId, evidence: &Evidence, is_blind: bool) {
        let (ptx, kind) = (self.nearby.ptx, self.sass.steps[step].kind);
        let hint = self.hints.as_ref().and_then(|hints| hints.labels[step]);
        let is_in = |class: Option<ClassId>, guess: &StepId| class.is_some_and(|class| self.nearby.values.classes[class].steps.contains(guess));
        // What is known to be no PTX value can still end a sequence, or be off by a constant.
        let is_possible = |guess: &StepId| {
            let theirs = ptx.steps[*guess].kind;
            kind.affinity(theirs) >= Affinity::Plausible
                && (!evidence.is_partial || theirs.expands() || is_in(evidence.shape, guess) || evidence.guesses.first() == Some(guess) && kind == theirs && !matches!(kind, Kind::Add | Kind::Multiply))
        };
        let offered: SmallVec<[StepId; 5]> = hint.into_iter().chain(evidence.guesses.iter().copied()).filter(is_possible).collect();
        offered.iter().for_each(|guess| self.offer_results(step, *guess));
        // With an operand hidden, the likeliest guess is better than the step's own print.
        if is_blind && offered.first().is_some_and(|guess| kind.affinity(ptx.steps[*guess].kind) == Affinity::Same) {
            for word in self.sass.steps[step].outputs.clone() {
                let reading = &mut self.trace.words[word];
                reading.prints.rotate_left(1);
                reading.class = self.nearby.values.first_trip(reading.prints[0]);
            }
        }
    }

    /// Lets the results of `step` be read as those of a PTX step, or as any run of them.
    fn offer_results(&mut self, step: StepId, guess: StepId) {
        let (sass, ptx) = (self.sass, self.nearby.ptx);
        for flags in [false, true] {
            let outputs = |program: &Program, step: StepId| -> SmallVec<[WordId; 4]> {
                program.steps[step]
                    .outputs
                    .clone()
                    .filter(|word| program.is_flag(*word) == flags)
                    .collect()
            };
            let (ours, theirs) = (outputs(sass, step), outputs(ptx, guess));
            for (place, &word) in ours.iter().enumerate() {
                // A call leaves its result in any of the registers that it writes.
                let (first, stride) =
                    if sass.steps[step].kind == Kind::Call { (0, 1) } else { (place, ours.len()) };
                for &other in theirs.iter().skip(first).step_by(stride).take(MOST_READINGS) {
                    let print = self.nearby.values.prints[other];
                    self.offer(word, print);
                    if flags {
                        self.offer(word, !print);
                    }
                }
            }
        }
    }

    fn word(&mut self, word: WordId) {
        let (source, values) = (&self.sass.words[word], self.nearby.values);
        if let Word::Given(register) = source {
            let argument =
                argument_word(*register).map(|place| Named::Parameter(4 * place).print());
            return self.settle(
                word,
                argument.unwrap_or_else(|| unique(word, "sass")),
                &Support::default(),
                false,
            );
        }
        let earlier: SmallVec<[WordId; 4]> =
            source.choices().into_iter().filter(|input| *input < word).take(16).collect();
        let test = match source {
            Word::Guarded { guard, .. } => Some(guard.0),
            _ => None,
        };
        let print = |choice: &Choice| merged(source, word, |input| self.print(input, choice));
        let own = print(&Choice::new()).unwrap_or_else(|| unique(word, "sass"));
        let is_new = |print: &Print| {
            earlier.iter().all(|input| !self.trace.words[*input].prints.contains(print))
        };
        let found = self.choices(earlier.iter().copied().chain(test)).find_map(|choice| {
            let print = print(&choice)
                .filter(|print| values.first_trip(*print).is_some() && is_new(print))?;
            Some((print, choice))
        });
        let support = self.support(earlier.iter().copied());
        if let Some((print, choice)) = found {
            self.confirm(&choice);
            self.settle(word, print, &support, true);
            if !matches!(source, Word::Merge { is_loop: true, .. }) {
                return;
            }
        } else {
            self.trace.words[word] = Reading { support, ..Reading::default() };
        }

        let classes = |trace: &Trace, input: WordId| -> SmallVec<[ClassId; 4]> {
            trace.words[input].prints.iter().filter_map(|print| values.first_trip(*print)).collect()
        };
        let inputs = source.choices().into_iter().take(16).filter_map(|input| match &self.hints {
            _ if input < word => Some(classes(&self.trace, input)),
            hints => Some(classes(hints.as_ref()?.trace, input)),
        });
        for merge in guess_merges(self.nearby, &inputs.collect::<SmallVec<[_; 4]>>(), self.place) {
            self.offer(word, values.prints[merge]);
        }
        // The PTX may have no merge here: the paths may belong to one instruction's sequence.
        let is_known = |print: &Print| values.first_trip(*print).is_some();
        let inherited = earlier
            .iter()
            .flat_map(|input| self.trace.words[*input].prints.iter().copied().filter(is_known));
        let inherited: SmallVec<[Print; 4]> = inherited.take(MOST_READINGS).collect();
        test.into_iter().for_each(|_| self.offer(word, own));
        inherited.into_iter().chain([own]).for_each(|print| self.offer(word, print));
    }
}
