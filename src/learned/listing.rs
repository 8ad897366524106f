//! A function's listing: its instructions with their addresses, labels, symbols and notes.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::WORD_BYTES;
use super::layout::opcode_of;
use super::numbers::{push_decimal, push_hex};
use super::printer::Known;
use crate::binary::{LABEL, Landmarks, Note, push_symbol};

/// Something in a listing that bare words do not show. It is the hash of a `Usage`.
pub(super) type Feature = u64;

#[derive(Clone, Copy, PartialEq, Hash)]
enum Usage {
    Opening(Opening),
    /// A kind of symbol, at the start of the code or further in.
    Symbol {
        kind: (u8, u8),
        is_first: bool,
        ends_last: bool,
    },
    /// An opcode that names an address, and whether a symbol stands there.
    Target {
        opcode: usize,
        is_symbol: bool,
    },
    /// An opcode that names the start of the code, where two symbols may stand.
    TargetAtStart {
        opcode: usize,
        opening: Opening,
    },
    Spill,
    JumpTable {
        opcode: usize,
        has_repeats: bool,
    },
}

/// Whether the section has a symbol, and if so whether that comes before the function's.
type Opening = Option<bool>;

impl Usage {
    /// Each kind of ELF header is audited apart, as nvdisasm may treat other toolkits' cubins
    /// differently.
    fn feature(self, header: u64) -> Feature {
        let mut hasher = Xxh3Default::new();
        (header, self).hash(&mut hasher);
        hasher.finish()
    }
}

/// What stands before and beside one instruction.
#[derive(Clone, Copy, Default)]
struct Marks {
    has_label: bool,
    symbol: Option<u32>,
    /// The index of the instruction that it names.
    target: Option<u32>,
    /// An index into the notes.
    note: Option<u32>,
}

pub(super) struct Draft<'a> {
    instructions: Vec<Known<'a>>,
    landmarks: Landmarks,
    /// One for each instruction, and one for the end.
    marks: Vec<Marks>,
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
        let opening = landmarks.section_symbol.map(|section| section < landmarks.own_symbol);
        let mut usages = vec![Usage::Opening(opening)];
        let mut add = |usage| {
            if !usages.contains(&usage) {
                usages.push(usage);
            }
        };

        for function in &landmarks.functions {
            let (start, end) = (instruction(function.start)?, boundary(function.end)?);
            if marks[start].symbol.replace(function.symbol).is_some() || end <= start {
                return None;
            }
            marks[end].has_label = true;
            add(Usage::Symbol {
                kind: function.kind,
                is_first: start == 0,
                ends_last: end == count,
            });
        }
        // A function's size is measured to a label, unless the next symbol stands there.
        for marks in &mut marks {
            marks.has_label &= marks.symbol.is_none();
        }
        if marks[0].symbol != Some(landmarks.own_symbol) {
            return None;
        }
        for (index, Known { word, fields, template }) in instructions.iter().enumerate() {
            if let Some(target) = template.target(fields, *word, (index * WORD_BYTES) as i64) {
                let target = instruction(u64::try_from(target).ok()?)?;
                let is_symbol = marks[target].symbol.is_some();
                marks[target].has_label |= !is_symbol;
                marks[index].target = Some(target as u32);
                add(match (target, opcode_of(*word)) {
                    (0, opcode) => Usage::TargetAtStart { opcode, opening },
                    (_, opcode) => Usage::Target { opcode, is_symbol },
                });
            }
        }
        for ((offset, note), number) in landmarks.notes.iter().zip(0..) {
            let index = instruction(*offset)?;
            if marks[index].note.replace(number).is_some() {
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
        Some(Draft { instructions, landmarks, marks, features })
    }

    pub(super) fn print(&self) -> String {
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
            template.print(fields, *word, &mut out, |out| {
                let target = marks.target.expect("a draft has every target") as usize;
                out.push_str("`(");
                match self.marks[target].symbol {
                    Some(symbol) => push_symbol(out, symbol),
                    None => labels.push(out, target),
                }
                out.push(')');
            });
            if let Some(note) = marks.note {
                push_note(&mut out, &self.landmarks.notes[note as usize].1, &mut labels);
            }
            out.push('\n');
        }
        out
    }

    /// The function and its section, of which the later symbol comes first.
    fn push_opening(&self, out: &mut String) {
        let own = self.landmarks.own_symbol;
        match self.landmarks.section_symbol {
            Some(section) => {
                push_definition(out, "", own.max(section));
                push_definition(out, "", own.min(section));
            }
            None => {
                push_definition(out, "", own);
                push_definition(out, ".text.", own);
            }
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

/// Whether two listings are equal but for the blanks before notes. nvdisasm lines notes up in a
/// column that depends on what else is in the file.
pub(crate) fn listings_agree(ours: &str, theirs: &str) -> bool {
    ours.split(NOTE).map(trim_blanks).eq(theirs.split(NOTE).map(trim_blanks))
}

fn trim_blanks(text: &str) -> &str {
    text.trim_end_matches(' ')
}
