//! What needs no NVIDIA tool: launches, their figures, and reports that lack something.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::support::{json, json_lines, sasslens, stdout};

/// The exit status, the numbers of the launches that are listed, and the messages.
fn list(bytes: &[u8], options: &[&str]) -> (i32, Vec<u64>, String) {
    let file = file_of(bytes);
    let done = sasslens().args(["list", "--json", path(&file)]).args(options).output().unwrap();
    let rows = json_lines(str::from_utf8(&done.stdout).unwrap());
    let mut numbers: Vec<_> =
        rows.iter().filter_map(|it| it["launch"]["number"].as_u64()).collect();
    numbers.dedup();
    (done.status.code().unwrap(), numbers, String::from_utf8(done.stderr).unwrap())
}

#[test]
fn launches_are_listed_by_duration_with_their_figures() {
    let file = two_launches();
    let text = stdout(&["list", path(&file)]);
    assert!(text.find("2.00 ms").unwrap() < text.find("1.50 µs").unwrap(), "{text}");
    assert!(text.contains("41% of 100%") && text.contains("long_scoreboard 80%"), "{text}");
    let launch = &json(&["list", path(&file), "--launch", "1"])[0]["launch"];
    assert_eq!((&launch["block"], &launch["dynamic_shared"]), (&json!([32, 4, 1]), &json!(256.0)));
    assert_eq!(launch["stalls"], json!({"long_scoreboard": 80, "wait": 20}));
    assert!(launch["compute_throughput"].is_null());
}

#[test]
fn a_compressed_or_piped_report_reads_the_same() {
    let bytes = report(&[launch(1, 1), launch(2, 2)]).bytes;
    assert_eq!(list(&zstd::bulk::compress(&bytes, 1).unwrap(), &[]), (0, vec![0, 1], "".into()));
    let piped = sasslens().args(["list", "-"]).write_stdin(bytes).output().unwrap();
    assert!(str::from_utf8(&piped.stdout).unwrap().contains("2 ns"));
}

#[test]
fn what_a_report_lacks_is_named_with_the_option_that_adds_it() {
    let bare = Launch { counters: Vec::new(), ..launch(1, 1) };
    let (status, numbers, message) = list(&report(&[bare]).bytes, &[]);
    assert!(status == 0 && numbers == [0] && message.contains("--set full"), "{message}");
    let (_, numbers, message) = list(&report(&[Launch { module: 9, ..launch(1, 1) }]).bytes, &[]);
    assert!(numbers == [0] && message.contains("--import-sass"), "{message}");
    let (status, _, message) = list(&report(&[]).bytes, &[]);
    assert!(status == 2 && message.contains("has no launch"), "{message}");
    let (status, _, message) = list(&report(&[launch(1, 1)]).bytes, &["--launch", "1"]);
    assert!(status == 2 && message.contains("there is no launch 1"), "{message}");
}

#[test]
fn a_cut_or_newer_report_is_an_error_and_shows_what_it_can() {
    let mut bytes = report(&[launch(1, 1), launch(2, 2)]).bytes;
    let (status, numbers, message) = list(&bytes[..bytes.len() - 9], &[]);
    assert!(status == 2 && numbers == [0] && message.contains("truncated"), "{message}");
    let (status, numbers, message) = list(&[&bytes[..], &[0; 4096]].concat(), &[]);
    assert!(status == 2 && numbers == [0, 1] && message.contains("damaged"), "{message}");
    bytes[9] = 8;
    let (status, numbers, message) = list(&bytes, &[]);
    assert!(status == 2 && numbers == [0, 1] && message.contains("newer format"), "{message}");
    let (status, _, message) = list(b"NVR\0\xff\xff\xff\xff", &[]);
    assert!(status == 2 && message.contains("truncated"), "{message}");
}

#[test]
fn a_cut_compressed_report_shows_the_launches_before_the_cut() {
    let first = report(&[launch(1, 1)]).bytes;
    let both = report(&[launch(1, 1), launch(2, 2)]).bytes;
    let frame = |bytes: &[u8]| zstd::bulk::compress(bytes, 1).unwrap();
    let (head, tail) = both.split_at(both.len() - 9);
    // The second ends between two blocks, where only the decompressor notices.
    for readable in [head, &first] {
        let cut = [&frame(readable)[..], &frame(tail)[..8]].concat();
        let (status, numbers, message) = list(&cut, &[]);
        assert!(status == 2 && numbers == [0] && message.contains("truncated"), "{message}");
        let searched = sasslens().args(["info", path(&file_of(&cut))]).output().unwrap();
        assert_eq!(searched.status.code(), Some(2));
    }
}

#[test]
fn two_reports_are_compared_launch_by_launch() {
    let (old, new) =
        (two_launches(), file_of(report(&[launch(3000, 30), launch(1_000_000, 20)]).bytes));
    let text = stdout(&["diff", path(&old), path(&new)]);
    assert!(text.contains("launch 0 → 0 · 1.50 µs → 3.00 µs (+100.0%)\n"), "{text}");
    assert!(text.contains("2.00 ms → 1.00 ms (-50.0%) · long_scoreboard 80% → 50%"), "{text}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_report_never_passes_for_a_whole_launch(cut in any::<prop::sample::Index>()) {
        let bytes = report(&[launch(1, 1)]).bytes;
        let (status, numbers, _) = list(&bytes[..cut.index(bytes.len())], &[]);
        prop_assert_eq!((status, numbers), (2, Vec::new()));
    }
}
