//! Hits as text: under headings for a person, or one to a line for a pipe.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use super::args::Output;
use crate::catalog::{Entry, short_name};
use crate::cli::names::{Naming, fitted};
use crate::isa::Language;
use crate::render::{Line, Mark, Painter, Role, highlight};
use crate::search::Context;
use crate::text::printable;
use crate::workspace::grep::{Counterpart, Hit, Hits, Request};

/// The room for a name that is repeated on every line.
const NAME_WIDTH: usize = 60;
/// How many matches are marked on one line, which may be a generated one of any length.
const MOST_MARKS: usize = 1000;
/// How many plain hits are gathered before they are written.
const HITS_A_WRITE: usize = 256;

/// What says where a hit is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prefix {
    /// Its line and offset, under headings for its file and function.
    Headings,
    /// Its file, line, function and offset.
    Whole,
    LineNumber,
    Nothing,
}

impl Prefix {
    pub(super) fn of(output: &Output, is_terminal: bool) -> Self {
        match output.no_filename {
            true if output.line_number => Prefix::LineNumber,
            true => Prefix::Nothing,
            false if output.heading || is_terminal && !output.no_heading => Prefix::Headings,
            false => Prefix::Whole,
        }
    }
}

pub(super) struct LinePrinter<'a> {
    pub request: &'a Request,
    pub painter: &'a Painter,
    pub prefix: Prefix,
    pub only_matching: bool,
    pub naming: &'a Naming,
    /// The file printed last, and whether that was inside a function.
    pub last: Option<(Arc<str>, bool)>,
}

fn with_arch(name: &str, entry: &Entry) -> Line {
    let mut line = Line::of(Role::Title, name);
    if let Some(arch) = entry.arch {
        line.push(Role::Accent, &format!(" {arch}"));
    }
    line
}

impl LinePrinter<'_> {
    /// A function's name, architecture and module.
    pub(super) fn title(&self, entry: &Entry) -> Line {
        let mut line = with_arch(&fitted(&entry.name, self.naming.title_width()), entry);
        if let Some(module) = &entry.module.name {
            line.push(Role::Faint, &format!(" [{module}]"));
        }
        line
    }

    /// What `-o` prints of a hit. Filters alone match all of it, and `-v` none of it.
    pub(super) fn matching_parts(&self, hits: &Hits, hit: &Hit) -> Option<Vec<String>> {
        if !self.only_matching {
            return None;
        }
        let Some(pattern) = &self.request.query.pattern else {
            return Some(vec![hits.text(hit).to_owned()]);
        };
        let mut parts = Vec::new();
        for text in [hits.text(hit), hits.note(hit)] {
            if !text.is_empty() && !self.request.query.invert {
                parts.extend(pattern.parts_of(text));
            }
        }
        Some(parts)
    }

    pub(super) fn print(&mut self, out: &mut impl Write, hits: &Hits) -> io::Result<()> {
        let (mut is_first, mut place) = (self.last.is_none(), Line::default());
        match (self.prefix, &hits.entry) {
            (Prefix::Headings, _) => is_first = self.headings(out, hits)?,
            (Prefix::Whole, Some(entry)) => {
                place = with_arch(&short_name(&entry.name, self.naming.width(NAME_WIDTH)), entry);
            }
            _ => {}
        }
        self.last = Some((hits.file.clone(), hits.entry.is_some()));
        let has_extras = self.request.counterparts || self.request.context != Context::default();
        let is_plain = !self.painter.is_coloured() && !has_extras;
        if is_plain && matches!(printable(hits.all_text()), Cow::Borrowed(_)) {
            match self.prefix {
                Prefix::Whole if !self.only_matching => {
                    return write_plain(out, hits, place.text());
                }
                Prefix::Nothing => return self.write_bare(out, hits),
                _ => {}
            }
        }
        for hit in &hits.lines {
            if hit.follows_gap && !is_first {
                self.painter.write(out, &Line::of(Role::Rule, "--"))?;
            }
            is_first = false;
            let prefix = self.prefix_of(hits, hit, &place);
            match self.matching_parts(hits, hit) {
                None => self.painter.write(out, &self.styled(prefix, hits, hit))?,
                Some(parts) => {
                    for part in parts {
                        self.painter.write(out, &prefix.clone().with(Role::Accent, part))?;
                    }
                }
            }
            for counterpart in hit.counterparts.iter().flat_map(|all| all.iter()) {
                self.painter.write(out, &counterpart_line(counterpart, hits))?;
            }
        }
        Ok(())
    }

    /// Printable hits with no prefix and no colour, at the speed that a million of them need.
    fn write_bare(&self, out: &mut impl Write, hits: &Hits) -> io::Result<()> {
        for hit in &hits.lines {
            match self.matching_parts(hits, hit) {
                Some(parts) => {
                    for part in parts {
                        writeln!(out, "{part}")?;
                    }
                }
                None if hits.note(hit).is_empty() => writeln!(out, "{}", hits.text(hit))?,
                None => writeln!(out, "{}  {}", hits.text(hit), hits.note(hit))?,
            }
        }
        Ok(())
    }

    /// Prints the headings that have changed; true if there were any.
    fn headings(&self, out: &mut impl Write, hits: &Hits) -> io::Result<bool> {
        let is_new_file = self.last.as_ref().is_none_or(|(file, _)| *file != hits.file);
        if is_new_file {
            if self.last.is_some() {
                writeln!(out)?;
            }
            self.painter.write(out, &Line::of(Role::Path, &hits.file))?;
        }
        match &hits.entry {
            Some(entry) => self.painter.write(out, &self.title(entry))?,
            None if !is_new_file && matches!(self.last, Some((_, true))) => {
                self.painter.write(out, &Line::of(Role::Faint, "outside any function"))?;
            }
            None => return Ok(is_new_file),
        }
        Ok(true)
    }

    fn prefix_of(&self, hits: &Hits, hit: &Hit, place: &Line) -> Line {
        let separator = if hit.is_match { ':' } else { '-' };
        let mut line = Line::default();
        match self.prefix {
            Prefix::Headings => {
                line.push(Role::Faint, &format!("{:>7}{separator} ", hit.line));
                if hits.entry.as_ref().is_some_and(|entry| entry.language == Language::Sass) {
                    let offset =
                        hit.offset.map(|offset| format!("{offset:04x}")).unwrap_or_default();
                    line.push(Role::Faint, &format!("{offset:>4}  "));
                }
            }
            Prefix::Whole => {
                line.push(Role::Path, &hits.file);
                line.push(Role::Faint, &format!("{separator}{}{separator}", hit.line));
                if hits.entry.is_some() {
                    line.append(place);
                    let offset =
                        hit.offset.map(|offset| format!(" +{offset:#x}")).unwrap_or_default();
                    line.push(Role::Faint, &format!("{offset}{separator} "));
                }
            }
            Prefix::LineNumber => line.push(Role::Faint, &format!("{}{separator}", hit.line)),
            Prefix::Nothing => {}
        }
        line
    }

    /// `line` has the prefix.
    fn styled(&self, mut line: Line, hits: &Hits, hit: &Hit) -> Line {
        let start = line.text().len();
        let inline = if self.request.inline_asm { Some(Language::Ptx) } else { None };
        match hits.entry.as_ref().map(|entry| entry.language).or(inline) {
            Some(language) if !self.request.raw => highlight(&mut line, language, hits.text(hit)),
            _ => line.push(Role::Plain, hits.text(hit)),
        }
        if !hits.note(hit).is_empty() {
            line.push(Role::Comment, &format!("  {}", hits.note(hit)));
        }
        if hit.is_match
            && let Some(pattern) = &self.request.query.pattern
        {
            let found: Vec<_> = pattern.find_all(&line.text()[start..]).take(MOST_MARKS).collect();
            for range in found {
                line.mark(start + range.start..start + range.end, Mark::Match);
            }
        }
        line
    }
}

/// What `styled` gives without headings or colour, at the speed that a million hits need.
fn write_plain(out: &mut impl Write, hits: &Hits, place: &str) -> io::Result<()> {
    let (file, place) = (format!("{}:", printable(&hits.file)), format!(":{place}"));
    let mut text =
        Vec::with_capacity(hits.lines.len().min(HITS_A_WRITE) * (file.len() + place.len() + 80));
    for some in hits.lines.chunks(HITS_A_WRITE) {
        text.clear();
        for hit in some {
            text.extend_from_slice(file.as_bytes());
            push_number::<10>(&mut text, hit.line);
            text.extend_from_slice(place.as_bytes());
            if let Some(offset) = hit.offset {
                text.extend_from_slice(b" +0x");
                push_number::<16>(&mut text, offset.into());
            }
            if hits.entry.is_some() {
                text.extend_from_slice(b": ");
            }
            text.extend_from_slice(hits.text(hit).as_bytes());
            if !hits.note(hit).is_empty() {
                text.extend_from_slice(b"  ");
                text.extend_from_slice(hits.note(hit).as_bytes());
            }
            text.push(b'\n');
        }
        out.write_all(&text)?;
    }
    Ok(())
}

fn push_number<const RADIX: u64>(out: &mut Vec<u8>, mut number: u64) {
    let (mut digits, mut start) = ([0; 20], 20);
    while number > 0 || start == 20 {
        start -= 1;
        digits[start] = b"0123456789abcdef"[(number % RADIX) as usize];
        number /= RADIX;
    }
    out.extend_from_slice(&digits[start..]);
}

fn counterpart_line(counterpart: &Counterpart, hits: &Hits) -> Line {
    let Counterpart { file, line: number, arch, offset, text, method, sure } = counterpart;
    let is_from_sass = hits.entry.as_ref().is_some_and(|entry| entry.language == Language::Sass);
    let (word, language) =
        if is_from_sass { ("from", Language::Ptx) } else { ("became", Language::Sass) };
    let mut line = Line::of(Role::Faint, format_args!("{word:>15} "));
    highlight(&mut line, language, text);
    let mut place = format!("  {file}:{number}");
    if !is_from_sass && let Some(arch) = arch {
        place += &format!(" {arch}");
    }
    if let Some(offset) = offset {
        place += &format!(" +{offset:#x}");
    }
    let doubt = if *sure { "" } else { ", not sure" };
    line.with(Role::Faint, format_args!("{place} ({}{doubt})", method.name()))
}
