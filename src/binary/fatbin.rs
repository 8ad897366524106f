//! The container that holds one compilation unit's cubins and PTX.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::blob::read_range;
use super::image::Packing;
use super::{Blob, Image, ImageKind, Unit, integer};
use crate::isa::Arch;

pub(super) const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();

const CONTAINER_HEADER: u64 = 16;
const SMALLEST_ENTRY_HEADER: u64 = 48;
/// The fixed fields, the source's name and the ptxas options; only a long path needs more.
const USUAL_ENTRY_HEADER: u64 = 512;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;

/// Reads the container at the start of `range` into `unit`, and says where it ends.
/// After an error, `unit` keeps the entries before the damage.
pub(super) fn read_container(
    blob: &Arc<Blob>,
    file: &File,
    range: Range<u64>,
    unit: &mut Unit,
) -> Result<u64> {
    ensure!(range.end - range.start >= CONTAINER_HEADER, "a fatbin is truncated");
    let mut at = range.start + CONTAINER_HEADER;
    let header = read_range(file, range.start..at)?;
    ensure!(
        header.starts_with(&MAGIC) && integer::<2>(&header, 6) == Some(CONTAINER_HEADER),
        "there is no fatbin header at byte {}",
        range.start
    );
    let end = at.saturating_add(integer::<8>(&header, 8).unwrap_or(0));
    while at < end {
        at = read_entry(blob, file, at..end.min(range.end), unit)
            .with_context(|| format!("the fatbin entry at byte {at} is truncated or corrupt"))?;
    }
    Ok(end)
}

fn read_entry(blob: &Arc<Blob>, file: &File, range: Range<u64>, unit: &mut Unit) -> Result<u64> {
    let room = range.end - range.start;
    ensure!(room >= SMALLEST_ENTRY_HEADER, "only {room} bytes are left for it");
    let mut header = read_range(file, range.start..range.start + room.min(USUAL_ENTRY_HEADER))?;
    let header_size = integer::<4>(&header, 4).unwrap_or(0);
    let padded_size = integer::<8>(&header, 8).unwrap_or(0);
    let size = header_size.saturating_add(padded_size);
    ensure!((SMALLEST_ENTRY_HEADER..1 << 16).contains(&header_size), "its header is unsound");
    ensure!(size <= room, "it declares {size} bytes, and {room} are left");
    let payload = range.start + header_size;
    if header_size > USUAL_ENTRY_HEADER {
        header = read_range(file, range.start..payload)?;
    }
    let header = &header[..header_size as usize];
    let word = |at| integer::<4>(header, at).unwrap_or(0);
    // An offset and a length, one after the other.
    let string = |at: usize| {
        let bytes = header.get(word(at) as usize..).unwrap_or_default();
        let bytes = bytes.get(..word(at + 4) as usize).unwrap_or_default();
        String::from_utf8_lossy(bytes).trim_end_matches(['\0', ' ']).to_owned()
    };

    let flags = integer::<8>(header, 40).unwrap_or(0);
    let unpacked = integer::<8>(header, 56).unwrap_or(0);
    let (packing, stored_size) = match flags & (LZ4 | ZSTD) {
        0 => (Packing::Stored, padded_size),
        LZ4 => (Packing::Lz4 { unpacked }, word(16).min(padded_size)),
        _ => (Packing::Zstd { unpacked }, word(16).min(padded_size)),
    };
    let suffix = [(SUFFIX_A, 'a'), (SUFFIX_F, 'f')].into_iter().find(|(bit, _)| flags & bit != 0);
    let number = u16::try_from(word(28)).ok().filter(|number| (10..1000).contains(number));
    let kind = match integer::<2>(header, 0) {
        Some(1 | 64) => ImageKind::Ptx,
        Some(2 | 4) => ImageKind::Cubin,
        _ => ImageKind::Intermediate,
    };
    if unit.source.is_empty() {
        unit.source = string(32);
    }
    unit.images.push(Arc::new(Image {
        kind,
        arch: number.map(|number| Arch { number, suffix: suffix.map(|(_, letter)| letter) }),
        options: if word(20) == 0 { String::new() } else { string(word(20) as usize) },
        blob: blob.clone(),
        range: payload..payload + stored_size,
        packing,
    }));
    Ok(range.start + size)
}
