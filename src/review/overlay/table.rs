//! From CSV text to rows of numbers, each with the place that it measures.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::numbers::{Cell, is_bare_hexadecimal, position};
use crate::isa::Arch;

const DELIMITERS: [u8; 4] = *b",;\t|";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Offset(u64),
    PtxLine(u64),
}

#[derive(Debug)]
pub struct Row {
    /// Empty in a profiler's export that does not name its kernel.
    pub function: String,
    pub arch: Option<Arch>,
    pub place: Option<Place>,
    /// The instruction's text, in a profiler's export.
    pub code: Option<String>,
    /// One for each of `Table::columns`.
    pub values: Vec<Option<f64>>,
}

/// One file of measurements.
#[derive(Debug)]
pub struct Table {
    pub(super) file: String,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Row>,
    /// A file without one is a log of events, so its count of rows comes first.
    pub(super) has_header: bool,
}

/// Which columns say where a row belongs.
#[derive(Clone, Copy, Default)]
struct Keys {
    function: Option<usize>,
    arch: Option<usize>,
    offset: Option<usize>,
    ptx_line: Option<usize>,
    /// Nsight Compute's `Address`, and the `Source` after it.
    profile: Option<(usize, usize)>,
}

impl Keys {
    /// `None` unless `names` is a header.
    fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let letters =
            |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let names: Vec<_> = names.into_iter().map(letters).collect();
        let find = |wanted: &[&str]| names.iter().position(|name| wanted.contains(&name.as_str()));
        let source = names.iter().rposition(|name| name == "source");
        let keys = Keys {
            function: find(&["kernel", "function", "kernelname", "functionname"]),
            arch: find(&["arch"]),
            offset: find(&["offset"]),
            ptx_line: find(&["ptxline"]),
            profile: None,
        };
        if keys.function.is_some() && keys.offset.or(keys.ptx_line).is_some() {
            return Some(keys);
        }
        Some(Keys { profile: Some(find(&["address"]).zip(source)?), ..Keys::default() })
    }

    fn holds(self, column: usize) -> bool {
        let (address, source) = self.profile.unzip();
        [self.function, self.arch, self.offset, self.ptx_line, address, source]
            .contains(&Some(column))
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Text in memory, with rows of any length, cannot fail to be read.
    builder.from_reader(text.as_bytes()).into_records().flatten()
}

/// The first line that is a header: its index, its start and its delimiter.
fn find_header(text: &str) -> Option<(usize, usize, u8)> {
    let starts = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    });
    starts.enumerate().find_map(|(index, (start, line))| {
        let lower = line.to_ascii_lowercase();
        ["offset", "ptx", "address"].iter().find(|word| lower.contains(**word))?;
        let fits = |delimiter: &u8| {
            records(line, *delimiter).next().is_some_and(|names| Keys::of(&names).is_some())
        };
        Some((index, start, DELIMITERS.into_iter().find(fits)?))
    })
}

/// Whether text is Nsight Compute's source page, judged by its start.
pub fn is_profile(start: &str) -> bool {
    let header = start.contains("Address").then(|| find_header(start)).flatten();
    let names = header.and_then(|(_, at, delimiter)| records(&start[at..], delimiter).next());
    names.and_then(|names| Keys::of(&names)?.profile).is_some()
}

fn kernel_title(record: &StringRecord) -> Option<&str> {
    matches!(record.get(0)?, "Kernel Name" | "Function Name").then(|| record.get(1)).flatten()
}

/// The rows of a file before their cells are read.
struct Sheet {
    names: Vec<String>,
    keys: Keys,
    delimiter: u8,
    lines_before: usize,
    /// Each with the index of the title that it stands under.
    records: Vec<(usize, StringRecord)>,
    titles: Vec<String>,
}

impl Table {
    /// Reads a file whose header is found wherever it stands, or is given as `names`.
    pub fn read(file: &str, text: &str, names: &[String]) -> Result<Self> {
        let header = find_header(text);
        let sheet = match header {
            Some(header) => Sheet::with_header(text, header),
            None => Sheet::without_header(text, names),
        };
        let table = sheet.and_then(|sheet| sheet.read()).with_context(|| file.to_owned());
        let (columns, rows) = table?;
        Ok(Table { file: file.to_owned(), columns, rows, has_header: header.is_some() })
    }
}

impl Sheet {
    fn with_header(
        text: &str,
        (lines_before, start, delimiter): (usize, usize, u8),
    ) -> Result<Self> {
        let mut rest = records(&text[start..], delimiter);
        let header = rest.next().unwrap_or_default();
        let keys = Keys::of(&header).context("the header has an unclosed quote")?;
        let mut above = text[..start].lines().rev().flat_map(|line| records(line, delimiter));
        let title = above.find_map(|record| kernel_title(&record).map(str::to_owned));
        let names = header.iter().map(str::to_owned).collect();
        let titles = vec![title.unwrap_or_default()];
        let mut sheet = Sheet { names, keys, delimiter, lines_before, records: Vec::new(), titles };
        for record in rest {
            match kernel_title(&record).filter(|_| keys.profile.is_some()) {
                Some(title) => sheet.titles.push(title.to_owned()),
                None if record == header => {}
                None => sheet.add(record)?,
            }
        }
        Ok(sheet)
    }

    fn without_header(text: &str, names: &[String]) -> Result<Self> {
        ensure!(
            !names.is_empty(),
            "no header with a `kernel` or `function` column and a `ptx_line` or `offset` column; \
             without one, name the columns: --overlay-columns=-,kernel,ptx_line"
        );
        let keys = Keys::of(names.iter().map(String::as_str)).context(
            "--overlay-columns must name `kernel` or `function`, and `ptx_line` or `offset`",
        )?;
        let is_wide_enough = |delimiter: &u8| {
            records(text, *delimiter).take(100).any(|each| each.len() >= names.len())
        };
        let delimiter = DELIMITERS.into_iter().find(is_wide_enough);
        let delimiter =
            delimiter.with_context(|| format!("no row has the {} columns named", names.len()))?;
        let (names, titles) = (names.to_vec(), vec![String::new()]);
        let mut sheet =
            Sheet { names, keys, delimiter, lines_before: 0, records: Vec::new(), titles };
        let filled =
            records(text, delimiter).filter(|record| record.iter().any(|cell| !cell.is_empty()));
        sheet.records.extend(filled.map(|record| (0, record)));
        Ok(sheet)
    }

    fn line(&self, record: &StringRecord) -> u64 {
        self.lines_before as u64 + record.position().map_or(0, csv::Position::line)
    }

    fn add(&mut self, record: StringRecord) -> Result<()> {
        let filled = record.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).last();
        let Some((last, _)) = filled else { return Ok(()) };
        // A profile also has the program's output, and source lines that sum up their instructions.
        if self.keys.profile.is_some_and(|(address, _)| {
            record.get(address).and_then(|cell| position(cell, true)).is_none()
        }) {
            return Ok(());
        }
        ensure!(
            last < self.names.len(),
            "line {} has more cells than the header; a name with commas needs quotes",
            self.line(&record)
        );
        self.records.push((self.titles.len() - 1, record));
        Ok(())
    }

    fn cells(&self, column: Option<usize>) -> impl Iterator<Item = &str> {
        self.records
            .iter()
            .map(move |(_, record)| column.and_then(|column| record.get(column)).unwrap_or(""))
    }

    fn places(&self) -> Vec<Option<Place>> {
        if let Some((address, _)) = self.keys.profile {
            let addresses: Vec<_> =
                self.cells(Some(address)).map(|cell| position(cell, true).unwrap_or(0)).collect();
            let mut starts = vec![u64::MAX; self.titles.len()];
            let titled = || self.records.iter().map(|(title, _)| *title).zip(&addresses);
            titled().for_each(|(title, address)| starts[title] = starts[title].min(*address));
            return titled()
                .map(|(title, address)| Some(Place::Offset(address - starts[title])))
                .collect();
        }
        let is_hexadecimal = self.cells(self.keys.offset).any(is_bare_hexadecimal);
        let place = |(offset, line)| {
            (position(offset, is_hexadecimal).map(Place::Offset))
                .or_else(|| position(line, false).map(Place::PtxLine))
        };
        self.cells(self.keys.offset).zip(self.cells(self.keys.ptx_line)).map(place).collect()
    }

    /// The columns of numbers. Rows that have no place, such as a total or a footnote, are not read.
    fn numeric_columns(&self, places: &[Option<Place>]) -> Result<Vec<(usize, Vec<Cell>)>> {
        let mut found = Vec::new();
        for (column, name) in self.names.iter().enumerate() {
            if self.keys.holds(column) || matches!(name.as_str(), "" | "-" | "#" | "Line No") {
                continue;
            }
            let read = |(cell, place): (&str, &Option<Place>)| {
                place.map_or(Cell::Missing, |_| Cell::read(cell))
            };
            let cells: Vec<_> = self.cells(Some(column)).zip(places).map(read).collect();
            let numbers = cells.iter().filter(|cell| matches!(cell, Cell::Number(_))).count();
            let mut texts =
                cells.iter().zip(&self.records).filter(|(cell, _)| **cell == Cell::Text);
            match (texts.clone().count(), texts.next()) {
                (0, _) if numbers > 0 => found.push((column, cells)),
                (count, Some((_, (_, record))))
                    if count <= numbers && self.keys.profile.is_none() =>
                {
                    bail!(
                        "line {}: {:?} in column `{name}` is not a number",
                        self.line(record),
                        &record[column]
                    )
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// Which reading of `Cell::Number` the file means: 0 for a decimal point.
    fn decimal_mark(&self, columns: &[(usize, Vec<Cell>)]) -> Result<usize> {
        let numbers = || {
            let cells = columns.iter().flat_map(|(column, cells)| {
                cells.iter().zip(&self.records).map(move |each| (*column, each))
            });
            cells.filter_map(|(column, (cell, (_, record)))| match cell {
                Cell::Number(readings) => Some((*readings, record, column)),
                _ => None,
            })
        };
        let misfit = |mark: usize| numbers().find(|(readings, ..)| readings[mark].is_none());
        let doubtful = match (misfit(0), misfit(1)) {
            (None, Some(_)) => return Ok(0),
            (Some(_), None) => return Ok(1),
            // Semicolons are the habit of the places that write decimal commas.
            (None, None) if self.delimiter == b';' => {
                numbers().find(|([point, comma], ..)| point != comma)
            }
            (misfit, _) => misfit,
        };
        let Some((_, record, column)) = doubtful else { return Ok(0) };
        bail!(
            "line {}: cannot tell the decimal mark of {:?}; write numbers with a point and no grouping",
            self.line(record),
            &record[column]
        )
    }

    fn read(self) -> Result<(Vec<String>, Vec<Row>)> {
        let places = self.places();
        let columns = self.numeric_columns(&places)?;
        let mark = self.decimal_mark(&columns)?;
        let row = |(index, (title, record)): (usize, &(usize, StringRecord))| {
            let cell = |column: Option<usize>| record.get(column?);
            let value = |(_, cells): &(usize, Vec<Cell>)| match cells[index] {
                Cell::Number(readings) => readings[mark],
                _ => None,
            };
            Row {
                function: cell(self.keys.function).unwrap_or(&self.titles[*title]).to_owned(),
                arch: cell(self.keys.arch).and_then(|arch| arch.parse().ok()),
                place: places[index],
                code: cell(self.keys.profile.map(|(_, source)| source)).map(str::to_owned),
                values: columns.iter().map(value).collect(),
            }
        };
        let rows = self.records.iter().enumerate().map(row).collect();
        Ok((columns.iter().map(|(column, _)| self.names[*column].clone()).collect(), rows))
    }
}
