//! What changed between two builds of a function.
//!
//! `body` drops what does not count, `proof` shows that two bodies compute the same, `reach`
//! compares the data that they refer to, and `judge` turns that into a verdict. `rows` lines the
//! two up for people; no verdict depends on it.

mod body;
mod correspondence;
mod declarations;
mod harm;
mod judge;
mod module;
mod names;
mod note;
mod pairing;
mod paths;
mod proof;
mod ptx_module;
mod reach;
mod references;
mod register_at;
mod rows;
mod stated;
mod statement_reader;
mod steps;
mod summary;
mod verdict;

pub(crate) use harm::Harm;
pub(crate) use judge::{Judgement, judge};
pub(crate) use module::Module;
pub(crate) use names::{code_identity, is_provided_by_driver, symbol_identity};
pub(crate) use note::{Aspect, Note};
pub(crate) use pairing::{Likeness, Match, Pairing};
pub(crate) use reach::compare_variable;
pub(crate) use rows::{Change, DiffRow, DiffRows};
pub(crate) use stated::compare_stated;
pub(crate) use summary::{Figure, Profile, Summary};
pub(crate) use verdict::Verdict;

/// The index of the old build in every `[T; 2]` here.
pub(crate) const OLD: usize = 0;
pub(crate) const NEW: usize = 1;
