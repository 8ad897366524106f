//! Inference, and the PTX parser.

use std::hint::black_box;
use std::time::Duration;

use sasslens::cancel::Cancel;
use sasslens::catalog::Selection;
use sasslens::config::Settings;
use sasslens::isa::Arch;
use sasslens::workspace::Workspace;
use sasslens::{align, ptx};

use crate::harness::{data, figure, generated, long_kernel, median, peak_megabytes, race};

pub fn run() {
    library("libcurand.so");
    library("libnvjpeg.so");
    long_kernel("longer", 1000);
    let map = "$SASSLENS map --align inferred longer.ptx longer.sass";
    let table = "ptxas -arch=sm_80 -lineinfo longer.ptx -o table.cubin && nvdisasm -gp table.cubin";
    race(
        "`map` of a kernel of 100,000 instructions",
        1,
        map,
        "ptxas -lineinfo; nvdisasm -gp",
        table,
    );
    figure("Its peak memory", format!("{} MB", peak_megabytes(map)));
    parsing();
}

/// Every kernel of the library's sm_120 code, on one core.
fn library(name: &str) {
    let settings = Settings { inputs: vec![data(name)], no_cache: true, ..Settings::default() };
    let selection = Selection { arch: Some(Arch::new(120)), ..Selection::default() };
    let (workspace, cancel) = (Workspace::new(settings, selection.clone()), Cancel::default());
    let catalog = workspace.catalog(&cancel).0;
    let pairs = catalog.pairs(&selection).into_iter().filter_map(|pair| pair.ptx.zip(pair.sass));
    let (ptx, sass): (Vec<_>, Vec<_>) = pairs.unzip();
    workspace.prefetch(&catalog, &sass, &cancel).unwrap();
    let (mut time, mut instructions) = (Duration::ZERO, 0);
    for (ptx, sass) in ptx.into_iter().zip(sass) {
        let callees = workspace.callees(&catalog, ptx, &cancel).unwrap();
        let ptx: Vec<_> = callees.into_iter().map(|(_, function)| function).collect();
        let sass = workspace.load(&catalog, sass, &cancel).unwrap();
        time += median(3, || drop(black_box(align::align(&ptx, &sass, None))));
        instructions += sass.padding_start() as u32;
    }
    let task = format!("Inference per 1,000 instructions, {name} ({instructions} in all)");
    figure(&task, format!("{:.1?}", time * 1000 / instructions));
}

fn parsing() {
    let dump = generated("curand.ptx", "cuobjdump -ptx -arch sm_90 libcurand.so");
    let text = std::fs::read_to_string(dump).unwrap();
    let module = ptx::scan(text.as_bytes());
    let time = median(9, || {
        for outline in &module.functions {
            black_box(ptx::parse(text[outline.bytes.clone()].to_owned(), 1, &module.header));
        }
    });
    let bytes: usize = module.functions.iter().map(|outline| outline.bytes.len()).sum();
    figure(
        "Parse cuRAND's PTX, one core",
        format!("{:.0} MB/s", bytes as f64 / 1e6 / time.as_secs_f64()),
    );
}
