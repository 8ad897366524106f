//! Holds learned disassembly against nvdisasm, on any binary.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::Code;
use crate::cancel::Cancel;
use crate::learned::{WORD_BYTES, listings_agree};
use crate::workspace::{Batch, Loader};

/// The bytes of code in one run of nvdisasm.
const RUN_BYTES: usize = 4 << 20;

/// Counts are of instructions in distinct functions.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Printed from what was learned, and equal to nvdisasm's listing.
    pub equal: usize,
    /// Left to nvdisasm, as in functions with relocations.
    pub left_to_nvdisasm: usize,
    /// Refused by nvdisasm, and not printed by us either.
    pub refused: usize,
    /// For each function that differs, our first different line and nvdisasm's.
    pub differences: Vec<(String, String)>,
}

/// Learns from all of a binary with an empty cache, and compares one in `stride` of its functions.
pub fn compare_disassembly(input: &Path, stride: usize) -> Comparison {
    let (workspace, cancel) = (super::open(input, None), Cancel::default());
    let (catalog, loader) = (workspace.scanner().catalog(&cancel).0, workspace.loader());
    let pairs: Vec<_> = catalog.entries().map(|(id, _)| catalog.join(None, Some(id))).collect();
    let batch = Batch::new(&workspace, &catalog, &pairs, &cancel).always_learning();
    batch.run(|_| (), |_, ()| Ok(())).expect("nothing cancels it");

    let (mut comparison, mut seen) = (Comparison::default(), FxHashSet::default());
    let mut open_runs: FxHashMap<_, (usize, Vec<Code>)> = FxHashMap::default();
    let mut full_runs = Vec::new();
    for (_, entry) in catalog.entries() {
        let Some(code) = loader.code(entry).expect("a sound cubin") else { continue };
        if !seen.insert(code.listing_key()) || !seen.len().is_multiple_of(stride) {
            continue;
        }
        let run = open_runs.entry(code.platform.clone()).or_default();
        run.0 += code.bytes.len();
        run.1.push(code);
        if run.0 >= RUN_BYTES {
            full_runs.push(std::mem::take(run).1);
        }
        if full_runs.len() == rayon::current_num_threads() {
            compare_runs(loader, &std::mem::take(&mut full_runs), &mut comparison);
        }
    }
    full_runs.extend(open_runs.into_values().map(|(_, codes)| codes));
    for runs in full_runs.chunks(rayon::current_num_threads()) {
        compare_runs(loader, runs, &mut comparison);
    }
    comparison
}

fn compare_runs(loader: &Loader, runs: &[Vec<Code>], comparison: &mut Comparison) {
    let cancel = Cancel::default();
    runs.par_iter().for_each(|codes| loader.prepare_listings(codes, &cancel));
    for code in runs.iter().flatten() {
        let instructions = code.bytes.len() / WORD_BYTES;
        match loader.both_listings(code, &cancel) {
            (None, Ok(_)) => comparison.left_to_nvdisasm += instructions,
            (None, Err(_)) => comparison.refused += instructions,
            (Some(ours), Ok(theirs)) if listings_agree(&ours, &theirs) => {
                comparison.equal += instructions
            }
            (Some(ours), theirs) => {
                let theirs = theirs.unwrap_or_else(|error| error.to_string());
                let mut lines = ours.lines().zip(theirs.lines());
                let (ours, theirs) = lines.find(|(a, b)| !listings_agree(a, b)).unwrap_or_default();
                comparison.differences.push((ours.to_owned(), theirs.to_owned()));
            }
        }
    }
}
