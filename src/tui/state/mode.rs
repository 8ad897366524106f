//! What can be open over the panes.

use std::sync::Arc;

use tui_input::Input;

use super::{Picker, Place, RowRef, Side, Viewport};
use crate::catalog::Entry;
use crate::render::{InstructionRef, Line, Role};
use crate::tui::jobs::Task;

#[derive(Default)]
pub(crate) enum Mode {
    #[default]
    Browse,
    Prompt(Prompt),
    Menu(Menu),
    Picker(Picker),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PromptKind {
    Search,
    SearchAll,
    GoTo,
    Launch,
    /// For the name of a file.
    Write,
}

impl PromptKind {
    pub(crate) fn is_search(self) -> bool {
        matches!(self, PromptKind::Search | PromptKind::SearchAll)
    }
}

pub(crate) struct Prompt {
    pub kind: PromptKind,
    pub input: Input,
    /// Where the cursor was: a search starts here, and comes back if it is given up.
    pub origin: Option<Place>,
    /// How many steps back in the history the text is from.
    pub recalled: usize,
}

/// One row of a menu.
pub(crate) enum MenuRow {
    /// An instruction of the view, after a word on why it is listed. Drawn only when on screen.
    Instruction(Side, InstructionRef, String),
    /// With a place to go to, unless it is a remark.
    Text(Line, Option<Place>),
    Hit(Hit),
    /// A region of a pane's function. Drawn only when on screen.
    Region(Side, usize),
}

impl MenuRow {
    /// A row that leads nowhere.
    pub(crate) fn remark(role: Role, text: impl std::fmt::Display) -> Self {
        MenuRow::Text(Line::of(role, text), None)
    }
}

/// A row of a function that need not be loaded, or even in the index yet.
pub(crate) struct Hit {
    pub entry: Arc<Entry>,
    pub row_ref: RowRef,
    pub text: Box<str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MenuKind {
    Places,
    /// The regions of a pane's function.
    Outline(Side),
    /// Source lines. It brings the source pane with it.
    Lines,
    /// It opens on the block that holds the cursor.
    Graph,
    /// The next and previous match go on through it after it has closed.
    Hits,
}

/// A list under the panes, which follow its cursor.
pub(crate) struct Menu {
    pub title: String,
    pub kind: MenuKind,
    pub rows: Vec<MenuRow>,
    pub viewport: Viewport,
    /// Where the cursor was when it opened.
    pub origin: Option<Place>,
    /// What is still adding rows.
    pub task: Option<Task<Vec<MenuRow>>>,
}

/// Text to read, over everything else.
pub(crate) struct Page {
    pub title: &'static str,
    /// Terms and their meanings; `None` for the help, which is laid out in columns.
    pub text: Option<Vec<(Line, Line)>>,
    /// What it comes to at this width.
    pub lines: Vec<Line>,
    pub width: usize,
    pub top: usize,
}
