//! From what is typed after `:` to a place.

use rustc_hash::FxHashSet;

use super::Outcome;
use crate::catalog::{EntryId, FileLine, Location, Name, Origin};
use crate::isa::{Function, Language, RowKind};
use crate::render::InstructionRef;
use crate::tui::state::{App, Pane, Place, RowRef, Side, View};

/// Whether an offset is within a function's code; instructions are at most 16 bytes long.
fn holds(function: &Function, offset: u64) -> bool {
    let mut starts = function.instructions.iter().filter_map(|each| each.offset);
    starts.any(|start| offset.checked_sub(start.into()).is_some_and(|into| into < 16))
}

/// The active side first.
fn sides(view: &View) -> impl Iterator<Item = (Side, &Pane)> {
    [view.side, view.side.other()].into_iter().filter_map(|side| Some((side, view.pane(side)?)))
}

impl App {
    pub(super) fn go_to(&mut self, text: &str) -> Outcome {
        let view = self.view()?;
        let location = text.parse::<Location>().ok();
        if let Some(place) = self.place_called(view, text, location.as_ref()) {
            self.jump(place);
            return Ok(());
        }
        if let Some(Location { function, address: Some(_), .. }) = &location
            && function.as_ref().is_none_or(|name| self.function(view, name).is_some())
        {
            return Err(format!("{text} is outside the listing").into());
        }
        Err(format!("No offset, address, label, function or line is called {text}").into())
    }

    /// The first reading of `text` that names a place. `location` is its reading as one.
    fn place_called(&self, view: &View, text: &str, location: Option<&Location>) -> Option<Place> {
        if let Some(place) = label(view, text).or_else(|| self.in_own_column(view, text)) {
            return Some(place);
        }
        if let Some(digits) = text.strip_prefix(['L', '#'])
            && let Ok(line) = digits.parse()
            && let Some(place) = self.line(view, line, None)
        {
            return Some(place);
        }
        // `add` is a name before it is a number.
        if location.is_none_or(|location| location.function.is_none())
            && let Some(place) = self.start_of(view, text)
        {
            return Some(place);
        }
        self.location(view, location?)
    }

    /// Bare digits are read as the pane's own column has them: an offset in hexadecimal beside
    /// SASS, else a line.
    fn in_own_column(&self, view: &View, digits: &str) -> Option<Place> {
        let line = digits.parse().ok()?;
        if view.active()?.listing().language() == Language::Ptx {
            return self.line(view, line, None);
        }
        let at_offset = offset(view, u64::from_str_radix(digits, 16).ok()?, true);
        at_offset.or_else(|| self.line(view, line, None).filter(|it| it.subject == view.subject))
    }

    fn location(&self, view: &View, location: &Location) -> Option<Place> {
        let catalog = &self.index.build(view.side).catalog;
        if let Some(name) = &location.function {
            let id = self.function(view, name)?;
            let entry = catalog.entry(id);
            if let Some(offset) = location.offset_in(catalog, id) {
                // An excerpt's offsets can be greater than its size.
                let is_whole = matches!(entry.origin, Origin::Cubin { .. });
                if is_whole && offset >= entry.code_size() {
                    return None;
                }
                return self.index.place_like(entry, RowRef::Offset(offset));
            }
            // A line is found only in code that is loaded, so the first jump opens the function.
            if entry.name != view.entry.name && location.line.is_some() {
                return self.index.place_like(entry, RowRef::Instruction(InstructionRef::main(0)));
            }
        } else if let Some(address) = location.address {
            let place = offset(view, address, false).or_else(|| self.address(view, address));
            if place.is_some() {
                return place;
            }
        }
        let line = location.line.as_ref()?;
        source_line(view, line).or_else(|| self.line(view, line.line.into(), Some(line)))
    }

    fn address(&self, view: &View, address: u64) -> Option<Place> {
        let catalog = &self.index.build(view.side).catalog;
        let found = catalog.at_address(address).next()?;
        self.index.place_like(catalog.entry(found.entry), RowRef::Offset(found.offset?))
    }

    /// A line of the PTX or the listing, in this function or another of its file.
    fn line(&self, view: &View, line: u64, file: Option<&FileLine>) -> Option<Place> {
        let mut panes: Vec<_> = sides(view).collect();
        panes
            .retain(|(_, pane)| file.is_none_or(|file| file.is_in(&pane.code.entry().module.file)));
        // Line numbers are on the screen only for PTX, and for SASS that has no offsets.
        panes.sort_by_key(|(_, pane)| holds(pane.listing().main(), 0));
        let row_ref = RowRef::Line(line);
        for (side, pane) in &panes {
            if row_ref.find(pane.listing()).is_some() {
                return Some(view.place(*side, row_ref));
            }
        }
        let (side, pane) = panes.first()?;
        let file = &pane.code.entry().module.file;
        // The line belongs to the last function that starts at or before it.
        let (mut holder, mut start) = (None, 0);
        for (_, entry) in self.index.build(*side).catalog.entries() {
            if let Origin::Text(origin) = &entry.origin
                && entry.module.file == *file
                && (start..=line).contains(&origin.first_line())
            {
                (holder, start) = (Some(entry), origin.first_line());
            }
        }
        self.index.place_like(holder?, row_ref).filter(|place| place.subject != view.subject)
    }

    fn start_of(&self, view: &View, name: &str) -> Option<Place> {
        let id = self.function(view, &Name::parse(name))?;
        let entry = self.index.build(view.side).catalog.entry(id);
        self.index.place_like(entry, RowRef::Instruction(InstructionRef::main(0)))
    }

    /// Of the functions that a name fits, the one most like that on the screen.
    fn function(&self, view: &View, name: &Name) -> Option<EntryId> {
        let catalog = &self.index.build(view.side).catalog;
        let symbols = name.best_of(catalog.symbols());
        symbols.into_iter().flat_map(|symbol| catalog.named(symbol)).min_by_key(|&id| {
            let entry = catalog.entry(id);
            let is_ptx = entry.language != Language::Sass;
            (is_ptx, entry.name != view.entry.name, entry.arch != view.entry.arch, id)
        })
    }
}

fn offset(view: &View, offset: u64, is_exact: bool) -> Option<Place> {
    let fits = |function: &Function| {
        if is_exact { function.at_offset(offset).is_some() } else { holds(function, offset) }
    };
    let (side, _) = sides(view).find(|(_, pane)| fits(pane.listing().main()))?;
    Some(view.place(side, RowRef::Offset(offset)))
}

fn label(view: &View, text: &str) -> Option<Place> {
    let bare = |name: &str| name.trim_matches(['$', '.', ':', '`', '(', ')']).to_owned();
    let wanted = bare(text);
    for (side, pane) in sides(view) {
        for (code, function) in pane.listing().functions.iter().zip(0..) {
            for (each, row) in code.rows.iter().zip(0..) {
                if each.kind == RowKind::Label && bare(code.str(each.span)) == wanted {
                    return Some(view.place(side, RowRef::Row { function, row }));
                }
            }
        }
    }
    None
}

/// The bulk of the work that came from a line of the CUDA or Python source.
fn source_line(view: &View, line: &FileLine) -> Option<Place> {
    // The PTX may have a line that the SASS lacks, and the other way round.
    let functions = sides(view).flat_map(|(_, pane)| &pane.listing().functions);
    let mut files = FxHashSet::default();
    for source in functions.flat_map(|function| &function.sources) {
        if line.is(source) && files.insert(&source.file) {
            for (side, _) in sides(view) {
                if let Some(at) = view.bulk_of(side, source) {
                    return Some(view.place(side, RowRef::Instruction(at)));
                }
            }
        }
    }
    None
}
