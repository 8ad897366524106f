//! Outputs that do not list instructions line by line and in order, turned into the listings that
//! they stand for.

mod dot;
mod json;
mod profile;

use std::sync::Arc;

use anyhow::{Result, ensure};

pub(crate) use self::profile::Launches;
use crate::text::{Source, lines, undecorate};

/// They are held in memory, as a listing is not.
const MAX_SIZE: u64 = 256 << 20;

/// How `ncu` starts when it runs a program, whose own output follows before the profile.
const PROFILER_LOG: &[u8] = b"==PROF==";
const LONGEST_PROFILER_LOG: u64 = 256 << 10;

type Convert = fn(&str) -> Result<String>;

/// How each form starts, without blanks.
const FORMS: [(&[&str], Convert); 4] = [
    (&json::OPENINGS, json::listing),
    (&[dot::OPENING], dot::listing),
    (&profile::OPENINGS, profile::listing),
    (&profile::SASS_OPENINGS, profile::listing),
];

/// The source itself, or the listing that it encodes.
pub(crate) fn as_lines(source: &Arc<Source>) -> Result<Arc<Source>> {
    // A slow pipe is not asked for more than it takes to tell.
    let mut head = source.read(0..if source.is_live() { 32 } else { 1024 })?;
    if head.starts_with(PROFILER_LOG) {
        head = source.read(0..LONGEST_PROFILER_LOG)?;
    }
    undecorate(&mut head);
    let opens_with = |start: usize, words: &[&str]| {
        let marks = || head[start..].iter().copied().filter(u8::is_ascii_graphic);
        words.iter().any(|word| marks().take(word.len()).eq(word.bytes()))
    };
    // A title or a fence may come first.
    let found = lines(&head).find_map(|line| {
        let (_, convert) = FORMS.iter().find(|(openings, _)| opens_with(line.start, openings))?;
        Some((line.start, convert))
    });
    let Some((start, convert)) = found else { return Ok(source.clone()) };

    let mut text = source.read(start as u64..start as u64 + MAX_SIZE + 1)?;
    if opens_with(start, &profile::SASS_OPENINGS) && !profile::has_quoted_text(&text) {
        return Ok(source.clone());
    }
    ensure!(
        text.len() as u64 <= MAX_SIZE,
        "JSON, DOT or CSV of more than 256 MiB; use a plain listing"
    );
    undecorate(&mut text);
    Ok(Source::from_bytes(convert(&String::from_utf8_lossy(&text))?.into_bytes()))
}
