//! Taking over the terminal, reading it, and always giving it back.

use std::io::{self, BufWriter, Stdout};
use std::sync::mpsc::Sender;
use std::{panic, thread};

use anyhow::{Context, Result};
use crossterm::event::{self, KeyCode, KeyEventKind, KeyModifiers, MouseEventKind};
use crossterm::{clipboard, cursor, execute, queue, terminal};
use ratatui::backend::CrosstermBackend;

use super::runtime::Event;

/// The terminal, in raw mode on its alternate screen until this is dropped.
pub struct Screen {
    terminal: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), terminal::EnterAlternateScreen, event::EnableMouseCapture)
}

fn leave() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        // Nothing more can be done for a terminal that has gone.
        let _ = execute!(
            io::stdout(),
            terminal::EndSynchronizedUpdate,
            event::DisableMouseCapture,
            terminal::LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

impl Screen {
    pub fn open() -> Result<Self> {
        // The theme has already seen to `NO_COLOR`; crossterm would drop bold and reverse with it.
        crossterm::style::force_color_output(true);
        let (report, drawing) = (panic::take_hook(), thread::current().id());
        // A job's panic is caught, and reported on the screen.
        panic::set_hook(Box::new(move |panic| {
            if thread::current().id() == drawing {
                leave();
                report(panic);
            }
        }));
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let screen = Screen { terminal: ratatui::Terminal::new(backend)? };
        enter().context("no terminal to read keys from; `sasslens show` needs none")?;
        Ok(screen)
    }

    /// The terminal is asked to show the frame only once it has all of it.
    pub fn draw(&mut self, paint: impl FnOnce(&mut ratatui::Frame)) -> io::Result<()> {
        queue!(io::stdout(), terminal::BeginSynchronizedUpdate)?;
        self.terminal.draw(paint)?;
        execute!(io::stdout(), terminal::EndSynchronizedUpdate)
    }

    /// Forgets what is on the screen, so that the next frame is drawn whole.
    pub fn invalidate(&mut self) -> io::Result<()> {
        self.terminal.resize(self.terminal.size()?.into())
    }

    pub fn copy(&self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), clipboard::CopyToClipboard::to_clipboard_from(text))
    }

    /// Stops the whole pipeline, as the terminal would, and returns when it is continued.
    pub fn suspend(&mut self) -> io::Result<()> {
        leave();
        #[cfg(unix)]
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        enter()?;
        self.invalidate()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}

/// Sends keys, clicks and resizes until the terminal goes away.
pub fn forward_input(events: Sender<Event>) {
    // An answer to the question about the background that came too late reads as keys, from
    // Alt-] to Ctrl-g or Alt-\.
    let mut in_late_answer = false;
    let mut is_wanted = move |input: &event::Event| match input {
        event::Event::Key(key) => {
            let was_in_answer = in_late_answer;
            in_late_answer = match (key.code, key.modifiers) {
                (KeyCode::Char(']'), KeyModifiers::ALT) => true,
                (KeyCode::Char(_), KeyModifiers::NONE | KeyModifiers::SHIFT) => in_late_answer,
                _ => false,
            };
            !was_in_answer && !in_late_answer && key.kind != KeyEventKind::Release
        }
        event::Event::Mouse(mouse) => mouse.kind != MouseEventKind::Moved,
        _ => true,
    };
    thread::spawn(move || {
        while let Ok(input) = event::read() {
            if is_wanted(&input) && events.send(Event::Input(input)).is_err() {
                return;
            }
        }
        let _ = events.send(Event::Signal(signal_hook::consts::SIGTERM));
    });
}

/// Sends the signals that end the program, so that it can tidy up first.
#[cfg(unix)]
pub fn forward_signals(events: Sender<Event>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        signals.forever().any(|signal| events.send(Event::Signal(signal)).is_err())
    });
    Ok(())
}

#[cfg(not(unix))]
pub fn forward_signals(_events: Sender<Event>) -> io::Result<()> {
    Ok(())
}
