//! Text that can be read again by range: a file, a pipe or memory.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::Compression;
use super::ahead::ReadAhead;
use super::pipe::{Pipe, decoded, lock, utf16};

pub(crate) struct Source(Store);

enum Store {
    Memory(Vec<u8>),
    /// Opened for each use, since a folder may hold more files than may be open.
    File(PathBuf, Stamp),
    Pipe(Pipe),
    /// A compressed file, which is unpacked as far as it is read.
    Compressed(Pipe, PathBuf, Compression),
    /// One that is read from start to end. The other source has the parts that have gone by.
    Passing(Mutex<ReadAhead>, Arc<Source>),
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Stamp { length: metadata.len(), modified: metadata.modified().ok() }
    }
}

impl Source {
    /// A file, named pipes included. Errors here and later do not name it; the caller does.
    pub(crate) fn open(path: &Path) -> Result<Arc<Source>> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut head = Vec::new();
        (&mut file).take(if metadata.is_file() { 1024 } else { 8 }).read_to_end(&mut head)?;
        if let Some(compression) = Compression::of(&head) {
            let packed = io::Cursor::new(head).chain(file);
            let pipe = Pipe::new(compression.unpack(packed, Compression::LARGEST_TEXT)?, false)?;
            if !metadata.is_file() {
                return Ok(Arc::new(Source(Store::Pipe(pipe))));
            }
            return Ok(Arc::new(Source(Store::Compressed(pipe, path.to_owned(), compression))));
        }
        let ends_lines_in_cr = head.contains(&b'\r') && !head.contains(&b'\n');
        if metadata.is_file() && metadata.len() > 0 && utf16(&head).is_none() && !ends_lines_in_cr {
            return Ok(Arc::new(Source(Store::File(path.to_owned(), Stamp::of(&metadata)))));
        }
        Source::spooled(io::Cursor::new(head).chain(file), !metadata.is_file())
    }

    /// A pipe. It is read as the scan goes, and kept in memory or a private temporary file.
    pub(crate) fn from_reader(reader: impl Read + Send + 'static) -> Result<Arc<Source>> {
        Source::spooled(reader, true)
    }

    /// As `from_reader`, for text that is all there and only has to be unpacked.
    pub(crate) fn from_decoder(reader: impl Read + Send + 'static) -> Result<Arc<Source>> {
        Source::spooled(reader, false)
    }

    fn spooled(reader: impl Read + Send + 'static, is_live: bool) -> Result<Arc<Source>> {
        Ok(Arc::new(Source(Store::Pipe(Pipe::new(reader, is_live)?))))
    }

    /// The same text, for a reader that seldom goes back. A compressed file is then unpacked on
    /// another core, and not written to a temporary file.
    pub(crate) fn for_one_pass(self: &Arc<Self>) -> Result<Arc<Source>> {
        let Store::Compressed(_, path, compression) = &self.0 else { return Ok(self.clone()) };
        let text = decoded(compression.unpack(File::open(path)?, Compression::LARGEST_TEXT)?)?;
        Ok(Arc::new(Source(Store::Passing(Mutex::new(ReadAhead::new(text)), self.clone()))))
    }

    /// Text that is UTF-8 already.
    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Arc<Source> {
        Arc::new(Source(Store::Memory(bytes)))
    }

    /// Whether a read may have to wait for another program.
    pub(crate) fn is_live(&self) -> bool {
        matches!(self.0, Store::Pipe(Pipe { is_live: true, .. }))
    }

    /// `None` for a pipe.
    pub(crate) fn length(&self) -> Option<u64> {
        match &self.0 {
            Store::Memory(bytes) => Some(bytes.len() as u64),
            Store::File(_, stamp) => Some(stamp.length),
            Store::Pipe(_) | Store::Compressed(..) | Store::Passing(..) => None,
        }
    }

    /// Reads from `offset` on. It fails if the file is no longer what was opened.
    pub(crate) fn reader(&self, offset: u64) -> Result<Reader<'_>> {
        let file = match &self.0 {
            Store::File(path, stamp) => {
                let file = File::open(path)?;
                ensure!(Stamp::of(&file.metadata()?) == *stamp, "changed since it was opened");
                Some(file)
            }
            _ => None,
        };
        Ok(Reader { source: self, file, offset })
    }

    /// The bytes in a range, or as many of them as the text has.
    pub(crate) fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(range.start)?.append_to(&mut bytes, range.end - range.start)?;
        Ok(bytes)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Source").field("length", &self.length()).finish()
    }
}

/// One thread's way into a source.
pub(crate) struct Reader<'a> {
    source: &'a Source,
    file: Option<File>,
    /// Where the next read starts.
    pub offset: u64,
}

impl Reader<'_> {
    /// Appends `limit` bytes, or fewer at the end of the text; returns how many.
    pub(crate) fn append_to(&mut self, bytes: &mut Vec<u8>, limit: u64) -> io::Result<usize> {
        let left = self.source.length().map_or(0, |length| length.saturating_sub(self.offset));
        bytes.reserve(limit.min(left) as usize);
        self.take(limit).read_to_end(bytes)
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match (&self.source.0, &mut self.file) {
            (Store::Memory(bytes), _) => {
                bytes.get(self.offset as usize..).unwrap_or_default().read(buffer)?
            }
            (Store::File(_, stamp), Some(file)) => {
                file.seek(SeekFrom::Start(self.offset))?;
                let wanted = stamp.length.saturating_sub(self.offset).min(buffer.len() as u64);
                match file.read(&mut buffer[..wanted as usize])? {
                    0 if wanted > 0 => return Err(io::Error::other("shrank while it was read")),
                    count => count,
                }
            }
            (Store::File(..), None) => unreachable!("a file's reader has it open"),
            (Store::Pipe(pipe) | Store::Compressed(pipe, ..), _) => {
                pipe.read_at(self.offset, buffer)?
            }
            (Store::Passing(ahead, whole), _) => {
                let recent = lock(ahead).read_at(self.offset, buffer);
                match recent {
                    Some(count) => count?,
                    None => whole.reader(self.offset).map_err(io::Error::other)?.read(buffer)?,
                }
            }
        };
        self.offset += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_pass_over_a_compressed_file_can_still_go_back_to_any_part() {
        let text =
            Vec::from_iter((0..2_500_000).flat_map(|n: u32| format!("{n:07}\n").into_bytes()));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, zstd::bulk::compress(&text, -5).unwrap()).unwrap();
        let source = Source::open(file.path()).unwrap().for_one_pass().unwrap();
        assert!(source.read(0..u64::MAX).unwrap() == text);
        for start in [19_000_001, 1_000_003, 5] {
            assert!(
                source.read(start..start + 600_000).unwrap() == text[start as usize..][..600_000]
            );
        }
    }
}
