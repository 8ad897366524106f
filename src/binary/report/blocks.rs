//! Walks a report's blocks, and notes where each launch, cubin and source file lies.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use prost::Message;
use prost::bytes::Bytes;
use rustc_hash::FxHashMap;

use super::{MAGIC, messages, text};
use crate::binary::blob::{BlobFile, read_range};
use crate::binary::{Blob, Image, ImageKind};
use crate::cancel::Cancel;

/// Nsight Compute has written this version from 2022.1 to 2026.1.
const VERSION: u32 = 7;

/// A message is held in memory whole. The largest real ones are a library's cubins.
const LARGEST_MESSAGE: u64 = 512 << 20;

/// A cubin as one process had loaded it.
#[derive(Debug, Default)]
pub(super) struct LoadedModule {
    process: Option<u32>,
    pub cubin: Option<Arc<Image>>,
    /// The name of the function that starts at each address.
    pub functions: FxHashMap<u64, Arc<str>>,
}

/// A launch that has yet to be decoded.
pub(super) struct StoredLaunch {
    pub number: usize,
    pub bytes: Range<u64>,
    process: Option<u32>,
    /// How many modules come before it.
    earlier_modules: usize,
}

/// All that is known of a report before any launch is decoded.
#[derive(Default)]
pub(super) struct Layout {
    pub names: Vec<Arc<str>>,
    pub modules: Vec<LoadedModule>,
    modules_by_id: FxHashMap<u64, Vec<usize>>,
    /// Where the text of each imported source file is.
    pub files: FxHashMap<Arc<str>, Range<u64>>,
    pub launches: Vec<StoredLaunch>,
    /// Results of whole ranges and graphs. They take numbers as launches do.
    pub other_results: usize,
    pub problems: Vec<anyhow::Error>,
}

impl Layout {
    /// Damage ends the walk, and what came before it is kept.
    pub(super) fn read(blob: &Arc<Blob>, file: &BlobFile, cancel: &Cancel) -> Layout {
        let mut walk = Walk { blob, file, at: MAGIC.len() as u64, layout: Layout::default() };
        let walked = walk.blocks(cancel);
        if let Some(cut) = blob.cut() {
            walk.layout.problems.push(anyhow::anyhow!("{cut}"));
        } else if let Err(problem) = walked {
            walk.layout.problems.push(problem);
        }
        walk.layout
    }

    /// Ids come again in another process, and after a module has been unloaded.
    fn module_before(&self, id: u64, process: Option<u32>, end: usize) -> Option<usize> {
        let all = self.modules_by_id.get(&id)?;
        let earlier = &all[..all.partition_point(|&index| index < end)];
        earlier.iter().copied().rfind(|&index| self.modules[index].process == process)
    }

    pub(super) fn module_of(&self, launch: &StoredLaunch, id: u64) -> Option<&LoadedModule> {
        match self.module_before(id, launch.process, launch.earlier_modules) {
            Some(index) => Some(&self.modules[index]),
            None => match self.modules_by_id.get(&id)?[..] {
                [only] => Some(&self.modules[only]),
                _ => None,
            },
        }
    }
}

struct Walk<'a> {
    blob: &'a Arc<Blob>,
    file: &'a BlobFile<'a>,
    at: u64,
    layout: Layout,
}

impl Walk<'_> {
    fn blocks(&mut self, cancel: &Cancel) -> Result<()> {
        let messages::FileHeader { version } = self.decode_next()?;
        if version != VERSION {
            let age = if version > VERSION { "a newer" } else { "an older" };
            self.layout.problems.push(anyhow::anyhow!(
                "the report has {age} format, version {version}, and was read as version {VERSION}"
            ));
        }
        while self.at < self.blob.size() {
            cancel.check()?;
            self.block()?;
        }
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let start = self.at;
        let header: messages::BlockHeader = self.decode_next()?;
        // Zeros, as a full disk leaves them, would read as blocks that hold nothing.
        ensure!(self.at > start + 4, "the report is damaged at byte {start}: a block is empty");
        let end = self.at + u64::from(header.payload_size);
        let process = header.process.map(|process| process.id);
        for name in header.names.iter().flat_map(|names| &names.all) {
            self.layout.names.push(text(name));
        }
        for index in 0..u64::from(header.modules) + u64::from(header.launches) {
            let bytes = self.next_message()?;
            ensure!(
                bytes.end <= end && !bytes.is_empty(),
                "the report is damaged at byte {start}: a block's sizes disagree"
            );
            if index < header.modules.into() {
                self.module(bytes, process)?;
                continue;
            }
            let Layout { launches, modules, other_results, .. } = &mut self.layout;
            let number = launches.len() + *other_results;
            launches.push(StoredLaunch { number, bytes, process, earlier_modules: modules.len() });
        }
        ensure!(end <= self.blob.size(), self.truncated());
        for count in [header.ranges, header.command_lists, header.graphs] {
            self.layout.other_results += count.min(header.payload_size) as usize;
        }
        self.at = end;
        Ok(())
    }

    fn module(&mut self, range: Range<u64>, process: Option<u32>) -> Result<()> {
        let bytes = Bytes::from(read_range(self.file, range.clone())?);
        let layout = &mut self.layout;
        let message = match messages::Module::decode(bytes.clone()) {
            Ok(message) => message,
            Err(_) => {
                let at = range.start;
                layout.problems.push(anyhow::anyhow!("the module at byte {at} is damaged"));
                return Ok(());
            }
        };
        // A decoded field shares the message's memory, which tells where in the file it is.
        let place = |field: &Bytes| {
            let start = range.start + bytes.element_offset(field.first()?)? as u64;
            Some(start..start + field.len() as u64)
        };
        let index = match layout.module_before(message.id, process, layout.modules.len()) {
            Some(index) if message.cubin.is_empty() || layout.modules[index].cubin.is_none() => {
                index
            }
            _ => {
                layout.modules_by_id.entry(message.id).or_default().push(layout.modules.len());
                layout.modules.push(LoadedModule { process, ..LoadedModule::default() });
                layout.modules.len() - 1
            }
        };
        let module = &mut layout.modules[index];
        if let Some(range) = place(&message.cubin) {
            module.cubin = Some(Arc::new(Image::stored(ImageKind::Cubin, self.blob, range)));
        }
        for symbol in message.symbols.iter().flat_map(|symbols| &symbols.functions) {
            module.functions.insert(symbol.address, text(&symbol.name));
        }
        for file in message.files.iter().flat_map(|files| &files.all) {
            if let Some(range) = place(&file.text) {
                layout.files.insert(text(&file.path), range);
            }
        }
        Ok(())
    }

    fn truncated(&self) -> String {
        format!("the report is truncated or damaged after byte {}", self.at)
    }

    /// Steps over a message and its length, and says where the message lies.
    fn next_message(&mut self) -> Result<Range<u64>> {
        let start = self.at + 4;
        ensure!(start <= self.blob.size(), self.truncated());
        let size = crate::binary::integer::<4>(&read_range(self.file, self.at..start)?, 0);
        let size = size.expect("four bytes were read");
        ensure!(start + size <= self.blob.size(), self.truncated());
        ensure!(
            size <= LARGEST_MESSAGE,
            "the report has a part of {size} bytes, and the limit is {} MiB",
            LARGEST_MESSAGE >> 20
        );
        self.at = start + size;
        Ok(start..self.at)
    }

    fn decode_next<T: Message + Default>(&mut self) -> Result<T> {
        let range = self.next_message()?;
        let decoded = T::decode(Bytes::from(read_range(self.file, range.clone())?));
        decoded.ok().with_context(|| format!("the report is damaged at byte {}", range.start))
    }
}
