//! Tells when an input changes on disk.

use std::path::PathBuf;

use anyhow::Result;
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecursiveMode, Watcher};

use super::Workspace;
use crate::toolchain::Cache;

/// Watching ends when this is dropped.
pub struct Watch {
    _watcher: notify::RecommendedWatcher,
}

impl Workspace {
    /// Calls `on_change` from another thread whenever an input or an overlay is written, replaced
    /// or removed. One rewrite brings many calls.
    pub fn watch(&self, on_change: impl Fn() + Send + 'static) -> Result<Watch> {
        let given = self.settings.inputs.iter().chain(&self.settings.overlays);
        let paths: Vec<PathBuf> = (given.filter(|path| path.as_os_str() != "-"))
            .filter_map(|path| path.canonicalize().ok())
            .filter(|path| path.is_file() || path.is_dir())
            .collect();
        let (watched, cache) = (paths.clone(), Cache::default_folder());
        let is_input = move |path: &PathBuf| {
            // A watched folder may hold the cache, or the temporary folders of the tools.
            let is_ours = cache.as_ref().is_some_and(|cache| path.starts_with(cache))
                || (path.strip_prefix(std::env::temp_dir()).ok().and_then(|rest| rest.to_str()))
                    .is_some_and(|rest| rest.starts_with("sasslens-"));
            let is_in = |input: &PathBuf| {
                path.strip_prefix(input).is_ok_and(|rest| rest.iter().all(|part| part != ".git"))
            };
            !is_ours && watched.iter().any(is_in)
        };
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let Ok(event) = event else { return };
            let is_write = !matches!(
                event.kind,
                EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))
            );
            if is_write && event.paths.iter().any(&is_input) {
                on_change();
            }
        })?;
        for path in &paths {
            // A build replaces a file rather than writing into it, which only its folder shows.
            match path.parent().filter(|_| path.is_file()) {
                Some(folder) if paths.iter().any(|other| folder.starts_with(other)) => {}
                Some(folder) => watcher.watch(folder, RecursiveMode::NonRecursive)?,
                None => watcher.watch(path, RecursiveMode::Recursive)?,
            }
        }
        Ok(Watch { _watcher: watcher })
    }
}
