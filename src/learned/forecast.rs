//! Guesses from the layouts alone which functions the audits will want, so that nvdisasm can print
//! them while forms are learned. A wrong guess only means that the audits take a run of their own.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::WORD_BYTES;
use crate::binary::{Landmarks, Note, SymbolRole};

/// For each key, the size and id of the smallest function that has it.
#[derive(Default)]
pub(super) struct Smallest(FxHashMap<u64, (usize, usize)>);

impl Smallest {
    pub(super) fn propose(&mut self, key: u64, size: usize, id: usize) {
        let smallest = self.0.entry(key).or_insert((size, id));
        *smallest = (size, id).min(*smallest);
    }

    pub(super) fn merge(&mut self, other: Smallest) {
        for (key, (size, id)) in other.0 {
            self.propose(key, size, id);
        }
    }

    pub(super) fn ids(&self) -> Vec<usize> {
        let mut ids: Vec<_> = self.0.values().map(|&(_, id)| id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

/// Keys that are like a function's features, given those of its opcodes that name an address.
pub(super) fn likely_features(
    landmarks: &Landmarks,
    instructions: usize,
    branches: impl Iterator<Item = usize>,
) -> Vec<u64> {
    let mut keys = Vec::new();
    let ends_last = SymbolRole::Function((instructions * WORD_BYTES) as u64);
    for symbol in &landmarks.symbols {
        keys.push(key(landmarks, (symbol.kind, symbol.start == 0, symbol.role == ends_last)));
    }
    for (_, note) in &landmarks.notes {
        keys.push(match note {
            Note::Spill => key(landmarks, "spill"),
            Note::JumpTable { has_repeats, .. } => key(landmarks, ("table", has_repeats)),
        });
    }
    for reference in &landmarks.references {
        keys.push(key(landmarks, (reference.kind, std::mem::discriminant(&reference.referent))));
    }
    // An opcode may name a symbol in one function and a label in another.
    let has_subroutines = landmarks.symbols.iter().any(|symbol| symbol.start > 0);
    keys.extend(branches.map(|opcode| key(landmarks, (opcode, has_subroutines))));
    keys
}

fn key(landmarks: &Landmarks, kind: impl Hash) -> u64 {
    FxBuildHasher.hash_one((landmarks.header, kind))
}
