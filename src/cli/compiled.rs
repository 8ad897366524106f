//! PTX that has no SASS of its own, and is still checked by the gates through other SASS.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::catalog::{Catalog, Entry, Pair};
use crate::isa::Function;

/// What the selected SASS was compiled from.
pub(super) struct Compiled<'a> {
    names: FxHashSet<&'a str>,
    modules: FxHashSet<usize>,
}

fn module(ptx: &Entry) -> Option<usize> {
    Some(Arc::as_ptr(ptx.origin.ptx_header()?).addr())
}

impl<'a> Compiled<'a> {
    pub(super) fn of(catalog: &'a Catalog, pairs: &[Pair]) -> Self {
        let sources = pairs.iter().filter_map(|pair| pair.sass.and(pair.ptx));
        Compiled {
            names: pairs.iter().filter_map(|pair| Some(&*catalog.entry(pair.sass?).name)).collect(),
            modules: sources.filter_map(|ptx| module(catalog.entry(ptx))).collect(),
        }
    }

    /// A device function lies inside its callers' SASS. Other PTX of a compiled function is only
    /// kept for future chips.
    pub(super) fn covers(&self, entry: &Entry, ptx: &Function) -> bool {
        let is_inside = ptx.is_kernel == Some(false)
            && module(entry).is_some_and(|it| self.modules.contains(&it));
        is_inside || self.names.contains(&*entry.name)
    }
}
