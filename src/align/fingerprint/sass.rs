//! What the aligner needs to know of a SASS instruction, beyond its results.

use super::asynchronous::tensor_memory;
use super::float::Residue;
use super::sequences::{needs_slow_path, upper_estimate};
use super::symbols::frame;
use super::{Effect, Fingerprint, FingerprintMachine, branch_mark, field_mark, product_word};
use crate::align::kind::Kind;
use crate::isa::semantics::{self, Domain, Float, FloatMode, Pair};
use crate::isa::{
    Class, Flag, FloatFormat, Function, Instruction, MathFunction, Op, Operand, moves_stack_pointer,
};

type Sass<'a> = semantics::Sass<'a, FingerprintMachine<'a>>;

pub(super) fn effect<'a>(
    function: &'a Function,
    instruction: &'a Instruction,
    kind: Kind,
    machine: &'a FingerprintMachine<'a>,
) -> Effect {
    let (mut sass, mut effect) = (Sass::new(function, instruction, machine), Effect::default());
    match (kind, instruction.opcode.op) {
        (Kind::Nop, _) => {}
        (Kind::Load(_) | Kind::Store(_), _) => load_or_store(&mut sass, &mut effect),
        (_, Op::Mbarrier(op)) => {
            let has_passed = effect.mbarrier(op, sass.source(0), sass.source(1));
            sass.set_predicate(0, has_passed);
        }
        (_, Op::TensorCopy) => tensor_copy(&sass, &mut effect),
        (Kind::Atomic | Kind::AsyncCopy, _) => access(&mut sass, kind, &mut effect),
        (Kind::Prefetch | Kind::Commit, _) if !sass.sources.is_empty() => {
            effect.touch(sass.source(0));
        }
        (Kind::TensorMemory, _) => {
            let address = sass.source(0);
            effect.address = Some(address);
            for (word, register) in sass.result_registers().into_iter().enumerate() {
                sass.write(register, tensor_memory(address, word));
            }
        }
        (_, Op::TensorMemoryMma) => {
            effect.memory_product([0, 1, 2].map(|index| descriptor_or_address(&sass, index)));
        }
        // It stands for a copy of a predicate into a uniform one.
        (Kind::Copy, Op::Vote) => sass.set_predicate(0, sass.condition(0).unwrap_or_default()),
        (Kind::FloatMinMax, Op::Compare) => start_min_max(&mut sass, &mut effect),
        (Kind::FloatMinMax, Op::Select | Op::TruthTable | Op::Logic) => {
            complete_min_max(&mut sass, function, instruction);
        }
        (Kind::Tensor, _) => matrix_product(&mut sass),
        (Kind::Branch | Kind::Exit | Kind::Call, _) => {
            effect.marks.extend(branch_condition(&sass, instruction).map(branch_mark));
        }
        // Making room on the stack gives the frame that PTX's local variables are in.
        (_, Op::Add) if moves_stack_pointer(function, instruction) && sass.source(0) == frame() => {
            sass.set(frame());
        }
        (_, Op::CheckDivision) => {
            let [dividend, divisor] =
                [0, 1].map(|index| sass.float_source(index, sass.format(), 0));
            sass.set_predicate(0, needs_slow_path(dividend, divisor));
        }
        (
            _,
            Op::Function(
                function @ (MathFunction::ReciprocalHigh | MathFunction::ReciprocalRootHigh),
            ),
        ) => {
            sass.set(upper_estimate(upper_word(&sass), function));
        }
        _ => {
            sass.execute();
            effect.marks.extend(mark_on_the_way(&sass));
        }
    }
    effect.results = sass.outcome.results;
    effect
}

/// What identifies an instruction however ptxas has merged its neighbours into it.
fn mark_on_the_way(sass: &Sass) -> Option<Fingerprint> {
    match sass.opcode.op {
        Op::Compare if sass.condition(0)?.constant().is_none() => sass.comparison(),
        // These two tables take some bits from one operand and the rest from another.
        Op::TruthTable if sass.opcode.class == Class::Integer => {
            let mask = match sass.sources.get(3)?.integer()? {
                0xb8 => sass.source(1),
                0xd8 => sass.source(2),
                _ => return None,
            };
            mask.constant().map(field_mark)
        }
        Op::Add | Op::Multiply | Op::MultiplyAdd
            if sass.opcode.has(Flag::Saturates) && sass.opcode.class.is_float() =>
        {
            Some(sass.arithmetic(0)?.to_bits(FloatMode::plain(sass.format())).low)
        }
        _ => None,
    }
}

/// From sm_70 on, a comparison steers a selection for each word of a double's minimum or maximum,
/// and a correction for NaN. Its predicates stand for the result, and so carry it to those.
fn start_min_max(sass: &mut Sass, effect: &mut Effect) {
    let [a, b] = [0, 1].map(|index| sass.float_source(index, sass.format(), 0));
    let wants_min = if sass.opcode.has(Flag::Min) { Fingerprint::TRUE } else { Fingerprint::ZERO };
    let result = a.min_max(b, wants_min);
    effect.marks.push(result.to_bits(FloatMode::plain(sass.format())).low);
    for predicate in [0, 1] {
        sass.set_predicate(predicate, result.fingerprint());
    }
}

/// `SEL` gives the lower word. `FSEL` and the correction give the upper one.
fn complete_min_max(sass: &mut Sass, function: &Function, instruction: &Instruction) {
    let steering = match instruction.opcode.op {
        Op::Select => function.operands(instruction).last().and_then(Operand::register),
        _ => instruction.guard.map(|guard| guard.register),
    };
    let Some(steering) = steering else { return };
    let bits = Residue::of(sass.read(steering)).to_bits(FloatMode::plain(FloatFormat::F64));
    let is_lower = sass.opcode.op == Op::Select && !sass.opcode.has_format(FloatFormat::F32);
    sass.set(if is_lower { bits.low } else { bits.high });
}

fn load_or_store(sass: &mut Sass, effect: &mut Effect) {
    sass.execute();
    if let Some(access) = sass.outcome.accesses.first() {
        effect.store(access.address.low, &access.stored);
        // Stores that were merged take the place of the last.
        effect.marks.reverse();
    }
}

/// An access that is known by its first address, and by what goes there.
fn access(sass: &mut Sass, kind: Kind, effect: &mut Effect) {
    let address = sass.source(0);
    effect.address = Some(address);
    let data = sass.sources.get(1).map_or(Fingerprint::ZERO, |data| sass.word(data, 0));
    effect.store(address, &[data]);
    if kind == Kind::Atomic {
        sass.set_pair(address.hashed_pair("atomic"));
    }
}

/// The first operand is a block of uniform registers: the shared address, for a load the
/// mbarrier's, and the coordinates.
fn tensor_copy(sass: &Sass, effect: &mut Effect) {
    let Some(address) = sass.sources.first().and_then(|first| first.address()) else { return };
    let Some(block) = address.uniform.or(address.base) else { return };
    let first = if sass.opcode.class == Class::GlobalStore { 1 } else { 2 };
    let coordinates = (first..first + 5).map(|index| sass.read(block.plus(index)));
    effect.tensor_copy(sass.source(0), sass.source(1), coordinates);
}

fn descriptor_or_address(sass: &Sass, index: usize) -> Fingerprint {
    match sass.sources.get(index).and_then(|operand| operand.address()?.descriptor) {
        Some(descriptor) => sass.read(descriptor),
        None => sass.source(index),
    }
}

fn matrix_product(sass: &mut Sass) {
    let descriptor = |index: usize| sass.sources.get(index)?.address()?.descriptor;
    // One operand holds the descriptors of both A and B.
    let matrices = match (descriptor(0), descriptor(1)) {
        (Some(both), _) => [sass.read(both), sass.read(both.plus(2)), sass.source(1)],
        (None, Some(both)) => [sass.source(0), sass.read(both.plus(2)), sass.source(2)],
        (None, None) => [0, 1, 2].map(|index| sass.source(index)),
    };
    for (word, register) in sass.result_registers().into_iter().enumerate() {
        sass.write(register, product_word(matrices, word));
    }
}

fn branch_condition(sass: &Sass, instruction: &Instruction) -> Option<Fingerprint> {
    let Some(guard) = instruction.guard else { return sass.condition(0) };
    let holds = if guard.negated { !sass.read(guard.register) } else { sass.read(guard.register) };
    Some(holds & sass.condition(0).unwrap_or(Fingerprint::TRUE))
}

/// The operand of a function that looks at the upper word of a double alone.
fn upper_word(sass: &Sass) -> Fingerprint {
    let Some(source) = sass.sources.first() else { return Fingerprint::ZERO };
    match sass.number(source) {
        Some(value) => Pair::of(value.to_bits()).high,
        None => sass.word(source, 0) ^ Fingerprint::of(u32::from(source.negated) << 31),
    }
}
