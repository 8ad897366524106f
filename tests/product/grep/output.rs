//! `-o`, `-x`, `-f`, `-L` and `--no-filename`.

use super::{LISTING, grep_in, lines_in};
use crate::binaries::{failure, write};
use crate::support::{sasslens, stdout};

#[test]
fn only_matching_with_no_filename_prints_the_matches_alone() {
    let alone = |more: &[&str]| grep_in(LISTING, &[&["-o", "--no-filename"], more].concat());
    assert_eq!(alone(&["R1[0-9]*"]), "R1\nR10\nR1\nR10\nR1\n");
    assert_eq!(alone(&["-n", "-C", "2", "-i", "spill"]), "8:Spill\n");
    assert_eq!(alone(&["RZ ;"]), "RZ ;\n");
    assert_eq!(alone(&["--opcode", "STL"]), "STL [R1], R10\n");
    assert_eq!(grep_in(LISTING, &["-o", "RZ"]), "-:14:other sm_86 +0x0: RZ\n");
    assert_eq!(grep_in(LISTING, &["--no-filename", "RZ"]), "MOV R1, RZ\n");
    assert_eq!(grep_in(LISTING, &["--no-filename", "-c", "MOV"]), "2\n1\n");
}

#[test]
fn a_whole_line_is_an_instruction_without_its_columns() {
    assert_eq!(lines_in(LISTING, &["-x", "MOV R1, RZ|MOV"]), [14]);
    assert_eq!(lines_in(LISTING, &["-x", "EXIT ;"]), [10, 15]);
    assert_eq!(lines_in(LISTING, &["-x", "-F", "-e", "built at noon", "-e", "built"]), [1]);
    let count =
        |options: &[&str]| stdout(&[&["grep", "samples/basics.ptx", "-c"], options].concat());
    assert_eq!(count(&["-xe", "ret"]), count(&["-e", "ret;"]));
}

#[test]
fn patterns_come_from_a_file_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let patterns = write(&folder, "patterns", "\u{feff}STL\r\nRZ\r\n");
    assert_eq!(lines_in(LISTING, &["-f", &patterns]), [8, 14]);
    assert_eq!(lines_in(LISTING, &["-f", &patterns, "-e", "noon"]), [1, 8, 14]);
    assert_eq!(grep_in(LISTING, &["-f", &write(&folder, "empty", "")]), "");
    assert!(failure(sasslens().args(["grep", "-f", "absent", "samples"])).1.contains("absent: "));
}

#[test]
fn files_without_a_match_are_those_that_were_searched_in_vain() {
    let inputs = ["samples/basics.sass", "samples/numeric.sass", "samples/basics.ptx"];
    for query in [&["STL"][..], &["--class", "local-store"]] {
        let listed = stdout(&[&["grep", "-L"], query, &inputs].concat());
        assert_eq!(listed, "samples/basics.sass\nsamples/basics.ptx\n");
    }
    let (listed, _) = failure(sasslens().args(["grep", "-L", "STL", "absent.sass", inputs[0]]));
    assert_eq!(listed, "samples/basics.sass\n");
}
