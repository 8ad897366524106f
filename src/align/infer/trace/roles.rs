//! Which outermost loop of the PTX each of the SASS is.
//!
//! Each role of a warp-specialised kernel has a loop over tiles, with its own copy of the
//! scheduler. The copies compute equal values, and only their barriers tell them apart.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::align::infer::choose::Origins;
use crate::align::infer::ids::{PtxBlock, PtxStep, SassBlock};
use crate::align::infer::sides::Sides;

/// By their headers. A SASS loop that has no barrier is not here.
#[derive(Default)]
pub(crate) struct Roles(FxHashMap<SassBlock, SmallVec<[PtxBlock; 2]>>);

impl Roles {
    pub(super) fn of(Sides { ptx, sass, .. }: Sides, origins: &Origins) -> Self {
        let mut roles = Roles::default();
        for (step, origin) in origins.iter_enumerated() {
            if let Some(origin) = *origin
                && !sass.is_movable(step)
                && let Some(ours) = sass.block_of(step).outer_loop
                && let Some(theirs) = ptx.block_of(origin).outer_loop
            {
                let known = roles.0.entry(ours).or_default();
                if !known.contains(&theirs) {
                    known.push(theirs);
                }
            }
        }
        roles
    }

    /// Whether a PTX step is in another loop than the one that a SASS block is in.
    pub(crate) fn exclude(&self, sides: Sides, block: SassBlock, origin: PtxStep) -> bool {
        let known = sides.sass.blocks[block].outer_loop.and_then(|ours| self.0.get(&ours));
        let step = sides.ptx.steps.get(origin);
        let theirs = step.and_then(|step| sides.ptx.blocks[step.block].outer_loop);
        known.zip(theirs).is_some_and(|(known, theirs)| !known.contains(&theirs))
    }
}
