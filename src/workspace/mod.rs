//! The one door for front ends: it joins analysis to files and tools.

pub mod diff;
pub mod grep;
pub mod overlay;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::align::Alignment;
use crate::cancel::Cancel;
use crate::catalog::{Catalog, Entry, EntryId, Pair};
use crate::isa::Function;

/// What a scan reports as it goes, in input order.
pub enum Found {
    Entries(Vec<Entry>),
    Progress {
        done: u64,
        total: Option<u64>,
    },
    /// One bad input; the message names the file and the cause.
    Error(anyhow::Error),
}

/// How hard to try for an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A line table that is at hand, else inference. Runs no tool.
    Instant,
    /// Also a rebuild with ptxas, unless the settings forbid it.
    Exact,
}

/// Shared between threads; every method may block.
pub struct Workspace {
    pub inputs: Vec<PathBuf>,
}

impl Workspace {
    /// Finds the functions in the inputs.
    pub fn scan(&self, _cancel: &Cancel, _report: &mut (dyn FnMut(Found) + Send)) {}

    /// Parses one function, disassembling it first if it is in a binary.
    pub fn load(
        &self,
        _catalog: &Catalog,
        _id: EntryId,
        _cancel: &Cancel,
    ) -> Result<Arc<Function>> {
        bail!("not loaded")
    }

    /// Aligns a pair whose SASS is loaded; `None` if it has no PTX. The alignment's PTX functions
    /// are those of `Workspace::callees`.
    pub fn align(
        &self,
        _catalog: &Catalog,
        _pair: Pair,
        _sass: &Function,
        _effort: Effort,
        _cancel: &Cancel,
    ) -> Result<Option<Alignment>> {
        Ok(None)
    }

    /// A PTX function, then the functions of its module that it calls, directly or not.
    pub fn callees(
        &self,
        _catalog: &Catalog,
        _ptx: EntryId,
        _cancel: &Cancel,
    ) -> Result<Vec<(EntryId, Arc<Function>)>> {
        Ok(Vec::new())
    }
}
