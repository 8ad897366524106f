//! The verdicts as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::row::Row;
use crate::cli::json::{self, Place};
use crate::cli::launches::LaunchField;
use crate::cli::objection::Objection;
use crate::diff::{Aspect, Note, Summary, Verdict};
use crate::isa::{Arch, Language};
use crate::workspace::diff::Explanation;

#[derive(Serialize)]
struct JsonVerdict<'a> {
    /// The new function, or the old one if it was removed.
    #[serde(flatten)]
    place: Place<'a>,
    language: Language,
    old_file: Option<&'a str>,
    old_module: Option<&'a str>,
    old_function: Option<&'a str>,
    old_arch: Option<Arch>,
    verdict: Verdict,
    control_compared: bool,
    notes: &'a [Note],
    summary: &'a Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    objections: Option<&'a [Objection]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<&'a Explanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    launch: Option<LaunchField<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_launch: Option<LaunchField<'a>>,
}

pub(super) fn write(out: &mut impl Write, row: &Row, is_gated: bool) -> io::Result<()> {
    let (compared, entry, [old, new]) = (&row.compared, row.entry(), row.entries());
    let is_skipped =
        |note: &Note| matches!(note, Note::NotCompared(Aspect::ControlBits) | Note::NotLoaded(_));
    let old_place = old.map(Place::of);
    let row = JsonVerdict {
        place: Place::of(entry),
        language: entry.language,
        old_file: old_place.map(|it| it.file),
        old_module: old_place.and_then(|it| it.module),
        old_function: old_place.map(|it| it.function),
        old_arch: old_place.and_then(|it| it.arch),
        verdict: compared.verdict,
        control_compared: old.and(new).is_some_and(|it| it.language == Language::Sass)
            && !compared.notes.iter().any(is_skipped),
        notes: &compared.notes,
        summary: &compared.summary,
        objections: if is_gated { Some(&row.objections) } else { None },
        explanation: row.explanation.as_ref(),
        launch: new.and_then(LaunchField::of),
        old_launch: old.and_then(LaunchField::of),
    };
    json::write_line(out, &row)
}
