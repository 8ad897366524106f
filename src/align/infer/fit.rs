//! Whether the SASS seems to have been compiled from this PTX at all.

use rustc_hash::FxHashSet;

use super::Verdict;
use super::evidence::Trace;
use super::nearby::Nearby;
use super::program::{Program, StepId};
use crate::isa::meaning::{Kind, Space};

const LEAST_FIT: f32 = 0.16;
/// One step in this many that was shown to differ cuts the fit to about a third.
const REFUTATION: f32 = 20.0;
const LONGEST_SEQUENCE: usize = 48;

fn share(found: usize, all: usize) -> f32 {
    (found + 1) as f32 / (all + 1) as f32
}

/// The kinds of work that no compiler adds or removes, with spaces left out.
fn inventory(program: &Program) -> FxHashSet<Kind> {
    let lasting = |kind: Kind| match kind {
        Kind::Store(Space::Local) => None,
        Kind::Store(_) => Some(Kind::Store(Space::Generic)),
        Kind::Atomic
        | Kind::AsyncCopy
        | Kind::Texture
        | Kind::Tensor
        | Kind::Barrier
        | Kind::MemoryBarrier => Some(kind),
        _ => None,
    };
    program.steps.iter().filter_map(|step| lasting(step.kind)).collect()
}

pub fn is_mismatch(
    sass: &Program,
    nearby: &Nearby,
    trace: &Trace,
    verdicts: &[Option<Verdict>],
) -> bool {
    let ptx = nearby.ptx;
    let is_work = |kind: Kind| {
        !matches!(
            kind,
            Kind::Copy
                | Kind::Constant
                | Kind::Special
                | Kind::Nop
                | Kind::Reconverge
                | Kind::Branch
                | Kind::Exit
                | Kind::Call
        )
    };
    // Each side should account for the other.
    let mut is_reached = vec![false; ptx.steps.len()];
    let mut refuted = 0;
    let mut parts = vec![0; ptx.steps.len()];
    let sure: FxHashSet<_> = verdicts
        .iter()
        .flatten()
        .filter(|verdict| verdict.sure)
        .map(|verdict| verdict.label)
        .collect();
    let is_settled = |label: StepId| sure.contains(&label);
    let (mut work, mut explained) = (0, 0);
    for (step, evidence) in
        trace.steps.iter().enumerate().filter(|(step, _)| is_work(sass.steps[*step].kind))
    {
        let Some(Verdict { label, .. }) = verdicts[step] else {
            work += 1;
            continue;
        };
        // The steps of a sequence are no PTX values, so up to a sequence's length they do not count.
        let length = if ptx.steps[label].kind.expands() { LONGEST_SEQUENCE } else { 2 };
        let is_equal = evidence.is_telling || evidence.address.is_some();
        let is_forced = evidence.is_partial
            && evidence.confirmed.is_some()
            && evidence.shape.is_none()
            && sass.steps[step].guard.is_none()
            && !sass.steps[step].outputs.clone().any(|word| sass.is_flag(word));
        let is_computed = || sass.operands(step).all(|word| trace.words[word].is_computed);
        let is_other_store = sass.steps[step].kind == Kind::Store(Space::Global)
            && !evidence.is_telling
            && is_computed()
            && ptx.steps[label].inputs.len() < 8;
        refuted += usize::from(is_forced && !ptx.steps[label].kind.expands() || is_other_store);
        parts[label] += usize::from(!is_equal);
        work += usize::from(is_equal || parts[label] > length || !is_settled(label));
        explained += usize::from(is_equal);
        if is_equal {
            is_reached[label] = true;
            nearby
                .ancestors(label)
                .iter()
                .filter_map(|each| each.step)
                .for_each(|folded| is_reached[folded] = true);
        }
    }
    let theirs = (0..ptx.steps.len()).filter(|step: &StepId| {
        is_work(ptx.steps[*step].kind) && !ptx.steps[*step].outputs.is_empty()
            || matches!(ptx.steps[*step].kind, Kind::Store(_))
    });
    let reached = share(theirs.clone().filter(|step| is_reached[*step]).count(), theirs.count());
    let foreign = inventory(sass).symmetric_difference(&inventory(ptx)).count();
    let consistent =
        (-REFUTATION * refuted as f32 / (work + 1) as f32).exp() * 0.5f32.powi(foreign as i32);
    share(explained, work) * reached * consistent < LEAST_FIT
}
