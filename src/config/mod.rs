//! Settings from the config file, the environment and options.

mod file;
mod settings;

pub use file::Config;
pub use settings::{AlignMode, Settings};
