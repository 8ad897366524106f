//! How well one PTX step explains one SASS step.

use smallvec::SmallVec;

use super::Chooser;
use super::dominance::Bounds;
use super::order::may_overrule;
use super::paths::Fact;
use super::weights::{consumer, control, kind, place, producer, rival, value};
use crate::align::infer::edges::Edge;
use crate::align::infer::ids::{ClassId, PtxStep, SassStep};
use crate::align::infer::sides::Sides;
use crate::align::infer::trace::Trace;
use crate::align::kind::{Affinity, Kind};
use crate::isa::Op;

/// How many placed steps on each side say where a step is, and how far they are looked for.
const NEIGHBOURS: usize = 4;
const NEIGHBOURHOOD: usize = 48;

/// The points of an origin, by what earned them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    kind: f32,
    value: f32,
    producers: f32,
    consumers: f32,
    place: f32,
    literals: f32,
    rivals: f32,
    order: f32,
    control: f32,
}

impl Score {
    pub(crate) fn terms(&self) -> [(&'static str, f32); 9] {
        [
            ("kind", self.kind),
            ("value", self.value),
            ("operands", self.producers),
            ("readers", self.consumers),
            ("place", self.place),
            ("literal", self.literals),
            ("rank", self.rivals),
            ("order", self.order),
            ("control", self.control),
        ]
    }

    pub(crate) fn total(&self) -> f32 {
        self.terms().iter().map(|(_, points)| points).sum()
    }
}

/// The origin of a SASS step near the one that is scored.
struct Neighbour {
    origin: PtxStep,
    weight: f32,
}

pub(super) struct Scorer<'a> {
    chooser: &'a Chooser<'a>,
    step: SassStep,
    neighbours: SmallVec<[Neighbour; 2 * NEIGHBOURS]>,
    /// For an anchored step, the origins of the anchored steps just before and after it.
    anchor_before: Option<PtxStep>,
    anchor_after: Option<PtxStep>,
    condition: Option<Fact>,
    /// For a branch or exit, those that end the PTX blocks that its own block came from.
    pub terminators: SmallVec<[PtxStep; 2]>,
}

fn kind_points(sides: Sides, step: SassStep, origin: PtxStep) -> Option<f32> {
    let Sides { ptx, sass, .. } = sides;
    let op = sass.instruction(step).1.opcode.op;
    let is_same_operation = op != Op::Other && op == ptx.instruction(origin).1.opcode.op;
    Some(match sides.affinity(step, origin) {
        Affinity::Never => return None,
        Affinity::Helper if ptx.is_fragment_access(origin) => kind::HELPS_A_FRAGMENT,
        Affinity::Helper => kind::ONLY_A_HELPER,
        Affinity::Plausible if ptx.kind(origin) == Kind::Macro && sass.kind(step).is_anchored() => {
            kind::INSIDE_A_MACRO
        }
        Affinity::Plausible => 0.0,
        Affinity::Same if !sass.kind(step).is_anchored() => kind::SAME,
        Affinity::Same if is_same_operation => kind::SAME_AND_ANCHORED + kind::SAME_OPERATION,
        Affinity::Same => kind::SAME_AND_ANCHORED,
    })
}

fn literal_points(Sides { ptx, sass, .. }: Sides, step: SassStep, origin: PtxStep) -> f32 {
    let (ours, theirs) = (sass.steps[step].literals, ptx.steps[origin].literals);
    if ours.iter().any(|it| *it != 0 && theirs.contains(it)) { value::SAME_LITERAL } else { 0.0 }
}

/// What it earns that the origin is in a class in which the step's value was found.
fn class_points(sides: Sides, trace: &Trace, step: SassStep, origin: PtxStep) -> Option<f32> {
    let evidence = &trace.steps[step];
    let is_in = |class: Option<ClassId>| class.is_some_and(|it| sides.values.has(it, origin));
    let is_found = is_in(evidence.value) || is_in(evidence.address) || is_in(evidence.confirmed);
    if may_overrule(sides, trace, step) && is_found {
        let is_equal = is_in(evidence.equal_value())
            && !(evidence.is_tentative && sides.sass.kind(step).ends_block());
        Some(if is_equal { value::EQUAL_BY_GUESS } else { value::ADDRESS_BY_GUESS })
    } else if is_in(evidence.value) {
        Some(if evidence.is_distinctive { value::DISTINCTIVE } else { value::COMMON })
    } else if !sides.is_plausible(step, origin) {
        None
    } else if is_in(evidence.confirmed) {
        Some(value::CONFIRMED)
    } else if is_in(evidence.address) {
        Some(value::SAME_ADDRESS)
    } else if is_in(evidence.sequence) {
        Some(value::INSIDE_SEQUENCE)
    } else if is_in(evidence.shape) {
        Some(value::OFF_BY_A_CONSTANT)
    } else {
        None
    }
}

/// The points that do not depend on any other step's origin.
pub(super) fn local_points(sides: Sides, trace: &Trace, step: SassStep, origin: PtxStep) -> f32 {
    kind_points(sides, step, origin).unwrap_or(0.0)
        + class_points(sides, trace, step, origin).unwrap_or(0.0)
        + literal_points(sides, step, origin)
}

fn terminators(chooser: &Chooser, step: SassStep) -> SmallVec<[PtxStep; 2]> {
    let Sides { ptx, sass, edges, .. } = chooser.sides;
    if !sass.kind(step).ends_block() {
        return SmallVec::new();
    }
    let before = sass.before_in_block(step).take(32);
    let anchored = before.clone().filter(|other| sass.kind(*other).is_anchored());
    if let Some(origin) = anchored.chain(before).find_map(|other| chooser.origins[other]) {
        return ptx.terminator(ptx.steps[origin].block).into_iter().collect();
    }
    // A block with nothing else in it is known by the branch that leads to it.
    for &from in &edges.predecessors[sass.steps[step].block] {
        let mut last_steps = sass.blocks[from].steps.iter().rev().take(8);
        if let Some(origin) = last_steps.find_map(|last| chooser.origins[last]) {
            let successors = ptx.block_of(origin).successors.iter().take(2);
            return successors.filter_map(|next| ptx.terminator(*next)).collect();
        }
    }
    SmallVec::new()
}

fn neighbour(chooser: &Chooser, step: SassStep, other: SassStep) -> Option<Neighbour> {
    let sass = chooser.sides.sass;
    let origin = chooser.origins[other]?;
    let (ours, theirs) = (sass.steps[step].block, sass.steps[other].block);
    let weight = if ours == theirs {
        place::NEIGHBOUR_IN_BLOCK
    } else if sass.blocks[ours].immediate_dominator == Some(theirs)
        || sass.blocks[theirs].immediate_dominator == Some(ours)
    {
        place::NEIGHBOUR_IN_ADJACENT_BLOCK
    } else {
        place::NEIGHBOUR_ELSEWHERE
    };
    Some(Neighbour { origin, weight })
}

fn nearness(a: PtxStep, b: PtxStep) -> f32 {
    1.0 / (1.0 + a.distance(b) as f32 / place::HALF_DISTANCE)
}

impl<'a> Scorer<'a> {
    pub(super) fn new(chooser: &'a Chooser<'a>, step: SassStep) -> Self {
        let sass = chooser.sides.sass;
        let before = sass.before(step).take(NEIGHBOURHOOD);
        let after = sass.after(step).take(NEIGHBOURHOOD - 1);
        let placed = |other| neighbour(chooser, step, other);
        let mut neighbours = SmallVec::new();
        neighbours.extend(before.clone().filter_map(placed).take(NEIGHBOURS));
        neighbours.extend(after.clone().filter_map(placed).take(NEIGHBOURS));
        let (mut anchor_before, mut anchor_after) = (None, None);
        if sass.kind(step).is_anchored() {
            let is_anchored = |other: &SassStep| sass.kind(*other).is_anchored();
            anchor_before = before.filter(is_anchored).find_map(|other| chooser.origins[other]);
            anchor_after = after.filter(is_anchored).find_map(|other| chooser.origins[other]);
        }
        Scorer {
            chooser,
            step,
            neighbours,
            anchor_before,
            anchor_after,
            condition: chooser.sass_paths.deciding(sass, step, |word| chooser.trace.value(word)),
            terminators: terminators(chooser, step),
        }
    }

    /// About where in the PTX the origin should be.
    pub(super) fn expected_origin(&self) -> PtxStep {
        let Sides { ptx, sass, .. } = self.chooser.sides;
        let mut origins: SmallVec<[_; 8]> = self.neighbours.iter().map(|it| it.origin).collect();
        origins.sort_unstable();
        let median = origins.get(origins.len() / 2).copied();
        let same_share = self.step.index() * ptx.steps.len() / sass.steps.len();
        self.anchor_before.or(median).unwrap_or(same_share.into())
    }

    /// `None` if the step cannot have this origin.
    pub(super) fn score(&self, origin: PtxStep) -> Option<Score> {
        let Sides { ptx, values, .. } = self.chooser.sides;
        let theirs = &ptx.steps[origin];
        // A constant takes no work.
        if theirs.kind == Kind::Copy
            && theirs.inputs.is_empty()
            && theirs.outputs.iter().all(|word| values.is_constant(word))
        {
            return None;
        }
        Some(Score {
            kind: kind_points(self.chooser.sides, self.step, origin)?,
            value: self.value(origin),
            producers: self.producers(origin),
            consumers: self.consumers(origin),
            place: self.nearness_to_neighbours(origin) + self.place_in_flow(origin),
            literals: literal_points(self.chooser.sides, self.step, origin),
            rivals: self.rivals(origin),
            order: self.order(origin),
            control: self.control(origin),
        })
    }

    fn value(&self, origin: PtxStep) -> f32 {
        let Chooser { sides, trace, is_taken, .. } = self.chooser;
        let evidence = &trace.steps[self.step];
        let is_anchored = sides.sass.kind(self.step).is_anchored();
        if let Some(points) = class_points(*sides, trace, self.step, origin) {
            points
        } else if !sides.is_plausible(self.step, origin)
            || may_overrule(*sides, trace, self.step) && evidence.is_matched()
        {
            0.0
        } else if is_taken[origin] {
            if is_anchored { value::TAKEN_AND_ANCHORED } else { value::TAKEN }
        } else if is_anchored && evidence.guesses.contains(&origin) {
            value::GUESSED_AND_ANCHORED
        } else if evidence.guesses.first() == Some(&origin) {
            value::BEST_GUESS
        } else {
            0.0
        }
    }

    /// Whether a branch ends the same block in the same way.
    fn control(&self, origin: PtxStep) -> f32 {
        let Sides { ptx, sass, .. } = self.chooser.sides;
        let (ours, theirs) = (&sass.steps[self.step], &ptx.steps[origin]);
        if !ours.kind.ends_block() || !theirs.kind.ends_block() {
            return 0.0;
        }
        let mut total = 0.0;
        if self.terminators.contains(&origin) {
            total += control::ENDS_SAME_BLOCK;
        }
        if sass.jumps_back(self.step) && ptx.jumps_back(origin) {
            total += control::BOTH_JUMP_BACK;
        }
        let is_last = sass.block_of(self.step).successors.is_empty() && theirs.inputs.is_empty();
        if ours.inputs.is_empty() != theirs.inputs.is_empty() && !is_last {
            total += control::ONLY_ONE_IS_CONDITIONAL;
        }
        total
    }

    /// Whether what feeds the SASS step is what feeds the PTX step.
    fn producers(&self, origin: PtxStep) -> f32 {
        let Chooser { sides, trace, origins, .. } = self.chooser;
        let mut total = 0.0;
        for edge in &sides.edges.producers[self.step] {
            if let Some(theirs) = origins[edge.step]
                && !trace.steps[edge.step].is_given
            {
                let share = if edge.is_through_phi { producer::SHARE_THROUGH_PHI } else { 1.0 };
                total += share * self.producer(edge, theirs, origin);
            }
        }
        total
    }

    /// `theirs` is the producer's origin.
    fn producer(&self, edge: &Edge, theirs: PtxStep, origin: PtxStep) -> f32 {
        let Sides { ptx, graph, sass, .. } = self.chooser.sides;
        let class = self.chooser.trace.words[edge.word].class;
        if edge.is_guard {
            return if theirs == origin && class.is_none() { producer::GUARDS_INSIDE } else { 0.0 };
        }
        if theirs == origin {
            let is_flag = sass.is_flag(edge.word);
            if is_flag && matches!(sass.kind(edge.step), Kind::Add | Kind::Multiply) {
                return producer::CARRIES_IN;
            } else if class.is_none() && ptx.kind(origin).expands() {
                return producer::INSIDE_SEQUENCE;
            } else if !edge.is_through_phi && (class.is_none() || is_flag) {
                return producer::HANDS_ON_A_PART;
            } else if !edge.is_through_phi {
                return producer::HANDS_ON_A_VALUE;
            }
        }
        match graph.depth(theirs, origin) {
            Some(depth) => producer::FEEDS - producer::FEEDS_PER_DEPTH * f32::from(depth),
            None if graph.reads(origin, class) => producer::EQUAL_FEEDS,
            None => producer::UNRELATED,
        }
    }

    /// Whether what the SASS step feeds is what the PTX step feeds.
    fn consumers(&self, origin: PtxStep) -> f32 {
        let Chooser { sides, trace, origins, .. } = self.chooser;
        let (mut total, mut count) = (0.0, 0.0f32);
        for edge in &sides.edges.consumers[self.step] {
            let Some(theirs) = origins[edge.step] else { continue };
            if edge.is_guard && trace.steps[self.step].is_distinctive {
                continue;
            }
            if self.is_same_accumulator_word(edge, origin, theirs) {
                total += consumer::SAME_ACCUMULATOR_WORD;
            }
            total += self.consumer(edge, theirs, origin);
            count += 1.0;
        }
        total / count.max(1.0).sqrt()
    }

    /// `theirs` is the consumer's origin.
    fn consumer(&self, edge: &Edge, theirs: PtxStep, origin: PtxStep) -> f32 {
        let depth = self.chooser.sides.graph.depth(origin, theirs);
        if theirs == origin && self.is_inside_sequence(edge, origin) {
            consumer::INSIDE_SEQUENCE
        } else if edge.is_guard && depth.is_none() {
            0.0
        } else if theirs == origin && !edge.is_through_phi {
            let is_partial = self.chooser.trace.steps[self.step].is_partial;
            if is_partial { consumer::COMPLETES_A_PART } else { consumer::SAME_ORIGIN }
        } else if let Some(depth) = depth {
            consumer::FED - consumer::FED_PER_DEPTH * f32::from(depth)
        } else {
            consumer::UNRELATED
        }
    }

    /// Whether the step hands a value that the PTX lacks to the sequence of `origin`, and is not
    /// the end of an earlier sequence that feeds it.
    fn is_inside_sequence(&self, edge: &Edge, origin: PtxStep) -> bool {
        let Chooser { sides, trace, .. } = self.chooser;
        let evidence = &trace.steps[self.step];
        let is_unnamed = trace.words[edge.word].class.is_none()
            || edge.is_through_phi && evidence.confirmed.is_none();
        sides.ptx.kind(origin).expands()
            && !evidence.is_distinctive
            && is_unnamed
            && !sides.graph.reads(origin, evidence.sequence)
    }

    /// Whether both results go to the same word of a tensor instruction's accumulator.
    fn is_same_accumulator_word(&self, edge: &Edge, origin: PtxStep, consumer: PtxStep) -> bool {
        let Sides { ptx, sass, .. } = self.chooser.sides;
        if sass.kind(edge.step) != Kind::Tensor {
            return false;
        }
        let ours = sass.accumulator(edge.step);
        let mut pairs = ours.into_iter().rev().zip(ptx.accumulator(consumer).into_iter().rev());
        let pair = pairs.find(|(ours, _)| *ours == edge.word);
        pair.is_some_and(|(_, theirs)| ptx.producer(theirs) == Some(origin))
    }

    fn nearness_to_neighbours(&self, origin: PtxStep) -> f32 {
        let ptx = self.chooser.sides.ptx;
        let (mut total, mut weights) = (0.0, 0.0f32);
        for neighbour in &self.neighbours {
            let mut points = place::NEAR_NEIGHBOURS * nearness(neighbour.origin, origin);
            if ptx.steps[neighbour.origin].block == ptx.steps[origin].block {
                points += place::IN_NEIGHBOURS_BLOCK;
            }
            total += neighbour.weight * points;
            weights += neighbour.weight;
        }
        total / weights.max(place::FULL_NEIGHBOURHOOD)
    }

    /// Whether both stand in the same part of the control flow.
    fn place_in_flow(&self, origin: PtxStep) -> f32 {
        let Chooser { sides, sass_paths, ptx_paths, dominators, bounds, .. } = self.chooser;
        let Sides { ptx, values, sass, .. } = *sides;
        let (ours, theirs) = (&sass.steps[self.step], &ptx.steps[origin]);
        let mut total = 0.0;
        if self.condition.is_some()
            && self.condition == ptx_paths.deciding(ptx, origin, |word| values.fingerprints[word])
        {
            let is_bound = ours.guard.is_some() || ours.kind.is_anchored();
            total += if is_bound { place::SAME_GUARD } else { place::SAME_BLOCK_CONDITION };
        }
        let Bounds { after, before } = bounds[ours.block];
        if after.is_some_and(|after| dominators.dominates(after, theirs.block)) {
            total += place::DOMINATED_BY_EARLIER_ANCHOR;
        }
        if let Some(before) = before
            && (dominators.dominates(theirs.block, before)
                || dominators.dominates(before, theirs.block))
        {
            total += place::IN_LINE_WITH_LATER_ANCHOR;
        }
        if sass_paths.exclude(ours.block, ptx_paths, theirs.block) {
            total += place::OPPOSITE_CONDITION;
        }
        if self.chooser.expected.roles.exclude(*sides, ours.block, origin) {
            total += place::IN_ANOTHER_ROLE;
        }
        if sass.is_in_loop(self.step) && !ptx.is_in_loop(origin) {
            total += place::SUNK_INTO_LOOP;
        }
        if ours.kind.is_anchored() && ours.barriers == theirs.barriers {
            total += place::SAME_BARRIER_COUNT;
        }
        if let Some(anchor) = self.anchor_before
            && anchor < origin
        {
            total += place::IN_ORDER + nearness(anchor, origin);
        }
        if let Some(anchor) = self.anchor_after
            && anchor > origin
        {
            total += place::IN_ORDER + nearness(anchor, origin);
        }
        total
    }

    fn order(&self, origin: PtxStep) -> f32 {
        let found = self.chooser.in_order[self.step].iter().find(|(step, _)| *step == origin);
        found.map_or(0.0, |(_, points)| *points)
    }

    /// Equal steps are shared out, in order.
    fn rivals(&self, origin: PtxStep) -> f32 {
        let mut total = 0.0;
        if self.chooser.same_rank[self.step] == Some(origin) {
            total += rival::SAME_RANK;
        }
        if self.chooser.claims(self.step, origin) > 0 {
            let is_barrier = self.chooser.sides.sass.kind(self.step) == Kind::Barrier;
            total += if is_barrier { rival::CLAIMED_BARRIER } else { rival::CLAIMED };
        }
        total
    }
}
