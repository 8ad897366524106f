//! Teaches the printers what some pairs need, so that few of them have to go to nvdisasm.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Batch;
use crate::catalog::Pair;
use crate::isa::Arch;
use crate::learned::{Questions, Readiness, WORD_BYTES};
use crate::toolchain::Pupil;

/// Layouts, forms, single words and audits take a round each. The rest are for a second nvdisasm.
const MOST_ROUNDS: usize = 7;
/// In the time of nvdisasm's start-up, it prints about this many instructions.
const START_UP: usize = 20_000;
/// About how many more runs it takes a printer that knows nothing.
const RUNS_FROM_NOTHING: usize = 8;

/// When learning is preferred to having nvdisasm print the functions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Learning {
    IfQuicker,
    Always,
}

/// The functions of one architecture that its printer cannot print yet.
struct Class {
    pupil: Arc<Pupil>,
    questions: Questions,
    /// Indices of pairs.
    waiting: Vec<usize>,
    instructions: usize,
}

#[derive(Default)]
struct Survey {
    classes: FxHashMap<Arch, Class>,
    /// The pairs that only nvdisasm can print, and that are not in the cache.
    unlisted: Vec<usize>,
}

impl Survey {
    fn merge(mut self, later: Survey) -> Survey {
        self.unlisted.extend(later.unlisted);
        for (arch, later) in later.classes {
            match self.classes.get_mut(&arch) {
                Some(class) if Arc::ptr_eq(&class.pupil, &later.pupil) => {
                    class.questions.merge(later.questions);
                    class.waiting.extend(later.waiting);
                    class.instructions += later.instructions;
                }
                // Another batch has taught the printer meanwhile, so these questions are for another.
                Some(class) => class.waiting.extend(later.waiting),
                None => _ = self.classes.insert(arch, later),
            }
        }
        self
    }
}

impl Batch<'_> {
    /// Returns for each pair whether nvdisasm still has to print it.
    pub(super) fn learn(&self, pairs: &[Pair]) -> Vec<bool> {
        let mut unlisted = Vec::new();
        let mut waiting: Vec<usize> = (0..pairs.len()).collect();
        for _ in 0..MOST_ROUNDS {
            let survey = waiting
                .par_iter()
                .fold(Survey::default, |mut survey, &index| {
                    self.survey(pairs[index], index, &mut survey);
                    survey
                })
                .reduce(Survey::default, Survey::merge);
            unlisted.extend(survey.unlisted);
            let classes: Vec<_> = survey.classes.into_values().collect();
            let taught: Vec<_> = classes.par_iter().map(|class| self.teach(pairs, class)).collect();
            waiting.clear();
            for (class, is_taught) in classes.into_iter().zip(taught) {
                if is_taught {
                    waiting.extend(class.waiting)
                } else {
                    unlisted.extend(class.waiting)
                }
            }
            waiting.sort_unstable();
        }
        let mut is_unlisted = vec![false; pairs.len()];
        for index in unlisted.into_iter().chain(waiting) {
            is_unlisted[index] = true;
        }
        is_unlisted
    }

    fn survey(&self, pair: Pair, index: usize, survey: &mut Survey) {
        if self.cancel.is_cancelled() {
            return;
        }
        let Some(code) = self.wanted_code(pair) else { return };
        let (toolchain, arch) = (self.workspace.loader.toolchain(), code.platform.arch);
        if toolchain.has_cached_listing(&code, self.cancel) {
            return;
        }
        let class = match survey.classes.entry(arch) {
            Entry::Occupied(class) => class.into_mut(),
            Entry::Vacant(place) => {
                let Some(pupil) = toolchain.pupil(arch, self.cancel) else {
                    return survey.unlisted.push(index);
                };
                let (questions, waiting) = Default::default();
                place.insert(Class { pupil, questions, waiting, instructions: 0 })
            }
        };
        match class.pupil.printer.survey(&code, index, &mut class.questions) {
            Readiness::Ready => {}
            Readiness::NotYet => {
                class.waiting.push(index);
                class.instructions += code.bytes.len() / WORD_BYTES;
            }
            Readiness::Never => survey.unlisted.push(index),
        }
    }

    /// Whether the printer has learned something. If learning fails, nvdisasm prints the functions,
    /// and what is wrong with it is reported then.
    fn teach(&self, pairs: &[Pair], class: &Class) -> bool {
        let runs = if class.pupil.printer.is_blank() { RUNS_FROM_NOTHING } else { 1 };
        let is_quicker = class.questions.cost() + runs * START_UP < class.instructions;
        if class.waiting.is_empty() || !is_quicker && self.learning == Learning::IfQuicker {
            return false;
        }
        let audits = class.questions.audits().into_iter();
        let mut audits: Vec<_> =
            audits.filter_map(|index| self.wanted_code(pairs[index])).collect();
        audits.sort_by_cached_key(|code| rustc_hash::FxBuildHasher.hash_one(&code.platform));
        let toolchain = self.workspace.loader.toolchain();
        toolchain.teach(&class.pupil, &class.questions, &audits, self.cancel).is_ok()
    }
}
