//! How a function's size, resources and mix of opcodes changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::isa::{Function, Language, Resources};
use crate::review::{Amount, Spills, Usage};

/// The figures of one side.
#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    usage: Usage,
    /// Without the padding.
    instructions: Option<u32>,
    spills: Option<u32>,
    /// In percent, and whether the launch may lower it.
    pub occupancy: Option<(f64, bool)>,
    opcodes: BTreeMap<String, i64>,
}

impl Profile {
    pub(crate) fn of(function: &Function, stated: Resources) -> Self {
        let code = &function.instructions[..function.padding_start()];
        let mut counts = rustc_hash::FxHashMap::default();
        for instruction in code {
            *counts.entry(function.base(instruction)).or_default() += 1;
        }
        let spills = match function.language {
            Language::Sass => Some(Spills::of(function).count() as u32),
            Language::Ptx => None,
        };
        Profile {
            usage: Usage::of(function, stated),
            instructions: Some(code.len() as u32),
            spills,
            occupancy: None,
            opcodes: counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect(),
        }
    }

    /// For code that cannot be read.
    pub(crate) fn stated(stated: Resources) -> Self {
        Profile { usage: Usage::stated(stated), ..Profile::default() }
    }
}

/// A figure before and after. A function that was added or removed has one of the two.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Figure {
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Counted from the code, where the input does not state it; the compiler may reserve more.
    pub at_least: bool,
    /// The function is on one side only.
    #[serde(skip)]
    is_lone: bool,
}

impl Figure {
    pub(crate) fn change(self) -> Option<i64> {
        Some(i64::from(self.new?) - i64::from(self.old?))
    }

    fn is_worth_showing(self) -> bool {
        if self.is_lone {
            return self.old.or(self.new) > Some(0);
        }
        self.change().is_some_and(|change| change != 0)
    }

    /// A stated figure and a counted one do not compare, so the counted one is left out.
    fn of(old: Amount, new: Amount, is_lone: bool) -> Self {
        match (old.stated(), new.stated()) {
            (None, None) => {
                let (old, new) = (old.least(), new.least());
                Figure { old, new, at_least: old.or(new).is_some(), is_lone }
            }
            (old, new) => Figure { old, new, at_least: false, is_lone },
        }
    }
}

/// `24 → 32`, `≥22` or `?`
impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.at_least { "≥" } else { "" };
        let [old, new] =
            [self.old, self.new].map(|it| it.map_or("?".into(), |it| format!("{sign}{it}")));
        if old == new || self.is_lone {
            return out.pad(if self.old.is_some() { &old } else { &new });
        }
        out.pad(&format!("{old} → {new}"))
    }
}

/// The percentage of a multiprocessor's warps that a kernel fills, before and after.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct OccupancyChange {
    pub old: Option<f64>,
    pub new: Option<f64>,
    /// The size of a block or its dynamic shared memory is not known, and may lower the figures.
    pub at_most: bool,
}

impl OccupancyChange {
    /// `occupancy 100% → 25%`, if it is known to differ.
    pub(crate) fn describe(self) -> Option<String> {
        if self.old? == self.new? { None } else { Some(format!("occupancy {self}")) }
    }

    pub(crate) fn has_fallen(self) -> bool {
        self.new.is_some() && self.new < self.old
    }
}

/// `100% → 25%`, `≤50%`, or `?` if neither is known.
impl fmt::Display for OccupancyChange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.at_most { "≤" } else { "" };
        let known = [self.old, self.new].into_iter().flatten();
        let mut parts: Vec<_> = known.map(|percent| format!("{sign}{percent}%")).collect();
        parts.dedup();
        out.pad(&if parts.is_empty() { "?".to_owned() } else { parts.join(" → ") })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub instructions: Figure,
    pub registers: Figure,
    pub stack: Figure,
    pub shared: Figure,
    /// Spill stores and reloads, counted in instructions.
    pub spills: Figure,
    pub occupancy: OccupancyChange,
    /// How many more there are of each opcode, the largest change first.
    #[serde(serialize_with = "as_map")]
    pub opcodes: Vec<(String, i64)>,
}

fn as_map<S: serde::Serializer>(pairs: &[(String, i64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(name, change)| (name, change)))
}

impl Summary {
    /// A side is `None` if it does not have the function.
    pub(crate) fn of(sides: [Option<Profile>; 2]) -> Self {
        let is_lone = sides.iter().any(Option::is_none);
        let [old, new] = sides.map(Option::unwrap_or_default);
        let mut opcodes = new.opcodes;
        for (name, count) in old.opcodes {
            *opcodes.entry(name).or_default() -= count;
        }
        let mut opcodes: Vec<_> = opcodes.into_iter().filter(|(_, change)| *change != 0).collect();
        opcodes.sort_by_key(|(_, change)| Reverse(change.abs()));
        Summary {
            instructions: Figure {
                old: old.instructions,
                new: new.instructions,
                at_least: false,
                is_lone,
            },
            registers: Figure::of(old.usage.registers, new.usage.registers, is_lone),
            stack: Figure::of(old.usage.stack, new.usage.stack, is_lone),
            shared: Figure::of(old.usage.shared, new.usage.shared, is_lone),
            spills: Figure { old: old.spills, new: new.spills, at_least: false, is_lone },
            occupancy: OccupancyChange {
                old: old.occupancy.map(|(percent, _)| percent),
                new: new.occupancy.map(|(percent, _)| percent),
                at_most: [old.occupancy, new.occupancy]
                    .iter()
                    .flatten()
                    .any(|(_, is_open)| *is_open),
            },
            opcodes,
        }
    }

    /// Those that differ, or all that a function on one side has, each with its name.
    fn figures(&self) -> impl Iterator<Item = (&str, Figure)> {
        let figures = [
            ("registers", self.registers),
            ("stack", self.stack),
            ("spills", self.spills),
            ("shared", self.shared),
            ("instructions", self.instructions),
        ];
        figures.into_iter().filter(|(_, figure)| figure.is_worth_showing())
    }

    pub(crate) fn shows_change_of(&self, name: &str) -> bool {
        self.figures().any(|(shown, _)| shown == name)
    }

    /// For sorting: how many instructions came or went.
    pub(crate) fn size(&self) -> u64 {
        self.opcodes.iter().map(|(_, change)| change.unsigned_abs()).sum()
    }

    /// `+12 FFMA, -3 LDG, 2 more`
    pub(crate) fn mix(&self) -> String {
        const SHOWN: usize = 6;
        let mut parts = Vec::new();
        for (name, change) in self.opcodes.iter().take(SHOWN) {
            parts.push(format!("{change:+} {name}"));
        }
        if self.opcodes.len() > SHOWN {
            parts.push(format!("{} more", self.opcodes.len() - SHOWN));
        }
        parts.join(", ")
    }
}

/// What differs, on one line; nothing if no figure does.
impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        for (name, figure) in self.figures() {
            parts.push(format!("{name} {figure}"));
        }
        parts.extend(self.occupancy.describe());
        if !self.opcodes.is_empty() {
            parts.push(self.mix());
        }
        out.pad(&parts.join(" · "))
    }
}
