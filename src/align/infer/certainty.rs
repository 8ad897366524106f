//! Stage 5: which origins can be trusted.

use rustc_hash::{FxHashMap, FxHashSet};
use typed_index_collections::TiVec;

use super::choose::Choices;
use super::choose::weights::lead;
use super::edges::Edge;
use super::ids::{PtxStep, SassStep, table_like};
use super::sides::Sides;
use super::trace::Trace;
use crate::align::kind::{Affinity, Kind};

/// A wrong guess can make the next few values equal to the PTX's by construction. Once this many
/// steps have mixed it with other operands and were still found, it is taken to be right.
const REACH_OF_DOUBT: u8 = 4;

/// The PTX step that a SASS step came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    pub origin: PtxStep,
    pub sure: bool,
}

impl Match {
    pub(super) fn unsure(self) -> Self {
        Match { sure: false, ..self }
    }
}

pub(super) type Matches = TiVec<SassStep, Option<Match>>;

struct Judge<'a> {
    sides: Sides<'a>,
    trace: &'a Trace,
    choices: &'a Choices,
    is_sure: TiVec<SassStep, bool>,
    /// How many of the SASS's exits have each origin.
    exits: FxHashMap<PtxStep, usize>,
}

pub(super) fn judge(sides: Sides, trace: &Trace, choices: &Choices) -> Matches {
    let steps = sides.sass.all_steps().iter();
    let mut exits = FxHashMap::default();
    for step in steps.clone().filter(|step| sides.sass.kind(*step) == Kind::Exit) {
        if let Some(origin) = choices.origins[step] {
            *exits.entry(origin).or_default() += 1;
        }
    }
    let is_sure = table_like(&trace.steps, false);
    let mut judge = Judge { sides, trace, choices, is_sure, exits };
    for step in steps.clone() {
        if let Some(origin) = choices.origins[step] {
            judge.is_sure[step] = judge.is_sure_by_value(step, origin);
        }
    }
    // Certainty spreads along the data flow, in both directions.
    for step in steps.clone().rev().chain(steps.clone()) {
        if let Some(origin) = choices.origins[step]
            && !judge.is_sure[step]
        {
            judge.is_sure[step] = judge.is_sure_by_structure(step, origin);
        }
    }
    judge.doubt_guesses();
    judge.doubt_repeated_values();
    // A leader may itself follow another, before it or after it.
    for step in steps.clone().chain(steps.rev()) {
        if let Some(leader) = choices.decisions[step].follows {
            judge.is_sure[step] = judge.is_sure[leader];
        }
    }
    let all = choices.origins.iter().zip(judge.is_sure);
    all.map(|(origin, sure)| Some(Match { origin: (*origin)?, sure })).collect()
}

impl Judge<'_> {
    fn lead(&self, step: SassStep) -> f32 {
        self.choices.decisions[step].lead
    }

    fn is_sure_by_value(&self, step: SassStep, origin: PtxStep) -> bool {
        let Sides { values, sass, edges, .. } = self.sides;
        let evidence = &self.trace.steps[step];
        let mut class = evidence.equal_value().or(evidence.address);
        if evidence.sequence.is_some() || sass.kind(step).is_anchored() {
            class = class.or(evidence.confirmed);
        }
        // A step of a sequence may have been taken over by another instruction.
        let consumers = &edges.consumers[step];
        let is_taken_over = evidence.value.is_some_and(|class| values.is_part(class))
            && !consumers.is_empty()
            && consumers.iter().all(|edge| self.choices.origins[edge.step] != Some(origin));
        class.is_some_and(|class| values.has(class, origin))
            && self.lead(step) >= lead::AMONG_EQUAL_VALUES
            && !is_taken_over
            && !self.is_blended(step, origin)
    }

    fn is_sure_by_structure(&self, step: SassStep, origin: PtxStep) -> bool {
        if self.only_addresses_fragments(step, origin) {
            return true;
        }
        self.lead(step) >= lead::BY_STRUCTURE
            && (self.is_piece_of_sure_step(step, origin)
                || self.is_held_by_neighbours(step, origin))
            && !self.is_blended(step, origin)
    }

    /// Whether it is arithmetic that the PTX lacks, for sure `wmma` accesses of which the origin
    /// is the first.
    fn only_addresses_fragments(&self, step: SassStep, origin: PtxStep) -> bool {
        let Sides { ptx, sass, edges, .. } = self.sides;
        let mut first = None;
        for edge in &edges.consumers[step] {
            match self.choices.origins[edge.step] {
                Some(served) if self.is_sure[edge.step] && ptx.is_fragment_access(served) => {
                    first = Some(served.min(first.unwrap_or(served)));
                }
                _ => return false,
            }
        }
        first == Some(origin) && sass.kind(step).is_pure()
    }

    /// Whether it only serves sure steps of the same origin, or takes the carry of one.
    fn is_piece_of_sure_step(&self, step: SassStep, origin: PtxStep) -> bool {
        let Sides { ptx, sass, edges, .. } = self.sides;
        let is_same = |edge: &Edge| {
            self.choices.origins[edge.step] == Some(origin) && self.is_sure[edge.step]
        };
        // What cannot be explained drifts to the store that it ends in.
        let has_drifted = |edge: &Edge| {
            matches!(ptx.kind(origin), Kind::Store(_)) && sass.kind(edge.step).is_pure()
        };
        let consumers = &edges.consumers[step];
        if !consumers.is_empty() && consumers.iter().all(|it| is_same(it) && !has_drifted(it)) {
            return true;
        }
        ptx.kind(origin) != Kind::Compare
            && edges.producers[step].iter().any(|edge| sass.is_flag(edge.word) && is_same(edge))
    }

    /// Whether it does the origin's kind of work, next to a sure step.
    fn is_held_by_neighbours(&self, step: SassStep, origin: PtxStep) -> bool {
        let Sides { sass, edges, .. } = self.sides;
        let ours = &sass.steps[step];
        let is_jump = ours.kind == Kind::Branch && ours.inputs.is_empty();
        let needs_long_lead = !ours.kind.is_anchored() || is_jump;
        if self.sides.affinity(step, origin) != Affinity::Same
            || self.trace.steps[step].is_partial
            || needs_long_lead && self.lead(step) < lead::AS_A_GUESS
            || ours.guard.is_some() && ours.kind.ends_block()
        {
            return false;
        }
        let (producers, consumers) = (&edges.producers[step], &edges.consumers[step]);
        producers.iter().chain(consumers).any(|edge| self.is_sure[edge.step])
            || producers.is_empty() && ours.kind.is_anchored()
    }

    /// An equal value proves no more than the guess that it was computed from.
    fn doubt_guesses(&mut self) {
        let Sides { sass, edges, .. } = self.sides;
        // How many more steps each doubt reaches.
        let mut doubts = table_like(&sass.steps, 0u8);
        for step in sass.steps.keys() {
            let producers = edges.producers[step].iter();
            let operands =
                producers.filter(|it| !it.is_guard && !self.trace.steps[it.step].is_given);
            let inherited = operands.clone().map(|edge| doubts[edge.step]).max().unwrap_or(0);
            doubts[step] = if self.is_shaky_guess(step) || self.trace.steps[step].is_ambiguous {
                REACH_OF_DOUBT
            } else if operands.count() > 1 || sass.kind(step).is_anchored() {
                inherited.saturating_sub(1)
            } else {
                inherited
            };
            if doubts[step] > 0 {
                self.is_sure[step] = false;
            }
        }
    }

    /// Outside loops ptxas seldom computes a value twice. Where the SASS seems to, a guess has
    /// made one computation look like another.
    fn doubt_repeated_values(&mut self) {
        let Sides { ptx, sass, .. } = self.sides;
        let mut computed = FxHashSet::default();
        for (step, evidence) in self.trace.steps.iter_enumerated() {
            let (Some(class), Some(origin)) = (evidence.equal_value(), self.choices.origins[step])
            else {
                continue;
            };
            let is_repeated = !computed.insert((class, origin, sass.kind(step)));
            if is_repeated
                && sass.kind(step).is_pure()
                && !evidence.is_certain
                && !ptx.is_in_loop(origin)
            {
                self.is_sure[step] = false;
            }
        }
    }

    fn is_shaky_guess(&self, step: SassStep) -> bool {
        let (evidence, ours) = (&self.trace.steps[step], &self.sides.sass.steps[step]);
        let is_guess =
            evidence.confirmed.is_some() && evidence.sequence.is_none() && !evidence.is_given;
        let is_contradicted = evidence.is_partial && evidence.shape.is_none();
        // One arm of a selection is confirmed as the whole.
        let is_arm = ours.guard.is_some() && !ours.kind.is_anchored();
        is_guess && !is_arm && (is_contradicted || self.lead(step) < lead::AS_A_GUESS)
    }

    /// Whether ptxas is apt to mix this work with another instruction's, and may count it to either.
    fn is_blended(&self, step: SassStep, origin: PtxStep) -> bool {
        let Sides { ptx, values, sass, .. } = self.sides;
        match (sass.kind(step), ptx.kind(origin)) {
            // The range test of a double's division is counted to what made the dividend.
            (Kind::FloatCompare, Kind::Divide) => {
                let producers = &self.sides.edges.producers[step];
                producers.iter().all(|edge| self.choices.origins[edge.step] != Some(origin))
            }
            // The test of an unrolled loop, or a comparison folded with other logic.
            (Kind::Compare | Kind::FloatCompare, theirs) => {
                let takes_predicate = sass.operands(step).any(|word| sass.is_flag(word));
                self.trace.steps[step].value.is_some_and(|class| values.is_later_trip(class))
                    || takes_predicate && ptx.inputs(origin).len() < 3 && !theirs.expands()
            }
            // One arm of a choice between predicates may be counted to any test in it.
            (Kind::PredicateLogic, _) => sass.steps[step].guard.is_some(),
            // A copy of the `ret` stands in for the branch that led there.
            (Kind::Exit, Kind::Exit) => self.exits[&origin] > 1,
            // The parity of a wait is shifted before its loop, and counted to what precedes that.
            (Kind::Shift, Kind::MemoryBarrier) => true,
            // A sign, a width or a half is folded into its readers, and may be unfolded from any.
            (_, Kind::Add | Kind::FloatAdd) => ptx.instruction(origin).1.operands.len() == 2,
            (ours, Kind::Convert | Kind::Copy) => matches!(ours, Kind::Bits | Kind::Logic),
            _ => false,
        }
    }
}
