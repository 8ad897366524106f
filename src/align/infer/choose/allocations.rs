//! The long sequences that reserve and free tensor memory.
//!
//! They have elections, waits and remote arrivals of their own, which look like the kernel's.

use super::Chooser;
use crate::align::infer::ids::{PtxStep, SassStep};
use crate::align::infer::sides::Sides;
use crate::align::kind::Kind;
use crate::isa::Op;

/// The most steps that lie between two by which a sequence is recognised.
const LONGEST_GAP: usize = 16;

impl Chooser<'_> {
    /// Gives such a sequence what lies between its accesses, unless that is plainly other work.
    pub(super) fn fill_allocations(&mut self) {
        let Sides { ptx, sass, .. } = self.sides;
        let mut steps: Vec<_> = sass.steps.keys().collect();
        steps.sort_by_key(|step| sass.steps[*step].instruction);
        let mut last: Option<(usize, PtxStep)> = None;
        for (place, &step) in steps.iter().enumerate() {
            let Some(origin) = self.origins[step] else { continue };
            if ptx.instruction(origin).1.opcode.op != Op::ManageTensorMemory
                || !sass.kind(step).is_anchored()
            {
                continue;
            }
            if let Some((start, before)) = last.replace((place, origin))
                && before == origin
                && place - start <= LONGEST_GAP
            {
                for &inside in &steps[start + 1..place] {
                    self.absorb(inside, origin);
                }
            }
        }
    }

    fn absorb(&mut self, step: SassStep, sequence: PtxStep) {
        let Sides { sass, edges, .. } = self.sides;
        let Some(origin) = self.origins[step] else { return };
        // Work of the kernel that was scheduled into the sequence has readers outside it.
        let is_far = |other: SassStep| {
            sass.steps[other].instruction.abs_diff(sass.steps[step].instruction) > 2 * LONGEST_GAP
        };
        let is_sum = sass.kind(step) == Kind::Add && self.trace.steps[step].is_distinctive;
        let is_own = is_sum || edges.consumers[step].iter().any(|edge| is_far(edge.step));
        if origin != sequence && !is_own {
            self.set_origin(step, Some(sequence));
            self.decisions[step].lead = 0.0;
            self.decisions[step].rule = Some("it lies inside the sequence of that instruction");
        }
    }
}
