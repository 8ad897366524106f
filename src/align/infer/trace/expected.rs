//! Where in the PTX each SASS block seems to be before any value is known, going by the order of
//! its side effects. It keeps guesses from straying into another copy of the same code.

use typed_index_collections::TiVec;

use super::roles::Roles;
use super::wanted::Wanted;
use crate::align::infer::choose::{Origins, likely_origins};
use crate::align::infer::ids::{BlockId, Ptx, PtxBlock, SassBlock, Side, table_like};
use crate::align::infer::program::Program;
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;

/// ptxas splits the accesses of a loop into at most this many times as many.
const MOST_PARTS: usize = 3;

pub(crate) struct Expected {
    pub origin: Origins,
    pub block: TiVec<SassBlock, Option<PtxBlock>>,
    /// For the header of a SASS loop, that of the PTX's.
    pub header: TiVec<SassBlock, Option<PtxBlock>>,
    /// For the header of a SASS loop, how many loads and stores it has outside inner loops.
    pub accesses: TiVec<SassBlock, usize>,
    /// For that of a PTX loop, how many it can come to; `None` if ptxas may multiply them.
    pub most_accesses: TiVec<PtxBlock, Option<usize>>,
    pub wanted: Wanted,
    pub roles: Roles,
}

impl Expected {
    pub(crate) fn of(sides: Sides) -> Self {
        let Sides { ptx, sass, .. } = sides;
        let mut origins = table_like(&sass.steps, None);
        let mut block = table_like(&sass.blocks, None);
        let mut header = table_like(&sass.blocks, None);
        for (step, origin) in likely_origins(sides) {
            origins[step] = Some(origin);
            block[sass.steps[step].block].get_or_insert(ptx.steps[origin].block);
            if let Some(ours) = sass.block_of(step).inner_loop
                && let Some(theirs) = ptx.block_of(origin).inner_loop
            {
                header[ours].get_or_insert(theirs);
            }
        }
        let (wanted, roles) = (Wanted::of(sides, &origins), Roles::of(sides, &origins));
        let (accesses, most_accesses) = (accesses_of_loops(sass), most_accesses_of_loops(ptx));
        Expected { origin: origins, block, header, accesses, most_accesses, wanted, roles }
    }
}

fn accesses_of_loops<S: Side>(program: &Program<S>) -> TiVec<BlockId<S>, usize> {
    let mut counts = table_like(&program.blocks, 0);
    for step in &program.steps {
        if let Kind::Load(_) | Kind::Store(_) = step.kind
            && let Some(header) = program.blocks[step.block].inner_loop
        {
            counts[header] += 1;
        }
    }
    counts
}

fn most_accesses_of_loops(ptx: &Program<Ptx>) -> TiVec<PtxBlock, Option<usize>> {
    let mut most = table_like(&ptx.blocks, None);
    for (header, count) in accesses_of_loops(ptx).into_iter_enumerated() {
        if ptx.stays_rolled(header) {
            most[header] = Some(MOST_PARTS * count.max(1));
        }
    }
    for (id, block) in ptx.blocks.iter_enumerated() {
        // ptxas may unroll an inner loop into the one around it.
        if block.inner_loop == Some(id)
            && let Some(around) = block.immediate_dominator.and_then(|it| ptx.blocks[it].inner_loop)
        {
            most[around] = None;
        }
        if let Some(header) = block.inner_loop
            && block.steps.iter().any(|step| ptx.is_fragment_access(step))
        {
            most[header] = None;
        }
    }
    most
}
