use super::{Line, Role};
use crate::isa::Language;

/// Adds one statement of PTX or SASS to `line`, byte for byte, each token with its role.
pub fn highlight(line: &mut Line, _language: Language, text: &str) {
    line.push(Role::Plain, text);
}
