//! After every event: takes what jobs have sent, starts those that are due, and acts on keys.

use std::sync::Arc;

use crate::config::Launch;
use crate::isa::Language;
use crate::review::overlay::Overlay;
use crate::tui::jobs::{AsyncValue, Effects, digest, find, measure, open};
use crate::tui::state::{App, Arrangement, Matches, Side, Subject, View};

impl App {
    pub(crate) fn settle(&mut self) {
        loop {
            self.settle_index();
            self.settle_start();
            self.settle_opening();
            self.settle_view();
            self.settle_search();
            self.settle_menu();
            self.settle_export();
            self.settle_source();
            self.arrange();
            self.settle_picker();
            if !self.next_key() {
                return;
            }
        }
    }

    fn settle_view(&mut self) {
        let overlay = self.overlay().cloned();
        let Some(view) = &mut self.view else { return };
        let effects = &mut self.effects;
        // A place inside a fold opens the folds.
        if view.awaited.is_some() && view.relisting.is_none() {
            self.options.unfolded = true;
        }
        view.settle_folding(effects, self.options.unfolded);
        view.settle_alignment(effects);
        for pane in view.panes.iter_mut().flatten() {
            if pane.analysis.is_due() {
                let code = pane.whole.clone();
                pane.analysis.start(effects, move |job| job.send(open::analysis(&code)));
            }
            pane.analysis.poll();
        }
        let has_new_findings = view.settle_findings(effects, &self.options.launch);
        if has_new_findings {
            self.picker_cache.learn(&self.index, view);
            view.digest.outdate();
        }
        view.settle_measurements(effects, overlay, self.options.overlay_column);
        let has_new_digest = view.settle_digest(effects);
        if has_new_findings || has_new_digest {
            self.tell_changes();
        }
        self.settle_facing();
        let (Some(view), effects) = (&mut self.view, &mut self.effects) else { return };
        if view.matches.is_due()
            && let Some(query) = self.search.query.clone()
        {
            let sides = view.codes();
            let search = move |code: Option<Arc<_>>| {
                code.map_or_else(Matches::default, |code| find::matches(&code, &query))
            };
            view.matches.start(effects, |job| job.send(sides.map(search)));
        }
        view.matches.poll();
    }

    /// Rows face each other once there are links to go by.
    fn settle_facing(&mut self) {
        let is_wanted = self.arrangement() == Arrangement::Facing;
        let Some(view) = &mut self.view else { return };
        if view.is_facing != (is_wanted && view.alignment.get().is_some()) {
            view.is_facing = !view.is_facing;
            view.reshape(Side::Left);
            view.link();
        }
    }

    /// Reads the file that is shown, and the others of the inline chain for their functions' names.
    fn settle_source(&mut self) {
        let is_wanted = self.options.source.unwrap_or(self.has_room_for_source());
        for file in self.sources.values_mut() {
            file.poll();
        }
        if let Some(view) = &self.view
            && let Some(pane) = view.active()
            && (is_wanted || self.options.explains)
        {
            let in_chain = view.source.chain.iter().map(|frame| &frame.file);
            for path in view.source.file.iter().chain(in_chain) {
                let is_shown = is_wanted && Some(path) == view.source.file.as_ref();
                let file = self.sources.entry(path.clone()).or_default();
                let is_plain = matches!(file.get(), Some(Ok(text)) if !text.is_highlighted);
                if file.is_due() || is_shown && is_plain && file.is_final() {
                    let (code, path) = (pane.whole.clone(), path.clone());
                    file.start(&mut self.effects, move |job| {
                        open::source(&code, &path, is_shown, job)
                    });
                }
            }
        }
    }
}

impl View {
    fn settle_folding(&mut self, effects: &mut Effects, unfolded: bool) {
        if self.unfolded != unfolded {
            self.unfolded = unfolded;
            let sides = self.panes.each_ref().map(|pane| Some(pane.as_ref()?.whole.clone()));
            self.relisting =
                Some(effects.spawn(move |job| job.send(open::relist(sides, unfolded))));
        }
        let Some(task) = &mut self.relisting else { return };
        let arrived = task.arrivals().pop();
        if task.has_ended() || arrived.is_some() {
            self.relisting = None;
        }
        let Some(sides) = arrived else { return };
        for (side, code) in Side::BOTH.into_iter().zip(sides) {
            if let Some((pane, code)) = self.pane_mut(side).zip(code) {
                pane.whole = code;
                self.reshape(side);
            }
        }
        match self.awaited.take() {
            Some(place) => self.show(&place),
            None => self.link(),
        }
    }

    fn settle_alignment(&mut self, effects: &mut Effects) {
        if let (Subject::Pair(pair), [Some(_), Some(sass)]) = (self.subject, &self.panes)
            && self.alignment.is_due()
        {
            let sass = sass.code.clone();
            self.alignment.start(effects, move |job| open::alignments(&sass, pair, job));
        }
        let mut has_origins = false;
        for pane in self.panes.iter_mut().flatten().filter(|pane| pane.code.differences.is_some()) {
            if pane.origins.is_due() {
                let code = pane.code.clone();
                pane.origins.start(effects, move |job| {
                    if code.listing.language() == Language::Sass {
                        open::alignments(&code, code.build.catalog.pair_of(code.entries[0]), job);
                    }
                });
            }
            has_origins |= pane.origins.poll();
        }
        if self.alignment.poll() || has_origins {
            self.findings.outdate();
            self.measurements.outdate();
            self.digest.outdate();
            if self.is_facing {
                self.reshape(Side::Left);
            }
            self.link();
        }
    }

    /// The digest waits for all that it sums up. Says whether a new one has arrived.
    fn settle_digest(&mut self, effects: &mut Effects) -> bool {
        let is_aligned =
            !self.is_alignable() || self.alignment.get().is_some() || self.alignment.is_final();
        let has_findings = self.pane(Side::Right).is_none() || self.findings.is_final();
        let is_analysed = self.panes.iter().flatten().all(|pane| pane.analysis.is_final());
        if self.digest.is_due() && is_aligned && has_findings && is_analysed {
            let request = digest::Request::new(self);
            self.digest.start(effects, move |job| job.send(Arc::new(request.digest(&job.cancel))));
        }
        let is_new = self.digest.poll();
        if is_new {
            self.link();
        }
        is_new
    }

    /// Says whether new findings have arrived.
    fn settle_findings(&mut self, effects: &mut Effects, launch: &Option<Launch>) -> bool {
        if self.findings.is_due()
            && let Some(sass) = open::Resumed::new(self, Side::Right)
        {
            // Its job is about to bring the first alignment.
            if self.is_alignable() && !self.alignment.is_final() && sass.alignment.is_none() {
                return false;
            }
            let launch = launch.clone();
            self.findings.start(effects, move |job| open::findings(&sass, launch.as_ref(), job));
        }
        self.findings.poll()
    }

    fn settle_measurements(
        &mut self,
        effects: &mut Effects,
        overlay: Option<Arc<Overlay>>,
        column: usize,
    ) {
        let is_launch = self.entry.launch().is_some() && matches!(self.subject, Subject::Pair(_));
        let main = self.pane(Side::Right).or(self.pane(Side::Left)).map(|pane| pane.code.clone());
        let Some(main) = main else { return };
        if overlay.is_none() && !is_launch {
            self.measurements = AsyncValue::default();
            return;
        }
        if self.measurements.poll() {
            self.digest.outdate();
        }
        if self.measurements.get().is_some_and(|shown| shown.column != column) {
            self.measurements = AsyncValue::default();
        }
        if self.measurements.is_due() {
            let alignment = self.alignment.get().cloned();
            let functions = self.codes().map(|code| code.map_or(0, |code| code.entries.len()));
            self.measurements.start(effects, move |job| {
                let (overlay, alignment) = (overlay.as_deref(), alignment.as_deref());
                match measure::measurements(overlay, column, &main, alignment, functions) {
                    Ok(Some(measurements)) => job.send(measurements),
                    Ok(None) => {}
                    Err(error) => main.build.workspace.note(format!("{error:#}")),
                }
            });
        }
    }
}
