//! Atomic operations that are done by trying until no other thread got in between.

use super::{Finding, Kind, Subject};
use crate::isa::help::idioms::Attempt;
use crate::isa::{Class, OperandKind, Register, Via};

/// How many moves and bit operations may lie between a value and its use as the expected one.
const STEPS: usize = 4;

pub fn find(subject: &Subject) -> Vec<Finding> {
    let finding = |(index, instruction)| {
        let attempt = Attempt::of(subject.sass, instruction)?;
        let around = subject.flow.loops.around(subject.flow.cfg.block_of(index)).next()?;
        let message = match attempt {
            Attempt::Emulation => {
                "the hardware lacks this atomic on shared memory, so a loop retries it, once for \
                 each thread that wants the same address"
            }
            Attempt::CompareAndSwap(expected) if retries(subject, index, expected, around) => {
                "an atomic update done as a compare-and-swap loop, which repeats whenever another \
                 thread gets there first"
            }
            Attempt::CompareAndSwap(_) => return None,
        };
        Some(subject.finding(Kind::CasLoop, index, message))
    };
    subject.instructions().filter_map(finding).collect()
}

/// Whether each attempt expects what the last one saw. A lock or a probe of a hash table expects
/// a constant.
fn retries(subject: &Subject, index: usize, expected: Register, around: usize) -> bool {
    let Subject { sass, flow, .. } = subject;
    let trace = subject.trace();
    let is_inside =
        |other: usize| flow.loops.around(flow.cfg.block_of(other)).any(|each| each == around);
    let operands = sass.operands(&sass.instructions[index]);
    let is_address = |via| matches!(via, Via::Operand(place) if matches!(operands[usize::from(place)].kind, OperandKind::Memory(_)));
    let stays = !trace.producers(index, |read| is_address(read.via)).into_iter().any(is_inside);
    let mut makers = trace.producers(index, |read| read.register == expected);
    for _ in 0..STEPS {
        makers.retain(|maker| is_inside(*maker));
        let class = |maker: &usize| sass.instructions[*maker].opcode.class;
        let loads = |maker: &usize| class(maker).is_load() && class(maker) != Class::ConstantLoad;
        if makers.contains(&index) || stays && makers.iter().any(loads) {
            return true;
        }
        let passing =
            makers.iter().filter(|maker| matches!(class(maker), Class::Move | Class::Integer));
        let earlier =
            passing.flat_map(|maker| trace.producers(*maker, |read| !read.register.is_predicate()));
        makers = earlier.take(64).collect();
    }
    false
}
