//! What `diff --format` puts on source lines.

use super::row::Row;
use crate::cli::annotations::{Annotations, Level};
use crate::cli::objection::Objection;
use crate::diff::{NEW, OLD, Verdict};
use crate::review::Kind;

/// With gates, what breaks them is an error. Without, all that got worse is a warning.
pub(super) fn add(annotations: &mut Annotations, row: &Row, is_gated: bool) {
    let entry = row.entry();
    if row.compared.verdict == Verdict::Unknown {
        let reason = row.compared.differences();
        annotations.add_objection(entry, &Objection::undecided("diff", "it", &reason), None);
    }
    let explanation = row.explanation.as_ref();
    let first_line = explanation.and_then(|it| it.first_line.as_ref());
    let arrivals = explanation.map_or(&[][..], |it| &it.arrivals);
    for objection in &row.objections {
        let has_lines = arrivals.iter().any(|it| it.first.kind.name() == objection.measure);
        if !(objection.is_broken && has_lines) {
            annotations.add_objection(entry, objection, first_line);
        }
    }
    let is_broken =
        |kind: Kind| row.objections.iter().any(|it| it.is_broken && it.measure == kind.name());
    for arrival in arrivals {
        if is_gated && !is_broken(arrival.first.kind) {
            continue;
        }
        let level = if is_gated { Level::Error } else { Level::Warning };
        let counts = match arrival.counts[OLD] {
            0 => format!("{} new", arrival.counts[NEW]),
            old => format!("{old} → {}", arrival.counts[NEW]),
        };
        annotations.add_finding(entry, &arrival.first, level, &counts);
    }
    if is_gated || row.compared.ids.contains(&None) || row.compared.verdict == Verdict::Unknown {
        return;
    }
    let Some(summary) = &row.compared.summary else { return };
    for (name, figure) in [("registers", summary.registers), ("stack", summary.stack)] {
        if figure.change() > Some(0) {
            annotations.add_figure(entry, name, &format!("{name} {figure}"), first_line);
        }
    }
    if summary.occupancy.has_fallen() {
        let text = format!("occupancy {}", summary.occupancy);
        annotations.add_figure(entry, "occupancy", &text, first_line);
    }
}
