//! A function's listing: its instructions with their addresses, labels, symbols and notes.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::WORD_BYTES;
use super::layout::opcode_of;
use super::numbers::{push_decimal, push_hex};
use super::printer::Known;
use super::relocation::{Relocated, Spellings, split_at_last_operand};
use crate::binary::{LABEL, Landmarks, Note, Referent, SymbolRole, push_symbol};

/// Something in a listing that bare words do not show. It is the hash of a `Usage`.
pub(super) type Feature = u64;

#[derive(Clone, Copy, PartialEq, Hash)]
enum Usage {
    Opening(Opening),
    /// A kind of symbol after the start, and whether it or its function ends the code.
    Symbol {
        kind: (u8, u8),
        ends_last: bool,
    },
    /// An opcode that names an address, and the kind of the symbol that stands there.
    Target {
        opcode: usize,
        symbol: Option<(u8, u8)>,
    },
    /// An opcode that names the start of the code, where several symbols may stand.
    TargetAtStart {
        opcode: usize,
        opening: Opening,
    },
    Spill,
    JumpTable {
        opcode: usize,
        has_repeats: bool,
    },
    /// A hash of the kind of relocation and of the form that has it.
    Relocation(u64),
}

/// A hash of the symbols at the start of the code: their kinds in order, and where functions end.
type Opening = u64;

impl Usage {
    /// Each kind of ELF header is audited apart, as nvdisasm may treat other toolkits' cubins
    /// differently.
    fn feature(self, header: u64) -> Feature {
        hash_of((header, self))
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What stands before and beside one instruction.
#[derive(Clone, Copy, Default)]
struct Marks {
    has_label: bool,
    /// At the start of the code, the function's own.
    symbol: Option<u32>,
    /// The index of the instruction that it names.
    target: Option<u32>,
    /// An index into the notes.
    note: Option<u32>,
    /// An index into the relocated instructions.
    relocation: Option<u32>,
}

pub(super) struct Draft<'a> {
    instructions: Vec<Known<'a>>,
    landmarks: Landmarks,
    /// One for each instruction, and one for the end.
    marks: Vec<Marks>,
    pub relocated: Vec<Relocated>,
    pub features: Vec<Feature>,
}

impl<'a> Draft<'a> {
    /// `None` for a function with anything unusual, such as a branch out of it.
    pub(super) fn new(instructions: Vec<Known<'a>>, landmarks: Landmarks) -> Option<Self> {
        let count = instructions.len();
        let boundary = |offset: u64| {
            let index = usize::try_from(offset).ok()? / WORD_BYTES;
            if offset.is_multiple_of(WORD_BYTES as u64) && index <= count {
                Some(index)
            } else {
                None
            }
        };
        let instruction = |offset: u64| boundary(offset).filter(|&index| index < count);
        let mut marks = vec![Marks::default(); count + 1];
        let (mut usages, mut opening) = (Vec::new(), Vec::new());
        let mut add = |usage| {
            if !usages.contains(&usage) {
                usages.push(usage);
            }
        };

        for symbol in &landmarks.symbols {
            let start = boundary(symbol.start)?;
            let mut end = start;
            if let SymbolRole::Function(offset) = symbol.role {
                end = boundary(offset).filter(|&end| end > start)?;
                marks[end].has_label = true;
            }
            let is_own = symbol.number == landmarks.own_symbol;
            if start == 0 {
                opening.push((symbol.kind, is_own, end == count));
            } else {
                add(Usage::Symbol { kind: symbol.kind, ends_last: end == count });
            }
            // Only a section or a label may share its place, and only with the function itself.
            if (start > 0 || end > 0) && marks[start].symbol.replace(symbol.number).is_some() {
                return None;
            }
        }
        // A function's size is measured to a label, unless the next symbol stands there.
        for marks in &mut marks {
            marks.has_label &= marks.symbol.is_none();
        }
        if marks[0].symbol != Some(landmarks.own_symbol) {
            return None;
        }
        let opening = hash_of(opening);
        add(Usage::Opening(opening));
        let mut relocated = Vec::new();
        for (reference, number) in landmarks.references.iter().zip(0..) {
            let (index, mut label) = (instruction(reference.offset)?, None);
            if marks[index].relocation.replace(number).is_some() {
                return None;
            }
            if let Referent::OwnCode(offset) = reference.referent {
                let place = *label.insert(instruction(offset)?);
                if marks[place].symbol.is_some() {
                    return None;
                }
                marks[place].has_label = true;
            }
            let (head, operand) = split_at_last_operand(&instructions[index]);
            let form = (instructions[index].template.fixed_text(), operand);
            let referent = std::mem::discriminant(&reference.referent);
            let usage = Usage::Relocation(hash_of((reference.kind, referent, form)));
            add(usage);
            let (symbol, feature) = (reference.symbol, usage.feature(landmarks.header));
            relocated.push(Relocated { index, head, symbol, label, feature });
        }
        for (index, Known { word, fields, template }) in instructions.iter().enumerate() {
            if marks[index].relocation.is_none()
                && let Some(target) = template.target(fields, *word, (index * WORD_BYTES) as i64)
            {
                let target = instruction(u64::try_from(target).ok()?)?;
                let symbol = marks[target].symbol.map(|it| landmarks.symbols[it as usize].kind);
                marks[target].has_label |= symbol.is_none();
                marks[index].target = Some(target as u32);
                add(match (target, opcode_of(*word)) {
                    (0, opcode) => Usage::TargetAtStart { opcode, opening },
                    (_, opcode) => Usage::Target { opcode, symbol },
                });
            }
        }
        for ((offset, note), number) in landmarks.notes.iter().zip(0..) {
            let index = instruction(*offset)?;
            if marks[index].note.replace(number).is_some() || marks[index].relocation.is_some() {
                return None;
            }
            match note {
                Note::Spill => add(Usage::Spill),
                Note::JumpTable { targets, has_repeats } => {
                    // The table names the branch itself too.
                    for &place in targets.iter().chain([offset]) {
                        let place = &mut marks[instruction(place)?];
                        if place.symbol.is_some() {
                            return None;
                        }
                        place.has_label = true;
                    }
                    let opcode = opcode_of(instructions[index].word);
                    add(Usage::JumpTable { opcode, has_repeats: *has_repeats });
                }
            }
        }
        let features = usages.into_iter().map(|usage| usage.feature(landmarks.header)).collect();
        Some(Draft { instructions, landmarks, marks, relocated, features })
    }

    /// The feature that its spills have, or would have.
    pub(super) fn spill_feature(&self) -> Feature {
        Usage::Spill.feature(self.landmarks.header)
    }

    pub(super) fn print(&self, marks_spills: bool, spellings: &Spellings) -> String {
        /// Few lines are longer.
        const LINE_BYTES: usize = 72;
        let mut out = String::with_capacity(self.marks.len() * LINE_BYTES);
        let mut labels = Labels::default();
        for (index, marks) in self.marks.iter().enumerate() {
            if marks.has_label {
                labels.push(&mut out, index);
                out.push_str(":\n");
            }
            if index == 0 {
                self.push_opening(&mut out);
            } else if let Some(symbol) = marks.symbol {
                push_definition(&mut out, "", symbol);
            }
            let Some(Known { word, fields, template }) = self.instructions.get(index) else {
                break;
            };
            out.push_str("/*");
            push_hex(&mut out, (index * WORD_BYTES) as u64, 4);
            out.push_str("*/");
            if let Some(relocated) = marks.relocation.map(|it| &self.relocated[it as usize]) {
                // Without a spelling the line stays empty, and so fails its audit.
                if let Some(spelling) = spellings.get(&relocated.feature) {
                    spelling.print(relocated, &mut out, |out, label| labels.push(out, label));
                }
                out.push('\n');
                continue;
            }
            template.print(fields, *word, &mut out, |out| {
                let target = marks.target.expect("a draft has every target") as usize;
                out.push_str("`(");
                match self.marks[target].symbol {
                    Some(symbol) => push_symbol(out, symbol),
                    None => labels.push(out, target),
                }
                out.push(')');
            });
            if let Some(note) = marks.note.map(|note| &self.landmarks.notes[note as usize].1)
                && (marks_spills || !matches!(note, Note::Spill))
            {
                push_note(&mut out, note, &mut labels);
            }
            out.push('\n');
        }
        out
    }

    /// The symbols at the start, the later ones first. A section without one is named all the same.
    fn push_opening(&self, out: &mut String) {
        let Landmarks { symbols, own_symbol, .. } = &self.landmarks;
        for symbol in symbols.iter().rev().filter(|symbol| symbol.start == 0) {
            push_definition(out, "", symbol.number);
        }
        if symbols.iter().all(|symbol| symbol.role != SymbolRole::Section) {
            push_definition(out, ".text.", *own_symbol);
        }
    }
}

fn push_definition(out: &mut String, prefix: &str, symbol: u32) {
    out.push_str(prefix);
    push_symbol(out, symbol);
    out.push_str(":\n");
}

/// The number of the label at each instruction, in the order of their first mention.
#[derive(Default)]
struct Labels(FxHashMap<usize, usize>);

impl Labels {
    fn push(&mut self, out: &mut String, index: usize) {
        let next = self.0.len();
        out.push_str(LABEL);
        push_decimal(out, *self.0.entry(index).or_insert(next) as u64);
    }
}

const NOTE: &str = "(*\"";

/// Puts a note before the semicolon of the last instruction.
fn push_note(out: &mut String, note: &Note, labels: &mut Labels) {
    out.truncate(out.trim_end_matches([' ', ';']).len());
    out.push(' ');
    out.push_str(NOTE);
    match note {
        Note::Spill => out.push_str("SpillRefill"),
        Note::JumpTable { targets, .. } => {
            out.push_str("BRANCH_TARGETS");
            for (position, &target) in targets.iter().enumerate() {
                out.push(if position == 0 { ' ' } else { ',' });
                labels.push(out, target as usize / WORD_BYTES);
            }
        }
    }
    out.push_str("\"*);");
}

/// Equal for listings that differ only in the blanks before notes. nvdisasm lines notes up in a
/// column that depends on what else is in the file.
pub(crate) fn listing_digest(listing: &str) -> u128 {
    let mut hasher = Xxh3Default::new();
    for part in listing.split(NOTE) {
        part.trim_end_matches(' ').hash(&mut hasher);
    }
    hasher.digest128()
}
