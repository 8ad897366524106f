//! Which PTX instruction became which SASS instructions.

mod alignment;
mod infer;
mod table;

use std::sync::Arc;

pub use alignment::{Alignment, Fate, Link, Method};
use table::Comparison;
pub use table::LineTable;

use crate::isa::Function;

/// Aligns `sass` with `ptx[0]`. The rest of `ptx` is the device functions that it calls,
/// directly or not, which the compiler may have placed inside it. A table that does not fit
/// the PTX is set aside.
pub fn align(ptx: &[Arc<Function>], sass: &Function, table: Option<&LineTable>) -> Alignment {
    let inference = infer::infer(ptx, sass);
    let count = sass.instructions.len();
    let compared = table.map(|table| (table, Comparison::new(ptx, sass, table, &inference)));
    let (method, links, mut compiler_lines) = match compared.filter(|(_, compared)| compared.fits())
    {
        Some((table, compared)) => (
            table.method,
            (0..count).map(|index| compared.link(index)).collect(),
            table.lines.clone(),
        ),
        None => (Method::Inferred, inference.links, Vec::new()),
    };
    compiler_lines.resize(count, None);
    let is_inferred = method == Method::Inferred;
    Alignment {
        ptx: ptx.to_vec(),
        fates: with_own_sass(inference.fates, &links),
        links,
        compiler_lines,
        method,
        stale_table: is_inferred && table.is_some(),
        mismatch: is_inferred && inference.mismatch,
    }
}

fn with_own_sass(mut fates: Vec<Vec<Fate>>, links: &[Option<Link>]) -> Vec<Vec<Fate>> {
    for (index, link) in (0..).zip(links) {
        let Some(link) = link else { continue };
        match &mut fates[link.function as usize][link.instruction as usize] {
            Fate::Became(sass) => sass.push(index),
            fate => *fate = Fate::Became(vec![index]),
        }
    }
    fates
}
