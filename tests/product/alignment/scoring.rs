//! Inferred lines beside the compiler's own. The benchmarks use it too.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

/// Copies, constants, spills, reconvergence and padding, which mostly get a neighbour's line.
const UNSCORED: &str = r"^@!U?PT |^(@\S+ )?(U?MOV|IMAD\.MOV|CS2R|R2UR|STL|LDL|BSSY|BSYNC|BREAK|BMOV|SSY|SYNC\b|PBK|BRK|WARPSYNC|DEPBAR|YIELD|NOP|HFMA2\S* R\d+, -RZ, RZ)";

/// Percentages of the scored instructions.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub right: f64,
    pub sure: f64,
    /// Of the sure ones.
    pub sure_and_right: f64,
    /// Of all instructions.
    pub scored: f64,
}

fn map(how: &str, files: [&Path; 2]) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sasslens"));
    let done =
        command.args(["map", "--json", "--no-cache", "--align", how]).args(files).output().unwrap();
    serde_json::Deserializer::from_slice(&done.stdout).into_iter().map(Result::unwrap).collect()
}

/// `sass` has a line table for `ptx`.
pub fn score(ptx: &Path, sass: &Path) -> Score {
    let (truth, inferred) = (map("auto", [ptx, sass]), map("inferred", [ptx, sass]));
    assert!(inferred.iter().all(|row| row["compiler_line"].is_null()));
    let text = |row: &Value| row["text"].as_str().unwrap().to_owned();
    let source = std::fs::read_to_string(ptx).unwrap();
    let (lines, unscored): (Vec<_>, _) = (source.lines().collect(), Regex::new(UNSCORED).unwrap());
    // Subroutines follow a kernel's last exit, and the compiler's own have no lines.
    let exits = truth.iter().filter(|row| text(row).ends_with("EXIT"));
    let ends: BTreeMap<_, _> =
        exits.map(|row| (row["function"].as_str(), row["offset"].as_u64())).collect();
    let is_scored = |row: &Value| {
        ends.get(&row["function"].as_str()).is_some_and(|end| row["offset"].as_u64() <= *end)
            && row["compiler_line"]
                .as_u64()
                .is_some_and(|line| !["{", "}"].contains(&lines[line as usize - 1].trim()))
            && !unscored.is_match(&text(row))
    };
    let pairs = truth.iter().zip(&inferred).filter(|(truth, _)| is_scored(truth));
    let rows: Vec<_> = pairs
        .map(|(truth, row)| (row["ptx_line"] == truth["compiler_line"], row["sure"] == true))
        .collect();
    assert!(!rows.is_empty(), "{sass:?} has no line table that fits");
    let count = |holds: fn(&&(bool, bool)) -> bool| rows.iter().filter(holds).count() as f64;
    Score {
        right: 100.0 * count(|it| it.0) / rows.len() as f64,
        sure: 100.0 * count(|it| it.1) / rows.len() as f64,
        sure_and_right: 100.0 * count(|it| it.0 && it.1) / count(|it| it.1).max(1.0),
        scored: 100.0 * rows.len() as f64 / truth.len() as f64,
    }
}

/// Each case weighs the same.
pub fn mean(scores: &[Score]) -> Score {
    let mean =
        |figure: fn(&Score) -> f64| scores.iter().map(figure).sum::<f64>() / scores.len() as f64;
    Score {
        right: mean(|it| it.right),
        sure: mean(|it| it.sure),
        sure_and_right: mean(|it| it.sure_and_right),
        scored: mean(|it| it.scored),
    }
}
