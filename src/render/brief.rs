//! Instructions and source lines, as short as they can be written without losing their sense.

use std::sync::LazyLock;

use regex::Regex;

use super::{Line, Role, shown};
use crate::isa::{Function, Instruction, SourceLocation};

/// A function's name up to this long stays in its parameters' and subroutines' names.
const LONGEST_KEPT_NAME: usize = 24;
const LONGEST_SOURCE_TEXT: usize = 100;

/// More than four registers in braces, such as the accumulators of a `wgmma`.
static LONG_VECTOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{ ?(?<first>[%\w]+), ?(?<inside>[%\w]+(?:, ?[%\w]+){2,}), ?(?<last>[%\w]+) ?\}")
        .expect("a pattern")
});

/// An instruction on one line, with `…` for its function's name and for the inside of a long vector.
pub(crate) fn brief_statement(function: &Function, instruction: &Instruction) -> String {
    let mut text = function.str(instruction.span).to_owned();
    if function.name.len() > LONGEST_KEPT_NAME && text.len() > function.name.len() {
        text = text.replace(&function.name, "…");
    }
    let text = shown(&text);
    if !text.contains('{') {
        return text;
    }
    LONG_VECTOR.replace_all(&text, "{$first, …, $last}").into_owned()
}

/// A highlighted instruction, with `…` for the inside of each long vector.
pub(super) fn without_long_vectors(mut code: Line) -> Line {
    while code.text().contains('{')
        && let Some(vector) = LONG_VECTOR.captures(code.text())
    {
        let inside = vector.name("inside").expect("a part of every match").range();
        code = code.elide(inside);
    }
    code
}

/// The last part of a path, which may have been recorded on another system.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `k.cu:12`
pub(crate) fn brief_source(source: &SourceLocation) -> String {
    format!("{}:{}", file_name(&source.file), source.line)
}

/// The text of a source line, which may be a generated one of any length.
pub(crate) fn brief_text(text: &str) -> Line {
    Line::of(Role::Plain, shown(text)).window(0, LONGEST_SOURCE_TEXT)
}
