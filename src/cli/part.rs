//! `--range` and `--loop`: the part of each function that a command looks at.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use regex::Regex;

use super::labels::place;
use crate::catalog::{FileLine, Location};
use crate::review::Review;
use crate::workspace::analysis::Analysis;

#[derive(clap::Args, Default)]
#[group(id = "part")]
pub(super) struct Options {
    /// Only these offsets, such as 0x100..0x1f0, or these source lines, such as k.cu:12..20
    #[arg(long, value_name = "FROM..TO")]
    range: Option<Range>,
    /// Only the loop that stats lists at this offset; main is the one that it lists first
    #[arg(long = "loop", value_name = "OFFSET")]
    loop_start: Option<LoopStart>,
    #[arg(skip)]
    was_found: AtomicBool,
}

/// Both ends are included.
#[derive(Clone)]
enum Range {
    Offsets(RangeInclusive<u64>),
    Lines { first: FileLine, last: u32 },
}

static LINES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<file>.+?):(?<first>\d+)(?:\.\.(?:.+:)?(?<last>\d*))?$").expect("a pattern")
});

/// An offset, read as `locate` reads it.
fn offset(text: &str) -> Option<u64> {
    match text.parse() {
        Ok(Location { function: None, address, line: None }) => address,
        _ => None,
    }
}

impl FromStr for Range {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let range = Range::of_lines(text).or_else(|| Range::of_offsets(text));
        match range.ok_or("expected offsets such as 0x100..0x1f0, or lines such as k.cu:12..20")? {
            Range::Offsets(offsets) if offsets.is_empty() => Err("it ends before it starts"),
            Range::Lines { first, last } if last < first.line => Err("it ends before it starts"),
            range => Ok(range),
        }
    }
}

impl Range {
    fn of_lines(text: &str) -> Option<Range> {
        let parts = LINES.captures(text)?;
        let first = FileLine { file: parts["file"].to_owned(), line: parts["first"].parse().ok()? };
        let last = match parts.name("last").map(|last| last.as_str()) {
            None => first.line,
            Some("") => u32::MAX,
            Some(digits) => digits.parse().ok()?,
        };
        Some(Range::Lines { first, last })
    }

    fn of_offsets(text: &str) -> Option<Range> {
        let (from, to) = text.split_once("..")?;
        // In `0f00..1200`, which is copied from a listing, one end shows what both are.
        let is_as_listed = |end: &str| {
            let has_prefix = end.to_ascii_lowercase().starts_with("0x");
            end.len() > 1 && !has_prefix && (end.starts_with('0') || end.parse::<u64>().is_err())
        };
        let read = |end: &str, if_open: u64| match u64::from_str_radix(end, 16) {
            _ if end.is_empty() => Some(if_open),
            Ok(hexadecimal) if is_as_listed(from) || is_as_listed(to) => Some(hexadecimal),
            _ => offset(end),
        };
        Some(Range::Offsets(read(from, 0)?..=read(to, u64::MAX)?))
    }

    fn instructions(&self, analysis: &Analysis) -> Result<Vec<usize>> {
        let offsets = match self {
            Range::Lines { first, last } => return analysis.instructions_from_lines(first, *last),
            Range::Offsets(offsets) => offsets,
        };
        let mut found = Vec::new();
        for (index, instruction) in analysis.function()?.instructions.iter().enumerate() {
            if instruction.offset.is_some_and(|offset| offsets.contains(&offset.into())) {
                found.push(index);
            }
        }
        Ok(found)
    }
}

#[derive(Clone)]
enum LoopStart {
    Main,
    /// `1200` is hexadecimal in the text of `stats` and decimal in its JSON, so both are tried.
    At {
        text: String,
        offset: u64,
    },
}

impl FromStr for LoopStart {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match offset(text) {
            _ if text == "main" => Ok(LoopStart::Main),
            Some(offset) => Ok(LoopStart::At { text: text.to_owned(), offset }),
            None => Err("expected an offset such as 0x1c0, or main"),
        }
    }
}

impl LoopStart {
    /// An index into the review's loops.
    fn find(&self, review: &Review) -> Option<usize> {
        let LoopStart::At { text, offset } = self else {
            return review.ranked_loops().first().copied();
        };
        let (function, loops) = (review.function(), review.loops());
        let offset_of = |first: usize| function.instructions[first].offset.map(u64::from);
        let by_offset = loops.iter().position(|each| offset_of(each.first) == Some(*offset));
        by_offset.or_else(|| loops.iter().position(|each| place(function, each.first) == *text))
    }
}

/// Some of a function's instructions.
pub(super) struct Part {
    /// Indices, in order. There is at least one.
    pub instructions: Vec<usize>,
    /// `loop at 01c0` or `0100..01f0`
    pub title: String,
}

impl Part {
    pub(super) fn has(&self, instruction: usize) -> bool {
        self.instructions.binary_search(&instruction).is_ok()
    }
}

/// What the options take of one function.
pub(super) enum Taken {
    Whole,
    Part(Part),
    Nothing,
}

impl Options {
    pub(super) fn takes_whole(&self) -> bool {
        self.range.is_none() && self.loop_start.is_none()
    }

    pub(super) fn take(&self, analysis: &Analysis) -> Result<Taken> {
        if self.takes_whole() {
            return Ok(Taken::Whole);
        }
        let review = analysis.review()?;
        let (function, flow) = (review.function(), review.flow());
        let mut instructions = match &self.range {
            Some(range) => range.instructions(analysis)?,
            None => (0..function.instructions.len()).collect(),
        };
        let mut title = Vec::new();
        if let Some(start) = &self.loop_start {
            let Some(wanted) = start.find(review) else { return Ok(Taken::Nothing) };
            instructions.retain(|index| {
                flow.loops.around(flow.cfg.block_of(*index)).any(|it| it == wanted)
            });
            title.push(format!("loop at {}", place(function, review.loops()[wanted].first)));
        }
        let (Some(&first), Some(&last)) = (instructions.first(), instructions.last()) else {
            return Ok(Taken::Nothing);
        };
        match &self.range {
            Some(Range::Offsets(_)) => {
                title.push(format!("{}..{}", place(function, first), place(function, last)));
            }
            Some(Range::Lines { first, last }) => title.push(lines_title(first, *last)),
            None => {}
        }
        self.was_found.store(true, Ordering::Relaxed);
        Ok(Taken::Part(Part { instructions, title: title.join(", ") }))
    }

    /// Once every function has been looked at: an error if none had anything to take.
    pub(super) fn require_found(&self) -> Result<()> {
        if self.takes_whole() || self.was_found.load(Ordering::Relaxed) {
            return Ok(());
        }
        match (&self.loop_start, &self.range) {
            (Some(_), Some(_)) => bail!("no instruction is both in that loop and in that range"),
            (Some(LoopStart::Main), None) => bail!("no selected function has a loop"),
            (Some(LoopStart::At { text, .. }), None) => {
                bail!("no loop starts at {text}; `sasslens stats --all` lists the loops")
            }
            (None, Some(Range::Lines { first, last })) => bail!(
                "no instruction comes from {}; source lines need a build with -lineinfo",
                lines_title(first, *last)
            ),
            (None, _) => bail!("no instruction has an offset in that range"),
        }
    }
}

fn lines_title(FileLine { file, line }: &FileLine, last: u32) -> String {
    match last {
        _ if last == *line => format!("{file}:{line}"),
        u32::MAX => format!("{file}:{line}.."),
        _ => format!("{file}:{line}..{last}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_read_as_people_and_listings_write_it() {
        let read = |text: &str| match text.parse() {
            Ok(Range::Offsets(offsets)) => format!("{:x} {:x}", offsets.start(), offsets.end()),
            Ok(Range::Lines { first, last }) => lines_title(&first, last),
            Err(_) => "error".to_owned(),
        };
        for (text, expected) in [
            ("0x100..0x1f0", "100 1f0"),
            ("256..496", "100 1f0"),
            ("0..256", "0 100"),
            ("0x100..512", "100 200"),
            ("0f00..1200", "f00 1200"),
            ("1200..12a0", "1200 12a0"),
            ("..0x20", "0 20"),
            ("0x20..", "20 ffffffffffffffff"),
            ("../src/k.cu:12..20", "../src/k.cu:12..20"),
            ("k.cu:12..k.cu:20", "k.cu:12..20"),
            (r"C:\k.cu:12", r"C:\k.cu:12"),
            ("0x20..0x10", "error"),
            ("k.cu:9..3", "error"),
            ("0x20", "error"),
            ("here..there", "error"),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }
}
