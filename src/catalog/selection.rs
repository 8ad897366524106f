use regex::Regex;

use super::demangle;
use crate::isa::Arch;

/// What `--kernel` and `--arch` ask for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub kernel: Option<Regex>,
    pub arch: Option<Arch>,
}

impl Selection {
    /// Whether the pattern matches the name as it is spelled, or demangled.
    pub fn takes_name(&self, name: &str) -> bool {
        self.kernel.as_ref().is_none_or(|pattern| {
            pattern.is_match(name) || demangle(name).is_some_and(|name| pattern.is_match(&name))
        })
    }

    /// Code that does not state its architecture is never ruled out.
    pub fn takes_arch(&self, arch: Option<Arch>) -> bool {
        self.arch.zip(arch).is_none_or(|(wanted, arch)| wanted.selects(arch))
    }
}

/// Reads `--kernel`. It matches as plain text too, so that a pasted `f(float*)` finds itself.
pub fn kernel_pattern(text: &str) -> Result<Regex, regex::Error> {
    let literal = regex::escape(text);
    match Regex::new(text) {
        Ok(_) => Regex::new(&format!("{literal}|(?:{text})")),
        Err(_) => Regex::new(&literal),
    }
}
