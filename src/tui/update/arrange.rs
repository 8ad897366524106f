//! Lays out the screen, and fits each viewport to its area.

use crate::tui::draw;
use crate::tui::keys::Action;
use crate::tui::lists::outline;
use crate::tui::state::{App, Areas, MenuKind, Mode, Needs, Side, View, inside};

impl App {
    pub(super) fn arrange(&mut self) {
        let mut needs = match &self.view {
            Some(view) => self.needs_of(view),
            None => Needs::default(),
        };
        if let Mode::Menu(menu) = &self.mode {
            needs.menu = Some(menu.rows.len().max(1) + footer_rows(menu.kind));
        }
        self.areas = Areas::new(self.screen, &needs);
        let height = |area| usize::from(inside(area).height);
        let source_rows = self.source_lines().len();
        if let Some(view) = &mut self.view {
            let mut is_changed = view.in_source && !needs.source;
            view.in_source &= needs.source;
            for (pane, area) in view.panes.iter_mut().zip(self.areas.panes) {
                if let Some(pane) = pane {
                    is_changed |= pane.viewport.resize(height(area));
                }
            }
            let source = &mut view.source.viewport;
            let was_hidden = source.height == 0;
            if source.resize(height(self.areas.source)) && (was_hidden || !view.in_source) {
                source.recentre(source.cursor);
            }
            if source.cursor < source_rows {
                source.fill(source_rows);
            }
            if is_changed {
                view.link();
            }
        }
        if let Mode::Menu(menu) = &mut self.mode {
            menu.viewport.resize(height(self.areas.menu).saturating_sub(footer_rows(menu.kind)));
        }
        self.arrange_page();
    }

    fn needs_of(&self, view: &View) -> Needs {
        let mut widths = Side::BOTH.map(|side| draw::wanted_width(self, view, side));
        if view.differences().is_some() {
            widths = [widths[0].max(widths[1]); 2];
        }
        Needs {
            panes: [0, 1].map(|side| view.panes[side].is_some() || view.failures[side].is_some()),
            widths,
            leader: view.side,
            source: self.shows_source(),
            frames: view.digest.get().map_or(0, |digest| digest.longest_chain as u16),
            details: self.options.explains,
            outline: outline::introduction(self).len(),
            plot: self.options.shows(Action::Live),
            launch: match view.entry.launch() {
                _ if view.hottest_finding().is_some() => 2,
                Some(_) => 1,
                None => 0,
            },
            profile: view.profile().is_some() || view.start.is_some(),
            origins: view.panes.iter().flatten().any(|pane| pane.origins.get().is_some()),
            menu: None,
            focus: view.focus(),
            arrangement: self.arrangement(),
        }
    }
}

/// The outline says more of its selected region under its rows.
fn footer_rows(kind: MenuKind) -> usize {
    if matches!(kind, MenuKind::Outline(_)) { 1 } else { 0 }
}
