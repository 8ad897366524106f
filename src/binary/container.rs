//! Finds the images in a cubin, a fatbin, a host file or an archive, and unpacks none of them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache, SectionKind};

use super::blob::{BlobFile, read_range};
use super::{Blob, Image, ImageKind, carve, cubin, fatbin, report};
use crate::cancel::Cancel;

/// What was compiled from one source: a fatbin's images, or an image on its own.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    /// The archive member that holds it; empty outside an archive.
    pub member: String,
    /// The source file's name; empty unless the fatbin records it.
    pub source: String,
    pub images: Vec<Arc<Image>>,
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub units: Vec<Unit>,
    /// What kept a part of the file from being read.
    pub problems: Vec<anyhow::Error>,
    /// The parts of a large host file that have yet to be searched.
    unsearched: Vec<Range<u64>>,
}

impl Contents {
    /// Searches the next part that `first_contents` has left, and returns what is in it.
    pub(crate) fn search_more(&mut self, blob: &Arc<Blob>, cancel: &Cancel) -> Option<Contents> {
        let (range, mut more) = (self.unsearched.pop()?, Contents::default());
        if let Err(problem) =
            blob.with_file(|file| carve::search(blob, file, range, cancel, &mut more))
        {
            more.problems.push(problem);
        }
        Some(more)
    }
}

/// In a larger host file, the fatbin sections are shown before the others are searched.
const SEARCHED_AT_ONCE: u64 = 16 << 20;

/// How files of LTO IR or OptiX IR, and of tile IR, start.
pub(super) const INTERMEDIATE_MAGICS: [&[u8]; 2] = [b"\xed\x43\x4e\x7f", b"\x7fTileIR"];

pub(crate) fn contents(blob: &Arc<Blob>, cancel: &Cancel) -> Result<Contents> {
    let mut all = first_contents(blob, cancel)?;
    while let Some(more) = all.search_more(blob, cancel) {
        all.units.extend(more.units);
        all.problems.extend(more.problems);
    }
    Ok(all)
}

/// What can be found at once. `Contents::search_more` finds the rest.
pub(crate) fn first_contents(blob: &Arc<Blob>, cancel: &Cancel) -> Result<Contents> {
    blob.with_file(|file| {
        let mut walk = Walk { blob, file, cancel, contents: Contents::default() };
        let head = read_range(file, 0..blob.size().min(8))?;
        if head.starts_with(report::MAGIC) {
            walk.contents.problems = report::damage(blob, file, cancel);
        }
        let walked = match &head[..] {
            b"!<arch>\n" | THIN_ARCHIVE => walk.archive(),
            _ => walk.object(0..blob.size()),
        };
        if let Err(problem) = walked {
            walk.contents.problems.push(problem);
        }
        walk.contents.unsearched.reverse();
        Ok(walk.contents)
    })
}

const THIN_ARCHIVE: &[u8] = b"!<thin>\n";

impl Blob {
    /// The files that a thin archive stands for, relative to its folder; `None` for other files.
    pub(crate) fn thin_members(&self) -> Result<Option<Vec<PathBuf>>> {
        self.with_file(|file| {
            if read_range(file, 0..self.size().min(8))? != THIN_ARCHIVE {
                return Ok(None);
            }
            let cache = ReadCache::new(file);
            let mut paths = Vec::new();
            for member in ArchiveFile::parse(&cache).context(DAMAGED_ARCHIVE)?.members() {
                paths.push(member.context(DAMAGED_ARCHIVE)?.name().to_path_lossy().into_owned());
            }
            Ok(Some(paths))
        })
    }
}

const DAMAGED_ARCHIVE: &str = "the archive is truncated or corrupt";

struct Walk<'a> {
    blob: &'a Arc<Blob>,
    file: &'a BlobFile<'a>,
    cancel: &'a Cancel,
    contents: Contents,
}

struct HostSection {
    range: Range<u64>,
    role: Role,
}

/// What a section of a host file holds, in the order in which sections are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Fatbins,
    /// From `-rdc`: code as it was before device linking.
    RelocatableFatbins,
    Data,
}

impl Walk<'_> {
    fn archive(&mut self) -> Result<()> {
        let cache = ReadCache::new(self.file);
        let archive = ArchiveFile::parse(&cache).context(DAMAGED_ARCHIVE)?;
        ensure!(!archive.is_thin(), "a thin archive only names its members; give its own path");
        for member in archive.members() {
            self.cancel.check()?;
            let member = member.context(DAMAGED_ARCHIVE)?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            let (start, size) = member.file_range();
            let end = start.saturating_add(size);
            let first = self.contents.units.len();
            let walked = self.object(start.min(self.blob.size())..end.min(self.blob.size()));
            for unit in &mut self.contents.units[first..] {
                unit.member.clone_from(&name);
            }
            if let Err(problem) = walked.context(name) {
                self.contents.problems.push(problem);
            }
            ensure!(end <= self.blob.size(), DAMAGED_ARCHIVE);
        }
        Ok(())
    }

    fn object(&mut self, range: Range<u64>) -> Result<()> {
        let head = read_range(self.file, range.start..range.end.min(range.start + 64))?;
        let is_intermediate = INTERMEDIATE_MAGICS.iter().any(|magic| head.starts_with(magic));
        if is_intermediate || cubin::is_cubin(&head) {
            let kind = if is_intermediate { ImageKind::Intermediate } else { ImageKind::Cubin };
            let images = vec![Arc::new(Image::stored(kind, self.blob, range))];
            self.contents.units.push(Unit { images, ..Unit::default() });
            return Ok(());
        }
        if head.starts_with(&fatbin::MAGIC) {
            return self.fatbins(range);
        }
        match host_sections(self.file, &range) {
            Ok(sections) if sections.iter().any(|it| it.role != Role::Data) => {
                self.host(sections, range)
            }
            parsed => {
                carve::search(self.blob, self.file, range, self.cancel, &mut self.contents)?;
                match parsed {
                    Err(error) if head.starts_with(b"\x7fELF") || head.starts_with(b"MZ") => {
                        Err(anyhow!("the file is truncated or corrupt: {error}"))
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    fn host(&mut self, mut sections: Vec<HostSection>, whole: Range<u64>) -> Result<()> {
        let end = whole.end;
        // A member of an archive is searched at once, while its name is known.
        let is_put_off = whole.start == 0 && end > SEARCHED_AT_ONCE;
        sections.sort_by_key(|section| section.role);
        let mut is_linked = false;
        for HostSection { range, role } in sections {
            let present = range.start.min(end)..range.end.min(end);
            if role == Role::Data {
                // The program may hand code to the driver itself, from any section.
                if is_put_off {
                    self.contents.unsearched.push(present);
                } else {
                    carve::search(self.blob, self.file, present, self.cancel, &mut self.contents)?;
                }
                continue;
            }
            let first = self.contents.units.len();
            let walked = self.fatbins(present);
            for Unit { images, .. } in &mut self.contents.units[first..] {
                if role == Role::Fatbins {
                    is_linked |= images.iter().any(|image| image.kind == ImageKind::Cubin);
                    continue;
                }
                if is_linked {
                    // The linked cubin is what runs, but all the PTX stays here.
                    images.retain(|image| image.kind == ImageKind::Ptx);
                }
                for image in images {
                    Arc::make_mut(image).is_for_linker = true;
                }
            }
            walked?;
            ensure!(range.end <= end, "the file is truncated: its GPU code runs past its end");
        }
        Ok(())
    }

    /// Containers one after another, with zeros between them where a linker has aligned one.
    fn fatbins(&mut self, range: Range<u64>) -> Result<()> {
        let mut at = range.start;
        while at < range.end {
            self.cancel.check()?;
            let ahead = read_range(self.file, at..range.end.min(at + 512))?;
            let zeros = ahead.iter().take_while(|&&byte| byte == 0).count();
            at += zeros as u64;
            if zeros < ahead.len() {
                let mut unit = Unit::default();
                let end = fatbin::read_container(self.blob, self.file, at..range.end, &mut unit);
                self.contents.units.push(unit);
                at = end?;
            }
        }
        Ok(())
    }
}

fn host_sections(file: &BlobFile, range: &Range<u64>) -> object::Result<Vec<HostSection>> {
    let cache = ReadCache::new(file);
    let host = object::File::parse(cache.range(range.start, range.end - range.start))?;
    let mut sections = Vec::new();
    // Sections may overlap, so their sum is what bounds the search.
    let mut unclaimed = range.end - range.start;
    for section in host.sections() {
        let (Ok(name), Some((offset, size))) = (section.name(), section.file_range()) else {
            continue;
        };
        // These hold the linker's and the debugger's tables, and can be most of the file.
        let is_table = matches!(section.kind(), SectionKind::Metadata | SectionKind::Linker)
            || name.starts_with(".debug_")
            || name.starts_with(".zdebug_");
        // PE images keep eight characters of a section's name.
        let role = match name {
            ".nv_fatbin" | ".nv_fatb" | "__nv_fatbin" => Role::Fatbins,
            "__nv_relfatbin" | "__nv_rel" => Role::RelocatableFatbins,
            ".eh_frame" | ".eh_frame_hdr" | ".gcc_except_table" => continue,
            _ if !is_table && size <= unclaimed => {
                unclaimed -= size;
                Role::Data
            }
            _ => continue,
        };
        let start = range.start.saturating_add(offset);
        sections.push(HostSection { range: start..start.saturating_add(size), role });
    }
    Ok(sections)
}
