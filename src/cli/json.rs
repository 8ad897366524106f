//! The parts of JSON rows that several commands print.

use std::io::{self, Write};

use serde::Serialize;

use crate::catalog::Entry;
use crate::isa::Arch;

/// Writes one object and a line break.
pub fn write_line(out: &mut impl Write, row: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, row)?;
    out.write_all(b"\n")
}

/// The fields that say which function a row is about; flatten it into the row.
#[derive(Clone, Copy, Serialize)]
pub struct Place<'a> {
    pub file: &'a str,
    pub module: Option<&'a str>,
    pub function: &'a str,
    pub arch: Option<Arch>,
}

impl<'a> Place<'a> {
    pub fn of(entry: &'a Entry) -> Self {
        let (file, module) = (&*entry.module.file, entry.module.name.as_deref());
        Place { file, module, function: &entry.name, arch: entry.arch }
    }
}
