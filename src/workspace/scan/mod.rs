//! Finds the functions in the inputs.

mod figures;
mod file;
mod report;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;

use self::figures::Logs;
pub(super) use self::report::require_whole;
use super::compile::Compiler;
use super::{Content, Input, Workspace};
use crate::cancel::Cancel;
use crate::catalog::binary::ListedImage;
use crate::catalog::text::Depth;
use crate::catalog::{Catalog, Entry, Origin};
use crate::isa::Language;

/// What a scan reports as it goes, in input order.
pub(crate) enum Found {
    Entries(Vec<Entry>),
    /// The cubins and modules of a binary, after its functions.
    Images(Vec<ListedImage>),
    /// Bytes of the file being read.
    Progress {
        done: u64,
        total: Option<u64>,
    },
    /// One bad input; the message names the file and the cause.
    Error(anyhow::Error),
}

type Report<'a> = dyn FnMut(Found) + Send + 'a;

pub(super) const NOTHING: &str = "no PTX or SASS found";

/// Whether a named input is compiled before it is read.
pub(crate) fn is_cuda_source(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "cu")
}

/// How many of a folder's small files are read side by side.
const FILES_AT_ONCE: usize = 256;

/// What a scan has met so far, which decides whether lone PTX is compiled at its end.
#[derive(Default)]
struct Tally {
    has_anything: bool,
    has_sass: bool,
    /// One function of each PTX module in a named text.
    lone_ptx: Vec<Entry>,
}

impl Tally {
    fn add(&mut self, found: &Found, is_named: bool) {
        self.has_anything |= matches!(found, Found::Entries(_) | Found::Error(_));
        let Found::Entries(entries) = found else { return };
        let module = |entry: &Entry| entry.origin.ptx_header().map(Arc::as_ptr);
        for entry in entries {
            self.has_sass |= entry.language == Language::Sass;
            let is_text = is_named && matches!(entry.origin, Origin::Text(_));
            if is_text && !self.has_sass && self.lone_ptx.last().and_then(module) != module(entry) {
                self.lone_ptx.push(entry.clone());
            }
        }
    }
}

pub(crate) struct Scanner<'a> {
    workspace: &'a Workspace,
    compiler: Compiler<'a>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Self {
        Scanner { workspace, compiler: Compiler::new(workspace) }
    }

    /// Finds the functions in the inputs. It can be called again after they have changed.
    pub(crate) fn scan(&self, cancel: &Cancel, report: &mut (dyn FnMut(Found) + Send)) {
        self.scan_to(Depth::Count, cancel, report);
    }

    fn scan_to(&self, depth: Depth, cancel: &Cancel, report: &mut Report) {
        self.workspace.notes.forget_remarks();
        self.workspace.loader.toolchain().forget_failures();
        let (mut tally, mut logs) = (Tally::default(), Logs::default());
        self.scan_files(depth, cancel, &mut |mut found, is_named| {
            if let Found::Entries(entries) = &mut found {
                logs.complete(entries, self.workspace);
            }
            tally.add(&found, is_named);
            if !cancel.is_cancelled() {
                report(found);
            }
        });
        if !tally.has_anything && !cancel.is_cancelled() {
            report(Found::Error(anyhow!("{}: {NOTHING}", self.workspace.inputs.names())));
        }
        if tally.has_sass || !self.workspace.settings.compile_lone_ptx {
            return;
        }
        for ptx in &tally.lone_ptx {
            let compiled = self.compiler.compile_lone_ptx(ptx, cancel);
            if cancel.is_cancelled() {
                return;
            }
            match compiled {
                Ok(entries) => report(Found::Entries(entries)),
                Err(error) => report(Found::Error(error)),
            }
        }
    }

    /// `report` is also told whether the user named the file.
    fn scan_files(
        &self,
        depth: Depth,
        cancel: &Cancel,
        report: &mut (dyn FnMut(Found, bool) + Send),
    ) {
        let is_small = |input: &Result<Input>| {
            input.as_ref().is_ok_and(|input| !input.named && input.content.is_small())
        };
        let collect = |input| {
            let mut all = Vec::new();
            self.scan_or_compile(input, depth, cancel, &mut |found| all.push(found));
            all
        };
        let mut inputs = self.workspace.inputs.files().peekable();
        while !cancel.is_cancelled()
            && let Some(input) = inputs.next()
        {
            let is_named = input.as_ref().is_ok_and(|input| input.named);
            self.scan_or_compile(input, depth, cancel, &mut |found| report(found, is_named));
            if is_named {
                continue;
            }
            let mut small = Vec::new();
            while small.len() < FILES_AT_ONCE
                && let Some(input) = inputs.next_if(is_small)
            {
                small.push(input);
            }
            let all: Vec<_> = small.into_par_iter().flat_map_iter(collect).collect();
            for found in all {
                report(found, false);
            }
        }
    }

    /// All of `scan` at once: the catalogue, and an error for each bad input.
    pub(crate) fn catalog(&self, cancel: &Cancel) -> (Catalog, Vec<anyhow::Error>) {
        self.catalog_to(Depth::Count, cancel)
    }

    /// As `catalog`, looking as closely at listings as `depth` says.
    pub(crate) fn catalog_to(
        &self,
        depth: Depth,
        cancel: &Cancel,
    ) -> (Catalog, Vec<anyhow::Error>) {
        let (mut catalog, mut errors) = (Catalog::default(), Vec::new());
        self.scan_to(depth, cancel, &mut |found| match found {
            Found::Entries(entries) => catalog.extend(entries),
            Found::Images(_) | Found::Progress { .. } => {}
            Found::Error(error) => errors.push(error),
        });
        (catalog, errors)
    }

    fn scan_or_compile(
        &self,
        input: Result<Input>,
        depth: Depth,
        cancel: &Cancel,
        report: &mut Report,
    ) {
        let input = input.and_then(|input| self.compiled_if_source(input, cancel));
        let scanned = input.and_then(|input| self.scan_input(&input, depth, cancel, report));
        if let Err(error) = scanned {
            report(Found::Error(error));
        }
    }

    fn compiled_if_source(&self, input: Input, cancel: &Cancel) -> Result<Input> {
        if !input.named || !is_cuda_source(Path::new(&*input.file)) {
            return Ok(input);
        }
        let fatbin = self
            .compiler
            .compile_source(&input.file, cancel)
            .with_context(|| input.file.to_string());
        Ok(Input { content: Content::Binary(fatbin?), ..input })
    }
}
