//! What the text and the Markdown of `diff` both say.

use std::collections::BTreeMap;

use super::row::Row;
use crate::catalog::{contrasted, display_name, short_name};
use crate::cli::names::Names;
use crate::render::counted;
use crate::workspace::diff::not_compared;

/// `12 functions: 9 identical, 3 changed`
pub(super) fn totals(rows: &[Row]) -> String {
    let mut verdicts = BTreeMap::new();
    for row in rows {
        *verdicts.entry(row.compared.verdict).or_insert(0) += 1;
    }
    let verdicts: Vec<_> =
        verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    format!("{}: {}", counted(rows.len(), "function"), verdicts.join(", "))
}

/// What holds for a whole input, said once.
pub(super) fn caveats(rows: &[Row]) -> Vec<String> {
    let mut caveats = Vec::from_iter(not_compared(rows.iter().map(|row| &row.compared)));
    if rows.iter().any(|row| row.compared.summary.is_some()) {
        caveats.push("Instructions are counted without the padding after a function's end.".into());
    }
    if rows.iter().any(|row| row.explanation.as_ref().is_some_and(|it| it.lines.is_none())) {
        caveats.push("Source lines are named only where both builds have -lineinfo.".into());
    }
    caveats
}

/// The names of the functions that are listed.
pub(super) struct ListedNames<'a> {
    pub names: Names<'a>,
    width: usize,
}

impl<'a> ListedNames<'a> {
    pub(super) fn of(rows: &[Row<'a>], width: usize) -> Self {
        let listed = rows.iter().filter(|row| row.is_listed() || !row.objections.is_empty());
        ListedNames { names: Names::signatures(listed.map(|row| &*row.entry().name), width), width }
    }

    /// The name, after the old one if it was renamed; as spelled, if that alone tells them apart.
    pub(super) fn of_row(&self, row: &Row) -> Vec<String> {
        let name = self.names.get(&row.entry().name).to_owned();
        let ([Some(old), Some(new)], true) = (row.entries(), row.is_renamed()) else {
            return vec![name];
        };
        let [old_short, new_short] = [old, new].map(|it| short_name(&it.name, self.width));
        if old_short != new_short {
            return vec![old_short, name];
        }
        let contrast = |name: &str, other: &str| contrasted(name, &[other], self.width).text;
        let contrasts = [contrast(&old.name, &new.name), contrast(&new.name, &old.name)];
        if contrasts[0] != contrasts[1] {
            return contrasts.into();
        }
        // Only a namespace differs, as CUB's does from one version to the next.
        for spell in [|it: &str| display_name(it).into_owned(), str::to_owned] {
            let spelled = [old, new].map(|it| spell(&it.name));
            if spelled[0] != spelled[1] && spelled.iter().all(|it| it.len() / 2 <= self.width) {
                return spelled.into();
            }
        }
        vec![name]
    }
}
