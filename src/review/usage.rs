//! The registers and memory that a function takes.

use std::fmt;

use super::spills::frame_size;
use crate::flow::liveness::registers_needed;
use crate::isa::{Function, Language, Resources};

/// A figure, and how well it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Amount {
    /// The input says so.
    Stated(u32),
    /// The code itself shows this much; the compiler may have reserved more.
    AtLeast(u32),
    #[default]
    Unknown,
}

impl Amount {
    pub fn stated(self) -> Option<u32> {
        match self {
            Amount::Stated(amount) => Some(amount),
            _ => None,
        }
    }

    /// The least that it can be.
    pub fn least(self) -> Option<u32> {
        match self {
            Amount::Stated(amount) | Amount::AtLeast(amount) => Some(amount),
            Amount::Unknown => None,
        }
    }
}

/// `24`, `≥22` or `?`
impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Amount::Stated(amount) => out.pad(&amount.to_string()),
            Amount::AtLeast(amount) => out.pad(&format!("≥{amount}")),
            Amount::Unknown => out.pad("?"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub registers: Amount,
    /// Bytes a thread.
    pub stack: Amount,
    /// Bytes a block, without what a launch adds.
    pub shared: Amount,
}

impl Usage {
    /// What the input states, and for the rest what the code shows.
    pub fn of(function: &Function, stated: Resources) -> Self {
        let amount = |stated: Option<u32>, shown: fn(&Function) -> Option<u32>| match stated {
            Some(amount) => Amount::Stated(amount),
            None if function.language == Language::Ptx => Amount::Unknown,
            None => shown(function).map_or(Amount::Unknown, Amount::AtLeast),
        };
        Usage {
            registers: amount(stated.registers, |function| Some(registers_needed(function))),
            stack: amount(stated.stack, |function| Some(frame_size(function))),
            shared: amount(stated.shared, |_| None),
        }
    }
}
