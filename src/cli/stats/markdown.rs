//! `stats --markdown`: a table of the functions, and a section for each.

use super::report::Report;
use super::text;
use crate::catalog::Entry;
use crate::cli::comment::Comment;
use crate::cli::names::Names;
use crate::cli::part::Part;
use crate::render::counted;
use crate::render::markdown::{LONGEST_COMMENT, code, prose, row, table_head};
use crate::workspace::analysis::Resource;

/// One function leaves room for the table and the verdict.
pub(super) const LONGEST_SECTION: usize = LONGEST_COMMENT / 2;
/// With more functions than this, a table comes first and their sections are closed.
const FEW: usize = 2;
const MOST_TABLE_ROWS: usize = 60;

/// What is said of one function.
pub(super) struct Section {
    markdown: String,
    table_row: Option<String>,
    /// Those with the most come first.
    findings: usize,
}

fn arch(entry: &Entry) -> String {
    entry.arch.map(|arch| arch.to_string()).unwrap_or_default()
}

impl Section {
    pub(super) fn new(entry: &Entry, part: Option<&Part>, names: &Names, body: &str) -> Self {
        let mut heading = vec![format!("**{}**", code(names.get(&entry.name))), arch(entry)];
        heading.extend(part.map(|part| prose(&part.title)));
        heading.retain(|word| !word.is_empty());
        let markdown = format!("{}\n\n{}\n", heading.join(" · "), body.trim_end());
        Section { markdown, table_row: None, findings: 0 }
    }

    pub(super) fn of_report(report: &Report, names: &Names, shows_all: bool) -> Self {
        let (mut list, rows) = (String::new(), text::rows(report, shows_all));
        for (count, text::Row { label, text, .. }) in rows.iter().enumerate() {
            if list.len() > LONGEST_SECTION {
                list += &format!("- and {}\n", counted(rows.len() - count, "more row"));
                break;
            }
            let indent = if label.starts_with(' ') { "  " } else { "" };
            list += &format!("{indent}- **{}** {}\n", label.trim(), prose(text));
        }
        Section {
            table_row: Some(table_row(report, names)),
            findings: report.findings.all.len(),
            ..Section::new(report.entry, report.part, names, &list)
        }
    }
}

fn table_row(report: &Report, names: &Names) -> String {
    let entry = report.entry;
    let mut cells = vec![code(names.get(&entry.name)), arch(entry)];
    cells.push(report.instructions.amount.to_string());
    for resource in Resource::ALL {
        cells.push(report.resource(resource).map(|it| it.amount.to_string()).unwrap_or_default());
    }
    cells.push(match &report.residency {
        Some(Ok(known)) if known.doubt().is_some() => format!("≤{}%", known.occupancy.percent),
        Some(Ok(known)) => format!("{}%", known.occupancy.percent),
        Some(Err(_)) => "?".into(),
        None => String::new(),
    });
    let mut findings = Vec::new();
    for &kind in &report.kinds {
        if let count @ 1.. = report.findings.count(kind) {
            findings.push(format!("{count} {}", kind.name()));
        }
    }
    if !report.findings.unchecked.is_empty() {
        findings.push(format!("{} not checked", counted(report.findings.unchecked.len(), "kind")));
    }
    cells.push(findings.join(", "));
    row(cells)
}

pub(super) fn add_to(comment: &mut Comment, mut sections: Vec<Section>) {
    sections.sort_by_key(|section| std::cmp::Reverse(section.findings));
    let rows: Vec<_> = sections.iter().filter_map(|it| it.table_row.as_deref()).collect();
    if rows.len() <= FEW {
        for section in &sections {
            comment.add_function(&section.markdown);
        }
        return;
    }
    let sizes = [">Instructions", ">Registers", ">Stack", ">Shared", ">Occupancy"];
    let mut table = table_head(&[&["Function", "Arch"][..], &sizes, &["Findings"]].concat());
    let mut shown = 0;
    while shown < rows.len().min(MOST_TABLE_ROWS) && table.len() < LONGEST_SECTION / 2 {
        table += rows[shown];
        shown += 1;
    }
    if shown < rows.len() {
        table += &format!("\nAnd {}.", counted(rows.len() - shown, "more function"));
    }
    comment.add(&table);
    comment.add_folded("Each function", sections.iter().map(|section| &*section.markdown));
}
