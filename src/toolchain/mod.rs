//! Finds, runs and cancels NVIDIA's tools, and keeps their results.

mod cache;
mod compile;
mod complete;
mod discovery;
mod nvdisasm;
mod omissions;
mod options;
mod printers;
mod probe;
mod process;
mod remarks;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) use cache::Cache;
pub(crate) use compile::{Assembly, Compilation, CompileError, Compiled};
pub(crate) use complete::is_out_of_room;
pub(crate) use discovery::{Program, Tool};
pub(crate) use omissions::OMITTED;
pub(crate) use options::code_generation_options;
pub(crate) use printers::Pupil;
#[cfg(unix)]
pub(crate) use process::ending_signals;
pub(crate) use process::{leave_signals_to_caller, shut_down};
pub(crate) use remarks::{Remark, Severity};

use crate::cancel::Cancel;
use crate::config::Settings;
use crate::isa::Arch;

/// Part of every cache key. Raise it when entries change their form, or may have been unsound.
const CACHE_FORMAT: u32 = 2;

/// Nothing is looked for until it is needed.
pub(crate) struct Toolchain {
    folders: Vec<PathBuf>,
    /// Replaces the time limits that follow from the size of each job.
    timeout: Option<Duration>,
    tools: [OnceLock<Vec<Tool>>; Program::ALL.len()],
    cache: Cache,
    /// Why a tool is not worth starting again: for an architecture, or at all.
    refusals: Mutex<FxHashMap<(PathBuf, Option<Arch>), String>>,
    /// Jobs that have failed, by cache key.
    failures: Mutex<FxHashMap<u128, Failure>>,
    /// How many runs of nvdisasm in a row have failed.
    streaks: Mutex<FxHashMap<(PathBuf, Arch), u32>>,
    pupils: Mutex<FxHashMap<Arch, PupilSlot>>,
}

/// It has its own lock, since reading a printer takes a while.
type PupilSlot = Arc<Mutex<Option<Arc<Pupil>>>>;

enum Failure {
    Compile(CompileError),
    Other(String),
}

impl Toolchain {
    pub(crate) fn new(settings: &Settings) -> Self {
        Toolchain {
            folders: settings.tools.clone(),
            timeout: settings.tool_timeout,
            tools: Default::default(),
            cache: Cache::new(if settings.no_cache { None } else { Cache::default_folder() }),
            refusals: Mutex::default(),
            failures: Mutex::default(),
            streaks: Mutex::default(),
            pupils: Mutex::default(),
        }
    }

    /// Every copy of a program that was found, the preferred one first.
    pub(crate) fn tools(&self, program: Program) -> &[Tool] {
        self.tools[program as usize].get_or_init(|| discovery::find(program, &self.folders))
    }

    /// As `tools`, but finding none is an error that says what to install.
    pub(crate) fn require(&self, program: Program) -> Result<&[Tool]> {
        match self.tools(program) {
            [] => Err(program.missing()),
            tools => Ok(tools),
        }
    }

    /// Lets what has failed be tried again.
    pub(crate) fn forget_failures(&self) {
        process::lock(&self.refusals).clear();
        process::lock(&self.failures).clear();
        process::lock(&self.streaks).clear();
    }

    /// The line in which a tool states its release.
    pub(crate) fn version<'a>(&self, tool: &'a Tool, cancel: &Cancel) -> Result<&'a str> {
        if let Some(version) = tool.version.get() {
            return Ok(version);
        }
        let finished =
            self.attempt(xxh3_128(tool.path.as_os_str().as_encoded_bytes()), cancel, || {
                let (scratch, limit) = (process::Scratch::new()?, Duration::from_secs(10));
                self.run(
                    tool,
                    None,
                    scratch.command(&tool.path).arg("--version"),
                    &scratch,
                    limit,
                    cancel,
                )
            })?;
        let text = String::from_utf8_lossy(&finished.stdout);
        let release = text.lines().find_map(|line| Some(&line[line.find("release ")?..]));
        Ok(tool.version.get_or_init(|| release.unwrap_or(text.trim()).to_owned()))
    }

    /// The cache key of a job, given the hash of all that it reads.
    fn key(&self, tool: &Tool, input: u128, cancel: &Cancel) -> Result<u128> {
        let (ours, theirs) = (env!("CARGO_PKG_VERSION"), self.version(tool, cancel)?);
        let words =
            format!("{CACHE_FORMAT} {ours} {} {theirs} {} {input}", tool.program, tool.size);
        Ok(xxh3_128(words.as_bytes()))
    }

    fn refusal(&self, tool: &Tool, arch: Option<Arch>) -> Option<anyhow::Error> {
        let refusals = process::lock(&self.refusals);
        for arch in [None, arch] {
            if let Some(reason) = refusals.get(&(tool.path.clone(), arch)) {
                return Some(anyhow!("{reason}"));
            }
        }
        None
    }

    /// Runs a tool to its end. A crash or a hang is an error; a tool that hangs is not run again.
    fn run(
        &self,
        tool: &Tool,
        arch: Option<Arch>,
        command: &mut std::process::Command,
        scratch: &process::Scratch,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<process::Finished> {
        if let Some(refusal) = self.refusal(tool, arch) {
            return Err(refusal);
        }
        let (path, limit) = (tool.path.display(), self.timeout.unwrap_or(limit));
        let reason = match scratch.run(command, limit, cancel) {
            Ok(Some(finished)) if finished.status.code().is_some() => return Ok(finished),
            Ok(Some(finished)) => return Err(anyhow!("{path} crashed ({})", finished.status)),
            Ok(None) => format!(
                "{path} did not finish in {} s (SASSLENS_TOOL_TIMEOUT sets the limit)",
                limit.as_secs()
            ),
            Err(error) => return Err(error.context(format!("cannot run {path}"))),
        };
        self.refuse(tool, None, &reason);
        Err(anyhow!(reason))
    }

    fn refuse(&self, tool: &Tool, arch: Option<Arch>, reason: &str) {
        process::lock(&self.refusals).insert((tool.path.clone(), arch), reason.to_owned());
    }

    /// Does a job unless it has failed before. A full disk is not held against the job.
    fn attempt<T>(&self, key: u128, cancel: &Cancel, job: impl FnOnce() -> Result<T>) -> Result<T> {
        match process::lock(&self.failures).get(&key) {
            Some(Failure::Compile(error)) => return Err(error.clone().into()),
            Some(Failure::Other(reason)) => return Err(anyhow!("{reason}")),
            None => {}
        }
        let result = job();
        if let Err(error) = &result
            && !cancel.is_cancelled()
            && !is_out_of_room(error)
        {
            let failure = match error.downcast_ref::<CompileError>() {
                Some(error) => Failure::Compile(error.clone()),
                None => Failure::Other(format!("{error:#}")),
            };
            process::lock(&self.failures).insert(key, failure);
        }
        result
    }
}

/// The first success among the tools. Otherwise the error of the first one whose version suits
/// the job, since an old ptxas that does not know the chip says nothing of the mistake in the PTX.
pub(crate) fn first_success<T>(
    tools: &[Tool],
    mut job: impl FnMut(&Tool) -> Result<T>,
) -> Result<T> {
    let mut errors = Vec::new();
    for tool in tools {
        match job(tool) {
            Ok(value) => return Ok(value),
            Err(error) if is_out_of_room(&error) => return Err(error),
            Err(error) => errors.push(error),
        }
    }
    let is_about_version =
        |error: &anyhow::Error| error.downcast_ref().is_some_and(CompileError::is_about_version);
    let most_telling = errors.into_iter().min_by_key(is_about_version);
    Err(most_telling.unwrap_or_else(|| anyhow!("no tool was found")))
}
