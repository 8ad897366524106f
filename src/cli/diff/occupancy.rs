//! `diff --deny occupancy`, which has to do without the launch more often than not.

use crate::cli::objection::Objection;
use crate::config::{Dim3, Launch};
use crate::diff::{NEW, OLD};
use crate::workspace::analysis::{Analysis, Residency};

pub(super) const OCCUPANCY: &str = "occupancy";
const OPTION: &str = "--deny occupancy";

/// `tolerance` is in percentage points.
pub(super) fn objection(analyses: [&Analysis; 2], tolerance: f64) -> Option<Objection> {
    match fall(analyses, tolerance) {
        Ok(figures) => Some(Objection::broken(OCCUPANCY, OPTION, &figures?)),
        Err(reason) => Some(Objection::undecided(OCCUPANCY, OPTION, &reason)),
    }
}

/// The figures if it has fallen, or why that cannot be told.
fn fall(analyses: [&Analysis; 2], tolerance: f64) -> Result<Option<String>, String> {
    let launches = analyses.map(Analysis::launch);
    let at = |blocks: [Option<Dim3>; 2]| -> Result<[Residency; 2], String> {
        let launch = |side: usize| Launch { block: blocks[side], ..launches[side].clone() };
        Ok([analyses[OLD].residency_in(launch(OLD))?, analyses[NEW].residency_in(launch(NEW))?])
    };
    let has_fallen = |[old, new]: &[Residency; 2]| {
        // Percentages have one decimal, and their difference has a rounding error.
        old.occupancy.percent - new.occupancy.percent > tolerance + 0.01
    };
    // Launch bounds that one side has are the best guess for the other.
    let [old_block, new_block] = [launches[OLD].block, launches[NEW].block];
    let both = at([old_block.or(new_block), new_block.or(old_block)])?;
    if has_fallen(&both) {
        let [old, new] = both.map(|side| {
            let sign = if side.doubt().is_some() { "≤" } else { "" };
            format!("{sign}{}%", side.occupancy.percent)
        });
        return Ok(Some(format!("{OCCUPANCY}: {old} → {new}")));
    }
    if !both[NEW].has_block {
        for threads in (32..=1024).step_by(32) {
            if has_fallen(&at([Some(Dim3([threads, 1, 1])); 2])?) {
                return Err(format!(
                    "it falls for some blocks, such as {threads} threads; give --block"
                ));
            }
        }
    }
    if both[NEW].static_shared > both[OLD].static_shared && launches[NEW].dynamic_shared.is_none() {
        let hint = "give --dynamic-shared, even if it is 0";
        return Err(format!("its static shared memory rose, and a launch may add more; {hint}"));
    }
    Ok(None)
}
