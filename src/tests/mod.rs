//! Tests that need the library's insides together with real compiler output.

mod damage;
mod dialects;
mod diff;
mod docs;
#[path = "../../tests/common/files.rs"]
mod files;
mod grep;
mod isa;
mod nvidia;
mod pairing;
mod reports;
mod review;
mod sweeps;
mod workspace;

use std::sync::Arc;

use proptest::test_runner::{Config as ProptestConfig, RngSeed};

use crate::cancel::Cancel;
use crate::isa::Function;
use crate::workspace::{InMemory, Workspace};

/// A workspace on texts in memory, each with its name.
fn workspace_of(inputs: &[(&str, &str)]) -> Workspace {
    let memory = InMemory { inputs, sources: &[] };
    Workspace::with_memory(Default::default(), Default::default(), memory)
}

/// Every function in a text.
fn functions(text: &str) -> Vec<Arc<Function>> {
    let (workspace, cancel) = (workspace_of(&[("text", text)]), Cancel::default());
    let (catalog, errors) = workspace.scanner().catalog(&cancel);
    assert!(errors.is_empty(), "{errors:?}");
    catalog
        .entries()
        .map(|(id, _)| workspace.loader().load(&catalog, id, &cancel).unwrap())
        .collect()
}

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
