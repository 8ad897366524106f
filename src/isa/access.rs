//! Which registers an instruction reads and writes.

use smallvec::SmallVec;

use super::sass_roles::SassRoles;
use super::{
    Class, Function, Instruction, Language, Operand, OperandKind, Register, RegisterFile, Transfer,
};

/// How an instruction names a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Via {
    /// Index into the instruction's operands.
    Operand(u16),
    Guard,
    /// Not at all, like the carry.
    Implied,
}

/// A run of registers that is read or written: `R2.64` is `R2` with a count of 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub register: Register,
    pub count: u16,
    pub is_write: bool,
    pub via: Via,
}

impl Access {
    pub fn registers(self) -> impl Iterator<Item = Register> {
        (0..self.count).map(move |n| self.register.plus(n.into()))
    }

    pub fn covers(self, register: Register) -> bool {
        register.file == self.register.file
            && register.index.wrapping_sub(self.register.index) < self.count.into()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Accesses(SmallVec<[Access; 8]>);

impl Accesses {
    pub(super) fn add(&mut self, register: Register, count: u16, is_write: bool, via: Via) {
        if !register.is_fixed() && count > 0 {
            self.0.push(Access { register, count, is_write, via });
        }
    }
}

impl std::ops::Deref for Accesses {
    type Target = [Access];

    fn deref(&self) -> &[Access] {
        &self.0
    }
}

pub(super) const CARRY: Register = Register::new(RegisterFile::Carry, 0);

/// The registers of one instruction, in operand order, without `RZ`, `PT` and their like.
/// An unknown opcode is taken to read every operand and to write the first.
pub fn accesses(function: &Function, instruction: &Instruction) -> Accesses {
    let mut found = Accesses::default();
    if let Some(guard) = instruction.guard {
        found.add(guard.register, 1, false, Via::Guard);
    }
    match function.language {
        Language::Ptx => ptx_accesses(function, instruction, &mut found),
        Language::Sass => SassRoles::new(function, instruction).accesses(&mut found),
    }
    if instruction.opcode.class == Class::Unknown
        && let Some(written) = found.iter().find(|each| each.is_write).copied()
    {
        found.add(written.register, written.count, false, written.via);
    }
    found
}

/// How many leading operands receive results.
pub fn result_count(function: &Function, instruction: &Instruction) -> usize {
    if function.language == Language::Sass {
        return SassRoles::new(function, instruction).results();
    }
    let operands = function.operands(instruction);
    let has_results = match instruction.opcode.class {
        _ if operands.first().is_none_or(|first| matches!(first.kind, OperandKind::Memory(_))) => {
            false
        }
        Class::Call => function.text[..operands[0].span.start as usize].trim_end().ends_with('('),
        Class::Branch | Class::Exit | Class::AsyncCopy => false,
        Class::Barrier => {
            function.base(instruction) == "mbarrier" || function.has_modifier(instruction, "red")
        }
        Class::Other => matches!(
            function.base(instruction),
            "alloca" | "stacksave" | "istypep" | "getctarank" | "clusterlaunchcontrol"
        ),
        _ => true,
    };
    operands.iter().take_while(|each| has_results && each.position == 0).count()
}

fn ptx_accesses(function: &Function, instruction: &Instruction, found: &mut Accesses) {
    let results = result_count(function, instruction);
    let base = function.base(instruction);
    for (index, operand) in function.operands(instruction).iter().enumerate() {
        let via = Via::Operand(index as u16);
        match operand.kind {
            OperandKind::Register(register) => {
                found.add(register, 1, index < results, via);
                if index < results && base == "wgmma" {
                    found.add(register, 1, false, via);
                }
            }
            OperandKind::Memory(address) => {
                address.base.into_iter().for_each(|base| found.add(base, 1, false, via));
            }
            _ => {}
        }
    }
    if matches!(base, "addc" | "subc" | "madc") {
        found.add(CARRY, 1, false, Via::Implied);
    }
    if instruction.opcode.class == Class::Integer && function.has_modifier(instruction, "cc") {
        found.add(CARRY, 1, true, Via::Implied);
    }
}

/// Whether an instruction may do nothing: it has a guard, or is a branch with a condition.
pub fn is_conditional(function: &Function, instruction: &Instruction) -> bool {
    let is_condition = |operand: &Operand| match operand.register() {
        Some(register) => register.is_predicate() && (!register.is_fixed() || operand.inverted),
        None => {
            let text = function.str(operand.span).as_bytes();
            matches!(text, [b'C', b'C' | b'0'..=b'3', b'.', test @ ..] if test != b"T" && test != b"TRUE")
        }
    };
    instruction.guard.is_some_and(|guard| guard.negated || !guard.register.is_fixed())
        || function.language == Language::Sass
            && instruction.opcode.transfer != Transfer::None
            && instruction.opcode.class.is_control_flow()
            && (function.operands(instruction).iter().any(is_condition)
                || function.modifiers(instruction).any(|each| matches!(each, "DIV" | "CONV")))
}
