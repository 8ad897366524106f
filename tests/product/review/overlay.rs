use sasslens::cancel::Cancel;
use sasslens::config::Settings;
use sasslens::workspace::{Effort, Workspace};
use serde_json::{Value, json};

use crate::support::{json_lines, project, sasslens};

const KERNEL: &str = "_Z14relative_errorPKfS0_Pf";

fn saved(csv: impl AsRef<[u8]>) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, csv).unwrap();
    path
}

/// The rows that have measurements, and standard error.
fn overlaid(csv: impl AsRef<[u8]>, options: &[&str]) -> (Vec<Value>, String) {
    let (file, mut command) = (saved(csv), sasslens());
    command.args([
        "map",
        "--json",
        "--align",
        "inferred",
        "--arch",
        "sm_90",
        "samples/numeric.ptx",
        "samples/numeric.sass",
    ]);
    let done = command.arg("--overlay").arg(&file).args(options).output().unwrap();
    let mut rows = json_lines(&String::from_utf8(done.stdout).unwrap());
    rows.retain(|row| !row["overlay"].is_null());
    (rows, String::from_utf8(done.stderr).unwrap())
}

fn by_offset(csv: impl AsRef<[u8]>) -> Value {
    overlaid(csv, &[]).0.iter().map(|row| json!([row["offset"], row["overlay"]])).collect()
}

fn division_line() -> usize {
    super::read("samples/numeric.ptx").lines().position(|line| line.contains("div.rn")).unwrap() + 1
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let expected = json!([[16, {"time": 1236.5, "rows": 2}], [160, {"time": 0.25, "rows": 1}]]);
    let clean =
        format!("kernel,offset,time\n{KERNEL},16,1234.5\n{KERNEL},0x10,2\n{KERNEL},160,0.25\n");
    let forms = [
        clean.clone(),
        format!(
            "\u{feff}Run 7, by offset\r\n\r\n{},,\r\nTotal,,1236.75\r\n",
            clean.replace('\n', "\r\n")
        ),
        clean.replace(',', ";").replace("1234.5", "1.234,5").replace("0.25", "0,25"),
        clean.replace(',', "\t").replace("kernel", " Function ").replace(KERNEL, "relative_error"),
        clean.replace("1234.5", "\"1,234.5\"").replace(",16,", ",0010,").replace(",160,", ",00a0,"),
        clean.replace(KERNEL, "\"void relative_error(const float *, const float *, float *)\""),
    ];
    for form in forms {
        assert_eq!(by_offset(&form), expected, "{form}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(by_offset(utf16), expected);
}

#[test]
fn what_is_in_doubt_is_refused_with_its_line() {
    let cases = [
        (
            format!("kernel;offset;time\n{KERNEL};16;1.234\n"),
            "line 2: cannot tell the decimal mark",
        ),
        (
            format!("kernel,offset,time\n{KERNEL},16,1\n{KERNEL},32,1O\n"),
            "line 3: \"1O\" in column `time`",
        ),
        ("kernel,offset,time\nf(int, int),16,1\n".into(), "line 2 has more cells"),
        (format!("{KERNEL},16\n"), "--overlay-columns"),
    ];
    for (csv, cause) in cases {
        let (rows, errors) = overlaid(&csv, &[]);
        assert!(rows.is_empty() && errors.contains(cause), "{csv}: {errors}");
    }
}

#[test]
fn a_log_without_a_header_is_counted_by_line_and_strays_are_reported() {
    let line = division_line();
    let log = format!("1,{KERNEL},{line}\n2,{KERNEL},{line}\n3,{KERNEL},1\n4,other,{line}\n");
    let (rows, errors) = overlaid(log, &["--overlay-columns=-,kernel,ptx_line"]);
    assert!(
        rows.len() > 5
            && rows
                .iter()
                .all(|row| row["ptx_line"] == line && row["overlay"] == json!({"rows": 2}))
    );
    assert!(errors.contains("2 of 4 rows fit no instruction"), "{errors}");
}

#[test]
fn a_profile_opens_alone_and_lies_only_on_the_code_that_it_quotes() {
    let profile = |second: &str| {
        format!(
            "==PROF== Connected\n\"Kernel Name\",\"relative_error(const float *, const float *, float *)\",\n\
             \"Address\",\"Source\",\"Samples\",\"Access Size\"\n\
             \"0x7f0000001000\",\"      LDC R1, c[0x0][0x28]\",\"1,036\",\"-\"\n\"0x7f0000001010\",\"      {second}\",\"7\",\"32\"\n"
        )
    };
    let real = profile("S2R R3, SR_TID.X");
    let expected = [
        json!({"Samples": 1036, "Access Size": null, "rows": 1}),
        json!({"Samples": 7, "Access Size": 32, "rows": 1}),
    ];
    assert_eq!(by_offset(&real), json!([[0, expected[0]], [16, expected[1]]]));
    let alone = crate::support::json(&["map", saved(&real).to_str().unwrap()]);
    assert!(alone.iter().map(|row| &row["overlay"]).eq(&expected));
    let (rows, errors) = overlaid(profile("EXIT"), &[]);
    assert!(rows.is_empty() && errors.contains("2 of 2 rows fit no instruction"), "{errors}");
}

#[test]
fn a_ptx_instruction_sums_the_sass_that_it_became() {
    let file = saved(format!(
        "kernel,arch,offset,time\n{KERNEL},sm_90,0xd0,5\n{KERNEL},sm_90,0x100,7\n{KERNEL},sm_90,0x10,9\n"
    ));
    let inputs = vec![project("samples/numeric.ptx"), project("samples/numeric.sass")];
    let settings = Settings { inputs, overlays: vec![file.to_path_buf()], ..Settings::default() };
    let (workspace, cancel) = (Workspace::new(settings, Default::default()), Cancel::default());
    let catalog = workspace.catalog(&cancel).0;
    let overlay = workspace.overlay(&catalog).unwrap().unwrap();
    let pair = catalog.pair_of(catalog.named(KERNEL).last().unwrap());
    let sass = workspace.load(&catalog, pair.main(), &cancel).unwrap();
    let alignment =
        workspace.align(&catalog, pair, &sass, Effort::Instant, &cancel).unwrap().unwrap();
    let (heat, ptx) = (overlay.heat(&sass, Some(&alignment)), &alignment.ptx[0]);
    assert_eq!(heat.sass().hottest(0), [(1, 9.0), (16, 7.0), (13, 5.0)]);
    let (hottest, time) = heat.ptx(0).hottest(0)[0];
    assert_eq!((ptx.line(&ptx.instructions[hottest]), time), (division_line() as u64, 12.0));
}
