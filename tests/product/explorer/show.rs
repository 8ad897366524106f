//! The same, as text.

use super::*;
use crate::support::{json, stdout};

const MANDELBROT: [&str; 7] =
    ["samples", "-k", "mandelbrot", "--arch", "sm_89", "--align", "inferred"];

#[test]
fn every_instruction_of_both_languages_is_there_and_linked_ones_share_a_row() {
    let text = stdout(&[&["show"], &MANDELBROT[..]].concat());
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].contains("aligned: inferred"));
    assert!(lines.iter().any(|line| line.contains("st.global.u32") && line.contains("STG.E")));
    let rows = json(&[&["show"], &MANDELBROT[..]].concat());
    let numbers: std::collections::BTreeSet<_> =
        rows.iter().filter_map(|row| row["ptx_line"].as_u64()).collect();
    let listed = json(&["list", "samples/basics.ptx"]);
    assert_eq!(listed[0]["instructions"], numbers.len());
    for number in numbers {
        assert!(lines.iter().any(|line| line.starts_with(&format!("{number} "))), "line {number}");
    }
    assert!((0..=0x220).step_by(16).all(|offset| text.contains(&format!("{offset:04x} "))));
}

#[test]
fn with_no_terminal_the_explorer_is_show_and_colour_is_only_on_request() {
    let plain = stdout(&MANDELBROT);
    assert_eq!(plain, stdout(&[&["show"], &MANDELBROT[..]].concat()));
    let coloured = stdout(&[&MANDELBROT[..], &["--color", "always"]].concat());
    assert!(coloured.contains('\x1b') && !plain.contains('\x1b'));
    let stripped = anstream::adapter::strip_str(&coloured).to_string();
    assert!(stripped.lines().map(str::trim_end).eq(plain.lines()));
}

#[test]
fn on_a_terminal_rows_are_wrapped_within_their_column() {
    let mut terminal =
        Terminal::start(command(BINARY, &[&["show"], &MANDELBROT[..]].concat()), 80, 200);
    assert_eq!(terminal.finish(), 0);
    let screen = terminal.screen();
    assert!(
        screen.trim_end().lines().skip(2).all(|line| line.chars().nth(39) == Some('│')),
        "{screen}"
    );
}

#[test]
fn unreadable_lines_are_shown_and_counted() {
    let text = stdout(&["show", DRIVER]);
    assert!(text.contains("?? R4") && text.contains("1 line could not be read"));
}
