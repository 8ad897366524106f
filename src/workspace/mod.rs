//! The one door for front ends: it joins analysis to files and tools.

mod batch;
pub mod diff;
mod functions;
pub mod grep;
mod inputs;
pub mod overlay;
mod scan;

use std::sync::{Arc, Mutex};

pub use functions::Effort;
pub use inputs::{Content, Input};
pub use scan::Found;

use crate::catalog::Selection;
use crate::config::Settings;

/// Shared between threads; every method may block.
pub struct Workspace {
    pub settings: Settings,
    /// What the user asked for. A scan still reports every function.
    pub selection: Selection,
    /// Inputs that cannot be read again: standard input once it is open, and texts in memory.
    held: Mutex<Vec<Input>>,
}

impl Workspace {
    pub fn new(settings: Settings, selection: Selection) -> Self {
        Workspace { settings, selection, held: Mutex::default() }
    }

    /// Adds an input that is text in memory, shown under `name`.
    pub fn add_text(&mut self, name: &str, text: &str) {
        let content = Content::Text(crate::text::Source::from_bytes(text.into()));
        self.settings.inputs.push(name.into());
        let input = Input { file: Arc::from(name), named: true, content };
        self.held.get_mut().expect("no panic while held").push(input);
    }
}
