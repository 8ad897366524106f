//! A run of SASS lines as the scan sees it: counted and bounded, and not parsed.

use std::ops::Range;

use crate::isa::PADDING;
use crate::sass::Address;

/// Instructions in a row, with the encodings, labels and comments among and after them.
#[derive(Default)]
pub(super) struct Code {
    pub end: u64,
    pub instructions: u32,
    pub unreadable: u32,
    pub first: Option<Address>,
    pub last: Option<Address>,
    /// The function that a debugger names.
    pub symbol: Option<String>,
    pub is_convincing: bool,
    /// It starts with an address or a control column, as nothing in PTX does.
    pub has_columns: bool,
    /// It ends as a whole function does: in padding, or in a label that closes it.
    pub is_closed: bool,
    /// Its last instruction ends in a semicolon.
    pub has_terminator: bool,
    /// It is the text's last line, with neither a semicolon nor a line feed.
    pub may_be_cut: bool,
    /// From its first instruction to the end of its last, with that one's encoding.
    pub instruction_bytes: Range<u64>,
    /// Some line has a diff's `+`, or its `-`.
    pub has_added: bool,
    pub has_removed: bool,
}

impl Code {
    /// Takes in the run that follows.
    pub(super) fn append(&mut self, mut next: Code) {
        if next.may_be_cut && self.has_terminator {
            (next.instructions, next.unreadable) = (0, 1);
        }
        if self.instructions == 0 {
            self.first = next.first;
        }
        self.has_added |= next.has_added;
        self.has_removed |= next.has_removed;
        if next.instructions > 0 {
            self.instruction_bytes.end = next.instruction_bytes.end;
            (self.last, self.has_terminator) = (next.last, next.has_terminator);
        }
        self.instructions = self.instructions.saturating_add(next.instructions);
        self.unreadable = self.unreadable.saturating_add(next.unreadable);
        self.is_convincing |= next.is_convincing;
        self.is_closed = next.is_closed;
    }

    /// Takes in some ordinary instructions, given the offset and mnemonic of the last.
    #[inline]
    pub(super) fn add(&mut self, count: u32, offset: u32, mnemonic: &[u8]) {
        (self.last, self.is_closed) = (Some(Address::Offset(offset)), mnemonic == PADDING);
        self.instructions += count;
        self.has_terminator = true;
    }

    /// A `-` alone may be a list's bullet, but not before addresses.
    pub(super) fn is_diff(&self) -> bool {
        self.has_added || self.has_removed && self.first.is_some()
    }

    /// Whether an instruction at `next` goes back over offsets that this has had.
    #[inline]
    pub(super) fn is_rewound_by(&self, next: Option<Address>) -> bool {
        matches!((self.last, next), (Some(Address::Offset(last)), Some(Address::Offset(next))) if next <= last)
    }

    /// Whether an instruction at `next` starts another listing.
    #[inline]
    pub(super) fn is_restarted_by(&self, next: Option<Address>) -> bool {
        match (self.last, next) {
            (Some(Address::Offset(last)), Some(Address::Offset(next))) => next <= 8 && next < last,
            (Some(Address::Absolute(last, _)), Some(Address::Absolute(next, _))) => {
                next.abs_diff(last) > 1 << 24
            }
            _ => false,
        }
    }
}
