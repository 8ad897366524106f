//! Searching the inputs, with hits that stream in order and name their function.

mod hits;
mod parsed;
mod stream;

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::{Content, Found, Input, Workspace};
use crate::cancel::Cancel;
use crate::catalog::{Catalog, Entry};
use crate::search::{Context, Query, inline_statements};
use crate::text::{Access, Source};
use hits::Trimmer;
pub use hits::{Counterpart, Hit, Hits};

/// Files up to this size are searched side by side; a larger one takes every core itself.
const SMALL_FILE: u64 = 1 << 20;
const FILES_AT_ONCE: usize = 32;
/// The largest source file that is searched for inline PTX.
const MAX_SOURCE: u64 = 256 << 20;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub query: Query,
    pub context: Context,
    pub max_per_file: Option<u64>,
    /// Match and report whole lines of a text, with their addresses and encodings.
    pub raw: bool,
    /// Search only the PTX inside `asm(...)` statements.
    pub inline_asm: bool,
    pub counterparts: bool,
    pub access: Access,
}

/// Takes hits, or the error of one input or function; `Break` ends the search.
pub type Report<'a> = dyn FnMut(Result<Hits>) -> ControlFlow<()> + 'a;

impl Workspace {
    /// Searches the inputs, as far as `selection` takes them. Errors do not end the search.
    pub fn grep(&self, request: &Request, cancel: &Cancel, report: &mut Report) {
        let search = Search { workspace: self, request, cancel };
        if request.counterparts {
            let (catalog, errors) = self.catalog(cancel);
            _ = errors.into_iter().try_for_each(|error| report(Err(error)));
            _ = search.catalog(&catalog, report);
            return;
        }
        let mut inputs = self.inputs().peekable();
        while inputs.peek().is_some() && !cancel.is_cancelled() {
            let small = std::iter::from_fn(|| inputs.next_if(|input| search.is_small(input)));
            let small: Vec<_> = small.take(FILES_AT_ONCE).collect();
            let flow = match small.len() {
                0 | 1 => (small.into_iter().next().or_else(|| inputs.next()).into_iter())
                    .try_for_each(|input| search.input(input, report)),
                _ => {
                    let found: Vec<_> =
                        small.into_par_iter().map(|it| search.collect(it)).collect();
                    found.into_iter().flatten().try_for_each(&mut *report)
                }
            };
            if flow.is_break() {
                return;
            }
        }
    }
}

struct Search<'a> {
    workspace: &'a Workspace,
    request: &'a Request,
    cancel: &'a Cancel,
}

impl Search<'_> {
    fn takes(&self, entry: &Entry) -> bool {
        let selection = &self.workspace.selection;
        self.request.query.takes_language(entry.language)
            && selection.takes_arch(entry.arch)
            && selection.takes_name(&entry.name)
    }

    fn takes_plain_text(&self) -> bool {
        let selection = &self.workspace.selection;
        self.request.query.language.is_none()
            && selection.kernel.is_none()
            && selection.arch.is_none()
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
            flow = hits
                .map(|hits| trimmer.trim(hits))
                .transpose()
                .into_iter()
                .try_for_each(&mut *report);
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
        entries.chunk_by(|(_, a), (_, b)| a.module.file == b.module.file).try_for_each(|file| {
            let ids = file.iter().map(|(id, _)| *id);
            self.trimmed(report, |emit| self.functions_of(catalog, ids, emit))
        })
    }

    fn input(&self, input: Result<Input>, report: &mut Report) -> ControlFlow<()> {
        let query = &self.request.query;
        self.trimmed(report, |emit| {
            let input = input?;
            let file = &input.file;
            match (&input.content, &query.pattern) {
                (Content::Text(source), _) if self.request.inline_asm => {
                    _ = emit(self.inline_asm(file, source).with_context(|| file.to_string()));
                    Ok(())
                }
                _ if self.request.inline_asm => Ok(()),
                (Content::Text(source), Some(pattern)) if query.meaning.is_empty() => self
                    .lines_of(file, source, pattern, &mut |hits| emit(Ok(hits)))
                    .with_context(|| file.to_string()),
                _ => self.indexed(&input, emit),
            }
        })
    }

    fn indexed(&self, input: &Input, emit: &mut Report) -> Result<()> {
        let mut catalog = Catalog::default();
        let scanned = self.workspace.scan_input(input, self.cancel, &mut |found| {
            if let Found::Entries(entries) = found {
                catalog.extend(entries);
            }
        });
        self.functions_of(&catalog, catalog.entries().map(|(id, _)| id), emit)?;
        scanned
    }

    fn inline_asm(&self, file: &Arc<str>, source: &Source) -> Result<Hits> {
        let text = source.read(0..MAX_SOURCE + 1)?;
        ensure!(text.len() as u64 <= MAX_SOURCE, "more than 256 MiB, which is no source file");
        let mut hits = Hits::new(file.clone(), None);
        let has_asm = memchr::memmem::find(&text, b"asm").is_some();
        for statement in has_asm.then(|| inline_statements(&text)).into_iter().flatten() {
            let is_match = self.request.query.takes_ptx_statement(&statement.text);
            if is_match || self.request.context != Context::default() {
                hits.push(Hit::new(statement.line, None, is_match), &statement.text, "");
            }
        }
        Ok(hits)
    }
}
