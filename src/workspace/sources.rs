//! Finds and reads the source files that line tables name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Workspace;

/// Real sources stay far below this, and the name comes from a stranger's file.
const LARGEST: u64 = 32 << 20;

impl Workspace {
    /// Adds a source file that is in memory.
    pub fn add_source(&mut self, name: &str, text: &str) {
        self.sources.push((name.into(), text.into()));
    }

    /// The text of the file that a `SourceLocation` names.
    pub fn source(&self, recorded: &str) -> Result<String> {
        if let Some((_, text)) = self.sources.iter().find(|(name, _)| name == recorded) {
            return Ok(text.clone());
        }
        let path = (self.find_source(recorded)).with_context(|| {
            format!("{recorded} was not found; --source-path says where to look")
        })?;
        let name = || path.display().to_string();
        ensure!(path.metadata().with_context(name)?.len() <= LARGEST, "{}: over 32 MiB", name());
        let bytes = std::fs::read(&path).with_context(name)?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// It looks in the source path, where the file was, and then beside the inputs. In each folder
    /// it tries ever shorter endings of the recorded path, down to the file's name.
    pub fn find_source(&self, recorded: &str) -> Option<PathBuf> {
        // The path may have been recorded on another system.
        let parts: Vec<_> = recorded.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        let below = |folder: &Path| {
            let endings = (0..parts.len()).map(|skip| folder.join(parts[skip..].join("/")));
            endings.into_iter().find(|path| path.is_file())
        };
        let beside =
            |input: &PathBuf| below(if input.is_dir() { input } else { input.parent()? });
        let recorded = Path::new(recorded);
        let in_place = || recorded.is_file().then(|| recorded.to_owned());
        (self.settings.source_path.iter().find_map(|folder| below(folder)))
            .or_else(|| in_place().filter(|path| path.is_absolute()))
            .or_else(|| self.settings.inputs.iter().find_map(beside))
            .or_else(in_place)
    }
}
