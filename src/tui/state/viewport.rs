//! Scrolling. A row is counted from the top of its list, and a level from the top of its pane.

use crate::tui::keys::Action;

/// A cursor in a list of rows, and the part of the list that is on the screen.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Viewport {
    pub cursor: usize,
    /// Below 0 when the first row is held level with a row further down another pane.
    pub top: isize,
    /// Cells scrolled off to the left.
    pub left: usize,
    pub height: usize,
}

impl Viewport {
    /// How far down the pane the cursor is.
    pub(crate) fn level(&self) -> isize {
        self.cursor as isize - self.top
    }

    /// The row shown `level` rows down the pane, if the list reaches there.
    pub(crate) fn row_at(&self, level: usize, rows: usize) -> Option<usize> {
        usize::try_from(self.top + level as isize).ok().filter(|&row| row < rows)
    }

    pub(crate) fn shows(&self, row: usize) -> bool {
        (0..self.height as isize).contains(&(row as isize - self.top))
    }

    pub(crate) fn place(&mut self, cursor: usize, level: isize) {
        self.cursor = cursor;
        self.top = cursor as isize - level.clamp(0, self.height.saturating_sub(1) as isize);
    }

    /// Puts the cursor on a row, and that in the upper middle.
    pub(crate) fn recentre(&mut self, cursor: usize) {
        self.place(cursor, (self.height / 3).min(cursor) as isize);
    }

    /// Scrolls back where the list ends above the bottom of the pane.
    pub(crate) fn fill(&mut self, rows: usize) {
        self.top = self.top.min(rows.saturating_sub(self.height) as isize);
    }

    /// Says whether the height has changed. A hidden pane keeps the one that it had.
    pub(crate) fn resize(&mut self, height: usize) -> bool {
        let is_changed = height > 0 && height != self.height;
        if is_changed {
            self.height = height;
            self.place(self.cursor, self.level());
        }
        is_changed
    }

    /// Moves the cursor, and scrolls no further than keeps a few rows around it.
    pub(crate) fn step_to(&mut self, cursor: usize, rows: usize) {
        self.cursor = cursor.min(rows.saturating_sub(1));
        let margin = (self.height / 4).min(3);
        let above = self.cursor.saturating_sub(margin) as isize;
        let below = (self.cursor + margin + 1).min(rows) as isize - self.height as isize;
        self.top = self.top.max(below).min(above);
    }

    /// Moves the cursor; a row that is off the screen is brought to its upper middle.
    pub(crate) fn jump_to(&mut self, cursor: usize, rows: usize) {
        if !self.shows(cursor) {
            let last_top = rows.saturating_sub(self.height);
            self.top = cursor.saturating_sub(self.height / 3).min(last_top) as isize;
        }
        self.step_to(cursor, rows);
    }

    /// Moves the rows and the cursor together.
    pub(crate) fn scroll(&mut self, by: isize, rows: usize) {
        let last_top = rows.saturating_sub(self.height) as isize;
        self.top = (self.top + by).clamp(self.top.min(0), self.top.max(last_top));
        self.step_to(self.cursor.saturating_add_signed(by), rows);
    }

    /// Does what `action` asks if it is a move up or down, and says whether it was.
    pub(crate) fn travel(&mut self, action: Action, rows: usize) -> bool {
        let page = self.height.saturating_sub(1).max(1) as isize;
        match action {
            Action::Down => self.step_to(self.cursor + 1, rows),
            Action::Up => self.step_to(self.cursor.saturating_sub(1), rows),
            Action::PageDown => self.scroll(page, rows),
            Action::PageUp => self.scroll(-page, rows),
            Action::HalfDown => self.scroll((page + 1) / 2, rows),
            Action::HalfUp => self.scroll(-(page + 1) / 2, rows),
            Action::Top => self.place(0, 0),
            Action::Bottom => self.step_to(usize::MAX, rows),
            _ => return false,
        }
        true
    }
}
