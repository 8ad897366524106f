//! Following control flow, and crossing between the panes.

use super::{Outcome, ready};
use crate::align::Fate;
use crate::catalog::{Destination, short_name};
use crate::flow::EdgeKind;
use crate::isa::{Language, Target, Transfer};
use crate::render::{InstructionRef, Item, links};
use crate::tui::keys::Action;
use crate::tui::state::{App, Pane, Place, RowRef, Side, View};

impl App {
    /// Follows a branch or a call, opens a fold, or else crosses to the counterpart.
    pub(super) fn follow(&mut self) -> Outcome {
        let (view, pane) = self.pane()?;
        if view.in_source {
            let side = view.side;
            let line = view.source.location().ok_or("There is no source here")?;
            ready(&view.digest)?;
            // Stepping through the line's instructions may have chosen one already.
            let stepped = if view.source.has_stepped { pane.instruction() } else { None };
            let at = stepped.or_else(|| view.bulk_of(side, &line));
            self.jump_to(side, at.ok_or("No code in this function came from this line")?)?;
            return Ok(());
        }
        if pane.folded_at_cursor().is_some() {
            return self.unfold(None);
        }
        if let Item::Fold(1.., _) = pane.listing().items()[pane.viewport.cursor] {
            self.options.unfolded = true;
            return Ok(());
        }
        if pane.instruction().is_none() && view.differences().is_some() {
            return self.cross_diff();
        }
        let (_, _, at) = self.instruction()?;
        let (function, instruction) = pane.listing().get(at);
        let mut local: Vec<_> = function.local_targets(instruction).collect();
        match (function.targets(instruction), instruction.opcode.transfer) {
            (&[target], _) if local.is_empty() => {
                self.jump(self.destination(view, pane, at, target)?);
                return Ok(());
            }
            ([], Transfer::Resume) => {
                let cfg = &ready(&pane.analysis)?.reviews[at.function as usize].flow().cfg;
                local.clear();
                for edge in &cfg.blocks[cfg.block_of(at.index())].successors {
                    if edge.kind == EdgeKind::Jump {
                        local.push(cfg.blocks[edge.to].instructions.start);
                    }
                }
            }
            ([], Transfer::Indirect | Transfer::Call) => {
                let cross = self.keymap.key(Action::NextPane);
                return Err(format!(
                    "Its destinations are in a register or a table that the input lacks; {cross} crosses"
                )
                .into());
            }
            _ => {}
        }
        if local.is_empty() {
            return self.cross();
        }
        let mut cases = Vec::new();
        for (case, index) in local.into_iter().enumerate() {
            cases.push((at.sibling(index), format!("case {case}")));
        }
        self.offer("Destinations", cases)
    }

    /// Where a target that is no instruction of its own function lands.
    fn destination(
        &self,
        view: &View,
        pane: &Pane,
        at: InstructionRef,
        target: Target,
    ) -> Outcome<Place> {
        let (function, _) = pane.listing().get(at);
        let from = pane.code.entries[at.function as usize];
        let catalog = &self.index.build(view.side).catalog;
        let Some(Destination { entry, offset }) = catalog.destination(from, function, target)
        else {
            let name = match target {
                Target::Address(place) | Target::Offset(place) => format!("{place:#x}"),
                Target::Symbol(name) => short_name(function.str(name), 50),
                Target::Instruction(_) => "That".to_owned(),
            };
            let so_far = if self.index.progress.is_some() { " read so far" } else { "" };
            return Err(format!("{name} is outside the listing{so_far}").into());
        };
        let first = |function| RowRef::Instruction(InstructionRef { function, instruction: 0 });
        Ok(match pane.code.entries.iter().position(|&id| id == entry) {
            Some(callee) => {
                view.place(view.side, offset.map_or(first(callee as u32), RowRef::Offset))
            }
            None => {
                let subject = self
                    .index
                    .subject_of(view.side, entry)
                    .ok_or("That function is not among those compared")?;
                Place::new(subject, view.side, offset.map_or(first(0), RowRef::Offset))
            }
        })
    }

    /// Moves the focus to what the cursor's instruction came from, or became.
    fn cross(&mut self) -> Outcome {
        let (view, pane, at) = self.instruction()?;
        if view.differences().is_some() {
            return self.cross_diff();
        }
        let is_ptx = pane.listing().language() == Language::Ptx;
        let lone = if is_ptx {
            "There is no SASS for this function"
        } else {
            "There is no PTX for this function"
        };
        let other = view.pane(view.side.other()).ok_or(lone)?;
        let alignment = ready(&view.alignment)?;
        if other.related.is_empty() {
            let reason = if !is_ptx {
                "No PTX is known for this"
            } else if *links::fate(alignment, at) == Fate::Removed {
                "It was removed: nothing that the SASS does depends on it"
            } else {
                "No SASS is known to come from this"
            };
            return Err(reason.into());
        }
        let mut row_ref = RowRef::of(other.listing(), other.viewport.cursor);
        if other.folded_at_cursor().is_some() {
            let counterparts = links::counterparts(alignment, pane.listing().language(), at);
            row_ref = counterparts.first().map_or(row_ref, |&first| RowRef::Instruction(first));
        }
        self.jump(view.place(view.side.other(), row_ref));
        Ok(())
    }

    /// Moves the focus to the other half of the row, wherever that has moved to.
    fn cross_diff(&mut self) -> Outcome {
        let (view, pane) = self.pane()?;
        let (cursor, side) = (pane.viewport.cursor, view.side.other());
        if let Some((side, index)) = view.differences().and_then(|it| it.moved_to(cursor)) {
            return self.jump_to(side, InstructionRef::main(index));
        }
        let other = view.pane(side).ok_or("Only one build has this function")?;
        self.jump(view.place(side, RowRef::of(other.listing(), cursor)));
        Ok(())
    }

    fn step_change(&mut self, by: isize) -> Outcome {
        let (view, pane) = self.pane()?;
        let starts = view.differences().map(|it| &it.starts).filter(|starts| !starts.is_empty());
        let starts = starts.ok_or("No row differs")?;
        let (position, _) = step(starts, pane.viewport.cursor, by);
        let notice = format!("Change {} of {}", position + 1, starts.len());
        self.go(view.place(view.side, RowRef::of(pane.listing(), starts[position])));
        self.say(notice);
        Ok(())
    }

    /// In the order of the PTX, an instruction's SASS is on its own row and the next ones.
    fn step_facing_row(&mut self, by: isize) -> Outcome {
        let (view, pane, at) = self.instruction()?;
        let count = links::counterparts(ready(&view.alignment)?, Language::Ptx, at).len();
        let (_, nth) = pane.listing().repeated(pane.viewport.cursor).unwrap_or_default();
        let next = (nth as isize + by).checked_rem_euclid(count as isize);
        let next = next.ok_or("This row has no counterparts")?;
        self.go(view.place(Side::Left, RowRef::Repeat(at, next as u32)));
        self.say(format!("Counterpart {} of {count}", next + 1));
        Ok(())
    }

    /// Goes on to the next of the SASS that one PTX instruction or source line became.
    pub(super) fn step_related(&mut self, by: isize) -> Outcome {
        let view = self.view_mut()?;
        if view.differences().is_some() && !view.in_source {
            return self.step_change(by);
        }
        let level = view.active().map_or(0, |pane| pane.viewport.level());
        if view.is_facing && view.side == Side::Left && !view.in_source {
            return self.step_facing_row(by);
        }
        view.source.has_stepped = view.in_source;
        let side = if view.in_source { view.side } else { Side::Right };
        let pane = view.pane_mut(side).filter(|pane| !pane.related.is_empty());
        let pane = pane.ok_or("This row has no counterparts")?;
        let (position, _) = step(&pane.related, pane.viewport.cursor, by);
        let count = pane.related.len();
        pane.viewport.place(pane.related[position], level);
        view.link();
        self.say(format!("Counterpart {} of {count}", position + 1));
        Ok(())
    }
}

/// The position in `sorted`, which is not empty, of the item after or before `from`, and whether
/// getting there wrapped around. With `by` 0, `from` itself will do.
pub(super) fn step(sorted: &[usize], from: usize, by: isize) -> (usize, bool) {
    let position = match by {
        1.. => sorted.partition_point(|&item| item <= from) as isize,
        _ => sorted.partition_point(|&item| item < from) as isize + by,
    };
    let wrapped = position.rem_euclid(sorted.len() as isize);
    (wrapped as usize, wrapped != position)
}
