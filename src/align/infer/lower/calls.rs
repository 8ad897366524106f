//! Callees are lowered in place, with their parameters handed through.

use smallvec::SmallVec;

use super::{Builder, DEEPEST_CALL, Frame, Parameters, words_of};
use crate::align::infer::program::{Block, StepId};
use crate::flow::is_subroutine_call;
use crate::isa::{Language, OperandKind, Target, result_count};

impl<'f> Builder<'f> {
    pub(super) fn call(&mut self, frame: &mut Frame<'f>, step: StepId) {
        if !self.follow_calls
            || self.open.len() > DEEPEST_CALL
            || self.program.steps.len() > self.budget
        {
            return;
        }
        let caller = self.program.steps[step].block;
        let (function, call) = self.program.instruction(step);
        match (function.language, function.targets(call)) {
            (Language::Sass, [Target::Instruction(first)])
                if is_subroutine_call(function, self.program.steps[step].instruction) =>
            {
                let entry = frame.routine.flow.cfg.block_of(*first as usize);
                if entry == 0 || self.entered.contains(&entry) {
                    return;
                }
                self.entered.push(entry);
                let arguments = self.program.inputs(step).to_vec();
                self.body(0, entry, Parameters::default(), &arguments);
            }
            (Language::Ptx, [Target::Symbol(name)]) => {
                let callee =
                    self.program.functions.iter().position(|each| each.name == function.str(*name));
                let Some(callee) = callee.filter(|callee| !self.open.contains(callee)) else {
                    return;
                };
                self.call_ptx(frame, step, callee);
            }
            _ => return,
        }
        let rest = Block { successors: SmallVec::new(), ..self.program.blocks[caller].clone() };
        self.program.blocks[caller].successors.push(caller + 1);
        self.start_block(rest);
    }

    fn call_ptx(&mut self, frame: &mut Frame<'f>, step: StepId, callee: usize) {
        let (function, call) = self.program.instruction(step);
        let (results, rest) = function.operands(call).split_at(result_count(function, call));

        let target = self.program.functions[callee];
        let mut inner = Parameters::default();
        for (argument, parameter) in rest.iter().skip(1).zip(&target.parameters) {
            let words = words_of(&frame.parameters, function.str(argument.span));
            inner.extend(
                words.into_iter().map(|(place, word)| ((parameter.name.as_str(), place), word)),
            );
        }
        let inner = self.body(callee, 0, inner, &[]);
        // A function's result is declared before any other variable.
        if let Some((result, declared)) = results
            .iter()
            .find(|each| each.kind == OperandKind::Symbol)
            .zip(target.variables.first())
        {
            let name = function.str(result.span);
            frame.parameters.retain(|(known, _), _| *known != name);
            frame.parameters.extend(
                words_of(&inner, target.str(declared.name))
                    .into_iter()
                    .map(|(place, word)| ((name, place), word)),
            );
        }
    }
}
