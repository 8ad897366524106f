//! GPU code inside host files, fatbins and cubins. Nothing here runs a tool.

mod attributes;
mod blob;
mod carve;
mod code;
mod compressed;
mod container;
mod cubin;
mod data;
mod fatbin;
mod footprint;
mod image;
mod info;
mod landmarks;
mod lines;
mod listed_data;
mod machine_code;
mod package;
mod reduced;
pub(crate) mod report;
mod spelled;
mod spool;

pub(crate) use attributes::Attributes;
pub(crate) use blob::{Blob, is_binary, is_code_format};
pub(crate) use code::Code;
pub(crate) use container::{Contents, Unit, contents, first_contents};
pub(crate) use cubin::{CodeSection, Cubin};
pub(crate) use data::{CubinData, DataSection, DataSymbol, Pointer};
pub(crate) use footprint::Footprint;
pub(crate) use image::{Image, ImageKind};
pub(crate) use info::BlockNeeds;
pub(crate) use landmarks::{Landmarks, Note, Referent, SymbolRole};
pub(crate) use lines::Lines;
pub(crate) use listed_data::{ListedCubin, listed_cubins};
pub(crate) use machine_code::MachineCode;
pub(crate) use package::{LARGEST_PACKAGE, Member, MemberBytes, PackageFormat, Zipped, members};
pub(crate) use reduced::{LABEL, push_symbol, reduced_cubin, split_listing};
pub(crate) use spelled::{may_spell_code, spelled_contents};

/// The little-endian integer of `N` bytes at `at`, if they are all there.
fn integer<const N: usize>(bytes: &[u8], at: usize) -> Option<u64> {
    let field: &[u8; N] = bytes.get(at..)?.first_chunk()?;
    Some(field.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}
