//! PTX: a lexer, a scan for functions, and a tolerant parser.

mod addressed;
mod declaration;
mod demangled;
mod lexer;
mod locations;
mod operands;
mod parser;
mod quoted;
mod scan;
mod scopes;
mod signature;
mod statements;
#[cfg(test)]
mod tests;

pub(crate) use addressed::addressed_names;
pub(crate) use lexer::{Token, tokens};
pub(crate) use parser::parse;
pub(crate) use quoted::unquote;
pub(crate) use scan::{Header, Module, Outline, UNNAMED, scan};
pub(crate) use statements::is_diff_sign;
