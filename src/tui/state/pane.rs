//! A pane of PTX or SASS: its code, its cursor, and the regions that are folded in it.

use std::sync::Arc;

use super::{Differences, RowRef, Viewport};
use crate::align::{Alignment, Fate};
use crate::catalog::{Entry, EntryId};
use crate::render::{
    Arrows, InstructionRef, Item, Line, Listing, brief_statement, highlight, links,
};
use crate::review::{Mention, Regions, Review};
use crate::tui::jobs::AsyncValue;
use crate::workspace::diff::Build;

/// What a code pane shows.
pub(crate) struct Code {
    pub build: Build,
    /// One for each function of the listing.
    pub entries: Vec<EntryId>,
    pub listing: Listing,
    pub arrows: Arrows,
    pub differences: Option<Arc<Differences>>,
}

impl Code {
    pub(crate) fn new(build: Build, entries: Vec<EntryId>, listing: Listing) -> Self {
        Code { build, entries, arrows: Arrows::of(&listing), listing, differences: None }
    }

    pub(crate) fn entry(&self) -> &Entry {
        self.build.catalog.entry(self.entries[0])
    }
}

/// What is worked out about a pane's functions after it is shown.
pub(crate) struct Analysis {
    /// One for each function of the listing.
    pub reviews: Vec<Arc<Review>>,
    /// Those of the first function.
    pub regions: Regions,
}

/// The register that is highlighted, and the instruction on which it was chosen.
#[derive(Clone, Copy)]
pub(crate) struct HighlightedRegister {
    pub at: InstructionRef,
    pub mention: Mention,
}

pub(crate) struct Pane {
    /// With a row for each instruction.
    pub whole: Arc<Code>,
    /// What is shown: that, with regions folded and with rows repeated to face their SASS.
    pub code: Arc<Code>,
    pub folded: Vec<usize>,
    pub viewport: Viewport,
    /// The items that belong with the cursor, in order.
    pub related: Vec<usize>,
    pub highlighted: Option<HighlightedRegister>,
    pub analysis: AsyncValue<Arc<Analysis>>,
    /// In a diff, where the PTX has no pane: what this side's SASS came from.
    pub origins: AsyncValue<Arc<Alignment>>,
}

impl Pane {
    /// It starts on the first change of a diff, and otherwise on the first instruction.
    pub(super) fn new(code: Arc<Code>) -> Self {
        let first_change = code.differences.as_ref().and_then(|it| it.starts.first().copied());
        let first = code.listing.instruction_near(0).map(|at| code.listing.index_of(at));
        Pane {
            viewport: Viewport {
                cursor: first_change.or(first).unwrap_or(0),
                ..Viewport::default()
            },
            whole: code.clone(),
            code,
            folded: Vec::new(),
            related: Vec::new(),
            highlighted: None,
            analysis: AsyncValue::default(),
            origins: AsyncValue::default(),
        }
    }

    pub(crate) fn listing(&self) -> &Listing {
        &self.code.listing
    }

    pub(crate) fn rows(&self) -> usize {
        self.listing().items().len()
    }

    pub(crate) fn regions(&self) -> Option<&Regions> {
        Some(&self.analysis.get()?.regions)
    }

    /// The instruction under the cursor.
    pub(crate) fn instruction(&self) -> Option<InstructionRef> {
        Some(self.listing().repeated(self.viewport.cursor)?.0)
    }

    /// The instruction under the cursor or, on a label or a comment, the next one.
    pub(crate) fn instruction_near_cursor(&self) -> Result<InstructionRef, &'static str> {
        match (self.folded_at_cursor(), self.regions()) {
            (Some(region), Some(regions)) => Ok(InstructionRef::main(regions.all[region].first)),
            _ => {
                self.listing().instruction_near(self.viewport.cursor).ok_or("There is no code here")
            }
        }
    }

    pub(crate) fn folded_at_cursor(&self) -> Option<usize> {
        match self.listing().items()[self.viewport.cursor] {
            Item::Region(region) => Some(region),
            _ => None,
        }
    }

    /// The cursor's row, in a way that holds for another build of the function.
    pub(crate) fn text_at_cursor(&self) -> RowRef {
        let (whole, mut near) = (&self.whole.listing, self.viewport.cursor);
        if !Arc::ptr_eq(&self.whole, &self.code) {
            near = self.instruction_near_cursor().map_or(0, |at| whole.index_of(at));
        }
        RowRef::NearestText { text: whole.text(near).to_owned(), near }
    }

    /// The innermost region at the cursor that the outline lists, or the one that is folded there.
    pub(crate) fn region_at_cursor(&self) -> Option<usize> {
        let (regions, at) = (self.regions()?, self.instruction_near_cursor().ok()?);
        let mut around = regions.around(at.index());
        let listed = around.find(|&it| regions.all[it].is_notable() || regions.all[it].depth == 0);
        self.folded_at_cursor().or(if at.function == 0 { listed } else { None })
    }

    /// An instruction in short, for a list.
    pub(crate) fn brief(&self, at: InstructionRef) -> Line {
        let ((function, instruction), mut line) = (self.listing().get(at), Line::default());
        highlight(&mut line, function.language, &brief_statement(function, instruction));
        line
    }

    /// The highlighted register, if it was chosen on this instruction.
    pub(crate) fn highlighted_on(&self, at: InstructionRef) -> Option<Mention> {
        match self.highlighted {
            Some(register) if register.at == at => Some(register.mention),
            _ => None,
        }
    }

    /// Every instruction of its functions, from the top.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = InstructionRef> {
        self.listing().functions.iter().zip(0..).flat_map(|(code, function)| {
            (0..code.padding_start() as u32)
                .map(move |instruction| InstructionRef { function, instruction })
        })
    }

    pub(super) fn relate(&mut self, instructions: impl IntoIterator<Item = InstructionRef>) {
        self.related = instructions.into_iter().map(|at| self.code.listing.index_of(at)).collect();
        self.related.sort_unstable();
        self.related.dedup();
    }

    pub(super) fn is_on_related(&self) -> bool {
        let own_row = self.instruction().map(|at| self.listing().index_of(at));
        self.related.binary_search(&own_row.unwrap_or(self.viewport.cursor)).is_ok()
    }

    /// Makes `code` from `whole` again, and keeps the cursor where it is. With `facing`, each PTX
    /// instruction gets a row for each of its SASS instructions.
    pub(super) fn reshape(&mut self, facing: Option<&Alignment>) {
        let earlier = std::mem::replace(&mut self.code, self.whole.clone());
        if facing.is_some() || !self.folded.is_empty() {
            let hidden_by = self.hidden_items();
            let Code { build, entries, listing, arrows, .. } = &*self.whole;
            let fate = |index| Some(links::fate(facing?, listing.instruction(index)?));
            let rows_of = |index| match fate(index) {
                Some(Fate::Became(sass)) => sass.len(),
                _ => 1,
            };
            let (listing, moved_to) = listing.reshaped(|index| *hidden_by.get(index)?, rows_of);
            let (build, entries, arrows) =
                (build.clone(), entries.clone(), arrows.moved(&moved_to));
            self.code = Arc::new(Code { build, entries, listing, arrows, differences: None });
        }
        let cursor = self.same_row(&earlier.listing);
        let stays_at_top = self.viewport.top <= 0 && cursor < self.viewport.height;
        let level = if stays_at_top { cursor as isize } else { self.viewport.level() };
        self.viewport.place(cursor, level.min(cursor as isize));
        self.viewport.fill(self.rows());
    }

    /// Where the cursor's row of an earlier listing is now.
    fn same_row(&self, earlier: &Listing) -> usize {
        let (listing, cursor) = (self.listing(), self.viewport.cursor);
        match (earlier.items()[cursor], self.regions()) {
            (Item::Region(region), Some(regions)) => {
                listing.index_of(InstructionRef::main(regions.all[region].first))
            }
            (Item::Repeat { at, .. }, _) => listing.index_of(at),
            _ => {
                // A fold opens onto the row after the one above it.
                let above = (0..=cursor).rev().find(|&index| earlier.row(index).is_some());
                let Some(above) = above else { return 0 };
                let found = RowRef::of(earlier, above).find(listing).unwrap_or(0);
                (found + usize::from(above < cursor)).min(self.rows() - 1)
            }
        }
    }

    /// For each item of `whole`, the outermost folded region that has it. A label goes with the
    /// instruction after it.
    fn hidden_items(&self) -> Vec<Option<usize>> {
        if self.folded.is_empty() {
            return Vec::new();
        }
        let Some(regions) = self.regions() else { return Vec::new() };
        let mut outermost = vec![None; regions.all.len()];
        for &region in &self.folded {
            outermost[region] = Some(region);
        }
        for (index, region) in regions.all.iter().enumerate() {
            outermost[index] = region.parent.and_then(|it| outermost[it]).or(outermost[index]);
        }
        let listing = &self.whole.listing;
        let (mut hidden_by, mut current) = (vec![None; listing.items().len()], None);
        for index in (0..hidden_by.len()).rev() {
            if let Some(at) = listing.instruction(index) {
                let innermost =
                    if at.function == 0 { regions.around(at.index()).next() } else { None };
                current = innermost.and_then(|region| outermost[region]);
            }
            hidden_by[index] = current;
        }
        hidden_by
    }
}
