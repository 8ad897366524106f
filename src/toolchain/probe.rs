//! Has nvdisasm print bare instruction words.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::process::{Finished, Scratch};
use super::{Tool, Toolchain};
use crate::cancel::Cancel;
use crate::isa::Arch;
use crate::learned::{Answer, WORD_BYTES, Word};

/// The address of the first word, high enough that no backward branch goes below 0.
const BASE: i64 = 1 << 28;
/// The fewest words that are worth a core of their own. They take a third of a run's start-up.
const SMALLEST_RUN: usize = 5_000;
const LARGEST_RUN: usize = 200_000;
/// One run names the illegal words and the next prints the rest. The others are to spare.
const MOST_TRIES: usize = 4;

/// The tool does not know the architecture.
#[derive(Debug)]
pub(super) struct UnknownArch;

impl std::fmt::Display for UnknownArch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("nvdisasm does not know the architecture")
    }
}

impl std::error::Error for UnknownArch {}

impl Toolchain {
    /// An answer for each word, or `None` for one that nvdisasm calls illegal. The words are
    /// shared among at most `cores` runs at a time.
    pub(super) fn probe(
        &self,
        tool: &Tool,
        arch: Arch,
        words: &[Word],
        cores: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Option<Answer>>> {
        let runs = (words.len() / SMALLEST_RUN).clamp(1, cores);
        let share = words.len().div_ceil(runs).clamp(1, LARGEST_RUN);
        let parts = words.par_chunks(share).map(|part| self.probe_part(tool, arch, part, cancel));
        Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// With one illegal word, nvdisasm prints no listing. It names them all, though.
    fn probe_part(
        &self,
        tool: &Tool,
        arch: Arch,
        words: &[Word],
        cancel: &Cancel,
    ) -> Result<Vec<Option<Answer>>> {
        let mut answers = vec![None; words.len()];
        let mut asked: Vec<usize> = (0..words.len()).collect();
        for _ in 0..MOST_TRIES {
            if asked.is_empty() {
                return Ok(answers);
            }
            let bytes: Vec<u8> = asked.iter().flat_map(|&at| words[at].to_le_bytes()).collect();
            let finished = self.run_on_words(tool, arch, &bytes, cancel)?;
            if finished.status.success() {
                ensure!(!finished.stdout.is_empty(), "nvdisasm printed nothing");
                for answer in read_answers(str::from_utf8(&finished.stdout)?) {
                    let at = position_of(answer.address).and_then(|position| asked.get(position));
                    answers[*at.context("nvdisasm printed a word too many")?] = Some(answer);
                }
                return Ok(answers);
            }
            let mut is_illegal = vec![false; asked.len()];
            for position in named_positions(&finished.stderr) {
                if let Some(is_illegal) = is_illegal.get_mut(position) {
                    *is_illegal = true;
                }
            }
            if !is_illegal.contains(&true) {
                let signs = ["not defined for option 'binary'", "architecture"];
                ensure!(!signs.iter().any(|sign| finished.stderr.contains(sign)), UnknownArch);
                bail!("nvdisasm failed on bare words: {}", finished.stderr);
            }
            let mut is_illegal = is_illegal.into_iter();
            asked.retain(|_| is_illegal.next() == Some(false));
        }
        bail!("nvdisasm keeps finding illegal words")
    }

    fn run_on_words(
        &self,
        tool: &Tool,
        arch: Arch,
        bytes: &[u8],
        cancel: &Cancel,
    ) -> Result<Finished> {
        let scratch = Scratch::new()?;
        scratch.write("words.bin", bytes)?;
        let mut command = scratch.command(&tool.path);
        command.args(["--binary", &arch.to_string().replace("sm_", "SM"), "--no-dataflow"]);
        command.args(["--base-address", &format!("{BASE:#x}"), "words.bin"]);
        let limit = Duration::from_secs(20 + bytes.len() as u64 / 30_000);
        self.run(tool, Some(arch), &mut command, &scratch, limit, cancel)
    }
}

/// The instructions of a listing. nvdisasm passes over some illegal words in silence.
fn read_answers(listing: &str) -> impl Iterator<Item = Answer> {
    listing.lines().filter_map(|line| {
        let (digits, text) = line.trim_ascii().strip_prefix("/*")?.split_once("*/")?;
        let address = i64::from_str_radix(digits, 16).ok()?;
        if text.ends_with(';') { Some(Answer { address, text: text.to_owned() }) } else { None }
    })
}

/// The words that errors such as `Unrecognized operation ... at address 0x10000010` name.
fn named_positions(errors: &str) -> impl Iterator<Item = usize> {
    errors.lines().filter_map(|line| {
        let (_, digits) = line.trim_end().rsplit_once("at address 0x")?;
        position_of(i64::from_str_radix(digits, 16).ok()?)
    })
}

fn position_of(address: i64) -> Option<usize> {
    Some(usize::try_from(address.checked_sub(BASE)?).ok()? / WORD_BYTES)
}
