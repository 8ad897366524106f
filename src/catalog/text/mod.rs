//! Finding functions in text: SASS listings, PTX modules, and dumps that hold both.
//!
//! Threads outline blocks of lines independently; a scanner joins the outlines in order.

mod code;
mod converted;
mod figures;
mod landmark;
mod origin;
mod outline;
mod ptx_region;
mod scanner;
mod units;

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::isa::{Arch, Language, Resources};
use crate::text::{Source, map_blocks};
pub(crate) use converted::Launches;
pub(crate) use converted::as_lines;
pub(crate) use figures::Figures;
pub(crate) use origin::{TextOrigin, load};
pub(crate) use outline::{Depth, Outline};
pub(crate) use scanner::Scanner;

/// How many bytes pass between reports of progress.
const PROGRESS_STEP: u64 = 8 << 20;

/// A function found in text.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    pub name: Arc<str>,
    pub language: Language,
    pub arch: Option<Arch>,
    pub instructions: u32,
    /// Lines that look like instructions and cannot be read.
    pub unreadable: u32,
    pub resources: Resources,
    pub entry_address: Option<u64>,
    /// Equal for the PTX and SASS of one compilation unit; `None` if the text names no units.
    pub module: Option<Arc<str>>,
    pub origin: TextOrigin,
    pub caveat: Option<Caveat>,
}

/// Why a function as it is read may not be one that a compiler has made or would make.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Caveat {
    Diff,
    Conditional,
}

impl std::fmt::Display for Caveat {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Caveat::Diff => "it is a diff, so a function may mix the lines of both sides",
            Caveat::Conditional => "the preprocessor is not run, so every branch of an #if is read",
        })
    }
}

/// What a scan reports as it goes, in the text's order.
pub(crate) enum Scanned {
    Functions(Vec<Listed>),
    Progress {
        done: u64,
        total: Option<u64>,
    },
    /// The text may also have a cubin that is written as an array or a string.
    SpelledCode,
}

/// Finds the functions in a text, looking as closely as `depth` says. Finding none is no error.
pub(crate) fn scan(
    depth: Depth,
    source: &Arc<Source>,
    cancel: &Cancel,
    report: &mut dyn FnMut(Scanned),
) -> Result<()> {
    let source = &as_lines(source)?;
    let (mut scanner, mut reported) = (Scanner::new(source), 0);
    let mut flush = |scanner: &mut Scanner, done: u64| {
        let functions = scanner.take(|_| true)?;
        if !functions.is_empty() {
            report(Scanned::Functions(functions));
        }
        if done - reported >= PROGRESS_STEP {
            reported = done;
            report(Scanned::Progress { done, total: source.length() });
        }
        Ok(ControlFlow::Continue(()))
    };
    let outcome = map_blocks(
        source,
        cancel,
        |block| Outline::of_raw(block, depth),
        |outline| {
            scanner.feed(outline);
            let done = scanner.position();
            flush(&mut scanner, done)
        },
    );
    // What came before an error is still shown.
    let done = scanner.position();
    scanner.finish();
    cancel.check()?;
    outcome.and(flush(&mut scanner, done).map(drop))?;
    if scanner.may_spell_code {
        report(Scanned::SpelledCode);
    }
    Ok(())
}
