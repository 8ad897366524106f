//! The branches and calls that land at the cursor's instruction, or at the start of its block.

use std::sync::Arc;

use super::{Contents, Search};
use crate::catalog::Destination;
use crate::isa::Target;
use crate::render::{InstructionRef, Role, shown};
use crate::tui::jobs::Reporter;
use crate::tui::state::{App, Hit, MenuKind, MenuRow, RowRef};
use crate::tui::update::{Outcome, ready};
use crate::workspace::diff::Build;

pub(crate) fn list(app: &App) -> Outcome<Contents> {
    let (view, pane) = app.pane()?;
    let (listing, at) = (&pane.whole.listing, pane.instruction_near_cursor()?);
    let (function, _) = listing.get(at);
    let references_to = |at: InstructionRef| pane.whole.arrows.references_to(listing.index_of(at));
    // In a listing with absolute addresses, another function may jump to any instruction.
    let has_addresses = function.entry_address.is_some();
    let cfg = &ready(&pane.analysis)?.reviews[at.function as usize].flow().cfg;
    let mut wanted = at;
    if !has_addresses && references_to(at).next().is_none() {
        wanted = at.sibling(cfg.blocks[cfg.block_of(at.index())].instructions.start);
    }
    let sources = references_to(wanted).filter_map(|index| listing.instruction(index));
    let rows: Vec<_> =
        sources.map(|at| MenuRow::Instruction(view.side, at, String::new())).collect();

    let mut search: Option<Search> = None;
    if has_addresses || wanted.instruction == 0 && function.is_kernel != Some(true) {
        let build = app.index.build(view.side).clone();
        let destination = Destination {
            entry: pane.code.entries[at.function as usize],
            offset: listing.get(wanted).1.offset.map(u64::from),
        };
        search = Some(Box::new(move |reporter| search_module(&build, destination, reporter)));
    }
    let address = listing.address(wanted);
    if rows.is_empty() && search.is_none() {
        return Err(format!("Nothing jumps to {address}").into());
    }
    let title = format!("What jumps to {address}");
    Ok(Contents::Menu { title, kind: MenuKind::Places, rows, search })
}

/// Sends the branches and calls in the functions of a module that land at `wanted`.
fn search_module(build: &Build, wanted: Destination, reporter: &Reporter<Vec<MenuRow>>) {
    let Build { workspace, catalog } = build;
    let callee = catalog.entry(wanted.entry);
    for (id, entry) in catalog.entries() {
        if reporter.cancel.is_cancelled() {
            return;
        }
        let is_sibling = (entry.language, entry.arch) == (callee.language, callee.arch);
        if !is_sibling || entry.module != callee.module {
            continue;
        }
        let function = match workspace.loader().load(catalog, id, &reporter.cancel) {
            Ok(function) => function,
            Err(error) => {
                return reporter.send(vec![MenuRow::remark(Role::Error, format!("{error:#}"))]);
            }
        };
        let lands_there = |target: &Target| {
            !matches!(target, Target::Instruction(_))
                && catalog.destination(id, &function, *target) == Some(wanted)
        };
        let (entry, mut rows) = (Arc::new(entry.clone()), Vec::new());
        for caller in &function.instructions {
            if function.targets(caller).iter().any(lands_there) {
                let row_ref = RowRef::offset_or_line(caller.offset, function.line(caller));
                let text = shown(function.str(caller.span)).into();
                rows.push(MenuRow::Hit(Hit { entry: entry.clone(), row_ref, text }));
            }
        }
        reporter.send(rows);
    }
}
