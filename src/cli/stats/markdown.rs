//! `stats --markdown`: the gates' verdict, a table of the functions, and a section for each.

use super::report::Report;
use super::text;
use crate::catalog::Entry;
use crate::cli::comment::Comment;
use crate::cli::names::Names;
use crate::cli::objection::Objection;
use crate::cli::part::Part;
use crate::render::counted;
use crate::render::markdown::{LONGEST_COMMENT, code, prose, row, table_head};
use crate::workspace::analysis::Resource;

/// One function leaves room for the table and the verdict.
pub(super) const LONGEST_SECTION: usize = LONGEST_COMMENT / 2;
/// With more functions than this, a table comes first and their sections are closed.
const FEW: usize = 2;
const MOST_TABLE_ROWS: usize = 60;
const MOST_OBJECTIONS: usize = 20;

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

fn verdict(objections: &[(&Entry, Objection)], is_complete: bool, names: &Names) -> String {
    let mut objections = Vec::from_iter(objections);
    objections.sort_by_key(|(_, objection)| !objection.is_broken);
    let mut text = String::from(match objections.first() {
        Some((_, first)) if first.is_broken => "**A gate is broken.**\n\n",
        None if is_complete => "**Every gate holds.**\n\n",
        _ => "**Not every gate could be checked.**\n\n",
    });
    for (entry, objection) in objections.iter().take(MOST_OBJECTIONS) {
        let name = code(names.get(&entry.name));
        text += &format!("- {name} {} {}\n", arch(entry), prose(&objection.message));
    }
    if objections.len() > MOST_OBJECTIONS {
        text += &format!("- and {} more\n", objections.len() - MOST_OBJECTIONS);
    }
    text
}

/// `objections` is `None` without a gate. `is_complete` says that every input could be read.
pub(super) fn comment(
    mut sections: Vec<Section>,
    objections: Option<&[(&Entry, Objection)]>,
    is_complete: bool,
    names: &Names,
) -> Comment {
    let mut comment = Comment::default();
    if let Some(objections) = objections {
        comment.add(&verdict(objections, is_complete, names));
    }
    if !is_complete {
        comment.add("Some of the input could not be read; standard error says which.");
    }
    sections.sort_by_key(|section| std::cmp::Reverse(section.findings));
    let rows: Vec<_> = sections.iter().filter_map(|it| it.table_row.as_deref()).collect();
    if rows.len() <= FEW {
        for section in &sections {
            comment.add_function(&section.markdown);
        }
        return comment;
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
    comment
}
