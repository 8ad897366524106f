//! The instruction sequences by which the compiler makes up for what the hardware lacks.

use std::ops::Range;

use crate::isa::{Class, Function, Instruction, OperandKind, Register, Target};

/// A routine that the compiler supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    Division,
    Reciprocal,
    SquareRoot,
    DoubleDivision,
    DoubleReciprocal,
    DoubleRoot,
    DoubleAngle,
    LongDivision,
    ShortDivision,
    NarrowMatrix,
}

impl Helper {
    /// Recognises a subroutine by its opcodes and the constants that it scales by, since
    /// cuobjdump prints no names for them.
    pub fn of_code(function: &Function, code: Range<usize>) -> Option<Self> {
        let code = function.instructions.get(code).filter(|code| code.len() < 1000)?;
        let count = |class: Class| code.iter().filter(|each| each.opcode.class == class).count();
        let has =
            |prefix: &str| code.iter().any(|each| function.str(each.mnemonic).starts_with(prefix));
        let is = |mnemonic: &str| code.iter().any(|each| function.str(each.mnemonic) == mnemonic);
        let holds = |kind: OperandKind| code.iter().any(|each| has_operand(function, each, kind));
        let scales_by = |power: i32| holds(OperandKind::Float(2f64.powi(power)));
        let makes_nan = |each: &Instruction| {
            let text = function.str(each.span);
            text.contains("MUFU.RSQ") && text.contains("QNAN")
        };
        if count(Class::Call) > 0 {
            return None;
        }
        // The leading bits of pi.
        let has_pi = || [0xc90fdaa2, -0x36f0255e].map(OperandKind::Integer).into_iter().any(holds);
        if count(Class::LocalStore) > 0 && has_pi() {
            return Some(Helper::DoubleAngle);
        }
        // The others touch memory only to spill.
        let is_private =
            |class| matches!(class, Class::ConstantLoad | Class::LocalLoad | Class::LocalStore);
        if code
            .iter()
            .map(|each| each.opcode.class)
            .any(|class| class.is_memory() && !is_private(class))
        {
            return None;
        }
        Some(match () {
            _ if code.iter().any(|each| divisor_bits(function, each) == Some(64)) => {
                Helper::LongDivision
            }
            _ if has("IMMA") && count(Class::Integer) > 8 * count(Class::Tensor) => {
                Helper::NarrowMatrix
            }
            _ if is("MUFU.RCP64H") && scales_by(1023) => Helper::DoubleDivision,
            _ if is("MUFU.RCP64H") && scales_by(106) => Helper::DoubleReciprocal,
            _ if is("MUFU.RSQ64H") && (scales_by(106) || scales_by(54)) => Helper::DoubleRoot,
            _ if is("MUFU.RCP") && code.iter().any(makes_nan) => Helper::Division,
            _ if is("MUFU.RCP") && (is("I2F.U16.RZ") || is("I2F.F32.U16.RZ")) => {
                Helper::ShortDivision
            }
            _ if is("MUFU.RCP")
                && (has("FFMA.RP") && has("FFMA.RM") || holds(OperandKind::Integer(0x1800000))) =>
            {
                Helper::Reciprocal
            }
            _ if is("MUFU.RSQ") && scales_by(64) && scales_by(-32) => Helper::SquareRoot,
            _ => return None,
        })
    }

    /// Recognises a call by the name that nvdisasm gives its target.
    pub fn of_name(function: &Function, call: &Instruction) -> Option<Self> {
        let name = match function.targets(call) {
            [Target::Symbol(name)] => function.str(*name),
            _ => function.str(function.operands(call).last()?.span),
        };
        if name.contains("trig_reduction_slowpathd") {
            return Some(Helper::DoubleAngle);
        }
        let name = name.rsplit_once("__cuda_sm")?.1;
        let has = |part: &str| name.contains(part);
        Some(match () {
            _ if has("_mma_") => Helper::NarrowMatrix,
            _ if (has("_div_") || has("_rem_")) && (has("s64") || has("u64")) => {
                Helper::LongDivision
            }
            _ if (has("_div_") || has("_rem_")) && (has("s16") || has("u16")) => {
                Helper::ShortDivision
            }
            _ if has("_div_") && has("f64") => Helper::DoubleDivision,
            _ if has("_div_") && has("f32") => Helper::Division,
            _ if has("rcp_") && has("f32") => Helper::Reciprocal,
            _ if has("rcp_") => Helper::DoubleReciprocal,
            _ if has("sqrt_") && has("f32") => Helper::SquareRoot,
            _ if has("sqrt_") => Helper::DoubleRoot,
            _ => return None,
        })
    }
}

fn has_operand(function: &Function, instruction: &Instruction, kind: OperandKind) -> bool {
    function.operands(instruction).iter().any(|operand| operand.kind == kind)
}

/// The width of the divisor, for the conversion that starts an integer division.
pub fn divisor_bits(function: &Function, instruction: &Instruction) -> Option<u32> {
    let mnemonic = function.str(instruction.mnemonic);
    let starts = instruction.opcode.class == Class::Convert
        && mnemonic.trim_start_matches('U').starts_with("I2F.")
        && mnemonic.ends_with(".RP")
        && !mnemonic.contains("F64");
    starts.then(|| if mnemonic.contains("64") { 64 } else { 32 })
}

pub fn is_reciprocal(function: &Function, instruction: &Instruction) -> bool {
    function.str(instruction.mnemonic) == "MUFU.RCP"
}

/// The comparison by which `sinf`, `cosf` and `tanf` choose their long argument reduction.
pub fn tests_for_huge_angle(function: &Function, instruction: &Instruction) -> bool {
    instruction.opcode.class == Class::Fp32
        && has_operand(function, instruction, OperandKind::Integer(105615))
        && function.base(instruction) == "FSETP"
}

/// One attempt at an update of memory that may have to be repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// Only the compiler writes these, and only to emulate an atomic.
    Emulation,
    /// With the register that holds the expected value.
    CompareAndSwap(Register),
}

impl Attempt {
    pub fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        match instruction.opcode.class {
            Class::SharedLoad => {
                (function.base(instruction) == "LDSLK").then_some(Attempt::Emulation)
            }
            Class::Atomic if function.has_modifier(instruction, "CAST") => Some(Attempt::Emulation),
            Class::Atomic if function.has_modifier(instruction, "CAS") => {
                let operands = function.operands(instruction).iter();
                let mut rest =
                    operands.skip_while(|each| !matches!(each.kind, OperandKind::Memory(_)));
                rest.nth(1)?.register().map(Attempt::CompareAndSwap)
            }
            _ => None,
        }
    }
}

/// What a conversion does to a double.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubleConversion {
    FromFloat,
    ToFloat,
    ToOther,
    /// Rounds it, or makes one from an integer.
    ToDouble,
}

impl DoubleConversion {
    pub fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        let mnemonic = function.str(instruction.mnemonic);
        if instruction.opcode.class != Class::Convert || !mnemonic.contains("F64") {
            return None;
        }
        Some(match function.base(instruction) {
            "F2F" if mnemonic.contains("F64.F32") => DoubleConversion::FromFloat,
            "F2F" if mnemonic.contains("F32.F64") => DoubleConversion::ToFloat,
            "F2F" if mnemonic.contains("F64.F64") => DoubleConversion::ToDouble,
            "FRND" | "I2F" => DoubleConversion::ToDouble,
            _ => DoubleConversion::ToOther,
        })
    }
}

/// Whether a conversion unpacks FP8 to FP16.
pub fn unpacks_fp8(function: &Function, instruction: &Instruction) -> bool {
    let mnemonic = function.str(instruction.mnemonic);
    mnemonic.starts_with("F2FP.F16.E") && mnemonic.contains("UNPACK")
}

/// A kind of PTX `mma` that only some chips have an instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RareMatrix {
    Fp8,
    Int4,
    Bits,
    /// FP16 in Volta's shape.
    M8n8k4,
}

impl RareMatrix {
    pub const ALL: [Self; 4] = [Self::Fp8, Self::Int4, Self::Bits, Self::M8n8k4];

    pub fn of_ptx(function: &Function, instruction: &Instruction) -> Option<Self> {
        if instruction.opcode.class != Class::Tensor
            || !matches!(function.base(instruction), "mma" | "wmma")
        {
            return None;
        }
        function.modifiers(instruction).find_map(|word| match word {
            "e4m3" | "e5m2" => Some(Self::Fp8),
            "s4" | "u4" => Some(Self::Int4),
            "b1" => Some(Self::Bits),
            "m8n8k4" if !function.has_modifier(instruction, "f64") => Some(Self::M8n8k4),
            _ => None,
        })
    }

    /// Whether SASS holds the instruction that does this kind directly.
    pub fn is_native_in(self, sass: &Function) -> bool {
        let tensor = sass.instructions.iter().filter(|each| each.opcode.class == Class::Tensor);
        tensor.map(|each| sass.str(each.mnemonic)).any(|mnemonic| match self {
            Self::Fp8 => mnemonic.starts_with("QMMA") || mnemonic.starts_with("OMMA"),
            Self::Int4 => mnemonic.contains(".S4") || mnemonic.contains(".U4"),
            Self::Bits => mnemonic.starts_with("BMMA"),
            Self::M8n8k4 => mnemonic.starts_with("HMMA.884"),
        })
    }
}
