//! The options that several commands share.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{ColorChoice, ValueHint};

use super::names::{Names, Naming};
use crate::catalog::{Catalog, KernelPattern, Kernels, Pair, Selection};
use crate::config::{AlignMode, Argument, Config, Dim3, Launch, Settings};
use crate::isa::Arch;
use crate::render::Painter;
use crate::workspace::Workspace;

/// For every command that reads functions.
#[derive(clap::Args)]
pub(super) struct Common {
    /// Only the function with this whole name, or else those whose names hold this text or regex;
    /// can be repeated
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Vec<KernelPattern>,
    /// Leave out the functions that -k would take with this pattern; can be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<KernelPattern>,
    /// Only the SASS that runs on this architecture, such as sm_86; also what to compile for
    #[arg(long)]
    pub arch: Option<Arch>,
    /// Only this launch of a profiler's report, numbered from 0
    #[arg(long, value_name = "N")]
    launch: Option<usize>,
    #[command(flatten)]
    tools: Tools,
    /// Neither read nor write the cache of tool results
    #[arg(long)]
    pub no_cache: bool,
}

impl Common {
    /// The settings for reading `inputs`, or a pipe at standard input if there are none.
    pub(super) fn settings(&self, mut inputs: Vec<PathBuf>, config: &Config) -> Result<Settings> {
        if inputs.is_empty() {
            let help = "no input: name a file or folder, or try `sasslens --demo`";
            ensure!(!std::io::stdin().is_terminal(), help);
            inputs.push("-".into());
        }
        Ok(Settings { inputs, ..self.settings_without_inputs(config)? })
    }

    pub(super) fn settings_without_inputs(&self, config: &Config) -> Result<Settings> {
        Ok(Settings {
            no_cache: self.no_cache,
            launch_number: self.launch,
            ..self.tools.settings(config)?
        })
    }

    pub(super) fn selection(&self) -> Selection {
        Selection {
            kernel: Kernels::new(self.kernel.clone(), self.exclude.clone()),
            arch: self.arch,
        }
    }
}

#[derive(clap::Args)]
pub(super) struct Tools {
    /// A folder to look in first for nvdisasm, ptxas and nvcc
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    tools: Vec<PathBuf>,
}

impl Tools {
    /// The settings of this option, the environment and the config file.
    pub(super) fn settings(&self, config: &Config) -> Result<Settings> {
        if let Some(folder) = self.tools.iter().find(|folder| !folder.is_dir()) {
            bail!("{}: --tools takes a folder, and this is none", folder.display());
        }
        let timeout = std::env::var("SASSLENS_TOOL_TIMEOUT").ok().map(|seconds| seconds.parse());
        let timeout = timeout.transpose().context("SASSLENS_TOOL_TIMEOUT takes whole seconds")?;
        Ok(Settings {
            tools: [&self.tools[..], &config.tools].concat(),
            source_path: config.source_path.clone(),
            tool_timeout: timeout.map(Duration::from_secs),
            ..Settings::default()
        })
    }
}

/// `INPUT... [-- FLAG...]`, with the common options.
#[derive(clap::Args)]
pub(super) struct Inputs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    /// Flags for nvcc (a .cu input) or ptxas (lone PTX, or rebuilding a listing)
    #[arg(last = true, value_name = "FLAG")]
    pub compiler_flags: Vec<String>,
}

impl Inputs {
    pub(super) fn settings(&self, config: &Config) -> Result<Settings> {
        Ok(Settings {
            compile_lone_ptx: self.common.arch.is_some(),
            compiler_flags: self.compiler_flags.clone(),
            ..self.common.settings(self.inputs.clone(), config)?
        })
    }

    pub(super) fn workspace(&self, settings: Settings) -> Workspace {
        Workspace::new(settings, self.common.selection())
    }
}

/// For commands whose answers depend on how a kernel is launched.
#[derive(clap::Args)]
pub(super) struct Launching {
    /// The threads of a block, where the input does not state them
    #[arg(long, value_name = "X[,Y,Z]", value_parser = Dim3::parse_block)]
    block: Option<Dim3>,
    /// The blocks of the grid
    #[arg(long, value_name = "X[,Y,Z]")]
    grid: Option<Dim3>,
    /// The dynamic shared memory of a block
    #[arg(long, value_name = "BYTES")]
    dynamic_shared: Option<u32>,
    /// A kernel argument's value, counted from 0; 0+16=VALUE is a field of a struct
    #[arg(long = "arg", value_name = "N=VALUE")]
    arguments: Vec<Argument>,
}

impl Launching {
    pub(super) fn launch(&self) -> Launch {
        let Launching { block, grid, dynamic_shared, .. } = *self;
        let arguments = self.arguments.clone();
        Launch { block, grid, dynamic_shared, arguments, ..Launch::default() }
    }
}

/// For commands that put PTX, source and measurements beside SASS.
#[derive(clap::Args)]
pub(super) struct Linking {
    /// How to find the PTX that SASS came from
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    pub align: AlignMode,
    /// Measurements by instruction, such as a profiler's report or export
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub overlay: Vec<PathBuf>,
    /// Names for the columns of an overlay that has no header, such as -,-,kernel,ptx_line
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        requires = "overlay",
        allow_hyphen_values = true
    )]
    pub overlay_columns: Vec<String>,
    #[command(flatten)]
    sources: SourcePath,
    #[command(flatten)]
    launching: Launching,
}

impl Linking {
    pub(super) fn apply(&self, settings: Settings) -> Settings {
        Settings {
            align: self.align,
            compile_lone_ptx: true,
            launch: self.launching.launch(),
            overlays: self.overlay.clone(),
            overlay_columns: self.overlay_columns.clone(),
            ..self.sources.apply(settings)
        }
    }
}

#[derive(clap::Args)]
pub(super) struct SourcePath {
    /// A folder to look in for source files that have moved
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    source_path: Vec<PathBuf>,
}

impl SourcePath {
    pub(super) fn apply(&self, settings: Settings) -> Settings {
        Settings {
            source_path: [&self.source_path[..], &settings.source_path].concat(),
            ..settings
        }
    }
}

#[derive(clap::Args)]
pub(super) struct Color {
    /// When to use colour; auto also follows NO_COLOR
    #[arg(long = "color", value_enum, default_value_t, value_name = "WHEN")]
    pub choice: ColorChoice,
    #[arg(skip)]
    painter: OnceLock<Painter>,
}

impl Color {
    /// What writes lines to standard output, in the config file's theme.
    pub(super) fn painter(&self) -> Result<&Painter> {
        if let Some(painter) = self.painter.get() {
            return Ok(painter);
        }
        let painter = Painter::for_stdout(self.for_anstream(), Config::load()?.theme.as_deref())?;
        Ok(self.painter.get_or_init(|| painter))
    }

    /// Whether standard output gets colour.
    pub(super) fn enabled(&self) -> bool {
        crate::render::wants_colour(self.for_anstream())
    }

    pub(super) fn for_anstream(&self) -> anstream::ColorChoice {
        match self.choice {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
    }
}

/// For commands that print rows.
#[derive(clap::Args)]
pub(super) struct Format {
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub color: Color,
    #[command(flatten)]
    pub naming: Naming,
}

impl Format {
    /// The names for the headings of text. JSON needs none.
    pub(super) fn names<'a>(&self, catalog: &'a Catalog, pairs: &[Pair]) -> Names<'a> {
        if self.json {
            return Names::default();
        }
        Names::of_pairs(catalog, pairs, self.naming.title_width())
    }
}
