//! The wheel scrolls what it is over. A click selects a row or a register; another follows it.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::Outcome;
use crate::review::mentions;
use crate::tui::draw;
use crate::tui::keys::Action;
use crate::tui::state::{
    App, Extent, Focus, HighlightedRegister, Mode, Selection, Side, Viewport, inside,
};

const WHEEL_ROWS: isize = 3;

/// Scrolls or selects in a list, and says whether the selected row was clicked again.
fn point(viewport: &mut Viewport, rows: usize, area: Rect, mouse: MouseEvent) -> bool {
    match mouse.kind {
        MouseEventKind::ScrollDown => viewport.scroll(WHEEL_ROWS, rows),
        MouseEventKind::ScrollUp => viewport.scroll(-WHEEL_ROWS, rows),
        MouseEventKind::Down(MouseButton::Left) if area.contains(position(mouse)) => {
            if let Some(row) = viewport.row_at((mouse.row - area.y).into(), rows) {
                let was_selected = viewport.cursor == row;
                viewport.cursor = row;
                return was_selected;
            }
        }
        _ => {}
    }
    false
}

fn position(mouse: MouseEvent) -> Position {
    Position::new(mouse.column, mouse.row)
}

impl App {
    pub(super) fn mouse(&mut self, mouse: MouseEvent) {
        if mouse.kind == MouseEventKind::Drag(MouseButton::Left) {
            self.drag(mouse);
        } else if !matches!(mouse.kind, MouseEventKind::Up(_) | MouseEventKind::Drag(_)) {
            self.notice = None;
            let outcome = self.point(mouse);
            self.explain_refusal(outcome);
        }
    }

    /// Selects from the row that was clicked to the one under the mouse.
    fn drag(&mut self, mouse: MouseEvent) -> Option<()> {
        let (Mode::Browse, None, Some(view)) = (&self.mode, &self.page, &mut self.view) else {
            return None;
        };
        let (side, area) = (view.side, inside(self.areas.panes[view.side as usize]));
        let pane = view.active()?;
        let row = pane.viewport.row_at(mouse.row.checked_sub(area.y)?.into(), pane.rows())?;
        if view.in_source || mouse.row >= area.bottom() || row == pane.viewport.cursor {
            return None;
        }
        if !matches!(view.selection, Some(Selection { extent: Extent::From(_), .. })) {
            let extent = Extent::From(pane.instruction_near_cursor().ok()?);
            view.selection = Some(Selection { side, extent });
        }
        view.pane_mut(side)?.viewport.cursor = row;
        view.link();
        Some(())
    }

    fn point(&mut self, mouse: MouseEvent) -> Outcome {
        if let Some(page) = &mut self.page {
            match mouse.kind {
                MouseEventKind::ScrollDown => page.top += WHEEL_ROWS as usize,
                MouseEventKind::ScrollUp => page.top = page.top.saturating_add_signed(-WHEEL_ROWS),
                _ if self.awaits_first_build => {}
                _ => self.page = None,
            }
            return Ok(());
        }
        match &mut self.mode {
            Mode::Picker(picker) => {
                let rows = picker.rows(&self.index);
                picker.is_provisional = false;
                if point(&mut picker.viewport, rows, self.areas.picker().0, mouse) {
                    self.open_picked()?;
                }
            }
            Mode::Menu(menu) => {
                if point(&mut menu.viewport, menu.rows.len(), inside(self.areas.menu), mouse) {
                    self.choose()?;
                } else {
                    self.preview();
                }
            }
            Mode::Browse if self.opening.is_none() => self.point_at_panes(mouse)?,
            Mode::Browse | Mode::Prompt(_) => {}
        }
        Ok(())
    }

    fn point_at_panes(&mut self, mouse: MouseEvent) -> Outcome {
        let (areas, has_source) = (self.areas, !self.source_lines().is_empty());
        let is_click = mouse.kind == MouseEventKind::Down(MouseButton::Left);
        if areas.menu.contains(position(mouse)) && is_click {
            self.browse(Action::Outline)?;
            return self.point(mouse);
        }
        let view = self.view_mut()?;
        let focus = view.focus();
        if is_click {
            view.selection = None;
        }
        let is_under = |&side: &Side| {
            view.pane(side).is_some() && areas.panes[side as usize].contains(position(mouse))
        };
        let area = match Side::BOTH.into_iter().find(is_under) {
            // The rows under the mouse are those of the pane that leads, so the order stays.
            Some(side) => {
                view.set_focus(Focus::Code(if view.is_facing { view.side } else { side }));
                areas.panes[side as usize]
            }
            None if has_source && areas.source.contains(position(mouse)) => {
                view.set_focus(Focus::Source);
                areas.source
            }
            None => return Ok(()),
        };
        let had_focus = focus == view.focus();
        let (viewport, rows) = self.focused()?;
        let is_again = point(viewport, rows, inside(area), mouse) && had_focus;
        self.view_mut()?.link();
        match mouse.kind {
            MouseEventKind::ScrollLeft => self.scroll_sideways(-4),
            MouseEventKind::ScrollRight => self.scroll_sideways(4),
            MouseEventKind::Down(MouseButton::Right) => self.go_back(),
            MouseEventKind::Down(_) => {
                let is_on_register = self.highlight_clicked(area, mouse).is_some();
                if is_again && !is_on_register { self.follow() } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    /// Highlights the register under a click on the cursor's row, if there is one.
    fn highlight_clicked(&mut self, area: Rect, mouse: MouseEvent) -> Option<()> {
        let view = self.view.as_ref().filter(|view| !view.in_source)?;
        let (side, pane) = (view.side, view.active()?);
        let at = pane.instruction()?;
        if area != self.areas.panes[side as usize] {
            return None;
        }
        let column =
            usize::from(mouse.column - area.x).checked_sub(draw::code_column(self, view, side)?)?;
        let mention =
            mentions(pane.listing().get(at).0, at.index()).into_iter().find(|mention| {
                pane.listing().range_of(at, mention.span).contains(&(column + pane.viewport.left))
            })?;
        self.view.as_mut()?.pane_mut(side)?.highlighted = Some(HighlightedRegister { at, mention });
        Some(())
    }
}
