//! Callees are lowered in place, with their parameters handed through.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, Calls, Frame};
use crate::align::infer::ids::{Side, StepId, WordId};
use crate::align::infer::program::{Block, Input};
use crate::flow::is_subroutine_call;
use crate::isa::{
    Class, Instruction, Language, OperandKind, Register, RegisterFile, Target, parameter_slot,
    result_count,
};

const DEEPEST_CALL: usize = 8;
/// Of a larger argument, only this many words are followed.
const MOST_WORDS: u32 = 16;

/// What `st.param` has put in each variable, by name and word index.
pub(super) type Parameters<'f, S> = FxHashMap<(&'f str, u32), WordId<S>>;

/// The words of one variable, each with its index.
fn words_of<'f, S>(parameters: &Parameters<'f, S>, name: &'f str) -> Vec<(u32, WordId<S>)> {
    (0..MOST_WORDS).filter_map(|index| Some((index, *parameters.get(&(name, index))?))).collect()
}

impl<'f, S: Side> Builder<'f, S> {
    /// A PTX call reads what was stored in its argument variables.
    pub(super) fn read_arguments(&mut self, frame: &Frame<'f, S>, call: &Instruction) {
        let function = self.program.functions[frame.function];
        if call.opcode.class != Class::Call || function.language != Language::Ptx {
            return;
        }
        let register = Register::new(RegisterFile::Virtual, Register::FIXED);
        for argument in &function.operands(call)[result_count(function, call)..] {
            for (_, word) in words_of(&frame.parameters, function.str(argument.span)) {
                let input = Input { register, half: 0, word, unguarded: word, is_guard: false };
                self.program.inputs.push(input);
            }
        }
    }

    /// Records what `st.param` stores, and returns what `ld.param` finds of that.
    pub(super) fn pass_parameter(
        &mut self,
        frame: &mut Frame<'f, S>,
        step: StepId<S>,
    ) -> SmallVec<[WordId<S>; 4]> {
        let (function, instruction) = self.program.instruction(step);
        let Some((name, first)) = parameter_slot(function, instruction) else {
            return SmallVec::new();
        };
        if result_count(function, instruction) > 0 {
            let stored = (first..).map_while(|index| frame.parameters.get(&(name, index)));
            return stored.copied().take(8).collect();
        }
        for (index, word) in (first..).zip(self.program.operands(step)) {
            frame.parameters.insert((name, index), word);
        }
        SmallVec::new()
    }

    pub(super) fn call(&mut self, frame: &mut Frame<'f, S>, step: StepId<S>) {
        if self.calls == Calls::Opaque
            || self.open.len() > DEEPEST_CALL
            || self.program.steps.len() > self.most_steps
        {
            return;
        }
        let caller = self.program.steps[step].block;
        let (function, call) = self.program.instruction(step);
        match (function.language, function.targets(call)) {
            (Language::Sass, [Target::Instruction(first)])
                if is_subroutine_call(function, self.program.steps[step].instruction) =>
            {
                let entry = self.routines[frame.function].flow.cfg.block_of(*first as usize);
                if entry == 0 || self.entered.contains(&entry) {
                    return;
                }
                self.entered.push(entry);
                self.body(0, entry, Parameters::default(), self.program.inputs(step).to_vec());
            }
            (Language::Ptx, [Target::Symbol(name)]) => {
                let name = function.str(*name);
                match self.program.functions.iter().position(|each| each.name == name) {
                    Some(callee) if !self.open.contains(&callee) => {
                        self.call_ptx(frame, step, callee);
                    }
                    _ => return,
                }
            }
            _ => return,
        }
        // The callee's first block follows the caller's, and the caller goes on in a new one.
        self.program.blocks[caller].successors.push(caller.next());
        let Block { immediate_dominator, condition, barriers, inner_loop, outer_loop, .. } =
            self.program.blocks[caller];
        self.start_block(immediate_dominator, condition, barriers, [inner_loop, outer_loop]);
    }

    fn call_ptx(&mut self, frame: &mut Frame<'f, S>, step: StepId<S>, callee: usize) {
        let (function, call) = self.program.instruction(step);
        let (results, rest) = function.operands(call).split_at(result_count(function, call));
        let target = self.program.functions[callee];

        let mut handed = Parameters::default();
        for (argument, parameter) in rest.iter().skip(1).zip(&target.parameters) {
            for (index, word) in words_of(&frame.parameters, function.str(argument.span)) {
                handed.insert((parameter.name.as_str(), index), word);
            }
        }
        let returned = self.body(callee, 0, handed, Vec::new());

        // A function's result is declared before any other variable.
        let result = results.iter().find(|each| each.kind == OperandKind::Symbol);
        if let (Some(result), Some(declared)) = (result, target.variables.first()) {
            let name = function.str(result.span);
            frame.parameters.retain(|(known, _), _| *known != name);
            for (index, word) in words_of(&returned, target.str(declared.name)) {
                frame.parameters.insert((name, index), word);
            }
        }
    }
}
