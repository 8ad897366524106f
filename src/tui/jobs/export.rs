//! Makes the Markdown of a selection, and writes it if a file is named.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::open::Resumed;
use crate::cancel::Cancel;
use crate::isa::Language;
use crate::render::markdown::Excerpt;
use crate::render::{counted, links};
use crate::tui::state::{Selection, Side, View};

pub(crate) enum Export {
    ToCopy {
        text: String,
        what: String,
    },
    /// The message that says where it went.
    Written(String),
    Failed(String),
}

pub(crate) struct Request {
    code: Resumed,
    instructions: Vec<usize>,
    file: Option<PathBuf>,
}

impl Request {
    /// Selected PTX is sent as the SASS that it became, if it has any. `None` if nothing is left.
    pub(crate) fn new(view: &View, selection: &Selection, file: Option<PathBuf>) -> Option<Self> {
        let mut side = selection.side;
        let mut all = selection.instructions(view.pane(side)?);
        if let (Side::Left, Some(alignment)) = (side, view.alignment.get()) {
            let mut sass = Vec::new();
            for &at in &all {
                sass.extend(links::counterparts(alignment, Language::Ptx, at));
            }
            if !sass.is_empty() {
                sass.sort_unstable();
                sass.dedup();
                (side, all) = (Side::Right, sass);
            }
        }
        all.retain(|at| at.function == 0);
        if all.is_empty() {
            return None;
        }
        let instructions = all.into_iter().map(|at| at.index()).collect();
        Some(Request { code: Resumed::new(view, side)?, instructions, file })
    }

    pub(crate) fn carry_out(self, cancel: &Cancel) -> Export {
        self.export(cancel).unwrap_or_else(|error| Export::Failed(format!("{error:#}")))
    }

    fn export(&self, cancel: &Cancel) -> Result<Export> {
        let (text, left_out) = self.code.ask(cancel, |analysis| {
            let excerpt = Excerpt::new(analysis, &self.instructions);
            let room = if self.file.is_some() { usize::MAX } else { excerpt.room };
            Excerpt { room, ..excerpt }.fitted()
        })?;
        let mut size = counted(self.instructions.len(), "instruction");
        if let Some(path) = &self.file {
            write_new(path, &text)?;
            return Ok(Export::Written(format!("Wrote {size} to {}", path.display())));
        }
        if left_out > 0 {
            size = format!("only {} of {size}", self.instructions.len() - left_out);
        }
        Ok(Export::ToCopy { text, what: format!("{size} as Markdown") })
    }
}

/// No file is ever replaced: it could be an input.
fn write_new(path: &Path, text: &str) -> Result<()> {
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} exists already; give another name", path.display())
        }
        created => created.with_context(|| path.display().to_string())?,
    };
    file.write_all(text.as_bytes()).with_context(|| path.display().to_string())
}
