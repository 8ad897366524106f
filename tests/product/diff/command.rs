//! Pairing, output and exit status, on edited samples.

use tempfile::NamedTempFile;

use super::{output, rows};
use crate::support::project;

const SAMPLE: &str = "samples/basics.sass";

fn edited(edit: impl Fn(String) -> String) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, edit(std::fs::read_to_string(project(SAMPLE)).unwrap())).unwrap();
    let path = file.path().to_str().unwrap().to_owned();
    (file, path)
}

#[test]
fn a_copy_with_other_line_ends_is_identical() {
    let (_file, copy) = edited(|text| text.replace('\n', "\r\n").replace("  ", " "));
    let (rows, status) = rows(&[SAMPLE, &copy]);
    assert!(!rows.is_empty() && rows.iter().all(|row| row["verdict"] == "identical"));
    assert_eq!(status, 0);
}

#[test]
fn a_change_is_printed_and_fails_unless_ignored() {
    let (_file, new) = edited(|text| text.replacen("FFMA", "FMUL", 1));
    let (text, status) = output(&[SAMPLE, &new]);
    assert_eq!(status, 1);
    assert!(text.contains("-1 FFMA, +1 FMUL"), "{text}");
    let lines = |sign: &str| text.lines().filter(|it| it.starts_with(sign)).collect::<String>();
    assert!(lines("- ").contains("FFMA") && lines("+ ").contains("FMUL"), "{text}");
    assert_eq!(output(&[SAMPLE, &new, "--ignore", "scheduling,registers"]).1, 1);
    assert_eq!(output(&[SAMPLE, &new, "--ignore", "changed"]).1, 0);
}

#[test]
fn a_renamed_function_keeps_its_partner_and_stays_text_in_markdown() {
    let (_file, new) = edited(|text| text.replacen("Function : ", "Function : a|`b", 1));
    let (rows, status) = rows(&[SAMPLE, &new]);
    assert_eq!(rows[0]["function"], format!("a|`b{}", rows[0]["old_function"].as_str().unwrap()));
    assert_eq!(status, 0);
    assert!(output(&[SAMPLE, &new, "--markdown"]).0.contains("`` a|`b"));
}

#[test]
fn unrelated_functions_are_added_and_removed() {
    let (rows, status) = rows(&[SAMPLE, "samples/numeric.sass"]);
    let count = |verdict: &str| rows.iter().filter(|row| row["verdict"] == verdict).count();
    assert!(count("added") > 0 && count("removed") > 0);
    assert_eq!((count("added") + count("removed"), status), (rows.len(), 1));
}

#[test]
fn two_architectures_of_a_kernel_are_compared() {
    let (rows, _) = rows(&[SAMPLE, SAMPLE, "--old-arch", "sm_89", "--new-arch", "sm_90"]);
    assert!(!rows.is_empty());
    for row in rows {
        assert_eq!(
            [&row["old_arch"], &row["arch"], &row["verdict"]],
            ["sm_89", "sm_90", "changed"]
        );
    }
}

#[test]
fn bad_inputs_are_errors() {
    assert_eq!(output(&[SAMPLE, "samples/basics.ptx"]), (String::new(), 2));
    assert_eq!(output(&[SAMPLE, "missing.sass"]), (String::new(), 2));
    assert_eq!(output(&[SAMPLE, SAMPLE, "-k", "nothing"]), (String::new(), 2));
}

#[test]
fn equal_binaries_need_no_disassembler() {
    let cubin = "tests/fixtures/samples/numeric.sm_90.cubin";
    let mut command = crate::support::sasslens();
    command.env_clear().args(["diff", "--no-cache", cubin, cubin]).assert().success();
}

#[test]
fn one_function_on_each_side_pairs_even_with_its_ptx_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = [("before", "NOP"), ("after", "MOV R0, RZ")].map(|(name, code)| {
        let ptx = format!(".version 8.0\n.target sm_90\n.entry {name}()\n{{\nret;\n}}\n");
        let sass =
            format!("code for sm_90\nFunction : {name}\n/*0000*/ {code} ;\n/*0010*/ EXIT ;\n");
        crate::binaries::write(&folder, name, ptx + &sass)
    });
    let (rows, _) = rows(&[&old, &new]);
    assert_eq!(crate::binaries::words(&rows, &["old_function", "verdict"]), ["before changed"]);
}
