//! The loop: one channel carries keys and job results, so an idle explorer sleeps.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::jobs::Effect;
use super::state::App;
use super::terminal::{self, Screen};
use super::{clipboard, draw};
use crate::render::{ColourDepth, Theme};

pub(super) enum Event {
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

pub(super) struct Runtime {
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
    /// Starts the app's first jobs.
    pub(super) fn start(mut app: App) -> Result<Self> {
        app.settle();
        let (sender, events) = mpsc::channel();
        terminal::forward_signals(sender.clone())?;
        let mut runtime = Runtime { app, sender, events, screen: None };
        let _ = runtime.perform()?;
        Ok(runtime)
    }

    /// Runs until the user or a signal ends it, and returns that signal.
    pub(super) fn run(
        &mut self,
        theme_name: Option<&str>,
        depth: ColourDepth,
    ) -> Result<Option<i32>> {
        // The screen is taken only after this, so that a missing file gives its message with no flash.
        if let Flow::Break(signal) = self.take_events(None)? {
            return Ok(signal);
        }
        let screen = self.screen.insert(Screen::open()?);
        let theme = Theme::new(theme_name, depth, || screen.ask_background())?;
        screen.forward_input(self.sender.clone());
        loop {
            if let Some(screen) = &mut self.screen {
                screen.draw(|frame| draw::frame(frame, &self.app, &theme))?;
            }
            if let Flow::Break(signal) = self.take_events(self.events.recv().ok())? {
                return Ok(signal);
            }
        }
    }

    /// Handles `first` and the events after it, until a frame is due.
    fn take_events(&mut self, first: Option<Event>) -> Result<Flow> {
        let (mut next, began) = (first, Instant::now());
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
                return Ok(Flow::Continue(()));
            }
        }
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
                (Effect::Copy { text, what }, Some(_)) => {
                    self.app.notice = Some(clipboard::copy(&text, &what)?);
                }
                (Effect::Redraw, Some(screen)) => screen.invalidate()?,
                (Effect::Suspend, Some(screen)) => screen.suspend()?,
                (_, None) => {}
            }
        }
        Ok(Flow::Continue(()))
    }
}
