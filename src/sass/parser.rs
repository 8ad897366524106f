//! From the listing of one function to its rows and instructions.

use std::ops::Range;

use super::control::{self, Numbering};
use super::layout::Layout;
use super::locations::Locations;
use super::tail::is_ruling;
use super::{Glance, Heading, Line, Statement, operands, targets};
use crate::isa::{Arch, Function, Instruction, Language, Opcode, Problem, Row, RowKind};
use crate::text::{Span, lines};

/// How lines start that stand for code.
const GAPS: [&str; 7] = ["...", "…", "[...", "<CODE", "<INCLUDE", "<SCHEDULE_BLOCK", "[+"];

/// Parses the listing of one function, whose text starts on `first_line`.
pub(crate) fn parse(text: String, first_line: u64, arch: Option<Arch>) -> Function {
    let mut parser = Parser::new(&text, arch);
    for (range, number) in lines(text.as_bytes()).zip(first_line..) {
        (parser.line, parser.number) = (range, number);
        parser.read_line();
    }
    let Parser { mut function, locations, words, columns, numbering, has_heading, has_gap, .. } =
        parser;
    function.sources = locations.all;
    function.text = text;

    let layout = match (Layout::of(&function), numbering) {
        (None, Some(Numbering::Maxas)) => Some(Layout::Maxwell),
        (None, Some(Numbering::Triton)) => Some(Layout::Volta),
        (layout, _) => layout,
    };
    let has_offsets = function.instructions.iter().any(|instruction| instruction.offset.is_some());
    if let Some(layout) = layout
        && !has_offsets
        && function.problems.is_empty()
    {
        layout.number(&mut function, has_heading && !has_gap);
    }
    // The columns themselves are the best evidence, then the heading, then the chip.
    let shown = columns.iter().find_map(|(_, column)| Numbering::shown_by(function.str(*column)));
    let numbering = match shown.or(numbering) {
        Some(numbering) => numbering,
        None if layout == Some(Layout::Volta) => Numbering::Triton,
        None => Numbering::Maxas,
    };
    for (index, column) in columns {
        function.instructions[index].control =
            control::from_column(function.str(column), numbering);
    }
    control::apply_words(&mut function, layout, &words);
    targets::resolve(&mut function);
    function
}

/// The opcode of one instruction that is given from its guard to its last operand.
pub(crate) fn opcode_of(statement: &str, mnemonic: Range<usize>) -> Opcode {
    let mut operands = Vec::with_capacity(6);
    operands::read(statement, mnemonic.end..statement.trim_ascii_end().len(), &mut operands);
    let guard = operands::guard(&statement[..mnemonic.start]);
    Opcode::of(Language::Sass, &statement[mnemonic]).with_operands(guard, &operands, statement)
}

/// `nvdisasm -plr` draws a table of live registers beside every line: `.text.k: // | 0 1 2 |`.
fn without_life_ranges(text: &str) -> &str {
    match text.find("// |") {
        Some(start) if text.ends_with('|') => text[..start].trim_end(),
        _ => text,
    }
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    line: Range<usize>,
    number: u64,
    function: Function,
    locations: Locations<'a>,
    /// Encodings alone on a line, each with the number of instructions before it.
    words: Vec<(usize, u64)>,
    /// Control columns, by instruction.
    columns: Vec<(usize, Span)>,
    /// What the heading's spelling says of those columns.
    numbering: Option<Numbering>,
    has_heading: bool,
    /// Code has been left out, or an assembler has yet to write or order it.
    has_gap: bool,
    had_terminator: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, arch: Option<Arch>) -> Self {
        let expected = text.len() / 128;
        let function = Function {
            arch,
            rows: Vec::with_capacity(expected),
            instructions: Vec::with_capacity(expected),
            operands: Vec::with_capacity(expected * 2),
            ..Function::default()
        };
        Parser { text, function, ..Parser::default() }
    }

    fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.line.clone()]
    }

    fn span(&self, range: Range<usize>) -> Span {
        (self.line.start + range.start..self.line.start + range.end).into()
    }

    fn str(&self, range: Range<usize>) -> &'a str {
        &self.text[self.span(range)]
    }

    fn row(&mut self, kind: RowKind, range: Range<usize>) {
        self.function.rows.push(Row { kind, span: self.span(range), line: self.number });
    }

    fn read_line(&mut self) {
        let bytes = self.bytes();
        match Glance::at(bytes) {
            Some(Glance::Encoding) => return self.encoding(bytes.trim_ascii_end().len() - 19),
            Some(Glance::Instruction { offset, body, mnemonic }) => {
                return self.instruction(&Statement::plain(offset, body, mnemonic));
            }
            None => {}
        }
        let may_be_cut = self.line.end == self.text.len() && self.had_terminator;
        match Line::read(bytes) {
            // Half an instruction may read as another.
            Line::Instruction(last) if may_be_cut && !last.has_terminator => {
                self.unreadable(last.body)
            }
            Line::Blank => {}
            Line::Instruction(first) => {
                self.instruction(&first);
                for statement in first.others_on_line(bytes) {
                    self.instruction(&statement);
                }
            }
            Line::Encoding(digits) => self.encoding(digits),
            Line::Unreadable(range) => self.unreadable(range),
            Line::Label(name) => {
                let is_first = self.function.instructions.is_empty();
                self.has_heading |= is_first && super::is_function_label(&bytes[name.clone()]);
                let is_section = self.str(name.clone()).starts_with(".text.");
                self.row(if is_section { RowKind::Directive } else { RowKind::Label }, name);
            }
            Line::Comment(range) => self.comment(range),
            Line::Directive(range) | Line::Other(range) => {
                self.heading(range.clone());
                let text = self.str(range.clone());
                self.has_gap |=
                    GAPS.iter().any(|gap| text.starts_with(gap)) && !text.starts_with(".....");
                let shown = without_life_ranges(text);
                self.row(RowKind::Directive, range.start..range.start + shown.len());
            }
        }
    }

    fn unreadable(&mut self, range: Range<usize>) {
        self.row(RowKind::Unreadable, range);
        let message = "looks like an instruction, and cannot be read".to_owned();
        self.function.problems.push(Problem { line: self.number, message });
    }

    fn encoding(&mut self, digits: usize) {
        if let Some([word, _]) = control::word(&self.bytes()[digits..]) {
            self.words.push((self.function.instructions.len(), word));
        }
    }

    fn comment(&mut self, range: Range<usize>) {
        let text = self.str(range.clone());
        if self.locations.read(text) || self.heading(range.clone()) {
            self.row(RowKind::Directive, range);
        } else if !is_ruling(text.trim_start_matches(['/', '#']).as_bytes()) {
            self.row(RowKind::Comment, range);
        }
    }

    fn heading(&mut self, range: Range<usize>) -> bool {
        let text = &self.bytes()[range];
        let Some(heading) = Heading::read(text) else { return false };
        let function = &mut self.function;
        match heading {
            _ if !function.instructions.is_empty() => {}
            Heading::Function(name) => {
                (function.name, self.has_heading) = (name, true);
                if text.starts_with(b"Function:") {
                    self.numbering = Some(Numbering::Triton);
                } else if text.starts_with(b"#") {
                    self.numbering = Some(Numbering::Maxas);
                }
            }
            Heading::EntryAddress(address) => function.entry_address = Some(address),
            Heading::CodeFor(arch) | Heading::Flags(arch) => {
                function.arch = function.arch.or(Some(arch))
            }
            Heading::Kernel => function.is_kernel = Some(true),
            _ => {}
        }
        true
    }

    fn offset(&self, statement: &Statement) -> Option<u32> {
        if let Some(address) = statement.address {
            return address.offset(self.function.entry_address);
        }
        let number = statement.number?;
        let goes_on = match self.function.instructions.last() {
            Some(previous) => matches!(number.checked_sub(previous.offset?)?, 8 | 16),
            None => number == 0,
        };
        if goes_on { Some(number) } else { None }
    }

    fn instruction(&mut self, statement: &Statement) {
        let (bytes, index) = (self.bytes(), self.function.instructions.len());
        let tail = statement.tail(bytes);
        self.had_terminator = statement.has_terminator;
        if !statement.label.is_empty() {
            self.row(RowKind::Label, statement.label.clone());
        }
        if !statement.control.is_empty() {
            self.columns.push((index, self.span(statement.control.clone())));
        }
        if index == 0
            && let Some(entry) = statement.address.and_then(|address| address.entry())
        {
            self.function.entry_address.get_or_insert(entry);
        }
        // An instruction has room for one note, so a comment beside an annotation gets a row.
        let note = if tail.annotation.is_empty() { tail.comment.clone() } else { tail.annotation };
        if !tail.comment.is_empty() && note != tail.comment {
            self.row(RowKind::Comment, tail.comment);
        }
        let first_operand = self.function.operands.len() as u32;
        let operand_text = self.span(statement.mnemonic.end..tail.text.end).range();
        operands::read(self.text, operand_text, &mut self.function.operands);
        let guard = operands::guard(self.str(tail.text.start..statement.mnemonic.start));
        let operands = &self.function.operands[first_operand as usize..];
        let opcode = Opcode::of(Language::Sass, self.str(statement.mnemonic.clone()));
        let encoding = match statement.leading_word.or(tail.word) {
            Some(digits) => control::word(&bytes[digits..]),
            None => None,
        };
        let control = if tail.schedule.is_empty() {
            None
        } else {
            control::from_suffixes(self.str(tail.schedule))
        };
        let instruction = Instruction {
            span: self.span(tail.text.clone()),
            mnemonic: self.span(statement.mnemonic.clone()),
            opcode: opcode.with_operands(guard, operands, self.text),
            guard,
            row: self.function.rows.len() as u32,
            operands: first_operand..self.function.operands.len() as u32,
            targets: 0..0,
            sources: self.locations.take_chain(),
            note: self.span(note),
            offset: self.offset(statement),
            encoding,
            control,
            table_line: self.locations.table_line,
        };
        self.function.instructions.push(instruction);
        self.row(RowKind::Instruction(index as u32), tail.text);
    }
}
