//! How a function's size, resources and mix of opcodes changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::isa::{Function, Language, Resources};
use crate::review::{Amount, Spills, Usage};

/// The figures of one side.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    usage: Usage,
    /// Without the padding.
    instructions: Option<u32>,
    spills: Option<u32>,
    opcodes: BTreeMap<String, i64>,
}

impl Profile {
    pub fn of(function: &Function, stated: Resources) -> Self {
        let code = &function.instructions[..function.padding_start()];
        let mut counts = rustc_hash::FxHashMap::default();
        code.iter().for_each(|each| *counts.entry(function.base(each)).or_default() += 1);
        let spills = (function.language == Language::Sass).then(|| Spills::of(function));
        Profile {
            usage: Usage::of(function, stated),
            instructions: Some(code.len() as u32),
            spills: spills.map(|spills| spills.count() as u32),
            opcodes: counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect(),
        }
    }
}

/// A figure before and after.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Figure {
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Counted from the code, where the input does not state it; the compiler may reserve more.
    pub at_least: bool,
}

impl Figure {
    pub fn change(self) -> Option<i64> {
        Some(i64::from(self.new?) - i64::from(self.old?))
    }

    /// A stated figure and a counted one do not compare, so the counted one is left out.
    fn of(old: Amount, new: Amount) -> Self {
        match (old.stated(), new.stated()) {
            (None, None) => {
                let (old, new) = (old.least(), new.least());
                Figure { old, new, at_least: old.or(new).is_some() }
            }
            (old, new) => Figure { old, new, at_least: false },
        }
    }
}

/// `24 → 32`, `≥22` or `?`
impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.at_least { "≥" } else { "" };
        let [old, new] =
            [self.old, self.new].map(|it| it.map_or("?".into(), |it| format!("{sign}{it}")));
        if old == new { out.pad(&old) } else { out.pad(&format!("{old} → {new}")) }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub instructions: Figure,
    pub registers: Figure,
    pub stack: Figure,
    pub shared: Figure,
    /// Spill stores and reloads, counted in instructions.
    pub spills: Figure,
    /// How many more there are of each opcode, the largest change first.
    #[serde(serialize_with = "as_map")]
    pub opcodes: Vec<(String, i64)>,
}

fn as_map<S: serde::Serializer>(pairs: &[(String, i64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(name, change)| (name, change)))
}

impl Summary {
    pub fn of([old, new]: [Profile; 2]) -> Self {
        let mut opcodes = new.opcodes;
        for (name, count) in old.opcodes {
            *opcodes.entry(name).or_default() -= count;
        }
        let mut opcodes: Vec<_> = opcodes.into_iter().filter(|(_, change)| *change != 0).collect();
        opcodes.sort_by_key(|(_, change)| Reverse(change.abs()));
        Summary {
            instructions: Figure { old: old.instructions, new: new.instructions, at_least: false },
            registers: Figure::of(old.usage.registers, new.usage.registers),
            stack: Figure::of(old.usage.stack, new.usage.stack),
            shared: Figure::of(old.usage.shared, new.usage.shared),
            spills: Figure { old: old.spills, new: new.spills, at_least: false },
            opcodes,
        }
    }

    /// For sorting: how many instructions came or went.
    pub fn size(&self) -> u64 {
        self.opcodes.iter().map(|(_, change)| change.unsigned_abs()).sum()
    }

    /// `+12 FFMA, -3 LDG, 2 more`
    pub fn mix(&self) -> String {
        const SHOWN: usize = 6;
        let shown =
            self.opcodes.iter().take(SHOWN).map(|(name, change)| format!("{change:+} {name}"));
        let hidden = self.opcodes.len().saturating_sub(SHOWN);
        let rest = (hidden > 0).then(|| format!("{hidden} more"));
        shown.chain(rest).collect::<Vec<_>>().join(", ")
    }
}

/// What differs, on one line; nothing if no figure does.
impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let figures = [
            ("registers", self.registers),
            ("stack", self.stack),
            ("spills", self.spills),
            ("shared", self.shared),
            ("instructions", self.instructions),
        ];
        let changed =
            figures.iter().filter(|(_, it)| it.change().is_some_and(|change| change != 0));
        let parts = changed.map(|(name, figure)| format!("{name} {figure}"));
        let mix = Some(self.mix()).filter(|mix| !mix.is_empty());
        out.pad(&parts.chain(mix).collect::<Vec<_>>().join(" · "))
    }
}
