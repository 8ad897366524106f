//! Measurements from profilers and CSV files, laid on the code.

mod causes;
mod group;
mod header;
mod heat;
mod launch;
mod metric;
mod numbers;
mod profile;
mod quoted;
mod stall;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

pub(crate) use header::is_profile;
pub(crate) use heat::{Column, Heat, Values};
pub(crate) use metric::Metric;
pub(crate) use profile::{Profile, Traffic};
pub(crate) use stall::{Samples, Stall};
pub(crate) use table::Table;

use self::group::{Group, OffsetsOf};
use self::quoted::Likeness;
use self::table::{Measurement, Position};
use crate::align::Alignment;
use crate::catalog::{Catalog, Names, short_name};
use crate::isa::{Arch, Function, Language};

/// The column that counts a file's rows.
const ROWS: &str = "rows";

#[derive(Debug)]
struct File {
    name: String,
    rows: u64,
    /// Rows without a position, or whose name fits no function of the inputs, or several.
    strays: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Overlay {
    /// The first is the one to show unless another is asked for.
    pub columns: Arc<[Column]>,
    files: Vec<File>,
    groups: Vec<Group>,
    /// Under the empty name, the profiles that name no kernel.
    by_function: FxHashMap<Arc<str>, Vec<usize>>,
}

/// The functions that rows may name.
struct Inputs<'a> {
    catalog: &'a Catalog,
    names: Names,
    selected: Option<Arch>,
}

impl Inputs<'_> {
    fn offsets_of(&self, function: &str) -> OffsetsOf {
        let entries = self.catalog.named(function).map(|id| self.catalog.entry(id));
        let sass = entries.filter(|entry| entry.language == Language::Sass);
        let mut all: BTreeSet<_> = sass.filter_map(|entry| entry.arch).collect();
        if let Some(selected) = self.selected {
            all.retain(|&arch| selected.selects(arch));
        }
        match self.selected {
            _ if all.len() > 1 => OffsetsOf::Unknown,
            Some(selected) => OffsetsOf::Selected(selected),
            None => OffsetsOf::WhateverFits,
        }
    }
}

/// The index of a column, which is added if it is new.
fn column_named(columns: &mut Vec<Column>, name: &str) -> usize {
    if let Some(index) = columns.iter().position(|known| known.name == name) {
        return index;
    }
    columns.push(Column::named(name));
    columns.len() - 1
}

/// The indexes of a section's columns. Two of one name stay apart, and apart from the count.
fn section_columns(columns: &mut Vec<Column>, names: &[String]) -> Vec<usize> {
    let mut uses = FxHashMap::from_iter([(ROWS, 1)]);
    let mut indexes = Vec::new();
    for name in names {
        let times = uses.entry(name).or_insert(0);
        *times += 1;
        let unique = if *times == 1 { name.clone() } else { format!("{name} ({times})") };
        indexes.push(column_named(columns, &unique));
    }
    indexes
}

impl Overlay {
    /// `selected` is the architecture that the user has asked for.
    pub(crate) fn new(tables: Vec<Table>, catalog: &Catalog, selected: Option<Arch>) -> Self {
        let inputs = Inputs { catalog, names: Names::of(catalog), selected };
        let (mut overlay, mut columns) = (Overlay::default(), Vec::new());
        for table in tables {
            overlay.add_table(table, &mut columns, &inputs);
        }
        Overlay { columns: columns.into(), ..overlay }
    }

    fn add_table(&mut self, table: Table, columns: &mut Vec<Column>, inputs: &Inputs) {
        if !table.has_header {
            column_named(columns, ROWS);
        }
        let mut indexes = Vec::new();
        for section in &table.sections {
            indexes.push(section_columns(columns, &section.columns));
        }
        let counter = column_named(columns, ROWS);
        let mut file = File { name: table.file, rows: 0, strays: 0 };
        let mut groups = FxHashMap::default();
        for (section, indexes) in table.sections.into_iter().zip(indexes) {
            for row in section.rows {
                file.rows += 1;
                let key = (row.function.clone(), row.arch);
                let group = *groups.entry(key).or_insert_with(|| self.add_group(&row, inputs));
                let (Some(group), Some(position)) = (group, row.position) else {
                    file.strays += 1;
                    continue;
                };
                let site = self.groups[group].sites.entry(position).or_default();
                site.rows += 1;
                site.code = row.code;
                site.tallies.add(counter, 1.0);
                for (&column, value) in indexes.iter().zip(row.values) {
                    if let Some(value) = value {
                        site.tallies.add(column, value);
                    }
                }
            }
        }
        self.files.push(file);
    }

    /// A group for the function that a row names; `None` if there is no telling which that is.
    fn add_group(&mut self, row: &Measurement, inputs: &Inputs) -> Option<usize> {
        let (name, arch, quotes_code) = (row.function.clone(), row.arch, row.code.is_some());
        let mut group = Group { file: self.files.len(), name, arch, ..Group::default() };
        let fitting = match &*row.function {
            "" if quotes_code => vec!["".into()],
            name => inputs.names.matching(name),
        };
        match &fitting[..] {
            [] => return None,
            [only] if !quotes_code && arch.is_none() => {
                group.offsets_are_of = inputs.offsets_of(only);
            }
            [only] if !only.is_empty() => {}
            // A profile's instructions tell functions of one name apart.
            _ if quotes_code => group.likeness = Likeness::Constants,
            _ => return None,
        }
        for name in fitting {
            self.by_function.entry(name).or_default().push(self.groups.len());
        }
        self.groups.push(group);
        Some(self.groups.len() - 1)
    }

    fn groups_of(&self, function: &str) -> impl Iterator<Item = usize> {
        self.by_function.get(function).into_iter().flatten().copied()
    }

    /// Lays the measurements on a SASS function and the PTX aligned with it, or on PTX alone.
    pub(crate) fn heat(&self, main: &Function, alignment: Option<&Alignment>) -> Heat {
        let is_sass = main.language == Language::Sass;
        let ptx: Vec<&Function> = match alignment {
            Some(alignment) => alignment.ptx.iter().map(|each| &**each).collect(),
            None if is_sass => Vec::new(),
            None => vec![main],
        };
        let empty = Values::new(&self.columns);
        let mut heat = Heat { sass: empty.clone(), ptx: vec![empty; ptx.len()], strays: 0 };
        let own: BTreeSet<_> = self.groups_of(&main.name).chain(self.groups_of("")).collect();
        let mut groups = own.clone();
        groups.extend(ptx.iter().flat_map(|each| self.groups_of(&each.name)));
        for index in groups {
            let group = &self.groups[index];
            if group.arch.zip(main.arch).is_some_and(|(wanted, arch)| !wanted.selects(arch)) {
                continue;
            }
            let is_measured = is_sass && own.contains(&index) && group.has_offsets_of(main);
            group.lay_on(if is_measured { Some(main) } else { None }, &ptx, &mut heat);
        }
        if let Some(alignment) = alignment {
            carry_across(&mut heat, alignment);
        }
        heat
    }

    /// What the user should know once `heat` has run for every function of interest.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let is_tried = |group: &&Group| group.file == index && group.was_tried.load(Relaxed);
            let tried: Vec<_> = self.groups.iter().filter(is_tried).collect();
            warnings.extend(file.unplaced_rows(&tried));
            for group in tried {
                let count = group.laid_on.lock().expect("no panic while held").len();
                if count > 1 {
                    let (file, name) = (&file.name, short_name(&group.name, 60));
                    warnings.push(format!(
                        "{file}: the rows of `{name}` fit {count} functions, and lie on each"
                    ));
                }
            }
        }
        warnings
    }
}

impl File {
    fn unplaced_rows(&self, tried: &[&Group]) -> Option<String> {
        let File { name, rows, strays } = self;
        let (mut unplaced, mut causes) = (*strays, BTreeSet::new());
        if *strays > 0 {
            causes.insert(format!(
                "{strays} have no place, or name no single function of the inputs"
            ));
        }
        for group in tried {
            for (position, site) in &group.sites {
                if site.was_placed.load(Relaxed) {
                    continue;
                }
                unplaced += site.rows;
                if site.code.is_some() {
                    causes.insert("the profile quotes other code".into());
                } else if let (Position::Offset(_), OffsetsOf::Unknown) =
                    (position, &group.offsets_are_of)
                {
                    causes.insert(
                        "offsets need --arch or an `arch` column, as the code is for several"
                            .into(),
                    );
                }
            }
        }
        let causes = Vec::from_iter(causes).join("; ");
        match unplaced {
            0 => None,
            _ if causes.is_empty() => {
                Some(format!("{name}: {unplaced} of {rows} rows fit no instruction"))
            }
            _ => Some(format!("{name}: {unplaced} of {rows} rows fit no instruction ({causes})")),
        }
    }
}

/// Gives PTX the values of the SASS that it became, and SASS the values of its PTX line.
fn carry_across(heat: &mut Heat, alignment: &Alignment) {
    let by_line = heat.ptx.clone();
    for (index, link) in alignment.links.iter().enumerate() {
        let Some(link) = link else { continue };
        let (function, instruction) = (link.function as usize, link.instruction as usize);
        if let Some(tallies) = heat.sass.tallies.get(&index) {
            heat.ptx[function].add(instruction, tallies);
        }
        if let Some(tallies) = by_line[function].tallies.get(&instruction) {
            heat.sass.add(index, tallies);
        }
    }
}
