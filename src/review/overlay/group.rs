//! The rows that name one function, and the instructions that they fall on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::heat::{Heat, Tallies};
use super::quoted::{Likeness, is_same_instruction};
use super::table::Position;
use crate::isa::{Arch, Function};

/// The rows of one file that measure one position.
#[derive(Debug, Default)]
pub(super) struct Site {
    pub tallies: Tallies,
    pub rows: u64,
    /// The instruction, as a profiler quotes it.
    pub code: Option<String>,
    pub was_placed: AtomicBool,
}

/// The rows of one file that name one function.
#[derive(Debug, Default)]
pub(super) struct Group {
    pub file: usize,
    /// The function as the file spells it.
    pub name: String,
    /// As the rows state it.
    pub arch: Option<Arch>,
    pub offsets_are_of: OffsetsOf,
    pub likeness: Likeness,
    pub sites: BTreeMap<Position, Site>,
    pub was_tried: AtomicBool,
    /// The functions on which its offsets were laid.
    pub laid_on: Mutex<BTreeSet<(String, Option<Arch>)>>,
}

/// An offset means another instruction in each architecture's code.
#[derive(Debug, Default)]
pub(super) enum OffsetsOf {
    /// The rows state their architecture or quote their code, or the inputs leave no choice.
    #[default]
    WhateverFits,
    /// The one that `--arch` selects. The explorer can go on to the others.
    Selected(Arch),
    /// One of several, so they are laid on none.
    Unknown,
}

impl Group {
    /// False if the offsets may be of another architecture, or the rows quote other code.
    pub(super) fn has_offsets_of(&self, sass: &Function) -> bool {
        match (&self.offsets_are_of, sass.arch) {
            (OffsetsOf::Unknown, _) => return false,
            (OffsetsOf::Selected(selected), Some(arch)) if !selected.selects(arch) => return false,
            _ => {}
        }
        for (position, site) in &self.sites {
            if let (Position::Offset(offset), Some(quoted)) = (position, &site.code)
                && let Some(index) = at_offset(sass, *offset)
                && !is_same_instruction(
                    quoted,
                    sass.str(sass.instructions[index].span),
                    self.likeness,
                )
            {
                return false;
            }
        }
        true
    }

    /// Lays offsets on `sass`, and lines on `ptx`.
    pub(super) fn lay_on(&self, sass: Option<&Function>, ptx: &[&Function], heat: &mut Heat) {
        self.was_tried.store(true, Relaxed);
        let mut has_laid_offsets = false;
        for (position, site) in &self.sites {
            let target = match *position {
                Position::Offset(offset) => {
                    let index = sass.and_then(|sass| at_offset(sass, offset));
                    has_laid_offsets |= index.is_some();
                    index.map(|index| (&mut heat.sass, index))
                }
                Position::PtxLine(line) => {
                    let mut functions = heat.ptx.iter_mut().zip(ptx);
                    functions.find_map(|(values, ptx)| Some((values, at_line(ptx, line)?)))
                }
            };
            match target {
                Some((values, instruction)) => {
                    values.add(instruction, &site.tallies);
                    site.was_placed.store(true, Relaxed);
                }
                None => heat.strays += site.rows,
            }
        }
        if has_laid_offsets && let Some(sass) = sass {
            let mut laid_on = self.laid_on.lock().expect("no panic while held");
            laid_on.insert((sass.name.clone(), sass.arch));
        }
    }
}

/// Unlike `Function::at_offset`, a miss costs no scan of the code: a table may have many strays.
pub(super) fn at_offset(sass: &Function, offset: u64) -> Option<usize> {
    let offset = Some(u32::try_from(offset).ok()?);
    sass.instructions.binary_search_by_key(&offset, |each| each.offset).ok()
}

/// The first instruction that starts on a line, or else the one that runs over it.
fn at_line(ptx: &Function, line: u64) -> Option<usize> {
    let next = ptx.instructions.partition_point(|each| ptx.line(each) < line);
    for index in [next, next.saturating_sub(1)] {
        let Some(instruction) = ptx.instructions.get(index) else { continue };
        let first = ptx.line(instruction);
        let length = ptx.str(instruction.span).lines().count() as u64;
        if (first..first + length).contains(&line) {
            return Some(index);
        }
    }
    None
}
