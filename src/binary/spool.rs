//! Temporary files for binaries that come from a pipe, a decompressor or a compiler.
//!
//! The files have no name, so that nothing is left behind when the program is killed, and so they
//! have to stay open. A folder may hold more compressed binaries than a process may have open
//! files, so small binaries share one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result};

/// A shared file takes binaries up to this size in all. Its room is freed only with the last of
/// them, so this also bounds what a long `--watch` can waste.
const SHARED_FILE_SIZE: u64 = 64 << 20;

/// The file that the next small binary is appended to.
static SHARED_FILE: Mutex<Weak<Mutex<File>>> = Mutex::new(Weak::new());

/// Where one binary is kept.
#[derive(Debug)]
pub(super) struct Spooled {
    pub file: Arc<Mutex<File>>,
    pub start: u64,
    pub size: u64,
}

pub(super) fn spool(mut reader: impl Read) -> Result<Spooled> {
    // A pipe may be slow, so it is drained before any lock is taken.
    let mut own = tempfile::tempfile().context("cannot make a temporary file")?;
    let size = io::copy(&mut reader, &mut own)?;

    let mut shared = SHARED_FILE.lock().expect("no panic while spooling");
    if let Some(file) = shared.upgrade() {
        let mut locked = file.lock().expect("no panic while reading");
        let start = locked.seek(SeekFrom::End(0))?;
        if start + size <= SHARED_FILE_SIZE {
            own.rewind()?;
            io::copy(&mut own, &mut *locked)?;
            return Ok(Spooled { file: file.clone(), start, size });
        }
    }
    let file = Arc::new(Mutex::new(own));
    if size < SHARED_FILE_SIZE {
        *shared = Arc::downgrade(&file);
    }
    Ok(Spooled { file, start: 0, size })
}

/// Ends where its reader fails, and keeps the reason.
pub(super) struct UntilError<R> {
    pub reader: R,
    pub error: Option<String>,
}

impl<R: Read> Read for UntilError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).or_else(|error| {
            self.error = Some(error.to_string());
            Ok(0)
        })
    }
}
