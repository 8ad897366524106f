//! `show --json`: the rows of `map`, and then the PTX that they leave out.

use anyhow::Result;
use serde::Serialize;

use super::Shown;
use crate::align::Fate;
use crate::cli::json::{self, Place};
use crate::cli::labels::statement;
use crate::cli::map::json::JsonRows;
use crate::isa::{Function, Language};
use crate::render::InstructionRef;

/// A PTX instruction that no row of `map` has.
#[derive(Serialize)]
struct Unmapped<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    offset: Option<u32>,
    text: Option<&'a str>,
    ptx_file: Option<&'a str>,
    ptx_line: u64,
    ptx: String,
    /// `folded` or `removed`.
    fate: Option<&'static str>,
    /// The offset of the SASS instruction that does its work.
    folded_into: Option<u32>,
}

impl Shown<'_, '_> {
    pub(super) fn write_json(&self, out: &mut Vec<u8>) -> Result<()> {
        let main = self.analysis.function()?;
        if !self.analysis.is_sass() {
            for index in self.instructions()? {
                json::write_line(out, &self.unmapped(main, index))?;
            }
            return Ok(());
        }
        if self.shows(Language::Sass) {
            let rows = JsonRows::of(self.session, self.analysis)?;
            for index in self.instructions()? {
                rows.write(index, None, out)?;
            }
        }
        let Some(alignment) = self.alignment()? else { return Ok(()) };
        for ((ptx, fates), function) in alignment.ptx.iter().zip(&alignment.fates).zip(0..) {
            for (index, fate) in fates.iter().enumerate() {
                if !self.has_ptx(alignment, InstructionRef { function, instruction: index as u32 })
                {
                    continue;
                }
                let mut row = self.unmapped(ptx, index);
                match *fate {
                    Fate::Became(_) if self.shows(Language::Sass) => continue,
                    Fate::Folded(into) => {
                        row.fate = Some("folded");
                        row.folded_into = main.instructions[into as usize].offset;
                    }
                    Fate::Removed => row.fate = Some("removed"),
                    Fate::Became(_) | Fate::Unknown => {}
                }
                json::write_line(out, &row)?;
            }
        }
        Ok(())
    }

    fn unmapped(&self, ptx: &Function, index: usize) -> Unmapped<'_> {
        let (catalog, instruction) = (&self.session.catalog, &ptx.instructions[index]);
        Unmapped {
            place: Place::of(catalog.entry(self.pair.main())),
            offset: None,
            text: None,
            ptx_file: self.pair.ptx.map(|id| &*catalog.entry(id).module.file),
            ptx_line: ptx.line(instruction),
            ptx: statement(ptx, instruction),
            fate: None,
            folded_into: None,
        }
    }
}
