//! The structure of one block, found without knowing what came before it.

use std::ops::Range;

use memchr::memchr;

use super::code::Code;
use super::landmark::{Landmark, name_beside_call, name_for_address, version};
use crate::binary::may_spell_code;
use crate::isa::{PADDING, may_be_call_or_jump};
use crate::sass::{
    Address, Glance, Grid, Heading, Line, Statement, is_function_label, is_word_label,
};
use crate::text::{Block, RawBlock, has_styling, line_around};

/// Less than this is read line by line, and not stepped over.
const LEAST_STRIDE: usize = 4 << 10;

/// Up to here every line is read when counting, so that damage by hand is seen in any small file.
const READ_IN_FULL: u64 = 16 << 20;

/// How closely a text is read. Short of `EveryLine`, a run of lines can be taken for code when the
/// addresses at its ends account for them all, so a garbled line among them goes unnoticed until
/// its function is parsed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    EveryLine,
    /// Counts the instructions of each function.
    Count,
    /// Only finds where functions are.
    Skim,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub(super) events: Vec<Event>,
    pub(super) end: u64,
    pub line_feeds: u64,
    /// It may have a cubin that is written as an array or a string.
    pub(super) may_spell_code: bool,
}

pub(super) struct Event {
    pub offset: u64,
    /// Line feeds before it in the block.
    pub line: u64,
    pub kind: Kind,
}

pub(super) enum Kind {
    Code(Code),
    Heading(Heading),
    /// A label that may name a function.
    Label(String),
    /// A label such as `Kernel` or `GEMM`, which may as well be a branch target or prose.
    Word(String),
    /// A name for an address, from a comment.
    Naming(u64, String),
    Landmark(Landmark),
}

impl Outline {
    pub(crate) fn of(block: &Block, depth: Depth) -> Outline {
        let mut reader = Reader::new(block.offset, block.bytes);
        let (mut start, size) = (0, block.bytes.len());
        let may_skim = match depth {
            Depth::EveryLine => false,
            Depth::Count => block.offset >= READ_IN_FULL,
            Depth::Skim => true,
        };
        // Most blocks of a large dump lie within one function; the rest are tried in halves.
        let mut stride = size;
        while start < size {
            let piece =
                start..size.min(line_around(block.bytes, size.min(start + stride) - 1).end + 1);
            if may_skim && reader.skim(block, piece.clone(), depth).is_some() {
                (start, stride) = (piece.end, stride * 2);
            } else if may_skim && stride > LEAST_STRIDE {
                stride = stride.min(piece.len()) / 2 + 1;
            } else {
                start = piece.end;
                reader.read_lines(piece);
            }
        }
        reader.finish()
    }

    /// As `of`. Reading every line needs no index, so a block without styling is spared that pass.
    pub(crate) fn of_raw(block: RawBlock, depth: Depth) -> Outline {
        if depth == Depth::EveryLine {
            let mut reader = Reader { unstyled_to: 0, ..Reader::new(block.offset, block.bytes) };
            reader.read_lines(0..block.bytes.len());
            if !reader.has_met_styling {
                return reader.finish();
            }
        }
        Outline::of(&block.indexed(), depth)
    }
}

struct Reader<'a> {
    /// Where the bytes start in the text.
    offset: u64,
    bytes: &'a [u8],
    /// How far the bytes are known to have no styling. Reading stops where it meets any.
    unstyled_to: usize,
    has_met_styling: bool,
    outline: Outline,
    /// The run being read, with its offset and line.
    code: Option<(u64, u64, Code)>,
    /// The columns of the latest instruction that had its encoding beside it.
    grid: Option<Grid>,
}

impl<'a> Reader<'a> {
    fn new(offset: u64, bytes: &'a [u8]) -> Self {
        let outline = Outline { end: offset + bytes.len() as u64, ..Outline::default() };
        Reader {
            offset,
            bytes,
            unstyled_to: bytes.len(),
            has_met_styling: false,
            outline,
            code: None,
            grid: None,
        }
    }

    fn finish(mut self) -> Outline {
        self.end_code();
        // A listing is not searched a second time.
        let is_listing = |event: &Event| matches!(&event.kind, Kind::Code(it) if it.has_columns);
        if !self.outline.events.iter().any(is_listing) {
            self.outline.may_spell_code = may_spell_code(self.bytes);
        }
        self.outline
    }

    /// Steps over a piece in which every line is code, as its count of lines proves.
    fn skim(&mut self, block: &Block, piece: Range<usize>, depth: Depth) -> Option<()> {
        let bytes = self.bytes;
        let instruction = |position: usize| {
            let range = line_around(bytes, position);
            match Glance::at(&bytes[range.clone()]) {
                Some(Glance::Instruction { offset, .. }) => Ok((range, offset)),
                _ => Err(range),
            }
        };
        let (first, from) = (instruction(piece.start))
            .or_else(|line| instruction((line.end + 1).min(piece.end - 1)))
            .ok()?;
        let (last, to) = (instruction(piece.end - 1))
            .or_else(|line| instruction(line.start.saturating_sub(1).max(piece.start)))
            .ok()?;
        // With encodings there is a line for each 8 bytes of code; without, one for each 16.
        let step = if bytes[first.clone()].trim_ascii_end().ends_with(b"*/") { 8 } else { 16 };
        if first.end >= last.start {
            return None;
        }
        let before_first = block.line_feeds_before(first.end + 1);
        let before_last = block.line_feeds_before(last.start);
        let feeds = u64::from(before_last - before_first);
        let distance = to.checked_sub(from)?;
        let has_second_word =
            || Glance::at(&bytes[line_around(bytes, first.end + 1)]) == Some(Glance::Encoding);
        let is_countable = from % 16 == 0 && (step == 16 || has_second_word());
        if u64::from(distance) != (feeds + 1) * step || depth == Depth::Count && !is_countable {
            return None;
        }
        self.read_lines(piece.start..first.end + 1);
        self.outline.line_feeds += feeds;
        let code = self.extend(self.offset + first.start as u64..self.offset + last.start as u64);
        code.instructions += (distance / 16).saturating_sub(1);
        self.read_lines(last.start..piece.end);
        Some(())
    }

    fn read_lines(&mut self, piece: Range<usize>) {
        let (bytes, mut start) = (&self.bytes[..piece.end], piece.start);
        while start < piece.end {
            let feed = memchr(b'\n', &bytes[start..]);
            let line = &bytes[start..feed.map_or(piece.end, |length| start + length)];
            if start + line.len() > self.unstyled_to {
                self.unstyled_to = piece.end.min(start + line.len() + LEAST_STRIDE);
                self.has_met_styling = has_styling(&bytes[start..self.unstyled_to]);
                if self.has_met_styling {
                    return;
                }
            }
            let feeds = if feed.is_some() { 1 } else { 0 };
            let end = start + line.len() + feeds;
            let extent = self.offset + start as u64..self.offset + end as u64;
            let glance = self.continue_code(line, extent.end);
            if glance.is_none() {
                self.read_line(line, extent, feed.is_some());
            }
            self.outline.line_feeds += feeds as u64;
            start = end;
            if glance == Some(Glance::Encoding) {
                start = self.continue_in_grid(start..piece.end);
            }
        }
    }

    /// Adds the instructions that keep their columns to the run of code, and returns their end.
    fn continue_in_grid(&mut self, piece: Range<usize>) -> usize {
        let Some((.., code)) = &mut self.code else { return piece.start };
        let Some(Address::Offset(after)) = code.last else { return piece.start };
        let text = &self.bytes[piece.clone()];
        let read = |grid: &Option<Grid>| grid.as_ref()?.read(text, after);
        let mut run = read(&self.grid);
        if run.is_none() {
            self.grid = Grid::of(text);
            run = read(&self.grid);
        }
        let Some(run) = run else { return piece.start };
        code.add(run.instructions, run.last_offset, run.last_mnemonic);
        code.end += run.bytes as u64;
        code.instruction_bytes.end = code.end;
        self.outline.line_feeds += 2 * u64::from(run.instructions);
        piece.start + run.bytes
    }

    /// Adds an ordinary line to the run of code that is open.
    #[inline(always)]
    fn continue_code(&mut self, line: &[u8], end: u64) -> Option<Glance> {
        let (.., code) = self.code.as_mut()?;
        if !code.is_convincing {
            return None;
        }
        let glance = Glance::at(line)?;
        if let Glance::Instruction { offset, mnemonic, .. } = &glance {
            if code.is_rewound_by(Some(Address::Offset(*offset))) {
                return None;
            }
            code.add(1, *offset, &line[mnemonic.clone()]);
        }
        (code.end, code.instruction_bytes.end) = (end, end);
        Some(glance)
    }

    fn read_line(&mut self, line: &[u8], extent: Range<u64>, has_feed: bool) {
        let offset = extent.start;
        match Line::read(line) {
            Line::Instruction(statement) if !has_feed && !statement.has_terminator => {
                self.end_code();
                self.instruction(line, &statement, extent.clone());
                self.extend(extent).may_be_cut = true;
            }
            Line::Blank => {}
            Line::Instruction(statement) => self.instruction(line, &statement, extent),
            Line::Encoding(_) => self.extend(extent.clone()).instruction_bytes.end = extent.end,
            Line::Unreadable(_) => self.extend(extent).unreadable += 1,
            Line::Label(name) => {
                let name = &line[name];
                if name[0] == b'.'
                    && let Some(heading) = Heading::read(name)
                {
                    self.push(offset, Kind::Heading(heading));
                } else if is_function_label(name) {
                    self.push(offset, Kind::Label(String::from_utf8_lossy(name).into_owned()));
                } else if is_word_label(name) {
                    self.push(offset, Kind::Word(String::from_utf8_lossy(name).into_owned()));
                    self.extend(extent);
                } else {
                    self.extend(extent).is_closed = name.starts_with(b".L");
                }
            }
            Line::Comment(range) => {
                let text = &line[range.clone()];
                // A module that has lost its line breaks starts with a comment.
                if text.ends_with(b"}")
                    && let Some((landmark, start)) = version(text)
                {
                    return self.landmark(offset + (range.start + start) as u64, landmark);
                }
                if let Some(heading) = Heading::read(text) {
                    return self.push(offset, Kind::Heading(heading));
                }
                if !text.starts_with(b"//##")
                    && let Some((address, name)) = name_for_address(text)
                {
                    self.push(offset, Kind::Naming(address, name));
                }
                self.extend(extent);
            }
            Line::Directive(text) | Line::Other(text) => {
                if let Some(heading) = Heading::read(&line[text.clone()]) {
                    self.push(offset, Kind::Heading(heading));
                } else if let Some((landmark, start)) = Landmark::read(&line[text.clone()]) {
                    let start = if start == 0 { 0 } else { text.start + start };
                    self.landmark(offset + start as u64, landmark);
                }
            }
        }
    }

    fn landmark(&mut self, offset: u64, landmark: Landmark) {
        let last = self.outline.events.last().map(|event| &event.kind);
        let follows_statement = matches!(last, Some(Kind::Landmark(Landmark::PtxStatement)))
            && self.code.as_ref().is_none_or(|(.., code)| code.instructions == 0);
        if landmark != Landmark::PtxStatement || !follows_statement {
            self.push(offset, Kind::Landmark(landmark));
        }
    }

    fn instruction(&mut self, line: &[u8], statement: &Statement, extent: Range<u64>) {
        let mnemonic = &line[statement.mnemonic.clone()];
        let symbol = &line[statement.symbol.clone()];
        if let Some((.., code)) = &self.code
            && (code.is_restarted_by(statement.address)
                || code.is_rewound_by(statement.address)
                || code.symbol.as_ref().is_some_and(|name| name.as_bytes() != symbol))
        {
            self.end_code();
        }
        // Only a call or a jump names an address, and decoding every opcode would slow the scan.
        if may_be_call_or_jump(mnemonic) && memchr(b'x', line).is_some() {
            let tail = statement.tail(line);
            let remark = &line[tail.comment];
            let naming = name_for_address(remark).or(name_beside_call(&line[tail.text], remark));
            if let Some((address, name)) = naming {
                self.push(extent.start, Kind::Naming(address, name));
            }
        }
        let code = self.extend(extent.clone());
        code.instruction_bytes.end = extent.end;
        code.has_added |= statement.sign == Some(b'+');
        code.has_removed |= statement.sign == Some(b'-');
        if code.instructions == 0 {
            code.instruction_bytes.start = extent.start;
            code.first = statement.address;
            code.has_columns = statement.address.is_some() || statement.has_listing_columns();
            code.symbol = if symbol.is_empty() {
                None
            } else {
                Some(String::from_utf8_lossy(symbol).into_owned())
            };
        }
        (code.last, code.has_terminator) = (statement.address, statement.has_terminator);
        code.is_convincing = code.is_convincing || statement.is_convincing(line);
        code.is_closed = mnemonic == PADDING;
        code.instructions += 1 + statement.others_on_line(line).count() as u32;
    }

    #[inline]
    fn extend(&mut self, line: Range<u64>) -> &mut Code {
        let number = self.outline.line_feeds;
        let (.., code) = self.code.get_or_insert_with(|| (line.start, number, Code::default()));
        code.end = line.end;
        code
    }

    fn end_code(&mut self) {
        if let Some((offset, line, code)) = self.code.take() {
            self.outline.events.push(Event { offset, line, kind: Kind::Code(code) });
        }
    }

    fn push(&mut self, offset: u64, kind: Kind) {
        self.end_code();
        self.outline.events.push(Event { offset, line: self.outline.line_feeds, kind });
    }
}
