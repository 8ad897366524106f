//! `show` as text.

use std::sync::Arc;

use anyhow::Result;

use super::Shown;
use crate::align::Alignment;
use crate::cli::session::terminal_width;
use crate::isa::{Function, Language};
use crate::render::{
    InstructionRef, Item, Line, Listing, Role, Vectors, alone, beside, counted, links,
};
use crate::review::overlay::Heat;

impl Shown<'_, '_> {
    /// A heading, the code, the lines that could not be read, and an empty line.
    pub(super) fn text(&self, unfolded: bool, vectors: Vectors) -> Result<Vec<Line>> {
        let (main, alignment) = (self.analysis.function()?, self.alignment()?);
        let heat = self.session.heat(self.analysis)?;
        let mut listing = Listing::new(vec![main.clone()], unfolded);
        if let Some(part) = &self.part {
            listing = narrowed(listing, |at| part.has(at.index()), Gaps::Counted);
        }
        let mut lines = vec![self.heading(alignment, heat.as_ref())];
        match alignment {
            None => lines.extend(alone(&listing, heat.as_ref(), vectors)),
            Some(alignment) if self.shows(Language::Sass) => {
                let ptx = self.ptx_listing(alignment, unfolded, Gaps::Closed);
                lines.extend(beside(
                    &ptx,
                    &listing,
                    alignment,
                    heat.as_ref(),
                    terminal_width(),
                    vectors,
                ));
            }
            Some(alignment) => {
                let ptx = self.ptx_listing(alignment, unfolded, Gaps::Counted);
                lines.extend(alone(&ptx, heat.as_ref(), vectors));
            }
        }
        let ptx = alignment.iter().flat_map(|alignment| &alignment.ptx);
        lines.extend(problems(ptx.chain([main])));
        lines.push(Line::default());
        Ok(lines)
    }

    fn ptx_listing(&self, alignment: &Alignment, unfolded: bool, gaps: Gaps) -> Listing {
        let whole = Listing::new(alignment.ptx.clone(), unfolded);
        if self.part.is_none() {
            return whole;
        }
        narrowed(whole, |at| self.has_ptx(alignment, at), gaps)
    }

    fn heading(&self, alignment: Option<&Alignment>, heat: Option<&Heat>) -> Line {
        let (catalog, pair) = (&self.session.catalog, self.pair);
        let ids = [pair.ptx, pair.sass].into_iter().flatten();
        let mut modules: Vec<_> = ids.map(|id| &catalog.entry(id).module).collect();
        modules.dedup();
        let mut line = Line::of(Role::Title, self.name);
        if let Some(arch) = catalog.entry(pair.main()).arch {
            line.join(&Line::of(Role::Special, arch));
        }
        if let Some(part) = &self.part {
            line.join(&Line::of(Role::Accent, &part.title));
        }
        for module in modules {
            let name = module.name.as_ref().map_or(String::new(), |name| format!(" [{name}]"));
            line.join(&Line::of(Role::Path, &module.file).with(Role::Faint, name));
        }
        if let Some(alignment) = alignment {
            line.join(&links::provenance(alignment, pair.ptx_is_newer));
        }
        if let Some(column) = heat.and_then(|heat| heat.columns().first()) {
            line.join(&Line::of(Role::Faint, "overlay: ").with(Role::Accent, &column.name));
        }
        line
    }
}

fn problems<'a>(functions: impl Iterator<Item = &'a Arc<Function>>) -> Vec<Line> {
    let mut lines = Vec::new();
    for problem in functions.flat_map(|function| &function.problems) {
        lines.push(Line::of(Role::Error, format!("  {}: {}", problem.line, problem.message)));
    }
    if !lines.is_empty() {
        let count = counted(lines.len(), "line");
        lines.insert(0, Line::of(Role::Error, format!("{count} could not be read:")));
    }
    lines
}

/// What stands for the instructions that a listing leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gaps {
    /// A row, at which the arrows of branches to them end.
    Counted,
    Closed,
}

/// Only some instructions, each with the labels and comments above it.
fn narrowed(listing: Listing, is_kept: impl Fn(InstructionRef) -> bool, gaps: Gaps) -> Listing {
    let (mut items, mut above, mut left_out) = (Vec::new(), Vec::new(), 0);
    for (index, &item) in listing.items().iter().enumerate() {
        let Some(at) = listing.instruction(index) else {
            above.push(item);
            continue;
        };
        if !is_kept(at) {
            above.retain(|item| matches!(item, Item::Heading(_)));
            left_out += 1;
            continue;
        }
        if left_out > 0 && gaps == Gaps::Counted {
            items.push(Item::Fold(left_out, "left out"));
        }
        left_out = 0;
        items.append(&mut above);
        items.push(item);
    }
    if left_out > 0 && gaps == Gaps::Counted {
        items.push(Item::Fold(left_out, "left out"));
    }
    Listing::of_items(listing.functions, items)
}
