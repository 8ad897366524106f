//! Libraries, beside cuobjdump. It needs NVIDIA's tools, rg, and the libraries in the data folder.

use std::time::Duration;

use sasslens::bench;

use crate::explorer::start;
use crate::harness::{BINARY, compare, data, figure, median, middle, peak_megabytes, race, shell};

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
        let time = median(1, || shell(grep));
        figure("`grep` over all SASS of cuBLASLt, cached", format!("{time:.1?}"));
        picker("libcublasLt.so");
    }
}

/// For work that would take the peer many minutes.
fn cold(task: &str, command: &str) {
    shell(EMPTY_CACHE);
    let mut peak = 0;
    let time = median(1, || peak = peak_megabytes(command));
    figure(&format!("{task}, cold"), format!("{time:.1?}, {peak} MB"));
}

fn cold_and_cached(task: &str, runs: usize, ours: &str, (peer_name, peer): (&str, &str)) {
    let peer = median(runs, || shell(peer));
    let cold = median(runs.max(3), || shell(&format!("{EMPTY_CACHE}; {ours}")));
    compare(&format!("{task}, cold"), cold, peer_name, peer);
    compare(&format!("{task}, cached"), median(5, || shell(ours)), peer_name, peer);
}

/// Types parts of names into the picker of a library that has been searched, and opens the first
/// function that each finds. Every one is of another architecture, whose forms have to be read.
fn picker(library: &str) {
    let (mut keys, mut kernels, mut functions) = (Vec::new(), Vec::new(), String::new());
    for filter in ["gemm sm_90a", "gemv sm_80", "cutlass sm_100f", "splitK sm_120", "gemm sm_100a"]
    {
        let mut terminal = start(BINARY, &[library]);
        terminal.shows("type to filter");
        while terminal.listen(Duration::from_secs(1)) {}
        let screen = terminal.screen();
        let (_, count) = screen.split_once("type to filter · ").expect("the picker's count");
        functions = count.split_whitespace().next().unwrap_or_default().to_owned();
        for (at, key) in filter.char_indices() {
            let typed = format!("› {}", &filter[..=at]);
            keys.push(median(1, || {
                assert!(terminal.press(&key.to_string()).listen(Duration::from_secs(10)));
                terminal.until("the matches", |terminal| {
                    let screen = terminal.screen();
                    screen.contains(&typed) && !screen.contains("filtering")
                });
            }));
        }
        kernels.push(median(1, || _ = terminal.press("\r").shows(" 0010 ")));
    }
    figure(&format!("Functions in the picker of {library}"), functions);
    for (task, times) in
        [("A keystroke there", keys), ("A kernel on the screen from there", kernels)]
    {
        let slowest = *times.iter().max().expect("some times");
        figure(task, format!("{:.1?}, at most {slowest:.1?}", middle(times)));
    }
}

/// How soon the explorer's picker has something to show.
fn first_functions(library: &str) {
    let time = median(1, || bench::find_first_functions(&data(library)));
    figure(&format!("First functions of {library}"), format!("{time:.1?}"));
}
