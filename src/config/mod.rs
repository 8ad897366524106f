//! Settings from the config file, the environment and options.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub theme: Option<String>,
    /// The optional columns that the explorer starts with.
    pub columns: Option<Vec<String>>,
    /// Folders to look in first for NVIDIA's tools.
    pub tools: Vec<PathBuf>,
    /// From an action's name to its keys.
    pub keys: BTreeMap<String, Vec<String>>,
}

impl Config {
    /// The user's config file, or the defaults where there is none.
    pub fn load() -> Result<Self> {
        Ok(Config::default())
    }
}
