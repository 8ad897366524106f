//! Keeps a learned printer for each architecture, and has nvdisasm teach it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::probe::UnknownArch;
use super::process::lock;
use super::{Program, Tool, Toolchain};
use crate::binary::Code;
use crate::cancel::Cancel;
use crate::isa::Arch;
use crate::learned::{Printer, Questions};

/// Part of a printer's cache key. Raise it with any change to what `learned` stores or confirms.
const PRINTER_FORMAT: u32 = 7;

/// A printer, and the nvdisasm from which it has all that it knows.
pub(crate) struct Pupil {
    pub printer: Printer,
    arch: Arch,
    /// An index into the copies of nvdisasm.
    teacher: usize,
    key: u128,
}

impl Toolchain {
    /// The printer of the first nvdisasm that is not known to refuse the architecture.
    pub(crate) fn pupil(&self, arch: Arch, cancel: &Cancel) -> Option<Arc<Pupil>> {
        let slot = lock(&self.pupils).entry(arch).or_default().clone();
        let mut slot = lock(&slot);
        if slot.is_none() {
            *slot = self.read_pupil(arch, cancel).map(Arc::new);
        }
        slot.clone()
    }

    /// The cache key of some code's listing by the nvdisasm that teaches its architecture.
    pub(crate) fn teachers_key(&self, code: &Code, cancel: &Cancel) -> Option<u128> {
        let teacher = self.pupil(code.platform.arch, cancel)?.teacher;
        self.key(self.tools(Program::Nvdisasm).get(teacher)?, code.listing_key(), cancel).ok()
    }

    /// A cache entry holds a printer, or none if the tool has refused the architecture.
    fn read_pupil(&self, arch: Arch, cancel: &Cancel) -> Option<Pupil> {
        let input = xxh3_128(format!("printer {PRINTER_FORMAT} {arch}").as_bytes());
        for (teacher, tool) in self.tools(Program::Nvdisasm).iter().enumerate() {
            let Ok(key) = self.key(tool, input, cancel) else { continue };
            let stored = self.cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok());
            if let Some(printer) = stored.unwrap_or_else(|| Some(Printer::default())) {
                return Some(Pupil { printer, arch, teacher, key });
            }
        }
        None
    }

    /// Has nvdisasm answer the questions of surveys with this pupil's printer on so many cores,
    /// and print the functions to audit. After an error, asking again is of no use.
    pub(crate) fn teach(
        &self,
        pupil: &Pupil,
        questions: &Questions,
        audits: &[Code],
        cores: usize,
        cancel: &Cancel,
    ) -> Result<()> {
        let Pupil { arch, teacher, key, .. } = *pupil;
        let tool = self.tools(Program::Nvdisasm).get(teacher).context("no nvdisasm")?;
        let mut printer = pupil.printer.clone();
        let cores = if audits.is_empty() { cores } else { (cores - 1).max(1) };
        let (learned, listings) = rayon::join(
            || printer.learn(questions, |words| self.probe(tool, arch, words, cores, cancel)),
            || self.listings_to_audit(tool, audits, cancel),
        );
        let taught = match learned {
            Err(error) if error.is::<UnknownArch>() => None,
            Err(error) => return Err(error),
            Ok(()) => {
                printer.audit(listings.into_iter());
                Some(printer)
            }
        };
        self.cache.put(key, &postcard::to_stdvec(&taught)?);
        let slot = lock(&self.pupils).entry(arch).or_default().clone();
        *lock(&slot) = taught.map(|printer| Arc::new(Pupil { printer, arch, teacher, key }));
        Ok(())
    }

    /// One run for each kind of ELF header. A run that fails only leaves its functions unaudited.
    fn listings_to_audit<'a>(
        &self,
        tool: &Tool,
        codes: &'a [Code],
        cancel: &Cancel,
    ) -> Vec<(&'a Code, String)> {
        let mut runs = BTreeMap::<u64, Vec<&Code>>::new();
        for code in codes {
            runs.entry(code.platform.header()).or_default().push(code);
        }
        let print = |run: Vec<&'a Code>| {
            let listings = self.disassemble(tool, &run, cancel).unwrap_or_default();
            run.into_iter().zip(listings)
        };
        Vec::from_iter(runs.into_values()).into_par_iter().flat_map_iter(print).collect()
    }
}
