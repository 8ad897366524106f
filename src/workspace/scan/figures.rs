//! Gives a listing the figures that a log of `ptxas -v` or a `-res-usage` file beside it states.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::catalog::text::Figures;
use crate::catalog::{Entry, Origin};
use crate::isa::{Language, Resources};
use crate::text::Source;
use crate::workspace::{Content, Workspace};

/// A listing shows itself this soon, and is then read no further.
const HEAD: u64 = 64 << 10;
/// No more of a log is read.
const LONGEST_LOG: u64 = 256 << 20;

/// How near two files are, from the nearest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    SameFile,
    /// `k.sm_90.sass` and `k.sm_90.log` in one folder.
    OtherExtension,
    /// `k.sm_90.sass` and `k.log` in one folder.
    SameStem,
    SameFolder,
    Elsewhere,
}

impl Distance {
    fn between(a: &str, b: &str) -> Self {
        let (a, b) = (Path::new(a), Path::new(b));
        if a == b {
            Distance::SameFile
        } else if a.parent() != b.parent() {
            Distance::Elsewhere
        } else if a.file_stem() == b.file_stem() {
            Distance::OtherExtension
        } else if a.file_prefix() == b.file_prefix() {
            Distance::SameStem
        } else {
            Distance::SameFolder
        }
    }
}

struct ListingFile {
    name: Arc<str>,
    /// It may have several architectures.
    is_of_fatbin: bool,
}

struct Log {
    name: Arc<str>,
    /// To the nearest listings. It is not lent to others, which may be of another build.
    reach: Distance,
    /// The listing at that distance, if there is just one and it is of a bare cubin.
    only_cubin: Option<Arc<str>>,
}

/// The logs among the inputs. They are read when the first function lacks its figures.
#[derive(Default)]
pub(super) struct Logs {
    are_read: bool,
    logs: Vec<Log>,
    /// Each with the index of its log.
    by_function: FxHashMap<String, Vec<(usize, Figures)>>,
}

fn is_listing(text: &[u8]) -> bool {
    ["Function : ", ".text.", "/*0000*/", "/*0008*/"].iter().any(|mark| text.contains_str(mark))
}

/// Whether a text that has no code is an input all the same.
pub(super) fn is_log(source: &Source) -> bool {
    source.read(0..LONGEST_LOG).is_ok_and(|text| !figures_in(&text).is_empty())
}

fn figures_in(text: &[u8]) -> Vec<Figures> {
    if Figures::may_be_in(text) { Figures::all_in(text) } else { Vec::new() }
}

impl Logs {
    pub(super) fn complete(&mut self, entries: &mut [Entry], workspace: &Workspace) {
        for entry in entries {
            let is_listed =
                entry.language == Language::Sass && matches!(entry.origin, Origin::Text(_));
            if !is_listed || entry.resources.stack.is_some() {
                continue;
            }
            if !std::mem::replace(&mut self.are_read, true) {
                self.read(workspace);
            }
            match self.figures_of(entry)[..] {
                [] => {}
                [only] => entry.resources = only,
                _ => workspace.note(format!(
                    "{}: the logs beside it disagree on a function, which gets no figures",
                    entry.module.file
                )),
            }
        }
    }

    /// The scan reports the inputs that cannot be read.
    fn read(&mut self, workspace: &Workspace) {
        let mut listings = Vec::new();
        for input in workspace.inputs.files().flatten() {
            let Content::Text(source) = &input.content else { continue };
            let Ok(mut text) = source.read(0..HEAD) else { continue };
            let has_own_figures_at_most = is_listing(&text) && !text.contains_str("ptxas info");
            if !has_own_figures_at_most && !text.contains_str(".version ") {
                text = source.read(0..LONGEST_LOG).unwrap_or_default();
                self.add(&input.file, figures_in(&text));
            }
            if is_listing(&text) {
                let is_of_fatbin = text.contains_str("Fatbin elf code");
                listings.push(ListingFile { name: input.file, is_of_fatbin });
            }
        }
        for log in &mut self.logs {
            let distance = |listing: &ListingFile| Distance::between(&log.name, &listing.name);
            log.reach = listings.iter().map(distance).min().unwrap_or(Distance::Elsewhere);
            let nearest: Vec<_> = listings.iter().filter(|it| distance(it) == log.reach).collect();
            if let [ListingFile { name, is_of_fatbin: false }] = nearest[..] {
                log.only_cubin = Some(name.clone());
            }
        }
    }

    fn add(&mut self, name: &Arc<str>, all: Vec<Figures>) {
        if all.is_empty() {
            return;
        }
        for figures in all {
            let known = self.by_function.entry(figures.function.clone()).or_default();
            known.push((self.logs.len(), figures));
        }
        self.logs.push(Log { name: name.clone(), reach: Distance::Elsewhere, only_cubin: None });
    }

    /// What the nearest logs say, each answer once.
    fn figures_of(&self, entry: &Entry) -> Vec<Resources> {
        let mut found = Vec::new();
        for (log, figures) in self.by_function.get(&*entry.name).into_iter().flatten() {
            let (log, listing) = (&self.logs[*log], &entry.module.file);
            let is_for_it = match figures.arch.zip(entry.arch) {
                Some((stated, own)) => stated.plain() == own.plain(),
                None => log.only_cubin.as_ref() == Some(listing),
            };
            let distance = Distance::between(&log.name, listing);
            if is_for_it && distance <= log.reach {
                found.push((distance, figures.resources));
            }
        }
        let nearest = found.iter().map(|(distance, _)| *distance).min();
        found.retain(|(distance, _)| Some(*distance) == nearest);
        // A log and a `-res-usage` file of one build differ in what else they state.
        found.sort_by_key(|(_, it)| (it.registers, it.stack, it.constant.is_none()));
        found.dedup_by(|(_, a), (_, b)| {
            let is_one = a.shared == b.shared || a.constant.is_some() != b.constant.is_some();
            (a.registers, a.stack) == (b.registers, b.stack) && is_one
        });
        found.into_iter().map(|(_, resources)| resources).collect()
    }
}
