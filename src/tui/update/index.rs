//! The index as it fills, and as the inputs change.

use std::sync::Arc;

use crate::render::{Line, Role};
use crate::toolchain::CompileError;
use crate::tui::jobs::{AsyncValue, Effect, scan};
use crate::tui::keys::Action;
use crate::tui::state::{
    App, Figures, Index, Mode, Pane, Picker, Place, Progress, Reload, RowRef, Side, Subject,
    Subjects, View,
};
use crate::workspace::Watch;

impl App {
    /// Starts the first scan, and the watch for changes.
    pub(crate) fn begin(&mut self) {
        self.scan();
        let workspaces = self.index.workspaces();
        self.watching = Some(self.effects.spawn(|job| {
            let mut watch = Watch::start(workspaces);
            while !job.cancel.is_cancelled() {
                job.send(watch.next_change());
            }
        }));
    }

    fn scan(&mut self) {
        let earlier = self.index.subjects.clone();
        self.scanning = Some(self.effects.spawn(move |job| scan::scan(&earlier, job)));
    }

    pub(super) fn reload(&mut self) {
        self.notes.clear();
        if self.awaits_first_build {
            // There is no place to keep, so it starts as it would have.
            (self.index.progress, self.page) = (Some(Progress::default()), None);
            (self.overlay, self.picker_cache) = Default::default();
            self.mode = Mode::Picker(Picker::provisional(&self.index, &self.options));
        } else {
            self.reloading = Some(Progress::default());
        }
        self.scan();
    }

    fn settle_watch(&mut self) {
        let Some(task) = &mut self.watching else { return };
        for change in task.arrivals() {
            match change {
                Ok(()) => {
                    self.watch_error = None;
                    self.reload();
                }
                Err(error) => self.watch_error = Some(format!("{error:#}")),
            }
        }
    }

    fn settle_notes(&mut self) {
        for workspace in self.index.workspaces() {
            for note in workspace.take_notes() {
                if !self.notes.contains(&note) {
                    // The status line counts the notes once the answer to a key has gone.
                    if self.notice.is_none() || !self.has_had_input || self.last_reload.is_some() {
                        self.say(&note);
                    }
                    self.notes.push(note);
                }
            }
        }
    }

    pub(super) fn settle_index(&mut self) {
        self.settle_watch();
        match self.scanning.as_mut().and_then(|task| task.arrivals().pop()) {
            Some(index) if self.reloading.is_some() => {
                self.reloading = index.progress;
                if index.progress.is_none() {
                    self.replace_index(index);
                }
            }
            Some(index) => self.grow_index(index),
            None => {}
        }
        if self.index.progress.is_none() && self.overlay.is_due() {
            let subjects = self.index.subjects.clone();
            self.overlay.start(&mut self.effects, move |job| {
                if let Subjects::Pairs(build, _) = subjects
                    && let Some(overlay) = build.workspace.overlay(&build.catalog).transpose()
                {
                    job.send(overlay.map(Arc::new).map_err(|error| format!("{error:#}")));
                }
            });
        }
        self.settle_notes();
        if self.overlay.poll()
            && let Some(Err(error)) = self.overlay.get()
        {
            self.notice = Some(Line::of(Role::Error, error));
        }
    }

    /// Takes in more of the first scan, and opens the first function once that is known.
    fn grow_index(&mut self, index: Index) {
        self.index = index;
        if let Mode::Picker(picker) = &mut self.mode {
            picker.is_behind = true;
            picker.survey.outdate();
            let most =
                if self.index.comparisons().is_some() { 1 } else { self.screen.height.into() };
            picker.is_provisional &=
                self.index.count() <= most && !self.index.has_launches_to_pick();
        }
        let is_complete = self.index.progress.is_none();
        // A lone PTX file is shown while it is being compiled.
        if !is_complete && !self.has_read_lone_ptx() {
            return;
        }
        if self.index.count() == 0 {
            // A mistake in the source is about to be mended; a missing file is not.
            self.awaits_first_build |= self.index.errors.iter().any(|it| it.is::<CompileError>());
            if self.awaits_first_build {
                self.typed_ahead.clear();
                return self.show_build_errors();
            }
            return self.effects.push(Effect::Quit);
        }
        self.awaits_first_build = false;
        if self.start_at.is_none() && matches!(&self.mode, Mode::Picker(it) if it.is_provisional) {
            self.mode = Mode::Browse;
            self.go(Place::new(self.index.first(), Side::Right, RowRef::Unchanged));
        }
        // A function that was opened early may have found its other half since.
        let opening = self.opening.as_ref().map(|opening| opening.place.clone());
        if let Some(place) = opening.or(self.view.as_ref().map(View::here))
            && let Subject::Pair(pair) = place.subject
            && let whole = self.index.build(Side::Right).catalog.pair_of(pair.main())
            && whole != pair
            && (pair.ptx.is_none() || pair.sass.is_none())
        {
            let mut place = Place { subject: Subject::Pair(whole), ..place };
            // One who has only waited for the SASS starts on it, as if it had been there.
            if !self.has_had_input {
                place = Place::new(place.subject, Side::Right, RowRef::Unchanged);
            }
            self.go(place);
        }
    }

    fn has_read_lone_ptx(&self) -> bool {
        let [only] = &self.index.build(Side::Right).workspace.settings().inputs[..] else {
            return false;
        };
        let is_ptx = only.extension().is_some_and(|it| it == "ptx");
        is_ptx && self.index.count() > 0 && self.index.comparisons().is_none()
    }

    /// Says how the figures have moved, once those of the reloaded function are known.
    pub(super) fn tell_changes(&mut self) {
        if self.opening.is_none()
            && self.not_reloaded.is_none()
            && let Some(reload) = &mut self.last_reload
            && let Some(view) = &self.view
            && view.entry.name == reload.function
            && let Some(now) = Figures::of(view)
        {
            let mut changes = now.changes_since(&reload.figures);
            if changes.is_empty() {
                changes = Line::of(Role::Faint, "the same size, resources and findings");
            }
            reload.is_told = true;
            self.notice = Some(reload.notice.clone().with(Role::Plain, ": ").then(&changes));
        }
    }

    /// Moves everything over to the index of a later scan.
    fn replace_index(&mut self, index: Index) {
        if index.count() == 0 {
            let cause =
                index.errors.first().map_or("no function is left".into(), |it| format!("{it:#}"));
            let key = self.keymap.key(Action::Problems);
            self.notice = Some(Line::of(Role::Warning, format!("Not reloaded ({key}): {cause}")));
            self.not_reloaded = Some(index.errors);
            return;
        }
        self.not_reloaded = None;
        let earlier = std::mem::replace(&mut self.index, index);
        let carried = |place: &Place| {
            let subject =
                self.index.place_like(earlier.entry(place.subject), RowRef::Unchanged)?.subject;
            Some(Place { subject, ..place.clone() })
        };
        for places in [&mut self.history.back, &mut self.history.forward] {
            *places = places.iter().filter_map(carried).collect();
        }
        let here = self.view.as_ref().and_then(|view| {
            let row_ref = view.active().map_or(RowRef::Unchanged, Pane::text_at_cursor);
            let subject = self.index.place_like(&view.entry, RowRef::Unchanged)?.subject;
            Some(Place { subject, row_ref, ..view.here() })
        });
        (self.picker_cache, self.overlay, self.search.hits) =
            (Arc::default(), AsyncValue::default(), None);
        (self.opening, self.search.from) = (None, None);
        for file in self.sources.values_mut() {
            file.outdate();
        }
        self.recent.clear();
        self.mode = match std::mem::take(&mut self.mode) {
            Mode::Picker(Picker { input, verdict, .. }) => {
                Mode::Picker(Picker { input, verdict, ..Picker::new(&self.index, &self.options) })
            }
            _ if here.is_none() => Mode::Picker(Picker::new(&self.index, &self.options)),
            _ => Mode::Browse,
        };
        match here {
            Some(place) => {
                self.open(place, true);
                let mut notice = Line::of(Role::Plain, "Reloaded");
                if !self.index.errors.is_empty() {
                    let key = self.keymap.key(Action::Problems);
                    let text = format!("Reloaded in part ({key}): {:#}", self.index.errors[0]);
                    notice = Line::of(Role::Warning, text);
                }
                // A build writes its files one by one, and the changes are those of them all.
                let function =
                    self.view.as_ref().map(|view| view.entry.name.clone()).unwrap_or_default();
                self.last_reload.take_if(|reload| reload.function != function);
                let seen = self.last_reload.take().map(|reload| reload.figures);
                let figures = seen.or_else(|| Figures::of(self.view.as_ref()?));
                self.last_reload = figures.map(|figures| Reload {
                    function,
                    figures,
                    notice: notice.clone(),
                    is_told: false,
                });
                self.notice = Some(notice);
            }
            None if self.view.take().is_some() => self.say("Reloaded; that function has gone"),
            None => {}
        }
    }
}
