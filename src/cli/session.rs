//! What every command does: open the inputs, report bad ones, and write to standard output.

use super::Outcome;

/// Reports an error on one line.
pub fn fail(error: &anyhow::Error) -> Outcome {
    eprintln!("sasslens: {error:#}");
    Outcome::Failure
}
