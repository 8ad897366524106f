//! One instruction becomes one step, and a word for each result that is not a copy.

use smallvec::SmallVec;

use super::{Builder, Frame};
use crate::align::infer::ids::{IdRange, Sass, Side, StepId, WordId};
use crate::align::infer::program::{Condition, Input, Node, Step, Word, literals};
use crate::align::kind::Kind;
use crate::flow::{Origin, RegisterAccess};
use crate::isa::{Function, Instruction, Language, Op, Operand, Via};

const MOST_DIRECT_READERS: usize = 16;

impl<'f, S: Side> Builder<'f, S> {
    pub(super) fn instruction(&mut self, frame: &mut Frame<'f, S>, index: usize) {
        let function = self.program.functions[frame.function];
        let instruction = &function.instructions[index];
        let is_spill = self.routines[frame.function].is_spill[index];
        let is_copy = is_spill || self.is_vote_for_a_copy(function, instruction);
        let mut kind = if is_copy { Kind::Copy } else { Kind::of(function, instruction) };

        let first_input = self.program.inputs.len();
        let guard = self.read_registers(frame, index);
        self.read_arguments(frame, instruction);
        if matches!(kind, Kind::Select | Kind::Logic) && self.completes_min_max(first_input) {
            kind = Kind::FloatMinMax;
        }

        let block = self.current_block();
        let barriers = self.program.blocks[block].barriers;
        if kind == Kind::Barrier {
            self.program.blocks[block].barriers += 1;
        }
        let step = self.program.steps.push_and_get_key(Step {
            function: frame.function,
            instruction: index,
            block,
            kind,
            guard,
            is_spill,
            barriers,
            literals: literals(function, instruction),
            inputs: first_input..self.program.inputs.len(),
            outputs: IdRange::empty_at(self.program.words.next_key()),
        });
        frame.steps.insert(index, step);
        self.program.direct_readers.push(SmallVec::new());
        self.push(Node::Step(step));

        self.write_registers(frame, step);
        if kind == Kind::Call {
            self.call(frame, step);
        }
    }

    /// ptxas votes on a predicate that it knows to be uniform, to get it into a uniform register.
    fn is_vote_for_a_copy(&self, function: &Function, instruction: &Instruction) -> bool {
        instruction.opcode.op == Op::Vote
            && function.language == Language::Sass
            && !self.program.symbols.has_votes
            && function.operands(instruction).iter().all(Operand::is_predicate)
    }

    /// Whether the inputs from `first` on have a predicate of `DSETP.MIN` or `DSETP.MAX`, which
    /// steers the selections that put a double's minimum or maximum together.
    fn completes_min_max(&self, first: usize) -> bool {
        let program = &self.program;
        program.inputs[first..].iter().any(|input| {
            program.is_flag(input.word)
                && program
                    .producer(input.word)
                    .is_some_and(|it| program.kind(it) == Kind::FloatMinMax)
        })
    }

    /// Adds the inputs of the next step, and returns its guard.
    fn read_registers(&mut self, frame: &mut Frame<S>, index: usize) -> Option<Condition<S>> {
        let routine = self.routine(frame);
        let instruction = &self.program.functions[frame.function].instructions[index];
        let step = self.program.steps.next_key();
        let mut guard = None;
        for &RegisterAccess { register, via, value } in routine.ssa.reads(index) {
            if let Origin::Write { instruction: writer, .. } = routine.ssa.value(value).origin
                && let Some(&writer) = frame.steps.get(&writer)
            {
                let readers = &mut self.program.direct_readers[writer];
                if readers.len() < MOST_DIRECT_READERS && readers.last() != Some(&step) {
                    readers.push(step);
                }
            }
            let is_guard = via == Via::Guard;
            for half in 0..routine.halves(value) {
                let unguarded = self.word(frame, value, half);
                let word = self.seen_under(unguarded, guard);
                if is_guard {
                    guard = instruction.guard.map(|it| Condition { word, negated: it.negated });
                }
                self.program.inputs.push(Input { register, half, word, unguarded, is_guard });
            }
        }
        guard
    }

    fn write_registers(&mut self, frame: &mut Frame<'f, S>, step: StepId<S>) {
        let routine = self.routine(frame);
        let Step { instruction: index, kind, guard, .. } = self.program.steps[step];
        let mut writes: SmallVec<[RegisterAccess; 4]> = routine.ssa.writes(index).into();
        if kind == Kind::Texture && self.program.instruction(step).0.language == Language::Sass {
            // The first channels go to the last result operand.
            let first = writes.iter().take_while(|write| write.via == writes[0].via).count();
            writes.rotate_left(first);
        }
        let mut passed = self.passed_on(frame, step).into_iter();
        let mut probed = None;
        let is_sass_logic = kind == Kind::PredicateLogic && S::NAME == Sass::NAME;
        if matches!(kind, Kind::Copy | Kind::Convert) || is_sass_logic {
            probed = Some(self.program.run_plainly(step, None, |it| self.program.probe(it.word)));
        }

        let mut written = SmallVec::<[_; 4]>::new();
        for RegisterAccess { register, value, .. } in writes {
            for half in 0..routine.halves(value) {
                let mut existing = passed.next();
                if existing.is_none()
                    && let Some(effect) = &probed
                    && let Some(result) = effect.result(register, half.into())
                {
                    let mut operands = self.program.operands(step);
                    existing = operands.find(|word| self.program.probe(*word) == result);
                }
                let word = match existing {
                    Some(word) => word,
                    None => {
                        self.program.words.push_and_get_key(Word::Result { step, register, half })
                    }
                };
                written.push((value, half, word));
            }
        }
        self.program.steps[step].outputs.end = self.program.words.next_key();
        if is_sass_logic && self.program.steps[step].outputs.is_empty() {
            self.program.steps[step].kind = Kind::Copy;
        }
        for (value, half, word) in written {
            let word = self.after_guarded_write(frame, value, half, word, guard);
            frame.words.insert((value, half), word);
        }
    }

    /// The words that a spill, a reload or a read of a parameter hands on.
    fn passed_on(&mut self, frame: &mut Frame<'f, S>, step: StepId<S>) -> SmallVec<[WordId<S>; 4]> {
        if self.program.steps[step].is_spill {
            // The first operand is the stack pointer.
            self.program.operands(step).skip(1).collect()
        } else {
            self.pass_parameter(frame, step)
        }
    }
}
