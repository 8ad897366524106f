//! What the aligner needs to know of a PTX instruction, beyond its results.

use smallvec::SmallVec;

use super::asynchronous::tensor_memory;
use super::machine::{memory, memory_address};
use super::sequences::{Sequence, upper_estimate};
use super::symbols::{frame, parameter_at};
use super::{Effect, Fingerprint, FingerprintMachine, branch_mark, field_mark, product_word};
use crate::align::kind::Kind;
use crate::isa::semantics::{self, Domain, Float, FloatMode, Machine, Pair, Written};
use crate::isa::{
    Class, Flag, FloatFormat, Function, Instruction, MathFunction, MbarrierOp, Op, Operand,
    OperandKind, Relation, Space, Special, tensor_map_fields,
};

type Ptx<'a> = semantics::Ptx<'a, FingerprintMachine<'a>>;

pub(super) fn effect<'a>(
    function: &'a Function,
    instruction: &'a Instruction,
    kind: Kind,
    machine: &'a FingerprintMachine<'a>,
) -> Effect {
    let (mut ptx, mut effect) = (Ptx::new(function, instruction, machine), Effect::default());
    let guard = instruction.guard.map(|guard| machine.register(guard.register, 0));
    let multiplies_halves = machine.symbols.multiplies_halves;
    let op = instruction.opcode.op;
    match kind {
        Kind::Load(_) | Kind::Constant | Kind::Store(_) => load_or_store(&mut ptx, &mut effect),
        Kind::MemoryBarrier => mbarrier(&mut ptx, &mut effect),
        Kind::AsyncCopy if op == Op::TensorCopy => tensor_copy(&ptx, &mut effect),
        Kind::Atomic | Kind::AsyncCopy => access(&mut ptx, kind, &mut effect, machine),
        Kind::Prefetch | Kind::Commit if !ptx.sources.is_empty() => effect.touch(ptx.source(0).low),
        Kind::TensorMemory => tensor_memory_access(&mut ptx, &mut effect),
        Kind::Tensor if op == Op::TensorMemoryMma => {
            effect.memory_product([1, 2, 0].map(|index| ptx.source(index).low));
        }
        Kind::Macro if op == Op::EditTensorMap => {
            for field in tensor_map_fields(function, instruction) {
                effect.touched.push(ptx.source(0).low + Fingerprint::of(field.offset));
                effect.parts.push(field_mark(field.mask));
            }
        }
        Kind::Macro => allocation(&ptx, &mut effect, machine),
        Kind::Bits if op == Op::CancelBlock => cancellation(&mut ptx, machine),
        Kind::Tensor => matrix_product(&mut ptx),
        Kind::Branch | Kind::Exit => effect.marks.extend(guard.map(branch_mark)),
        _ => {
            let mut sequence = Sequence { effect: &mut effect, multiplies_halves };
            match instruction.opcode.class {
                _ if kind == Kind::ClusterIndex => cluster_index(&mut ptx, &mut sequence, machine),
                _ if kind == Kind::Barrier && instruction.opcode.has(Flag::Cluster) => {
                    sequence.cluster_barrier();
                }
                Class::Integer => integer(&mut ptx, &mut sequence),
                Class::Fp16 | Class::Fp32 | Class::Fp64 | Class::SpecialFunction => {
                    float(&mut ptx, &mut sequence);
                }
                _ => ptx.execute(),
            }
        }
    }
    if let (Kind::Load(Space::Local) | Kind::Store(Space::Local), Some(address)) =
        (kind, effect.address)
    {
        let mut sequence = Sequence { effect: &mut effect, multiplies_halves };
        sequence.indexing(address - frame(), machine.symbols.local_size);
    }
    // From sm_90 the address of a shared variable is formed from the block's rank.
    let names_variable = |operand: &Operand| match operand.address() {
        Some(address) => address.base.is_none() && instruction.opcode.space == Some(Space::Shared),
        None => kind == Kind::Copy && operand.kind == OperandKind::Symbol,
    };
    if ptx.sources.first().is_some_and(names_variable) {
        effect.parts.extend(machine.symbols.rank_in(ptx.source(0).low));
    }
    // ptxas may branch around an instruction that cannot take a guard.
    if let (Kind::Atomic | Kind::Store(_), Some(guard)) = (kind, guard) {
        effect.parts.push(branch_mark(guard));
    }
    effect.results = ptx.outcome.results;
    effect
}

fn load_or_store(ptx: &mut Ptx, effect: &mut Effect) {
    ptx.execute();
    let Some(access) = ptx.outcome.accesses.first() else { return };
    let address = memory_address(access.space, access.address);
    if parameter_at(address).is_none() {
        effect.store(address, &access.stored);
    }
    // The exact semantics follow only two words of a 128-bit register.
    if let (128, [result]) = (ptx.result_type.bits(), ptx.results)
        && let Some(register) = result.register()
    {
        let upper =
            [2, 3].map(|word| Written { register, word, value: memory(address, word.into()) });
        ptx.outcome.results.extend(upper);
    }
}

/// An access that is known by its first address, and by what goes there.
fn access(ptx: &mut Ptx, kind: Kind, effect: &mut Effect, machine: &FingerprintMachine) {
    let address = ptx.source(0).low;
    effect.address = Some(address);
    effect.store(address, &[ptx.source(1).low]);
    if kind == Kind::Atomic {
        // ptxas may have the active lanes add up their operands, for one of them to send.
        effect.parts.push(machine.ballot(Fingerprint::TRUE));
        return ptx.set(0, address.hashed_pair("atomic"));
    }
    // A size that is all or nothing becomes a predicate.
    let is_empty = ptx.source(3).low.is_zero();
    if is_empty.constant().is_none() {
        effect.parts.extend([is_empty, !is_empty]);
    }
}

/// One elected lane keeps the books of tensor memory, in the reserved part of shared memory.
fn allocation(ptx: &Ptx, effect: &mut Effect, machine: &FingerprintMachine) {
    let rank = machine.special(Special::ClusterRank, "").low;
    let books = (0x40..0x60).step_by(4).map(|offset| rank.shl(24) + Fingerprint::of(offset));
    effect.parts.extend([rank, machine.elect()[1], !machine.elect()[1]]);
    if ptx.sources.is_empty() {
        // Giving up the right to allocate only sets the flag at their end.
        effect.parts.extend(books.clone().next());
        effect.touched.extend(books.rev().take(1));
    } else {
        effect.parts.extend(books.clone().take(3));
        effect.touched.extend(books);
    }
}

fn mbarrier(ptx: &mut Ptx, effect: &mut Effect) {
    let Op::Mbarrier(op) = ptx.opcode.op else { return };
    let phase = ptx.source(1).low.shl(31);
    let has_passed = effect.mbarrier(op, ptx.source(0).low, phase);
    if op == MbarrierOp::Wait {
        ptx.set_word(0, has_passed);
    }
    // The state holds the count twice, as what is missing to 2^20.
    let missing = Fingerprint::of(1 << 20) - ptx.source(1).low;
    if op == MbarrierOp::Init && missing.is_distinctive() {
        effect.parts.extend([missing, missing.shl(1), missing.shl(11)]);
    }
}

fn tensor_copy(ptx: &Ptx, effect: &mut Effect) {
    let addresses: SmallVec<[_; 3]> =
        ptx.sources.iter().filter(|it| it.address().is_some()).collect();
    let (shared, map) = match addresses[..] {
        [map, shared] if ptx.opcode.class == Class::GlobalStore => (shared, map),
        [shared, map, ..] => (shared, map),
        _ => return,
    };
    let coordinates = ptx.sources.iter().filter(|it| it.position == map.position).skip(1);
    let coordinates = coordinates.map(|coordinate| ptx.value(coordinate).low);
    effect.tensor_copy(ptx.value(shared).low, ptx.value(map).low, coordinates);
}

fn tensor_memory_access(ptx: &mut Ptx, effect: &mut Effect) {
    let address = ptx.source(0).low;
    effect.address = Some(address);
    for word in 0..ptx.results.len() {
        ptx.set_word(word, tensor_memory(address, word));
    }
}

/// The answer of cluster launch control has x, then y and z in halves, then a bit for "valid".
fn cancellation(ptx: &mut Ptx, machine: &FingerprintMachine) {
    let Some(answer) = ptx.sources.first().and_then(Operand::register) else { return };
    let [x, halves, flags] = [0, 1, 2].map(|word| machine.register(answer, word));
    if ptx.result_type.bits() == 1 {
        let bit = flags & Fingerprint::of(1);
        return ptx.set_word(0, bit.compare(Relation::NotEqual, false, Fingerprint::ZERO));
    }
    for (index, value) in [x, halves.extend(16, false), halves.shr(16)].into_iter().enumerate() {
        ptx.set_word(index, value);
    }
}

fn cluster_index(ptx: &mut Ptx, sequence: &mut Sequence, machine: &FingerprintMachine) {
    let special = ptx.sources.first().and_then(Operand::special);
    let Some(Special::ClusterIndex(axis) | Special::IndexInCluster(axis)) = special else { return };
    let block = machine.special(Special::BlockIndex(axis), "").low;
    let [cluster, within] = sequence.cluster_division(axis, block);
    ptx.set_word(0, if special == Some(Special::ClusterIndex(axis)) { cluster } else { within });
}

fn matrix_product(ptx: &mut Ptx) {
    let first_of = |position: u16| {
        let operand = ptx.sources.iter().find(|each| each.position == position);
        operand.map_or(Fingerprint::ZERO, |operand| ptx.value(operand).low)
    };
    let accumulator = match ptx.results.first() {
        Some(result) if ptx.opcode.op == Op::GroupMma => {
            // With `scale-d` false the accumulator is not read, and the SASS names `RZ`.
            if first_of(3) == Fingerprint::ZERO { Fingerprint::ZERO } else { ptx.value(result).low }
        }
        _ => first_of(3),
    };
    let matrices = [first_of(1), first_of(2), accumulator];
    let words = if ptx.result_type.bits() == 64 { 2 } else { 1 };
    for index in 0..ptx.results.len() {
        let [low, high] = [0, 1].map(|word| product_word(matrices, index * words + word));
        ptx.set(index, Pair::new(low, high));
    }
}

fn integer(ptx: &mut Ptx, sequence: &mut Sequence) {
    let (opcode, bits) = (ptx.opcode, ptx.source_type.bits());
    let operands = || (ptx.extended(0), ptx.extended(1));
    match opcode.op {
        Op::Divide | Op::Remainder => return division(ptx, sequence),
        Op::Multiply | Op::MultiplyAdd | Op::Multiply24 => {
            let ((a, b), addend) = (operands(), ptx.source(2));
            let (is_high, is_wide) = (opcode.has(Flag::High), opcode.has(Flag::Wide));
            match bits {
                64 if is_high => sequence.long_high_product(a, b),
                64 => sequence.long_product(a, b, addend),
                32 if is_high || is_wide => {
                    _ = sequence.high_product(a.low, b.low, Fingerprint::ZERO)
                }
                32 => _ = sequence.product(a.low, b.low, addend.low),
                _ => {}
            }
            if is_wide && opcode.op == Op::MultiplyAdd {
                let product = ptx.product();
                sequence.effect.marks.extend([product.low, product.high]);
            }
        }
        Op::Compare if bits == 64 => {
            let (a, b) = operands();
            let low = opcode.comparison.map(|each| a.low.compare(each.relation, false, b.low));
            if let Some(low) = low.filter(|low| low.constant().is_none()) {
                sequence.test(low);
            }
        }
        Op::Min | Op::Max if ptx.source_type.elements == 1 => {
            let (a, b) = operands();
            let wants_min =
                if opcode.op == Op::Min { Fingerprint::TRUE } else { Fingerprint::ZERO };
            let result = if bits == 64 {
                a.min_max(b, false, wants_min)
            } else {
                Pair::unsigned(a.low.min_max(b.low, false, wants_min))
            };
            sequence.min_max([a, b], result, bits == 64, opcode.op == Op::Min);
        }
        _ => {}
    }
    ptx.execute();
}

/// The true quotient of two random numbers is nearly always 0 or 1.
fn division(ptx: &mut Ptx, sequence: &mut Sequence) {
    let (a, b, wants_quotient) = (ptx.extended(0), ptx.extended(1), ptx.opcode.op == Op::Divide);
    if ptx.source_type.bits() == 32 && b.low.constant().is_none() {
        let signed = ptx.source_type.is_signed();
        return ptx.set_word(0, sequence.integer_division(a.low, b.low, signed, wants_quotient));
    }
    let quotient = Fingerprint::joined(a).mix(Fingerprint::joined(b)).hashed_pair("quotient");
    ptx.set(0, if wants_quotient { quotient } else { quotient.low.hashed_pair("remainder") });
}

fn float(ptx: &mut Ptx, sequence: &mut Sequence) {
    use MathFunction::{
        Reciprocal, ReciprocalHigh, ReciprocalRoot, ReciprocalRootHigh, SquareRoot,
    };
    let opcode = ptx.opcode;
    let format = ptx.source_type.float_format().unwrap_or(FloatFormat::F32);
    let is_approximate = opcode.has(Flag::Approximate) || opcode.has(Flag::FullRange);
    // These look at the upper word of a double alone, and give only that.
    let is_coarse = format == FloatFormat::F64 && is_approximate && opcode.has(Flag::Flushes);
    let coarse =
        |function| Pair::new(Fingerprint::ZERO, upper_estimate(ptx.source(0).high, function));
    let mode = FloatMode::plain(format);
    let bits = match opcode.op {
        Op::Function(Reciprocal) if is_coarse => coarse(ReciprocalHigh),
        Op::Function(ReciprocalRoot) if is_coarse => coarse(ReciprocalRootHigh),
        Op::Divide if !is_approximate => {
            sequence.division(ptx.source(0), ptx.source(1), format).to_bits(mode)
        }
        Op::Function(Reciprocal) if !is_approximate => {
            sequence.reciprocal(ptx.source(0), format).to_bits(mode)
        }
        Op::Function(SquareRoot) if !is_approximate => {
            sequence.root(ptx.source(0), format).to_bits(mode)
        }
        _ => {
            if is_approximate && format == FloatFormat::F32 {
                sequence.approximation(opcode, [0, 1].map(|index| ptx.source(index).low));
            }
            return ptx.execute();
        }
    };
    ptx.set(0, bits);
}

/// The words that ptxas may put in a constant bank for a PTX instruction's numbers: each as it
/// is and negated, and a float at both widths.
pub(crate) fn spelled_constants(
    function: &Function,
    instruction: &Instruction,
) -> SmallVec<[[Fingerprint; 2]; 4]> {
    let mut all = SmallVec::<[u64; 4]>::new();
    for operand in function.operands(instruction) {
        match operand.kind {
            OperandKind::Integer(value) => all.extend([value as u64, value.wrapping_neg() as u64]),
            OperandKind::Float(value) => {
                all.extend([value, -value].map(|value| u64::from((value as f32).to_bits())));
                all.extend([value, -value].map(f64::to_bits));
            }
            _ => {}
        }
    }
    all.into_iter().map(Pair::of).map(|pair| [pair.low, pair.high]).collect()
}
