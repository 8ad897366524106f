//! SASS listings: one line grammar for every dialect.

use crate::isa::{Arch, Function};

/// Parses the listing of one function, whose text starts on `first_line`.
pub fn parse(text: String, _first_line: u64, arch: Option<Arch>) -> Function {
    Function { text, arch, ..Function::default() }
}
