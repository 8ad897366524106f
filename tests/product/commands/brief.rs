//! Parts of a function, short names, cost by line, and Markdown.

use serde_json::{Value, json};

use crate::binaries::{failure, words, write};
use crate::support::{json, sasslens, stdout};

const NUMERIC: [&str; 6] =
    ["samples/numeric.ptx", "samples/numeric.sass", "--arch", "sm_90", "--align", "inferred"];
/// It has nvdisasm's own source lines, with their inline chains.
const WITH_LINES: &str = "tests/fixtures/samples/numeric.sm_90.gp.sass";

fn on_numeric<'a>(command: &'a str, options: &'a str) -> Vec<&'a str> {
    [command].into_iter().chain(NUMERIC).chain(options.split(' ')).collect()
}

fn total(rows: &[Value]) -> u64 {
    rows.iter().map(|row| row["instructions"].as_u64().unwrap()).sum()
}

#[test]
fn a_range_takes_both_of_its_ends_in_every_command() {
    for range in ["0x1c0..0x1e0", "448..480", "01c0..01e0"] {
        let options = format!("-k power_sums --range {range}");
        assert_eq!(words(&json(&on_numeric("map", &options)), &["offset"]), ["448", "464", "480"]);
        assert_eq!(json(&on_numeric("stats", &options))[0]["instructions"], 3);
        let shown = stdout(&on_numeric("show", &options));
        assert!(shown.contains("01c0..01e0") && shown.contains("28 instructions left out"));
        assert!(shown.contains(" 01e0 ") && !shown.contains(" 01f0 "), "{shown}");
    }
}

#[test]
fn a_range_of_source_lines_takes_the_rows_that_have_one_in_their_chain() {
    let has_line = |row: &Value| {
        let mut chain = row["source"].as_array().into_iter().flatten();
        chain.any(|at| {
            at["file"] == "numeric.cu" && (18..=20).contains(&at["line"].as_u64().unwrap())
        })
    };
    let mut expected = json(&["map", WITH_LINES]);
    expected.retain(has_line);
    assert!(expected.len() > 20);
    assert_eq!(json(&["map", WITH_LINES, "--range", "numeric.cu:18..20"]), expected);
}

#[test]
fn a_loop_is_chosen_as_stats_lists_it() {
    let listed = &json(&on_numeric("stats", "-k power_sums"))[0]["loops"][0];
    let offset = listed["offset"].as_u64().unwrap();
    for start in
        [format!("{offset}"), format!("{offset:04x}"), format!("{offset:#x}"), "main".into()]
    {
        let options = format!("-k power_sums --loop {start}");
        assert_eq!(json!(json(&on_numeric("map", &options)).len()), listed["instructions"]);
        let stats = &json(&on_numeric("stats", &options))[0];
        assert_eq!(stats["mix"], listed["mix"]);
        let findings = stats["findings"].as_array().unwrap();
        assert!(!findings.is_empty() && findings.iter().all(|it| it["loop_depth"] == 1));
    }
    sasslens().args(on_numeric("stats", "--loop main --deny spill")).assert().code(1);
    sasslens().args(on_numeric("stats", "--range 0..0x30 --deny spill")).assert().code(0);
}

#[test]
fn a_part_that_no_function_has_is_an_error() {
    for (options, cause) in [
        ("--loop 0x10", "no loop starts at 0x10"),
        ("--range 0x9000..", "no instruction has an offset"),
        ("--range other.cu:1..9", "no instruction comes from other.cu:1..9"),
        ("--range 0x20..0x10", "ends before it starts"),
    ] {
        for command in ["show", "map", "stats"] {
            let (printed, error) = failure(sasslens().args(on_numeric(command, options)));
            assert!(printed.is_empty() && error.contains(cause), "{command}: {error}");
        }
    }
}

#[test]
fn one_language_is_shown_alone() {
    for part in ["", " --loop main"] {
        let show = |language| {
            stdout(&on_numeric("show", &format!("-k power_sums --language {language}{part}")))
        };
        let (ptx, sass) = (show("ptx"), show("sass"));
        assert!(ptx.contains("add.f32") && !ptx.contains("FADD"), "{ptx}");
        assert!(sass.contains("FADD") && !sass.contains("add.f32"), "{sass}");
        assert_eq!(ptx.contains("st.global"), part.is_empty());
    }
    let (_, error) = failure(sasslens().args(["show", WITH_LINES, "--language", "ptx"]));
    assert!(error.contains("no PTX to show"), "{error}");
}

#[test]
fn lines_and_opcodes_add_up_to_the_function() {
    for whole in json(&["stats", WITH_LINES]) {
        let code = whole["instructions"].as_u64().unwrap() - whole["padding"].as_u64().unwrap();
        for by in ["line", "opcode"] {
            let name = whole["function"].as_str().unwrap();
            assert_eq!(total(&json(&["stats", WITH_LINES, "-k", name, "--by", by])), code);
        }
    }
    let opcodes = json(&["stats", WITH_LINES, "-k", "dot_product", "--by", "opcode"]);
    assert!(words(&opcodes, &["opcode", "instructions"]).contains(&"SHFL 10".to_owned()));
}

#[test]
fn a_line_is_the_innermost_of_ones_own_and_answers_for_its_slow_path() {
    let costliest = |kernel| json(&["stats", WITH_LINES, "-k", kernel, "--by", "line"]).remove(0);
    let shuffles = costliest("dot_product");
    assert_eq!(shuffles["source"], json!({"file": "numeric.cu", "line": 7}));
    assert_eq!(shuffles["instructions"], 20);

    let division = costliest("relative_error");
    assert_eq!(
        (&division["source"]["line"], &division["findings"]["slow-path"]),
        (&json!(35), &json!(1))
    );
    assert!(
        division["instructions"].as_u64() > Some(100) && division["offset"].as_u64() < Some(0x1f0)
    );
}

/// A kernel of a library, each of whose instructions has the chain that is given for it.
fn library_kernel(name: &str, chains: &[(usize, &[(&str, u32)])]) -> String {
    let (mut text, mut offset) = (format!("\t.target sm_90\n.text.{name}:\n"), 0);
    for (count, chain) in chains {
        for (depth, (file, line)) in chain.iter().enumerate() {
            text += &format!("\t//## File \"{file}\", line {line}");
            if let Some((file, line)) = chain.get(depth + 1) {
                text += &format!(" inlined at \"{file}\", line {line}");
            }
            text.push('\n');
        }
        for _ in 0..*count {
            text += &format!("/*{offset:04x}*/ FADD R0, R0, R1 ;\n");
            offset += 16;
        }
    }
    text + &format!("/*{offset:04x}*/ EXIT ;\n")
}

#[test]
fn in_a_librarys_kernel_the_line_is_neither_its_trampoline_nor_a_wrapper() {
    let entry = ("/lib/include/entry.h", 9);
    let body = |line| ("/lib/include/main_loop.h", line);
    let wrapper = ("/lib/include/asm.h", 3);
    let listing = library_kernel(
        "k",
        &[
            (1, &[body(1), entry]),
            (2, &[body(2), entry]),
            (3, &[body(3), entry]),
            (4, &[body(4), entry]),
            (9, &[wrapper, body(5), entry]),
            (5, &[("/app/functor.cu", 7), body(4), entry]),
            (6, &[("/app/functor.cu", 8), body(4), entry]),
        ],
    );
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder, "k.sass", listing);
    let rows = json(&["stats", &path, "--by", "line"]);
    let sources: Vec<_> = rows.iter().map(|row| row["source"].clone()).collect();
    assert_eq!(
        words(&sources[..4], &["file", "line"]),
        [
            "/lib/include/main_loop.h 5",
            "/app/functor.cu 8",
            "/app/functor.cu 7",
            "/lib/include/main_loop.h 4"
        ]
    );

    let rows = stdout(&["map", &path]);
    assert!(rows.contains("  main_loop.h:5\n") && !rows.contains("asm.h"), "{rows}");
    let found = stdout(&["locate", "0xa0", &path]);
    let frames: Vec<_> = found.lines().skip(2).map(str::trim).collect();
    assert_eq!(
        frames,
        ["at /lib/include/asm.h:3", "in /lib/include/main_loop.h:5", "in /lib/include/entry.h:9"]
    );
}

#[test]
fn locate_has_context_only_where_it_is_asked_for() {
    let rows = |context| json(&["locate", "dot_product+0x10", WITH_LINES, "-C", context]);
    assert_eq!(words(&rows("0"), &["offset", "context"]), ["16 null"]);
    assert_eq!(
        words(&rows("2"), &["offset", "context"]),
        ["0 true", "16 false", "32 true", "48 true"]
    );
    assert!(stdout(&["locate", "dot_product+0x10", WITH_LINES, "-C", "1"]).contains("\n> 0010 "));
}

#[test]
fn a_long_name_is_short_unless_asked_for_and_still_chooses_its_function() {
    let name =
        |stages| format!("_Z4gemmI4MainI{}6StagesILi{stages}EEEEvi", "11SameAsEvery".repeat(40));
    let folder = tempfile::tempdir().unwrap();
    let path =
        write(&folder, "k.sass", [3, 4].map(|it| library_kernel(&name(it), &[(1, &[])])).concat());
    for command in ["list", "show", "map", "stats"] {
        let (short, full) = (stdout(&[command, &path]), stdout(&[command, &path, "--full-names"]));
        assert!(short.contains("Stages<3>") && short.contains("Stages<4>"), "{short}");
        assert!(short.matches("SameAsEvery").count() < 30, "{short}");
        assert_eq!(full.matches("SameAsEvery").count(), 80);
    }
    let listed = stdout(&["list", &path]);
    let last = listed.lines().last().unwrap();
    let rows = json(&["list", &path, "-k", &last[last.find("gemm").unwrap()..]]);
    assert_eq!(words(&rows, &["function"]), [name(4)]);
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_leaves_out() {
    let folder = tempfile::tempdir().unwrap();
    let huge = write(&folder, "huge.sass", library_kernel("k", &[(9000, &[])]));
    let shown = stdout(&["show", &huge, "--markdown"]);
    assert!(shown.len() < 65_536 && shown.ends_with("more rows left out\n```\n"));

    let kernels = (0..900).map(|number| library_kernel(&format!("k{number}"), &[(2, &[])]));
    let many = write(&folder, "many.sass", kernels.collect::<String>());
    for command in ["show", "stats"] {
        let text = stdout(&[command, &many, "--markdown"]);
        assert!(text.len() < 65_536 && text.contains("There is no room for"), "{command}");
    }
}

#[test]
fn a_long_vector_is_shortened_unless_asked_for() {
    let vector = "{%f1, %f2, %f3, %f4, %f5, %f6, %f7, %f8}";
    let ptx = format!(".entry k()\n{{\nld.global.v8.f32 {vector}, [%rd1];\nret;\n}}\n");
    let folder = tempfile::tempdir().unwrap();
    let code = "Function : k\n/*0000*/ LDG.E.256 R8, R4, [R2.64] ;\n/*0010*/ EXIT ;\n";
    let inputs = [write(&folder, "k.ptx", ptx), write(&folder, "k.sass", code)];
    for command in ["show", "map"] {
        let arguments = [command, &inputs[0], &inputs[1], "--align", "inferred"];
        assert!(stdout(&arguments).contains("{%f1, …, %f8}"), "{command}");
        assert!(
            stdout(&[&arguments[..], &["--full-names"]].concat()).contains(vector),
            "{command}"
        );
    }
}
