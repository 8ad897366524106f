//! What a cubin adds to the listing of a function's bare words: its symbols, notes and relocations.

use object::elf;
use rustc_hash::FxHashSet;

use super::code::CodeSymbol;
use super::cubin::Relocation;
use super::{Code, info};

const JUMP_TABLES: u8 = 0x34;
const ANNOTATIONS: u8 = 0x55;
/// The kind of annotation that marks a spill or a reload.
const SPILL: u64 = 1;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SymbolRole {
    /// A function or subroutine, with its end.
    Function(u64),
    Section,
    /// A name for a place, as hand-written code has at its start and end.
    Label,
}

pub(crate) struct PlacedSymbol {
    /// Its number in a listing without names.
    pub number: u32,
    pub role: SymbolRole,
    /// Its `st_info` and `st_other`.
    pub kind: (u8, u8),
    pub start: u64,
}

pub(crate) enum Note {
    Spill,
    /// The offsets to which an indirect branch may go, each once, and whether the table repeats any.
    JumpTable {
        targets: Vec<u64>,
        has_repeats: bool,
    },
}

/// What a relocation points at.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum Referent {
    OtherSymbol,
    OwnSymbol,
    /// An offset into the function, as a return address is.
    OwnCode(u64),
}

pub(crate) struct Reference {
    /// Of its instruction.
    pub offset: u64,
    pub symbol: u32,
    /// The relocation's type, whether it has an addend, and the symbol's `st_info` and `st_other`.
    pub kind: (u32, bool, u8, u8),
    pub referent: Referent,
}

pub(crate) struct Landmarks {
    /// See `Platform::header`.
    pub header: u64,
    pub own_symbol: u32,
    pub symbols: Vec<PlacedSymbol>,
    /// Each with the offset of its instruction.
    pub notes: Vec<(u64, Note)>,
    pub references: Vec<Reference>,
}

impl Code {
    /// `None` if the listing depends on other kinds of symbol, note or relocation.
    pub(crate) fn landmarks(&self) -> Option<Landmarks> {
        let has_whole_words =
            self.platform.arch.chip().is_volta_or_later() && self.bytes.len().is_multiple_of(16);
        if !has_whole_words {
            return None;
        }
        let mut symbols = Vec::new();
        for (symbol, number) in self.symbols.iter().zip(0..) {
            let Some((start, size)) = symbol.extent else { continue };
            let kind = (symbol.info, symbol.other);
            let role = match symbol.info & 0xf {
                kind if kind == elf::STT_FUNC.0 => SymbolRole::Function(start.checked_add(size)?),
                kind if kind == elf::STT_SECTION.0 && start == 0 => SymbolRole::Section,
                kind if kind == elf::STT_NOTYPE.0 && size == 0 => SymbolRole::Label,
                _ => return None,
            };
            symbols.push(PlacedSymbol { number, role, kind, start });
        }
        let header = self.platform.header();
        let (own_symbol, notes) = (self.own_symbol, self.read_notes()?);
        Some(Landmarks { header, own_symbol, symbols, notes, references: self.references()? })
    }

    fn references(&self) -> Option<Vec<Reference>> {
        let mut references = Vec::new();
        for &Relocation { offset, kind, symbol, addend } in &self.relocations {
            let CodeSymbol { info, other, extent } = self.symbols[symbol as usize];
            let referent = match (extent, addend.unwrap_or(0)) {
                (None, 0) => Referent::OtherSymbol,
                (Some(_), 0) => Referent::OwnSymbol,
                (Some((0, _)), offset) => Referent::OwnCode(offset),
                _ => return None,
            };
            let kind = (kind, addend.is_some(), info, other);
            references.push(Reference { offset, symbol, kind, referent });
        }
        Some(references)
    }

    fn read_notes(&self) -> Option<Vec<(u64, Note)>> {
        let mut notes = Vec::new();
        for record in info::records(&self.notes) {
            let (numbers, []) = record.value.as_chunks() else { return None };
            let numbers: Vec<u64> =
                numbers.iter().map(|it| u32::from_le_bytes(*it).into()).collect();
            let mut rest = &numbers[..];
            while !rest.is_empty() {
                rest = match (record.attribute, rest) {
                    (ANNOTATIONS, [SPILL, offset, rest @ ..]) => {
                        notes.push((*offset, Note::Spill));
                        rest
                    }
                    (JUMP_TABLES, [offset, 0, count @ 1..=u64::MAX, rest @ ..]) => {
                        let (table, rest) = rest.split_at_checked(*count as usize)?;
                        let (mut targets, mut seen) = (table.to_vec(), FxHashSet::default());
                        targets.retain(|&target| seen.insert(target));
                        let has_repeats = targets.len() < table.len();
                        notes.push((*offset, Note::JumpTable { targets, has_repeats }));
                        rest
                    }
                    _ => return None,
                };
            }
        }
        Some(notes)
    }
}
