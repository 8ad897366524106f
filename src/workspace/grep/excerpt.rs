//! Searching a cubin's function by parsing only the lines of its listing that may match.

use anyhow::Result;

use super::Search;
use crate::catalog::{Entry, Origin};
use crate::isa::Function;
use crate::sass;
use crate::search::Context;
use crate::text::{count_line_feeds, line_around};

impl Search<'_> {
    /// The likely lines as a function, with the numbers that they have in the whole listing.
    /// `None` if the search needs more of a function than each line alone.
    pub(super) fn excerpt(&self, entry: &Entry) -> Result<Option<Function>> {
        let query = &self.request.query;
        let needs_more = query.invert
            || query.meaning.needs_function()
            || query.pattern.is_none() && self.sieve.is_none()
            || self.request.counterparts
            || self.request.context != Context::default()
            || self.coverage.needs_opcodes();
        if needs_more || !matches!(entry.origin, Origin::Cubin { .. }) {
            return Ok(None);
        }
        let (listing, mut line) = self.workspace.loader.listing(entry, self.cancel)?;
        self.coverage.note_listing(entry, &listing);
        let (bytes, mut at) = (listing.as_bytes(), 0);
        let (mut text, mut lines) = (String::new(), Vec::new());
        while at < bytes.len()
            && let Some(candidate) = self.next_candidate(bytes, at)
        {
            let range = line_around(bytes, candidate);
            line += count_line_feeds(&bytes[at..range.start]);
            lines.push(line);
            (at, line) = (range.end + 1, line + 1);
            text.extend([&listing[range], "\n"]);
        }
        let mut function = sass::parse(text, 0, entry.arch);
        for row in &mut function.rows {
            row.line = lines[row.line as usize];
        }
        Ok(Some(function))
    }

    fn next_candidate(&self, text: &[u8], start: usize) -> Option<usize> {
        match &self.request.query.pattern {
            Some(pattern) => pattern.next_candidate(text, start),
            None => self.sieve.as_ref()?.next_candidate(text, start),
        }
    }
}
