//! Stage 1: from instructions in SSA form to a `Program`.

mod calls;
mod instructions;
mod phis;
mod routine;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use typed_index_collections::TiVec;

use super::ids::{BlockId, IdRange, Side, StepId, WordId};
use super::program::{Block, Condition, Input, Node, Program, Word};
use crate::align::fingerprint::Symbols;
use crate::flow::ValueId;
use crate::isa::{BankLayout, Function, Transfer};
use calls::Parameters;
use routine::Routine;

/// Calls are followed until the program has this many steps more than its text.
const MOST_COPIED_STEPS: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Calls {
    /// The body of each callee or subroutine is put in the place of its call.
    Followed,
    Opaque,
}

/// Lowers `functions[0]`. The others are its callees. With `has_pointers`, the functions that no
/// call leads to follow, each as if it stood alone.
pub(super) fn lower<'f, S: Side>(
    functions: Vec<&'f Function>,
    symbols: &'f Symbols,
    bank: Option<BankLayout>,
    calls: Calls,
    has_pointers: bool,
) -> Program<'f, S> {
    let routines: Vec<_> =
        functions.iter().map(|function| Rc::new(Routine::of(function, symbols))).collect();
    let written: usize = functions.iter().map(|each| each.instructions.len()).sum();
    let cfg = &routines[0].flow.cfg;
    let subroutines = cfg.entries.iter().skip(1);
    let program = Program {
        subroutines: subroutines.map(|entry| cfg.blocks[*entry].instructions.start).collect(),
        has_uncalled: false,
        functions,
        symbols,
        bank,
        nodes: Vec::new(),
        steps: TiVec::new(),
        words: TiVec::new(),
        inputs: Vec::new(),
        blocks: TiVec::new(),
        direct_readers: TiVec::new(),
    };
    let mut builder = Builder {
        program,
        routines,
        most_steps: written + MOST_COPIED_STEPS,
        calls,
        open: Vec::new(),
        entered: Vec::new(),
    };
    builder.body(0, 0, Parameters::default(), Vec::new());
    if has_pointers {
        builder.uncalled();
    }
    builder.program
}

struct Builder<'f, S> {
    program: Program<'f, S>,
    routines: Vec<Rc<Routine>>,
    most_steps: usize,
    calls: Calls,
    /// The functions being lowered, outermost first.
    open: Vec<usize>,
    /// The SASS subroutines that have been taken in; each is, at its first call.
    entered: Vec<usize>,
}

/// The program's blocks for one block of a function. A call splits it.
#[derive(Clone, Copy)]
struct Lowered<S> {
    first: BlockId<S>,
    last: BlockId<S>,
}

/// One copy of a function or subroutine. Blocks and instructions are the function's own.
#[derive(Default)]
struct Frame<'f, S> {
    function: usize,
    words: FxHashMap<(ValueId, u8), WordId<S>>,
    parameters: Parameters<'f, S>,
    arguments: Vec<Input<S>>,
    blocks: FxHashMap<usize, Lowered<S>>,
    /// The blocks that a branch of their own decides.
    decided: FxHashMap<usize, Condition<S>>,
    steps: FxHashMap<usize, StepId<S>>,
    /// Their inputs from inside the loop are added at the end.
    loop_phis: Vec<(WordId<S>, ValueId, u8)>,
}

impl<'f, S: Side> Builder<'f, S> {
    fn routine(&self, frame: &Frame<S>) -> Rc<Routine> {
        self.routines[frame.function].clone()
    }

    /// In the SASS they lie behind the kernel's own code, and in the PTX they are functions.
    fn uncalled(&mut self) {
        let (routine, listing) = (self.routines[0].clone(), self.program.functions[0]);
        let cfg = &routine.flow.cfg;
        let returns = |block: &usize| {
            let last = cfg.blocks[*block].instructions.end - 1;
            listing.instructions[last].opcode.transfer == Transfer::Return
        };
        let mut roots = cfg.roots.clone();
        roots.retain(|root| {
            !cfg.entries.contains(root) && routine.reached_from(*root).iter().any(returns)
        });
        for root in roots {
            self.program.has_uncalled = true;
            self.program.subroutines.push(cfg.blocks[root].instructions.start);
            self.body(0, root, Parameters::default(), Vec::new());
        }
        self.program.subroutines.sort_unstable();
        let called: FxHashSet<_> = self.program.steps.iter().map(|step| step.function).collect();
        for function in (1..self.routines.len()).filter(|it| !called.contains(it)) {
            self.body(function, 0, Parameters::default(), Vec::new());
        }
    }

    /// Lowers what `entry` reaches, and returns the parameters as they are at the end.
    fn body(
        &mut self,
        function: usize,
        entry: usize,
        parameters: Parameters<'f, S>,
        arguments: Vec<Input<S>>,
    ) -> Parameters<'f, S> {
        let mut frame = Frame { function, parameters, arguments, ..Frame::default() };
        let routine = self.routine(&frame);
        self.open.push(function);
        for &block in routine.reached_from(entry) {
            self.block(&mut frame, block);
        }
        self.open.pop();
        self.close_loops(&frame);
        for (block, lowered) in &frame.blocks {
            let successors = routine.flow.cfg.successors(*block);
            self.program.blocks[lowered.last].successors =
                successors.filter_map(|next| Some(frame.blocks.get(&next)?.first)).collect();
        }
        frame.parameters
    }

    fn start_block(
        &mut self,
        immediate_dominator: Option<BlockId<S>>,
        condition: Option<Condition<S>>,
        barriers: u32,
        [inner_loop, outer_loop]: [Option<BlockId<S>>; 2],
    ) -> BlockId<S> {
        let nodes = self.program.nodes.len();
        self.program.blocks.push_and_get_key(Block {
            immediate_dominator,
            nodes: nodes..nodes,
            steps: IdRange::empty_at(self.program.steps.next_key()),
            successors: SmallVec::new(),
            condition,
            barriers,
            inner_loop,
            outer_loop,
        })
    }

    fn current_block(&self) -> BlockId<S> {
        self.program.blocks.last_key().expect("a block is started before its contents")
    }

    fn push(&mut self, node: Node<S>) {
        self.program.nodes.push(node);
        let current = self.current_block();
        let block = &mut self.program.blocks[current];
        block.nodes.end = self.program.nodes.len();
        block.steps.end = self.program.steps.next_key();
    }

    fn add(&mut self, word: Word<S>) -> WordId<S> {
        let id = self.program.words.push_and_get_key(word);
        self.push(Node::Word(id));
        id
    }

    fn block(&mut self, frame: &mut Frame<'f, S>, block: usize) {
        let routine = self.routine(frame);
        let flow = &routine.flow;
        let dominator = match flow.dominators.parent(block).and_then(|it| frame.blocks.get(&it)) {
            Some(lowered) => Some(lowered.last),
            // A callee's first block hangs from the block of its call.
            None => self.program.blocks.last_key(),
        };
        let (mut condition, barriers) = match dominator.map(|it| &self.program.blocks[it]) {
            Some(dominator) => (dominator.condition, dominator.barriers),
            None => (None, 0),
        };
        if let Some(own) = self.deciding_condition(frame, block) {
            frame.decided.insert(block, own);
            condition = Some(own);
        }
        let header_of = |index: usize| {
            let header = frame.blocks.get(&flow.loops.all[index].header);
            header.map_or(self.program.blocks.next_key(), |header| header.first)
        };
        let loops = [flow.loops.around(block).next(), flow.loops.around(block).last()];
        let first =
            self.start_block(dominator, condition, barriers, loops.map(|it| it.map(header_of)));
        for &phi in routine.ssa.phis[block].iter().filter(|phi| routine.is_read[phi.index()]) {
            for half in 0..routine.halves(phi) {
                self.phi(frame, phi, half, block);
            }
        }
        for index in flow.cfg.blocks[block].instructions.clone() {
            self.instruction(frame, index);
        }
        frame.blocks.insert(block, Lowered { first, last: self.current_block() });
    }

    /// The word of an SSA value. One that nothing has written is an argument, or there at entry.
    fn word(&mut self, frame: &mut Frame<S>, value: ValueId, half: u8) -> WordId<S> {
        if let Some(word) = frame.words.get(&(value, half)) {
            return *word;
        }
        let register = self.routines[frame.function].ssa.value(value).register;
        let word = match frame.arguments.iter().find(|argument| argument.register == register) {
            Some(argument) => argument.word,
            None => self.add(Word::Entry(register)),
        };
        frame.words.insert((value, half), word);
        word
    }
}
