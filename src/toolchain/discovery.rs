//! Where NVIDIA's tools are.

use std::cmp::Reverse;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Program {
    Nvdisasm,
    Ptxas,
    Nvcc,
}

impl Program {
    pub(crate) const ALL: [Program; 3] = [Program::Nvdisasm, Program::Ptxas, Program::Nvcc];

    /// Triton ships a second, newer ptxas for the chips that its first does not know.
    fn file_names(self) -> &'static [&'static str] {
        match self {
            Program::Nvdisasm => &["nvdisasm"],
            Program::Ptxas => &["ptxas", "ptxas-blackwell"],
            Program::Nvcc => &["nvcc"],
        }
    }

    /// What to do about not finding it.
    pub(crate) fn missing(self) -> anyhow::Error {
        let extras = match self {
            Program::Nvdisasm => "nvdisasm",
            Program::Ptxas => "nvcc",
            Program::Nvcc => "nvcc,cudart,cccl,crt,nvvm",
        };
        anyhow::anyhow!(
            "{self} was not found: install the CUDA toolkit, or run \
             `pip install 'cuda-toolkit[{extras}]'` in the active Python environment, \
             or give its folder with --tools"
        )
    }
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.file_names()[0])
    }
}

#[derive(Debug)]
pub(crate) struct Tool {
    pub program: Program,
    pub path: PathBuf,
    /// What led to it: an option, a variable or a usual place.
    pub found_by: &'static str,
    pub(super) size: u64,
    pub(super) version: OnceLock<String>,
}

/// Below the root of a Python or conda environment.
const SITE_PACKAGES: [&str; 2] = ["lib/python3*/*-packages", "Lib/site-packages"];
/// Below `site-packages`: NVIDIA's wheels, then Triton's.
const WHEELS: [&str; 3] =
    ["nvidia/*/bin", "triton/backends/nvidia/bin", "triton/third_party/cuda/bin"];

#[cfg(not(windows))]
const INSTALLS: &[&str] = &[
    "/usr/local/cuda/bin",
    "/usr/local/cuda-*/bin",
    "/opt/cuda/bin",
    "/opt/nvidia/hpc_sdk/*/*/cuda/*/bin",
    "/usr/lib/nvidia-cuda-toolkit/bin",
];
#[cfg(windows)]
const INSTALLS: &[&str] = &["C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*/bin"];

/// The folders that match a pattern below `root`, the latest version first.
fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let root = PathBuf::from(glob::Pattern::escape(&root.to_string_lossy()));
    let paths = glob::glob(&root.join(pattern).to_string_lossy());
    let mut paths: Vec<_> = paths.into_iter().flatten().flatten().collect();
    paths.sort_by_cached_key(|path| Reverse(numbers_in(path)));
    paths
}

/// `[9, 2]` for `cuda-9.2`, which as text would come after `cuda-13.0`.
fn numbers_in(path: &Path) -> Vec<u64> {
    let text = path.to_string_lossy();
    text.split(|each: char| !each.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

fn wheel_folders(environment: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for pattern in SITE_PACKAGES {
        for site in matching(environment, pattern) {
            for wheel in WHEELS {
                folders.extend(matching(&site, wheel));
            }
        }
    }
    folders
}

/// Every folder that may hold a tool, in order of preference, with what led to it.
fn folders(given: &[PathBuf]) -> Vec<(PathBuf, &'static str)> {
    let mut folders = Vec::new();
    let mut add = |found_by, paths: Vec<PathBuf>| {
        for path in paths {
            // A relative entry would mean the current folder, which may be a stranger's download.
            if path.is_absolute() {
                folders.push((path, found_by));
            }
        }
    };
    for folder in given {
        if let Ok(folder) = std::path::absolute(folder) {
            add("--tools or config", vec![folder.clone(), folder.join("bin")]);
        }
    }
    let path: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    add("PATH", path.clone());
    for name in ["CUDA_HOME", "CUDA_PATH"] {
        if let Some(root) = std::env::var_os(name) {
            add(name, vec![Path::new(&root).join("bin")]);
        }
    }
    for pattern in INSTALLS {
        add("usual folder", matching(Path::new(""), pattern));
    }
    for name in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        if let Some(root) = std::env::var_os(name) {
            let root = Path::new(&root);
            add(name, vec![root.join("bin"), root.join("Library/bin")]);
            add(name, wheel_folders(root));
        }
    }
    let python = path.iter().find(|folder| folder.is_absolute() && folder.join("python3").exists());
    if let Some(bin) = python
        && let Some(root) = bin.parent()
    {
        add("Python packages", wheel_folders(root));
    }
    if let Ok(home) = etcetera::home_dir() {
        add("Python packages", wheel_folders(&home.join(".local")));
    }
    add("Python packages", wheel_folders(Path::new("/usr/local")));
    folders
}

/// Every distinct copy of a program, in order of preference.
pub(super) fn find(program: Program, given: &[PathBuf]) -> Vec<Tool> {
    let (mut tools, mut seen) = (Vec::new(), FxHashSet::default());
    for (folder, found_by) in folders(given) {
        for name in program.file_names() {
            if let Ok(path) = which::which(folder.join(name))
                && let (Ok(real), Ok(metadata)) = (path.canonicalize(), path.metadata())
                && seen.insert(real)
            {
                let (size, version) = (metadata.len(), OnceLock::new());
                tools.push(Tool { program, path, found_by, size, version });
            }
        }
    }
    tools
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toolkits_are_ordered_by_version_and_not_as_text() {
        let root = tempfile::tempdir().unwrap();
        let latest_first = ["cuda-13.0", "cuda-12.10", "cuda-12.9", "cuda-9.2"];
        let latest_first = latest_first.map(|name| root.path().join(name).join("bin"));
        for folder in &latest_first {
            std::fs::create_dir_all(folder).unwrap();
        }
        assert_eq!(matching(root.path(), "cuda-*/bin"), latest_first);
    }
}
