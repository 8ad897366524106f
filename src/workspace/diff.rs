//! Compares the functions of two inputs.

use std::sync::Arc;

use anyhow::{Error, Result, bail};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Effort, Workspace};
use crate::binary::MachineCode;
use crate::cancel::Cancel;
use crate::catalog::{Catalog, Entry, EntryId, Origin, Pair};
use crate::diff::{
    self, Banks, Judgement, Likeness, Match, NEW, Note, OLD, Pairing, Profile, Rows, Summary,
    Verdict,
};
use crate::isa::{Function, Language};

/// One of the two inputs, scanned.
#[derive(Clone)]
pub struct Build {
    pub workspace: Arc<Workspace>,
    pub catalog: Catalog,
}

impl Build {
    fn load(&self, id: EntryId, cancel: &Cancel) -> Result<Arc<Function>> {
        self.workspace.load(&self.catalog, id, cancel)
    }

    fn machine_code(&self, id: EntryId) -> Result<Option<MachineCode>> {
        self.workspace.machine_code(self.catalog.entry(id))
    }

    fn name(&self) -> std::borrow::Cow<'_, str> {
        self.workspace.settings.inputs.first().map(|it| it.to_string_lossy()).unwrap_or_default()
    }
}

/// The old build and the new.
#[derive(Clone)]
pub struct Builds {
    pub sides: [Build; 2],
    /// Compare PTX, even where there is SASS.
    pub prefers_ptx: bool,
}

/// The verdict on one function for one architecture.
#[derive(Clone, Debug)]
pub struct Compared {
    pub ids: Match,
    pub verdict: Verdict,
    pub notes: Vec<Note>,
    /// `None` where the code did not have to be read, or could not be.
    pub summary: Option<Summary>,
}

impl Compared {
    /// The summary and the notes on one line.
    pub fn remarks(&self) -> String {
        let summary = self.summary.iter().map(Summary::to_string).filter(|it| !it.is_empty());
        summary.chain(self.notes.iter().map(Note::to_string)).collect::<Vec<_>>().join(" · ")
    }
}

/// The functions of a match, side by side.
pub struct Detail {
    pub functions: [Option<Arc<Function>>; 2],
    pub rows: Rows,
}

impl Builds {
    /// Scans both inputs. There is an error for each bad file.
    pub fn open(
        workspaces: [Arc<Workspace>; 2],
        prefers_ptx: bool,
        cancel: &Cancel,
    ) -> (Self, Vec<Error>) {
        let mut errors = Vec::new();
        let sides = std::thread::scope(|scope| {
            let scan = |it: Arc<Workspace>| scope.spawn(move || (it.catalog(cancel), it));
            workspaces.map(scan).map(|scan| {
                let ((catalog, found), workspace) = scan.join().expect("a scan does not panic");
                errors.extend(found);
                Build { workspace, catalog }
            })
        });
        (Builds { sides, prefers_ptx }, errors)
    }

    pub fn entries(&self, ids: Match) -> [Option<&Entry>; 2] {
        [OLD, NEW].map(|side| Some(self.sides[side].catalog.entry(ids[side]?)))
    }

    /// The entry that names a match: the new one, or else the old.
    pub fn entry(&self, ids: Match) -> &Entry {
        let [old, new] = self.entries(ids);
        new.or(old).expect("a match has at least one side")
    }

    /// One side's function with its PTX, for `Workspace::align`.
    pub fn pair(&self, ids: Match, side: usize) -> Option<Pair> {
        Some(self.sides[side].catalog.pair_of(ids[side]?))
    }

    /// SASS where both sides have some, and PTX for the architectures that SASS does not cover.
    fn selected(&self) -> Result<[Vec<EntryId>; 2]> {
        let all = self.sides.each_ref().map(|Build { workspace, catalog }| {
            let pairs = catalog.pairs(&workspace.selection);
            let mut ids: Vec<_> = pairs.iter().flat_map(|it| [it.ptx, it.sass]).flatten().collect();
            ids.sort_unstable();
            ids.dedup();
            ids.into_iter().map(|id| (id, catalog.entry(id))).collect::<Vec<_>>()
        });
        let offers = |side: usize, language| {
            self.sides[side].catalog.entries().any(|(_, it)| it.language == language)
        };
        let is_shared = |language| offers(OLD, language) && offers(NEW, language);
        let takes_sass = is_shared(Language::Sass) && !self.prefers_ptx;
        let takes_ptx = is_shared(Language::Ptx);
        if !takes_sass && !takes_ptx {
            let lacking = &self.sides[if offers(OLD, Language::Ptx) { NEW } else { OLD }];
            bail!("{}: no PTX, and SASS cannot be compared with PTX", lacking.name());
        }
        let selected = [OLD, NEW].map(|side| -> Vec<_> {
            let number = |entry: &Entry| entry.arch.map(|arch| arch.number);
            let sass = all[side].iter().filter(|(_, it)| it.language == Language::Sass);
            let covered: FxHashSet<_> = sass.map(|(_, it)| (&it.name, number(it))).collect();
            let selection = &self.sides[side].workspace.selection;
            let is_wanted = |entry: &Entry| match entry.language {
                Language::Sass => takes_sass,
                Language::Ptx if !takes_sass => true,
                Language::Ptx => {
                    let is_covered = covered.contains(&(&entry.name, number(entry)));
                    takes_ptx && !is_covered && selection.takes_arch(entry.arch)
                }
            };
            all[side].iter().filter(|(_, it)| is_wanted(it)).map(|(id, _)| *id).collect()
        });
        if selected.iter().all(Vec::is_empty) {
            bail!("{}: no function matches --kernel and --arch", self.sides[NEW].name());
        }
        Ok(selected)
    }

    /// What to compare. It reads the functions that have no namesake on the other side.
    pub fn matches(&self, cancel: &Cancel) -> Result<Vec<Match>> {
        let catalogs = self.sides.each_ref().map(|side| &side.catalog);
        let roots = self.sides.each_ref().map(Build::name);
        let mut pairing = Pairing::by_name(catalogs, self.selected()?, |side, entry| {
            let inside = entry.module.file.strip_prefix(&*roots[side]).unwrap_or_default();
            inside.trim_start_matches(std::path::is_separator)
        });
        let codes = [OLD, NEW].map(|side| -> FxHashMap<_, _> {
            let code = |id| Some((id, self.sides[side].machine_code(id).ok()??.code));
            pairing.candidates(side).into_par_iter().filter_map(code).collect()
        });
        pairing.by_fingerprint(|side, id| codes[side].get(&id));

        let mut likeness = [FxHashMap::default(), FxHashMap::default()];
        for (side, build) in self.sides.iter().enumerate() {
            let alone = |id| build.catalog.join(None, Some(id));
            let pairs: Vec<_> = pairing.candidates(side).into_iter().map(alone).collect();
            let read = |pair: Pair| build.load(pair.main(), cancel).map(|it| Likeness::of(&it));
            build.workspace.for_each(
                &build.catalog,
                &pairs,
                Effort::Instant,
                cancel,
                read,
                |pair, it| {
                    // What cannot be read can still pair by its name.
                    likeness[side].extend(it.ok().map(|it| (pair.main(), it)));
                    Ok(())
                },
            )?;
        }
        pairing.by_likeness(&likeness);
        Ok(pairing.finish())
    }

    /// Judges every match on every core, and hands the results to `consume` in order. A function
    /// that cannot be read is `changed`, with `Note::NotLoaded`.
    pub fn compare(
        &self,
        matches: &[Match],
        cancel: &Cancel,
        mut consume: impl FnMut(Compared) -> Result<()>,
    ) -> Result<()> {
        for window in self.windows(matches) {
            cancel.check()?;
            let is_equal = |ids: &Match| self.is_plainly_equal(*ids, cancel).unwrap_or(false);
            let equal: Vec<_> = window.par_iter().map(is_equal).collect();
            let unequal =
                window.iter().zip(&equal).filter(|(ids, equal)| !**equal && !ids.contains(&None));
            self.prefetch(unequal.map(|(ids, _)| *ids), cancel)?;
            let judge = |(&ids, is_equal): (&Match, bool)| {
                let bare = |verdict, notes| Compared { ids, verdict, notes, summary: None };
                match ids {
                    [None, _] => bare(Verdict::Added, Vec::new()),
                    [_, None] => bare(Verdict::Removed, Vec::new()),
                    _ if is_equal => bare(Verdict::Identical, Vec::new()),
                    [Some(old), Some(new)] => {
                        self.judge([old, new], cancel).unwrap_or_else(|error| {
                            bare(Verdict::Changed, vec![Note::NotLoaded(format!("{error:#}"))])
                        })
                    }
                }
            };
            let compared: Vec<_> = window.par_iter().zip(equal).map(judge).collect();
            cancel.check()?;
            compared.into_iter().try_for_each(&mut consume)?;
        }
        Ok(())
    }

    /// Runs of matches that are long enough to fill nvdisasm's batches and every core.
    pub fn windows<'m>(&self, mut matches: &'m [Match]) -> impl Iterator<Item = &'m [Match]> {
        let most = rayon::current_num_threads() as u64 * (1 << 18);
        std::iter::from_fn(move || {
            let mut instructions = 0;
            let fits = |ids: &&Match| {
                let size = self.entry(**ids).instructions.unwrap_or(0);
                let before = instructions;
                instructions += u64::from(size);
                before < most
            };
            let length = matches.iter().take_while(fits).count();
            matches.split_off(..length).filter(|window| !window.is_empty())
        })
    }

    /// Disassembles both sides of these matches in batches.
    pub fn prefetch(
        &self,
        matches: impl Iterator<Item = Match> + Clone,
        cancel: &Cancel,
    ) -> Result<()> {
        let fetch = |side: usize, ids: Vec<EntryId>| {
            self.sides[side].workspace.prefetch(&self.sides[side].catalog, &ids, cancel)
        };
        let [old, new] =
            [OLD, NEW].map(|side| matches.clone().filter_map(|ids| ids[side]).collect());
        std::thread::scope(|scope| {
            let old = scope.spawn(|| fetch(OLD, old));
            fetch(NEW, new).and(old.join().expect("a prefetch does not panic"))
        })
    }

    /// Whether the bytes, or the text, leave nothing to disassemble or parse.
    fn is_plainly_equal(&self, ids: Match, cancel: &Cancel) -> Result<bool> {
        let [Some(old), Some(new)] = self.entries(ids) else { return Ok(false) };
        let is_alike = old.language == Language::Sass
            && (old.arch, old.instructions) == (new.arch, new.instructions)
            && old.unreadable + new.unreadable == 0;
        let [old_side, new_side] = self.sides.each_ref().map(|side| &side.workspace);
        Ok(match (&old.origin, &new.origin) {
            _ if !is_alike => false,
            (Origin::Text(_), Origin::Text(_)) => {
                let text = old_side.listing(old, cancel)?.0;
                // Without control bits there is a note to give, which takes a parse.
                let has_control =
                    old.arch.is_some_and(|arch| arch.number >= 50) && text.contains("/* 0x");
                has_control && text == new_side.listing(new, cancel)?.0
            }
            _ => match (old_side.machine_code(old)?, new_side.machine_code(new)?) {
                (Some(a), Some(b)) => {
                    a.code == b.code && diff::are_equal(banks([&a, &b], [old, new]))
                }
                _ => false,
            },
        })
    }

    fn judge(&self, ids: [EntryId; 2], cancel: &Cancel) -> Result<Compared> {
        let entries = [OLD, NEW].map(|side| self.sides[side].catalog.entry(ids[side]));
        let load = |side: usize| self.sides[side].load(ids[side], cancel);
        let (old, new) = rayon::join(|| load(OLD), || load(NEW));
        let functions = [&*old?, &*new?];
        let Judgement { mut verdict, mut notes } = diff::judge(functions);
        let [old_code, new_code] = [OLD, NEW].map(|side| self.sides[side].machine_code(ids[side]));
        if verdict < Verdict::Changed
            && let (Some(old), Some(new)) = (old_code?, new_code?)
            && let Some(note) =
                diff::differing_constant(functions[OLD], banks([&old, &new], entries))
        {
            verdict = Verdict::Changed;
            notes.insert(0, note);
        }
        let profile = |side: usize| Profile::of(functions[side], entries[side].resources);
        let summary = (verdict != Verdict::Identical).then(|| Summary::of([OLD, NEW].map(profile)));
        Ok(Compared { ids: ids.map(Some), verdict, notes, summary })
    }

    pub fn detail(&self, ids: Match, cancel: &Cancel) -> Result<Detail> {
        let load = |side: usize| ids[side].map(|id| self.sides[side].load(id, cancel)).transpose();
        let (old, new) = rayon::join(|| load(OLD), || load(NEW));
        let functions = [old?, new?];
        Ok(Detail { rows: Rows::of(functions.each_ref().map(Option::as_deref)), functions })
    }
}

fn banks<'a>(codes: [&'a MachineCode; 2], entries: [&'a Entry; 2]) -> [Banks<'a>; 2] {
    [OLD, NEW].map(|side| Banks { code: codes[side], owner: &entries[side].name })
}
