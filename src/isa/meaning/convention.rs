//! How functions pass arguments and use their stack.

use crate::isa::{
    Class, Function, Instruction, Operand, OperandKind, Register, RegisterFile, STACK_POINTER,
};

/// The byte of its frame that a SASS local load or store names outright.
pub fn frame_offset(function: &Function, instruction: &Instruction) -> Option<u32> {
    let is_local = matches!(instruction.opcode.class, Class::LocalLoad | Class::LocalStore);
    stack_offsets(function, instruction)
        .filter(|_| is_local)
        .find_map(|offset| offset.try_into().ok())
}

/// The offsets of the addresses that are the stack pointer plus a constant.
pub fn stack_offsets(function: &Function, instruction: &Instruction) -> impl Iterator<Item = i64> {
    let addresses = function.addresses(instruction);
    addresses
        .filter(|at| at.base == Some(STACK_POINTER) && at.uniform.is_none())
        .map(|at| at.offset)
}

fn is_stack_pointer(operand: &Operand) -> bool {
    operand.register() == Some(STACK_POINTER)
}

/// The constant that an instruction adds to the stack pointer, if it reads that as a value.
pub fn added_to_stack_pointer(function: &Function, instruction: &Instruction) -> Option<i64> {
    // A debug build compares it with the stack's limit.
    let (_, sources) = function
        .operands(instruction)
        .split_first()
        .filter(|(result, _)| !result.is_predicate())?;
    let place = sources.iter().position(is_stack_pointer)?;
    let is_sum = function.base(instruction).contains("ADD");
    let constant = sources[place..].iter().find_map(Operand::integer).filter(|_| is_sum);
    Some(constant.map_or(0, |constant| i64::from(constant as i32)))
}

pub fn moves_stack_pointer(function: &Function, instruction: &Instruction) -> bool {
    function.operands(instruction).first().is_some_and(is_stack_pointer)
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
