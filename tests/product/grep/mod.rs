//! The `grep` command.

mod meaning;
mod output;

use serde_json::{Value, json};

use crate::support::files::{file_of, sample};
use crate::support::{json, json_lines, sasslens, stdout};

const LISTING: &str = "\
built at noon
\tcode for sm_86
\t\tFunction : _Z5scalePf
        /*0000*/                   MOV   R1,  c[0x0][0x28] ;    /* 0x00000a00ffff7a02 */
                                                                /* 0x000fe4000000ffff */
        /*0010*/               @P0 MOV R10, 0xffff ;            /* 0x0000000000000802 */
                                                                /* 0x000fe40000000f00 */
        /*0020*/                   STL [R1], R10  (*\"SpillRefill\"*); /* 0x0000000000000802 */
                                                                /* 0x000fe40000000f00 */
        /*0030*/                   EXIT ;                       /* 0x000000000000794d */
                                                                /* 0x000fea0003800000 */
\t\t..........
\t\tFunction : other
        /*0000*/                   MOV R1, RZ ;
        /*0010*/                   EXIT ;
";

/// What `grep` prints for a text on standard input; nothing exactly when it exits with 1.
fn grep_in(text: &str, arguments: &[&str]) -> String {
    let done = sasslens().arg("grep").args(arguments).write_stdin(text).output().unwrap();
    assert_eq!(done.status.code(), Some(done.stdout.is_empty().into()), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

fn lines_in(text: &str, arguments: &[&str]) -> Vec<u64> {
    let rows = json_lines(&grep_in(text, &[arguments, &["--json"]].concat()));
    rows.iter().map(|row| row["line"].as_u64().unwrap()).collect()
}

#[test]
fn a_hit_says_where_it_is() {
    assert_eq!(grep_in(LISTING, &["ffff"]), "-:6:scale(float*) sm_86 +0x10: @P0 MOV R10, 0xffff\n");
    assert_eq!(grep_in(LISTING, &["noon"]), "-:1:built at noon\n");
    let row = &json_lines(&grep_in(LISTING, &["--json", "STL"]))[0];
    let fields =
        ["line", "function", "arch", "offset", "text", "note"].map(|name| row[name].clone());
    assert_eq!(
        Value::from(fields),
        json!([8, "_Z5scalePf", "sm_86", 32, "STL [R1], R10", "SpillRefill"])
    );
}

#[test]
fn the_familiar_flags() {
    let cases: [(&[&str], &[u64]); 14] = [
        (&["MOV R1"], &[4, 6, 14]),
        (&["-w", "MOV  R1"], &[4, 14]),
        (&["^MOV.R1,"], &[4, 14]),
        (&["R10$"], &[8]),
        (&["EXIT;"], &[10, 15]),
        (&[" STL "], &[8]),
        (&["stl"], &[]),
        (&["-in", "stl"], &[8]),
        (&["-F", "[R1]"], &[8]),
        (&["-e", "Spill", "-e", "RZ"], &[8, 14]),
        (&["-v", "MOV|Function", "-k", "scale"], &[8, 10]),
        (&["-m2", "MOV"], &[4, 6]),
        (&["0010"], &[]),
        (&["--raw", "ffff"], &[4, 5, 6]),
    ];
    for (arguments, expected) in cases {
        assert_eq!(lines_in(LISTING, arguments), expected, "{arguments:?}");
    }
}

#[test]
fn counts_are_by_function_and_file_names_come_once() {
    assert_eq!(
        grep_in(LISTING, &["-c", "MOV|noon"]),
        "-:scale(float*) sm_86:2\n-:other sm_86:1\n-:1\n"
    );
    let files = stdout(&["grep", "-l", "BRX", "samples"]);
    assert_eq!(files.replace('\\', "/"), "samples/control.cu\nsamples/control.sass\n");
}

#[test]
fn context_counts_instructions_and_stays_in_the_function() {
    let expected = "\
-
scale(float*) sm_86
      6- 0010  @P0 MOV R10, 0xffff
      8: 0020  STL [R1], R10  SpillRefill
     10- 0030  EXIT
";
    assert_eq!(grep_in(LISTING, &["--heading", "-C1", "STL"]), expected);
    assert_eq!(grep_in(LISTING, &["--heading", "-C1", "--class", "local"]), expected);
    assert_eq!(lines_in(LISTING, &["-A9", "-m1", "STL"]), [8, 10]);
    assert_eq!(grep_in("a\nb\nc\n\nd\nb\n", &["-B1", "b"]), "--1-a\n-:2:b\n--\n--5-d\n-:6:b\n");
}

#[test]
fn exit_codes_are_exact() {
    let run = |arguments: &[&str]| sasslens().arg("grep").args(arguments).assert();
    run(&["-q", "EXIT", "samples"]).code(0).stdout("");
    run(&["no such thing", "samples"]).code(1).stderr("");
    run(&["(", "samples"]).code(2).stderr("sasslens: pattern \"(\": unclosed group\n");
    let partly = run(&["-l", "EXIT", "missing.sass", "samples/basics.sass"]).code(2);
    assert!(
        partly
            .stdout("samples/basics.sass\n")
            .get_output()
            .stderr
            .starts_with(b"sasslens: missing.sass: ")
    );
}

#[test]
fn hits_agree_with_map_in_a_dump_of_both_languages_and_in_a_bare_listing() {
    let bare = "Function:k\n--:-:-:-:1\tMOV R1, R2;\n--:-:-:-:1\tMOV R3, R2;\n".to_owned();
    for text in [sample("samples/control.ptx") + &sample("samples/control.sass"), bare] {
        let file = file_of(text);
        let path = file.path().to_str().unwrap();
        let place = |row: &Value| {
            ["module", "function", "arch", "offset", "text"].map(|it| row[it].clone())
        };
        let mut mapped = json(&["map", "--align", "inferred", path]);
        mapped.retain(|row| row["text"].as_str().unwrap().contains("MOV"));
        let hits = json(&["grep", "MOV", path]);
        assert_eq!(
            hits.iter().map(place).collect::<Vec<_>>(),
            mapped.iter().map(place).collect::<Vec<_>>()
        );
    }
}

#[test]
fn order_and_line_numbers_do_not_depend_on_the_threads() {
    let unit = sample("samples/numeric.sass");
    let copies = (5 << 20) / unit.len();
    let file = file_of(unit.repeat(copies));
    let printed = |threads: &str| {
        let mut command = sasslens();
        command.args(["grep", "-C1", "MUFU"]).arg(file.path()).arg("samples");
        command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    };
    assert!(printed("1") == printed("5"));
    let lines = json(&["grep", "MUFU", file.path().to_str().unwrap()])
        .into_iter()
        .map(|it| it["line"].as_u64());
    let text = unit.repeat(copies);
    assert!(
        lines.eq(text
            .lines()
            .zip(1..)
            .filter(|(it, _)| it.contains("MUFU"))
            .map(|(_, it)| Some(it)))
    );
}

#[test]
fn inline_asm_leaves_the_cpp_out() {
    let source =
        "// mma here\nasm(\"mma.sync \"\n    \"{%0};\\n\" \"bar.sync 0;\" : \"=r\"(mma));\n";
    assert_eq!(grep_in(source, &["--inline-asm", r"mma.*\{"]), "-:2:mma.sync {%0};\n");
    assert_eq!(grep_in(source, &["--inline-asm", "--class", "barrier"]), "-:3:bar.sync 0;\n");
}

#[test]
fn colour_is_asked_for_and_changes_no_text() {
    let coloured = grep_in(LISTING, &["--color", "always", "MOV|noon|STL"]);
    assert!(coloured.contains('\x1b'));
    assert_eq!(
        anstream::adapter::strip_str(&coloured).to_string(),
        grep_in(LISTING, &["MOV|noon|STL"])
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_binary_gives_the_hits_of_its_dump() {
    let places = |input: &str| {
        let rows = json(&["grep", "--arch", "sm_89", "IMAD", input]);
        rows.iter()
            .map(|row| ["function", "offset", "text"].map(|it| row[it].clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        places("tests/fixtures/samples/control.sm_89.cubin"),
        places("samples/control.sass")
    );
}

#[test]
#[cfg(unix)]
fn a_file_that_is_truncated_during_the_search_is_one_clear_error() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let file = file_of("a line of plain text\n".repeat(2_000_000));
    let mut command = Command::new(env!("CARGO_BIN_EXE_sasslens"));
    command.args(["grep", "-v", "absent"]).arg(file.path()).env("RAYON_NUM_THREADS", "4");
    let mut search = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // By the first output the threads are well into their next pieces.
    search.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    file.as_file().set_len(0).unwrap();
    let done = search.wait_with_output().unwrap();
    let expected = format!("sasslens: {}: shrank while it was read\n", file.path().display());
    assert_eq!((done.status.code(), String::from_utf8(done.stderr).unwrap()), (Some(2), expected));
}

#[test]
fn a_quiet_match_outweighs_a_bad_input() {
    sasslens().args(["grep", "-Rq", "STL", "absent", "samples"]).assert().code(0);
}
