//! Measurements by instruction, for one function.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Metric;
use crate::isa::Language;

/// A column of measurements.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    /// `None` for a number that is shown and not understood.
    pub metric: Option<Metric>,
    combination: Combination,
}

/// How the rows that fall on one instruction make one value.
#[derive(Clone, Copy, Debug)]
enum Combination {
    Sum,
    Mean,
    Least,
    Greatest,
}

impl Column {
    /// The name tells whether the values add up: two launches do not double an access's size.
    pub(super) fn named(name: &str) -> Self {
        let lower = name.to_lowercase();
        let words: Vec<_> = lower.split(|letter: char| !letter.is_alphanumeric()).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let starts_as_mean = ["avg", "average", "mean"].iter().any(|word| lower.starts_with(word));
        let properties = ["access size", "live registers", "n-way", "_nway", "_type"];
        let is_property = properties.iter().any(|word| lower.contains(word));
        let combination = if starts_as_mean || has(&["avg", "average", "mean", "ratio", "rate"]) {
            Combination::Mean
        } else if has(&["min", "minimum"]) {
            Combination::Least
        } else if has(&["max", "maximum"]) || is_property {
            Combination::Greatest
        } else {
            Combination::Sum
        };
        Column { name: name.to_owned(), metric: Metric::named(name), combination }
    }
}

/// The values of one column on one instruction.
#[derive(Clone, Copy, Debug)]
struct Tally {
    sum: f64,
    count: u64,
    least: f64,
    greatest: f64,
}

impl Tally {
    fn of(value: f64) -> Self {
        Tally { sum: value, count: 1, least: value, greatest: value }
    }
}

/// For each column, the values that were measured.
#[derive(Clone, Debug, Default)]
pub(super) struct Tallies(Vec<Option<Tally>>);

impl Tallies {
    pub(super) fn of(values: Vec<Option<f64>>) -> Self {
        Tallies(values.into_iter().map(|value| value.map(Tally::of)).collect())
    }

    pub(super) fn add(&mut self, column: usize, value: f64) {
        self.add_tally(column, Tally::of(value));
    }

    fn add_tally(&mut self, column: usize, more: Tally) {
        if self.0.len() <= column {
            self.0.resize(column + 1, None);
        }
        self.0[column] = Some(match self.0[column] {
            Some(tally) => Tally {
                sum: tally.sum + more.sum,
                count: tally.count + more.count,
                least: tally.least.min(more.least),
                greatest: tally.greatest.max(more.greatest),
            },
            None => more,
        });
    }

    fn merge(&mut self, other: &Tallies) {
        // The last column comes first, so that the vector grows once.
        for (column, tally) in other.0.iter().enumerate().rev() {
            if let Some(tally) = *tally {
                self.add_tally(column, tally);
            }
        }
    }
}

/// The measurements on the instructions of one listing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    columns: Arc<[Column]>,
    pub(super) tallies: FxHashMap<usize, Tallies>,
}

impl Values {
    pub(super) fn new(columns: &Arc<[Column]>) -> Self {
        Values { columns: columns.clone(), tallies: FxHashMap::default() }
    }

    pub(super) fn add(&mut self, instruction: usize, tallies: &Tallies) {
        self.tallies.entry(instruction).or_default().merge(tallies);
    }

    /// The rows that fall on an instruction, combined as the column's name asks.
    pub(crate) fn get(&self, instruction: usize, column: usize) -> Option<f64> {
        let tally = (*self.tallies.get(&instruction)?.0.get(column)?)?;
        Some(match self.columns[column].combination {
            Combination::Sum => tally.sum,
            Combination::Mean => tally.sum / tally.count as f64,
            Combination::Least => tally.least,
            Combination::Greatest => tally.greatest,
        })
    }

    /// The instructions with a value other than zero, the largest first.
    pub(crate) fn hottest(&self, column: usize) -> Vec<(usize, f64)> {
        let mut hottest = Vec::new();
        for &instruction in self.tallies.keys() {
            if let Some(value) = self.get(instruction, column)
                && value != 0.0
            {
                hottest.push((instruction, value));
            }
        }
        hottest.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        hottest
    }
}

/// An overlay on one function. A PTX instruction has the sum of the SASS that it became, and a
/// SASS instruction has the whole value of its PTX line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heat {
    pub(super) sass: Values,
    pub(super) ptx: Vec<Values>,
    /// Rows that name this function and fit none of its instructions.
    pub strays: u64,
}

impl Heat {
    pub(crate) fn sass(&self) -> &Values {
        &self.sass
    }

    pub(crate) fn columns(&self) -> &Arc<[Column]> {
        &self.sass.columns
    }

    pub(super) fn column_of(&self, metric: Metric) -> Option<usize> {
        self.columns().iter().position(|column| column.metric == Some(metric))
    }

    /// `function` indexes `Alignment::ptx`, and is 0 for PTX without SASS.
    pub(crate) fn ptx(&self, function: usize) -> &Values {
        static NONE: std::sync::LazyLock<Values> = std::sync::LazyLock::new(Values::default);
        self.ptx.get(function).unwrap_or(&NONE)
    }

    pub(crate) fn of(&self, language: Language, function: usize) -> &Values {
        match language {
            Language::Sass => self.sass(),
            Language::Ptx => self.ptx(function),
        }
    }

    /// Each column's value at a SASS instruction; `None` where nothing was measured.
    pub(crate) fn json(&self, index: usize) -> Option<serde_json::Value> {
        if !self.sass.tallies.contains_key(&index) {
            return None;
        }
        let mut fields = serde_json::Map::new();
        for (column, Column { name, .. }) in self.sass.columns.iter().enumerate() {
            let value = match self.sass.get(index, column) {
                // A count is printed as `7`, and not as `7.0`.
                Some(value) if value as i64 as f64 == value => (value as i64).into(),
                Some(value) => value.into(),
                None => serde_json::Value::Null,
            };
            fields.insert(name.clone(), value);
        }
        Some(fields.into())
    }
}
