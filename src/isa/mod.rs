//! The instruction form that both languages share, and all that is known about opcodes and chips.

mod access;
mod arch;
mod asynchronous;
mod chip;
mod class;
mod constant_bank;
mod control;
mod convention;
mod encoding;
mod function;
pub(crate) mod help;
pub(crate) mod idioms;
mod limits;
mod mnemonic;
mod modifier;
mod number;
mod opcode;
mod operand;
mod operation;
pub(crate) mod ordering;
mod pipe;
mod record;
mod refine;
mod scoreboards;
pub(crate) mod semantics;
mod special;
mod suffix;
mod table;
mod widths;

pub(crate) use access::{Access, CARRY, Via, accesses, is_conditional, result_count};
pub(crate) use arch::{Arch, Preference};
pub(crate) use asynchronous::{BarrierUse, instruction_descriptor};
pub(crate) use chip::{Chip, Generation};
pub(crate) use class::{Class, Transfer};
pub(crate) use constant_bank::{BankLayout, BankSlot, ConstantLayout};
pub(crate) use control::Control;
pub(crate) use convention::{
    STACK_POINTER, added_to_stack_pointer, argument_word, call_registers, frame_offset,
    is_callee_saved, moves_stack_pointer, parameter_slot, stack_offsets,
};
pub(crate) use encoding::{Encoded, StackUse};
pub(crate) use function::{
    BlockBound, Function, Guard, Instruction, Language, ModuleVariable, Parameter, Problem,
    Resources, Row, RowKind, SourceLocation, Target, Variable, VirtualRegister,
};
pub(crate) use limits::Limits;
pub(crate) use mnemonic::{atomic_operation, half_of_pair, tensor_map_fields};
pub(crate) use modifier::{Comparison, Flag, Logic, Relation, Shape, Space};
pub(crate) use number::{FloatFormat, NumberKind, NumberType, Rounding};
pub(crate) use opcode::Opcode;
pub(crate) use operand::{Address, AddressForm, Operand, OperandKind, Register, RegisterFile};
pub(crate) use operation::{Group, Mark, MathFunction, MbarrierOp, Op};
pub(crate) use pipe::{Cycles, Pipe};
pub(crate) use scoreboards::Scoreboards;
pub(crate) use special::Special;
pub(crate) use suffix::{Part, Suffixes};
pub(crate) use table::{PADDING, may_be_call_or_jump};
pub(crate) use widths::conversion_types;
