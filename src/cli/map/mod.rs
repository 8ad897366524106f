//! `map`: one row for each SASS instruction, with the PTX that it came from.

pub(super) mod json;
pub(super) mod text;

use anyhow::{Result, ensure};

use self::json::JsonRows;
use self::text::{Extras, TextRows};
use super::Outcome;
use super::options::{Format, Inputs, Linking};
use super::part::{self, Taken};
use super::session::Session;
use crate::config::Config;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    part: part::Options,
    #[command(flatten)]
    linking: Linking,
    #[command(flatten)]
    format: Format,
    /// Print each inline chain, one frame a line, where it changes
    #[arg(long)]
    chain: bool,
    /// Say under each row why inference chose its PTX line, with the scores of the best two
    #[arg(long)]
    why: bool,
    /// Say under each access to memory what it costs a warp, where it goes, and what was assumed
    #[arg(long)]
    memory: bool,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let settings = args.linking.apply(args.inputs.settings(&Config::load()?)?);
    let session = Session::open(args.inputs.workspace(settings));
    let mut pairs = session.pairs()?;
    let first = pairs.first().map(|pair| session.catalog.entry(pair.main()));
    pairs.retain(|pair| pair.sass.is_some());
    if let Some(first) = first {
        ensure!(!pairs.is_empty(), "{}: there is PTX and no SASS to map", first.module.file);
    }
    let names = args.format.names(&session.catalog, &pairs);
    let outcome = session.print_each(&session.batch(&pairs).rebuilding(), |analysis, out| {
        let sass = analysis.function()?;
        let instructions = match args.part.take(analysis)? {
            Taken::Whole => (0..sass.instructions.len()).collect(),
            Taken::Part(part) => part.instructions,
            Taken::Nothing => return Ok(()),
        };
        let mut reasons = Vec::new();
        if let Some(alignment) = analysis.alignment()?
            && args.why
        {
            reasons = crate::align::reasons(&alignment.ptx, sass);
        }
        if args.format.json {
            let rows = JsonRows { reasons, ..JsonRows::of(&session, analysis)? };
            return instructions.into_iter().try_for_each(|index| rows.write(index, None, out));
        }
        let extras = Extras { chains: args.chain, memory: args.memory, reasons };
        let mut rows = TextRows::of(&session, analysis, &args.format, extras)?;
        if !instructions.is_empty() {
            rows.write_heading(&names, out)?;
        }
        instructions.into_iter().try_for_each(|index| rows.write(index, None, out))
    })?;
    if outcome == Outcome::Success {
        args.part.require_found()?;
    }
    Ok(outcome)
}
