//! Stage 6: attaches copies, spills, constants and reconvergence marks to what they serve.

use super::certainty::{Match, Matches};
use super::ids::{PtxStep, SassStep};
use super::sides::Sides;
use super::trace::Trace;
use crate::align::kind::Kind;
use crate::isa::{Class, Flag, Op, Space};

/// How far ahead the branch of a reconvergence mark is looked for.
const FARTHEST_BRANCH: usize = 256;
/// How many steps may lie between a synchronization of the warp and the next side effect.
const FARTHEST_SYNC: usize = 48;

struct Glue<'a> {
    sides: Sides<'a>,
    trace: &'a Trace,
    matches: &'a Matches,
}

/// Gives each step that has no origin that of the step that it serves.
pub(super) fn attach(sides: Sides, trace: &Trace, matches: &mut Matches) {
    for step in sides.sass.steps.keys().rev() {
        if matches[step].is_none() {
            let served = Glue { sides, trace, matches }.served(step);
            // Work that no score explained is only guessed to serve its reader.
            let is_glue = trace.steps[step].is_given;
            // The parity of a wait is shifted before its loop, and counted to what precedes that.
            let is_parity =
                sides.sass.kind(step) == Kind::Shift && sides.sass.steps[step].literals[0] == 31;
            matches[step] = if is_glue && !is_parity { served } else { served.map(Match::unsure) };
        }
    }
}

impl Glue<'_> {
    fn served(&self, step: SassStep) -> Option<Match> {
        let own = &self.sides.sass.steps[step];
        match own.kind {
            Kind::Nop => self.awaited(step).or_else(|| self.warp_sync(step)).map(Match::unsure),
            Kind::Fence => self.fenced(step).map(Match::unsure),
            Kind::PredicateLogic if own.inputs.is_empty() => {
                let mut consumers = self.sides.edges.consumers[step].iter();
                consumers.find_map(|edge| self.matches[edge.step]).map(Match::unsure)
            }
            Kind::Reconverge => self.converged(step),
            _ if own.is_spill => self.producer(step).or_else(|| self.first_reader(step)),
            _ => match self.own_instruction(step).or_else(|| self.starting_value(step)) {
                Some(origin) => Some(Match { origin, sure: false }),
                None => self
                    .first_reader(step)
                    .or_else(|| self.producer(step))
                    .or_else(|| self.load(step)),
            },
        }
    }

    fn first_match(&self, mut steps: impl Iterator<Item = SassStep>) -> Option<Match> {
        steps.find_map(|step| self.matches[step])
    }

    /// An idle instruction waits out the one before it: a matrix product, or the write of a
    /// predicate. A plain `NOP` elsewhere only aligns what follows.
    fn awaited(&self, step: SassStep) -> Option<Match> {
        let sass = self.sides.sass;
        let busy = sass.before(step).take(4).find(|other| sass.kind(*other) != Kind::Nop)?;
        let is_filler = sass.instruction(step).1.guard.is_some();
        if sass.kind(busy) == Kind::Tensor || is_filler { self.matches[busy] } else { None }
    }

    /// All that `bar.warp.sync` leaves in a converged warp is a `NOP`, which is known by what follows.
    fn warp_sync(&self, step: SassStep) -> Option<Match> {
        let Sides { ptx, sass, .. } = self.sides;
        let is_landmark = |other: &SassStep| {
            let instruction = sass.instruction(*other).1;
            let only_steers = sass.kind(*other) == Kind::Branch
                && (instruction.guard.is_none() || instruction.opcode.has(Flag::TestsDivergence));
            // The detour of a diverged warp may be a call, which no line of the PTX makes.
            let is_own_call = sass.kind(*other) == Kind::Call
                && self.matches[*other].is_some_and(|it| ptx.kind(it.origin) != Kind::Call);
            sass.kind(*other).is_anchored() && !only_steers && !is_own_call
        };
        let next = self.first_match(sass.after(step).take(FARTHEST_SYNC).filter(is_landmark))?;
        let is_passable = |it: &PtxStep| !matches!(ptx.kind(*it), Kind::Barrier | Kind::Exit);
        let mut earlier = ptx.before(next.origin).take(FARTHEST_SYNC).take_while(is_passable);
        let origin = earlier.find(|it| ptx.instruction(*it).1.opcode.op == Op::WarpSync)?;
        Some(Match { origin, sure: false })
    }

    /// A fence that the PTX lacks completes the one before it, or prepares what follows.
    fn fenced(&self, step: SassStep) -> Option<Match> {
        let sass = self.sides.sass;
        let before = sass.before(step).take(1).filter(|other| sass.kind(*other) == Kind::Fence);
        let after = sass.after(step).take(4).filter(|other| sass.kind(*other).is_anchored());
        self.first_match(before.chain(after))
    }

    /// The step that made the value being moved.
    fn producer(&self, step: SassStep) -> Option<Match> {
        let sass = self.sides.sass;
        let producers = sass.producers(sass.operands(step).last()?);
        let found = self.first_match(producers.iter().rev().copied())?;
        Some(if producers.len() == 1 { found } else { found.unsure() })
    }

    /// The earliest origin among those of the steps that read the result.
    fn first_reader(&self, step: SassStep) -> Option<Match> {
        let sass = self.sides.sass;
        // The stack pointer serves no spill in particular.
        let is_served = |reader: &&SassStep| {
            let address = sass.operands(**reader).next().and_then(|word| sass.producer(word));
            !(sass.steps[**reader].is_spill && address == Some(step))
        };
        let readers = sass.direct_readers[step].iter().filter(is_served);
        let served = readers.filter_map(|reader| self.matches[*reader]);
        let mut served = served.map(|it| Match { origin: self.reading(step, it.origin), ..it });
        let first = served.clone().min_by_key(|each| each.origin)?;
        let is_only = served.all(|other| other.origin == first.origin);
        Some(if is_only && !self.is_shared_parameter(step) { first } else { first.unsure() })
    }

    /// Arithmetic on constants that feeds an access builds the cache policy that the access names.
    fn policy(&self, step: SassStep, access: PtxStep) -> Option<PtxStep> {
        let Sides { ptx, sass, .. } = self.sides;
        if !sass.kind(step).is_arithmetic() || !self.trace.steps[step].is_given {
            return None;
        }
        let mut producers = ptx.operands(access).filter_map(|word| ptx.producer(word));
        producers.find(|producer| ptx.instruction(*producer).1.opcode.class == Class::Cache)
    }

    /// Of a PTX step and those that were folded into it, the one that reads a loaded constant.
    fn reading(&self, load: SassStep, origin: PtxStep) -> PtxStep {
        let Sides { ptx, values, graph, sass, .. } = self.sides;
        if sass.kind(load) != Kind::Constant {
            return self.policy(load, origin).unwrap_or(origin);
        }
        let is_loaded =
            |class| sass.outputs(load).any(|it| self.trace.words[it].class == Some(class));
        let reads = |step: &PtxStep| ptx.operands(*step).any(|it| is_loaded(values.class_of[it]));
        // A 64-bit product and its sum are one instruction to ptxas.
        let is_wide = |step: PtxStep| ptx.outputs(step).len() == 2;
        let is_apart = |step: &PtxStep| {
            ptx.kind(*step).is_arithmetic() && !(is_wide(*step) && is_wide(origin))
        };
        let folded = graph.ancestor_steps(origin).filter(is_apart);
        std::iter::once(origin).chain(folded).find(reads).unwrap_or(origin)
    }

    /// The load of a parameter with several readers in the PTX may be counted to any of them.
    fn is_shared_parameter(&self, step: SassStep) -> bool {
        let Sides { values, graph, sass, .. } = self.sides;
        let Some(class) = self.trace.steps[step].value else { return false };
        let readers = values.words(class).iter().map(|word| graph.readers[*word].len());
        sass.kind(step) == Kind::Constant && readers.sum::<usize>() != 1
    }

    /// A launch dimension, a 16-bit parameter and the address of the parameters have a PTX
    /// instruction of their own.
    fn own_instruction(&self, step: SassStep) -> Option<PtxStep> {
        let Sides { ptx, values, graph, edges, .. } = self.sides;
        let class = self.trace.steps[step].equal_value()?;
        let is_own = |origin: &PtxStep| {
            let opcode = &ptx.instruction(*origin).1.opcode;
            ptx.kind(*origin) == Kind::Special
                || opcode.op == Op::ConvertAddress && opcode.space != Some(Space::Global)
                || ptx.outputs(*origin).any(|word| ptx.is_half(word))
        };
        let served = edges.consumers[step].iter().filter_map(|edge| self.matches[edge.step]);
        let read = served.flat_map(|served| graph.ancestor_steps(served.origin));
        let read = read.filter(|origin| values.has(class, *origin));
        read.chain(values.steps(class).iter().copied()).find(is_own)
    }

    /// A constant that is one input of a phi has a `mov` or a load of its own.
    fn starting_value(&self, step: SassStep) -> Option<PtxStep> {
        let Sides { ptx, values, sass, edges, .. } = self.sides;
        let value = self.trace.value(sass.steps[step].outputs.first()?);
        let is_same = |origin: &PtxStep| {
            matches!(ptx.kind(*origin), Kind::Copy | Kind::Constant)
                && values.fingerprints[ptx.steps[*origin].outputs.start] == value
        };
        for edge in edges.consumers[step].iter().filter(|edge| edge.is_through_phi) {
            let Some(class) = self.trace.words[edge.word].class else { continue };
            let phis = values.words(class).iter().take(4);
            if let Some(origin) = phis.flat_map(|phi| ptx.producers(*phi)).find(is_same) {
                return Some(origin);
            }
        }
        None
    }

    /// The PTX's own load of a parameter that no instruction is seen to read.
    fn load(&self, step: SassStep) -> Option<Match> {
        let Sides { ptx, values, .. } = self.sides;
        let loads = values.steps(self.trace.steps[step].equal_value()?).iter().copied();
        let mut loads = loads.filter(|origin| ptx.kind(*origin) == Kind::Constant);
        let origin = match self.first_match(self.sides.sass.after(step).take(8)) {
            Some(near) => loads.min_by_key(|load| load.distance(near.origin)),
            None => loads.next(),
        };
        Some(Match { origin: origin?, sure: false })
    }

    /// A mark belongs to the branch that follows it, and a meeting point to its mark's. A plain
    /// synchronization of the warp prepares the next anchored step.
    fn converged(&self, step: SassStep) -> Option<Match> {
        let Sides { ptx, sass, .. } = self.sides;
        let is_anchored = |other: &SassStep| sass.kind(*other).is_anchored();
        if sass.instruction(step).1.opcode.op == Op::EndCollective {
            let is_inside = |other: &SassStep| sass.instruction(*other).1.opcode.op != Op::WarpSync;
            let inside = sass.before(step).take(8).take_while(is_inside);
            return self.first_match(inside.filter(is_anchored)).or_else(|| self.warp_sync(step));
        }
        if sass.instruction(step).1.opcode.op == Op::WarpSync
            && let Some(own) = self.warp_sync(step)
            && let Some(next) =
                self.first_match(sass.after(step).take(FARTHEST_SYNC).filter(is_anchored))
            && ptx.after(own.origin).find(|it| ptx.kind(*it).is_anchored()) == Some(next.origin)
        {
            return Some(own);
        }
        let producer = sass.operands(step).find_map(|word| sass.producer(word));
        let mark = producer.filter(|mark| sass.kind(*mark) == Kind::Reconverge);
        let following = sass.after(mark.unwrap_or(step)).take(FARTHEST_BRANCH - 1);
        let found = if mark.is_none() && sass.steps[step].outputs.is_empty() {
            self.first_match(following.filter(is_anchored))
        } else {
            let diverges =
                |other: &SassStep| matches!(sass.kind(*other), Kind::Branch | Kind::Call);
            self.first_match(following.filter(diverges))
        };
        found.map(Match::unsure)
    }
}
