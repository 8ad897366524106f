//! Tools that are missing, crash, hang or refuse. Scripts stand in for them.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{failure, fixture, write};
use crate::support::{BINARY, json_lines, project};

const HANG: &str =
    "sleep 600 & echo $! > \"$HOME/pid.part\"; mv \"$HOME/pid.part\" \"$HOME/pid\"; wait";

/// A home with its own temporary folder, where only the tools that a test makes are found.
struct Home(TempDir);

impl Home {
    /// `None` on a machine with a toolkit in a usual folder, which would step in for the scripts.
    fn new() -> Option<Self> {
        let home = Home(tempfile::tempdir().unwrap());
        std::fs::create_dir(home.0.path().join("tmp")).unwrap();
        let found = home.command().args(["doctor", "--json"]).output().unwrap().stdout;
        json_lines(str::from_utf8(&found).unwrap())[0]["path"].is_null().then_some(home)
    }

    fn tool(&self, name: &str, body: &str) {
        let script =
            format!("#!/bin/sh\n[ \"$1\" = --version ] && echo release 1 && exit\n{body}\n");
        let text = write(&self.0, &format!("{name}.txt"), script);
        // Copied by a child, since a script that another test's fork holds open cannot be run.
        let path = self.0.path().join(name);
        assert!(Command::new("cp").arg(text).arg(&path).status().unwrap().success());
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn command(&self) -> Command {
        self.command_through(&[])
    }

    /// The binary, started by another program such as `nohup`.
    fn command_through(&self, starter: &[&str]) -> Command {
        let words = [starter, &[BINARY]].concat();
        let (mut command, home) = (Command::new(words[0]), self.0.path());
        command.args(&words[1..]);
        command.env_clear().env("HOME", home).env("TMPDIR", home.join("tmp")).current_dir(home);
        command.env("PATH", format!("{}/bin:/usr/bin:/bin", home.display()));
        command
    }

    fn map(&self) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::from_std(self.command());
        command.args(["map", &fixture("first.o")]);
        command
    }

    fn assert_nothing_is_left(&self) {
        assert_eq!(std::fs::read_dir(self.0.path().join("tmp")).unwrap().count(), 0);
        let Ok(pid) = std::fs::read_to_string(self.0.path().join("pid")) else { return };
        wait_until(|| {
            let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output();
            matches!(state.unwrap().stdout.trim_ascii(), [] | [b'Z', ..])
        });
    }
}

fn wait_until(condition: impl Fn() -> bool) {
    let pause = || std::thread::sleep(Duration::from_millis(10));
    assert!((0..3000).any(|_| condition() || (pause(), false).1), "it never happened");
}

#[test]
fn without_nvdisasm_the_error_says_what_to_install() {
    let Some(home) = Home::new() else { return };
    let (_, error) = failure(&mut home.map());
    assert_eq!(error.lines().count(), 1, "{error}");
    assert!(error.contains("first.o: nvdisasm was not found") && error.contains("pip install"));
}

#[test]
fn a_crash_a_refusal_and_silence_are_each_named() {
    let refuse = "echo \"nvdisasm fatal   : Cannot decode architecture 'SM86'\" >&2; exit 1";
    for (body, said) in [
        ("kill -KILL $$", "crashed (signal: 9"),
        (refuse, "does not decode sm_86"),
        ("exit 0", "printed no listing of sm_86 code"),
    ] {
        let Some(home) = Home::new() else { return };
        home.tool("bin/nvdisasm", body);
        let (_, error) = failure(home.map().args(["--arch", "sm_86"]));
        assert!(error.lines().count() == 1 && error.contains(said), "{error}");
        home.assert_nothing_is_left();
    }
}

#[test]
fn a_tool_that_hangs_is_killed_with_its_children() {
    let Some(home) = Home::new() else { return };
    home.tool("bin/nvdisasm", HANG);
    let (_, error) =
        failure(home.map().args(["--arch", "sm_86"]).env("SASSLENS_TOOL_TIMEOUT", "1"));
    assert!(error.lines().count() == 1 && error.contains("did not finish in 1 s"), "{error}");
    home.assert_nothing_is_left();
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_leaves_no_process_and_no_file() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::USR1] {
        let Some(home) = Home::new() else { return };
        home.tool("bin/nvdisasm", HANG);
        // The test itself may have been started with some signals ignored.
        let mut command = home.command_through(&["env", "--default-signal"]);
        command.args(["map", &fixture("first.o"), "--arch", "sm_86"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| home.0.path().join("pid").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        home.assert_nothing_is_left();
    }
}

#[test]
fn under_nohup_a_hang_up_is_ignored() {
    let Some(home) = Home::new() else { return };
    home.tool("bin/nvdisasm", HANG);
    let mut command = home.command_through(&["nohup"]);
    command.args(["map", &fixture("first.o"), "--arch", "sm_86"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| home.0.path().join("pid").exists());
    for signal in [Signal::HUP, Signal::TERM] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    home.assert_nothing_is_left();
}

/// A script for ptxas that writes the first `bytes` of a real cubin.
fn ptxas_writing(bytes: usize) -> String {
    let cubin = project("tests/fixtures/samples/basics.sm_90.cubin");
    format!("head -c {bytes} '{}' > output.cubin", cubin.display())
}

const WHOLE: usize = 1 << 30;

fn list_lone_ptx(home: &Home) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::from_std(home.command());
    command.arg("list").arg(project("samples/basics.ptx")).args(["--arch", "sm_90"]);
    command
}

#[test]
fn a_cut_cubin_is_an_error_and_is_not_kept() {
    let Some(home) = Home::new() else { return };
    home.tool("bin/ptxas", &ptxas_writing(4096));
    let (_, error) = failure(&mut list_lone_ptx(&home));
    assert!(error.contains("wrote part of a cubin; is there room in"), "{error}");
    // Without --arch a refusal is only a note, but this is no refusal.
    let mut show = assert_cmd::Command::from_std(home.command());
    failure(show.arg("show").arg(project("samples/basics.ptx")));
    assert!(
        !home.0.path().join(".cache/sasslens").read_dir().is_ok_and(|mut it| it.next().is_some())
    );
}

#[test]
fn remarks_are_notes_and_are_kept_with_the_cubin() {
    let Some(home) = Home::new() else { return };
    let remark = "echo 'ptxas info    : (C7510) Potential Performance Loss: slow' >&2";
    home.tool("bin/ptxas", &format!("{remark}; echo >> \"$HOME/runs\"; {}", ptxas_writing(WHOLE)));
    for _ in 0..2 {
        let notes = String::from_utf8(list_lone_ptx(&home).unwrap().stderr).unwrap();
        assert!(notes.contains("basics.ptx: ptxas remark C7510: Potential Performance"), "{notes}");
    }
    assert_eq!(std::fs::read(home.0.path().join("runs")).unwrap().len(), 1);
}

#[test]
fn tritons_second_ptxas_steps_in_and_is_named() {
    let Some(home) = Home::new() else { return };
    let too_old =
        "echo \"ptxas fatal : Value 'sm_90' is not defined for option 'gpu-name'\"; exit 1";
    home.tool("bin/ptxas", too_old);
    home.tool("bin/ptxas-blackwell", "echo 'ptxas input.ptx, line 9; error : a mistake'; exit 1");
    let (_, error) = failure(&mut list_lone_ptx(&home));
    assert!(error.contains("a mistake") && !error.contains("gpu-name"), "{error}");

    home.tool("bin/ptxas-blackwell", &ptxas_writing(WHOLE));
    let notes = String::from_utf8(list_lone_ptx(&home).unwrap().stderr).unwrap();
    assert!(notes.contains("bin/ptxas-blackwell, since") && notes.contains("gpu-name"), "{notes}");
}

#[test]
fn a_relative_folder_in_the_config_file_is_not_the_current_one() {
    let Some(home) = Home::new() else { return };
    write(&home.0, ".config/sasslens/config.toml", "tools = ['cuda', '~/kit']");
    let folders = ["cuda", ".config/sasslens/cuda", "kit"];
    folders.iter().for_each(|folder| home.tool(&format!("{folder}/nvdisasm"), ""));
    let output = home.command().args(["doctor", "--json"]).output().unwrap();
    let rows = json_lines(str::from_utf8(&output.stdout).unwrap());
    let found = rows.iter().filter(|row| row["name"] == "nvdisasm");
    let found: Vec<_> = found.map(|row| Path::new(row["path"].as_str().unwrap())).collect();
    assert_eq!(found, [folders[1], folders[2]].map(|it| home.0.path().join(it).join("nvdisasm")));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn a_listing_with_any_part_missing_is_an_error_and_is_not_kept() {
    let Some(home) = Home::new() else { return };
    let real = which::which("nvdisasm").unwrap();
    home.tool("bin/nvdisasm", &format!("'{}' \"$@\" | sed \"$DAMAGE\"", real.display()));
    let map = |damage: &str| {
        let mut command = home.map();
        command.args(["--arch", "sm_86"]).env("DAMAGE", damage);
        command
    };
    for damage in ["/EXIT/,$d", "/0030/d", "/0000/d"] {
        let (rows, error) = failure(&mut map(damage));
        assert!(rows.is_empty() && error.contains("only part of a listing"), "{damage}: {error}");
    }
    assert_eq!(map("").unwrap().stdout, map("").arg("--no-cache").unwrap().stdout);
}

#[test]
fn tools_are_found_in_order_and_never_beside_the_input() {
    let Some(home) = Home::new() else { return };
    let wheel = "venv/lib/python3.12/site-packages/triton/backends/nvidia/bin";
    let folders = ["given", "bin", "cuda/bin", wheel];
    folders.iter().chain(&["."]).for_each(|folder| home.tool(&format!("{folder}/nvdisasm"), ""));
    let root = home.0.path().canonicalize().unwrap();
    let mut command = home.command();
    command.env("CUDA_HOME", root.join("cuda")).env("VIRTUAL_ENV", root.join("venv"));
    command.env("PATH", format!(".::{}/bin", root.display()));
    let output = command.args(["doctor", "--json", "--tools", "given"]).output().unwrap();
    let rows = json_lines(str::from_utf8(&output.stdout).unwrap());
    let found = rows.iter().filter(|row| row["name"] == "nvdisasm");
    let found: Vec<_> = found.map(|row| Path::new(row["path"].as_str().unwrap())).collect();
    assert_eq!(found, folders.map(|folder| root.join(folder).join("nvdisasm")));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_next_tool_is_tried_and_the_cache_spares_a_second_run() {
    let Some(home) = Home::new() else { return };
    let real = which::which("nvdisasm").unwrap();
    home.tool("old/nvdisasm", "echo 'Cannot decode architecture' >&2; exit 1");
    home.tool("bin/nvdisasm", &format!("echo >> \"$HOME/runs\"; exec '{}' \"$@\"", real.display()));
    let runs = || std::fs::read(home.0.path().join("runs")).unwrap().len();
    let map = |more: &[&str]| home.map().args(["--tools", "old"]).args(more).ok().unwrap().stdout;

    let first = map(&[]);
    assert_eq!(runs(), 2, "one run for each architecture");
    assert_eq!((map(&[]), runs()), (first.clone(), 2));
    assert_eq!((map(&["--no-cache"]), runs()), (first, 4));
    let cache = home.0.path().join(".cache/sasslens").metadata().unwrap();
    assert_eq!(cache.permissions().mode() & 0o777, 0o700);
    home.assert_nothing_is_left();
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn the_cubins_of_a_folder_share_a_run_of_nvdisasm() {
    let Some(home) = Home::new() else { return };
    let real = which::which("nvdisasm").unwrap();
    home.tool("bin/nvdisasm", &format!("echo >> \"$HOME/runs\"; exec '{}' \"$@\"", real.display()));
    let folder = home.0.path().join("kernels");
    std::fs::create_dir(&folder).unwrap();
    for sample in ["control", "numeric", "transpose"] {
        let cubin = project(&format!("tests/fixtures/samples/{sample}.sm_89.cubin"));
        std::fs::copy(cubin, folder.join(format!("{sample}.cubin"))).unwrap();
        std::fs::write(folder.join(format!("{sample}.json")), "{}").unwrap();
    }
    for options in [&[][..], &["--counterpart", "--no-cache"]] {
        let mut grep = assert_cmd::Command::from_std(home.command());
        grep.args(["grep", "EXIT", "--align", "inferred", "kernels"]).args(options).unwrap();
        let runs = home.0.path().join("runs");
        assert_eq!(std::fs::read(&runs).unwrap().len(), 1, "{options:?}");
        std::fs::remove_file(runs).unwrap();
    }
}
