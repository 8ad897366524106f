//! From input to a new state, and to effects.

mod arrange;
mod browse;
mod export;
mod fold;
mod follow;
mod go_to;
mod index;
mod launch;
mod menu;
mod mouse;
mod navigate;
mod outline;
mod page;
mod picker;
mod prompt;
mod registers;
mod settle;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;

use super::jobs::{AsyncValue, Effect};
use super::keys::Action;
use super::state::{App, Mode, Pane, View};
use crate::render::{InstructionRef, Line, Role};

/// Why a key did nothing.
pub(super) enum Refusal {
    /// It needs what a job has yet to deliver; it is tried again then.
    NotYet,
    Because(String),
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Refusal::Because(reason.to_owned())
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Refusal::Because(reason)
    }
}

/// What came of a key.
pub(super) type Outcome<T = ()> = Result<T, Refusal>;

/// The value, once its job has sent one.
pub(super) fn ready<T: Send + 'static>(value: &AsyncValue<T>) -> Outcome<&T> {
    match value.get() {
        Some(value) => Ok(value),
        None if value.is_final() => Err("That could not be worked out".into()),
        None => Err(Refusal::NotYet),
    }
}

/// The item `by` places after `current`, going round from the last to the first.
fn cycle<T: Copy + PartialEq>(all: &[T], current: T, by: isize) -> T {
    let position = all.iter().position(|&each| each == current).unwrap_or(0);
    all[(position as isize + by).rem_euclid(all.len() as isize) as usize]
}

impl App {
    pub(super) fn input(&mut self, event: Event) {
        self.has_had_input |= matches!(event, Event::Key(_) | Event::Mouse(_));
        match event {
            Event::Key(key) => self.enqueue(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            Event::Resize(width, height) => self.screen = Rect::new(0, 0, width, height),
            _ => {}
        }
        self.settle();
    }

    /// A job has panicked. All else goes on.
    pub(super) fn report_fault(&mut self, text: &str) {
        self.typed_ahead.clear();
        self.settle();
        self.notice = Some(Line::of(Role::Error, format!("Internal error, please report: {text}")));
    }

    /// Acts at once on the keys that must never wait, and queues the others.
    fn enqueue(&mut self, key: KeyEvent) {
        let action = self.keymap.action(key);
        let is_text =
            matches!(key.code, KeyCode::Char(_)) && key.modifiers != KeyModifiers::CONTROL;
        let may_be_typing =
            matches!(self.mode, Mode::Prompt(_) | Mode::Picker(_)) || !self.typed_ahead.is_empty();
        // `q` does not wait for a function that is slow to open.
        let is_only_waiting = self.opening.is_some() && !may_be_typing && self.page.is_none();
        match action {
            Some(Action::Quit) if !is_text || is_only_waiting => self.effects.push(Effect::Quit),
            Some(Action::Suspend) if !is_text => self.effects.push(Effect::Suspend),
            Some(Action::Redraw) if !is_text => self.effects.push(Effect::Redraw),
            _ if key.code == KeyCode::Esc && self.give_up_waiting() => {}
            // A key that closely follows Esc arrives as one key, with Alt.
            None if key.modifiers.contains(KeyModifiers::ALT) => {
                self.typed_ahead.push_back(KeyCode::Esc.into());
                self.typed_ahead
                    .push_back(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
            }
            _ => self.typed_ahead.push_back(key),
        }
    }

    /// Acts on the oldest key that is waiting, and says whether it could.
    fn next_key(&mut self) -> bool {
        let Some(&key) = self.typed_ahead.front() else { return false };
        let notice = self.notice.take();
        let outcome = match &self.mode {
            _ if self.locating.is_some() || self.exporting.is_some() => Err(Refusal::NotYet),
            _ if self.page.is_some() => self.page_key(key),
            Mode::Prompt(_) => self.prompt_key(key),
            Mode::Picker(_) => self.picker_key(key),
            Mode::Menu(_) => self.menu_key(key),
            Mode::Browse if self.opening.is_some() => Err(Refusal::NotYet),
            Mode::Browse => match self.keymap.action(key) {
                Some(action) => self.browse(action),
                None => Ok(()),
            },
        };
        if matches!(outcome, Err(Refusal::NotYet)) {
            self.notice = notice;
            return false;
        }
        self.typed_ahead.pop_front();
        self.last_reload.take_if(|reload| reload.is_told);
        self.explain_refusal(outcome);
        true
    }

    fn explain_refusal(&mut self, outcome: Outcome) {
        if let Err(Refusal::Because(reason)) = outcome {
            self.notice = Some(Line::of(Role::Warning, reason));
        }
    }

    pub(super) fn say(&mut self, text: impl std::fmt::Display) {
        self.notice = Some(Line::of(Role::Plain, text));
    }

    pub(super) fn view(&self) -> Outcome<&View> {
        Ok(self.view.as_ref().ok_or("No function is open")?)
    }

    fn view_mut(&mut self) -> Outcome<&mut View> {
        Ok(self.view.as_mut().ok_or("No function is open")?)
    }

    /// The code pane that has the focus, or last had it.
    pub(super) fn pane(&self) -> Outcome<(&View, &Pane)> {
        let view = self.view()?;
        Ok((view, view.active().ok_or("There is no code here")?))
    }

    /// The instruction under the cursor.
    pub(super) fn instruction(&self) -> Outcome<(&View, &Pane, InstructionRef)> {
        let (view, pane) = self.pane()?;
        Ok((view, pane, pane.instruction().ok_or("The cursor is not on an instruction")?))
    }
}
