//! From a value to the instructions that made it, and to those that use it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Origin, Ssa, Value, ValueId};

impl Value {
    /// The earlier values that this one may turn out to be.
    pub fn alternatives(&self) -> impl Iterator<Item = ValueId> {
        let (previous, inputs) = match &self.origin {
            Origin::Entry => (None, &[][..]),
            Origin::Write { previous, .. } => (*previous, &[][..]),
            Origin::Merge { inputs, .. } => (None, &inputs[..]),
        };
        previous.into_iter().chain(inputs.iter().map(|(_, input)| *input))
    }
}

fn closure<Next: IntoIterator<Item = ValueId>>(
    start: ValueId,
    next: impl Fn(ValueId) -> Next,
) -> FxHashSet<ValueId> {
    let mut seen = FxHashSet::from_iter([start]);
    let mut pending = vec![start];
    while let Some(value) = pending.pop() {
        pending.extend(next(value).into_iter().filter(|value| seen.insert(*value)));
    }
    seen
}

impl Ssa {
    /// The instructions whose result may be `value`, through merges and guarded writes, in order.
    pub fn definitions(&self, value: ValueId) -> Vec<usize> {
        let writer = |value| match self.value(value).origin {
            Origin::Write { instruction, .. } => Some(instruction),
            _ => None,
        };
        let reaching = closure(value, |value| self.value(value).alternatives());
        let mut found: Vec<_> = reaching.into_iter().filter_map(writer).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The instructions that may read `value`, in order. Takes one pass over the function.
    pub fn uses(&self, value: ValueId) -> Vec<usize> {
        let register = self.value(value).register;
        let mut later: FxHashMap<ValueId, Vec<ValueId>> = FxHashMap::default();
        for (each, id) in self.values.iter().zip(0..).filter(|(each, _)| each.register == register)
        {
            each.alternatives()
                .for_each(|earlier| later.entry(earlier).or_default().push(ValueId(id)));
        }
        let reached = closure(value, |value| later.get(&value).into_iter().flatten().copied());
        let reads = |index: &usize| {
            self.reads(*index)
                .iter()
                .any(|read| read.register == register && reached.contains(&read.value))
        };
        (0..self.instruction_count()).filter(reads).collect()
    }
}
