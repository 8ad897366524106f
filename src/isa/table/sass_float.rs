//! SASS floating-point instructions and conversions.

use super::sass_modifiers::{LOGIC, ROUNDING};
use super::{COMPARISONS, TYPES, flag, hint, says, unmodelled};
use crate::isa::Class::{Convert, Fp16, Fp32, Fp64, Move, SpecialFunction};
use crate::isa::MathFunction::*;
use crate::isa::modifier::{Modifier, ModifierRecord};
use crate::isa::pipe::Unit;
use crate::isa::record::{Record, Results, Widths, opcode};
use crate::isa::{Flag, MathFunction, Op, Rounding};

const EXTRAS: &[ModifierRecord] = &[
    flag("RELU", Flag::Relu, "negative results become zero"),
    unmodelled("FMZ", "zero times anything is zero, and subnormal floats count as zero"),
    unmodelled("OOB", "the NaN that marks data out of bounds gives zero"),
    unmodelled("D2 D4 D8", "the result is divided by 2, 4 or 8"),
    unmodelled("M2 M4 M8", "the result is multiplied by 2, 4 or 8"),
    unmodelled("TRUNC", "rounds toward zero"),
    flag("MRG_H0 MRG_H1", Flag::WritesPart, "writes that half and keeps the other"),
];
const ARITHMETIC: &[&[ModifierRecord]] = &[ROUNDING, EXTRAS, TYPES];
const MIN_MAX: &[&[ModifierRecord]] = &[
    ROUNDING,
    TYPES,
    &[
        unmodelled("NAN", "a NaN operand gives NaN"),
        unmodelled("XORSIGN", "compares magnitudes, and takes the sign of the product"),
    ],
];
const COMPARING: &[&[ModifierRecord]] = &[
    COMPARISONS,
    LOGIC,
    ROUNDING,
    TYPES,
    &[
        flag("BF", Flag::TrueIsOne, "true is written as the float 1.0"),
        flag("MIN", Flag::Min, "tests which operand a minimum takes, and then for a NaN"),
        flag("MAX", Flag::Max, "tests which operand a maximum takes, and then for a NaN"),
        unmodelled("H_AND", "the first predicate says whether it holds in both halves"),
    ],
];
const CONVERTING: &[&[ModifierRecord]] = &[
    ROUNDING,
    TYPES,
    &[
        says(
            "ROUND",
            Modifier::WholeRounding(Rounding::Nearest),
            "rounds to the nearest whole number",
        ),
        says("TRUNC", Modifier::WholeRounding(Rounding::TowardZero), "rounds toward zero"),
        says("FLOOR", Modifier::WholeRounding(Rounding::Down), "rounds down"),
        says("CEIL", Modifier::WholeRounding(Rounding::Up), "rounds up"),
        hint("NTZ", "NaN becomes zero"),
        flag("RELU", Flag::Relu, "negative results become zero"),
        unmodelled("SATFINITE", "overflow gives the largest finite value"),
        unmodelled("RS", "rounds at random, by the bits of the last operand"),
        flag("PACK_AB", Flag::PacksPair, "packs two results into one register"),
        flag(
            "PACK_AB_MERGE_C",
            Flag::PacksPair,
            "packs two results into one half, and keeps the other half from c",
        ),
        unmodelled("PACK_B", "one result, in the lower half"),
        flag("UNPACK_B", Flag::Unpacks, "widens the two values in one half of the source"),
        unmodelled(
            "UNPACK_B_MERGE_C",
            "narrows the two halves of the source, and keeps the other half from c",
        ),
        unmodelled("MERGE_C", "keeps the other half from c"),
    ],
];

const I2F: Record = opcode("I2F", Convert, Op::IntegerToFloat, "converts an integer to a float")
    .uniform()
    .takes(CONVERTING);
const HFMA2: Record = opcode(
    "HFMA2 HFMA2_32I",
    Fp16,
    Op::MultiplyAdd,
    "a × b + c on two pairs of 16-bit floats; with -RZ, RZ it just loads a constant",
)
.commutes(2)
.takes(&[ROUNDING, EXTRAS, TYPES, &[hint("MMA", "runs on the tensor cores' pipeline")]]);

const fn function(names: &'static str, function: MathFunction, help: &'static str) -> Record {
    opcode(names, SpecialFunction, Op::Function(function), help).takes(&[TYPES, ROUNDING])
}

pub(super) const RECORDS: &[Record] = &[
    opcode("FADD FADD32 FADD32I", Fp32, Op::Add, "adds two floats").commutes(2).uniform().takes(ARITHMETIC),
    opcode("FMUL FMUL32 FMUL32I", Fp32, Op::Multiply, "multiplies two floats").commutes(2).uniform().takes(ARITHMETIC),
    opcode("FFMA FFMA32I", Fp32, Op::MultiplyAdd, "float a × b + c, rounded once").commutes(2).uniform().takes(ARITHMETIC),
    opcode("FMAD FMAD32 FMAD32I", Fp32, Op::Other, "float a × b + c, with the product truncated").takes(ARITHMETIC),
    opcode("FADD2", Fp32, Op::Add, "two float additions at once, on register pairs").widths(Widths::FloatPairs).takes(ARITHMETIC),
    opcode("FMUL2", Fp32, Op::Multiply, "two float multiplications at once, on register pairs").widths(Widths::FloatPairs).takes(ARITHMETIC),
    opcode("FFMA2", Fp32, Op::MultiplyAdd, "two float multiply-adds at once, on register pairs").widths(Widths::FloatPairs).takes(ARITHMETIC),
    opcode("FHADD", Fp32, Op::Other, "adds a 16-bit float to a float").takes(ARITHMETIC),
    opcode("FHFMA", Fp32, Op::Other, "multiplies two 16-bit floats and adds a float").takes(ARITHMETIC),
    opcode("FHADD2", Fp32, Op::Other, "two additions at once, of floats and 16-bit floats; the types are those of the operands, in order").inferred().widths(Widths::TypeEach).takes(ARITHMETIC),
    opcode("FHMUL2", Fp32, Op::Other, "two multiplications at once, of floats and 16-bit floats; the types are those of the operands, in order").inferred().widths(Widths::TypeEach).takes(ARITHMETIC),
    opcode("FHFMA2", Fp32, Op::Other, "two multiply-adds at once, of floats and 16-bit floats; the types are those of the operands, in order").inferred().widths(Widths::TypeEach).takes(ARITHMETIC),
    opcode("FMNMX", Fp32, Op::MinMax, "the smaller float if the predicate holds, else the larger").uniform().takes(MIN_MAX),
    opcode("FMNMX3", Fp32, Op::MinMax, "the smallest of three floats if the predicate holds, else the largest").takes(MIN_MAX),
    opcode("FMAX", Fp32, Op::Max, "the larger of two floats"),
    opcode("FMIN", Fp32, Op::Min, "the smaller of two floats"),
    opcode("FSET", Fp32, Op::Compare, "compares two floats and writes the answer to a register").uniform().takes(COMPARING),
    opcode("FSETP", Fp32, Op::Compare, "compares two floats, combines that with a predicate, and sets a predicate").results(Results::First(2)).uniform().takes(COMPARING),
    opcode("FSEL", Move, Op::Select, "a if the predicate holds, else b").implies(&[Modifier::Type(crate::isa::NumberType::F32)]).uniform().takes(&[ROUNDING]),
    opcode("FCMP", Fp32, Op::SelectByTest, "a or b, by how c compares with zero").takes(COMPARING),
    opcode("FCHK", Fp32, Op::CheckDivision, "sets a predicate if a ÷ b is out of the quick division's range and needs the slow path").results(Results::First(1)).takes(&[&[hint("DIVIDE", "for a division")]]),
    opcode("FSWZ FSWZADD", Fp32, Op::Other, "adds or subtracts floats across the four lanes of a quad").across_lanes().takes(ARITHMETIC),

    opcode("DADD", Fp64, Op::Add, "adds two doubles").commutes(2).takes(ARITHMETIC),
    opcode("DMUL", Fp64, Op::Multiply, "multiplies two doubles").commutes(2).takes(ARITHMETIC),
    opcode("DFMA", Fp64, Op::MultiplyAdd, "double a × b + c, rounded once").commutes(2).takes(ARITHMETIC),
    opcode("DMNMX", Fp64, Op::MinMax, "the smaller double if the predicate holds, else the larger"),
    opcode("DMAX", Fp64, Op::Max, "the larger of two doubles"),
    opcode("DMIN", Fp64, Op::Min, "the smaller of two doubles"),
    opcode("DSET", Fp64, Op::Compare, "compares two doubles and writes the answer to a register").widths(Widths::Fixed(1, [2; 3])).takes(COMPARING),
    opcode("DSETP", Fp64, Op::Compare, "compares two doubles, combines that with a predicate, and sets a predicate").results(Results::First(2)).takes(COMPARING),

    opcode("HADD2 HADD2_32I", Fp16, Op::Add, "adds two pairs of 16-bit floats; with -RZ and .F32 it converts one to a float").commutes(2).takes(ARITHMETIC),
    opcode("HMUL2 HMUL2_32I", Fp16, Op::Multiply, "multiplies two pairs of 16-bit floats").commutes(2).takes(ARITHMETIC),
    HFMA2,
    HFMA2.named("HFMA2.MMA", HFMA2.help).on(Unit::None),
    opcode("HMNMX2 VHMNMX", Fp16, Op::MinMax, "the minimum or maximum of pairs of 16-bit floats").takes(MIN_MAX),
    opcode("HSET2", Fp16, Op::Compare, "compares pairs of 16-bit floats and writes the answers to a register").takes(COMPARING),
    opcode("HSETP2", Fp16, Op::Compare, "compares pairs of 16-bit floats and sets two predicates").results(Results::First(2)).takes(COMPARING),

    opcode("MUFU", SpecialFunction, Op::Other, "approximates a function on the special-function unit"),
    function("MUFU.RCP RCP RCP32", Reciprocal, "approximates 1 ÷ x"),
    function("MUFU.RSQ RSQ", ReciprocalRoot, "approximates 1 ÷ √x"),
    function("MUFU.SQRT", SquareRoot, "approximates √x"),
    function("MUFU.LG2 LG2", Log2, "approximates log2(x)"),
    function("MUFU.EX2 EX2", Exp2, "approximates 2 to the power x"),
    function("MUFU.SIN SIN", Sine, "approximates a sine; the instruction before it scales the angle"),
    function("MUFU.COS COS", Cosine, "approximates a cosine; the instruction before it scales the angle"),
    function("MUFU.TANH", Tanh, "approximates tanh(x)"),
    function("MUFU.RCP64H", ReciprocalHigh, "approximates the upper word of a double 1 ÷ x, for FP64 steps to refine"),
    function("MUFU.RSQ64H", ReciprocalRootHigh, "approximates the upper word of a double 1 ÷ √x, for FP64 steps to refine"),
    opcode("RRO", SpecialFunction, Op::ReduceRange, "brings an argument into the form that MUFU.SIN, COS or EX2 takes").takes(&[&[hint("SINCOS EX2", "the function that follows")]]),

    opcode("F2F", Convert, Op::FloatToFloat, "converts between float types, or rounds a float to a whole number").uniform().takes(CONVERTING),
    opcode("FRND", Convert, Op::FloatToFloat, "rounds a float to a whole number").implies(&[Modifier::Flag(Flag::ToWhole)]).uniform().takes(CONVERTING),
    opcode("F2FP", Convert, Op::PackFloats, "converts floats to or from a narrow type, two to a register").uniform().takes(CONVERTING),
    opcode("F2I", Convert, Op::FloatToInteger, "converts a float to an integer").uniform().takes(CONVERTING),
    opcode("F2IP", Convert, Op::Other, "converts floats to small integers and packs them").uniform().takes(CONVERTING),
    I2F,
    I2F.named("I2FP", I2F.help).on(Unit::Alu),
    opcode("I2I", Convert, Op::IntegerToInteger, "converts between integer types").uniform().takes(CONVERTING),
    opcode("I2IP", Convert, Op::Other, "narrows integers with saturation and packs them").uniform().takes(CONVERTING),
];
