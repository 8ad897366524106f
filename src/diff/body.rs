//! A function's instructions without addresses, label names, padding and spelling.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::declarations::Declarations;
use super::names::{Locals, without_hashes};
use super::{NEW, OLD};
use crate::isa::{
    Class, Function, Guard, Instruction, Language, Operand, OperandKind, Register, Transfer,
    ordering,
};
use crate::{ptx, sass};

/// A hash for hints, on which no promise rests.
pub fn mix(value: impl Hash) -> u64 {
    xxh3_64(&FxBuildHasher.hash_one(value).to_le_bytes())
}

/// The hashes of one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    /// Leaves out which registers it names, and where in the function it leads.
    pub shape: u64,
    /// The registers' names.
    pub spelling: u64,
    /// It stands for a place in this function.
    pub is_code: bool,
}

#[derive(Clone, Default)]
pub struct Statement {
    /// `None` for `@PT` too.
    pub guard: Option<Guard>,
    /// The mnemonic, and the guard without its register.
    pub head: u64,
    /// The head and the shapes of all parts.
    pub shape: u64,
    pub parts: SmallVec<[Part; 4]>,
    /// Every register in the text, the guard's first.
    pub registers: SmallVec<[Register; 4]>,
    /// The instructions that the operands name.
    pub places: SmallVec<[u32; 2]>,
    /// Bit n: operand n has `.reuse`.
    pub reuse: u32,
}

pub struct Body<'f> {
    pub function: &'f Function,
    /// One for each instruction before the padding.
    pub statements: Vec<Statement>,
    pub declarations: Declarations<'f>,
}

impl<'f> Body<'f> {
    pub fn of(function: &'f Function) -> Self {
        let mut reader = Reader { function, locals: Locals::of(function), text: Vec::new() };
        let statements =
            (0..function.padding_start()).map(|index| reader.statement(index)).collect();
        Body { function, statements, declarations: Declarations::of(function, &reader.locals) }
    }

    pub fn len(&self) -> usize {
        self.statements.len()
    }

    pub fn instruction(&self, index: usize) -> &'f Instruction {
        &self.function.instructions[index]
    }

    /// The same for any order of the same shapes.
    pub fn fingerprint(&self) -> u64 {
        self.statements.iter().fold(0, |sum, each| sum.wrapping_add(each.shape))
    }
}

/// Whether two instructions name the same places. A jump table counts if both listings give it.
pub fn lead_alike(bodies: &[Body; 2], pair: [usize; 2]) -> bool {
    let places = |side: usize| &bodies[side].statements[pair[side]].places;
    let instruction = |side: usize| bodies[side].instruction(pair[side]);
    let table = |side: usize| bodies[side].function.local_targets(instruction(side));
    places(OLD) == places(NEW)
        && (instruction(OLD).targets.is_empty()
            || instruction(NEW).targets.is_empty()
            || table(OLD).eq(table(NEW)))
}

/// What an operand that stands for a place in the function is reduced to.
const CODE: &[u8] = b"`";

struct Reader<'f> {
    function: &'f Function,
    locals: Locals<'f>,
    /// The tokens of the operand at hand.
    text: Vec<u8>,
}

impl Reader<'_> {
    fn statement(&mut self, index: usize) -> Statement {
        let function = self.function;
        let instruction = &function.instructions[index];
        let guard = instruction.guard.filter(|it| it.negated || !it.register.is_fixed());
        let mut statement = Statement { guard, ..Statement::default() };
        let guard_shape = guard.map_or(0, |guard| {
            statement.registers.extend(Some(guard.register).filter(|it| !it.is_fixed()));
            let flags = u64::from(guard.negated) << 1 | u64::from(guard.register.is_fixed()) << 2;
            (guard.register.file as u64) << 3 | flags | 1
        });
        statement.head =
            xxh3_64_with_seed(function.str(instruction.mnemonic).as_bytes(), guard_shape);
        statement.shape = statement.head;
        let operands = function.operands(instruction);
        for (place, operand) in operands.iter().enumerate() {
            self.text.clear();
            let places = statement.places.len();
            let mut spelling = 0;
            match (self.place_named(index, operand, place + 1 == operands.len()), function.language)
            {
                (Some(target), _) => {
                    statement.places.push(target as u32);
                    self.text.extend(CODE);
                }
                (None, Language::Sass) => spelling = self.sass(instruction, place, &mut statement),
                (None, Language::Ptx) => spelling = self.ptx(operand, &mut statement),
            }
            let shape = xxh3_64(&self.text);
            let placed = shape.wrapping_add(operand.position.into());
            statement.shape = xxh3_64_with_seed(&placed.to_le_bytes(), statement.shape);
            statement.parts.push(Part {
                shape,
                spelling,
                is_code: statement.places.len() > places,
            });
        }
        statement
    }

    /// The instruction that a branch target, a base for calls or a return address stands for.
    fn place_named(&self, index: usize, operand: &Operand, is_last: bool) -> Option<usize> {
        let function = self.function;
        let instruction = &function.instructions[index];
        let transfer = instruction.opcode.transfer;
        if is_last
            && transfer != Transfer::Indirect
            && let Some(target) = function.local_targets(instruction).next()
        {
            return Some(target);
        }
        let value = u64::try_from(operand.integer()?).ok()?;
        let is_relative = matches!(transfer, Transfer::Call | Transfer::Return)
            && instruction.targets.is_empty()
            && function.has_modifier(instruction, "REL");
        if is_relative || ordering::reads_own_address(function, instruction) {
            let entry = function.entry_address.filter(|entry| *entry <= value);
            return function.at_offset(value - entry.unwrap_or(0));
        }
        // A caller moves the offset after its call into a register, shortly before the call.
        const FURTHEST_CALL: usize = 32;
        let here = u64::from(instruction.offset?);
        if instruction.opcode.class != Class::Move || value <= here {
            return None;
        }
        let ahead = function.instructions[index..].iter().take(FURTHEST_CALL);
        let after = index + 1 + ahead.into_iter().position(|it| it.opcode.class == Class::Call)?;
        (u64::from(function.instructions.get(after)?.offset?) == value).then_some(after)
    }

    fn name(&mut self, name: &str, statement: &mut Statement) {
        if let Some(target) = self.locals.write(name, &mut self.text) {
            statement.places.push(target);
            self.text.extend(CODE);
        }
    }

    /// Returns the spelling.
    fn sass(&mut self, instruction: &Instruction, place: usize, statement: &mut Statement) -> u64 {
        use sass::Token;
        let operand = &self.function.operands(instruction)[place];
        if let Some(value) = operand.integer() {
            // An indirect branch adds a number that cancels its own offset.
            let is_relative = instruction.opcode.transfer == Transfer::Indirect && value < 0;
            let own = instruction.offset.filter(|_| is_relative).unwrap_or(0);
            self.text.extend([u8::from(operand.inverted), u8::from(operand.absolute)]);
            self.text.extend(value.wrapping_add(own.into()).to_le_bytes());
            return 0;
        }
        let text = self.function.str(operand.span);
        let is_symbol = operand.kind == OperandKind::Symbol;
        let mut spelling = 0;
        for (token, range) in sass::tokens(text) {
            let word = &text[range];
            match token {
                Token::Register | Token::Predicate | Token::Barrier
                    if let Some(register) = sass::register_named(word)
                        && !register.is_fixed() =>
                {
                    statement.registers.push(register);
                    spelling = spelling << 10 | u64::from(register.index);
                    self.text.extend(word.bytes().filter(|byte| !byte.is_ascii_digit()));
                }
                Token::Suffix if word == ".reuse" => statement.reuse |= 1 << place.min(31),
                Token::Backtick | Token::Open | Token::Close if is_symbol => {}
                Token::Word | Token::Suffix if is_symbol => self.name(word, statement),
                Token::Word => self.text.extend(without_hashes(word).bytes()),
                _ => self.text.extend(word.bytes()),
            }
        }
        spelling
    }

    /// Returns the spelling.
    fn ptx(&mut self, operand: &Operand, statement: &mut Statement) -> u64 {
        let function = self.function;
        let (mut register, symbol) = match operand.kind {
            OperandKind::Register(register) => (Some(register), None),
            OperandKind::Memory(address) => (address.base, Some(address.symbol.range())),
            _ => (None, None),
        };
        let mut spelling = 0;
        for (token, range) in ptx::tokens(function.text.as_bytes(), operand.span.range()) {
            let word = function.text.get(range.clone()).unwrap_or("?");
            match token {
                ptx::Token::Comment => {}
                ptx::Token::Word => match register.take_if(|_| symbol != Some(range)) {
                    Some(register) => {
                        let declared = function.registers[register.index as usize];
                        let (name, part) = word.split_once('.').unwrap_or((word, ""));
                        statement.registers.push(register);
                        spelling = xxh3_64(name.as_bytes());
                        self.text.extend([b'%', declared.bits].into_iter().chain(part.bytes()));
                    }
                    None => self.name(word, statement),
                },
                _ => self.text.extend(word.bytes()),
            }
        }
        spelling
    }
}
