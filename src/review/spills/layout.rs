//! Where the spills of a frame lie, for text that has no notes from ptxas.
//!
//! A frame holds arrays first and spills above them. A spill is addressed straight from the stack
//! pointer, and both stored and loaded that way. An array's address is computed.

use std::collections::BTreeMap;

use super::Slot;
use crate::isa::{Flag, Function, added_to_stack_pointer, moves_stack_pointer};
use crate::review::frame::Frame;

/// How one word of the frame is reached from the stack pointer.
#[derive(Clone, Copy, Default)]
struct Word {
    /// Each bit is the size of an access, in bytes.
    stored: u64,
    loaded: u64,
    has_last_use: bool,
    /// It is stored together with a word that is never loaded, as when an array is cleared.
    is_in_wider_store: bool,
}

impl Word {
    fn may_be_spill(self) -> bool {
        self.stored != 0 && self.loaded != 0
    }
}

/// Where the spills of a frame lie, as far as its accesses show.
pub(super) struct Layout {
    words: BTreeMap<i64, Word>,
    /// From this word up, there are only spills.
    sure_floor: i64,
    /// Below this word, there are none.
    floor: i64,
}

impl Layout {
    pub(super) fn of(function: &Function, frame: &Frame, slots: &[Slot]) -> Self {
        let mut words = BTreeMap::<i64, Word>::new();
        for slot in slots.iter().filter(|slot| slot.is_direct) {
            for word in slot.words() {
                let word = words.entry(word).or_default();
                let sizes = if slot.is_store { &mut word.stored } else { &mut word.loaded };
                *sizes |= (slot.bytes.end - slot.bytes.start) as u64;
                word.has_last_use |=
                    function.instructions[slot.instruction].opcode.has(Flag::LastUse);
            }
        }
        let Some(last_array) = last_array_start(function, frame) else {
            return Layout { words, sure_floor: i64::MIN, floor: i64::MIN };
        };
        for store in slots.iter().filter(|slot| slot.is_direct && slot.is_store) {
            if store.words().any(|word| words[&word].loaded == 0) {
                for word in store.words() {
                    words.entry(word).or_default().is_in_wider_store = true;
                }
            }
        }
        // Only a reload is marked as a last use; the spills that are never so marked lie next to it.
        let marked = words.iter().find(|(_, word)| word.has_last_use).map(|(at, _)| *at);
        let top = marked.or(words.keys().next_back().map(|last| last + 1)).unwrap_or(0);
        let lowest_below = |fits: fn(&Word) -> bool| {
            let mut lowest = top;
            while lowest - 1 > last_array / 4 && words.get(&(lowest - 1)).is_some_and(fits) {
                lowest -= 1;
            }
            lowest
        };
        if marked.is_some() {
            let floor = lowest_below(|word| word.may_be_spill() && word.stored == word.loaded);
            return Layout { words, sure_floor: floor, floor };
        }
        let floor = lowest_below(|word| word.may_be_spill() && !word.is_in_wider_store);
        Layout { words, sure_floor: top, floor }
    }

    pub(super) fn is_spill(&self, slot: &Slot) -> bool {
        slot.words().start >= self.sure_floor && self.may_be_spill(slot)
    }

    pub(super) fn may_be_spill(&self, slot: &Slot) -> bool {
        slot.is_direct
            && slot.words().start >= self.floor
            && slot.words().any(|word| self.words[&word].may_be_spill())
    }
}

/// The highest offset in a frame whose address is taken.
fn last_array_start(function: &Function, frame: &Frame) -> Option<i64> {
    let code = function.instructions[frame.instructions.clone()].iter();
    let others = code.filter(|each| !moves_stack_pointer(function, each));
    others.filter_map(|each| added_to_stack_pointer(function, each)).max()
}
