//! Finds PTX, cubins and fatbins that a program holds as plain data, in no section of their own.

use std::fs::File;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use regex::bytes::Regex;

use super::blob::read_range;
use super::{Blob, Image, ImageKind, Unit, cubin, fatbin, integer};
use crate::cancel::Cancel;

const WINDOW: u64 = 1 << 20;
/// Windows overlap by more than any mark is long, and by room for the comments that open PTX.
const OVERLAP: u64 = 1 << 12;

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let fatbin = r"\x50\xED\x55\xBA\x01\x00\x10\x00";
    let cubin = r"\x7FELF\x02\x01\x01.{11}\xBE\x00";
    let ptx = r"\.version[ \t]+\d\.\d[^\x00]{1,256}?\.target[ \t]+(?:sm|compute)_";
    Regex::new(&format!("(?s-u){fatbin}|{cubin}|{ptx}")).expect("a valid pattern")
});

pub(super) fn units(
    blob: &Arc<Blob>,
    file: &File,
    range: Range<u64>,
    cancel: &Cancel,
) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    let (mut at, mut taken) = (range.start, range.start);
    while at < range.end {
        cancel.check()?;
        let start = at.saturating_sub(OVERLAP).max(range.start);
        let window = read_range(file, start..range.end.min(at + WINDOW + OVERLAP))?;
        let stop = at + WINDOW;
        while at < stop.min(range.end)
            && let Some(mark) = MARKS.find_at(&window, (at - start) as usize)
        {
            let found = start + mark.start() as u64;
            let mut unit = Unit::default();
            let image = |kind, range| Arc::new(Image::stored(kind, blob, range));
            at = start + mark.end() as u64;
            if mark.as_bytes().starts_with(&fatbin::MAGIC) {
                // What fails here may be no fatbin at all, so it is not reported.
                let end = fatbin::read_container(blob, file, found..range.end, &mut unit);
                at = end.ok().or(unit.images.last().map(|last| last.end())).unwrap_or(at);
            } else if cubin::is_cubin(mark.as_bytes()) {
                let end = found.saturating_add(cubin_size(&window[mark.start()..]).unwrap_or(0));
                if (at..=range.end).contains(&end) {
                    unit.images.push(image(ImageKind::Cubin, found..end));
                    at = end;
                }
            } else {
                let before = window[..mark.start()].iter().rev();
                let opening = before.take_while(|byte| is_text(**byte) && byte.is_ascii()).count();
                at = text_end(file, found..range.end)?;
                unit.images.push(image(ImageKind::Ptx, (found - opening as u64).max(taken)..at));
                at = at.max(start + mark.end() as u64);
            }
            if !unit.images.is_empty() {
                units.push(unit);
                taken = at;
            }
        }
        at = at.max(stop);
    }
    Ok(units)
}

fn is_text(byte: u8) -> bool {
    !byte.is_ascii_control() || byte.is_ascii_whitespace()
}

fn text_end(file: &File, range: Range<u64>) -> Result<u64> {
    let (mut at, mut step) = (range.start, OVERLAP);
    while at < range.end {
        let bytes = read_range(file, at..range.end.min(at + step))?;
        if let Some(length) = bytes.iter().position(|&byte| !is_text(byte)) {
            return Ok(at + length as u64);
        }
        at += step;
        step = WINDOW.min(step * 2);
    }
    Ok(range.end)
}

/// A cubin ends with its section headers or its program headers.
fn cubin_size(header: &[u8]) -> Option<u64> {
    let programs = integer::<8>(header, 32)?.checked_add(integer::<2>(header, 56)? * 56)?;
    let sections = integer::<8>(header, 40)?.checked_add(integer::<2>(header, 60)? * 64)?;
    Some(programs.max(sections))
}
