//! Searching parsed functions: for binaries, filters by meaning, and counterparts.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::Result;

use super::{Counterpart, Hit, Hits, Search};
use crate::catalog::{Catalog, Entry, EntryId, Origin, text};
use crate::flow;
use crate::isa::{Function, Instruction, Language, RowKind};
use crate::search::Context;
use crate::text::push_collapsed;
use crate::workspace::analysis::{Analyst, Rebuild};
use crate::workspace::{Batch, Effort, unpaired};

impl Search<'_> {
    /// Searches some of a catalogue's functions. One that cannot be read costs only itself.
    pub(super) fn functions_of(
        &self,
        catalog: &Catalog,
        ids: impl Iterator<Item = EntryId>,
        emit: &mut dyn FnMut(Result<Hits>) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for id in ids {
            if !catalog.is_spare(id) && self.takes(catalog.entry(id)) {
                pairs.push(unpaired(catalog, id));
            }
        }
        let analyst =
            Analyst::new(self.workspace, catalog, Rebuild::With(Effort::Exact), self.cancel);
        let mut has_stopped = false;
        let outcome = Batch::new(self.workspace, catalog, &pairs, self.cancel).run(
            |pair| self.function(&analyst, catalog, pair.main()),
            |_, hits| {
                if let Some(hits) = hits.transpose() {
                    has_stopped = emit(hits).is_break();
                }
                anyhow::ensure!(!has_stopped, "stopped");
                Ok(())
            },
        );
        if has_stopped { Ok(()) } else { outcome }
    }

    /// Searching a function's text is many times quicker than parsing it.
    fn may_match(&self, entry: &Entry) -> Result<bool> {
        let query = &self.request.query;
        let Some(pattern) = &query.pattern else { return Ok(true) };
        // A PTX statement can span lines, which the search of raw text does not.
        if query.invert || entry.language == Language::Ptx {
            return Ok(true);
        }
        let (listing, _) = self.workspace.loader.listing(entry, self.cancel)?;
        self.coverage.note_listing(entry, &listing);
        Ok(pattern.next_candidate(listing.as_bytes(), 0).is_some())
    }

    fn function(&self, analyst: &Analyst, catalog: &Catalog, id: EntryId) -> Result<Option<Hits>> {
        let entry = catalog.entry(id);
        let function = match self.excerpt(entry)? {
            Some(excerpt) => Arc::new(excerpt),
            None if !self.coverage.needs_opcodes() && !self.may_match(entry)? => return Ok(None),
            None => self.workspace.loader.load(catalog, id, self.cancel)?,
        };
        self.coverage.note_listing(entry, &function.text);
        let matches = self.matching_rows(&function);
        if matches.is_empty() {
            return Ok(None);
        }
        let mut counterparts = Vec::new();
        if self.request.counterparts {
            counterparts = self.counterparts(analyst, catalog, id, &function)?;
        }
        Ok(Some(self.hits(entry, &function, matches, counterparts)))
    }

    /// Searches a function of a text that is in no catalogue.
    pub(super) fn parsed_text(&self, entry: &Entry) -> Result<Option<Hits>> {
        let Origin::Text(origin) = &entry.origin else { return Ok(None) };
        if !self.may_match(entry)? {
            return Ok(None);
        }
        let function = text::load(origin, &entry.name, entry.arch)?;
        flow::check_nesting(&function)?;
        let matches = self.matching_rows(&function);
        Ok(if matches.is_empty() {
            None
        } else {
            Some(self.hits(entry, &function, matches, Vec::new()))
        })
    }

    fn matching_rows(&self, function: &Function) -> Vec<usize> {
        if !self.request.query.meaning.is_empty() {
            self.coverage.note_filtered(function);
        }
        self.request.query.rows(function)
    }

    fn hits(
        &self,
        entry: &Entry,
        function: &Function,
        matches: Vec<usize>,
        mut counterparts: Vec<Vec<Counterpart>>,
    ) -> Hits {
        let mut hits = Hits::new(entry.module.file.clone(), Some(entry.clone()));
        let (mut text, mut matches) = (Vec::new(), matches.into_iter().peekable());
        for (index, row) in function.rows.iter().enumerate() {
            let is_match = matches.next_if_eq(&index).is_some();
            if !is_match && self.request.context == Context::default() {
                continue;
            }
            text.clear();
            push_collapsed(&mut text, function.str(row.span).as_bytes());
            let (mut hit, mut note) = (Hit::new(row.line, None, is_match), "");
            match row.kind {
                RowKind::Instruction(index) => {
                    let instruction = &function.instructions[index as usize];
                    (hit.offset, note) = (instruction.offset, function.str(instruction.note));
                    if function.language == Language::Ptx {
                        text.push(b';');
                    }
                    if is_match && let Some(found) = counterparts.get_mut(index as usize) {
                        hit.counterparts = Some(std::mem::take(found).into());
                    }
                }
                RowKind::Label => text.push(b':'),
                _ => {}
            }
            hits.push(hit, &String::from_utf8_lossy(&text), note);
        }
        hits
    }

    /// For each instruction, the PTX that it came from or the SASS that it became.
    fn counterparts(
        &self,
        analyst: &Analyst,
        catalog: &Catalog,
        id: EntryId,
        function: &Arc<Function>,
    ) -> Result<Vec<Vec<Counterpart>>> {
        let mut found = vec![Vec::new(); function.instructions.len()];
        let pairs = match function.language {
            Language::Sass => vec![catalog.pair_of(id)],
            Language::Ptx => catalog.architectures(catalog.pair_of(id)),
        };
        for pair in pairs {
            let Some((ptx_id, sass_id)) = pair.ptx.zip(pair.sass) else { continue };
            let sass_entry = catalog.entry(sass_id);
            if id != ptx_id && id != sass_id || !self.selected().takes_arch_of(sass_entry) {
                continue;
            }
            let analysis = if id == sass_id {
                analyst.with_function(pair, function.clone())
            } else {
                analyst.analysis(pair)
            };
            let sass = analysis.function()?;
            let Some(alignment) = analysis.alignment()? else { continue };
            for (index, link) in alignment.links.iter().enumerate() {
                let Some(link) = *link else { continue };
                let (ptx, statement) = alignment.resolve(link);
                let describe = |id, function: &Function, instruction: &Instruction| {
                    let mut text = Vec::new();
                    push_collapsed(&mut text, function.str(instruction.span).as_bytes());
                    Counterpart {
                        file: catalog.entry(id).module.file.clone(),
                        line: function.line(instruction),
                        arch: function.arch,
                        offset: instruction.offset,
                        text: String::from_utf8_lossy(&text).into_owned(),
                        method: link.method,
                        sure: link.sure,
                    }
                };
                if id == sass_id {
                    found[index].push(describe(ptx_id, ptx, statement));
                } else if ptx.name == function.name
                    && let RowKind::Instruction(at) = ptx.rows[statement.row as usize].kind
                {
                    found[at as usize].push(describe(sass_id, sass, &sass.instructions[index]));
                }
            }
        }
        Ok(found)
    }
}
