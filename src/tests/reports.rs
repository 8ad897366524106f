//! No damage to a report makes its reader panic.

#[path = "../../tests/common/report.rs"]
mod writer;

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use self::writer::{EXECUTED, Launch, Report, SAMPLES, stalled};
use super::files::sample;
use crate::binary::{Blob, report};
use crate::cancel::Cancel;
use crate::flow::Flow;
use crate::isa::Function;
use crate::review::overlay::{Heat, Profile};
use crate::sass;

const START: u64 = 0x7000_0000;

/// A report whose launch has these long, short and barrier stalls at the kernel's instructions.
fn report_of(stalls: &[[u64; 3]]) -> Vec<u8> {
    let counter = |value: &dyn Fn([u64; 3]) -> u64| {
        (START..).step_by(16).zip(stalls.iter().copied().map(value)).collect()
    };
    let mut counters = vec![
        (SAMPLES.to_owned(), counter(&|all| all.iter().sum())),
        (EXECUTED.to_owned(), counter(&|all| all[0] % 100)),
    ];
    for (index, reason) in ["long_scoreboard", "short_scoreboard", "barrier"].iter().enumerate() {
        counters.push((stalled(reason), counter(&|all| all[index])));
    }
    let mut report = Report::of_version(7);
    report.module(1, b"\x7fELF", &[("k", START)], &[("k.cu", "int x;")]);
    let (kernel, starts) = ("k".into(), vec![START]);
    report.launch(&Launch { kernel, module: 1, starts, counters, ..Launch::default() });
    report.bytes
}

fn kernel() -> Function {
    let listing = sample("samples/tensor.sass");
    let start = listing.find("Function :").unwrap();
    let end = listing[start..].find("..........").unwrap();
    sass::parse(listing[start..start + end].to_owned(), 1, "sm_90".parse().ok())
}

fn profiles(bytes: &[u8], sass: &Function, flow: &Flow) -> Vec<Profile> {
    let report = report::Report::read(&Blob::spool(bytes).unwrap(), None, &Cancel::default());
    let mut profiles = Vec::new();
    for launch in report.unwrap().launches {
        _ = (launch.source("k.cu"), launch.lack());
        if let Ok(counters) = launch.counters() {
            profiles.extend(Profile::of(&Heat::of_launch(counters, sass, START, None), sass, flow));
        }
    }
    profiles
}

fn runner(seed: u64) -> TestRunner {
    TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(seed), ..super::seeded(256) })
}

#[test]
fn charging_waits_to_their_causes_keeps_every_sample_and_its_reason() {
    let sass = kernel();
    let flow = Flow::of(&sass);
    let stalls = prop::collection::vec([0..1000_u64, 0..1000, 0..1000], sass.instructions.len());
    let check = |stalls: Vec<[u64; 3]>| {
        let profile = profiles(&report_of(&stalls), &sass, &flow).remove(0);
        let mut charged = crate::review::overlay::Samples::default();
        for instruction in &profile.instructions {
            charged.add(&instruction.charged);
        }
        prop_assert_eq!(charged, profile.samples);
        prop_assert_eq!(charged.total(), stalls.iter().flatten().sum::<u64>());
        prop_assert!(profile.instructions.iter().any(|it| it.charged != it.sampled));
        Ok(())
    };
    runner(1).run(&stalls, check).unwrap();
}

#[test]
fn fuzz_reports() {
    let sass = kernel();
    let (flow, whole) = (Flow::of(&sass), report_of(&[[7, 1 << 50, 9]; 12]));
    let seconds = std::env::var("SASSLENS_FUZZ_SECONDS").map_or(0, |it| it.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let edit = (any::<Index>(), 1..6_usize, prop_oneof![Just(0xff), Just(0), any::<u8>()]);
    let edits = prop::collection::vec(edit, 0..4);
    let check = |edits: Vec<(Index, usize, u8)>| {
        let mut bytes = whole.clone();
        for &(at, length, value) in &edits {
            let at = at.index(bytes.len());
            bytes[at..whole.len().min(at + length)].fill(value);
        }
        prop_assert!(profiles(&bytes, &sass, &flow).len() == 1 || !edits.is_empty());
        Ok(())
    };
    for seed in 0.. {
        runner(seed).run(&edits, check).unwrap();
        if Instant::now() >= end {
            break;
        }
    }
}
