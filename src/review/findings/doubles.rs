//! Floats that are widened, worked on in double precision, and never kept as doubles.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{Finding, Kind, Subject};
use crate::flow::Touch;
use crate::isa::Class;
use crate::isa::help::idioms::DoubleConversion;

/// A connected stretch of work on doubles.
#[derive(Default)]
struct Web {
    arithmetic: Vec<usize>,
    /// It ends in a float or a comparison.
    narrows: bool,
    /// A double comes from memory or goes there, so the code means to use doubles.
    has_double_data: bool,
}

pub fn find(subject: &Subject) -> Vec<Finding> {
    let sass = subject.sass;
    let conversion = |index: usize| DoubleConversion::of(sass, &sass.instructions[index]);
    let class = |index: usize| sass.instructions[index].opcode.class;
    let count = sass.instructions.len();
    let mut reached: Vec<_> = (0..count)
        .filter(|index| conversion(*index) == Some(DoubleConversion::FromFloat))
        .collect();
    if reached.is_empty() {
        return Vec::new();
    }
    let trace = subject.trace();
    let is_data = |touch: &Touch| !touch.register.is_predicate();
    let passes_on = |index: usize| match conversion(index) {
        Some(DoubleConversion::FromFloat | DoubleConversion::ToDouble) => true,
        _ => matches!(
            class(index),
            Class::Fp64 | Class::Move | Class::Integer | Class::SpecialFunction | Class::Warp
        ),
    };
    let (mut joined, mut seen) = (UnionFind::new(count), vec![false; count]);
    reached.iter().for_each(|index| seen[*index] = true);
    let mut next = 0;
    while let Some(&index) = reached.get(next) {
        next += 1;
        let users = passes_on(index).then(|| trace.consumers_of(index, is_data));
        for user in users.into_iter().flatten() {
            joined.union(index, user);
            reached.extend((!std::mem::replace(&mut seen[user], true)).then_some(user));
        }
    }
    let mut webs = FxHashMap::<usize, Web>::default();
    for index in reached {
        let web = webs.entry(joined.find_mut(index)).or_default();
        web.narrows |= conversion(index) == Some(DoubleConversion::ToFloat);
        web.has_double_data |= class(index).is_store() && !subject.spills.contains(index)
            || class(index) == Class::Atomic;
        if class(index) == Class::Fp64 {
            web.arithmetic.push(index);
            web.narrows |= !trace.ssa.writes(index).iter().any(is_data);
            let is_loaded =
                |maker: usize| class(maker).is_load() && class(maker) != Class::ConstantLoad;
            let is_copied = |maker: usize| {
                class(maker) == Class::Move
                    && trace.producers(maker, is_data).into_iter().any(is_loaded)
            };
            let mut makers = trace.producers(index, is_data).into_iter();
            web.has_double_data |= makers.any(|maker| is_loaded(maker) || is_copied(maker));
        }
    }
    let finding = |web: Web| {
        let depth = |index: usize| subject.flow.loop_depth(index);
        let first = *web
            .arithmetic
            .iter()
            .min_by_key(|index| (std::cmp::Reverse(depth(**index)), **index))?;
        let count = web.arithmetic.len();
        let message = format!(
            "a float is widened for {count} FP64 instruction{}, and no double is kept; a constant \
             without an f, such as 0.1, has this effect",
            if count == 1 { "" } else { "s" }
        );
        Some(subject.finding(Kind::Fp64, first, message))
    };
    webs.into_values()
        .filter(|web| web.narrows && !web.has_double_data)
        .filter_map(finding)
        .collect()
}
