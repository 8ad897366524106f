//! Rows in columns, for the commands and the explorer.

use std::fmt::Display;

use super::{Line, Role};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Align {
    Left,
    Right,
}

#[derive(Clone)]
pub(crate) struct TableColumn {
    title: Line,
    width: usize,
    align: Align,
    /// Blanks before the column.
    gap: usize,
    /// A longer cell is cut off. Otherwise it pushes the rest of its row aside.
    is_cut: bool,
}

impl TableColumn {
    pub(crate) fn left(title: &str, width: usize) -> Self {
        let title = Line::of(Role::Faint, title);
        TableColumn { title, width, align: Align::Left, gap: 0, is_cut: false }
    }

    pub(crate) fn right(title: &str, width: usize) -> Self {
        TableColumn { align: Align::Right, ..TableColumn::left(title, width) }
    }

    /// A column that is as wide as the widest of `cells`.
    pub(crate) fn fitting(title: &str, cells: impl IntoIterator<Item = impl Display>) -> Self {
        let widths = cells.into_iter().map(|cell| Line::of(Role::Plain, cell).width());
        TableColumn::left(title, widths.max().unwrap_or(0))
    }

    /// With `gap` blanks before it.
    pub(crate) fn after(self, gap: usize) -> Self {
        TableColumn { gap, ..self }
    }

    /// With longer cells cut off.
    pub(crate) fn cut(self) -> Self {
        TableColumn { is_cut: true, ..self }
    }

    /// With its title as that of the whole table.
    pub(crate) fn heading(self, role: Role) -> Self {
        TableColumn { title: Line::of(role, self.title.text()), ..self }
    }

    /// With its title marked as the one that the rows are sorted by.
    pub(crate) fn sorted(self) -> Self {
        TableColumn { title: Line::of(Role::Accent, format!("▾{}", self.title.text())), ..self }
    }
}

/// The layout of a table. It holds no rows, so a long table can be written or drawn a row at a time.
pub(crate) struct Table {
    columns: Vec<TableColumn>,
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = TableColumn>) -> Self {
        Table { columns: columns.into_iter().collect() }
    }

    /// Gives one column all that the others leave of `width` cells, and returns how many that is.
    pub(crate) fn stretch(&mut self, column: usize, width: usize) -> usize {
        self.columns[column].width = 0;
        let taken = self.start_of(self.columns.len());
        self.columns[column].width = width.saturating_sub(taken);
        self.columns[column].width
    }

    /// How many cells come before a column's text. Past the last column, the table's width.
    pub(crate) fn start_of(&self, column: usize) -> usize {
        let before: usize = self.columns[..column].iter().map(|it| it.gap + it.width).sum();
        before + self.columns.get(column).map_or(0, |it| it.gap)
    }

    pub(crate) fn width_of(&self, column: usize) -> usize {
        self.columns[column].width
    }

    pub(crate) fn titles(&self) -> Line {
        self.row(self.columns.iter().map(|column| column.title.clone()))
    }

    /// As many of the titles as fit `width`, set into a rule.
    pub(crate) fn ruled_titles(&self, width: usize) -> Line {
        let mut rule = Line::default();
        for (index, column) in self.columns.iter().enumerate() {
            if column.title.is_empty() || column.width == 0 {
                continue;
            }
            let mut start = self.start_of(index);
            if column.align == Align::Right {
                start = (start + column.width).saturating_sub(column.title.width());
            }
            if index > 0 && start + column.title.width() > width {
                break;
            }
            match start.saturating_sub(rule.width()) {
                gap @ 3.. => rule.push(Role::Rule, &format!(" {} ", "─".repeat(gap - 2))),
                gap => rule.push_blanks(gap),
            }
            rule.append(&column.title);
        }
        rule
    }

    /// One cell for each column, from the left. A row may end early.
    pub(crate) fn row(&self, cells: impl IntoIterator<Item = Line>) -> Line {
        let mut row = Line::default();
        for (column, mut cell) in self.columns.iter().zip(cells) {
            if column.is_cut && cell.width() > column.width {
                cell = cell.window(0, column.width);
            }
            let spare = column.width.saturating_sub(cell.width());
            let before = if column.align == Align::Right { spare } else { 0 };
            row.push_blanks(column.gap + before);
            row.append(&cell);
            row.push_blanks(spare - before);
        }
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_aligned_by_their_width_on_screen_and_cut_only_where_asked() {
        let mut table = Table::new([
            TableColumn::left("name", 0).cut(),
            TableColumn::fitting("arch", ["sm_90", "sm_100"]).after(1),
            TableColumn::right("n", 3).sorted(),
        ]);
        assert_eq!(table.stretch(0, 16), 6);
        let row = |cells: [&str; 3]| table.row(cells.map(|it| Line::of(Role::Plain, it)));
        assert_eq!(table.titles().text(), "name   arch   ▾n");
        assert_eq!(row(["漢字", "sm_90", "7"]).text(), "漢字   sm_90   7");
        assert_eq!(row(["transpose", "sm_100", "1234"]).text(), "trans… sm_1001234");
    }
}
