//! `diff --deny`, explanations, the comment and annotations, on listings that are written here.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::binaries::write;
use crate::support::{json_lines, sasslens};

/// A kernel of `k.cu` with a loop, in which it spills so often.
#[derive(Clone)]
struct Kernel {
    name: String,
    registers: u32,
    shared: u32,
    spills: u32,
    /// How many additions follow the loop.
    additions: usize,
    /// How far down its file it starts.
    first_line: u32,
}

fn kernel(name: &str, spills: u32) -> Kernel {
    Kernel { name: name.into(), registers: 32, shared: 0, spills, additions: 2, first_line: 10 }
}

impl Kernel {
    fn code(&self) -> String {
        let mut rows = vec![(0, "LDC R1, c[0x0][0x28]".to_owned()), (1, "S2R R2, SR_TID.X".into())];
        if self.spills > 0 {
            rows[1].1 = format!("IADD3 R1, R1, -{:#x}, RZ", 4 * self.spills);
        }
        rows.extend([(3, "FMUL R4, R4, R5"), (3, "FMUL R5, R4, R5")].map(|(n, it)| (n, it.into())));
        for slot in 0..self.spills {
            rows.push((4, format!("STL [R1+{:#x}], R4", 4 * slot)));
            rows.push((4, format!("LDL R5, [R1+{:#x}]", 4 * slot)));
        }
        rows.push((2, "@P0 BRA 0x20".into()));
        rows.extend(std::iter::repeat_n((6, "FADD R4, R4, R5".to_owned()), self.additions));
        rows.push((7, "EXIT".into()));
        let mut text = format!("Function : {}\n", self.name);
        for (index, (line, statement)) in rows.iter().enumerate() {
            text += &format!("//## File \"/build/src/k.cu\", line {}\n", self.first_line + line);
            text += &format!("/*{:04x}*/ {statement} ;\n", 16 * index);
        }
        text
    }
}

fn listing(kernels: &[Kernel]) -> String {
    let mut text = String::new();
    for arch in ["sm_80", "sm_86"] {
        text += &format!("Fatbin elf code:\narch = {arch}\nResource usage:\n");
        for Kernel { name, registers, shared, spills, .. } in kernels {
            let usage = format!("REG:{registers} STACK:{} SHARED:{shared}", 4 * spills);
            text += &format!(" Function {name}:\n  {usage} CONSTANT[0]:360\n");
        }
        text += &format!("code for {arch}\n");
        text.extend(kernels.iter().map(Kernel::code));
    }
    text
}

/// A checkout with `src/k.cu`, and two builds in it.
struct Change(TempDir);

struct Printed {
    out: String,
    errors: String,
    status: i32,
}

impl Change {
    fn new(old: &[Kernel], new: &[Kernel]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write(&folder, "src/k.cu", (1..99).map(|it| format!("line{it}();\n")).collect::<String>());
        write(&folder, "old.sass", listing(old));
        write(&folder, "new.sass", listing(new));
        Change(folder)
    }

    fn run(&self, arguments: &str) -> Printed {
        let mut command = sasslens();
        command.current_dir(&self.0).args(arguments.split_whitespace());
        let done = command.output().unwrap();
        let [out, errors] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
        Printed { out, errors, status: done.status.code().unwrap() }
    }

    fn diff(&self, options: &str) -> Printed {
        self.run(&format!("diff old.sass new.sass {options}"))
    }

    #[track_caller]
    fn expect(&self, options: &str, status: i32, message: &str) {
        let done = self.diff(options);
        assert!(
            done.status == status && done.errors.contains(message),
            "{options}: {}",
            done.errors
        );
    }
}

#[test]
fn only_what_rose_or_is_new_fails() {
    let old = [kernel("steady", 3), kernel("eased", 3), kernel("gone", 9)];
    let grown = Kernel { additions: 9, ..kernel("steady", 3) };
    let harmless = Change::new(&old, &[grown, kernel("eased", 1), kernel("clean", 0)]);
    harmless.expect("--deny spill,stack,registers,shared,occupancy", 0, "");
    harmless.expect("--deny instructions", 1, "steady (sm_80) breaks --deny instructions");
    harmless.expect("--deny instructions --tolerance instructions=7", 0, "");
    harmless.expect("", 1, "");

    let worse =
        Change::new(&old[..2], &[kernel("steady", 4), kernel("eased", 3), kernel("fresh", 1)]);
    worse.expect("--deny spill", 1, "steady (sm_86) breaks --deny spill (spill: 6 → 8)");
    worse.expect(
        "--deny stack",
        1,
        "fresh (sm_80) breaks --deny stack (stack: 4 in a new function)",
    );
    worse.expect("--deny findings", 1, "breaks --deny findings (spill: 6 → 8)");
    worse.expect("--deny registers,fp64", 0, "");
    worse.expect("--deny spill --tolerance spill=2", 0, "");
    worse.expect("--deny spill --tolerance spill=34%", 1, "fresh");
    worse.expect("--deny spill --tolerance spill=34% --ignore added", 0, "");
    worse.expect("--deny spill --tolerance spill=33% --ignore added", 1, "steady");
    worse.expect("--deny spill --exclude steady --exclude fresh", 0, "");
    worse.expect("--deny spill -k eased -k fresh", 1, "fresh");
    worse.expect("--deny spill -k eased -k stedy", 2, "no function matches --kernel stedy");
    worse.expect("--deny spill --tolerance stack=4", 2, "--tolerance names stack");

    let rows = json_lines(&worse.diff("--deny spill --json --arch sm_80").out);
    let measures = rows.iter().map(|row| row["objections"][0]["measure"].clone());
    assert_eq!(Vec::from_iter(measures), [json!("spill"), Value::Null, json!("spill")]);
}

#[test]
fn occupancy_falls_only_where_the_launch_or_every_launch_says_so() {
    let with = |registers, shared| [Kernel { registers, shared, ..kernel("k", 0) }];
    let deny = "--arch sm_80 --deny occupancy";
    let halved = Change::new(&with(32, 0), &with(64, 0));
    halved.expect(deny, 1, "occupancy: ≤100% → ≤50%");
    halved.expect(&format!("{deny} --block 32 --dynamic-shared 0"), 0, "");
    halved.expect(&format!("{deny} --block 256 --tolerance occupancy=50"), 0, "");
    halved.expect("--deny registers --tolerance registers=31", 1, "registers: 32 → 64");

    Change::new(&with(33, 0), &with(40, 0)).expect(deny, 0, "");
    let shared = Change::new(&with(32, 0), &with(32, 16384));
    shared.expect(deny, 2, "it falls for some blocks, such as 32 threads");
    shared.expect(&format!("{deny} --block 512"), 2, "give --dynamic-shared");
    shared.expect(&format!("{deny} --block 512 --dynamic-shared 0"), 0, "");
}

#[test]
fn what_the_input_does_not_state_never_passes() {
    let change = Change::new(&[], &[]);
    write(&change.0, "old.sass", format!("code for sm_80\n{}", kernel("k", 1).code()));
    write(&change.0, "new.sass", format!("code for sm_80\n{}", kernel("k", 2).code()));
    change.expect(
        "--deny registers",
        2,
        "cannot check --deny registers: the input does not state it",
    );
    change.expect("--deny occupancy", 2, "cannot check --deny occupancy");
    change.expect("--deny stack,registers", 1, "stack: ≥4 → ≥8");
    assert!(
        change.diff("--deny registers --markdown").out.starts_with("**Could not be checked:**")
    );

    let cut = listing(&[kernel("k", 1)]);
    write(&change.0, "new.sass", &cut[..cut.find("FADD").unwrap()]);
    change.expect("--deny spill", 2, "could not be compared");
}

#[test]
fn a_change_is_explained_and_its_rows_wait_to_be_asked_for() {
    let moved = Kernel { additions: 902, first_line: 30, ..kernel("grown", 2) };
    let old = [Kernel { additions: 500, ..kernel("shrunk", 0) }, kernel("grown", 0)];
    let change = Change::new(&old, &[kernel("shrunk", 0), moved]);
    let text = change.diff("--arch sm_80 --source-path .").out;
    assert!(text.starts_with("changed    sm_80  grown\n") && text.lines().count() < 30, "{text}");
    for expected in [
        "finding  spill 0 → 4 (in loops 0 → 4)",
        "loop     0020, k.cu:32: 3 → 7 instructions",
        "local-load 0 → 2",
        "line     +900 k.cu:36 (was 16): 2 → 902 instructions  line36();",
        "rows differ; --rows prints them",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
    assert!(change.diff("--arch sm_80 --rows").out.lines().count() > 1400);

    let rows = json_lines(&change.diff("--arch sm_80 -k grown --json --all").out);
    assert_eq!(rows[0]["explanation"]["lines"][0]["old"]["source"]["line"], 16);
}

#[test]
fn the_comment_folds_what_is_equal_and_fits() {
    let many = |prefix: &str, spills: fn(u32) -> u32| {
        let name = |number| format!("_Z{}{prefix}ILi{number}EEvv", prefix.len());
        let instance =
            |n: u32| Kernel { additions: 40 + n as usize, ..kernel(&name(n), spills(n)) };
        Vec::from_iter((0..60).map(instance))
    };
    let renamed =
        Change::new(&many("fill", |_| 1), &many("paint", |_| 1)).diff("--deny spill --markdown");
    assert!(renamed.status == 0 && renamed.out.lines().count() < 9, "{}", renamed.out);
    assert!(renamed.out.starts_with("**Passed:**") && renamed.out.contains("and 59 more"));

    let twins = |spills| ["_Z1kILi1EEvv", "_Z1kILi2EEvv"].map(|name| kernel(name, spills));
    let text = Change::new(&twins(0), &twins(1)).diff("--markdown").out;
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with("| changed")).collect();
    assert!(rows.len() == 1 && rows[0].contains("and 1 more instance | sm_80, sm_86 |"), "{text}");

    let long = |spills| {
        Vec::from_iter((0..400).map(|it| kernel(&format!("{}{it}", "name".repeat(18)), spills)))
    };
    let text = Change::new(&long(0), &long(1)).diff("--deny spill --markdown").out;
    assert!(text.len() < 65_536 && text.contains("There is no room for"), "{}", text.len());
}

#[test]
fn only_new_findings_are_annotated_at_lines_of_the_checkout() {
    let moved = Kernel { first_line: 20, additions: 3, ..kernel("old", 2) };
    let fresh = Kernel { first_line: 50, ..kernel("fresh", 1) };
    let change = Change::new(&[kernel("old", 2)], &[moved, fresh]);
    let done = change.diff("--deny spill --format github");
    assert_eq!((done.out.lines().count(), done.status), (1, 1), "{}", done.out);
    let start =
        "::error file=src/k.cu,line=54,title=sasslens spill::fresh (sm_80): spill (2 new here)";
    assert!(done.out.starts_with(start) && done.out.contains("Also in sm_86."), "{}", done.out);
    assert!(
        change
            .diff("--format github --checkout src")
            .out
            .starts_with("::warning file=k.cu,line=54,")
    );

    let log: Value = serde_json::from_str(&change.diff("--deny spill --format sarif").out).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        (&result["ruleId"], &run["tool"]["driver"]["rules"][0]["id"]),
        (&json!("spill"), &json!("spill"))
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("src/k.cu"), &json!(54))
    );

    let all = change.run("stats new.sass --deny spill --max registers=8 --format github");
    let mut places: Vec<_> = all.out.lines().map(|line| line.split("::").nth(1).unwrap()).collect();
    places.sort_unstable();
    let error = |line, rule| format!("error file=src/k.cu,line={line},title=sasslens {rule}");
    let expected = [(20, "registers"), (24, "spill"), (50, "registers"), (54, "spill")];
    assert_eq!(
        (places.join("\n"), all.status),
        (expected.map(|it| error(it.0, it.1)).join("\n"), 1)
    );
}

#[test]
fn a_name_stays_text_in_every_format() {
    let name = "x|`<img>`@team[a](1){0}%0A::error::\u{1b}[2J";
    let change = Change::new(&[kernel("k", 0)], &[kernel("k", 0), kernel(name, 1)]);
    let github = change.diff("--deny spill --format github").out;
    assert!(github.lines().count() == 1 && github.contains("%250A") && !github.contains('\x1b'));

    let log: Value = serde_json::from_str(&change.diff("--format sarif").out).unwrap();
    let message = log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap();
    assert!(message.contains(r"\[a\](1){{0}}"), "{message}");

    for command in
        ["diff old.sass new.sass --deny spill", "stats new.sass --deny spill", "show new.sass"]
    {
        let markdown = change.run(&format!("{command} --markdown")).out;
        let mut outside_code = String::new();
        for event in
            pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES)
        {
            use pulldown_cmark::Event::{Html, InlineHtml, Text};
            if let Text(text) | Html(text) | InlineHtml(text) = event {
                outside_code += &text;
            }
        }
        assert!(markdown.contains("@team") && !outside_code.contains("@team"), "{markdown}");
        assert!(!outside_code.contains("<img") && !markdown.contains('\x1b'), "{markdown}");
    }
}

#[test]
fn a_loop_that_was_only_unrolled_is_not_called_slower() {
    let change = Change::new(&[], &[]);
    let build = |file: &str, loads: usize, additions: usize| {
        let body = "LDS R4, [R2] ;\n".repeat(loads) + &"FADD R5, R5, R4 ;\n".repeat(additions);
        let code =
            format!("code for sm_80\nFunction : k\n.L_x_0:\n{body}@P0 BRA `(.L_x_0) ;\nEXIT ;\n");
        write(&change.0, file, code);
    };
    build("old.sass", 1, 20);
    for (loads, additions, is_slower) in [(4, 80, false), (1, 30, true), (2, 80, true)] {
        build("new.sass", loads, additions);
        let text = change.diff("").out;
        assert!(text.contains("cycles a trip"), "{text}");
        assert_eq!(text.contains("cycles a trip (+"), is_slower, "{text}");
    }
}
