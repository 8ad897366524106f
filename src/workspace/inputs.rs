//! From the paths that the user gave to open files of a known kind.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Workspace;
use crate::text::Source;

/// One file to read.
#[derive(Clone)]
pub struct Input {
    /// The path as the user would write it, or `-`.
    pub file: Arc<str>,
    /// The user gave this file itself, not a folder that holds it.
    pub named: bool,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Text(Arc<Source>),
}

impl Workspace {
    /// Every input file in order, with folders searched recursively. An error names its file.
    pub fn inputs(&self) -> impl Iterator<Item = Result<Input>> + Send {
        self.settings.inputs.iter().flat_map(move |root| {
            let is_folder = root.is_dir() && root != Path::new("-");
            let file = (!is_folder).then(|| self.open(root, true));
            let inside = is_folder.then(|| files_in(root)).into_iter().flatten();
            file.into_iter().chain(inside.map(move |path| self.open(&path?, false)))
        })
    }

    fn open(&self, path: &Path, named: bool) -> Result<Input> {
        let file: Arc<str> = path.to_string_lossy().into();
        let mut held = self.held.lock().expect("no panic while held");
        if let Some(input) = held.iter().find(|input| input.file == file) {
            return Ok(input.clone());
        }
        let is_pipe = &*file == "-";
        let source =
            if is_pipe { Source::from_reader(std::io::stdin()) } else { Source::open(path) };
        let content = Content::Text(source.with_context(|| file.to_string())?);
        let input = Input { file, named, content };
        if is_pipe {
            held.push(input.clone());
        }
        Ok(input)
    }
}

/// Dumps live in build folders and hidden caches, so nothing is ignored but Git's own store.
fn files_in(folder: &Path) -> impl Iterator<Item = Result<std::path::PathBuf>> + Send + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != ".git");
    walk.build().filter_map(|entry| match entry {
        Ok(entry) => entry.file_type()?.is_file().then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(anyhow::anyhow!("{error}"))),
    })
}
