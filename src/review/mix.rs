//! The instruction mix: how many instructions of each class some code has.

use std::cmp::Reverse;
use std::fmt;

use crate::isa::{Class, Function, Instruction};

/// How many instructions there are of each class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mix([u32; Class::Unknown as usize + 1]);

impl Default for Mix {
    fn default() -> Self {
        Mix([0; _])
    }
}

impl Mix {
    /// Of a whole function, without its padding.
    pub(crate) fn of(function: &Function) -> Self {
        Mix::of_part(function, 0..function.padding_start())
    }

    pub(crate) fn of_part(function: &Function, instructions: std::ops::Range<usize>) -> Self {
        let mut mix = Mix::default();
        mix.count(&function.instructions[instructions]);
        mix
    }

    pub(crate) fn of_some(function: &Function, instructions: impl Iterator<Item = usize>) -> Self {
        let mut mix = Mix::default();
        for index in instructions {
            mix.count(&function.instructions[index..=index]);
        }
        mix
    }

    pub(super) fn count(&mut self, instructions: &[Instruction]) {
        for instruction in instructions {
            self.0[instruction.opcode.class as usize] += 1;
        }
    }

    pub(super) fn add(&mut self, other: &Mix) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }

    pub(crate) fn total(&self) -> u32 {
        self.0.iter().sum()
    }

    pub(crate) fn of_class(&self, class: Class) -> u32 {
        self.0[class as usize]
    }

    /// The share of their instructions that two mixes have in common, from 0 to 1.
    pub(crate) fn likeness(&self, other: &Mix) -> f32 {
        let common: u32 = self.0.iter().zip(other.0).map(|(own, other)| other.min(*own)).sum();
        common as f32 / (self.total() + other.total() - common).max(1) as f32
    }

    /// The classes that occur, the commonest first.
    pub(crate) fn ranked(&self) -> Vec<(Class, u32)> {
        let counted = Class::ALL.iter().map(|class| (*class, self.0[*class as usize]));
        let mut ranked: Vec<_> = counted.filter(|(_, count)| *count > 0).collect();
        ranked.sort_by_key(|(_, count)| Reverse(*count));
        ranked
    }
}

/// `48 fp32, 6 local-load, 1 branch`
impl fmt::Display for Mix {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (place, (class, count)) in self.ranked().into_iter().enumerate() {
            write!(out, "{}{count} {}", if place == 0 { "" } else { ", " }, class.name())?;
        }
        Ok(())
    }
}

impl serde::Serialize for Mix {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.ranked())
    }
}
