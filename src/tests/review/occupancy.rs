//! Occupancy against NVIDIA's calculator, and the steps that it offers.

use std::fmt::Write;
use std::process::Command;

use proptest::prelude::*;

use crate::isa::{Arch, Chip, Limits};
use crate::review::{Demand, Occupancy};
use crate::tests::files::{file_of, project};
use crate::tests::seeded;

fn chips() -> Vec<(u16, Limits)> {
    Chip::all().iter().filter_map(|chip| Some((chip.number, chip.limits?))).collect()
}

/// Every count of registers, and sizes on both sides of every step in shared memory.
fn sweep(limits: &Limits) -> Vec<Demand> {
    let mut demands = Vec::new();
    for threads in (32..=1024).step_by(32).chain([1, 33, 100, 1000]) {
        let plain = Demand { threads, registers: 16, barriers: 1, ..Demand::default() };
        demands.extend((1..=255).map(|registers| Demand { registers, ..plain }));
        demands.extend((0..=16).map(|barriers| Demand { barriers, ..plain }));
        demands.extend([1, 32, 128].map(|virtual_resources| Demand { virtual_resources, ..plain }));
        for blocks in 1..=33 {
            let edge = (limits.shared / blocks / 128 * 128).saturating_sub(limits.reserved_shared);
            let sizes = [edge.saturating_sub(128), edge, edge + 1, 48 * 1024, 48 * 1024 + 1];
            demands.extend(sizes.map(|shared| Demand { shared, ..plain }));
        }
    }
    demands
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn every_chip_holds_as_many_blocks_as_cuda_occupancy_h_says() {
    let folder = tempfile::tempdir().unwrap();
    let (object, oracle) = (folder.path().join("oracle.o"), folder.path().join("oracle"));
    let source = project("tests/fixtures/review/occupancy.cu");
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-x", "c++", "-c"]).arg(source).arg("-o").arg(&object);
    assert!(nvcc.status().unwrap().success());
    assert!(Command::new("c++").arg(&object).arg("-o").arg(&oracle).status().unwrap().success());
    for (chip, limits) in chips() {
        let (demands, mut questions) = (sweep(&limits), String::new());
        let given = [
            limits.warps,
            limits.registers,
            limits.block_registers,
            limits.shared,
            limits.block_shared,
        ];
        for Demand { threads, registers, shared, barriers, virtual_resources } in &demands {
            let own = [*threads, *registers, *shared, *barriers, *virtual_resources];
            for number in [chip.into()].iter().chain(&own).chain(&given) {
                write!(questions, "{number} ").unwrap();
            }
        }
        let file = file_of(questions);
        let answers = Command::new(&oracle).stdin(file.reopen().unwrap()).output().unwrap().stdout;
        let answers: Vec<_> = str::from_utf8(&answers).unwrap().lines().collect();
        assert_eq!(answers.len(), demands.len(), "sm_{chip}");
        for (demand, answer) in demands.into_iter().zip(answers) {
            let blocks = Occupancy::of(&limits, demand).blocks;
            assert_eq!(blocks.to_string(), answer, "sm_{chip} {demand:?}");
        }
    }
}

#[test]
fn without_a_block_the_limit_that_binds_at_every_size_is_named() {
    // Blocks of 160 threads reach the best figure, and at that size 16 barriers allow no more either.
    let limits = Chip::of(Some(Arch::new(90))).limits.unwrap();
    let best =
        Occupancy::at_best(&limits, Demand { registers: 96, barriers: 16, ..Demand::default() });
    assert_eq!((best.warps, best.limiter.to_string()), (20, "registers".to_owned()));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_next_step_gives_more_blocks_and_asks_for_no_more_than_it_must(
        (_, limits) in prop::sample::select(chips()),
        threads in 1..=1024u32,
        registers in 1..=255u32,
        shared in prop_oneof![Just(0), 0..20_000u32, 0..300_000u32],
    ) {
        let demand = Demand { threads, registers, shared, ..Demand::default() };
        let blocks = |registers, shared| Occupancy::of(&limits, Demand { registers, shared, ..demand }).blocks;
        let now = Occupancy::of(&limits, demand);
        prop_assert!(now.warps <= Occupancy::at_best(&limits, demand).warps);
        match now.next {
            Some(step) => {
                let (fewer, less) = (registers - step.fewer_registers, shared - step.fewer_shared_bytes);
                prop_assert!(step.blocks > now.blocks && step.blocks == blocks(fewer, less));
                prop_assert!(fewer == registers || blocks(fewer + 1, less) <= now.blocks);
                prop_assert!(less == shared || blocks(fewer, less + 1) <= now.blocks);
            }
            None => prop_assert_eq!(blocks(1, 0), now.blocks),
        }
    }
}
