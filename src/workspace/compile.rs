//! Compiles the inputs that have no SASS of their own.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Workspace;
use crate::binary::Blob;
use crate::cancel::Cancel;
use crate::catalog::{Entry, binary};
use crate::isa::Arch;
use crate::toolchain::{Assembly, Program, first_success};

/// The oldest architecture that CUDA 13 compiles for.
const OLDEST_CURRENT: Arch = Arch::new(75);

impl Workspace {
    pub(super) fn compile_source(&self, file: &str, cancel: &Cancel) -> Result<Arc<Blob>> {
        let (arch, flags) = (self.selection.arch, &self.settings.compiler_flags);
        Blob::spool(&self.toolchain().compile(Path::new(file), arch, flags, cancel)?[..])
    }

    /// The SASS of the module that a PTX function is in.
    ///
    /// Only `--arch` makes failing an error. Without it the PTX is shown alone.
    pub(super) fn compile_lone_ptx(&self, ptx: &Entry, cancel: &Cancel) -> Result<Vec<Entry>> {
        let (file, asked) = (&ptx.module.file, self.selection.arch);
        let tools = match self.toolchain().require(Program::Ptxas) {
            Ok(tools) => tools,
            Err(missing) => {
                self.note(format!("{file}: shown without SASS: {missing}"));
                return Ok(Vec::new());
            }
        };
        let Some(target) = ptx.arch else { return Ok(Vec::new()) };
        // PTX for sm_90a compiles for nothing else, and `--arch sm_90` takes that in.
        let arch = asked.filter(|arch| !arch.selects(target)).unwrap_or(target);
        let (text, first_line) = self.ptx_module(ptx)?;
        // So that diagnostics and the line table count lines as the user's file does.
        let text = [&vec![b'\n'; first_line as usize - 1], &text[..]].concat();
        let assemble = |arch| {
            let job = Assembly { ptx: &text, arch, options: &self.settings.compiler_flags };
            first_success(tools, |tool| self.toolchain().assemble(tool, &job, cancel))
        };
        let cubin = match assemble(arch) {
            Err(_) if asked.is_none() && arch < OLDEST_CURRENT => assemble(OLDEST_CURRENT),
            assembled => assembled,
        };
        let cubin = match cubin {
            Err(error) if asked.is_none() && self.settings.compiler_flags.is_empty() => {
                self.note(format!("{file}: shown without SASS: {error:#}"));
                return Ok(Vec::new());
            }
            cubin => cubin.with_context(|| file.to_string())?,
        };
        let mut entries = Vec::new();
        binary::scan(file, &Blob::spool(&cubin[..])?, None, cancel, &mut |found, _| {
            entries.extend(found)
        })?;
        entries.iter_mut().for_each(|entry| entry.module = ptx.module.clone());
        Ok(entries)
    }
}
