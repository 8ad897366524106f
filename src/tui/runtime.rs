//! The loop: one channel carries keys and job results, so an idle explorer sleeps.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::draw;
use super::jobs::Effect;
use super::state::App;
use super::terminal::{self, Screen};
use crate::render::Theme;

pub enum Event {
    Input(crossterm::event::Event),
    /// Some job has sent a result, or has ended.
    Progress,
    Panic(String),
    Signal(i32),
}

/// How long a frame is held back for a job, so that quick ones show no "working" in between.
const PATIENCE: Duration = Duration::from_millis(25);
/// How long events may keep a frame from being drawn.
const FRAME: Duration = Duration::from_millis(12);

/// `Break` holds the signal that ended the run, if one did.
type Flow = ControlFlow<Option<i32>>;

pub struct Runtime {
    pub app: App,
    sender: Sender<Event>,
    events: Receiver<Event>,
    screen: Option<Screen>,
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.screen = None;
        crate::toolchain::shut_down();
    }
}

impl Runtime {
    /// Starts the app's first jobs, which run while the caller asks the terminal about its colours.
    pub fn start(mut app: App) -> Result<Self> {
        app.settle();
        let (sender, events) = mpsc::channel();
        terminal::forward_signals(sender.clone())?;
        let mut runtime = Runtime { app, sender, events, screen: None };
        let _ = runtime.perform()?;
        Ok(runtime)
    }

    /// Runs until the user or a signal ends it, and returns that signal.
    pub fn run(&mut self, theme: &Theme) -> Result<Option<i32>> {
        loop {
            if let Flow::Break(signal) = self.turn(theme)? {
                return Ok(signal);
            }
        }
    }

    /// Takes the events that there are, and draws once.
    fn turn(&mut self, theme: &Theme) -> Result<Flow> {
        let mut next = self.screen.as_ref().and_then(|_| self.events.recv().ok());
        let began = Instant::now();
        loop {
            if let Some(event) = next
                && let ended @ Flow::Break(_) = self.handle(event)?
            {
                return Ok(ended);
            }
            next = match began.elapsed() {
                spent if self.app.is_waiting() && spent < PATIENCE => {
                    self.events.recv_timeout(PATIENCE - spent).ok()
                }
                spent if spent < FRAME => self.events.try_recv().ok(),
                _ => None,
            };
            if next.is_none() {
                break;
            }
        }
        // The screen is taken only now, so that a missing file gives its message with no flash.
        let screen = match &mut self.screen {
            Some(screen) => screen,
            None => {
                let screen = Screen::open()?;
                terminal::forward_input(self.sender.clone());
                self.screen.insert(screen)
            }
        };
        screen.draw(|frame| draw::frame(frame, &self.app, theme))?;
        Ok(Flow::Continue(()))
    }

    fn handle(&mut self, event: Event) -> Result<Flow> {
        match event {
            Event::Input(input) => self.app.input(input),
            Event::Progress => self.app.settle(),
            Event::Panic(text) => self.app.report_fault(&text),
            Event::Signal(signal) => return Ok(Flow::Break(Some(signal))),
        }
        self.perform()
    }

    fn perform(&mut self) -> Result<Flow> {
        for effect in self.app.effects.take() {
            match (effect, &mut self.screen) {
                (Effect::Run(job), _) => {
                    let events = self.sender.clone();
                    std::thread::Builder::new().stack_size(8 << 20).spawn(|| job(events))?;
                }
                (Effect::Quit, _) => return Ok(Flow::Break(None)),
                (Effect::Copy(text), Some(screen)) => screen.copy(&text)?,
                (Effect::Redraw, Some(screen)) => screen.invalidate()?,
                (Effect::Suspend, Some(screen)) => screen.suspend()?,
                (_, None) => {}
            }
        }
        Ok(Flow::Continue(()))
    }
}
