//! The command line: one file a command.

mod annotations;
mod cfg;
mod comment;
mod compiled;
mod diff;
mod doctor;
mod explore;
mod generate;
mod grep;
mod info;
mod json;
mod labels;
mod launches;
mod list;
mod locate;
mod map;
mod measure;
mod memory;
mod names;
mod objection;
mod options;
mod part;
mod session;
mod show;
mod stats;
mod values;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// PTX beside SASS: aligned, searchable, with control flow.
///
/// An INPUT is a listing, a PTX or .cu file, a cubin, an executable, a library, a wheel or
/// archive, a folder, or -.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explore: explore::Args,
}

#[derive(Subcommand)]
enum Command {
    /// One row per function, language and architecture
    List(list::Args),
    /// A binary's architectures, and what takes its room
    #[command(mut_arg("full_names", |names| names.hide(true)))]
    Info(info::Args),
    /// PTX beside SASS, as text
    Show(show::Command),
    /// One row per SASS instruction, with the PTX that it came from
    Map(map::Args),
    /// Matching lines, each with its function and offset
    Grep(grep::Args),
    /// What is at an offset, an address or a source line
    Locate(locate::Args),
    /// The control-flow graph, as Graphviz DOT
    Cfg(cfg::Args),
    /// Resources, instruction mix and findings
    Stats(stats::Args),
    /// What changed between two builds
    Diff(diff::Args),
    /// Which NVIDIA tools, config file and cache were found
    Doctor(doctor::Args),
    /// Shell completions or the man page
    Generate(generate::Args),
}

/// How a command ended; the value is the exit status, and the greater one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Success = 0,
    /// Nothing matched, a gate was broken, or the builds differ.
    Negative = 1,
    /// Something went wrong and has been reported.
    Failure = 2,
}

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command {
        None => explore::run(cli.explore),
        Some(Command::List(args)) => list::run(args),
        Some(Command::Info(args)) => info::run(args),
        Some(Command::Show(args)) => show::run(args),
        Some(Command::Map(args)) => map::run(args),
        Some(Command::Grep(args)) => grep::run(args),
        Some(Command::Locate(args)) => locate::run(args),
        Some(Command::Cfg(args)) => cfg::run(args),
        Some(Command::Stats(args)) => stats::run(args),
        Some(Command::Diff(args)) => diff::run(args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Generate(args)) => generate::run(args),
    };
    ExitCode::from(result.unwrap_or_else(|error| session::fail(&error)) as u8)
}
