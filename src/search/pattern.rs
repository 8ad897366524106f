//! Regular expressions that do not depend on a listing's spacing.

use std::ops::Range;

use anyhow::{Result, anyhow};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, Hir, HirKind, Literal, Look, Repetition,
};

/// How to read a pattern.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Syntax {
    pub ignore_case: bool,
    /// It is text, and no regular expression.
    pub fixed: bool,
    pub whole_word: bool,
    /// It must match all of an instruction or a line, but for the blanks and semicolon around that.
    pub whole_line: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    exact: Regex,
    /// Matches within every raw line whose tidied text `exact` matches, and within few others.
    coarse: Regex,
    /// It mentions the blank before an instruction or the semicolon after it, which tidying drops.
    needs_margins: bool,
}

impl Pattern {
    /// A pattern that matches where any of `patterns` does.
    pub(crate) fn new(patterns: &[impl AsRef<str>], syntax: Syntax) -> Result<Self> {
        let (mut choices, mut needs_margins) = (Vec::new(), false);
        for pattern in patterns.iter().flat_map(|pattern| pattern.as_ref().split('\n')) {
            let text = if syntax.fixed { regex::escape(pattern) } else { pattern.to_owned() };
            let mut parser = ParserBuilder::new();
            parser.unicode(!text.is_ascii()).utf8(false).case_insensitive(syntax.ignore_case);
            choices.push(parser.build().parse(&text).map_err(|error| explain(pattern, &error))?);
            let inside = text.trim_start_matches('^').trim_end_matches(['+', '$']);
            let is_edge = |blank: &&str| inside.starts_with(blank) || inside.ends_with(blank);
            needs_margins |= text.contains(';') || [" ", "\t", r"\s"].iter().any(is_edge);
        }
        let mut hir = Hir::alternation(choices);
        if syntax.whole_word {
            let [start, end] = [Look::WordStartHalfAscii, Look::WordEndHalfAscii].map(Hir::look);
            hir = Hir::concat(vec![start, hir, end]);
        }
        let compile = |is_coarse: bool| {
            let mut respaced = Respacer { is_coarse, needs_margins }.apply(&hir).to_string();
            if syntax.whole_line && !is_coarse {
                respaced = format!(r"\A[ \t]*(?:{respaced})[ \t]*;?\z");
            }
            RegexBuilder::new(&respaced).nest_limit(1000).build()
        };
        Ok(Pattern { exact: compile(false)?, coarse: compile(true)?, needs_margins })
    }

    /// For typing: it ignores case unless it has a capital letter.
    pub(crate) fn smart_case(pattern: &str) -> Result<Self> {
        let mut ignore_case = true;
        let mut letters = pattern.chars();
        while let Some(letter) = letters.next() {
            if letter == '\\' {
                // The capital of `\S` or `\W` is syntax.
                letters.next();
            } else if letter.is_uppercase() {
                ignore_case = false;
            }
        }
        Pattern::new(&[pattern], Syntax { ignore_case, ..Syntax::default() })
    }

    /// Whether it matches text just as it is.
    pub(crate) fn is_match(&self, text: &[u8]) -> bool {
        self.exact.is_match(text)
    }

    /// Whether it matches an instruction that has been stripped of its margins.
    pub(crate) fn matches_statement(&self, text: &[u8]) -> bool {
        self.is_match(text) || self.needs_margins && self.is_match(&[b" ", text, b" ;"].concat())
    }

    /// Where it matches, for marking on the screen.
    pub(crate) fn find_all(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let whole = |found: Range<usize>| {
            text.floor_char_boundary(found.start)..text.ceil_char_boundary(found.end)
        };
        let found = self.exact.find_iter(text.as_bytes()).filter(|found| !found.is_empty());
        found.map(move |found| whole(found.range()))
    }

    /// The parts of an instruction or a line that it matches.
    pub(crate) fn parts_of(&self, text: &str) -> Vec<String> {
        let parts_in =
            |text: &str| Vec::from_iter(self.find_all(text).map(|it| text[it].to_owned()));
        let parts = parts_in(text);
        if parts.is_empty() && self.needs_margins { parts_in(&format!(" {text} ;")) } else { parts }
    }

    /// A place at or after `start` in raw text whose line may match; no earlier line does.
    pub(crate) fn next_candidate(&self, text: &[u8], start: usize) -> Option<usize> {
        self.coarse.shortest_match(&text[start..]).map(|end| start + end)
    }
}

fn explain(pattern: &str, error: &regex_syntax::Error) -> anyhow::Error {
    let cause = match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        _ => "not a regular expression".to_owned(),
    };
    anyhow!("pattern {pattern:?}: {cause}")
}

/// Rewrites an expression so that a blank in it stands for any run of blanks.
struct Respacer {
    is_coarse: bool,
    needs_margins: bool,
}

fn blanks(min: u32) -> Hir {
    let class = ClassBytes::new([b' ', b'\t'].map(|blank| ClassBytesRange::new(blank, blank)));
    let sub = Box::new(Hir::class(Class::Bytes(class)));
    Hir::repetition(Repetition { min, max: None, greedy: true, sub })
}

impl Respacer {
    fn apply(&self, hir: &Hir) -> Hir {
        let all = |parts: &[Hir]| parts.iter().map(|part| self.apply(part)).collect();
        match hir.kind() {
            HirKind::Literal(Literal(bytes)) => self.literal(bytes),
            HirKind::Class(class) if self.is_coarse => self.coarse_class(class, false),
            HirKind::Look(Look::WordAscii | Look::WordStartHalfAscii | Look::WordEndHalfAscii) => {
                hir.clone()
            }
            // The raw line has columns around the text that anchors refer to.
            HirKind::Look(_) if self.is_coarse => Hir::empty(),
            HirKind::Repetition(repetition) => {
                let sub = match repetition.sub.kind() {
                    HirKind::Class(class) if self.is_coarse && repetition.max.is_none() => {
                        self.coarse_class(class, true)
                    }
                    _ => self.apply(&repetition.sub),
                };
                Hir::repetition(repetition.with(sub))
            }
            HirKind::Capture(Capture { sub, .. }) => self.apply(sub),
            HirKind::Concat(parts) => Hir::concat(all(parts)),
            HirKind::Alternation(parts) => Hir::alternation(all(parts)),
            _ => hir.clone(),
        }
    }

    fn literal(&self, bytes: &[u8]) -> Hir {
        let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
        let is_optional = self.is_coarse && self.needs_margins;
        let least = if is_optional { 0 } else { 1 };
        let runs = bytes.chunk_by(|a, b| is_blank(a) == is_blank(b) && *a != b';' && *b != b';');
        let parts = runs.map(|run| match run {
            [b';'] => {
                let sub = Box::new(Hir::literal(run));
                let semicolon = Repetition { min: least, max: Some(1), greedy: true, sub };
                Hir::concat(vec![blanks(0), Hir::repetition(semicolon)])
            }
            _ if is_blank(&run[0]) => blanks(least),
            _ => Hir::literal(run),
        });
        Hir::concat(parts.collect())
    }

    /// Keeps a class within a line, and lets it take a whole run of blanks if it takes one.
    fn coarse_class(&self, class: &Class, is_repeated: bool) -> Hir {
        let bytes = match class {
            Class::Bytes(bytes) => Some(bytes.clone()),
            Class::Unicode(unicode) => unicode.to_byte_class(),
        };
        let Some(mut bytes) = bytes else {
            let sub = Box::new(Hir::dot(regex_syntax::hir::Dot::AnyByteExceptLF));
            return Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub });
        };
        let one = |byte| ClassBytes::new([ClassBytesRange::new(byte, byte)]);
        bytes.difference(&one(b'\n'));
        let has_blank = bytes.iter().any(|range| (range.start()..=range.end()).contains(&b' '));
        if has_blank {
            bytes.union(&one(b'\t'));
        }
        let class = Hir::class(Class::Bytes(bytes));
        if has_blank && self.needs_margins {
            Hir::alternation(vec![class, blanks(0)])
        } else if has_blank && !is_repeated {
            Hir::alternation(vec![class, blanks(1)])
        } else {
            class
        }
    }
}
