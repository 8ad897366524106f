//! Tells text from binaries, and unpacks what is compressed.

use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::binary::{Blob, LARGEST_PACKAGE, PackageFormat, is_binary, is_code_format, report};
use crate::catalog::Unread;
use crate::text::{Compression, Source};

/// How much of a file tells its kind.
const HEAD: u64 = 1024;
/// Every binary shows itself this soon, and a slow writer does not hold up the first line.
const HEAD_OF_PIPE: u64 = 32;
/// A larger compressed text is opened by its path, so that a search need not keep it unpacked.
const WORTH_REOPENING: u64 = 64 << 10;
/// The largest compressed binary, unpacked. It is unpacked whole before it is read.
const LARGEST_UNPACKED_BINARY: u64 = 4 << 30;
/// The same for data of no known format, which seldom holds code and may be a whole data set.
const LARGEST_UNPACKED_DATA: u64 = 256 << 20;

#[derive(Clone)]
pub(crate) enum Content {
    Text(Arc<Source>),
    /// Any other file, whether or not it holds GPU code.
    Binary(Arc<Blob>),
}

impl Content {
    /// Whether it is a file that is quicker to read beside others than on every core.
    pub(crate) fn is_small(&self) -> bool {
        let size = match self {
            Content::Text(source) => source.length(),
            Content::Binary(blob) => Some(blob.size()),
        };
        size.is_some_and(|size| size <= 1 << 20)
    }

    pub(super) fn of_file(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let head = read_head(&mut file, HEAD)?;
        if let Some(compression) = Compression::of(&head) {
            let is_large = file.metadata()?.len() >= WORTH_REOPENING;
            return match Content::of_compressed(compression, Cursor::new(head).chain(file))? {
                Content::Text(_) if is_large => Ok(Content::Text(Source::open(path)?)),
                content => Ok(content),
            };
        }
        if !is_text(&head) {
            return Ok(Content::Binary(Blob::open(path)?));
        }
        Ok(Content::Text(Source::open(path)?))
    }

    /// A member of a package.
    pub(super) fn of_blob(blob: &Arc<Blob>) -> Result<Self> {
        let head = blob.head(HEAD)?;
        match Compression::of(&head) {
            Some(compression) => Content::of_compressed(compression, blob.reader()),
            None if is_text(&head) => Ok(Content::Text(Source::from_decoder(blob.reader())?)),
            None => Ok(Content::Binary(blob.clone())),
        }
    }

    pub(super) fn of_pipe(pipe: impl Read + Send + 'static) -> Result<Self> {
        let mut pipe = BufReader::with_capacity(HEAD as usize, pipe);
        let mut head = read_head(&mut pipe, HEAD_OF_PIPE)?;
        // A tar archive shows itself later, but its writer sends a whole header at once.
        let arrived = pipe.buffer().len() as u64;
        head.extend(read_head(&mut pipe, arrived)?);
        let compression = Compression::of(&head);
        let is_binary = !is_text(&head);
        let whole = Cursor::new(head).chain(pipe);
        match compression {
            Some(compression) => Content::of_compressed(compression, whole),
            None if is_binary => Ok(Content::Binary(Blob::spool(whole)?)),
            None => Ok(Content::Text(Source::from_reader(whole)?)),
        }
    }

    fn of_compressed(compression: Compression, packed: impl Read + Send + 'static) -> Result<Self> {
        let mut unpacked = compression.unpack(packed, Compression::LARGEST_TEXT)?;
        let head = read_head(&mut unpacked, HEAD)?;
        if Compression::of(&head).is_some() {
            bail!(Unread("it is compressed twice; unpack it first".to_owned()));
        }
        if let Some(unread) = unopened_format(&head) {
            bail!(unread);
        }
        let is_text = is_text(&head);
        let whole = Cursor::new(head).chain(unpacked);
        if is_text {
            return Ok(Content::Text(Source::from_decoder(whole)?));
        }
        Ok(Content::Binary(spool_unpacked(whole, None)?))
    }
}

fn is_text(head: &[u8]) -> bool {
    !is_binary(head) && PackageFormat::of(head).is_none() && unopened_format(head).is_none()
}

/// Keeps what a decoder delivers, up to the limit for its kind and the size that was stated for it.
pub(super) fn spool_unpacked(mut unpacked: impl Read, stated: Option<u64>) -> Result<Arc<Blob>> {
    let head = read_head(&mut unpacked, HEAD)?;
    let is_package = PackageFormat::of(&head).is_some() || Compression::of(&head).is_some();
    let limit = if is_package || is_text(&head) {
        LARGEST_PACKAGE
    } else if is_code_format(&head) {
        LARGEST_UNPACKED_BINARY
    } else {
        LARGEST_UNPACKED_DATA
    };
    let too_large = Unread(format!("it unpacks to more than {} MiB; unpack it first", limit >> 20));
    if stated > Some(limit) {
        bail!(too_large);
    }
    let is_report = head.starts_with(report::MAGIC);
    let whole = head.chain(unpacked).take(stated.unwrap_or(limit) + 1);
    // The launches before a cut are whole, which the parts of other binaries seldom are.
    let blob = if is_report { Blob::spool_until_error(whole)? } else { Blob::spool(whole)? };
    if blob.size() > limit {
        bail!(too_large);
    }
    if stated.is_some_and(|size| size != blob.size()) {
        bail!("it does not have the size that its archive states");
    }
    Ok(blob)
}

fn read_head(reader: &mut impl Read, size: u64) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    reader.take(size).read_to_end(&mut head)?;
    Ok(head)
}

/// Fails for a file that only wraps others, which have not been looked at.
pub(crate) fn require_opened(blob: &Blob) -> Result<()> {
    match unopened_format(&blob.head(HEAD)?) {
        Some(unread) => bail!(unread),
        None => Ok(()),
    }
}

/// What to say of an archive or a compression that can hide code, and is not opened.
fn unopened_format(head: &[u8]) -> Option<Unread> {
    let format = match head {
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "a bzip2 file",
        [0x04, 0x22, 0x4d, 0x18, ..] => "an LZ4 file",
        [b'7', b'z', 0xbc, 0xaf, ..] => "a 7z archive",
        [0xed, 0xab, 0xee, 0xdb, ..] => "an RPM package",
        _ => return None,
    };
    Some(Unread(format!("what {format} holds; unpack it first")))
}
