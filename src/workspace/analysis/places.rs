//! Finds the SASS instructions at an offset, in a subroutine, or from a source line.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use crate::catalog::{Catalog, FileLine, Name, Pair};
use crate::isa::{Function, RowKind, SourceLocation};
use crate::review::subroutine_in_label;

/// What to look for in one function.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    Offset(u64),
    /// An offset from the start of a device function that ptxas has put inside its caller.
    InSubroutine(&'a Name, u64),
    Line(&'a FileLine),
}

/// Those of `pairs` that a name fits best. `None` if it fits no function of the catalog, as that of
/// a subroutine does not.
pub(crate) fn pairs_named(catalog: &Catalog, name: &Name, pairs: &[Pair]) -> Option<Vec<Pair>> {
    let symbols = FxHashSet::from_iter(name.best_of(catalog.symbols()));
    if symbols.is_empty() {
        return None;
    }
    let is_named = |id| symbols.contains(&*catalog.entry(id).name);
    let mut named = pairs.to_vec();
    named.retain(|pair| is_named(pair.main()) || pair.ptx.is_some_and(is_named));
    Some(named)
}

impl Analysis<'_> {
    /// The inline chain of a SASS instruction: its own, or else that of its PTX.
    pub(crate) fn sources(&self, index: usize) -> Result<&[SourceLocation]> {
        let sass = self.function()?;
        Ok(match self.alignment()? {
            Some(alignment) => alignment.sources(sass, index),
            None => sass.sources(&sass.instructions[index]),
        })
    }

    /// The indices of the instructions at a place, in order.
    pub(crate) fn instructions_at(&self, wanted: Wanted) -> Result<Vec<usize>> {
        let sass = self.function()?;
        match wanted {
            Wanted::Offset(offset) => Ok(Vec::from_iter(sass.at_offset(offset))),
            Wanted::InSubroutine(name, offset) => {
                let starts = subroutine_starts(sass, name);
                Ok(starts.into_iter().filter_map(|start| sass.at_offset(start + offset)).collect())
            }
            Wanted::Line(line) => self.instructions_from_lines(line, line.line),
        }
    }

    /// The instructions that come from the lines `first` to `last` of a source file or of the PTX.
    /// The function is aligned only if it can have any.
    pub(crate) fn instructions_from_lines(
        &self,
        first: &FileLine,
        last: u32,
    ) -> Result<Vec<usize>> {
        let (function, numbers) = (self.function()?, u64::from(first.line)..=u64::from(last));
        let ptx_entry = self.facts.pair.ptx.map(|id| self.analyst.catalog.entry(id));
        let is_ptx_file = ptx_entry.is_some_and(|entry| first.is_in(&entry.module.file));
        let has_wanted = |sources: &[SourceLocation]| {
            sources.iter().any(|at| numbers.contains(&at.line.into()) && first.is_in(&at.file))
        };
        let mut is_mentioned = has_wanted(&function.sources);
        for ptx in &self.ptx()?.functions {
            is_mentioned |= has_wanted(&ptx.sources);
            is_mentioned |= is_ptx_file && ptx.rows.iter().any(|row| numbers.contains(&row.line));
        }
        let mut found = Vec::new();
        if !is_mentioned {
            return Ok(found);
        }
        let alignment = self.alignment()?;
        for index in 0..function.padding_start() {
            let ptx_line = match alignment {
                Some(alignment) => alignment.ptx_line(index),
                None if self.is_sass() => None,
                None => Some(function.line(&function.instructions[index])),
            };
            let is_ptx_line = is_ptx_file && ptx_line.is_some_and(|line| numbers.contains(&line));
            if is_ptx_line || has_wanted(self.sources(index)?) {
                found.push(index);
            }
        }
        Ok(found)
    }
}

/// The offsets of the labels `$caller$callee` whose callee has this name.
fn subroutine_starts(sass: &Function, name: &Name) -> Vec<u64> {
    let mut starts = FxHashMap::default();
    let mut waiting = None;
    for row in &sass.rows {
        match row.kind {
            RowKind::Label => waiting = subroutine_in_label(sass.str(row.span)).or(waiting),
            RowKind::Instruction(index) => {
                if let Some(callee) = waiting.take()
                    && let Some(offset) = sass.instructions[index as usize].offset
                {
                    starts.insert(callee, offset);
                }
            }
            _ => {}
        }
    }
    let callees: Vec<_> = starts.keys().copied().collect();
    let fitting = name.best_of(callees.into_par_iter());
    let mut offsets: Vec<_> = fitting.into_iter().map(|callee| starts[callee].into()).collect();
    offsets.sort_unstable();
    offsets
}
