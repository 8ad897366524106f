//! Searching and indexing large dumps.

use sasslens::bench;

use crate::harness::{curand_dump, figure, generated, median, peak_megabytes, race, shell};

/// awk's way to say which kernel a hit is in.
fn awk(pattern: &str, file: &str) -> String {
    format!("awk '/Function :/ {{ name = $3 }} /{pattern}/ {{ print name, NR, $0 }}' {file}")
}

pub fn run() {
    let dump = curand_dump();
    let file = "curand-1gb.sass";
    generated(file, "for i in 1 2 3 4 5; do cat curand.sass; done");
    shell(&format!("wc -l {file}"));

    let searches =
        [("a rare literal", "STL"), ("a common literal", "IMAD"), ("a regex", r"LDG\.E\.(64|128)")];
    for (kind, pattern) in searches {
        let (task, ours) =
            (format!("grep 1 GB for {kind}"), format!("$SASSLENS grep '{pattern}' {file}"));
        race(&task, 21, &ours, "rg -n", &format!("rg -n '{pattern}' {file}"));
        race(&task, 3, &ours, "awk", &awk(pattern, file));
    }
    race(
        "list 1 GB",
        21,
        &format!("$SASSLENS list {file}"),
        "rg -c",
        &format!("rg -c Function {file}"),
    );
    let by_class = format!("$SASSLENS grep --class local-memory {file}");
    race("grep 1 GB by class", 3, &by_class, "awk", &awk("STL|LDL", file));
    let filters =
        [("--opcode STL", "STL"), ("--opcode IMAD", "IMAD"), ("--class local-memory", "STL")];
    for (filter, literal) in filters {
        let [ours, peer] = [filter, literal].map(|it| format!("$SASSLENS grep {it} {file}"));
        race(&format!("grep 1 GB with `{filter}`"), 11, &ours, &format!("grep {literal}"), &peer);
    }
    for command in ["grep IMAD", "list"] {
        let megabytes = peak_megabytes(&format!("$SASSLENS {command} {file}"));
        figure(&format!("peak memory of `{command}` on 1 GB"), format!("{megabytes} MB"));
    }

    let small = "$PROJECT/samples/control.sass";
    race(
        "grep a small file",
        51,
        &format!("$SASSLENS grep BRA {small}"),
        "rg -n",
        &format!("rg -n BRA {small}"),
    );

    // It takes 10 GB of disk, and of memory to stay cached.
    if std::env::var_os("SASSLENS_BENCH_10GB").is_some() {
        let large = "curand-10gb.sass";
        generated(large, &format!("for i in $(seq 10); do cat {file}; done"));
        race(
            "grep 10 GB",
            3,
            &format!("$SASSLENS grep STL {large}"),
            "rg -n",
            &format!("rg -n STL {large}"),
        );
        race(
            "list 10 GB",
            3,
            &format!("$SASSLENS list {large}"),
            "rg -c",
            &format!("rg -c Function {large}"),
        );
    }

    let text = std::fs::read_to_string(dump).expect("the dump");
    let functions = text.split("Function :").skip(1).take(60).map(str::to_owned).collect();
    let parsing = bench::sass_parsing(functions);
    let rate = parsing.size as f64 / median(5, &parsing.run).as_secs_f64() / 1e6;
    figure("parse SASS with encodings, one core", format!("{rate:.1} million instructions/s"));
}
