//! The lists of places that open under the panes.
//!
//! A list is a file here with a [`List`] function, and an entry in the table of actions that gives
//! it its key. The function only reads the state.

pub(super) mod findings;
pub(super) mod graph;
pub(super) mod hottest;
pub(super) mod lanes;
pub(super) mod lines;
pub(super) mod outline;
pub(super) mod references;
pub(super) mod registers;
pub(super) mod spills;
pub(super) mod waits;

use super::jobs::Reporter;
use super::state::{App, MenuKind, MenuRow};
use super::update::{Outcome, ready};
use crate::isa::Function;
use crate::render::InstructionRef;
use crate::review::Review;

/// Says what to list for the cursor's place, or why there is nothing.
pub(super) type List = fn(&App) -> Outcome<Contents>;

/// Adds rows to a list from another thread, for work that takes a pass over a whole function.
pub(super) type Search = Box<dyn FnOnce(&Reporter<Vec<MenuRow>>) + Send>;

pub(super) enum Contents {
    /// Instructions of the active pane, each with a word on why. A single one is jumped to.
    Instructions { title: String, found: Vec<(InstructionRef, String)> },
    /// `rows`, and then what `search` finds.
    Menu { title: String, kind: MenuKind, rows: Vec<MenuRow>, search: Option<Search> },
    /// There is nothing to list, and that is good news.
    Message(String),
}

impl Contents {
    /// A menu whose rows are all made by a job.
    fn made_by(
        title: &str,
        kind: MenuKind,
        make: impl FnOnce() -> Vec<MenuRow> + Send + 'static,
    ) -> Self {
        let search: Search = Box::new(|reporter| reporter.send(make()));
        Contents::Menu { title: title.to_owned(), kind, rows: Vec::new(), search: Some(search) }
    }
}

/// The instruction under the cursor, with its function and what is known of that.
struct Cursor<'a> {
    function: &'a Function,
    review: &'a Review,
    at: InstructionRef,
}

impl<'a> Cursor<'a> {
    fn of(app: &'a App) -> Outcome<Self> {
        let (_, pane, at) = app.instruction()?;
        let review = &ready(&pane.analysis)?.reviews[at.function as usize];
        Ok(Cursor { function: pane.listing().get(at).0, review, at })
    }

    fn is_on_store(&self) -> bool {
        self.function.instructions[self.at.index()].opcode.class.is_store()
    }

    /// Other instructions of the same function, all listed for one reason.
    fn listed(&self, indexes: Vec<usize>, why: &str) -> Vec<(InstructionRef, String)> {
        indexes.into_iter().map(|index| (self.at.sibling(index), why.to_owned())).collect()
    }
}
