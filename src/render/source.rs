//! CUDA, Python and other sources, parsed by syntect.

use std::path::Path;
use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::{Line, Role};

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_nonewlines);

/// The role of each of syntect's scopes. The first that fits the innermost scope wins.
static ROLES: LazyLock<Vec<(Scope, Role)>> = LazyLock::new(|| {
    let roles = [
        ("comment", Role::Comment),
        ("string", Role::Text),
        ("constant", Role::Number),
        ("keyword.operator", Role::Special),
        ("keyword", Role::Keyword),
        ("storage.type", Role::Type),
        ("storage", Role::Keyword),
        ("support.type", Role::Type),
        ("support.function", Role::Opcode),
        ("entity.name.function", Role::Accent),
        ("entity.name", Role::Type),
        ("variable.function", Role::Opcode),
        ("variable.annotation", Role::Special),
    ];
    roles.iter().filter_map(|(scope, role)| Some((Scope::new(scope).ok()?, *role))).collect()
});

/// The parser's regexes can take seconds on a generated line.
const LONGEST_PARSED: usize = 2000;

fn expanded(line: &str) -> String {
    line.replace('\t', "    ")
}

/// The lines of a source file, to show while the slow highlighting runs.
pub(crate) fn plain_source(text: &str) -> Vec<Line> {
    text.lines().map(|line| Line::of(Role::Plain, expanded(line))).collect()
}

/// The lines of a source file, highlighted one at a time. What has no syntax of its own, such as
/// `.cu` and `.cuh`, is read as C++.
pub(crate) fn highlighted_source<'a>(
    path: &str,
    text: &'a str,
) -> impl Iterator<Item = Line> + use<'a> {
    let extension = match Path::new(path).extension().and_then(|it| it.to_str()) {
        // A header here is C++, whichever language syntect gives the ending to.
        None | Some("h") => "cpp",
        Some(extension) => extension,
    };
    let by_extension = |extension| SYNTAXES.find_syntax_by_extension(extension);
    let syntax = by_extension(extension).or_else(|| by_extension("cpp"));
    let mut parser = ParseState::new(syntax.unwrap_or_else(|| SYNTAXES.find_syntax_plain_text()));
    let mut stack = ScopeStack::new();
    text.lines().map(move |text| {
        let text = expanded(text);
        let mut steps = Vec::new();
        if text.len() <= LONGEST_PARSED {
            steps = parser.parse_line(&text, &SYNTAXES).unwrap_or_default();
        }
        let mut line = Line::default();
        for (range, step) in ScopeRangeIterator::new(&steps, &text) {
            let role = stack.apply(step).ok().and_then(|()| role_of(&stack));
            line.push(role.unwrap_or_default(), &text[range]);
        }
        line
    })
}

fn role_of(stack: &ScopeStack) -> Option<Role> {
    for &scope in stack.as_slice().iter().rev() {
        for &(prefix, role) in ROLES.iter() {
            if prefix.is_prefix_of(scope) {
                return Some(role);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuda_is_read_as_cpp_and_python_as_itself() {
        let role =
            |path, text| highlighted_source(path, text).last().unwrap().spans().last().unwrap().1;
        assert_eq!(role("k.cu", "/* a\nb */"), Role::Comment);
        assert_eq!(role("k.py", "x = 1 # one"), Role::Comment);
        assert_eq!(role("k.cuh", "\treturn"), Role::Keyword);
    }
}
