//! Learning from an invented disassembler, which has each kind of quirk that nvdisasm has.

use proptest::prelude::*;

use super::numbers::{Kind, push_number};
use super::schedule::{CONTROL, PLAIN};
use super::{Answer, Printer, Questions, Word};

const OPCODES: u32 = 5;

fn invented(word: Word, address: i64) -> Option<String> {
    let bits = |first: u32, length: u32| (word >> first) as u64 & ((1 << length) - 1);
    let register = |first| match bits(first, 8) {
        255 => "RZ".to_owned(),
        number => format!("R{number}"),
    };
    let signed = |value: i64| {
        let mut text = String::new();
        push_number(&mut text, Kind::Integer, value);
        text
    };
    let guard = if bits(40, 3) == 7 { String::new() } else { format!("@P{} ", bits(40, 3)) };
    let (a, b, integer) = (register(13), register(21), i64::from(bits(50, 16) as i16));
    let text = match bits(0, 12) {
        0 if integer == 1 => format!("COPY {a}, {b}"),
        0 if integer == 0x400 => format!("SHIFT {a}, {b}"),
        0 if bits(80, 1) == 1 => format!("WIDE {a}, {b}, {integer:#x}"),
        0 => format!("TIMES {a}, {b}, {}", signed(integer)),
        1 if integer == 0 => format!("LOAD {a}, [{b}]"),
        1 => format!("LOAD {a}, [{b}+{}]", signed(integer)),
        2 => format!("JUMP {}", signed(address + 16 * integer)),
        // The layout is wrong for one of these two, whichever it is taken from.
        3 if bits(80, 1) == 0 => format!("SCALE {a}, {}", signed(integer)),
        3 => format!("SCALE {a}, {}", integer as f32 / 8.0),
        _ if bits(81, 1) == 1 => return None,
        _ if bits(70, 3) == 0 => format!("TEST {a}"),
        _ => format!("TEST {a}, P{}", 7 - bits(70, 3)),
    };
    Some(format!(" {guard}{text} ;"))
}

fn taught(words: &[Word]) -> Printer {
    let mut printer = Printer::default();
    // Layouts, forms, single words.
    for _ in 0..3 {
        let mut questions = Questions::default();
        for &word in words {
            if let Err(gap) = printer.look_up(word) {
                questions.add(gap, word);
            }
        }
        let answer = |(&word, address): (&Word, i64)| {
            Some(Answer { address, text: invented(word, address)? })
        };
        let addresses = (1 << 28..).step_by(16);
        let ask = |probes: &[Word]| Ok(probes.iter().zip(addresses).map(answer).collect());
        printer.learn(&questions, ask).unwrap();
    }
    printer
}

fn printed(printer: &Printer, word: Word, address: i64) -> Option<String> {
    let (known, mut text) = (printer.look_up(word).ok()?, String::new());
    let target = known.template.target(known.fields, word, address);
    known.template.print(known.fields, word, &mut text, |out| {
        push_number(out, Kind::Integer, target.unwrap());
    });
    Some(text)
}

fn any_word() -> impl Strategy<Value = Word> {
    let register = || prop_oneof![Just(255u8), any::<u8>()];
    let integer = prop_oneof![0..3u16, Just(0x400), Just(0xffff), any::<u16>()];
    let parts = (0..OPCODES, register(), register(), 0..8u8, integer, 0..8u8, 0..4u8);
    parts.prop_map(|(opcode, a, b, guard, integer, predicate, modifiers)| {
        let fields = [(a, 13), (b, 21), (guard, 40), (predicate, 70), (modifiers, 80)];
        let word = Word::from(opcode) | Word::from(integer) << 50 | Word::from(PLAIN) << CONTROL;
        fields.into_iter().fold(word, |word, (value, first)| word | Word::from(value) << first)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn what_was_taught_is_printed_and_nothing_is_printed_wrongly(
        seen in prop::collection::vec(any_word(), 600),
        unseen in prop::collection::vec(any_word(), 600),
    ) {
        let stored = postcard::to_stdvec(&taught(&seen)).unwrap();
        let printer: Printer = postcard::from_bytes(&stored).unwrap();
        for &word in &seen {
            prop_assert_eq!(printed(&printer, word, 0x80), invented(word, 0x80));
        }
        let mut known = 0;
        for &word in &unseen {
            if let Some(text) = printed(&printer, word, 0x80) {
                prop_assert_eq!(Some(text), invented(word, 0x80));
                known += 1;
            }
        }
        prop_assert!(known > 20, "only {} unseen words were printed", known);
    }
}
