//! Whole lines of a text, with an index that gives any position's line at once.

use super::count_line_feeds;
use super::decoration::is_styling;

/// The bytes that one entry of the index covers.
const GRAIN: usize = 128;

/// Whole lines without colour escapes; only the text's last may lack its line feed.
pub struct Block<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
    /// The line feeds before each grain.
    pub(super) index: &'a [u32],
}

impl<'a> Block<'a> {
    /// Also says whether there may be styling to remove. The first pass over a block waits for
    /// memory, so both jobs are done in it for nothing.
    pub(super) fn new(offset: u64, bytes: &'a [u8], index: &'a mut Vec<u32>) -> (Self, bool) {
        let (grains, rest) = bytes.as_chunks::<GRAIN>();
        let (mut feeds, mut styling) = (0, [0u8; 16]);
        index.resize(grains.len() + 1, 0);
        for (grain, entry) in grains.iter().zip(&mut index[1..]) {
            let mut lanes = [0u8; 16];
            for row in grain.as_chunks::<16>().0 {
                for lane in 0..16 {
                    lanes[lane] += u8::from(row[lane] == b'\n');
                    styling[lane] |= 0u8.wrapping_sub(is_styling(row[lane]).into());
                }
            }
            feeds += u32::from(lanes.iter().sum::<u8>());
            *entry = feeds;
        }
        let has_styling = styling != [0; 16] || rest.iter().copied().any(is_styling);
        (Block { offset, bytes, index }, has_styling)
    }

    #[inline]
    pub fn line_feeds_before(&self, position: usize) -> u32 {
        let rest = &self.bytes[position - position % GRAIN..position];
        self.index[position / GRAIN] + count_line_feeds(rest) as u32
    }
}
