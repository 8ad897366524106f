//! The instruction form that both languages share, and all that is known about opcodes.

mod arch;
mod class;
mod constant_bank;
mod control;
mod function;
pub mod help;
mod operand;
mod ptx_opcodes;
mod sass_opcodes;

pub use arch::Arch;
pub use class::{Class, Opcode, Transfer};
pub use constant_bank::{BankLayout, BankSlot};
pub use control::Control;
pub use function::{
    Function, Guard, Instruction, Language, Parameter, Problem, Resources, Row, RowKind,
    SourceLocation, Target, Variable, VirtualRegister,
};
pub use operand::{Address, Operand, OperandKind, Register, RegisterFile};
