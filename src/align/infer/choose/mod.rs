//! Stage 4: gives each SASS step its origin, the PTX step that agrees best with its value, its
//! neighbours in the data flow and its place, sweeping to and fro until the choices support each
//! other.

mod allocations;
mod candidates;
mod dominance;
mod order;
mod ownership;
mod paths;
mod retries;
mod route;
mod score;
pub(super) mod weights;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use typed_index_collections::TiVec;

use super::ids::{ClassId, Ptx, PtxStep, Sass, SassBlock, SassStep, table_like};
use super::sides::Sides;
use super::trace::{Expected, Trace};
use super::values::Key;
use crate::align::kind::Kind;
use candidates::candidates;
use dominance::{Bounds, DominatorTree, bounds};
pub(crate) use order::likely_origins;
use order::{Fitting, fitting_origins};
use paths::Paths;
pub(super) use score::Score;
use score::Scorer;

pub(super) type Origins = TiVec<SassStep, Option<PtxStep>>;

/// How a step came by its origin.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Decision {
    /// How far the origin is ahead of the next best; 0 where that proves nothing.
    pub lead: f32,
    /// The rule that decided it, if the scores did not.
    pub rule: Option<&'static str>,
    /// The step that it is as sure as, where a rule ties it to one.
    pub follows: Option<SassStep>,
    pub best: Option<(PtxStep, Score)>,
    pub runner_up: Option<(PtxStep, Score)>,
}

pub(super) struct Choices {
    pub origins: Origins,
    pub decisions: TiVec<SassStep, Decision>,
}

struct Chooser<'a> {
    sides: Sides<'a>,
    expected: &'a Expected,
    trace: &'a Trace,
    sass_paths: Paths<Sass>,
    ptx_paths: Paths<Ptx>,
    dominators: DominatorTree,
    bounds: TiVec<SassBlock, Bounds>,
    origins: Origins,
    decisions: TiVec<SassStep, Decision>,
    /// For each step, the class of PTX steps that it competes for with others.
    groups: TiVec<SassStep, Option<ClassId>>,
    /// How many SASS steps of one group have each origin.
    claims: FxHashMap<(ClassId, PtxStep), u32>,
    /// For each PTX step, whether a SASS step with its very value has been found.
    is_taken: TiVec<PtxStep, bool>,
    /// For each step, the PTX step of the same rank in its group, if both sides have as many.
    same_rank: Origins,
    in_order: TiVec<SassStep, Fitting>,
}

pub(super) fn choose(sides: Sides, expected: &Expected, trace: &Trace) -> Choices {
    let mut chooser = Chooser::new(sides, expected, trace);
    chooser.rank_groups();
    let mut open = chooser.place_unique_values();
    chooser.bounds = bounds(sides, &chooser.origins);
    let anchored = open.iter().copied().filter(|step| sides.sass.kind(*step).is_anchored());
    chooser.place_clear_leaders(&anchored.collect::<Vec<_>>());
    chooser.bounds = bounds(sides, &chooser.origins);
    chooser.place_clear_leaders(&open);
    open.retain(|step| chooser.origins[*step].is_none());
    chooser.place_the_rest(&open);
    chooser.place_retries();
    chooser.apply_ownership();
    chooser.doubt_recomputed_integers();
    chooser.doubt_repeated_tests();
    Choices { origins: chooser.origins, decisions: chooser.decisions }
}

fn group(sides: Sides, trace: &Trace, step: SassStep) -> Option<ClassId> {
    let evidence = &trace.steps[step];
    if evidence.is_given {
        return None;
    }
    let matched = evidence.equal_value().or(evidence.address);
    matched.or_else(|| sides.values.find(Key::Kind(sides.sass.kind(step))))
}

impl<'a> Chooser<'a> {
    fn new(sides: Sides<'a>, expected: &'a Expected, trace: &'a Trace) -> Self {
        let Sides { ptx, values, sass, .. } = sides;
        let mut is_taken = table_like(&ptx.steps, false);
        for class in trace.steps.iter().filter_map(|evidence| evidence.equal_value()) {
            for &step in values.steps(class).iter().take(16) {
                is_taken[step] = true;
            }
        }
        Chooser {
            sides,
            expected,
            trace,
            sass_paths: Paths::of(sass, |word| trace.value(word)),
            ptx_paths: Paths::of(ptx, |word| values.fingerprints[word]),
            dominators: DominatorTree::of(ptx),
            bounds: TiVec::new(),
            origins: table_like(&sass.steps, None),
            decisions: table_like(&sass.steps, Decision::default()),
            groups: sass.steps.keys().map(|step| group(sides, trace, step)).collect(),
            claims: FxHashMap::default(),
            is_taken,
            same_rank: table_like(&sass.steps, None),
            in_order: fitting_origins(sides, trace),
        }
    }

    /// How many steps of this one's group have an origin.
    fn claims(&self, step: SassStep, origin: PtxStep) -> u32 {
        let Some(group) = self.groups[step] else { return 0 };
        self.claims.get(&(group, origin)).copied().unwrap_or(0)
    }

    fn set_origin(&mut self, step: SassStep, origin: Option<PtxStep>) {
        let old = std::mem::replace(&mut self.origins[step], origin);
        let Some(group) = self.groups[step] else { return };
        if let Some(old) = old {
            *self.claims.entry((group, old)).or_default() -= 1;
        }
        if let Some(new) = origin {
            *self.claims.entry((group, new)).or_default() += 1;
        }
    }

    /// Where a group has as many SASS steps of one kind as PTX steps, pairs them in order.
    fn rank_groups(&mut self) {
        let mut members: FxHashMap<(ClassId, Kind), SmallVec<[SassStep; 2]>> = FxHashMap::default();
        for (step, group) in self.groups.iter_enumerated() {
            if let Some(class) = *group {
                members.entry((class, self.sides.sass.kind(step))).or_default().push(step);
            }
        }
        for ((class, _), ours) in members {
            let theirs = self.sides.values.steps(class).iter().copied();
            let theirs = theirs.filter(|origin| self.sides.is_plausible(ours[0], *origin));
            let theirs: SmallVec<[PtxStep; 4]> = theirs.take(ours.len() + 1).collect();
            if theirs.len() == ours.len() {
                for (step, origin) in ours.into_iter().zip(theirs) {
                    self.same_rank[step] = Some(origin);
                }
            }
        }
    }

    /// Places each step whose value only one PTX step has, and returns the others that do work.
    fn place_unique_values(&mut self) -> Vec<SassStep> {
        let mut open = Vec::new();
        for (step, evidence) in self.trace.steps.iter_enumerated() {
            // Copies, constants and marks take their origin from what they serve, afterwards.
            let kind = self.sides.sass.kind(step);
            if evidence.is_given || matches!(kind, Kind::Copy | Kind::Nop | Kind::Reconverge) {
                continue;
            }
            let is_doubtful = order::may_overrule(self.sides, self.trace, step);
            match evidence.equal_value().map(|class| self.sides.values.steps(class)) {
                Some(&[only]) if self.sides.is_plausible(step, only) && !is_doubtful => {
                    self.set_origin(step, Some(only));
                    self.decisions[step].lead = f32::INFINITY;
                    self.decisions[step].rule = Some("no other PTX instruction has its value");
                }
                _ => open.push(step),
            }
        }
        open
    }

    /// Origins that only support each other prove nothing, so first come those that are plain from
    /// the origins before them. Only these can be sure of one among equal values.
    fn place_clear_leaders(&mut self, open: &[SassStep]) {
        for &step in open.iter().chain(open.iter().rev()).chain(open) {
            if self.trace.steps[step].is_matched() && self.origins[step].is_none() {
                self.decide(step);
                if self.decisions[step].lead < weights::lead::AMONG_EQUAL_VALUES {
                    self.set_origin(step, None);
                }
            }
        }
    }

    /// Starts with the steps that have most to go by. Going backwards claims a sequence from its end.
    fn place_the_rest(&mut self, open: &[SassStep]) {
        let (sass, trace) = (self.sides.sass, self.trace);
        let has_footing =
            |step: &&SassStep| trace.steps[**step].is_matched() || sass.kind(**step).is_anchored();
        let (forwards, backwards) = (open.iter(), open.iter().rev());
        let first = open.iter().filter(has_footing);
        for &step in first.chain(backwards.clone()).chain(forwards).chain(backwards) {
            self.decide(step);
            if trace.steps[step].is_matched() {
                self.decisions[step].lead = 0.0;
            }
        }
    }

    /// An integer that is computed a second time has often been moved too.
    fn doubt_recomputed_integers(&mut self) {
        let mut computed = FxHashSet::default();
        for (step, evidence) in self.trace.steps.iter_enumerated() {
            if evidence.is_distinctive
                && self.sides.sass.kind(step) <= Kind::PredicateLogic
                && !computed.insert((self.groups[step], self.origins[step]))
            {
                self.decisions[step].lead = 0.0;
            }
        }
    }

    /// ptxas may merge a test with an equal one before it, and then repeat that where it is needed.
    fn doubt_repeated_tests(&mut self) {
        let Sides { ptx, values, .. } = self.sides;
        for (step, evidence) in self.trace.steps.iter_enumerated() {
            let (Some(origin), Some(class)) = (self.origins[step], evidence.equal_value()) else {
                continue;
            };
            let is_same = |other: &PtxStep| {
                ptx.kind(*other) == Kind::Compare
                    && ptx.operands(*other).eq(ptx.operands(origin))
                    && self.dominators.dominates(ptx.steps[*other].block, ptx.steps[origin].block)
            };
            let earlier = values.steps(class).iter().take_while(|other| **other < origin);
            if ptx.kind(origin) == Kind::Compare && earlier.take(16).any(is_same) {
                self.decisions[step].lead = 0.0;
            }
        }
    }

    /// Gives a step the origin with the best score, in view of all the others' origins.
    fn decide(&mut self, step: SassStep) {
        self.set_origin(step, None);
        let scorer = Scorer::new(self, step);
        let mut decision = Decision::default();
        let (mut best, mut second) = (0.0, 0.0);
        for candidate in candidates(self, step, &scorer) {
            let Some(score) = scorer.score(candidate) else { continue };
            let total = score.total();
            if total > best {
                (second, best) = (best, total);
                decision.runner_up = decision.best.replace((candidate, score));
            } else if total > second {
                second = total;
                decision.runner_up = Some((candidate, score));
            }
        }
        drop(scorer);
        decision.lead = best - second;
        self.set_origin(step, decision.best.map(|(origin, _)| origin));
        self.decisions[step] = decision;
    }
}
