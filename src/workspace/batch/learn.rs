//! Teaches the printers what some pairs need, so that few of them have to go to nvdisasm.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Batch, Progress};
use crate::catalog::Pair;
use crate::isa::Arch;
use crate::learned::{Printer, Questions, Readiness, Unaudited};
use crate::toolchain::Pupil;

/// Layouts, forms, single words and audits take a round each. The rest are for a second nvdisasm.
const MOST_ROUNDS: usize = 7;
/// In the time of nvdisasm's start-up, it prints about this many instructions.
const START_UP: usize = 20_000;
/// About how many more runs it takes a printer that knows nothing.
const RUNS_FROM_NOTHING: usize = 6;

/// When learning is preferred to having nvdisasm print the functions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Learning {
    IfQuicker,
    Always,
}

/// A function that cannot be printed yet.
struct Waiting {
    /// The index of its pair.
    index: usize,
    /// Set once it waits for nothing but an audit.
    unaudited: Option<(Arch, Unaudited)>,
}

impl Waiting {
    fn all(pairs: &[Pair]) -> Vec<Waiting> {
        (0..pairs.len()).map(|index| Waiting { index, unaudited: None }).collect()
    }
}

/// The functions of one architecture that its printer cannot print yet.
struct Class {
    pupil: Arc<Pupil>,
    questions: Questions,
    waiting: Vec<Waiting>,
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
            let Some(class) = self.classes.get_mut(&arch) else {
                self.classes.insert(arch, later);
                continue;
            };
            // If another batch has taught the printer meanwhile, these questions are for another.
            if Arc::ptr_eq(&class.pupil, &later.pupil) {
                class.questions.merge(later.questions);
            }
            class.waiting.extend(later.waiting);
        }
        self
    }
}

impl Batch<'_> {
    /// As `learn`, if there is nothing to learn.
    pub(super) fn without_learning(&self, pairs: &[Pair]) -> Option<Vec<bool>> {
        let survey = self.survey_all(pairs, Waiting::all(pairs), || ());
        if survey.classes.values().any(|class| !class.waiting.is_empty()) {
            return None;
        }
        Some(flags(pairs.len(), survey.unlisted))
    }

    /// Returns for each pair whether nvdisasm still has to print it.
    pub(super) fn learn(&self, pairs: &[Pair], progress: &Progress) -> Vec<bool> {
        let (mut waiting, mut unlisted) = (Waiting::all(pairs), Vec::new());
        for round in 1..=MOST_ROUNDS {
            let what = format!("functions, learning step {round}");
            let survey = progress.of_step(waiting.len(), what, || {
                self.survey_all(pairs, std::mem::take(&mut waiting), || progress.advance())
            });
            unlisted.extend(survey.unlisted);
            let mut classes = Vec::new();
            for class in survey.classes.into_values() {
                if self.is_worth_teaching(pairs, &class) {
                    classes.push(class);
                } else {
                    unlisted.extend(class.waiting.iter().map(|function| function.index));
                }
            }
            let taught = self.teach_all(pairs, &classes, round, progress);
            for (class, is_taught) in classes.into_iter().zip(taught) {
                if is_taught {
                    waiting.extend(class.waiting);
                } else {
                    unlisted.extend(class.waiting.iter().map(|function| function.index));
                }
            }
            if waiting.is_empty() {
                break;
            }
            waiting.sort_unstable_by_key(|function| function.index);
        }
        unlisted.extend(waiting.iter().map(|function| function.index));
        flags(pairs.len(), unlisted)
    }

    fn survey_all(&self, pairs: &[Pair], all: Vec<Waiting>, advance: impl Fn() + Sync) -> Survey {
        let add = |mut survey, function: Waiting| {
            self.survey(pairs[function.index], function, &mut survey);
            advance();
            survey
        };
        all.into_par_iter().fold(Survey::default, add).reduce(Survey::default, Survey::merge)
    }

    fn survey(&self, pair: Pair, Waiting { index, unaudited }: Waiting, survey: &mut Survey) {
        if self.cancel.is_cancelled() {
            return;
        }
        if let Some((arch, function)) = unaudited {
            return self.classify(arch, index, survey, |printer, questions| {
                printer.resurvey(function, index, questions)
            });
        }
        let Some(code) = self.wanted_code(pair) else { return };
        if !self.workspace.loader.toolchain().has_cached_listing(&code, self.cancel) {
            self.classify(code.platform.arch, index, survey, |printer, questions| {
                printer.survey(&code, index, questions)
            });
        }
    }

    /// Puts a function where its readiness says, which `judge` asks its architecture's printer.
    fn classify(
        &self,
        arch: Arch,
        index: usize,
        survey: &mut Survey,
        judge: impl FnOnce(&Printer, &mut Questions) -> Readiness,
    ) {
        let class = match survey.classes.entry(arch) {
            Entry::Occupied(class) => class.into_mut(),
            Entry::Vacant(place) => {
                let Some(pupil) = self.workspace.loader.toolchain().pupil(arch, self.cancel) else {
                    return survey.unlisted.push(index);
                };
                place.insert(Class { pupil, questions: Questions::default(), waiting: Vec::new() })
            }
        };
        match judge(&class.pupil.printer, &mut class.questions) {
            Readiness::Ready => {}
            Readiness::NotYet => class.waiting.push(Waiting { index, unaudited: None }),
            Readiness::Unaudited(function) => {
                class.waiting.push(Waiting { index, unaudited: Some((arch, function)) })
            }
            Readiness::Never => survey.unlisted.push(index),
        }
    }

    fn is_worth_teaching(&self, pairs: &[Pair], class: &Class) -> bool {
        let sizes = class.waiting.iter().map(|function| self.size(pairs[function.index]));
        let runs = if class.pupil.printer.is_blank() { RUNS_FROM_NOTHING } else { 1 };
        let is_quicker = ((class.questions.cost() + runs * START_UP) as u64) < sizes.sum();
        is_quicker || self.learning == Learning::Always && !class.waiting.is_empty()
    }

    /// Whether each printer has learned something. If learning fails, nvdisasm prints the
    /// functions, and what is wrong with it is reported then.
    fn teach_all(
        &self,
        pairs: &[Pair],
        classes: &[Class],
        round: usize,
        progress: &Progress,
    ) -> Vec<bool> {
        let (toolchain, count) = (self.workspace.loader.toolchain(), classes.len());
        let teach = |class: &Class| {
            let cores = rayon::current_num_threads().div_ceil(count);
            let mut audits = class.questions.audits();
            // A wrong guess costs a run, so it is made only for a core that has no other work.
            if audits.is_empty() && cores > 1 {
                audits = class.questions.likely_audits();
            }
            let audits = audits.into_iter().filter_map(|index| self.wanted_code(pairs[index]));
            let audits: Vec<_> = audits.collect();
            let taught =
                toolchain.teach(&class.pupil, &class.questions, &audits, cores, self.cancel);
            progress.advance();
            taught.is_ok()
        };
        let what = format!("architectures, learning step {round}");
        progress.of_step(count, what, || classes.par_iter().with_max_len(1).map(teach).collect())
    }
}

fn flags(count: usize, those_set: Vec<usize>) -> Vec<bool> {
    let mut flags = vec![false; count];
    for index in those_set {
        flags[index] = true;
    }
    flags
}
