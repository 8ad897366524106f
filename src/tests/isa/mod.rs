//! The opcode records and the semantics.

mod disassembly;
mod forms;
mod kernels;
mod records;
mod roles;
mod semantics;
