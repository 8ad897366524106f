//! Rows of role-tagged text and the themes that colour them, for the explorer and the commands.

mod arrows;
mod beside;
mod brief;
mod colour;
mod highlight;
pub(crate) mod launch;
mod line;
pub(crate) mod links;
mod listing;
pub(crate) mod markdown;
pub(crate) mod memory;
mod numbers;
mod painter;
mod role;
mod source;
mod table;
mod theme;

pub(crate) use arrows::Arrows;
pub(crate) use beside::{Vectors, alone, beside};
pub(crate) use brief::{brief_source, brief_statement, brief_text};
pub(crate) use colour::{Background, ColourDepth, Rgb};
pub(crate) use highlight::highlight;
pub(crate) use line::Line;
pub(crate) use listing::{InstructionRef, Item, Listing, shown, shown_range};
pub(crate) use numbers::{counted, figure};
pub(crate) use painter::{Painter, wants_colour};
pub(crate) use role::{Backdrop, Mark, Role};
pub(crate) use source::{highlighted_source, plain_source};
pub(crate) use table::{Table, TableColumn};
pub(crate) use theme::Theme;
