//! Modifiers that few callers ask for, and that are therefore read from the text when they do.

use smallvec::{SmallVec, smallvec};

use super::{Flag, Function, Instruction, Op, Operand};

fn modifiers<'f>(
    function: &'f Function,
    instruction: &Instruction,
) -> impl Iterator<Item = &'f str> {
    function.str(instruction.mnemonic).split('.').skip(1)
}

/// What an atomic does to memory, in PTX's word for it. `None` for the operations by which ptxas
/// emulates others: compare-and-swap, and a count of lanes.
pub(crate) fn atomic_operation(
    function: &Function,
    instruction: &Instruction,
) -> Option<&'static str> {
    const OPERATIONS: [&str; 7] = ["add", "min", "max", "and", "or", "xor", "exch"];
    modifiers(function, instruction)
        .find_map(|modifier| OPERATIONS.into_iter().find(|it| it.eq_ignore_ascii_case(modifier)))
}

/// Some bits of one word of a tensor map.
#[derive(Clone, Copy)]
pub(crate) struct MapField {
    pub offset: u32,
    pub mask: u32,
}

/// What `tensormap.replace` changes.
pub(crate) fn tensor_map_fields(
    function: &Function,
    instruction: &Instruction,
) -> SmallVec<[MapField; 2]> {
    let axis = function.operands(instruction).get(1).and_then(Operand::integer).unwrap_or(0);
    let axis = axis.clamp(0, 4) as u32;
    let field = |offset, mask| MapField { offset, mask };
    for modifier in modifiers(function, instruction) {
        return match modifier {
            "global_address" => smallvec![field(0, u32::MAX)],
            "rank" => smallvec![field(0x8, 0x70)],
            "elemtype" => smallvec![field(0x8, 0x780)],
            "interleave_layout" => smallvec![field(0x8, 0x1800)],
            "swizzle_mode" => smallvec![field(0x8, 0x6000), field(0x8, 0x40_0000)],
            "fill_mode" => smallvec![field(0x8, 0x8000)],
            "swizzle_atomicity" => smallvec![field(0x8, 0x18_0000)],
            // The top four bits of each stride share a word.
            "global_stride" => {
                smallvec![field(0xc + 4 * axis, u32::MAX), field(0x1c, 0xf << (4 * axis))]
            }
            "global_dim" => smallvec![field(0x20 + 4 * axis, u32::MAX)],
            "element_stride" => smallvec![field(0x34, 0x7 << (3 * axis))],
            "box_dim" if axis == 0 => smallvec![field(0x34, 0xff00_0000)],
            "box_dim" => smallvec![field(0x38, 0xff << (8 * (axis - 1)))],
            _ => continue,
        };
    }
    SmallVec::new()
}

/// One of two instructions that make a pair, and have one operation between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    ArriveInCluster,
    WaitInCluster,
    ReserveTensorMemory,
    FreeTensorMemory,
}

/// The same in both languages.
pub(crate) fn half_of_pair(function: &Function, instruction: &Instruction) -> Option<Half> {
    let mut words = function.str(instruction.mnemonic).split('.');
    let is_in_cluster = instruction.opcode.has(Flag::Cluster);
    words.find_map(|word| match (instruction.opcode.op, word) {
        (Op::Barrier, "UCGABAR_ARV") => Some(Half::ArriveInCluster),
        (Op::Barrier, "UCGABAR_WAIT") => Some(Half::WaitInCluster),
        (Op::Barrier, "arrive") if is_in_cluster => Some(Half::ArriveInCluster),
        (Op::Barrier, "wait") if is_in_cluster => Some(Half::WaitInCluster),
        (Op::ManageTensorMemory, "alloc" | "FIND_AND_SET") => Some(Half::ReserveTensorMemory),
        (Op::ManageTensorMemory, "dealloc" | "AND") => Some(Half::FreeTensorMemory),
        _ => None,
    })
}
