//! The options that several commands share.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ColorChoice, ValueHint};

use crate::catalog::{Selection, kernel_pattern};
use crate::config::{AlignMode, Config, Settings};
use crate::isa::Arch;
use crate::workspace::Workspace;

/// For every command that reads functions.
#[derive(clap::Args)]
pub struct Common {
    /// Only functions whose mangled or demangled name holds this text or regex
    #[arg(short, long, value_name = "PATTERN", value_parser = kernel_pattern)]
    pub kernel: Option<regex::Regex>,
    /// Only SASS for this architecture, such as sm_86; also what to compile for
    #[arg(long)]
    pub arch: Option<Arch>,
    /// A folder to look in first for nvdisasm, ptxas and nvcc
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub tools: Vec<PathBuf>,
    /// Neither read nor write the cache of tool results
    #[arg(long)]
    pub no_cache: bool,
}

impl Common {
    /// A workspace on `inputs`, or on a pipe at standard input if there are none.
    pub fn workspace(&self, mut inputs: Vec<PathBuf>, config: &Config) -> Result<Workspace> {
        if inputs.is_empty() {
            let help = "no input: name a file or folder, or try `sasslens --demo`";
            ensure!(!std::io::stdin().is_terminal(), help);
            inputs.push("-".into());
        }
        let settings = Settings {
            inputs,
            tools: [&self.tools[..], &config.tools].concat(),
            source_path: config.source_path.clone(),
            no_cache: self.no_cache,
            ..Settings::default()
        };
        Ok(Workspace::new(settings, Selection { kernel: self.kernel.clone(), arch: self.arch }))
    }
}

/// `INPUT... [-- FLAG...]`, with the common options.
#[derive(clap::Args)]
pub struct Inputs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    /// Flags for nvcc (a .cu input) or ptxas (lone PTX)
    #[arg(last = true, value_name = "FLAG")]
    pub compiler_flags: Vec<String>,
}

impl Inputs {
    pub fn workspace(&self, config: &Config) -> Result<Workspace> {
        let mut workspace = self.common.workspace(self.inputs.clone(), config)?;
        workspace.settings.compile_lone_ptx = true;
        workspace.settings.compiler_flags.clone_from(&self.compiler_flags);
        Ok(workspace)
    }
}

/// For commands that put PTX, source and measurements beside SASS.
#[derive(clap::Args)]
pub struct Linking {
    /// How to find the PTX that SASS came from
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    pub align: AlignMode,
    /// Measurements by instruction, such as a profiler's export
    #[arg(long, value_name = "FILE.csv", value_hint = ValueHint::FilePath)]
    pub overlay: Vec<PathBuf>,
    /// A folder to look in for source files that have moved
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub source_path: Vec<PathBuf>,
}

impl Linking {
    pub fn apply(&self, mut workspace: Workspace) -> Workspace {
        workspace.settings.align = self.align;
        workspace.settings.overlays.clone_from(&self.overlay);
        workspace.settings.source_path.splice(..0, self.source_path.iter().cloned());
        workspace
    }
}

#[derive(clap::Args)]
pub struct Color {
    /// When to use colour; auto also follows NO_COLOR
    #[arg(long = "color", value_enum, default_value_t, value_name = "WHEN")]
    pub choice: ColorChoice,
}

impl Color {
    /// Whether standard output gets colour.
    pub fn enabled(&self) -> bool {
        match self.choice {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
            }
        }
    }

    /// `style`, or no style without colour. `{style}text{style:#}` then prints as asked.
    pub fn style(&self, style: anstyle::Style) -> anstyle::Style {
        if self.enabled() { style } else { anstyle::Style::new() }
    }
}

/// For commands that print rows.
#[derive(clap::Args)]
pub struct Format {
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub color: Color,
}
