//! Line tables: whether one fits the PTX, and where data flow knows better.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::infer::Inference;
use super::{Link, Method};
use crate::align::kind::{Affinity, Kind};
use crate::isa::{Function, RowKind};

/// So many sure links in a row, all off by the same number of lines, mean that the PTX has moved.
const SHIFTED_RUN: usize = 5;

/// The PTX line that a line table names for each SASS instruction.
#[derive(Clone, Debug)]
pub(crate) struct LineTable {
    /// `Method::LineTable` or `Method::Rebuilt`.
    pub method: Method,
    /// In the numbering of the PTX function's rows.
    pub lines: Vec<Option<u32>>,
    /// The PTX that it was made from is at hand, and is the same.
    pub is_proven: bool,
}

impl LineTable {
    /// The table that came with the SASS, if any did.
    pub(crate) fn of(sass: &Function) -> Option<Self> {
        let lines: Vec<_> = sass.instructions.iter().map(|each| each.table_line).collect();
        if lines.iter().all(Option::is_none) {
            return None;
        }
        Some(LineTable { method: Method::LineTable, lines, is_proven: false })
    }
}

/// A table beside the PTX that it may describe.
pub(super) struct Comparison<'a> {
    ptx: &'a [Arc<Function>],
    sass: &'a Function,
    table: &'a LineTable,
    inference: &'a Inference,
    /// The instructions that start on each line; a line of braces, labels or headers has none.
    on_line: FxHashMap<u64, SmallVec<[Link; 1]>>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        ptx: &'a [Arc<Function>],
        sass: &'a Function,
        table: &'a LineTable,
        inference: &'a Inference,
    ) -> Self {
        let mut on_line: FxHashMap<u64, SmallVec<[Link; 1]>> = FxHashMap::default();
        for (function, each) in (0..).zip(ptx) {
            for row in &each.rows {
                let links = on_line.entry(row.line).or_default();
                if let RowKind::Instruction(instruction) = row.kind {
                    links.push(Link { function, instruction, method: table.method, sure: true });
                }
            }
        }
        Comparison { ptx, sass, table, inference, on_line }
    }

    fn named(&self, index: usize) -> Option<u64> {
        self.table.lines.get(index).copied().flatten().map(u64::from)
    }

    fn line(&self, link: Link) -> u64 {
        let function = &self.ptx[link.function as usize];
        function.line(&function.instructions[link.instruction as usize])
    }

    fn kind(&self, link: Link) -> Kind {
        let function = &self.ptx[link.function as usize];
        Kind::of(function, &function.instructions[link.instruction as usize])
    }

    fn affinity(&self, index: usize, link: Link) -> Affinity {
        Kind::of(self.sass, &self.sass.instructions[index]).affinity(self.kind(link))
    }

    /// Whether the table was made from this very text, going by its lines alone.
    pub(super) fn fits(&self) -> bool {
        let work =
            (0..self.sass.instructions.len()).filter(|index| !self.inference.is_glue[*index]);
        let (mut named, mut misplaced, mut shifts) = (0, 0, Vec::new());
        for (index, line) in work.filter_map(|index| Some((index, self.named(index)?))) {
            let is_possible = |link: &Link| self.affinity(index, *link) > Affinity::Never;
            named += 1;
            misplaced +=
                usize::from(self.on_line.get(&line).is_none_or(|all| !all.iter().any(is_possible)));
            if let Some(link @ Link { sure: true, .. }) = self.inference.links[index] {
                shifts.push(self.line(link).wrapping_sub(line));
            }
        }
        let differing = shifts.iter().filter(|shift| **shift != 0).count();
        // Equal code in two places can mislead the inference for a while, but not by a line or two.
        let is_small = |shift: u64| (shift as i64).unsigned_abs() <= 8;
        let has_moved = shifts
            .chunk_by(u64::eq)
            .any(|run| run[0] != 0 && is_small(run[0]) && run.len() >= SHIFTED_RUN);
        let is_tiny = named < 10 && differing > 0;
        misplaced * 8 <= named
            && differing * 3 <= shifts.len()
            && !has_moved
            && !(is_tiny && misplaced > 0)
    }

    /// The table's line, unless that is only a neighbour's.
    pub(super) fn link(&self, index: usize) -> Option<Link> {
        let inferred = self.inference.links[index];
        let Some(all) = self.named(index).and_then(|line| self.on_line.get(&line)) else {
            return inferred;
        };
        let is_inferred = |link: &&Link| {
            inferred.is_some_and(|each| {
                (each.function, each.instruction) == (link.function, link.instruction)
            })
        };
        if let Some(agreed) = all.iter().find(is_inferred) {
            return Some(*agreed);
        }
        let Some(&named) = all.iter().rev().max_by_key(|link| self.affinity(index, **link)) else {
            return inferred;
        };
        let own = Kind::of(self.sass, &self.sass.instructions[index]);
        let is_borrowed = match own {
            Kind::Reconverge | Kind::Nop => false,
            // A copy on a `mov` is on its own line.
            Kind::Copy if self.kind(named) == Kind::Copy => false,
            _ => {
                self.inference.is_glue[index]
                    || own.is_anchored() && self.affinity(index, named) == Affinity::Never
            }
        };
        if is_borrowed {
            inferred.or(Some(named))
        } else if self.is_lone_test(index, named) {
            inferred.or(Some(Link { sure: false, ..named }))
        } else {
            Some(named)
        }
    }

    /// Whether a comparison is on the line of an instruction that has no need of one. ptxas gives a
    /// test that it has fused with predicate logic the line of whatever stood before it.
    fn is_lone_test(&self, index: usize, named: Link) -> bool {
        use Kind::*;
        let own = Kind::of(self.sass, &self.sass.instructions[index]);
        let function = &self.ptx[named.function as usize];
        let instruction = &function.instructions[named.instruction as usize];
        let never_tests = matches!(
            self.kind(named),
            Copy | Special
                | Constant
                | Add
                | Multiply
                | Shift
                | Logic
                | FloatAdd
                | FloatMultiply
                | FloatFused
        );
        let is_accounted_for = self.inference.links[index].is_some_and(|link| {
            matches!(self.kind(link), Compare | FloatCompare | PredicateLogic | Divide)
        });
        let only_tests = matches!(own, Compare | FloatCompare | PredicateLogic);
        only_tests
            && instruction.guard.is_none()
            && (never_tests || is_accounted_for && self.kind(named).is_movable())
    }
}
