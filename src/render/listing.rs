//! The rows that a pane shows of one or more functions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Line, Role, counted, highlight};
use crate::catalog::short_name;
use crate::isa::{Function, Instruction, Language, RowKind};
use crate::text::{Span, printable, push_collapsed};

/// An instruction of one of a listing's functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct InstructionRef {
    pub function: u32,
    pub instruction: u32,
}

impl InstructionRef {
    /// An instruction of the first function, which in SASS is the only one.
    pub(crate) fn main(instruction: usize) -> Self {
        InstructionRef { function: 0, instruction: instruction as u32 }
    }

    /// Another instruction of the same function.
    pub(crate) fn sibling(self, instruction: usize) -> Self {
        InstructionRef { instruction: instruction as u32, ..self }
    }

    pub(crate) fn index(self) -> usize {
        self.instruction as usize
    }
}

/// One line of a pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    /// One of `Function::rows`.
    Row { function: u32, row: u32 },
    /// The name of a callee, above its rows.
    Heading(u32),
    /// Stands for this many instructions, described by the text.
    Fold(usize, &'static str),
    /// Faces a row that only the other side of a diff has.
    Gap,
    /// An instruction again, to face the SASS after its first: `nth` counts that from 0.
    Repeat { at: InstructionRef, nth: u32 },
    /// Stands for all the rows of a region of the first function.
    Region(usize),
}

/// Rows are cut at this many bytes, far beyond any real statement.
const LONGEST_ROW: usize = 1 << 14;
/// A function's name up to this long stays in the names of its parameters.
const LONGEST_KEPT_NAME: usize = 12;

/// The items that a pane shows, from the top. Methods take an item by its `index`.
#[derive(Debug)]
pub(crate) struct Listing {
    pub functions: Vec<Arc<Function>>,
    items: Vec<Item>,
    /// What every item shows, a line each.
    text: Arc<String>,
    /// Where each item's line is in `text`.
    lines: Vec<Range<usize>>,
    /// For each function's rows: the item that shows it or, if it is hidden, the next one.
    item_of_row: Vec<Vec<u32>>,
    number_width: usize,
    /// The length that nine rows in ten keep to.
    usual_width: usize,
}

/// `text` as a row shows it: on one line, with single blanks.
pub(crate) fn shown(text: &str) -> String {
    let mut collapsed = Vec::new();
    push_collapsed(&mut collapsed, &text.as_bytes()[..text.floor_char_boundary(LONGEST_ROW)]);
    printable(&String::from_utf8_lossy(&collapsed)).into_owned()
}

/// Where a part of an instruction is in its [`shown`] text.
pub(crate) fn shown_range(
    function: &Function,
    instruction: &Instruction,
    part: Span,
) -> Range<usize> {
    let length = |span: Span| shown(function.text.get(span.range()).unwrap_or("")).len();
    let end = length(instruction.span.through(part));
    end.saturating_sub(length(part))..end
}

/// Whether a label is worth a row. Compilers leave many that only debug information refers to,
/// and nvdisasm starts a function with its own name.
fn is_useful_label(function: &Function, label: &str, is_target: bool) -> bool {
    let is_for_debuggers = label.starts_with("$L__tmp") || label.starts_with("$L__func_");
    let is_generated = label.starts_with(['$', '.']);
    if is_generated { is_target && !is_for_debuggers } else { label != &*function.name }
}

/// What to show of a function: all of it, or its code and comments.
fn items_of(function: &Function, number: u32, unfolded: bool) -> Vec<Item> {
    let padding = function.padding_start();
    let mut is_target = vec![false; function.instructions.len() + 1];
    for instruction in &function.instructions[..padding] {
        for target in function.local_targets(instruction) {
            is_target[target] = true;
        }
    }
    let (mut items, mut next) = (Vec::with_capacity(function.rows.len()), 0);
    let mut directive_line = None;
    for (row, index) in function.rows.iter().zip(0..) {
        let is_shown = match row.kind {
            RowKind::Instruction(instruction) => {
                next = instruction as usize + 1;
                if next == padding + 1 && !unfolded {
                    let count = function.instructions.len() - padding;
                    items.push(Item::Fold(count, "of padding"));
                }
                next <= padding
            }
            RowKind::Label => is_useful_label(function, function.str(row.span), is_target[next]),
            RowKind::Directive => {
                directive_line = Some(row.line);
                false
            }
            // Triton ends every `.loc` with a comment that says the same again.
            RowKind::Comment => directive_line != Some(row.line),
            RowKind::Unreadable => true,
        };
        if is_shown || unfolded {
            items.push(Item::Row { function: number, row: index });
        }
    }
    items
}

impl Listing {
    /// A function and its callees, one after another.
    pub(crate) fn new(functions: Vec<Arc<Function>>, unfolded: bool) -> Self {
        let mut items = Vec::new();
        for (function, number) in functions.iter().zip(0..) {
            if number > 0 {
                items.push(Item::Heading(number));
            }
            items.extend(items_of(function, number, unfolded));
        }
        Listing::of_items(functions, items)
    }

    /// `items` must keep the order of the functions and of their rows.
    pub(crate) fn of_items(functions: Vec<Arc<Function>>, mut items: Vec<Item>) -> Self {
        if items.is_empty() {
            items.push(Item::Fold(0, "in this function"));
        }
        let mut item_of_row = vec![Vec::new(); functions.len()];
        let mut after_last = vec![0; functions.len()];
        let (mut text, mut lines) = (String::new(), Vec::with_capacity(items.len()));
        for (item, index) in items.iter().zip(0..) {
            let start = text.len();
            match *item {
                Item::Row { function, row } => {
                    let (function, row) = (function as usize, row as usize);
                    item_of_row[function].resize(row, after_last[function]);
                    item_of_row[function].push(index);
                    after_last[function] = index + 1;
                    push_row(&mut text, &functions[function], row);
                }
                Item::Heading(function) => {
                    after_last[function as usize] = index;
                    text.push_str(&shown(&short_name(&functions[function as usize].name, 90)));
                }
                _ => {}
            }
            lines.push(start..text.len());
        }
        for ((item_of_row, function), after_last) in
            item_of_row.iter_mut().zip(&functions).zip(after_last)
        {
            item_of_row.resize(function.rows.len(), after_last.min(items.len() as u32 - 1));
        }
        let last_numbers = functions.iter().filter_map(|function| {
            Some(number(function, function.instructions.last()?.row as usize).len())
        });
        let number_width = last_numbers.max().unwrap_or(0);
        let mut widths: Vec<_> = lines.iter().map(Range::len).collect();
        let usual_width = *widths.select_nth_unstable(lines.len() * 9 / 10).1;
        let text = Arc::new(text);
        Listing { functions, items, text, lines, item_of_row, number_width, usual_width }
    }

    /// The same rows, with some folded away and some repeated. `region_of` names the folded region
    /// that hides an item, and `rows_of` says how many rows one takes. Also gives each item's new index.
    pub(crate) fn reshaped(
        &self,
        region_of: impl Fn(usize) -> Option<usize>,
        rows_of: impl Fn(usize) -> usize,
    ) -> (Listing, Vec<u32>) {
        let count = self.items.len();
        let (mut items, mut lines) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut moved_to, mut folds) = (Vec::with_capacity(count), BTreeMap::new());
        for (index, item) in self.items.iter().enumerate() {
            // A region's rows need not be together. It stands where the first of them did.
            if let Some(region) = region_of(index) {
                let fold = *folds.entry(region).or_insert(items.len());
                if fold == items.len() {
                    items.push(Item::Region(region));
                    lines.push(0..0);
                }
                moved_to.push(fold as u32);
                continue;
            }
            moved_to.push(items.len() as u32);
            items.push(*item);
            lines.push(self.lines[index].clone());
            if let rows @ 2.. = rows_of(index)
                && let Some(at) = self.instruction(index)
            {
                items.extend((1..rows as u32).map(|nth| Item::Repeat { at, nth }));
                lines.resize(items.len(), self.lines[index].clone());
            }
        }
        let mut item_of_row = self.item_of_row.clone();
        for index in item_of_row.iter_mut().flatten() {
            *index = moved_to[(*index as usize).min(count - 1)];
        }
        let (functions, text) = (self.functions.clone(), self.text.clone());
        (Listing { functions, items, text, lines, item_of_row, ..*self }, moved_to)
    }

    pub(crate) fn usual_width(&self) -> usize {
        self.usual_width
    }

    /// The first function; the rest are its callees.
    pub(crate) fn main(&self) -> &Function {
        &self.functions[0]
    }

    pub(crate) fn language(&self) -> Language {
        self.main().language
    }

    /// There is always at least one.
    pub(crate) fn items(&self) -> &[Item] {
        &self.items
    }

    pub(crate) fn text(&self, index: usize) -> &str {
        &self.text[self.lines[index].clone()]
    }

    /// The function and the index of the row that an item shows.
    pub(crate) fn row(&self, index: usize) -> Option<(&Function, usize)> {
        match self.items[index] {
            Item::Row { function, row } => Some((&self.functions[function as usize], row as usize)),
            _ => None,
        }
    }

    pub(crate) fn instruction(&self, index: usize) -> Option<InstructionRef> {
        let Item::Row { function, row } = self.items[index] else { return None };
        match self.functions[function as usize].rows[row as usize].kind {
            RowKind::Instruction(instruction) => Some(InstructionRef { function, instruction }),
            _ => None,
        }
    }

    /// The instruction that an item shows or repeats, and which of its rows that is.
    pub(crate) fn repeated(&self, index: usize) -> Option<(InstructionRef, usize)> {
        match self.items[index] {
            Item::Repeat { at, nth } => Some((at, nth as usize)),
            _ => Some((self.instruction(index)?, 0)),
        }
    }

    /// The instruction of an item, else the next one, else the last.
    pub(crate) fn instruction_near(&self, index: usize) -> Option<InstructionRef> {
        let mut nearest = (index..self.items.len()).chain((0..index).rev());
        Some(nearest.find_map(|each| self.repeated(each))?.0)
    }

    pub(crate) fn get(&self, at: InstructionRef) -> (&Function, &Instruction) {
        let function = &*self.functions[at.function as usize];
        (function, &function.instructions[at.index()])
    }

    pub(crate) fn index_of_row(&self, function: u32, row: usize) -> usize {
        let index =
            self.item_of_row.get(function as usize).and_then(|item_of_row| item_of_row.get(row));
        index.map_or(0, |&index| index as usize)
    }

    pub(crate) fn index_of(&self, at: InstructionRef) -> usize {
        self.index_of_row(at.function, self.get(at).1.row as usize)
    }

    /// Where a part of an instruction is in the text of its item.
    pub(crate) fn range_of(&self, at: InstructionRef, part: Span) -> Range<usize> {
        let (function, instruction) = self.get(at);
        shown_range(function, instruction, part)
    }

    /// What people call an instruction's place: `00a0`, or `line 12`.
    pub(crate) fn address(&self, at: InstructionRef) -> String {
        let (function, instruction) = self.get(at);
        match instruction.offset {
            Some(offset) => format!("{offset:04x}"),
            None => format!("line {}", function.line(instruction)),
        }
    }

    /// The offset or line of an item, all of one width.
    pub(crate) fn number(&self, index: usize) -> String {
        let text = self.row(index).map(|(function, row)| number(function, row));
        format!("{:>1$}", text.unwrap_or_default(), self.number_width)
    }

    /// Cuts the function's name out of a PTX parameter's, where it can hide the part that matters.
    pub(crate) fn abridge(&self, index: usize, code: Line) -> Line {
        let name = self.row(index).map_or("", |(function, _)| &function.name);
        if name.len() > LONGEST_KEPT_NAME
            && let Some(end) = code.text().find("_param_")
            && code.text()[..end].ends_with(name)
        {
            return code.elide(end - name.len()..end);
        }
        code
    }

    /// An item's text, highlighted.
    pub(crate) fn code(&self, index: usize) -> Line {
        let text = self.text(index);
        let Some((function, row)) = self.row(index) else {
            return match self.items[index] {
                Item::Fold(count, what) => {
                    Line::of(Role::Faint, format!("⋯ {} {what}", counted(count, "instruction")))
                }
                _ => Line::of(Role::Title, text),
            };
        };
        match function.rows[row].kind {
            RowKind::Instruction(instruction) => {
                let at = self.instruction(index).unwrap_or_default();
                let span = function.instructions[instruction as usize].span;
                let end = text.floor_char_boundary(self.range_of(at, span).end);
                let mut line = Line::default();
                highlight(&mut line, function.language, &text[..end]);
                line.with(Role::Comment, &text[end..])
            }
            RowKind::Label => Line::of(Role::Label, text),
            RowKind::Comment => Line::of(Role::Comment, text),
            RowKind::Directive => Line::of(Role::Directive, text),
            RowKind::Unreadable => Line::of(Role::Error, text),
        }
    }
}

fn push_row(text: &mut String, function: &Function, row: usize) {
    let row = function.rows[row];
    match row.kind {
        RowKind::Instruction(index) => {
            let instruction = &function.instructions[index as usize];
            text.push_str(&shown(function.str(instruction.span)));
            if !instruction.note.is_empty() {
                text.push_str("  ");
                text.push_str(&shown(function.str(instruction.note)));
            }
        }
        kind => {
            text.push_str(&shown(function.str(row.span)));
            if kind == RowKind::Label {
                text.push(':');
            }
        }
    }
}

fn number(function: &Function, row: usize) -> String {
    let row = function.rows[row];
    match row.kind {
        RowKind::Instruction(index) => match function.instructions[index as usize].offset {
            Some(offset) => format!("{offset:04x}"),
            None => row.line.to_string(),
        },
        _ => String::new(),
    }
}
