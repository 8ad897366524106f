//! What costs time in a SASS function and does not show in its source.
//!
//! A kind of finding is one file that has a `Definition`, and one entry in `KINDS`.

mod arrays;
mod atomics;
mod bank_conflicts;
mod doubles;
mod generic_accesses;
mod groups;
mod kind;
mod matrices;
mod narrow_accesses;
mod remarks;
mod serialized;
mod slow_paths;
mod spills;
mod uncoalesced;
mod vectors;

use std::sync::Arc;

pub(crate) use groups::Repeats;
pub(crate) use kind::{Kind, Needs};

use self::kind::Definition;
use super::memory::Memory;
use super::{Amount, Review};
use crate::align::{Alignment, Link};
use crate::catalog::EntryId;
use crate::isa::{Function, SourceLocation};
use crate::toolchain::Remark;

/// Within one depth of loops, findings are listed in this order.
static KINDS: &[&Definition] = &[
    &serialized::DEFINITION,
    &remarks::DEFINITION,
    &spills::DEFINITION,
    &arrays::DEFINITION,
    &bank_conflicts::DEFINITION,
    &uncoalesced::DEFINITION,
    &matrices::DEFINITION,
    &atomics::DEFINITION,
    &doubles::DEFINITION,
    &slow_paths::DEFINITION,
    &vectors::DEFINITION,
    &narrow_accesses::DEFINITION,
    &generic_accesses::DEFINITION,
];

/// What the search for one kind makes of one function's own code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    /// The index of each SASS instruction that has it, with a message.
    pub places: Vec<(usize, String)>,
    /// Why there may be more.
    pub doubt: Option<&'static str>,
}

impl Found {
    fn add(&mut self, instruction: usize, message: impl Into<String>) {
        self.places.push((instruction, message.into()));
    }
}

/// What a search works on.
struct Subject<'a> {
    sass: &'a Function,
    review: &'a Review,
    /// Only for a kind that needs PTX, and only with PTX that is the source of the SASS.
    alignment: Option<&'a Alignment>,
    beside: Beside<'a>,
}

/// What is known of a function from outside its SASS.
#[derive(Clone, Copy, Default)]
pub(crate) struct Beside<'a> {
    /// The PTX that it is paired with, and the functions which that calls.
    pub ptx: &'a [Arc<Function>],
    /// What the compiler said of its whole input.
    pub remarks: &'a [Remark],
    /// Only for a kind that needs the launch.
    pub memory: Option<&'a Memory>,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub kind: Kind,
    /// Index of the SASS instruction or, for a finding in a callee, of the call that leads there.
    pub instruction: usize,
    pub callee: Option<InCallee>,
    pub link: Option<Link>,
    pub ptx_line: Option<u64>,
    /// The loops around the calls that lead to it count too.
    pub loop_depth: u32,
    /// In a profile, the instruction's share of the launch's samples.
    pub percent: Option<f64>,
    /// The index of the innermost loop around it, in its own function.
    pub in_loop: Option<usize>,
    /// The most telling line of its inline chain.
    pub source: Option<SourceLocation>,
    /// Its whole chain, with the best line for an annotation first.
    pub lines: Vec<SourceLocation>,
    pub message: String,
}

/// Where a finding is, in a function that is called directly or not.
#[derive(Clone, Debug)]
pub(crate) struct InCallee {
    pub entry: EntryId,
    pub name: Arc<str>,
    pub instruction: usize,
    pub offset: Option<u32>,
}

/// A kind of which there may be more than was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unchecked {
    pub kind: Kind,
    pub reason: String,
}

/// The findings of a function and of all that it calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// The deepest loop first; within a depth by kind, and reloads before the stores that they read.
    pub all: Vec<Finding>,
    /// At most one for each kind.
    pub unchecked: Vec<Unchecked>,
    /// The accesses of the function itself, if a kind needed them.
    pub memory: Option<Arc<Memory>>,
}

impl Findings {
    pub(crate) fn total(&self) -> Amount {
        let count = self.all.len() as u32;
        if self.unchecked.is_empty() { Amount::Stated(count) } else { Amount::AtLeast(count) }
    }

    pub(crate) fn count(&self, kind: Kind) -> usize {
        self.all.iter().filter(|finding| finding.kind == kind).count()
    }

    /// Why there may be more of a kind.
    pub(crate) fn doubt(&self, kind: Kind) -> Option<&str> {
        self.unchecked.iter().find(|each| each.kind == kind).map(|each| each.reason.as_str())
    }

    /// One clause for each reason, such as `spill, stack: it calls a function through a pointer`.
    /// `others` names more that was not checked, each with its reason.
    pub(crate) fn doubts<'a>(&'a self, others: Vec<(&'a str, &'a str)>) -> Vec<String> {
        let is_all_alike = self.unchecked.len() == KINDS.len()
            && self.unchecked.iter().all(|each| each.reason == self.unchecked[0].reason);
        let mut doubts = others;
        if is_all_alike {
            doubts.push(("findings", &self.unchecked[0].reason));
        } else {
            doubts.extend(self.unchecked.iter().map(|each| (each.kind.name(), &*each.reason)));
        }
        let mut groups = Vec::<(&str, Vec<&str>)>::new();
        for (name, reason) in doubts {
            match groups.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, names)) => names.push(name),
                None => groups.push((reason, vec![name])),
            }
        }
        groups.iter().map(|(reason, names)| format!("{}: {reason}", names.join(", "))).collect()
    }
}

/// PTX for a later architecture, or of another build, says nothing about this SASS.
pub(crate) fn is_source(alignment: &Alignment, sass: &Function) -> bool {
    let targets = alignment.ptx[0].arch.zip(sass.arch);
    !alignment.mismatch && targets.is_none_or(|(ptx, sass)| !ptx.is_newer_than(sass))
}
