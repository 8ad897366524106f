//! Whether a tool's output is whole. An exit status of 0 does not say so.

use std::io;

use anyhow::{Result, ensure};

use crate::binary::Cubin;

/// No instruction is longer, and no control word puts two instructions further apart.
const LONGEST_INSTRUCTION: usize = 16;

/// Whether a listing has a finished line for every instruction in `size` bytes of code.
pub(super) fn listing_is_whole(listing: &str, size: usize) -> bool {
    let (mut last_offset, mut last_line) = (None, "");
    let mut instruction_size = LONGEST_INSTRUCTION;
    for line in listing.lines() {
        let Some(offset) = offset_of(line) else { continue };
        // A write that fails and a later one that succeeds leave a gap.
        let follows = match last_offset {
            Some(last) => offset > last && offset - last <= LONGEST_INSTRUCTION,
            None => offset < LONGEST_INSTRUCTION,
        };
        if !follows {
            return false;
        }
        if offset % LONGEST_INSTRUCTION != 0 {
            instruction_size = LONGEST_INSTRUCTION / 2;
        }
        (last_offset, last_line) = (Some(offset), line);
    }
    match last_offset {
        Some(last) => last + instruction_size >= size && last_line.contains([';', '}']),
        None => size == 0,
    }
}

pub(super) fn offset_of(line: &str) -> Option<usize> {
    let (digits, _) = line.strip_prefix("/*")?.split_once("*/")?;
    usize::from_str_radix(digits, 16).ok()
}

/// An error unless the cubin has all of its sections, and its program headers, which come last.
pub(super) fn check_cubin(cubin: &[u8]) -> Result<()> {
    use object::read::elf::FileHeader;
    Cubin::parse(cubin.to_vec())?;
    let header = object::elf::FileHeader64::<object::LittleEndian>::parse(cubin)?;
    header.program_headers(object::LittleEndian, cubin)?;
    Ok(())
}

/// An error unless the fatbin is as long as its header says.
pub(super) fn check_fatbin(fatbin: &[u8]) -> Result<()> {
    let declared = fatbin.get(8..).and_then(|rest| rest.first_chunk()).copied();
    let is_whole =
        declared.is_some_and(|size| u64::from_le_bytes(size) <= fatbin.len() as u64 - 16);
    ensure!(is_whole, "the fatbin is truncated");
    Ok(())
}

/// The error for output that a tool has left unfinished.
pub(super) fn cut_short(what: String) -> anyhow::Error {
    let folder = std::env::temp_dir();
    let advice = format!("{what}; is there room in {}? TMPDIR moves it", folder.display());
    io::Error::new(io::ErrorKind::StorageFull, advice).into()
}

/// Whether an error comes of a full disk or a limit on files, and so says nothing of the input.
pub(crate) fn is_out_of_room(error: &anyhow::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(offsets: &[usize]) -> String {
        offsets.iter().map(|offset| format!("/*{offset:04x}*/ NOP ;\n.L_x_{offset}:\n")).collect()
    }

    #[test]
    fn a_listing_that_lacks_any_instruction_is_not_whole() {
        // The second has a control word before every three instructions, as sm_50 to sm_62 do.
        for offsets in [&[0, 16, 32, 48][..], &[8, 16, 24, 40, 48, 56]] {
            let whole = listing(offsets);
            assert!(listing_is_whole(&whole, 64));
            for end in 0..=whole.rfind(';').unwrap() {
                assert!(!listing_is_whole(&whole[..end], 64), "{}", &whole[..end]);
            }
            assert!(!listing_is_whole(&listing(&[&offsets[..1], &offsets[3..]].concat()), 64));
        }
    }

    #[test]
    fn a_cubin_or_fatbin_that_is_cut_anywhere_is_refused() {
        let cubin = include_bytes!("../../tests/fixtures/samples/basics.sm_90.cubin");
        let fatbin = include_bytes!("../../tests/fixtures/binaries/size.fatbin");
        assert!(check_cubin(cubin).is_ok() && check_fatbin(fatbin).is_ok());
        assert!((0..cubin.len()).all(|end| check_cubin(&cubin[..end]).is_err()));
        assert!((0..fatbin.len()).all(|end| check_fatbin(&fatbin[..end]).is_err()));
    }
}
