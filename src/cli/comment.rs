//! The Markdown of many functions, within the size of one comment.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::names::Names;
use super::objection::Objection;
use crate::catalog::Entry;
use crate::render::counted;
use crate::render::markdown::{LONGEST_COMMENT, code, cut, folded, prose};

const MOST_OBJECTIONS: usize = 10;

#[derive(Default)]
pub(super) struct Comment {
    text: String,
    left_out: usize,
}

impl Comment {
    /// Adds a block that is about no single function, and is short.
    pub(super) fn add(&mut self, markdown: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += markdown.trim_end();
        self.text.push('\n');
    }

    /// Says whether the gates hold, with an item for each function and measure that does not.
    /// `is_complete` says that they were given every function.
    pub(super) fn add_verdict(
        &mut self,
        gates: &str,
        objections: &[(&Entry, Objection)],
        is_complete: bool,
        names: &Names,
    ) {
        let (mut items, mut places) = (Vec::new(), FxHashMap::default());
        for (entry, objection) in objections {
            let key = (&entry.name, objection.measure, objection.is_broken);
            let place = *places.entry(key).or_insert(items.len());
            if place == items.len() {
                items.push((entry, objection, Vec::new()));
            }
            items[place].2.extend(entry.arch.map(|arch| arch.to_string()));
        }
        items.sort_by_key(|(_, objection, _)| !objection.is_broken);
        let verdict = match items.first() {
            Some((_, first, _)) if first.is_broken => "Failed",
            None if is_complete => "Passed",
            _ => "Could not be checked",
        };
        let mut text = format!("**{verdict}:** {}\n\n", code(gates));
        for (entry, objection, archs) in items.iter().take(MOST_OBJECTIONS) {
            let (name, message) = (code(names.get(&entry.name)), prose(&cut(&objection.message)));
            text += &match &archs[..] {
                [] => format!("- {name} {message}\n"),
                [arch] => format!("- {name} on {arch} {message}\n"),
                [arch, more @ ..] => {
                    format!("- {name} on {arch} {message}; also {}\n", more.join(", "))
                }
            };
        }
        if items.len() > MOST_OBJECTIONS {
            text += &format!("- and {} more\n", items.len() - MOST_OBJECTIONS);
        }
        self.add(&text);
    }

    pub(super) fn add_omissions(&mut self, is_complete: bool) {
        if !is_complete {
            self.add("Some of the input could not be read; the log says which.");
        }
    }

    /// Adds the block of one function, or counts it once there is no more room.
    pub(super) fn add_function(&mut self, markdown: &str) {
        if self.left_out > 0 || markdown.len() > self.room() && !self.text.is_empty() {
            self.left_out += 1;
        } else {
            self.add(markdown);
        }
    }

    /// Adds the blocks of some functions under a summary that opens them.
    pub(super) fn add_folded<'a>(&mut self, summary: &str, blocks: impl Iterator<Item = &'a str>) {
        let mut inside = String::new();
        for block in blocks {
            if self.left_out > 0 || inside.len() + block.len() > self.room() {
                self.left_out += 1;
            } else {
                inside += &format!("{}\n\n", block.trim_end());
            }
        }
        if !inside.is_empty() {
            self.add(&folded(summary, &inside));
        }
    }

    fn room(&self) -> usize {
        LONGEST_COMMENT.saturating_sub(self.text.len())
    }

    pub(super) fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        if self.left_out > 0 {
            let count = counted(self.left_out, "more function");
            self.add(&format!("There is no room for {count}; `-k` chooses among them."));
        }
        out.write_all(self.text.as_bytes())?;
        out.flush()
    }
}
