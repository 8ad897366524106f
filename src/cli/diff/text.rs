//! The verdicts as a table, and then each function with its reasons and its rows.

use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;

use super::row::Row;
use super::wording::{self, ListedNames};
use super::{Args, hunks, reasons};
use crate::cancel::Cancel;
use crate::cli::json::Place;
use crate::cli::names::Names;
use crate::diff::{Change, Summary};
use crate::render::{Line, Role, Table, TableColumn, counted};

const NAME_WIDTH: usize = 72;
/// More rows than this explain less than the reasons above them do.
const FEW_ROWS: usize = 100;

pub(super) fn write(
    out: &mut impl Write,
    rows: &[Row],
    args: &Args,
    cancel: &Cancel,
) -> Result<()> {
    let painter = args.format.color.painter()?;
    for line in table(rows, &ListedNames::of(rows, args.format.naming.width(NAME_WIDTH))) {
        painter.write(out, &line)?;
    }
    let detailed: Vec<_> = rows.iter().filter(|row| args.details(row)).collect();
    let symbols = detailed.iter().flat_map(|row| row.entries()).flatten().map(|it| &*it.name);
    let names = Names::of(symbols, args.format.naming.title_width());
    for window in detailed.chunks(rayon::current_num_threads() * 4) {
        let render = |row: &&Row| {
            let mut lines = heading(row, &names);
            lines.extend(explanation(row, args.all));
            lines.extend(instructions(row, args, cancel)?);
            let mut text = Vec::new();
            for line in &lines {
                painter.write(&mut text, line)?;
            }
            Ok(text)
        };
        for text in window.par_iter().map(render).collect::<Vec<Result<_>>>() {
            out.write_all(&text?)?;
        }
    }
    Ok(())
}

fn table(rows: &[Row], names: &ListedNames) -> Vec<Line> {
    let listed: Vec<_> = rows.iter().filter(|row| row.is_listed()).collect();
    let table = Table::new([
        TableColumn::left("verdict", 11),
        TableColumn::fitting("arch", listed.iter().map(|row| row.architectures())),
        TableColumn::left("function", 0).after(2),
    ]);
    let mut lines = Vec::new();
    for row in listed {
        let verdict = row.compared.verdict;
        lines.push(table.row([
            Line::of(Role::of_verdict(verdict), verdict),
            Line::of(Role::Faint, row.architectures()),
            Line::of(Role::Title, names.of_row(row).join(" → ")),
        ]));
        let differences = Line::of(Role::Plain, row.compared.differences());
        for below in row.measured().into_iter().chain([differences]) {
            if !below.is_empty() {
                lines.push(table.row([
                    Line::default(),
                    Line::default(),
                    Line::blank(2).then(&below),
                ]));
            }
        }
    }
    lines.push(Line::of(Role::Plain, wording::totals(rows)));
    lines.extend(wording::caveats(rows).into_iter().map(|text| Line::of(Role::Faint, text)));
    lines
}

/// What stands above a function's reasons.
fn heading(row: &Row, names: &Names) -> Vec<Line> {
    let mut lines = vec![Line::default()];
    for (sign, entry) in ["---", "+++"].into_iter().zip(row.entries()) {
        let Some(entry) = entry else { continue };
        let Place { file, module, function, arch } = Place::of(entry);
        let module = module.map(|name| format!(" [{name}]")).unwrap_or_default();
        let arch = arch.map(|arch| format!(" {arch}")).unwrap_or_default();
        let place = Line::of(Role::Path, format!("{sign} {file}{module}{arch} "));
        lines.push(place.with(Role::Title, names.get(function)));
    }
    let mut verdict = Line::of(Role::of_verdict(row.compared.verdict), row.compared.verdict);
    verdict.join(&Line::of(Role::Plain, row.compared.differences()));
    lines.push(verdict);
    lines
}

fn explanation(row: &Row, shows_all: bool) -> Vec<Line> {
    let Some(explanation) = &row.explanation else { return Vec::new() };
    let mut lines = Vec::new();
    for reason in reasons::of(explanation, shows_all) {
        let role = if reason.is_worse { Role::Warning } else { Role::Faint };
        let mut line =
            Line::of(role, format!("{:<9}", reason.label)).with(Role::Plain, reason.text);
        if let Some(quote) = reason.quote {
            line.push(Role::Comment, &format!("  {quote}"));
        }
        lines.push(line);
    }
    lines
}

/// The rows that differ, if they are few or were asked for.
fn instructions(row: &Row, args: &Args, cancel: &Cancel) -> Result<Vec<Line>> {
    let wants_rows = args.rows || args.all;
    let left_out =
        |count: String| vec![Line::of(Role::Faint, format!("@@ {count}; --rows prints them @@"))];
    if row.compared.ids.contains(&None) {
        return Ok(Vec::new());
    }
    // So many instructions came or went, and lining up the rest would take time.
    let least_rows = row.compared.summary.as_ref().map_or(0, Summary::size) as usize;
    if !wants_rows && least_rows > FEW_ROWS {
        return Ok(left_out(format!("at least {} differ", counted(least_rows, "row"))));
    }
    let detail = row.builds.detail(row.compared.ids, cancel)?;
    let [Some(old), Some(new)] = &detail.functions else { return Ok(Vec::new()) };
    let least = if args.all { Change::Scheduling } else { detail.rows.notable };
    let differing = detail.rows.rows.iter().filter(|row| row.change >= least).count();
    if !wants_rows && differing > FEW_ROWS / 2 {
        return Ok(left_out(format!("{} differ", counted(differing, "row"))));
    }
    let coloured = args.format.color.painter()?.is_coloured();
    Ok(hunks::lines(
        [old, new],
        &detail.rows,
        hunks::Style { least, context: args.context, coloured },
    ))
}
