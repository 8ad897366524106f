//! What a SASS value may be, going only by the known values that it is computed from.

use smallvec::SmallVec;

use super::nearby::Nearby;
use super::program::{Node, StepId, WordId};
use super::trace::Evidence;
use super::values::ClassId;
use crate::isa::meaning::{Affinity, Kind};

const MOST_SUPPORT: usize = 6;
const MOST_GUESSES: usize = 3;

/// The nearest known values behind a word, each with whether it is an operand itself.
#[derive(Clone, Debug, Default)]
pub struct Support(SmallVec<[(ClassId, bool); 4]>);

impl Support {
    pub fn add(&mut self, class: Option<ClassId>, is_operand: bool) {
        let is_new = |class: &ClassId| {
            self.0.len() < MOST_SUPPORT && self.classes().all(|known| known != *class)
        };
        self.0.extend(class.filter(is_new).map(|class| (class, is_operand)));
    }

    pub fn classes(&self) -> impl Iterator<Item = ClassId> {
        self.0.iter().map(|(class, _)| *class)
    }
}

fn keep_best(best: &mut SmallVec<[(i32, usize); 4]>, score: i32, guess: usize) {
    best.insert(best.partition_point(|(known, _)| *known >= score), (score, guess));
    best.truncate(MOST_GUESSES);
}

/// Breaks ties in favour of what comes soon after `place`: from 0 to about 15.
fn distance(place: StepId, step: StepId) -> i32 {
    (place.abs_diff(step) + 1).ilog2() as i32 + i32::from(step < place)
}

/// The PTX steps that best explain a SASS step of this kind with this support.
pub fn guess_steps(
    nearby: &Nearby,
    kind: Kind,
    support: &Support,
    evidence: &Evidence, place: StepId) -> SmallVec<[StepId; 4]> {
    let mut sources: SmallVec<[&[StepId]; 8]> =
        support.classes().map(|class| nearby.descendants(class)).collect();
    sources.sort_by_key(|steps| steps.len());
    sources.truncate(2);
    let placed = evidence
        .address
        .or(evidence.shape)
        .map_or(&[][..], |class| &nearby.values.classes[class].steps);
    sources.push(&placed[..placed.len().min(16)]);

    let mut best: SmallVec<[(i32, StepId); 4]> = SmallVec::new();
    for &step in sources.into_iter().flatten() {
        let theirs = nearby.ptx.steps[step].kind;
        let mut score = match kind.affinity(theirs) {
            Affinity::Never | Affinity::Helper => continue,
            _ if best.iter().any(|(_, known)| *known == step) => continue,
            Affinity::Same => 6,
            Affinity::Plausible if theirs.expands() => 5,
            Affinity::Plausible => 0,
        };
        score += if placed.binary_search(&step).is_ok() { 8 } else { 0 };
        let ancestors = nearby.ancestors(step);
        for &(class, is_operand) in &support.0 {
            let depth =
                ancestors.iter().find(|each| each.class == class).map(|each| i32::from(each.depth));
            score += match depth {
                Some(depth) if is_operand => 13 - 3 * depth,
                Some(depth) => 7 - depth,
                None => -4,
            };
        }
        keep_best(&mut best, 16 * score - distance(place, step), step);
    }
    best.into_iter().filter(|(score, _)| *score > 0).map(|(_, step)| step).collect()
}

/// The PTX merges and selections that choose between most of these inputs, each given as the
/// values that it may be.
pub fn guess_merges(nearby: &Nearby, inputs: &[SmallVec<[ClassId; 4]>], place: StepId) -> SmallVec<[WordId; 4]> {
    let (ptx, values) = (nearby.ptx, nearby.values);
    let mut best: SmallVec<[(i32, WordId); 4]> = SmallVec::new();
    let mut pending: SmallVec<[(WordId, bool); 16]> = SmallVec::new();
    for words in inputs
        .iter()
        .flatten()
        .map(|class| &values.classes[*class].words)
        .filter(|words| words.len() <= 16)
    {
        pending.extend(words.iter().map(|word| (*word, true)));
    }
    let mut next = 0;
    while let Some(&(word, is_input)) = pending.get(next).filter(|_| next < 48) {
        next += 1;
        for &reader in nearby.readers[word].iter().take(32) {
            let (merge, mut choices) = match reader {
                Node::Word(merge) => (merge, ptx.words[merge].choices()),
                Node::Step(step)
                    if ptx.steps[step].kind == Kind::Select
                        && !ptx.steps[step].outputs.is_empty() =>
                {
                    (
                        ptx.steps[step].outputs.start,
                        ptx.operands(step).filter(|word| !ptx.is_flag(*word)).collect(),
                    )
                }
                Node::Step(_) => continue,
            };
            if best.iter().any(|(_, known)| *known == merge) {
                continue;
            }
            pending.extend(is_input.then_some((merge, false)));
            choices.truncate(16);
            let own = choices.len() as i32;
            let nested: SmallVec<[WordId; 8]> = choices
                .iter()
                .flat_map(|choice| ptx.words[*choice].choices().into_iter().take(8))
                .collect();
            let has = |words: &[WordId], input: &[ClassId]| {
                words.iter().any(|word| input.contains(&values.class_of[*word]))
            };
            let weight = |input: &SmallVec<[ClassId; 4]>| match () {
                () if has(&choices, input) => 4,
                () if has(&nested, input) || input.contains(&values.class_of[merge]) => 3,
                () => 0,
            };
            let score =
                inputs.iter().map(weight).sum::<i32>() - (own - inputs.len() as i32).abs().min(2);
            keep_best(&mut best, 16 * score - distance(place, ptx.step_near(merge)), merge);
        }
    }
    best.into_iter().map(|(_, merge)| merge).collect()
}
