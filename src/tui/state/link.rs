//! Keeps the panes together: what belongs with the cursor, and what faces each row.

use super::{Pane, Side, View, Viewport};
use crate::align::Fate;
use crate::isa::{Language, SourceLocation};
use crate::render::{InstructionRef, links};

/// How far from a row without a counterpart the other pane looks for one to stay near.
const REACH: usize = 64;

impl View {
    /// Whether a pane shows only what faces the rows of the other.
    pub(crate) fn follows(&self, side: Side) -> bool {
        self.is_facing && side != self.side
    }

    /// The instruction of the other language that faces an item of the active pane.
    pub(crate) fn facing(&self, index: usize) -> Option<InstructionRef> {
        let (alignment, (at, nth)) =
            (self.alignment.get()?, self.active()?.listing().repeated(index)?);
        if self.side == Side::Right {
            return links::counterparts(alignment, Language::Sass, at).first().copied();
        }
        match links::fate(alignment, at) {
            Fate::Became(sass) => Some(InstructionRef::main(*sass.get(nth)? as usize)),
            _ => None,
        }
    }

    /// Finds what belongs with the focused cursor, and scrolls the other panes to it.
    pub(crate) fn link(&mut self) {
        if self.in_source {
            return self.link_to_source();
        }
        let Some(pane) = self.active() else { return };
        let (side, at, viewport) = (self.side, pane.instruction(), pane.viewport);
        let (mut own, mut others) = (Vec::new(), Vec::new());
        if let Some((alignment, at)) = self.alignment.get().zip(at) {
            others = links::counterparts(alignment, pane.listing().language(), at);
            if side == Side::Right
                && let Some(&ptx) = others.first()
            {
                own = links::counterparts(alignment, Language::Ptx, ptx);
            }
        }
        if let Some(pane) = self.pane_mut(side) {
            pane.relate(own);
        }
        if let Some(other) = self.pane_mut(side.other()) {
            other.relate(others);
            if other.code.differences.is_some() {
                other.viewport = Viewport { height: other.viewport.height, ..viewport };
                other.related = vec![viewport.cursor];
            } else if other.is_on_related() {
                other.viewport.place(other.viewport.cursor, viewport.level());
            } else if let Some(&first) = other.related.first() {
                other.viewport.place(first, viewport.level());
            }
        }
        self.put_follower_on_facing_row();
        self.scroll_past_blank_rows();
        self.show_source_of(at);
    }

    /// So that crossing, and crossing back, stays on the same pair of instructions.
    fn put_follower_on_facing_row(&mut self) {
        if !self.is_facing {
            return;
        }
        let (Some(leader), Some(follower)) = (self.active(), self.pane(self.side.other())) else {
            return;
        };
        let (cursor, level) = (leader.viewport.cursor, leader.viewport.level());
        let is_folded_ptx = self.facing(cursor).is_none() && !follower.related.is_empty();
        if is_folded_ptx && !self.in_source {
            return;
        }
        let below = cursor..leader.rows().min(cursor + REACH);
        let mut nearest = below.chain((cursor.saturating_sub(REACH)..cursor).rev());
        let of_fold = leader.folded_at_cursor().and_then(|_| {
            let (first, language) = (leader.instruction_near_cursor().ok()?, self.side.language());
            links::counterparts(self.alignment.get()?, language, first).first().copied()
        });
        let Some(at) = of_fold.or_else(|| nearest.find_map(|index| self.facing(index))) else {
            return;
        };
        let mut index = follower.listing().index_of(at);
        if let (Side::Right, Some(alignment), Some(own)) =
            (self.side, self.alignment.get(), leader.instruction())
            && let Fate::Became(sass) = links::fate(alignment, at)
            && follower.listing().instruction(index).is_some()
        {
            index += sass.iter().position(|&each| each == own.instruction).unwrap_or(0);
        }
        if let Some(follower) = self.pane_mut(self.side.other()) {
            follower.viewport.place(index, level);
        }
    }

    /// Scrolls away the blank rows that every pane starts with.
    fn scroll_past_blank_rows(&mut self) {
        let mut blank = isize::MAX;
        for side in Side::BOTH {
            if let Some(pane) = self.pane(side)
                && !self.follows(side)
            {
                blank = blank.min(-pane.viewport.top);
            }
        }
        for pane in self.panes.iter_mut().flatten() {
            pane.viewport.top += blank.max(0);
        }
    }

    fn show_source_of(&mut self, at: Option<InstructionRef>) {
        // A prologue has no source, and the pane should not spring open after it.
        if self.source.file.is_none()
            && let Some(first) = self.first_source().cloned()
        {
            self.source.follow(vec![first], 0);
        }
        let mut chain = at.map_or(Vec::new(), |at| self.sources(self.side, at).to_vec());
        // The first instruction has the kernel's heading, which in a library only calls the body.
        if at == Some(InstructionRef::main(0))
            && chain.len() < 2
            && let Some(line) = self.line_of_main_loop().cloned()
            && chain.first().is_none_or(|heading| heading.file != line.file)
        {
            self.source.follow(vec![line], 0);
            chain.clear();
        }
        let frame = self.frame_of(&chain);
        self.source.follow(chain, frame);
    }

    fn line_of_main_loop(&self) -> Option<&SourceLocation> {
        let main_loop = self.pane(self.costed_side())?.regions()?.main_loop?;
        self.costs(self.costed_side())?.regions[main_loop].source.as_ref()
    }

    fn first_source(&self) -> Option<&SourceLocation> {
        self.panes.iter().flatten().find_map(|pane| pane.listing().main().sources.first())
    }

    /// The instructions of a pane that come from a line, or from what is inlined into it.
    pub(crate) fn instructions_from(
        &self,
        side: Side,
        line: &SourceLocation,
    ) -> Vec<InstructionRef> {
        if side == self.costed_side()
            && let Some(costs) = self.costs(side)
        {
            let all = costs.line(line).into_iter().flat_map(|work| &work.cost.instructions);
            return all.map(|&index| InstructionRef::main(index)).collect();
        }
        let is_it = |each: &SourceLocation| each.line == line.line && each.file == line.file;
        let all = self.pane(side).into_iter().flat_map(|pane| pane.instructions());
        all.filter(|&at| self.sources(side, at).iter().any(is_it)).collect()
    }

    /// Where in a pane most of a line's work is. The SASS tells what its PTX costs.
    pub(crate) fn bulk_of(&self, side: Side, line: &SourceLocation) -> Option<InstructionRef> {
        let bulk = |side| Some(InstructionRef::main(self.costs(side)?.line(line)?.cost.bulk));
        if let (Side::Left, Some(alignment), Some(sass)) =
            (side, self.alignment.get(), bulk(Side::Right))
            && let Some(&ptx) = links::counterparts(alignment, Language::Sass, sass).first()
        {
            return Some(ptx);
        }
        bulk(side).or_else(|| self.instructions_from(side, line).first().copied())
    }

    fn link_to_source(&mut self) {
        let Some(here) = self.source.location() else { return };
        let has_moved = self.source.linked.as_ref() != Some(&here);
        self.source.has_stepped &= !has_moved;
        for side in Side::BOTH {
            // A pane that follows takes the colours of its rows from the other.
            let (mut related, mut bulk) = (Vec::new(), None);
            if !self.follows(side) {
                (related, bulk) = (self.instructions_from(side, &here), self.bulk_of(side, &here));
            }
            let Some(pane) = self.pane_mut(side) else { continue };
            pane.relate(related);
            if let Some(bulk) = bulk
                && (has_moved || !pane.is_on_related())
            {
                pane.viewport.recentre(pane.listing().index_of(bulk));
            }
        }
        // `<` and `>` go on from this line, along the chain of its work.
        let at = self.active().filter(|pane| pane.is_on_related()).and_then(Pane::instruction);
        let chain = at.map_or(Vec::new(), |at| self.sources(self.side, at).to_vec());
        if chain.get(self.source.frame) != Some(&here) {
            self.source.frame = chain.iter().position(|frame| *frame == here).unwrap_or(0);
        }
        (self.source.chain, self.source.linked) = (chain, Some(here));
        self.put_follower_on_facing_row();
    }
}
