//! A kernel's occupancy, from its resources and its launch, and what limits its registers.

use std::fmt;

use super::{Analysis, Resource};
use crate::config::{BlockSource, Launch};
use crate::isa::{Chip, Class, Limits, Space};
use crate::review::{Demand, Occupancy};

const NO_BLOCK: &str = "the size of a block is not known; give --block";
const NO_DYNAMIC_SHARED: &str = "no dynamic shared memory (--dynamic-shared)";

/// An occupancy, with what it rests on.
#[derive(Clone, Debug)]
pub(crate) struct Residency {
    pub occupancy: Occupancy,
    /// Without one, `occupancy` is the best that any size of block gives.
    pub has_block: bool,
    /// The kernel uses shared memory, and the launch may add to it.
    pub lacks_dynamic_shared: bool,
    pub assumes: Vec<String>,
    /// For a block, without what the system reserves.
    pub static_shared: u32,
}

impl Residency {
    /// Why the true figure may be lower.
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        if !self.has_block {
            Some(NO_BLOCK)
        } else if self.lacks_dynamic_shared {
            Some("its dynamic shared memory is not known; give --dynamic-shared, even if it is 0")
        } else {
            None
        }
    }
}

impl fmt::Display for Residency {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Occupancy { percent, warps, limiter, .. } = self.occupancy;
        if !self.has_block {
            write!(out, "at most {percent}%, {warps} warps on each SM")?;
            if percent < 100.0 {
                write!(out, ", limited by {limiter}")?;
            }
            return write!(out, "; --block gives the figure for a launch");
        }
        let sign = if self.lacks_dynamic_shared && percent > 0.0 { "at most " } else { "" };
        write!(out, "{sign}{}", self.occupancy)?;
        if !self.assumes.is_empty() {
            write!(out, "; assumes {}", self.assumes.join(", and "))?;
        }
        Ok(())
    }
}

/// The bytes that a function's own spill instructions move for each thread, as `ptxas -v` has them.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub(crate) struct SpillBytes {
    pub stores: u32,
    pub loads: u32,
    /// What keeps it from having more registers, if it has all that it may have.
    pub cause: Option<String>,
}

impl Analysis<'_> {
    fn limits(&self) -> Option<&'static Limits> {
        Chip::of(self.entry().arch).limits.as_ref()
    }

    /// The occupancy, or why there is none. It reads the code only to see whether that uses
    /// shared memory, where the launch leaves that open.
    pub(crate) fn residency(&self) -> Result<Residency, String> {
        self.residency_in(self.launch())
    }

    /// The same for another launch than its own.
    pub(crate) fn residency_in(&self, launch: Launch) -> Result<Residency, String> {
        let exact = |resource: Resource| {
            let figure = self.resource(resource);
            figure.amount.stated().ok_or_else(|| figure.doubt.unwrap_or_default())
        };
        let (registers, shared) = (exact(Resource::Registers)?, exact(Resource::Shared)?);
        if self.is_device_function() {
            return Err("it is no kernel".into());
        }
        let limits = self.limits().ok_or("the limits of its chip are not known")?;
        let mut assumes = Vec::new();
        let needs = self.binary().map(|binary| binary.needs);
        let demand = Demand {
            threads: launch.block.map_or(0, |block| block.count() as u32),
            registers,
            shared: limits.own_shared(shared).saturating_add(launch.dynamic_shared.unwrap_or(0)),
            barriers: needs.map_or(0, |needs| needs.barriers),
            virtual_resources: needs.map_or(0, |needs| needs.virtual_resources),
        };
        if launch.block.is_some() && launch.block_source == BlockSource::LaunchBounds {
            assumes.push(format!("the {} threads of its launch bounds", demand.threads));
        }
        let lacks_dynamic_shared =
            launch.block.is_some() && launch.dynamic_shared.is_none() && self.may_use_shared();
        if lacks_dynamic_shared {
            assumes.push(NO_DYNAMIC_SHARED.into());
        }
        if needs.is_none() && limits.barriers.is_some() {
            assumes.push("no limit from named barriers, which only the binary states".into());
        }
        let has_block = launch.block.is_some();
        let occupancy = if has_block {
            Occupancy::of(limits, demand)
        } else {
            Occupancy::at_best(limits, demand)
        };
        let static_shared = limits.own_shared(shared);
        Ok(Residency { occupancy, has_block, lacks_dynamic_shared, assumes, static_shared })
    }

    pub(crate) fn is_device_function(&self) -> bool {
        match self.binary() {
            Some(binary) => !binary.is_kernel,
            None => self.function().is_ok_and(|function| function.is_kernel == Some(false)),
        }
    }

    /// A generic access or a callee may reach it too.
    fn may_use_shared(&self) -> bool {
        let Ok(review) = self.review() else { return true };
        let calls_out =
            self.callees().map_or(true, |all| !all.reached.is_empty() || all.gap.is_some());
        calls_out
            || review.function().instructions.iter().any(|each| {
                matches!(each.opcode.space, Some(Space::Shared | Space::Generic))
                    || each.opcode.class == Class::AsyncCopy
            })
    }

    /// `None` if spills cannot be told from arrays, or there is no SASS.
    pub(crate) fn spill_bytes(&self) -> Option<SpillBytes> {
        let review = self.review().ok()?;
        if !self.is_sass() || self.gap().is_some() || !review.spills().unsure().is_empty() {
            return None;
        }
        let mut bytes = SpillBytes::default();
        for index in review.spills().instructions() {
            let opcode = &review.function().instructions[index].opcode;
            let total = if opcode.class.is_store() { &mut bytes.stores } else { &mut bytes.loads };
            *total = total.saturating_add(opcode.access_bytes());
        }
        if let Some(first) = review.spills().instructions().find(|it| !review.spills().is_save(*it))
        {
            bytes.cause = match review.role_at(first).and_then(|role| role.registers) {
                Some(budget) => {
                    Some(format!("setmaxnreg gives the first warps that spill {budget} registers"))
                }
                None => self.register_ceiling(),
            };
        }
        Some(bytes)
    }

    fn register_ceiling(&self) -> Option<String> {
        let (binary, limits) = (self.binary()?, self.limits()?);
        let (most, used) = (binary.needs.register_limit?, self.entry().resources.registers?);
        if most >= 255 {
            return if used >= most {
                Some("a thread has at most 255 registers".into())
            } else {
                None
            };
        }
        if let Some(bound) = binary.block_bound {
            let threads = bound.size.iter().fold(1u32, |count, size| count.saturating_mul(*size));
            let demand = Demand { threads: threads.min(1024), ..Demand::default() };
            if (1..=limits.blocks).any(|blocks| demand.most_registers(limits, blocks) == Some(most))
            {
                return Some(format!("its launch bounds allow {most} registers"));
            }
        }
        Some(format!("-maxrregcount or __maxnreg__ allows {most} registers"))
    }
}
