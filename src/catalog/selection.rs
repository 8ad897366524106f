//! What `--kernel`, `--exclude` and `--arch` take from the inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Catalog, Entry, Module, Name, Pair, demangle, may_be_contrasted, nearest_names};
use crate::isa::{Arch, Language, Preference};

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub kernel: Option<Kernels>,
    pub arch: Option<Arch>,
}

/// The functions that any of some patterns takes, or all if there is none, less some others.
#[derive(Clone, Debug)]
pub(crate) struct Kernels {
    wanted: Vec<KernelPattern>,
    excluded: Vec<KernelPattern>,
}

impl Kernels {
    /// `None` without any pattern.
    pub(crate) fn new(wanted: Vec<KernelPattern>, excluded: Vec<KernelPattern>) -> Option<Self> {
        if wanted.is_empty() && excluded.is_empty() {
            None
        } else {
            Some(Kernels { wanted, excluded })
        }
    }

    fn symbols<'a>(&self, catalog: &'a Catalog) -> FxHashSet<&'a str> {
        let mut symbols = FxHashSet::default();
        if self.wanted.is_empty() {
            symbols = catalog.symbols().collect();
        }
        for pattern in &self.wanted {
            symbols.extend(pattern.symbols(catalog));
        }
        for symbol in self.excluded.iter().flat_map(|pattern| pattern.symbols(catalog)) {
            symbols.remove(symbol);
        }
        symbols
    }

    /// `None` if that depends on the other functions.
    fn takes_alone(&self, symbol: &str) -> Option<bool> {
        let any = |patterns: &[KernelPattern]| {
            let answers: Vec<_> = patterns.iter().map(|it| it.takes_alone(symbol)).collect();
            match answers.contains(&Some(true)) {
                false if answers.contains(&None) => None,
                is_taken => Some(is_taken),
            }
        };
        let is_wanted = if self.wanted.is_empty() { Some(true) } else { any(&self.wanted) };
        match (is_wanted, any(&self.excluded)) {
            (Some(false), _) | (_, Some(true)) => Some(false),
            (Some(true), Some(false)) => Some(true),
            _ => None,
        }
    }
}

/// One function's whole name, or else text or a regular expression that names hold.
#[derive(Clone, Debug)]
pub(crate) struct KernelPattern {
    text: String,
    /// `None` if the text is too long to be one, as a name of CUTLASS's can be.
    regex: Option<Regex>,
    whole_name: Option<Name>,
}

impl FromStr for KernelPattern {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut pattern =
            KernelPattern { text: text.to_owned(), regex: Regex::new(text).ok(), whole_name: None };
        if is_whole_name(text) {
            pattern.whole_name = Some(Name::parse(text));
        }
        Ok(pattern)
    }
}

/// Mangled, or with template arguments or parameters, and neither a fragment nor a regex.
fn is_whole_name(text: &str) -> bool {
    let is_regex = text.contains(['|', '\\', '^', '?']) || text.contains(".*");
    let is_closed =
        text.contains(['>', ')']) && text.matches('<').count() <= text.matches('>').count();
    let is_cut = text.ends_with('…') || text.ends_with("...");
    demangle(text).is_some() || !is_regex && (is_closed || is_cut)
}

impl KernelPattern {
    /// Whether a name holds the pattern, as it is spelled or demangled.
    fn is_in(&self, symbol: &str) -> bool {
        let holds = |name: &str| {
            name.contains(&self.text) || self.regex.as_ref().is_some_and(|it| it.is_match(name))
        };
        holds(symbol)
            || demangle(symbol).is_some_and(|name| holds(&name))
            || may_be_contrasted(&self.text, symbol)
    }

    /// `None` if that depends on whether another function has the whole name.
    fn takes_alone(&self, symbol: &str) -> Option<bool> {
        let Some(whole_name) = &self.whole_name else { return Some(self.is_in(symbol)) };
        if symbol == self.text {
            return Some(true);
        }
        if whole_name.may_fit(symbol) || self.is_in(symbol) { None } else { Some(false) }
    }

    fn symbols<'a>(&self, catalog: &'a Catalog) -> Vec<&'a str> {
        let named = self.whole_name.as_ref().map(|name| name.best_of(catalog.symbols()));
        match named {
            Some(symbols) if !symbols.is_empty() => symbols,
            _ => catalog.symbols().filter(|symbol| self.is_in(symbol)).collect(),
        }
    }
}

impl Selection {
    pub(crate) fn takes_all(&self) -> bool {
        self.kernel.is_none() && self.arch.is_none()
    }

    /// Whether code is for the architecture asked for. Code that states none is never ruled out.
    pub(crate) fn takes_arch(&self, arch: Option<Arch>) -> bool {
        self.arch.zip(arch).is_none_or(|(wanted, arch)| wanted.selects(arch))
    }

    /// Whether `takes_alone` can be undecided.
    pub(crate) fn may_depend_on_others(&self) -> bool {
        let mut patterns = self.kernel.iter().flat_map(|it| it.wanted.iter().chain(&it.excluded));
        patterns.any(|pattern| pattern.whole_name.is_some())
            || self.arch.is_some_and(Arch::has_stand_ins)
    }

    /// Whether a function is taken, if that can be told without knowing the other functions.
    /// PTX goes by its own target.
    pub(crate) fn takes_alone(&self, entry: &Entry) -> Option<bool> {
        let is_for_arch = self.takes_arch(entry.arch);
        if !is_for_arch && self.preference(entry).is_none() {
            return Some(false);
        }
        if let Some(kernels) = &self.kernel
            && !kernels.takes_alone(&entry.name)?
        {
            return Some(false);
        }
        if is_for_arch { Some(true) } else { None }
    }

    /// The rank of a function's SASS among all that the architecture asked for can run.
    fn preference(&self, entry: &Entry) -> Option<Preference> {
        match entry.language {
            Language::Sass => self.arch?.preference_for(entry.arch?),
            Language::Ptx => None,
        }
    }

    /// What is taken of these inputs.
    pub(crate) fn among(&self, catalog: &Catalog) -> Selected {
        let mut selected = Selected { selection: self.clone(), ..Selected::default() };
        if let Some(kernel) = &self.kernel {
            selected.symbols = Some(kernel.symbols(catalog).into_iter().map(Into::into).collect());
        }
        for (_, entry) in catalog.entries() {
            let Some(preference) = self.preference(entry) else { continue };
            let of_name = selected.best_of_name.entry(entry.name.clone()).or_insert(preference);
            *of_name = preference.min(*of_name);
            let of_module =
                selected.best_of_module.entry(entry.module.clone()).or_insert(preference);
            *of_module = preference.min(*of_module);
        }
        selected
    }

    /// Why nothing is taken of these functions, and what there is instead.
    pub(crate) fn why_nothing(&self, catalog: &Catalog, entries: &[&Entry]) -> String {
        let selected = self.among(catalog);
        let mut offered = BTreeSet::new();
        for entry in entries {
            if selected.takes_name(&entry.name)
                && let Some(arch) = entry.arch
            {
                offered.insert(arch);
            }
        }
        if let Some(arch) = self.arch
            && !offered.is_empty()
        {
            let offered: Vec<_> = offered.iter().map(Arch::to_string).collect();
            return format!("nothing for {arch}, only for {}", offered.join(", "));
        }
        let symbols: FxHashSet<&str> = entries.iter().map(|entry| &*entry.name).collect();
        let wanted = self.kernel.as_ref().map_or(&[][..], |kernels| &kernels.wanted);
        let is_named = |pattern: &KernelPattern| !pattern.symbols(catalog).is_empty();
        if self.kernel.as_ref().is_some_and(|kernels| !kernels.excluded.is_empty())
            && wanted.iter().all(is_named)
        {
            return "--exclude leaves no function".to_owned();
        }
        let wanted = wanted.first().map_or("", |pattern| &pattern.text);
        let nearest = nearest_names(wanted, symbols.into_par_iter());
        let arch = self.arch.map(|arch| format!(" for {arch}")).unwrap_or_default();
        format!("no function{arch} matches --kernel; the nearest: {nearest}")
    }

    /// Where `--kernel` is repeated, a misspelt one would leave functions out without a word.
    pub(crate) fn require_every_pattern(&self, catalogs: &[&Catalog]) -> anyhow::Result<()> {
        let Some(Kernels { wanted, .. }) = &self.kernel else { return Ok(()) };
        if wanted.len() < 2 {
            return Ok(());
        }
        for pattern in wanted {
            if catalogs.iter().all(|catalog| pattern.symbols(catalog).is_empty())
                && let Some(catalog) = catalogs.last()
            {
                let (text, nearest) =
                    (&pattern.text, nearest_names(&pattern.text, catalog.symbols()));
                anyhow::bail!("no function matches --kernel {text}; the nearest: {nearest}");
            }
        }
        Ok(())
    }

    /// As `note_on_stand_ins`, for all that is selected from the catalog.
    pub(crate) fn note_on_fallback(&self, catalog: &Catalog) -> Option<String> {
        if !self.arch.is_some_and(Arch::has_stand_ins) {
            return None;
        }
        self.note_on_stand_ins(catalog, &catalog.pairs(self))
    }

    /// Says which of the pairs have code for an earlier chip, if any have.
    pub(crate) fn note_on_stand_ins(&self, catalog: &Catalog, pairs: &[Pair]) -> Option<String> {
        let mut counts = BTreeMap::<Arch, usize>::new();
        for sass in pairs.iter().filter_map(|pair| pair.sass) {
            let arch = catalog.entry(sass).arch;
            if !self.takes_arch(arch) {
                *counts.entry(arch?).or_default() += 1;
            }
        }
        let total: usize = counts.values().sum();
        let functions = match total {
            0 => return None,
            1 => "1 function has".to_owned(),
            _ => format!("{total} functions have"),
        };
        let archs = counts.keys().map(Arch::to_string).collect::<Vec<_>>().join(" or ");
        Some(format!("{functions} no {} code; taking the {archs} code that runs there", self.arch?))
    }
}

/// A selection, settled against every function of the inputs.
#[derive(Default)]
pub(crate) struct Selected {
    selection: Selection,
    symbols: Option<FxHashSet<Box<str>>>,
    best_of_name: FxHashMap<Arc<str>, Preference>,
    best_of_module: FxHashMap<Arc<Module>, Preference>,
}

impl Selected {
    pub(crate) fn takes_name(&self, symbol: &str) -> bool {
        self.symbols.as_ref().is_none_or(|symbols| symbols.contains(symbol))
    }

    /// As the driver does, it takes SASS for an earlier chip where there is none nearer.
    pub(crate) fn takes_arch_of(&self, entry: &Entry) -> bool {
        if self.selection.takes_arch(entry.arch) {
            return true;
        }
        let Some(preference) = self.selection.preference(entry) else { return false };
        let rivals = [self.best_of_name.get(&entry.name), self.best_of_module.get(&entry.module)];
        rivals.into_iter().flatten().all(|best| preference <= *best)
    }
}
