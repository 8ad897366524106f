//! Exit codes, errors, options and JSON fields.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::binaries::{failure, words, write};
use crate::support::{BINARY, SCRATCH, json, project, sasslens, stdout};

#[test]
fn a_missing_empty_or_unrecognised_file_is_one_line_and_exit_2() {
    let folder = tempfile::tempdir().unwrap();
    for (path, cause) in [
        ("no/such.sass".to_owned(), "os error"),
        (write(&folder, "empty.sass", ""), "it is empty"),
        (write(&folder, "notes.txt", "buy milk\n"), "no PTX or SASS found"),
        (write(&folder, "noise", [0, 9, 0, 200, 0, 0, 3, 0]), "no PTX or SASS found"),
        (folder.path().to_str().unwrap().to_owned(), "no PTX or SASS found"),
    ] {
        let (rows, error) = failure(sasslens().args(["list", &path]));
        assert!(rows.is_empty() && error.lines().count() == 1, "{error}");
        assert!(
            error.starts_with(&format!("sasslens: {path}: ")) && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_bad_input_does_not_stop_the_others() {
    let (rows, error) = failure(sasslens().args(["list", "missing\x1b[2J", "samples/basics.sass"]));
    assert!(rows.contains("mandelbrot") && error.contains("missing") && !error.contains('\x1b'));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut command = Command::new(BINARY);
    command.args(["map", "samples", "--json", "--align", "inferred"]).current_dir(project(""));
    command.env("XDG_CONFIG_HOME", SCRATCH).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_kernel_is_chosen_by_either_name_as_text_or_regex() {
    for pattern in ["_Z9interpret", "^inter.*int\\)$", "interpret(unsigned char const*"] {
        let rows = json(&["list", "samples", "-k", pattern, "--arch", "sm_90"]);
        assert_eq!(words(&rows, &["language", "arch"]), ["ptx sm_89", "sass sm_90"], "{pattern}");
    }
    let (_, error) = failure(sasslens().args(["list", "samples", "-k", "absent"]));
    assert!(error.contains("no function matches"), "{error}");
}

#[test]
fn colour_follows_the_option() {
    let map = |when| stdout(&["map", "samples/basics.sass", "--color", when]);
    assert!(map("always").contains('\x1b') && !map("auto").contains('\x1b'));
}

#[test]
fn a_map_row_has_every_field_and_null_for_the_unknown() {
    let listing = "tests/fixtures/samples/basics.sm_89.gp.sass";
    let rows = json(&["map", "samples/basics.ptx", listing]);
    let fields =
        ["offset", "text", "ptx_file", "ptx_line", "compiler_line", "ptx", "method", "sure"];
    assert_eq!(
        words(&rows[5..6], &fields),
        ["80 @P0 EXIT samples/basics.ptx 40 40 @%p1 bra $L__BB0_5 line-table true"]
    );
    assert_eq!(rows[5]["source"], serde_json::json!([{"file": "basics.cu", "line": 6}]));
    assert_eq!(rows[13]["target"]["offset"], 0x210);

    let ignored = json(&["map", "samples/basics.ptx", listing, "--align", "inferred"]);
    assert_eq!(words(&ignored[5..6], &["compiler_line", "method"]), ["null inferred"]);
    let alone = &json(&["map", "samples/basics.sass"])[1];
    for field in ["target", "ptx_file", "ptx_line", "ptx", "method", "sure", "source", "overlay"] {
        assert_eq!(alone.get(field), Some(&serde_json::Value::Null), "{field}");
    }
    assert_eq!(alone["control"]["write_barrier"], 0);
}

#[test]
fn a_mistake_in_the_config_file_is_named_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "sasslens/config.toml", "tools = []\ncolour = 1\n");
    let (_, error) =
        failure(sasslens().args(["list", "samples"]).env("XDG_CONFIG_HOME", folder.path()));
    assert!(error.lines().count() == 1 && error.contains("config.toml:2: unknown field `colour`"));
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    for what in ["bash", "zsh", "fish", "man"] {
        let text = stdout(&["generate", what]).replace("\\-", "-");
        assert!(
            ["locate", "doctor", "no-cache", "deny"].iter().all(|word| text.contains(word)),
            "{what}"
        );
    }
}
