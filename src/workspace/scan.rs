//! Finds the functions in the inputs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::{Content, Input, Workspace};
use crate::binary::Blob;
use crate::cancel::Cancel;
use crate::catalog::text::{self, Scanned};
use crate::catalog::{Catalog, Entry, Modules, Origin, binary};
use crate::isa::{Arch, Language};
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

impl Workspace {
    /// Finds the functions in the inputs. It can be called again after they have changed.
    pub fn scan(&self, cancel: &Cancel, report: &mut (dyn FnMut(Found) + Send)) {
        self.toolchain().forget_failures();
        let (mut has_anything, mut has_sass) = (false, false);
        // One function of each PTX module in a named text.
        let mut lone = Vec::<Entry>::new();
        for input in self.inputs() {
            let is_named = input.as_ref().is_ok_and(|input| input.named);
            let mut note = |found: Found| {
                has_anything |= !matches!(found, Found::Progress { .. });
                for entry in if let Found::Entries(entries) = &found { &entries[..] } else { &[] } {
                    has_sass |= entry.language == Language::Sass;
                    let module = |entry: &Entry| entry.origin.ptx_header().map(Arc::as_ptr);
                    let is_text = is_named && matches!(entry.origin, Origin::Text(_));
                    if is_text && !has_sass && lone.last().and_then(module) != module(entry) {
                        lone.push(entry.clone());
                    }
                }
                report(found);
            };
            let input = input.and_then(|input| self.compiled_if_source(input, cancel));
            let scanned = input.and_then(|input| self.scan_input(&input, cancel, &mut note));
            if cancel.is_cancelled() {
                return;
            }
            scanned.unwrap_or_else(|error| note(Found::Error(error)));
        }
        if !has_anything {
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

    fn compiled_if_source(&self, input: Input, cancel: &Cancel) -> Result<Input> {
        if !input.named || Path::new(&*input.file).extension().is_none_or(|suffix| suffix != "cu") {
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
    let (mut modules, mut count) = (Modules::of(input.file.clone()), 0);
    let scanned = text::scan(source, cancel, &mut |scanned| match scanned {
        Scanned::Functions(listed) => {
            count += listed.len();
            report(Found::Entries(listed.into_iter().map(|each| modules.entry(each)).collect()));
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
