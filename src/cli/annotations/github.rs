//! Annotations as the workflow commands of GitHub Actions.

use std::io::{self, Write};

use super::{Annotation, Spot};
use crate::text::printable;

/// What could not be checked is counted past this many, so that it does not bury the rest.
const MOST_DOUBTS: usize = 5;

/// The runner undoes these escapes, and nothing else can end a message.
fn message(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn write(out: &mut impl Write, all: &[Annotation], doubts: &[String]) -> io::Result<()> {
    for annotation in all {
        write!(out, "::{} ", annotation.level.name())?;
        if let Some(Spot { path, line }) = &annotation.spot {
            write!(out, "file={},line={line},", property(path))?;
        }
        writeln!(out, "title=sasslens {}::{}", annotation.rule, message(&annotation.message()))?;
    }
    for doubt in doubts.iter().take(MOST_DOUBTS) {
        writeln!(out, "::warning title=sasslens could not check::{}", message(doubt))?;
    }
    if doubts.len() > MOST_DOUBTS {
        let rest = doubts.len() - MOST_DOUBTS;
        writeln!(out, "::warning title=sasslens could not check::And {rest} more; see the log.")?;
    }
    Ok(())
}
