//! The regions of real functions, and of random control flow.

use std::sync::Arc;

use proptest::prelude::*;

use super::{TWINS, functions, read, sass};
use crate::isa::Function;
use crate::review::{RegionKind, Regions, Review};
use crate::tests::seeded;

fn shape(function: Arc<Function>) -> String {
    let names = Regions::of(&Review::of(function)).all.into_iter().map(|region| {
        let kind = format!("{:?}", region.kind);
        format!("{}{}", "-".repeat(region.depth), kind.split('(').next().unwrap())
    });
    names.collect::<Vec<_>>().join(" ")
}

/// Each instruction is in one region of each depth, and each loop that works is a region.
fn check(function: Arc<Function>) {
    let review = Review::of(function);
    let regions = Regions::of(&review);
    let outermost = regions.all.iter().filter(|region| region.depth == 0);
    let total: usize = outermost.map(|region| region.instructions).sum();
    assert_eq!(total, review.function().padding_start());
    for (index, region) in regions.all.iter().enumerate() {
        assert_eq!(regions.instructions_of(index).len(), region.instructions);
        assert!(regions.holds(index, region.first));
    }
    for (index, outline) in review.loops().iter().enumerate() {
        let region = regions.all.iter().position(|it| it.kind == RegionKind::Loop(index));
        let is_listed = !review.trips()[index].is_spin && outline.first < total;
        assert_eq!(region.is_some(), is_listed);
        if let (Some(region), [], true) = (region, review.roles(), outline.last < total) {
            assert_eq!(regions.all[region].instructions, outline.mix.total() as usize);
        }
    }
}

#[test]
fn regions_divide_every_real_function() {
    let others =
        ["samples/control.sass", "samples/numeric.ptx", "tests/fixtures/review/groups.sass"];
    for file in TWINS.into_iter().chain(others) {
        for function in functions(&read(file)) {
            check(function);
        }
    }
}

#[test]
fn a_retry_that_ptxas_moved_to_the_end_stays_in_its_loop() {
    let wait = "SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [UR4], R0";
    let code = format!(
        "MOV R0, RZ; {wait}; @!P1 BRA 0x60; FADD R2, R2, R3; @P0 BRA 0x10; EXIT; {wait}; \
         @!P1 BRA 0x60; BRA 0x30;"
    );
    assert_eq!(shape(sass("sm_90", &code)), "Prologue Loop Epilogue");
    let regions = Regions::of(&Review::of(sass("sm_90", &code)));
    assert_eq!(regions.instructions_of(regions.main_loop.unwrap()), [1, 2, 3, 4, 6, 7, 8]);
}

#[test]
fn the_main_loop_of_a_gemm_is_the_inner_one_however_long_the_epilogue() {
    let (product, epilogue) = ("HMMA.16816.F32 R24, R4, R8, R24", "MUFU.RCP R0, R0; ".repeat(200));
    let code = format!("{product}; {product}; @P0 BRA 0x10; {epilogue} @P1 BRA 0x0; EXIT");
    let regions = Regions::of(&Review::of(sass("sm_90", &code)));
    assert_eq!(regions.instructions_of(regions.main_loop.unwrap()), [1, 2]);
}

#[test]
fn code_that_nothing_reaches_does_not_hide_the_cycles_of_the_rest() {
    let code = "MUFU.RCP R0, R0; MUFU.RCP R0, R0; EXIT; ERRBAR; EXIT";
    let regions = Regions::of(&Review::of(sass("sm_80", code)));
    assert_eq!(regions.all[0].least.unwrap().to_string(), "xu 16, issue 3");
}

#[test]
fn roles_hold_their_loops() {
    let all = functions(&read("tests/fixtures/review/groups.sass"));
    let shape = shape(all.into_iter().find(|each| each.name.contains("specialised")).unwrap());
    assert!(
        shape.starts_with("Prologue Role -Prologue -Loop -Epilogue Role -Prologue -Loop"),
        "{shape}"
    );
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn regions_divide_any_control_flow(steps in prop::collection::vec((0..7, 0..24_usize), 1..24)) {
        let statement = |&(kind, target): &(i32, usize)| match (kind, 16 * (target % steps.len())) {
            (0 | 1, target) => format!("@P0 BRA {target:#x};"),
            (2, target) => format!("BRA {target:#x};"),
            (3, target) => format!("CALL.REL.NOINC {target:#x};"),
            (4, _) => "@P1 EXIT;".to_owned(),
            _ => "FADD R0, R0, R1;".to_owned(),
        };
        check(sass("sm_90", &(steps.iter().map(statement).collect::<String>() + "EXIT;")));
    }
}
