//! Finds the place that the explorer is asked to start at.

use anyhow::Result;

use super::Reporter;
use crate::catalog::Location;
use crate::render::InstructionRef;
use crate::tui::state::{Index, Place, RowRef, Side, Subject, Subjects};
use crate::workspace::analysis::{Analysis, Analyst, Rebuild, Wanted, pairs_named};

/// Sends the first place that a location names, if there is one.
pub(crate) fn first(index: &Index, location: &Location, reporter: &Reporter<Place>) {
    let Subjects::Pairs(build, pairs) = &index.subjects else { return };
    let catalog = &build.catalog;
    let mut candidates = pairs.to_vec();
    let mut subroutine = None;
    if let Some(name) = &location.function {
        match pairs_named(catalog, name, pairs) {
            Some(named) => candidates = named,
            None => subroutine = Some(name),
        }
    }
    let analyst = Analyst::new(&build.workspace, catalog, Rebuild::NEVER, &reporter.cancel);
    for pair in candidates {
        if reporter.cancel.is_cancelled() {
            return;
        }
        let wanted = match (location.offset_in(catalog, pair.main()), subroutine, &location.line) {
            (Some(offset), Some(name), _) => Wanted::InSubroutine(name, offset),
            (Some(offset), None, _) => Wanted::Offset(offset),
            (None, _, Some(line)) => Wanted::Line(line),
            (None, _, None) => continue,
        };
        let analysis = analyst.analysis(pair);
        if let Ok(Some(at)) = instruction(&analysis, wanted) {
            let side = Side::of(analysis.entry().language);
            return reporter.send(Place::new(Subject::Pair(pair), side, RowRef::Instruction(at)));
        }
    }
}

/// Of several instructions, the one at the bulk of their work.
fn instruction(analysis: &Analysis, wanted: Wanted) -> Result<Option<InstructionRef>> {
    let found = analysis.instructions_at(wanted)?;
    if found.len() < 2 {
        return Ok(found.first().copied().map(InstructionRef::main));
    }
    Ok(Some(InstructionRef::main(analysis.by_line(&[])?.sum(None, found).bulk)))
}
