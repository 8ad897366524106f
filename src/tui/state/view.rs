//! One subject on the screen: its panes, and how their rows belong together.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{
    Code, Differences, Digest, Focus, Pane, Place, RowRef, Selection, Side, SourcePane, Subject,
    ViewProfile,
};
use crate::align::Alignment;
use crate::catalog::Entry;
use crate::isa::{Function, Language, SourceLocation};
use crate::render::{InstructionRef, Item};
use crate::review::overlay::{Column, Heat};
use crate::review::{self, Finding, Usage};
use crate::tui::jobs::{AsyncValue, Task};
use crate::workspace::analysis::Residency;

/// What the analysis of the SASS says of it and of all that it calls.
pub(crate) struct Findings {
    pub found: review::Findings,
    pub usage: Usage,
    pub residency: Result<Residency, String>,
    /// From an instruction to its worst finding.
    by_instruction: FxHashMap<usize, usize>,
}

impl Findings {
    pub(crate) fn new(
        found: review::Findings,
        usage: Usage,
        residency: Result<Residency, String>,
    ) -> Self {
        let mut by_instruction = FxHashMap::default();
        for (rank, finding) in found.all.iter().enumerate() {
            by_instruction.entry(finding.instruction).or_insert(rank);
        }
        Findings { found, usage, residency, by_instruction }
    }

    pub(crate) fn at(&self, instruction: usize) -> Option<&Finding> {
        Some(&self.found.all[*self.by_instruction.get(&instruction)?])
    }
}

/// What a search found in one pane.
#[derive(Default)]
pub(crate) struct Matches {
    pub shown: Vec<usize>,
    pub folded: usize,
}

/// The overlay on the view's instructions.
pub(crate) struct Measurements {
    pub heat: Heat,
    /// The column that is shown.
    pub column: usize,
    /// For each side, the instructions that have a value in that column, the greatest first.
    pub hottest: [Vec<(InstructionRef, f64)>; 2],
    pub profile: Option<Arc<ViewProfile>>,
    /// The column is the profile's samples, shown with each wait charged to its cause.
    pub is_charged: bool,
}

impl Measurements {
    /// `None` while the overlay is hidden.
    pub(crate) fn shown(&self) -> Option<&Column> {
        self.heat.columns().get(self.column)
    }

    /// The profile, if its samples are what is shown.
    pub(crate) fn charged(&self) -> Option<&ViewProfile> {
        if self.is_charged { self.profile.as_deref() } else { None }
    }

    pub(crate) fn value(&self, side: Side, at: InstructionRef, column: usize) -> Option<f64> {
        self.heat.of(side.language(), at.function as usize).get(at.index(), column)
    }
}

pub(crate) struct View {
    pub subject: Subject,
    /// The entry that names the subject.
    pub entry: Entry,
    pub panes: [Option<Pane>; 2],
    /// Why a side that should have code has none.
    pub failures: [Option<String>; 2],
    /// The code pane that has the focus or, with the focus on the source, last had it.
    pub side: Side,
    pub in_source: bool,
    pub source: SourcePane,
    pub unfolded: bool,
    /// One code pane is in its own order, and the other shows the counterpart of each of its rows.
    pub is_facing: bool,
    pub selection: Option<Selection>,
    /// The panes' code with other rows folded.
    pub relisting: Option<Task<[Option<Arc<Code>>; 2]>>,
    /// A place in a fold, to be shown once that has opened.
    pub awaited: Option<Place>,
    /// The SASS instruction to open at, unless another place is asked for.
    pub start: Option<InstructionRef>,
    pub alignment: AsyncValue<Arc<Alignment>>,
    pub findings: AsyncValue<Arc<Findings>>,
    pub measurements: AsyncValue<Measurements>,
    pub digest: AsyncValue<Arc<Digest>>,
    pub matches: AsyncValue<[Matches; 2]>,
}

impl View {
    pub(crate) fn new(
        subject: Subject,
        entry: Entry,
        sides: [Option<Result<Arc<Code>>>; 2],
        unfolded: bool,
    ) -> Self {
        let failures = sides.each_ref().map(|side| match side {
            Some(Err(error)) => Some(format!("{error:#}")),
            _ => None,
        });
        let panes = sides.map(|side| Some(Pane::new(side?.ok()?)));
        // The first change of a diff may be one that only the old side has.
        let is_on_instruction =
            |pane: &Option<Pane>| pane.as_ref().is_some_and(|it| it.instruction().is_some());
        let starts_left = panes[0].is_some()
            && (panes[1].is_none()
                || is_on_instruction(&panes[0]) && !is_on_instruction(&panes[1]));
        View {
            subject,
            entry,
            side: if starts_left { Side::Left } else { Side::Right },
            panes,
            failures,
            in_source: false,
            source: SourcePane::default(),
            unfolded,
            is_facing: false,
            selection: None,
            digest: AsyncValue::default(),
            relisting: None,
            awaited: None,
            start: None,
            alignment: AsyncValue::default(),
            findings: AsyncValue::default(),
            measurements: AsyncValue::default(),
            matches: AsyncValue::default(),
        }
    }

    pub(crate) fn pane(&self, side: Side) -> Option<&Pane> {
        self.panes[side as usize].as_ref()
    }

    pub(crate) fn pane_mut(&mut self, side: Side) -> Option<&mut Pane> {
        self.panes[side as usize].as_mut()
    }

    /// `None` only where neither side could be loaded.
    pub(crate) fn active(&self) -> Option<&Pane> {
        self.pane(self.side)
    }

    pub(crate) fn side_name(&self, side: Side) -> &'static str {
        match self.subject {
            Subject::Pair(_) => ["PTX", "SASS"][side as usize],
            Subject::Comparison(_) => ["Old", "New"][side as usize],
        }
    }

    pub(crate) fn differences(&self) -> Option<&Differences> {
        self.active()?.code.differences.as_deref()
    }

    pub(crate) fn profile(&self) -> Option<&ViewProfile> {
        self.measurements.get()?.profile.as_deref()
    }

    /// In a profile, the finding whose instruction has the most samples, if it has any.
    pub(crate) fn hottest_finding(&self) -> Option<&Finding> {
        self.findings.get()?.found.all.first().filter(|finding| finding.percent > Some(0.0))
    }

    /// The worst finding on an instruction. Only the right pane has findings.
    pub(crate) fn finding_at(&self, side: Side, at: InstructionRef) -> Option<&Finding> {
        if side != Side::Right {
            return None;
        }
        self.findings.get()?.at(at.index())
    }

    /// The PTX that the SASS is paired with.
    pub(crate) fn ptx(&self) -> Option<&Function> {
        if !self.is_alignable() {
            return None;
        }
        Some(self.pane(Side::Left)?.listing().main())
    }

    /// Whether there is PTX and SASS, and so an alignment to expect.
    pub(crate) fn is_alignable(&self) -> bool {
        matches!(self.subject, Subject::Pair(_)) && self.panes.iter().all(Option::is_some)
    }

    /// Cancels the slow work on a view that is being left.
    pub(crate) fn pause(&mut self) {
        self.alignment.pause();
        for pane in self.panes.iter_mut().flatten() {
            pane.origins.pause();
        }
    }

    pub(crate) fn focus(&self) -> Focus {
        if self.in_source { Focus::Source } else { Focus::Code(self.side) }
    }

    pub(crate) fn set_focus(&mut self, focus: Focus) {
        self.in_source = focus == Focus::Source;
        if let Focus::Code(side) = focus {
            self.side = side;
        }
    }

    pub(crate) fn is_focused(&self, side: Side) -> bool {
        self.focus() == Focus::Code(side)
    }

    pub(crate) fn place(&self, side: Side, row_ref: RowRef) -> Place {
        Place::new(self.subject, side, row_ref)
    }

    pub(crate) fn here(&self) -> Place {
        let row_ref = self.active().map(|pane| match pane.instruction_near_cursor() {
            Ok(at) if pane.folded_at_cursor().is_some() => RowRef::Instruction(at),
            _ => RowRef::of(pane.listing(), pane.viewport.cursor),
        });
        let level = self.active().map(|pane| pane.viewport.level());
        Place { level, ..self.place(self.side, row_ref.unwrap_or(RowRef::Unchanged)) }
    }

    /// Moves to a place in this view.
    pub(crate) fn show(&mut self, place: &Place) {
        let is_exact =
            !matches!(place.row_ref, RowRef::NearestText { .. }) && place.level.is_none();
        while is_exact
            && let Some(pane) = self.pane_mut(place.side)
            && let Some(index) = place.row_ref.find(pane.listing())
            && let Item::Region(region) = pane.listing().items()[index]
        {
            pane.folded.retain(|&each| each != region);
            self.reshape(place.side);
        }
        if let Some(pane) = self.pane_mut(place.side) {
            let (found, rows) = (place.row_ref.find(pane.listing()), pane.rows());
            match (found, place.level) {
                (Some(index), Some(level)) => {
                    pane.viewport.place(index, level);
                    pane.viewport.fill(rows);
                }
                (Some(index), None) => pane.viewport.jump_to(index, rows),
                (None, _) => {}
            }
            let is_folded =
                found.is_some_and(|it| matches!(pane.listing().items()[it], Item::Fold(1.., _)));
            self.awaited = if is_folded && is_exact { Some(place.clone()) } else { None };
            if found.is_some() {
                self.set_focus(Focus::Code(place.side));
            }
        }
        self.link();
    }

    /// Lists a pane's rows again, after its folds or what faces it have changed.
    pub(crate) fn reshape(&mut self, side: Side) {
        let facing = if self.is_facing && side == Side::Left { self.alignment.get() } else { None };
        if let Some(pane) = &mut self.panes[side as usize] {
            pane.reshape(facing.map(Arc::as_ref));
            self.matches = AsyncValue::default();
        }
    }

    /// The side of the SASS or, without any, of the PTX.
    pub(crate) fn main_side(&self) -> Side {
        if self.pane(Side::Right).is_some() { Side::Right } else { Side::Left }
    }

    /// The inline chain of an instruction, innermost first.
    pub(crate) fn sources(&self, side: Side, at: InstructionRef) -> Cow<'_, [SourceLocation]> {
        let Some(pane) = self.pane(side) else { return Cow::default() };
        // The costs give a slow path, which has no line of its own, that of its caller.
        if side == self.costed_side()
            && at.function == 0
            && let Some(costs) = self.costs(side)
        {
            return costs.inlining.chain(at.index()).cloned().collect();
        }
        let (function, instruction) = pane.listing().get(at);
        Cow::Borrowed(match (self.alignment_of(side), self.pane(Side::Right)) {
            (Some(alignment), Some(sass)) if function.language == Language::Ptx => {
                alignment.ptx_sources(sass.listing().main(), at.function, at.instruction)
            }
            (Some(alignment), _) => alignment.sources(function, at.index()),
            (None, _) => function.sources(instruction),
        })
    }

    /// The view's own or, in a diff, that of one side with its PTX.
    pub(crate) fn alignment_of(&self, side: Side) -> Option<&Arc<Alignment>> {
        self.pane(side)?.origins.get().or(self.alignment.get())
    }

    /// The code of each pane, for a job to take with it.
    pub(crate) fn codes(&self) -> [Option<Arc<Code>>; 2] {
        self.panes.each_ref().map(|pane| Some(pane.as_ref()?.code.clone()))
    }
}
