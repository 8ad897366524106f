use super::Entry;
use crate::isa::{Arch, Function, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(pub u32);

/// A function as people see it: SASS with its PTX, or either alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    pub ptx: Option<EntryId>,
    pub sass: Option<EntryId>,
    /// The PTX targets a newer architecture than the SASS, so it is not its source.
    pub ptx_is_newer: bool,
}

/// What `--kernel` and `--arch` ask for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub kernel: Option<regex::Regex>,
    pub arch: Option<Arch>,
}

/// Where a branch or call lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub entry: EntryId,
    /// Bytes from that function's start; `None` in PTX or where the listing has no offsets.
    pub offset: Option<u64>,
}

/// The functions found so far, in input order. Ids stay valid as it grows.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    entries: Vec<Entry>,
}

impl Catalog {
    pub fn extend(&mut self, entries: Vec<Entry>) {
        self.entries.extend(entries);
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn entry(&self, id: EntryId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    /// Each selected SASS function with its partner, and each selected PTX function that has none.
    pub fn pairs(&self, _selection: &Selection) -> Vec<Pair> {
        Vec::new()
    }

    /// The same function for every architecture, `pair` included, oldest first.
    pub fn architectures(&self, pair: Pair) -> Vec<Pair> {
        vec![pair]
    }

    /// Where `target`, named in `function` (the entry `from`), lands; `None` outside the input.
    pub fn destination(
        &self,
        _from: EntryId,
        _function: &Function,
        _target: Target,
    ) -> Option<Destination> {
        None
    }
}
