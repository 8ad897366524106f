//! Finds where a module's functions are, without parsing their instructions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::declaration::declarations;
use super::lexer::Token;
use super::signature::{Signature, next_token};
use super::statements::{
    Statement, Statements, continued_line_end, is_diff_sign, starts_instruction,
};
use crate::isa::{Arch, ConstantLayout, ModuleVariable};

/// The name of instructions pasted without their function's header.
pub(crate) const UNNAMED: &str = "(unnamed)";

/// What a module's functions need from the text outside them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    pub version: Option<String>,
    pub target: Option<Arch>,
    /// The paths that `.file` gives, by number.
    pub files: BTreeMap<u32, Arc<str>>,
    pub constants: Arc<ConstantLayout>,
    /// The `.shared` variables that have a size, in order.
    pub shared: Arc<Vec<ModuleVariable>>,
    /// The text has lost its line breaks.
    pub one_line: bool,
}

/// A function with a body.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub name: String,
    pub is_kernel: bool,
    /// From its linkage directive to its closing brace, in the scanned bytes.
    pub bytes: Range<usize>,
    /// Line breaks before `bytes.start`.
    pub lines_before: u64,
    pub instructions: u32,
    /// Text that is no statement.
    pub unreadable: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub header: Header,
    pub functions: Vec<Outline>,
}

/// Finds the functions of one module. Text around the module is passed over.
pub(crate) fn scan(text: &[u8]) -> Module {
    let mut scanner = Scanner { text, at: 0, counted: (0, 0), module: Module::default() };
    while let Some((token, place)) = scanner.next() {
        scanner.visit(token, place);
    }
    scanner.module
}

struct Scanner<'t> {
    text: &'t [u8],
    at: usize,
    /// A position, and the line breaks before it.
    counted: (usize, u64),
    module: Module,
}

impl<'t> Scanner<'t> {
    fn next(&mut self) -> Option<(Token, Range<usize>)> {
        next_token(self.text, &mut self.at, self.module.header.one_line)
    }

    /// The next token's text, if it is of the wanted kind.
    fn expect(&mut self, wanted: Token) -> Option<&'t str> {
        let mut at = self.at;
        let (token, place) = next_token(self.text, &mut at, self.module.header.one_line)?;
        if token != wanted {
            return None;
        }
        self.at = at;
        self.text[place].to_str().ok()
    }

    fn visit(&mut self, token: Token, place: Range<usize>) {
        let text = self.text;
        match &text[place.clone()] {
            b".version" if self.module.header.version.is_none() => {
                self.module.header.version = self.expect(Token::Float).map(str::to_owned);
                if self.module.header.version.is_some() {
                    let line = text[self.at..].lines().next().unwrap_or_default();
                    self.module.header.one_line = line.contains(&b'}');
                }
            }
            b".target" => {
                let target = self.expect(Token::Word).and_then(|word| word.parse().ok());
                self.module.header.target = target.or(self.module.header.target);
            }
            b".file" => {
                let number = self.expect(Token::Integer).and_then(|number| number.parse().ok());
                if let Some((number, path)) = number.zip(self.expect(Token::String)) {
                    let path = path.trim_matches(['"', ' ']).replace("\\\\", "\\");
                    self.module.header.files.insert(number, path.into());
                }
            }
            b".entry" | b".func" | b".visible" | b".weak" => self.function(place),
            b".const" => {
                for ModuleVariable { name, size, align } in self.variables(place.start) {
                    Arc::make_mut(&mut self.module.header.constants).add(&name, size, align);
                }
            }
            b".shared" => {
                let sized = self.variables(place.start).into_iter().filter(|it| it.size > 0);
                Arc::make_mut(&mut self.module.header.shared).extend(sized);
            }
            b"=" | b".section" => self.skip_data(),
            b"#" if text[self.at..].starts_with(b"define") => {
                self.at = continued_line_end(text, self.at);
            }
            _ if (matches!(token, Token::Word | Token::Mark(b'@'))
                || is_diff_sign(text, place.start))
                && self.is_paste(place.start) =>
            {
                self.body(place.start, place.start, UNNAMED.to_owned(), false);
            }
            _ => {}
        }
    }

    /// What the statement at `start` declares.
    fn variables(&self, start: usize) -> Vec<ModuleVariable> {
        let near = &self.text[start..self.text.len().min(start + 4096)];
        let Some(Ok(declared)) = near.find_byteset(b"=;").map(|end| near[..end].to_str()) else {
            return Vec::new();
        };
        let mut variables = Vec::new();
        for each in declarations(declared, 0..declared.len()) {
            let name = declared[each.name].to_owned();
            variables.push(ModuleVariable { name, size: each.size, align: each.align });
        }
        variables
    }

    /// Tables and debug sections can be most of a module.
    fn skip_data(&mut self) {
        let rest = &self.text[self.at..];
        let head = &rest[..rest.len().min(64)];
        if let Some(open) = head.find_byte(b'{')
            && let [b'0'..=b'9' | b'-', ..] | [b'.', b'b', ..] = rest[open + 1..].trim_ascii_start()
        {
            self.at += rest.find_byte(b'}').unwrap_or(rest.len());
        }
    }

    /// Whether a line outside any function is an instruction, or a label before one.
    fn is_paste(&self, at: usize) -> bool {
        let mut before = self.text[..at].iter().rev().skip_while(|byte| b" \t".contains(byte));
        if before.next().is_some_and(|byte| *byte != b'\n') {
            return false;
        }
        let near = &self.text[..self.text.len().min(at + 4096)];
        let mut statements = Statements::new(near, at, false).take(4);
        let first =
            statements.find(|(kind, _)| !matches!(kind, Statement::Label | Statement::Comment));
        let Some((Statement::Instruction, place)) = first else { return false };
        let statement = &near[place];
        starts_instruction(statement)
            && statement.find_byteset(b"%,").is_some()
            && statement.find_byteset(b"=\"").is_none()
    }

    fn function(&mut self, first: Range<usize>) {
        match Signature::read(self.text, first.start, self.module.header.one_line) {
            Ok(signature) => {
                let name = self.text[signature.name].to_str_lossy().into_owned();
                self.body(first.start, signature.body, name, signature.is_kernel);
            }
            Err(stopped) => self.at = stopped.max(first.end),
        }
    }

    fn body(&mut self, start: usize, body: usize, name: String, is_kernel: bool) {
        let mut statements = Statements::new(self.text, body, self.module.header.one_line);
        let (mut instructions, mut broken, mut unreadable, mut end) = (0, 0, 0, body);
        while let Some((kind, _)) = statements.next() {
            match kind {
                Statement::Instruction => instructions += 1,
                Statement::Broken => broken += 1,
                _ => {}
            }
            // What follows a paste is not part of it.
            if kind != Statement::Broken || name != UNNAMED {
                (end, unreadable) = (statements.at, broken);
            }
        }
        let (from, lines) = self.counted;
        let lines_before =
            lines + memchr::memchr_iter(b'\n', &self.text[from..start]).count() as u64;
        self.counted = (start, lines_before);
        self.at = self.at.max(statements.at);
        let bytes = start..end;
        self.module.functions.push(Outline {
            name,
            is_kernel,
            bytes,
            lines_before,
            instructions,
            unreadable,
        });
    }
}
