//! Loads what a view shows, and works out the rest behind it.

use std::sync::Arc;

use anyhow::Result;

use super::{Reporter, measure};
use crate::align::{Alignment, Method};
use crate::cancel::Cancel;
use crate::catalog::{EntryId, Pair};
use crate::config::Launch;
use crate::isa::Language;
use crate::render::{Listing, highlighted_source, plain_source};
use crate::review::Regions;
use crate::tui::state::{
    Analysis, Code, Differences, Findings, Index, Side, SourceLines, SourceText, Subject, Subjects,
    View,
};
use crate::workspace::analysis::{self, Analyst, Rebuild};
use crate::workspace::diff::{Build, Detail};
use crate::workspace::{Definitions, Effort};

/// Both sides of a subject. One that fails to load leaves its error in its pane.
pub(crate) fn view(index: &Index, subject: Subject, unfolded: bool, cancel: &Cancel) -> View {
    let sides = match (&index.subjects, subject) {
        (Subjects::Comparisons(builds, _), Subject::Comparison(ids)) => {
            match builds.detail(ids, cancel) {
                Ok(detail) => {
                    let sides =
                        Side::BOTH.map(|side| Some((index.build(side).clone(), subject.id(side)?)));
                    compared(sides, Arc::new(detail), unfolded).map(|code| code.map(Ok))
                }
                Err(error) => [None, Some(Err(error))],
            }
        }
        _ => Side::BOTH
            .map(|side| Some(load(index.build(side), subject.id(side)?, side, unfolded, cancel))),
    };
    let mut view = View::new(subject, index.entry(subject).clone(), sides, unfolded);
    if let (Subject::Pair(_), Some(sass)) = (subject, view.pane(Side::Right)) {
        view.start = measure::hottest_instruction(&sass.code);
    }
    view
}

/// SASS on the right, or on the left PTX with the functions that it calls.
fn load(
    build: &Build,
    id: EntryId,
    side: Side,
    unfolded: bool,
    cancel: &Cancel,
) -> Result<Arc<Code>> {
    let Build { workspace, catalog } = build;
    let analyst = Analyst::new(workspace, catalog, Rebuild::NEVER, cancel);
    let analysis = analyst.alone(id);
    let (entries, functions) = match side {
        Side::Left => {
            let ptx = analysis.ptx()?;
            (ptx.ids.clone(), ptx.functions.clone())
        }
        Side::Right => (vec![id], vec![analysis.function()?.clone()]),
    };
    Ok(Arc::new(Code::new(build.clone(), entries, Listing::new(functions, unfolded))))
}

type Sides = [Option<Arc<Code>>; 2];

fn compared(sides: [Option<(Build, EntryId)>; 2], detail: Arc<Detail>, unfolded: bool) -> Sides {
    let (differences, mut items) = Differences::new(detail, unfolded);
    let differences = Arc::new(differences);
    [0, 1].map(|side| {
        let ((build, id), function) =
            sides[side].clone().zip(differences.detail.functions[side].clone())?;
        let listing = Listing::of_items(vec![function], std::mem::take(&mut items[side]));
        Some(Arc::new(Code {
            differences: Some(differences.clone()),
            ..Code::new(build, vec![id], listing)
        }))
    })
}

/// The same functions with other rows folded.
pub(crate) fn relist(sides: Sides, unfolded: bool) -> Sides {
    match sides.iter().flatten().find_map(|code| code.differences.clone()) {
        Some(differences) => {
            let sides = sides.map(|code| code.map(|code| (code.build.clone(), code.entries[0])));
            compared(sides, differences.detail.clone(), unfolded)
        }
        None => sides.map(|code| {
            let code = code?;
            let listing = Listing::new(code.listing.functions.clone(), unfolded);
            Some(Arc::new(Code::new(code.build.clone(), code.entries.clone(), listing)))
        }),
    }
}

pub(crate) fn analysis(code: &Code) -> Arc<Analysis> {
    let Build { workspace, catalog } = &code.build;
    let cancel = Cancel::default();
    let analyst = Analyst::new(workspace, catalog, Rebuild::NEVER, &cancel);
    let mut reviews = Vec::new();
    for (&id, function) in code.entries.iter().zip(&code.listing.functions) {
        let review = analyst.review_of(id, function.clone());
        review.prepare();
        reviews.push(Arc::new(review));
    }
    Arc::new(Analysis { regions: Regions::of(&reviews[0]), reviews })
}

/// What a job needs to go on with the analysis of a pane's function.
pub(crate) struct Resumed {
    code: Arc<Code>,
    pair: Pair,
    pub analysis: Arc<Analysis>,
    pub alignment: Option<Arc<Alignment>>,
}

impl Resumed {
    /// `None` until the pane has its analysis.
    pub(crate) fn new(view: &View, side: Side) -> Option<Self> {
        let pane = view.pane(side)?;
        let (code, analysis) = (pane.whole.clone(), pane.analysis.get()?.clone());
        let (catalog, id) = (&code.build.catalog, code.entries[0]);
        let (pair, alignment) = match view.subject {
            _ if code.listing.language() == Language::Ptx => (catalog.join(Some(id), None), None),
            Subject::Pair(pair) => (pair, view.alignment_of(side).cloned()),
            Subject::Comparison(_) => (catalog.pair_of(id), view.alignment_of(side).cloned()),
        };
        Some(Resumed { code, pair, analysis, alignment })
    }

    pub(crate) fn ask<T>(
        &self,
        cancel: &Cancel,
        question: impl FnOnce(&analysis::Analysis) -> T,
    ) -> T {
        self.ask_of_launch(None, cancel, question)
    }

    fn ask_of_launch<T>(
        &self,
        launch: Option<&Launch>,
        cancel: &Cancel,
        question: impl FnOnce(&analysis::Analysis) -> T,
    ) -> T {
        let Build { workspace, catalog } = &self.code.build;
        let analyst = Analyst::new(workspace, catalog, Rebuild::NEVER, cancel);
        let analyst = analyst.launching(launch.unwrap_or(&workspace.settings().launch));
        question(&analyst.resume(
            self.pair,
            self.analysis.reviews[0].clone(),
            self.alignment.clone(),
        ))
    }
}

/// The findings and resources of the code in the right pane, by the alignment that is shown.
pub(crate) fn findings(
    sass: &Resumed,
    launch: Option<&Launch>,
    reporter: &Reporter<Arc<Findings>>,
) {
    sass.ask_of_launch(launch, &reporter.cancel, |analysis| {
        let Ok(found) = analysis.linked_findings() else { return };
        if let Some(memory) = &found.memory {
            // The drawing thread only looks them up.
            memory.descriptions();
        }
        reporter.send(Arc::new(Findings::new(found, analysis.usage(), analysis.residency())));
    });
}

/// Sends what can be had at once, then an exact alignment if a rebuild gives one.
pub(crate) fn alignments(sass: &Code, pair: Pair, reporter: &Reporter<Arc<Alignment>>) {
    let Build { workspace, catalog } = &sass.build;
    let align = |effort| {
        let analyst = Analyst::new(workspace, catalog, Rebuild::With(effort), &reporter.cancel);
        let analysis = analyst.with_function(pair, sass.listing.functions[0].clone());
        analysis.alignment().ok()?.cloned()
    };
    let Some(first) = align(Effort::Instant) else { return };
    let is_exact = first.method != Method::Inferred;
    reporter.send(first);
    if !is_exact
        && let Some(exact) = align(Effort::Exact).filter(|it| it.method != Method::Inferred)
    {
        reporter.send(exact);
    }
}

/// Sends a source file plain and, if it is shown, again once it is highlighted.
pub(crate) fn source(code: &Code, path: &str, is_shown: bool, reporter: &Reporter<SourceText>) {
    let file = match code.build.workspace.source_of(path, code.entry()) {
        Ok(file) => file,
        Err(error) => return reporter.send(Err(format!("{error:#}"))),
    };
    let definitions = Arc::new(Definitions::of(path, &file.text));
    let send = |lines, is_highlighted| {
        let found_at = file.found_at.as_ref().map(|path| path.display().to_string());
        let is_newer_than_build = file.is_newer_than_build;
        let definitions = definitions.clone();
        reporter.send(Ok(SourceLines {
            lines,
            is_highlighted,
            definitions,
            found_at,
            is_newer_than_build,
        }));
    };
    send(plain_source(&file.text), false);
    if is_shown {
        let highlighted = highlighted_source(path, &file.text);
        send(highlighted.take_while(|_| !reporter.cancel.is_cancelled()).collect(), true);
    }
}
