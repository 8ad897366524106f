//! The outline as a list to move in, and the keys that act on its selected region.

use super::{Outcome, Refusal, ready};
use crate::tui::keys::Action;
use crate::tui::lists::{graph, outline};
use crate::tui::state::{App, Extent, MenuKind, MenuRow, Mode, Selection, Side};

impl App {
    pub(super) fn outline_at_main_loop(&mut self) -> Outcome {
        let view = self.view()?;
        let side = if view.differences().is_some() { view.side } else { view.main_side() };
        let pane = view.pane(side).ok_or("There is no code here")?;
        self.open_outline(side, ready(&pane.analysis)?.regions.main_loop)?;
        self.preview();
        Ok(())
    }

    /// The panes stay as they are until another region is selected.
    pub(super) fn outline_at_cursor(&mut self) -> Outcome {
        let (view, pane) = self.pane()?;
        ready(&pane.analysis)?;
        // The outline is of the first function; the PTX of a callee has only its blocks.
        if pane.instruction_near_cursor()?.function > 0 {
            return self.open_list(graph::list);
        }
        self.open_outline(view.side, pane.region_at_cursor())
    }

    fn open_outline(&mut self, side: Side, selected: Option<usize>) -> Outcome {
        let view = self.view()?;
        if !view.digest.is_final() {
            return Err(Refusal::NotYet);
        }
        let rows = outline::rows(view, side, true);
        let (count, row) = (rows.len(), outline::row_of(&rows, selected));
        self.mode =
            Mode::Menu(self.new_menu("Outline".into(), MenuKind::Outline(side), rows, None));
        self.arrange();
        if let Mode::Menu(menu) = &mut self.mode {
            menu.viewport.jump_to(row, count);
        }
        Ok(())
    }

    /// `None` for a key that does the same as in any list.
    pub(super) fn outline_key(&mut self, action: Action) -> Option<Outcome> {
        let Mode::Menu(menu) = &self.mode else { return None };
        let &MenuRow::Region(side, region) = menu.rows.get(menu.viewport.cursor)? else {
            return None;
        };
        Some(match action {
            Action::Fold | Action::Open => {
                self.preview();
                if action == Action::Fold {
                    self.fold(Some(region))
                } else {
                    self.unfold(Some(region))
                }
            }
            Action::Unfold => self.choose().and_then(|()| self.open_list(graph::list)),
            Action::Select | Action::Copy | Action::Write => self.send_region(action, side, region),
            _ => return None,
        })
    }

    fn send_region(&mut self, action: Action, side: Side, region: usize) -> Outcome {
        self.choose()?;
        self.view_mut()?.selection = Some(Selection { side, extent: Extent::Region(region) });
        if action == Action::Select { Ok(()) } else { self.browse(action) }
    }
}
