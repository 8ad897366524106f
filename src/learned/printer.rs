//! All that has been learned from one nvdisasm about one architecture.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::forecast::likely_features;
use super::layout::{Field, Layout, OPCODES, opcode_of};
use super::listing::{Draft, Feature, listing_digest};
use super::relocation::{Spelling, Spellings};
use super::template::Template;
use super::{Questions, WORD_BYTES, Word};
use crate::binary::Code;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Printer {
    /// By opcode.
    pub(super) layouts: Vec<Option<Layout>>,
    /// `None` for a form that no template fits. Its words are asked about one by one.
    pub(super) forms: FxHashMap<Word, Option<Template>>,
    /// `None` for a word that nvdisasm refuses.
    pub(super) words: FxHashMap<Word, Option<Template>>,
    /// Whether a listing with the feature has equalled nvdisasm's.
    audited: FxHashMap<Feature, bool>,
    /// The features of spills that nvdisasm does not mark, as 13.2 marks none.
    unmarked_spills: FxHashSet<Feature>,
    /// For each feature that is a relocation, how its operand is printed.
    spellings: Spellings,
    /// A listing has differed although all in it was confirmed, so nothing more is printed.
    is_discredited: bool,
}

impl Default for Printer {
    fn default() -> Self {
        let (forms, words, audited, unmarked_spills, spellings) = Default::default();
        let layouts = vec![None; OPCODES];
        Printer {
            layouts,
            forms,
            words,
            audited,
            unmarked_spills,
            spellings,
            is_discredited: false,
        }
    }
}

/// Whether a function can be printed.
pub(crate) enum Readiness {
    Ready,
    /// It may be, once some questions about its words are answered.
    NotYet,
    /// It may be, once an audit has passed.
    Unaudited(Unaudited),
    /// Only nvdisasm can print it.
    Never,
}

/// All that is needed of a function whose words are known, so that its code is not read again.
pub(crate) struct Unaudited {
    features: Vec<Feature>,
    instructions: usize,
}

/// An instruction whose form is confirmed.
pub(super) struct Known<'a> {
    pub word: Word,
    pub fields: &'a [Field],
    pub template: &'a Template,
}

/// What has to be found out about a word before it can be printed.
pub(super) enum Gap {
    Layout,
    Form(Word),
    Word,
    Refused,
}

fn words_of(code: &Code) -> impl Iterator<Item = Word> {
    code.bytes.as_chunks::<WORD_BYTES>().0.iter().map(|bytes| Word::from_le_bytes(*bytes))
}

impl Printer {
    /// The listing that `split_listing` would give, if all that it takes has been confirmed.
    pub(crate) fn print(&self, code: &Code) -> Option<String> {
        let draft = self.draft(code)?;
        let is_trusted = |feature| self.audited.get(feature) == Some(&true);
        if draft.features.iter().all(is_trusted) { Some(self.listing(&draft)) } else { None }
    }

    /// Adds to `questions` what is missing to print a function. `id` is the caller's name for it.
    pub(crate) fn survey(&self, code: &Code, id: usize, questions: &mut Questions) -> Readiness {
        let Some(landmarks) = code.landmarks() else { return Readiness::Never };
        if self.is_discredited {
            return Readiness::Never;
        }
        let count = code.bytes.len() / WORD_BYTES;
        let mut instructions = Vec::with_capacity(count);
        for word in words_of(code) {
            match self.look_up(word) {
                Ok(known) => instructions.push(known),
                Err(Gap::Refused) => return Readiness::Never,
                Err(gap) => questions.add(gap, word),
            }
        }
        if instructions.len() < count {
            if self.audited.is_empty() && !questions.wants_layouts() {
                let is_branch = |&opcode: &usize| {
                    self.layouts[opcode].as_ref().is_some_and(|layout| layout.is_relative)
                };
                let branches = words_of(code).map(opcode_of).filter(is_branch);
                for feature in likely_features(&landmarks, count, branches) {
                    questions.forecast.propose(feature, count, id);
                }
            }
            return Readiness::NotYet;
        }
        let Some(draft) = Draft::new(instructions, landmarks) else { return Readiness::Never };
        self.resurvey(Unaudited { features: draft.features, instructions: count }, id, questions)
    }

    /// As `survey`, for a function that an earlier one has found to wait for an audit.
    pub(crate) fn resurvey(
        &self,
        mut function: Unaudited,
        id: usize,
        questions: &mut Questions,
    ) -> Readiness {
        let has_failed = |feature| self.audited.get(feature) == Some(&false);
        if self.is_discredited || function.features.iter().any(has_failed) {
            return Readiness::Never;
        }
        function.features.retain(|feature| !self.audited.contains_key(feature));
        for &feature in &function.features {
            questions.audits.propose(feature, function.instructions, id);
        }
        if function.features.is_empty() { Readiness::Ready } else { Readiness::Unaudited(function) }
    }

    /// Holds our listings against nvdisasm's, and trusts or distrusts their features.
    pub(crate) fn audit<'a>(&mut self, listings: impl Iterator<Item = (&'a Code, String)>) {
        let mut failures = Vec::new();
        for (code, theirs) in listings {
            self.learn_spellings(code, &theirs);
            let Some(draft) = self.draft(code) else { continue };
            let (theirs, spills) = (listing_digest(&theirs), draft.spill_feature());
            let is_first_spill =
                draft.features.contains(&spills) && !self.audited.contains_key(&spills);
            let is_unmarked =
                is_first_spill && listing_digest(&draft.print(false, &self.spellings)) == theirs;
            if is_unmarked || listing_digest(&self.listing(&draft)) == theirs {
                let features = draft.features;
                if is_unmarked {
                    self.unmarked_spills.insert(spills);
                }
                for feature in features {
                    self.audited.entry(feature).or_insert(true);
                }
            } else {
                failures.push(draft.features);
            }
        }
        for mut suspects in failures {
            suspects.retain(|feature| self.audited.get(feature) != Some(&true));
            self.is_discredited |= suspects.is_empty();
            self.audited.extend(suspects.into_iter().map(|feature| (feature, false)));
        }
    }

    fn learn_spellings(&mut self, code: &Code, listing: &str) {
        for relocated in self.draft(code).map(|draft| draft.relocated).unwrap_or_default() {
            if !self.spellings.contains_key(&relocated.feature)
                && let Some(spelling) = Spelling::read(&relocated, listing)
            {
                self.spellings.insert(relocated.feature, spelling);
            }
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.layouts.iter().all(Option::is_none)
    }

    fn listing(&self, draft: &Draft) -> String {
        draft.print(!self.unmarked_spills.contains(&draft.spill_feature()), &self.spellings)
    }

    fn draft(&self, code: &Code) -> Option<Draft<'_>> {
        if self.is_discredited {
            return None;
        }
        let landmarks = code.landmarks()?;
        let mut instructions = Vec::with_capacity(code.bytes.len() / WORD_BYTES);
        for word in words_of(code) {
            instructions.push(self.look_up(word).ok()?);
        }
        Draft::new(instructions, landmarks)
    }

    #[inline]
    pub(super) fn look_up(&self, word: Word) -> Result<Known<'_>, Gap> {
        let Some(layout) = &self.layouts[opcode_of(word)] else { return Err(Gap::Layout) };
        let form = layout.form_of(word);
        let template = match self.forms.get(&form) {
            Some(Some(template)) => template,
            Some(None) => self.words.get(&word).ok_or(Gap::Word)?.as_ref().ok_or(Gap::Refused)?,
            None => return Err(Gap::Form(form)),
        };
        Ok(Known { word, fields: &layout.fields, template })
    }
}
