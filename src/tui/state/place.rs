//! Places in the explorer, which its history, lists and reloads refer to.

use super::Subject;
use crate::isa::Language;
use crate::render::{InstructionRef, Item, Listing};

/// One of the two code panes: PTX and SASS, or old and new.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Side {
    Left,
    #[default]
    Right,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::Left, Side::Right];

    pub(crate) fn other(self) -> Side {
        if self == Side::Left { Side::Right } else { Side::Left }
    }

    /// Where a language is shown when PTX is beside SASS.
    pub(crate) fn of(language: Language) -> Side {
        if language == Language::Ptx { Side::Left } else { Side::Right }
    }

    /// What a side shows when PTX is beside SASS.
    pub(crate) fn language(self) -> Language {
        if self == Side::Left { Language::Ptx } else { Language::Sass }
    }
}

/// A row of a pane, said in a way that holds before the pane is loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RowRef {
    /// Wherever the view was left.
    Unchanged,
    Instruction(InstructionRef),
    /// The row of a PTX instruction that faces one of its SASS instructions.
    Repeat(InstructionRef, u32),
    Row {
        function: u32,
        row: u32,
    },
    /// The instruction that holds this byte.
    Offset(u64),
    /// The first row on or after this line of the input.
    Line(u64),
    /// After a reload: the row with this text that is nearest to this item.
    NearestText {
        text: String,
        near: usize,
    },
}

impl RowRef {
    pub(crate) fn of(listing: &Listing, index: usize) -> RowRef {
        match listing.items()[index] {
            Item::Row { function, row } => RowRef::Row { function, row },
            Item::Repeat { at, nth } => RowRef::Repeat(at, nth),
            _ => RowRef::NearestText { text: listing.text(index).to_owned(), near: index },
        }
    }

    /// A SASS instruction by its offset, or without one by its line.
    pub(crate) fn offset_or_line(offset: Option<u32>, line: u64) -> RowRef {
        offset.map_or(RowRef::Line(line), |offset| RowRef::Offset(offset.into()))
    }

    /// The item of `listing` that this is.
    pub(crate) fn find(&self, listing: &Listing) -> Option<usize> {
        let (main, count) = (listing.main(), listing.items().len());
        match self {
            RowRef::Unchanged => None,
            RowRef::Instruction(at) => {
                let function = listing.functions.get(at.function as usize)?;
                let row = function.instructions.get(at.index())?.row;
                Some(listing.index_of_row(at.function, row as usize))
            }
            &RowRef::Repeat(at, nth) => {
                let first = RowRef::Instruction(at).find(listing)?;
                let is_there =
                    listing.items().get(first + nth as usize) == Some(&Item::Repeat { at, nth });
                Some(if is_there { first + nth as usize } else { first })
            }
            RowRef::Row { function, row } => Some(listing.index_of_row(*function, *row as usize)),
            RowRef::Offset(offset) => {
                let holder = main.at_offset(*offset).or_else(|| {
                    main.instructions.iter().rposition(|each| {
                        each.offset.is_some_and(|start| u64::from(start) <= *offset)
                    })
                });
                Some(listing.index_of(InstructionRef::main(holder?)))
            }
            RowRef::Line(line) => {
                for (function, number) in listing.functions.iter().zip(0..) {
                    if let Some(row) = function.rows.iter().position(|row| row.line >= *line)
                        && function.rows[0].line <= *line
                    {
                        return Some(listing.index_of_row(number, row));
                    }
                }
                None
            }
            RowRef::NearestText { text, near } => {
                let same = (0..count).filter(|&index| listing.text(index) == text);
                same.min_by_key(|index| index.abs_diff(*near)).or(Some((*near).min(count - 1)))
            }
        }
    }
}

/// A row of one pane of one subject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub subject: Subject,
    pub side: Side,
    pub row_ref: RowRef,
    /// How far down the pane to put it, when going back to a place.
    pub level: Option<isize>,
}

impl Place {
    pub(crate) fn new(subject: Subject, side: Side, row_ref: RowRef) -> Self {
        Place { subject, side, row_ref, level: None }
    }
}
