//! Learned disassembly, with nvdisasm as the oracle.

use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::forms;
use crate::bench::{Comparison, compare_disassembly};
use crate::tests::files::project;
use crate::tests::nvidia;

/// `SASSLENS_COMPARE_ANSWERS` names a file that keeps nvdisasm's answers from one run to the next.
fn compared(input: &Path) -> Comparison {
    let answers = std::env::var_os("SASSLENS_COMPARE_ANSWERS").map(PathBuf::from);
    let report = |comparison: &Comparison| println!("{}: {comparison:?}", input.display());
    let comparison = compare_disassembly(input, answers.as_deref(), report);
    report(&comparison);
    assert_eq!(comparison.differences, [], "{}", input.display());
    comparison
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_rare_instructions_are_printed_as_nvdisasm_prints_them() {
    for target in ["sm_75", "sm_89", "sm_90a", "sm_100a", "sm_120a"] {
        let comparison = compared(&forms::compile(target).1);
        assert!(comparison.equal > 4 * comparison.left_to_nvdisasm, "{target}: {comparison:?}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn calls_spills_jump_tables_and_relocations_are_printed_as_nvdisasm_prints_them_in_any_build() {
    let folder = tempfile::tempdir().unwrap();
    for (number, flags) in [&["-O3"][..], &["-rdc=true"], &["-G"]].into_iter().enumerate() {
        for source in ["samples/control.cu", "tests/fixtures/review/twins.cu"] {
            let source = project(source);
            let name = format!("{}.{number}.cubin", source.file_stem().unwrap().display());
            let mut nvcc = Command::new("nvcc");
            nvcc.args(["-cubin", "-arch=sm_90"]).args(flags).arg(source);
            assert!(nvcc.arg("-o").arg(folder.path().join(name)).status().unwrap().success());
        }
    }
    let comparison = compared(folder.path());
    assert!(comparison.equal > 1000 && comparison.left_to_nvdisasm == 0, "{comparison:?}");
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_jump_table_that_repeats_a_target_names_it_once() {
    let mut ptx = String::from(".version 8.0 .target sm_90 .address_size 64\n");
    for (name, table) in [("distinct", "A, B, C"), ("repeating", "C, A, A, B, A")] {
        ptx += &format!(
            ".visible .entry {name}(.param .u64 out) {{ .reg .b32 i; .reg .b64 at;
             ld.param.u64 at, [out]; ld.volatile.global.u32 i, [at];
             table: .branchtargets {table}; brx.idx i, table;
             A: st.volatile.global.u32 [at+4], 1; ret;
             B: st.volatile.global.u16 [at+8], 2; ret;
             C: st.volatile.global.u8 [at+12], 3; ret; }}\n"
        );
    }
    let cubin = nvidia::compile(&ptx, "sm_90").unwrap();
    assert_eq!(nvidia::disassemble(&cubin, &["-c"]).matches("BRANCH_TARGETS").count(), 2);
    let comparison = compared(&cubin);
    assert!(comparison.equal > 0 && comparison.left_to_nvdisasm == 0, "{comparison:?}");
}

/// Kernels that NVIDIA has written by hand have such symbols at their start and their end.
#[test]
#[ignore = "needs NVIDIA's tools"]
fn symbols_that_only_name_a_place_stand_where_nvdisasm_puts_them() {
    let mut bytes = std::fs::read(project("tests/fixtures/samples/control.sm_89.cubin")).unwrap();
    let elf = ElfFile64::<LittleEndian>::parse(&bytes[..]).unwrap();
    let code = elf.sections().find(|it| it.name().unwrap().starts_with(".text.")).unwrap();
    let (table, _) = elf.section_by_name(".symtab").unwrap().file_range().unwrap();
    // The symbols of other sections are not needed, so they can be made into labels.
    let is_spare = |it: &ElfSymbol64<LittleEndian>| {
        it.kind() == SymbolKind::Section && it.section_index() != Some(code.index())
    };
    let spare: Vec<_> = elf.symbols().filter(is_spare).map(|it| it.index().0).collect();
    let (section, places) = (code.index().0 as u16, [0, code.size(), 0x20]);
    for (number, place) in places.into_iter().enumerate() {
        let record = [&[0, 0], &section.to_le_bytes()[..], &place.to_le_bytes(), &[0; 8]].concat();
        bytes[table as usize + 24 * spare[number] + 4..][..20].copy_from_slice(&record);
    }
    let cubin = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&cubin, bytes).unwrap();
    let comparison = compared(cubin.path());
    assert!(comparison.equal > 0 && comparison.left_to_nvdisasm == 0, "{comparison:?}");
}

/// The comparison runs in a process of its own, since it finds nvdisasm on `PATH`.
#[test]
#[cfg(unix)]
#[ignore = "needs NVIDIA's tools"]
fn as_much_is_learned_from_an_nvdisasm_that_marks_no_spills() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let (cubin, wrapper) = (folder.path().join("k.cubin"), folder.path().join("nvdisasm"));
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-cubin", "-arch=sm_90"]).arg(project("tests/fixtures/review/twins.cu"));
    assert!(nvcc.arg("-o").arg(&cubin).status().unwrap().success());
    let listing = Command::new("nvdisasm").arg("-c").arg(&cubin).output().unwrap().stdout;
    assert!(String::from_utf8(listing).unwrap().contains("SpillRefill"));

    let real = which::which("nvdisasm").unwrap();
    let unmark = r#"sed 's/ *(\*"SpillRefill"\*);/ ;/'"#;
    let script = format!("#!/bin/bash\nset -o pipefail\n'{}' \"$@\" | {unmark}", real.display());
    std::fs::write(&wrapper, script).unwrap();
    std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.args(["any_binary_is_printed", "--ignored", "--nocapture"]);
    let output = test.env("PATH", path).env("SASSLENS_COMPARE", &cubin).output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(said.contains(&format!("{:?}", compared(&cubin))), "{said}");
}

/// `SASSLENS_COMPARE` names a binary or a folder of them.
#[test]
#[ignore = "needs NVIDIA's tools"]
fn any_binary_is_printed_as_nvdisasm_prints_it() {
    let input = std::env::var_os("SASSLENS_COMPARE");
    let input = input.map_or(project("tests/fixtures/samples/control.sm_89.cubin"), Into::into);
    assert!(compared(&input).equal > 0);
}
