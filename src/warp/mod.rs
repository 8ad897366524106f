//! Runs a function on the 32 lanes of one warp, exactly, with "unknown" as a value.
//!
//! A `Sweep` reaches every memory access in bounded time. The tests also have a `Warp`, which runs
//! a function to its end as a GPU would.

mod dependence;
mod floats;
mod guards;
mod lanes;
mod machine;
mod plan;
#[cfg(test)]
mod run;
mod sweep;

pub(crate) use dependence::{Dependence, Dependences};
pub(crate) use guards::{Guards, guard_of};
pub(crate) use lanes::{Arena, Lanes, lanes_in};
pub(crate) use machine::{Environment, Step};
pub(crate) use plan::{Plan, address_reads};
#[cfg(test)]
pub(crate) use run::{Recorder, Stop, Warp};
pub(crate) use sweep::{Observer, Reach, Sweep, Visit};
