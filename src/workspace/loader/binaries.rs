//! Reads functions out of binaries.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Loader, MOST_FUNCTIONS};
use crate::binary::{Code, Cubin, Image, MachineCode};
use crate::cancel::Cancel;
use crate::catalog::binary::{PtxOrigin, PtxText};
use crate::catalog::{Entry, Origin};
use crate::isa::Function;
use crate::sass;
use crate::workspace::lru::Identity;

impl Loader {
    pub(crate) fn cubin(&self, image: &Arc<Image>) -> Result<Arc<Cubin>> {
        self.cubins
            .get_of_size(Identity(image.clone()), image.size(), || Cubin::parse(image.read()?))
    }

    pub(super) fn ptx_text(&self, text: &Arc<PtxText>) -> Result<Arc<Vec<u8>>> {
        self.ptx_texts.get(Identity(text.clone()), || match text.copy_in {
            Some(section) => Ok(self.cubin(&text.image)?.ptx_text(section)),
            None => text.image.read(),
        })
    }

    pub(super) fn embedded_ptx(&self, origin: &PtxOrigin) -> Result<String> {
        let module = self.ptx_text(&origin.text)?;
        let bytes = module.get(origin.bytes.start as usize..origin.bytes.end as usize);
        Ok(String::from_utf8_lossy(bytes.context("the file has changed")?).into_owned())
    }

    /// The code of a function in a cubin; `None` for any other.
    pub(crate) fn code(&self, entry: &Entry) -> Result<Option<Code>> {
        let Origin::Cubin { image, section } = &entry.origin else { return Ok(None) };
        self.cubin(image)?.code(*section).map(Some)
    }

    /// What tells whether two functions in cubins are the same; `None` for any other function.
    /// It runs no tool.
    pub(crate) fn machine_code(&self, entry: &Entry) -> Result<Option<MachineCode>> {
        let Origin::Cubin { image, section } = &entry.origin else { return Ok(None) };
        let code = self.cubin(image).and_then(|cubin| cubin.machine_code(*section));
        code.map(Some).with_context(|| entry.module.file.to_string())
    }

    /// Disassembles a function, and adds what its cubin says about it.
    pub(crate) fn disassemble(
        &self,
        cubin: &Cubin,
        section: u32,
        cancel: &Cancel,
    ) -> Result<Function> {
        let code = cubin.code(section)?;
        let listing = self.toolchain().listing(&code, cancel)?;
        let mut function = sass::parse(listing, 1, Some(code.platform.arch));
        sass::set_encodings(&mut function, &code.bytes);
        function.is_kernel = cubin.is_kernel(section);
        (function.parameter_base, function.parameters) = cubin.parameters(section);

        let lines = cubin.lines(section);
        let mut previous = 0..0;
        for instruction in &mut function.instructions {
            let Some(offset) = instruction.offset else { continue };
            instruction.table_line = lines.ptx_line(offset);
            let known = &function.sources[previous.clone()];
            if !lines.sources(offset).eq(known.iter().cloned()) {
                let start = function.sources.len();
                function.sources.extend(lines.sources(offset));
                previous = start..function.sources.len();
            }
            instruction.sources = previous.start as u32..previous.end as u32;
        }
        Ok(function)
    }

    /// Disassembles a function of a cubin and all that it may call there, in as few runs as can be.
    /// Unlike a `Batch` it stays on this thread.
    pub(crate) fn disassemble_with_callees(&self, entry: &Entry, cancel: &Cancel) {
        let Origin::Cubin { image, section } = &entry.origin else { return };
        let Ok(cubin) = self.cubin(image) else { return };
        let mut codes = Vec::new();
        for section in std::iter::once(*section).chain(cubin.reached_sections(*section)) {
            match cubin.code(section) {
                Ok(code) if !self.toolchain().has_listing(&code, cancel) => codes.push(code),
                // The function's own listing was made in a batch, as its callees' will have been.
                _ if codes.is_empty() => return,
                _ => {}
            }
        }
        self.prepare_listings(&codes, cancel);
    }

    /// For comparing: the learned listing of some code, with a key to the code and its teacher.
    pub(crate) fn learned_listing(&self, code: &Code, cancel: &Cancel) -> Option<(u128, String)> {
        let toolchain = self.toolchain();
        Some((toolchain.teachers_key(code, cancel)?, toolchain.learned_listing(code, cancel)?))
    }

    /// For comparing: nvdisasm's listing of some code, whatever has been learned.
    pub(crate) fn nvdisasm_listing(&self, code: &Code, cancel: &Cancel) -> Result<String> {
        self.toolchain().nvdisasm_listing(code, cancel)
    }

    /// Runs nvdisasm now on many functions at once, so that loading finds their listings ready.
    pub(crate) fn prepare_listings(&self, codes: &[Code], cancel: &Cancel) {
        for run in codes.chunks(MOST_FUNCTIONS) {
            self.toolchain().prepare_listings(&Vec::from_iter(run), cancel);
        }
    }
}
