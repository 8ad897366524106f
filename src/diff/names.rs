//! Names, less what differs from one build to the next.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::isa::{Function, RowKind};

/// A name without the hashes that nvcc gives anonymous namespaces and static functions.
pub fn without_hashes(name: &str) -> Cow<'_, str> {
    static HASHED: LazyLock<Regex> = LazyLock::new(|| {
        let scope = r"[0-9]*(?<scope>_GLOBAL__N__|_INTERNAL_|__nv_static_[0-9]+__)[0-9a-f]{8}_";
        let file = r"(?<file>[0-9]+_[A-Za-z0-9_]+?_)(?:[0-9a-f]{8})";
        Regex::new(&format!("{scope}{file}")).expect("a valid pattern")
    });
    match name.len() {
        ..24 => Cow::Borrowed(name),
        _ => HASHED.replace_all(name, "${scope}${file}"),
    }
}

/// What a name means inside one function.
#[derive(Clone, Copy)]
pub enum Local {
    /// The instruction that a label, or the function's own name, stands for.
    Code(u32),
    Parameter(u32),
    Variable(u32),
}

pub struct Locals<'f>(FxHashMap<&'f str, Local>);

impl<'f> Locals<'f> {
    pub fn of(function: &'f Function) -> Self {
        let mut names = FxHashMap::from_iter([(&*function.name, Local::Code(0))]);
        let mut next = 0;
        for row in &function.rows {
            match row.kind {
                RowKind::Instruction(index) => next = index + 1,
                RowKind::Label => drop(names.insert(function.str(row.span), Local::Code(next))),
                _ => {}
            }
        }
        for (variable, place) in function.variables.iter().zip(0..) {
            names.entry(function.str(variable.name)).or_insert(Local::Variable(place));
        }
        for (parameter, place) in function.parameters.iter().zip(0..) {
            names.insert(&parameter.name, Local::Parameter(place));
        }
        Locals(names)
    }

    /// Writes what stays of a name when locals are renamed. For code, returns the instruction.
    pub fn write(&self, name: &str, out: &mut Vec<u8>) -> Option<u32> {
        let (mark, place) = match self.0.get(name) {
            Some(Local::Code(index)) => return Some(*index),
            Some(Local::Parameter(place)) => (b'#', place),
            Some(Local::Variable(place)) => (b'&', place),
            None => {
                out.extend(without_hashes(name).bytes());
                return None;
            }
        };
        out.push(mark);
        out.extend(place.to_le_bytes());
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_go_and_the_file_and_function_stay() {
        let name = |first: &str, second: &str, function: &str| {
            without_hashes(&format!("_ZN37_GLOBAL__N__{first}_4_k_cu_{second}{function}EPf"))
                .into_owned()
        };
        assert_eq!(name("0badf00d", "12345678", "4fill"), name("deadbeef", "abcdef01", "4fill"));
        assert_ne!(name("0badf00d", "12345678", "4fill"), name("0badf00d", "12345678", "4fold"));
    }
}
