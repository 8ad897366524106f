//! The conditions that make `stats` fail a build.

use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::cli::measure::Measure;
use crate::cli::objection::Objection;
use crate::cli::part::Part;
use crate::review::Kind;
use crate::workspace::analysis::{Analysis, Figure, Resource};

#[derive(clap::Args)]
pub(super) struct Options {
    /// Exit with 1 if a function, or one that it calls, has a finding of this kind
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser())]
    deny: Vec<Kind>,
    /// Exit with 1 if registers, stack, shared, instructions, findings or a KIND is above N
    #[arg(long, value_name = "NAME=N", value_delimiter = ',')]
    max: Vec<Gate>,
    /// Exit with 1 if a kernel's occupancy is below this percentage
    #[arg(long, value_name = "occupancy=N", value_parser = least_occupancy)]
    min: Option<f64>,
}

fn least_occupancy(text: &str) -> Result<f64, &'static str> {
    match text.strip_prefix("occupancy=").and_then(|it| it.trim_end_matches('%').parse().ok()) {
        Some(percent @ 0.0..=100.0) => Ok(percent),
        _ => Err("expected a percentage, such as occupancy=50"),
    }
}

/// What is assumed can only raise the figure, so one that is too low is final.
fn occupancy_objection(analysis: &Analysis, least: f64) -> Option<Objection> {
    let option = format!("--min occupancy={least}");
    let doubt = match analysis.residency() {
        Ok(known) if known.occupancy.percent < least => {
            return Some(Objection::broken("occupancy", &option, &known.to_string()));
        }
        Ok(known) => known.doubt()?.to_owned(),
        Err(reason) => reason,
    };
    Some(Objection::undecided("occupancy", &option, &doubt))
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    let values = Kind::all().map(|kind| PossibleValue::new(kind.name()).help(kind.description()));
    PossibleValuesParser::new(values).map(|name| Kind::named(&name).expect("a listed name"))
}

#[derive(Clone, Debug)]
struct Gate {
    /// As the user wrote it.
    option: String,
    measure: Measure,
    most: u32,
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, most) = text.split_once('=').ok_or("expected NAME=N, such as registers=64")?;
        let Some(measure) = Measure::named(name) else {
            return Err(format!(
                "{name:?} is not registers, stack, shared, instructions, findings or a kind of finding"
            ));
        };
        let most = most.parse().map_err(|_| format!("{most:?} is not a whole number"))?;
        Ok(Gate { option: format!("--max {name}={most}"), measure, most })
    }
}

pub(super) struct Gates {
    maxima: Vec<Gate>,
    least_occupancy: Option<f64>,
}

impl Gates {
    pub(super) fn new(options: &Options) -> Self {
        let mut maxima = Vec::new();
        for &kind in &options.deny {
            let option = format!("--deny {}", kind.name());
            maxima.push(Gate { option, measure: Measure::Kind(kind), most: 0 });
        }
        maxima.extend_from_slice(&options.max);
        Gates { maxima, least_occupancy: options.min }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.maxima.is_empty() && self.least_occupancy.is_none()
    }

    /// The gates as options of a command line.
    pub(super) fn spelled(&self) -> String {
        let least = self.least_occupancy.map(|least| format!("--min occupancy={least}"));
        let maxima = self.maxima.iter().map(|gate| gate.option.clone());
        maxima.chain(least).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn ask_for_occupancy(&self) -> bool {
        self.least_occupancy.is_some()
    }

    /// The kinds of finding that any gate counts, each once.
    pub(super) fn kinds(&self) -> Vec<Kind> {
        Measure::kinds_of(self.maxima.iter().map(|gate| gate.measure))
    }

    pub(super) fn limits(&self, resource: Resource) -> bool {
        self.maxima
            .iter()
            .any(|gate| matches!(gate.measure, Measure::Resource(own) if own == resource))
    }

    /// Whether any gate takes the function's disassembly.
    pub(super) fn need_code(&self, analysis: &Analysis) -> bool {
        if self.ask_for_occupancy() && analysis.launch().dynamic_shared.is_none() {
            return true;
        }
        self.maxima.iter().any(|gate| match gate.measure {
            Measure::Resource(resource) => {
                !analysis.is_linked_callee() && analysis.needs_code_to_measure(resource)
            }
            measure => measure.kinds().into_iter().any(|kind| analysis.needs_code_for(kind)),
        })
    }

    /// `has_callers` says that every kernel which may call the function is gated too.
    pub(super) fn objections(
        &self,
        analysis: &Analysis,
        part: Option<&Part>,
        has_callers: bool,
    ) -> Result<Vec<Objection>> {
        let mut objections = Vec::new();
        for Gate { option, measure, most } in &self.maxima {
            if has_callers && matches!(measure, Measure::Resource(_)) {
                continue;
            }
            let Figure { amount, doubt } = measure.of(analysis, part)?;
            let name = measure.name();
            if amount.least().is_some_and(|least| least > *most) {
                let unit = match measure {
                    Measure::Instructions if analysis.is_sass() => ", padding included",
                    _ => "",
                };
                objections.push(Objection::broken(
                    name,
                    option,
                    &format!("{name}: {amount}{unit}"),
                ));
            } else if let Some(doubt) = doubt {
                objections.push(Objection::undecided(name, option, &doubt));
            }
        }
        if let Some(least) = self.least_occupancy
            && !analysis.is_device_function()
        {
            objections.extend(occupancy_objection(analysis, least));
        }
        Ok(objections)
    }
}
