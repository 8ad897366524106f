//! Patterns from the files that `-f` names.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Thousands of opcodes or mangled names fit in far less.
const LARGEST: u64 = 16 << 20;

/// One pattern for each line. As in grep, an empty line matches everything.
pub(super) fn read(path: &Path) -> Result<Vec<String>> {
    let read = || -> Result<Vec<String>> {
        let mut bytes = Vec::new();
        if path == Path::new("-") {
            std::io::stdin().take(LARGEST + 1).read_to_end(&mut bytes)?;
        } else {
            std::fs::File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
        }
        ensure!(bytes.len() as u64 <= LARGEST, "more than 16 MiB of patterns");
        Ok(encoding_rs::UTF_8.decode(&bytes).0.lines().map(str::to_owned).collect())
    };
    read().with_context(|| path.display().to_string())
}
