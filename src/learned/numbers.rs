//! The registers and integers in the text of an instruction.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    Register,
    UniformRegister,
    Predicate,
    UniformPredicate,
    Integer,
}

/// Each kind of register, its prefix, and the letter that stands for its highest number.
const REGISTERS: [(Kind, &str, &str); 4] = [
    (Kind::Register, "R", "Z"),
    (Kind::UniformRegister, "UR", "Z"),
    (Kind::Predicate, "P", "T"),
    (Kind::UniformPredicate, "UP", "T"),
];

#[derive(Clone, Debug)]
pub(super) struct Number {
    pub kind: Kind,
    /// `None` for `RZ`, `PT` and their uniform twins.
    pub value: Option<i64>,
    /// A register's digits, or all of an integer with its sign.
    pub span: Range<usize>,
}

/// Floats, modifiers and special registers are not among the numbers, and so are never varied.
pub(super) fn numbers_in(text: &str) -> Vec<Number> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut numbers, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let length = text.as_bytes()[start..].iter().take_while(|byte| is_in_name(byte)).count();
        if length > 0 && !text[..start].ends_with('.') {
            numbers.extend(number_at(text, start..start + length));
        }
        start += length.max(1);
    }
    numbers
}

fn number_at(text: &str, span: Range<usize>) -> Option<Number> {
    let name = &text[span.clone()];
    if let Some(digits) = name.strip_prefix("0x") {
        let magnitude = u64::from_str_radix(digits, 16).ok()? as i64;
        let (value, start) = if text[..span.start].ends_with('-') {
            (magnitude.wrapping_neg(), span.start - 1)
        } else {
            (magnitude, span.start)
        };
        return Some(Number { kind: Kind::Integer, value: Some(value), span: start..span.end });
    }
    for (kind, prefix, highest) in REGISTERS {
        if let Some(digits) = name.strip_prefix(prefix) {
            let value = if digits == highest { None } else { Some(digits.parse().ok()?) };
            return Some(Number { kind, value, span: span.start + prefix.len()..span.end });
        }
    }
    None
}

/// Appends a number as it stands in a `Number`'s span. `write!` would take most of a search's time.
pub(super) fn push_number(out: &mut String, kind: Kind, value: i64) {
    if value < 0 {
        out.push('-');
    }
    if kind == Kind::Integer {
        out.push_str("0x");
        push_hex(out, value.unsigned_abs(), 1);
    } else {
        push_decimal(out, value.unsigned_abs());
    }
}

pub(super) fn push_hex(out: &mut String, value: u64, fewest_digits: u32) {
    let digits = (u64::BITS - value.leading_zeros()).div_ceil(4).max(fewest_digits);
    for place in (0..digits).rev() {
        out.push(char::from(b"0123456789abcdef"[(value >> (4 * place) & 0xf) as usize] & 0x7f));
    }
}

pub(super) fn push_decimal(out: &mut String, value: u64) {
    if value >= 10 {
        push_decimal(out, value / 10);
    }
    out.push(char::from(b'0' + (value % 10) as u8));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_registers_and_integers_are_numbers() {
        let text = "@!UP1 R2P.B1 PR, -R12.H0_H0, desc[URZ][R4.64+-0x10], 1.5e+10, SR_TID.X, PT ;";
        let found: Vec<_> =
            numbers_in(text).into_iter().map(|it| (it.kind, it.value, &text[it.span])).collect();
        let expected = [
            (Kind::UniformPredicate, Some(1), "1"),
            (Kind::Register, Some(12), "12"),
            (Kind::UniformRegister, None, "Z"),
            (Kind::Register, Some(4), "4"),
            (Kind::Integer, Some(-16), "-0x10"),
            (Kind::Predicate, None, "T"),
        ];
        assert_eq!(found, expected);
    }

    proptest::proptest! {
        #[test]
        fn an_integer_reads_back_as_it_was_printed(value in -i64::MAX..=i64::MAX) {
            let mut text = String::new();
            push_number(&mut text, Kind::Integer, value);
            assert_eq!(numbers_in(&text)[0].value, Some(value));
        }
    }
}
