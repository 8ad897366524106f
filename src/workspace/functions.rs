//! Loads and aligns one function.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Workspace;
use crate::align::{self, Alignment, LineTable};
use crate::cancel::Cancel;
use crate::catalog::{Catalog, EntryId, Origin, Pair, text};
use crate::config::AlignMode;
use crate::isa::{Function, Target};

/// How hard to try for an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A line table that is at hand, else inference. Runs no tool.
    Instant,
    /// Also a rebuild with ptxas, unless the settings forbid it.
    Exact,
}

impl Workspace {
    /// Parses one function, disassembling it first if it is in a binary.
    pub fn load(&self, catalog: &Catalog, id: EntryId, cancel: &Cancel) -> Result<Arc<Function>> {
        cancel.check()?;
        let entry = catalog.entry(id);
        let Origin::Text(origin) = &entry.origin;
        let function = text::load(origin, &entry.name, entry.arch);
        Ok(Arc::new(function.with_context(|| entry.module.file.to_string())?))
    }

    /// Aligns a pair whose SASS is loaded; `None` if it has no PTX. The alignment's PTX functions
    /// are those of `Workspace::callees`.
    pub fn align(
        &self,
        catalog: &Catalog,
        pair: Pair,
        sass: &Function,
        _effort: Effort,
        cancel: &Cancel,
    ) -> Result<Option<Alignment>> {
        let Some(ptx) = pair.ptx else { return Ok(None) };
        let functions = self.callees(catalog, ptx, cancel)?;
        let functions: Vec<_> = functions.into_iter().map(|(_, function)| function).collect();
        let trusts_tables = self.settings.align == AlignMode::Auto && !pair.ptx_is_newer;
        let table = LineTable::of(sass).filter(|_| trusts_tables);
        Ok(Some(align::align(&functions, sass, table.as_ref())))
    }

    /// A PTX function, then the functions of its module that it calls, directly or not.
    pub fn callees(
        &self,
        catalog: &Catalog,
        ptx: EntryId,
        cancel: &Cancel,
    ) -> Result<Vec<(EntryId, Arc<Function>)>> {
        let module = &catalog.entry(ptx).module;
        let mut found = vec![(ptx, self.load(catalog, ptx, cancel)?)];
        let mut seen = rustc_hash::FxHashSet::from_iter([ptx]);
        let mut next = 0;
        while let Some((_, caller)) = found.get(next).cloned() {
            for target in &caller.targets {
                if let Target::Symbol(name) = *target
                    && let Some(callee) = catalog.callee(ptx, caller.str(name))
                    && catalog.entry(callee).module == *module
                    && seen.insert(callee)
                {
                    found.push((callee, self.load(catalog, callee, cancel)?));
                }
            }
            next += 1;
        }
        Ok(found)
    }
}
