//! PTX beside SASS as running text, in the order of the SASS.

use super::brief::without_long_vectors;
use super::links::{self, Band};
use super::{Arrows, Line, Listing, Role, figure};
use crate::align::Alignment;
use crate::isa::{Language, help};
use crate::review::overlay::Heat;

/// The PTX column is no wider than this; a longer row pushes the SASS aside.
const WIDEST_PTX: usize = 80;
/// The rule between the columns, with a blank on each side.
const RULE_WIDTH: usize = 3;
const WRAP_INDENT: usize = 8;

/// Whether the 128 accumulators of a `wgmma` are all named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vectors {
    Whole,
    Shortened,
}

/// The rows of one language alone.
pub(crate) fn alone(listing: &Listing, heat: Option<&Heat>, vectors: Vectors) -> Vec<Line> {
    let arrows = Arrows::of(listing);
    let line = |index| {
        let margin = measurement(listing, index, heat).then(&arrows.gutter(index, None));
        margin.then(&row(listing, index, None, None, vectors))
    };
    (0..listing.items().len()).map(line).collect()
}

/// The overlay's first column, if there is an overlay.
fn measurement(listing: &Listing, index: usize, heat: Option<&Heat>) -> Line {
    let Some(heat) = heat else { return Line::default() };
    let value = listing
        .instruction(index)
        .and_then(|at| heat.of(listing.language(), at.function as usize).get(at.index(), 0));
    Line::of(Role::Accent, format!("{:>5} ", value.map(figure).unwrap_or_default()))
}

/// A number, a band, the code and a note.
fn row(
    listing: &Listing,
    index: usize,
    alignment: Option<&Alignment>,
    mut note: Option<String>,
    vectors: Vectors,
) -> Line {
    let mut line = Line::of(Role::Faint, listing.number(index)).with(Role::Plain, ' ');
    if let Some(alignment) = alignment {
        line.append(&Band::cell(band_of(listing, index, alignment), false));
    }
    let mut code = listing.abridge(index, listing.code(index));
    if vectors == Vectors::Shortened {
        code = without_long_vectors(code);
    }
    let line = line.with(Role::Plain, ' ').then(&code);
    if listing.language() == Language::Sass
        && let Some(at) = listing.instruction(index)
    {
        let (function, instruction) = listing.get(at);
        note = help::note(function, instruction, alignment.map(|alignment| &*alignment.ptx[0]));
    }
    match note {
        Some(note) => line.with(Role::Comment, format!("  // {note}")),
        None => line,
    }
}

fn band_of(listing: &Listing, index: usize, alignment: &Alignment) -> Option<Band> {
    Band::of(alignment, listing.language(), listing.instruction(index)?)
}

/// Each SASS row, with its PTX beside it wherever that changes. PTX that has no SASS stands alone,
/// before the next row that has. With a `width`, longer rows are wrapped.
pub(crate) fn beside(
    ptx: &Listing,
    sass: &Listing,
    alignment: &Alignment,
    heat: Option<&Heat>,
    width: Option<usize>,
    vectors: Vectors,
) -> Vec<Line> {
    // For each item of the PTX: its row, and whether it has no SASS and is yet to be printed.
    let (mut ptx_rows, mut is_pending) = (Vec::new(), Vec::new());
    for index in 0..ptx.items().len() {
        let fate =
            ptx.instruction(index).and_then(|at| links::fate_note(alignment, sass.main(), at));
        ptx_rows.push(row(ptx, index, Some(alignment), fate, vectors));
        is_pending.push(band_of(ptx, index, alignment).is_none());
    }
    let widest =
        width.map_or(WIDEST_PTX, |width| WIDEST_PTX.min(width.saturating_sub(RULE_WIDTH) / 2));
    let left_width = ptx_rows.iter().map(Line::width).max().unwrap_or(0).min(widest);
    let mut out = TwoColumns { lines: Vec::new(), left_width, wrap_at: width };
    let (arrows, mut previous) = (Arrows::of(sass), None);
    for index in 0..sass.items().len() {
        let (band, value) = (band_of(sass, index, alignment), measurement(sass, index, heat));
        let linked = band.map(|band| ptx.index_of(band.ptx));
        let mut left = Line::default();
        if let Some(linked) = linked {
            let pending = is_pending[..linked].iter().rev().take_while(|&&it| it).count();
            for row in linked - pending..linked {
                is_pending[row] = false;
                out.push(&ptx_rows[row], &Line::blank(value.width()).then(&arrows.between(index)));
            }
            left = if previous == Some(linked) {
                Line::blank(ptx.number(linked).len() + 1).then(&Band::cell(band, false))
            } else {
                ptx_rows[linked].clone()
            };
        }
        previous = linked;
        let margin = value.then(&arrows.gutter(index, None));
        out.push(&left, &margin.then(&row(sass, index, Some(alignment), None, vectors)));
    }
    for (row, is_pending) in ptx_rows.iter().zip(is_pending) {
        if is_pending {
            out.push(row, &Line::default());
        }
    }
    out.lines
}

/// Pairs of rows with a rule between them.
struct TwoColumns {
    lines: Vec<Line>,
    left_width: usize,
    /// The terminal's width. Nothing is wrapped in a pipe.
    wrap_at: Option<usize>,
}

impl TwoColumns {
    fn push(&mut self, left: &Line, right: &Line) {
        let right_width = self.wrap_at.unwrap_or(0).saturating_sub(self.left_width + RULE_WIDTH);
        let (lefts, rights) =
            (self.wrapped(left, self.left_width), self.wrapped(right, right_width));
        for part in 0..lefts.len().max(rights.len()) {
            let mut line = lefts.get(part).cloned().unwrap_or_default();
            line.pad(self.left_width);
            line.push(Role::Rule, " │ ");
            if let Some(right) = rights.get(part) {
                line.append(right);
            }
            self.lines.push(line);
        }
    }

    fn wrapped(&self, line: &Line, width: usize) -> Vec<Line> {
        if self.wrap_at.is_some() && line.width() > width {
            return line.hang(width, WRAP_INDENT);
        }
        vec![line.clone()]
    }
}
