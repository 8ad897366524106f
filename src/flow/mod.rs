//! Blocks, loops and def-use, written once for both languages.

mod cfg;
mod dominators;
mod edges;
pub(crate) mod liveness;
mod loops;
mod semi_nca;
mod ssa;
mod subroutines;
#[cfg(test)]
mod tests;

pub(crate) use cfg::Cfg;
pub(crate) use dominators::Dominators;
pub(crate) use edges::{EdgeKind, is_subroutine_call};
pub(crate) use loops::Loops;
pub(crate) use ssa::{Origin, RegisterAccess, Ssa, ValueId};
pub(crate) use subroutines::Subroutines;

use crate::isa::Function;

/// Far beyond real code. The work of def-use grows with the square of the depth.
const DEEPEST_NESTING: u32 = 256;

/// Refuses a function whose loops nest too deeply to be analysed.
pub(crate) fn check_nesting(function: &Function) -> anyhow::Result<()> {
    let back_jumps = (0..function.instructions.len()).filter(|index| function.jumps_back(*index));
    if function.targets.len() > DEEPEST_NESTING as usize
        && back_jumps.count() > DEEPEST_NESTING as usize
    {
        let deepest = Flow::of(function).loops.all.iter().map(|each| each.depth).max();
        anyhow::ensure!(
            deepest <= Some(DEEPEST_NESTING),
            "loops nest more than {DEEPEST_NESTING} deep"
        );
    }
    Ok(())
}

/// The shape of a function. Def-use costs more, so `Ssa` is built from this on demand.
#[derive(Clone, Debug)]
pub(crate) struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub(crate) fn of(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let loops = Loops::of(&cfg, &dominators);
        Flow { cfg, dominators, loops }
    }

    /// How many loops an instruction is in.
    pub(crate) fn loop_depth(&self, instruction: usize) -> u32 {
        self.loops.depth(self.cfg.block_of(instruction))
    }
}
