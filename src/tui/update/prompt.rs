//! The line that is typed at the foot of the screen, and searching.

use std::collections::BTreeSet;

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::follow::step;
use super::{Outcome, Refusal, ready};
use crate::catalog::Location;
use crate::render::{Line, Role, counted};
use crate::search::{Query, names_opcode, no_such_opcode};
use crate::tui::jobs::{AsyncValue, find};
use crate::tui::keys::Action;
use crate::tui::state::{App, MenuKind, Mode, Place, Prompt, PromptKind, RowRef, Side, View};
use crate::workspace::grep::Request;

/// What is no regex, such as a half-typed `c[0x0`, is taken as plain text.
fn query(text: &str) -> Option<Query> {
    if text.is_empty() {
        return None;
    }
    Query::parse(text).or_else(|_| Query::parse(&regex::escape(text))).ok()
}

impl App {
    pub(super) fn ask(&mut self, kind: PromptKind) {
        let origin = self.view.as_ref().map(View::here);
        self.mode = Mode::Prompt(Prompt { kind, input: Input::default(), origin, recalled: 0 });
    }

    pub(super) fn prompt_key(&mut self, key: KeyEvent) -> Outcome {
        let Mode::Prompt(prompt) = &mut self.mode else { return Ok(()) };
        let typed = self.entered.at(prompt.kind);
        let before = prompt.input.value().to_owned();
        match key.code {
            KeyCode::Enter => return self.answer(),
            KeyCode::Esc | KeyCode::Backspace if key.code == KeyCode::Esc || before.is_empty() => {
                self.abandon();
                return Ok(());
            }
            KeyCode::Tab if prompt.kind == PromptKind::Search => {
                prompt.kind = PromptKind::SearchAll
            }
            KeyCode::Tab if prompt.kind == PromptKind::SearchAll => {
                prompt.kind = PromptKind::Search
            }
            KeyCode::Up | KeyCode::Down => {
                let by = if key.code == KeyCode::Up { 1 } else { -1 };
                prompt.recalled = prompt.recalled.saturating_add_signed(by).min(typed.len());
                let text = typed.get(typed.len() - prompt.recalled);
                prompt.input = Input::new(text.cloned().unwrap_or_default());
            }
            _ => drop(prompt.input.handle_event(&Event::Key(key))),
        }
        if prompt.kind.is_search() && prompt.input.value() != before {
            let (query, origin) = (query(prompt.input.value()), prompt.origin.clone());
            self.search_from(query, origin);
        }
        Ok(())
    }

    fn search_from(&mut self, query: Option<Query>, origin: Option<Place>) {
        (self.search.query, self.search.is_highlighted) = (query, true);
        self.search.from = origin;
        if let Some(view) = &mut self.view {
            view.matches = AsyncValue::default();
        }
    }

    fn abandon(&mut self) {
        let Mode::Prompt(prompt) = std::mem::take(&mut self.mode) else { return };
        if prompt.kind.is_search() {
            self.search_from(self.entered.searches.last().and_then(|text| query(text)), None);
            self.search.is_highlighted = false;
            if let Some(origin) = prompt.origin {
                self.go(origin);
            }
        }
    }

    fn answer(&mut self) -> Outcome {
        if self.search.from.is_some() {
            return Err(Refusal::NotYet);
        }
        // The prompt stays open until what its answer needs has been worked out.
        if let (Mode::Prompt(prompt), Some(view)) = (&self.mode, &self.view)
            && !view.digest.is_final()
        {
            let is_line = prompt.kind == PromptKind::GoTo
                && prompt.input.value().parse::<Location>().is_ok_and(|it| it.line.is_some());
            if is_line || prompt.kind == PromptKind::Write {
                return Err(Refusal::NotYet);
            }
        }
        let Mode::Prompt(prompt) = std::mem::take(&mut self.mode) else { return Ok(()) };
        let typed = self.entered.at(prompt.kind);
        if prompt.kind == PromptKind::Launch {
            typed.push(prompt.input.to_string());
            return self.set_launch(prompt.input.value());
        }
        if prompt.kind == PromptKind::Write {
            typed.push(prompt.input.to_string());
            return self.export(Some(prompt.input.value().trim().into()));
        }
        let is_repeat = prompt.input.value().is_empty();
        let text = match typed.last() {
            _ if !is_repeat => prompt.input.to_string(),
            Some(last) => last.clone(),
            None => return Ok(()),
        };
        typed.retain(|earlier| *earlier != text);
        typed.push(text.clone());
        if prompt.kind == PromptKind::GoTo {
            return self.go_to(text.trim());
        }
        if is_repeat {
            self.search_from(query(&text), None);
        }
        if prompt.kind == PromptKind::Search {
            self.search.hits = None;
            self.search.from = if is_repeat { prompt.origin.clone() } else { None };
            if self.view.as_ref().map(View::here) != prompt.origin {
                self.remember(prompt.origin);
            }
            self.notice = self.match_count();
            return Ok(());
        }
        if let Some(origin) = prompt.origin.clone() {
            self.go(origin);
        }
        if let Some(mut hits) = self.search.hits.take()
            && is_repeat
        {
            hits.origin = prompt.origin;
            self.mode = Mode::Menu(hits);
        } else if let Some(query) = self.search.query.clone() {
            self.search_all(Request { query, ..Request::default() });
        }
        Ok(())
    }

    /// Lists what grep finds.
    pub(crate) fn search_all(&mut self, request: Request) {
        self.search_from(Some(request.query.clone()), None);
        let workspaces = self.index.workspaces();
        let task = self.effects.spawn(move |job| find::everywhere(&workspaces, &request, job));
        self.open_menu("Matches in all functions".into(), MenuKind::Hits, Vec::new(), Some(task));
    }

    /// Shows the first match of what has been typed, once the matches are known.
    pub(super) fn settle_search(&mut self) {
        let Some(view) = &mut self.view else {
            self.search.from = None;
            return;
        };
        let is_known = view.matches.get().is_some() || view.matches.is_final();
        if (is_known || self.search.query.is_none())
            && let Some(origin) = self.search.from.take()
        {
            view.show(&origin);
            let _ = self.move_to_match(0);
        }
    }

    pub(super) fn step_match(&mut self, by: isize) -> Outcome {
        self.search.query.as_ref().ok_or("Nothing has been searched for")?;
        self.search.is_highlighted = true;
        if let Some(hits) = self.search.hits.as_mut().filter(|hits| !hits.rows.is_empty()) {
            let count = hits.rows.len();
            let row = (hits.viewport.cursor as isize + by).rem_euclid(count as isize) as usize;
            hits.viewport.jump_to(row, count);
            self.say(format!("{} of {} in all functions", row + 1, counted(count, "match")));
            if let Some(hits) = &self.search.hits
                && let Ok(place) = self.chosen(hits)
            {
                self.go(place);
            }
            return Ok(());
        }
        let wrapped = self.move_to_match(by)?;
        self.notice = self.match_count();
        if wrapped && let Some(notice) = &mut self.notice {
            notice.join(&Line::of(Role::Warning, "wrapped around"));
        }
        Ok(())
    }

    /// Goes to a match in the active pane or, if that has none, in the other. Says whether it
    /// wrapped around.
    fn move_to_match(&mut self, by: isize) -> Outcome<bool> {
        let view = self.view()?;
        let matches = ready(&view.matches)?;
        for side in [view.side, view.side.other()] {
            let shown = &matches[side as usize].shown;
            if !shown.is_empty()
                && let Some(pane) = view.pane(side)
            {
                let (position, wrapped) = step(shown, pane.viewport.cursor, by);
                self.go(view.place(side, RowRef::of(pane.listing(), shown[position])));
                return Ok(wrapped);
            }
        }
        Ok(false)
    }

    /// What to say of an opcode that is searched for and that neither the tables nor the view have.
    fn misspelt_opcode(&self, view: &View) -> Option<String> {
        let mut unknown = self.search.query.as_ref()?.meaning.unknown_opcodes().peekable();
        unknown.peek()?;
        let mut seen = BTreeSet::new();
        for pane in Side::BOTH.into_iter().filter_map(|side| view.pane(side)) {
            for function in &pane.listing().functions {
                for instruction in &function.instructions {
                    seen.extend(function.str(instruction.mnemonic).split('.').next());
                }
            }
        }
        let wanted = unknown.find(|wanted| !seen.iter().any(|it| names_opcode(wanted, it)))?;
        Some(no_such_opcode(wanted, &seen.into_iter().map(str::to_owned).collect()))
    }

    /// Which match the cursor is on, of how many.
    pub(crate) fn match_count(&self) -> Option<Line> {
        let view = self.view.as_ref()?;
        let (matches, pane) = (view.matches.get()?, view.active()?);
        let (own, other) = (&matches[view.side as usize], &matches[view.side.other() as usize]);
        let mut line = match own.shown.binary_search(&pane.viewport.cursor) {
            _ if own.shown.is_empty() => {
                let misspelt = self.misspelt_opcode(view);
                Line::of(Role::Warning, misspelt.as_deref().unwrap_or("no match in this function"))
            }
            Ok(position) => {
                Line::of(Role::Plain, format!("match {}/{}", position + 1, own.shown.len()))
            }
            Err(_) => Line::of(Role::Plain, counted(own.shown.len(), "match")),
        };
        if !other.shown.is_empty() {
            line.join(&Line::of(Role::Faint, format!("{} in the other pane", other.shown.len())));
        }
        if let folded @ 1.. = own.folded + other.folded {
            let key = self.keymap.key(Action::Unfold);
            line.join(&Line::of(Role::Faint, format!("{folded} in folded rows ({key})")));
        }
        Some(line)
    }
}
