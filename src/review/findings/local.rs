//! Local memory: spills, and arrays that could not stay in registers.

use super::{Finding, Kind, Subject};
use crate::isa::help::idioms::tests_for_huge_angle;
use crate::isa::{Class, Instruction, Transfer};
use crate::review::spills::takes_frame_address;
use crate::review::{Mention, mentions};

pub fn find(subject: &Subject) -> Vec<Finding> {
    let sass = subject.sass;
    let is_local =
        |each: &Instruction| matches!(each.opcode.class, Class::LocalLoad | Class::LocalStore);
    if !sass.instructions.iter().any(is_local) {
        return Vec::new();
    }
    let has_arrays = takes_frame_address(sass);
    let has_calls = sass
        .instructions
        .iter()
        .any(|each| each.opcode.class == Class::Call || each.opcode.transfer == Transfer::Indirect);
    let reads_back = subject.instructions().any(|(index, each)| {
        each.opcode.class == Class::LocalLoad && !subject.spills.contains(index)
    });
    // Arguments travel on the stack when there are many, and always for `printf`.
    let has_only_arguments =
        has_calls && !reads_back || !has_arrays && (has_calls || sass.is_kernel == Some(false));
    let hint = if sass.instructions.iter().any(|each| tests_for_huge_angle(sass, each)) {
        " (sinf, cosf and tanf can bring one along)"
    } else {
        ""
    };
    let finding = |(index, instruction): (usize, &Instruction)| {
        let is_store = instruction.opcode.class == Class::LocalStore;
        if let Some(bytes) = subject.spills.bytes(index) {
            let named = mentions(sass, index);
            let is_data = |each: &&Mention| match is_store {
                true => {
                    each.span.start
                        == sass.operands(instruction).last().map_or(0, |last| last.span.start)
                }
                false => each.access.is_write,
            };
            let what = named.iter().find(is_data).map_or("a zero".into(), |each| each.name(sass));
            let (verb, way) = if is_store { ("spills", "to") } else { ("reloads", "from") };
            let why = if sass.is_kernel == Some(false) {
                "registers ran short, or are saved for the caller"
            } else {
                "there are too few registers to keep it"
            };
            let message = format!("{verb} {what} {way} stack offset {:#x}: {why}", bytes.start);
            return Some(subject.finding(Kind::Spill, index, message));
        }

        let verb = if is_store { "writes" } else { "reads" };
        let message = format!(
            "{verb} an array or struct that lives in local memory, as it is indexed \
             at run time or its address is taken{hint}"
        );
        // Only the driver's own code, which saves state there, names a fixed local address.
        let is_fixed = sass
            .addresses(instruction)
            .any(|at| at.base.is_none_or(|base| base.is_fixed()) && at.uniform.is_none());
        (!has_only_arguments && !is_fixed)
            .then(|| subject.finding(Kind::LocalArray, index, message))
    };
    subject.instructions().filter(|(_, each)| is_local(each)).filter_map(finding).collect()
}
