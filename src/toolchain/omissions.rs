//! Instructions that nvdisasm passes over in silence, as it does in some of cuBLASLt's kernels.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::complete::offset_of;
use crate::learned::{WORD_BYTES, Word};

/// Stands in a listing for such an instruction, before its encoding. No parser takes it for one,
/// so every analysis knows that it has not seen the whole function.
pub(crate) const OMITTED: &str = "(not printed by nvdisasm:";

/// The 64-bit words that stand alone on a line of `nvdisasm -hex`. Both halves of an omitted
/// instruction do, which tells it from a line that was lost.
pub(super) fn lone_words(encoded_listing: &str) -> FxHashSet<u64> {
    let word = |line: &str| {
        let digits = line.trim_ascii().strip_prefix("/* 0x")?.strip_suffix(" */")?;
        u64::from_str_radix(digits, 16).ok()
    };
    encoded_listing.lines().filter_map(word).collect()
}

/// The listing with a line for each missing instruction of `code` that is among `lone_words`.
pub(super) fn mark_omissions(listing: &str, code: &[u8], lone_words: &FxHashSet<u64>) -> String {
    let (words, mut marked) = (code.as_chunks::<WORD_BYTES>().0, String::new());
    let mark = |marked: &mut String, missing: std::ops::Range<usize>| {
        for (index, word) in words.iter().enumerate().take(missing.end).skip(missing.start) {
            let (offset, word) = (index * WORD_BYTES, Word::from_le_bytes(*word));
            if lone_words.contains(&(word as u64)) {
                let _ = writeln!(marked, "/*{offset:04x}*/ {OMITTED} {word:#034x}) ;");
            }
        }
    };
    // Labels belong to the next instruction that is printed, so they wait for it.
    let (mut next, mut labels) = (0, String::new());
    for line in listing.split_inclusive('\n') {
        labels.push_str(line);
        let Some(offset) = offset_of(line) else { continue };
        if next == 0 {
            marked.extend(labels.drain(..labels.len() - line.len()));
        }
        mark(&mut marked, next..offset / WORD_BYTES);
        marked.extend(labels.drain(..));
        next = offset / WORD_BYTES + 1;
    }
    mark(&mut marked, next..words.len());
    marked + &labels
}

#[cfg(test)]
mod tests {
    use super::super::complete::listing_is_whole;
    use super::*;

    #[test]
    fn only_what_nvdisasm_has_omitted_is_marked() {
        let code = [1, 2, 3, 4, 5].map(Word::to_le_bytes).concat();
        let listing = "k:\n/*0010*/ NOP ;\n.L_x_0:\n/*0030*/ EXIT ;\n.L_x_1:\n";
        let encoded = |words: &[u64]| {
            lone_words(&String::from_iter(words.iter().map(|it| format!("  /* {it:#018x} */\n"))))
        };
        let marked = mark_omissions(listing, &code, &encoded(&[1, 3, 5]));
        let starts: Vec<_> = marked.lines().map(|line| &line[..line.len().min(13)]).collect();
        let expected = [
            "k:",
            "/*0000*/ (not",
            "/*0010*/ NOP ",
            "/*0020*/ (not",
            ".L_x_0:",
            "/*0030*/ EXIT",
            "/*0040*/ (not",
            ".L_x_1:",
        ];
        assert_eq!(starts, expected);
        assert!(listing_is_whole(&marked, code.len()));
        assert_eq!(crate::sass::parse(marked, 1, None).problems.len(), 3);
        assert!(!listing_is_whole(&mark_omissions(listing, &code, &encoded(&[1, 5])), code.len()));
    }
}
