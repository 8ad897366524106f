use std::sync::Arc;

use crate::isa::{Arch, Language, Resources};

/// One compilation unit in an input.
#[derive(Debug, PartialEq, Eq)]
pub struct Module {
    /// The input's path as the user gave it, or `-`.
    pub file: Arc<str>,
    /// Tells equal function names in one file apart.
    pub name: Option<String>,
}

/// A function that has been found and not yet parsed.
#[derive(Clone, Debug)]
pub struct Entry {
    pub module: Arc<Module>,
    /// As the input spells it.
    pub name: Arc<str>,
    pub language: Language,
    pub arch: Option<Arch>,
    pub instructions: Option<u32>,
    pub resources: Resources,
    pub entry_address: Option<u64>,
    pub origin: Origin,
}

/// Where to get a function's text.
#[derive(Clone, Debug)]
pub enum Origin {}
