//! Work that `benches/suite` times and that no command does alone. It is no interface for others.

mod disassembly;

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::catalog::Selection;
use crate::config::Settings;
use crate::isa::{Arch, help};
use crate::review::{self, Review};
use crate::workspace::{Batch, Found, Workspace};
use crate::{align, ptx, sass};

pub use disassembly::{Comparison, compare_disassembly};

/// Work whose input has been read already.
pub struct Workload {
    /// In instructions, unless its maker says otherwise.
    pub size: usize,
    pub run: Box<dyn Fn()>,
}

impl Workload {
    fn new<T>(size: usize, run: impl Fn() -> T + 'static) -> Self {
        Workload { size, run: Box::new(move || drop(black_box(run()))) }
    }
}

fn open(input: &Path, arch: Option<Arch>) -> Workspace {
    let settings = Settings { inputs: vec![input.into()], no_cache: true, ..Settings::default() };
    Workspace::new(settings, Selection { kernel: None, arch })
}

/// Hands `time` the inference of each kernel that a library has for an architecture.
pub fn inference(library: &Path, arch: u16, mut time: impl FnMut(Workload)) {
    let (workspace, cancel) = (open(library, Some(Arch::new(arch))), Cancel::default());
    let catalog = workspace.scanner().catalog(&cancel).0;
    let pairs = catalog.pairs(workspace.selection());
    let (ptx, sass): (Vec<_>, Vec<_>) =
        pairs.iter().filter_map(|pair| pair.ptx.zip(pair.sass)).unzip();
    Batch::prefetch(&workspace, &catalog, &sass, &cancel).expect("nothing cancels it");
    for (ptx, sass) in ptx.into_iter().zip(sass) {
        let callees = workspace.loader().callees(&catalog, ptx, &cancel).expect("the PTX");
        let ptx: Vec<_> = callees.into_iter().map(|(_, function)| function).collect();
        let sass = workspace.loader().load(&catalog, sass, &cancel).expect("the SASS");
        time(Workload::new(sass.padding_start(), move || align::align(&ptx, &sass, None)));
    }
}

/// Parses every function of a PTX module. The size is in bytes.
pub fn ptx_parsing(text: String) -> Workload {
    let module = ptx::scan(text.as_bytes());
    Workload::new(module.functions.iter().map(|outline| outline.bytes.len()).sum(), move || {
        for outline in &module.functions {
            black_box(ptx::parse(text[outline.bytes.clone()].to_owned(), 1, &module.header));
        }
    })
}

/// Parses the listings of some functions.
pub fn sass_parsing(listings: Vec<String>) -> Workload {
    let parse = move || -> usize {
        let parsed = listings.iter().map(|text| black_box(sass::parse(text.clone(), 1, None)));
        parsed.map(|function| function.instructions.len()).sum()
    };
    Workload::new(parse(), parse)
}

/// Scans a file until the first functions are known.
pub fn find_first_functions(input: &Path) {
    let cancel = Cancel::default();
    open(input, None).scanner().scan(&cancel, &mut |found| {
        if let Found::Entries(_) = found {
            cancel.cancel();
        }
    });
    assert!(cancel.is_cancelled(), "there are no functions");
}

/// What the explorer works out about a listing for sm_90 before it draws it.
pub fn analysing(listing: String) -> Workload {
    let function = Arc::new(sass::parse(listing, 1, Some(Arch::new(90))));
    Workload::new(function.instructions.len(), move || Review::of(function.clone()).prepare())
}

/// The explorer's look-ups in a listing for sm_90, by name. The instruction `at` must have four
/// register operands, and the first instruction must be a spill that waits for a scoreboard.
pub fn look_ups(listing: String, at: usize) -> Vec<(&'static str, Workload)> {
    let review = Arc::new(Review::of(sass::parse(listing, 1, Some(Arch::new(90))).into()));
    review.prepare();
    let mentions = review::mentions(review.function(), at);
    let (written, read) = (mentions[0].access, mentions[3].access);
    let look_up = |name, count: Box<dyn Fn(&Review) -> usize>| {
        let review = review.clone();
        (name, Workload::new(1, move || assert!(black_box(count(&review)) > 0)))
    };
    let explain = move |review: &Review| {
        help::explain(review.function(), &review.function().instructions[at], None).len()
    };
    let reloads =
        |review: &Review| review.spills().partners(review.function(), &review.flow().cfg, 0).len();
    let awaited = |review: &Review| review::awaited(review.function(), &review.flow().cfg, 0).len();
    vec![
        look_up("explanation", Box::new(explain)),
        look_up("definitions", Box::new(move |review| review.trace().definitions(at, read).len())),
        look_up("uses", Box::new(move |review| review.trace().uses(at, written).len())),
        look_up("a spill's reloads", Box::new(reloads)),
        look_up("what a wait is for", Box::new(awaited)),
    ]
}
