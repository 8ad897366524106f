//! Work off the drawing thread. Each job has a channel of its own, so that dropping its [`Task`]
//! both cancels it and discards whatever it has sent.

pub(super) mod digest;
pub(super) mod export;
pub(super) mod filter;
pub(super) mod find;
pub(super) mod locate;
pub(super) mod measure;
pub(super) mod open;
pub(super) mod scan;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use super::runtime::Event;
use crate::cancel::Cancel;

/// What an update asks of the world outside the state.
pub(super) enum Effect {
    /// A job, to be run on a thread of its own.
    Run(Box<dyn FnOnce(Sender<Event>) + Send>),
    Copy {
        text: String,
        /// `3 rows`
        what: String,
    },
    Redraw,
    Suspend,
    Quit,
}

#[derive(Default)]
pub(super) struct Effects(Vec<Effect>);

impl Effects {
    pub(super) fn push(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    #[must_use = "dropping the task cancels the job"]
    pub(super) fn spawn<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Reporter<T>) + Send + 'static,
    ) -> Task<T> {
        let (cancel, (sender, results)) = (Cancel::default(), mpsc::channel());
        let task = Task { cancel: cancel.clone(), results, has_ended: false };
        self.push(Effect::Run(Box::new(move |events| {
            let reporter = Reporter { cancel, results: sender, events: events.clone() };
            let outcome = panic::catch_unwind(AssertUnwindSafe(move || work(&reporter)));
            let event = match outcome {
                Ok(()) => Event::Progress,
                Err(panic) => Event::Panic(message_of(&*panic)),
            };
            // With no receiver, the program is ending.
            let _ = events.send(event);
        })));
        task
    }

    pub(super) fn take(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.0)
    }
}

fn message_of(panic: &(dyn Any + Send)) -> String {
    if let Some(text) = panic.downcast_ref::<&str>() {
        return text.to_string();
    }
    panic.downcast_ref::<String>().cloned().unwrap_or_default()
}

/// A job's end of its channel.
pub(super) struct Reporter<T> {
    pub cancel: Cancel,
    results: Sender<T>,
    events: Sender<Event>,
}

impl<T> Reporter<T> {
    pub(super) fn send(&self, result: T) {
        if self.results.send(result).is_ok() {
            let _ = self.events.send(Event::Progress);
        }
    }
}

/// The explorer's end of a job's channel.
pub(super) struct Task<T> {
    cancel: Cancel,
    results: Receiver<T>,
    has_ended: bool,
}

impl<T> Task<T> {
    /// What has arrived since the last call.
    pub(super) fn arrivals(&mut self) -> Vec<T> {
        let mut arrivals = Vec::new();
        loop {
            match self.results.try_recv() {
                Ok(result) => arrivals.push(result),
                Err(error) => {
                    self.has_ended = error == TryRecvError::Disconnected;
                    return arrivals;
                }
            }
        }
    }

    /// As of the last call to [`Task::arrivals`].
    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// A value that a job works out, and may then improve.
pub(super) struct AsyncValue<T> {
    value: Option<T>,
    task: Option<Task<T>>,
}

impl<T> Default for AsyncValue<T> {
    fn default() -> Self {
        AsyncValue { value: None, task: None }
    }
}

impl<T: Send + 'static> AsyncValue<T> {
    pub(super) fn get(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Whether no job has been started since it was made or outdated.
    pub(super) fn is_due(&self) -> bool {
        self.task.is_none()
    }

    /// Whether its job has sent all that it will.
    pub(super) fn is_final(&self) -> bool {
        self.task.as_ref().is_some_and(Task::has_ended)
    }

    pub(super) fn start(
        &mut self,
        effects: &mut Effects,
        work: impl FnOnce(&Reporter<T>) + Send + 'static,
    ) {
        self.task = Some(effects.spawn(work));
    }

    /// Takes the job's newest result, and says whether there was one.
    pub(super) fn poll(&mut self) -> bool {
        let Some(task) = &mut self.task else { return false };
        let Some(newest) = task.arrivals().pop() else { return false };
        self.value = Some(newest);
        true
    }

    /// Makes it due again. The old value stays until there is a new one.
    pub(super) fn outdate(&mut self) {
        self.task = None;
    }

    /// Cancels an unfinished job, to be started again when the value is next needed.
    pub(super) fn pause(&mut self) {
        if !self.is_final() {
            self.task = None;
        }
    }
}
