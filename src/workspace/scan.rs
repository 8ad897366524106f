//! Finds the functions in the inputs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use rayon::prelude::*;

use super::{Content, Input, Workspace};
use crate::binary::Blob;
use crate::cancel::Cancel;
use crate::catalog::text::{self, Scanned};
use crate::catalog::{Catalog, Entry, Modules, Origin, binary};
use crate::isa::{Arch, Language};
use crate::ptx;
use crate::text::Source;

/// What a scan reports as it goes, in input order.
pub enum Found {
    Entries(Vec<Entry>),
    /// Bytes of the file being read.
    Progress {
        done: u64,
        total: Option<u64>,
    },
    /// One bad input; the message names the file and the cause.
    Error(anyhow::Error),
}

type Report<'a> = dyn FnMut(Found) + Send + 'a;

const NOTHING: &str = "no PTX or SASS found";

/// Whether a named input is compiled before it is read.
pub fn is_cuda_source(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "cu")
}

impl Workspace {
    /// Finds the functions in the inputs. It can be called again after they have changed.
    pub fn scan(&self, cancel: &Cancel, report: &mut (dyn FnMut(Found) + Send)) {
        self.toolchain().forget_failures();
        let (mut has_anything, mut has_sass) = (false, false);
        // One function of each PTX module in a named text.
        let mut lone = Vec::<Entry>::new();
        let mut note = |found: Found, is_named: bool| {
            has_anything |= !matches!(found, Found::Progress { .. });
            for entry in if let Found::Entries(entries) = &found { &entries[..] } else { &[] } {
                has_sass |= entry.language == Language::Sass;
                let module = |entry: &Entry| entry.origin.ptx_header().map(Arc::as_ptr);
                let is_text = is_named && matches!(entry.origin, Origin::Text(_));
                if is_text && !has_sass && lone.last().and_then(module) != module(entry) {
                    lone.push(entry.clone());
                }
            }
            if !cancel.is_cancelled() {
                report(found);
            }
        };
        let mut inputs = self.inputs().peekable();
        while !cancel.is_cancelled()
            && let Some(input) = inputs.next()
        {
            let is_named = input.as_ref().is_ok_and(|input| input.named);
            self.scan_or_compile(input, cancel, &mut |found| note(found, is_named));
            if is_named {
                continue;
            }
            // A folder's many small files are read side by side.
            let is_small = |input: &Result<Input>| {
                input.as_ref().is_ok_and(|input| !input.named && input.content.is_small())
            };
            let small: Vec<_> = std::iter::from_fn(|| inputs.next_if(is_small)).take(256).collect();
            let scan = |input| {
                let mut all = Vec::new();
                self.scan_or_compile(input, cancel, &mut |found| all.push(found));
                all
            };
            let found: Vec<_> = small.into_par_iter().flat_map_iter(scan).collect();
            found.into_iter().for_each(|found| note(found, false));
        }
        if !has_anything && !cancel.is_cancelled() {
            let folders = self.settings.inputs.iter().map(|path| path.to_string_lossy());
            report(Found::Error(anyhow!("{}: {NOTHING}", folders.collect::<Vec<_>>().join(", "))));
        }
        for ptx in lone.iter().filter(|_| self.settings.compile_lone_ptx && !has_sass) {
            match self.compile_lone_ptx(ptx, cancel) {
                _ if cancel.is_cancelled() => return,
                Ok(entries) => report(Found::Entries(entries)),
                Err(error) => report(Found::Error(error)),
            }
        }
    }

    /// All of `scan` at once: the catalogue, and an error for each bad input.
    pub fn catalog(&self, cancel: &Cancel) -> (Catalog, Vec<anyhow::Error>) {
        let (mut catalog, mut errors) = (Catalog::default(), Vec::new());
        self.scan(cancel, &mut |found| match found {
            Found::Entries(entries) => catalog.extend(entries),
            Found::Progress { .. } => {}
            Found::Error(error) => errors.push(error),
        });
        (catalog, errors)
    }

    fn scan_or_compile(&self, input: Result<Input>, cancel: &Cancel, report: &mut Report) {
        let input = input.and_then(|input| self.compiled_if_source(input, cancel));
        let scanned = input.and_then(|input| self.scan_input(&input, cancel, report));
        scanned.unwrap_or_else(|error| report(Found::Error(error)));
    }

    fn compiled_if_source(&self, input: Input, cancel: &Cancel) -> Result<Input> {
        if !input.named || !is_cuda_source(Path::new(&*input.file)) {
            return Ok(input);
        }
        let fatbin =
            self.compile_source(&input.file, cancel).with_context(|| input.file.to_string());
        Ok(Input { content: Content::Binary(fatbin?), ..input })
    }

    /// Finds the functions in one input, and compiles nothing.
    /// Finding none is an error if the user named the file.
    pub fn scan_input(
        &self,
        input: &Input,
        cancel: &Cancel,
        report: &mut (dyn FnMut(Found) + Send),
    ) -> Result<()> {
        let scanned = match &input.content {
            Content::Text(source) => scan_text(input, source, cancel, report),
            Content::Binary(blob) => {
                // The explorer can switch to the other architectures.
                let arch = self.selection.arch.filter(|_| !self.settings.interactive);
                scan_binary(input, blob, arch, cancel, report)
            }
        };
        scanned.with_context(|| input.file.to_string())
    }
}

fn scan_text(
    input: &Input,
    source: &Arc<Source>,
    cancel: &Cancel,
    report: &mut Report,
) -> Result<()> {
    // In a folder, statements outside any function are most likely a header's inline assembly.
    let takes_loose_ptx = input.named || input.file.ends_with(".ptx");
    let (mut modules, mut count) = (Modules::of(input.file.clone()), 0);
    let scanned = text::scan(source, cancel, &mut |scanned| match scanned {
        Scanned::Functions(mut listed) => {
            listed.retain(|each| {
                takes_loose_ptx || each.language == Language::Sass || &*each.name != ptx::UNNAMED
            });
            count += listed.len();
            let entries: Vec<_> = listed.into_iter().map(|each| modules.entry(each)).collect();
            if !entries.is_empty() {
                report(Found::Entries(entries));
            }
        }
        Scanned::Progress { done, total } => report(Found::Progress { done, total }),
    });
    match scanned {
        _ if count == 0 && !input.named => Ok(()),
        Ok(()) if count == 0 && source.read(0..1)?.is_empty() => bail!("it is empty"),
        Ok(()) if count == 0 => bail!(NOTHING),
        _ => scanned,
    }
}

fn scan_binary(
    input: &Input,
    blob: &Arc<Blob>,
    arch: Option<Arch>,
    cancel: &Cancel,
    report: &mut Report,
) -> Result<()> {
    let mut count = 0;
    let scanned = binary::scan(&input.file, blob, arch, cancel, &mut |entries, done| {
        count += entries.len();
        if !entries.is_empty() {
            report(Found::Entries(entries));
        }
        report(Found::Progress { done, total: Some(blob.size()) });
    })?;
    match scanned.damage {
        Some(damage) if input.named || scanned.has_gpu_code => Err(damage),
        _ if count > 0 || !input.named => Ok(()),
        _ if scanned.has_intermediate_code => {
            bail!("it holds only intermediate code, as from -dlto; open the linked program")
        }
        _ => bail!(NOTHING),
    }
}
