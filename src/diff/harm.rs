//! How a function has got worse, by which changed functions are ranked.

use super::{Summary, Verdict};

/// A function that grows by less than this share is not called worse.
const NOTABLE_GROWTH: f64 = 0.02;

/// The ways to get worse, from the least harmful to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    Instructions,
    Registers,
    Loop,
    Finding,
    Stack,
    Occupancy,
    Spills,
}

impl Harm {
    /// The greatest harm that a function's figures show, with a size by which equal harms are ranked.
    pub(crate) fn of(summary: &Summary, verdict: Verdict) -> Option<(Harm, i64)> {
        let harms = match verdict {
            Verdict::Removed | Verdict::Unknown => return None,
            Verdict::Added => {
                let size = |figure: Option<u32>| i64::from(figure.unwrap_or(0));
                vec![
                    (Harm::Spills, size(summary.spills.new)),
                    (Harm::Stack, size(summary.stack.new)),
                ]
            }
            _ => harms_in(summary),
        };
        harms.into_iter().filter(|(_, size)| *size > 0).max()
    }
}

fn harms_in(summary: &Summary) -> Vec<(Harm, i64)> {
    let mut harms = Vec::new();
    for (harm, figure) in [
        (Harm::Spills, summary.spills),
        (Harm::Stack, summary.stack),
        (Harm::Registers, summary.registers),
    ] {
        harms.push((harm, figure.change().unwrap_or(0)));
    }
    if let (Some(old), Some(new)) = (summary.occupancy.old, summary.occupancy.new) {
        harms.push((Harm::Occupancy, (10.0 * (old - new)).round() as i64));
    }
    if let (Some(old), Some(growth)) = (summary.instructions.old, summary.instructions.change())
        && growth as f64 > NOTABLE_GROWTH * f64::from(old)
    {
        harms.push((Harm::Instructions, growth));
    }
    harms
}
