//! What a printer needs to be told, and how it takes in nvdisasm's answers.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{FLIPS, Layout, WITNESSES, opcode_of};
use super::listing::Feature;
use super::printer::Gap;
use super::template::Template;
use super::{Answer, Printer, Word};

/// What the surveys of some functions have found missing.
#[derive(Default)]
pub(crate) struct Questions {
    /// A real word of each opcode that has no layout.
    seeds: FxHashMap<usize, Word>,
    /// A real word of each form that has not been tried.
    forms: FxHashMap<Word, Word>,
    /// Words of forms that no template fits.
    words: FxHashSet<Word>,
    /// For each feature that has not been audited, the size and id of its smallest function.
    audits: FxHashMap<Feature, (usize, usize)>,
}

impl Questions {
    pub(super) fn add(&mut self, gap: Gap, word: Word) {
        match gap {
            Gap::Layout => _ = self.seeds.entry(opcode_of(word)).or_insert(word),
            Gap::Form(form) => _ = self.forms.entry(form).or_insert(word),
            Gap::Word => _ = self.words.insert(word),
            Gap::Refused => {}
        }
    }

    pub(super) fn propose_audit(&mut self, feature: Feature, size: usize, id: usize) {
        let smallest = self.audits.entry(feature).or_insert((size, id));
        *smallest = (size, id).min(*smallest);
    }

    /// Adds the questions about later functions.
    pub(crate) fn merge(&mut self, later: Questions) {
        for (opcode, word) in later.seeds {
            self.seeds.entry(opcode).or_insert(word);
        }
        for (form, word) in later.forms {
            self.forms.entry(form).or_insert(word);
        }
        self.words.extend(later.words);
        for (feature, (size, id)) in later.audits {
            self.propose_audit(feature, size, id);
        }
    }

    /// About how many words nvdisasm has to print to answer them.
    pub(crate) fn cost(&self) -> usize {
        FLIPS * self.seeds.len() + WITNESSES * self.forms.len() + 2 * self.words.len()
    }

    /// The ids of the functions whose listings `Printer::audit` wants.
    pub(crate) fn audits(&self) -> Vec<usize> {
        let mut ids: Vec<_> = self.audits.values().map(|&(_, id)| id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

impl Printer {
    /// Settles the questions about words. `ask` has nvdisasm print some, and gives `None` for
    /// each that it refuses.
    pub(crate) fn learn(
        &mut self,
        questions: &Questions,
        ask: impl FnOnce(&[Word]) -> Result<Vec<Option<Answer>>>,
    ) -> Result<()> {
        let mut probes = Vec::new();
        for &seed in questions.seeds.values() {
            probes.extend(Layout::flips(seed));
        }
        let mut trials = Vec::new();
        for (&form, &real) in &questions.forms {
            let start = probes.len();
            probes.extend(self.layout_of(form).witnesses(real).into_iter().flatten());
            trials.push((form, start..probes.len()));
        }
        let first_single = probes.len();
        for &word in &questions.words {
            // The second copy shows whether the text depends on the address.
            probes.extend([word, word]);
        }

        let answers = ask(&probes)?;
        for ((&opcode, &seed), flips) in questions.seeds.iter().zip(answers.chunks(FLIPS)) {
            self.layouts[opcode] = Some(Layout::from_flips(seed, flips));
        }
        for (form, range) in trials {
            let fields = &self.layout_of(form).fields;
            let template = if range.is_empty() {
                None
            } else {
                Template::fit(fields, &probes[range.clone()], &answers[range])
            };
            self.forms.insert(form, template);
        }
        for (words, answers) in
            probes[first_single..].chunks(2).zip(answers[first_single..].chunks(2))
        {
            self.words.insert(words[0], Template::fit(&[], words, answers));
        }
        Ok(())
    }

    fn layout_of(&self, form: Word) -> &Layout {
        self.layouts[opcode_of(form)].as_ref().expect("a form comes of a layout")
    }
}
