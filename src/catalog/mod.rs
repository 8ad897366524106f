//! From inputs to an index of functions, with PTX and SASS paired.

mod entry;
mod index;
mod names;
pub mod text;

pub use entry::{Entry, Module, Origin};
pub use index::{Catalog, Destination, EntryId, Pair, Selection};
pub use names::demangle;
