//! Disassembly, of one function or of a batch.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::complete::listing_is_whole;
use super::omissions::{lone_words, mark_omissions};
use super::process::{Scratch, lock};
use super::{Program, Tool, Toolchain, first_success};
use crate::binary::{Code, reduced_cubin, split_listing};
use crate::cancel::Cancel;

/// After this many failures in a row, the fault is the tool's. Singling out one bad function in
/// the largest batch takes fewer.
const LONGEST_STREAK: u32 = 24;

impl Toolchain {
    /// A function's listing: printed from what has been learned, or else by nvdisasm.
    pub(crate) fn listing(&self, code: &Code, cancel: &Cancel) -> Result<String> {
        let listing = match self.learned_listing(code, cancel) {
            Some(listing) => listing,
            None => self.nvdisasm_listing(code, cancel)?,
        };
        Ok(code.name_listing(&listing))
    }

    /// The listing without names, if all in it has been confirmed.
    pub(crate) fn learned_listing(&self, code: &Code, cancel: &Cancel) -> Option<String> {
        self.pupil(code.platform.arch, cancel)?.printer.print(code)
    }

    /// The listing without names, by the first nvdisasm that decodes it.
    pub(crate) fn nvdisasm_listing(&self, code: &Code, cancel: &Cancel) -> Result<String> {
        let tools = self.require(Program::Nvdisasm)?;
        let cached = self.listing_keys(code, cancel).find_map(|key| self.cache.get(key));
        match cached {
            Some(bytes) => Ok(String::from_utf8(bytes)?),
            None => first_success(tools, |tool| {
                let key = self.key(tool, code.listing_key(), cancel)?;
                self.attempt(key, cancel, || Ok(self.disassemble(tool, &[code], cancel)?.remove(0)))
            }),
        }
    }

    /// Whether `listing` would run no tool.
    pub(crate) fn has_listing(&self, code: &Code, cancel: &Cancel) -> bool {
        self.has_cached_listing(code, cancel) || self.learned_listing(code, cancel).is_some()
    }

    pub(crate) fn has_cached_listing(&self, code: &Code, cancel: &Cancel) -> bool {
        self.listing_keys(code, cancel).any(|key| self.cache.contains(key))
    }

    fn listing_keys(&self, code: &Code, cancel: &Cancel) -> impl Iterator<Item = u128> {
        let input = code.listing_key();
        let tools = self.tools(Program::Nvdisasm).iter();
        tools.filter_map(move |tool| self.key(tool, input, cancel).ok())
    }

    /// Disassembles functions of one platform in one run, for `listing` to find.
    /// What goes wrong is left for `listing` to report.
    pub(crate) fn prepare_listings(&self, codes: &[&Code], cancel: &Cancel) {
        let [first, _, ..] = codes else {
            if let [only] = codes {
                let _ = self.nvdisasm_listing(only, cancel);
            }
            return;
        };
        let tools = self.tools(Program::Nvdisasm);
        let failed = first_success(tools, |tool| self.disassemble(tool, codes, cancel)).is_err();
        let is_willing = |tool| self.refusal(tool, Some(first.platform.arch)).is_none();
        // One function that cannot be decoded must not cost the others.
        if failed && !cancel.is_cancelled() && tools.iter().any(is_willing) {
            for half in codes.chunks(codes.len().div_ceil(2)) {
                self.prepare_listings(half, cancel);
            }
        }
    }

    pub(super) fn disassemble(
        &self,
        tool: &Tool,
        codes: &[&Code],
        cancel: &Cancel,
    ) -> Result<Vec<String>> {
        let (arch, listings) = (codes[0].platform.arch, self.whole_listings(tool, codes, cancel));
        cancel.check()?;
        let mut streaks = lock(&self.streaks);
        let streak = streaks.entry((tool.path.clone(), arch)).or_default();
        *streak = if listings.is_ok() { 0 } else { *streak + 1 };
        listings.inspect_err(|error| {
            if *streak == LONGEST_STREAK {
                self.refuse(tool, Some(arch), &format!("{error:#}"));
            }
        })
    }

    fn whole_listings(&self, tool: &Tool, codes: &[&Code], cancel: &Cancel) -> Result<Vec<String>> {
        let partial = || anyhow!("{} printed only part of a listing", tool.path.display());
        let printed = self.run_nvdisasm(tool, codes, &[], cancel)?;
        let mut listings = split_listing(&printed, codes.len()).ok_or_else(partial)?;
        let mut gapped: Vec<_> = codes.iter().copied().zip(&mut listings).collect();
        gapped.retain(|(code, listing)| !listing_is_whole(listing, code.bytes.len()));
        if !gapped.is_empty() {
            ensure!(codes[0].platform.arch.chip().is_volta_or_later(), partial());
            let codes: Vec<_> = gapped.iter().map(|(code, _)| *code).collect();
            let lone_words = lone_words(&self.run_nvdisasm(tool, &codes, &["-hex"], cancel)?);
            for (code, listing) in gapped {
                *listing = mark_omissions(listing, &code.bytes, &lone_words);
                ensure!(listing_is_whole(listing, code.bytes.len()), partial());
            }
        }
        for (code, listing) in codes.iter().zip(&listings) {
            self.cache.put(self.key(tool, code.listing_key(), cancel)?, listing.as_bytes());
        }
        Ok(listings)
    }

    fn run_nvdisasm(
        &self,
        tool: &Tool,
        codes: &[&Code],
        options: &[&str],
        cancel: &Cancel,
    ) -> Result<String> {
        self.version(tool, cancel)?;
        let (arch, path) = (codes[0].platform.arch, tool.path.display());
        let (cubin, scratch) = (reduced_cubin(codes), Scratch::new()?);
        // About twenty times what it takes on a slow machine.
        let limit = Duration::from_secs(20 + cubin.len() as u64 / 30_000);
        scratch.write("code.cubin", &cubin)?;
        let mut command = scratch.command(&tool.path);
        // The data-flow pass costs a quarter of a short run.
        if !codes.iter().any(|code| code.has_notes()) {
            command.arg("--no-dataflow");
        }
        command.args(options).args(["-c", "code.cubin"]);
        let finished = self.run(tool, Some(arch), &mut command, &scratch, limit, cancel)?;
        if !finished.status.success() {
            let said = finished.stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("");
            let said = said.split_once(" : ").map_or(said, |(_, message)| message).trim();
            if said.contains("architecture") {
                let wanted =
                    if arch.chip().is_retired { "CUDA 12.9 or earlier" } else { "a newer CUDA" };
                let reason =
                    format!("{path} does not decode {arch}: it takes nvdisasm from {wanted}");
                self.refuse(tool, Some(arch), &reason);
                bail!(reason);
            }
            bail!("{path} failed on {arch} code ({}): {said}", finished.status);
        }
        ensure!(!finished.stdout.is_empty(), "{path} printed no listing of {arch} code");
        Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
    }
}
