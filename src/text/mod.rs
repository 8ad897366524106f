//! Bytes, spans and lines.

mod ahead;
mod block;
mod blocks;
mod compression;
mod decoration;
mod likeness;
mod lines;
mod pipe;
mod printable;
mod source;
mod span;

pub(crate) use block::{Block, RawBlock};
pub(crate) use blocks::{MAX_LINE, map_blocks};
pub(crate) use compression::Compression;
pub(crate) use decoration::{has_styling, log_prefix, undecorate};
pub(crate) use likeness::likeness;
pub(crate) use lines::{count_line_feeds, line_around, lines, push_collapsed};
pub(crate) use pipe::utf16;
pub(crate) use printable::{printable, printable_char};
pub(crate) use source::Source;
pub(crate) use span::Span;
