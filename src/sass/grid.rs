//! A short cut past `Glance` for cuobjdump's code, whose lines all keep the same columns.
//!
//! It takes AVX2. On other processors nothing fits a grid, and each line gets its glance.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

use std::ops::Range;

use memchr::memchr;

use super::Glance;
use super::cursor::Cursor;

const LANES: usize = 32;
/// The most bytes in an instruction's two lines.
const LONGEST_PAIR: usize = 14 * LANES;
/// The columns before the mnemonic that a guard may take.
const GUARD: usize = 8;
/// A longer instruction is left to `Glance`, since each of these columns has a bit of a `u64`.
const STATEMENT: usize = 64;
/// The length of `/* 0x000fe20000000800 */`, and the place of its digits.
const ENCODING: usize = 24;
const ENCODING_DIGITS: Range<usize> = 5..21;

/// Instructions in a row that fit a grid, at rising offsets. Each has two lines.
#[derive(Debug, PartialEq)]
pub(crate) struct GridRun<'a> {
    pub instructions: u32,
    pub bytes: usize,
    pub last_offset: u32,
    pub last_mnemonic: &'a [u8],
}

/// The columns of one instruction and the line of its second word, for testing the next against.
/// What it accepts has no styling, and `Glance` reads it in the same way.
pub(crate) struct Grid {
    /// The lowest byte that each column takes, and how far the highest is above that.
    lowest: [u8; LONGEST_PAIR],
    spread: [u8; LONGEST_PAIR],
    /// The bytes in both lines, with their line feeds.
    length: usize,
    address: Range<usize>,
    mnemonic: usize,
    /// A bit for each column from the mnemonic's to the encoding's.
    statement: u64,
}

impl Grid {
    /// The grid of the two lines with which `text` starts, if they are an encoded instruction.
    pub(crate) fn of(text: &[u8]) -> Option<Grid> {
        let near = &text[..text.len().min(LONGEST_PAIR)];
        let first = &near[..memchr(b'\n', near)?];
        let rest = &near[first.len() + 1..];
        let second = &rest[..memchr(b'\n', rest)?];
        let (Glance::Encoding, Glance::Instruction { body, mnemonic, .. }) =
            (Glance::at(second)?, Glance::at(first)?)
        else {
            return None;
        };
        let guard = mnemonic.start.checked_sub(GUARD)?;
        let mut cursor = Cursor { line: first, at: memchr(b'*', first)? + 1 };
        let address = cursor.take_while(|byte| byte.is_ascii_hexdigit());
        if address.end + "*/".len() > guard || body.start < guard {
            return None;
        }
        let encoding = first.trim_ascii_end().strip_suffix(b"*/")?.len() + 2 - ENCODING;
        let length = first.len() + second.len() + 2;
        let second_encoding = near[..length].trim_ascii_end().len() - ENCODING;
        let columns = (encoding - mnemonic.start).min(STATEMENT);
        let mut grid = Grid {
            lowest: [0; LONGEST_PAIR],
            spread: [u8::MAX; LONGEST_PAIR],
            length,
            address: address.clone(),
            mnemonic: mnemonic.start,
            statement: u64::MAX >> (STATEMENT - columns),
        };
        grid.lowest[..length].copy_from_slice(&near[..length]);
        grid.spread[..length].fill(0);
        grid.allow(address, b'0', b'f');
        grid.allow(guard..encoding, b' ', b' ');
        grid.allow(guard..mnemonic.start + columns, b' ', b'~');
        grid.allow(mnemonic.start..mnemonic.start + 1, b'A', b'Z');
        for start in [encoding, second_encoding] {
            grid.allow(start + ENCODING_DIGITS.start..start + ENCODING_DIGITS.end, b'0', b'f');
        }
        Some(grid)
    }

    fn allow(&mut self, columns: Range<usize>, lowest: u8, highest: u8) {
        self.lowest[columns.clone()].fill(lowest);
        self.spread[columns].fill(highest - lowest);
    }

    /// The run with which `text` starts, if its first instruction comes after the offset `after`.
    pub(crate) fn read<'a>(&self, text: &'a [u8], after: u32) -> Option<GridRun<'a>> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
            // SAFETY: the processor has just said that it has both.
            return unsafe { self.read_run(text, after) };
        }
        _ = (text, after);
        None
    }
}

#[cfg(target_arch = "x86_64")]
mod vectorised {
    use std::arch::x86_64::*;

    use super::{Cursor, GUARD, Grid, GridRun, LANES, STATEMENT};

    fn load(row: &[u8; LANES]) -> __m256i {
        // SAFETY: any 32 bytes are a vector.
        unsafe { std::mem::transmute(*row) }
    }

    impl Grid {
        #[target_feature(enable = "avx2,bmi1")]
        pub(super) fn read_run<'a>(&self, text: &'a [u8], after: u32) -> Option<GridRun<'a>> {
            let mut run =
                GridRun { instructions: 0, bytes: 0, last_offset: after, last_mnemonic: &[] };
            while let Some((offset, mnemonic)) = self.instruction(&text[run.bytes..])
                && offset > run.last_offset
            {
                run.instructions += 1;
                run.bytes += self.length;
                (run.last_offset, run.last_mnemonic) = (offset, mnemonic);
            }
            if run.instructions > 0 { Some(run) } else { None }
        }

        /// The offset and mnemonic of the instruction with which `text` starts, if it fits.
        #[target_feature(enable = "avx2,bmi1")]
        #[inline]
        fn instruction<'a>(&self, text: &'a [u8]) -> Option<(u32, &'a [u8])> {
            let rows = text.get(..self.length.next_multiple_of(LANES))?.as_chunks().0;
            let limits = self.lowest.as_chunks().0.iter().zip(self.spread.as_chunks().0);
            let mut excess = _mm256_setzero_si256();
            for (row, (lowest, spread)) in rows.iter().zip(limits) {
                let above = _mm256_sub_epi8(load(row), load(lowest));
                excess = _mm256_or_si256(excess, _mm256_subs_epu8(above, load(spread)));
            }
            let (offset, digits) = Cursor { line: text, at: self.address.start }.hex();
            if _mm256_testz_si256(excess, excess) == 0 || digits != self.address.len() {
                return None;
            }
            let mnemonic = self.mnemonic_of(text.get(self.mnemonic..)?.first_chunk()?)?;
            let guarded: &[u8; GUARD + 2] = text[self.mnemonic - GUARD..].first_chunk()?;
            if guarded[..GUARD] != [b' '; GUARD] {
                let mut cursor = Cursor::new(guarded);
                cursor.skip_blanks();
                if cursor.guard_and_mnemonic()?.start != GUARD {
                    return None;
                }
            }
            Some((offset as u32, mnemonic))
        }

        /// The mnemonic, if the columns hold one with its operands, a semicolon and then blanks.
        #[target_feature(enable = "avx2,bmi1")]
        #[inline]
        fn mnemonic_of<'a>(&self, columns: &'a [u8; STATEMENT]) -> Option<&'a [u8]> {
            let rows = columns.as_chunks().0;
            let (first, second) = (load(&rows[0]), load(&rows[1]));
            let blanks = places(first, b" ") | places(second, b" ") << LANES;
            let stops = places(first, b";/#") | places(second, b";/#") << LANES;
            let end = stops.trailing_zeros() as usize;
            if columns.get(end) != Some(&b';') || (!blanks & self.statement) >> end != 1 {
                return None;
            }
            // A longer mnemonic, or one with other letters, is left to `Glance`.
            let alphanumeric = within(first, b'A', b'Z') | within(first, b'0', b'9');
            let length = (alphanumeric | places(first, b"._")).trailing_ones() as usize;
            let is_mnemonic = alphanumeric & 0b10 != 0 && (blanks | stops) >> length & 1 != 0;
            if is_mnemonic { Some(&columns[..length]) } else { None }
        }
    }

    /// A bit for each lane that has one of some bytes.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn places<const N: usize>(row: __m256i, bytes: &[u8; N]) -> u64 {
        let mut lanes = _mm256_setzero_si256();
        for &byte in bytes {
            lanes = _mm256_or_si256(lanes, _mm256_cmpeq_epi8(row, _mm256_set1_epi8(byte as i8)));
        }
        (_mm256_movemask_epi8(lanes) as u32).into()
    }

    /// A bit for each lane that lies in a range of ASCII.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn within(row: __m256i, lowest: u8, highest: u8) -> u64 {
        let is_above = _mm256_cmpgt_epi8(row, _mm256_set1_epi8(lowest as i8 - 1));
        let is_below = _mm256_cmpgt_epi8(_mm256_set1_epi8(highest as i8 + 1), row);
        (_mm256_movemask_epi8(_mm256_and_si256(is_above, is_below)) as u32).into()
    }
}
