//! Agreement with NVIDIA's own tools.

use std::collections::BTreeMap;
use std::process::Command;

use object::{Object, ObjectSection};
use regex::Regex;
use serde_json::Value;

use super::{failure, fixture, words, write};
use crate::support::{json, project, sasslens};

const SAMPLES: [&str; 4] = ["basics", "control", "numeric", "tensor"];

fn tool(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(project("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

type ByInstruction = BTreeMap<(String, u64), Option<u64>>;

/// The PTX line that `nvdisasm -gp` gives each instruction of a sample.
fn nvdisasm_lines(sample: &str, arch: &str) -> ByInstruction {
    let path = project(&format!("tests/fixtures/samples/{sample}.{arch}.gp.sass"));
    let marks = Regex::new(r#"(?m)^\.text\.(\S+):|ptx_txt", line (\d+)|^\s+/\*([0-9a-f]{4})\*/"#);
    let (mut lines, mut function, mut line) = (BTreeMap::new(), String::new(), None);
    for mark in marks.unwrap().captures_iter(&std::fs::read_to_string(path).unwrap()) {
        match (mark.get(1), mark.get(2)) {
            (Some(name), _) => function = name.as_str().into(),
            (_, Some(number)) => line = number.as_str().parse().ok(),
            _ => {
                _ = lines
                    .insert((function.clone(), u64::from_str_radix(&mark[3], 16).unwrap()), line)
            }
        }
    }
    lines
}

fn compiler_lines(rows: &[Value]) -> ByInstruction {
    let key =
        |row: &Value| (row["function"].as_str().unwrap().into(), row["offset"].as_u64().unwrap());
    rows.iter().map(|row| (key(row), row["compiler_line"].as_u64())).collect()
}

fn uses(rows: &[Value], method: &str) -> bool {
    rows.iter().any(|row| row["method"] == method)
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_cubins_table_and_a_rebuild_agree_with_nvdisasm() {
    for sample in SAMPLES {
        let expected = nvdisasm_lines(sample, "sm_90");
        let own = json(&["map", &format!("tests/fixtures/samples/{sample}.sm_90.cubin")]);
        assert!(uses(&own, "line-table") && compiler_lines(&own) == expected, "{sample}");
        let (ptx, sass) = (format!("samples/{sample}.ptx"), format!("samples/{sample}.sass"));
        let rebuilt = json(&["map", &ptx, &sass, "--arch", "sm_90"]);
        assert!(uses(&rebuilt, "rebuilt") && compiler_lines(&rebuilt) == expected, "{sample}");

        // The sample listings are cuobjdump's, which prints a destination as a number.
        let code = |rows: &[Value]| {
            let mut code = words(rows, &["function", "offset", "control", "target"]);
            let plain =
                rows.iter().filter(|row| row["target"].is_null() && row["control"].is_object());
            code.extend(plain.filter_map(|row| row["text"].as_str()).map(str::to_owned));
            code.retain(|line| !line.contains("RET"));
            code
        };
        assert_eq!(code(&own), code(&rebuilt), "{sample}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_listing_that_is_not_identical_is_never_called_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let cubin = write(&folder, "other.cubin", "");
    tool("ptxas", &["-arch=sm_89", "-O1", "samples/basics.ptx", "-o", &cubin]);
    let listing = write(&folder, "flags.sass", tool("cuobjdump", &["-sass", &cubin]));
    assert!(!uses(&json(&["map", "samples/basics.ptx", &listing]), "rebuilt"));
    let told = sasslens().args(["map", "samples/basics.ptx", &listing, "--", "-O1"]).ok().unwrap();
    assert!(str::from_utf8(&told.stdout).unwrap().contains("aligned: rebuilt"));

    let original = std::fs::read_to_string(project("samples/basics.sass")).unwrap();
    for (from, to) in [("S2R R3, SR_TID.X", "S2R R3, SR_TID.Y"), ("BRA 0x210", "BRA 0x220")] {
        assert!(original.contains(from));
        let edited = write(&folder, "edited.sass", original.replacen(from, to, 1));
        assert!(!uses(
            &json(&["map", "samples/basics.ptx", &edited, "--arch", "sm_89"]),
            "rebuilt"
        ));
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_binary_is_rebuilt_with_the_options_that_it_records() {
    let folder = tempfile::tempdir().unwrap();
    let object = write(&folder, "k.fatbin", "");
    let flags = ["-arch=sm_86", "-fatbin", "-Xptxas", "-O1,-dlcm=cg", "-o", &object];
    tool("nvcc", &[&flags[..], &[&fixture("first.cu")]].concat());
    assert!(uses(&json(&["map", &object]), "rebuilt"));
    assert!(!uses(&json(&["map", &object, "--align", "inferred"]), "rebuilt"));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn relocations_keep_their_names_and_calls_their_destinations() {
    let rows = json(&["map", &fixture("relocatable.o"), "-k", "fill"]);
    let call = rows.iter().find(|row| row["text"].as_str().unwrap().starts_with("CALL")).unwrap();
    assert_eq!(call["text"], "CALL.ABS.NOINC `(_Z4cubef)");
    assert_eq!(call["target"], serde_json::json!({"function": "_Z4cubef", "offset": 0}));
    assert!(uses(&rows, "rebuilt"));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_cubins_table_is_renumbered_for_shifted_ptx_and_refused_for_changed_ptx() {
    let (folder, cubin) =
        (tempfile::tempdir().unwrap(), "tests/fixtures/samples/basics.sm_90.cubin");
    let ptx = std::fs::read_to_string(project("samples/basics.ptx")).unwrap();
    let shifted = json(&["map", cubin, &write(&folder, "a.ptx", format!("// a title\n\n{ptx}"))]);
    let plain = json(&["map", cubin, "samples/basics.ptx"]);
    assert_eq!(words(&shifted, &["ptx", "method"]), words(&plain, &["ptx", "method"]));
    assert!(uses(&shifted, "line-table"));
    let changed = write(&folder, "b.ptx", ptx.replacen("sub.f32", "add.f32", 1));
    let changed = json(&["map", cubin, &changed]);
    assert!(!uses(&changed, "line-table") && !uses(&changed, "rebuilt"));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn lone_ptx_and_named_sources_are_compiled() {
    let rows = json(&["map", "samples/basics.ptx", "--arch", "sm_120"]);
    assert_eq!(compiler_lines(&rows), nvdisasm_lines("basics", "sm_120"));

    let folder = tempfile::tempdir().unwrap();
    let source = write(&folder, "k.cu", "__global__ void k(int *p) {\n  *p = VALUE;\n}\n");
    let compile = ["map", &source, "--arch", "sm_86", "--json", "--", "-DVALUE=0x77"];
    let rows = crate::support::json_lines(&crate::support::stdout(&compile));
    assert!(words(&rows, &["text"]).iter().any(|text| text.contains("0x77")));
    let store = rows.iter().find(|row| row["text"].as_str().unwrap().starts_with("STG")).unwrap();
    assert_eq!((&store["method"], &store["source"][0]["line"]), (&"line-table".into(), &2.into()));

    let (_, error) = failure(sasslens().args(["map", &source]));
    assert!(error.contains("k.cu(2): error: identifier \"VALUE\" is undefined\n"), "{error}");
    let (_, error) = failure(sasslens().args(["list", folder.path().to_str().unwrap()]));
    assert!(error.contains("no PTX or SASS found"), "a source in a folder is not compiled");
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn sources_and_ptx_compile_for_one_chip_or_one_family() {
    let folder = tempfile::tempdir().unwrap();
    let hopper = ("wgmma.fence.sync.aligned;", "WARPGROUP");
    let tensor_memory =
        ("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;", "UVIRTCOUNT");
    let registers = ("setmaxnreg.dec.sync.aligned.u32 32;", "USETMAXREG");
    for (arch, (statement, opcode)) in [
        ("sm_90a", hopper),
        ("sm_100a", tensor_memory),
        ("sm_100f", tensor_memory),
        ("sm_103f", tensor_memory),
        ("sm_120a", registers),
        ("sm_120f", registers),
    ] {
        let body = format!("asm volatile(\"{statement}\"); *p = 1;");
        let kernel = format!("__global__ void __maxnreg__(64) k(int *p) {{ {body} }}");
        let (source, ptx) = (write(&folder, "k.cu", kernel), write(&folder, "k.ptx", ""));
        tool("nvcc", &["-ptx", &arch.replace("sm", "-arch=compute"), &source, "-o", &ptx]);
        for arguments in [&[&source, "--arch", arch][..], &[&ptx, "--arch", arch], &[&ptx]] {
            let rows = json(&[&["map"], arguments].concat());
            assert!(rows.iter().all(|row| row["arch"] == arch), "{arguments:?}");
            assert!(words(&rows, &["text"]).concat().contains(opcode), "{arguments:?}");
            assert!(uses(&rows, "line-table"), "{arguments:?}");
        }
    }
    let (_, error) = failure(sasslens().arg("map").arg(folder.path().join("k.cu")));
    assert!(error.contains("it needs another --arch"), "{error}");
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_warnings_of_nvcc_and_ptxas_are_shown() {
    let folder = tempfile::tempdir().unwrap();
    let body = "int idle; asm volatile(\"setmaxnreg.inc.sync.aligned.u32 160;\"); *p = 1;";
    let source = write(&folder, "k.cu", format!("__global__ void k(int *p) {{\n{body} }}"));
    let notes = sasslens().args(["list", &source, "--arch", "sm_90a"]).unwrap().stderr;
    let notes = String::from_utf8(notes).unwrap();
    assert!(notes.contains("k.cu(2) warning: variable \"idle\""), "{notes}");
    assert!(
        notes.contains("ptxas remark C7508") && notes.contains("'setmaxnreg' ignored"),
        "{notes}"
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn an_instruction_that_nvdisasm_passes_over_is_shown_as_unknown_and_costs_no_other() {
    const UNPRINTED: u128 = 0x000f_e400_0000_00ff_0000_0004_0302_723e;
    let folder = tempfile::tempdir().unwrap();
    let cubin = folder.path().join("k.cubin");
    let cubin = cubin.to_str().unwrap();
    let source = project("samples/basics.cu");
    tool("nvcc", &["-cubin", "-arch=sm_75", source.to_str().unwrap(), "-o", cubin]);
    let before = json(&["grep", "--language", "sass", "--opcode", "EXIT", cubin]);

    let mut bytes = std::fs::read(cubin).unwrap();
    let elf = object::File::parse(&bytes[..]).unwrap();
    let code = elf.sections().find(|it| it.name().unwrap().starts_with(".text.")).unwrap();
    let at = code.file_range().unwrap().0 as usize + 0x10;
    bytes[at..at + 16].copy_from_slice(&UNPRINTED.to_le_bytes());
    std::fs::write(cubin, bytes).unwrap();

    assert_eq!(json(&["grep", "--language", "sass", "--opcode", "EXIT", cubin]), before);
    let marked = json(&["grep", "not printed", cubin]);
    assert!(words(&marked, &["text"])[0].contains(&format!("{UNPRINTED:#034x}")), "{marked:?}");
    for search in [&["grep", "HMMA"][..], &["grep", "--opcode", "HMMA"], &["grep", "--reads=R99"]] {
        let (_, error) = failure(sasslens().args(search).arg(cubin));
        assert!(error.contains("not read: instructions that nvdisasm does not print"), "{error}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_search_of_a_cubins_likely_lines_finds_what_that_of_its_whole_functions_does() {
    let searches: [&[&str]; 6] = [
        &["IMAD"],
        &["-i", r"l_x_\d+:$"],
        &["^@!?P. BRA"],
        &["--opcode", "ldg,STS"],
        &["--class", "control-flow"],
        &["--class", "move", "RZ"],
    ];
    for search in searches {
        let hits = |context: &str| {
            let cubin = "tests/fixtures/samples/basics.sm_90.cubin";
            let mut rows =
                json(&[&["grep", "--language=sass", context], search, &[cubin]].concat());
            rows.retain(|row| row["context"] != true);
            rows
        };
        assert!(!hits("-C0").is_empty(), "{search:?}");
        assert_eq!(hits("-C0"), hits("-C1"), "{search:?}");
    }
}
