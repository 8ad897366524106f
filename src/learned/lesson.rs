//! What a printer needs to be told, and how it takes in nvdisasm's answers.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::forecast::Smallest;
use super::layout::{FLIPS, Layout, WITNESSES, opcode_of};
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
    /// By feature, for those that have not been audited.
    pub(super) audits: Smallest,
    /// By likely feature, before the first audit.
    pub(super) forecast: Smallest,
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

    /// Adds the questions about later functions.
    pub(crate) fn merge(&mut self, later: Questions) {
        for (opcode, word) in later.seeds {
            self.seeds.entry(opcode).or_insert(word);
        }
        for (form, word) in later.forms {
            self.forms.entry(form).or_insert(word);
        }
        self.words.extend(later.words);
        self.audits.merge(later.audits);
        self.forecast.merge(later.forecast);
    }

    pub(super) fn wants_layouts(&self) -> bool {
        !self.seeds.is_empty()
    }

    /// About how many words nvdisasm has to print to answer them.
    pub(crate) fn cost(&self) -> usize {
        FLIPS * self.seeds.len() + WITNESSES * self.forms.len() + 2 * self.words.len()
    }

    /// The ids of the functions whose listings `Printer::audit` wants.
    pub(crate) fn audits(&self) -> Vec<usize> {
        self.audits.ids()
    }

    /// Those that a printer which has had no audit will likely want, once it knows their forms.
    pub(crate) fn likely_audits(&self) -> Vec<usize> {
        self.forecast.ids()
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
        let fit = |(form, range): (Word, Range<usize>)| {
            if range.is_empty() {
                return (form, None);
            }
            let fields = &self.layout_of(form).fields;
            (form, Template::fit(fields, &probes[range.clone()], &answers[range]))
        };
        let templates: Vec<_> = trials.into_par_iter().map(fit).collect();
        self.forms.extend(templates);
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
