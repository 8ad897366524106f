//! What the user has turned on or off.

use anyhow::{Result, bail};

use super::{Arrangement, Order};
use crate::config::{Config, Launch};
use crate::tui::columns;
use crate::tui::keys::Action;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The actions of the columns that are toggled on.
    columns: Vec<Action>,
    /// Which of the overlay's columns is shown; any past the last is none.
    pub overlay_column: usize,
    pub unfolded: bool,
    /// The cursor's instruction is explained under the panes.
    pub explains: bool,
    /// What was typed at the prompt, in place of the launch of the options.
    pub launch: Option<Launch>,
    /// What the picker was last sorted by.
    pub order: Order,
    /// Whether the source pane is shown. `None` leaves it to the size of the screen.
    pub source: Option<bool>,
    /// `None` leaves it to the size of the screen.
    pub arrangement: Option<Arrangement>,
}

impl Options {
    pub(crate) fn of(config: &Config) -> Result<Self> {
        let mut options = Options::default();
        if let Some(name) = &config.arrangement {
            let Some(found) = Arrangement::ALL.into_iter().find(|it| it.name() == name) else {
                let known = Arrangement::ALL.map(Arrangement::name).join(", ");
                bail!("arrangement: no {name:?}; there are {known}");
            };
            options.arrangement = Some(found);
        }
        let Some(names) = &config.columns else { return Ok(options) };
        options.source = Some(false);
        for name in names {
            if name == "source" {
                options.source = Some(true);
            } else if let Some(column) = columns::toggles().find(|it| it.name() == name) {
                options.set_shown(column, true);
            } else {
                let known: Vec<_> = columns::toggles().map(Action::name).collect();
                bail!("columns: no {name:?}; there are source, {}", known.join(", "));
            }
        }
        Ok(options)
    }

    /// Whether the column of an action is toggled on.
    pub(crate) fn shows(&self, column: Action) -> bool {
        self.columns.contains(&column)
    }

    pub(crate) fn set_shown(&mut self, column: Action, is_shown: bool) {
        self.columns.retain(|&each| each != column);
        if is_shown {
            self.columns.push(column);
        }
    }
}
