//! The Markdown of many functions, within the size of one comment.

use std::io::{self, Write};

use crate::render::counted;
use crate::render::markdown::{LONGEST_COMMENT, folded};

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
