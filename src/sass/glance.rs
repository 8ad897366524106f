//! A short cut through the line grammar for the two lines that make up nearly all of a dump.

use std::ops::Range;

use memchr::memchr3;

use super::cursor::Cursor;

/// What `Line::read` would find, where the line is as NVIDIA's tools write it.
#[derive(Clone, Debug, PartialEq)]
pub enum Glance {
    /// `/*01a0*/ @P0 OPCODE operands ;` with at most an encoding after it.
    Instruction {
        offset: u32,
        /// From the guard up to the semicolon.
        body: Range<usize>,
        mnemonic: Range<usize>,
    },
    Encoding,
}

impl Glance {
    /// `None` for any other line, which takes the whole grammar.
    #[inline]
    pub fn at(line: &[u8]) -> Option<Glance> {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let (before, has_encoding) = match line.split_last_chunk::<24>() {
            Some((before, [b'/', b'*', b' ', b'0', b'x', .., b' ', b'*', b'/'])) => (before, true),
            _ => (line, false),
        };
        let mut cursor = Cursor::new(before);
        cursor.skip_blanks();
        if cursor.is_at_end() {
            return has_encoding.then_some(Glance::Encoding);
        }
        let (offset, digits) = cursor.eat(b"/*").then(|| cursor.hex())?;
        if !(4..=8).contains(&digits) || !cursor.eat(b"*/") {
            return None;
        }
        cursor.skip_blanks();
        let start = cursor.at;
        let mnemonic =
            cursor.guard_and_mnemonic().filter(|_| matches!(cursor.peek(), b' ' | b';'))?;
        cursor.at += memchr3(b';', b'/', b'#', cursor.rest())?;
        let body = start..cursor.at;
        cursor.eat(b";").then(|| cursor.skip_blanks())?;
        cursor.is_at_end().then_some(Glance::Instruction { offset: offset as u32, body, mnemonic })
    }
}
