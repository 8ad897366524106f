//! Finds the place that the explorer is asked to start at.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Reporter;
use crate::catalog::{Location, Pair};
use crate::render::InstructionRef;
use crate::tui::state::{Index, Place, RowRef, Side, Subject, Subjects};
use crate::workspace::analysis::{Analysis, Analyst, Rebuild};

/// Sends the first place that a location names, if there is one.
pub(crate) fn first(index: &Index, location: &Location, reporter: &Reporter<Place>) {
    let Subjects::Pairs(build, pairs) = &index.subjects else { return };
    let catalog = &build.catalog;
    let mut candidates = pairs.to_vec();
    let mut is_subroutine = false;
    if let Some(name) = &location.function {
        let symbols = FxHashSet::from_iter(name.best_of(catalog.symbols()));
        let is_named = |id| symbols.contains(&*catalog.entry(id).name);
        is_subroutine = symbols.is_empty();
        if !is_subroutine {
            candidates
                .retain(|pair: &Pair| is_named(pair.main()) || pair.ptx.is_some_and(is_named));
        }
    }
    let analyst = Analyst::new(&build.workspace, catalog, Rebuild::NEVER, &reporter.cancel);
    for pair in candidates {
        if reporter.cancel.is_cancelled() {
            return;
        }
        let (analysis, offset) = (analyst.analysis(pair), location.offset_in(catalog, pair.main()));
        if let Ok(Some(at)) = instruction(&analysis, location, offset, is_subroutine) {
            let side = Side::of(analysis.entry().language);
            return reporter.send(Place::new(Subject::Pair(pair), side, RowRef::Instruction(at)));
        }
    }
}

fn instruction(
    analysis: &Analysis,
    location: &Location,
    offset: Option<u64>,
    is_subroutine: bool,
) -> Result<Option<InstructionRef>> {
    let found = match (offset, &location.function, &location.line) {
        (Some(offset), Some(name), _) if is_subroutine => {
            analysis.instructions_in_subroutine(name, offset)?
        }
        (Some(offset), ..) => Vec::from_iter(analysis.function()?.at_offset(offset)),
        (None, _, Some(line)) => analysis.instructions_from(line)?,
        (None, _, None) => Vec::new(),
    };
    if found.len() < 2 {
        return Ok(found.first().copied().map(InstructionRef::main));
    }
    Ok(Some(InstructionRef::main(analysis.by_line(&[])?.sum(None, found).bulk)))
}
