//! How functions pass arguments and use their stack.

use crate::isa::{
    Class, Function, Instruction, OperandKind, Register, RegisterFile, STACK_POINTER,
};

/// The byte of its frame that a SASS local load or store names outright.
pub fn frame_offset(function: &Function, instruction: &Instruction) -> Option<u32> {
    let is_local = matches!(instruction.opcode.class, Class::LocalLoad | Class::LocalStore);
    function.operands(instruction).iter().filter(|_| is_local).find_map(|operand| {
        match operand.kind {
            OperandKind::Memory(address)
                if address.base == Some(STACK_POINTER) && address.uniform.is_none() =>
            {
                u32::try_from(address.offset).ok()
            }
            _ => None,
        }
    })
}

/// Which word of its parameters a SASS device function finds in a register.
pub fn argument_word(register: Register) -> Option<u32> {
    register
        .index
        .checked_sub(4)
        .filter(|word| register.file == RegisterFile::General && *word < 12)
}

/// The variable and word that a PTX `ld.param` or `st.param` starts at.
pub fn parameter_slot<'f>(
    function: &'f Function,
    instruction: &Instruction,
) -> Option<(&'f str, u32)> {
    let is_parameter = matches!(instruction.opcode.class, Class::ConstantLoad | Class::Move)
        && function.modifiers(instruction).any(|each| each.starts_with("param"));
    function.operands(instruction).iter().filter(|_| is_parameter).find_map(|operand| match operand
        .kind
    {
        OperandKind::Memory(address) => {
            Some((function.str(address.symbol), u32::try_from(address.offset / 4).ok()?))
        }
        _ => None,
    })
}

/// Whether a SASS mark closes what came before it rather than opening what follows.
pub fn closes_region(function: &Function, instruction: &Instruction) -> bool {
    function.base(instruction) == "ENDCOLLECTIVE"
}

/// Whether a SASS branch or call names an absolute address rather than an offset.
pub fn is_absolute_jump(mnemonic: &str) -> bool {
    ["JMP", "JCAL", "CALL.ABS"].iter().any(|start| mnemonic.starts_with(start))
}
