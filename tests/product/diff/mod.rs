//! The `diff` command, on listings and on real builds.

mod builds;
mod caveats;
mod command;
mod pull_request;
mod regressions;
mod surroundings;

/// The rows of `diff --json`, and the exit status.
fn rows(arguments: &[&str]) -> (Vec<serde_json::Value>, i32) {
    let (text, status) = output(&[arguments, &["--json"]].concat());
    (crate::support::json_lines(&text), status)
}

fn output(arguments: &[&str]) -> (String, i32) {
    let done = crate::support::sasslens().arg("diff").args(arguments).output().unwrap();
    (String::from_utf8(done.stdout).unwrap(), done.status.code().unwrap())
}
