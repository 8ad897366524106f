//! What accesses to memory cost, and the findings that follow from it.

use serde_json::{Value, json as value};

use crate::support::json;

const ACCESSES: [&str; 2] =
    ["tests/fixtures/memory/accesses.ptx", "tests/fixtures/memory/accesses.sass"];
const TRANSPOSE: [&str; 2] = ["samples/transpose.ptx", "samples/transpose.sass"];
pub(super) const KINDS: [&str; 4] =
    ["bank-conflict", "uncoalesced", "generic-access", "narrow-access"];

fn run(command: &str, inputs: [&str; 2], options: &[&str]) -> Vec<Value> {
    json(&[&[command, "--align", "inferred", "--arch", "sm_90"], &inputs[..], options].concat())
}

/// The `memory` entries of the instructions that start with a mnemonic.
fn accesses(rows: &[Value], mnemonic: &str) -> Vec<Value> {
    let named = rows.iter().filter(|row| row["text"].as_str().unwrap().contains(mnemonic));
    named.filter_map(|row| row["memory"].as_array()).flatten().cloned().collect()
}

fn figures(access: &Value) -> (f64, f64) {
    (access["transactions"].as_f64().unwrap(), access["ideal"].as_f64().unwrap())
}

fn messages<'a>(row: &'a Value, kind: &str) -> Vec<&'a str> {
    let findings = row["findings"].as_array().unwrap().iter().filter(|it| it["kind"] == kind);
    findings.map(|it| it["message"].as_str().unwrap()).collect()
}

fn check_twins(rows: &[Value]) {
    for kind in KINDS {
        for (suffix, has) in [("_has", true), ("_twin", false)] {
            let prefix = kind.replace('-', "_") + suffix;
            let named =
                rows.iter().filter(|row| row["function"].as_str().unwrap().starts_with(&prefix));
            assert!(named.clone().count() > 0, "{prefix}");
            for row in named {
                for other in KINDS {
                    let is_found = !messages(row, other).is_empty();
                    assert_eq!(is_found, has && other == kind, "{other} in {}", row["function"]);
                }
            }
        }
    }
}

#[test]
fn each_kind_has_kernels_that_show_it_and_twins_that_do_not() {
    check_twins(&run("stats", ACCESSES, &[]));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_twins_hold_on_each_architecture() {
    for arch in ["sm_80", "sm_89", "sm_100", "sm_120"] {
        check_twins(&json(&["stats", ACCESSES[0], "--arch", arch]));
    }
}

#[test]
fn the_three_transposes_are_told_apart() {
    let of = |kernel: &str, mnemonic: &str| {
        let all = accesses(&run("map", TRANSPOSE, &["-k", kernel, "--block", "32,8"]), mnemonic);
        assert_eq!(all.len(), 4);
        assert!(all.iter().all(|each| figures(each) == figures(&all[0])));
        figures(&all[0])
    };
    assert_eq!([of("naive", "LDG"), of("naive", "STG")], [(4.0, 4.0), (32.0, 4.0)]);
    assert_eq!([of("tiled", "LDS"), of("tiled", "STG")], [(32.0, 1.0), (4.0, 4.0)]);
    assert_eq!([of("padded", "LDS"), of("padded", "STS")], [(1.0, 1.0), (1.0, 1.0)]);
    let tiled = &run("stats", TRANSPOSE, &["-k", "tiled"])[0];
    assert!(messages(tiled, "bank-conflict")[0].contains("pad each row of 128 bytes by 4"));
    assert_eq!(run("stats", TRANSPOSE, &["-k", "padded"])[0]["findings"], value!([]));
}

#[test]
fn an_address_is_written_out_with_what_was_assumed() {
    let load = |options: &[&str]| {
        let rows = run("map", ACCESSES, &[&["-k", "uncoalesced_has_rows"], options].concat());
        accesses(&rows, "LDG").remove(0)
    };
    let guessed = load(&[]);
    assert_eq!(guessed["address"], "arg 0 + 4 * (threadIdx.x * arg 2 + i)");
    let aligned = "arg 0 is aligned to 128 bytes";
    assert_eq!(guessed["assumes"], value!(["a block of 256 threads", aligned, "arg 2 is 1152"]));
    let given = load(&["--block", "64", "--arg", "2=2"]);
    assert_eq!((figures(&given), &given["assumes"]), ((8.0, 4.0), &value!([aligned])));
}

#[test]
fn what_depends_on_an_argument_is_a_finding_only_once_that_is_given() {
    for (kernel, kind, bad, good) in [
        ("twin_given_pitch", "bank-conflict", "1=64", "1=65"),
        ("twin_increment", "uncoalesced", "1=8", "1=1"),
    ] {
        let stats = |options: &[&str]| {
            run("stats", ACCESSES, &[&["-k", kernel], options].concat()).remove(0)
        };
        assert_eq!(stats(&[])["unchecked"], value!([kind]));
        assert!(!messages(&stats(&["--arg", bad]), kind).is_empty());
        let clean = stats(&["--arg", good]);
        assert_eq!((&clean["findings"], &clean["unchecked"]), (&value!([]), &value!([])));
    }
}

#[test]
fn an_assumed_pitch_is_not_given_as_the_distance_between_lanes() {
    // Only one lane makes the first trip, so that request shows no pattern.
    let stats = &run("stats", ACCESSES, &["-k", "has_triangle"])[0];
    assert!(messages(stats, "uncoalesced")[0].contains("lanes are a row apart"));
}

#[test]
fn a_gather_has_no_figure() {
    let loads = accesses(&run("map", ACCESSES, &["-k", "twin_gather"]), "LDG");
    assert_eq!(loads[1]["address"], "data-dependent");
    assert!(loads[1]["transactions"].is_null() && loads[1]["ideal"].is_null());
}

#[test]
fn a_background_copy_has_two_accesses_and_the_offered_swizzle_is_the_twins() {
    let rows = run("map", ACCESSES, &["-k", "has_matrices"]);
    let copy = accesses(&rows, "LDGSTS");
    assert_eq!([&copy[0]["space"], &copy[1]["space"]], ["shared", "global"]);
    assert_eq!([figures(&copy[0]), figures(&copy[1])], [(4.0, 4.0), (16.0, 16.0)]);
    assert_eq!(figures(&accesses(&rows, "LDSM")[0]), (32.0, 4.0));
    let stats = &run("stats", ACCESSES, &["-k", "has_matrices"])[0];
    assert!(messages(stats, "bank-conflict")[0].contains("16-byte piece with row % 8"));
}

#[test]
fn a_figure_is_the_mean_over_warps_and_trips() {
    // Steps of 1 to 128 take 4, 2, 1, 1, 1, 1, 1 and 1 warps, which conflict 2, 4, 8, 8, 8, 4, 2
    // and 1 ways.
    let loads = accesses(&run("map", ACCESSES, &["-k", "has_reduction", "--block", "256"]), "LDS");
    assert_eq!(figures(&loads[0]), ((4700.0f64 / 12.0).round() / 100.0, 1.0));
}
