//! The rows that are to be copied or written.

use super::{Pane, Side, View};
use crate::render::{InstructionRef, Item};

pub(crate) struct Selection {
    pub side: Side,
    pub extent: Extent,
}

pub(crate) enum Extent {
    /// From this instruction to the cursor, wherever that goes.
    From(InstructionRef),
    Region(usize),
    /// Those of a source line, in order.
    Instructions(Vec<InstructionRef>),
}

impl Selection {
    /// Whether it has an item of its pane.
    pub(crate) fn has(&self, pane: &Pane, index: usize) -> bool {
        let listing = pane.listing();
        match (&self.extent, listing.items()[index]) {
            (&Extent::From(anchor), _) => {
                let (anchor, cursor) = (listing.index_of(anchor), pane.viewport.cursor);
                (anchor.min(cursor)..=anchor.max(cursor)).contains(&index)
            }
            (&Extent::Region(region), Item::Region(folded)) => {
                pane.regions().is_some_and(|regions| regions.is_within(folded, region))
            }
            (&Extent::Region(region), _) => match (listing.instruction_near(index), pane.regions())
            {
                (Some(at), Some(regions)) => at.function == 0 && regions.holds(region, at.index()),
                _ => false,
            },
            (Extent::Instructions(all), _) => {
                listing.repeated(index).is_some_and(|(at, _)| all.binary_search(&at).is_ok())
            }
        }
    }

    /// In order, with those of the regions that are folded in it.
    pub(crate) fn instructions(&self, pane: &Pane) -> Vec<InstructionRef> {
        let of_region = |region| {
            let all = pane.regions().map(|regions| regions.instructions_of(region));
            all.into_iter().flatten().map(InstructionRef::main)
        };
        let anchor = match &self.extent {
            Extent::From(anchor) => pane.listing().index_of(*anchor),
            Extent::Region(region) => return of_region(*region).collect(),
            Extent::Instructions(all) => return all.clone(),
        };
        let mut all = Vec::new();
        for index in anchor.min(pane.viewport.cursor)..=anchor.max(pane.viewport.cursor) {
            match pane.listing().items()[index] {
                Item::Region(region) => all.extend(of_region(region)),
                _ => all.extend(pane.listing().repeated(index).map(|(at, _)| at)),
            }
        }
        all.sort_unstable();
        all.dedup();
        all
    }
}

impl View {
    /// Whether an item of a pane is selected.
    pub(crate) fn is_selected(&self, side: Side, index: usize) -> bool {
        match (&self.selection, self.pane(side)) {
            (Some(selection), Some(pane)) => selection.side == side && selection.has(pane, index),
            _ => false,
        }
    }
}
