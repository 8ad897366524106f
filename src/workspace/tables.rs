//! The line table that came with some SASS, fitted to the PTX that it is paired with.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Workspace;
use crate::align::LineTable;
use crate::cancel::Cancel;
use crate::catalog::{Catalog, EntryId};
use crate::isa::{Function, Instruction};

pub(super) enum OwnTable {
    Usable(LineTable),
    /// It is known to be about other PTX.
    Stale,
    Missing,
}

impl Workspace {
    /// `ptx` is the paired function and its callees.
    pub(super) fn own_table(
        &self,
        catalog: &Catalog,
        (ptx_id, ptx): (EntryId, &[Arc<Function>]),
        (sass_id, sass): (EntryId, &Function),
        cancel: &Cancel,
    ) -> Result<OwnTable> {
        let Some(mut table) = LineTable::of(sass) else { return Ok(OwnTable::Missing) };
        let copy = catalog.ptx_copy(sass_id);
        table.is_proven = copy.is_some();
        let Some(copy) = copy.filter(|&copy| copy != ptx_id) else {
            return Ok(OwnTable::Usable(table));
        };
        // The table counts lines in the cubin's copy of the PTX. The paired text may number the
        // same statements differently: a dump has banners, and a fatbin drops some line breaks.
        let copies = self.callees(catalog, copy, cancel)?;
        let mut renumbered = FxHashMap::default();
        for ((_, copy), paired) in copies.iter().zip(ptx) {
            let words = |function: &'_ Function, each: &Instruction| {
                function
                    .str(each.span)
                    .split(['/', '\n'])
                    .next()
                    .map(|text| text.replace(char::is_whitespace, ""))
            };
            let mut both = copy.instructions.iter().zip(&paired.instructions);
            if copy.instructions.len() != paired.instructions.len()
                || !both.all(|(a, b)| words(copy, a) == words(paired, b))
            {
                return Ok(OwnTable::Stale);
            }
            renumbered.extend(line_pairs(copy, paired));
        }
        if renumbered.iter().any(|(copy, paired)| copy != paired) {
            let renumber = |line: u32| Some(*renumbered.get(&u64::from(line))? as u32);
            table.lines.iter_mut().for_each(|line| *line = line.and_then(renumber));
        }
        Ok(OwnTable::Usable(table))
    }
}

/// The lines of two texts of one function that hold the same thing.
fn line_pairs<'a>(a: &'a Function, b: &'a Function) -> impl Iterator<Item = (u64, u64)> + 'a {
    let first = |function: &Function| function.rows.first().map_or(0, |row| row.line);
    let starts = a.instructions.iter().zip(&b.instructions).map(|(x, y)| (a.line(x), b.line(y)));
    let mut starts: Vec<_> = std::iter::once((first(a), first(b))).chain(starts).collect();
    let end = a.rows.last().map_or(0, |row| row.line) + 1;
    starts.push((end, end));
    // Labels, braces and the rest of a long statement keep their distance from the start before.
    (1..starts.len()).flat_map(move |next| {
        let (from, to) = starts[next - 1];
        (from..starts[next].0).zip(to..)
    })
}
