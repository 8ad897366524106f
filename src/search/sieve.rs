//! Filters by opcode and class, applied to raw text: only lines that name a likely opcode are read.

use regex::bytes::Regex;

use super::{FoundLine, FoundLines, Meaning, Query, Shown};
use crate::isa::{Class, Language, Op, Opcode};
use crate::sass::{self, Address, Glance};
use crate::text::{Block, line_around, push_collapsed};

/// What the line alone says of an instruction.
enum Verdict {
    Fails,
    Passes(Shown),
    /// Only its parsed function can tell.
    Unsure,
}

#[derive(Clone)]
pub(crate) struct Sieve<'a> {
    query: &'a Query,
    /// Matches in every line that has an instruction which passes, but for PTX under a class.
    opcodes: Regex,
}

impl<'a> Sieve<'a> {
    /// `None` if an instruction can pass whatever its opcode.
    pub(crate) fn new(query: &'a Query) -> Option<Self> {
        let meaning = &query.meaning;
        if query.invert && query.pattern.is_none() {
            return None;
        }
        let mut names = Vec::new();
        for wanted in &meaning.opcodes {
            let name = wanted.split('.').next().unwrap_or(wanted);
            names.extend([name.to_owned(), name.to_ascii_uppercase()]);
        }
        if names.is_empty() {
            names = sass_names_of_classes(meaning)?;
        }
        Some(Sieve { query, opcodes: any_of(names)? })
    }

    /// Whether it finds the lines of PTX too. The class of a PTX statement depends on its types.
    pub(crate) fn sees_ptx(&self) -> bool {
        !self.query.meaning.opcodes.is_empty()
    }

    /// A place at or after `start` in raw text whose line may pass; no earlier line does.
    pub(crate) fn next_candidate(&self, text: &[u8], start: usize) -> Option<usize> {
        self.opcodes.shortest_match_at(text, start)
    }

    /// The lines of a block that may pass. Those that are tidy have passed the tests of their
    /// opcode and of the pattern; the others have no text.
    pub(crate) fn lines(&self, block: &Block) -> FoundLines {
        let (mut lines, mut text, mut at) = (Vec::new(), Vec::new(), 0);
        while at < block.bytes.len()
            && let Some(end) = self.next_candidate(block.bytes, at)
        {
            let range = line_around(block.bytes, end);
            at = range.end + 1;
            let shown = match self.judge(&block.bytes[range.clone()], &mut text) {
                Verdict::Fails => continue,
                Verdict::Passes(shown) => shown,
                Verdict::Unsure => Shown::default(),
            };
            let offset = block.offset + range.start as u64;
            let line = block.line_feeds_before(range.start);
            lines.push(FoundLine { offset, line, shown, is_match: true, follows_gap: false });
        }
        let text = String::from_utf8(text).expect("only ASCII lines are kept");
        FoundLines { lines, text, ends_in_gap: false }
    }

    fn judge(&self, line: &[u8], out: &mut Vec<u8>) -> Verdict {
        let Some(Glance::Instruction { offset, body, mnemonic }) = Glance::at(line) else {
            return Verdict::Unsure;
        };
        let place = mnemonic.start - body.start..mnemonic.end - body.start;
        let (body, meaning) = (&line[body], &self.query.meaning);
        if !super::lines::is_plain(body) {
            return Verdict::Unsure;
        }
        let statement = str::from_utf8(body).expect("a plain instruction is ASCII");
        let mnemonic = &statement[place.clone()];
        let mut opcode = Opcode::of(Language::Sass, mnemonic);
        if !meaning.classes.is_empty() && may_be_reclassed(&opcode, body) {
            opcode = sass::opcode_of(statement, place);
        }
        if !meaning.takes_opcode(mnemonic, &opcode) {
            return Verdict::Fails;
        }
        let start = out.len();
        push_collapsed(out, body);
        if !self.query.selects(|pattern| pattern.matches_statement(&out[start..]), || true) {
            out.truncate(start);
            return Verdict::Fails;
        }
        let (text, address) = (start as u32..out.len() as u32, Some(Address::Offset(offset)));
        Verdict::Passes(Shown { text, note: 0..0, address, is_instruction: true, is_tidy: true })
    }
}

/// Matches each of the words. Of a long list it matches all words that start as they do, which
/// keeps the search on the regex library's vectorised path.
fn any_of(mut words: Vec<String>) -> Option<Regex> {
    const MOST_VECTORISED: usize = 64;
    words.sort_unstable();
    words.dedup();
    let mut end = r"(?-u:\b)";
    for length in [4, 3, 2] {
        if words.len() > MOST_VECTORISED {
            for word in &mut words {
                word.truncate(word.floor_char_boundary(length));
            }
            words.dedup();
            end = "";
        }
    }
    let escaped: Vec<_> = words.iter().map(|word| regex::escape(word)).collect();
    Regex::new(&format!(r"(?-u:\b)(?:{}){end}", escaped.join("|"))).ok()
}

/// Whether its operands can make it a move, as in `IMAD R0, RZ, RZ, R1`.
fn may_be_a_move(opcode: &Opcode) -> bool {
    matches!(opcode.op, Op::Move | Op::MultiplyAdd)
}

/// Whether its guard or operands can give an instruction another class than its mnemonic has.
fn may_be_reclassed(opcode: &Opcode, statement: &[u8]) -> bool {
    let never_runs = statement.starts_with(b"@!PT") || statement.starts_with(b"@!UPT");
    never_runs || may_be_a_move(opcode) && memchr::memchr(b'Z', statement).is_some()
}

/// The opcodes that can be in the classes asked for; `None` if any opcode can.
fn sass_names_of_classes(meaning: &Meaning) -> Option<Vec<String>> {
    let is_wanted = |class| meaning.takes_class(class);
    if meaning.classes.is_empty() || is_wanted(Class::Unknown) {
        return None;
    }
    let mut names = Vec::new();
    if is_wanted(Class::Nop) {
        names.extend(["PT".to_owned(), "UPT".to_owned()]);
    }
    for name in Opcode::sass_names() {
        let opcode = Opcode::of(Language::Sass, &name);
        if opcode.classes().any(is_wanted)
            || may_be_a_move(&opcode) && (is_wanted(Class::Move) || is_wanted(Class::Integer))
            // `NOP.S` ends a divergent region on the oldest chips.
            || opcode.class == Class::Nop && is_wanted(Class::Reconverge)
        {
            names.push(name.split('.').next().unwrap_or(&name).to_owned());
        }
    }
    if names.is_empty() { None } else { Some(names) }
}
