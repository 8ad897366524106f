//! What a SASS value may be, going only by the known values that it is computed from.

use std::cmp::Reverse;

use smallvec::SmallVec;
use typed_index_collections::TiVec;

use super::evidence::{Evidence, Role, Support};
use super::expected::Expected;
use crate::align::infer::ids::{
    ClassId, PtxStep, PtxWord, SassBlock, SassStep, SassWord, table_like,
};
use crate::align::infer::program::{Node, Word};
use crate::align::infer::sides::Sides;
use crate::align::infer::values::Key;
use crate::align::kind::{Affinity, Kind};

const MOST_GUESSES: usize = 3;
/// A position this many steps from where order expects it has followed a value into another copy.
const STRAYED: usize = 48;
const FAR: usize = 128;

/// The points that rank guesses.
mod points {
    pub(super) const SAME_KIND: i32 = 6;
    pub(super) const MAY_EXPAND_TO_KIND: i32 = 5;
    pub(super) const SAME_LITERAL: i32 = 3;
    pub(super) const SAME_ADDRESS: i32 = 8;
    pub(super) const IN_EXPECTED_BLOCK: i32 = 6;
    pub(super) const IN_ANOTHER_ROLE: i32 = -10;
    pub(super) const COMPUTED_ALREADY: i32 = -12;
    pub(super) const COMPUTED_ON_AN_EARLIER_TRIP: i32 = -4;
    /// For each known value: what it earns less what each step of depth costs.
    pub(super) const READS_OPERAND: (i32, i32) = (13, 3);
    pub(super) const READS_EARLIER_VALUE: (i32, i32) = (7, 1);
    pub(super) const IGNORES_VALUE: i32 = -4;
    pub(super) const PHI_HAS_INPUT: i32 = 4;
    pub(super) const PHI_HAS_INPUT_NESTED: i32 = 3;
    pub(super) const PHI_NEARBY: i32 = 3;
    pub(super) const PHI_HAS_NEWEST_INPUT: i32 = 3;
    pub(super) const PHI_HAS_LIKELIEST: i32 = 1;
    pub(super) const PHI_WANTED: i32 = 6;
    pub(super) const PHI_IN_EXPECTED_LOOP: i32 = 6;
    /// Distance is measured in sixteenths of a point, so that it mostly breaks ties.
    pub(super) const DISTANCE_SCALE: i32 = 16;
}

/// The few best by score; of equal ones, the first.
struct Best<T>(SmallVec<[(i32, T); 4]>);

impl<T: PartialEq + Copy> Best<T> {
    fn add(&mut self, score: i32, guess: T) {
        self.0.insert(self.0.partition_point(|(known, _)| *known >= score), (score, guess));
        self.0.truncate(MOST_GUESSES);
    }

    fn has(&self, guess: T) -> bool {
        self.0.iter().any(|(_, known)| *known == guess)
    }
}

/// The PTX values that a SASS word may be.
pub(super) type Classes = SmallVec<[ClassId; 4]>;

pub(super) struct PhiGuesses {
    pub words: SmallVec<[PtxWord; 4]>,
    /// One of them chooses between all the inputs.
    pub is_complete: bool,
}

pub(super) struct Guesser<'a> {
    sides: Sides<'a>,
    expected: &'a Expected,
    block: SassBlock,
    /// The PTX step that the SASS was last known to be at.
    position: PtxStep,
    /// A far step that the SASS may have gone on to. A second one near it settles that.
    lead: Option<PtxStep>,
    /// The last barrier or other fixed side effect that the SASS was known to pass.
    anchor: PtxStep,
    /// For each PTX step, whether the SASS has already computed its value.
    is_seen: TiVec<PtxStep, bool>,
}

impl<'a> Guesser<'a> {
    pub(super) fn new(sides: Sides<'a>, expected: &'a Expected) -> Self {
        Guesser {
            sides,
            expected,
            block: SassBlock::FIRST,
            position: PtxStep::FIRST,
            lead: None,
            anchor: PtxStep::FIRST,
            is_seen: table_like(&sides.ptx.steps, false),
        }
    }

    pub(crate) fn enter(&mut self, block: SassBlock) {
        self.block = block;
        let ptx = self.sides.ptx;
        if let Some(expected) = self.expected.block[block]
            && ptx.steps.get(self.position).is_some_and(|step| step.block != expected)
        {
            self.position = ptx.blocks[expected].steps.start;
        }
    }

    /// Notes that the SASS has passed a step.
    pub(crate) fn pass(&mut self, step: SassStep) {
        self.anchor = self.expected.origin[step].unwrap_or(self.anchor);
        if let Some(expected) = self.expected.origin[step]
            && self.position.distance(expected) > STRAYED
        {
            self.position = expected;
        }
    }

    /// Whether a PTX phi is in the loop that the current SASS block seems to head.
    pub(crate) fn is_in_expected_loop(&self, phi: PtxWord) -> Option<bool> {
        let (ptx, header) = (self.sides.ptx, self.expected.header[self.block]?);
        let step = ptx.steps.get(ptx.step_near(phi))?;
        Some(step.block == header && ptx.producer(phi).is_none())
    }

    /// Whether a PTX phi belongs to a loop that is too short to be the one that the current SASS
    /// block heads. That tells an unrolled loop from the one for its remainder.
    pub(super) fn is_of_shorter_loop(&self, phi: PtxWord) -> bool {
        let (ptx, expected) = (self.sides.ptx, self.expected);
        if let Word::Phi { is_loop: true, .. } = ptx.words[phi]
            && let Some(first) = ptx.steps.get(ptx.step_near(phi))
            && let Some(most) = expected.most_accesses[first.block]
        {
            return expected.accesses[self.block] > most;
        }
        false
    }

    /// Notes that the SASS has computed a value.
    pub(super) fn saw(&mut self, class: ClassId) {
        let ptx = self.sides.ptx;
        let first = self.sides.values.steps(class).first();
        let is_anchored = first.is_some_and(|step| {
            let kind = ptx.kind(*step);
            kind.is_anchored() && !kind.may_be_added() && !ptx.is_movable(*step)
        });
        let anchor = if is_anchored { Some(self.anchor) } else { None };
        let mut places = anchor.into_iter().chain([self.position]).chain(self.lead);
        let Some(step) = places.find_map(|place| self.member_near(class, place)) else { return };
        self.is_seen[step] = true;
        if is_anchored {
            self.anchor = step;
        }
        // A constant is loaded wherever it is needed.
        if matches!(ptx.kind(step), Kind::Constant | Kind::Special | Kind::Copy) {
            return;
        }
        // One value from far away may have been hoisted, computed again, or wrongly guessed.
        let is_near = |place: PtxStep| place != step && step.distance(place) <= FAR;
        if is_near(self.position) || self.lead.is_some_and(is_near) || ptx.kind(step).is_anchored()
        {
            (self.position, self.lead) = (step, None);
        } else if step != self.position {
            self.lead = Some(step);
        }
    }

    /// Of equal steps, the nearest that is still to come is the likeliest.
    fn member_near(&self, class: ClassId, place: PtxStep) -> Option<PtxStep> {
        let steps = self.sides.values.steps(class);
        let from = steps.partition_point(|step| *step < place).saturating_sub(2);
        let near = steps[from..].iter().copied().take(4);
        let reach = if place == self.anchor { FAR } else { FAR / 2 };
        let near = near.filter(|step| steps.len() == 1 || step.distance(place) < reach);
        near.min_by_key(|step| (self.is_seen[*step], step.distance(place)))
    }

    /// Takes back `saw`.
    pub(super) fn forget(&mut self, class: ClassId) {
        if let &[only] = self.sides.values.steps(class) {
            self.is_seen[only] = false;
        }
    }

    pub(super) fn has_seen(&self, step: PtxStep) -> bool {
        self.is_seen[step]
    }

    /// Whether the SASS may yet compute a step: only a loop's are computed twice.
    pub(super) fn is_open(&self, step: PtxStep) -> bool {
        !self.is_seen[step] || self.sides.ptx.is_in_loop(step)
    }

    /// The next few steps of an anchored kind that the SASS has not come to yet.
    fn upcoming(&self, kind: Kind) -> SmallVec<[PtxStep; 4]> {
        let values = self.sides.values;
        let Some(class) = values.find(Key::Kind(kind)) else { return SmallVec::new() };
        let all = values.steps(class);
        let from = all.partition_point(|step| *step < self.position).saturating_sub(4);
        all[from..].iter().copied().take(64).filter(|step| !self.is_seen[*step]).take(4).collect()
    }

    /// Points less the distance, which favours what comes soon after the last known position.
    fn score(&self, mut points: i32, step: PtxStep) -> i32 {
        if self.expected.roles.exclude(self.sides, self.block, step) {
            points += points::IN_ANOTHER_ROLE;
        }
        let doublings = (self.position.distance(step) + 1).ilog2() as i32;
        let lost_by_being_far = (doublings - 6).max(0);
        let is_behind = step < self.position;
        points::DISTANCE_SCALE * (points - lost_by_being_far) - doublings - i32::from(is_behind)
    }

    /// How well a PTX step is explained by the support.
    fn coverage(&self, step: PtxStep, support: &Support) -> i32 {
        let Sides { ptx, values, graph, .. } = self.sides;
        let mut total = 0;
        for &(class, role) in &support.0 {
            if let Some(ancestor) = graph.ancestors(step).iter().find(|each| each.class == class) {
                let (earned, cost) = match role {
                    Role::Operand => points::READS_OPERAND,
                    Role::Earlier | Role::Assumed => points::READS_EARLIER_VALUE,
                };
                total += earned - cost * i32::from(ancestor.depth);
            } else if !ptx.outputs(step).take(2).any(|word| values.class_of[word] == class) {
                total += points::IGNORES_VALUE;
            }
        }
        total
    }

    /// The PTX steps that best explain a SASS step with this support.
    pub(super) fn steps(
        &self,
        step: SassStep,
        support: &Support,
        evidence: &Evidence,
    ) -> SmallVec<[PtxStep; 4]> {
        let Sides { ptx, values, graph, sass, .. } = self.sides;
        let ours = &sass.steps[step];
        let upcoming = self.upcoming(ours.kind);
        // The values with the fewest readers narrow it down best.
        let mut sources: SmallVec<[&[PtxStep]; 8]> =
            support.classes().map(|class| graph.descendants(class)).collect();
        sources.retain(|steps| !steps.is_empty());
        sources.sort_by_key(|steps| steps.len());
        sources.truncate(2);
        let at_address = evidence.address.or(evidence.shape).map_or(&[][..], |it| values.steps(it));
        sources.extend([&at_address[..at_address.len().min(16)], &upcoming]);

        let mut best = Best(SmallVec::new());
        for &guess in sources.into_iter().flatten() {
            let theirs = &ptx.steps[guess];
            let mut total = match ours.kind.affinity(theirs.kind) {
                Affinity::Never | Affinity::Helper => continue,
                _ if best.has(guess) => continue,
                Affinity::Same => points::SAME_KIND,
                Affinity::Plausible if theirs.kind.expands() => points::MAY_EXPAND_TO_KIND,
                Affinity::Plausible => 0,
            };
            let literal = theirs.literals[0];
            if literal == ours.literals[0] && ours.kind.is_anchored()
                || literal != 0 && ours.literals.contains(&literal)
            {
                total += points::SAME_LITERAL;
            }
            if ours.kind.is_anchored() && self.expected.block[ours.block] == Some(theirs.block) {
                total += points::IN_EXPECTED_BLOCK;
            }
            if at_address.binary_search(&guess).is_ok() {
                total += points::SAME_ADDRESS;
            }
            if !self.is_open(guess) {
                total += points::COMPUTED_ALREADY;
            } else if self.is_seen[guess] {
                total += points::COMPUTED_ON_AN_EARLIER_TRIP;
            }
            best.add(self.score(total + self.coverage(guess, support), guess), guess);
        }
        best.0.into_iter().filter(|(score, _)| *score > 0).map(|(_, guess)| guess).collect()
    }

    /// The division or other long sequence whose operands are all in the support.
    pub(super) fn sequence(&self, kind: Kind, support: &Support) -> Option<PtxStep> {
        let descendants = support.classes().flat_map(|class| self.sides.graph.descendants(class));
        let open = descendants.copied().filter(|step| self.may_be_inside(kind, support, *step));
        let scored = open.map(|it| (self.score(self.coverage(it, support), it), Reverse(it)));
        let (score, Reverse(step)) = scored.max()?;
        if score > 0 { Some(step) } else { None }
    }

    fn may_be_inside(&self, kind: Kind, support: &Support, step: PtxStep) -> bool {
        let Sides { ptx, values, .. } = self.sides;
        if ptx.kind(step) != Kind::Divide
            || ptx.steps[step].outputs.is_empty()
            || self.is_seen[step]
            || kind.affinity(Kind::Divide) < Affinity::Plausible
        {
            return false;
        }
        // A sequence that starts on the result of another is told by its special function.
        let mut is_started = matches!(kind, Kind::Function(_));
        for input in ptx.inputs(step) {
            if input.half == 0 && !input.is_guard && !values.is_constant(input.word) {
                let Some(role) = support.role(values.class_of[input.word]) else { return false };
                is_started |= role != Role::Assumed;
            }
        }
        is_started
    }

    /// The PTX phis and selections that choose between most of the inputs of a SASS phi.
    pub(super) fn phis(&self, ours: SassWord, inputs: &[Classes]) -> PhiGuesses {
        let Sides { ptx, values, graph, sass, .. } = self.sides;
        let mut pending = SmallVec::<[PtxWord; 16]>::new();
        for words in inputs.iter().flatten().map(|class| values.words(*class)) {
            if words.len() <= 16 {
                pending.extend_from_slice(words);
            }
        }
        // The readers of the inputs are tried, and then the readers of those.
        let direct = pending.len();
        let mut best = Best(SmallVec::new());
        let mut is_complete = false;
        // An input may itself have been taken for the phi of the loop that it enters.
        if let Some(&phi) = pending.iter().find(|it| self.is_in_expected_loop(**it) == Some(true)) {
            best.add(self.score(points::PHI_IN_EXPECTED_LOOP, self.position), phi);
        }
        for next in 0..48 {
            let Some(&word) = pending.get(next) else { break };
            for &reader in graph.readers[word].iter().take(32) {
                let phi = match reader {
                    Node::Word(phi) => phi,
                    Node::Step(step) => match ptx.steps[step].outputs.first() {
                        Some(result) if ptx.kind(step) == Kind::Select => result,
                        _ => continue,
                    },
                };
                if best.has(phi) || self.is_of_shorter_loop(phi) {
                    continue;
                }
                if next < direct {
                    pending.push(phi);
                }
                let (score, has_all) = self.score_phi(ours, inputs, phi);
                is_complete |= has_all;
                best.add(score, phi);
            }
        }
        // So may an input that is a part of a phi have been taken for the whole.
        let merges = pending[..direct].iter().filter(|word| ptx.producer(**word).is_none());
        for &phi in merges.chain(self.expected.wanted.phis(ours)) {
            if !best.has(phi) && self.is_wanted(ours, phi) && ptx.is_flag(phi) == sass.is_flag(ours)
            {
                best.add(self.score_phi(ours, inputs, phi).0, phi);
            }
        }
        PhiGuesses { words: best.0.into_iter().map(|(_, phi)| phi).collect(), is_complete }
    }

    /// Whether a PTX phi is where the side effects that a SASS phi feeds take their values from.
    pub(super) fn is_wanted(&self, ours: SassWord, phi: PtxWord) -> bool {
        let ptx = self.sides.ptx;
        let place = ptx.step_near(phi);
        self.expected.wanted.phis(ours).iter().any(|wanted| ptx.step_near(*wanted) == place)
    }

    /// Also says whether the PTX phi has all the inputs.
    fn score_phi(&self, ours: SassWord, inputs: &[Classes], phi: PtxWord) -> (i32, bool) {
        let Sides { ptx, sass, .. } = self.sides;
        let mut alternatives = match ptx.producer(phi) {
            Some(selection) => ptx.operands(selection).filter(|it| !ptx.is_flag(*it)).collect(),
            None => ptx.words[phi].alternatives(),
        };
        alternatives.truncate(16);
        let earned = self.phi_points(phi, &alternatives, inputs);
        let lost_by_count = alternatives.len().abs_diff(inputs.len()).min(2) as i32;
        let mut total = earned.iter().sum::<i32>() - lost_by_count;
        let likeliest = inputs.iter().map(|all| all.iter().copied().take(1).collect());
        let by_likeliest = self.phi_points(phi, &alternatives, &likeliest.collect::<Vec<_>>());
        total +=
            by_likeliest.iter().filter(|it| **it > 0).count() as i32 * points::PHI_HAS_LIKELIEST;
        // What a guarded instruction writes is the least likely to be a guess itself.
        if matches!(sass.words[ours], Word::Guarded { .. })
            && earned.first() == Some(&points::PHI_HAS_INPUT)
        {
            total += points::PHI_HAS_NEWEST_INPUT;
        }
        if self.is_in_expected_loop(phi) == Some(true) {
            total += points::PHI_IN_EXPECTED_LOOP;
        }
        if self.is_wanted(ours, phi) {
            total += points::PHI_WANTED;
        }
        // Unrolled copies chain their phis, so that each has the inputs of the one before.
        let place = ptx.step_near(phi);
        if place.distance(self.position) <= STRAYED {
            total += points::PHI_NEARBY;
        }
        (self.score(total, place), inputs.len() > 1 && !earned.contains(&0))
    }

    /// What each input of a SASS phi earns a PTX phi.
    fn phi_points(
        &self,
        phi: PtxWord,
        alternatives: &[PtxWord],
        inputs: &[Classes],
    ) -> SmallVec<[i32; 4]> {
        let Sides { ptx, values, .. } = self.sides;
        let mut nested = SmallVec::<[PtxWord; 8]>::from_elem(phi, 1);
        for &alternative in alternatives {
            nested.extend(ptx.words[alternative].alternatives().into_iter().take(8));
        }
        let has = |words: &[PtxWord], input: &Classes| {
            words.iter().any(|word| input.contains(&values.class_of[*word]))
        };
        let earned = |input: &Classes| {
            if has(alternatives, input) {
                points::PHI_HAS_INPUT
            } else if has(&nested, input) {
                points::PHI_HAS_INPUT_NESTED
            } else {
                0
            }
        };
        inputs.iter().map(earned).collect()
    }
}
