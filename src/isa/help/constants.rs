//! What constants are: arguments and launch dimensions in bank 0, and floats written as bits.

use std::f64::consts;

use super::access_bytes;
use crate::isa::{
    Address, BankLayout, BankSlot, Class, Function, Instruction, OperandKind, Parameter, Register,
    RowKind, accesses,
};

/// Before sm_90, arguments of more than 4 KB start further on.
const LARGE_BLOCK: (u32, u32) = (4096, 0x1a80);

/// What `c[0x0][..]` holds.
pub fn bank_zero(
    sass: &Function,
    instruction: &Instruction,
    at: Address,
    ptx: Option<&Function>,
) -> Option<String> {
    let arch = sass.arch?;
    let mut layout = BankLayout::of(arch)?;
    let parameters = match ptx {
        Some(ptx) if sass.parameters.is_empty() => &ptx.parameters,
        _ => &sass.parameters,
    };
    let is_large =
        parameters.last().is_some_and(|last| last.offset.saturating_add(last.size) > LARGE_BLOCK.0);
    let moved = (is_large && arch.number < 90).then_some(LARGE_BLOCK.1);
    layout.parameters = sass.parameter_base.or(moved).unwrap_or(layout.parameters);
    let is_indexed = at.base.into_iter().chain(at.uniform).any(|register| !register.is_fixed());
    let bytes = match instruction.opcode.class {
        Class::ConstantLoad => access_bytes(sass, instruction),
        _ => 1,
    };
    let is_pair = instruction.opcode.class == Class::Fp64 || sass.has_modifier(instruction, "WIDE");
    let axis = |name: &str, first: u8| {
        let axes = (first..3).take(bytes.div_ceil(4) as usize).map(|axis| char::from(b'x' + axis));
        format!("{name}.{}", String::from_iter(axes))
    };
    Some(match layout.slot(u32::try_from(at.offset).ok()?)? {
        BankSlot::Parameter(offset) if is_indexed => {
            format!("{}, indexed", arguments(parameters, offset, 1, true))
        }
        _ if is_indexed => return None,
        BankSlot::Parameter(offset) => arguments(parameters, offset, bytes, is_pair || bytes > 4),
        BankSlot::BlockDim(first) => axis("blockDim", first),
        BankSlot::GridDim(first) => axis("gridDim", first),
        BankSlot::StackPointer => "stack top".into(),
        BankSlot::GlobalDescriptor(_) => "memory descriptor".into(),
    })
}

/// Arguments count from 0, as in PTX's names for them.
fn arguments(parameters: &[Parameter], offset: u32, bytes: u32, is_whole: bool) -> String {
    let touched = parameters.iter().enumerate().filter(|(_, each)| {
        each.offset < offset.saturating_add(bytes) && offset < each.offset.saturating_add(each.size)
    });
    let name =
        |(number, each): (usize, &Parameter)| match (offset.saturating_sub(each.offset), each.size)
        {
            (0, 8) if !is_whole => format!("arg {number} low"),
            (4, 8) => format!("arg {number} high"),
            (0, _) => format!("arg {number}"),
            (within, _) => format!("arg {number}+{within}"),
        };
    let names: Vec<_> = touched.map(name).collect();
    if names.is_empty() { format!("args+{offset:#x}") } else { names.join(", ") }
}

/// The name of a number that people know by name.
pub fn famous(value: f64) -> Option<String> {
    let known = [
        (consts::PI, "π"),
        (consts::TAU, "2π"),
        (consts::FRAC_PI_2, "π/2"),
        (consts::FRAC_PI_4, "π/4"),
        (consts::FRAC_1_PI, "1/π"),
        (consts::FRAC_2_PI, "2/π"),
        (1.0 / consts::TAU, "1/2π"),
        (consts::LOG2_E, "log2(e)"),
        (consts::LN_2, "ln 2"),
        (consts::LOG2_10, "log2(10)"),
        (consts::LOG10_2, "log10(2)"),
        (consts::SQRT_2, "√2"),
        (consts::FRAC_1_SQRT_2, "1/√2"),
    ];
    let (size, sign) = (value.abs(), if value < 0.0 { "-" } else { "" });
    let power = size.log2().round();
    if power.is_finite() && power.abs() > 12.0 && (size / power.exp2() - 1.0).abs() < 1e-12 {
        return Some(format!("{sign}2^{power}"));
    }
    let (_, name) = known.iter().find(|(known, _)| (size / known - 1.0).abs() < 1.5e-7)?;
    Some(format!("{sign}{name}"))
}

/// By name, or with the fewest digits that its precision needs.
pub fn float(value: f64, is_single: bool) -> String {
    famous(value).unwrap_or_else(|| {
        if is_single { format!("{:?}", value as f32) } else { format!("{value:?}") }
    })
}

/// The register and the bits of a move of a constant.
fn moved_bits(sass: &Function, instruction: &Instruction) -> Option<(Register, u32)> {
    let operands = sass.operands(instruction);
    let is_move =
        instruction.opcode.class == Class::Move && sass.str(instruction.mnemonic).contains("MOV");
    let bits = operands
        .iter()
        .find_map(|each| each.integer())
        .filter(|bits| is_move && bits.unsigned_abs() >> 32 == 0)?;
    Some((operands.first()?.register()?, bits as u32))
}

/// The float or double that a move puts in a register, if the first instruction nearby that
/// reads it takes it as one.
pub fn moved_float(sass: &Function, instruction: &Instruction) -> Option<String> {
    const NEARBY: usize = 48;
    let (register, bits) = moved_bits(sass, instruction).filter(|(_, bits)| *bits != 0)?;
    let RowKind::Instruction(index) = sass.rows[instruction.row as usize].kind else { return None };
    let (before, after) = sass.instructions.split_at(index as usize + 1);
    let mut later = after.iter().take(NEARBY).enumerate();
    let (distance, user, reads) = later.find_map(|(distance, each)| {
        let touches = accesses(sass, each);
        let reads = touches
            .iter()
            .filter(|touch| touch.covers(register))
            .map(|touch| !touch.is_write)
            .max()?;
        Some((distance, each, reads))
    })?;
    match user.opcode.class {
        Class::Fp32 | Class::SpecialFunction if reads => {
            Some(float(f32::from_bits(bits).into(), true))
        }
        Class::Fp64 if reads && register.index % 2 == 1 => {
            let low = Register::new(register.file, register.index - 1);
            let earlier = after[..distance].iter().rev().chain(before.iter().rev().take(NEARBY));
            let mut writers = earlier.filter(|each| {
                accesses(sass, each).iter().any(|touch| touch.is_write && touch.covers(low))
            });
            let writer = writers.next()?;
            let is_zero = || {
                matches!(sass.operands(writer).last()?.kind, OperandKind::Register(zero) if zero.is_fixed()).then_some(0)
            };
            let low_bits = moved_bits(sass, writer)
                .map(|(_, bits)| bits)
                .or_else(|| is_zero().filter(|_| writer.opcode.class == Class::Move))?;
            Some(format!(
                "double {}",
                float(f64::from_bits(u64::from(bits) << 32 | u64::from(low_bits)), false)
            ))
        }
        _ => None,
    }
}

/// The bits of a 16-bit float that a listing prints in decimal.
pub fn half_bits(value: f64) -> Option<u16> {
    let (size, sign) = (value.abs(), u16::from(value.is_sign_negative()) << 15);
    if value.is_infinite() {
        return Some(sign | 0x7c00);
    }
    let exponent = size.log2().floor().max(-14.0);
    let bits = (exponent + 14.0) * 1024.0 + (size / (exponent - 10.0).exp2()).round();
    (!value.is_nan() && bits < 31744.0).then_some(sign | bits as u16)
}
