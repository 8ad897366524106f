//! Finds the functions in the inputs.

use anyhow::{Context, Result, anyhow, ensure};

use super::{Content, Input, Workspace};
use crate::cancel::Cancel;
use crate::catalog::text::{self, Scanned};
use crate::catalog::{Catalog, Entry, Modules};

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

impl Workspace {
    /// Finds the functions in the inputs. It can be called again after they have changed.
    pub fn scan(&self, cancel: &Cancel, report: &mut (dyn FnMut(Found) + Send)) {
        let mut anything = false;
        for input in self.inputs() {
            let mut note = |found: Found| {
                anything |= !matches!(found, Found::Progress { .. });
                report(found);
            };
            let scanned = input.and_then(|input| self.scan_input(&input, cancel, &mut note));
            if cancel.is_cancelled() {
                return;
            }
            scanned.unwrap_or_else(|error| note(Found::Error(error)));
        }
        if !anything {
            let folders = self.settings.inputs.iter().map(|path| path.to_string_lossy());
            let folders = folders.collect::<Vec<_>>().join(", ");
            report(Found::Error(anyhow!("{folders}: no PTX or SASS found")));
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

    /// Finds the functions in one input. Finding none is an error if the user named the file.
    pub fn scan_input(
        &self,
        input: &Input,
        cancel: &Cancel,
        report: &mut (dyn FnMut(Found) + Send),
    ) -> Result<()> {
        let Content::Text(source) = &input.content;
        let (mut modules, mut count) = (Modules::of(input.file.clone()), 0);
        text::scan(source, cancel, &mut |scanned| match scanned {
            Scanned::Functions(listed) if listed.is_empty() => {}
            Scanned::Functions(listed) => {
                count += listed.len();
                report(Found::Entries(
                    listed.into_iter().map(|each| modules.entry(each)).collect(),
                ));
            }
            Scanned::Progress { done, total } => report(Found::Progress { done, total }),
        })
        .with_context(|| input.file.to_string())?;
        ensure!(count > 0 || !input.named, "{}: no PTX or SASS found", input.file);
        Ok(())
    }
}
