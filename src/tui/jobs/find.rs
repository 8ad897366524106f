//! Searches: in the view, across all functions, and for what jumps to a place.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Reporter;
use crate::catalog::{Destination, EntryId};
use crate::isa::{Function, Target};
use crate::render::{Item, Line, Role};
use crate::search::Query;
use crate::tui::state::{Choice, Code, Elsewhere, Matches, Spot};
use crate::workspace::Workspace;
use crate::workspace::diff::Build;
use crate::workspace::grep::Request;

/// Nobody reads further, and a narrower search is quicker than trying.
const MOST_HITS: usize = 100_000;

pub fn matches(code: &Code, query: &Query) -> Matches {
    let mut matches = Matches::default();
    for (rows, function) in code.listing.functions.iter().map(|each| query.rows(each)).zip(0..) {
        for row in rows {
            let index = code.listing.index_of_row(function, row);
            if code.listing.items()[index] == (Item::Row { function, row: row as u32 }) {
                matches.shown.push(index);
            } else {
                matches.folded += 1;
            }
        }
    }
    matches
}

fn remark(role: Role, text: impl std::fmt::Display) -> Vec<Choice> {
    vec![Choice::Text(Line::of(role, text), None)]
}

pub fn everywhere(
    workspaces: &[Arc<Workspace>],
    request: &Request,
    reporter: &Reporter<Vec<Choice>>,
) {
    workspaces.iter().for_each(|workspace| grep(workspace, request, reporter));
}

fn grep(workspace: &Workspace, request: &Request, reporter: &Reporter<Vec<Choice>>) {
    let mut room = MOST_HITS;
    workspace.grep(request, &reporter.cancel, &mut |hits| {
        match hits {
            Ok(hits) => {
                let Some(entry) = hits.entry.clone().map(Arc::new) else {
                    return ControlFlow::Continue(());
                };
                let choices = hits.matches().take(room).map(|hit| {
                    let offset = hit.offset.map(|offset| Spot::Offset(offset.into()));
                    let spot = offset.unwrap_or(Spot::Line(hit.line));
                    Choice::Elsewhere(Elsewhere {
                        entry: entry.clone(),
                        spot,
                        text: hits.text(hit).into(),
                    })
                });
                let choices: Vec<_> = choices.collect();
                room -= choices.len();
                reporter.send(choices);
            }
            Err(error) => reporter.send(remark(Role::Error, format!("{error:#}"))),
        }
        if room > 0 {
            return ControlFlow::Continue(());
        }
        reporter.send(remark(Role::Warning, "The list stops here; `sasslens grep` prints all."));
        ControlFlow::Break(())
    });
}

/// The branches and calls in the other functions of a module that land at `wanted`.
pub fn references(build: &Build, wanted: Destination, reporter: &Reporter<Vec<Choice>>) {
    let Build { workspace, catalog } = build;
    let callee = catalog.entry(wanted.entry);
    let leads_there = |id: EntryId, function: &Function, target: &Target| {
        !matches!(target, Target::Instruction(_))
            && catalog.destination(id, function, *target) == Some(wanted)
    };
    for (id, entry) in catalog.entries().take_while(|_| !reporter.cancel.is_cancelled()) {
        let is_sibling = (entry.language, entry.arch) == (callee.language, callee.arch);
        if !is_sibling || entry.module != callee.module {
            continue;
        }
        let function = match workspace.load(catalog, id, &reporter.cancel) {
            Ok(function) => function,
            Err(error) => return reporter.send(remark(Role::Error, format!("{error:#}"))),
        };
        let entry = Arc::new(entry.clone());
        let callers = (function.instructions.iter())
            .filter(|each| function.targets(each).iter().any(|to| leads_there(id, &function, to)));
        let choices = callers.map(|caller| {
            let offset = caller.offset.map(|offset| Spot::Offset(offset.into()));
            let spot = offset.unwrap_or(Spot::Line(function.line(caller)));
            let text = crate::render::shown(function.str(caller.span)).into();
            Choice::Elsewhere(Elsewhere { entry: entry.clone(), spot, text })
        });
        reporter.send(choices.collect());
    }
}
