//! From the paths that a build recorded to paths within the checkout.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use crate::workspace::Workspace;

/// The folder that was given. By default it is the Git checkout around the current folder or,
/// outside one, the current folder.
pub(super) fn root(given: Option<&Path>) -> Result<PathBuf> {
    let folder = given.unwrap_or(Path::new("."));
    let real = folder.canonicalize().with_context(|| folder.display().to_string())?;
    ensure!(real.is_dir(), "{}: --checkout takes a folder, and this is none", folder.display());
    match real.ancestors().find(|folder| folder.join(".git").exists()) {
        Some(checkout) if given.is_none() => Ok(checkout.to_owned()),
        _ => Ok(real),
    }
}

pub(super) struct Checkout<'a> {
    root: PathBuf,
    workspace: &'a Workspace,
    sources: FxHashMap<Arc<str>, Option<String>>,
}

impl<'a> Checkout<'a> {
    pub(super) fn new(root: PathBuf, workspace: &'a Workspace) -> Self {
        Checkout { root, workspace, sources: FxHashMap::default() }
    }

    /// The path of a file from the root, with `/`. `None` if it lies elsewhere.
    pub(super) fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        let real = path.as_ref().canonicalize().ok()?;
        let parts = real.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_str());
        Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
    }

    /// The path from the root of a file that a line table names, which may have been compiled elsewhere.
    pub(super) fn source(&mut self, recorded: &Arc<str>) -> Option<String> {
        if !self.sources.contains_key(recorded) {
            self.sources.insert(recorded.clone(), self.find(recorded));
        }
        self.sources[recorded].clone()
    }

    fn find(&self, recorded: &str) -> Option<String> {
        let path = Path::new(recorded);
        if path.is_absolute()
            && let Some(inside) = self.file(path)
        {
            return Some(inside);
        }
        let found = self.file(self.workspace.source_path_of(recorded)?)?;
        // A library's header is not the checkout's file merely because they have one name.
        let is_header = path.components().any(|part| part == Component::Normal("include".as_ref()));
        if is_header && !found.split('/').any(|part| part == "include") {
            return None;
        }
        Some(found)
    }
}
