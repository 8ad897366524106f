//! How far one anchored PTX step is from another, in the side effects that lie between them.

use std::cell::OnceCell;

use typed_index_collections::TiVec;

use super::weights::order;
use crate::align::infer::ids::{Ptx, PtxBlock, PtxStep, table_like};
use crate::align::infer::program::Program;
use crate::align::kind::Kind;
use crate::isa::{MbarrierOp, Op};

const MOST_BLOCKS: usize = 32;
const MOST_BEHIND: usize = 4;

/// The steps that can come next at less than the cost of a jump, each with its cost.
type Route = Box<[(PtxStep, f32)]>;

pub(super) struct Routes<'a> {
    ptx: &'a Program<'a, Ptx>,
    anchored: TiVec<PtxBlock, Vec<PtxStep>>,
    known: TiVec<PtxStep, OnceCell<Route>>,
}

impl<'a> Routes<'a> {
    pub(super) fn new(ptx: &'a Program<'a, Ptx>) -> Self {
        let mut anchored = table_like(&ptx.blocks, Vec::new());
        for (id, step) in ptx.steps.iter_enumerated() {
            if step.kind.is_anchored() {
                anchored[step.block].push(id);
            }
        }
        Routes { ptx, anchored, known: table_like(&ptx.steps, OnceCell::new()) }
    }

    pub(super) fn from(&self, step: PtxStep) -> &[(PtxStep, f32)] {
        self.known[step].get_or_init(|| self.find(step))
    }

    pub(super) fn cost(&self, from: PtxStep, to: PtxStep) -> f32 {
        let found = self.from(from).iter().find(|(step, _)| *step == to);
        found.map_or(order::JUMP, |(_, cost)| *cost)
    }

    /// Whether one PTX instruction is often several side effects in a row.
    fn repeats(&self, step: PtxStep) -> bool {
        let kind = self.ptx.kind(step);
        let op = self.ptx.instruction(step).1.opcode.op;
        kind.expands()
            || matches!(kind, Kind::Tensor | Kind::Barrier | Kind::TensorMemory)
            || matches!(op, Op::Mbarrier(MbarrierOp::Wait) | Op::LoadFragment | Op::StoreFragment)
    }

    fn find(&self, step: PtxStep) -> Route {
        let own_block = self.ptx.steps[step].block;
        let own = &self.anchored[own_block];
        let mut found = vec![(step, if self.repeats(step) { 0.0 } else { order::REPEAT })];
        let behind = own[..own.partition_point(|other| *other < step)].iter().rev();
        for (count, &other) in behind.take(MOST_BEHIND).enumerate() {
            found.push((other, order::SWAP + order::SKIP * count as f32));
        }

        // Dijkstra's algorithm over the blocks; few are ever pending.
        let mut pending = Vec::new();
        let mut visited = Vec::new();
        let ahead = &own[own.partition_point(|other| *other <= step)..];
        self.cross(own_block, ahead, 0.0, &mut found, &mut pending);
        while visited.len() < MOST_BLOCKS
            && let Some(nearest) =
                (0..pending.len()).min_by(|a, b| pending[*a].1.total_cmp(&pending[*b].1))
        {
            let (block, cost) = pending.swap_remove(nearest);
            if !visited.contains(&block) {
                visited.push(block);
                self.cross(block, &self.anchored[block], cost, &mut found, &mut pending);
            }
        }
        found.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        found.dedup_by_key(|(step, _)| *step);
        found.into()
    }

    /// Goes through the last steps of a block and on to its successors.
    fn cross(
        &self,
        block: PtxBlock,
        steps: &[PtxStep],
        mut cost: f32,
        found: &mut Vec<(PtxStep, f32)>,
        pending: &mut Vec<(PtxBlock, f32)>,
    ) {
        for &step in steps {
            found.push((step, cost));
            cost +=
                if self.ptx.kind(step).may_be_added() { order::SKIP_MINOR } else { order::SKIP };
            if cost >= order::JUMP {
                return;
            }
        }
        for &next in self.ptx.blocks[block].successors.iter().take(MOST_BLOCKS) {
            let first = self.anchored[next].first().map(|step| self.ptx.kind(*step));
            let is_wait_loop = first == Some(Kind::MemoryBarrier) && next.distance(block) <= 2;
            let is_unrolled = next <= block && !is_wait_loop;
            if !is_unrolled {
                pending.push((next, cost));
            } else if !self.ptx.stays_rolled(next) {
                pending.push((next, cost + order::UNROLL));
            }
        }
    }
}
