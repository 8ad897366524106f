//! `ptxas -v` logs and `-res-usage` files beside a listing.

use std::process::Command;

use tempfile::TempDir;

use crate::binaries::{failure, words, write};
use crate::support::{json, project, sasslens};

const FIELDS: [&str; 5] = ["function", "arch", "registers", "stack", "shared"];

fn listing(archs: &[&str]) -> String {
    let code = |arch: &&str| format!("code for {arch}\nFunction : k\n/*0000*/ EXIT ;\n");
    archs.iter().map(code).collect()
}

fn log(arch: &str, registers: u32) -> String {
    format!(
        "ptxas info    : Compiling entry function 'k' for '{arch}'\n\
         ptxas info    : Function properties for k\n    \
         8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads\n\
         ptxas info    : Used {registers} registers, used 1 barriers, 64 bytes smem\n\
         ptxas info    : Function properties for callee\n    99 bytes stack frame\n"
    )
}

fn listed(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        write(&folder, name, text);
    }
    words(&json(&["list", folder.path().to_str().unwrap()]), &FIELDS)
}

#[test]
fn a_log_gives_each_architecture_its_figures_however_it_was_saved() {
    let (code, clean) = (listing(&["sm_80", "sm_90"]), log("sm_80", 20) + &log("sm_90", 30));
    let stamped: String =
        clean.lines().map(|it| format!("2027-01-04T10:00:00.1234567Z {it}\r\n")).collect();
    let expected = ["k sm_80 20 8 64", "k sm_90 30 8 1088"];
    for text in
        [&clean, &stamped, &format!("\u{feff}[ 50%] Building\n{}", clean.replace("  ", "\t"))]
    {
        assert_eq!(listed(&[("app.sass", &code), ("build.txt", text)]), expected);
    }
    assert_eq!(listed(&[("all.txt", &(clean.clone() + &code))]), expected);

    let folder = tempfile::tempdir().unwrap();
    let (code, log) = (write(&folder, "k.sass", code), write(&folder, "k.log", clean));
    assert_eq!(words(&json(&["list", &code, &log]), &FIELDS), expected);
    sasslens().args(["stats", &log, &code, "--max", "registers=30"]).assert().success();
    assert!(failure(sasslens().args(["list", &log])).1.contains("no PTX or SASS found"));
}

#[test]
fn figures_that_may_be_another_builds_are_not_taken() {
    let (code, unknown) = (listing(&["sm_80"]), "k sm_80 null null null");
    let [twenty, thirty] = [20, 30].map(|registers| log("sm_80", registers));
    let apart = listed(&[("a/k.sass", &code), ("a/k.log", &twenty), ("b/k.sass", &code)]);
    assert_eq!(apart, ["k sm_80 20 8 64", unknown]);
    assert_eq!(listed(&[("k.sass", &code), ("a.log", &twenty), ("b.log", &thirty)]), [unknown]);
    assert_eq!(
        listed(&[("k.sass", &code), ("k.log", &twenty), ("b.log", &thirty)]),
        ["k sm_80 20 8 64"]
    );

    let other = log("sm_90", 30);
    let mixed: String =
        twenty.lines().zip(other.lines()).map(|(a, b)| format!("{a}\n{b}\n")).collect();
    assert_eq!(listed(&[("k.sass", &code), ("k.log", &mixed)]), [unknown]);

    let usage = "Resource usage:\n Function k:\n  REG:12 STACK:0 SHARED:0\n";
    assert_eq!(listed(&[("k.sass", &code), ("k.txt", usage)]), ["k sm_80 12 0 0"]);
    let of_fatbin = format!("Fatbin elf code:\narch = sm_80\n{code}");
    assert_eq!(listed(&[("k.sass", &of_fatbin), ("k.txt", usage)]), [unknown]);
}

#[test]
#[ignore = "needs nvcc and cuobjdump"]
fn real_logs_give_the_figures_of_the_binary() {
    let folder = TempDir::new().unwrap();
    let script = "nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 \
                  -Xptxas -v -fatbin \"$0\" -o k.fatbin 2>k.log && cuobjdump -sass k.fatbin >k.sass && \
                  cuobjdump -res-usage k.fatbin >k.usage";
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).arg(project("samples/numeric.cu")).current_dir(&folder);
    assert!(shell.status().unwrap().success());
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let sorted = |inputs: &[&str]| {
        let mut rows = words(&json(&[&["list"], inputs].concat()), &FIELDS);
        rows.sort();
        rows
    };
    let [binary, code, log, usage] = ["k.fatbin", "k.sass", "k.log", "k.usage"].map(path);
    for beside in [&[&*code, &log][..], &[&code, &usage], &[&code, &log, &usage]] {
        assert_eq!(sorted(beside), sorted(&[&binary]), "{beside:?}");
    }
}
