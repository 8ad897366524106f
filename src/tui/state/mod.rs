//! All that the explorer knows. `update` changes it and `draw` only reads it.

mod differences;
mod digest;
mod figures;
mod index;
mod layout;
mod link;
mod memory;
mod mode;
mod options;
mod pane;
mod picker;
mod place;
mod profile;
mod selection;
mod source;
mod view;
mod viewport;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use crossterm::event::KeyEvent;
pub(super) use differences::Differences;
pub(super) use digest::{Costs, Digest, LineWork, RegionFacts};
pub(super) use figures::{Figures, Reload};
pub(super) use index::{Index, Progress, Subject, Subjects, unscanned};
pub(super) use layout::{Areas, Arrangement, Focus, Needs, THREE_PANES, inside};
pub(super) use mode::{Hit, Menu, MenuKind, MenuRow, Mode, Page, Prompt, PromptKind};
pub(super) use options::Options;
pub(super) use pane::{Analysis, Code, HighlightedRegister, Pane};
pub(super) use picker::{Order, Picker};
pub(super) use place::{Place, RowRef, Side};
pub(super) use profile::ViewProfile;
use ratatui::layout::Rect;
use rustc_hash::FxHashMap;
pub(super) use selection::{Extent, Selection};
pub(super) use source::{SourceLines, SourcePane, SourceText};
pub(super) use view::{Findings, Matches, Measurements, View};
pub(super) use viewport::Viewport;

use super::jobs::export::Export;
use super::jobs::filter::PickerCache;
use super::jobs::{AsyncValue, Effects, Task};
use super::keys::Keymap;
use crate::catalog::Location;
use crate::render::{Line, counted};
use crate::review::overlay::Overlay;
use crate::search::{Pattern, Query};

/// A view that is being loaded, and where in it to go.
pub(super) struct Opening {
    pub place: Place,
    /// The view on the screen is of an earlier scan, so there is no going back to it.
    pub replaces: bool,
    pub loading: Task<View>,
}

#[derive(Default)]
pub(super) struct History {
    pub back: Vec<Place>,
    pub forward: Vec<Place>,
}

#[derive(Default)]
pub(super) struct Search {
    pub query: Option<Query>,
    /// The list of a search across all functions, once it has closed.
    pub hits: Option<Menu>,
    /// Where to look for the first match from, once the matches are known.
    pub from: Option<Place>,
    pub is_highlighted: bool,
}

/// What has been entered at the prompts, oldest first.
#[derive(Default)]
pub(super) struct Entered {
    pub searches: Vec<String>,
    places: Vec<String>,
    launches: Vec<String>,
    files: Vec<String>,
}

impl Entered {
    pub(super) fn at(&mut self, prompt: PromptKind) -> &mut Vec<String> {
        match prompt {
            PromptKind::GoTo => &mut self.places,
            PromptKind::Write => &mut self.files,
            PromptKind::Launch => &mut self.launches,
            PromptKind::Search | PromptKind::SearchAll => &mut self.searches,
        }
    }
}

pub(super) struct App {
    pub keymap: Keymap,
    pub options: Options,
    pub index: Index,
    pub scanning: Option<Task<Index>>,
    /// How far a second scan has come, while the first one's index is still in use.
    pub reloading: Option<Progress>,
    /// Why the last scan found no function, so that an earlier one is still shown.
    pub not_reloaded: Option<Vec<Arc<anyhow::Error>>>,
    /// The input has never compiled, so its errors are all that there is to show.
    pub awaits_first_build: bool,
    pub watching: Option<Task<anyhow::Result<()>>>,
    /// Why changes on disk may go unseen.
    pub watch_error: Option<String>,
    /// What the workspace has had to say since the last scan began, such as a compiler's warnings.
    pub notes: Vec<String>,
    pub picker_cache: Arc<PickerCache>,
    pub overlay: AsyncValue<Result<Arc<Overlay>, String>>,
    pub sources: FxHashMap<Arc<str>, AsyncValue<SourceText>>,
    pub view: Option<View>,
    /// Views that were left, newest last, so that going back is instant.
    pub recent: Vec<View>,
    pub opening: Option<Opening>,
    /// The place that `--at` names, until it is looked for, and then the search for it.
    pub start_at: Option<Location>,
    pub locating: Option<Task<Place>>,
    /// The outline stands under a function that has just been opened, until work on it begins.
    pub introduces: bool,
    pub last_reload: Option<Reload>,
    /// The Markdown of a selection, as it is being made.
    pub exporting: Option<Task<Export>>,
    pub history: History,
    pub search: Search,
    pub entered: Entered,
    pub mode: Mode,
    pub page: Option<Page>,
    /// Shown in the status line until the next key.
    pub notice: Option<Line>,
    /// Keys that wait for a job, so that fast typing does what slow typing would.
    pub typed_ahead: VecDeque<KeyEvent>,
    pub started: Instant,
    pub has_had_input: bool,
    pub screen: Rect,
    pub areas: Areas,
    pub effects: Effects,
}

impl App {
    pub(super) fn new(index: Index, keymap: Keymap, options: Options, screen: Rect) -> Self {
        let picker = Picker::provisional(&index, &options);
        App {
            keymap,
            options,
            index,
            scanning: None,
            watching: None,
            awaits_first_build: false,
            watch_error: None,
            notes: Vec::new(),
            picker_cache: Arc::default(),
            overlay: AsyncValue::default(),
            reloading: None,
            not_reloaded: None,
            sources: FxHashMap::default(),
            view: None,
            recent: Vec::new(),
            opening: None,
            start_at: None,
            locating: None,
            introduces: false,
            last_reload: None,
            exporting: None,
            history: History::default(),
            search: Search::default(),
            entered: Entered::default(),
            mode: Mode::Picker(picker),
            page: None,
            notice: None,
            typed_ahead: VecDeque::new(),
            started: Instant::now(),
            has_had_input: false,
            screen,
            areas: Areas::default(),
            effects: Effects::default(),
        }
    }

    /// Whether what the user last asked for is still to come.
    pub(super) fn is_waiting(&self) -> bool {
        let is_picking = matches!(&self.mode, Mode::Picker(it) if it.is_provisional || it.is_stale);
        let is_working =
            self.opening.is_some() || self.locating.is_some() || self.exporting.is_some();
        is_working || !self.typed_ahead.is_empty() || is_picking
    }

    pub(super) fn overlay(&self) -> Option<&Arc<Overlay>> {
        self.overlay.get()?.as_ref().ok()
    }

    /// Whether the source pane is shown unasked, once there is source. A profile leads to lines.
    pub(super) fn has_room_for_source(&self) -> bool {
        let is_launch = self.view.as_ref().is_some_and(|view| view.entry.launch().is_some());
        let is_profile = is_launch && self.index.comparisons().is_none();
        self.screen.width >= THREE_PANES || is_profile && self.screen.height >= 24
    }

    pub(super) fn overlay_warnings(&self) -> Vec<String> {
        let mut warnings = match self.overlay.get() {
            Some(Ok(overlay)) => overlay.warnings(),
            Some(Err(error)) => vec![error.clone()],
            None => Vec::new(),
        };
        if let Some(view) = &self.view
            && let Some(measurements) = view.measurements.get()
            && measurements.heat.strays > 0
        {
            let rows = counted(measurements.heat.strays as usize, "row");
            warnings.push(format!("{rows} fit no instruction of this function"));
        }
        warnings
    }

    /// The text of the file in the source pane.
    pub(super) fn source_text(&self) -> Option<&SourceText> {
        self.sources.get(self.view.as_ref()?.source.file.as_ref()?)?.get()
    }

    pub(super) fn source_lines(&self) -> &[Line] {
        match self.source_text() {
            Some(Ok(file)) => &file.lines,
            _ => &[],
        }
    }

    /// Unless the user has chosen, the source is shown where there is room and some source has been found.
    pub(super) fn shows_source(&self) -> bool {
        let is_read = |file: &AsyncValue<SourceText>| matches!(file.get(), Some(Ok(_)));
        self.options.source.unwrap_or_else(|| {
            self.has_room_for_source()
                && self.view.as_ref().is_some_and(|view| view.source.file.is_some())
                && self.sources.values().any(is_read)
        })
    }

    /// How the panes are arranged. Rows do not face each other unasked where the links are in doubt.
    pub(super) fn arrangement(&self) -> Arrangement {
        let view = self.view.as_ref();
        let has_failed = |view: &View| view.alignment.is_final() && view.alignment.get().is_none();
        let can_face = view.is_some_and(|view| view.is_alignable() && !has_failed(view));
        let is_in_doubt = view.is_some_and(|view| {
            matches!(view.subject, Subject::Pair(pair) if pair.ptx_is_newer)
                || view.alignment.get().is_some_and(|alignment| alignment.mismatch)
        });
        match self.options.arrangement {
            Some(Arrangement::Facing) | None if !can_face => {
                Arrangement::fitting(self.screen, false)
            }
            Some(chosen) => chosen,
            None => Arrangement::fitting(self.screen, !is_in_doubt),
        }
    }

    /// The pattern whose matches are marked.
    pub(super) fn marked_pattern(&self) -> Option<&Pattern> {
        if !self.search.is_highlighted {
            return None;
        }
        self.search.query.as_ref()?.pattern.as_ref()
    }
}
