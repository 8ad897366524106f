//! The control-flow graph: a row for each block, with its edges as arrows, under a row for each
//! loop that it heads.

use super::Contents;
use crate::flow::EdgeKind;
use crate::isa::Transfer;
use crate::render::{Arrows, InstructionRef, Line, Listing, Role, counted};
use crate::review::{LoopOutline, Review};
use crate::tui::state::{App, MenuKind, MenuRow, Place, RowRef};
use crate::tui::update::{Outcome, ready};

const LANES: usize = 8;
/// Loops that nest deeper are not indented further.
const DEEPEST_INDENT: u32 = 12;
const SUCCESSORS_WIDTH: usize = 14;

pub(crate) fn list(app: &App) -> Outcome<Contents> {
    let (view, pane) = app.pane()?;
    let at = pane.instruction_near_cursor()?;
    let (here, code, analysis) = (view.here(), pane.whole.clone(), ready(&pane.analysis)?.clone());
    let make = move || {
        let review = &analysis.reviews[at.function as usize];
        Graph::new(&code.listing, at.function, review).rows(&here)
    };
    let title = "Control flow: block, start, instructions, successors";
    Ok(Contents::made_by(title, MenuKind::Graph, make))
}

struct Graph<'a> {
    listing: &'a Listing,
    /// Which of the listing's functions it is of.
    function: u32,
    review: &'a Review,
    /// The first instruction of the padding.
    padding: usize,
    /// How many blocks come before the padding.
    blocks: usize,
    /// The depth of the deepest loop, as far as it is indented.
    deepest: u32,
}

impl<'a> Graph<'a> {
    fn new(listing: &'a Listing, function: u32, review: &'a Review) -> Self {
        let padding = listing.functions[function as usize].padding_start();
        let all = &review.flow().cfg.blocks;
        let blocks = all.partition_point(|block| block.instructions.start < padding);
        let deepest = review.loops().iter().map(|outline| outline.depth).max().unwrap_or(0);
        Graph { listing, function, review, padding, blocks, deepest: deepest.min(DEEPEST_INDENT) }
    }

    fn at(&self, instruction: usize) -> InstructionRef {
        InstructionRef { function: self.function, instruction: instruction as u32 }
    }

    fn rows(&self, here: &Place) -> Vec<MenuRow> {
        let cfg = &self.review.flow().cfg;
        let mut loops_headed_by = vec![Vec::new(); cfg.blocks.len()];
        for outline in self.review.loops().iter().rev() {
            loops_headed_by[outline.header].push(outline);
        }
        // Each row's block and text, and each block's own row.
        let (mut lines, mut row_of) = (Vec::new(), Vec::new());
        for (block, loops) in loops_headed_by[..self.blocks].iter().enumerate() {
            if let Some(role) = self.review.roles().iter().find(|role| role.block == block) {
                lines.push((block, Line::of(Role::Accent, format!("warps for {role}"))));
            }
            lines.extend(loops.iter().map(|outline| (block, self.loop_line(outline))));
            row_of.push(lines.len());
            lines.push((block, self.block_line(block)));
        }
        let mut jumps = Vec::new();
        for from in 0..self.blocks {
            for edge in &cfg.blocks[from].successors {
                if edge.kind != EdgeKind::FallThrough && edge.to < self.blocks {
                    jumps.push((row_of[from], row_of[edge.to]));
                }
            }
        }
        let arrows = Arrows::new(jumps, Vec::new(), LANES);
        let mut rows = Vec::new();
        for (row, (block, line)) in lines.into_iter().enumerate() {
            let line = arrows.gutter(row, None).with(Role::Plain, ' ').then(&line);
            let row_ref = RowRef::Instruction(self.at(cfg.blocks[block].instructions.start));
            rows.push(MenuRow::Text(line, Some(Place::new(here.subject, here.side, row_ref))));
        }
        rows
    }

    /// A bar for each loop around a row.
    fn indent(&self, depth: u32) -> Line {
        let mut line = Line::default();
        for level in 0..depth.min(self.deepest) {
            line.push(Role::Band(level), "┃ ");
        }
        line
    }

    fn loop_line(&self, outline: &LoopOutline) -> Line {
        let depth = (outline.depth - 1).min(self.deepest);
        let size = counted(outline.mix.total() as usize, "instruction");
        let line = self.indent(depth).with(Role::Band(depth), format!("┏ loop of {size}: "));
        line.with(Role::Plain, &outline.mix)
    }

    fn block_line(&self, number: usize) -> Line {
        let block = &self.review.flow().cfg.blocks[number];
        let (first, last) =
            (block.instructions.start, block.instructions.end.min(self.padding) - 1);
        let mut line = self.indent(self.review.flow().loops.depth(number));
        line.push(Role::Title, &format!("#{number}"));
        line.pad(2 * self.deepest as usize + self.blocks.ilog10() as usize + 4);
        line.push(Role::Faint, &self.listing.address(self.at(first)));
        line.push(Role::Plain, &format!(" {:>4}  ", last + 1 - first));
        let successors_end = line.width() + SUCCESSORS_WIDTH;
        for edge in block.successors.iter().filter(|edge| edge.to < self.blocks) {
            let doubt = if edge.kind == EdgeKind::Guessed { "?" } else { "" };
            line.push(Role::Label, &format!("→#{}{doubt} ", edge.to));
        }
        line.pad(successors_end);
        if self.listing.get(self.at(last)).1.opcode.transfer != Transfer::None {
            line.append(&self.listing.code(self.listing.index_of(self.at(last))));
        }
        line
    }
}
