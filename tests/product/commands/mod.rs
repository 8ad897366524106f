//! What all commands share, `list` and `map`, and the docs that describe them.

mod brief;
mod conventions;
mod docs;
mod files;
mod logs;
mod selection;
