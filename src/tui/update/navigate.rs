//! Going to places, in this function or another, and back again.

use super::{Outcome, cycle};
use crate::diff::Verdict;
use crate::render::{InstructionRef, Line, Role};
use crate::tui::jobs::{locate, open};
use crate::tui::state::{App, Mode, Opening, Pane, Place, RowRef, Side, Subject, View};

/// How many views stay loaded after they are left.
const RECENT: usize = 8;

impl App {
    /// Goes to a place, and remembers this one.
    pub(super) fn jump(&mut self, place: Place) {
        self.remember(self.view.as_ref().map(View::here));
        self.go(place);
    }

    pub(super) fn jump_to(&mut self, side: Side, at: InstructionRef) -> Outcome {
        self.jump(self.view()?.place(side, RowRef::Instruction(at)));
        Ok(())
    }

    pub(super) fn remember(&mut self, place: Option<Place>) {
        self.history.back.extend(place);
        self.history.forward.clear();
    }

    /// Goes to a place without remembering this one.
    pub(super) fn go(&mut self, place: Place) {
        // Until a reload's view arrives, the one on the screen is of another index.
        if self.opening.take().is_some_and(|opening| opening.replaces) {
            return self.open(place, true);
        }
        if let Some(view) = self.view.as_mut().filter(|view| view.subject == place.subject) {
            return view.show(&place);
        }
        match self.recent.iter().position(|view| view.subject == place.subject) {
            Some(position) => {
                let view = self.recent.remove(position);
                self.enter(view, &place);
            }
            None => self.open(place, false),
        }
    }

    pub(super) fn open(&mut self, place: Place, replaces: bool) {
        let (index, subject, unfolded) = (self.index.clone(), place.subject, self.options.unfolded);
        let loading = self
            .effects
            .spawn(move |job| job.send(open::view(&index, subject, unfolded, &job.cancel)));
        self.opening = Some(Opening { place, replaces, loading });
    }

    fn enter(&mut self, mut view: View, place: &Place) {
        view.matches = Default::default();
        if let Some(mut left) = self.view.replace(view) {
            left.pause();
            self.recent.push(left);
            self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        }
        self.arrange();
        let Some(view) = &mut self.view else { return };
        view.show(place);
        if place.row_ref == RowRef::Unchanged {
            self.introduces = view.start.is_none() && view.differences().is_none();
        }
        if let Some(at) = view.start.take()
            && place.row_ref == RowRef::Unchanged
        {
            view.show(&view.place(Side::Right, RowRef::Instruction(at)));
            // The hottest instruction is mostly in a loop that goes on below it.
            if let Some(pane) = view.pane_mut(Side::Right) {
                pane.viewport.recentre(pane.viewport.cursor);
                pane.viewport.fill(pane.rows().max(pane.viewport.height));
            }
            view.link();
        }
        let lacks = |pane: &Pane| place.row_ref.find(pane.listing()).is_none();
        if let RowRef::Line(line) = place.row_ref
            && view.pane(place.side).is_some_and(lacks)
        {
            self.say(format!("Line {line} is in no function; this is the last before it"));
        }
    }

    pub(super) fn settle_opening(&mut self) {
        let Some(opening) = &mut self.opening else { return };
        let loaded = opening.loading.arrivals().pop();
        if loaded.is_none() && !opening.loading.has_ended() {
            return;
        }
        let Some(opening) = self.opening.take() else { return };
        if opening.replaces {
            self.view = None;
        }
        match loaded {
            Some(view) => self.enter(view, &opening.place),
            None => self.fall_back_on_picker(),
        }
    }

    /// Looks for the place that `--at` names once the inputs have been read, and goes there.
    pub(super) fn settle_start(&mut self) {
        if self.locating.is_none()
            && self.index.progress.is_none()
            && self.index.count() > 0
            && let Some(location) = self.start_at.clone()
        {
            let index = self.index.clone();
            self.locating =
                Some(self.effects.spawn(move |job| locate::first(&index, &location, job)));
        }
        let Some(task) = &mut self.locating else { return };
        let found = task.arrivals().pop();
        if found.is_none() && !task.has_ended() {
            return;
        }
        (self.locating, self.start_at, self.mode) = (None, None, Mode::Browse);
        let first = Place::new(self.index.first(), Side::Right, RowRef::Unchanged);
        if found.is_none() {
            let text = "No instruction is at the place that --at names; `sasslens locate` says why";
            self.notice = Some(Line::of(Role::Error, text));
        }
        self.go(found.unwrap_or(first));
    }

    pub(super) fn fall_back_on_picker(&mut self) {
        if self.view.is_none() && self.opening.is_none() && matches!(self.mode, Mode::Browse) {
            self.pick();
        }
    }

    /// Drops the keys that wait and the load that they wait for. Says whether there were any.
    pub(super) fn give_up_waiting(&mut self) -> bool {
        let is_opening = matches!(self.mode, Mode::Browse)
            && self.opening.as_ref().is_some_and(|opening| !opening.replaces);
        if self.locating.take().is_some() {
            self.start_at = None;
            self.pick();
        } else if is_opening {
            self.opening = None;
            // The jump that was given up has remembered this very place.
            let here = self.view.as_ref().map(View::here);
            if self.history.back.last() == here.as_ref() {
                self.history.back.pop();
            }
        } else if self.typed_ahead.is_empty() {
            return false;
        }
        self.typed_ahead.clear();
        self.fall_back_on_picker();
        self.say("Cancelled");
        true
    }

    pub(super) fn go_back(&mut self) -> Outcome {
        let here = self.view()?.here();
        let place = self.history.back.pop().ok_or("Nothing to go back to")?;
        self.history.forward.push(here);
        self.go(place);
        Ok(())
    }

    pub(super) fn go_forward(&mut self) -> Outcome {
        let here = self.view()?.here();
        let place = self.history.forward.pop().ok_or("Nothing to go forward to")?;
        self.history.back.push(here);
        self.go(place);
        Ok(())
    }

    pub(super) fn step_function(&mut self, by: isize) -> Outcome {
        let view = self.view()?;
        // In a diff, what is identical is passed over.
        let is_worth_it = |&position: &usize| {
            self.index.comparisons().is_none_or(|all| all[position].verdict != Verdict::Identical)
        };
        let here = self.index.position(view.subject);
        let position = if by < 0 {
            (0..here.unwrap_or(0)).rfind(is_worth_it).ok_or("This is the first function")?
        } else {
            let mut later = here.map_or(0, |here| here + 1)..self.index.count();
            later.find(is_worth_it).ok_or("This is the last function")?
        };
        self.jump(Place::new(self.index.subject(position), view.side, RowRef::Unchanged));
        Ok(())
    }

    /// Opens the same function for another architecture, at the same PTX.
    pub(super) fn step_arch(&mut self, by: isize) -> Outcome {
        let view = self.view()?;
        let all = self.index.architectures(view.subject);
        if all.len() < 2 {
            return Err("The input has this function for no other architecture".into());
        }
        let subject = cycle(&all, view.subject, by);
        let place = match view.pane(Side::Left) {
            Some(ptx) if view.is_alignable() => {
                let (row_ref, level) = (ptx.text_at_cursor(), Some(ptx.viewport.level()));
                Place { subject, side: Side::Left, row_ref, level }
            }
            _ => Place::new(subject, view.side, RowRef::Unchanged),
        };
        self.jump(place);
        Ok(())
    }

    /// Opens a hand-made pair.
    pub(super) fn open_pair(&mut self, ids: [Option<crate::catalog::EntryId>; 2]) {
        let subject = Subject::Pair(self.index.build(Side::Right).catalog.join(ids[0], ids[1]));
        self.jump(Place::new(subject, Side::Right, RowRef::Unchanged));
    }
}
