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
//!
//! Before sm_90 the detour calls a subroutine for each of them instead, and a short one stays in line:
//!
//! ```text
//!            BRA.CONV ~URZ, together
//!            CALL __cuda_sm70_shflsync_down
//!            BRA back
//! together:  SHFL.DOWN PT, R2, R0, ...
//! back:
//! ```

use std::ops::Range;

use super::Inference;
use super::ids::{Sass, SassStep};
use super::program::Program;
use crate::align::Link;
use crate::align::kind::Kind;
use crate::isa::{Class, Flag, Function, Op, Transfer};

const LONGEST_DETOUR: usize = 512;

/// The two ways on from a test of divergence.
struct Fork {
    together: Range<usize>,
    detour: Range<usize>,
}

/// Gives the glue of each detour the link of the next warp-wide instruction in it, or of the last.
pub(super) fn attach(program: &Program<Sass>, inference: &mut Inference) {
    let sass = program.functions[0];
    for test in program.steps.keys() {
        if !program.instruction(test).1.opcode.has(Flag::TestsDivergence) {
            continue;
        }
        let Some(fork) = Fork::at(sass, program.steps[test].instruction) else { continue };
        let first = attach_collectives(sass, &fork, inference)
            .or_else(|| attach_calls(sass, &fork, inference));
        if let Some(first) = first {
            for step in mask_check(program, test).into_iter().chain([test]) {
                serve(inference, program.steps[step].instruction, first);
            }
        }
    }
}

impl Fork {
    fn at(sass: &Function, test: usize) -> Option<Fork> {
        let target = |at: usize| sass.local_targets(&sass.instructions[at]).next();
        let taken = target(test)?;
        let fork = if sass.instructions[test].opcode.has(Flag::IfDiverged) {
            let end = branch_back(sass, taken)?;
            Fork { together: test + 1..target(end)?, detour: taken..end + 1 }
        } else {
            let end = branch_back(sass, test + 1).filter(|end| end + 1 == taken);
            let back = end.and_then(target).unwrap_or(taken + 1);
            Fork { together: taken..back, detour: test + 1..taken }
        };
        if fork.detour.len() <= LONGEST_DETOUR { Some(fork) } else { None }
    }
}

/// Returns the first `ENDCOLLECTIVE`, which the test serves too.
fn attach_collectives(sass: &Function, fork: &Fork, inference: &mut Inference) -> Option<usize> {
    let opcode = |at: usize| &sass.instructions[at].opcode;
    let mut serving = fork.detour.clone().rfind(|at| opcode(*at).op == Op::EndCollective)?;
    for at in fork.detour.clone().rev() {
        if opcode(at).op == Op::EndCollective {
            serving = at;
        } else if opcode(at).transfer == Transfer::Branch || opcode(at).class == Class::Reconverge {
            serve(inference, at, serving);
        }
    }
    Some(serving)
}

/// The calls stand for the warp-wide instructions of the other way, in order. Returns the first of those.
fn attach_calls(sass: &Function, fork: &Fork, inference: &mut Inference) -> Option<usize> {
    let transfer = |at: usize| sass.instructions[at].opcode.transfer;
    let calls = fork.detour.clone().filter(|at| transfer(*at) == Transfer::Call).count();
    if calls == 0 {
        return None;
    }
    let together = sass.instructions.iter().enumerate().skip(fork.together.start);
    let warp_wide: Vec<usize> = together
        .take(fork.together.len().min(LONGEST_DETOUR))
        .filter(|(_, it)| matches!(Kind::of(sass, it), Kind::Shuffle(_) | Kind::Vote | Kind::Nop))
        .map(|(at, _)| at)
        .collect();
    let first = *warp_wide.first()?;
    if calls == warp_wide.len() {
        let mut next = 0;
        for at in fork.detour.clone() {
            if inference.is_glue[at] || transfer(at) != Transfer::None {
                serve(inference, at, warp_wide[next.min(calls - 1)]);
            }
            if transfer(at) == Transfer::Call {
                next += 1;
            }
        }
    }
    Some(first)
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

/// The branch that ends a detour, if there is no other on the way.
fn branch_back(sass: &Function, start: usize) -> Option<usize> {
    let mut detour = sass.instructions.iter().enumerate().skip(start).take(LONGEST_DETOUR);
    let goes_on = |transfer| matches!(transfer, Transfer::None | Transfer::Mark | Transfer::Call);
    let (at, last) = detour.find(|(_, it)| !goes_on(it.opcode.transfer))?;
    if last.opcode.transfer == Transfer::Branch && last.guard.is_none() { Some(at) } else { None }
}
