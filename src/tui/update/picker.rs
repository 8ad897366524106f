//! Picking a function by typing part of its name.

use std::collections::BTreeSet;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;

use super::{Outcome, Refusal, cycle};
use crate::cancel::Cancel;
use crate::catalog::Origin;
use crate::isa::Language;
use crate::tui::jobs::Effect;
use crate::tui::jobs::filter::{self, Filter, Folding, Group, PickerRows};
use crate::tui::keys::Action;
use crate::tui::state::{App, Index, Mode, Order, Picker, Place, RowRef, Side, Subject};

/// Listings of up to this many instructions are read for their figures without being asked.
const QUICKLY_SURVEYED: u64 = 200_000;
/// What it takes to open a function, counted in instructions.
const COST_OF_A_FUNCTION: u64 = 20;
/// So many functions are filtered without a job.
const FILTERED_AT_ONCE: usize = 200;

fn is_quickly_surveyed(index: &Index) -> bool {
    let mut total = 0;
    for (_, entry) in index.build(Side::Right).catalog.entries() {
        total += u64::from(entry.instructions.unwrap_or(0)) + COST_OF_A_FUNCTION;
        if total > QUICKLY_SURVEYED || !matches!(entry.origin, Origin::Text(_)) {
            return false;
        }
    }
    true
}

impl App {
    pub(super) fn pick(&mut self) {
        let wanted = self.view.as_ref().and_then(|view| self.index.position(view.subject));
        let folding = Folding { revealed: wanted, ..Folding::default() };
        self.mode =
            Mode::Picker(Picker { wanted, folding, ..Picker::new(&self.index, &self.options) });
    }

    /// Keeps the active pane's function, and picks one of the other language to go beside it.
    pub(super) fn pick_partner(&mut self) -> Outcome {
        let (view, pane) = self.pane()?;
        let Subject::Pair(_) = view.subject else { return Err("A diff pairs by itself".into()) };
        let wanted = if view.side == Side::Left { Language::Sass } else { Language::Ptx };
        let partner_for = Some((pane.code.entries[0], wanted));
        self.mode = Mode::Picker(Picker { partner_for, ..Picker::new(&self.index, &self.options) });
        Ok(())
    }

    pub(super) fn picker_key(&mut self, key: KeyEvent) -> Outcome {
        let Mode::Picker(picker) = &mut self.mode else { return Ok(()) };
        // Keys that are typed as the program starts are meant for the first function.
        if picker.is_provisional && self.started.elapsed().as_millis() < 300 {
            return Err(Refusal::NotYet);
        }
        if self.start_at.is_some() {
            return Err(Refusal::NotYet);
        }
        picker.is_provisional = false;
        let is_text = picker.is_typing
            && matches!(key.code, KeyCode::Char(_) | KeyCode::Backspace)
            && key.modifiers != KeyModifiers::CONTROL;
        let is_empty = picker.input.value().is_empty();
        if matches!(key.code, KeyCode::Left | KeyCode::Right) && picker.is_grouped() {
            if picker.is_stale {
                return Err(Refusal::NotYet);
            }
            if picker.fold_with(key.code) {
                return Ok(());
            }
        }
        let action = match (key.code, self.keymap.action(key)) {
            (KeyCode::Char('n'), _) if !is_text => Some(Action::Down),
            (KeyCode::Char('p'), _) if !is_text => Some(Action::Up),
            (KeyCode::Char('u'), _) if !is_empty => None,
            (_, action @ Some(Action::Help | Action::Search)) if is_empty => action,
            _ if is_text => None,
            (_, action) => action,
        };
        match action {
            Some(Action::Help) => self.help(),
            Some(Action::Search | Action::Pick) => picker.is_typing = true,
            Some(Action::Quit) => self.effects.push(Effect::Quit),
            Some(Action::Back) if picker.is_typing && self.index.comparisons().is_some() => {
                picker.is_typing = false;
                picker.clear_text();
            }
            Some(Action::Back) if self.view.is_some() => self.mode = Mode::Browse,
            Some(Action::Back) if !is_empty => picker.clear_text(),
            Some(Action::Follow) if picker.unfold_template() => {}
            Some(Action::Follow | Action::Back) => self.open_picked()?,
            Some(step @ (Action::NextPane | Action::PreviousPane)) => {
                picker.regroup(&self.index, if step == Action::NextPane { 1 } else { -1 });
                self.options.order = picker.order;
            }
            Some(Action::Down | Action::Up) if picker.is_stale => return Err(Refusal::NotYet),
            Some(action) if picker.viewport.travel(action, picker.rows(&self.index)) => {}
            _ if !picker.is_typing => {}
            _ => {
                if picker.input.handle_event(&Event::Key(key)).is_some_and(|change| change.value) {
                    picker.outdate();
                }
            }
        }
        Ok(())
    }

    pub(super) fn open_picked(&mut self) -> Outcome {
        let Mode::Picker(picker) = &self.mode else { return Ok(()) };
        let subject = match picker.selected(&self.index) {
            _ if picker.is_stale => return Err(Refusal::NotYet),
            None if self.index.progress.is_some() || picker.filtering.is_some() => {
                return Err(Refusal::NotYet);
            }
            subject => subject.ok_or("No function matches")?,
        };
        match picker.partner_for {
            Some((own, wanted)) => {
                let mut ids = [Some(own); 2];
                ids[Side::of(wanted) as usize] = subject.id(Side::of(wanted));
                self.open_pair(ids);
            }
            None => self.jump(Place::new(subject, Side::Right, RowRef::Unchanged)),
        }
        self.mode = Mode::Browse;
        Ok(())
    }

    pub(super) fn settle_picker(&mut self) {
        let Mode::Picker(picker) = &mut self.mode else { return };
        picker.viewport.resize(self.areas.picker().0.height.into());
        let shared = || (self.index.clone(), self.picker_cache.clone());
        if picker.survey.is_due() && self.index.progress.is_none() {
            let ((index, cache), listed) = (shared(), picker.filter());
            picker.survey.start(&mut self.effects, move |job| {
                let all = Filter { order: Order::Findings, ..Filter::default() };
                let wanted = if is_quickly_surveyed(&index) { all } else { listed };
                filter::survey(&index, &cache, &wanted, job);
            });
        }
        picker.is_behind |= picker.survey.poll();
        if let Some(matches) = picker.filtering.as_mut().and_then(|task| task.arrivals().pop()) {
            picker.show_rows(matches, &self.index);
        }
        if picker.filtering.is_some() || !picker.is_stale && !picker.is_behind {
            return;
        }
        picker.is_behind = false;
        let ((index, cache), filter) = (shared(), picker.filter());
        // A short list is never seen ungrouped for a frame.
        if index.build(Side::Right).catalog.len() <= FILTERED_AT_ONCE && picker.matches.is_none() {
            let rows = filter.rows(&index, &cache, &Cancel::default());
            return picker.show_rows(rows.unwrap_or_default(), &self.index);
        }
        picker.filtering = Some(self.effects.spawn(move |job| {
            if let Some(rows) = filter.rows(&index, &cache, &job.cancel) {
                job.send(rows);
            }
        }));
    }
}

impl Picker {
    fn filter(&self) -> Filter {
        let (order, language, verdict) = (self.order, self.language(), self.verdict);
        let folding = Folding { height: self.viewport.height, ..self.folding.clone() };
        Filter { text: self.input.to_string(), order, language, verdict, folding }
    }

    /// Unfolds the selected row, or folds the group that it is in. Says whether it has; the arrow
    /// keys otherwise move through the text.
    fn fold_with(&mut self, arrow: KeyCode) -> bool {
        let Some(row) = self.row(self.viewport.cursor).copied() else { return false };
        let is_at_end = self.input.cursor() == self.input.value().chars().count();
        let unfolds = arrow == KeyCode::Right;
        let group = if unfolds { row.folded.map(|folded| folded.group) } else { row.within };
        // Typing unfolds the best match, and `Left` is then more likely meant for the text.
        let is_meant = |group| {
            unfolds || self.input.value().is_empty() || self.folding.chosen.contains_key(group)
        };
        match &group {
            Some(group) if is_at_end && is_meant(group) => {
                self.folding.chosen.insert(*group, unfolds)
            }
            _ => return false,
        };
        (self.is_stale, self.filtering, self.wanted) = (true, None, Some(row.position as usize));
        true
    }

    /// Says whether the selected row stood for a whole template.
    fn unfold_template(&mut self) -> bool {
        let folded = self.row(self.viewport.cursor).and_then(|row| row.folded);
        let is_template = folded.is_some_and(|folded| matches!(folded.group, Group::Template(_)));
        !self.is_stale && is_template && self.fold_with(KeyCode::Right)
    }

    /// Shows new rows. Those that arrive while one is selected leave it selected.
    fn show_rows(&mut self, matches: PickerRows, index: &Index) {
        let selected = self.position(self.viewport.cursor, index);
        let keeps_selection = !self.is_stale && self.viewport.cursor > 0;
        let wanted = self.wanted.take().or(if keeps_selection { selected } else { None });
        let row = wanted.and_then(|wanted| matches.row_of(wanted)).unwrap_or(0);
        let level = if wanted.is_some() && wanted == selected {
            self.viewport.level()
        } else {
            self.viewport.height as isize / 2
        };
        let rows = matches.rows.len();
        let level = level.max(row as isize + self.viewport.height as isize - rows as isize);
        self.viewport.place(row, level.min(row as isize));
        (self.matches, self.filtering, self.is_stale) = (Some(matches), None, false);
    }

    /// Sorts by the next column or, in a diff, lists the next verdict that occurs.
    fn regroup(&mut self, index: &Index, by: isize) {
        if let Some(all) = index.comparisons() {
            let verdicts: BTreeSet<_> =
                all.iter().map(|it| Some(it.verdict)).chain([None]).collect();
            // The worst verdict is listed first.
            self.verdict = cycle(&Vec::from_iter(verdicts), self.verdict, -by);
        } else {
            self.order = cycle(&Order::ALL, self.order, by);
            self.survey.outdate();
        }
        self.outdate();
    }

    fn clear_text(&mut self) {
        self.input.reset();
        self.outdate();
    }

    /// Marks the rows as stale, after the text or the order has changed.
    fn outdate(&mut self) {
        (self.is_stale, self.filtering, self.wanted) = (true, None, None);
        self.folding = Folding::default();
        if self.order != Order::Name {
            self.survey.outdate();
        }
    }
}
