//! Timing, memory, large inputs, and the rows of the result table.

use std::fmt::Write;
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

/// Writes `NAME.ptx` and `NAME.sass`: loops of about 100 instructions, with loads, arithmetic and a store.
pub fn long_kernel(name: &str, loops: usize) {
    let mut ptx = String::from(
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry long(.param .u64 data, .param .u32 count) {\n\
         .reg .pred %p;\n.reg .b32 %r<3>;\n.reg .b64 %rd<3>;\n.reg .f32 %f<9>;\nld.param.u64 %rd1, [data];\n\
         ld.param.u32 %r1, [count];\ncvta.to.global.u64 %rd1, %rd1;\n",
    );
    for part in 0..loops {
        writeln!(ptx, "mov.u32 %r2, %tid.x;\n$L{part}:\n.pragma \"nounroll\";").unwrap();
        ptx += "mul.wide.u32 %rd2, %r2, 4;\nadd.s64 %rd2, %rd1, %rd2;\n";
        for value in 0..8 {
            writeln!(ptx, "ld.global.f32 %f{value}, [%rd2+{}];", (part * 8 + value) * 4).unwrap();
        }
        for step in 0..88 {
            let [a, b, c] = [0, 1, 3 + part % 4].map(|distance| (step + distance) % 8);
            writeln!(ptx, "fma.rn.f32 %f{a}, %f{a}, %f{b}, %f{c};").unwrap();
        }
        ptx += "st.global.f32 [%rd2], %f7;\nadd.u32 %r2, %r2, 32;\nsetp.lt.u32 %p, %r2, %r1;\n";
        writeln!(ptx, "@%p bra $L{part};").unwrap();
    }
    std::fs::write(data(&format!("{name}.ptx")), ptx + "ret;\n}\n").unwrap();
    let script =
        format!("ptxas -arch=sm_80 {name}.ptx -o {name}.cubin && cuobjdump -sass {name}.cubin");
    generated(&format!("{name}.sass"), &script);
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
    middle((0..runs).map(timed).collect())
}

pub fn middle(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Times a script and its peer, and prints their row. They take turns, so that noise hits both.
pub fn race(task: &str, runs: usize, ours: &str, peer_name: &str, peer: &str) {
    let time = |script| median(1, || shell(script));
    let (ours, peer) = (0..runs).map(|_| (time(ours), time(peer))).unzip();
    compare(task, middle(ours), peer_name, middle(peer));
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
