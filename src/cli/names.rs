//! Functions' names, short enough to read and still told apart.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::session::terminal_width;
use crate::catalog::{Catalog, Pair, contrasted, display_name, short_name};

/// In a pipe. Names that people write fit, and the 5,000 characters of a CUTLASS kernel do not.
const WIDEST: usize = 160;

#[derive(clap::Args)]
pub(super) struct Naming {
    /// Print names and long operands whole, however long they are
    #[arg(long)]
    full_names: bool,
}

impl Naming {
    pub(super) fn is_full(&self) -> bool {
        self.full_names
    }

    /// `usual`, or no limit.
    pub(super) fn width(&self, usual: usize) -> usize {
        if self.full_names { usize::MAX } else { usual }
    }

    /// The room for a name above its rows. On a terminal it takes two lines at most.
    pub(super) fn title_width(&self) -> usize {
        self.width(terminal_width().map_or(WIDEST, |width| (2 * width).clamp(80, WIDEST)))
    }
}

/// The display name if it fits, and otherwise a shorter one.
pub(super) fn fitted(symbol: &str, width: usize) -> Cow<'_, str> {
    let whole = display_name(symbol);
    if whole.chars().count() <= width { whole } else { short_name(&whole, width).into() }
}

/// The names of the functions that one run prints.
#[derive(Default)]
pub(super) struct Names<'a> {
    by_symbol: FxHashMap<&'a str, Cow<'a, str>>,
}

impl<'a> Names<'a> {
    pub(super) fn of_pairs(catalog: &'a Catalog, pairs: &[Pair], width: usize) -> Self {
        let ids = pairs.iter().flat_map(|pair| [pair.ptx, pair.sass]).flatten();
        Names::of(ids.map(|id| &*catalog.entry(id).name), width)
    }

    pub(super) fn of(symbols: impl Iterator<Item = &'a str>, width: usize) -> Self {
        Names::new(symbols, width, fitted)
    }

    /// For a table, where even a name that fits does without its return type.
    pub(super) fn signatures(symbols: impl Iterator<Item = &'a str>, width: usize) -> Self {
        Names::new(symbols, width, |symbol, width| short_name(symbol, width).into())
    }

    /// Where `shorten` makes two names alike, they show what differs between them instead.
    fn new(
        symbols: impl Iterator<Item = &'a str>,
        width: usize,
        shorten: fn(&str, usize) -> Cow<str>,
    ) -> Self {
        let symbols = Vec::from_iter(FxHashSet::from_iter(symbols));
        let mut names: Vec<_> =
            symbols.into_par_iter().map(|it| (shorten(it, width), it)).collect();
        names.par_sort_unstable();
        names.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(|alike| tell_apart(alike, width));
        Names { by_symbol: names.into_iter().map(|(name, symbol)| (symbol, name)).collect() }
    }

    pub(super) fn get<'s>(&'s self, symbol: &'s str) -> &'s str {
        self.by_symbol.get(symbol).map_or(symbol, |name| name)
    }
}

/// `alike` has each short name with its symbol, in the order of the symbols.
fn tell_apart(alike: &mut [(Cow<str>, &str)], width: usize) {
    if alike.len() == 1 {
        return;
    }
    let wholes: Vec<_> = alike.iter().map(|(_, symbol)| display_name(symbol)).collect();
    for (index, (name, _)) in alike.iter_mut().enumerate() {
        let around = &wholes[index.saturating_sub(1)..wholes.len().min(index + 2)];
        let mut others: Vec<&str> = around.iter().map(|whole| &**whole).collect();
        others.retain(|other| *other != wholes[index]);
        if !others.is_empty() {
            *name = contrasted(&wholes[index], &others, width).text.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_that_differ_late_stay_apart_and_short_ones_stay_whole() {
        let long = |n| format!("void gemm<Main<{}Stages<{n}> > >(int)", "a::Same, ".repeat(60));
        let symbols = [long(3), long(4), "void fill<int>(int*)".to_owned()];
        let names = Names::of(symbols.iter().map(String::as_str), 60);
        let [three, four, fill] = symbols.each_ref().map(|symbol| names.get(symbol));
        assert!(three.contains("Stages<3>") && four.contains("Stages<4>"), "{three} {four}");
        assert!(three.chars().count() <= 60);
        assert_eq!(fill, symbols[2]);
    }
}
