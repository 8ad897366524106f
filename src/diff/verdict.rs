use std::fmt;

use clap::ValueEnum;

/// The first of these that is true of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The same instructions and control bits
    Identical,
    /// Only stall, yield, barrier or reuse bits differ
    Scheduling,
    /// The same data flow in the same order, in other registers
    Registers,
    /// The same data flow in another order
    Reordered,
    /// Anything else, and whatever could not be read
    Changed,
    /// Only in the new build
    Added,
    /// Only in the old build
    Removed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.to_possible_value().expect("no verdict is hidden").get_name())
    }
}

/// What a reader should know beside the verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    ControlNotCompared,
    /// One listing names symbols where the other has the linker's blanks.
    RelocationsNotCompared,
    Unreadable {
        lines: usize,
    },
    /// The error of a side that could not be loaded.
    NotLoaded(String),
    Declarations,
    ConstantData {
        bank: u8,
        offset: Option<u32>,
    },
    UnprintedBits,
    /// The same instructions, and no proof that they do the same.
    Unproven {
        line: u64,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Note::ControlNotCompared => write!(out, "control bits were not compared"),
            Note::RelocationsNotCompared => write!(out, "relocations were not compared"),
            Note::Unreadable { lines: 1 } => write!(out, "1 line could not be read"),
            Note::Unreadable { lines } => write!(out, "{lines} lines could not be read"),
            Note::NotLoaded(error) => write!(out, "could not be read: {error}"),
            Note::Declarations => write!(out, "declarations differ"),
            Note::ConstantData { bank, offset: None } => {
                write!(out, "the data in c[{bank:#x}] differs")
            }
            Note::ConstantData { bank, offset: Some(offset) } => {
                write!(out, "the data at c[{bank:#x}][{offset:#x}] differs")
            }
            Note::UnprintedBits => write!(out, "encodings differ in bits that are not printed"),
            Note::Unproven { line } => {
                write!(
                    out,
                    "the same opcodes, but order or data flow may differ near old line {line}"
                )
            }
        }
    }
}

impl serde::Serialize for Note {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
