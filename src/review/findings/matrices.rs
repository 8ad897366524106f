//! Matrix products that this chip has no instruction for.

use std::sync::Arc;

use super::slow_paths::helper_calls;
use super::{Finding, Kind, Subject};
use crate::align::Fate;
use crate::isa::help::idioms::{Helper, RareMatrix, unpacks_fp8};
use crate::isa::{Class, Function, Instruction, Via};

/// An emulation is built on another tensor instruction, or is a subroutine.
pub fn may_be_part(instruction: &Instruction) -> bool {
    matches!(instruction.opcode.class, Class::Tensor | Class::Call)
}

/// Each `mma` whose own instruction the SASS lacks: its function, its index there, and its kind.
pub fn emulated(sass: &Function, ptx: &[Arc<Function>]) -> Vec<(usize, usize, RareMatrix)> {
    let all = ptx.iter().enumerate().flat_map(|(place, function)| {
        let instructions = function.instructions.iter().enumerate();
        instructions.filter_map(move |(index, each)| {
            Some((place, index, RareMatrix::of_ptx(function, each)?))
        })
    });
    let mut all: Vec<_> = all.collect();
    for kind in RareMatrix::ALL {
        if all.iter().any(|each| each.2 == kind) && kind.is_native_in(sass) {
            all.retain(|each| each.2 != kind);
        }
    }
    all
}

fn explanation(kind: RareMatrix) -> &'static str {
    match kind {
        RareMatrix::Fp8 => {
            "FP8 mma is emulated here: both operands are converted to FP16, which takes two products for one"
        }
        RareMatrix::Int4 => "4-bit mma is emulated here: the operands are unpacked to 8 bits first",
        RareMatrix::Bits => "1-bit mma is emulated here: the operands are unpacked first",
        RareMatrix::M8n8k4 => "mma.m8n8k4 is emulated here, and does not run on the tensor cores",
    }
}

pub fn find(subject: &Subject) -> Vec<Finding> {
    let Some(alignment) = subject.alignment else { return from_sass(subject) };
    let sass = subject.sass;
    let emulated = emulated(sass, &alignment.ptx);
    let finding = |&(function, index, kind): &(usize, usize, RareMatrix)| {
        let Fate::Became(parts) = &alignment.fates[function][index] else { return None };
        let mut parts = parts.iter().map(|part| *part as usize);
        let first = parts.clone().next()?;
        let main = parts.find(|part| may_be_part(&sass.instructions[*part])).unwrap_or(first);
        Some(subject.finding(Kind::EmulatedMma, main, explanation(kind)))
    };
    let found: Vec<_> = emulated.iter().filter_map(finding).collect();
    if found.is_empty() && !emulated.is_empty() { from_sass(subject) } else { found }
}

/// What shows without PTX: FP16 products of two unpacked FP8 operands, and calls of the
/// compiler's routines.
fn from_sass(subject: &Subject) -> Vec<Finding> {
    let sass = subject.sass;
    let calls =
        helper_calls(subject).into_iter().filter(|(_, helper)| *helper == Helper::NarrowMatrix);
    let message = "an mma that this chip lacks is emulated by a subroutine";
    let mut found: Vec<_> =
        calls.map(|(index, _)| subject.finding(Kind::EmulatedMma, index, message)).collect();
    let unpacks =
        |each: &Instruction| each.opcode.class == Class::Convert && unpacks_fp8(sass, each);
    if !sass.instructions.iter().any(unpacks) {
        return found;
    }
    let is_unpacked = |index: usize, operand: u16| {
        let makers = subject.trace().producers(index, |read| read.via == Via::Operand(operand));
        !makers.is_empty() && makers.iter().all(|maker| unpacks(&sass.instructions[*maker]))
    };
    for (index, instruction) in subject.instructions() {
        if instruction.opcode.class == Class::Tensor
            && is_unpacked(index, 1)
            && is_unpacked(index, 2)
        {
            found.push(subject.finding(Kind::EmulatedMma, index, explanation(RareMatrix::Fp8)));
        }
    }
    found
}
