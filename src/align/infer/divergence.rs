//! The detour that a diverged warp takes belongs to the warp-wide instructions in it.
//!
//! ```text
//! BRA.DIV UR5, detour          detour:  BSSY B1, joined
//! SHFL.DOWN PT, R2, R0, ...             WARPSYNC.COLLECTIVE R7, ended
//! back:                                 SHFL.DOWN PT, R2, R0, ...
//!                                       ENDCOLLECTIVE
//!                                       BSYNC B1
//!                                       BRA back
//! ```

use super::Inference;
use super::ids::{Sass, SassStep};
use super::program::Program;
use crate::align::Link;
use crate::align::kind::Kind;
use crate::isa::{Class, Flag, Function, Op, Transfer};

const LONGEST_DETOUR: usize = 512;

/// Gives the branches and marks of each detour the link of the next `ENDCOLLECTIVE`, or of the last.
pub(super) fn attach(program: &Program<Sass>, inference: &mut Inference) {
    let sass = program.functions[0];
    let opcode = |at: usize| &sass.instructions[at].opcode;
    for test in program.steps.keys() {
        let instruction = program.instruction(test).1;
        if instruction.opcode.has(Flag::TestsDivergence)
            && let Some(start) = sass.local_targets(instruction).next()
            && let Some(end) = end_of_detour(sass, start)
            && let Some(mut serving) = (start..end).rfind(|at| opcode(*at).op == Op::EndCollective)
        {
            for at in (start..=end).rev() {
                if opcode(at).op == Op::EndCollective {
                    serving = at;
                } else if at == end || opcode(at).class == Class::Reconverge {
                    serve(inference, at, serving);
                }
            }
            for step in mask_check(program, test).into_iter().chain([test]) {
                serve(inference, program.steps[step].instruction, serving);
            }
        }
    }
}

fn serve(inference: &mut Inference, at: usize, served: usize) {
    inference.links[at] = inference.links[served].map(|link| Link { sure: false, ..link });
    inference.is_glue[at] = true;
}

/// Where the mask is no constant, three votes and a `LOP3` test whether all its lanes agree on it.
fn mask_check(sass: &Program<Sass>, test: SassStep) -> Vec<SassStep> {
    let producers = |step| sass.operands(step).filter_map(|word| sass.producer(word));
    let Some(logic) = producers(test).find(|it| sass.kind(*it) == Kind::Logic) else {
        return Vec::new();
    };
    // A ballot that is the mask itself is the PTX's own.
    let is_for_the_check = |step: &SassStep| {
        sass.kind(*step) == Kind::Vote && sass.direct_readers[*step].iter().all(|it| *it == logic)
    };
    producers(logic).filter(is_for_the_check).chain([logic]).collect()
}

/// The branch back, if there is no other on the way.
fn end_of_detour(sass: &Function, start: usize) -> Option<usize> {
    let mut detour = sass.instructions.iter().enumerate().skip(start).take(LONGEST_DETOUR);
    let (at, last) =
        detour.find(|(_, it)| !matches!(it.opcode.transfer, Transfer::None | Transfer::Mark))?;
    if last.opcode.transfer == Transfer::Branch && last.guard.is_none() { Some(at) } else { None }
}
