//! The control bits of a word: which of them belong to its form, and values to try for the rest.

use super::Word;

/// The first bit of the field that `isa::Control` decodes.
pub(super) const CONTROL: u32 = 105;

const STALL: u32 = 0xf;
/// Set, the warp does not yield.
const STAYS: u32 = 0x10;
const BARRIERS: [u32; 2] = [7 << 5, 7 << 8];
/// The stall, the yield, both barriers and the wait mask. The reuse bits follow them.
const SCHEDULE: u32 = (1 << 17) - 1;
/// A longer stall is legal only with a yield.
const LONGEST_STALL_WITHOUT_YIELD: u32 = 11;

const fn schedule(stall: u32, barriers: [u32; 2], wait_mask: u32) -> u32 {
    stall | barriers[0] << 5 | barriers[1] << 8 | wait_mask << 11
}

/// Between them, these set and clear every bit of the schedule.
pub(super) const PLAIN: u32 = schedule(1, [0, 1], 0) | STAYS;
pub(super) const BUSY: u32 = schedule(5, [2, 5], 0x3f);
pub(super) const SLOW: u32 = schedule(10, [5, 2], 0) | STAYS;

/// The word with another schedule, as far as that leaves it in its form.
///
/// Without a stall, the rest decides whether a blank stands before the semicolon. With reuse bits,
/// the yield decides whether they show. Some opcodes are illegal with a barrier.
#[inline]
pub(super) fn rescheduled(word: Word, schedule: u32) -> Word {
    let control = (word >> CONTROL) as u32;
    let stall = control & STALL;
    if stall == 0 || stall > LONGEST_STALL_WITHOUT_YIELD && control & STAYS != 0 {
        return word;
    }
    let mut free = if control > SCHEDULE { SCHEDULE & !STAYS } else { SCHEDULE };
    for none in BARRIERS {
        if control & none == none {
            free &= !none;
        }
    }
    word & !(Word::from(free) << CONTROL) | Word::from(schedule & free) << CONTROL
}
