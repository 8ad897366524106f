//! Measurements by instruction, for one function.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// A value for each column, where one was measured.
#[derive(Clone, Debug, Default)]
pub(super) struct Sums(Vec<(f64, u64)>);

impl Sums {
    pub fn add(&mut self, column: usize, total: f64, count: u64) {
        if self.0.len() <= column {
            self.0.resize(column + 1, (0.0, 0));
        }
        self.0[column].0 += total;
        self.0[column].1 += count;
    }

    pub fn merge(&mut self, other: &Sums) {
        let columns = other.0.iter().enumerate().rev();
        columns.for_each(|(column, (total, count))| self.add(column, *total, *count));
    }
}

/// The measurements on the instructions of one listing.
#[derive(Clone, Debug, Default)]
pub struct Values {
    columns: Arc<[String]>,
    pub(super) sums: FxHashMap<usize, Sums>,
}

impl Values {
    pub(super) fn new(columns: &Arc<[String]>) -> Self {
        Values { columns: columns.clone(), sums: FxHashMap::default() }
    }

    pub(super) fn add(&mut self, instruction: usize, sums: &Sums) {
        self.sums.entry(instruction).or_default().merge(sums);
    }

    /// The sum of the rows that fall on an instruction, or their mean in a column of averages.
    pub fn get(&self, instruction: usize, column: usize) -> Option<f64> {
        let (total, count) = *self.sums.get(&instruction)?.0.get(column)?;
        let starts = |word: &str| {
            self.columns[column]
                .get(..word.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        let is_average = ["avg", "average", "mean"].into_iter().any(starts);
        (count > 0).then(|| if is_average { total / count as f64 } else { total })
    }

    /// The instructions with a value other than zero, the largest first.
    pub fn hottest(&self, column: usize) -> Vec<(usize, f64)> {
        let valued = self.sums.keys().filter_map(|index| Some((*index, self.get(*index, column)?)));
        let mut hottest: Vec<_> = valued.filter(|(_, value)| *value != 0.0).collect();
        hottest.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        hottest
    }
}

/// An overlay on one function. A PTX instruction has the sum of the SASS that it became, and a
/// SASS instruction has the whole value of its PTX line.
#[derive(Clone, Debug, Default)]
pub struct Heat {
    pub(super) sass: Values,
    pub(super) ptx: Vec<Values>,
    /// Rows that name this function and fit none of its instructions.
    pub strays: u64,
}

impl Heat {
    pub fn sass(&self) -> &Values {
        &self.sass
    }

    /// `function` indexes `Alignment::ptx`, and is 0 for PTX without SASS.
    pub fn ptx(&self, function: usize) -> &Values {
        static NONE: std::sync::LazyLock<Values> = std::sync::LazyLock::new(Values::default);
        self.ptx.get(function).unwrap_or(&NONE)
    }

    /// Each column's value at a SASS instruction; `None` where nothing was measured.
    pub fn json(&self, index: usize) -> Option<serde_json::Value> {
        self.sass.sums.get(&index)?;
        let field = |(column, name): (usize, &String)| {
            let value = self.sass.get(index, column).map(|value| match value as i64 {
                whole if whole as f64 == value => serde_json::Value::from(whole),
                _ => value.into(),
            });
            (name.clone(), value.unwrap_or_default())
        };
        Some(serde_json::Value::Object(self.sass.columns.iter().enumerate().map(field).collect()))
    }
}
