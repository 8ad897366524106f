//! Pages to read: the help, all about one instruction, and what could not be read.

use crossterm::event::KeyEvent;

use super::Outcome;
use crate::render::Line;
use crate::tui::draw::{details, pages};
use crate::tui::jobs::Effect;
use crate::tui::keys::Action;
use crate::tui::state::{App, Page, inside};

impl App {
    fn open_page(&mut self, title: &'static str, text: Option<Vec<(Line, Line)>>) {
        self.page = Some(Page { title, text, lines: Vec::new(), width: 0, top: 0 });
    }

    pub(super) fn help(&mut self) {
        self.open_page("Help", None);
    }

    pub(super) fn details(&mut self) -> Outcome {
        self.open_page("Details", Some(details::all(self, self.view()?)));
        Ok(())
    }

    pub(super) fn problems(&mut self) -> Outcome {
        let problems = pages::problems(self);
        if problems.is_empty() {
            return Err("Everything here could be read".into());
        }
        self.open_page("Problems and notes", Some(problems));
        Ok(())
    }

    pub(super) fn show_build_errors(&mut self) {
        self.open_page(
            "It does not compile; it opens here once it does",
            Some(pages::problems(self)),
        );
    }

    pub(super) fn arrange_page(&mut self) {
        let Some(page) = &mut self.page else { return };
        let area = inside(self.areas.body);
        let width = usize::from(area.width).saturating_sub(2);
        if page.width != width {
            page.width = width;
            page.lines = match &page.text {
                Some(terms) => pages::glossary(terms, width),
                None => pages::help(&self.keymap, width),
            };
        }
        page.top = page.top.min(page.lines.len().saturating_sub(area.height.into()));
    }

    pub(super) fn page_key(&mut self, key: KeyEvent) -> Outcome {
        let Some(page) = &mut self.page else { return Ok(()) };
        let rows = usize::from(self.areas.body.height).saturating_sub(2).max(1);
        match self.keymap.action(key) {
            Some(Action::Down) => page.top += 1,
            Some(Action::Up) => page.top = page.top.saturating_sub(1),
            Some(Action::PageDown | Action::HalfDown) => page.top += rows,
            Some(Action::PageUp | Action::HalfUp) => page.top = page.top.saturating_sub(rows),
            Some(Action::Top) => page.top = 0,
            Some(Action::Bottom) => page.top = page.lines.len(),
            // There is nothing behind the errors of a first compile.
            Some(Action::Quit) if self.awaits_first_build => self.effects.push(Effect::Quit),
            Some(Action::Reload) if self.awaits_first_build => self.reload(),
            _ if self.awaits_first_build => {}
            Some(Action::Back | Action::Quit | Action::Follow | Action::Help) | None => {
                self.page = None
            }
            Some(Action::Details | Action::Problems) if page.text.is_some() => self.page = None,
            // A key that has just been looked up does its work at once.
            Some(_) => {
                self.page = None;
                self.typed_ahead.insert(1, key);
            }
        }
        Ok(())
    }
}
