//! The terminal is always given back.

use rustix::process::{Pid, Signal, kill_process};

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
