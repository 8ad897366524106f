//! Asks the analyses of the functions that differ what the gates and the reports need.

use anyhow::{Error, Result};

use super::gates::Gates;
use super::row::Row;
use crate::cancel::Cancel;
use crate::cli::compiled::Compiled;
use crate::cli::objection::Objection;
use crate::diff::NEW;
use crate::review::Kind;
use crate::workspace::diff::{Analyses, Build, Builds, Compared, Explanation};

/// Gives these rows their objections.
pub(super) fn gate(
    builds: &Builds,
    rows: Vec<&mut Row>,
    gates: &Gates,
    cancel: &Cancel,
) -> Result<()> {
    let Build { workspace, catalog } = &builds.sides[NEW];
    let compiled = Compiled::of(catalog, &catalog.pairs(workspace.selection()));
    let takes_every_name = workspace.selection().kernel.is_none();
    let object = |compared: &Compared, analyses: Analyses| {
        let Some(new) = analyses[NEW] else { return Ok(Vec::new()) };
        if !new.is_sass() && !builds.prefers_ptx && compiled.covers(new.entry(), new.function()?) {
            return Ok(Vec::new());
        }
        gates.objections(compared.verdict, analyses, takes_every_name && new.is_linked_callee())
    };
    let all = Vec::from_iter(rows.iter().map(|row| &row.compared));
    let results = builds.analyse(&all, &gates.kinds(), cancel, object)?;
    for (row, result) in rows.into_iter().zip(results) {
        row.objections = result.unwrap_or_else(|error: Error| {
            let option = format!("--deny {}", gates.names());
            vec![Objection::undecided("diff", &option, &format!("{error:#}"))]
        });
    }
    Ok(())
}

/// Gives these rows their explanations. One whose code cannot be read gets none, and has a note.
pub(super) fn explain(
    builds: &Builds,
    rows: Vec<&mut Row>,
    kinds: &[Kind],
    gates: &Gates,
    cancel: &Cancel,
) -> Result<()> {
    let all = Vec::from_iter(rows.iter().map(|row| &row.compared));
    let explain = |_: &Compared, analyses: Analyses| Explanation::of(analyses, kinds).ok();
    let explanations = builds.analyse(&all, &gates.kinds(), cancel, explain)?;
    for (row, explanation) in rows.into_iter().zip(explanations) {
        row.explanation = explanation;
    }
    Ok(())
}
