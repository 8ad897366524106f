//! What changed between two builds of a function.
//!
//! `body` drops what does not count, `proof` shows that two bodies compute the same, and `judge`
//! turns that into a verdict. `rows` lines the two up for people; no verdict depends on it.

mod body;
mod constants;
mod declarations;
mod held;
mod judge;
mod lining;
mod names;
mod pairing;
mod paths;
mod proof;
mod rows;
mod steps;
mod summary;
mod verdict;

pub use constants::{Banks, are_equal, differing_constant};
pub use judge::{Judgement, judge};
pub use pairing::{Likeness, Match, Pairing};
pub use rows::{Change, Row, Rows};
pub use summary::{Figure, Profile, Summary};
pub use verdict::{Note, Verdict};

/// The index of the old build in every `[T; 2]` here.
pub const OLD: usize = 0;
pub const NEW: usize = 1;
