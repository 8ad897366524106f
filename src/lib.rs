//! PTX beside SASS: reading, aligning, reviewing and showing GPU assembly.
//!
//! A module imports only from those declared above it; `docs/architecture.md` says why.

#![warn(unreachable_pub)]

mod config;

mod cancel;

mod text;

mod isa;

mod ptx;

mod sass;

mod binary;

mod learned;

mod toolchain;

mod catalog;

mod flow;

mod warp;

mod align;

mod review;

mod search;

mod diff;

mod workspace;

mod render;

mod tui;

mod cli;

pub mod bench;

#[cfg(test)]
mod tests;

pub use cli::run;
