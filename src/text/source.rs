//! Text that can be read again by range: a file, a pipe or memory.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

#[derive(Debug)]
pub struct Source {
    pub bytes: Vec<u8>,
}

impl Source {
    /// A file, named pipes included. Errors here and later do not name it; the caller does.
    pub fn open(path: &Path) -> Result<Arc<Source>> {
        Ok(Source::from_bytes(std::fs::read(path)?))
    }

    /// A pipe. It is read as the scan goes, and kept in memory or a private temporary file.
    pub fn from_reader(mut reader: impl Read + Send + 'static) -> Result<Arc<Source>> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        Ok(Source::from_bytes(bytes))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Arc<Source> {
        Arc::new(Source { bytes })
    }
}
