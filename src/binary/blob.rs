//! A binary input that is read by range. It is never mapped, so it may be rewritten at any time.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::spool::{Spooled, UntilError, spool};

/// Whether a file that starts with `head` is not text.
pub(crate) fn is_binary(head: &[u8]) -> bool {
    // Text can hold a stray NUL: NVRTC ends its PTX with one.
    let nuls = memchr::memchr_iter(0, head).count();
    is_code_format(head) || nuls > 4 && crate::text::utf16(head).is_none()
}

/// Whether a file that starts with `head` is an object, a library or a container of GPU code.
pub(crate) fn is_code_format(head: &[u8]) -> bool {
    let magics: [&[u8]; 6] = [
        b"\x7fELF",
        b"MZ\x90\0",
        &super::fatbin::MAGIC,
        b"!<arch>\n",
        b"!<thin>\n",
        super::report::MAGIC,
    ];
    magics.iter().chain(&super::container::INTERMEDIATE_MAGICS).any(|magic| head.starts_with(magic))
}

#[derive(Debug)]
pub(crate) struct Blob {
    place: Place,
    start: u64,
    size: u64,
    /// Why its last part is missing, where a decompressor gave up.
    cut: Option<String>,
}

#[derive(Clone, Debug)]
enum Place {
    /// Opened for each read, since a build tree has more files than a process may hold open.
    Path {
        path: PathBuf,
        length: u64,
        modified: Option<SystemTime>,
    },
    Spooled(Arc<Mutex<File>>),
}

impl Blob {
    pub(crate) fn open(path: &Path) -> Result<Arc<Blob>> {
        let metadata = std::fs::metadata(path)?;
        let (length, modified) = (metadata.len(), metadata.modified().ok());
        let place = Place::Path { path: path.into(), length, modified };
        Ok(Arc::new(Blob { place, start: 0, size: length, cut: None }))
    }

    /// Keeps what a pipe or a compiler delivers.
    pub(crate) fn spool(reader: impl Read) -> Result<Arc<Blob>> {
        Ok(Arc::new(Blob::spooled(spool(reader)?)))
    }

    /// As `spool`, but an error of the reader only ends the blob. Whoever reads it must tell `cut`.
    pub(crate) fn spool_until_error(reader: impl Read) -> Result<Arc<Blob>> {
        let mut reader = UntilError { reader, error: None };
        let spooled = spool(&mut reader)?;
        Ok(Arc::new(Blob { cut: reader.error, ..Blob::spooled(spooled) }))
    }

    fn spooled(Spooled { file, start, size }: Spooled) -> Blob {
        Blob { place: Place::Spooled(file), start, size, cut: None }
    }

    pub(super) fn cut(&self) -> Option<&str> {
        self.cut.as_deref()
    }

    /// Some of its bytes, where they are.
    pub(super) fn part(&self, start: u64, size: u64) -> Result<Arc<Blob>> {
        ensure!(start.saturating_add(size) <= self.size, "a member runs past its end");
        Ok(Arc::new(Blob { place: self.place.clone(), start: self.start + start, size, cut: None }))
    }

    pub(crate) fn reader(self: &Arc<Self>) -> BlobReader {
        BlobReader { blob: self.clone(), position: 0 }
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Its first bytes, or all if it has no more than `size`.
    pub(crate) fn head(&self, size: u64) -> Result<Vec<u8>> {
        self.with_file(|file| read_range(file, 0..self.size.min(size)))
    }

    pub(super) fn with_file<T>(&self, work: impl FnOnce(&BlobFile) -> Result<T>) -> Result<T> {
        match &self.place {
            Place::Spooled(file) => work(&BlobFile::new(file, self.start, self.size)),
            Place::Path { path, length, modified } => {
                let file = File::open(path)?;
                let now = file.metadata()?;
                let is_same = now.len() == *length && now.modified().ok() == *modified;
                ensure!(is_same, "the file has changed since it was opened");
                work(&BlobFile::new(&Mutex::new(file), self.start, self.size))
            }
        }
    }
}

/// Reads a blob without holding its file open.
pub(crate) struct BlobReader {
    blob: Arc<Blob>,
    position: u64,
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.blob.with_file(|mut file| {
            file.position.set(self.position);
            Ok(file.read(buffer)?)
        });
        let count = read.map_err(io::Error::other)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for BlobReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, self.blob.size);
        Ok(self.position)
    }
}

fn sought(to: SeekFrom, position: u64, size: u64) -> u64 {
    match to {
        SeekFrom::Start(position) => position,
        SeekFrom::End(distance) => size.saturating_add_signed(distance),
        SeekFrom::Current(distance) => position.saturating_add_signed(distance),
    }
}

/// The part of an open file that holds a blob. It reads as a file of its own.
pub(super) struct BlobFile<'a> {
    file: &'a Mutex<File>,
    start: u64,
    size: u64,
    position: Cell<u64>,
}

impl<'a> BlobFile<'a> {
    fn new(file: &'a Mutex<File>, start: u64, size: u64) -> Self {
        BlobFile { file, start, size, position: Cell::new(0) }
    }
}

impl Read for &BlobFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let position = self.position.get().min(self.size);
        let locked = self.file.lock().expect("no panic while reading");
        let mut file = &*locked;
        file.seek(SeekFrom::Start(self.start + position))?;
        let count = file.take(self.size - position).read(buffer)?;
        self.position.set(position + count as u64);
        Ok(count)
    }
}

impl Seek for &BlobFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = sought(to, self.position.get(), self.size);
        self.position.set(position);
        Ok(position)
    }
}

/// Reads exactly `range`, which the caller has bounded.
pub(super) fn read_range(blob: &BlobFile, range: Range<u64>) -> Result<Vec<u8>> {
    const TRUNCATED: &str = "the file is truncated";
    let size = range.end - range.start;
    ensure!(size == 0 || range.end <= blob.size, TRUNCATED);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(size)?)?;
    // The file itself reads into spare capacity, which saves filling it with zeros first.
    let locked = blob.file.lock().expect("no panic while reading");
    let mut file = &*locked;
    file.seek(SeekFrom::Start(blob.start + range.start))?;
    file.take(size).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 == size, TRUNCATED);
    Ok(bytes)
}
