//! What running the SASS finds out about its steps and words.

use smallvec::SmallVec;
use typed_index_collections::TiVec;

use crate::align::fingerprint::Fingerprint;
use crate::align::infer::ids::{ClassId, PtxStep, Sass, SassStep, SassWord, table_like};
use crate::align::infer::program::Program;
use crate::align::kind::Kind;
use crate::isa::semantics::Domain;

const MOST_CANDIDATES: usize = 5;
const MOST_SUPPORT: usize = 6;
const MOST_DOUBTFUL_WORDS: usize = 6;
const MOST_TRIALS: usize = 16;

/// What the values say about one SASS step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// The PTX steps with the same result, or with the same mark.
    pub value: Option<ClassId>,
    /// The value is too particular to be equal by chance.
    pub is_distinctive: bool,
    /// What a later step showed its result to be.
    pub confirmed: Option<ClassId>,
    /// The result of the division or other long sequence that it seems to be part of.
    pub sequence: Option<ClassId>,
    /// The stores that a wide one stands for.
    pub merged_stores: SmallVec<[ClassId; 1]>,
    pub address: Option<ClassId>,
    pub shape: Option<ClassId>,
    /// Steps computed from the same values, best first.
    pub guesses: SmallVec<[PtxStep; 4]>,
    /// Its operands are known and its result is no PTX value, so it is part of a longer sequence.
    pub is_partial: bool,
    /// Another value for its hidden constant would have made it another PTX step.
    pub is_ambiguous: bool,
    /// All its operands follow from the inputs, with no phi or guess on the way.
    pub is_certain: bool,
    /// It was found with a guess for an operand, or for a word behind one.
    pub rests_on_guess: bool,
    /// Its operands come from a guess that nothing had put to the test.
    pub is_tentative: bool,
    /// It computes nothing: its result is a copy, a constant or a parameter.
    pub is_given: bool,
}

impl Evidence {
    /// The PTX steps that compute what it does, where that can be no accident.
    pub(crate) fn equal_value(&self) -> Option<ClassId> {
        if self.is_distinctive { self.value } else { None }
    }

    /// Whether its value or its address is one of the PTX's.
    pub(crate) fn is_matched(&self) -> bool {
        self.is_distinctive || self.address.is_some()
    }
}

/// How a known value lies behind a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Operand,
    Earlier,
    /// The result of the sequence that an operand is taken to end.
    Assumed,
}

/// The nearest known values behind a word.
#[derive(Clone, Debug, Default)]
pub(crate) struct Support(pub SmallVec<[(ClassId, Role); 4]>);

impl Support {
    fn add(&mut self, class: ClassId, role: Role) {
        if self.0.len() < MOST_SUPPORT && self.role(class).is_none() {
            self.0.push((class, role));
        }
    }

    pub(crate) fn assume(&mut self, class: ClassId) {
        self.0.retain(|(known, _)| *known != class);
        self.0.insert(0, (class, Role::Assumed));
    }

    pub(crate) fn role(&self, class: ClassId) -> Option<Role> {
        self.0.iter().find(|(known, _)| *known == class).map(|(_, role)| *role)
    }

    pub(crate) fn classes(&self) -> impl Iterator<Item = ClassId> {
        self.0.iter().map(|(class, _)| *class)
    }
}

/// What one SASS word may be.
#[derive(Clone, Debug, Default)]
pub(crate) struct WordState {
    /// The likeliest first.
    pub candidates: SmallVec<[Fingerprint; 1]>,
    /// The PTX value that it has been shown to be.
    pub class: Option<ClassId>,
    pub support: Support,
    /// It follows from known values by modelled steps alone.
    pub is_computed: bool,
    /// It follows from the program's inputs by modelled steps, with no phi on the way.
    pub is_certain: bool,
    /// It, or a word behind it, was taken for a PTX value that its own fingerprint is not.
    pub is_guessed: bool,
    /// It comes from a guess that nothing has put to the test yet.
    pub is_tentative: bool,
    /// It is a constant whose value the listing does not show.
    pub is_hidden: bool,
}

impl WordState {
    pub(crate) fn offer(&mut self, value: Fingerprint) {
        if self.candidates.len() < MOST_CANDIDATES && !self.candidates.contains(&value) {
            self.candidates.push(value);
        }
    }

    pub(crate) fn prefer(&mut self, value: Fingerprint) {
        self.candidates.retain(|known| *known != value);
        self.candidates.insert(0, value);
        self.candidates.truncate(MOST_CANDIDATES);
    }
}

/// Which candidate each doubtful word is given in one trial. Any other word has its first.
pub(super) type Assignment = SmallVec<[(SassWord, usize); 4]>;

pub(crate) struct Trace {
    pub steps: TiVec<SassStep, Evidence>,
    pub words: TiVec<SassWord, WordState>,
}

impl Trace {
    pub(crate) fn empty(sass: &Program<Sass>) -> Self {
        Trace {
            steps: table_like(&sass.steps, Evidence::default()),
            words: table_like(&sass.words, WordState::default()),
        }
    }

    /// How many steps do work that no value accounts for.
    pub(crate) fn unexplained(&self, sass: &Program<Sass>) -> usize {
        let mut count = 0;
        for (evidence, step) in self.steps.iter().zip(&sass.steps) {
            let Evidence { value, address, confirmed, sequence, is_given, .. } = *evidence;
            let does_work = !is_given && !step.outputs.is_empty() && step.kind != Kind::Reconverge;
            if does_work && value.or(address).or(confirmed).or(sequence).is_none() {
                count += 1;
            }
        }
        count
    }

    /// The likeliest fingerprint of a word.
    pub(crate) fn value(&self, word: SassWord) -> Fingerprint {
        self.words[word].candidates.first().copied().unwrap_or_default()
    }

    pub(crate) fn assigned(&self, word: SassWord, assignment: &Assignment) -> Fingerprint {
        match assignment.iter().find(|(doubtful, _)| *doubtful == word) {
            Some(&(_, index)) => self.words[word].candidates[index],
            None => self.value(word),
        }
    }

    /// The ways to read some words. The same place in each list comes first, since the two words
    /// of a pair are offered together. Other combinations follow.
    pub(crate) fn assignments(
        &self,
        words: &[SassWord],
    ) -> impl Iterator<Item = Assignment> + use<> {
        let mut counts = SmallVec::<[(SassWord, usize); 4]>::new();
        for &word in words {
            let count = self.words[word].candidates.len();
            if count > 1 && counts.len() < MOST_DOUBTFUL_WORDS && !counts.contains(&(word, count)) {
                counts.push((word, count));
            }
        }
        let aligned = match counts.iter().map(|(_, count)| *count).max() {
            Some(longest) if counts.len() > 1 => longest,
            _ => 1,
        };
        let combinations: usize = counts.iter().map(|(_, count)| count).product();
        (0..(aligned + combinations - 1).min(MOST_TRIALS)).map(move |trial| {
            if trial < aligned {
                return counts.iter().map(|&(word, count)| (word, trial.min(count - 1))).collect();
            }
            // The digits of the combination's number, each in the base of its word's count.
            let mut number = trial - aligned + 1;
            let mut assignment = Assignment::new();
            for &(word, count) in &counts {
                assignment.push((word, number % count));
                number /= count;
            }
            assignment
        })
    }

    /// The known values behind some operands, and behind a constant that is read with them.
    pub(crate) fn support(&self, constant: Option<ClassId>, operands: &[SassWord]) -> Support {
        let mut support = Support::default();
        if let Some(class) = constant {
            support.add(class, Role::Operand);
        }
        for &word in operands {
            if let Some(class) = self.words[word].class
                && self.value(word).constant().is_none()
            {
                support.add(class, Role::Operand);
            }
        }
        // Taking turns keeps the newest values of each operand.
        for turn in 0..MOST_SUPPORT {
            for state in operands.iter().map(|word| &self.words[*word]) {
                if state.class.is_none()
                    && let Some(&(class, role)) = state.support.0.get(turn)
                {
                    support.add(class, if role == Role::Assumed { role } else { Role::Earlier });
                }
            }
        }
        support
    }
}
