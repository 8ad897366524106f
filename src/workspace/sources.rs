//! Finds and reads the source files that line tables name.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use super::{Workspace, is_cuda_source};
use crate::config::Settings;

/// Real sources stay far below this, and the name comes from a stranger's file.
const LARGEST: u64 = 32 << 20;

/// A checkout or a copy writes a source and its build in any order, about this close together.
const SAME_MOMENT: Duration = Duration::from_secs(5);

/// The endings of files in the languages that compile to PTX.
const SOURCE_EXTENSIONS: &str = "cu cuh cuf c cc cp cpp cxx c++ cppm ixx h hh hp hpp hxx h++ inc \
    inl ipp tpp tcc txx cl hip slang hlsl py pyx rs jl mojo zig d nim f for f77 f90 f95 f03 f08 \
    chpl cs fut mlir ttir ttgir llir ll ptx";

/// A source file, as it is now.
#[derive(Debug)]
pub(crate) struct SourceFile {
    pub text: String,
    /// Where it was found, if not where the line table says: it may be another file of that name.
    pub found_at: Option<PathBuf>,
    /// It was written after the code was built, so its lines may have moved.
    pub is_newer_than_build: bool,
}

/// Where source files are looked for.
pub(super) struct Sources {
    settings: Arc<Settings>,
    /// Each with the name that line tables give it.
    in_memory: Vec<(String, String)>,
}

impl Sources {
    pub(super) fn new(settings: Arc<Settings>, in_memory: &[(&str, &str)]) -> Self {
        let in_memory = in_memory.iter().map(|&(name, text)| (name.into(), text.into())).collect();
        Sources { settings, in_memory }
    }

    pub(super) fn read(&self, recorded: &str, build: &Path) -> Result<SourceFile> {
        if let Some((_, text)) = self.in_memory.iter().find(|(name, _)| name == recorded) {
            let text = text.clone();
            return Ok(SourceFile { text, found_at: None, is_newer_than_build: false });
        }
        let path = (self.find_source(recorded)).with_context(|| {
            format!("{recorded} was not found; --source-path says where to look")
        })?;
        let text = read_source(&path).with_context(|| path.display().to_string())?;
        let is_newer_than_build = match (modified(&path), modified(build)) {
            _ if is_cuda_source(build) => false,
            (Some(source), Some(build)) => source > build + SAME_MOMENT,
            _ => false,
        };
        let has_moved = Path::new(recorded).is_absolute() && path != Path::new(recorded);
        let found_at = if has_moved || !path.ends_with(recorded) { Some(path) } else { None };
        Ok(SourceFile { text, found_at, is_newer_than_build })
    }

    /// Looks in the source path, where the file was, and then beside the inputs.
    fn find_source(&self, recorded: &str) -> Option<PathBuf> {
        for folder in &self.settings.source_path {
            if let Some(path) = find_below(folder, recorded) {
                return Some(path);
            }
        }
        let in_place = PathBuf::from(recorded);
        if in_place.is_absolute() && in_place.is_file() {
            return Some(in_place);
        }
        for input in &self.settings.inputs {
            let folder = if input.is_dir() { input } else { input.parent().unwrap_or(input) };
            if let Some(path) = find_below(folder, recorded) {
                return Some(path);
            }
        }
        if in_place.is_file() { Some(in_place) } else { None }
    }
}

impl Workspace {
    /// Where the file that a `SourceLocation` names is now. It is not opened.
    pub(crate) fn source_path_of(&self, recorded: &str) -> Option<PathBuf> {
        self.sources.find_source(recorded)
    }
}

/// Tries ever shorter endings of the recorded path under a folder, down to the file's name.
fn find_below(folder: &Path, recorded: &str) -> Option<PathBuf> {
    // The path may have been recorded on another system.
    let parts: Vec<_> = recorded.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let mut endings = (0..parts.len()).map(|skip| folder.join(parts[skip..].join("/")));
    endings.find(|path| path.is_file())
}

/// A line table can name any file, such as a key or a token, and a link can give it any name.
fn read_source(path: &Path) -> Result<String> {
    let real = path.canonicalize()?;
    ensure!(has_source_name(&real), "not shown, since its name is not that of source code");
    ensure!(real.metadata()?.len() <= LARGEST, "over 32 MiB");
    let bytes = std::fs::read(&real)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    ensure!(!text.contains('\0'), "not shown, since it is not text");
    Ok(text.into_owned())
}

fn has_source_name(path: &Path) -> bool {
    match path.extension() {
        Some(extension) => {
            SOURCE_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
        }
        // The headers of the C++ libraries, such as `include/cuda/std/atomic`, have no ending.
        None => {
            let is_hidden = |part: &OsStr| part.as_encoded_bytes().starts_with(b".");
            let mut below_include = path.iter().skip_while(|part| *part != "include").peekable();
            below_include.peek().is_some() && !below_include.any(is_hidden)
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
