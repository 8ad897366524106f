//! Two functions in rows that face each other.

use std::sync::Arc;

use super::Side;
use crate::diff::{Change, Row, Rows};
use crate::render::Item;
use crate::workspace::diff::Detail;

/// Equal rows that stay in sight on each side of a change.
const CONTEXT: usize = 3;

/// What both panes of a diff share. They have the same number of items.
pub struct Differences {
    pub detail: Arc<Detail>,
    /// For each item: how its halves differ, and its row if it holds instructions.
    items: Vec<(Change, Option<usize>)>,
    /// The item at which each run of notable changes starts.
    pub starts: Vec<usize>,
}

impl Differences {
    /// Also gives the items of each side.
    pub fn new(detail: Arc<Detail>, unfolded: bool) -> (Self, [Vec<Item>; 2]) {
        let Rows { rows, notable, declarations } = &detail.rows;
        let hunks = detail.rows.hunks(*notable, CONTEXT);
        let mut is_shown = vec![unfolded || hunks.is_empty(); rows.len()];
        hunks.into_iter().for_each(|hunk| is_shown[hunk].fill(true));
        let mut lines: Vec<([Item; 2], Change, Option<usize>)> = Vec::new();
        let mut declarations = declarations.each_ref().map(|rows| rows.iter().peekable());
        let item = |row: usize| Item::Row { function: 0, row: row as u32 };
        for (index, row) in rows.iter().enumerate() {
            let own = [0, 1].map(|side| {
                Some(
                    detail.functions[side].as_ref()?.instructions[row.instructions[side]?].row
                        as usize,
                )
            });
            for (side, change) in [Change::Removed, Change::Added].into_iter().enumerate() {
                while let Some(&declared) = declarations[side].next_if(|&&it| Some(it) < own[side])
                {
                    let mut halves = [Item::Gap; 2];
                    halves[side] = item(declared);
                    lines.push((halves, change, None));
                }
            }
            match lines.last_mut() {
                _ if is_shown[index] => {
                    lines.push((own.map(|it| it.map_or(Item::Gap, item)), row.change, Some(index)));
                }
                Some(([Item::Fold(old, _), Item::Fold(new, _)], ..)) => {
                    (*old, *new) = (*old + 1, *new + 1)
                }
                _ => lines.push(([Item::Fold(1, "alike"); 2], Change::Same, None)),
            }
        }
        let is_notable = |index: usize| lines[index].1 >= *notable;
        let starts = (0..lines.len())
            .filter(|&it| is_notable(it) && (it == 0 || !is_notable(it - 1)))
            .collect();
        let sides = [0, 1].map(|side| lines.iter().map(|line| line.0[side]).collect());
        let items = lines.into_iter().map(|(_, change, row)| (change, row)).collect();
        (Differences { detail, items, starts }, sides)
    }

    pub fn change(&self, item: usize) -> Change {
        self.items.get(item).map_or(Change::Same, |(change, _)| *change)
    }

    pub fn is_notable(&self, item: usize) -> bool {
        self.change(item) >= self.detail.rows.notable
    }

    pub fn row(&self, item: usize) -> Option<&Row> {
        Some(&self.detail.rows.rows[self.items.get(item)?.1?])
    }

    /// The other half of an instruction that has moved.
    pub fn moved_to(&self, item: usize) -> Option<(Side, usize)> {
        let other = &self.detail.rows.rows[self.row(item)?.counterpart?];
        Side::BOTH.into_iter().find_map(|side| Some((side, other.instructions[side as usize]?)))
    }
}
