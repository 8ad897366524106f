//! PTX: a lexer, a scan for functions, and a tolerant parser.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::isa::{Arch, Function};

/// What a module's functions need from the text outside them.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub version: Option<String>,
    pub target: Option<Arch>,
    /// The paths that `.file` gives, by number.
    pub files: BTreeMap<u32, Arc<str>>,
}

/// A function with a body.
#[derive(Clone, Debug)]
pub struct Outline {
    pub name: String,
    pub is_kernel: bool,
    /// From its linkage directive to its closing brace, in the scanned bytes.
    pub bytes: Range<usize>,
    /// Line breaks before `bytes.start`.
    pub lines_before: u64,
    pub instructions: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub header: Header,
    pub functions: Vec<Outline>,
}

/// Finds the functions of one module. Text around the module is passed over.
pub fn scan(_text: &[u8]) -> Module {
    Module::default()
}

/// Parses one function, whose text starts on `first_line`.
pub fn parse(text: String, _first_line: u64, _header: &Header) -> Function {
    Function { text, ..Function::default() }
}
