//! The figures of a function that a rebuild may move.

use std::sync::Arc;

use super::{Side, View};
use crate::render::{Line, Role};
use crate::review::{Amount, Kind};

#[derive(Clone, Copy, PartialEq)]
enum Better {
    Less,
    More,
}

struct Figure {
    name: &'static str,
    /// `None` where it is not known.
    value: Option<f64>,
    shown: String,
    better: Better,
}

/// A reload whose changes are yet to be told, or are still on the screen.
pub(crate) struct Reload {
    pub function: Arc<str>,
    /// As the user last saw them.
    pub figures: Figures,
    /// What to say before the changes.
    pub notice: Line,
    pub is_told: bool,
}

/// Always the same figures, in the same order.
pub(crate) struct Figures(Vec<Figure>);

impl Figures {
    /// `None` until the view has its findings, or will have none.
    pub(crate) fn of(view: &View) -> Option<Self> {
        let amount = |name, amount: Amount| {
            let value = amount.least().map(f64::from);
            Figure { name, value, shown: amount.to_string(), better: Better::Less }
        };
        let size = view.pane(view.main_side())?.listing().main().padding_start();
        let size = amount("instructions", Amount::Stated(size as u32));
        if view.main_side() == Side::Left {
            return Some(Figures(vec![size]));
        }
        let findings = view.findings.get()?;
        let count =
            |kind: Kind| match (findings.found.count(kind) as u32, findings.found.doubt(kind)) {
                (count, None) => Amount::Stated(count),
                (count, Some(_)) => Amount::AtLeast(count),
            };
        let mut occupancy = Figure { better: Better::More, ..amount("occupancy", Amount::Unknown) };
        if let Ok(residency) = &findings.residency {
            let percent = residency.occupancy.percent;
            let sign = if residency.doubt().is_some() { "≤" } else { "" };
            (occupancy.value, occupancy.shown) = (Some(percent), format!("{sign}{percent:.0}%"));
        }
        let mut all = vec![
            amount("registers", findings.usage.registers),
            amount("spills", count(Kind::spill())),
            occupancy,
        ];
        for kind in Kind::all().filter(|&kind| kind != Kind::spill()) {
            all.push(amount(kind.name(), count(kind)));
        }
        all.extend([
            amount("stack", findings.usage.stack),
            amount("shared", findings.usage.shared),
            size,
        ]);
        Some(Figures(all))
    }

    /// `registers 32 to 125, spills 324 to 0`, or nothing.
    pub(crate) fn changes_since(&self, earlier: &Figures) -> Line {
        let mut line = Line::default();
        for new in &self.0 {
            let Some(old) = earlier.0.iter().find(|old| old.name == new.name) else { continue };
            let role = match old.value.zip(new.value) {
                _ if old.value == new.value => continue,
                Some((was, is)) if (is > was) == (new.better == Better::More) => Role::Good,
                Some(_) => Role::Warning,
                None => Role::Plain,
            };
            if !line.is_empty() {
                line.push(Role::Plain, ", ");
            }
            line.push(Role::Plain, &format!("{} {} to ", new.name, old.shown));
            line.push(role, &new.shown);
        }
        line
    }
}
