//! nvdisasm's outputs that are not made of lines, turned into the listings that they stand for.

mod dot;
mod json;

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::text::{Source, undecorate};

/// They are held in memory, as a listing is not.
const MAX_SIZE: u64 = 256 << 20;

/// The source itself, or the listing that it encodes.
pub fn as_lines(source: &Arc<Source>) -> Result<Arc<Source>> {
    // A slow pipe is not asked for more than it takes to tell.
    let mut head = source.read(0..source.length().map_or(32, |_| 512))?;
    undecorate(&mut head);
    let start = head.iter().copied().filter(u8::is_ascii_graphic).collect::<Vec<_>>();
    let convert = match start.as_slice() {
        [b'[', b'{', b'"', b'E', b'L', b'F', ..] => json::listing,
        start if start.starts_with(b"digraphf{subgraph\"") => dot::listing,
        _ => return Ok(source.clone()),
    };
    let mut text = source.read(0..MAX_SIZE + 1)?;
    ensure!(text.len() as u64 <= MAX_SIZE, "JSON or DOT of more than 256 MiB; use a plain listing");
    undecorate(&mut text);
    Ok(Source::from_bytes(convert(&String::from_utf8_lossy(&text))?.into_bytes()))
}
