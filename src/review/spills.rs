//! Telling spills from local arrays, and pairing each reload with its spill.
//!
//! A frame holds arrays first and spills above them. A spill is addressed straight from the stack
//! pointer, and both stored and loaded that way. An array's address is computed.

use std::collections::BTreeMap;
use std::ops::Range;

use super::walk::{Direction, walk};
use crate::flow::Cfg;
use crate::isa::help::{access_bytes, is_last_use, is_noted_spill};
use crate::isa::meaning::{added_to_stack_pointer, moves_stack_pointer, stack_offsets};
use crate::isa::{Class, Function, Language, is_conditional};

/// A local access at a fixed distance from the stack pointer.
#[derive(Clone, Debug)]
struct Slot {
    instruction: usize,
    bytes: Range<i64>,
    is_store: bool,
}

impl Slot {
    fn of(function: &Function, index: usize) -> Option<Self> {
        let instruction = &function.instructions[index];
        let is_store = match instruction.opcode.class {
            Class::LocalStore => true,
            Class::LocalLoad => false,
            _ => return None,
        };
        let start = stack_offsets(function, instruction).find(|at| i32::try_from(*at).is_ok())?;
        let bytes = start..start + i64::from(access_bytes(function, instruction));
        Some(Slot { instruction: index, bytes, is_store })
    }

    fn words(&self) -> Range<i64> {
        self.bytes.start.div_euclid(4)..(self.bytes.end + 3).div_euclid(4)
    }
}

/// How one word of the frame is reached from the stack pointer.
#[derive(Clone, Copy, Default)]
struct Word {
    /// Each bit is the size of an access, in bytes.
    stored: u64,
    loaded: u64,
    has_last_use: bool,
}

impl Word {
    fn may_be_spill(self) -> bool {
        self.stored != 0 && self.loaded != 0
    }
}

/// The spills and reloads of a SASS function.
#[derive(Clone, Debug, Default)]
pub struct Spills {
    slots: Vec<Slot>,
}

impl Spills {
    /// Takes nvdisasm's notes where the listing has them, and else reads the frame's layout.
    pub fn of(function: &Function) -> Self {
        let count =
            if function.language == Language::Sass { function.instructions.len() } else { 0 };
        let mut slots: Vec<_> = (0..count).filter_map(|index| Slot::of(function, index)).collect();
        let is_noted =
            |slot: &Slot| is_noted_spill(function, &function.instructions[slot.instruction]);
        if slots.iter().any(is_noted) {
            slots.retain(is_noted);
        } else if !slots.is_empty() {
            let words = words(function, &slots);
            let floor = spill_floor(function, &words);
            slots.retain(|slot| {
                slot.words().start >= floor && slot.words().any(|word| words[&word].may_be_spill())
            });
        }
        Spills { slots }
    }

    /// Spills and reloads together.
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    fn slot(&self, index: usize) -> Option<&Slot> {
        let place = self.slots.binary_search_by_key(&index, |slot| slot.instruction).ok()?;
        Some(&self.slots[place])
    }

    /// Whether an instruction is a spill or a reload.
    pub fn contains(&self, index: usize) -> bool {
        self.slot(index).is_some()
    }

    /// The bytes of the frame that a spill or reload covers.
    pub fn bytes(&self, index: usize) -> Option<Range<i64>> {
        Some(self.slot(index)?.bytes.clone())
    }

    /// For a reload, the spills that it may read; for a spill, its reloads. In order.
    pub fn partners(&self, function: &Function, cfg: &Cfg, index: usize) -> Vec<usize> {
        let Some(start) = self.slot(index) else { return Vec::new() };
        let direction = if start.is_store { Direction::Forwards } else { Direction::Backwards };
        let mut found = Vec::new();
        for word in start.words() {
            walk(cfg, index, direction, |other| {
                let instruction = &function.instructions[other];
                let slot = instruction.opcode.class.is_memory().then(|| self.slot(other)).flatten();
                let Some(slot) = slot.filter(|slot| slot.words().contains(&word)) else {
                    return true;
                };
                found.extend((slot.is_store != start.is_store).then_some(other));
                !slot.is_store || is_conditional(function, instruction)
            });
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn words(function: &Function, slots: &[Slot]) -> BTreeMap<i64, Word> {
    let mut words = BTreeMap::<i64, Word>::new();
    for slot in slots {
        for word in slot.words() {
            let word = words.entry(word).or_default();
            let sizes = if slot.is_store { &mut word.stored } else { &mut word.loaded };
            *sizes |= (slot.bytes.end - slot.bytes.start) as u64;
            word.has_last_use |= is_last_use(function, &function.instructions[slot.instruction]);
        }
    }
    words
}

/// The lowest word that can hold a spill.
fn spill_floor(function: &Function, words: &BTreeMap<i64, Word>) -> i64 {
    let Some(last_array) = array_starts(function).max() else { return i64::MIN };
    // Only a reload is marked as a last use; the spills that are never so marked lie next to it.
    let Some((&marked, _)) = words.iter().find(|(_, word)| word.has_last_use) else {
        return i64::MAX;
    };
    let is_spill = |word: &i64| {
        words.get(word).is_some_and(|word| word.may_be_spill() && word.stored == word.loaded)
    };
    (last_array / 4 + 1..marked).rev().take_while(is_spill).last().unwrap_or(marked)
}

/// The offsets in the frame whose address is taken.
fn array_starts(function: &Function) -> impl Iterator<Item = i64> {
    let others = function.instructions.iter().filter(|each| !moves_stack_pointer(function, each));
    others.filter_map(|each| added_to_stack_pointer(function, each))
}

/// Whether the code computes an address in its frame, as indexing a local array does.
pub(super) fn takes_frame_address(function: &Function) -> bool {
    array_starts(function).next().is_some()
}

/// The most bytes that the code takes from the stack in one step.
pub(super) fn frame_size(function: &Function) -> u32 {
    let steps = function.instructions.iter().filter(|each| moves_stack_pointer(function, each));
    let taken =
        steps.filter_map(|each| u32::try_from(-added_to_stack_pointer(function, each)?).ok());
    taken.max().unwrap_or(0)
}
