use std::ops::Range;
use std::sync::Arc;

use super::{
    Address, Arch, BankLayout, Chip, ConstantLayout, Control, Opcode, Operand, Register, Transfer,
};
use crate::text::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    Ptx,
    #[default]
    Sass,
}

/// One parsed function of either language. Spans point into `text`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub language: Language,
    /// As the input spells it.
    pub name: String,
    /// The architecture of SASS, or the `.target` of PTX.
    pub arch: Option<Arch>,
    /// `Some(true)` for a kernel, `Some(false)` for a device function.
    pub is_kernel: Option<bool>,
    pub text: String,
    /// What a pane can show, in order.
    pub rows: Vec<Row>,
    pub instructions: Vec<Instruction>,
    /// Every instruction's operands, end to end.
    pub operands: Vec<Operand>,
    /// Every instruction's destinations, end to end.
    pub targets: Vec<Target>,
    /// Every inline chain, end to end.
    pub sources: Vec<SourceLocation>,
    pub problems: Vec<Problem>,
    /// The absolute address of offset 0, where the listing gives one.
    pub entry_address: Option<u64>,
    pub parameters: Vec<Parameter>,
    /// Where the parameters start in `c[0x0]`, when a binary says so.
    pub parameter_base: Option<u32>,
    /// PTX only.
    pub block_bound: Option<BlockBound>,
    /// PTX only: what each virtual register is.
    pub registers: Vec<VirtualRegister>,
    /// PTX only: the instruction after each `.pragma "nounroll"`, in order.
    pub not_unrolled: Vec<usize>,
    /// PTX only: variables declared in the body.
    pub variables: Vec<Variable>,
    /// PTX only: those of its module in `.const` space.
    pub constants: Arc<ConstantLayout>,
    /// PTX only: those of its module in `.shared` space, whether or not it names them.
    pub module_shared: Arc<Vec<ModuleVariable>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub kind: RowKind,
    /// What to show. It may hold line breaks and runs of blanks, which display as one blank.
    pub span: Span,
    /// Counted from 1 in the user's file or, out of a binary, in the module.
    pub line: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowKind {
    /// Index into `Function::instructions`.
    Instruction(u32),
    /// The name, without its colon.
    Label,
    /// A person's or a compiler's remark, with its `//`.
    Comment,
    /// Headers, declarations, `.loc` and scope braces: folded away by default.
    Directive,
    /// Looks like an instruction, and could not be read.
    Unreadable,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Instruction {
    /// From the guard to the last operand, without the semicolon.
    pub span: Span,
    /// The opcode with its modifiers: `LDG.E.128`, `ld.global.f32`.
    pub mnemonic: Span,
    pub opcode: Opcode,
    pub guard: Option<Guard>,
    /// Index into `Function::rows`.
    pub row: u32,
    pub operands: Range<u32>,
    /// Where a branch, call or reconvergence mark leads; several for a jump table.
    pub targets: Range<u32>,
    /// The inline chain, innermost first.
    pub sources: Range<u32>,
    /// What follows the instruction on its line: a person's comment or a disassembler's note.
    pub note: Span,
    /// SASS only: bytes from the function's start. `None` where the text does not tell.
    pub offset: Option<u32>,
    /// SASS only: the machine word, low half first; the high half is 0 before sm_70.
    pub encoding: Option<[u64; 2]>,
    pub control: Option<Control>,
    /// SASS only: the PTX line that a line table names.
    pub table_line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guard {
    pub register: Register,
    pub negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// Index of an instruction of the same function.
    Instruction(u32),
    /// An offset of this function at which nothing is listed.
    Offset(u64),
    /// An absolute address outside this function.
    Address(u64),
    /// A name that is no label of this function.
    Symbol(Span),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub(crate) struct SourceLocation {
    pub file: Arc<str>,
    pub line: u32,
}

/// Text that could not be read; it costs one statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub line: u64,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Parameter {
    /// Empty when only a binary describes it.
    pub name: String,
    /// Bytes from the first parameter.
    pub offset: u32,
    pub size: u32,
    /// As declared; 1 when only a binary describes it.
    pub align: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VirtualRegister {
    pub name: Span,
    /// 1 for a predicate.
    pub bits: u8,
}

/// A PTX variable in `.shared`, `.local`, `.param`, `.const` or `.global` space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    pub name: Span,
    /// The state space, with its dot.
    pub space: Span,
    pub size: u32,
    pub align: u32,
}

/// A PTX variable that is declared outside any function.
#[derive(Clone, Debug)]
pub(crate) struct ModuleVariable {
    pub name: String,
    pub size: u32,
    pub align: u32,
}

/// What `.maxntid` or `.reqntid` says of a kernel's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockBound {
    pub size: [u32; 3],
    /// The block has exactly this shape. Otherwise it has at most as many threads.
    pub is_required: bool,
}

impl BlockBound {
    pub(crate) fn most_threads(self) -> u32 {
        self.size.into_iter().fold(1, u32::saturating_mul)
    }
}

/// What a function needs to run, as far as the input states it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Resources {
    pub registers: Option<u32>,
    pub stack: Option<u32>,
    pub shared: Option<u32>,
    pub constant: Option<u32>,
}

fn part<'a, T>(all: &'a [T], range: &Range<u32>) -> &'a [T] {
    &all[range.start as usize..range.end as usize]
}

impl Function {
    pub(crate) fn str(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub(crate) fn chip(&self) -> &'static Chip {
        Chip::of(self.arch)
    }

    /// Whether a `call` of this PTX function takes its target from a register.
    pub(crate) fn calls_through_pointer(&self) -> bool {
        let has_register = |call| self.operands(call).iter().any(|it| it.register().is_some());
        self.instructions.iter().filter(|it| it.opcode.transfer == Transfer::Call).any(has_register)
    }

    /// What lies where in `c[0x0]`, if the chip is known.
    pub(crate) fn bank(&self) -> Option<BankLayout> {
        let usual = self.chip().bank?.for_parameters(&self.parameters);
        Some(BankLayout { parameters: self.parameter_base.unwrap_or(usual.parameters), ..usual })
    }

    pub(crate) fn operands(&self, instruction: &Instruction) -> &[Operand] {
        part(&self.operands, &instruction.operands)
    }

    /// The addresses of an instruction's memory operands.
    pub(crate) fn addresses(&self, instruction: &Instruction) -> impl Iterator<Item = Address> {
        self.operands(instruction).iter().filter_map(Operand::address)
    }

    pub(crate) fn targets(&self, instruction: &Instruction) -> &[Target] {
        part(&self.targets, &instruction.targets)
    }

    /// The instructions of this function that `instruction` leads to.
    pub(crate) fn local_targets(&self, instruction: &Instruction) -> impl Iterator<Item = usize> {
        self.targets(instruction).iter().filter_map(|target| match target {
            Target::Instruction(index) => Some(*index as usize),
            _ => None,
        })
    }

    /// Whether an instruction leads to itself or to an earlier one.
    pub(crate) fn jumps_back(&self, index: usize) -> bool {
        self.local_targets(&self.instructions[index]).any(|target| target <= index)
    }

    pub(crate) fn sources(&self, instruction: &Instruction) -> &[SourceLocation] {
        part(&self.sources, &instruction.sources)
    }

    pub(crate) fn line(&self, instruction: &Instruction) -> u64 {
        self.rows[instruction.row as usize].line
    }

    /// The opcode without modifiers, as text to show or count: `LDG`, `ld`.
    pub(crate) fn base(&self, instruction: &Instruction) -> &str {
        let mnemonic = self.str(instruction.mnemonic);
        mnemonic.bytes().position(|byte| byte == b'.').map_or(mnemonic, |dot| &mnemonic[..dot])
    }

    /// The modifiers in order, without their dots.
    pub(super) fn modifiers(&self, instruction: &Instruction) -> impl Iterator<Item = &str> {
        self.str(instruction.mnemonic).split('.').skip(1)
    }

    /// Whether nvdisasm marked an instruction as a spill or a reload.
    pub(crate) fn is_noted_spill(&self, instruction: &Instruction) -> bool {
        self.str(instruction.note).contains("SpillRefill")
    }

    /// The instruction at a byte offset.
    pub(crate) fn at_offset(&self, offset: u64) -> Option<usize> {
        let offset = Some(u32::try_from(offset).ok()?);
        let found = self.instructions.binary_search_by_key(&offset, |each| each.offset).ok();
        // A hand-edited listing need not be in order.
        found.or_else(|| self.instructions.iter().position(|each| each.offset == offset))
    }

    /// Where the padding starts: the closing branch to itself and the `NOP`s after the code.
    pub(crate) fn padding_start(&self) -> usize {
        let is_padding = |index: usize, instruction: &Instruction| {
            instruction.opcode.class == super::Class::Nop
                || instruction.guard.is_none()
                    && self.targets(instruction) == [Target::Instruction(index as u32)]
        };
        match self.language {
            Language::Ptx => self.instructions.len(),
            Language::Sass => (self.instructions.iter().enumerate())
                .rfind(|(index, instruction)| !is_padding(*index, instruction))
                .map_or(0, |(last, _)| last + 1),
        }
    }
}
