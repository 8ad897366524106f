//! Listing needs no tool, whatever holds the code.

use super::{failure, fixture, words, write};
use crate::support::{json, json_lines, project, sasslens};

const FACTS: [&str; 6] = ["language", "arch", "function", "instructions", "registers", "shared"];

/// `first.cu`, as `cuobjdump -res-usage -sass -ptx` describes it.
const FIRST: [&str; 6] = [
    "ptx sm_80 _Z4fillPff 8 null null",
    "ptx sm_80 _Z7reversePfid 22 null null",
    "sass sm_86 _Z7reversePfid 24 10 1024",
    "sass sm_86 _Z4fillPff 24 8 0",
    "sass sm_90a _Z7reversePfid 32 10 2048",
    "sass sm_90a _Z4fillPff 24 10 0",
];

#[test]
fn every_container_and_compression_lists_the_same() {
    for name in ["none.fatbin", "speed.fatbin", "size.fatbin", "first.o", "coff.obj", "pe.dll"] {
        assert_eq!(words(&json(&["list", &fixture(name)]), &FACTS), FIRST, "{name}");
    }
}

#[test]
fn a_binary_can_come_through_a_pipe() {
    let done = sasslens().args(["list", "--json"]).pipe_stdin(fixture("first.o")).unwrap().ok();
    let rows = json_lines(str::from_utf8(&done.unwrap().stdout).unwrap());
    assert_eq!(words(&rows, &FACTS), FIRST);
}

#[test]
fn equal_names_stay_apart_by_module() {
    let fills = |name| {
        let rows = json(&["list", &fixture(name), "-k", "fill", "--arch", "sm_90"]);
        words(&rows, &["module", "language", "instructions"])
    };
    assert_eq!(fills("libboth.so"), ["#1 ptx 8", "#1 sass 24", "#2 ptx 11", "#2 sass 24"]);
    assert_eq!(fills("libboth.a")[1..3], ["first.o sass 24", "second.o ptx 11"]);
}

#[test]
fn a_device_linked_program_shows_its_final_code_once_with_its_ptx() {
    for name in ["relocatable.o", "linked.o"] {
        let mut rows = words(&json(&["list", &fixture(name)]), &["language", "demangled"]);
        rows.sort();
        let (cube, fill) = ("cube(float)", "fill(float*, float)");
        let expected = [("ptx", cube), ("ptx", fill), ("sass", cube), ("sass", fill)];
        assert_eq!(rows, expected.map(|(language, name)| format!("{language} {name}")), "{name}");
    }
}

#[test]
fn code_held_as_plain_data_is_found() {
    let read = |path| std::fs::read(project(path)).unwrap();
    // Enough to put the PTX astride two of the windows that are searched.
    let filler = vec![0; (1 << 20) - 200];
    let data = [
        filler,
        read("samples/basics.ptx"),
        vec![0, 1, 2],
        read("tests/fixtures/binaries/size.fatbin"),
        read("tests/fixtures/samples/tensor.sm_90.cubin"),
        vec![7; 99],
    ];
    let folder = tempfile::tempdir().unwrap();
    let rows = json(&["list", &write(&folder, "program", data.concat())]);
    let alone = [
        "samples/basics.ptx",
        &fixture("size.fatbin"),
        "tests/fixtures/samples/tensor.sm_90.cubin",
    ];
    let expected: Vec<_> = alone.iter().flat_map(|path| json(&["list", path])).collect();
    assert_eq!(words(&rows, &FACTS), words(&expected, &FACTS));
}

#[test]
fn a_cubin_shows_its_copy_of_the_ptx_only_when_there_is_no_other() {
    let cubin = "tests/fixtures/samples/basics.sm_90.cubin";
    let listed =
        |inputs: &[&str]| words(&json(&[&["list"], inputs].concat()), &["language", "file"]);
    assert_eq!(listed(&[cubin]), [format!("ptx {cubin}"), format!("sass {cubin}")]);
    assert_eq!(
        listed(&[cubin, "samples/basics.ptx"]),
        [format!("sass {cubin}"), "ptx samples/basics.ptx".into()]
    );
}

#[test]
fn intermediate_code_and_missing_architectures_are_named() {
    let (_, error) = failure(sasslens().args(["list", &fixture("lto.fatbin")]));
    assert!(error.contains("lto.fatbin: it holds only intermediate code"), "{error}");
    let (_, error) = failure(sasslens().args(["list", &fixture("first.o"), "--arch", "sm_75"]));
    assert!(error.contains("nothing for sm_75, only for sm_80, sm_86, sm_90a"), "{error}");
}
