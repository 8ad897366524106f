//! What a search reports, and the choice of context lines.

use std::ops::Range;
use std::sync::Arc;

use super::Request;
use crate::catalog::Entry;
use crate::search::Context;

/// Lines of one function, or of a file's text outside any function.
#[derive(Clone, Debug)]
pub struct Hits {
    pub file: Arc<str>,
    pub entry: Option<Entry>,
    pub lines: Vec<Hit>,
    /// Every line's text, end to end.
    text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Hit {
    /// Counted from 1 in the file or, out of a binary, in the function's listing.
    pub line: u64,
    /// SASS only: bytes from the function's start.
    pub offset: Option<u32>,
    /// Else it is context.
    pub is_match: bool,
    /// Lines were left out before it; only set when context is asked for.
    pub follows_gap: bool,
    /// `None` unless they were asked for.
    pub counterparts: Option<Arc<[Counterpart]>>,

    text: Range<u32>,
    note: Range<u32>,
}

/// An instruction of the other language that a hit came from, or became.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Counterpart {
    pub file: Arc<str>,
    pub line: u64,
    pub arch: Option<crate::isa::Arch>,
    pub offset: Option<u32>,
    pub text: String,
    pub method: crate::align::Method,
    pub sure: bool,
}

impl Hit {
    pub(super) fn new(line: u64, offset: Option<u32>, is_match: bool) -> Self {
        Hit { line, offset, is_match, ..Hit::default() }
    }
}

impl Hits {
    pub(super) fn new(file: Arc<str>, entry: Option<Entry>) -> Self {
        Hits { file, entry, lines: Vec::new(), text: String::new() }
    }

    /// Without address, encoding and padding, inside a function. Not yet safe for a terminal.
    pub fn text(&self, hit: &Hit) -> &str {
        &self.text[hit.text.start as usize..hit.text.end as usize]
    }

    /// The comment or annotation beside an instruction; empty without one.
    pub fn note(&self, hit: &Hit) -> &str {
        &self.text[hit.note.start as usize..hit.note.end as usize]
    }

    pub fn matches(&self) -> impl Iterator<Item = &Hit> {
        self.lines.iter().filter(|hit| hit.is_match)
    }

    /// Every line's text and note, end to end.
    pub fn all_text(&self) -> &str {
        &self.text
    }

    #[inline]
    pub(super) fn push(&mut self, hit: Hit, text: &str, note: &str) {
        let mut add = |text: &str| {
            let start = self.text.len() as u32;
            self.text.push_str(text);
            start..self.text.len() as u32
        };
        let (text, note) = (add(text), if note.is_empty() { 0..0 } else { add(note) });
        self.lines.push(Hit { text, note, ..hit });
    }

    pub(super) fn reserve(&mut self, lines: usize) {
        self.lines.reserve(lines);
        self.text.reserve(lines * 48);
    }
}

/// Keeps, of one file's lines, the first so many matches and the context around them.
pub(super) struct Trimmer {
    context: Context,
    matches_left: u64,
    /// Lines outside functions come in several parts; these wait for a match in the next.
    held: Option<Hits>,
    after_left: usize,
    is_in_gap: bool,
}

impl Trimmer {
    pub fn new(request: &Request) -> Self {
        let matches_left = request.max_per_file.unwrap_or(u64::MAX);
        Trimmer {
            context: request.context,
            matches_left,
            held: None,
            after_left: 0,
            is_in_gap: true,
        }
    }

    pub fn is_done(&self) -> bool {
        self.matches_left == 0 && self.after_left == 0
    }

    /// What is to be shown of the next lines, if anything.
    pub fn trim(&mut self, mut hits: Hits) -> Option<Hits> {
        if self.context == Context::default() {
            hits.lines.truncate(self.matches_left.try_into().unwrap_or(usize::MAX));
            self.matches_left -= hits.lines.len() as u64;
            return Some(hits).filter(|hits| !hits.lines.is_empty());
        }
        let is_outside = hits.entry.is_none();
        match self.held.take() {
            Some(mut held) if is_outside => {
                hits.lines.iter().for_each(|hit| copy(&hits, hit, &mut held));
                hits = held;
            }
            _ => (self.after_left, self.is_in_gap) = (0, true),
        }
        let mut shown = Hits::new(hits.file.clone(), hits.entry.clone());
        let mut waiting_from = 0;
        for (index, hit) in hits.lines.iter().enumerate() {
            let is_match = hit.is_match && self.matches_left > 0;
            if !is_match && self.after_left == 0 {
                continue;
            }
            let first = waiting_from.max(index.saturating_sub(self.context.before));
            self.is_in_gap |= first > waiting_from;
            for (hit, place) in hits.lines[first..=index].iter().zip(first..) {
                let follows_gap = std::mem::take(&mut self.is_in_gap) || hit.follows_gap;
                let is_match = is_match && place == index;
                copy(&hits, &Hit { follows_gap, is_match, ..hit.clone() }, &mut shown);
            }
            waiting_from = index + 1;
            self.matches_left -= u64::from(is_match);
            self.after_left = if is_match { self.context.after } else { self.after_left - 1 };
        }
        if is_outside {
            let first = waiting_from.max(hits.lines.len().saturating_sub(self.context.before));
            self.is_in_gap |= first > waiting_from;
            let held = self.held.insert(Hits::new(hits.file.clone(), None));
            hits.lines[first..].iter().for_each(|hit| copy(&hits, hit, held));
        } else {
            self.after_left = 0;
        }
        Some(shown).filter(|shown| !shown.lines.is_empty())
    }
}

fn copy(from: &Hits, hit: &Hit, to: &mut Hits) {
    to.push(hit.clone(), from.text(hit), from.note(hit));
}
