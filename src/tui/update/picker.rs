//! Picking a function by typing part of its name.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;

use super::{Outcome, Refusal};
use crate::catalog::Origin;
use crate::isa::Language;
use crate::tui::jobs::filter::{self, Filter};
use crate::tui::keys::Action;
use crate::tui::state::{App, Index, Mode, Order, Picker, Place, Side, Spot, Subject};

/// Listings of up to this many instructions are read for their figures without being asked.
const QUICKLY_SURVEYED: u64 = 200_000;

fn is_quickly_surveyed(index: &Index) -> bool {
    let mut total = 0;
    index.inputs.catalog.entries().all(|(_, entry)| {
        total += u64::from(entry.instructions.unwrap_or(0)) + 20;
        matches!(entry.origin, Origin::Text(_)) && total <= QUICKLY_SURVEYED
    })
}

impl App {
    pub(super) fn pick(&mut self) {
        let mut picker = Picker::default();
        picker.viewport.resize(self.areas.picker().0.height.into());
        let here = self.view.as_ref().and_then(|view| self.index.position(view.subject));
        picker.viewport.jump_to(here.unwrap_or(0), self.index.count());
        self.mode = Mode::Picker(picker);
    }

    /// Keeps the active pane's function, and picks one of the other language to go beside it.
    pub(super) fn pick_partner(&mut self) -> Outcome {
        let (view, pane) = self.pane()?;
        let Subject::Pair(_) = view.subject else { return Err("A diff pairs by itself".into()) };
        let wanted = if view.side == Side::Left { Language::Sass } else { Language::Ptx };
        let partner_for = Some((pane.code.entries[0], wanted));
        self.mode = Mode::Picker(Picker { partner_for, is_stale: true, ..Picker::default() });
        Ok(())
    }

    pub(super) fn picker_key(&mut self, key: KeyEvent) -> Outcome {
        let Mode::Picker(picker) = &mut self.mode else { return Ok(()) };
        // Keys that are typed as the program starts are meant for the first function.
        if picker.is_provisional && self.started.elapsed().as_millis() < 300 {
            return Err(Refusal::NotYet);
        }
        picker.is_provisional = false;
        let is_text = matches!(key.code, KeyCode::Char(_) | KeyCode::Backspace)
            && key.modifiers != KeyModifiers::CONTROL;
        let is_empty = picker.input.value().is_empty();
        let action = match (key.code, self.keymap.action(key)) {
            (KeyCode::Char('n'), _) if !is_text => Some(Action::Down),
            (KeyCode::Char('p'), _) if !is_text => Some(Action::Up),
            (KeyCode::Char('u'), _) if !is_empty => None,
            (_, action @ Some(Action::Help | Action::Search)) if is_empty => action,
            (_, action) => action.filter(|_| !is_text),
        };
        match action {
            Some(Action::Help) => self.help(),
            // Typing is already a search.
            Some(Action::Search) => {}
            Some(Action::Back) if self.view.is_some() => self.mode = Mode::Browse,
            Some(Action::Back) if !is_empty => picker.change(|picker| picker.input.reset()),
            Some(Action::Follow | Action::Back) => self.open_picked()?,
            Some(step @ (Action::NextPane | Action::PreviousPane)) => picker.change(|picker| {
                let by = if step == Action::NextPane { 1 } else { Order::ALL.len() - 1 };
                picker.order = Order::ALL[(picker.order as usize + by) % Order::ALL.len()];
                picker.survey.outdate();
            }),
            Some(Action::Down | Action::Up) if picker.is_stale => return Err(Refusal::NotYet),
            Some(action) if picker.viewport.travel(action, picker.rows(&self.index)) => {}
            _ => {
                if picker.input.handle_event(&Event::Key(key)).is_some_and(|change| change.value) {
                    picker.change(|_| {});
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
                ids[Side::of(wanted) as usize] = subject.side(wanted);
                self.open_pair(ids);
            }
            None => self.jump(Place::new(subject, Side::Right, Spot::Unchanged)),
        }
        self.mode = Mode::Browse;
        Ok(())
    }

    pub(super) fn settle_picker(&mut self) {
        let Mode::Picker(picker) = &mut self.mode else { return };
        let shared = || (self.index.clone(), self.notes.clone());
        if picker.survey.is_due() && self.index.progress.is_none() {
            let ((index, notes), order) = (shared(), picker.order);
            picker.survey.start(&mut self.effects, move |job| {
                let order = if is_quickly_surveyed(&index) { Order::Findings } else { order };
                filter::survey(&index, &notes, order, job);
            });
        }
        picker.is_behind |= picker.survey.poll();
        if let Some(matches) = picker.filtering.as_mut().and_then(|task| task.arrivals().pop()) {
            // Rows that arrive while one is selected leave it selected.
            let kept = picker.position(picker.viewport.cursor, &self.index);
            let kept = kept.filter(|_| !picker.is_stale && picker.viewport.cursor > 0);
            let row = kept.and_then(|kept| matches.iter().position(|&it| it as usize == kept));
            let row = row.unwrap_or(0);
            picker.viewport.place(row, picker.viewport.level().min(row as isize));
            (picker.matches, picker.filtering, picker.is_stale) = (Some(matches), None, false);
        }
        if picker.filtering.is_some() || !picker.is_stale && !picker.is_behind {
            return;
        }
        picker.is_behind = false;
        let language = picker.partner_for.map(|(_, language)| language);
        let filter = Filter { text: picker.input.to_string(), order: picker.order, language };
        if filter.text.is_empty() && filter.order == Order::Name && language.is_none() {
            if std::mem::take(&mut picker.is_stale) {
                picker.viewport.place(0, 0);
            }
            picker.matches = None;
        } else {
            let (index, notes) = shared();
            picker.filtering = Some(self.effects.spawn(move |job| {
                filter
                    .apply(&index, &notes, &job.cancel)
                    .into_iter()
                    .for_each(|rows| job.send(rows));
            }));
        }
    }
}

impl Picker {
    /// Changes the text or the order, which makes the rows stale.
    pub(super) fn change(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        (self.is_stale, self.filtering) = (true, None);
    }
}
