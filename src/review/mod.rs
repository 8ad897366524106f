//! What a reviewer asks of a function: where values come from, its shape, and what costs time.

mod arrays;
mod calls;
mod excerpt;
mod findings;
mod frame;
mod mbarriers;
pub(crate) mod memory;
mod mix;
mod occupancy;
mod outline;
pub(crate) mod overlay;
mod regions;
mod roles;
mod scopes;
mod spills;
mod stack;
mod sums;
mod trace;
mod trips;
mod usage;
mod waits;
mod walk;

pub(crate) use calls::{Call, Callee, is_driver_function};
pub(crate) use excerpt::{is_closed, stops_early};
pub(crate) use findings::{
    Beside, Finding, Findings, Found, InCallee, Kind, Needs, Repeats, Unchecked, is_source,
};
pub(crate) use mbarriers::Mbarriers;
pub(crate) use mix::Mix;
pub(crate) use occupancy::{Demand, Occupancy};
pub(crate) use outline::{LoopOutline, outline};
pub(crate) use regions::{Region, RegionKind, Regions};
pub(crate) use roles::WarpRole;
pub(crate) use scopes::subroutine_in_label;
pub(crate) use spills::Spills;
pub(crate) use stack::{CallEdge, Stack, Unbounded, entry_depths};
pub(crate) use trace::{Mention, Trace, mentions};
pub(crate) use trips::{Bytes, Trip};
pub(crate) use usage::{Amount, Usage};
pub(crate) use waits::{awaited, waiters};

use std::sync::{Arc, OnceLock};

use self::frame::Frames;
use crate::flow::Flow;
use crate::flow::liveness::Liveness;
use crate::isa::Function;

/// All that the code of one function, of either language, shows by itself. Each part is worked
/// out when it is first asked for, and once.
#[derive(Debug, Default)]
pub(crate) struct Review {
    function: Arc<Function>,
    /// The offsets of all spills and reloads, where a cubin lists them.
    noted_spills: Option<Vec<u32>>,
    flow: OnceLock<Flow>,
    trace: OnceLock<Trace>,
    live: OnceLock<Liveness>,
    loops: OnceLock<Vec<LoopOutline>>,
    trips: OnceLock<Vec<Trip>>,
    roles: OnceLock<Vec<WarpRole>>,
    mbarriers: OnceLock<Mbarriers>,
    frames: OnceLock<Frames>,
    spills: OnceLock<Spills>,
    calls: OnceLock<Vec<Call>>,
    stack: OnceLock<Stack>,
    gap: OnceLock<Option<String>>,
}

impl Review {
    pub(crate) fn of(function: Arc<Function>) -> Self {
        Review { function, ..Review::default() }
    }

    /// For a function out of a cubin, which is never cut and may say where its spills are.
    pub(crate) fn of_binary(function: Arc<Function>, noted_spills: Option<Vec<u32>>) -> Self {
        let review = Review { noted_spills, ..Review::of(function) };
        review.gap.get_or_init(|| excerpt::unreadable(&review.function));
        review
    }

    /// Works out what the explorer draws, so that its drawing thread only looks things up.
    pub(crate) fn prepare(&self) {
        self.trace();
        self.live();
        self.loops();
        self.spills();
        self.roles();
        self.mbarriers();
    }

    pub(crate) fn function(&self) -> &Function {
        &self.function
    }

    pub(crate) fn shared_function(&self) -> &Arc<Function> {
        &self.function
    }

    pub(crate) fn flow(&self) -> &Flow {
        self.flow.get_or_init(|| Flow::of(&self.function))
    }

    pub(crate) fn trace(&self) -> &Trace {
        self.trace.get_or_init(|| Trace::of(&self.function, self.flow()))
    }

    pub(crate) fn live(&self) -> &Liveness {
        self.live.get_or_init(|| Liveness::of(&self.function, &self.flow().cfg))
    }

    pub(crate) fn loops(&self) -> &[LoopOutline] {
        self.loops.get_or_init(|| outline(&self.function, self.flow()))
    }

    /// One for each of `loops`.
    pub(crate) fn trips(&self) -> &[Trip] {
        self.trips.get_or_init(|| trips::of(self))
    }

    pub(crate) fn roles(&self) -> &[WarpRole] {
        self.roles.get_or_init(|| roles::find(self))
    }

    /// The role of the warps that alone run an instruction.
    pub(crate) fn role_at(&self, index: usize) -> Option<&WarpRole> {
        let Flow { cfg, dominators, .. } = self.flow();
        self.roles().iter().find(|role| dominators.dominates(role.block, cfg.block_of(index)))
    }

    pub(crate) fn mbarriers(&self) -> &Mbarriers {
        self.mbarriers.get_or_init(|| Mbarriers::of(self))
    }

    fn frames(&self) -> &Frames {
        self.frames.get_or_init(|| Frames::of(&self.function))
    }

    pub(crate) fn spills(&self) -> &Spills {
        let noted = self.noted_spills.as_deref();
        self.spills.get_or_init(|| Spills::in_frames(&self.function, self.frames(), noted))
    }

    /// The calls of a SASS function, in order.
    pub(crate) fn calls(&self) -> &[Call] {
        self.calls.get_or_init(|| calls::find(self))
    }

    pub(crate) fn stack(&self) -> &Stack {
        self.stack.get_or_init(|| Stack::of(self))
    }

    /// Why the text is not the whole function, if it is not.
    pub(crate) fn gap(&self) -> Option<&str> {
        self.gap.get_or_init(|| excerpt::gap(&self.function)).as_deref()
    }
}
