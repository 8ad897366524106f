//! Comparing two builds.

use std::fmt::Write;

use crate::harness::{curand_dump, data, figure, generated, median, peak_megabytes, race, shell};

const STRIP: &str = r"sed -E 's,/\*[0-9a-f]{4\,}\*/,,'";

pub fn run() {
    curand_dump();
    let edit = r#"awk '/ FFMA / && ++seen % 9000 == 1 { sub(/ FFMA /, " FMUL ") } 1' curand.sass"#;
    generated("curand-edited.sass", edit);
    let ours = "$SASSLENS diff curand.sass curand-edited.sass";
    let peer = format!("diff <({STRIP} curand.sass) <({STRIP} curand-edited.sass)");
    race("Two 200 MB dumps, a few kernels changed", 3, ours, "diff <(sed) <(sed)", &peer);
    figure("Its peak memory", format!("{} MB", peak_megabytes(ours)));

    let same = median(3, || shell("$SASSLENS diff --no-cache libcurand.so libcurand.so"));
    figure("cuRAND against itself, from the binary", format!("{same:.1?}"));

    for seed in [1, 2] {
        std::fs::write(data(&format!("random-{seed}.sass")), random_kernel(seed)).unwrap();
    }
    let ours = "$SASSLENS diff random-1.sass random-2.sass";
    let peer = format!("diff <({STRIP} random-1.sass) <({STRIP} random-2.sass)");
    race("Two unrelated kernels of 50,000 instructions", 3, ours, "diff <(sed) <(sed)", &peer);
}

/// Instructions of cuRAND drawn at random: the worst case for lining two kernels up.
fn random_kernel(seed: u64) -> String {
    let dump = std::fs::read_to_string(curand_dump()).unwrap();
    let statements = dump.lines().filter_map(|line| line.split_once("*/ ")?.1.split_once(';'));
    // A jump out of the kernel would say that its listing is cut.
    let jumps = regex::Regex::new(r"\b(BRA|BRX|BSSY|CALL|RET|EXIT)\b").unwrap();
    let statements = statements.map(|(statement, _)| statement.trim());
    let pool: Vec<_> = statements.filter(|it| !jumps.is_match(it)).take(200_000).collect();
    let mut text = "\tcode for sm_86\n\t\tFunction : kernel\n".to_owned();
    for index in 0..50_000_u64 {
        let drawn = xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), seed);
        writeln!(text, "/*{:04x}*/ {} ;", index * 16, pool[drawn as usize % pool.len()]).unwrap();
    }
    let end = 50_000 * 16;
    writeln!(text, "/*{end:04x}*/ EXIT ;\n/*{0:04x}*/ BRA {0:#x} ;\n\t\t..........", end + 16)
        .unwrap();
    text
}
