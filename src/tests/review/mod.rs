//! Help, tracing, spills and overlays, below the commands that print them.

mod bounds;
mod excerpts;
mod nvidia;
mod occupancy;
mod overlay;
mod reading;
mod regions;

use std::sync::Arc;

use super::files::{TWINS, sample as read};
use super::functions;
use crate::isa::Function;

/// A function from statements that end in semicolons.
fn sass(arch: &str, code: &str) -> Arc<Function> {
    let statements = code.split_terminator(';').enumerate();
    let lines =
        statements.map(|(index, text)| format!("/*{:04x}*/ {} ;\n", 16 * index, text.trim()));
    functions(&format!("code for {arch}\nFunction : f\n{}", String::from_iter(lines))).remove(0)
}
