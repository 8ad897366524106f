//! Kinds of work that both languages have, and which can come from which.

use crate::isa::{Class, Function, Instruction, Language, OperandKind, Transfer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Copy,
    Special,
    /// A read of a parameter or other constant memory.
    Constant,
    Add,
    Multiply,
    Shift,
    Logic,
    /// Fields, permutations and counts of bits.
    Bits,
    Extreme,
    Select,
    Compare,
    PredicateLogic,
    RealAdd,
    RealMultiply,
    RealFused,
    RealExtreme,
    RealCompare,
    Convert,
    /// What the special-function unit approximates.
    Function(Curve),
    /// Division, remainder, and the exact square root and reciprocal: long sequences.
    Divide,
    Load(Space),
    Store(Space),
    Atomic,
    AsyncCopy,
    Texture,
    Tensor,
    TensorMemory,
    /// With the first letter of its mode.
    Shuffle(u8),
    Vote,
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
pub enum Space {
    Global,
    Shared,
    Local,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Curve {
    Reciprocal,
    Root,
    Sine,
    Cosine,
    Exponential,
    Logarithm,
    Other,
}

impl Curve {
    fn of(mnemonic: &str) -> Curve {
        let name = mnemonic.trim_start_matches("MUFU.").get(..3).unwrap_or_default();
        match name.to_ascii_lowercase().as_str() {
            "rcp" => Curve::Reciprocal,
            "rsq" | "sqr" => Curve::Root,
            "sin" => Curve::Sine,
            "cos" => Curve::Cosine,
            "ex2" => Curve::Exponential,
            "lg2" => Curve::Logarithm,
            _ => Curve::Other,
        }
    }
}

/// How readily a SASS instruction of one kind comes from a PTX instruction of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Affinity {
    Never,
    /// Only as a helper of the instruction that does the work.
    Helper,
    Plausible,
    Same,
}

impl Kind {
    pub fn of(function: &Function, instruction: &Instruction) -> Kind {
        let (base, mnemonic) = (function.base(instruction), function.str(instruction.mnemonic));
        let named = match function.language {
            Language::Ptx => Kind::of_ptx(function, instruction, base, mnemonic),
            Language::Sass => Kind::of_sass(function, instruction, base, mnemonic),
        };
        named.unwrap_or(match instruction.opcode.class {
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
            Class::Fp16 | Class::Fp32 | Class::Fp64 => Kind::RealAdd,
            Class::SpecialFunction => Kind::Function(Curve::of(mnemonic)),
            Class::Convert => Kind::Convert,
            Class::Predicate => Kind::PredicateLogic,
            Class::Move => Kind::Copy,
            Class::SpecialRegister => Kind::Special,
            Class::Nop => Kind::Nop,
            Class::Cache | Class::Other | Class::Unknown => Kind::Other,
        })
    }

    fn of_ptx(
        function: &Function,
        instruction: &Instruction,
        base: &str,
        mnemonic: &str,
    ) -> Option<Kind> {
        let is_real = matches!(instruction.opcode.class, Class::Fp16 | Class::Fp32 | Class::Fp64);
        let either = |integer, real| if is_real { real } else { integer };
        let has = |part: &str| mnemonic.contains(part);
        Some(match base {
            "mov" | "cvt"
                if function
                    .operands(instruction)
                    .iter()
                    .any(|each| each.kind == OperandKind::Special) =>
            {
                Kind::Special
            }
            "cvta" if !has("global") => Kind::Add,
            "add" | "addc" | "sub" | "subc" | "neg" => either(Kind::Add, Kind::RealAdd),
            "abs" => either(Kind::Extreme, Kind::RealAdd),
            "mul" | "mul24" => either(Kind::Multiply, Kind::RealMultiply),
            "mad" | "madc" | "mad24" | "fma" | "dp2a" | "dp4a" => {
                either(Kind::Multiply, Kind::RealFused)
            }
            "min" | "max" => either(Kind::Extreme, Kind::RealExtreme),
            "set" | "setp" | "testp" => either(Kind::Compare, Kind::RealCompare),
            "shl" | "shr" | "shf" => Kind::Shift,
            "and" | "or" | "xor" | "not" if has(".pred") => Kind::PredicateLogic,
            "and" | "or" | "xor" | "not" | "lop3" | "copysign" => Kind::Logic,
            "selp" | "slct" => Kind::Select,
            "div" | "rem" => Kind::Divide,
            "sqrt" | "rcp" | "rsqrt" if !has(".approx") || has("f64") && !has("ftz") => {
                Kind::Divide
            }
            "shfl" => Kind::shuffle(mnemonic),
            "nanosleep" => Kind::Sleep,
            "bar" if has(".warp") => Kind::Reconverge,
            "bar" | "barrier" => Kind::Barrier,
            "mbarrier" => Kind::MemoryBarrier,
            "tcgen05" if has(".ld.") || has(".st.") => Kind::TensorMemory,
            "cp" if has("async.mbarrier") => Kind::MemoryBarrier,
            "cp" | "wgmma" | "tcgen05" if has(".commit") => Kind::Commit,
            "cp" | "wgmma" | "tcgen05" if has(".wait") => Kind::Wait,
            _ => return None,
        })
    }

    fn of_sass(
        function: &Function,
        instruction: &Instruction,
        base: &str,
        mnemonic: &str,
    ) -> Option<Kind> {
        let has = |part: &str| mnemonic.contains(part);
        let operands = function.operands(instruction);
        let is_zero = |index: usize| {
            operands.get(index).and_then(|each| each.register()).is_some_and(|each| each.is_fixed())
        };
        Some(match super::sass::without_uniform(base) {
            _ if instruction
                .guard
                .is_some_and(|guard| guard.negated && guard.register.is_fixed()) =>
            {
                Kind::Nop
            }
            "IMAD" if has(".MOV") && operands.last().is_some_and(|last| last.negated) => Kind::Add,
            "IMAD" | "HFMA2" if is_zero(1) && is_zero(2) && !has(".X") => Kind::Copy,
            "CS2R" if operands.last().is_some_and(|last| function.str(last.span) == "SRZ") => {
                Kind::Copy
            }
            "IMAD" if has(".IADD") || has(".X") && is_zero(1) => Kind::Add,
            "IMAD" if has(".SHL") => Kind::Shift,
            "IADD" | "IADD3" | "IADD32I" | "VIADD" | "LEA" | "ISCADD" | "ISCADD32I" => Kind::Add,
            "IMAD" | "IMAD32I" | "IMUL" | "IMUL32I" | "XMAD" | "IDP" => Kind::Multiply,
            "SHF" | "SHL" | "SHR" => Kind::Shift,
            "LOP" | "LOP3" | "LOP32I" => Kind::Logic,
            "IMNMX" | "VIMNMX" | "VIMNMX3" | "VIADDMNMX" | "IABS" => Kind::Extreme,
            "SEL" | "FSEL" | "ICMP" | "FCMP" => Kind::Select,
            "ISETP" | "ISET" | "R2P" => Kind::Compare,
            "NANOSLEEP" => Kind::Sleep,
            "FMUL" | "FMUL32I" | "FMUL2" | "DMUL" | "HMUL2" | "HMUL2_32I" => Kind::RealMultiply,
            "FFMA" | "FFMA32I" | "FFMA2" | "DFMA" | "HFMA2" | "HFMA2_32I" => Kind::RealFused,
            "FMNMX" | "FMNMX3" | "DMNMX" | "HMNMX2" => Kind::RealExtreme,
            "FSETP" | "FSET" | "DSETP" | "DSET" | "HSETP2" | "HSET2" => Kind::RealCompare,
            "HADD2" if has(".F32") => Kind::Convert,
            "FCHK" => Kind::Divide,
            "RRO" => Kind::RealMultiply,
            "SHFL" => Kind::shuffle(mnemonic),
            "BAR" | "B2R" | "UCGABAR_ARV" | "UCGABAR_WAIT" => Kind::Barrier,
            "SYNCS" | "ARRIVES" => Kind::MemoryBarrier,
            "CCTL" if has("IVALL") => Kind::Fence,
            "LDGDEPBAR" | "UTCBAR" | "UTMACMDFLUSH" => Kind::Commit,
            "DEPBAR" if function.arch.is_some_and(|arch| arch.number < 80) => Kind::Nop,
            "DEPBAR" => Kind::Wait,
            "WARPGROUP" if has("DEPBAR") => Kind::Wait,
            "FENCE" if mnemonic.ends_with(".T") => Kind::Wait,
            "LDTM" | "STTM" => Kind::TensorMemory,
            "LEPC" => Kind::Call,
            _ if instruction.opcode.transfer == Transfer::Resume
                && instruction.opcode.class.is_control_flow() =>
            {
                Kind::Branch
            }
            _ => return None,
        })
    }

    fn shuffle(mnemonic: &str) -> Kind {
        let mode = mnemonic.split('.').skip(1).find(|each| *each != "sync");
        Kind::Shuffle(mode.and_then(|mode| mode.bytes().next()).unwrap_or(0).to_ascii_lowercase())
    }

    /// Whether it only computes a result from its operands.
    pub fn is_pure(self) -> bool {
        self <= Kind::Divide
    }

    /// Whether ptxas keeps it where it is among the barriers and branches.
    pub fn is_anchored(self) -> bool {
        !self.is_pure() && !matches!(self, Kind::Reconverge | Kind::Nop)
    }

    /// Whether a PTX instruction of this kind may become a sequence of any arithmetic.
    pub fn expands(self) -> bool {
        use Kind::*;
        matches!(self, Divide | Function(_) | Atomic | Other)
    }

    pub fn is_integer(self) -> bool {
        (Kind::Add..=Kind::PredicateLogic).contains(&self)
    }

    fn is_real(self) -> bool {
        (Kind::RealAdd..=Kind::RealCompare).contains(&self)
    }

    /// `self` is the SASS instruction's kind.
    pub fn affinity(self, ptx: Kind) -> Affinity {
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
            (RealFused, RealAdd)
            | (Shift, Convert)
            | (Multiply, Add)
            | (Exit, Branch)
            | (Compare | RealCompare, PredicateLogic) => Affinity::Same,
            (Function(Curve::Reciprocal | Curve::Root) | Call, Divide)
            | (Branch, Exit)
            | (Constant, Special)
            | (Reconverge, Branch) => Affinity::Plausible,
            (Load(_), Constant) | (Call, Branch) | (Load(_) | Store(_), Atomic) => {
                Affinity::Plausible
            }
            (Function(_), Function(_) | Divide) => Affinity::Never,
            _ if self.is_integer() && matches!(ptx, Function(_)) => Affinity::Helper,
            _ if self.is_pure() && ptx.expands() => Affinity::Plausible,
            _ if self.is_integer() && (ptx.is_integer() || matches!(ptx, Convert | Copy)) => {
                Affinity::Plausible
            }
            _ if (self.is_real() || self == Convert) && (ptx.is_real() || ptx == Convert) => {
                Affinity::Plausible
            }
            (Convert, Add | Extreme) | (Select, RealExtreme) => Affinity::Plausible,
            (
                Branch | Call | Reconverge,
                Divide | Atomic | Other | Shuffle(_) | Vote | Barrier | Reconverge | Function(_),
            ) => Affinity::Helper,
            (Vote | Shuffle(_) | Fence, Atomic)
            | (Fence, Barrier)
            | (Shuffle(_), Tensor | Load(_))
            | (Tensor, Load(_) | Store(_)) => Affinity::Helper,
            (Fence | Wait, Load(_) | Store(_) | MemoryBarrier | Wait | Fence) => Affinity::Helper,
            (Vote, AsyncCopy | Tensor | Commit | MemoryBarrier | Shuffle(_))
            | (Branch, AsyncCopy | Tensor | Commit)
            | (Branch | Exit, Store(_) | Atomic) => Affinity::Helper,
            (_, Other) | (Other | Reconverge | Nop, _) => Affinity::Helper,
            _ if self.is_pure() => Affinity::Helper,
            _ => Affinity::Never,
        }
    }
}
