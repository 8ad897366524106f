//! Finds the identical functions, which are most, without disassembling or parsing them.

use anyhow::Result;

use super::Builds;
use super::judged::Judged;
use crate::cancel::Cancel;
use crate::catalog::{Entry, Origin};
use crate::diff::{self, Aspect, Judgement, Match, NEW, Note, OLD, Verdict};
use crate::isa::Language;
use crate::review::is_closed;
use crate::sass;

impl Builds {
    /// The verdict where the bytes, or the text, leave nothing to disassemble or parse.
    pub(super) fn judge_unread(&self, ids: Match, cancel: &Cancel) -> Result<Option<Judged>> {
        let [Some(old_id), Some(new_id)] = ids else { return Ok(None) };
        let both = [old_id, new_id];
        let [old, new] = self.both_entries(both);
        if old.language != Language::Sass
            || (old.arch, old.instructions) != (new.arch, new.instructions)
            || old.unreadable + new.unreadable > 0
        {
            return Ok(None);
        }
        let modules = self.modules(both)?;
        if let Some([old_module, new_module]) = &modules {
            let data = old_module.data_digest(&old.name);
            if data.is_none() || data != new_module.data_digest(&new.name) {
                return Ok(None);
            }
        }
        let mut judgement = Judgement::identical();
        match (&old.origin, &new.origin, &modules) {
            (Origin::Text(_), Origin::Text(_), _) => {
                let text = self.sides[OLD].workspace.loader.listing(old, cancel)?.0;
                if !is_self_contained(&text, old)
                    || text != self.sides[NEW].workspace.loader.listing(new, cancel)?.0
                {
                    return Ok(None);
                }
                if !text.contains('`') {
                    judgement.notes.push(Note::NotCompared(Aspect::Relocations));
                }
            }
            (Origin::Cubin { .. }, Origin::Cubin { .. }, Some([old_module, new_module])) => {
                let [old, new] = [OLD, NEW].map(|side| self.sides[side].machine_code(both[side]));
                let (Some(old), Some(new)) = (old?, new?) else { return Ok(None) };
                if diff::code_identity(&old) != diff::code_identity(&new) {
                    return Ok(None);
                }
                // The data is equal, and may still point out of the module.
                for (old, new) in old.symbols.iter().zip(&new.symbols) {
                    let reached = diff::compare_variable([old_module, new_module], [old, new]);
                    judgement.callees.extend(reached.callees);
                }
            }
            _ => return Ok(None),
        }
        let judged = self.judge_surroundings(both, judgement, modules.as_ref(), cancel);
        // Any other verdict comes with figures from the code.
        Ok(if judged.compared.verdict == Verdict::Identical { Some(judged) } else { None })
    }
}

/// Whether a listing has control bits, names no other symbol and runs to its function's end. Of
/// any other there is something to say, which takes a parse.
fn is_self_contained(text: &str, entry: &Entry) -> bool {
    /// Enough for the longest padding.
    const TAIL: usize = 8 << 10;
    let has_control =
        entry.arch.is_some_and(|arch| arch.chip().has_control_codes()) && text.contains("/* 0x");
    let is_own = |at: usize| {
        let Some(name) = text[at..].strip_prefix("`(") else { return false };
        // A subroutine is called `$KERNEL$callee` or `$__internal_0_$helper`.
        name.starts_with(".L_x_")
            || name.starts_with("$__internal_")
            || name
                .trim_start_matches('$')
                .strip_prefix(&*entry.name)
                .is_some_and(|rest| rest.starts_with([')', '$']))
    };
    if !has_control
        || !memchr::memchr_iter(b'`', text.as_bytes()).all(is_own)
        || memchr::memmem::find(text.as_bytes(), b"@lo(").is_some()
    {
        return false;
    }
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(TAIL))..];
    is_closed(&sass::parse(tail.to_owned(), 1, entry.arch))
}
