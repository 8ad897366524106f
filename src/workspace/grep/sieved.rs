//! Searching text by opcode or class. A function is parsed only if its lines leave a doubt.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::stream::{Waiting, part};
use super::{Hit, Hits, Report, Search};
use crate::catalog::text::{Depth, Listed, Outline, Scanner, as_lines};
use crate::catalog::{Entry, Modules};
use crate::isa::Language;
use crate::search::{Context, Sieve};
use crate::text::{MAX_LINE, RawBlock, Source, map_blocks};
use crate::workspace::Input;
use crate::workspace::scan::NOTHING;

/// Functions wait to be parsed side by side until they have so many instructions.
const PARSED_AT_ONCE: u64 = 200_000;

impl Search<'_> {
    /// Says whether the text may also spell out a cubin, which is not searched here.
    pub(super) fn sieved(
        &self,
        input: &Input,
        source: &Arc<Source>,
        sieve: Sieve,
        emit: &mut Report,
    ) -> Result<bool> {
        let source = &as_lines(&source.for_one_pass()?)?;
        let mut stream = SievedStream {
            search: self,
            input,
            sees_ptx: sieve.sees_ptx(),
            scanner: Scanner::new(source),
            modules: Modules::of(input.file.clone()),
            waiting: Waiting::default(),
            queue: Vec::new(),
            queued_instructions: 0,
            last_line_taken: 0,
            has_code: false,
        };
        let search = move |block: RawBlock| {
            let block = block.indexed();
            (Outline::of(&block, Depth::Count), sieve.lines(&block))
        };
        let mut flow = ControlFlow::Continue(());
        let outcome = map_blocks(source, self.cancel, search, |(outline, found)| {
            stream.waiting.add(stream.scanner.line(), found);
            stream.scanner.feed(outline);
            stream.enqueue()?;
            if source.is_live() || !(1..PARSED_AT_ONCE).contains(&stream.queued_instructions) {
                flow = stream.flush(emit);
            }
            Ok(flow)
        });
        self.cancel.check()?;
        if flow.is_continue() {
            stream.scanner.finish();
            stream.enqueue()?;
            flow = stream.flush(emit);
        }
        outcome?;
        let may_spell_code = stream.scanner.may_spell_code;
        ensure!(stream.has_code || may_spell_code || !input.named, NOTHING);
        Ok(flow.is_continue() && may_spell_code)
    }
}

enum Queued {
    Found(Hits),
    ToParse(Entry),
}

struct SievedStream<'a> {
    search: &'a Search<'a>,
    input: &'a Input,
    sees_ptx: bool,
    scanner: Scanner,
    modules: Modules,
    waiting: Waiting,
    queue: Vec<Queued>,
    /// Of the functions that wait to be parsed.
    queued_instructions: u64,
    last_line_taken: u64,
    has_code: bool,
}

impl SievedStream<'_> {
    /// Queues the functions that are complete by now.
    fn enqueue(&mut self) -> Result<()> {
        let has_ptx = std::cell::Cell::new(false);
        let mut functions = self.scanner.take(|bytes| {
            has_ptx.set(true);
            !self.sees_ptx || self.waiting.has_match_in(bytes)
        })?;
        self.has_code |= has_ptx.get() || !functions.is_empty();
        self.search.workspace.scanner().screen(self.input, &mut functions);
        for listed in functions {
            self.enqueue_function(listed);
        }
        // A function that is still open may start late in its first line.
        let settled = self.scanner.settled().saturating_sub(MAX_LINE as u64);
        self.waiting.take(|line, _| line.offset < settled, |_, _, _| {});
        Ok(())
    }

    fn enqueue_function(&mut self, listed: Listed) {
        let (request, coverage) = (self.search.request, &self.search.coverage);
        let (first_line, end) = (listed.origin.first_line(), listed.origin.bytes().end);
        self.waiting.take(|_, number| number < first_line, |_, _, _| {});
        let mut hits = Hits::new(self.input.file.clone(), None);
        let is_ptx = listed.language == Language::Ptx;
        let needs_function =
            request.query.meaning.needs_function() || request.context != Context::default();
        // Several PTX functions can share one line, which only the first of them takes.
        let is_unseen = is_ptx && (!self.sees_ptx || self.last_line_taken == first_line);
        let mut is_unsure = is_unseen || listed.unreadable > 0;
        hits.reserve(self.waiting.count_before(end));
        self.waiting.take(
            |line, _| line.offset < end,
            |line, number, text| {
                self.last_line_taken = number;
                is_unsure |= is_ptx || needs_function || !line.shown.is_tidy;
                let offset = line.shown.address.and_then(|it| it.offset(listed.entry_address));
                hits.push(Hit::new(number, offset, true), part(text, &line.shown.text), "");
            },
        );
        if !is_unsure && hits.lines.is_empty() && coverage.has_searched() {
            return;
        }
        let entry = self.modules.entry(listed);
        if !self.search.takes(&entry) {
            return;
        }
        if is_unsure {
            self.queued_instructions += 1 + u64::from(entry.instructions.unwrap_or(0));
            self.queue.push(Queued::ToParse(entry));
        } else if !hits.lines.is_empty() {
            hits.entry = Some(entry);
            self.queue.push(Queued::Found(hits));
        }
    }

    fn flush(&mut self, emit: &mut Report) -> ControlFlow<()> {
        let (search, queue) = (self.search, std::mem::take(&mut self.queue));
        let finish = |queued| match queued {
            Queued::Found(hits) => Some(Ok(hits)),
            Queued::ToParse(entry) => search
                .parsed_text(&entry)
                .with_context(|| entry.module.file.to_string())
                .transpose(),
        };
        // Waking the pool costs more than handing on what has been found already.
        let all: Vec<_> = match std::mem::take(&mut self.queued_instructions) {
            0 => queue.into_iter().filter_map(finish).collect(),
            _ => queue.into_par_iter().filter_map(finish).collect(),
        };
        for hits in all {
            emit(hits)?;
        }
        ControlFlow::Continue(())
    }
}
