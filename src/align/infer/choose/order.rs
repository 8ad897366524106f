//! Tells equal instructions apart by the order of side effects.
//!
//! A warp-specialised kernel waits on the same mbarrier with the same parity in a dozen places.
//! Their values are equal, but ptxas keeps the order of barriers, copies and stores on every path.
//! So the SASS's anchored steps are strung into a tree, each under one that runs just before it,
//! and the origins are sought with which the whole tree follows the PTX's paths best. On a tree,
//! one pass from the leaves and one from the root give that exactly (max-sum message passing).

use smallvec::SmallVec;
use typed_index_collections::TiVec;

use super::retries::first_attempt;
use super::route::Routes;
use super::score::local_points;
use super::weights::order;
use crate::align::infer::ids::{PtxStep, Sass, SassBlock, SassStep, table_like};
use crate::align::infer::program::Condition;
use crate::align::infer::sides::Sides;
use crate::align::infer::trace::Trace;
use crate::align::infer::values::Key;
use crate::align::kind::{Affinity, Kind};
use crate::isa::{MbarrierOp, Op};

/// A step with more possible origins than this is left out, which bounds the work. The first is for
/// loads, stores and their like, of which an unrolled kernel has thousands.
const MOST_MOVABLE_ORIGINS: usize = 192;
const MOST_ORIGINS: usize = 768;
const MOST_KEPT: usize = 6;

/// The origins that fit the order of the steps around one, each with its points; the best first.
pub(super) type Fitting = SmallVec<[(PtxStep, f32); 2]>;

struct TreeNode {
    step: SassStep,
    parent: Option<usize>,
    origins: Vec<PtxStep>,
    /// What it costs on top to have the same origin as the parent.
    repeating: f32,
    /// For each origin, what the step alone earns with it.
    own: Vec<f32>,
    /// The same for the best that the other steps can earn with it.
    others: Vec<f32>,
    /// For each origin of the parent, the part of its `others` that comes from this subtree.
    sent: Vec<f32>,
}

impl TreeNode {
    fn totals(&self) -> impl Iterator<Item = f32> {
        self.own.iter().zip(&self.others).map(|(own, others)| own + others)
    }

    fn cost(&self, parents: PtxStep, own: PtxStep, of_route: f32) -> f32 {
        if parents == own { of_route + self.repeating } else { of_route }
    }

    fn best_origin(&self) -> PtxStep {
        let best = self.totals().zip(&self.origins).reduce(|a, b| if b.0 > a.0 { b } else { a });
        *best.expect("a node has an origin").1
    }
}

/// An anchored step that ptxas may have added, between two nodes of the tree.
struct Bystander {
    step: SassStep,
    before: Option<usize>,
    /// The next node, if it is in the same block.
    after: Option<usize>,
}

struct Tree<'a> {
    sides: Sides<'a>,
    routes: Routes<'a>,
    nodes: Vec<TreeNode>,
    bystanders: Vec<Bystander>,
    /// Points by origin; all are minus infinity between uses.
    scratch: TiVec<PtxStep, f32>,
}

/// The origins that the kinds and the order of the anchored steps alone make likely.
pub(crate) fn likely_origins(sides: Sides) -> Vec<(SassStep, PtxStep)> {
    let tree = Tree::solved(sides, &Trace::empty(sides.sass));
    let mut likely = Vec::new();
    for node in &tree.nodes {
        let best = largest(node.totals());
        if node.totals().filter(|total| *total > best - order::LIKELY_LEAD).count() == 1 {
            likely.push((node.step, node.best_origin()));
        }
    }
    likely
}

pub(super) fn fitting_origins(sides: Sides, trace: &Trace) -> TiVec<SassStep, Fitting> {
    let tree = Tree::solved(sides, trace);
    let mut fitting = table_like(&sides.sass.steps, Fitting::new());
    for node in &tree.nodes {
        // Where nothing says which access it is, order says little: ptxas moves loads freely.
        let kind = sides.sass.kind(node.step);
        let is_loose = kind == Kind::Elect
            || sides.sass.is_movable(node.step) && !trace.steps[node.step].is_matched();
        let share = if is_loose {
            order::SHARE_OF_MOVABLE
        } else if matches!(kind, Kind::Load(_)) {
            order::SHARE_OF_LOAD
        } else {
            1.0
        };
        let all = node.origins.iter().copied().zip(node.others.iter().copied());
        fitting[node.step] = best_few(all.collect(), share);
    }
    for bystander in &tree.bystanders {
        fitting[bystander.step] = best_few(tree.origins_between(bystander), 1.0);
    }
    fitting
}

/// Whether order counts for more than a step's value, which may come from a wrong guess at a phi.
pub(super) fn may_overrule(sides: Sides, trace: &Trace, step: SassStep) -> bool {
    let kind = sides.sass.kind(step);
    let evidence = &trace.steps[step];
    // The branch to a slow path is no side effect of the PTX, so order knows nothing of it.
    let is_in_sequence = |class| sides.ptx.kind(sides.values.steps(class)[0]).is_pure();
    kind.is_anchored()
        && !sides.sass.is_movable(step)
        && !evidence.is_certain
        && !evidence.equal_value().is_some_and(is_in_sequence)
}

/// The best gets the full points, and each other as many fewer as it falls behind.
fn best_few(mut all: Vec<(PtxStep, f32)>, share: f32) -> Fitting {
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let Some(&(_, best)) = all.first() else { return Fitting::new() };
    let points = all.into_iter().map(|(origin, own)| (origin, share * (order::BEST + own - best)));
    points.filter(|(_, points)| *points > 0.0).take(MOST_KEPT).collect()
}

fn largest(all: impl Iterator<Item = f32>) -> f32 {
    all.fold(f32::NEG_INFINITY, f32::max)
}

impl<'a> Tree<'a> {
    fn solved(sides: Sides<'a>, trace: &Trace) -> Self {
        let mut tree = Tree {
            sides,
            routes: Routes::new(sides.ptx),
            nodes: Vec::new(),
            bystanders: Vec::new(),
            scratch: table_like(&sides.ptx.steps, f32::NEG_INFINITY),
        };
        tree.grow(trace);
        for node in (0..tree.nodes.len()).rev() {
            tree.send_to_parent(node);
        }
        for node in 0..tree.nodes.len() {
            tree.receive_from_parent(node);
        }
        tree
    }

    fn grow(&mut self, trace: &Trace) {
        let Sides { ptx, sass, edges, .. } = self.sides;
        let mut kinds: Vec<_> = ptx.steps.iter().map(|step| step.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        // The last node on one path to the end of each block.
        let mut last: TiVec<SassBlock, Option<usize>> = table_like(&sass.blocks, None);
        for (id, block) in sass.blocks.iter_enumerated() {
            let earlier = edges.predecessors[id].iter().filter(|from| **from < id);
            let from = earlier.copied().max().or(block.immediate_dominator);
            let mut parent = from.and_then(|from| last[from]);
            if first_attempt(self.sides, id).is_some() {
                last[id] = parent;
                continue;
            }
            let mut waiting = self.bystanders.len();
            for step in block.steps.iter().filter(|step| sass.kind(*step).is_anchored()) {
                let kind = sass.kind(step);
                let evidence = &trace.steps[step];
                if (!evidence.is_matched() || evidence.is_tentative) && kind.may_be_added() {
                    if !kind.ends_block() && kind != Kind::Call {
                        self.bystanders.push(Bystander { step, before: parent, after: None });
                    }
                    continue;
                }
                let origins = self.possible_origins(trace, step, &kinds);
                if origins.is_empty() || origins.len() > self.most_origins(step) {
                    continue;
                }
                let own = origins.iter().map(|it| local_points(self.sides, trace, step, *it));
                let (own, others) = (own.collect(), vec![0.0; origins.len()]);
                let repeating = match parent {
                    Some(parent) if self.is_another_wait(self.nodes[parent].step, step) => {
                        order::JUMP
                    }
                    _ => 0.0,
                };
                let sent = Vec::new();
                self.nodes.push(TreeNode { step, parent, origins, repeating, own, others, sent });
                parent = Some(self.nodes.len() - 1);
                for bystander in &mut self.bystanders[waiting..] {
                    bystander.after = parent;
                }
                waiting = self.bystanders.len();
            }
            last[id] = parent;
        }
    }

    /// Whether a step waits for another mbarrier or phase than the one before it, and is no retry.
    fn is_another_wait(&self, before: SassStep, step: SassStep) -> bool {
        let sass = self.sides.sass;
        let is_wait = |step| sass.instruction(step).1.opcode.op == Op::Mbarrier(MbarrierOp::Wait);
        let condition = sass.steps[step].guard.or(sass.block_of(step).condition);
        let has_failed = |it: Condition<Sass>| it.negated && sass.producer(it.word) == Some(before);
        let is_retry = condition.is_some_and(has_failed)
            || sass.operands(before).eq(sass.operands(step))
                && sass.steps[before].literals == sass.steps[step].literals;
        is_wait(before) && is_wait(step) && !is_retry
    }

    fn most_origins(&self, step: SassStep) -> usize {
        if self.sides.sass.is_movable(step) { MOST_MOVABLE_ORIGINS } else { MOST_ORIGINS }
    }

    /// `kinds` are those that the PTX has.
    fn possible_origins(&self, trace: &Trace, step: SassStep, kinds: &[Kind]) -> Vec<PtxStep> {
        let Sides { values, sass, .. } = self.sides;
        let evidence = &trace.steps[step];
        let (mut origins, most) = (Vec::new(), self.most_origins(step));
        if let Some(class) = evidence.equal_value().or(evidence.address) {
            let members = values.steps(class).iter().copied().take(most + 1);
            origins.extend(members.filter(|it| self.sides.affinity(step, *it) > Affinity::Never));
            let all =
                values.find(Key::Kind(sass.kind(step))).map_or(0, |it| values.steps(it).len());
            if !may_overrule(self.sides, trace, step) || all > most {
                return origins;
            }
        }
        for &kind in kinds {
            if sass.kind(step).affinity(kind) >= Affinity::Plausible
                && let Some(class) = values.find(Key::Kind(kind))
            {
                origins.extend(values.steps(class).iter().take(most + 1));
            }
        }
        origins.sort_unstable();
        origins.dedup();
        origins
    }

    fn send_to_parent(&mut self, child: usize) {
        let (earlier, later) = self.nodes.split_at_mut(child);
        let child = &mut later[0];
        let Some(parent) = child.parent.map(|parent| &mut earlier[parent]) else { return };
        if parent.origins.len() == 1 {
            child.sent = vec![0.0];
            return;
        }
        for (origin, total) in child.origins.iter().zip(child.totals()) {
            self.scratch[*origin] = total;
        }
        let best = largest(child.totals());
        for (origin, others) in parent.origins.iter().zip(&mut parent.others) {
            let near = self.routes.from(*origin).iter();
            let near = near.map(|(to, cost)| self.scratch[*to] - child.cost(*origin, *to, *cost));
            let points = largest(near).max(best - order::JUMP) - best;
            child.sent.push(points);
            *others += points;
        }
        for &origin in &child.origins {
            self.scratch[origin] = f32::NEG_INFINITY;
        }
    }

    fn receive_from_parent(&mut self, child: usize) {
        let (earlier, later) = self.nodes.split_at_mut(child);
        let child = &mut later[0];
        let Some(parent) = child.parent.map(|parent| &earlier[parent]) else { return };
        if child.origins.len() == 1 {
            return;
        }
        let without_child: Vec<_> = parent.totals().zip(&child.sent).map(|(a, b)| a - b).collect();
        let best = largest(without_child.iter().copied());
        let mut reached = Vec::new();
        for (origin, points) in parent.origins.iter().zip(without_child) {
            if points <= best - order::JUMP {
                continue;
            }
            for &(to, cost) in self.routes.from(*origin) {
                self.scratch[to] = self.scratch[to].max(points - child.cost(*origin, to, cost));
                reached.push(to);
            }
        }
        for (origin, others) in child.origins.iter().zip(&mut child.others) {
            *others += self.scratch[*origin].max(best - order::JUMP) - best;
        }
        for origin in reached {
            self.scratch[origin] = f32::NEG_INFINITY;
        }
    }

    /// What lies on the PTX's way from the node before to the node after, and those two.
    fn origins_between(&self, bystander: &Bystander) -> Vec<(PtxStep, f32)> {
        let origin_of = |node: usize| self.nodes[node].best_origin();
        let Some(before) = bystander.before.map(origin_of) else { return Vec::new() };
        let after = bystander.after.map(origin_of);
        let mut found = Vec::new();
        for &(origin, cost) in self.routes.from(before) {
            if self.sides.affinity(bystander.step, origin) == Affinity::Never {
                continue;
            }
            let to_here = if origin == before { order::HELPS_PREVIOUS } else { cost };
            let onwards = match after {
                Some(after) if after != origin => self.routes.cost(origin, after),
                _ => 0.0,
            };
            found.push((origin, -to_here - onwards));
        }
        found
    }
}
