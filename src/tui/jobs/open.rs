//! Loads what a view shows, and works out the rest behind it.

use std::sync::Arc;

use anyhow::Result;

use super::Reporter;
use crate::align::{Alignment, Method};
use crate::cancel::Cancel;
use crate::catalog::{EntryId, Pair};
use crate::isa::Function;
use crate::render::{Listing, highlighted_source, plain_source};
use crate::review::{Review, Usage};
use crate::tui::state::{Analysis, Code, Index, Inputs, SourceText, Subject, View};
use crate::workspace::{Effort, Workspace};

/// Both sides of a subject. One that fails to load leaves its error in its pane.
pub fn view(index: &Index, subject: Subject, unfolded: bool, cancel: &Cancel) -> View {
    let Subject::Pair(pair) = subject;
    let Inputs { workspace, catalog } = &index.inputs;
    let code = |loaded: Result<Vec<(EntryId, Arc<Function>)>>| {
        let (entries, functions) = loaded?.into_iter().unzip();
        Ok(Code::new(index.inputs.clone(), entries, Listing::new(functions, unfolded)))
    };
    let ptx = pair.ptx.map(|id| code(workspace.callees(catalog, id, cancel)));
    let load = |id| workspace.load(catalog, id, cancel).map(|function| vec![(id, function)]);
    let sass = pair.sass.map(|id| code(load(id)));
    View::new(subject, index.entry(subject).clone(), [ptx, sass], unfolded)
}

/// The same functions with other rows folded.
pub fn relist(code: &Code, unfolded: bool) -> Arc<Code> {
    let listing = Listing::new(code.listing.functions.clone(), unfolded);
    Code::new(code.inputs.clone(), code.entries.clone(), listing)
}

pub fn analysis(code: &Code) -> Arc<Analysis> {
    let reviews = code.listing.functions.iter().map(|function| Review::of(function)).collect();
    Arc::new(Analysis { reviews, usage: Usage::of(code.listing.main(), code.entry().resources) })
}

/// Sends what can be had at once, then an exact alignment if a rebuild gives one.
pub fn alignments(sass: &Code, pair: Pair, reporter: &Reporter<Arc<Alignment>>) {
    let Inputs { workspace, catalog } = &sass.inputs;
    let align = |effort| {
        workspace.align(catalog, pair, sass.listing.main(), effort, &reporter.cancel).ok().flatten()
    };
    let Some(first) = align(Effort::Instant) else { return };
    let is_exact = first.method != Method::Inferred;
    reporter.send(Arc::new(first));
    if !is_exact
        && let Some(exact) = align(Effort::Exact).filter(|it| it.method != Method::Inferred)
    {
        reporter.send(Arc::new(exact));
    }
}

/// Sends a source file plain, and again once it is highlighted.
pub fn source(workspace: &Workspace, path: &str, reporter: &Reporter<SourceText>) {
    match workspace.source(path) {
        Ok(text) => {
            reporter.send(Ok(plain_source(&text)));
            let lines = highlighted_source(path, &text);
            reporter.send(Ok(lines.take_while(|_| !reporter.cancel.is_cancelled()).collect()));
        }
        Err(error) => reporter.send(Err(format!("{error:#}"))),
    }
}
