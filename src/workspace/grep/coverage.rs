//! What a search has looked at, so that "no match" is never said of code that it has not.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::{Error, anyhow};

use super::Search;
use crate::catalog::{Entry, Origin, Unread};
use crate::isa::{Function, Language};
use crate::search::{Query, names_opcode, no_such_opcode};
use crate::toolchain::OMITTED;

pub(super) struct Coverage {
    has_searched: AtomicBool,
    /// The opcodes asked for that no table has. They are misspelt, unless the inputs have them.
    doubtful: Vec<String>,
    /// The opcodes in the inputs; kept only while some are doubtful.
    seen: Mutex<BTreeSet<String>>,
    /// Lines that no filter could judge.
    unreadable: AtomicUsize,
    /// The functions with instructions for which nvdisasm has no text.
    with_omissions: Mutex<BTreeSet<Arc<str>>>,
}

fn without_modifiers(mnemonic: &str) -> &str {
    mnemonic.split('.').next().unwrap_or(mnemonic)
}

fn count_omissions(listing: &str) -> usize {
    memchr::memmem::find_iter(listing.as_bytes(), OMITTED).count()
}

impl Coverage {
    pub(super) fn new(query: &Query) -> Self {
        Coverage {
            has_searched: AtomicBool::new(false),
            doubtful: query.meaning.unknown_opcodes().map(str::to_owned).collect(),
            seen: Mutex::default(),
            unreadable: AtomicUsize::new(0),
            with_omissions: Mutex::default(),
        }
    }

    pub(super) fn has_searched(&self) -> bool {
        self.has_searched.load(Relaxed)
    }

    pub(super) fn note_searched(&self) {
        self.has_searched.store(true, Relaxed);
    }

    pub(super) fn needs_opcodes(&self) -> bool {
        !self.doubtful.is_empty()
    }

    pub(super) fn note_mnemonic(&self, mnemonic: &str) {
        if self.needs_opcodes() {
            let mut seen = self.seen.lock().expect("no panic while held");
            seen.insert(without_modifiers(mnemonic).to_owned());
        }
    }

    pub(super) fn note_listing(&self, entry: &Entry, listing: &str) {
        if matches!(entry.origin, Origin::Cubin { .. }) && count_omissions(listing) > 0 {
            self.with_omissions.lock().expect("no panic while held").insert(entry.name.clone());
        }
    }

    /// For a function to which filters by meaning are applied.
    pub(super) fn note_filtered(&self, function: &Function) {
        if !function.problems.is_empty() {
            let lines = function.problems.len().saturating_sub(count_omissions(&function.text));
            self.unreadable.fetch_add(lines, Relaxed);
        }
        if self.needs_opcodes() {
            let mnemonics = function.instructions.iter().map(|it| function.str(it.mnemonic));
            for mnemonic in BTreeSet::from_iter(mnemonics) {
                self.note_mnemonic(mnemonic);
            }
        }
    }
}

impl Search<'_> {
    /// The errors of a search that has run to its end, for what it has not looked at.
    pub(super) fn omissions(&self, has_bad_input: bool) -> Vec<Error> {
        let Coverage { doubtful, seen, unreadable, with_omissions, .. } = &self.coverage;
        let inputs = self.workspace.inputs.names();
        let mut errors = Vec::new();
        if !self.coverage.has_searched() {
            if let Some(why) = self.why_nothing_was_searched(has_bad_input) {
                errors.push(anyhow!("{inputs}: {why}"));
            }
            return errors;
        }
        let seen = seen.lock().expect("no panic while held");
        for wanted in doubtful {
            if !seen.iter().any(|opcode| names_opcode(wanted, opcode)) {
                errors.push(Error::msg(no_such_opcode(wanted, &seen)));
            }
        }
        if let count @ 1.. = unreadable.load(Relaxed) {
            let why = format!("lines that look like instructions ({count}); `list` says where");
            errors.push(Error::new(Unread(why)).context(inputs.clone()));
        }
        let functions = with_omissions.lock().expect("no panic while held");
        if let Some(first) = functions.first() {
            let others = match functions.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let why = format!("instructions that nvdisasm does not print, in {first}{others}");
            errors.push(Error::new(Unread(why)).context(inputs));
        }
        errors
    }

    fn why_nothing_was_searched(&self, has_bad_input: bool) -> Option<String> {
        let (catalog, query) = (self.every_function(), &self.request.query);
        let mut entries: Vec<_> = catalog.entries().map(|(_, entry)| entry).collect();
        entries.retain(|entry| query.takes_language(entry.language));
        // A search by lines passes over PTX without a match, and never learns its functions.
        if entries.iter().any(|entry| self.takes(entry)) || catalog.is_empty() && has_bad_input {
            return None;
        }
        Some(match query.language {
            _ if self.request.inline_asm => "no source file found".to_owned(),
            _ if !entries.is_empty() => self.workspace.selection.why_nothing(&catalog, &entries),
            Some(Language::Ptx) => "no PTX found".to_owned(),
            Some(Language::Sass) => "no SASS found".to_owned(),
            None => "no PTX or SASS found".to_owned(),
        })
    }
}
