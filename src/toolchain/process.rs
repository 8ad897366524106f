//! Child processes and temporary folders, none of which outlives the program.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::cancel::Cancel;

/// More than any real listing; a tool that prints this much is running away.
const LARGEST_OUTPUT: u64 = 2 << 30;

/// Each temporary folder, with the process at work in it. `None` once shut down.
static LIVE: Mutex<Option<BTreeMap<PathBuf, Option<Child>>>> = Mutex::new(Some(BTreeMap::new()));
static SIGNALS: Once = Once::new();

/// Cleaning up must work after a panic too.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every running tool and removes every temporary folder. Nothing can be started after it.
pub fn shut_down() {
    clean_all(&mut lock(&LIVE));
}

/// For a caller that handles signals itself, and calls `shut_down` before it exits.
pub fn leave_signals_to_caller() {
    SIGNALS.call_once(|| {});
}

fn clean_all(live: &mut Option<BTreeMap<PathBuf, Option<Child>>>) {
    live.take().into_iter().flatten().for_each(|(folder, child)| clean(&folder, child));
}

fn clean(folder: &Path, child: Option<Child>) {
    child.into_iter().for_each(kill);
    // Another thread may be adding a file just now.
    let _ = (0..3).any(|_| std::fs::remove_dir_all(folder).is_ok());
}

fn kill(mut child: Child) {
    #[cfg(unix)]
    {
        // The whole group, since nvcc and wrapper scripts have children of their own.
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(unix)]
fn clean_up_on_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use std::io::IsTerminal;
    // Under nohup no output goes to the terminal, and a hang-up has to stay ignored.
    let hangs_up = std::io::stdout().is_terminal() || std::io::stderr().is_terminal();
    let wanted = [SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangs_up.then_some(SIGHUP));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The lock stays held, so that no thread reports its killed tool.
            let mut live = lock(&LIVE);
            clean_all(&mut live);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// Ctrl-c reaches every process on the console, tools included.
#[cfg(not(unix))]
fn clean_up_on_signals() {}

pub(super) struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// A private temporary folder.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::inside(&std::env::temp_dir()).context("cannot make a temporary folder")
    }

    pub fn inside(parent: &Path) -> Result<Self> {
        SIGNALS.call_once(clean_up_on_signals);
        let mut live = lock(&LIVE);
        let live = live.as_mut().context("shutting down")?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("sasslens-").tempdir_in(parent)?.keep();
        live.insert(folder.clone(), None);
        Ok(Scratch(folder))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// A command that works in this folder and keeps its own temporary files there.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, &self.0)));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    fn with_child<T>(&self, work: impl FnOnce(&mut Option<Child>) -> Result<T>) -> Result<T> {
        work(lock(&LIVE).as_mut().and_then(|live| live.get_mut(&self.0)).context("shutting down")?)
    }

    /// Runs a command; `None` if it passes the time limit. Dropping the folder kills what is left.
    pub fn run(
        &self,
        command: &mut Command,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<Option<Finished>> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.path(name));
        command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        self.with_child(|child| {
            child.replace(command.spawn()?).into_iter().for_each(kill);
            Ok(())
        })?;
        // Pauses are summed, not read off a clock, so that time spent suspended does not count.
        let mut waited = Duration::ZERO;
        while waited < limit {
            let pause = (waited / 8).clamp(Duration::from_micros(250), Duration::from_millis(4));
            std::thread::sleep(pause);
            waited += pause;
            cancel.check()?;
            let status = self.with_child(|slot| {
                let Some(child) = slot else { bail!("shutting down") };
                Ok(child.try_wait()?.inspect(|_| *slot = None))
            })?;
            let size = stdout.metadata()?.len() + stderr.metadata()?.len();
            ensure!(size < LARGEST_OUTPUT, "it printed more than 2 GiB");
            if let Some(status) = status {
                let stderr = String::from_utf8_lossy(&std::fs::read(stderr)?).into_owned();
                return Ok(Some(Finished { status, stdout: std::fs::read(stdout)?, stderr }));
            }
        }
        Ok(None)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = lock(&LIVE);
        if let Some(child) = live.as_mut().and_then(|live| live.remove(&self.0)) {
            clean(&self.0, child);
        }
    }
}
