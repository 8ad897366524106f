//! The PTX loops that ptxas may have unrolled.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::ids::{Ptx, PtxBlock, PtxWord, Sass, Side};
use super::program::{Node, Program, Word};
use crate::align::kind::Kind;

/// A loop of up to this many nodes is run for this many more trips.
const EXTRA_TRIPS: [(usize, usize); 3] = [(24, 16), (100, 8), (400, 3)];

/// A word that a loop carries from trip to trip.
pub(super) struct LoopPhi {
    pub word: PtxWord,
    pub entry: PtxWord,
    pub back: PtxWord,
}

/// An innermost loop.
pub(super) struct SmallLoop {
    pub phis: Vec<LoopPhi>,
    /// All its other nodes.
    pub body: Vec<Node<Ptx>>,
    pub trips: usize,
}

impl SmallLoop {
    /// All the words that a trip changes.
    pub(super) fn words(&self, ptx: &Program<Ptx>) -> Vec<PtxWord> {
        let mut words: Vec<_> = self.phis.iter().map(|phi| phi.word).collect();
        for node in &self.body {
            match *node {
                Node::Word(word) => words.push(word),
                Node::Step(step) => words.extend(ptx.outputs(step)),
            }
        }
        words
    }
}

fn loop_phi(ptx: &Program<Ptx>, node: Node<Ptx>) -> Option<LoopPhi> {
    let Node::Word(word) = node else { return None };
    let Word::Phi { inputs, is_loop: true } = &ptx.words[word] else { return None };
    Some(LoopPhi { word, entry: *inputs.first()?, back: *inputs.last()? })
}

pub(super) fn small_loops(ptx: &Program<Ptx>) -> Vec<SmallLoop> {
    let mut bodies: BTreeMap<PtxBlock, Vec<Node<Ptx>>> = BTreeMap::new();
    for block in &ptx.blocks {
        if let Some(header) = block.inner_loop
            && !ptx.stays_rolled(header)
        {
            bodies.entry(header).or_default().extend(&ptx.nodes[block.nodes.clone()]);
        }
    }
    let mut loops = Vec::new();
    for (header, mut body) in bodies {
        let Some(&(_, trips)) = EXTRA_TRIPS.iter().find(|(most, _)| body.len() <= *most) else {
            continue;
        };
        let header = &ptx.nodes[ptx.blocks[header].nodes.clone()];
        let phis = header.iter().filter_map(|node| loop_phi(ptx, *node)).collect();
        body.retain(|node| loop_phi(ptx, *node).is_none());
        loops.push(SmallLoop { phis, body, trips });
    }
    loops
}

/// How much of each kind of work a program does. A 64-bit result counts as `wide`.
fn work_by_kind<S: Side>(program: &Program<S>, wide: usize) -> FxHashMap<Kind, usize> {
    use Kind::*;
    let mut work: FxHashMap<Kind, usize> = FxHashMap::default();
    for step in &program.steps {
        let (kind, amount) = match step.kind {
            Copy | Constant | Special | Nop | Reconverge | Branch | Exit => continue,
            FloatAdd | FloatMultiply | FloatFused => (FloatFused, 1),
            kind if kind.is_integer() => (Add, 1 + (wide - 1) * (step.outputs.len() / 2)),
            kind => (kind, 1),
        };
        *work.entry(kind).or_default() += amount;
        // Address arithmetic, which shrinks, would hide a loop of bit operations.
        if matches!(step.kind, Logic | Bits | MinMax) {
            *work.entry(step.kind).or_default() += amount;
        }
    }
    work
}

/// Unrolling leaves the SASS with more of some kind of work than the PTX has.
pub(super) fn may_be_unrolled(ptx: &Program<Ptx>, sass: &Program<Sass>) -> bool {
    // A 64-bit integer instruction of the PTX is often two of the SASS.
    let in_ptx = work_by_kind(ptx, 2);
    let in_sass = work_by_kind(sass, 1);
    in_sass.iter().any(|(kind, amount)| *amount > in_ptx.get(kind).copied().unwrap_or(0) + 1)
}
