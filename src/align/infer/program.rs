//! A function of either language as a graph of 32-bit words, with copies and spills seen through.

use std::ops::Range;

use smallvec::SmallVec;
use typed_index_collections::TiVec;

use super::booleans;
use super::ids::{BlockId, IdRange, Side, StepId, WordId, table_like};
use crate::align::fingerprint::{Effect, Fingerprint, FingerprintMachine, Symbols};
use crate::align::kind::Kind;
use crate::isa::semantics::Domain;
use crate::isa::{
    BankLayout, Function, Instruction, Op, Operand, OperandKind, Register, RegisterFile,
};

/// A predicate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Condition<S> {
    pub word: WordId<S>,
    pub negated: bool,
}

impl<S> Condition<S> {
    pub(super) fn opposite(self) -> Self {
        Condition { negated: !self.negated, ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Word<S> {
    /// What a register held at the start.
    Entry(Register),
    Result {
        step: StepId<S>,
        register: Register,
        half: u8,
    },
    /// Where paths meet. In a loop's header, the first input enters the loop.
    Phi {
        inputs: SmallVec<[WordId<S>; 2]>,
        is_loop: bool,
    },
    /// What a guarded instruction leaves in its register, or what a two-way branch does.
    Guarded {
        guard: Condition<S>,
        written: WordId<S>,
        kept: WordId<S>,
    },
}

impl<S> Word<S> {
    /// The words that this one chooses between.
    pub(super) fn alternatives(&self) -> SmallVec<[WordId<S>; 2]> {
        match self {
            Word::Phi { inputs, .. } => inputs.clone(),
            Word::Guarded { written, kept, .. } => [*written, *kept].into(),
            _ => SmallVec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Input<S> {
    pub register: Register,
    pub half: u8,
    pub word: WordId<S>,
    /// What the register holds on every path; `word` is what it holds where the step's guard does.
    pub unguarded: WordId<S>,
    /// It only says whether the instruction runs.
    pub is_guard: bool,
}

/// One instruction. A PTX device function has steps for each place that calls it.
#[derive(Clone, Debug)]
pub(super) struct Step<S> {
    pub function: usize,
    pub instruction: usize,
    pub block: BlockId<S>,
    pub kind: Kind,
    pub guard: Option<Condition<S>>,
    /// A store to or load from the part of the frame that ptxas added.
    pub is_spill: bool,
    /// How many barriers every path to it has passed.
    pub barriers: u32,
    pub literals: [u32; 3],
    /// Its part of `Program::inputs`.
    pub inputs: Range<usize>,
    /// Without the results that merely repeat an input.
    pub outputs: IdRange<Word<S>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Node<S> {
    Step(StepId<S>),
    /// A word that is no result of a step.
    Word(WordId<S>),
}

#[derive(Clone, Debug)]
pub(super) struct Block<S> {
    pub immediate_dominator: Option<BlockId<S>>,
    /// Its part of `Program::nodes`.
    pub nodes: Range<usize>,
    pub steps: IdRange<Step<S>>,
    pub successors: SmallVec<[BlockId<S>; 2]>,
    /// What decides that it runs.
    pub condition: Option<Condition<S>>,
    /// How many barriers every path has passed at its end.
    pub barriers: u32,
    /// The header of the innermost loop around it, and that of the outermost.
    pub inner_loop: Option<BlockId<S>>,
    pub outer_loop: Option<BlockId<S>>,
}

pub(super) struct Program<'f, S> {
    pub functions: Vec<&'f Function>,
    pub symbols: &'f Symbols,
    pub bank: Option<BankLayout>,
    /// Each node after those that it needs, except around a loop.
    pub nodes: Vec<Node<S>>,
    pub steps: TiVec<StepId<S>, Step<S>>,
    pub words: TiVec<WordId<S>, Word<S>>,
    pub inputs: Vec<Input<S>>,
    pub blocks: TiVec<BlockId<S>, Block<S>>,
    /// The first instruction of each subroutine inside the first function.
    pub subroutines: Vec<usize>,
    /// It ends with functions that only a pointer leads to.
    pub has_uncalled: bool,
    /// For each step, the first few that read its own register, with no copy seen through.
    pub direct_readers: TiVec<StepId<S>, SmallVec<[StepId<S>; 2]>>,
}

/// For each word, the nodes that read it.
pub(super) type Readers<S> = TiVec<WordId<S>, SmallVec<[Node<S>; 2]>>;

impl<'f, S: Side> Program<'f, S> {
    pub(super) fn all_steps(&self) -> IdRange<Step<S>> {
        IdRange::new(StepId::FIRST, self.steps.next_key())
    }

    /// The steps before one, nearest first.
    pub(super) fn before(
        &self,
        step: StepId<S>,
    ) -> impl Iterator<Item = StepId<S>> + Clone + use<S> {
        IdRange::new(StepId::FIRST, step).iter().rev()
    }

    /// The same within its block.
    pub(super) fn before_in_block(
        &self,
        step: StepId<S>,
    ) -> impl Iterator<Item = StepId<S>> + Clone + use<S> {
        IdRange::new(self.block_of(step).steps.start, step).iter().rev()
    }

    pub(super) fn after(
        &self,
        step: StepId<S>,
    ) -> impl Iterator<Item = StepId<S>> + Clone + use<S> {
        IdRange::new(step.next(), self.steps.next_key()).iter()
    }

    pub(super) fn kind(&self, step: StepId<S>) -> Kind {
        self.steps[step].kind
    }

    pub(super) fn block_of(&self, step: StepId<S>) -> &Block<S> {
        &self.blocks[self.steps[step].block]
    }

    pub(super) fn is_in_loop(&self, step: StepId<S>) -> bool {
        self.block_of(step).inner_loop.is_some()
    }

    /// Whether the PTX forbids unrolling the loop that a block heads.
    pub(super) fn stays_rolled(&self, header: BlockId<S>) -> bool {
        let Some(first) = self.blocks[header].steps.first() else { return false };
        let Step { function, instruction, .. } = self.steps[first];
        self.functions[function].not_unrolled.binary_search(&instruction).is_ok()
    }

    pub(super) fn inputs(&self, step: StepId<S>) -> &[Input<S>] {
        &self.inputs[self.steps[step].inputs.clone()]
    }

    /// The words that a step computes from. A guard is one only for a branch or an exit.
    pub(super) fn operands(&self, step: StepId<S>) -> impl Iterator<Item = WordId<S>> {
        let counts_guard = self.kind(step).ends_block();
        let inputs = self.inputs(step).iter();
        inputs.filter(move |input| counts_guard || !input.is_guard).map(|input| input.word)
    }

    /// The operands of a matrix product, up to the last word of its accumulator.
    pub(super) fn accumulator(&self, step: StepId<S>) -> Vec<WordId<S>> {
        let inputs = self.inputs(step);
        if self.instruction(step).1.opcode.op != Op::GroupMma {
            return inputs.iter().map(|input| input.word).collect();
        }
        // It adds in place, and the two languages put the accumulator in different places.
        let read = |output| match self.words[output] {
            Word::Result { register, .. } => inputs.iter().find(|it| it.register == register),
            _ => None,
        };
        self.outputs(step).filter_map(read).map(|input| input.word).collect()
    }

    pub(super) fn outputs(
        &self,
        step: StepId<S>,
    ) -> impl DoubleEndedIterator<Item = WordId<S>> + ExactSizeIterator + Clone + use<S> {
        self.steps[step].outputs.iter()
    }

    pub(super) fn instruction(&self, step: StepId<S>) -> (&'f Function, &'f Instruction) {
        let Step { function, instruction, .. } = self.steps[step];
        (self.functions[function], &self.functions[function].instructions[instruction])
    }

    pub(super) fn producer(&self, word: WordId<S>) -> Option<StepId<S>> {
        match self.words[word] {
            Word::Result { step, .. } => Some(step),
            _ => None,
        }
    }

    /// A step that stands about where a word is made.
    pub(super) fn step_near(&self, word: WordId<S>) -> StepId<S> {
        self.steps.partition_point(|step| step.outputs.end <= word)
    }

    /// The first few steps whose result a word may be, through phis.
    pub(super) fn producers(&self, word: WordId<S>) -> SmallVec<[StepId<S>; 4]> {
        let mut words = SmallVec::<[WordId<S>; 8]>::from_elem(word, 1);
        let mut next = 0;
        while next < words.len() && words.len() < 8 {
            for alternative in self.words[words[next]].alternatives().into_iter().take(12) {
                if !words.contains(&alternative) {
                    words.push(alternative);
                }
            }
            next += 1;
        }
        words.into_iter().filter_map(|word| self.producer(word)).collect()
    }

    pub(super) fn jumps_back(&self, step: StepId<S>) -> bool {
        self.instruction(step).0.jumps_back(self.steps[step].instruction)
    }

    /// Whether it is `wmma.load` or `wmma.store`, which hide each thread's own address.
    pub(crate) fn is_fragment_access(&self, step: StepId<S>) -> bool {
        matches!(self.instruction(step).1.opcode.op, Op::LoadFragment | Op::StoreFragment)
    }

    /// Whether ptxas may move it past other anchored steps. Products that run in the background
    /// keep their order.
    pub(super) fn is_movable(&self, step: StepId<S>) -> bool {
        let op = self.instruction(step).1.opcode.op;
        self.kind(step).is_movable() && !matches!(op, Op::GroupMma | Op::TensorMemoryMma)
    }

    /// Whether a step only moves values that exist already.
    pub(super) fn is_copy(&self, step: StepId<S>) -> bool {
        self.kind(step) == Kind::Copy && self.steps[step].outputs.is_empty()
    }

    fn bits(&self, word: WordId<S>) -> u8 {
        let Word::Result { step, register, .. } = self.words[word] else { return 32 };
        match register.file {
            RegisterFile::Virtual => {
                let (function, _) = self.instruction(step);
                function.registers.get(register.index as usize).map_or(32, |each| each.bits)
            }
            RegisterFile::Predicate | RegisterFile::UniformPredicate | RegisterFile::Carry => 1,
            _ => 32,
        }
    }

    /// Whether a word is a predicate or a carry.
    pub(super) fn is_flag(&self, word: WordId<S>) -> bool {
        self.bits(word) == 1
    }

    pub(super) fn is_half(&self, word: WordId<S>) -> bool {
        self.bits(word) == 16
    }

    pub(crate) fn is_uniform(&self, word: WordId<S>) -> bool {
        matches!(self.words[word], Word::Result { register, .. } if register.is_uniform())
    }

    /// A fingerprint for finding out whether a step merely repeats this word.
    pub(super) fn probe(&self, word: WordId<S>) -> Fingerprint {
        let probe = Fingerprint::of(word.index() as u32).hashed("probe");
        probe.extend(if self.is_half(word) { 16 } else { 32 }, false)
    }

    /// The branch or exit that control comes to next from a block, if it has no choice before.
    pub(super) fn terminator(&self, mut block: BlockId<S>) -> Option<StepId<S>> {
        for _ in 0..8 {
            if let Some(last) = self.blocks[block].steps.last()
                && self.kind(last).ends_block()
            {
                return Some(last);
            }
            block = *self.blocks[block].successors.first()?;
        }
        None
    }

    /// Runs a step on the given fingerprints of its input words.
    pub(super) fn run(
        &self,
        step: StepId<S>,
        value_of: impl Fn(WordId<S>) -> Fingerprint,
    ) -> Effect {
        self.run_with(step, None, value_of, |input| input.word)
    }

    /// The same, with a value for the constant that the listing hides.
    pub(super) fn run_with(
        &self,
        step: StepId<S>,
        hidden: Option<[Fingerprint; 2]>,
        value_of: impl Fn(WordId<S>) -> Fingerprint,
        word_of: impl Fn(&Input<S>) -> WordId<S>,
    ) -> Effect {
        let mut effect = self.run_plainly(step, hidden, |input| value_of(word_of(input)));
        booleans::refine(self, step, &value_of, &mut effect);
        effect
    }

    /// The same, looking at nothing but the step's own inputs.
    pub(crate) fn run_plainly(
        &self,
        step: StepId<S>,
        hidden: Option<[Fingerprint; 2]>,
        value_of: impl Fn(&Input<S>) -> Fingerprint,
    ) -> Effect {
        let inputs = self.inputs(step);
        let read = |register: Register, half: usize| {
            let is_wanted =
                |input: &&Input<S>| input.register == register && usize::from(input.half) == half;
            inputs.iter().find(is_wanted).map_or(Fingerprint::ZERO, &value_of)
        };
        let (function, instruction) = self.instruction(step);
        let machine = FingerprintMachine::new(&read, self.symbols, self.bank, hidden);
        Effect::of(function, instruction, self.kind(step), &machine)
    }

    /// The fingerprint that an effect gives one of its step's outputs.
    pub(super) fn output(&self, effect: &Effect, word: WordId<S>) -> Option<Fingerprint> {
        let Word::Result { register, half, .. } = self.words[word] else { return None };
        effect.result(register, half.into())
    }

    /// The fingerprint of a phi or a guarded write, from those of the words that come before it.
    pub(super) fn join(
        &self,
        word: WordId<S>,
        value_of: impl Fn(WordId<S>) -> Fingerprint,
    ) -> Option<Fingerprint> {
        match &self.words[word] {
            Word::Entry(_) | Word::Result { .. } => None,
            Word::Guarded { guard, written, kept } => {
                let test = if guard.negated { !value_of(guard.word) } else { value_of(guard.word) };
                Some(if self.is_flag(*written) {
                    test.blend(value_of(*written), value_of(*kept))
                } else {
                    test.select(value_of(*written), value_of(*kept))
                })
            }
            Word::Phi { inputs, is_loop } => {
                let mut earlier = SmallVec::<[Fingerprint; 4]>::new();
                for &input in inputs.iter().filter(|input| **input < word).take(16) {
                    let value = value_of(input);
                    if !earlier.contains(&value) {
                        earlier.push(value);
                    }
                }
                let joined = match earlier[..] {
                    [only] => only,
                    _ => earlier.iter().map(|each| each.hashed("merge")).reduce(|a, b| a + b)?,
                };
                // A loop keeps the low bits, since the compiler may rely on the alignment.
                let trips = joined.hashed("loop") * Fingerprint::of(1 << 12);
                Some(if *is_loop { joined + trips } else { joined })
            }
        }
    }

    pub(super) fn readers(&self) -> Readers<S> {
        let mut readers = table_like(&self.words, SmallVec::new());
        for &node in &self.nodes {
            match node {
                Node::Step(step) => {
                    for operand in self.operands(step) {
                        readers[operand].push(node);
                    }
                }
                Node::Word(word) => {
                    for alternative in self.words[word].alternatives() {
                        readers[alternative].push(node);
                    }
                }
            }
        }
        readers
    }
}

/// A fingerprint that equals no other.
pub(super) fn unique<S: Side>(word: WordId<S>) -> Fingerprint {
    Fingerprint::of(word.index() as u32).hashed(S::NAME)
}

/// The magnitudes of the first numbers that an instruction spells out; 0 where there is none.
pub(super) fn literals(function: &Function, instruction: &Instruction) -> [u32; 3] {
    let literal = |operand: &Operand| match operand.kind {
        OperandKind::Integer(value) => Some((value as i32).unsigned_abs()),
        OperandKind::Float(value) if value.fract() == 0.0 => Some(value.abs() as u32),
        OperandKind::Float(value) => Some((value.abs() as f32).to_bits()),
        OperandKind::Memory(address) => Some((address.offset as i32).unsigned_abs()),
        _ => None,
    };
    let operands = function.operands(instruction).iter();
    let mut all = operands.filter_map(literal).filter(|literal| *literal != 0);
    std::array::from_fn(|_| all.next().unwrap_or(0))
}

/// An even sample of a long list, such as the registers of a tensor instruction, with its last few.
pub(super) fn sample<T>(all: impl Iterator<Item = T>) -> SmallVec<[T; 12]> {
    let all: SmallVec<[T; 12]> = all.collect();
    let count = all.len();
    if count <= 12 {
        return all;
    }
    let is_kept = |index: usize| index.is_multiple_of(count.div_ceil(8)) || index + 6 > count;
    all.into_iter().enumerate().filter(|(index, _)| is_kept(*index)).map(|(_, each)| each).collect()
}
