//! The compiler's own subroutines belong to the PTX instruction that calls them.

use std::sync::Arc;

use crate::align::Link;
use crate::isa::{Class, Function, Transfer};

/// `entries` has the first instruction of each subroutine, in order.
pub fn attach(
    ptx: &[Arc<Function>],
    sass: &Function,
    entries: &[usize],
    links: &mut [Option<Link>],
    is_glue: &mut [bool],
) {
    let mut callers = vec![Vec::new(); entries.len()];
    for (index, call) in sass
        .instructions
        .iter()
        .enumerate()
        .filter(|(_, each)| each.opcode.transfer == Transfer::Call)
    {
        for routine in
            sass.local_targets(call).filter_map(|first| entries.binary_search(&first).ok())
        {
            callers[routine].push(index);
        }
    }
    let is_call = |link: &Link| {
        ptx[link.function as usize].instructions[link.instruction as usize].opcode.class
            == Class::Call
    };
    let end = sass.padding_start();
    // A helper that only a later helper calls is reached in the second round.
    for routine in (0..2).flat_map(|_| 0..entries.len()) {
        let served = || callers[routine].iter().filter_map(|call| links[*call]);
        let Some(first) = served().next().filter(|_| !served().any(|link| is_call(&link))) else {
            continue;
        };
        let link = Link { sure: served().all(|other| other == first) && first.sure, ..first };
        for index in entries[routine]..entries.get(routine + 1).copied().unwrap_or(end) {
            (links[index], is_glue[index]) = (Some(link), true);
        }
    }
}
