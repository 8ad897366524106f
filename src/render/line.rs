//! One row of text, and the ways to cut, pad and wrap it.

use std::fmt::Display;
use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Mark, Role};
use crate::text::printable;

/// One row of role-tagged text. It never holds a character that a terminal would act on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Line {
    text: String,
    runs: Vec<Run>,
}

/// The text from the end of the run before, up to the byte `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    end: usize,
    role: Role,
    mark: Option<Mark>,
}

impl Line {
    pub(crate) fn of(role: Role, text: impl Display) -> Self {
        Line::default().with(role, text)
    }

    pub(crate) fn blank(width: usize) -> Self {
        Line::default().fit(width)
    }

    pub(crate) fn with(mut self, role: Role, text: impl Display) -> Self {
        self.push(role, &text.to_string());
        self
    }

    /// Adds text, made [`printable`]; that can change its length in bytes.
    pub(crate) fn push(&mut self, role: Role, text: &str) {
        self.text.push_str(&printable(text));
        self.close_run(role, None);
    }

    /// Gives a role and a mark to the text that has been added since the last run.
    fn close_run(&mut self, role: Role, mark: Option<Mark>) {
        let end = self.text.len();
        match self.runs.last_mut() {
            Some(last) if last.end == end => {}
            Some(last) if (last.role, last.mark) == (role, mark) => last.end = end,
            _ if end > 0 => self.runs.push(Run { end, role, mark }),
            _ => {}
        }
    }

    pub(crate) fn append(&mut self, other: &Line) {
        for (text, role, mark) in other.spans() {
            self.text.push_str(text);
            self.close_run(role, mark);
        }
    }

    pub(crate) fn then(mut self, other: &Line) -> Self {
        self.append(other);
        self
    }

    /// Adds `part` after a ` · `, unless either is empty.
    pub(crate) fn join(&mut self, part: &Line) {
        if !self.is_empty() && !part.is_empty() {
            self.push(Role::Faint, " · ");
        }
        self.append(part);
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// In terminal cells.
    pub(crate) fn width(&self) -> usize {
        if self.text.is_ascii() { self.text.len() } else { self.text.width() }
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = (&str, Role, Option<Mark>)> {
        self.runs.iter().scan(0, |start, run| {
            let text = &self.text[std::mem::replace(start, run.end)..run.end];
            Some((text, run.role, run.mark))
        })
    }

    /// Emphasises a byte range of [`Line::text`].
    pub(crate) fn mark(&mut self, range: Range<usize>, mark: Mark) {
        let [start, end] = [range.start, range.end].map(|at| self.text.floor_char_boundary(at));
        for at in [start, end] {
            let index = self.runs.partition_point(|run| run.end < at);
            if at > 0 && self.runs[index].end != at {
                self.runs.insert(index, Run { end: at, ..self.runs[index] });
            }
        }
        for run in &mut self.runs {
            if run.end > start && run.end <= end {
                run.mark = Some(mark);
            }
        }
    }

    /// The part in a byte range of [`Line::text`].
    pub(crate) fn slice(&self, range: Range<usize>) -> Line {
        let first = self.runs.partition_point(|run| run.end <= range.start);
        let (mut part, mut start) = (Line::default(), range.start);
        for run in &self.runs[first..] {
            let end = run.end.min(range.end);
            part.text.push_str(&self.text[start..end]);
            start = end;
            part.close_run(run.role, run.mark);
            if end == range.end {
                break;
            }
        }
        part
    }

    /// With `…` in place of a byte range of [`Line::text`].
    pub(crate) fn elide(&self, range: Range<usize>) -> Line {
        let rest = self.slice(range.end..self.text.len());
        self.slice(0..range.start).with(Role::Faint, '…').then(&rest)
    }

    /// The byte at which `columns` cells after the byte `from` are used up.
    fn byte_after(&self, from: usize, columns: usize) -> usize {
        let mut used = 0;
        for (byte, character) in self.text[from..].char_indices() {
            used += character.width().unwrap_or(0);
            if used > columns {
                return from + byte;
            }
        }
        self.text.len()
    }

    /// At most `width` cells, starting `skip` cells in, with `…` where the end is cut off.
    pub(crate) fn window(&self, skip: usize, width: usize) -> Line {
        let start = self.byte_after(0, skip);
        match self.byte_after(start, width) {
            end if end == self.text.len() || width == 0 => self.slice(start..end),
            _ => self.slice(start..self.byte_after(start, width - 1)).with(Role::Faint, '…'),
        }
    }

    /// The last `width` cells, with `…` where the start is cut off.
    pub(crate) fn tail(&self, width: usize) -> Line {
        match self.width().saturating_sub(width) {
            0 => self.clone(),
            over => self.elide(0..self.byte_after(0, over + 1)),
        }
    }

    pub(crate) fn push_blanks(&mut self, count: usize) {
        self.text.extend(std::iter::repeat_n(' ', count));
        self.close_run(Role::Plain, None);
    }

    /// Adds blanks up to `width` cells.
    pub(crate) fn pad(&mut self, width: usize) {
        self.push_blanks(width.saturating_sub(self.width()));
    }

    /// Cut or padded to exactly `width` cells.
    pub(crate) fn fit(&self, width: usize) -> Line {
        let mut line = self.window(0, width);
        line.pad(width);
        line
    }

    /// Exactly `width` cells, with `right` against the right edge. `self` gives way.
    pub(crate) fn spread(&self, right: &Line, width: usize) -> Line {
        let right = right.window(0, width);
        self.fit(width - right.width()).then(&right)
    }

    /// Wrapped, with all lines but the first indented.
    pub(crate) fn hang(&self, width: usize, indent: usize) -> Vec<Line> {
        let first = self.wrap(width).swap_remove(0);
        let rest = self.slice(first.text.len()..self.text.len()).wrap(width.saturating_sub(indent));
        let mut lines = vec![first];
        for line in rest {
            if !line.is_empty() {
                lines.push(Line::blank(indent).then(&line));
            }
        }
        lines
    }

    /// Broken into lines of at most `width` cells, at blanks where there are any, else at commas.
    pub(crate) fn wrap(&self, width: usize) -> Vec<Line> {
        let (mut lines, mut start) = (Vec::new(), 0);
        loop {
            let limit = self.byte_after(start, width.max(2));
            if limit == self.text.len() {
                lines.push(self.slice(start..limit));
                return lines;
            }
            let last = |character| self.text[start..limit].rfind(character);
            let end = last(' ').or_else(|| last(',')).map_or(limit, |at| start + at + 1);
            lines.push(self.slice(start..end));
            start = end;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_list_without_blanks_wraps_between_its_items() {
        let lines = Line::of(Role::Plain, "{%r10,%r11,%r12}").wrap(13);
        assert_eq!(lines.iter().map(Line::text).collect::<Vec<_>>(), ["{%r10,%r11,", "%r12}"]);
    }

    #[test]
    fn a_mark_splits_runs_and_keeps_their_roles() {
        let mut line = Line::of(Role::Opcode, "MOV ").with(Role::Register, "R12");
        line.mark(2..5, Mark::Match);
        let expected = [
            ("MO", Role::Opcode, None),
            ("V ", Role::Opcode, Some(Mark::Match)),
            ("R", Role::Register, Some(Mark::Match)),
            ("12", Role::Register, None),
        ];
        assert_eq!(line.spans().collect::<Vec<_>>(), expected);
        assert_eq!(line.window(1, 4).text(), "OV …");
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(256))]

        #[test]
        fn any_text_is_harmless_and_fits(
            text in "[a-c \\x00-\\x1f\u{9b}\u{202e}é漢]{0,40}",
            width in 0..30_usize,
            at in 0..60_usize,
        ) {
            let mut line = Line::of(Role::Plain, &text);

            prop_assert!(!line.text().chars().any(char::is_control));
            line.mark(at..at + width, Mark::Match);
            prop_assert_eq!(line.fit(width).width(), width);
            let wrapped: String = line.wrap(width).iter().map(Line::text).collect();
            prop_assert_eq!(wrapped, line.text());
        }
    }
}
