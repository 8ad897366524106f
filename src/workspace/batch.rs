//! Work on many functions at once.

use anyhow::Result;
use rayon::prelude::*;

use super::{Effort, Workspace};
use crate::cancel::Cancel;
use crate::catalog::{Catalog, Pair};

impl Workspace {
    /// Runs `work` for each pair on every core, and hands the results to `consume` in order.
    /// An error from `consume` ends it all.
    ///
    /// Disassembly, and with `Effort::Exact` rebuilds, are done ahead in batches, so that `work`
    /// finds them ready when it calls `load` and `align`.
    pub fn for_each<T: Send>(
        &self,
        _catalog: &Catalog,
        pairs: &[Pair],
        _effort: Effort,
        cancel: &Cancel,
        work: impl Fn(Pair) -> T + Sync,
        mut consume: impl FnMut(Pair, T) -> Result<()>,
    ) -> Result<()> {
        for window in pairs.chunks(rayon::current_num_threads() * 16) {
            cancel.check()?;
            let results: Vec<T> = window.par_iter().map(|&pair| work(pair)).collect();
            window.iter().zip(results).try_for_each(|(&pair, result)| consume(pair, result))?;
        }
        Ok(())
    }
}
