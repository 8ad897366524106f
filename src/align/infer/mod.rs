//! Alignment from the two texts alone. `docs/alignment.md` explains the stages.

mod booleans;
mod certainty;
mod choose;
mod contradictions;
mod divergence;
mod edges;
mod fates;
mod fit;
mod glue;
mod ids;
mod lower;
mod program;
mod ptx_graph;
mod sides;
mod subroutines;
#[cfg(test)]
mod tests;
mod trace;
mod unrolling;
mod values;
mod why;

use std::sync::Arc;

use certainty::Match;
use choose::{Choices, choose};
use edges::Edges;
use lower::{Calls, lower};
use ptx_graph::PtxGraph;
use sides::Sides;
use trace::{Expected, Hints, Trace, trace};
use values::Values;

use super::{Fate, Link, Method};
use crate::align::fingerprint::Symbols;
use crate::align::kind::Kind;
use crate::isa::{Chip, Function, Transfer};

/// A second round is run when more than one step in this many stays unexplained.
const TOLERATED: usize = 8;

pub(super) struct Inference {
    /// One for each SASS instruction.
    pub links: Vec<Option<Link>>,
    /// For each SASS instruction, whether it only serves others, as copies, spills and the
    /// compiler's subroutines do.
    pub is_glue: Vec<bool>,
    /// The SASS instructions that contradict the PTX, in order.
    pub disagreeing: Vec<u32>,
    pub are_unrelated: bool,
}

/// What the first four stages found. It borrows both programs, so it is only lent out.
pub(super) struct Stages<'a> {
    functions: &'a [Arc<Function>],
    sides: Sides<'a>,
    trace: Trace,
    choices: Choices,
}

/// Compares `listing` with `functions[0]`, whose callees follow it.
pub(super) fn with_stages<T>(
    functions: &[Arc<Function>],
    listing: &Function,
    finish: impl FnOnce(&Stages) -> T,
) -> T {
    let (inlined, ptx_calls) = if has_separate_callees(&functions[0], listing) {
        (&functions[..1], Calls::Opaque)
    } else {
        (functions, Calls::Followed)
    };
    let sass_calls = if functions.len() > 1 { Calls::Followed } else { Calls::Opaque };
    let symbols = Symbols::of(inlined, functions, listing);
    let bank = listing.arch.or(functions[0].arch).and_then(|arch| Chip::nearest(arch).bank);
    let has_pointers = functions.iter().any(|function| function.calls_through_pointer());
    let sass = lower(vec![listing], &symbols, bank, sass_calls, has_pointers);
    let all = functions.iter().map(Arc::as_ref).collect();
    let ptx = lower(all, &symbols, None, ptx_calls, sass.has_uncalled);
    let values = Values::of(&ptx, &sass);
    let (graph, edges) = (PtxGraph::new(&ptx, &values), Edges::of(&sass));
    let sides = Sides { ptx: &ptx, values: &values, graph: &graph, sass: &sass, edges: &edges };
    let (trace, choices) = rounds(sides);
    finish(&Stages { functions, sides, trace, choices })
}

impl Stages<'_> {
    pub(super) fn inference(&self) -> Inference {
        let Stages { sides, trace, choices, .. } = self;
        let Sides { ptx, sass, .. } = *sides;
        let mut matches = certainty::judge(*sides, trace, choices);
        glue::attach(*sides, trace, &mut matches);
        let are_unrelated = fit::are_unrelated(*sides, trace, &matches);
        let mut disagreeing = Vec::new();
        for step in contradictions::contradictions(*sides, trace, &matches) {
            matches[step] = matches[step].map(Match::unsure);
            disagreeing.push(sass.steps[step].instruction as u32);
        }
        disagreeing.sort_unstable();
        disagreeing.dedup();

        let listing = sass.functions[0];
        let count = listing.instructions.len();
        let mut inference = Inference {
            links: vec![None; count],
            is_glue: vec![true; count],
            disagreeing,
            are_unrelated,
        };
        for (id, step) in sass.steps.iter_enumerated() {
            inference.is_glue[step.instruction] =
                choices.origins[id].is_none() && !matches!(step.kind, Kind::Constant | Kind::Nop);
            inference.links[step.instruction] = matches[id].map(|Match { origin, sure }| Link {
                function: ptx.steps[origin].function as u32,
                instruction: ptx.steps[origin].instruction as u32,
                method: Method::Inferred,
                sure: sure && !are_unrelated,
            });
        }
        divergence::attach(sass, &mut inference);
        subroutines::attach(self.functions, listing, &sass.subroutines, &mut inference);
        inference
    }

    /// For each PTX function, the fate of each instruction, given the final links.
    pub(super) fn fates(&self, inference: &Inference) -> Vec<Vec<Fate>> {
        fates::explain(self.sides, &self.trace, inference)
    }

    /// For each SASS instruction, why it has its inferred link.
    pub(super) fn reasons(&self) -> Vec<String> {
        why::reasons(self)
    }
}

/// Whether the callees were compiled on their own, as with `-G` or `-rdc`.
fn has_separate_callees(ptx: &Function, sass: &Function) -> bool {
    let calls_outside = |function: &Function| {
        let calls = function.instructions.iter().filter(|it| it.opcode.transfer == Transfer::Call);
        calls.filter(|call| function.local_targets(call).next().is_none()).count()
    };
    calls_outside(sass) >= calls_outside(ptx)
}

/// Traces and chooses, and where much stays unexplained, does so again with what was learned.
fn rounds(sides: Sides) -> (Trace, Choices) {
    let expected = Expected::of(sides);
    let first = trace(sides, &expected, None);
    let choices = choose(sides, &expected, &first);
    let unexplained = first.unexplained(sides.sass);
    if unexplained * TOLERATED > sides.sass.steps.len() {
        let second =
            trace(sides, &expected, Some(Hints { trace: &first, origins: &choices.origins }));
        if second.unexplained(sides.sass) < unexplained {
            let choices = choose(sides, &expected, &second);
            return (second, choices);
        }
    }
    (first, choices)
}
