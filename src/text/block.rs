//! Whole lines of a text, with an index that gives any position's line at once.

use super::count_line_feeds;
use super::decoration::is_styling;

/// The bytes that one entry of the index covers.
const CHUNK: usize = 512;

/// Whole lines without colour escapes; only the text's last may lack its line feed.
pub(crate) struct Block<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
    /// The line feeds before each chunk.
    pub(super) index: &'a [u32],
}

impl<'a> Block<'a> {
    /// Also says whether there may be styling to remove. One pass does both jobs.
    pub(super) fn new(offset: u64, bytes: &'a [u8], index: &'a mut Vec<u32>) -> (Self, bool) {
        let (chunks, rest) = bytes.as_chunks::<CHUNK>();
        index.resize(chunks.len() + 1, 0);
        let has_styling =
            count_lines(chunks, &mut index[1..]) || rest.iter().copied().any(is_styling);
        (Block { offset, bytes, index }, has_styling)
    }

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
