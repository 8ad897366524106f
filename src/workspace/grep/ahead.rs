//! Disassembles neighbouring binaries together, before they are searched one by one.
//!
//! nvdisasm is slow to start, and a JIT cache has a file for each kernel. The libraries of a wheel
//! may also be worth learning from only when they are taken together.

use anyhow::Result;

use super::Search;
use crate::catalog::Catalog;
use crate::isa::Language;
use crate::workspace::{Batch, Content, Input};

/// Each of them may hold a file open.
const MOST_INPUTS: usize = 256;
const MOST_BYTES: u64 = 256 << 20;
/// A larger binary gains nothing from others, and would be read twice.
const LARGEST_BINARY: u64 = 64 << 20;

fn size_as_neighbour(input: &Result<Input>) -> Option<u64> {
    match input.as_ref().ok().map(|input| &input.content) {
        Some(Content::Binary(blob)) if blob.size() <= LARGEST_BINARY => Some(blob.size()),
        Some(content) if !content.is_small() => None,
        _ => Some(0),
    }
}

/// The next inputs, up to and with the first that is large or a pipe.
pub(super) fn neighbours(inputs: &mut impl Iterator<Item = Result<Input>>) -> Vec<Result<Input>> {
    let (mut taken, mut bytes) = (Vec::new(), 0);
    for input in inputs.take(MOST_INPUTS) {
        bytes += size_as_neighbour(&input).unwrap_or(MOST_BYTES);
        taken.push(input);
        if bytes >= MOST_BYTES {
            break;
        }
    }
    taken
}

impl Search<'_> {
    /// What goes wrong is left for the search of each file to report.
    pub(super) fn disassemble_ahead(&self, neighbours: &[Result<Input>]) {
        let mut binaries = Vec::new();
        for input in neighbours.iter().filter(|input| size_as_neighbour(input) > Some(0)) {
            binaries.extend(input);
        }
        if binaries.len() < 2 || self.request.inline_asm {
            return;
        }
        let mut catalog = Catalog::default();
        for input in binaries {
            _ = self.add_functions(input, &mut catalog);
        }
        self.disassemble(&catalog);
    }

    /// Has the listings of all that will be searched in a catalogue made ready.
    pub(super) fn disassemble(&self, catalog: &Catalog) {
        let mut ids = Vec::new();
        for (id, entry) in catalog.entries() {
            if entry.language == Language::Sass && self.takes(entry) {
                ids.push(id);
            }
        }
        _ = Batch::prefetch(self.workspace, catalog, &ids, self.cancel);
    }
}
