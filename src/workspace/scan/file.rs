//! Finds the functions in one open file, and says what it means if there are none.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::figures::is_log;
use super::{Found, NOTHING, Report, Scanner};
use crate::binary::Blob;
use crate::cancel::Cancel;
use crate::catalog::text::{self, Depth, Listed, Scanned};
use crate::catalog::{Modules, Unread, binary};
use crate::isa::Language;
use crate::ptx;
use crate::text::Source;
use crate::workspace::inputs::require_opened;
use crate::workspace::{Content, Input, Workspace};

/// The size of an ELF header. A smaller file in a folder is not worth a word if it is damaged.
const ELF_HEADER: u64 = 64;
/// The largest text whose arrays and strings are read. It is held in memory.
const LARGEST_SPELLING: u64 = 1 << 30;

impl Scanner<'_> {
    /// Finds the functions in one input, and compiles nothing.
    /// Finding none is an error if the user named the file.
    pub(in crate::workspace) fn scan_input(
        &self,
        input: &Input,
        depth: Depth,
        cancel: &Cancel,
        report: &mut Report,
    ) -> Result<()> {
        let scanned = match &input.content {
            Content::Text(source) => self.scan_text(input, source, depth, cancel, report),
            Content::Binary(blob) if self.takes_launches_of(blob) => {
                self.scan_report(input, blob, cancel, report)
            }
            Content::Binary(blob) => self.scan_binary(input, blob, cancel, report),
        };
        scanned.with_context(|| input.file.to_string())
    }

    fn scan_text(
        &self,
        input: &Input,
        source: &Arc<Source>,
        depth: Depth,
        cancel: &Cancel,
        report: &mut Report,
    ) -> Result<()> {
        let (mut modules, mut count) = (Modules::of(input.file.clone()), 0);
        let mut may_spell_code = false;
        let mut scanned = text::scan(depth, source, cancel, &mut |scanned| match scanned {
            Scanned::Functions(mut listed) => {
                self.screen(input, &mut listed);
                count += listed.len();
                let entries: Vec<_> = listed.into_iter().map(|each| modules.entry(each)).collect();
                if !entries.is_empty() {
                    report(Found::Entries(entries));
                }
            }
            Scanned::Progress { done, total } => report(Found::Progress { done, total }),
            Scanned::SpelledCode => may_spell_code = true,
        });
        if may_spell_code {
            scanned = self.scan_spelled(&input.file, source, cancel, &mut |found| {
                if let Found::Entries(entries) = &found {
                    count += entries.len();
                }
                report(found);
            });
        }
        match scanned {
            _ if count > 0 => scanned,
            // Nothing says that this file was meant to be an input.
            Err(error) if !input.named => bail!(Unread(format!("{error:#}"))),
            Ok(()) if input.named && source.read(0..1)?.is_empty() => bail!("it is empty"),
            Ok(()) if input.named && !is_log(source) => bail!(NOTHING),
            _ => scanned,
        }
    }

    /// Drops what is most likely no function, and notes why the rest may not be as compiled.
    pub(in crate::workspace) fn screen(&self, input: &Input, listed: &mut Vec<Listed>) {
        // In a folder, statements outside any function are most likely a header's inline assembly.
        if !input.named && !input.file.rsplit('.').take(2).any(|it| it == "ptx") {
            listed.retain(|each| each.language == Language::Sass || &*each.name != ptx::UNNAMED);
        }
        if let Some(caveat) = listed.iter().find_map(|each| each.caveat) {
            self.workspace.notes.add(format!("{}: {caveat}", input.file));
        }
    }

    /// Finds the functions of the cubins that a text has as arrays or strings.
    pub(in crate::workspace) fn scan_spelled(
        &self,
        file: &Arc<str>,
        source: &Source,
        cancel: &Cancel,
        report: &mut Report,
    ) -> Result<()> {
        let text = source.read(0..LARGEST_SPELLING + 1)?;
        if text.len() as u64 > LARGEST_SPELLING {
            bail!(Unread("the arrays or strings of a text of more than 1 GiB".to_owned()));
        }
        let scanned = binary::scan_spelled(file, &text, cancel, &mut |entries, _| {
            if !entries.is_empty() {
                report(Found::Entries(entries));
            }
        })?;
        report(Found::Images(scanned.images));
        scanned.damage.map_or(Ok(()), Err)
    }

    fn scan_binary(
        &self,
        input: &Input,
        blob: &Arc<Blob>,
        cancel: &Cancel,
        report: &mut Report,
    ) -> Result<()> {
        // The explorer can switch to the other architectures.
        let Workspace { settings, selection, .. } = self.workspace;
        let arch = if settings.interactive { None } else { selection.arch };
        let mut count = 0;
        let scanned = binary::scan(&input.file, blob, arch, cancel, &mut |entries, done| {
            count += entries.len();
            if !entries.is_empty() {
                report(Found::Entries(entries));
            }
            report(Found::Progress { done, total: Some(blob.size()) });
        })?;
        report(Found::Images(scanned.images));
        // What lies in an archive uncompressed has been found all the same.
        require_opened(blob)?;
        match scanned.damage {
            Some(damage) if input.named || scanned.has_gpu_code => return Err(damage),
            // Other files start with the two letters of a Windows program too.
            Some(damage) if blob.size() > ELF_HEADER && blob.head(2)? != b"MZ" => {
                bail!(Unread(format!("{damage:#}")))
            }
            _ => {}
        }
        match scanned.intermediate_units {
            0 if count == 0 && input.named => bail!(NOTHING),
            0 => Ok(()),
            _ if count == 0 && input.named => {
                bail!("it holds only intermediate code, as from -dlto; open the linked program")
            }
            units => {
                let modules = if units == 1 { "module" } else { "modules" };
                bail!(Unread(format!("{units} {modules} of LTO IR or other intermediate code")))
            }
        }
    }
}
