//! Libraries, beside cuobjdump. It needs NVIDIA's tools, rg, and the libraries in the data folder.

use sasslens::bench;

use crate::harness::{compare, data, figure, median, peak_megabytes, race, shell};

const EMPTY_CACHE: &str = "rm -rf \"$XDG_CACHE_HOME/sasslens\"";

pub fn run() {
    if !data("libcurand.so").exists() {
        return figure("Skipped", "no libcurand.so in the data folder");
    }
    for library in ["libcurand.so", "libnvjpeg.so", "libcublasLt.so"] {
        if data(library).exists() {
            let (ours, peer) =
                (format!("$SASSLENS list {library}"), format!("cuobjdump -res-usage {library}"));
            race(&format!("`list` of {library}"), 5, &ours, "cuobjdump -res-usage", &peer);
        }
    }
    if data("libcublasLt.so").exists() {
        let peak = peak_megabytes("$SASSLENS list libcublasLt.so");
        figure("Peak memory of `list`, libcublasLt.so", format!("{peak} MB"));
        first_functions("libcublasLt.so");
    }

    let kernel = "_Z20generate_seed_pseudoyyP24curandStatePhilox4_32_10";
    cold_and_cached(
        "One kernel's SASS, cuRAND",
        5,
        &format!("$SASSLENS map libcurand.so -k {kernel} --arch sm_90 --align inferred"),
        (
            "cuobjdump -sass -fun -arch",
            &format!("cuobjdump -sass -fun {kernel} -arch sm_90 libcurand.so 2>&1"),
        ),
    );
    cold_and_cached(
        "`grep` over all SASS, cuRAND",
        1,
        "$SASSLENS grep MUFU.RCP --language sass libcurand.so",
        ("cuobjdump -sass | rg", "cuobjdump -sass libcurand.so | rg MUFU.RCP"),
    );
    if data("libcublas.so").exists() {
        cold_and_cached(
            "`grep` over sm_90 of cuBLAS",
            1,
            "$SASSLENS grep MUFU.RCP --language sass --arch sm_90 libcublas.so",
            (
                "cuobjdump -sass -arch | rg",
                "cuobjdump -sass -arch sm_90 libcublas.so | rg MUFU.RCP",
            ),
        );
        cold("`stats` over all of cuBLAS", "$SASSLENS stats libcublas.so");
    }
    if data("libcublasLt.so").exists() {
        let grep = "$SASSLENS grep MUFU.RCP --language sass libcublasLt.so";
        cold("`grep` over all SASS of cuBLASLt", grep);
    }
}

/// For work that would take the peer many minutes.
fn cold(task: &str, command: &str) {
    let time = median(1, || shell(&format!("{EMPTY_CACHE}; {command}")));
    figure(&format!("{task}, cold"), format!("{time:.1?}"));
}

fn cold_and_cached(task: &str, runs: usize, ours: &str, (peer_name, peer): (&str, &str)) {
    let peer = median(runs, || shell(peer));
    let cold = median(runs, || shell(&format!("{EMPTY_CACHE}; {ours}")));
    compare(&format!("{task}, cold"), cold, peer_name, peer);
    compare(&format!("{task}, cached"), median(5, || shell(ours)), peer_name, peer);
}

/// How soon the explorer's picker has something to show.
fn first_functions(library: &str) {
    let time = median(1, || bench::find_first_functions(&data(library)));
    figure(&format!("First functions of {library}"), format!("{time:.1?}"));
}
