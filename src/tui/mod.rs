//! The explorer. `update` takes the state and an event and asks for effects; `draw` only reads;
//! whatever could take more than a moment is a job.

mod clipboard;
mod columns;
mod draw;
mod input;
mod jobs;
mod keys;
mod lists;
mod runtime;
mod state;
mod terminal;
mod update;

use std::sync::Arc;

use anyhow::{Context, Result};
use ratatui::layout::Rect;

use crate::catalog::Location;
use crate::config::Config;
use crate::diff::Verdict;
use crate::render::{ColourDepth, Theme};
use crate::toolchain;
use crate::workspace::Workspace;
use crate::workspace::diff::{Build, Builds};
use crate::workspace::grep::Request;
use keys::Keymap;
use runtime::Runtime;
use state::{App, Index, Options, Progress, Subjects, unscanned};

/// What the explorer opens on.
pub(crate) enum Start {
    /// The place that is named; else the first function or, if there are many, the picker.
    Functions { workspace: Workspace, unfolded: bool, at: Option<Location> },
    /// The list of what a search finds.
    Hits { workspace: Workspace, request: Box<Request> },
    /// The verdicts on an old and a new build.
    Comparison { workspaces: Box<[Workspace; 2]>, prefers_ptx: bool },
}

/// How a run of the explorer ended.
pub(crate) struct Ending {
    /// One for each bad input.
    pub errors: Vec<Arc<anyhow::Error>>,
    /// What was read, if it held no function to show.
    pub nothing_selected: Option<Build>,
    /// Those that a comparison had reached, and `Unknown` for the rest.
    pub verdicts: Vec<Verdict>,
}

/// Runs the explorer on the terminal. A signal that ends it ends the process, once all is tidy.
pub(crate) fn explore(start: Start, config: &Config, coloured: bool) -> Result<Ending> {
    let in_config = || Config::path().unwrap_or_default().display().to_string();
    let keymap = Keymap::new(&config.keys).with_context(in_config)?;
    let mut options = Options::of(config).with_context(in_config)?;
    Theme::check_name(config.theme.as_deref())?;
    let (width, height) = crossterm::terminal::size().context("no terminal")?;
    let pairs = |workspace| Subjects::Pairs(unscanned(workspace), Arc::default());
    let mut start_at = None;
    let (subjects, request) = match start {
        Start::Functions { workspace, unfolded, at } => {
            (options.unfolded, start_at) = (unfolded, at);
            (pairs(workspace), None)
        }
        Start::Hits { workspace, request } => (pairs(workspace), Some(*request)),
        Start::Comparison { workspaces, prefers_ptx } => {
            let builds = Builds::new(workspaces.map(unscanned), prefers_ptx);
            (Subjects::Comparisons(builds, Arc::default()), None)
        }
    };
    toolchain::leave_signals_to_caller();
    let index = Index { subjects, errors: Vec::new(), progress: Some(Progress::default()) };
    let mut app = App::new(index, keymap, options, Rect::new(0, 0, width, height));
    app.start_at = start_at;
    app.begin();
    if let Some(request) = request {
        app.search_all(request);
    }
    let mut runtime = Runtime::start(app)?;
    let depth = if coloured { ColourDepth::of_terminal() } else { ColourDepth::None };
    let signal = runtime.run(config.theme.as_deref(), depth)?;
    let index = runtime.app.index.clone();
    drop(runtime);
    if let Some(signal) = signal {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    let mut verdicts = Vec::new();
    if let Some(all) = index.comparisons() {
        verdicts.extend(all.iter().map(|compared| compared.verdict));
        if index.progress.is_some() {
            verdicts.push(Verdict::Unknown);
        }
    }
    let nothing_selected = match index.subjects {
        Subjects::Pairs(build, pairs) if pairs.is_empty() && index.progress.is_none() => {
            Some(build)
        }
        _ => None,
    };
    Ok(Ending { errors: index.errors, nothing_selected, verdicts })
}
