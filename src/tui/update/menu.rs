//! Lists of places. The panes show the selected one; giving up goes back to where they were.

use crossterm::event::KeyEvent;

use super::{Outcome, Refusal};
use crate::render::InstructionRef;
use crate::tui::jobs::{Effect, Task};
use crate::tui::keys::Action;
use crate::tui::lists::{Contents, List};
use crate::tui::state::{App, Menu, MenuKind, MenuRow, Mode, Pane, Place, RowRef, View, Viewport};

const SCROLL_STEP: usize = 8;
/// A screen of this height has room for the source pane over a list of its lines.
const TALL: u16 = 32;

impl App {
    pub(super) fn open_menu(
        &mut self,
        title: String,
        kind: MenuKind,
        rows: Vec<MenuRow>,
        task: Option<Task<Vec<MenuRow>>>,
    ) {
        self.mode = Mode::Menu(self.new_menu(title, kind, rows, task));
        self.preview();
    }

    pub(super) fn new_menu(
        &self,
        title: String,
        kind: MenuKind,
        rows: Vec<MenuRow>,
        task: Option<Task<Vec<MenuRow>>>,
    ) -> Menu {
        let origin = self.view.as_ref().map(View::here);
        Menu { title, kind, rows, viewport: Viewport::default(), origin, task }
    }

    pub(super) fn open_list(&mut self, list: List) -> Outcome {
        match list(self)? {
            Contents::Instructions { title, found } => self.offer(&title, found)?,
            Contents::Menu { title, kind, rows, search } => {
                if kind == MenuKind::Lines {
                    if self.screen.height >= TALL {
                        self.options.source = Some(true);
                    }
                    self.view_mut()?.source.depth = None;
                }
                let task = search.map(|search| self.effects.spawn(search));
                self.open_menu(title, kind, rows, task);
            }
            Contents::Message(text) => self.say(text),
        }
        Ok(())
    }

    /// Jumps to one instruction of the active pane, or lists several, each with a word on why.
    pub(super) fn offer(&mut self, title: &str, found: Vec<(InstructionRef, String)>) -> Outcome {
        let side = self.view()?.side;
        if let [(only, _)] = found[..] {
            return self.jump_to(side, only);
        }
        let rows = found.into_iter().map(|(at, why)| MenuRow::Instruction(side, at, why));
        self.open_menu(title.to_owned(), MenuKind::Places, rows.collect(), None);
        Ok(())
    }

    /// Where a menu's selected row leads.
    pub(super) fn chosen(&self, menu: &Menu) -> Outcome<Place> {
        let menu_row = match menu.rows.get(menu.viewport.cursor) {
            None if menu.task.is_some() => return Err(Refusal::NotYet),
            menu_row => menu_row.ok_or("The list is empty")?,
        };
        match menu_row {
            MenuRow::Instruction(side, at, _) => {
                let subject = menu.origin.as_ref().ok_or("No function is open")?.subject;
                Ok(Place::new(subject, *side, RowRef::Instruction(*at)))
            }
            &MenuRow::Region(side, region) => {
                let view = self.view()?;
                let regions = view.pane(side).and_then(Pane::regions).ok_or(Refusal::NotYet)?;
                let first = RowRef::Instruction(InstructionRef::main(regions.all[region].first));
                // At the top, under its label, so that as much of it shows as can. In a diff it
                // may be among the rows that are alike, which a place without a level opens.
                let level = if view.differences().is_some() { None } else { Some(1) };
                Ok(Place { level, ..view.place(side, first) })
            }
            MenuRow::Text(_, place) => Ok(place.clone().ok_or("This row leads nowhere")?),
            MenuRow::Hit(hit) => match self.index.place_like(&hit.entry, hit.row_ref.clone()) {
                None if self.index.progress.is_some() => Err(Refusal::NotYet),
                place => Ok(place.ok_or("That function is no longer in the input")?),
            },
        }
    }

    /// Shows the selected row's place in the panes.
    pub(super) fn preview(&mut self) {
        self.arrange();
        if let Mode::Menu(menu) = &self.mode
            && let Ok(place) = self.chosen(menu)
            && self.opening.as_ref().is_none_or(|opening| opening.place != place)
        {
            self.go(place);
        }
    }

    pub(super) fn settle_menu(&mut self) {
        if let Some(hits) = &mut self.search.hits {
            hits.take_arrivals();
        }
        let Mode::Menu(menu) = &mut self.mode else { return };
        let was_empty = menu.rows.is_empty();
        menu.take_arrivals();
        // The first rows to arrive decide what the panes show.
        if !was_empty && self.view.is_some() || menu.rows.is_empty() {
            return;
        }
        if menu.kind == MenuKind::Graph
            && let Some(pane) = self.view.as_ref().and_then(View::active)
        {
            let here = pane.instruction_near_cursor().ok();
            let is_before = |menu_row: &MenuRow| match menu_row {
                MenuRow::Text(_, Some(Place { row_ref: RowRef::Instruction(at), .. })) => {
                    Some(*at) <= here
                }
                _ => false,
            };
            let row = menu.rows.partition_point(is_before).saturating_sub(1);
            self.arrange();
            if let Mode::Menu(menu) = &mut self.mode {
                menu.viewport.jump_to(row, menu.rows.len());
            }
        } else {
            self.preview();
        }
    }

    pub(super) fn menu_key(&mut self, key: KeyEvent) -> Outcome {
        let Some(action) = self.keymap.action(key) else { return Ok(()) };
        if let Some(outcome) = self.outline_key(action) {
            return outcome;
        }
        let Mode::Menu(menu) = &mut self.mode else { return Ok(()) };
        let is_control_flow = matches!(menu.kind, MenuKind::Graph | MenuKind::Outline(_));
        let action = match action {
            Action::NextMatch | Action::NextRelated => Action::Down,
            Action::PreviousMatch | Action::PreviousRelated => Action::Up,
            action => action,
        };
        match action {
            Action::Back => self.close_menu(None),
            Action::Graph if is_control_flow => self.close_menu(None),
            Action::Quit => self.effects.push(Effect::Quit),
            Action::Help => self.help(),
            Action::Right | Action::ScrollRight => menu.viewport.left += SCROLL_STEP,
            Action::Left | Action::ScrollLeft => {
                menu.viewport.left = menu.viewport.left.saturating_sub(SCROLL_STEP)
            }
            _ if menu.rows.is_empty() && menu.task.is_some() => return Err(Refusal::NotYet),
            _ if menu.viewport.travel(action, menu.rows.len()) => self.preview(),
            Action::Follow => self.choose()?,
            // Any other key takes the selected row, and then does there what it always does.
            _ => {
                self.choose()?;
                self.typed_ahead.insert(1, key);
            }
        }
        Ok(())
    }

    pub(super) fn choose(&mut self) -> Outcome {
        if let Mode::Menu(menu) = &self.mode {
            let place = if menu.rows.is_empty() { None } else { Some(self.chosen(menu)?) };
            self.close_menu(place);
        }
        Ok(())
    }

    fn close_menu(&mut self, chosen: Option<Place>) {
        let Mode::Menu(menu) = std::mem::take(&mut self.mode) else { return };
        self.arrange();
        let is_chosen = chosen.is_some();
        if is_chosen {
            self.remember(menu.origin.clone());
        }
        if let Some(place) = chosen.or(menu.origin.clone()) {
            self.go(place);
        }
        // Giving up stops a search: in a large library it would run on for minutes.
        if menu.kind == MenuKind::Hits && (is_chosen || menu.task.is_none()) {
            self.search.hits = Some(menu);
        }
        self.fall_back_on_picker();
    }
}

impl Menu {
    fn take_arrivals(&mut self) {
        if let Some(task) = &mut self.task {
            self.rows.extend(task.arrivals().into_iter().flatten());
        }
        self.task.take_if(|task| task.has_ended());
    }
}
