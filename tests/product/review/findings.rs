use std::collections::BTreeSet;

use serde_json::Value;

use super::TWINS;
use crate::support::{json, stdout};

const KINDS: [&str; 7] =
    ["spill", "local-array", "narrowed-vector", "slow-path", "cas-loop", "emulated-mma", "fp64"];

/// The kinds of memory access are left out, as they have twins of their own.
fn kinds(row: &Value) -> BTreeSet<&str> {
    let all = row["findings"].as_array().unwrap().iter().map(|each| each["kind"].as_str().unwrap());
    all.filter(|kind| !super::memory::KINDS.contains(kind)).collect()
}

/// A kernel named `KIND_has…` has that kind of finding, and one named `KIND_twin…` has none.
fn check_twins(rows: &[Value], is_native: impl Fn(&str) -> bool) {
    for kind in KINDS {
        let prefix = kind.replace('-', "_");
        for (suffix, has) in [("_has", true), ("_twin", false)] {
            let named = |row: &&Value| {
                row["function"].as_str().unwrap().starts_with(&format!("{prefix}{suffix}"))
            };
            assert!(rows.iter().any(|row| named(&row)), "{prefix}{suffix}");
            for row in rows.iter().filter(named) {
                let (name, mut found) = (row["function"].as_str().unwrap(), kinds(row));
                // Its slow path keeps an array.
                found.retain(|each| name != "slow_path_has_double_sine" || *each != "local-array");
                let mut expected = BTreeSet::new();
                if has && !is_native(name) {
                    expected.insert(kind);
                }
                assert_eq!(found, expected, "{name}");
            }
        }
    }
}

#[test]
fn each_kind_has_a_kernel_that_shows_it_and_a_twin_that_does_not() {
    let rows = json(&["stats", "--align", "inferred", TWINS[0], TWINS[1]]);
    check_twins(&rows, |_| false);
    let mixed = rows.iter().find(|row| row["function"] == "mixed").unwrap();
    assert_eq!(kinds(mixed), BTreeSet::from(["spill", "local-array"]));
}

#[test]
fn sass_alone_shows_all_but_narrowed_vectors_and_says_so() {
    let rows = json(&["stats", TWINS[1]]);
    check_twins(&rows, |name| name == "narrowed_vector_has");
    let row = rows.iter().find(|row| row["function"] == "narrowed_vector_has").unwrap();
    assert_eq!(row["unchecked"], serde_json::json!(["narrowed-vector"]));
}

#[test]
fn findings_come_deepest_first_with_their_ptx_line() {
    let inputs = [
        "stats",
        "--align",
        "inferred",
        "samples/numeric.ptx",
        "samples/numeric.sass",
        "--arch",
        "sm_90",
    ];
    let rows = json(&inputs);
    let findings = |name: &str| {
        let row = rows.iter().find(|row| row["function"].as_str().unwrap().contains(name));
        row.unwrap()["findings"].as_array().unwrap()
    };
    let depths: Vec<_> =
        findings("power_sums").iter().map(|each| each["loop_depth"].as_u64().unwrap()).collect();
    assert!(depths.is_sorted_by(|a, b| a >= b) && depths[0] == 1 && depths.last() == Some(&0));
    let [division] = &findings("relative_error")[..] else { panic!("one finding") };
    let line = division["ptx_line"].as_u64().unwrap() as usize;
    assert!(
        super::read("samples/numeric.ptx").lines().nth(line - 1).unwrap().contains("div.rn.f32")
    );
    assert!(findings("dot_product").is_empty());
}

#[test]
fn fp8_mma_is_native_on_sm_89_and_emulated_on_sm_90() {
    let rows = json(&[
        "stats",
        "--align",
        "inferred",
        "samples/tensor.ptx",
        "samples/tensor.sass",
        "-k",
        "fp8",
    ]);
    let found: Vec<_> =
        rows.iter().map(|row| (row["arch"].as_str().unwrap(), kinds(row).len())).collect();
    assert_eq!(found, [("sm_89", 0), ("sm_90", 1)]);
}

#[test]
fn a_check_of_the_stack_limit_is_no_array() {
    let code = "IADD3 R1, R1, -0x8, RZ ;\nISETP.GE.U32.AND P0, PT, R1, R0, PT ;\nSTL [R1], R16 ;\nLDL R16, [R1] ;\n";
    let done = crate::support::sasslens()
        .args(["stats", "--json", "-"])
        .write_stdin(code)
        .output()
        .unwrap();
    let row: Value = serde_json::from_slice(&done.stdout).unwrap();
    assert_eq!(
        crate::binaries::words(row["findings"].as_array().unwrap(), &["kind"]),
        ["spill"; 2]
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_twins_hold_on_each_architecture() {
    for arch in ["sm_89", "sm_90", "sm_120"] {
        let cubin = tempfile::NamedTempFile::with_suffix(".cubin").unwrap().into_temp_path();
        let mut ptxas = std::process::Command::new("ptxas");
        ptxas.args(["-arch", arch, "-o"]).arg(&cubin).arg(crate::support::project(TWINS[0]));
        assert!(ptxas.status().unwrap().success());
        check_twins(&json(&["stats", TWINS[0], cubin.to_str().unwrap()]), |name| match name {
            "emulated_mma_has_fp8" => arch != "sm_90",
            "emulated_mma_has_int4" => arch == "sm_89",
            _ => false,
        });
    }
}

#[test]
fn a_page_on_many_functions_has_ptx_lines_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let has_ptx_lines = |options: &[&str]| {
        stdout(&[&["stats", folder.path().to_str().unwrap()], options].concat())
            .contains("PTX line")
    };
    for copy in 0..4 {
        for ending in ["ptx", "sass"] {
            let text = super::read(&format!("tests/fixtures/review/twins.{ending}"));
            let renamed = text.replace("_has", &format!("_has{copy}"));
            let renamed = renamed.replace("_twin", &format!("_twin{copy}"));
            std::fs::write(folder.path().join(format!("{copy}.{ending}")), renamed).unwrap();
        }
        assert!(copy > 0 || has_ptx_lines(&[]));
    }
    assert!(!has_ptx_lines(&[]) && has_ptx_lines(&["--all"]));
}
