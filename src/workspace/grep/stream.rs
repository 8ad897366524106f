//! Searching text by its lines, in the same pass that finds its functions.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use anyhow::Result;

use super::{Hit, Hits, Search};
use crate::catalog::text::{Depth, Listed, Outline, Scanner, as_lines, load};
use crate::catalog::{Entry, Modules};
use crate::isa::Language;
use crate::search::{FoundLine, FoundLines, Pattern, Shown, find_lines};
use crate::text::{RawBlock, Source, map_blocks};

impl Search<'_> {
    /// Says whether the text may also spell out a cubin, which is not searched here.
    pub(super) fn lines_of(
        &self,
        file: &Arc<str>,
        source: &Arc<Source>,
        pattern: &Pattern,
        emit: &mut dyn FnMut(Hits) -> ControlFlow<()>,
    ) -> Result<bool> {
        let (source, request) = (&as_lines(&source.for_one_pass()?)?, self.request);
        if self.takes_plain_text() {
            self.coverage.note_searched();
        }
        let mut stream = Stream {
            search: self,
            file,
            scanner: Scanner::new(source),
            modules: Modules::of(file.clone()),
            waiting: Waiting::default(),
        };
        // Clones of a pattern have their own caches, which threads would else contend for.
        let pattern = pattern.clone();
        let search = move |block: RawBlock| {
            let block = block.indexed();
            let found =
                find_lines(&block, &pattern, request.query.invert, request.raw, request.context);
            (Outline::of(&block, Depth::Skim), found)
        };
        let mut flow = ControlFlow::Continue(());
        let outcome = map_blocks(source, self.cancel, search, |(outline, found)| {
            stream.waiting.add(stream.scanner.line(), found);
            stream.scanner.feed(outline);
            flow = stream.flush(emit)?;
            Ok(flow)
        });
        self.cancel.check()?;
        if flow.is_continue() {
            stream.scanner.finish();
            _ = stream.flush(emit)?;
        }
        outcome?;
        Ok(flow.is_continue() && stream.scanner.may_spell_code)
    }
}

/// Lines found, whose function is not yet known.
#[derive(Default)]
pub(super) struct Waiting {
    /// Each block's lines, with the line on which it starts.
    blocks: VecDeque<(u64, FoundLines)>,
    /// How many of the first block's lines have been taken.
    taken: usize,
    is_in_gap: bool,
}

impl Waiting {
    pub(super) fn add(&mut self, first_line: u64, mut found: FoundLines) {
        if let Some(first) = found.lines.first_mut() {
            first.follows_gap |= std::mem::take(&mut self.is_in_gap);
        }
        self.is_in_gap |= found.ends_in_gap;
        if !found.lines.is_empty() {
            self.blocks.push_back((first_line, found));
        }
    }

    pub(super) fn has_match_in(&self, bytes: &Range<u64>) -> bool {
        self.blocks.iter().any(|(_, FoundLines { lines, .. })| {
            let from = lines.partition_point(|line| line.offset < bytes.start);
            lines[from..].iter().take_while(|it| it.offset < bytes.end).any(|it| it.is_match)
        })
    }

    pub(super) fn count_before(&self, end: u64) -> usize {
        let counts =
            self.blocks.iter().map(|(_, it)| it.lines.partition_point(|it| it.offset < end));
        counts.take_while(|count| *count > 0).sum::<usize>().saturating_sub(self.taken)
    }

    /// Takes the lines for which `is_before` holds, each with its number and its block's text.
    pub(super) fn take(
        &mut self,
        is_before: impl Fn(&FoundLine, u64) -> bool,
        mut each: impl FnMut(&FoundLine, u64, &str),
    ) {
        while let Some((first_line, found)) = self.blocks.front() {
            for line in &found.lines[self.taken..] {
                let number = first_line + u64::from(line.line);
                if !is_before(line, number) {
                    return;
                }
                each(line, number, &found.text);
                self.taken += 1;
            }
            self.blocks.pop_front();
            self.taken = 0;
        }
    }
}

struct Stream<'a> {
    search: &'a Search<'a>,
    file: &'a Arc<str>,
    scanner: Scanner,
    modules: Modules,
    waiting: Waiting,
}

pub(super) fn part<'a>(text: &'a str, range: &Range<u32>) -> &'a str {
    &text[range.start as usize..range.end as usize]
}

impl Stream<'_> {
    /// Emits the lines whose function is known by now.
    fn flush(&mut self, emit: &mut dyn FnMut(Hits) -> ControlFlow<()>) -> Result<ControlFlow<()>> {
        for listed in self.scanner.take(|bytes| self.waiting.has_match_in(bytes))? {
            // A function may start after the indent of its first line.
            let outside = self.outside(|_, number| number < listed.origin.first_line());
            for hits in [outside, self.inside(listed)?].into_iter().flatten() {
                if emit(hits).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        let settled = self.scanner.settled();
        match self.outside(|line, _| line.offset < settled) {
            Some(hits) => Ok(emit(hits)),
            None => Ok(ControlFlow::Continue(())),
        }
    }

    fn outside(&mut self, is_before: impl Fn(&FoundLine, u64) -> bool) -> Option<Hits> {
        let mut hits = Hits::new(self.file.clone(), None);
        self.waiting.take(is_before, |line, number, text| {
            let mut hit = Hit::new(number, None, line.is_match);
            hit.follows_gap = line.follows_gap;
            hits.push(hit, part(text, &line.shown.text), part(text, &line.shown.note));
        });
        if hits.lines.is_empty() || !self.search.takes_plain_text() {
            return None;
        }
        Some(hits)
    }

    fn inside(&mut self, listed: Listed) -> Result<Option<Hits>> {
        let mut hits = Hits::new(self.file.clone(), None);
        let (mut tidied, mut lacks_offsets) = (String::new(), false);
        let end = listed.origin.bytes().end;
        hits.reserve(self.waiting.count_before(end));
        self.waiting.take(
            |line, _| line.offset < end,
            |line, number, text| {
                let (shown, text) = if line.shown.is_tidy {
                    (line.shown.clone(), text)
                } else {
                    tidied.clear();
                    let Some(shown) = Shown::tidied(part(text, &line.shown.text), &mut tidied)
                    else {
                        return;
                    };
                    (shown, &tidied[..])
                };
                let offset = shown.address.and_then(|address| address.offset(listed.entry_address));
                lacks_offsets |= shown.is_instruction && offset.is_none();
                let mut hit = Hit::new(number, offset, line.is_match);
                hit.follows_gap = line.follows_gap;
                hits.push(hit, part(text, &shown.text), part(text, &shown.note));
            },
        );
        if hits.matches().next().is_none() {
            if !self.search.coverage.has_searched() {
                self.search.takes(&self.modules.entry(listed));
            }
            return Ok(None);
        }
        if lacks_offsets && listed.language == Language::Sass {
            number_by_parsing(&listed, &mut hits)?;
        }
        let entry: Entry = self.modules.entry(listed);
        if !self.search.takes(&entry) {
            return Ok(None);
        }
        hits.entry = Some(entry);
        Ok(Some(hits))
    }
}

/// A listing without addresses may still tell offsets, once it is read as a whole.
fn number_by_parsing(listed: &Listed, hits: &mut Hits) -> Result<()> {
    let function = load(&listed.origin, &listed.name, listed.arch)?;
    for hit in &mut hits.lines {
        let first = function.instructions.partition_point(|it| function.line(it) < hit.line);
        let on_line = function.instructions.get(first).filter(|it| function.line(it) == hit.line);
        hit.offset = on_line.and_then(|instruction| instruction.offset);
    }
    Ok(())
}
