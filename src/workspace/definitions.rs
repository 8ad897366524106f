//! The functions that a source file defines, for their names and those of their arguments.
//!
//! It reads only as much of C++ and Python as that takes, and leaves out what it does not follow.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

/// Words that a parenthesis follows without making them the name of a function.
const NOT_NAMES: &str = "alignas decltype explicit noexcept requires sizeof";
/// The last word of an argument that has no name can be one of these.
const TYPE_WORDS: &str =
    "bool char const double float int long short signed unsigned void volatile";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Definition {
    pub name: String,
    /// From its name to its end, counted from 1.
    pub lines: RangeInclusive<u32>,
    /// C++ only. An argument without a name has an empty one.
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions(Vec<Definition>);

impl Definitions {
    pub(crate) fn of(path: &str, text: &str) -> Self {
        Definitions(if path.ends_with(".py") { python(text) } else { cpp(text) })
    }

    /// The innermost function that holds a line.
    pub(crate) fn at(&self, line: u32) -> Option<&Definition> {
        self.0.iter().rfind(|each| each.lines.contains(&line))
    }
}

fn python(text: &str) -> Vec<Definition> {
    // The definitions that have not ended, each with its indentation.
    let (mut all, mut open) = (Vec::<Definition>::new(), Vec::<(usize, usize)>::new());
    for (line, number) in text.lines().zip(1..) {
        let code = line.trim_start();
        if code.is_empty() || code.starts_with(['#', ')']) {
            continue;
        }
        let indentation = line.len() - code.len();
        while let Some((_, ended)) = open.pop_if(|it| it.0 >= indentation) {
            all[ended].lines = *all[ended].lines.start()..=number - 1;
        }
        if let Some((name, _)) = code.strip_prefix("def ").and_then(|rest| rest.split_once('(')) {
            open.push((indentation, all.len()));
            let name = name.trim().to_owned();
            all.push(Definition { name, lines: number..=u32::MAX, arguments: Vec::new() });
        }
    }
    all
}

/// Comments, literals and preprocessor lines, which are passed over; then words and marks.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let passed = r#"//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#(?:\\\r?\n|.)*"#;
    Regex::new(&format!(r"{passed}|[0-9][0-9A-Za-z_.']*|[A-Za-z_][0-9A-Za-z_]*|::|->|[!-~]"))
        .expect("a valid pattern")
});

fn cpp(text: &str) -> Vec<Definition> {
    let (mut all, mut heading) = (Vec::<Definition>::new(), Vec::new());
    // Inside a function: how many braces are open. Outside: how many parentheses.
    let (mut braces, mut parentheses) = (0, 0_u32);
    let (mut line, mut counted) = (1, 0);
    for found in TOKEN.find_iter(text) {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..found.start()]).count() as u32;
        counted = found.start();
        match found.as_str() {
            "{" if braces > 0 => braces += 1,
            "}" if braces > 0 => {
                braces -= 1;
                if let Some(last) = all.last_mut() {
                    last.lines = *last.lines.start()..=line;
                }
            }
            _ if braces > 0 => {}
            mark @ ("{" | "}" | ";") if parentheses == 0 => {
                if mark == "{"
                    && let Some(definition) = function(&heading)
                {
                    all.push(definition);
                    braces = 1;
                }
                heading.clear();
            }
            token if token.starts_with(['#', '"']) || token.starts_with('/') && token != "/" => {}
            token => {
                parentheses = parentheses.saturating_add_signed(nesting(token, "(", ")"));
                heading.push((token, line));
            }
        }
    }
    all
}

/// By how much a token changes the depth of some brackets.
fn nesting(token: &str, openers: &str, closers: &str) -> i32 {
    if token.len() != 1 {
        0
    } else if openers.contains(token) {
        1
    } else if closers.contains(token) {
        -1
    } else {
        0
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_')
}

/// Attributes such as `__launch_bounds__`, and macros, come before the name.
fn is_name(word: &str) -> bool {
    is_word(word)
        && !word.ends_with("__")
        && word.contains(|letter: char| letter.is_ascii_lowercase())
        && !NOT_NAMES.split(' ').any(|other| other == word)
}

/// The function whose body follows these tokens, if they are the heading of one.
fn function(heading: &[(&str, u32)]) -> Option<Definition> {
    let (mut angles, mut parentheses, mut name) = (0, 0, None);
    for (position, &(token, line)) in heading.iter().enumerate() {
        let is_outside = angles == 0 && parentheses == 0;
        if token == "operator" && is_outside {
            let marks = heading[position + 1..].iter().map(|it| it.0);
            let symbol: String = marks.take_while(|mark| *mark != "(").collect();
            let name = format!("operator{}", if symbol.is_empty() { "()" } else { &symbol });
            return Some(Definition { name, lines: line..=u32::MAX, arguments: Vec::new() });
        }
        match (token, name) {
            ("(", Some((name, line))) if is_outside && is_name(name) => {
                let arguments = arguments(&heading[position + 1..]);
                return Some(Definition { name: name.into(), lines: line..=u32::MAX, arguments });
            }
            ("=", _) if is_outside => return None,
            ("<", _) => {}
            _ if is_outside => name = Some((token, line)),
            _ => {}
        }
        parentheses += nesting(token, "(", ")");
        if parentheses == 0 {
            angles = (angles + nesting(token, "<", ">")).max(0);
        }
    }
    None
}

/// `tokens` follow the opening parenthesis.
fn arguments(tokens: &[(&str, u32)]) -> Vec<String> {
    let (mut names, mut own) = (Vec::new(), Vec::new());
    let mut depth = 0;
    for &(token, _) in tokens {
        if depth == 0 && matches!(token, "," | ")") {
            let declaration = own.split(|token| *token == "=").next().unwrap_or_default();
            match declaration {
                // A pack stands for any number of arguments.
                _ if declaration.contains(&".") => return Vec::new(),
                [] | ["void"] => {}
                [.., before, last] if is_argument_name(before, last, declaration.len()) => {
                    names.push((*last).to_owned());
                }
                _ => names.push(String::new()),
            }
            own.clear();
            if token == ")" {
                break;
            }
        } else if depth == 0 && nesting(token, "(<[{", "") == 0 {
            own.push(token);
        } else {
            depth += nesting(token, "(<[{", ")>]}");
        }
    }
    names
}

fn is_argument_name(before: &str, last: &str, tokens: usize) -> bool {
    let is_type = TYPE_WORDS.split(' ').any(|word| word == last) || last.ends_with("__");
    is_word(last) && !is_type && before != "::" && (before != "const" || tokens > 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(path: &str, text: &str) -> Vec<String> {
        let definitions = Definitions::of(path, text);
        let name = |line| definitions.at(line).map_or("", |it| &it.name).to_owned();
        (1..=text.lines().count() as u32).map(name).collect()
    }

    #[test]
    fn a_line_of_cpp_belongs_to_the_function_around_it() {
        let text = "namespace n { template <int N = (1 > 2)> struct S : B<f(N)> { // g() {\n\
            #define M(x) {\n\
            template <class T> HOST_DEVICE(a) auto load<4>(T t = T{}) const {\n\
            if (t) { puts(\"}\"); for_each([&](int) { '{'; }); }\n\
            }\n\
            int table[2] = { h(1), 2 };\n\
            void operator()(int) { }\n\
            }; }";
        assert_eq!(names("k.cuh", text), ["", "", "load", "load", "load", "", "operator()", ""]);
    }

    #[test]
    fn arguments_have_their_names_and_never_those_of_their_types() {
        let arguments = |list: &str| {
            let text = format!("__global__ void __launch_bounds__(64, 2) k({list}) {{}}");
            Definitions::of("k.cu", &text).at(1).unwrap().arguments.join(" ")
        };
        assert_eq!(arguments("const float *__restrict__ in, Pair<A, B> p, int n = 4"), "in p n");
        assert_eq!(arguments("unsigned int, const T, std::size_t, T *, int a[3]"), "    a");
        assert_eq!(arguments("int n, Rest... rest"), "");
    }

    #[test]
    fn a_line_of_python_belongs_to_the_innermost_def() {
        let text = "def outer(\n  a,\n):\n  def inner(b):\n    return b\n  return a\nx = 1";
        assert_eq!(names("k.py", text), ["outer", "outer", "outer", "inner", "inner", "outer", ""]);
    }
}
