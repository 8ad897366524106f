//! Alignment from the two texts alone. `docs/alignment.md` explains the stages.

mod certainty;
mod choose;
mod edges;
mod evidence;
mod fates;
mod fit;
mod glue;
mod guess;
mod helpers;
mod lookup;
mod lower;
mod nearby;
mod ownership;
mod paths;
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

use super::{Fate, Link, Method};
use crate::isa::meaning::{Kind, Symbols};
use crate::isa::{BankLayout, Function};

/// The PTX step that a SASS step came from.
#[derive(Clone, Copy, Debug)]
struct Verdict {
    label: StepId,
    sure: bool,
}

pub struct Inference {
    /// One for each SASS instruction.
    pub links: Vec<Option<Link>>,
    /// For each SASS instruction, whether it only serves others, as copies, spills and the
    /// compiler's subroutines do.
    pub is_glue: Vec<bool>,
    /// For each PTX instruction, what became of it if no SASS turns out to be its own.
    pub fates: Vec<Vec<Fate>>,
    pub mismatch: bool,
}

pub fn infer(functions: &[Arc<Function>], listing: &Function) -> Inference {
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

    let mismatch = fit::is_mismatch(&sass, &nearby, &trace, &verdicts);
    let mut links = vec![None; listing.instructions.len()];
    let mut is_glue = vec![true; listing.instructions.len()];
    for (id, (step, verdict)) in sass.steps.iter().zip(&verdicts).enumerate() {
        is_glue[step.instruction] =
            choices.labels[id].is_none() && !matches!(step.kind, Kind::Constant | Kind::Nop);
        links[step.instruction] = verdict.map(|Verdict { label, sure }| Link {
            function: ptx.steps[label].function as u32,
            instruction: ptx.steps[label].instruction as u32,
            method: Method::Inferred,
            sure: sure && !mismatch,
        });
    }
    helpers::attach(functions, listing, &sass.entries, &mut links, &mut is_glue);

    let mut fates: Vec<_> =
        functions.iter().map(|each| vec![Fate::Unknown; each.instructions.len()]).collect();
    if !mismatch {
        for (step, fate) in
            ptx.steps.iter().zip(fates::explain(&sass, &nearby, &trace, &verdicts)).rev()
        {
            fates[step.function][step.instruction] = fate;
        }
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
                if e.sequence.is_some() {
                    "S"
                } else if e.is_telling {
                    "T"
                } else {
                    "-"
                },
                if e.confirmed.is_some() {
                    "C"
                } else if e.is_partial {
                    "P"
                } else {
                    "-"
                },
                m(e.value),
                if e.is_telling { "".into() } else { m(e.address) },
                if e.is_telling { "".into() } else { m(e.shape) },
                e.guesses.iter().map(|p| line(*p)).collect::<Vec<_>>(),
                choices.margins[s]
            );
        }
    }
    Inference { links, is_glue, fates, mismatch }
}
