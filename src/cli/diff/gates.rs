//! `diff --deny`: what may not rise from one build to the next.

use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::occupancy::{self, OCCUPANCY};
use crate::catalog::Entry;
use crate::cli::measure::Measure;
use crate::cli::objection::Objection;
use crate::diff::{NEW, OLD, Verdict};
use crate::review::{Kind, Needs};
use crate::workspace::analysis::{Analysis, Figure, Resource};
use crate::workspace::diff::Analyses;

#[derive(clap::Args)]
#[group(id = "gates")]
pub(super) struct Gates {
    /// Exit with 1 only if one of these rose or is new, or if occupancy fell
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = denied_parser())]
    deny: Vec<Denied>,
    /// How far each may go, such as registers=8,instructions=5%,occupancy=10
    #[arg(long, value_name = "NAME=N", value_delimiter = ',', requires = "deny")]
    tolerance: Vec<Tolerance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Denied {
    Rise(Measure),
    LowerOccupancy,
}

impl Denied {
    fn named(name: &str) -> Option<Denied> {
        if name == OCCUPANCY {
            return Some(Denied::LowerOccupancy);
        }
        Measure::named(name).map(Denied::Rise)
    }

    fn name(self) -> &'static str {
        match self {
            Denied::Rise(measure) => measure.name(),
            Denied::LowerOccupancy => OCCUPANCY,
        }
    }

    /// Whether functions that are `identical` are known to be equal in it.
    fn is_equal_in_identical(self, entries: [Option<&Entry>; 2]) -> bool {
        let resources = entries.into_iter().flatten().map(|entry| entry.resources);
        match self {
            Denied::LowerOccupancy | Denied::Rise(Measure::Resource(Resource::Shared)) => {
                resources.into_iter().all(|stated| stated.registers.and(stated.shared).is_some())
            }
            Denied::Rise(Measure::Kind(kind)) => !matches!(kind.needs(), Needs::Compiler),
            Denied::Rise(_) => true,
        }
    }
}

fn denied_parser() -> impl TypedValueParser<Value = Denied> {
    let rises = Measure::all().map(|it| PossibleValue::new(it.name()).help(it.description()));
    let fall = PossibleValue::new(OCCUPANCY).help("The share of an SM's warps that a kernel fills");
    let names = PossibleValuesParser::new(std::iter::once(fall).chain(rises));
    names.map(|name| Denied::named(&name).expect("a listed name"))
}

#[derive(Clone, Debug)]
struct Tolerance {
    of: Denied,
    amount: f64,
    /// Of the old figure. Occupancy is a percentage already, and goes by points.
    is_percent: bool,
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, amount) =
            text.split_once('=').ok_or("expected NAME=N or NAME=N%, such as registers=8")?;
        let of =
            Denied::named(name).ok_or_else(|| format!("{name:?} is nothing that --deny takes"))?;
        match amount.strip_suffix('%').unwrap_or(amount).parse::<f64>() {
            Ok(number) if number >= 0.0 && number.is_finite() => {
                Ok(Tolerance { of, amount: number, is_percent: amount.ends_with('%') })
            }
            _ => Err(format!("{amount:?} is neither a number nor a percentage")),
        }
    }
}

impl Gates {
    pub(super) fn is_empty(&self) -> bool {
        self.deny.is_empty()
    }

    /// As the user wrote them, with commas.
    pub(super) fn names(&self) -> String {
        self.deny.iter().map(|denied| denied.name()).collect::<Vec<_>>().join(",")
    }

    pub(super) fn check_tolerances(&self) -> Result<()> {
        for Tolerance { of, .. } in &self.tolerance {
            let is_a_finding = matches!(of, Denied::Rise(Measure::Kind(_)));
            let is_denied = self.deny.contains(of)
                || is_a_finding && self.deny.contains(&Denied::Rise(Measure::AllFindings));
            ensure!(is_denied, "--tolerance names {}, and --deny does not", of.name());
        }
        Ok(())
    }

    pub(super) fn kinds(&self) -> Vec<Kind> {
        Measure::kinds_of(self.deny.iter().filter_map(|denied| match denied {
            Denied::Rise(measure) => Some(*measure),
            Denied::LowerOccupancy => None,
        }))
    }

    /// Whether `objections` can have any for functions with this verdict.
    pub(super) fn may_object(&self, verdict: Verdict, entries: [Option<&Entry>; 2]) -> bool {
        match verdict {
            Verdict::Removed | Verdict::Unknown => false,
            Verdict::Identical => self.deny.iter().any(|it| !it.is_equal_in_identical(entries)),
            _ => true,
        }
    }

    /// The tolerance of the first candidate that has one. If it was given twice, the last one holds.
    fn tolerance(&self, candidates: [Denied; 2]) -> Option<&Tolerance> {
        candidates.iter().find_map(|denied| self.tolerance.iter().rfind(|it| it.of == *denied))
    }

    /// `has_callers` says that every kernel which may call the function is gated too.
    pub(super) fn objections(
        &self,
        verdict: Verdict,
        analyses: Analyses,
        has_callers: bool,
    ) -> Result<Vec<Objection>> {
        let Some(new) = analyses[NEW] else { return Ok(Vec::new()) };
        let mut objections = Vec::new();
        let entries = analyses.map(|side| side.map(Analysis::entry));
        for &denied in &self.deny {
            if verdict == Verdict::Identical && denied.is_equal_in_identical(entries) {
                continue;
            }
            match (denied, analyses[OLD]) {
                (Denied::Rise(Measure::Resource(_)), _) if has_callers => {}
                (Denied::Rise(measure), _) => {
                    objections.extend(self.rises(measure, analyses[OLD], new)?);
                }
                (Denied::LowerOccupancy, Some(old)) if !new.is_device_function() => {
                    let points = self.tolerance([denied; 2]).map_or(0.0, |it| it.amount);
                    objections.extend(occupancy::objection([old, new], points));
                }
                (Denied::LowerOccupancy, _) => {}
            }
        }
        Ok(objections)
    }

    fn rises(
        &self,
        denied: Measure,
        old: Option<&Analysis>,
        new: &Analysis,
    ) -> Result<Vec<Objection>> {
        let mut measures = vec![denied];
        if denied == Measure::AllFindings {
            let can_be_had = |kind: &Kind| new.lacks_compiler(*kind).is_none();
            measures = Kind::all().filter(can_be_had).map(Measure::Kind).collect();
        }
        let (option, mut objections) = (format!("--deny {}", denied.name()), Vec::new());
        for measure in measures {
            let before = match old {
                Some(old) => Some(figure(measure, old)?),
                None if can_be_new(measure) => None,
                None => continue,
            };
            let tolerance = self.tolerance([measure, denied].map(Denied::Rise));
            let rise = Rise { measure, old: before, new: figure(measure, new)?, tolerance };
            objections.extend(rise.objection(&option));
        }
        objections.dedup_by(|a, b| a.message == b.message);
        Ok(objections)
    }
}

/// Whether any amount of a measure counts against a new function. Every function needs registers
/// and instructions, and a new one has no old figures for them to have risen from.
fn can_be_new(measure: Measure) -> bool {
    matches!(measure, Measure::Kind(_) | Measure::Resource(Resource::Stack))
}

/// `diff` counts instructions without their padding.
fn figure(measure: Measure, analysis: &Analysis) -> Result<Figure> {
    let figure = measure.of(analysis, None)?;
    if measure != Measure::Instructions {
        return Ok(figure);
    }
    Ok(Figure::new(Some(analysis.function()?.padding_start() as u32), figure.doubt))
}

struct Rise<'a> {
    measure: Measure,
    /// `None` for a new function.
    old: Option<Figure>,
    new: Figure,
    tolerance: Option<&'a Tolerance>,
}

impl Rise<'_> {
    fn objection(&self, option: &str) -> Option<Objection> {
        let Rise { measure, old, new, tolerance } = self;
        let undecided = |reason: &str| Some(Objection::undecided(measure.name(), option, reason));
        let before = f64::from(old.as_ref().and_then(|old| old.amount.least()).unwrap_or(0));
        let allowance = match tolerance {
            Some(Tolerance { amount, is_percent: true, .. }) => before * amount / 100.0,
            Some(Tolerance { amount, .. }) => *amount,
            None => 0.0,
        };
        if new.amount.least().is_none_or(|after| f64::from(after) <= before + allowance) {
            return undecided(new.doubt.as_ref()?);
        }
        let figures = match old {
            // Two lower bounds are compared only if they were counted in the same way.
            Some(Figure { doubt: Some(doubt), amount })
                if new.doubt.as_ref() != Some(doubt) || amount.least().is_none() =>
            {
                return undecided(&format!("in the old build, {doubt}"));
            }
            Some(old) => format!("{} → {}", old.amount, new.amount),
            None => format!("{} in a new function", new.amount),
        };
        let name = measure.name();
        Some(Objection::broken(name, option, &format!("{name}: {figures}")))
    }
}
