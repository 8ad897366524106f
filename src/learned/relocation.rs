//! Operands that the linker fills in, which nvdisasm prints as a symbol in place of a number.
//!
//! Bare words do not show them. The spelling of each kind is read from the listing that audits it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::WORD_BYTES;
use super::listing::Feature;
use super::numbers::push_hex;
use super::printer::Known;
use crate::binary::{LABEL, push_symbol};

/// An instruction whose last operand is relocated.
pub(super) struct Relocated {
    pub index: usize,
    /// Its text without the relocation, up to that operand.
    pub head: String,
    pub symbol: u32,
    /// The index of the instruction that it points at, if that is in the middle of the function.
    pub label: Option<usize>,
    pub feature: Feature,
}

/// The text of a bare word before its last operand, and from there on.
pub(super) fn split_at_last_operand(Known { word, fields, template }: &Known) -> (String, String) {
    let mut text = String::new();
    template.print(fields, *word, &mut text, |out| out.push('0'));
    let start = text.trim_end_matches([' ', ';']).rfind(' ').map_or(0, |blank| blank + 1);
    let operand = text.split_off(start);
    (text, operand)
}

/// What stands before the symbol, after it, and after the label if there is one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Spelling([Box<str>; 3]);

pub(super) type Spellings = FxHashMap<Feature, Spelling>;

impl Spelling {
    /// `listing` is nvdisasm's, without names.
    pub(super) fn read(relocated: &Relocated, listing: &str) -> Option<Self> {
        let (mut start, mut symbol) = (String::from("/*"), String::new());
        push_hex(&mut start, (relocated.index * WORD_BYTES) as u64, 4);
        start += "*/";
        start += &relocated.head;
        push_symbol(&mut symbol, relocated.symbol);

        let operand = listing.lines().find_map(|line| line.strip_prefix(&start))?;
        let (before, mut between) = operand.split_once(&symbol)?;
        let mut after = "";
        if relocated.label.is_some() {
            (between, after) = between.split_once(LABEL)?;
            after = after.trim_start_matches(|digit: char| digit.is_ascii_digit());
        }
        // Another symbol or label would be that of this one function.
        let parts = [before, between, after];
        if parts.iter().any(|part| part.contains(LABEL) || part.contains(char::is_control)) {
            return None;
        }
        Some(Spelling(parts.map(Box::from)))
    }

    pub(super) fn print(
        &self,
        relocated: &Relocated,
        out: &mut String,
        push_label: impl FnOnce(&mut String, usize),
    ) {
        let [before, between, after] = &self.0;
        out.push_str(&relocated.head);
        out.push_str(before);
        push_symbol(out, relocated.symbol);
        out.push_str(between);
        if let Some(label) = relocated.label {
            push_label(out, label);
        }
        out.push_str(after);
    }
}
