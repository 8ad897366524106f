use std::sync::Arc;

use crate::isa::{Class, Function, Instruction, SourceLocation};

/// How far back in the PTX the source line of an instruction without one is looked for.
const NEARBY_PTX: u32 = 16;

/// Where a link came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    LineTable,
    Rebuilt,
    Inferred,
}

impl Method {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Method::LineTable => "line-table",
            Method::Rebuilt => "rebuilt",
            Method::Inferred => "inferred",
        }
    }
}

/// The PTX instruction that a SASS instruction came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// Index into `Alignment::ptx`: 0 is the paired function, the rest are its callees.
    pub function: u32,
    pub instruction: u32,
    pub method: Method,
    pub sure: bool,
}

/// What became of a PTX instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fate {
    /// These SASS instructions, in order.
    Became(Vec<u32>),
    /// It has no SASS of its own; its work is part of this SASS instruction.
    Folded(u32),
    /// Nothing that the SASS does depends on it.
    Removed,
    #[default]
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Alignment {
    /// The paired PTX function, then the device functions that it calls.
    pub ptx: Vec<Arc<Function>>,
    /// One for each SASS instruction.
    pub links: Vec<Option<Link>>,
    /// For each function in `ptx`, one for each instruction.
    pub fates: Vec<Vec<Fate>>,
    /// One for each SASS instruction: the line that a trusted table names, untouched.
    pub compiler_lines: Vec<Option<u32>>,
    /// How most links were obtained.
    pub method: Method,
    /// A line table was there and did not fit this PTX.
    pub stale_table: bool,
    /// The SASS does not seem to have been compiled from this PTX.
    pub mismatch: bool,
    /// The SASS instructions that were shown to contradict the PTX, in order.
    pub disagreeing: Vec<u32>,
}

impl Alignment {
    /// The PTX function and instruction that a link names.
    pub(crate) fn resolve(&self, link: Link) -> (&Function, &Instruction) {
        let function = &self.ptx[link.function as usize];
        (function, &function.instructions[link.instruction as usize])
    }

    /// The inline chain of a SASS instruction. It has its own from a line table, which is that of
    /// a neighbour where the table's PTX line is; it then follows the corrected link.
    pub(crate) fn sources<'a>(&'a self, sass: &'a Function, index: usize) -> &'a [SourceLocation] {
        let own = sass.sources(&sass.instructions[index]);
        let Some(link) = self.links[index] else { return own };
        if !own.is_empty() && link.method != Method::Inferred {
            return own;
        }
        let is_corrected = self.compiler_lines[index].is_some();
        match self.ptx_sources(sass, link.function, link.instruction) {
            [] if is_corrected && sass.instructions[index].opcode.class == Class::Tensor => {
                self.sources_before(sass, link).unwrap_or(own)
            }
            [] => own,
            _ if !own.is_empty() && !is_corrected => own,
            linked => linked,
        }
    }

    /// ptxas gives a `wgmma` no row in either table. Its operands are prepared just before it in
    /// the PTX, by the same statement of the source.
    fn sources_before<'a>(
        &'a self,
        sass: &'a Function,
        link: Link,
    ) -> Option<&'a [SourceLocation]> {
        let before = link.instruction.saturating_sub(NEARBY_PTX)..link.instruction;
        let mut chains = before.rev().map(|each| self.ptx_sources(sass, link.function, each));
        chains.find(|chain| !chain.is_empty())
    }

    /// The inline chain of a PTX instruction. A cubin's copy of its PTX has no `.loc` lines, so
    /// there it is the chain of the SASS that the table puts on its line.
    pub(crate) fn ptx_sources<'a>(
        &'a self,
        sass: &'a Function,
        function: u32,
        instruction: u32,
    ) -> &'a [SourceLocation] {
        let ptx = &self.ptx[function as usize];
        let own = ptx.sources(&ptx.instructions[instruction as usize]);
        if !own.is_empty() {
            return own;
        }
        let candidates = match &self.fates[function as usize][instruction as usize] {
            Fate::Became(all) => &all[..],
            Fate::Folded(host) => std::slice::from_ref(host),
            Fate::Removed | Fate::Unknown => &[],
        };
        let is_from_table = |index: &&u32| {
            self.links[**index as usize].is_some_and(|it| it.method != Method::Inferred)
        };
        match candidates.iter().find(is_from_table) {
            Some(index) => sass.sources(&sass.instructions[*index as usize]),
            None => &[],
        }
    }

    pub(crate) fn disagrees(&self, sass: usize) -> bool {
        self.disagreeing.binary_search(&(sass as u32)).is_ok()
    }

    /// The PTX line of a SASS instruction.
    pub(crate) fn ptx_line(&self, sass: usize) -> Option<u64> {
        let (function, instruction) = self.resolve(self.links[sass]?);
        Some(function.line(instruction))
    }
}
