//! One function taken out of its cubin: all that nvdisasm needs to print it, and no more.

use std::hash::Hash;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::cubin::Relocation;
use super::{Cubin, MachineCode, info};
use crate::isa::Arch;

/// What functions must have in common to share a cubin.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Platform {
    pub arch: Arch,
    /// The start of the ELF header, to the end of `e_version`.
    pub(super) identity: [u8; 24],
    pub(super) flags: [u8; 4],
    /// The name, type, flags and bytes of the sections that describe the whole cubin.
    pub(super) sections: Vec<(&'static str, u32, u64, Vec<u8>)>,
}

impl Platform {
    /// A hash of the ELF header's versions and flags.
    pub(crate) fn header(&self) -> u64 {
        xxh3_64(&[&self.identity[..], &self.flags].concat())
    }
}

#[derive(Clone, Debug, Hash)]
pub(super) struct CodeSymbol {
    pub info: u8,
    pub other: u8,
    /// The offset and size of a symbol inside this code.
    pub extent: Option<(u64, u64)>,
}

/// A function's machine code. Symbols are numbered within it, so it reads the same in any cubin.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    pub platform: Platform,
    pub bytes: Vec<u8>,
    /// The section's flags, the register count in its `sh_info`, and its alignment.
    pub(super) section: (u64, u32, u64),
    pub(super) symbols: Vec<CodeSymbol>,
    /// Which of `symbols` the section is named after.
    pub(super) own_symbol: u32,
    pub(super) relocations: Vec<Relocation>,
    pub(super) notes: Vec<u8>,
    /// One for each of `symbols`.
    pub(super) names: Vec<String>,
}

impl Cubin {
    pub(crate) fn code(&self, section: u32) -> Result<Code> {
        let header = self.sections.get(section as usize).context("the cubin has changed")?;
        let mut numbers: FxHashMap<u32, u32> = self.defined_in(section).zip(0..).collect();
        let mut used: Vec<_> = self.defined_in(section).collect();
        let mut relocations: Vec<_> = self.relocations(section).collect();
        relocations.sort_by_key(|relocation| (relocation.offset, relocation.kind));
        for relocation in &mut relocations {
            relocation.symbol = *numbers.entry(relocation.symbol).or_insert_with(|| {
                used.push(relocation.symbol);
                used.len() as u32 - 1
            });
        }
        let (mut symbols, mut names) = (Vec::new(), Vec::new());
        for index in used {
            let symbol = self.symbols.get(index as usize).context("a relocation is corrupt")?;
            let extent =
                if symbol.section == section { Some((symbol.value, symbol.size)) } else { None };
            symbols.push(CodeSymbol { info: symbol.info, other: symbol.other, extent });
            names.push(String::from_utf8_lossy(self.symbol_name(symbol)).into_owned());
        }
        let own_name = String::from_utf8_lossy(self.name(section));
        let own_symbol = names.iter().position(|name| own_name.get(".text.".len()..) == Some(name));

        let mut notes = Vec::new();
        for record in info::records(self.info(section)) {
            if info::INSTRUCTION_NOTES.contains(&record.attribute) {
                notes.extend_from_slice(record.bytes);
            }
        }
        Ok(Code {
            platform: self.platform(),
            bytes: self.data(section).to_vec(),
            section: (header.flags, header.info & 0xff00_0000, header.align),
            symbols,
            own_symbol: own_symbol.context("a function has no symbol")? as u32,
            relocations,
            notes,
            names,
        })
    }

    fn platform(&self) -> Platform {
        let mut sections = Vec::new();
        for name in [".note.nv.cuinfo", ".note.nv.cuver", ".nv.compat"] {
            if let Some(index) = self.find(name) {
                let header = &self.sections[index as usize];
                sections.push((name, header.kind, header.flags, self.data(index).to_vec()));
            }
        }
        Platform {
            arch: self.arch(),
            identity: *self.bytes.first_chunk().expect("a parsed header"),
            flags: *self.bytes[48..].first_chunk().expect("a parsed header"),
            sections,
        }
    }
}

impl Code {
    /// Whether its listing has notes, such as a branch's targets, that take nvdisasm's data-flow pass.
    pub(crate) fn has_notes(&self) -> bool {
        !self.notes.is_empty() || !self.platform.arch.chip().is_volta_or_later()
    }

    /// Equal for functions whose listings differ in names at most.
    pub(crate) fn listing_key(&self) -> u128 {
        let mut hasher = Xxh3::new();
        let Platform { arch, identity, flags, .. } = &self.platform;
        (arch, identity, flags, &self.bytes, self.section).hash(&mut hasher);
        (&self.symbols, self.own_symbol, &self.relocations, &self.notes).hash(&mut hasher);
        hasher.digest128()
    }

    pub(super) fn machine_code(&self) -> MachineCode {
        let mut hasher = Xxh3::new();
        self.bytes.hash(&mut hasher);
        // The symbols inside the code come first, and the others in the order of first use.
        let inside = self.symbols.iter().take_while(|symbol| symbol.extent.is_some()).count();
        for &Relocation { offset, kind, symbol, addend } in &self.relocations {
            let place = self.symbols[symbol as usize].extent.map(|(offset, _)| offset);
            let outside = (symbol as usize).checked_sub(inside);
            (offset, kind, addend, place, outside).hash(&mut hasher);
        }
        MachineCode { code: hasher.digest128(), symbols: self.names[inside..].to_vec() }
    }
}
