//! Whole outputs on the samples, so that a change to any of them is seen and is made on purpose.
//!
//! No tool is run. After a wanted change, `INSTA_UPDATE=always cargo test snapshots` rewrites the
//! files in `tests/product/snapshots/`; read their diff before committing it.

use crate::support::sasslens;

/// Compares what a command prints, and its exit status, with the snapshot of that name.
fn check(name: &str, command: &str) {
    let done = sasslens().args(shlex::split(command).unwrap()).output().unwrap();
    let [printed, errors] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
    let status = done.status.code().unwrap();
    assert_snapshot(name, &format!("$ sasslens {command}\n{printed}{errors}exit {status}"));
}

pub fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}

const BASICS: &str = "samples/basics.ptx samples/basics.sass --arch sm_90 --align inferred";

#[test]
fn list() {
    check("list", "list samples tests/fixtures/binaries/libboth.a");
}

#[test]
fn map() {
    check("map", &format!("map {BASICS}"));
    check(
        "map_json",
        "map samples/numeric.ptx samples/numeric.sass --arch sm_90 --align inferred -k dot_product --json",
    );
}

#[test]
fn show() {
    check("show", &format!("show {BASICS}"));
    check("show_sass_alone", "show samples/control.sass --arch sm_89 -k interpret");
}

#[test]
fn stats() {
    check("stats", "stats samples/numeric.sass samples/control.sass --arch sm_90");
    check("stats_json", "stats samples/numeric.sass --arch sm_90 -k power_sums --json");
}

#[test]
fn parts_lines_and_markdown() {
    let sums = "samples/numeric.ptx samples/numeric.sass --arch sm_90 --align inferred";
    check("show_loop_markdown", &format!("show {BASICS} --loop main --markdown"));
    check("stats_by_line", &format!("stats {sums} --by line"));
    check("stats_markdown", &format!("stats {sums} --markdown"));
}

#[test]
fn grep() {
    check("grep", "grep -C 1 STG samples/basics.sass samples/control.sass --arch sm_90");
    check("grep_by_class", "grep --class tensor samples/tensor.sass samples/tensor.ptx");
}

#[test]
fn diff() {
    let sides = |sample| {
        ["sm_89", "sm_90"]
            .map(|it| format!("tests/fixtures/samples/{sample}.{it}.gp.sass"))
            .join(" ")
    };
    check("diff", &format!("diff {}", sides("basics")));
    check("diff_summary", &format!("diff {} --summary", sides("numeric")));
    check("diff_markdown", &format!("diff {} --markdown", sides("numeric")));
}
