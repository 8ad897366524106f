//! Division, roots and trigonometry, which have no instruction of their own.

use super::{Finding, Kind, Subject};
use crate::flow::is_subroutine_call;
use crate::isa::Transfer;
use crate::isa::help::idioms::{Helper, divisor_bits, is_reciprocal, tests_for_huge_angle};

/// How far the scheduler may move a division's reciprocal from the conversion that feeds it.
const REACH: usize = 128;

/// Each call of one of the compiler's routines, in order.
pub fn helper_calls(subject: &Subject) -> Vec<(usize, Helper)> {
    let (sass, cfg) = (subject.sass, &subject.flow.cfg);
    let start = |routine: usize| Some(cfg.blocks[*cfg.entries.get(routine)?].instructions.start);
    let code = |routine| {
        start(routine).unwrap_or(0)..start(routine + 1).unwrap_or(sass.instructions.len())
    };
    let helpers: Vec<_> = (0..cfg.entries.len())
        .map(|each| (each > 0).then(|| Helper::of_code(sass, code(each))).flatten())
        .collect();
    let calls = subject.instructions().filter(|(_, each)| each.opcode.transfer == Transfer::Call);
    let named = calls.filter_map(|(index, call)| {
        let target = sass.local_targets(call).next().filter(|_| is_subroutine_call(sass, index));
        let by_code = || helpers[cfg.routine_of(target?)];
        Some((index, Helper::of_name(sass, call).or_else(by_code)?))
    });
    named.collect()
}

fn explanation(helper: Helper) -> Option<&'static str> {
    Some(match helper {
        Helper::Division => {
            "exact float division: about 8 instructions, and this call for tiny, huge or zero \
             operands; __fdividef or -prec-div=false has neither"
        }
        Helper::Reciprocal => {
            "exact float reciprocal, with this call for tiny or huge operands; -prec-div=false \
             makes it one instruction"
        }
        Helper::SquareRoot => {
            "exact float square root, with this call for zero, tiny or negative operands; \
             -prec-sqrt=false makes it one instruction"
        }
        Helper::DoubleDivision => {
            "double division: about 8 FP64 instructions, and this call for tiny or huge operands"
        }
        Helper::DoubleReciprocal => {
            "double reciprocal: about 5 FP64 instructions, and this call for tiny or huge operands"
        }
        Helper::DoubleRoot => {
            "double root: several FP64 instructions, and this call for zero, tiny or negative operands"
        }
        Helper::DoubleAngle => {
            "double sine, cosine or tangent: huge angles take this call, which loops over local memory"
        }
        Helper::LongDivision => {
            "64-bit division or remainder: this call runs about 70 instructions; 32-bit operands need none"
        }
        Helper::ShortDivision => "16-bit division or remainder: it is done in floats, by this call",
        Helper::NarrowMatrix => return None,
    })
}

pub fn find(subject: &Subject) -> Vec<Finding> {
    let (sass, cfg) = (subject.sass, &subject.flow.cfg);
    let calls = helper_calls(subject);
    let finding = |index, message| subject.finding(Kind::SlowPath, index, message);
    let mut found: Vec<_> = calls
        .iter()
        .filter_map(|&(index, helper)| Some(finding(index, explanation(helper)?)))
        .collect();
    // A 64-bit division branches to a 32-bit one when its operands are small.
    let long = calls.iter().filter(|(_, helper)| *helper == Helper::LongDivision);
    let forks = long.flat_map(|(call, _)| &cfg.blocks[cfg.block_of(*call)].predecessors);
    let shortcuts: rustc_hash::FxHashSet<_> =
        forks.flat_map(|fork| cfg.successors(*fork)).collect();
    for (index, instruction) in subject.instructions() {
        if tests_for_huge_angle(sass, instruction) {
            let message = "sinf, cosf or tanf: angles beyond 105615 branch to a long reduction; \
                           __sinf, __cosf and sinpif have none";
            found.push(finding(index, message));
        }
        // Outside loops it is cheap enough, and the compiler adds one to count a loop's turns.
        if divisor_bits(sass, instruction) == Some(32)
            && subject.flow.loop_depth(index) > 0
            && !shortcuts.contains(&cfg.block_of(index))
            && sass.instructions[index..].iter().take(REACH).any(|each| is_reciprocal(sass, each))
        {
            let message = "integer division or remainder by a variable, in a loop: about 20 \
                           instructions each time, where a constant divisor takes 2 or 3";
            found.push(finding(index, message));
        }
    }
    found
}
