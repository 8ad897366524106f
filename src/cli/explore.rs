//! Opens the explorer, which is what runs without a command.

use std::io::IsTerminal;

use anyhow::{Result, ensure};

use super::options::Color;
use super::session::{self, Failures};
use super::{Outcome, show};
use crate::catalog::Location;
use crate::config::{Config, Settings};
use crate::diff::Verdict;
use crate::tui::{self, Start};
use crate::workspace::diff::Build;
use crate::workspace::grep::Request;
use crate::workspace::{InMemory, Workspace};

/// A file of `samples/`, built in.
macro_rules! sample {
    ($name:literal) => {
        ($name, include_str!(concat!("../../samples/", $name)))
    };
}

const DEMO: [(&str, &str); 8] = [
    sample!("basics.ptx"),
    sample!("basics.sass"),
    sample!("numeric.ptx"),
    sample!("numeric.sass"),
    sample!("tensor.ptx"),
    sample!("tensor.sass"),
    sample!("transpose.ptx"),
    sample!("transpose.sass"),
];

const DEMO_SOURCES: [(&str, &str); 4] =
    [sample!("basics.cu"), sample!("numeric.cu"), sample!("tensor.cu"), sample!("transpose.cu")];

#[derive(clap::Args)]
#[group(id = "explore")]
pub(super) struct Args {
    #[command(flatten)]
    show: show::Args,
    /// Open a built-in sample
    #[arg(long, conflicts_with = "inputs")]
    demo: bool,
    /// Start at 0x1a0, NAME+0x1a0, an address, FILE:LINE, or a line from compute-sanitizer or cuda-gdb
    #[arg(long, value_name = "WHERE")]
    at: Option<Location>,
}

pub(super) fn run(Args { show, demo, at }: Args) -> Result<Outcome> {
    let config = Config::load()?;
    let (settings, memory) = if demo {
        let memory = InMemory { inputs: &DEMO, sources: &DEMO_SOURCES };
        (show.inputs.common.settings_without_inputs(&config)?, memory)
    } else {
        (show.inputs.settings(&config)?, InMemory::default())
    };
    let interactive = !show.format.json && std::io::stdout().is_terminal();
    let settings = Settings { interactive, ..show.linking.apply(settings) };
    let workspace = Workspace::with_memory(settings, show.inputs.common.selection(), memory);
    if !interactive {
        ensure!(at.is_none(), "--at needs a terminal; `sasslens locate` prints a place");
        return show::print(workspace, &show);
    }
    Ok(open(
        Start::Functions { workspace, unfolded: show.unfold, at },
        &config,
        &show.format.color,
    )?
    .0)
}

/// Opens the explorer on the list of what a search finds.
pub(super) fn open_hits(
    workspace: Workspace,
    config: &Config,
    request: Request,
    color: &Color,
) -> Result<Outcome> {
    ensure!(std::io::stdout().is_terminal(), "--explore needs a terminal on standard output");
    Ok(open(Start::Hits { workspace, request: Box::new(request) }, config, color)?.0)
}

/// Runs the explorer, and then reports the bad inputs. Also gives the verdicts of a comparison.
pub(super) fn open(
    start: Start,
    config: &Config,
    color: &Color,
) -> Result<(Outcome, Vec<Verdict>)> {
    let is_comparison = matches!(start, Start::Comparison { .. });
    let ending = tui::explore(start, config, color.enabled())?;
    let mut failures = Failures::default();
    for error in &ending.errors {
        failures.report(error);
    }
    if let Some(Build { workspace, catalog }) = &ending.nothing_selected {
        session::selected_pairs(workspace, catalog)?;
    }
    let has_only_shown = !is_comparison && ending.nothing_selected.is_none();
    let outcome = if has_only_shown { failures.outcome_of_showing() } else { failures.outcome() };
    Ok((outcome, ending.verdicts))
}
