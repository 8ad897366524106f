//! Two functions in rows that face each other.

use std::sync::Arc;

use super::Side;
use crate::diff::{Change, DiffRow, DiffRows};
use crate::render::Item;
use crate::workspace::diff::Detail;

/// Equal rows that stay in sight on each side of a change.
const CONTEXT: usize = 3;

/// What both panes of a diff share. They have the same number of items.
pub(crate) struct Differences {
    pub detail: Arc<Detail>,
    /// For each item: how its halves differ, and its row if it holds instructions.
    items: Vec<(Change, Option<usize>)>,
    /// The item at which each run of notable changes starts.
    pub starts: Vec<usize>,
}

/// One line across both panes.
struct FacingItems {
    old_and_new: [Item; 2],
    change: Change,
    /// Which of the diff's rows it is, if it holds instructions.
    row: Option<usize>,
}

/// The diff's rows with the changed declarations among them, and equal rows folded unless `unfolded`.
fn facing_items(detail: &Detail, unfolded: bool) -> Vec<FacingItems> {
    let DiffRows { rows, notable, declarations } = &detail.rows;
    let hunks = detail.rows.hunks(*notable, CONTEXT);
    let mut is_shown = vec![unfolded || hunks.is_empty(); rows.len()];
    for hunk in hunks {
        is_shown[hunk].fill(true);
    }
    let mut lines = Vec::new();
    let mut declarations = declarations.each_ref().map(|rows| rows.iter().peekable());
    let item = |row: usize| Item::Row { function: 0, row: row as u32 };
    for (index, row) in rows.iter().enumerate() {
        // Each half's row in its own function.
        let own_rows = [0, 1].map(|side| {
            let function = detail.functions[side].as_ref()?;
            Some(function.instructions[row.instructions[side]?].row as usize)
        });
        for (side, change) in [Change::Removed, Change::Added].into_iter().enumerate() {
            while let Some(&declared) = declarations[side].next_if(|&&it| Some(it) < own_rows[side])
            {
                let mut old_and_new = [Item::Gap; 2];
                old_and_new[side] = item(declared);
                lines.push(FacingItems { old_and_new, change, row: None });
            }
        }
        if is_shown[index] {
            let old_and_new = own_rows.map(|own| own.map_or(Item::Gap, item));
            lines.push(FacingItems { old_and_new, change: row.change, row: Some(index) });
        } else if let Some(last) = lines.last_mut()
            && let [Item::Fold(count, what), _] = last.old_and_new
        {
            last.old_and_new = [Item::Fold(count + 1, what); 2];
        } else {
            let old_and_new = [Item::Fold(1, "alike"); 2];
            lines.push(FacingItems { old_and_new, change: Change::Same, row: None });
        }
    }
    lines
}

impl Differences {
    /// Also gives the items of each side.
    pub(crate) fn new(detail: Arc<Detail>, unfolded: bool) -> (Self, [Vec<Item>; 2]) {
        let lines = facing_items(&detail, unfolded);
        let (mut items, mut starts) = (Vec::new(), Vec::new());
        let mut was_notable = false;
        for (index, line) in lines.iter().enumerate() {
            let is_notable = line.change >= detail.rows.notable;
            if is_notable && !was_notable {
                starts.push(index);
            }
            was_notable = is_notable;
            items.push((line.change, line.row));
        }
        let sides = [0, 1].map(|side| lines.iter().map(|line| line.old_and_new[side]).collect());
        (Differences { detail, items, starts }, sides)
    }

    pub(crate) fn change(&self, item: usize) -> Change {
        self.items.get(item).map_or(Change::Same, |(change, _)| *change)
    }

    pub(crate) fn is_notable(&self, item: usize) -> bool {
        self.change(item) >= self.detail.rows.notable
    }

    pub(crate) fn row(&self, item: usize) -> Option<&DiffRow> {
        Some(&self.detail.rows.rows[self.items.get(item)?.1?])
    }

    /// The other half of an instruction that has moved.
    pub(crate) fn moved_to(&self, item: usize) -> Option<(Side, usize)> {
        let other = &self.detail.rows.rows[self.row(item)?.counterpart?];
        Side::BOTH.into_iter().find_map(|side| Some((side, other.instructions[side as usize]?)))
    }
}
