//! Working through a text in blocks of whole lines, on every core, with results in order.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;
use std::thread;

use anyhow::{Result, ensure};
use memchr::{memchr, memrchr};

use super::source::Reader;
use super::{RawBlock, Source, line_around};
use crate::cancel::Cancel;

/// The longest line that is read.
pub(crate) const MAX_LINE: usize = 64 << 20;
/// Small enough to stay in a core's cache between passes.
const BLOCK: usize = 256 << 10;
/// What one thread reads before it hands over, which takes a wake-up.
const SHARE: u64 = 2 << 20;
/// More threads than this only queue for memory.
const MAX_THREADS: usize = 8;
/// Finished shares that may wait in all, so that a thread works on while another is off its core.
const BACKLOG: usize = 24;
/// The kernel copies a sixth faster where a byte's address and its offset agree modulo this.
/// Copying into a buffer that stays in the core's cache then beats mapping the file, by up to half.
const CACHE_LINE: usize = 64;

/// Maps each block, and gives the results to `consume` in order on the calling thread.
/// Each thread has its own clone of `map`.
pub(crate) fn map_blocks<T: Send>(
    source: &Source,
    cancel: &Cancel,
    map: impl Fn(RawBlock) -> T + Clone + Send,
    mut consume: impl FnMut(T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let shares = source.length().map_or(0, |length| length.div_ceil(SHARE));
    let threads = if shares > 1 { rayon::current_num_threads().min(MAX_THREADS) } else { 1 };
    if threads == 1 {
        let mut blocks = Blocks::new(source)?;
        while let Some(block) = blocks.next()? {
            cancel.check()?;
            if consume(map(block))?.is_break() {
                break;
            }
        }
        return Ok(());
    }
    thread::scope(|scope| {
        let mut queues = Vec::new();
        for first in 0..threads as u64 {
            let (sender, receiver) = sync_channel(BACKLOG / threads);
            let (mut blocks, map) = (Blocks::new(source)?, map.clone());
            queues.push(receiver);
            scope.spawn(move || {
                for share in (first..shares).step_by(threads) {
                    // Sending fails once the consumer has seen enough.
                    if sender.send(blocks.map_share(share, &map)).is_err() {
                        break;
                    }
                }
            });
        }
        for queue in queues.iter().cycle().take(shares as usize) {
            cancel.check()?;
            for result in queue.recv()?? {
                if consume(result)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    })
}

struct Blocks<'a> {
    reader: Reader<'a>,
    buffer: Vec<u8>,
    index: Vec<u32>,
    /// `buffer[taken..filled]` has been read and not yet given out.
    taken: usize,
    filled: usize,
    /// Lines that start here or later are another thread's.
    limit: u64,
}

impl<'a> Blocks<'a> {
    fn new(source: &'a Source) -> Result<Self> {
        let size = source.length().map_or(BLOCK, |length| (length + 1).min(BLOCK as u64) as usize);
        let (reader, buffer) = (source.reader(0)?, vec![0; size + CACHE_LINE]);
        Ok(Blocks { reader, buffer, index: Vec::new(), taken: 0, filled: 0, limit: u64::MAX })
    }

    /// Where in the buffer the byte at an offset is best put.
    fn place_for(&self, offset: u64) -> usize {
        (offset as usize).wrapping_sub(self.buffer.as_ptr().addr()) % CACHE_LINE
    }

    /// Maps the lines that start within a share.
    fn map_share<T>(&mut self, share: u64, map: impl Fn(RawBlock) -> T) -> Result<Vec<T>> {
        self.limit = (share + 1) * SHARE;
        self.reader.offset = (share * SHARE).saturating_sub(1);
        loop {
            let start = self.place_for(self.reader.offset);
            (self.taken, self.filled) = (start, start);
            if share == 0 {
                break;
            }
            if self.reader.offset >= self.limit || !self.fill()? {
                return Ok(Vec::new());
            }
            if let Some(feed) = memchr(b'\n', &self.buffer[start..self.filled]) {
                self.taken += feed + 1;
                break;
            }
        }
        let mut results = Vec::new();
        while let Some(block) = self.next()? {
            results.push(map(block));
        }
        Ok(results)
    }

    /// Reads once more; false at the end of the text.
    fn fill(&mut self) -> Result<bool> {
        if self.filled == self.buffer.len() {
            let longest = self.taken + MAX_LINE;
            ensure!(self.filled < longest, "has a line of more than {} MiB", MAX_LINE >> 20);
            self.buffer.resize((self.filled * 2).min(longest), 0);
        }
        // Just past the limit is enough to finish the last line, as a rule.
        let wanted = self.limit.saturating_sub(self.reader.offset).saturating_add(4096);
        let end = self.buffer.len().min(self.filled + wanted.min(BLOCK as u64) as usize);
        let count = self.reader.read(&mut self.buffer[self.filled..end])?;
        self.filled += count;
        Ok(count > 0)
    }

    fn next(&mut self) -> Result<Option<RawBlock<'_>>> {
        let offset = self.reader.offset - (self.filled - self.taken) as u64;
        if offset >= self.limit {
            return Ok(None);
        }
        let mut searched = self.taken;
        let end = loop {
            if let Some(feed) = memrchr(b'\n', &self.buffer[searched..self.filled]) {
                break searched + feed + 1;
            }
            if self.taken >= CACHE_LINE {
                let start = self.place_for(offset);
                self.buffer.copy_within(self.taken..self.filled, start);
                (self.taken, self.filled) = (start, start + self.filled - self.taken);
            }
            searched = self.filled;
            if !self.fill()? {
                break self.filled;
            }
        };
        let mut bytes = &mut self.buffer[self.taken..end];
        if offset + bytes.len() as u64 > self.limit {
            let last = line_around(bytes, (self.limit - offset) as usize - 1);
            let length = bytes.len().min(last.end + 1);
            bytes = &mut bytes[..length];
        }
        self.taken += bytes.len();
        if bytes.is_empty() {
            return Ok(None);
        }
        Ok(Some(RawBlock { offset, bytes, index: &mut self.index }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_join_up_whatever_the_lines_and_the_threads() {
        let mut text = Vec::new();
        for length in [0, 5, SHARE as usize - 8, 0, 5 << 20, 100, BLOCK, 3] {
            text.extend(std::iter::repeat_n(b'x', length).chain([b'\n']));
        }
        text.extend(b"a line\n".repeat(700_000).iter().chain(b"no feed"));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &text).unwrap();
        let source = Source::open(file.path()).unwrap();
        for threads in [1, 2, 5] {
            let mut joined = Vec::new();
            let join = |(offset, bytes): (u64, Vec<u8>)| {
                assert_eq!(offset, joined.len() as u64);
                assert!(bytes.ends_with(b"\n") || bytes.ends_with(b"no feed"));
                joined.extend(bytes);
                Ok(ControlFlow::Continue(()))
            };
            let copy = |block: RawBlock| (block.offset, block.bytes.to_vec());
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| map_blocks(&source, &Cancel::default(), copy, join)).unwrap();
            assert!(joined == text);
        }
    }
}
