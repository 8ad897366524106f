//! Markdown that can be posted as it is: it fits in a comment, and text from a file stays text.

use std::fmt::Write;

use anyhow::Result;

use super::{Line, Role, brief_source, brief_statement, counted};
use crate::catalog::short_name;
use crate::text::printable;
use crate::workspace::analysis::Analysis;

/// GitHub takes 65,536 characters in a comment. The rest is left for the sender's own words.
pub(crate) const LONGEST_COMMENT: usize = 60_000;
pub(crate) const NAME_WIDTH: usize = 80;
/// Longer instructions and source lines are cut, so that one cannot use up the comment.
const LONGEST_CELL: usize = 160;
/// A longer instruction pushes the rest of its row aside.
const WIDEST_COLUMN: usize = 56;
/// The widest columns of SASS, PTX and source, for rows in their short form.
const WIDEST_SHORT_COLUMNS: [usize; 3] = [46, 18, 1];
/// One cell in this many may stick out of its column, so that the others need less padding.
const ROWS_FOR_AN_OUTLIER: usize = 25;
/// How many source lines are quoted under an excerpt.
const MOST_SOURCE_LINES: usize = 40;

/// Backticks that outnumber every run of them in the text.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A code span that no text can leave.
pub(crate) fn code(text: &str) -> String {
    let text = printable(text);
    if text.trim().is_empty() {
        return String::new();
    }
    let (fence, blank) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{blank}{text}{blank}{fence}")
}

/// Prose that may quote a file. A word that could be markup, a link or a mention becomes code, as
/// a backslash does not stop GitHub from linking `@name` or `#12`.
pub(crate) fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        let is_harmless =
            |each: char| each.is_alphanumeric() || "_,.:;()%/+-='?≥≤→…·".contains(each);
        let is_link = word.contains("://") || word.to_ascii_lowercase().contains("www.");
        let is_emoji = word.starts_with(':') || word.matches(':').count() > 1;
        // An underscore starts no emphasis between letters.
        let is_name = |part: &str| {
            part.starts_with(char::is_alphanumeric) && part.ends_with(char::is_alphanumeric)
        };
        let has_loose_underscore = word.contains('_') && !word.split('_').all(is_name);
        word.chars().all(is_harmless) && !is_link && !is_emoji && !has_loose_underscore
    };
    let mut words = Vec::new();
    for word in printable(text).split(' ').filter(|word| !word.is_empty()) {
        let (word, stop) = word.split_at(word.trim_end_matches([',', ':', ';']).len());
        words.push(if is_plain(word) { word.to_owned() } else { code(word) } + stop);
    }
    words.join(" ")
}

/// One row of a table. Each cell is Markdown from [`code`] or [`prose`].
pub(crate) fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut row = String::from("|");
    for cell in cells {
        // Some parsers take `\\|` for a backslash and the cell's end, so no backslash meets a bar.
        let cell = cell.as_ref().replace("\\|", "\\ |").replace('|', "\\|");
        row += &format!(" {cell} |");
    }
    row + "\n"
}

/// The head of a table. A title that starts with `>` is that of a column of numbers.
pub(crate) fn table_head(titles: &[&str]) -> String {
    let rules = titles.iter().map(|title| if title.starts_with('>') { "--:|" } else { "---|" });
    let rules: String = rules.collect();
    format!("{}|{rules}\n", row(titles.iter().map(|title| title.trim_start_matches('>'))))
}

/// A block that no line can leave.
fn fenced(lines: &str) -> String {
    let fence = fence(lines, 3);
    format!("{fence}text\n{lines}{fence}\n")
}

/// Markdown that is closed until it is clicked. The summary must not quote a file.
pub(crate) fn folded(summary: &str, markdown: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{}\n\n</details>\n", markdown.trim_end())
}

/// Text from a file, of any length, for a cell.
pub(crate) fn cut(text: &str) -> String {
    Line::of(Role::Plain, text).window(0, LONGEST_CELL).text().to_owned()
}

/// How much a row says.
#[derive(Clone, Copy)]
enum Form {
    Whole,
    /// PTX has no operands, and a file is named only where it changes.
    Short,
}

/// Some instructions of one function, to be sent to someone.
pub(crate) struct Excerpt<'a, 'w> {
    pub analysis: &'a Analysis<'w>,
    /// Indices into its SASS or, if it has none, into its PTX; in order.
    pub instructions: &'a [usize],
    /// The function's name, at most [`NAME_WIDTH`] wide.
    pub name: String,
    pub shows_ptx: bool,
    /// The most bytes that it may take. Rows past that are counted.
    pub room: usize,
}

impl<'a, 'w> Excerpt<'a, 'w> {
    pub(crate) fn new(analysis: &'a Analysis<'w>, instructions: &'a [usize]) -> Self {
        let name = short_name(&analysis.entry().name, NAME_WIDTH);
        Excerpt { analysis, instructions, name, shows_ptx: true, room: LONGEST_COMMENT }
    }

    /// A line that names the kernel, a block of rows, and a block of the source lines they name.
    pub(crate) fn markdown(&self) -> Result<String> {
        Ok(self.fitted()?.0)
    }

    /// The Markdown, and how many rows had no room even in their shortest form.
    pub(crate) fn fitted(&self) -> Result<(String, usize)> {
        let (mut heading, sources) = (self.heading()?, self.sources()?);
        let room = self.room.saturating_sub(heading.len() + sources.len() + 2 * LONGEST_CELL);
        let fits = |rows: &[String]| rows.iter().map(|row| row.len() + 1).sum::<usize>() <= room;
        let mut rows = in_columns(&self.cells(Form::Whole)?, [WIDEST_COLUMN; 3]);
        // The main loop of an attention kernel has 700 instructions, and all of them should arrive.
        if !fits(&rows) {
            let cells = self.cells(Form::Short)?;
            rows = in_columns(&cells, WIDEST_SHORT_COLUMNS);
            if !fits(&rows) {
                rows = in_columns(&cells, [0; 3]);
            }
            if self.shows_ptx && self.analysis.alignment()?.is_some() {
                heading += " · PTX without its operands, to fit";
            }
        }
        let (mut block, mut left_out) = (String::new(), 0);
        for (count, row) in rows.iter().enumerate() {
            if block.len() + row.len() > room {
                left_out = rows.len() - count;
                writeln!(block, "… {} left out", counted(left_out, "more row"))?;
                break;
            }
            writeln!(block, "{row}")?;
        }
        Ok((format!("{heading}\n\n{}{sources}", fenced(&block)), left_out))
    }

    fn heading(&self) -> Result<String> {
        let (entry, function) = (self.analysis.entry(), self.analysis.function()?);
        let mut parts = vec![format!("**{}**", code(&self.name))];
        parts.extend(entry.arch.map(|arch| arch.to_string()));
        if let (Some(&first), Some(&last)) = (self.instructions.first(), self.instructions.last()) {
            let [first, last] = [first, last].map(|index| &function.instructions[index]);
            parts.push(match first.offset.zip(last.offset) {
                Some((first, last)) => format!("{first:#x}..{last:#x}"),
                None => format!("lines {} to {}", function.line(first), function.line(last)),
            });
        }
        parts.push(counted(self.instructions.len(), "instruction"));
        if self.shows_ptx
            && let Some(alignment) = self.analysis.alignment()?
        {
            let is_newer = self.analysis.pair().ptx_is_newer;
            parts.push(prose(super::links::provenance(alignment, is_newer).text()));
            let mut links = self.instructions.iter().filter_map(|index| alignment.links[*index]);
            if links.any(|link| !link.sure) {
                parts.push("`?` marks PTX that is a guess".into());
            }
        }
        Ok(parts.join(" · "))
    }

    /// The offset, the instruction, its PTX where that changes, and its source line.
    fn cells(&self, form: Form) -> Result<Vec<[Line; 3]>> {
        let (function, inlining) = (self.analysis.function()?, self.analysis.inlining()?);
        let alignment = if self.shows_ptx { self.analysis.alignment()? } else { None };
        let (mut cells, mut previous_link, mut previous_file) = (Vec::new(), None, None);
        for &index in self.instructions {
            let instruction = &function.instructions[index];
            let place = match instruction.offset {
                Some(offset) => format!("{offset:04x}"),
                None => format!("{:>4}", function.line(instruction)),
            };
            let mut ptx = String::new();
            let link = alignment.and_then(|alignment| alignment.links[index]);
            if let Some((alignment, link)) = alignment.zip(link) {
                let (ptx_function, ptx_instruction) = alignment.resolve(link);
                let mark = match link.sure {
                    _ if alignment.disagrees(index) => '≠',
                    true => ' ',
                    false => '?',
                };
                ptx = match form {
                    _ if previous_link == Some(link) => format!("{mark} ⋮"),
                    Form::Whole => {
                        format!("{mark} {}", brief_statement(ptx_function, ptx_instruction))
                    }
                    Form::Short => format!("{mark} {}", ptx_function.str(ptx_instruction.mnemonic)),
                };
            }
            previous_link = link;
            let code = format!("{place}  {}", brief_statement(function, instruction));
            let mut source = String::new();
            if let Some(line) = inlining.line_of(index) {
                let is_same_file = previous_file.replace(&line.file) == Some(&line.file);
                source = match form {
                    Form::Short if is_same_file => format!(":{}", line.line),
                    _ => brief_source(line),
                };
            }
            cells.push([code, ptx, source].map(|cell| Line::of(Role::Plain, cut(&cell))));
        }
        Ok(cells)
    }

    /// The text of the lines that the rows name, as far as their files are at hand.
    fn sources(&self) -> Result<String> {
        let by_line = self.analysis.by_line(&[])?;
        let mut lines = by_line.ranked_among(self.instructions.iter().copied());
        lines.truncate(MOST_SOURCE_LINES);
        let mut sources: Vec<_> = lines.into_iter().filter_map(|line| line.source).collect();
        sources.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        let (mut texts, mut cells) = (self.analysis.source_lines(), Vec::new());
        for source in &sources {
            if let Some(text) = texts.text(source) {
                cells.push([&brief_source(source), text].map(|it| Line::of(Role::Plain, cut(it))));
            }
        }
        if cells.is_empty() {
            return Ok(String::new());
        }
        Ok(format!("\n{}", fenced(&(in_columns(&cells, [WIDEST_COLUMN; 2]).join("\n") + "\n"))))
    }
}

/// Rows of cells that line up, but for the longest few and any over `widest`. A column that is empty
/// throughout takes no room.
fn in_columns<const N: usize>(rows: &[[Line; N]], widest: [usize; N]) -> Vec<String> {
    let mut widths = [0; N];
    for (column, width) in widths.iter_mut().enumerate() {
        let mut all: Vec<_> = rows.iter().map(|row| row[column].width()).collect();
        all.retain(|&width| width > 0);
        all.sort_unstable();
        let usual = all.get(all.len().saturating_sub(1 + all.len() / ROWS_FOR_AN_OUTLIER));
        *width = usual.map_or(0, |&usual| usual.min(widest[column]).max(1));
    }
    let mut lines = Vec::new();
    for row in rows {
        let (mut line, mut end) = (Line::default(), 0);
        for (cell, width) in row.iter().zip(widths).filter(|(_, width)| *width > 0) {
            end += width + 2;
            line.append(cell);
            line.push_blanks(2);
            line.pad(end);
        }
        lines.push(line.text().trim_end().to_owned());
    }
    lines
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    /// The text that a reader sees, the part of it outside code, and the number of cells.
    fn read(markdown: &str) -> (String, String, usize) {
        let (mut seen, mut outside, mut cells) = (String::new(), String::new(), 0);
        for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Code(text) => seen += &text,
                Event::Text(text) => {
                    seen += &text;
                    outside += &text;
                }
                Event::Start(Tag::TableCell) => cells += 1,
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) | Event::End(_) => {}
                Event::Start(Tag::CodeBlock(_)) => {}
                markup => panic!("{markdown:?} has {markup:?}"),
            }
        }
        (seen, outside, cells)
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(2000))]

        #[test]
        fn any_text_stays_text(text in "[a`|\\\\<>*_@#$~:&;!()\\[\\] \n]{1,16}") {
            let visible = |text: &str| text.replace([' ', '\n'], "");
            for cell in [code(&text), prose(&text)] {
                let (seen, outside, cells) = read(&(table_head(&["", ""]) + &row([&*cell, "end"])));
                prop_assert_eq!(visible(&seen), visible(&text) + "end");
                prop_assert!(cells == 4 && !outside.contains(['@', '#']));
            }
            let lines = format!("{text}\n```\n");
            prop_assert_eq!(read(&fenced(&lines)).0, lines);
        }
    }
}
