//! Finding functions by a name as a profiler, a debugger or a person spells it.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::{Catalog, base_name, display_name};

type Spellings = FxHashMap<String, Vec<Arc<str>>>;

pub struct Names {
    exact: FxHashSet<Arc<str>>,
    /// By signature, then by bare name. Built on first use, as it demangles everything.
    loose: OnceLock<[Spellings; 2]>,
}

/// Tools disagree on blanks, on where `const` goes, and on printing the return type.
fn spellings(name: &str) -> [String; 2] {
    let full = display_name(name);
    let words = full.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let signature = words.filter(|word| !matches!(*word, "" | "const" | "void"));
    [signature.collect::<Vec<_>>().join(" "), base_name(&full)]
}

impl Names {
    pub fn of(catalog: &Catalog) -> Self {
        let exact = catalog.entries().map(|(_, entry)| entry.name.clone()).collect();
        Names { exact, loose: OnceLock::new() }
    }

    /// The functions that fit best, as the input spells them.
    pub fn matching(&self, name: &str) -> Vec<Arc<str>> {
        if let Some(exact) = self.exact.get(name) {
            return vec![exact.clone()];
        }
        // Another mangled name is another function.
        let tiers = if name.starts_with("_Z") { 1 } else { 2 };
        let loose = self.loose.get_or_init(|| {
            let spelled: Vec<_> =
                self.exact.par_iter().map(|name| (spellings(name), name)).collect();
            let mut loose = <[Spellings; 2]>::default();
            for (keys, name) in spelled {
                for (map, key) in loose.iter_mut().zip(keys) {
                    map.entry(key).or_default().push(name.clone());
                }
            }
            loose
        });
        let mut tiers = loose.iter().zip(spellings(name)).take(tiers);
        tiers.find_map(|(map, key)| map.get(&key).cloned()).unwrap_or_default()
    }
}
