//! Whole lines of a text, with an index that gives any position's line at once.

use super::count_line_feeds;
use super::decoration::{has_styling, is_styling, remove_styling};

/// The bytes that one entry of the index covers.
const CHUNK: usize = 512;

/// Whole lines as they were read; only the text's last may lack its line feed.
pub(crate) struct RawBlock<'a> {
    pub offset: u64,
    pub bytes: &'a mut [u8],
    /// Room for the index, which is kept from one block to the next.
    pub(super) index: &'a mut Vec<u32>,
}

impl<'a> RawBlock<'a> {
    /// One pass counts the lines and looks for styling.
    pub(crate) fn indexed(self) -> Block<'a> {
        let RawBlock { offset, bytes, index } = self;
        let (chunks, rest) = bytes.as_chunks::<CHUNK>();
        index.resize(chunks.len() + 1, 0);
        // Styling goes without moving a line feed, so the index holds.
        if count_lines(chunks, &mut index[1..]) || has_styling(rest) {
            remove_styling(bytes);
        }
        Block { offset, bytes, index }
    }
}

/// The same lines without colour escapes.
pub(crate) struct Block<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
    /// The line feeds before each chunk.
    index: &'a [u32],
}

impl Block<'_> {
    #[inline]
    pub(crate) fn line_feeds_before(&self, position: usize) -> u32 {
        let rest = &self.bytes[position - position % CHUNK..position];
        self.index[position / CHUNK] + count_line_feeds(rest) as u32
    }
}

/// Counts the line feeds up to the end of each chunk, and says whether any has styling.
fn count_lines(chunks: &[[u8; CHUNK]], counts: &mut [u32]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(chunks: &[[u8; CHUNK]], counts: &mut [u32]) -> bool {
            count_lines_vectorised(chunks, counts)
        }
        // SAFETY: the processor has just said that it has AVX2.
        return unsafe { with_avx2(chunks, counts) };
    }
    count_lines_vectorised(chunks, counts)
}

#[inline(always)]
fn count_lines_vectorised(chunks: &[[u8; CHUNK]], counts: &mut [u32]) -> bool {
    const LANES: usize = 32;
    let (mut styling, mut total) = ([0u8; LANES], 0);
    for (chunk, count) in chunks.iter().zip(counts) {
        let mut feeds = [0u8; LANES];
        for row in chunk.as_chunks::<LANES>().0 {
            for lane in 0..LANES {
                feeds[lane] += u8::from(row[lane] == b'\n');
                styling[lane] |= 0u8.wrapping_sub(is_styling(row[lane]).into());
            }
        }
        total += feeds.iter().map(|&feeds| u32::from(feeds)).sum::<u32>();
        *count = total;
    }
    styling != [0; LANES]
}
