//! Which functions of two inputs are compared, and with which.

use std::path::Path;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Build, Builds};
use crate::cancel::Cancel;
use crate::catalog::{Entry, EntryId, Origin, Pair};
use crate::diff::{Likeness, Match, NEW, OLD, Pairing, code_identity};
use crate::isa::{Arch, Language};
use crate::workspace::{Batch, is_cuda_source};

impl Build {
    /// The copy of its PTX that `-lineinfo` keeps in a cubin is not shipped: no driver loads it.
    fn ships(&self, language: Language) -> bool {
        let mut entries = self.catalog.entries();
        entries.any(|(_, it)| it.language == language && it.origin.copy_in().is_none())
    }

    fn has_ptx(&self) -> bool {
        self.catalog.entries().any(|(_, it)| it.language == Language::Ptx)
    }

    fn is_folder(&self) -> bool {
        self.workspace.settings.inputs.iter().all(|input| input.is_dir())
    }

    /// Whether it shows all the code in a language that some fatbins have. A bare cubin has no
    /// room for PTX, and `cuobjdump -sass` prints only the heading of each PTX module.
    fn shows_all(&self, language: Language) -> Result<bool> {
        let is_in_fatbin = |entry: &Entry| match &entry.origin {
            _ if is_cuda_source(Path::new(&*entry.module.file)) => false,
            Origin::Cubin { image, .. } => image.arch.is_some(),
            Origin::Embedded(origin) => origin.text.image.arch.is_some(),
            Origin::Text(_) => false,
        };
        if self.catalog.entries().any(|(_, entry)| is_in_fatbin(entry)) {
            return Ok(true);
        }
        let first = self.catalog.entries().next().map(|(_, entry)| &entry.origin);
        let Some(Origin::Text(origin)) = first else { return Ok(false) };
        let text = origin.whole_text()?.unwrap_or_default();
        let [sass, ptx] = ["Fatbin elf code", "Fatbin ptx code"].map(|it| text.contains_str(it));
        let has_heading = if language == Language::Sass { sass } else { ptx };
        Ok((sass || ptx) && has_heading == self.ships(language))
    }
}

/// The functions of one side that take part.
#[derive(Default)]
struct Selected {
    ids: Vec<EntryId>,
    /// PTX with SASS of its own architecture, which stands for it as long as both are there.
    covered: FxHashMap<EntryId, EntryId>,
}

impl Selected {
    fn of(Build { workspace, catalog }: &Build, takes_sass: bool, takes_ptx: bool) -> Self {
        let pairs = catalog.pairs(&workspace.selection);
        let mut ids: Vec<_> =
            pairs.iter().flat_map(|pair| [pair.ptx, pair.sass]).flatten().collect();
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|&id| {
            let entry = catalog.entry(id);
            if entry.language == Language::Sass {
                return takes_sass;
            }
            let is_shipped = entry.origin.copy_in().is_none();
            !takes_sass || takes_ptx && is_shipped && workspace.selection.takes_arch(entry.arch)
        });
        let key = |id: EntryId| {
            let entry = catalog.entry(id);
            (&entry.name, entry.arch.map(Arch::plain))
        };
        let (sass, ptx): (Vec<_>, Vec<_>) =
            ids.iter().partition(|id| catalog.entry(**id).language == Language::Sass);
        let sass_by_key: FxHashMap<_, _> = sass.into_iter().map(|id| (key(id), id)).collect();
        let mut covered = FxHashMap::default();
        for id in ptx {
            if let Some(&sass) = sass_by_key.get(&key(id)) {
                covered.insert(id, sass);
            }
        }
        Selected { ids, covered }
    }
}

/// Covered PTX has a row only where it has come or gone and its SASS has not.
fn drop_covered_ptx(matches: &mut Vec<Match>, selected: &[Selected; 2]) {
    let mut lone = [FxHashSet::default(), FxHashSet::default()];
    for ids in matches.iter() {
        match *ids {
            [Some(old), None] => lone[OLD].insert(old),
            [None, Some(new)] => lone[NEW].insert(new),
            _ => continue,
        };
    }
    let sass_of = |side: usize, id| selected[side].covered.get(&id);
    matches.retain(|ids| match *ids {
        [Some(old), Some(new)] => sass_of(OLD, old).is_none() || sass_of(NEW, new).is_none(),
        [Some(old), None] => sass_of(OLD, old).is_none_or(|sass| !lone[OLD].contains(sass)),
        [None, Some(new)] => sass_of(NEW, new).is_none_or(|sass| !lone[NEW].contains(sass)),
        [None, None] => true,
    });
}

impl Builds {
    /// Whether both sides have the language, or one has it and the other is known to have none.
    fn compares(&self, language: Language) -> Result<bool> {
        let [old, new] = &self.sides;
        Ok(match [old.ships(language), new.ships(language)] {
            [true, true] => true,
            [false, false] => false,
            _ if old.is_folder() && new.is_folder() => true,
            _ => old.shows_all(language)? && new.shows_all(language)?,
        })
    }

    fn selected(&self) -> Result<[Selected; 2]> {
        let takes_sass = !self.prefers_ptx && self.compares(Language::Sass)?;
        let takes_ptx =
            self.compares(Language::Ptx)? || !takes_sass && self.sides.iter().all(Build::has_ptx);
        if !takes_sass && !takes_ptx {
            let lacking = &self.sides[if self.sides[OLD].has_ptx() { NEW } else { OLD }];
            bail!("{}: no PTX, and SASS cannot be compared with PTX", lacking.name());
        }
        let selected = self.sides.each_ref().map(|side| Selected::of(side, takes_sass, takes_ptx));
        if selected.iter().all(|side| side.ids.is_empty()) {
            let new @ Build { workspace, catalog } = &self.sides[NEW];
            let mut entries: Vec<_> = catalog.entries().map(|(_, entry)| entry).collect();
            entries.retain(|it| if it.language == Language::Sass { takes_sass } else { takes_ptx });
            bail!("{}: {}", new.name(), workspace.selection.why_nothing(catalog, &entries));
        }
        Ok(selected)
    }

    /// What to compare. It reads the functions that have no namesake on the other side.
    pub(crate) fn matches(&self, cancel: &Cancel) -> Result<Vec<Match>> {
        if !self.prefers_ptx
            && let Some(matches) = self.launch_matches()
        {
            return Ok(matches);
        }
        let mut selected = self.selected()?;
        let archs = self.sides.each_ref().map(|side| side.workspace.selection.arch);
        if archs[OLD] != archs[NEW] {
            // That one architecture has PTX and another has none is no change.
            for Selected { ids, covered } in &mut selected {
                ids.retain(|id| !covered.contains_key(id));
            }
        }
        let ids = selected.each_mut().map(|side| std::mem::take(&mut side.ids));
        let mut matches = self.paired(ids, cancel)?;
        drop_covered_ptx(&mut matches, &selected);
        Ok(matches)
    }

    fn paired(&self, ids: [Vec<EntryId>; 2], cancel: &Cancel) -> Result<Vec<Match>> {
        let catalogs = self.sides.each_ref().map(|side| &side.catalog);
        let roots = self.sides.each_ref().map(Build::name);
        let mut pairing = Pairing::by_name(catalogs, ids, |side, entry| {
            let inside = entry.module.file.strip_prefix(&*roots[side]).unwrap_or_default();
            inside.trim_start_matches(std::path::is_separator)
        });
        let codes = [OLD, NEW].map(|side| -> FxHashMap<_, _> {
            let code = |id| Some((id, code_identity(&self.sides[side].machine_code(id).ok()??)));
            pairing.candidates(side).into_par_iter().filter_map(code).collect()
        });
        pairing.by_fingerprint(|side, id| codes[side].get(&id));

        let mut likeness = [FxHashMap::default(), FxHashMap::default()];
        for (side, build) in self.sides.iter().enumerate() {
            let alone = |id| build.catalog.join(None, Some(id));
            let pairs: Vec<_> = pairing.candidates(side).into_iter().map(alone).collect();
            let read = |pair: Pair| build.load(pair.main(), cancel).map(|it| Likeness::of(&it));
            let keep = |pair: Pair, read: Result<Likeness>| {
                // What cannot be read can still pair by its name.
                if let Ok(read) = read {
                    likeness[side].insert(pair.main(), read);
                }
                Ok(())
            };
            Batch::new(&build.workspace, &build.catalog, &pairs, cancel).run(read, keep)?;
        }
        pairing.by_likeness(&likeness);
        Ok(pairing.finish())
    }
}
