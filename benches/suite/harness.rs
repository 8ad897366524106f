//! Timing, memory, large inputs, and the rows of the result table.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_sasslens");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Where large inputs are kept between runs: `SASSLENS_BENCH_DATA`, else under `target`.
pub fn data(name: &str) -> PathBuf {
    let folder = std::env::var_os("SASSLENS_BENCH_DATA");
    folder.map_or_else(|| env!("CARGO_TARGET_TMPDIR").into(), PathBuf::from).join(name)
}

/// A large input, which `script` prints the first time that it is needed.
pub fn generated(name: &str, script: &str) -> PathBuf {
    let path = data(name);
    if !path.exists() {
        shell(&format!("set -e; ({script}) > {name}.part; mv {name}.part {name}"));
    }
    path
}

/// `cuobjdump -sass` of cuRAND, about 200 MB.
pub fn curand_dump() -> PathBuf {
    generated("curand.sass", "cuobjdump -sass libcurand.so")
}

fn bash(script: &str) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", script]).current_dir(data("")).stdin(Stdio::null());
    command
        .env("SASSLENS", BINARY)
        .env("PROJECT", project(""))
        .env("XDG_CACHE_HOME", data("cache"));
    command
}

/// Runs a script in the data folder, where `$SASSLENS` is the binary and `$PROJECT` the checkout.
/// Its output is read from a pipe, since some tools stop early on `/dev/null`.
pub fn shell(script: &str) {
    let mut child = bash(script).stdout(Stdio::piped()).spawn().expect("bash");
    std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
    let status = child.wait().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{script}: {status}");
}

pub fn median(runs: usize, mut work: impl FnMut()) -> Duration {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(timed).collect();
    times.sort();
    times[runs / 2]
}

/// Times a script and its peer, and prints their row.
pub fn race(task: &str, runs: usize, ours: &str, peer_name: &str, peer: &str) {
    compare(task, median(runs, || shell(ours)), peer_name, median(runs, || shell(peer)));
}

pub fn compare(task: &str, ours: Duration, peer_name: &str, peer: Duration) {
    let ratio = peer.as_secs_f64() / ours.as_secs_f64();
    println!(
        "| {task} | {ours:.1?} | `{}` | {peer:.1?} | {ratio:.1}x |",
        peer_name.replace('|', "\\|")
    );
}

/// A row for a figure that has no peer.
pub fn figure(task: &str, value: impl std::fmt::Display) {
    println!("| {task} | {value} | | | |");
}

/// The peak resident memory of one command in MB, by GNU time.
pub fn peak_megabytes(command: &str) -> u64 {
    let done = bash(&format!("/usr/bin/time -f %M {command} > /dev/null")).output().expect("bash");
    let report = String::from_utf8_lossy(&done.stderr);
    report.lines().last().and_then(|line| line.parse::<u64>().ok()).expect("GNU time") / 1024
}
