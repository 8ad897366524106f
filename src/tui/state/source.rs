//! The pane of CUDA or Python source.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{LineWork, Side, View, Viewport};
use crate::isa::SourceLocation;
use crate::render::{InstructionRef, Line};
use crate::workspace::Definitions;

/// A file's lines, or why there are none.
pub(crate) type SourceText = Result<SourceLines, String>;

#[derive(Clone)]
pub(crate) struct SourceLines {
    pub lines: Vec<Line>,
    pub is_highlighted: bool,
    pub definitions: Arc<Definitions>,
    /// Where the file was found, if not where the line table says.
    pub found_at: Option<String>,
    pub is_newer_than_build: bool,
}

/// The place in the CUDA or Python source that the cursor's instruction came from.
#[derive(Default)]
pub(crate) struct SourcePane {
    /// It stays while the cursor is on rows that have no source.
    pub file: Option<Arc<str>>,
    pub viewport: Viewport,
    /// Innermost first.
    pub chain: Vec<SourceLocation>,
    /// Which of the chain is shown.
    pub frame: usize,
    /// How many calls in from the kernel the user has chosen to look. `None` leaves it to the code.
    pub depth: Option<usize>,
    /// The line that the code panes were last brought to.
    pub linked: Option<SourceLocation>,
    /// The user has gone on from the bulk of that line's work to another of its instructions.
    pub has_stepped: bool,
}

impl SourcePane {
    pub(super) fn follow(&mut self, chain: Vec<SourceLocation>, frame: usize) {
        (self.chain, self.frame) = (chain, frame);
        self.show_frame();
    }

    /// It scrolls only where it must, so that a loop's lines stay put while the cursor goes through it.
    pub(crate) fn show_frame(&mut self) {
        let Some(location) = self.chain.get(self.frame) else { return };
        let row = (location.line as usize).saturating_sub(1);
        if self.file.as_ref() == Some(&location.file) && self.viewport.shows(row) {
            self.viewport.step_to(row, usize::MAX);
        } else {
            self.viewport.recentre(row);
        }
        (self.file, self.linked) = (Some(location.file.clone()), Some(location.clone()));
        self.has_stepped = false;
    }

    /// Where the pane's own cursor is.
    pub(crate) fn location(&self) -> Option<SourceLocation> {
        Some(SourceLocation { file: self.file.clone()?, line: self.viewport.cursor as u32 + 1 })
    }
}

impl View {
    /// Which frame of an inline chain the source pane shows.
    pub(crate) fn frame_of(&self, chain: &[SourceLocation]) -> usize {
        match (self.source.depth, self.costs(self.costed_side())) {
            (None, Some(costs)) => costs.inlining.telling_frame(chain),
            (depth, _) => chain.len().saturating_sub(depth.unwrap_or(0) + 1),
        }
    }

    /// The one line to name for an instruction: that which the source pane would show.
    pub(crate) fn source_of(&self, side: Side, at: InstructionRef) -> Option<SourceLocation> {
        let chain = self.sources(side, at);
        chain.get(self.frame_of(&chain)).cloned()
    }

    /// The line of the source pane's file that an instruction comes from, if any does.
    pub(crate) fn line_in_source_pane(&self, side: Side, at: InstructionRef) -> Option<u32> {
        let (chain, file) = (self.sources(side, at), self.source.file.as_ref()?);
        let shown = self.frame_of(&chain);
        let in_file = (0..chain.len()).filter(|&frame| chain[frame].file == *file);
        Some(chain[in_file.min_by_key(|frame| frame.abs_diff(shown))?].line)
    }

    /// The line that the source pane's cursor is on, unless that only stayed behind.
    pub(crate) fn current_line(&self) -> Option<u32> {
        let is_current = self.in_source || !self.source.chain.is_empty();
        if is_current { Some(self.source.viewport.cursor as u32 + 1) } else { None }
    }

    /// What the lines of the source pane's file cost.
    pub(crate) fn source_costs(&self) -> Option<&BTreeMap<u32, LineWork>> {
        self.costs(self.costed_side())?.files.get(self.source.file.as_ref()?)
    }
}
