//! Why a function does not pass a gate, in `stats` and in `diff`.

use super::{Outcome, session};
use crate::catalog::{Entry, short_name};

const NAME_WIDTH: usize = 80;

#[derive(Clone, Debug, serde::Serialize)]
pub(super) struct Objection {
    /// False where the input does not tell whether the gate holds.
    #[serde(rename = "broken")]
    pub is_broken: bool,
    /// The name of what the gate measures, such as `spill` or `registers`.
    pub measure: &'static str,
    /// `breaks --deny spill (spill: 2)`, or `cannot check --deny spill: ...`
    pub message: String,
}

impl Objection {
    pub(super) fn broken(measure: &'static str, option: &str, figures: &str) -> Self {
        Objection { is_broken: true, measure, message: format!("breaks {option} ({figures})") }
    }

    pub(super) fn undecided(measure: &'static str, option: &str, reason: &str) -> Self {
        Objection { is_broken: false, measure, message: format!("cannot check {option}: {reason}") }
    }

    /// The message, after the function's name and architecture.
    pub(super) fn about(&self, entry: &Entry) -> String {
        let arch = entry.arch.map(|arch| format!(" ({arch})")).unwrap_or_default();
        let colon = if self.is_broken { "" } else { ":" };
        format!("{}{arch}{colon} {}", short_name(&entry.name, NAME_WIDTH), self.message)
    }
}

/// One broken gate settles the answer, whatever the others that could not be checked would say.
fn outcome<'a>(objections: impl IntoIterator<Item = &'a Objection>) -> Outcome {
    let mut outcome = Outcome::Success;
    for objection in objections {
        if objection.is_broken {
            return Outcome::Negative;
        }
        outcome = Outcome::Failure;
    }
    outcome
}

/// Prints a line for each on standard error.
pub(super) fn tell_all(objections: &[(&Entry, Objection)]) -> Outcome {
    for (entry, objection) in objections {
        session::tell(&format!("{}: {}", entry.module.file, objection.about(entry)));
    }
    outcome(objections.iter().map(|(_, objection)| objection))
}
