//! A program in a pseudo-terminal, with a model of its screen. The benchmarks use it too.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const PATIENCE: Duration = Duration::from_secs(60);

const BEGIN_FRAME: &[u8] = b"\x1b[?2026h";
const END_FRAME: &[u8] = b"\x1b[?2026l";

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub parser: vt100::Parser,
    /// All that the program has written.
    pub output: Vec<u8>,
    /// What it is told when it asks for the background colour, as `rrrr/gggg/bbbb`. If this is
    /// empty, it gets no answer.
    pub background: &'static str,
    pub _master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    chunks: Receiver<Vec<u8>>,
    is_in_frame: bool,
}

pub fn size(columns: u16, rows: u16) -> PtySize {
    PtySize { rows, cols: columns, ..PtySize::default() }
}

impl Terminal {
    pub fn start(command: CommandBuilder, columns: u16, rows: u16) -> Self {
        let pair = native_pty_system().openpty(size(columns, rows)).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, chunks) = channel();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Terminal {
            child,
            parser: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0),
            output: Vec::new(),
            background: "0000/0000/0000",
            keyboard: pair.master.take_writer().unwrap(),
            _master: pair.master,
            chunks,
            is_in_frame: false,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Takes in what the program writes next, and the rest of any frame that this starts, so that
    /// the screen is never half drawn. False if it ends, or is silent for `patience`.
    pub fn listen(&mut self, mut patience: Duration) -> bool {
        loop {
            let Ok(chunk) = self.chunks.recv_timeout(patience) else { return false };
            // A sequence may be split between two chunks.
            let seen = self.output.len();
            self.output.extend(&chunk);
            let last = |sequence: &[u8]| {
                let from = seen.saturating_sub(sequence.len() - 1);
                memchr::memmem::rfind(&self.output[from..], sequence).map(|at| from + at)
            };
            let (is_asked, begun, ended) =
                (last(b"\x1b]11;?").is_some(), last(BEGIN_FRAME), last(END_FRAME));
            self.is_in_frame = if begun == ended { self.is_in_frame } else { begun > ended };
            if is_asked && !self.background.is_empty() {
                self.press(&format!("\x1b]11;rgb:{}\x07\x1b[?62c", self.background));
            }
            self.parser.process(&chunk);
            if !self.is_in_frame {
                return true;
            }
            patience = PATIENCE;
        }
    }

    pub fn screen(&self) -> String {
        self.parser.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            let is_alive = self.listen(deadline.saturating_duration_since(Instant::now()));
            assert!(is_alive, "waited in vain for {what}:\n{}", self.screen());
        }
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |terminal| terminal.screen().contains(text))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}
