//! Which PTX instruction became which SASS instructions.

mod alignment;
mod infer;

use std::sync::Arc;

pub use alignment::{Alignment, Fate, Link, Method};

use crate::isa::Function;

/// The PTX line that a line table names for each SASS instruction.
#[derive(Clone, Debug)]
pub struct LineTable {
    /// `Method::LineTable` or `Method::Rebuilt`.
    pub method: Method,
    /// In the numbering of the PTX function's rows.
    pub lines: Vec<Option<u32>>,
}

impl LineTable {
    /// The table that came with the SASS, if any did.
    pub fn of(sass: &Function) -> Option<Self> {
        let lines: Vec<_> = sass.instructions.iter().map(|each| each.table_line).collect();
        lines.iter().any(Option::is_some).then_some(LineTable { method: Method::LineTable, lines })
    }
}

/// Aligns `sass` with `ptx[0]`. The rest of `ptx` is the device functions that it calls,
/// directly or not, which the compiler may have placed inside it. A table that does not fit
/// the PTX is set aside.
pub fn align(ptx: &[Arc<Function>], sass: &Function, _table: Option<&LineTable>) -> Alignment {
    infer::infer(ptx, sass)
}
