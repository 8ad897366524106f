//! Kinds of work that both languages have, and which can come from which.

use crate::isa::{
    Class, Flag, FloatFormat, Function, Generation, Instruction, Language, MathFunction, Op,
    Operand, Space, Special, Transfer,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Copy,
    Special,
    /// A read of `%cluster_ctaid` or `%clusterid`, which is a division.
    ClusterIndex,
    /// A read of a parameter or other constant memory.
    Constant,
    Add,
    Multiply,
    Shift,
    Logic,
    /// Fields, permutations and counts of bits.
    Bits,
    MinMax,
    Select,
    Compare,
    PredicateLogic,
    FloatAdd,
    FloatMultiply,
    FloatFused,
    FloatMinMax,
    FloatCompare,
    Convert,
    /// What the special-function unit approximates.
    Function(MathFunction),
    /// Division, remainder, and the exact square root and reciprocal: long sequences.
    Divide,
    Load(Space),
    Store(Space),
    Atomic,
    AsyncCopy,
    Prefetch,
    Texture,
    Tensor,
    TensorMemory,
    /// `tcgen05.alloc`, `tensormap.replace` and their kin, which have accesses of their own.
    Macro,
    Shuffle(ShuffleMode),
    Vote,
    Elect,
    Barrier,
    MemoryBarrier,
    Fence,
    Commit,
    Wait,
    Sleep,
    Branch,
    Exit,
    Call,
    Reconverge,
    Nop,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ShuffleMode {
    Index,
    Up,
    Down,
    Butterfly,
}

/// How readily a SASS instruction of one kind comes from a PTX instruction of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Affinity {
    Never,
    /// Only as a helper of the instruction that does the work.
    Helper,
    Plausible,
    Same,
}

impl Kind {
    pub(super) fn of(function: &Function, instruction: &Instruction) -> Kind {
        let opcode = &instruction.opcode;
        if opcode.class == Class::Nop {
            return Kind::Nop;
        }
        let particular = match function.language {
            Language::Ptx => Kind::of_ptx(function, instruction),
            Language::Sass => Kind::of_sass(function, instruction),
        };
        particular
            .or_else(|| Kind::of_operation(instruction))
            .unwrap_or(Kind::of_class(opcode.class))
    }

    fn of_ptx(function: &Function, instruction: &Instruction) -> Option<Kind> {
        let opcode = &instruction.opcode;
        let special = function.operands(instruction).iter().find_map(Operand::special);
        let divides =
            matches!(special, Some(Special::IndexInCluster(_) | Special::ClusterIndex(_)));
        let has_address = function.operands(instruction).iter().any(|it| it.address().is_some());
        let is_refined = opcode.has_format(FloatFormat::F64) && !opcode.has(Flag::Flushes);
        Some(match opcode.op {
            Op::Move if divides => Kind::ClusterIndex,
            Op::Move | Op::Convert if special.is_some() => Kind::Special,
            Op::MapShared => Kind::Bits,
            Op::CancelBlock if !has_address => Kind::Bits,
            Op::ConvertAddress if opcode.space != Some(Space::Global) => Kind::Add,
            Op::Function(
                MathFunction::Reciprocal | MathFunction::SquareRoot | MathFunction::ReciprocalRoot,
            ) if !opcode.has(Flag::Approximate) || is_refined => Kind::Divide,
            Op::WarpSync => Kind::Reconverge,
            Op::Store if opcode.class == Class::Move => Kind::Copy,
            _ => return None,
        })
    }

    /// ptxas uses the multipliers for copies, sums and shifts too.
    fn of_sass(function: &Function, instruction: &Instruction) -> Option<Kind> {
        let (opcode, operands) = (&instruction.opcode, function.operands(instruction));
        let is_zero = |index: usize| operands.get(index).is_some_and(Operand::is_zero);
        let factor = operands.get(2).and_then(Operand::integer);
        let is_word = !opcode.has(Flag::Wide) && !opcode.has(Flag::High);
        Some(match (opcode.op, opcode.class) {
            (Op::MultiplyAdd, Class::Move) => Kind::Copy,
            (Op::MultiplyAdd, Class::Fp16) if is_zero(1) && is_zero(2) => Kind::Copy,
            (Op::MultiplyAdd, Class::Integer) if is_word && (is_zero(1) || factor == Some(1)) => {
                Kind::Add
            }
            (Op::MultiplyAdd, Class::Integer)
                if is_word
                    && is_zero(3)
                    && factor.is_some_and(|it| (it as u32).is_power_of_two()) =>
            {
                Kind::Shift
            }
            (Op::Add, Class::Fp16) if opcode.has_format(FloatFormat::F32) => Kind::Convert,
            // Before sm_80 there are no background copies, and it only waits for results.
            (Op::WaitScoreboard, _) if !function.chip().is_at_least(Generation::Ampere) => {
                Kind::Nop
            }
            (_, class) if opcode.transfer == Transfer::Resume && class.is_control_flow() => {
                Kind::Branch
            }
            _ => return None,
        })
    }

    fn of_operation(instruction: &Instruction) -> Option<Kind> {
        let opcode = &instruction.opcode;
        let either = |integer, float| if opcode.class.is_float() { float } else { integer };
        Some(match opcode.op {
            Op::Add | Op::Subtract | Op::Negate | Op::ShiftAdd => either(Kind::Add, Kind::FloatAdd),
            Op::Absolute => either(Kind::MinMax, Kind::FloatAdd),
            Op::Multiply => either(Kind::Multiply, Kind::FloatMultiply),
            Op::MultiplyAdd | Op::Multiply24 | Op::MultiplyHalves | Op::DotProduct => {
                either(Kind::Multiply, Kind::FloatFused)
            }
            Op::ReduceRange => Kind::FloatMultiply,
            Op::Min | Op::Max | Op::MinMax | Op::AddMinMax => {
                either(Kind::MinMax, Kind::FloatMinMax)
            }
            Op::Compare if opcode.has(Flag::Min) || opcode.has(Flag::Max) => Kind::FloatMinMax,
            Op::Compare | Op::Classify | Op::UnpackPredicates => {
                either(Kind::Compare, Kind::FloatCompare)
            }
            Op::ShiftLeft | Op::ShiftRight | Op::FunnelShift => Kind::Shift,
            _ if opcode.class == Class::Predicate => Kind::PredicateLogic,
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Logic | Op::TruthTable | Op::CopySign => {
                Kind::Logic
            }
            Op::Select | Op::SelectByTest => Kind::Select,
            Op::Divide | Op::Remainder | Op::CheckDivision => Kind::Divide,
            Op::Function(function) => Kind::Function(match function {
                MathFunction::ReciprocalHigh => MathFunction::Reciprocal,
                MathFunction::ReciprocalRoot | MathFunction::ReciprocalRootHigh => {
                    MathFunction::SquareRoot
                }
                other => other,
            }),
            Op::Shuffle if opcode.has(Flag::Up) => Kind::Shuffle(ShuffleMode::Up),
            Op::Shuffle if opcode.has(Flag::Down) => Kind::Shuffle(ShuffleMode::Down),
            Op::Shuffle if opcode.has(Flag::Butterfly) => Kind::Shuffle(ShuffleMode::Butterfly),
            Op::Shuffle => Kind::Shuffle(ShuffleMode::Index),
            Op::BulkCopy | Op::TensorCopy => Kind::AsyncCopy,
            Op::TensorMemoryLoad | Op::TensorMemoryStore => Kind::TensorMemory,
            Op::ManageTensorMemory | Op::EditTensorMap => Kind::Macro,
            Op::Prefetch => Kind::Prefetch,
            Op::Elect => Kind::Elect,
            Op::Barrier | Op::BarrierResult => Kind::Barrier,
            Op::Mbarrier(_) => Kind::MemoryBarrier,
            Op::InvalidateCache => Kind::Fence,
            Op::Commit(_) => Kind::Commit,
            Op::Wait(_) | Op::WaitScoreboard => Kind::Wait,
            Op::Sleep => Kind::Sleep,
            Op::ReadProgramCounter => Kind::Call,
            _ => return None,
        })
    }

    fn of_class(class: Class) -> Kind {
        match class {
            Class::GlobalLoad => Kind::Load(Space::Global),
            Class::SharedLoad => Kind::Load(Space::Shared),
            Class::LocalLoad => Kind::Load(Space::Local),
            Class::GenericLoad => Kind::Load(Space::Generic),
            Class::GlobalStore => Kind::Store(Space::Global),
            Class::SharedStore => Kind::Store(Space::Shared),
            Class::LocalStore => Kind::Store(Space::Local),
            Class::GenericStore => Kind::Store(Space::Generic),
            Class::ConstantLoad => Kind::Constant,
            Class::Atomic => Kind::Atomic,
            Class::AsyncCopy => Kind::AsyncCopy,
            Class::Texture => Kind::Texture,
            Class::Tensor => Kind::Tensor,
            Class::Barrier => Kind::Fence,
            Class::Warp => Kind::Vote,
            Class::Branch => Kind::Branch,
            Class::Call => Kind::Call,
            Class::Exit => Kind::Exit,
            Class::Reconverge => Kind::Reconverge,
            Class::Integer => Kind::Bits,
            Class::Fp16 | Class::Fp32 | Class::Fp64 => Kind::FloatAdd,
            Class::Convert => Kind::Convert,
            Class::Predicate => Kind::PredicateLogic,
            Class::Move => Kind::Copy,
            Class::SpecialRegister => Kind::Special,
            Class::Nop => Kind::Nop,
            Class::SpecialFunction | Class::Cache | Class::Other | Class::Unknown => Kind::Other,
        }
    }

    /// Whether it only computes a result from its operands.
    pub(super) fn is_pure(self) -> bool {
        self <= Kind::Divide
    }

    /// Whether it is pure, and more than a copy or a read of a constant.
    pub(super) fn is_arithmetic(self) -> bool {
        (Kind::Add..=Kind::Divide).contains(&self)
    }

    pub(super) fn ends_block(self) -> bool {
        matches!(self, Kind::Branch | Kind::Exit)
    }

    /// Whether ptxas keeps it where it is among the barriers and branches.
    pub(super) fn is_anchored(self) -> bool {
        !self.is_pure() && !matches!(self, Kind::Reconverge | Kind::Nop)
    }

    /// Whether ptxas may move it past other anchored steps between two barriers.
    pub(crate) fn is_movable(self) -> bool {
        use Kind::*;
        matches!(self, Load(_) | Store(_) | Texture | Shuffle(_) | Vote | Elect | Tensor)
    }

    /// Whether ptxas adds and removes such anchored steps.
    pub(crate) fn may_be_added(self) -> bool {
        use Kind::*;
        matches!(self, Branch | Exit | Call | Fence | Wait | Sleep | Vote | Other)
    }

    /// Whether a PTX instruction of this kind may become a sequence of any arithmetic.
    pub(super) fn expands(self) -> bool {
        use Kind::*;
        matches!(self, Divide | Function(_) | Atomic | Macro | Other)
    }

    pub(super) fn is_integer(self) -> bool {
        (Kind::Add..=Kind::PredicateLogic).contains(&self)
    }

    fn is_float(self) -> bool {
        (Kind::FloatAdd..=Kind::FloatCompare).contains(&self)
    }

    /// `self` is the SASS instruction's kind.
    pub(super) fn affinity(self, ptx: Kind) -> Affinity {
        use Kind::*;
        match (self, ptx) {
            _ if self == ptx => Affinity::Same,
            (Load(ours), Load(theirs)) | (Store(ours), Store(theirs)) => {
                if ours == Space::Generic || theirs == Space::Generic {
                    Affinity::Same
                } else {
                    Affinity::Never
                }
            }
            (FloatFused, FloatAdd)
            | (Shift, Convert)
            | (Multiply, Add)
            | (Exit, Branch)
            | (Compare | FloatCompare, PredicateLogic) => Affinity::Same,
            (Function(MathFunction::Reciprocal | MathFunction::SquareRoot) | Call, Divide)
            | (Branch, Exit)
            | (Constant, Special)
            | (Reconverge, Branch) => Affinity::Plausible,
            (Load(_), Constant) | (Call, Branch) | (Load(_) | Store(_), Atomic) => {
                Affinity::Plausible
            }
            (Function(_), Function(_) | Divide) => Affinity::Never,
            (Other, Prefetch) => Affinity::Same,
            (Load(_) | Store(_) | Atomic | MemoryBarrier | Elect | AsyncCopy, Macro) => {
                Affinity::Plausible
            }
            (_, ClusterIndex) if self.is_pure() => Affinity::Plausible,
            (Sleep, MemoryBarrier) | (Elect, AsyncCopy | Tensor | Commit) => Affinity::Helper,
            _ if self.is_integer() && matches!(ptx, Function(_)) => Affinity::Helper,
            _ if self.is_pure() && ptx.expands() => Affinity::Plausible,
            _ if self.is_integer() && (ptx.is_integer() || matches!(ptx, Convert | Copy)) => {
                Affinity::Plausible
            }
            _ if (self.is_float() || self == Convert) && (ptx.is_float() || ptx == Convert) => {
                Affinity::Plausible
            }
            (Convert, Add | MinMax) | (Select, FloatMinMax) => Affinity::Plausible,
            (
                Branch | Call | Reconverge,
                Divide | Atomic | Other | Shuffle(_) | Vote | Elect | Barrier | Reconverge
                | Function(_),
            ) => Affinity::Helper,
            (Vote | Shuffle(_) | Fence, Atomic)
            | (Fence, Barrier)
            | (Shuffle(_), Tensor | Load(_))
            | (Tensor, Load(_) | Store(_)) => Affinity::Helper,
            (Fence | Wait, Load(_) | Store(_) | MemoryBarrier | Wait | Fence) => Affinity::Helper,
            (Vote, AsyncCopy | Tensor | Commit | MemoryBarrier | Shuffle(_))
            | (Branch, AsyncCopy | Tensor | Commit)
            | (Branch | Exit, Store(_) | Atomic) => Affinity::Helper,
            (_, Other | Macro) | (Other | Reconverge | Nop, _) => Affinity::Helper,
            _ if self.is_pure() => Affinity::Helper,
            _ => Affinity::Never,
        }
    }
}
