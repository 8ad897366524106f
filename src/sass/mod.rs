//! SASS listings: one line grammar for every dialect.

mod columns;
mod control;
mod cursor;
mod glance;
mod grid;
mod heading;
mod layout;
mod lexer;
mod line;
mod locations;
mod operands;
mod parser;
mod statement;
mod tail;
mod targets;

pub(crate) use control::set_encodings;
pub(crate) use glance::Glance;
pub(crate) use grid::Grid;
pub(crate) use heading::Heading;
pub(crate) use lexer::{Token, register_named, tokens};
pub(crate) use line::{Line, is_function_label, is_signature, is_word_label};
pub(crate) use parser::{opcode_of, parse};
pub(crate) use statement::{Address, Statement};
