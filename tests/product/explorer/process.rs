//! The terminal is always given back, and no tool is left running.

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::*;

fn is_restored(terminal: &Terminal) -> bool {
    let screen = terminal.parser.screen();
    let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
    !screen.alternate_screen() && !screen.hide_cursor() && !has_mouse
}

#[test]
fn after_quitting() {
    for keys in ["q", "\x03", "/half-typed\x03", "f\x03", "?qq"] {
        let mut terminal = open(&[DRIVER]);
        assert!(!is_restored(terminal.is_in("dispatch")));
        assert_eq!(terminal.press(keys).finish(), 0);
        assert!(is_restored(&terminal), "{keys:?}");
    }
}

#[test]
fn after_a_signal() {
    let mut terminal = open(&[DRIVER]);
    let pid = terminal.is_in("dispatch").child.process_id().unwrap();
    kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::TERM).unwrap();
    assert_ne!(terminal.finish(), 0);
    assert!(is_restored(&terminal));
}

#[test]
fn while_suspended() {
    let script = format!("set -m; '{BINARY}' {DRIVER}; echo in the shell; read line; fg");
    let mut terminal = Terminal::start(command("bash", &["-c", &script]), 80, 24);
    terminal.is_in("dispatch").press("j\x1a").shows("in the shell");
    assert!(is_restored(&terminal));
    terminal.press(ENTER).is_in("dispatch").press("G").is_on("JMP.U").press("q");
    assert_eq!(terminal.finish(), 0);
}

#[test]
fn copying_goes_through_the_terminal() {
    let mut terminal = open(&[DRIVER]);
    terminal.is_on("MOV R4, 0x1").press("y").shows("clipboard");
    assert!(String::from_utf8_lossy(&terminal.output).contains("\x1b]52;c;TU9WIFI0LCAweDE="));
}

#[test]
fn giving_up_a_search_stops_its_tools() {
    let folder = tempfile::tempdir().unwrap();
    // Written by a child, since a script that another test's fork holds open cannot be run.
    let script = r#"#!/bin/sh
[ "$1" = --version ] && echo release 13.4, V13.4.1 && exit
echo $$ > "$0.pid"; exec sleep 600"#;
    let write = r#"printf '%s\n' "$1" > nvdisasm && chmod +x nvdisasm"#;
    let mut shell = std::process::Command::new("sh");
    assert!(
        shell.args(["-c", write, "sh", script]).current_dir(&folder).status().unwrap().success()
    );
    let cubin = "tests/fixtures/samples/basics.sm_90.cubin";
    let mut terminal =
        open(&["grep", "--explore", "FMUL", cubin, "--no-cache", "--tools", text(folder.path())]);
    terminal.shows("None yet");
    let recorded = || std::fs::read_to_string(folder.path().join("nvdisasm.pid")).ok();
    let tool = eventually(|| Pid::from_raw(recorded()?.trim().parse().ok()?));
    terminal.press(BACK).shows("type to filter");
    eventually(|| test_kill_process(tool).err());
}
