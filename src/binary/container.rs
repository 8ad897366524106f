//! Finds the images in a cubin, a fatbin, a host file or an archive, and unpacks none of them.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache};

use super::blob::read_range;
use super::{Blob, Image, ImageKind, carve, cubin, fatbin};
use crate::cancel::Cancel;

/// What was compiled from one source: a fatbin's images, or an image on its own.
#[derive(Debug, Default)]
pub struct Unit {
    /// The archive member that holds it; empty outside an archive.
    pub member: String,
    /// The source file's name; empty unless the fatbin records it.
    pub source: String,
    pub images: Vec<Arc<Image>>,
}

#[derive(Debug, Default)]
pub struct Contents {
    pub units: Vec<Unit>,
    /// What kept a part of the file from being read.
    pub problems: Vec<anyhow::Error>,
}

pub fn contents(blob: &Arc<Blob>, cancel: &Cancel) -> Result<Contents> {
    blob.with_file(|file| {
        let mut walk = Walk { blob, file, cancel, contents: Contents::default() };
        let head = read_range(file, 0..blob.size().min(8))?;
        let walked = match &head[..] {
            b"!<arch>\n" | b"!<thin>\n" => walk.archive(),
            _ => walk.object(0..blob.size()),
        };
        walk.contents.problems.extend(walked.err());
        Ok(walk.contents)
    })
}

struct Walk<'a> {
    blob: &'a Arc<Blob>,
    file: &'a File,
    cancel: &'a Cancel,
    contents: Contents,
}

/// A host section that holds fatbins.
struct FatbinSection {
    range: Range<u64>,
    /// From `-rdc`: code as it was before device linking.
    is_relocatable: bool,
}

impl Walk<'_> {
    fn archive(&mut self) -> Result<()> {
        let damaged = "the archive is truncated or corrupt";
        let cache = ReadCache::new(self.file);
        let archive = ArchiveFile::parse(&cache).context(damaged)?;
        ensure!(!archive.is_thin(), "a thin archive holds no code; open its object files");
        for member in archive.members() {
            self.cancel.check()?;
            let member = member.context(damaged)?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            let (start, size) = member.file_range();
            let end = start.saturating_add(size);
            let first = self.contents.units.len();
            let walked = self.object(start.min(self.blob.size())..end.min(self.blob.size()));
            self.contents.units[first..].iter_mut().for_each(|unit| unit.member.clone_from(&name));
            self.contents.problems.extend(walked.context(name).err());
            ensure!(end <= self.blob.size(), damaged);
        }
        Ok(())
    }

    fn object(&mut self, range: Range<u64>) -> Result<()> {
        let head = read_range(self.file, range.start..range.end.min(range.start + 64))?;
        if cubin::is_cubin(&head) {
            let images = vec![Arc::new(Image::stored(ImageKind::Cubin, self.blob, range))];
            self.contents.units.push(Unit { images, ..Unit::default() });
            return Ok(());
        }
        if head.starts_with(&fatbin::MAGIC) {
            return self.fatbins(range);
        }
        match fatbin_sections(self.file, &range) {
            Ok(sections) if !sections.is_empty() => self.host(sections, range.end),
            parsed => {
                let units = carve::units(self.blob, self.file, range, self.cancel)?;
                self.contents.units.extend(units);
                match parsed {
                    Err(error) if head.starts_with(b"\x7fELF") || head.starts_with(b"MZ") => {
                        Err(anyhow!("the file is truncated or corrupt: {error}"))
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    fn host(&mut self, mut sections: Vec<FatbinSection>, end: u64) -> Result<()> {
        sections.sort_by_key(|section| section.is_relocatable);
        let mut is_linked = false;
        for FatbinSection { range, is_relocatable } in sections {
            let first = self.contents.units.len();
            let walked = self.fatbins(range.start..range.end.min(end));
            let units = &mut self.contents.units[first..];
            if !is_relocatable {
                let mut images = units.iter().flat_map(|unit| &unit.images);
                is_linked |= images.any(|image| image.kind == ImageKind::Cubin);
            } else if is_linked {
                // The linked cubin is what runs, but all the PTX stays here.
                for unit in units {
                    unit.images.retain(|image| image.kind != ImageKind::Cubin);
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

fn fatbin_sections(file: &File, range: &Range<u64>) -> object::Result<Vec<FatbinSection>> {
    let cache = ReadCache::new(file);
    let host = object::File::parse(cache.range(range.start, range.end - range.start))?;
    let sections = host.sections().filter_map(|section| {
        // PE images keep eight characters of a section's name.
        let is_relocatable = match section.name().ok()? {
            ".nv_fatbin" | ".nv_fatb" | "__nv_fatbin" => false,
            "__nv_relfatbin" | "__nv_rel" => true,
            _ => return None,
        };
        let (offset, size) = section.file_range()?;
        let start = range.start.saturating_add(offset);
        Some(FatbinSection { range: start..start.saturating_add(size), is_relocatable })
    });
    Ok(sections.collect())
}
