//! What each action does while the panes have the keys.

use super::{Outcome, Refusal, cycle};
use crate::render::{Line, counted};
use crate::tui::columns;
use crate::tui::jobs::Effect;
use crate::tui::keys::{Action, Purpose};
use crate::tui::state::{App, Arrangement, Focus, PromptKind, Side, View, Viewport};

const SCROLL_STEP: isize = 8;

/// Whether an action leaves the outline that a function opens with.
fn only_looks(action: Action) -> bool {
    use Action::*;
    let is_column = matches!(action.purpose(), Some(Purpose::Column(_)));
    let moves = [Down, Up, PageDown, PageUp, HalfDown, HalfUp, Top, Bottom, Left, Right];
    let others = [ScrollLeft, ScrollRight, NextPane, PreviousPane, Help, Problems, Reload];
    is_column || moves.contains(&action) || others.contains(&action)
}

impl App {
    pub(super) fn browse(&mut self, action: Action) -> Outcome {
        use Action::*;
        if self.view.as_ref().is_some_and(|view| view.relisting.is_some()) {
            return Err(Refusal::NotYet);
        }
        let was_introducing = self.introduces;
        if was_introducing && !only_looks(action) {
            // The outline grows as jobs end, so a jump must not scroll by the room that it left.
            self.introduces = false;
            self.arrange();
        }
        match action {
            Outline => self.outline_at_main_loop()?,
            Graph => self.outline_at_cursor()?,
            Fold => self.fold(None)?,
            Open => self.unfold(None)?,
            FoldAll => self.fold_all()?,
            Select => self.select()?,
            Write => self.ask_for_file()?,
            Copy if self.view()?.selection.is_some() => self.export(None)?,
            Back if self.view_mut()?.selection.take().is_some() => {}
            // As any page does, the explanation closes before anything else happens.
            Back | Quit if self.options.explains => self.options.explains = false,
            Back if was_introducing && self.history.back.is_empty() => drop(self.back()),
            Unfold if self.unfold_all() => {}
            Search => self.ask(PromptKind::Search),
            SearchAll => self.ask(PromptKind::SearchAll),
            GoTo => self.ask(PromptKind::GoTo),
            NextMatch => self.step_match(1)?,
            PreviousMatch => self.step_match(-1)?,
            Pick => self.pick(),
            PairWith => self.pick_partner()?,
            NextFunction => self.step_function(1)?,
            PreviousFunction => self.step_function(-1)?,
            NextArch => self.step_arch(1)?,
            PreviousArch => self.step_arch(-1)?,
            Follow => self.follow()?,
            Back => self.back()?,
            Forward => self.go_forward()?,
            NextRelated => self.step_related(1)?,
            PreviousRelated => self.step_related(-1)?,
            Explain => self.options.explains = !self.options.explains,
            Details => self.details()?,
            Launch => self.ask_for_launch()?,
            Peak => self.peak()?,
            Source => self.options.source = Some(!self.shows_source()),
            Inner => self.step_frame(-1)?,
            Outer => self.step_frame(1)?,
            Unfold => self.options.unfolded = !self.options.unfolded,
            Arrange => self.rearrange(),
            Right if self.step_register(1) => {}
            Left if self.focused()?.0.left == 0 && self.step_register(-1) => {}
            Right | ScrollRight => self.scroll_sideways(SCROLL_STEP)?,
            Left | ScrollLeft => self.scroll_sideways(-SCROLL_STEP)?,
            Down | Up | PageDown | PageUp | HalfDown | HalfUp | Top | Bottom => {
                let (viewport, rows) = self.focused()?;
                viewport.travel(action, rows);
                self.view_mut()?.link();
            }
            NextPane => self.step_pane(1)?,
            PreviousPane => self.step_pane(-1)?,
            Help => self.help(),
            Problems => self.problems()?,
            Copy => self.copy_row()?,
            CopyAll => self.copy_pane()?,
            Reload => self.reload(),
            Redraw => self.effects.push(Effect::Redraw),
            Suspend => self.effects.push(Effect::Suspend),
            Quit => self.effects.push(Effect::Quit),
            _ => match action.purpose() {
                Some(Purpose::Column(column)) => columns::switch(self, action, column)?,
                Some(Purpose::List(list)) => self.open_list(list)?,
                None => unreachable!("{action:?} has neither a purpose nor an arm here"),
            },
        }
        Ok(())
    }

    /// The viewport that has the focus, and how many rows it has.
    pub(super) fn focused(&mut self) -> Outcome<(&mut Viewport, usize)> {
        let source_rows = self.source_lines().len();
        let view = self.view_mut()?;
        if view.in_source {
            return Ok((&mut view.source.viewport, source_rows));
        }
        let pane = view.pane_mut(view.side).ok_or("There is no code here")?;
        let rows = pane.rows();
        Ok((&mut pane.viewport, rows))
    }

    /// Clears the highlights and goes back. From the first function of a diff, back is its list.
    fn back(&mut self) -> Outcome {
        let mut had_highlight = std::mem::take(&mut self.search.is_highlighted);
        for pane in self.view_mut()?.panes.iter_mut().flatten() {
            had_highlight |= pane.highlighted.take().is_some();
        }
        if self.history.back.is_empty()
            && !had_highlight
            && self.index.comparisons().is_some_and(|all| all.len() > 1)
        {
            self.pick();
            return Ok(());
        }
        let outcome = self.go_back();
        if had_highlight { Ok(()) } else { outcome }
    }

    fn step_pane(&mut self, by: isize) -> Outcome {
        let has_source = self.shows_source() && !self.source_lines().is_empty();
        let view = self.view_mut()?;
        let mut stops = Vec::new();
        if has_source {
            stops.push(Focus::Source);
        }
        // Tab from the SASS goes to the PTX first.
        for side in [Side::Right, Side::Left] {
            if view.pane(side).is_some() {
                stops.push(Focus::Code(side));
            }
        }
        if stops.len() < 2 || !stops.contains(&view.focus()) {
            return Err("There is no other pane".into());
        }
        view.set_focus(cycle(&stops, view.focus(), by));
        // The way to the source leads through the PTX, but a line is best read with its SASS.
        if view.in_source && view.is_facing {
            view.side = Side::Right;
        }
        view.link();
        Ok(())
    }

    /// Scrolls no further than where the longest row on the screen still fills part of the pane.
    pub(super) fn scroll_sideways(&mut self, by: isize) -> Outcome {
        let (&mut viewport, rows) = self.focused()?;
        let shown = (0..viewport.height).filter_map(|level| viewport.row_at(level, rows));
        let longest = shown.map(|row| self.row_text(row).len()).max().unwrap_or(0);
        let limit = longest.saturating_sub(2 * SCROLL_STEP as usize).max(viewport.left);
        self.focused()?.0.left = viewport.left.saturating_add_signed(by).min(limit);
        self.view_mut()?.link();
        Ok(())
    }

    /// The text of a row of the pane that has the focus.
    fn row_text(&self, row: usize) -> &str {
        match &self.view {
            Some(view) if view.in_source => self.source_lines().get(row).map_or("", Line::text),
            Some(view) => view.active().map_or("", |pane| pane.listing().text(row)),
            None => "",
        }
    }

    fn copy_row(&mut self) -> Outcome {
        let cursor = self.focused()?.0.cursor;
        self.effects
            .push(Effect::Copy { text: self.row_text(cursor).to_owned(), what: counted(1, "row") });
        Ok(())
    }

    /// Code is copied with its offsets or line numbers, and source without.
    fn copy_pane(&mut self) -> Outcome {
        let (view, mut lines) = (self.view()?, Vec::new());
        match view.active().map(|pane| &pane.whole.listing) {
            Some(listing) if !view.in_source => {
                for row in 0..listing.items().len() {
                    lines.push(format!("{}  {}", listing.number(row), listing.text(row)));
                }
            }
            _ => lines.extend(self.source_lines().iter().map(|line| line.text().to_owned())),
        }
        self.effects
            .push(Effect::Copy { text: lines.join("\n"), what: counted(lines.len(), "row") });
        Ok(())
    }

    fn rearrange(&mut self) {
        let mut all = Vec::from(Arrangement::ALL);
        if !self.view.as_ref().is_some_and(View::is_alignable) {
            all.retain(|&each| each != Arrangement::Facing);
        }
        let next = cycle(&all, self.arrangement(), 1);
        self.options.arrangement = Some(next);
        self.say(format!("Panes: {}", next.name()));
    }

    /// The depth is kept as the cursor moves on, until a step leads back to the most telling frame.
    fn step_frame(&mut self, by: isize) -> Outcome {
        self.options.source = Some(true);
        let view = self.view.as_ref().ok_or("No function is open")?;
        if !view.digest.is_final() {
            return Err(Refusal::NotYet);
        }
        let view = self.view_mut()?;
        let end = if by < 0 { "Nothing is inlined here" } else { "This is the outermost caller" };
        let (frames, frame) = (view.source.chain.len(), view.source.frame.checked_add_signed(by));
        let frame = frame.filter(|&frame| frame < frames).ok_or(end)?;
        view.source.depth = None;
        if frame != view.frame_of(&view.source.chain) {
            view.source.depth = Some(frames - 1 - frame);
        }
        view.source.frame = frame;
        view.source.show_frame();
        view.link();
        Ok(())
    }
}
