//! The real binary in a pseudo-terminal: from its start, or a key, to the frame that answers.

#[path = "../../tests/product/explorer/terminal.rs"]
mod terminal;

use std::time::{Duration, Instant};

use portable_pty::CommandBuilder;
use terminal::Terminal;

use crate::harness::{self, BINARY, compare, data, figure, long_kernel, median, middle, project};

/// A key's own frame comes first; this long a silence says that any job of its has ended too.
const SILENCE: Duration = Duration::from_millis(60);

pub fn run() {
    let samples = project("samples");
    let samples = samples.to_str().unwrap();
    let listing = format!("{samples}/numeric.sass");
    let ours = first_frame(BINARY, &[samples], "S2R");
    compare(
        "First frame, samples",
        ours,
        "vim",
        first_frame("vim", &["-u", "NONE", "-n", &listing], "S2R"),
    );
    let dump = harness::curand_dump();
    let dump = dump.to_str().unwrap();
    let ours = first_frame(BINARY, &[dump], "sm_");
    compare(
        "First functions, 200 MB dump",
        ours,
        "vim",
        first_frame("vim", &["-u", "NONE", "-n", dump], "sm_"),
    );
    let picker = first_frame(BINARY, &["libcublasLt.so"], "sm_");
    figure("First functions, libcublasLt", format!("{picker:.1?}"));
    keys();
}

pub fn start(program: &str, arguments: &[&str]) -> Terminal {
    let mut command = CommandBuilder::new(program);
    command.args(arguments);
    command.cwd(data(""));
    command.env("TERM", "xterm-256color");
    command.env("COLORTERM", "truecolor");
    command.env("XDG_CONFIG_HOME", data("config"));
    command.env("XDG_CACHE_HOME", data("cache"));
    Terminal::start(command, 200, 50)
}

pub fn first_frame(program: &str, arguments: &[&str], text: &str) -> Duration {
    let timed = |_| {
        let began = Instant::now();
        let mut terminal = start(program, arguments);
        terminal.shows(text);
        began.elapsed()
    };
    middle((0..5).map(timed).collect())
}

fn keys() {
    long_kernel("long", 500);
    let inputs = ["long.ptx", "long.sass", "--align", "inferred"];
    let opened = first_frame(BINARY, &inputs, "S2R");
    figure("First frame, 50,000 instructions with their PTX", format!("{opened:.1?}"));
    let mut terminal = start(BINARY, &inputs);
    terminal.shows("aligned:").shows("no spills");
    // Each key is timed after the keys before it and undone by those after.
    let tasks = [
        ("move down", "", "j", ""),
        ("page down", "", " ", ""),
        ("last row", "", "G", "g"),
        ("go to an offset", ":0x60000", "\r", "g"),
        ("follow a branch", "/BRA\r", "\r", "G"),
        ("type in a search", "/FFMA R", "1", "\r"),
        ("next match", "", "n", ""),
        ("highlight a register", "j", "l", ""),
        ("uses of a value", "/LDG\r", "u", "\x0f"),
        ("control-flow view", "", "v", "\x0f"),
        ("live registers and plot", "", "r", "r"),
        ("unfold", "", "z", "z"),
        ("outline", "", "O", "\x0f"),
        ("fold and unfold all regions", "", "Z", "Z"),
        ("the other order", "", "\t", "\x1b[Z"),
        ("move down, explained", "i", "j", "i"),
        ("select to the last row", "gV", "G", "\x0f"),
    ];
    for (task, before, key, after) in tasks {
        let time = middle((0..15).map(|_| answer(&mut terminal, [before, key, after])).collect());
        figure(&format!("Key in 50,000 instructions: {task}"), format!("{time:.1?}"));
    }
}

fn answer(terminal: &mut Terminal, [before, key, after]: [&str; 3]) -> Duration {
    terminal.press(before);
    while terminal.listen(SILENCE) {}
    let time = median(1, || assert!(terminal.press(key).listen(Duration::from_secs(10))));
    while terminal.listen(SILENCE) {}
    terminal.press(after);
    time
}
