//! A listing that is only part of a function is known as such.

use proptest::prelude::*;

use super::{TWINS, functions, read};
use crate::review::Review;

#[test]
fn any_run_of_real_code_that_is_left_out_is_noticed() {
    let texts = [TWINS[1], "samples/control.sass", "samples/numeric.sass"];
    let all: Vec<_> = texts.iter().flat_map(|path| functions(&read(path))).collect();
    for function in &all {
        assert_eq!(Review::of(function.clone()).gap(), None, "{}", function.name);
    }
    proptest!(crate::tests::seeded(256), |(which: prop::sample::Index, from: prop::sample::Index, count in 1..400usize)| {
        let whole = which.get(&all);
        let from = from.index(whole.padding_start());
        let mut text = String::new();
        for (index, each) in whole.instructions.iter().enumerate() {
            if !(from..from + count).contains(&index) {
                text += &format!("/*{:04x}*/ {} ;\n", each.offset.unwrap(), whole.str(each.span));
            }
        }
        let cut = crate::sass::parse(text, 1, whole.arch);
        prop_assert!(Review::of(cut.into()).gap().is_some(), "{} at {from}", whole.name);
    });
}
