//! From one function's text to rows and instructions.

use std::ops::Range;

use super::declaration::{Declaration, block_bound, declarations};
use super::demangled::join_names;
use super::lexer::{Token, tokens};
use super::locations::Locations;
use super::operands::OperandReader;
use super::scan::{Header, UNNAMED};
use super::scopes::Scopes;
use super::signature::Signature;
use super::statements::{Statement, Statements};
use crate::isa::{
    Function, Guard, Instruction, Language, Opcode, Operand, OperandKind, Parameter, Problem, Row,
    RowKind, Target, Transfer, Variable,
};
use crate::text::Span;

/// Parses one function, whose text starts on `first_line`. An error costs one statement.
pub(crate) fn parse(text: String, first_line: u64, header: &Header) -> Function {
    let mut function = Function {
        language: Language::Ptx,
        name: UNNAMED.to_owned(),
        arch: header.target,
        constants: header.constants.clone(),
        module_shared: header.shared.clone(),
        ..Function::default()
    };
    // A statement takes about this many bytes.
    let expected = text.len() / 32;
    function.rows.reserve(expected);
    function.instructions.reserve(expected);
    function.operands.reserve(expected * 3);
    let parser = Parser {
        text: &text,
        header,
        function,
        counted: (0, first_line),
        scopes: Scopes::default(),
        locations: Locations::default(),
        tokens: Vec::new(),
        jumps: Vec::new(),
    };
    let function = parser.run();
    Function { text, ..function }
}

struct Parser<'t> {
    text: &'t str,
    header: &'t Header,
    function: Function,
    /// A position and its line.
    counted: (usize, u64),
    scopes: Scopes<'t>,
    locations: Locations,
    tokens: Vec<(Token, Range<usize>)>,
    /// Each instruction that names a destination, with its scope and the name.
    jumps: Vec<(usize, u32, Span)>,
}

impl<'t> Parser<'t> {
    fn run(mut self) -> Function {
        let text = self.text.as_bytes();
        let signature = Signature::read(text, 0, self.header.one_line).ok();
        let body = signature.as_ref().map(|signature| self.signature(signature));
        let mut statements = Statements::new(text, body.unwrap_or(0), self.header.one_line);
        for (kind, place) in statements.by_ref() {
            self.statement(kind, place);
        }
        if body.is_some() && !statements.closed {
            self.problem("the function ends without its closing brace");
        }
        self.resolve_jumps();
        Function {
            registers: self.scopes.registers,
            sources: self.locations.chains,
            ..self.function
        }
    }

    /// Returns where the body starts.
    fn signature(&mut self, signature: &Signature) -> usize {
        self.function.name = self.text[signature.name.clone()].to_owned();
        self.function.is_kernel = Some(signature.is_kernel);
        let mut start = 0;
        for line in self.text[..signature.body].split_inclusive('\n') {
            let code = line.trim_ascii();
            let indent = line.len() - line.trim_ascii_start().len();
            if !code.is_empty() {
                self.row(RowKind::Directive, start + indent..start + indent + code.len());
            }
            start += line.len();
        }
        for result in declarations(self.text, signature.results.clone()) {
            self.declare(result);
        }
        self.function.block_bound =
            block_bound(self.text, signature.parameters.end..signature.body);
        let mut end = 0u32;
        for each in declarations(self.text, signature.parameters.clone()) {
            let offset = end.checked_next_multiple_of(each.align).unwrap_or(end);
            end = offset.saturating_add(each.size);
            let name = self.text[each.name].to_owned();
            self.function.parameters.push(Parameter {
                name,
                offset,
                size: each.size,
                align: each.align,
            });
            if &self.text[each.space] == ".reg" {
                self.declare(each);
            }
        }
        signature.body
    }

    fn line_at(&mut self, position: usize) -> u64 {
        let (from, line) = self.counted;
        let passed = self.text.as_bytes()[from..position].iter().filter(|byte| **byte == b'\n');
        self.counted = (position, line + passed.count() as u64);
        self.counted.1
    }

    fn row(&mut self, kind: RowKind, place: Range<usize>) {
        let line = self.line_at(place.start);
        self.function.rows.push(Row { kind, span: place.into(), line });
    }

    fn problem(&mut self, message: &str) {
        self.function.problems.push(Problem { line: self.counted.1, message: message.to_owned() });
    }

    fn statement(&mut self, kind: Statement, place: Range<usize>) {
        let row = match kind {
            Statement::Comment => return self.comment(place),
            Statement::Instruction => self.instruction(place.clone()),
            Statement::Broken => Err("this is no statement, or it lacks its semicolon"),
            Statement::Label => {
                self.scopes
                    .define_label(&self.text[place.clone()], self.function.rows.len() as u32);
                Ok(RowKind::Label)
            }
            Statement::Directive => {
                self.directive(place.clone());
                Ok(RowKind::Directive)
            }
            Statement::OpenScope => {
                self.scopes.open();
                Ok(RowKind::Directive)
            }
            Statement::CloseScope => {
                self.scopes.close();
                Ok(RowKind::Directive)
            }
        };
        self.row(row.unwrap_or(RowKind::Unreadable), place);
        if let Err(message) = row {
            self.problem(message);
        }
    }

    /// A comment after an instruction is its note; any other has a row.
    fn comment(&mut self, place: Range<usize>) {
        let line = self.line_at(place.start);
        match (self.function.rows.last(), self.function.instructions.last_mut()) {
            (Some(row), Some(instruction))
                if row.line == line
                    && matches!(row.kind, RowKind::Instruction(_))
                    && instruction.note.is_empty() =>
            {
                instruction.note = place.into();
            }
            _ if is_bookkeeping(&self.text[place.clone()]) => self.row(RowKind::Directive, place),
            _ => self.row(RowKind::Comment, place),
        }
    }

    fn directive(&mut self, place: Range<usize>) {
        match self.text.as_bytes()[place.clone()] {
            [b'.', b'l', b'o', b'c', b' ' | b'\t', ..] => {
                self.locations.read(self.text, place, self.header);
            }
            [b'.', b'p', b'r', ..] if self.text[place.clone()].contains("\"nounroll\"") => {
                self.function.not_unrolled.push(self.function.instructions.len());
            }
            _ => {
                for declaration in declarations(self.text, place) {
                    self.declare(declaration);
                }
            }
        }
    }

    fn declare(&mut self, declaration: Declaration) {
        let Declaration { space, name, bits, size, align, is_family } = declaration;
        match &self.text[space] {
            "" => {}
            ".reg" => self.scopes.declare(&self.text[name], is_family, bits),
            _ => self.function.variables.push(Variable { name, space, size, align }),
        }
    }

    fn instruction(&mut self, place: Range<usize>) -> Result<RowKind, &'static str> {
        let text = self.text;
        self.tokens.clear();
        let code =
            tokens(text.as_bytes(), place.clone()).filter(|(token, _)| *token != Token::Comment);
        self.tokens.extend(code);
        let (guard, rest) = match &self.tokens[..] {
            [(Token::Mark(b'@'), _), (Token::Word, name), rest @ ..] => (Some((name, false)), rest),
            [(Token::Mark(b'@'), _), (Token::Mark(b'!'), _), (Token::Word, name), rest @ ..] => {
                (Some((name, true)), rest)
            }
            all => (None, all),
        };
        let guard = guard.map(|(name, negated)| {
            let register = self.scopes.predicate(&text[name.clone()], name.clone().into());
            Guard { register, negated }
        });
        let [(Token::Word, first), rest @ ..] = rest else { return Err("an opcode is missing") };
        let spaced = rest.iter().take_while(|(token, _)| *token == Token::Directive).count();
        let mnemonic = first.start..rest[..spaced].last().map_or(first.end, |(_, last)| last.end);
        let opcode = Opcode::of(Language::Ptx, &text[mnemonic.clone()]);

        let operands = &mut self.function.operands;
        let start = operands.len();
        let mut operand_tokens = &rest[spaced..];
        // A function whose own name is demangled has demangled operands too.
        let joined;
        if self.function.name.ends_with(')') {
            joined = join_names(text, operand_tokens);
            operand_tokens = &joined;
        }
        let mut reader = OperandReader { text, scopes: &mut self.scopes, operands };
        if let Err(problem) = reader.read(operand_tokens) {
            operands.truncate(start);
            return Err(problem);
        }

        let index = self.function.instructions.len();
        if let Some(name) = destination(opcode.transfer, text, &operands[start..]) {
            self.jumps.push((index, self.scopes.current(), name));
        }
        self.function.instructions.push(Instruction {
            span: place.into(),
            mnemonic: mnemonic.into(),
            opcode: opcode.with_selectors(&operands[start..]),
            guard,
            row: self.function.rows.len() as u32,
            operands: start as u32..operands.len() as u32,
            sources: self.locations.current.clone(),
            ..Instruction::default()
        });
        Ok(RowKind::Instruction(index as u32))
    }

    fn resolve_jumps(&mut self) {
        let Function { rows, instructions, targets, .. } = &mut self.function;
        for &(index, scope, name) in &self.jumps {
            let label = |name: Span| self.scopes.label(scope, &self.text[name]);
            let target = |name: Span| {
                let Some(row) = label(name) else { return Target::Symbol(name) };
                let next = instructions.partition_point(|each| each.row < row);
                if next < instructions.len() {
                    Target::Instruction(next as u32)
                } else {
                    Target::Symbol(name)
                }
            };
            let start = targets.len() as u32;
            if let Some(label_row) = label(name)
                && let Some(row) = rows.get(label_row as usize + 1)
                && is_target_table(&self.text[row.span])
            {
                for (token, entry) in tokens(self.text.as_bytes(), row.span.range()) {
                    if token == Token::Word {
                        targets.push(target(entry.into()));
                    }
                }
            } else if instructions[index].opcode.transfer != Transfer::Call {
                targets.push(target(name));
            } else if label(name).is_none() {
                // A call that names a label names its `.callprototype`, which is no target.
                targets.push(Target::Symbol(name));
            }
            instructions[index].targets = start..targets.len() as u32;
        }
    }
}

fn is_target_table(directive: &str) -> bool {
    directive.starts_with(".branchtargets") || directive.starts_with(".calltargets")
}

/// The label, table or function that an instruction names. A call's stands outside its parentheses.
fn destination(transfer: Transfer, text: &str, operands: &[Operand]) -> Option<Span> {
    let mut names =
        operands.iter().filter(|each| each.kind == OperandKind::Symbol).map(|each| each.span);
    match transfer {
        Transfer::Branch | Transfer::Indirect => names.next_back(),
        Transfer::Call => {
            let first = operands.first()?.span.start as usize;
            let has_results = text[..first].trim_ascii_end().ends_with('(');
            let position = if has_results { 1 } else { 0 };
            let callee = operands.iter().find(|each| each.position == position)?;
            if callee.kind == OperandKind::Symbol { Some(callee.span) } else { names.next_back() }
        }
        _ => None,
    }
}

/// The comments that compilers write as structure, which fold away like directives.
fn is_bookkeeping(comment: &str) -> bool {
    let starts = [
        "begin inline asm",
        "end inline asm",
        "inline asm",
        "%bb.",
        "BB#",
        "callseq",
        "Callseq",
        "demoted variable",
        ".globl",
        "-- ",
    ];
    let remark = comment.trim_start_matches(['/', ' ', '\t']);
    remark.is_empty() || remark == "}" || starts.iter().any(|start| remark.starts_with(start))
}
