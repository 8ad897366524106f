use anyhow::{Result, bail};

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    bail!("not built yet")
}
