//! From inputs to an index of functions, with PTX and SASS paired.

pub mod binary;
mod entry;
mod index;
mod names;
mod pairing;
mod selection;
pub mod text;

pub use entry::{Entry, Module, Modules, Origin};
pub use index::{Catalog, Destination, EntryId, Pair};
pub use names::{base_name, demangle, display_name, short_name};
pub use selection::{Selection, kernel_pattern};
