//! From CSV text to rows of numbers, each with the place that it measures.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{DELIMITERS, FirstHeader, Keys, records};
use super::numbers::{Cell, DecimalMark, is_bare_hexadecimal, position};
use crate::catalog::text::Launches;
use crate::isa::Arch;

/// What a row measures, within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Position {
    Offset(u64),
    PtxLine(u64),
}

/// One row of a table.
#[derive(Debug)]
pub(super) struct Measurement {
    /// Empty in a profiler's export that does not name its kernel.
    pub function: String,
    pub arch: Option<Arch>,
    pub position: Option<Position>,
    /// The instruction's text, in a profiler's export.
    pub code: Option<String>,
    /// One for each of `Section::columns`.
    pub values: Vec<Option<f64>>,
}

/// The rows under one header. A profile has other columns for a kernel that uses other units.
#[derive(Debug)]
pub(super) struct Section {
    pub columns: Vec<String>,
    pub rows: Vec<Measurement>,
}

/// One file of measurements.
#[derive(Debug)]
pub(crate) struct Table {
    pub(super) file: String,
    pub(super) sections: Vec<Section>,
    /// A file without one is a log of events, so its count of rows comes first.
    pub(super) has_header: bool,
}

/// A section before its cells are read.
struct Sheet {
    header: StringRecord,
    keys: Keys,
    delimiter: u8,
    lines_before: usize,
    records: Vec<StringRecord>,
    /// In a profile, the launch and the address of each record.
    addresses: Vec<(usize, u64)>,
}

impl Table {
    /// Reads a file whose header is found wherever it stands, or is given as `names`.
    pub(crate) fn read(file: &str, text: &str, names: &[String]) -> Result<Self> {
        let header = FirstHeader::find(text);
        let sections = read_sections(text, header, names).with_context(|| file.to_owned())?;
        Ok(Table { file: file.to_owned(), sections, has_header: header.is_some() })
    }
}

fn read_sections(
    text: &str,
    header: Option<FirstHeader>,
    names: &[String],
) -> Result<Vec<Section>> {
    let mut launches = Launches::default();
    let sheets = match header {
        Some(header) => sheets_under_headers(text, header, &mut launches)?,
        None => vec![sheet_without_header(text, names)?],
    };
    ensure!(sheets.iter().any(|sheet| !sheet.records.is_empty()), "it has a header and no rows");
    // A function starts at the lowest address of its launch.
    let mut starts = vec![u64::MAX; launches.functions.len()];
    for &(launch, address) in sheets.iter().flat_map(|sheet| &sheet.addresses) {
        starts[launch] = starts[launch].min(address);
    }
    sheets.iter().map(|sheet| sheet.read(&launches.functions, &starts)).collect()
}

fn sheets_under_headers(
    text: &str,
    first: FirstHeader,
    launches: &mut Launches,
) -> Result<Vec<Sheet>> {
    let FirstHeader { lines_before, start, delimiter, keys } = first;
    if keys.is_profile() {
        // Line by line, since a program's own output may leave a quote open.
        for record in text[..start].lines().flat_map(|line| records(line, delimiter)) {
            launches.read_title(&record);
        }
    }
    let mut sheets = Vec::<Sheet>::new();
    let (mut by_header, mut current) = (FxHashMap::default(), 0);
    let mut seen = FxHashSet::default();
    for record in records(&text[start..], delimiter) {
        if let Some(keys) = Keys::of_record(&record) {
            current = *by_header.entry(record.as_slice().to_owned()).or_insert(sheets.len());
            if current == sheets.len() {
                sheets.push(Sheet::new(record, keys, delimiter, lines_before));
            }
            continue;
        }
        let sheet = sheets.get_mut(current).context("the header has an unclosed quote")?;
        if let Some(column) = sheet.keys.address {
            if launches.read_title(&record) {
                continue;
            }
            // A profile also has the program's output, and source lines that sum up their
            // instructions. An inlined instruction stands under each of its callers' lines too.
            let Some(address) = record.get(column).and_then(address_in) else { continue };
            if !seen.insert((launches.current(), address)) {
                continue;
            }
            sheet.addresses.push((launches.current(), address));
        }
        sheet.add(record)?;
    }
    Ok(sheets)
}

/// A short decimal number is a line of another view, or the program's own output.
fn address_in(cell: &str) -> Option<u64> {
    if cell.contains("0x") || is_bare_hexadecimal(cell) { position(cell, true) } else { None }
}

fn sheet_without_header(text: &str, names: &[String]) -> Result<Sheet> {
    ensure!(!text.trim().is_empty(), "it is empty");
    if names.is_empty() && text.contains(r#""Line No","Source""#) {
        bail!("this view of Nsight Compute's has no measurements; use --print-source sass");
    }
    ensure!(
        !names.is_empty(),
        "no header with a `kernel` or `function` column and a `ptx_line` or `offset` column; \
         without one, name the columns: --overlay-columns=-,kernel,ptx_line"
    );
    let header = StringRecord::from(names);
    let Some(keys) = Keys::of(&header).filter(|keys| !keys.is_profile()) else {
        bail!("--overlay-columns must name `kernel` or `function`, and `ptx_line` or `offset`");
    };
    let is_wide_enough =
        |delimiter: &u8| records(text, *delimiter).take(100).any(|each| each.len() >= names.len());
    let Some(delimiter) = DELIMITERS.into_iter().find(is_wide_enough) else {
        bail!("no row has the {} columns named", names.len());
    };
    let mut sheet = Sheet::new(header, keys, delimiter, 0);
    sheet.records.extend(records(text, delimiter).filter(|record| !record.as_slice().is_empty()));
    Ok(sheet)
}

/// A column of a sheet that holds numbers.
struct NumericColumn {
    index: usize,
    /// One for each record.
    cells: Vec<Cell>,
}

impl Sheet {
    fn new(header: StringRecord, keys: Keys, delimiter: u8, lines_before: usize) -> Self {
        Sheet { header, keys, delimiter, lines_before, records: Vec::new(), addresses: Vec::new() }
    }

    fn line(&self, record: &StringRecord) -> u64 {
        self.lines_before as u64 + record.position().map_or(0, csv::Position::line)
    }

    fn add(&mut self, record: StringRecord) -> Result<()> {
        ensure!(
            record.iter().skip(self.header.len()).all(str::is_empty),
            "line {} has more cells than the header; a name with commas needs quotes",
            self.line(&record)
        );
        if !record.as_slice().is_empty() {
            self.records.push(record);
        }
        Ok(())
    }

    fn positions(&self, launch_starts: &[u64]) -> Vec<Option<Position>> {
        let mut positions = Vec::with_capacity(self.records.len());
        if self.keys.is_profile() {
            for &(launch, address) in &self.addresses {
                positions.push(Some(Position::Offset(address - launch_starts[launch])));
            }
            return positions;
        }
        let Keys { offset, ptx_line, .. } = self.keys;
        let is_hexadecimal = self.records.iter().any(|it| is_bare_hexadecimal(cell(it, offset)));
        for record in &self.records {
            positions.push(match position(cell(record, offset), is_hexadecimal) {
                Some(offset) => Some(Position::Offset(offset)),
                None => position(cell(record, ptx_line), false).map(Position::PtxLine),
            });
        }
        positions
    }

    /// Rows that have no position, such as a total or a footnote, are not read.
    fn numeric_columns(&self, positions: &[Option<Position>]) -> Result<Vec<NumericColumn>> {
        let mut columns = Vec::new();
        for (index, name) in self.header.iter().enumerate() {
            if self.keys.holds(index) || matches!(name, "" | "-" | "#" | "Line No") {
                continue;
            }
            let mut cells = vec![Cell::Missing; self.records.len()];
            for (row, record) in self.records.iter().enumerate() {
                if positions[row].is_some() {
                    cells[row] = Cell::read(cell(record, Some(index)));
                }
            }
            let numbers = cells.iter().filter(|cell| matches!(cell, Cell::Number { .. })).count();
            let texts = cells.iter().filter(|cell| **cell == Cell::Text).count();
            if numbers == 0 || texts > numbers {
                continue;
            }
            // Nsight Compute lists several values in a cell now and then; those stay unknown.
            if let Some(row) = cells.iter().position(|cell| *cell == Cell::Text)
                && !self.keys.is_profile()
            {
                let record = &self.records[row];
                let (line, text) = (self.line(record), &record[index]);
                bail!("line {line}: {text:?} in column `{name}` is not a number");
            }
            columns.push(NumericColumn { index, cells });
        }
        Ok(columns)
    }

    /// The record and column of the first number whose readings, with a decimal point and with a
    /// decimal comma, pass a test.
    fn first_number(
        &self,
        columns: &[NumericColumn],
        test: fn(Option<f64>, Option<f64>) -> bool,
    ) -> Option<(&StringRecord, usize)> {
        for column in columns {
            for (record, cell) in self.records.iter().zip(&column.cells) {
                if let Cell::Number { point, comma } = *cell
                    && test(point, comma)
                {
                    return Some((record, column.index));
                }
            }
        }
        None
    }

    /// The mark with which every number of the sheet can be read.
    fn decimal_mark(&self, columns: &[NumericColumn]) -> Result<DecimalMark> {
        let needs_comma = self.first_number(columns, |point, _| point.is_none());
        let needs_point = self.first_number(columns, |_, comma| comma.is_none());
        let doubtful = match (needs_comma, needs_point) {
            (None, Some(_)) => None,
            (Some(_), None) => return Ok(DecimalMark::Comma),
            // Semicolons are the habit of the places that write decimal commas.
            (None, None) if self.delimiter == b';' => {
                self.first_number(columns, |point, comma| point != comma)
            }
            _ => needs_comma,
        };
        let Some((record, column)) = doubtful else { return Ok(DecimalMark::Point) };
        bail!(
            "line {}: cannot tell the decimal mark of {:?}; write numbers with a point and no grouping",
            self.line(record),
            &record[column]
        )
    }

    fn read(&self, launch_functions: &[String], launch_starts: &[u64]) -> Result<Section> {
        let positions = self.positions(launch_starts);
        let columns = self.numeric_columns(&positions)?;
        let mark = self.decimal_mark(&columns)?;
        let mut rows = Vec::with_capacity(self.records.len());
        for (index, record) in self.records.iter().enumerate() {
            let function = match self.addresses.get(index) {
                Some(&(launch, _)) => &launch_functions[launch],
                None => cell(record, self.keys.function),
            };
            rows.push(Measurement {
                function: function.to_owned(),
                arch: cell(record, self.keys.arch).parse().ok(),
                position: positions[index],
                code: self.keys.code.map(|column| cell(record, Some(column)).to_owned()),
                values: columns.iter().map(|column| column.cells[index].value(mark)).collect(),
            });
        }
        let columns = columns.iter().map(|column| self.header[column.index].to_owned()).collect();
        Ok(Section { columns, rows })
    }
}

/// Empty where the table has no such column, or the row is short.
fn cell(record: &StringRecord, column: Option<usize>) -> &str {
    column.and_then(|column| record.get(column)).unwrap_or("")
}
