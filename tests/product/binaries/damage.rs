//! Truncated and corrupt binaries.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sasslens::binary::{self, Blob, Cubin, ImageKind};
use sasslens::cancel::Cancel;

use super::{failure, fixture, write};
use crate::support::{project, sasslens};

const CUBIN: &str = "tests/fixtures/samples/control.sm_90.cubin";

fn listed(name: &str, bytes: &[u8]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let (rows, error) = failure(sasslens().args(["list", &write(&folder, name, bytes)]));
    assert!(error.lines().count() == 1 && error.contains(name), "{error}");
    (rows, error)
}

#[test]
fn a_truncated_file_is_reported_and_what_is_left_is_listed() {
    for (name, keeps_some) in
        [("none.fatbin", true), ("libboth.so", true), ("libboth.a", true), ("pe.dll", false)]
    {
        let bytes = std::fs::read(fixture(name)).unwrap();
        let (rows, error) =
            listed(name, &bytes[..bytes.len() * if keeps_some { 7 } else { 2 } / 10]);
        assert!(error.contains("truncated"), "{error}");
        assert_eq!(rows.contains("reverse"), keeps_some, "{name}");
    }
    let (_, error) = listed("k.cubin", &std::fs::read(project(CUBIN)).unwrap()[..900]);
    assert!(error.contains("the cubin is truncated or corrupt"), "{error}");
}

#[test]
fn absurd_sizes_are_refused() {
    // The container's size, then the first entry's stored and unpacked sizes.
    for (name, at) in
        [("size.fatbin", 8), ("size.fatbin", 24), ("size.fatbin", 72), ("speed.fatbin", 72)]
    {
        for size in [u64::MAX, 1 << 40] {
            let mut bytes = std::fs::read(fixture(name)).unwrap();
            bytes[at..at + 8].copy_from_slice(&size.to_le_bytes());
            let (rows, error) = listed(name, &bytes);
            assert!(error.contains("declares") || error.contains("truncated"), "{error}");
            assert_eq!(rows.contains("sm_90a"), at != 24, "the other entries still count");
        }
    }
}

/// Reads all that the program ever reads from a binary, and counts the functions.
fn read_everything(bytes: &[u8]) -> usize {
    let contents = binary::contents(&Blob::spool(bytes).unwrap(), &Cancel::default()).unwrap();
    let images = contents.units.iter().flat_map(|unit| &unit.images);
    let unpacked = images.filter_map(|image| Some((image.kind, image.read().ok()?)));
    let mut count = 0;
    for (_, bytes) in unpacked.filter(|(kind, _)| *kind == ImageKind::Cubin) {
        let Ok(cubin) = Cubin::parse(bytes) else { continue };
        for function in cubin.functions() {
            let Ok(code) = cubin.code(function.index) else { continue };
            let lines = cubin.lines(function.index);
            (0..64).for_each(|n| _ = (lines.ptx_line(n * 16), lines.sources(n * 16).count()));
            _ = (cubin.parameters(function.index), cubin.machine_code(function.index));
            assert!(Cubin::parse(binary::reduced_cubin(&[&code])).is_ok());
            count += 1;
        }
    }
    count
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_damage_causes_a_panic(
        file in prop::sample::select(vec![CUBIN, "none.fatbin", "speed.fatbin", "linked.o", "libboth.a", "pe.dll"]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 1..9usize, prop_oneof![Just(0xff), any::<u8>()]), 0..12),
    ) {
        let path = if file == CUBIN { project(file) } else { fixture(file).into() };
        let mut bytes = std::fs::read(path).unwrap();
        for (at, length, value) in &edits {
            let at = at.index(bytes.len());
            bytes[at..].iter_mut().take(*length).for_each(|byte| *byte = *value);
        }
        let functions = read_everything(&bytes);
        prop_assert!(functions >= 2 || !edits.is_empty());
    }
}
