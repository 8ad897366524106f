//! Bytes, spans and lines.

mod printable;
mod source;
mod span;

pub use printable::{printable, printable_char};
pub use source::Source;
pub use span::Span;
