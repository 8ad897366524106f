//! The names whose addresses a module takes. The functions among them are all that a call through
//! a pointer can reach.

use bstr::ByteSlice;

/// Each once, in order. They stand in initial values, as of a virtual table, and in `mov`.
pub(crate) fn addressed_names(module: &[u8]) -> Vec<String> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '$' | '%' | '.');
    let mut names = Vec::new();
    for statement in module.split_str(";") {
        let values = match statement.rfind_byte(b'=') {
            Some(equals) => &statement[equals..],
            None if statement.contains_str("mov.") => {
                statement.rsplit_str(",").next().unwrap_or_default()
            }
            None => continue,
        };
        for word in values.fields_with(|it| !is_in_name(it)) {
            if word[0].is_ascii_alphabetic() || matches!(word[0], b'_' | b'$') {
                names.push(word.to_str_lossy().into_owned());
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}
