//! What holds for any text.

use proptest::prelude::*;

use super::fuzz::check_spans;
use super::{essence, sample};
use crate::sass::{self, Glance, Line};
use crate::tests::seeded;

const PIECES: [&str; 40] = [
    "/*0010*/",
    "/*",
    "*/",
    "/* 0x000fe40000000f00 */",
    " ",
    "  ",
    "\t",
    "\n",
    "\r",
    "@",
    "!",
    "P0",
    "MOV",
    "BRA",
    "LDG.E",
    "R1",
    "UR4",
    "c",
    "[",
    "]",
    "0x10",
    ",",
    ";",
    "{",
    "}",
    "`(",
    ")",
    ".L_x_1",
    ":",
    "//",
    "(*\"",
    "\"*)",
    "\"",
    "é",
    "--:-:1:Y:2",
    "0x7f0000000010",
    "<+16>:",
    "&wr=0x1",
    "?",
    "-",
];

fn soup(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 0..most)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn spans_stay_in_bounds(head in prop::sample::select(&["", "/*0000*/ BRA ", "0x7f0000000000 MOV "][..]), text in soup(30)) {
        check_spans(&sass::parse(format!("{head}{text}"), 1, None));
    }

    #[test]
    fn a_glance_agrees_with_the_grammar(middle in soup(6), end in soup(3)) {
        let line = format!("  /*01a0*/ {middle} ;{end}").replace('\n', "");
        if let Some(Glance::Instruction { offset, mnemonic, .. }) = Glance::at(line.as_bytes()) {
            let Line::Instruction(statement) = Line::read(line.as_bytes()) else { panic!("{line}") };
            prop_assert_eq!(statement.address, Some(sass::Address::Offset(offset)));
            prop_assert_eq!(&statement.mnemonic, &mnemonic);
            prop_assert!(statement.next_on_line(line.as_bytes()).is_none());
        }
    }
}

/// An instruction as cuobjdump prints it, with the line of its second word.
#[cfg(target_arch = "x86_64")]
fn encoded(guard: &str, statement: &str, width: usize, line_end: &str) -> String {
    let word = "/* 0x000fe40000000f00 */";
    let start = format!("        /*01a0*/{guard:>18} {statement:width$}");
    format!("{start}{word}{line_end}{}{word}{line_end}", " ".repeat(start.len()))
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn a_grid_agrees_with_a_glance(
        guard in prop::sample::select(&["", "@P0", "@!UP1"][..]),
        statement in prop::sample::select(&["NOP;", "LDG.E R1, [R2] ;", "F2F.F32_X R1, -|R2| ;"][..]),
        width in 24..90usize,
        line_end in prop::sample::select(&["\n", "\r\n"][..]),
        damage in prop::collection::vec((prop_oneof![8..60usize, 0..320usize], "[ -~\t\n]|[;/# @]"), 0..3),
    ) {
        let grid = sass::Grid::of(encoded("@P1", "MOV R1, R2 ;", width, line_end).as_bytes()).unwrap();
        let mut text = encoded(guard, statement, width, line_end).repeat(3);
        for (at, letter) in &damage {
            text.replace_range(*at..at + 1, letter);
        }
        let Some(run) = grid.read(text.as_bytes(), 0) else {
            prop_assert!(!damage.is_empty() || !is_x86_feature_detected!("avx2"), "{}", text);
            return Ok(());
        };
        let lines: Vec<_> = text.as_bytes()[..run.bytes].split(|&byte| byte == b'\n').collect();
        prop_assert_eq!(lines.len() as u32, 2 * run.instructions + 1);
        let [.., first, second, []] = lines[..] else { panic!("{text}") };
        let Some(Glance::Instruction { offset, mnemonic, .. }) = Glance::at(first) else { panic!("{text}") };
        prop_assert_eq!((run.last_offset, run.last_mnemonic), (offset, &first[mnemonic]));
        prop_assert_eq!(Glance::at(second), Some(Glance::Encoding));
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn spacing_does_not_change_the_result(
        path in prop::sample::select(&["samples/basics.sass", "samples/basics.ptx", "tests/fixtures/samples/basics.sm_120.gp.sass"][..]),
        blanks in prop::collection::vec("[ \t]{1,9}", 1..40),
    ) {
        let text = sample(path);
        let mut blanks = blanks.iter().cycle();
        let respace = |line: &str| {
            let words = line.split_whitespace().flat_map(|word| [blanks.next().unwrap(), word]);
            words.chain(["\n"]).collect::<String>()
        };
        prop_assert!(essence(text.lines().map(respace).collect::<String>()) == essence(&text));
    }
}
