//! `--overlay`, and profiles as inputs.

use serde_json::{Value, json};

use crate::support::{json_lines, sasslens};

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
        ("kernel,offset,time\n".into(), "a header and no rows"),
        ("\"Kernel Name\",\"k\"\n\"Address\",\"Source\"\n".into(), "a header and no rows"),
        ("\"Line No\",\"Source\"\n\"1\",\"ret;\"\n".into(), "--print-source sass"),
        (String::new(), "it is empty"),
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
    for other in ["EXIT", "S2R R4, SR_TID.X"] {
        let (rows, errors) = overlaid(profile(other), &[]);
        assert!(rows.is_empty() && errors.contains("2 of 2 rows fit no instruction"), "{errors}");
    }
}

/// Cells that are separated by `|`, as Nsight Compute quotes them.
fn quoted(rows: &[&str]) -> String {
    rows.iter().map(|row| format!("\"{}\"\n", row.replace('|', "\",\""))).collect()
}

/// The function, offset and measurements of each row of `map`.
fn measured(arguments: &[&str]) -> Vec<Value> {
    let rows = crate::support::json(&[&["map", "--align", "inferred"], arguments].concat());
    rows.iter().map(|row| json!([row["function"], row["offset"], row["overlay"]])).collect()
}

#[test]
fn each_kernel_of_a_profile_has_its_own_columns() {
    let profile = saved(quoted(&[
        "Kernel Name|a()|",
        "Address|Source|Samples|Wavefronts|Sectors",
        "0x7f0000001000|  EXIT|1|2|3",
        "Kernel Name|b()|",
        "Address|Source|Samples|Sectors|Conflicts",
        "0x7f0000002000|  EXIT|4|5|6",
    ]));
    let a = json!({"Samples": 1, "Wavefronts": 2, "Sectors": 3, "Conflicts": null, "rows": 1});
    let b = json!({"Samples": 4, "Wavefronts": null, "Sectors": 5, "Conflicts": 6, "rows": 1});
    assert_eq!(
        measured(&[profile.to_str().unwrap()]),
        [json!(["a()", 0, a]), json!(["b()", 0, b])]
    );
}

#[test]
fn an_inlined_instruction_counts_once_for_each_launch() {
    let launch = quoted(&[
        "File Path|/src/helpers.h",
        "Function Name|k(float *)",
        "Line No|Source|Address|Source|Samples|Access Size",
        "3|return *p;|-|-|7|-",
        "||0x7f0000001010|  LDG.E R2, [R2.64]|7|32",
        "File Path|/src/k.cu",
        "Function Name|k(float *)",
        "Line No|Source|Address|Source|Samples|Access Size",
        "8|void k(float *p) {|-|-|1|-",
        "||0x7f0000001000|  MOV R1, c[0x0][0x28]|1|-",
        "||...|...|-|-",
        "9|load(p);|-|-|7|-",
        "||0x7f0000001010|  LDG.E R2, [R2.64]|7|32",
    ]);
    for launches in [1, 2] {
        let profile = saved(launch.repeat(launches));
        let expected = [
            json!(["k(float *)", 0, {"Samples": launches, "Access Size": null, "rows": launches}]),
            json!(["k(float *)", 16, {"Samples": 7 * launches, "Access Size": 32, "rows": launches}]),
        ];
        assert_eq!(measured(&[profile.to_str().unwrap()]), expected);
        let by_spreadsheet = launch.repeat(launches).replace("\",\"", ";").replace('"', "");
        assert_eq!(measured(&[saved(by_spreadsheet).to_str().unwrap()]), expected);
    }
}

#[test]
fn the_ptx_view_reads_as_the_module_that_it_quotes() {
    let mut view = quoted(&["Line No|Source"]);
    for (line, number) in super::read("samples/numeric.ptx").lines().zip(1..) {
        view += &format!("\"{number}\",\"{}\"\n", line.trim().replace('"', "\"\""));
    }
    let linked = |ptx: &str| {
        let rows =
            crate::support::json(&["map", ptx, "samples/numeric.sass", "--align", "inferred"]);
        crate::binaries::words(&rows, &["offset", "ptx_line", "ptx"])
    };
    // Every launch repeats the module.
    assert_eq!(linked(saved(view.repeat(2)).to_str().unwrap()), linked("samples/numeric.ptx"));

    for instructions in [1, 200] {
        let rows = quoted(&["0x7f00|EXIT"]).repeat(instructions);
        let sass_view = quoted(&["Kernel Name|other", "Address|Source"]) + &rows;
        for both in [format!("{sass_view}{view}"), format!("{view}{sass_view}")] {
            let rows = crate::support::json(&["list", saved(both).to_str().unwrap()]);
            let has = |language: &str| rows.iter().any(|row| row["language"] == language);
            assert!(has("ptx") && has("sass"), "{rows:?}");
        }
    }
}

#[test]
fn a_profile_of_one_template_instance_is_not_laid_on_another() {
    let instance = |n: u32| {
        format!("Function : _Z4fillILi{n}EEvPf\n/*0000*/ MOV R2, {n:#x} ;\n/*0010*/ EXIT ;\n")
    };
    let listing = saved(format!("code for sm_90\n{}{}", instance(32), instance(64)));
    for name in
        ["void fill<64>(float *)", "void fill<(int)64>(float *)", "fill", "_Z4fillILi64EEvPf"]
    {
        let title = format!("Kernel Name|{name}");
        let rows =
            ["Address|Source|Samples", "0x7f0000001000|MOV R2, 0x40|1", "0x7f0000001010|EXIT|2"];
        let profile = saved(quoted(&[&title]) + &quoted(&rows));
        let rows = measured(&[listing.to_str().unwrap(), "--overlay", profile.to_str().unwrap()]);
        let samples: Value = rows.iter().map(|row| row[2]["Samples"].clone()).collect();
        assert_eq!(samples, json!([null, null, 1, 2]), "{name}");
    }
}

#[test]
fn offsets_are_not_laid_on_a_guessed_architecture() {
    let file = saved(format!("kernel,offset,time\n{KERNEL},16,5\n"));
    let mut map = sasslens();
    let done = map.args(["map", "samples/numeric.sass", "--json", "--overlay"]).arg(&file).unwrap();
    let rows = json_lines(str::from_utf8(&done.stdout).unwrap());
    assert!(rows.iter().all(|row| row["overlay"].is_null()));
    assert!(str::from_utf8(&done.stderr).unwrap().contains("offsets need --arch"));
}

#[test]
fn a_columns_name_says_how_its_rows_combine() {
    let table = format!(
        "kernel,offset,n,latency_avg,Max Stall,min\n{KERNEL},16,1,1,1,1\n{KERNEL},16,5,5,5,5\n"
    );
    let expected = json!({"n": 6, "latency_avg": 3, "Max Stall": 5, "min": 1, "rows": 2});
    assert_eq!(by_offset(table), json!([[16, expected]]));
}

#[test]
fn show_prints_the_first_column() {
    let file = saved(format!("kernel,offset,time\n{KERNEL},16,4321\n"));
    for inputs in [&["samples/numeric.sass"][..], &["samples/numeric.sass", "samples/numeric.ptx"]]
    {
        let options =
            ["--arch", "sm_90", "--align", "inferred", "--overlay", file.to_str().unwrap()];
        let shown = crate::support::stdout(&[&["show"], inputs, &options].concat());
        let row = shown.lines().find(|row| row.contains(" 4321 ")).unwrap();
        assert!(row.contains("0010") && shown.contains("overlay: time"), "{shown}");
    }
}
