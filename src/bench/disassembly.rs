//! Holds learned disassembly against nvdisasm, on any binary.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::binary::Code;
use crate::cancel::Cancel;
use crate::catalog::{Catalog, EntryId, Selection};
use crate::config::Settings;
use crate::learned::{WORD_BYTES, listing_digest};
use crate::workspace::{Batch, Loader, Workspace};

/// The bytes of code in one run of nvdisasm.
const RUN_BYTES: usize = 8 << 20;
/// Functions are shuffled in groups of so many neighbours, which mostly share a cubin.
const NEIGHBOURS: usize = 32;

/// Counts are of instructions in distinct functions.
#[derive(Debug, Default)]
pub struct Comparison {
    pub total: usize,
    /// Printed from what was learned, and equal to nvdisasm's listing.
    pub equal: usize,
    /// Left to nvdisasm, as in functions with an instruction that it refuses.
    pub left_to_nvdisasm: usize,
    /// For each function that differs, our first different line and nvdisasm's.
    pub differences: Vec<(String, String)>,
}

/// Learns from all of a binary with an empty cache, and compares every function that it can then
/// print. They come in a shuffled order, so what `report` is told on the way is of an even sample.
///
/// The file `answers` keeps a hash of each listing by nvdisasm, which is then not asked again.
pub fn compare_disassembly(
    input: &Path,
    answers: Option<&Path>,
    report: impl Fn(&Comparison),
) -> Comparison {
    // A long comparison runs at a low priority, where a tool may wait long for a core.
    let tool_timeout = Some(Duration::from_secs(24 * 60 * 60));
    let settings =
        Settings { inputs: vec![input.into()], no_cache: true, tool_timeout, ..Default::default() };
    let (workspace, cancel) = (Workspace::new(settings, Selection::default()), Cancel::default());
    let (catalog, loader) = (workspace.scanner().catalog(&cancel).0, workspace.loader());
    let pairs: Vec<_> = catalog.entries().map(|(id, _)| catalog.join(None, Some(id))).collect();
    Batch::new(&workspace, &catalog, &pairs, &cancel).learn_everything();

    let (ids, total) = distinct_functions(&catalog, loader);
    let comparison = Comparison { total, ..Comparison::default() };
    let mut judge = Judge { loader, cancel, answers: Answers::read(answers), comparison };
    let mut open_runs: FxHashMap<_, (usize, Vec<Code>)> = FxHashMap::default();
    let mut full_runs = Vec::new();
    for id in ids {
        let code = loader.code(catalog.entry(id)).ok().flatten().expect("it was read before");
        if judge.settles_alone(&code) {
            continue;
        }
        let run = open_runs.entry(code.platform.clone()).or_default();
        run.0 += code.bytes.len();
        run.1.push(code);
        if run.0 >= RUN_BYTES {
            full_runs.push(std::mem::take(run).1);
        }
        if full_runs.len() == rayon::current_num_threads() {
            judge.ask_nvdisasm(&std::mem::take(&mut full_runs));
            report(&judge.comparison);
        }
    }
    full_runs.extend(open_runs.into_values().map(|(_, codes)| codes));
    for runs in full_runs.chunks(rayon::current_num_threads()) {
        judge.ask_nvdisasm(runs);
        report(&judge.comparison);
    }
    judge.comparison
}

/// One function for each distinct listing, shuffled, and their instructions.
fn distinct_functions(catalog: &Catalog, loader: &Loader) -> (Vec<EntryId>, usize) {
    let (mut ids, mut seen, mut instructions) = (Vec::new(), FxHashSet::default(), 0);
    for (id, entry) in catalog.entries() {
        if let Some(code) = loader.code(entry).expect("a sound cubin")
            && seen.insert(code.listing_key())
        {
            instructions += code.bytes.len() / WORD_BYTES;
            ids.push(id);
        }
    }
    let mut groups: Vec<_> = ids.chunks(NEIGHBOURS).zip(0u64..).collect();
    groups.sort_by_key(|(_, number)| xxh3_64(&number.to_le_bytes()));
    (groups.into_iter().flat_map(|(group, _)| group).copied().collect(), instructions)
}

/// The digests of nvdisasm's listings, by keys that depend on the code and on nvdisasm's version.
struct Answers {
    digests: FxHashMap<u128, u128>,
    file: Option<File>,
}

impl Answers {
    fn read(path: Option<&Path>) -> Self {
        let (mut bytes, mut digests) = (Vec::new(), FxHashMap::default());
        let open = |path| File::options().read(true).append(true).create(true).open(path);
        let mut file = path.map(|path| open(path).expect("a file for the answers"));
        if let Some(file) = &mut file {
            file.read_to_end(&mut bytes).expect("the answers");
        }
        for &[key, digest] in bytes.as_chunks().0.as_chunks().0 {
            digests.insert(u128::from_le_bytes(key), u128::from_le_bytes(digest));
        }
        Answers { digests, file }
    }

    fn add(&mut self, key: u128, digest: u128) {
        if let Some(file) = &mut self.file {
            file.write_all([key, digest].map(u128::to_le_bytes).as_flattened()).expect("room");
        }
    }
}

struct Judge<'a> {
    loader: &'a Loader,
    cancel: Cancel,
    answers: Answers,
    comparison: Comparison,
}

impl Judge<'_> {
    /// Counts a function, unless nvdisasm has to be asked about it.
    fn settles_alone(&mut self, code: &Code) -> bool {
        let instructions = code.bytes.len() / WORD_BYTES;
        let Some((key, ours)) = self.loader.learned_listing(code, &self.cancel) else {
            self.comparison.left_to_nvdisasm += instructions;
            return true;
        };
        let is_equal = self.answers.digests.get(&key) == Some(&listing_digest(&ours));
        if is_equal {
            self.comparison.equal += instructions;
        }
        is_equal
    }

    fn ask_nvdisasm(&mut self, runs: &[Vec<Code>]) {
        let (loader, cancel) = (self.loader, &self.cancel);
        runs.par_iter().for_each(|codes| loader.prepare_listings(codes, cancel));
        for code in runs.iter().flatten() {
            let (key, ours) = loader.learned_listing(code, cancel).expect("it was printed before");
            let theirs = loader.nvdisasm_listing(code, cancel).unwrap_or_else(|it| it.to_string());
            self.answers.add(key, listing_digest(&theirs));
            if listing_digest(&ours) == listing_digest(&theirs) {
                self.comparison.equal += code.bytes.len() / WORD_BYTES;
                continue;
            }
            let mut lines = ours.lines().zip(theirs.lines());
            let first = lines.find(|(a, b)| listing_digest(a) != listing_digest(b));
            let (ours, theirs) = first.unwrap_or_default();
            self.comparison.differences.push((ours.to_owned(), theirs.to_owned()));
        }
    }
}
