//! Where in the PTX each SASS block seems to be before any value is known, going by the order of
//! its side effects. It keeps guesses from straying into another copy of the same code.

use typed_index_collections::TiVec;

use super::roles::Roles;
use super::wanted::Wanted;
use crate::align::infer::choose::{Origins, likely_origins};
use crate::align::infer::ids::{PtxBlock, SassBlock, table_like};
use crate::align::infer::sides::Sides;

pub(crate) struct Expected {
    pub origin: Origins,
    pub block: TiVec<SassBlock, Option<PtxBlock>>,
    /// For the header of a SASS loop, that of the PTX's.
    pub header: TiVec<SassBlock, Option<PtxBlock>>,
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
        Expected { origin: origins, block, header, wanted, roles }
    }
}
