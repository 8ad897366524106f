//! What a load or store moves.

use crate::isa::{Function, Instruction, Language, PtxType};

/// The bytes that each thread loads or stores.
pub fn access_bytes(function: &Function, instruction: &Instruction) -> u32 {
    let mut modifiers = function.modifiers(instruction);
    if function.language == Language::Ptx {
        let bits = modifiers.find_map(PtxType::named).map_or(32, |element| element.bits);
        return vector_length(function, instruction) * u32::from(bits) / 8;
    }
    let size = modifiers.find_map(|word| match word.trim_start_matches(['U', 'S', 'F']) {
        "8" => Some(1),
        "16" => Some(2),
        "64" => Some(8),
        "96" => Some(12),
        "128" => Some(16),
        "256" => Some(32),
        _ => None,
    });
    size.unwrap_or(4)
}

/// The elements of a PTX access: 4 for `.v4`.
pub fn vector_length(function: &Function, instruction: &Instruction) -> u32 {
    let length = |word: &str| word.strip_prefix('v')?.parse::<u8>().ok();
    function.modifiers(instruction).find_map(length).map_or(1, u32::from)
}

/// Whether a load says that nothing will read its data again.
pub fn is_last_use(function: &Function, instruction: &Instruction) -> bool {
    function.has_modifier(instruction, "LU")
}

/// Whether nvdisasm marked an instruction as a spill or a reload.
pub fn is_noted_spill(function: &Function, instruction: &Instruction) -> bool {
    function.str(instruction.note).contains("SpillRefill")
}
