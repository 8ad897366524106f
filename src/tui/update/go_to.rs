//! From what is typed after `:` to a place.

use super::Outcome;
use crate::catalog::{Origin, display_name};
use crate::isa::{Function, Language, RowKind};
use crate::render::At;
use crate::tui::state::{App, Place, Side, Spot, View};

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text), 16)
        .ok()
}

/// Whether an offset is within a function's code; instructions are at most 16 bytes long.
fn holds(function: &Function, offset: u64) -> bool {
    let mut starts = function.instructions.iter().filter_map(|each| each.offset);
    starts.any(|start| offset.checked_sub(start.into()).is_some_and(|into| into < 16))
}

/// The active side first.
fn sides(view: &View) -> impl Iterator<Item = (Side, &crate::tui::state::Pane)> {
    [view.side, view.side.other()].into_iter().filter_map(|side| Some((side, view.pane(side)?)))
}

impl App {
    pub(super) fn go_to(&mut self, text: &str) -> Outcome {
        let view = self.view()?;
        let is_sass = view.active().is_some_and(|pane| pane.listing().language() == Language::Sass);
        let decimal = text.parse().ok();
        let place = (label(view, text))
            // A bare number is read as the pane's own column has it.
            .or_else(|| offset(view, hex(text).filter(|_| is_sass && decimal.is_some())?, true))
            .or_else(|| {
                self.line(view, decimal?, None).filter(|it| !is_sass || it.subject == view.subject)
            })
            .or_else(|| self.line(view, text.strip_prefix(['L', '#'])?.parse().ok()?, None))
            .or_else(|| self.function(view, text))
            .or_else(|| offset(view, hex(text)?, false))
            .or_else(|| self.address(view, hex(text)?))
            .or_else(|| {
                let (file, line) = text.rsplit_once(':')?;
                let line = line.parse().ok()?;
                source_line(view, file, line).or_else(|| self.line(view, line, Some(file)))
            });
        self.jump(place.ok_or_else(|| match hex(text) {
            Some(_) => format!("{text} is outside the listing"),
            None => format!("No offset, address, label, function or line is called {text}"),
        })?);
        Ok(())
    }

    fn address(&self, view: &View, address: u64) -> Option<Place> {
        let catalog = &self.index.build(view.side).catalog;
        let found = catalog.at_address(address).next()?;
        self.index.place_like(catalog.entry(found.entry), Spot::Offset(found.offset?))
    }

    /// A line of the PTX or the listing, in this function or another of its file.
    fn line(&self, view: &View, line: u64, file: Option<&str>) -> Option<Place> {
        let mut panes: Vec<_> = sides(view).collect();
        panes.retain(|(_, pane)| {
            file.is_none_or(|file| pane.code.entry().module.file.ends_with(file))
        });
        // Line numbers are on the screen only for PTX, and for SASS that has no offsets.
        panes.sort_by_key(|(_, pane)| holds(pane.listing().main(), 0));
        let spot = Spot::Line(line);
        let here = panes.iter().find(|(_, pane)| spot.find(pane.listing()).is_some());
        here.map(|(side, _)| view.place(*side, spot.clone())).or_else(|| {
            let (side, pane) = panes.first()?;
            let file = &pane.code.entry().module.file;
            let entries = self.index.build(*side).catalog.entries();
            let starts = entries.filter_map(|(_, entry)| match &entry.origin {
                Origin::Text(origin) if entry.module.file == *file => {
                    Some((origin.first_line(), entry))
                }
                _ => None,
            });
            let (_, holder) =
                starts.filter(|(start, _)| *start <= line).max_by_key(|(start, _)| *start)?;
            self.index.place_like(holder, spot).filter(|place| place.subject != view.subject)
        })
    }

    /// `NAME`, `NAME+0x1a0` or `NAME+416`.
    fn function(&self, view: &View, text: &str) -> Option<Place> {
        let (name, spot) = match text.rsplit_once('+') {
            Some((name, offset)) => {
                (name.trim(), Spot::Offset(offset.parse().ok().or(hex(offset))?))
            }
            None => (text, Spot::Instruction(At::main(0))),
        };
        let catalog = &self.index.build(view.side).catalog;
        let mangled = format!("{}{name}", name.len());
        let is_called = |spelling: &str| {
            spelling == name
                || spelling.contains(&mangled) && {
                    let shown = display_name(spelling);
                    ["(", "<"].iter().any(|after| shown.contains(&format!("{name}{after}")))
                }
        };
        let named = catalog.entries().filter(|(_, entry)| is_called(&entry.name));
        let (_, entry) = named.min_by_key(|(_, entry)| {
            (
                entry.language != Language::Sass,
                entry.name != view.entry.name,
                entry.arch != view.entry.arch,
            )
        })?;
        self.index.place_like(entry, spot)
    }
}

fn offset(view: &View, offset: u64, is_exact: bool) -> Option<Place> {
    let fits = |function: &Function| match is_exact {
        true => function.at_offset(offset).is_some(),
        false => holds(function, offset),
    };
    let (side, _) = sides(view).find(|(_, pane)| fits(pane.listing().main()))?;
    Some(view.place(side, Spot::Offset(offset)))
}

fn label(view: &View, text: &str) -> Option<Place> {
    let bare = |name: &str| name.trim_matches(['$', '.', ':', '`', '(', ')']).to_owned();
    let wanted = bare(text);
    sides(view).find_map(|(side, pane)| {
        pane.listing().functions.iter().zip(0..).find_map(|(code, function)| {
            let is_it = |row: &crate::isa::Row| {
                row.kind == RowKind::Label && bare(code.str(row.span)) == wanted
            };
            let row = code.rows.iter().position(is_it)? as u32;
            Some(view.place(side, Spot::Row { function, row }))
        })
    })
}

/// The first instruction that came from a line of the CUDA or Python source.
fn source_line(view: &View, file: &str, line: u64) -> Option<Place> {
    sides(view).find_map(|(side, pane)| {
        let mut all = (0..pane.rows()).filter_map(|index| pane.listing().instruction(index));
        let at = all.find(|&at| {
            view.sources(side, at)
                .iter()
                .any(|it| u64::from(it.line) == line && it.file.ends_with(file))
        })?;
        Some(view.place(side, Spot::Instruction(at)))
    })
}
