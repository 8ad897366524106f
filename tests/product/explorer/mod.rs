//! The real binary in a pseudo-terminal.
#![cfg(unix)]

mod browsing;
mod comparing;
mod inputs;
mod looks;
mod process;
mod profiles;
mod reading;
mod reviewing;
mod sending;
mod show;
mod snapshots;
mod sources;
mod terminal;
mod watching;

use std::path::Path;
use std::time::{Duration, Instant};

use portable_pty::CommandBuilder;
use terminal::{PATIENCE, Terminal, size};

use crate::support::{BINARY, SCRATCH, project};

const ENTER: &str = "\r";
/// Goes back as Esc does, and cannot run together with the next key.
const BACK: &str = "\x0f";
const ESCAPE: &str = "\x1b";
const DRIVER: &str = "tests/fixtures/explorer/absolute.sass";

/// A program in the project's root, apart from the user's config and cache.
fn command(program: &str, arguments: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    command.args(arguments);
    command.cwd(project(""));
    command.env_clear();
    let scratch = [("XDG_CONFIG_HOME", SCRATCH), ("XDG_CACHE_HOME", SCRATCH), ("HOME", SCRATCH)];
    // A remote terminal is given time to tell its background, which a busy machine needs.
    let terminal = [("TERM", "xterm-256color"), ("SSH_CONNECTION", "1"), ("PATH", "/usr/bin:/bin")];
    for (name, value) in terminal.into_iter().chain(scratch) {
        command.env(name, value);
    }
    command
}

fn open(arguments: &[&str]) -> Terminal {
    Terminal::start(command(BINARY, arguments), 140, 40)
}

/// One kernel of the samples, once it is aligned.
fn sample(kernel: &str) -> Terminal {
    let mut terminal = open(&["samples", "--align", "inferred", "-k", kernel]);
    terminal.shows("aligned: inferred");
    terminal
}

/// A listing or other file of the test's own, and the folder that must outlive it.
fn open_text(content: &str) -> (Terminal, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input.txt");
    std::fs::write(&file, content).unwrap();
    (open(&[text(&file), "--align", "inferred"]), folder)
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

impl Terminal {
    fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self._master.resize(size(columns, rows)).unwrap();
        self
    }

    /// Waits until the keys so far have done their work: a copy shows at any size of screen.
    fn catch_up(&mut self) -> &mut Self {
        let copies = |it: &Self| memchr::memmem::find_iter(&it.output, b"\x1b]52;").count();
        let before = copies(self);
        self.press("y").until("a copy", |it| copies(it) > before)
    }

    /// Waits for the program to end, and returns its exit code.
    fn finish(&mut self) -> u32 {
        while self.listen(PATIENCE) {}
        self.child.wait().unwrap().exit_code()
    }

    /// What the pane or list with the focus has on its cursor's row.
    fn cursor_row(&self) -> String {
        let screen = self.screen();
        let row = screen.lines().rev().find_map(|row| Some(row.split_once('▸')?.1)).unwrap_or("");
        // Beyond the gutter, a rule starts the next pane.
        let gutter = row.find(|it: char| it.is_alphanumeric()).unwrap_or(0);
        row[gutter..].split('│').next().unwrap().trim_end().to_owned()
    }

    #[track_caller]
    fn is_on(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the cursor on {text}"), |it| it.cursor_row().contains(text))
    }

    #[track_caller]
    fn is_in(&mut self, function: &str) -> &mut Self {
        self.until(function, |it| it.screen().lines().next().unwrap().contains(function))
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text} to go"), |it| !it.screen().contains(text))
    }

    /// The column and row at which the screen first has `text`.
    fn find(&self, text: &str) -> (u16, u16) {
        let screen = self.screen();
        let found = screen
            .lines()
            .zip(0..)
            .find_map(|(line, row)| Some((line[..line.find(text)?].chars().count() as u16, row)));
        found.unwrap_or_else(|| panic!("no {text} on:\n{screen}"))
    }

    fn cell(&self, text: &str) -> vt100::Cell {
        let (column, row) = self.find(text);
        self.parser.screen().cell(row, column).unwrap().clone()
    }
}
