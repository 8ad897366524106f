//! No damage to a binary makes its readers panic.

use proptest::prelude::*;

use super::files::{fixture, project};
use crate::binary::{self, Blob, Cubin, ImageKind};
use crate::cancel::Cancel;

const CUBIN: &str = "tests/fixtures/samples/control.sm_90.cubin";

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
            for offset in (0..1024).step_by(16) {
                _ = (lines.ptx_line(offset), lines.sources(offset).count());
            }
            _ = (cubin.parameters(function.index), cubin.machine_code(function.index));
            assert!(Cubin::parse(binary::reduced_cubin(&[&code])).is_ok());
            count += 1;
        }
    }
    count
}

proptest! {
    #![proptest_config(crate::tests::seeded(600))]

    #[test]
    fn no_damage_causes_a_panic(
        file in prop::sample::select(vec![CUBIN, "none.fatbin", "speed.fatbin", "linked.o", "libboth.a", "pe.dll"]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 1..9usize, prop_oneof![Just(0xff), any::<u8>()]), 0..12),
    ) {
        let path = if file == CUBIN { project(file) } else { fixture(file).into() };
        let mut bytes = std::fs::read(path).unwrap();
        for (at, length, value) in &edits {
            let at = at.index(bytes.len());
            for byte in bytes[at..].iter_mut().take(*length) { *byte = *value; }
        }
        let functions = read_everything(&bytes);
        prop_assert!(functions >= 2 || !edits.is_empty());
    }
}
