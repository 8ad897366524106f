//! What `--kernel`, `--arch` and a place select, in every command.

use super::files::outcome;
use crate::binaries::{words, write};
use crate::support::files::{ptx, sass};
use crate::support::{json, sasslens};

const INSTANCES: [&str; 4] =
    ["_Z4fillIfEvPT_", "_Z4fillIdEvPT_", "_Z10block_fillIfEvPT_", "_Z3runI4PairIifEEvT_"];

const COMMANDS: [&[&str]; 7] = [
    &["list"],
    &["map"],
    &["show"],
    &["stats"],
    &["grep", "EXIT"],
    &["grep", "--opcode", "EXIT"],
    &["locate", "0"],
];

fn fields(command: &[&str], rest: &[&str], field: &str) -> Vec<String> {
    words(&json(&[command, rest].concat()), &[field])
}

#[test]
fn a_whole_name_selects_one_instance_and_a_fragment_all_that_hold_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder, "k.sass", sass("sm_80", &INSTANCES));
    for (pattern, expected) in [
        ("void fill<float>(T1 *)", &INSTANCES[..1]),
        ("fill<float>", &INSTANCES[..1]),
        ("fill<double><<<(1,1,1),(32,1,1)>>> ()", &INSTANCES[1..2]),
        ("fill", &INSTANCES[..3]),
        ("fill<double>|block_fill<float>", &INSTANCES[1..3]),
        ("Pair<int, float>", &INSTANCES[3..]),
    ] {
        for command in COMMANDS {
            assert_eq!(fields(command, &[&path, "-k", pattern], "function"), expected, "{pattern}");
        }
    }
}

#[test]
fn selecting_nothing_is_an_error_that_offers_what_there_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder, "k.sass", sass("sm_80", &INSTANCES));
    for command in COMMANDS.into_iter().chain([&["cfg"][..], &["diff", &path]]) {
        for (option, offer) in [
            (["-k", "blok_fill"], "the nearest: `block_fill<float>(float*)`"),
            (["-k", "fill<dooble>"], "the nearest: `fill<double>(double*)`"),
            (["--arch", "sm_90"], "nothing for sm_90, only for sm_80"),
        ] {
            let (status, error) = outcome(&[command, &[&path], &option].concat());
            assert!(status == 2 && error.contains(offer), "{command:?}: {error}");
        }
    }
}

#[test]
fn grep_says_no_match_only_of_what_it_has_searched() {
    let folder = tempfile::tempdir().unwrap();
    let text = sass("sm_80", &["k"]) + "/*0010*/ FRESH R1, R2 ;\n";
    let path = write(&folder, "k.sass", &text);
    let grep = |words: &[&str]| outcome(&[&["grep"], words, &[&path]].concat());
    for (words, status, message) in [
        (&["STL", "-k", "k"][..], 1, ""),
        (&["--opcode", "HMMA,ld.global"], 1, ""),
        (&["--opcode", "FRESH"], 0, ""),
        (&["--opcode", "FRESH", "R9"], 1, ""),
        (&["--opcode", "HMAA"], 2, "no opcode is called HMAA; the nearest: HMMA"),
        (&["--opcode", "EXIT,FRSEH"], 2, "the nearest: FRESH"),
        (&["--opcode", "WGMMA"], 2, "wgmma"),
        (&["EXIT", "--language", "ptx"], 2, "no PTX found"),
        (&[r"LDG\|STG"], 1, "alternatives are written"),
    ] {
        let found = grep(words);
        assert!(found.0 == status && found.1.contains(message), "{words:?}: {found:?}");
        assert_eq!(found.1.is_empty(), message.is_empty());
    }
    write(&folder, "k.sass", text + "/*0020*/ ?? [R1], R2\n");
    assert!(matches!(grep(&["--class", "store"]), (2, error) if error.contains("not read")));
}

#[test]
fn an_architecture_takes_the_nearest_code_that_runs_on_it() {
    let folder = tempfile::tempdir().unwrap();
    for arch in ["sm_80", "sm_86", "sm_100", "sm_100a", "sm_101"] {
        write(&folder, &format!("k.{arch}.sass"), sass(arch, &["k"]));
    }
    let path = folder.path().to_str().unwrap();
    for (asked, taken) in [
        ("sm_86", "sm_86"),
        ("sm_89", "sm_86"),
        ("sm_103", "sm_100"),
        ("sm_103a", "sm_100"),
        ("sm_100a", "sm_100a"),
        ("sm_110", "sm_101"),
    ] {
        for command in COMMANDS {
            assert_eq!(fields(command, &[path, "--arch", asked], "arch"), [taken], "{asked}");
        }
    }
    assert_eq!(outcome(&["list", path, "--arch", "sm_87"]).0, 2);
    write(&folder, "older.sass", sass("sm_80", &["older"]));
    assert_eq!(fields(&["list"], &[path, "--arch", "sm_86"], "function"), ["k", "older"]);
    let (_, note) = outcome(&["list", path, "--arch", "sm_86"]);
    assert!(note.contains("1 function has no sm_86 code; taking the sm_80 code"), "{note}");
    let binary = ["tests/fixtures/binaries/first.o", "--arch", "sm_89", "-k", "fill"];
    assert_eq!(fields(&["list"], &binary, "arch"), ["sm_80", "sm_86"]);
}

#[test]
fn a_dump_keeps_the_family_suffix_that_only_its_section_states() {
    let section = |kind, arch| format!("Fatbin {kind} code:\n====\narch = {arch}\n");
    let text = [
        section("ptx", "sm_100") + &ptx("sm_100", &["k"]),
        section("elf", "sm_100f") + &sass("sm_100", &["k"]),
        section("ptx", "sm_100f") + &ptx("sm_100f", &["k"]),
    ];
    let folder = tempfile::tempdir().unwrap();
    let rows = json(&["map", &write(&folder, "dump", text.concat()), "--align", "inferred"]);
    assert_eq!(words(&rows, &["arch", "ptx_line"]), ["sm_100f 25"]);
}

#[test]
fn locate_takes_a_crash_as_the_tools_report_it() {
    let locate = |place: &str| {
        let inputs = ["samples/numeric.sass", "samples/numeric.ptx", "--arch", "sm_90"];
        json(&[&["locate", place, "--align", "inferred"], &inputs[..]].concat())
    };
    let name = "relative_error(const float *, const float *, float *)";
    let expected = locate("relative_error+256");
    assert_eq!(words(&expected, &["offset"]), ["256"]);
    for place in [
        "relative_error+0100".to_owned(),
        format!("=========     at {name}+0x100 in /src/numeric.cu:18"),
        format!("=========     at 0x00000100 in /src/numeric.cu:18:{name}"),
        format!("=> 0x7fffd0a01100 <{name}+256>:\tNOP"),
    ] {
        assert_eq!(locate(&place), expected, "{place}");
    }
    // No input says what is at this address, so the frame's line has to do.
    let frame = "#0  0x00007fffd0a01100 in dot_product<<<(1,1,1),(32,1,1)>>> () at numeric.cu:18";
    assert_eq!(locate(frame), locate("numeric.cu:18"));
}

#[test]
fn locate_finds_a_device_function_inside_its_kernel() {
    let folder = tempfile::tempdir().unwrap();
    let callee = "$_Z1kv$_Z4halff:\n/*0010*/ FMUL R0, R0, 0.5 ;\n/*0020*/ RET.REL.NODEC R2 0x0 ;\n";
    let path = write(&folder, "k.sass", sass("sm_80", &["_Z1kv"]) + callee);
    assert_eq!(fields(&["locate", "at half(float)+0x10"], &[&path], "offset"), ["32"]);
}

#[test]
#[ignore = "needs ptxas and nvdisasm"]
fn ptx_for_thor_under_its_old_name_compiles_and_pairs() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder, "k.ptx", ptx("sm_101a", &["k"]).replace("8.0", "8.8"));
    for option in [&[][..], &["--arch", "sm_110"]] {
        let rows = json(&[&["map", &path], option].concat());
        assert!(words(&rows, &["text", "ptx"]).contains(&"EXIT ret".to_owned()));
    }
}

#[test]
fn patterns_add_up_and_exclusions_take_away() {
    let on_numeric = |command: &[&'static str], options: &'static str| -> Vec<&str> {
        let input = ["samples/numeric.sass", "--arch", "sm_90"];
        command.iter().copied().chain(input).chain(options.split(' ')).collect()
    };
    for (options, expected) in [
        ("-k dot -k power", 2),
        ("--exclude dot", 2),
        ("-k dot -k power --exclude _Z10power_sumsPKfPfi --exclude absent", 1),
    ] {
        assert_eq!(json(&on_numeric(&["list"], options)).len(), expected, "{options}");
        assert_eq!(
            json(&on_numeric(&["grep", "-c", "EXIT"], options)).len(),
            expected,
            "{options}"
        );
    }
    for (options, cause) in [
        ("-k dot -k powder", "no function matches --kernel powder"),
        ("-k dot --exclude product", "--exclude leaves no function"),
    ] {
        let (_, error) = crate::binaries::failure(sasslens().args(on_numeric(&["stats"], options)));
        assert!(error.contains(cause), "{error}");
    }
}
