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
        bar.set_message("functions");
        if !may_draw || !std::io::stderr().is_terminal() {
            return Progress { bar, revealer: None };
        }
        let template = "{spinner} {bar:16} {pos}/{len} {msg}, {rate} a second, {elapsed}";
        let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let decimals = if state.per_sec() < 10.0 { 1 } else { 0 };
            let _ = write!(out, "{:.decimals$}", state.per_sec());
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

    /// Counts something else while `work` runs.
    pub(super) fn of_step<T>(&self, count: usize, what: String, work: impl FnOnce() -> T) -> T {
        let before = (self.bar.position(), self.bar.length().unwrap_or(0), self.bar.message());
        self.show((0, count as u64, what));
        let result = work();
        self.show(before);
        result
    }

    fn show(&self, (position, length, what): (u64, u64, String)) {
        self.bar.set_length(length);
        self.bar.set_position(position);
        self.bar.set_message(what);
        self.bar.reset_eta();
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
