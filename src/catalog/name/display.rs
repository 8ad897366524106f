//! Mangled, demangled and shortened names.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Substitutions let a short mangled name stand for an enormous one.
const LONGEST_DEMANGLED: usize = 1 << 16;

/// The type before a template's constant, as in `(Mode)0`.
static CASTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\([\w ]+\)(?<value>-?\d)").expect("a valid pattern"));

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_DEMANGLED { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// The C++ or Rust name behind a mangled one; `None` when it is not mangled.
pub(crate) fn demangle(name: &str) -> Option<String> {
    // With `-rdc`, nvcc puts a prefix of its own before the names of static kernels.
    let name = match name.strip_prefix("__nv_static_") {
        Some(rest) => {
            let (length, rest) = rest.split_once('_')?;
            rest.get(length.parse().ok()?..)?.strip_prefix('_')?
        }
        None => name,
    };
    let has_rust_hash = name.len() > 20 && name.as_bytes()[name.len() - 20..].starts_with(b"17h");
    if (name.starts_with("_R") || has_rust_hash)
        && let Ok(rust) = rustc_demangle::try_demangle(name)
    {
        return Some(format!("{rust:#}"));
    }
    if !name.starts_with("_Z") {
        return None;
    }
    // The default limits are too low for CUB's and CUTLASS's templates.
    let parsing = cpp_demangle::ParseOptions::default().recursion_limit(256);
    let printing = cpp_demangle::DemangleOptions::new().recursion_limit(256);
    let mut demangled = Bounded(String::with_capacity(name.len() * 2));
    let symbol = cpp_demangle::Symbol::new_with_options(name, &parsing).ok()?;
    symbol.structured_demangle(&mut demangled, &printing).ok()?;
    Some(demangled.0)
}

/// The demangled name, or the name itself when it is not mangled.
pub(crate) fn display_name(name: &str) -> Cow<'_, str> {
    demangle(name).map_or(Cow::Borrowed(name), Cow::Owned)
}

/// The display name in at most `width` characters. It gives up, in this order, the return type,
/// the parameters, namespaces, inner template arguments, and only then the end of the name.
pub(crate) fn short_name(name: &str, width: usize) -> String {
    let fits = |text: &str| text.chars().count() <= width;
    let full = display_name(name);
    let signature = without_return_type(&full);
    if fits(signature) {
        return signature.to_owned();
    }
    let head = without_parameters(signature);
    let tail = if head.len() < signature.len() { "(…)" } else { "" };
    if fits(&format!("{head}{tail}")) {
        return format!("{head}{tail}");
    }
    let bare = without_clutter(head);
    /// How many levels of brackets each form keeps, from the longest form to the shortest.
    const DEPTHS: [usize; 4] = [usize::MAX, 3, 2, 1];
    let folded = DEPTHS.map(|depth| fold_from(&bare, depth, 0));
    if let Some(depth) = folded.iter().position(|text| fits(text)) {
        if depth > 0
            && let Some(text) = unfolded_in_part(&folded[depth - 1], DEPTHS[depth], width)
        {
            return text;
        }
        return folded[depth].clone();
    }
    if width == 0 {
        return String::new();
    }
    let mut cut: String = folded[3].chars().take(width - 1).collect();
    if !cut.ends_with('…') {
        cut.push('…');
    }
    cut
}

/// The whole display name, less its return type, namespaces and casts.
pub(super) fn bare_name(name: &str) -> String {
    without_clutter(without_return_type(&display_name(name)))
}

fn without_clutter(text: &str) -> String {
    CASTS.replace_all(&without_namespaces(text), "$value").replace(" >", ">")
}

/// What every spelling of a function's name has in common: no scope, templates or parameters.
pub(crate) fn base_name(demangled: &str) -> String {
    let mut head = without_namespaces(without_parameters(without_return_type(demangled)));
    head.truncate(head.find('<').unwrap_or(head.len()));
    head
}

/// What the instances of a template have in common: all that comes before the first arguments.
pub(crate) fn template_name(demangled: &str) -> &str {
    let head = without_parameters(without_return_type(demangled));
    // NVIDIA's demangler opens a name with `<unnamed>::`.
    match head.char_indices().find(|&(at, each)| each == '<' && at > 0) {
        Some((open, _)) => &head[..open],
        None => head,
    }
}

/// Each character with the number of brackets that enclose it.
fn nested(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let mut depth = 0usize;
    text.char_indices().map(move |(at, character)| {
        if matches!(character, '>' | ')' | '}') {
            depth = depth.saturating_sub(1);
        }
        let outside = depth;
        if matches!(character, '<' | '(' | '{') {
            depth += 1;
        }
        (at, character, outside)
    })
}

fn without_parameters(signature: &str) -> &str {
    let open = nested(signature).filter(|&(_, each, depth)| each == '(' && depth == 0).last();
    match open {
        Some((at @ 1.., ..)) if signature.trim_end_matches(" const").ends_with(')') => {
            &signature[..at]
        }
        _ => signature,
    }
}

fn without_return_type(signature: &str) -> &str {
    let head = without_parameters(signature);
    let blank = nested(head).filter(|&(_, each, depth)| each == ' ' && depth == 0).last();
    match blank {
        Some((at, ..)) if head.len() < signature.len() && !head.contains("operator") => {
            &signature[at + 1..]
        }
        _ => signature,
    }
}

fn without_namespaces(text: &str) -> String {
    let text = text.replace("(anonymous namespace)::", "").replace("<unnamed>::", "");
    let mut bare = String::with_capacity(text.len());
    let mut parts = text.split("::").peekable();
    while let Some(part) = parts.next() {
        if parts.peek().is_none() {
            bare += part;
            break;
        }
        let kept = part.trim_end_matches(|each: char| each.is_alphanumeric() || each == '_');
        bare += kept;
        // `Policy<int>::Inner` names a member, which needs its owner.
        if kept.len() == part.len() {
            bare += "::";
        }
    }
    bare
}

/// Spends spare room on the first arguments, which tell the most: `finer` up to some comma, and
/// from there on folded to `limit`.
fn unfolded_in_part(finer: &str, limit: usize, width: usize) -> Option<String> {
    let commas = nested(finer).filter(|&(at, each, _)| each == ',' && at < 4 * width);
    let forms = commas.map(|(at, ..)| fold_from(finer, limit, at));
    forms.take_while(|form| form.chars().count() <= width).last()
}

/// From byte `start` on, replaces what is inside more than `limit` brackets with an ellipsis.
fn fold_from(text: &str, limit: usize, start: usize) -> String {
    let (mut folded, mut open) = (String::new(), usize::MAX);
    for (at, character, depth) in nested(text) {
        // Brackets that were opened before `start` are still closed.
        let closes = at >= start && depth < open;
        open = if at <= start { depth } else { open.min(depth) };
        if at <= start + 1 && start > 0 || depth <= limit || closes && at > start {
            folded.push(character);
        } else if !folded.ends_with('…') {
            folded.push('…');
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCAN: &str = "_ZN3lib6detail4scanINS_6PolicyINS_4PairIifEELi128EEEPfEEvT0_S6_i";

    #[test]
    fn cpp_and_rust_names_demangle_and_plain_ones_do_not() {
        assert_eq!(demangle("_Z5saxpyifPKfPf").unwrap(), "saxpy(int, float, float const*, float*)");
        assert_eq!(demangle("_ZN4demo3add17h0123456789abcdefE").unwrap(), "demo::add");
        assert_eq!(demangle("_RNvC4demo3add").unwrap(), "demo::add");
        assert_eq!(demangle("__nv_static_22__ab12cd34_4_k_cu__Z1fi__Z1kPf").unwrap(), "k(float*)");
        assert_eq!(demangle("f"), None);
    }

    #[test]
    fn shortening_keeps_the_most_telling_parts() {
        assert_eq!(
            short_name(SCAN, 70),
            "lib::detail::scan<lib::Policy<lib::Pair<int, float>, 128>, float*>(…)"
        );
        assert_eq!(short_name(SCAN, 50), "scan<Policy<Pair<int, float>, 128>, float*>");
        assert_eq!(short_name(SCAN, 36), "scan<Policy<Pair<…>, 128>, float*>");
        assert_eq!(short_name(SCAN, 24), "scan<Policy<…>, float*>");
        assert_eq!(short_name(SCAN, 8), "scan<Po…");
        assert!((0..120).all(|width| short_name(SCAN, width).chars().count() <= width));
    }
}
