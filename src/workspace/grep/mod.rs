//! Searching the inputs, with hits that stream in order and name their function.

mod ahead;
mod coverage;
mod excerpt;
mod hits;
mod parsed;
mod sieved;
mod stream;
mod trim;

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::inputs::require_opened;
use super::{Content, Found, Input, Workspace};
use crate::cancel::Cancel;
use crate::catalog::text::Depth;
use crate::catalog::{Catalog, Entry, Selected};
use crate::isa::Language;
use crate::search::{Context, Query, Sieve, inline_statements, ptx_mnemonic};
use crate::text::Source;
use coverage::Coverage;
pub(crate) use hits::{Counterpart, Hit, Hits};
use trim::Trimmer;

/// Files up to this size are searched side by side; a larger one takes every core itself.
const SMALL_FILE: u64 = 1 << 20;
const FILES_AT_ONCE: usize = 32;
/// The largest source file that is searched for inline PTX.
const MAX_SOURCE: u64 = 256 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub query: Query,
    pub context: Context,
    pub max_per_file: Option<u64>,
    /// Match and report whole lines of a text, with their addresses and encodings.
    pub raw: bool,
    /// Search only the PTX inside `asm(...)` statements.
    pub inline_asm: bool,
    pub counterparts: bool,
    /// A file that was searched in vain is reported too, as hits without lines.
    pub reports_misses: bool,
}

/// Takes hits, or the error of one input or function; `Break` ends the search.
pub(crate) type Report<'a> = dyn FnMut(Result<Hits>) -> ControlFlow<()> + 'a;

impl Workspace {
    /// Searches the inputs, as far as `selection` takes them. Errors do not end the search.
    pub(crate) fn grep(&self, request: &Request, cancel: &Cancel, report: &mut Report) {
        let (selected, coverage) = (OnceLock::new(), Coverage::new(&request.query));
        // A misspelt opcode is told from a new one by the opcodes that the inputs have.
        let sieve = if coverage.needs_opcodes() { None } else { Sieve::new(&request.query) };
        let search = Search { workspace: self, request, cancel, selected, coverage, sieve };
        let mut has_error = false;
        let flow = search.all_inputs(&mut |hits| {
            has_error |= hits.is_err();
            report(hits)
        });
        if flow.is_continue() && !cancel.is_cancelled() {
            for error in search.omissions(has_error) {
                if report(Err(error)).is_break() {
                    break;
                }
            }
        }
    }
}

struct Search<'a> {
    workspace: &'a Workspace,
    request: &'a Request,
    cancel: &'a Cancel,
    /// Settled only if a function cannot be judged alone, since that takes a scan of its own.
    selected: OnceLock<Selected>,
    coverage: Coverage,
    sieve: Option<Sieve<'a>>,
}

impl Search<'_> {
    fn all_inputs(&self, report: &mut Report) -> ControlFlow<()> {
        if self.request.counterparts {
            let (catalog, errors) = self.workspace.scanner().catalog(self.cancel);
            for error in errors {
                report(Err(error))?;
            }
            self.selected.get_or_init(|| self.select(&catalog));
            return self.catalog(&catalog, report);
        }
        let mut inputs = self.workspace.inputs.files();
        loop {
            let neighbours = ahead::neighbours(&mut inputs);
            if neighbours.is_empty() || self.cancel.is_cancelled() {
                return ControlFlow::Continue(());
            }
            self.disassemble_ahead(&neighbours);
            self.inputs(neighbours, report)?;
        }
    }

    fn inputs(&self, inputs: Vec<Result<Input>>, report: &mut Report) -> ControlFlow<()> {
        let mut inputs = inputs.into_iter().peekable();
        while inputs.peek().is_some() && !self.cancel.is_cancelled() {
            let small = std::iter::from_fn(|| inputs.next_if(|input| self.is_small(input)));
            let mut small: Vec<_> = small.take(FILES_AT_ONCE).collect();
            if small.len() > 1 {
                // Threads of the pool must not wait for a scan that needs the pool.
                if self.workspace.selection.may_depend_on_others() {
                    self.selected();
                }
                let found: Vec<_> = small.into_par_iter().map(|it| self.collect(it)).collect();
                for hits in found.into_iter().flatten() {
                    report(hits)?;
                }
            } else if let Some(input) = small.pop().or_else(|| inputs.next()) {
                self.input(input, report)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The functions of every input. The search itself reports the inputs that are bad.
    fn every_function(&self) -> Catalog {
        let mut catalog = Catalog::default();
        for input in self.workspace.inputs.files().flatten() {
            _ = self.add_functions(&input, &mut catalog);
        }
        catalog
    }

    fn add_functions(&self, input: &Input, catalog: &mut Catalog) -> Result<()> {
        self.workspace.scanner().scan_input(input, Depth::Count, self.cancel, &mut |found| {
            if let Found::Entries(entries) = found {
                catalog.extend(entries);
            }
        })
    }

    fn selected(&self) -> &Selected {
        self.selected.get_or_init(|| self.select(&self.every_function()))
    }

    /// Settles the selection, and says so if `--arch` takes SASS for an earlier chip.
    fn select(&self, catalog: &Catalog) -> Selected {
        let selection = &self.workspace.selection;
        if self.request.query.takes_language(Language::Sass)
            && let Some(note) = selection.note_on_fallback(catalog)
        {
            self.workspace.notes.add(note);
        }
        selection.among(catalog)
    }

    fn takes(&self, entry: &Entry) -> bool {
        if !self.request.query.takes_language(entry.language) {
            return false;
        }
        let is_taken = self.workspace.selection.takes_alone(entry).unwrap_or_else(|| {
            self.selected().takes_name(&entry.name) && self.selected().takes_arch_of(entry)
        });
        if is_taken {
            self.coverage.note_searched();
        }
        is_taken
    }

    fn takes_plain_text(&self) -> bool {
        self.request.query.language.is_none() && self.workspace.selection.takes_all()
    }

    fn is_small(&self, input: &Result<Input>) -> bool {
        matches!(input, Ok(Input { content: Content::Text(source), .. })
            if source.length().is_some_and(|length| length <= SMALL_FILE))
    }

    fn collect(&self, input: Result<Input>) -> Vec<Result<Hits>> {
        let mut found = Vec::new();
        _ = self.input(input, &mut |hits| {
            found.push(hits);
            ControlFlow::Continue(())
        });
        found
    }

    /// Runs `search` for one file, with its limit and context applied and its error reported.
    fn trimmed(
        &self,
        report: &mut Report,
        search: impl FnOnce(&mut Report) -> Result<()>,
    ) -> ControlFlow<()> {
        let (mut trimmer, mut flow) = (Trimmer::new(self.request), ControlFlow::Continue(()));
        let outcome = search(&mut |hits| {
            flow = match hits.map(|hits| trimmer.trim(hits)) {
                Ok(Some(shown)) => report(Ok(shown)),
                Ok(None) => ControlFlow::Continue(()),
                Err(error) => report(Err(error)),
            };
            if trimmer.is_done() { ControlFlow::Break(()) } else { flow }
        });
        match outcome {
            _ if self.cancel.is_cancelled() => ControlFlow::Break(()),
            Err(error) if flow.is_continue() => report(Err(error)),
            _ => flow,
        }
    }

    fn catalog(&self, catalog: &Catalog, report: &mut Report) -> ControlFlow<()> {
        let entries: Vec<_> = catalog.entries().collect();
        let files =
            Vec::from_iter(entries.chunk_by(|(_, a), (_, b)| a.module.file == b.module.file));
        if files.len() > 1 {
            self.disassemble(catalog);
        }
        for file in files {
            let ids = file.iter().map(|(id, _)| *id);
            self.trimmed(report, |emit| self.functions_of(catalog, ids, emit))?;
        }
        ControlFlow::Continue(())
    }

    fn input(&self, input: Result<Input>, report: &mut Report) -> ControlFlow<()> {
        let mut missed = input.as_ref().ok().map(|input| input.file.clone());
        self.search_input(input, &mut |hits| {
            missed = None;
            report(hits)
        })?;
        match missed {
            Some(file) if self.request.reports_misses => report(Ok(Hits::new(file, None))),
            _ => ControlFlow::Continue(()),
        }
    }

    fn search_input(&self, input: Result<Input>, report: &mut Report) -> ControlFlow<()> {
        let query = &self.request.query;
        self.trimmed(report, |emit| {
            let input = input?;
            let file = &input.file;
            match (&input.content, &query.pattern) {
                (Content::Text(source), _) if self.request.inline_asm => {
                    _ = emit(self.inline_asm(file, source).with_context(|| file.to_string()));
                    Ok(())
                }
                (Content::Binary(blob), _) if self.request.inline_asm => {
                    require_opened(blob).with_context(|| file.to_string())
                }
                (Content::Text(source), Some(pattern)) if query.meaning.is_empty() => {
                    let searched = self.lines_of(file, source, pattern, &mut |hits| emit(Ok(hits)));
                    if searched.with_context(|| file.to_string())? {
                        self.spelled(file, source, emit)?;
                    }
                    Ok(())
                }
                (Content::Text(source), _) if let Some(sieve) = &self.sieve => {
                    let searched = self.sieved(&input, source, sieve.clone(), emit);
                    if searched.with_context(|| file.to_string())? {
                        self.spelled(file, source, emit)?;
                    }
                    Ok(())
                }
                _ => self.indexed(&input, emit),
            }
        })
    }

    fn indexed(&self, input: &Input, emit: &mut Report) -> Result<()> {
        let mut catalog = Catalog::default();
        let scanned = self.add_functions(input, &mut catalog);
        self.functions_of(&catalog, catalog.entries().map(|(id, _)| id), emit)?;
        scanned
    }

    /// Searches the cubins that a text has as arrays or strings.
    fn spelled(&self, file: &Arc<str>, source: &Source, emit: &mut Report) -> Result<()> {
        let mut catalog = Catalog::default();
        let scanned =
            self.workspace.scanner().scan_spelled(file, source, self.cancel, &mut |found| {
                if let Found::Entries(entries) = found {
                    catalog.extend(entries);
                }
            });
        self.functions_of(&catalog, catalog.entries().map(|(id, _)| id), emit)?;
        scanned.with_context(|| file.to_string())
    }

    fn inline_asm(&self, file: &Arc<str>, source: &Source) -> Result<Hits> {
        let text = source.read(0..MAX_SOURCE + 1)?;
        ensure!(text.len() as u64 <= MAX_SOURCE, "more than 256 MiB, which is no source file");
        let mut hits = Hits::new(file.clone(), None);
        self.coverage.note_searched();
        if memchr::memmem::find(&text, b"asm").is_none() {
            return Ok(hits);
        }
        for statement in inline_statements(&text) {
            self.coverage.note_mnemonic(ptx_mnemonic(&statement.text));
            let is_match = self.request.query.takes_ptx_statement(&statement.text);
            if is_match || self.request.context != Context::default() {
                hits.push(Hit::new(statement.line, None, is_match), &statement.text, "");
            }
        }
        Ok(hits)
    }
}
