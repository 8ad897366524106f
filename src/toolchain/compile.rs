//! ptxas and nvcc, always with line tables.

use std::hash::Hash;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::process::{Finished, Scratch};
use super::{Program, Tool, Toolchain, first_success};
use crate::cancel::Cancel;
use crate::isa::Arch;

/// A compiler has refused its input. It displays as one line.
#[derive(Clone, Debug)]
pub struct CompileError {
    summary: String,
    /// All that the compiler printed, as it printed it.
    pub diagnostics: String,
}

impl std::fmt::Display for CompileError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.summary)
    }
}

impl std::error::Error for CompileError {}

/// A job for ptxas.
#[derive(Hash)]
pub struct Assembly<'a> {
    pub ptx: &'a [u8],
    pub arch: Arch,
    pub options: &'a [String],
}

/// ptxas sees the PTX under this name.
const PTX_FILE: &str = "input.ptx";

fn check(tool: &Tool, finished: Finished) -> Result<(), CompileError> {
    if finished.status.success() {
        return Ok(());
    }
    let diagnostics = finished.stderr + &String::from_utf8_lossy(&finished.stdout);
    let mut lines = diagnostics.lines();
    let first = lines.clone().find(|line| line.contains("error") || line.contains("fatal"));
    let first = first.or(lines.next()).map_or(finished.status.to_string(), str::to_owned);
    Err(CompileError { summary: format!("{} failed: {first}", tool.program), diagnostics })
}

impl Toolchain {
    /// The cubin that one ptxas makes.
    pub fn assemble(&self, tool: &Tool, job: &Assembly, cancel: &Cancel) -> Result<Vec<u8>> {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        job.hash(&mut hasher);
        let key = self.key(tool, hasher.digest128(), cancel)?;
        if let Some(cubin) = self.cache.get(key) {
            return Ok(cubin);
        }
        self.attempt(key, cancel, || {
            let scratch = Scratch::new()?;
            std::fs::write(scratch.path(PTX_FILE), job.ptx)?;
            let mut command = scratch.command(&tool.path);
            command.arg(format!("-arch={}", job.arch)).args(job.options);
            command.args(["-lineinfo", PTX_FILE, "-o", "output.cubin"]);
            let limit = Duration::from_secs(60 + job.ptx.len() as u64 / 10_000);
            check(tool, self.run(tool, None, &mut command, &scratch, limit, cancel)?)?;
            let cubin =
                std::fs::read(scratch.path("output.cubin")).context("ptxas wrote no cubin")?;
            self.cache.put(key, &cubin);
            Ok(cubin)
        })
    }

    /// The fatbin that nvcc makes of a source file. Its headers may have changed, so it is
    /// never cached.
    pub fn compile(
        &self,
        source: &Path,
        arch: Option<Arch>,
        flags: &[String],
        cancel: &Cancel,
    ) -> Result<Vec<u8>> {
        let (source, current) = (std::path::absolute(source)?, std::env::current_dir()?);
        // nvcc puts the resolved path, in double quotes, into commands for a shell.
        for path in [&source, &source.canonicalize()?] {
            let is_special = |each| "$`\"\n".contains(each) || cfg!(unix) && each == '\\';
            let advice = "nvcc cannot safely take a path with $, `, \\ or \"; rename it";
            ensure!(!path.to_string_lossy().contains(is_special), advice);
        }
        first_success(self.require(Program::Nvcc)?, |tool| {
            let scratch = Scratch::new()?;
            let output = scratch.path("output.fatbin");
            let mut command = scratch.command(&tool.path);
            // The user's flags may name folders relative to where they stand.
            command.current_dir(&current).args(["-fatbin", "-lineinfo"]);
            command.args(arch.map(|arch| format!("-arch={arch}"))).args(flags);
            command.arg(&source).arg("-o").arg(&output);
            let limit = Duration::from_secs(30 * 60);
            check(tool, self.run(tool, None, &mut command, &scratch, limit, cancel)?)?;
            std::fs::read(output).context("nvcc wrote no fatbin")
        })
    }
}
