//! Reading `config.toml`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use etcetera::BaseStrategy;

/// The config file.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    pub theme: Option<String>,
    /// The optional columns that the explorer starts with.
    pub columns: Option<Vec<String>>,
    /// How the explorer's panes are arranged at the start.
    pub arrangement: Option<String>,
    /// Folders to look in first for NVIDIA's tools.
    pub tools: Vec<PathBuf>,
    /// Folders to look in for source files that have moved.
    pub source_path: Vec<PathBuf>,
    /// From an action's name to its keys.
    pub keys: BTreeMap<String, Vec<String>>,
}

impl Config {
    /// Where the config file is, or would be.
    pub(crate) fn path() -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.config_dir().join("sasslens/config.toml"))
    }

    /// The user's config file, or the defaults where there is none.
    pub(crate) fn load() -> Result<Self> {
        let Some(path) = Self::path() else { return Ok(Config::default()) };
        let text = match std::fs::read_to_string(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Config::default());
            }
            read => read.with_context(|| path.display().to_string())?,
        };
        let mut config: Config = toml::from_str(&text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            anyhow!("{}:{line}: {}", path.display(), error.message())
        })?;
        // Relative to the current folder, it would run whatever a stranger's download has there.
        for folder in &mut config.tools {
            *folder = path.with_file_name("").join(with_home(folder));
        }
        for folder in &mut config.source_path {
            *folder = with_home(folder);
        }
        Ok(config)
    }
}

/// Expands a leading `~`, since no shell has.
fn with_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), etcetera::home_dir()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
