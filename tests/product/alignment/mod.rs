//! Alignment of the samples, beside the compiler's own line tables.

mod scoring;

use serde_json::Value;

use crate::binaries::write;
use crate::support::{json, project, sasslens, stdout};

const SAMPLES: [&str; 4] = ["basics", "control", "numeric", "tensor"];

fn ptx(sample: &str) -> String {
    format!("samples/{sample}.ptx")
}

fn with_table(sample: &str, arch: &str) -> String {
    format!("tests/fixtures/samples/{sample}.{arch}.gp.sass")
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

fn opcode(row: &Value) -> &str {
    row["text"].as_str().unwrap().split(' ').find(|word| !word.starts_with('@')).unwrap()
}

fn percent<T>(rows: &[T], holds: impl Fn(&T) -> bool) -> usize {
    100 * rows.iter().filter(|row| holds(row)).count() / rows.len()
}

#[test]
fn inference_holds_its_floors() {
    let cases =
        SAMPLES.iter().flat_map(|sample| ["sm_89", "sm_90", "sm_120"].map(|arch| (sample, arch)));
    let scores: Vec<_> = cases
        .map(|(sample, arch)| {
            scoring::score(&project(&ptx(sample)), &project(&with_table(sample, arch)))
        })
        .collect();
    assert!(scores.iter().all(|score| score.right >= 80.0), "{scores:#?}");
    let mean = scoring::mean(&scores);
    assert!(mean.right >= 95.0 && mean.sure_and_right >= 96.5 && mean.sure >= 75.0, "{mean:?}");
}

#[test]
fn a_table_is_used_and_data_flow_corrects_its_spills() {
    let rows = json(&["map", "-k", "power_sums", &ptx("numeric"), &with_table("numeric", "sm_89")]);
    let (spills, rest): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| opcode(row).starts_with("STL"));
    assert!(
        spills
            .iter()
            .any(|row| row["method"] == "inferred" && row["ptx_line"] != row["compiler_line"])
    );
    for row in rest.iter().filter(|row| opcode(row).starts_with(['F', 'D'])) {
        assert_eq!(
            (&row["method"], &row["ptx_line"]),
            (&"line-table".into(), &row["compiler_line"])
        );
    }
}

#[test]
fn a_stale_table_is_not_trusted() {
    let folder = tempfile::tempdir().unwrap();
    for shift in [1, 3, 40] {
        let moved = write(&folder, "basics.ptx", "\n".repeat(shift) + &read(&ptx("basics")));
        let rows = json(&["map", &moved, &with_table("basics", "sm_89")]);
        assert!(rows.iter().all(|row| row["method"] != "line-table"), "moved by {shift}");
        let store = rows.iter().find(|row| opcode(row).starts_with("STG")).unwrap();
        assert!(store["ptx"].as_str().unwrap().starts_with("st.global"));
    }
}

#[test]
fn unrelated_kernels_are_a_mismatch() {
    let folder = tempfile::tempdir().unwrap();
    let mandelbrot = read(&ptx("basics"));
    for sample in &SAMPLES[1..] {
        let sass = with_table(sample, "sm_90");
        for function in json(&["list", &sass]) {
            let name = function["function"].as_str().unwrap();
            let own = json(&["list", &ptx("basics")])[0]["function"].as_str().unwrap().to_owned();
            let renamed = write(&folder, "renamed.ptx", mandelbrot.replace(&own, name));
            let arguments = ["--align", "inferred", "-k", name, &renamed, &sass];
            let rows = json(&[&["map"], &arguments[..]].concat());
            assert!(percent(&rows, |row| row["sure"] == true) < 10, "{name}");
            assert!(
                stdout(&[&["show"], &arguments[..]].concat()).contains("do not seem to match"),
                "{name}"
            );
        }
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let run = |threads: &str| {
        let arguments = ["map", "--json", "--align", "inferred", "samples"];
        sasslens().args(arguments).env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    };
    let first = run("1");
    assert!(!first.is_empty() && first == run("4"));
}

#[test]
fn a_listing_without_addresses_is_aligned_alike() {
    let folder = tempfile::tempdir().unwrap();
    let listed = with_table("basics", "sm_89");
    let addresses = regex::Regex::new(r"/\*[0-9a-f]{4}\*/").unwrap();
    let bare = write(&folder, "bare.sass", &*addresses.replace_all(&read(&listed), ""));
    let lines = |sass: &str| -> Vec<_> {
        let rows = json(&["map", "--align", "inferred", &ptx("basics"), sass]);
        rows.iter().map(|row| row["ptx_line"].as_u64()).collect()
    };
    assert_eq!(lines(&bare), lines(&listed));
}

#[test]
fn nothing_is_folded_into_a_reconvergence_mark() {
    let rows = json(&["show", "-k", "mandelbrot", &ptx("basics"), &with_table("basics", "sm_89")]);
    let hosts: Vec<_> =
        rows.iter().map(|row| &row["folded_into"]).filter(|it| it.is_u64()).collect();
    let mark = rows.iter().find(|row| row["text"].is_string() && opcode(row) == "BSSY").unwrap();
    assert!(!hosts.is_empty() && !hosts.contains(&&mark["offset"]));
}

#[test]
fn an_edit_marks_its_rows_even_under_a_line_table() {
    let (folder, sass) = (tempfile::tempdir().unwrap(), with_table("basics", "sm_90"));
    let disagreeing = |ptx: &str| {
        let rows = json(&["map", ptx, &sass]);
        let marked: Vec<_> = rows.into_iter().filter(|row| row["disagrees"] == true).collect();
        assert!(marked.iter().all(|row| row["mismatch"] == true));
        marked
    };
    assert_eq!(disagreeing(&ptx("basics")), [] as [Value; 0]);
    let edited = read(&ptx("basics")).replace("0f40800000", "0f40A00000");
    let marked = disagreeing(&write(&folder, "edited.ptx", edited));
    assert!(marked.iter().any(|row| opcode(row).starts_with("FSETP")), "{marked:?}");
}

/// Compiles a kernel of the corpus, and returns its PTX and its SASS with the line table.
fn compiled(folder: &tempfile::TempDir, source: &str, arch: &str) -> [std::path::PathBuf; 2] {
    let run = |tool: &str, arguments: &[&str]| {
        let done = std::process::Command::new(tool).args(arguments).current_dir(folder).output();
        let done = done.unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        done.stdout
    };
    let source = project(&format!("benches/alignment/tuning/{source}"));
    run("nvcc", &["-arch", arch, "-lineinfo", "-ptx", source.to_str().unwrap(), "-o", "k.ptx"]);
    run("ptxas", &["-arch", arch, "-lineinfo", "k.ptx", "-o", "k.cubin"]);
    write(folder, "k.sass", run("nvdisasm", &["-c", "-gp", "k.cubin"]));
    ["k.ptx", "k.sass"].map(|name| folder.path().join(name))
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn each_family_of_kernels_holds_its_floors() {
    for (source, arch, right) in [
        ("fragments.cu", "sm_86", 90.0),
        ("pipeline.cu", "sm_90a", 85.0),
        ("pipeline.cu", "sm_100a", 85.0),
        ("library_idioms.cu", "sm_90", 90.0),
        ("library_idioms.cu", "sm_120", 90.0),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let [ptx, sass] = compiled(&folder, source, arch);
        let score = scoring::score(&ptx, &sass);
        assert!(score.right >= right && score.sure >= 60.0, "{source} {arch}: {score:?}");
        let rows =
            json(&["map", "--align", "inferred", ptx.to_str().unwrap(), sass.to_str().unwrap()]);
        assert!(rows.iter().all(|row| row["mismatch"] == false), "{source} {arch}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_detour_of_a_diverged_warp_belongs_to_its_warp_wide_instruction() {
    for arch in ["sm_75", "sm_86", "sm_90", "sm_120"] {
        let folder = tempfile::tempdir().unwrap();
        let [ptx, sass] = compiled(&folder, "library_idioms.cu", arch);
        let files = [ptx.to_str().unwrap(), sass.to_str().unwrap()];
        let rows = json(&[&["map", "--align", "inferred", "-k", "warp_sums"], &files[..]].concat());
        let starts = |text: &Value, starts: &[&str]| {
            text.as_str().is_some_and(|text| starts.iter().any(|it| text.starts_with(it)))
        };
        let is_of_a_detour = |row: &&Value| starts(&row["text"], &["BRA.CONV", "BRA.DIV", "CALL"]);
        let detours: Vec<_> = rows.iter().filter(is_of_a_detour).collect();
        assert!(!detours.is_empty(), "{arch}");
        for row in detours {
            assert!(starts(&row["ptx"], &["bar.warp.sync", "shfl.sync"]), "{arch}: {row}");
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn functions_that_only_a_pointer_reaches_are_aligned() {
    let folder = tempfile::tempdir().unwrap();
    let [ptx, sass] = compiled(&folder, "pointers.cu", "sm_90");
    let files = [ptx.to_str().unwrap(), sass.to_str().unwrap()];
    for (kernel, constant, origin) in [("apply", "0.5", "fma"), ("areas", "3.25", "mul")] {
        let rows = json(&[&["map", "--align", "inferred", "-k", kernel], &files[..]].concat());
        let row =
            rows.iter().find(|row| row["text"].as_str().unwrap().ends_with(constant)).unwrap();
        assert!(row["ptx"].as_str().unwrap().starts_with(origin), "{row}");
        assert_eq!((&row["sure"], &row["mismatch"]), (&true.into(), &false.into()));
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_ptx_inside_a_cubin_has_source_lines() {
    let folder = tempfile::tempdir().unwrap();
    compiled(&folder, "pointers.cu", "sm_90");
    let cubin = folder.path().join("k.cubin");
    let rows = json(&["show", "-k", "apply", cubin.to_str().unwrap()]);
    let is_store = |row: &&Value| row["ptx"].as_str().is_some_and(|it| it.starts_with("st.global"));
    let store = rows.iter().find(is_store).unwrap();
    assert!(store["source"].to_string().contains("pointers.cu"), "{store}");
}

#[test]
fn no_test_is_left_on_the_line_of_an_instruction_that_makes_none() {
    let mut corrected = 0;
    for sample in SAMPLES {
        let text = read(&ptx(sample));
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let adds = |line: &Value| lines[line.as_u64().unwrap() as usize - 1].starts_with("add.");
        let rows = json(&["map", &ptx(sample), &with_table(sample, "sm_89")]);
        for row in rows.iter().filter(|row| row["text"].as_str().unwrap().contains("SETP")) {
            if adds(&row["compiler_line"]) {
                corrected += 1;
                assert!(!adds(&row["ptx_line"]) || row["sure"] == false, "{row}");
            }
        }
    }
    assert!(corrected > 0);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_frame_that_ptxas_lays_out_otherwise_is_no_mismatch() {
    let folder = tempfile::tempdir().unwrap();
    let ptx = write(
        &folder,
        "k.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 out, .param .u64 at) {\n\
         .local .align 4 .b8 unused[16];\n.local .align 4 .b8 array[64];\n.reg .b64 %rd<4>;\n.reg .b32 %r<3>;\n\
         ld.param.u64 %rd0, [out];\nld.param.u64 %rd1, [at];\nmov.u64 %rd2, array;\nadd.u64 %rd3, %rd2, %rd1;\n\
         mov.u32 %r0, %tid.x;\nst.local.u32 [%rd3], %r0;\nld.local.u32 %r1, [%rd2];\nld.local.u32 %r2, [%rd2+16];\n\
         ld.local.u32 %r0, [%rd2+32];\nst.global.u32 [%rd0+128], %r0;\n\
         st.global.u32 [%rd0], %r1;\nst.global.u32 [%rd0+64], %r2;\nret;\n}\n",
    );
    let rows = json(&["map", "--arch", "sm_80", "--align", "inferred", &ptx]);
    assert!(rows.iter().any(|row| opcode(row).starts_with("LDL")));
    assert!(rows.iter().all(|row| row["mismatch"] == false), "{rows:#?}");
}
