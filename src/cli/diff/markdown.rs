//! `diff --markdown`: a comment that can be posted as it is.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reasons;
use super::row::Row;
use super::wording::{self, ListedNames};
use crate::catalog::{display_name, short_name, template_name};
use crate::cli::comment::Comment;
use crate::diff::{Figure, Note, Summary, Verdict, symbol_identity};
use crate::isa::Language;
use crate::render::counted;
use crate::render::markdown::{self, LONGEST_COMMENT, code, folded, prose, table_head};

const TITLES: [&str; 10] = [
    "Verdict",
    "Function",
    "Arch",
    ">Instructions",
    ">Registers",
    ">Stack",
    ">Spills",
    ">Shared",
    ">Occupancy",
    "Notes",
];
/// The two tables leave room for the reasons.
const LONGEST_TABLE: usize = LONGEST_COMMENT / 4;
/// A kernel's row has this many sets of figures at most, those of its worst architectures.
const MOST_SETS: usize = 4;
/// More kernels than this that are no worse are folded away.
const FEW_KERNELS: usize = 5;
const FEW_NAMES: usize = 3;
const MOST_NOTES: usize = 4;

/// One function in all of its architectures, the worst first.
struct Kernel<'a> {
    rows: Vec<&'a Row<'a>>,
}

impl<'a> Kernel<'a> {
    /// `rows` have the worst first, and so has the result.
    fn all_in(rows: &'a [Row<'a>]) -> Vec<Self> {
        let (mut kernels, mut places) = (Vec::new(), FxHashMap::default());
        for row in rows.iter().filter(|row| row.is_listed()) {
            // Each launch of a kernel has figures of its own.
            let launch = row.entry().launch().map(|launch| launch.number);
            let key = (symbol_identity(&row.entry().name), launch);
            let place = *places.entry(key).or_insert(kernels.len());
            if place == kernels.len() {
                kernels.push(Kernel { rows: Vec::new() });
            }
            kernels[place].rows.push(row);
        }
        for Kernel { rows } in &mut kernels {
            if rows[0].compared.verdict != Verdict::Identical {
                rows.retain(|row| row.compared.verdict != Verdict::Identical);
            }
        }
        kernels
    }

    fn worst(&self) -> &'a Row<'a> {
        self.rows[0]
    }

    /// Whether it does the same work as before, at no greater cost.
    fn is_at_most(&self, verdict: Verdict) -> bool {
        let is_mild = |row: &&Row| row.compared.verdict <= verdict && row.measured().is_none();
        self.rows.iter().all(is_mild) && !self.worst().is_worse()
    }

    /// PTX has none of the figures, so beside SASS it is only noted.
    fn is_aside(&self, row: &Row) -> bool {
        let is_sass = |row: &Row| row.entry().language == Language::Sass;
        !is_sass(row) && self.rows.iter().any(|other| is_sass(other))
    }

    /// The cells of its row from `Arch` on. Architectures with equal figures share a line.
    fn cells(&self) -> Vec<String> {
        let mut sets = Vec::<(Vec<String>, [String; 6])>::new();
        for row in self.rows.iter().filter(|row| !self.is_aside(row)) {
            let (arch, figures) = (row.architectures(), figures(row));
            match sets.iter_mut().find(|(_, known)| *known == figures) {
                Some((archs, _)) if archs.contains(&arch) => {}
                Some((archs, _)) => archs.push(arch),
                None => sets.push((vec![arch], figures)),
            }
        }
        let left_out: usize = sets.iter().skip(MOST_SETS).map(|(archs, _)| archs.len()).sum();
        sets.truncate(MOST_SETS);
        let mut archs: Vec<_> = sets.iter().map(|(archs, _)| archs.join(", ")).collect();
        if left_out > 0 {
            archs.push(format!("{left_out} more"));
        }
        let mut cells = vec![archs.join("<br>")];
        for column in 0..6 {
            let mut lines: Vec<_> = sets.iter().map(|(_, figures)| &*figures[column]).collect();
            if lines.iter().all(|line| *line == lines[0]) {
                lines.truncate(1);
            }
            cells.push(lines.join("<br>"));
        }
        let mut notes = notes(self.worst());
        for row in self.rows.iter().filter(|row| self.is_aside(row)) {
            notes.push(format!("{} {}", row.architectures(), row.compared.verdict));
        }
        cells.push(notes.join("<br>"));
        cells
    }

    fn verdicts(&self) -> String {
        let mut verdicts = Vec::new();
        for row in self.rows.iter().filter(|row| !self.is_aside(row)) {
            if !verdicts.contains(&row.compared.verdict.name()) {
                verdicts.push(row.compared.verdict.name());
            }
        }
        verdicts.join(", ")
    }
}

/// The cells of figures. One that got worse is bold.
fn figures(row: &Row) -> [String; 6] {
    let Some(summary) = &row.compared.summary else { return Default::default() };
    if row.compared.verdict == Verdict::Unknown {
        return Default::default();
    }
    let strong = |text: String, is_worse: bool| if is_worse { format!("**{text}**") } else { text };
    let cell = |figure: Figure| strong(figure.to_string(), figure.change() > Some(0));
    let Summary { instructions, registers, stack, spills, shared, occupancy, .. } = summary;
    [
        instructions.to_string(),
        cell(*registers),
        cell(*stack),
        cell(*spills),
        shared.to_string(),
        strong(occupancy.to_string(), occupancy.has_fallen()),
    ]
}

fn notes(row: &Row) -> Vec<String> {
    let mut notes = Vec::from_iter(row.measured().map(|line| line.text().to_owned()));
    if let Some(explanation) = &row.explanation {
        notes.extend(explanation.findings.iter().map(reasons::finding));
        if let Some(change) = explanation.loops.first()
            && let Some(slowdown) = change.slowdown()
        {
            let growth = 100.0 * (slowdown - 1.0);
            notes.push(format!("loop {}: +{growth:.0}% a trip", reasons::loop_place(change)));
        }
    }
    notes.truncate(MOST_NOTES);
    notes.extend(row.compared.particular_notes().take(MOST_NOTES).map(Note::to_string));
    if notes.is_empty() && !row.compared.ids.contains(&None) {
        notes.extend(row.compared.summary.iter().map(Summary::mix));
    }
    notes.iter().map(|note| prose(&markdown::cut(note))).collect()
}

fn title(row: &Row, names: &ListedNames) -> String {
    match &names.of_row(row)[..] {
        // Two long names of one template say no more than one does.
        [old, new] if new.contains('…') && old.split('<').next() == new.split('<').next() => {
            format!("{} (renamed)", code(new))
        }
        both => both.iter().map(|name| code(name)).collect::<Vec<_>>().join(" → "),
    }
}

/// Instances of one template whose rows would be equal share one.
fn table(kernels: &[&Kernel], names: &ListedNames) -> String {
    let (mut rows, mut places) =
        (Vec::<(&Kernel, Vec<String>, usize)>::new(), FxHashMap::default());
    for &kernel in kernels {
        let template = template_name(&display_name(&kernel.worst().entry().name)).to_owned();
        let cells = kernel.cells();
        let place =
            *places.entry((template, kernel.verdicts(), cells.clone())).or_insert(rows.len());
        match rows.get_mut(place) {
            Some((.., others)) => *others += 1,
            None => rows.push((kernel, cells, 0)),
        }
    }
    let (mut text, mut left_out) = (table_head(&TITLES), 0);
    for (kernel, cells, others) in rows {
        if text.len() > LONGEST_TABLE {
            left_out += 1 + others;
            continue;
        }
        let mut name = title(kernel.worst(), names);
        if others > 0 {
            name += &format!(" and {}", counted(others, "more instance"));
        }
        text += &markdown::row([kernel.verdicts(), name].into_iter().chain(cells));
    }
    if left_out > 0 {
        text += &format!("\nThere is no room for {}.\n", counted(left_out, "more kernel"));
    }
    text
}

/// One line for kernels that need no row. It names each template once.
fn in_passing(lead: &str, kernels: &[&Kernel], names: &ListedNames) -> String {
    let (mut seen, mut shown) = (FxHashSet::default(), Vec::new());
    for kernel in kernels {
        let name = display_name(&kernel.worst().entry().name);
        if shown.len() < FEW_NAMES && seen.insert(short_name(template_name(&name), usize::MAX)) {
            shown.push(title(kernel.worst(), names));
        }
    }
    if kernels.len() > shown.len() {
        shown.push(format!("and {} more", kernels.len() - shown.len()));
    }
    format!("{lead}: {}.", shown.join(", "))
}

fn why(row: &Row, names: &ListedNames) -> Option<String> {
    let reasons = reasons::of(row.explanation.as_ref()?, false);
    if reasons.is_empty() {
        return None;
    }
    let mut text = format!("**{}** · {}\n\n", title(row, names), row.architectures());
    for reason in reasons {
        let quote = reason.quote.map(|quote| format!(" {}", code(&quote))).unwrap_or_default();
        let words = prose(&reason.text.replace(" (--all)", ""));
        text += &format!("- **{}** {words}{quote}\n", reason.label);
    }
    Some(text)
}

/// `rows` have the worst first. `comment` may hold the verdict of the gates.
pub(super) fn add_to(comment: &mut Comment, rows: &[Row], names: &ListedNames) {
    let kernels = Kernel::all_in(rows);
    let (mut worse, mut others, mut rescheduled, mut renamed) = Default::default();
    for kernel in &kernels {
        let group: &mut Vec<&Kernel> = if kernel.is_at_most(Verdict::Identical) {
            &mut renamed
        } else if kernel.is_at_most(Verdict::Reordered) {
            &mut rescheduled
        } else if kernel.worst().is_worse() || kernel.worst().compared.verdict == Verdict::Unknown {
            &mut worse
        } else {
            &mut others
        };
        group.push(kernel);
    }
    comment.add(&format!("**{}**", wording::totals(rows)));
    let reasons: Vec<_> =
        worse.iter().chain(&others).filter_map(|kernel| why(kernel.worst(), names)).collect();
    if others.len() <= FEW_KERNELS {
        worse.append(&mut others);
    }
    if !worse.is_empty() {
        comment.add(&table(&worse, names));
    }
    if !others.is_empty() {
        let summary = format!("{} that did not get worse", counted(others.len(), "kernel"));
        comment.add(&folded(&summary, &table(&others, names)));
    }
    if !rescheduled.is_empty() {
        comment.add(&in_passing(
            "The same work in other registers or another order",
            &rescheduled,
            names,
        ));
    }
    if !renamed.is_empty() {
        comment.add(&in_passing(
            "The same code under another name or architecture",
            &renamed,
            names,
        ));
    }
    let caveats = wording::caveats(rows);
    if !caveats.is_empty() {
        comment.add(&format!("<sub>{}</sub>", caveats.join(" ")));
    }
    comment.add_folded("Findings, loops and source lines", reasons.iter().map(String::as_str));
}
