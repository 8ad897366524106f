//! Two builds on the same panes.

use super::*;

/// The samples' listing, and a copy with one constant changed in one kernel.
fn compared() -> (Terminal, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let old = std::fs::read_to_string(project("samples/control.sass")).unwrap();
    let new = old.replacen("R7, 0x3fc, RZ", "R7, 0x7fc, RZ", 1).replacen(
        "POPC R7, R7",
        "FLO.U32 R7, R7",
        1,
    );
    std::fs::write(folder.path().join("control.sass"), new).unwrap();
    std::fs::copy(project("samples/control.ptx"), folder.path().join("control.ptx")).unwrap();
    (open(&["diff", "samples/control.sass", text(folder.path())]), folder)
}

#[test]
fn the_list_puts_changes_first_and_filters_by_verdict() {
    let (mut terminal, _folder) = compared();
    terminal
        .shows("4 in all")
        .shows("1 changed")
        .shows("3 identical")
        .is_on("changed")
        .shows("bloom_insert");
    terminal.press("\t").lacks("bloom_insert").press("\t").shows("bloom_insert").is_on("identical");
    assert_eq!(terminal.press("q").finish(), 1);
}

#[test]
fn changes_are_marked_and_stepped_through_and_the_rest_is_folded() {
    let (mut terminal, _folder) = compared();
    terminal
        .shows("4 in all")
        .is_on("changed")
        .press(ENTER)
        .is_on("0x7fc")
        .shows("instructions alike")
        .shows("and.b64");
    assert_eq!(terminal.find("0x3fc").1, terminal.find("0x7fc").1);
    assert_ne!(terminal.cell("0x3fc").bgcolor(), terminal.cell("0xc0").bgcolor());
    terminal.press(".").shows("Change 2 of 2").is_on("FLO");
    // A jump into a fold opens it.
    terminal.press(":0x10\r").is_on("S2R").lacks("instructions alike");
    terminal.press("/popc\r").is_on("POPC").press(&BACK.repeat(2)).is_on("FLO");
    terminal.press(BACK).shows("4 in all");
}

#[test]
fn a_cut_listing_is_unknown_and_fails() {
    let folder = tempfile::tempdir().unwrap();
    let whole = std::fs::read_to_string(project("samples/control.sass")).unwrap();
    let cut = folder.path().join("cut.sass");
    std::fs::write(&cut, &whole[..whole.rfind("/*0040*/").unwrap()]).unwrap();
    let mut terminal = open(&["diff", "samples/control.sass", text(&cut)]);
    terminal.shows("1 unknown").is_on("unknown").shows("the listing is cut short");
    terminal.shows("Not compared: attributes");
    assert_eq!(terminal.press("q").finish(), 2);
}

#[test]
fn a_gap_and_a_change_that_moves_no_figure_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] =
        [("old", "0x1", "/*0010*/ BAR.SYNC 0x0 ;\n/*0020*/"), ("new", "0x2", "/*0010*/")].map(
            |(name, value, middle)| {
                let file = folder.path().join(name);
                let listing = format!(
                    "code for sm_80\nFunction : fill\n/*0000*/ MOV R0, {value} ;\n/*0010*/ EXIT ;\n\
             Function : wait\n/*0000*/ MOV R0, RZ ;\n{middle} EXIT ;\n"
                );
                std::fs::write(&file, listing).unwrap();
                file
            },
        );
    let mut terminal = open(&["diff", text(&old), text(&new)]);
    terminal.shows("2 changed").shows("same size and opcode mix").is_on("wait");
    terminal.press(ENTER).is_on("BAR.SYNC").press("\t").shows("removed · only Old has it here");
}
