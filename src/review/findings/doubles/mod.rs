//! Numbers that are widened, worked on in double precision, and never kept as doubles.

mod webs;

use std::cmp::Reverse;

use self::webs::{Web, webs};
use super::{Definition, Found, Needs, Subject};
use crate::isa::idioms::tests_for_huge_angle;
use crate::isa::{Function, Op, conversion_types};

pub(super) static DEFINITION: Definition = Definition {
    name: "fp64",
    description: "Work in double precision on numbers that neither come nor stay as doubles",
    advice: "Write constants with an f and call the float functions, such as expf; -Xptxas \
             --warn-on-double-precision-use finds the rest",
    needs: Needs::Sass,
    find,
};

fn find(subject: &Subject) -> Found {
    let (sass, review) = (subject.sass, subject.review);
    let mut found = Found::default();
    // The math library's own routines are named so.
    if sass.name.starts_with("__internal_") || sass.name.starts_with("__cuda_") {
        return found;
    }
    for web in webs(review) {
        if web.has_double_data || reduces_huge_angle(sass, &web) {
            continue;
        }
        if !web.narrows {
            if !web.calls.is_empty() {
                found.doubt = Some("it widens a number for a callee, which may or may not keep it");
            }
            continue;
        }
        let hottest = |index: &&usize| (Reverse(review.flow().loop_depth(**index)), **index);
        let work = web.arithmetic.iter().chain(&web.calls);
        let Some(&first) = work.min_by_key(hottest) else { continue };
        let is_integer = |index: &usize| sass.instructions[*index].opcode.op == Op::IntegerToFloat;
        let what = if web.widenings.iter().all(is_integer) { "an integer" } else { "a float" };
        let work = match web.arithmetic.len() {
            0 => "a call in double precision".into(),
            1 => "1 FP64 instruction".into(),
            count => format!("{count} FP64 instructions"),
        };
        let message = format!(
            "{what} is widened for {work}, and no double is kept; a constant without an f, such \
             as 0.1, has this effect"
        );
        found.add(first, message);
    }
    found
}

/// The long reduction of `sinf` ends by scaling a 64-bit integer in double precision.
fn reduces_huge_angle(sass: &Function, web: &Web) -> bool {
    let is_long = |index: &usize| {
        let (_, from) = conversion_types(&sass.instructions[*index].opcode);
        from.is_signed() && from.bits() == 64
    };
    let is_product = |index: &usize| sass.instructions[*index].opcode.op == Op::Multiply;
    web.arithmetic.len() <= web.widenings.len()
        && web.widenings.iter().all(is_long)
        && web.arithmetic.iter().all(is_product)
        && sass.instructions.iter().any(|each| tests_for_huge_angle(sass, each))
}
