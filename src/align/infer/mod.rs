//! Alignment from the two texts alone. `docs/alignment.md` explains the stages.

mod certainty;
mod choose;
mod edges;
mod glue;
mod guess;
mod lower;
mod nearby;
mod program;
mod routine;
mod score;
mod trace;
mod values;

use std::sync::Arc;

use edges::Edges;
use glue::Glue;
use nearby::Nearby;
use program::StepId;
use trace::Hints;
use values::Values;

use super::{Alignment, Link, Method};
use crate::isa::meaning::Symbols;
use crate::isa::{BankLayout, Function};

/// The PTX step that a SASS step came from.
#[derive(Clone, Copy, Debug)]
struct Verdict {
    label: StepId,
    sure: bool,
}

pub fn infer(functions: &[Arc<Function>], listing: &Function) -> Alignment {
    let symbols = Symbols::of(&functions[0], listing);
    let bank = listing.arch.or(functions[0].arch).and_then(BankLayout::of);
    let ptx = lower::lower(functions.iter().map(Arc::as_ref).collect(), &symbols, None, true);
    let sass = lower::lower(vec![listing], &symbols, bank, functions.len() > 1);
    let values = Values::of(&ptx);
    let (nearby, edges) = (Nearby::new(&ptx, &values), Edges::of(&sass));

    let first = trace::trace(&sass, &nearby, None);
    let labels = choose::choose(&sass, &nearby, &first, &edges).labels;
    let trace = trace::trace(&sass, &nearby, Some(Hints { trace: &first, labels: &labels }));
    let choices = choose::choose(&sass, &nearby, &trace, &edges);

    let mut verdicts = certainty::judge(&sass, &nearby, &trace, &edges, &choices);
    Glue { sass: &sass, nearby: &nearby, trace: &trace, edges: &edges }.attach(&mut verdicts);

    let mut links = vec![None; listing.instructions.len()];
    for (step, verdict) in sass.steps.iter().zip(&verdicts) {
        links[step.instruction] = verdict.map(|Verdict { label, sure }| Link {
            function: ptx.steps[label].function as u32,
            instruction: ptx.steps[label].instruction as u32,
            method: Method::Inferred,
            sure,
        });
    }
    if std::env::var_os("DBG").is_some() {
        let line = |p: StepId| {
            let (f, i) = ptx.instruction(p);
            f.line(i)
        };
        for (s, step) in sass.steps.iter().enumerate() {
            let e = &trace.steps[s];
            let m = |c: Option<usize>| {
                c.map(|c| {
                    values.classes[c]
                        .steps
                        .iter()
                        .take(5)
                        .map(|p| line(*p).to_string())
                        .collect::<Vec<_>>()
                        .join(",")
                })
                .unwrap_or_default()
            };
            eprintln!(
                "DBG {} {} {}{} v[{}] a[{}] s[{}] g{:?} m{:.1}",
                listing.name,
                listing.instructions[step.instruction].offset.unwrap_or(0),
                if e.is_telling { "T" } else { "-" },
                if e.confirmed.is_some() {"C"} else if e.is_partial { "P" } else { "-" },
                m(e.value),
                if e.is_telling { "".into() } else { m(e.address) },
                if e.is_telling { "".into() } else { m(e.shape) },
                e.guesses.iter().map(|p| line(*p)).collect::<Vec<_>>(),
                choices.margins[s]
            );
        }
    }
    Alignment::new(functions, links, Method::Inferred)
}
