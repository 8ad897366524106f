//! From inputs to an index of functions, with PTX and SASS paired.

pub(crate) mod binary;
mod entry;
mod index;
pub(crate) mod launches;
mod location;
mod name;
mod pairing;
mod selection;
pub(crate) mod text;
mod unread;

pub(crate) use entry::{Entry, Module, Modules, Origin, PtxPurpose};
pub(crate) use index::{Catalog, Destination, EntryId, Pair};
pub(crate) use location::{FileLine, Location};
use name::may_be_contrasted;
pub(crate) use name::{
    Name, Names, base_name, contrasted, demangle, display_name, nearest_names, short_name,
    template_name,
};
pub(crate) use selection::{KernelPattern, Kernels, Selected, Selection};
pub(crate) use unread::Unread;
