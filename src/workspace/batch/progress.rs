//! A progress bar on standard error, if that is a terminal, for work that turns out to be long.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// Work that ends sooner shows nothing, as a bar that only flashes is a distraction.
const PATIENCE: Duration = Duration::from_millis(300);

pub(super) struct Progress {
    bar: ProgressBar,
    /// The thread that reveals the bar, unless the sender is dropped first.
    revealer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub(super) fn of_functions(count: usize, may_draw: bool) -> Self {
        let bar = ProgressBar::with_draw_target(Some(count as u64), ProgressDrawTarget::hidden());
        if !may_draw || !std::io::stderr().is_terminal() {
            return Progress { bar, revealer: None };
        }
        let template = "{spinner} {bar:30} {pos}/{len} functions, {rate} a second, {elapsed}{msg}";
        let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = write!(out, "{:.0}", state.per_sec());
        };
        let style = ProgressStyle::with_template(template).expect("a valid template");
        bar.set_style(style.with_key("rate", rate));
        let ((sender, ended), hidden) = (mpsc::channel(), bar.clone());
        let thread = std::thread::spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                hidden.set_draw_target(ProgressDrawTarget::stderr());
                hidden.enable_steady_tick(Duration::from_millis(120));
            }
        });
        Progress { bar, revealer: Some((sender, thread)) }
    }

    pub(super) fn advance(&self) {
        self.bar.inc(1);
    }

    /// Says why the count stands still, or with "" that it no longer does.
    pub(super) fn explain(&self, why: &str) {
        self.bar.set_message(if why.is_empty() { String::new() } else { format!(", {why}") });
    }

    /// Takes the bar off the screen while `print` runs.
    pub(super) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        // The bar is locked meanwhile, which is only worth it where it may be drawn.
        if self.revealer.is_some() { self.bar.suspend(print) } else { print() }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.revealer.take() {
            drop(sender);
            let _ = thread.join();
        }
        self.bar.finish_and_clear();
    }
}
