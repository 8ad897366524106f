//! Bytes, spans and lines.

mod span;

pub use span::Span;
