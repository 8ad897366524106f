//! How an alignment is shown: bands beside rows, and words for what has no band.

use super::{InstructionRef, Line, Role};
use crate::align::{Alignment, Fate};
use crate::isa::{Function, Language};

/// The band that a PTX instruction shares with its SASS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Band {
    pub ptx: InstructionRef,
    pub sure: bool,
    pub disagrees: bool,
}

impl Band {
    pub(crate) fn of(
        alignment: &Alignment,
        language: Language,
        at: InstructionRef,
    ) -> Option<Self> {
        let link = |sass: u32| alignment.links[sass as usize];
        match language {
            Language::Sass => link(at.instruction).map(|link| Band {
                ptx: InstructionRef { function: link.function, instruction: link.instruction },
                sure: link.sure,
                disagrees: alignment.disagrees(at.index()),
            }),
            Language::Ptx => match fate(alignment, at) {
                Fate::Became(sass) => {
                    let sure = sass.iter().any(|&sass| link(sass).is_some_and(|link| link.sure));
                    let disagrees = sass.iter().any(|&sass| alignment.disagrees(sass as usize));
                    Some(Band { ptx: at, sure, disagrees })
                }
                _ => None,
            },
        }
    }

    /// One cell: solid when sure, dotted when not, and wider in the cursor's group.
    pub(crate) fn cell(band: Option<Band>, is_current: bool) -> Line {
        Band::tinted_cell(band, is_current, None)
    }

    /// The same, in the colour of a source line.
    pub(crate) fn tinted_cell(band: Option<Band>, is_current: bool, tint: Option<u32>) -> Line {
        let Some(band) = band else { return Line::of(Role::Plain, ' ') };
        if band.disagrees {
            return Line::of(Role::Error, '≠');
        }
        let glyph = match (band.sure, is_current) {
            (true, false) => '▌',
            (true, true) => '█',
            (false, false) => '┊',
            (false, true) => '░',
        };
        let role = match tint {
            Some(tint) => Role::Band(tint),
            None if is_current => Role::Accent,
            None if band.sure => Role::Rule,
            None => Role::Faint,
        };
        Line::of(role, glyph)
    }
}

pub(crate) fn fate(alignment: &Alignment, ptx: InstructionRef) -> &Fate {
    &alignment.fates[ptx.function as usize][ptx.index()]
}

/// The instructions of the other language that do this one's work.
pub(crate) fn counterparts(
    alignment: &Alignment,
    language: Language,
    at: InstructionRef,
) -> Vec<InstructionRef> {
    match language {
        Language::Sass => Vec::from_iter(Band::of(alignment, language, at).map(|band| band.ptx)),
        Language::Ptx => match fate(alignment, at) {
            Fate::Became(sass) => {
                sass.iter().map(|&index| InstructionRef::main(index as usize)).collect()
            }
            Fate::Folded(sass) => vec![InstructionRef::main(*sass as usize)],
            Fate::Removed | Fate::Unknown => Vec::new(),
        },
    }
}

/// Where a PTX instruction with no SASS of its own went, if that is known.
pub(crate) fn fate_note(
    alignment: &Alignment,
    sass: &Function,
    ptx: InstructionRef,
) -> Option<String> {
    match *fate(alignment, ptx) {
        Fate::Folded(into) => {
            let is_unsure = alignment.links[into as usize].is_some_and(|link| !link.sure);
            let doubt = if is_unsure { "?" } else { "" };
            Some(match sass.instructions[into as usize].offset {
                Some(offset) => format!("folded into {offset:04x}{doubt}"),
                None => format!("folded{doubt}"),
            })
        }
        Fate::Removed => Some("removed".to_owned()),
        Fate::Became(_) | Fate::Unknown => None,
    }
}

/// How an alignment was obtained, and any reason to doubt it.
pub(crate) fn provenance(alignment: &Alignment, ptx_is_newer: bool) -> Line {
    let mut line = Line::default();
    if ptx_is_newer {
        line.push(Role::Warning, "newer PTX, not its source");
    } else if alignment.mismatch {
        line.push(Role::Warning, "PTX and SASS do not seem to match");
        if !alignment.disagreeing.is_empty() {
            line.push(Role::Warning, ": see ≠");
        }
    } else if alignment.stale_table {
        line.push(Role::Warning, "stale line table ignored");
    }
    line.join(&Line::of(Role::Faint, "aligned: ").with(Role::Plain, alignment.method.name()));
    line
}
