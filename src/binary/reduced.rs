//! A small cubin of chosen functions for nvdisasm, and its listing taken apart again.
//!
//! nvdisasm takes up to half a second to start, so functions from many cubins share one run.
//! Their symbols are renamed on the way in. That keeps equal names apart, keeps a stranger's
//! text from shaping the output, and lets equal code share one cached listing.

use std::fmt::Write;

use object::elf;
use rustc_hash::FxHashMap;

use super::Code;

/// Symbol `n` of the function at place `p` is called `_sym_p_n_`.
const SYMBOL: &str = "_sym_";
pub(crate) const LABEL: &str = ".L_x_";
/// In a listing without names, a symbol's number stands between two of these.
const HOLE: char = '\u{1}';

const STRINGS: u32 = 1;
const SYMBOLS: u32 = 2;
const CUDA_INFO: u32 = 0x7000_0000;

fn symbol_name(place: usize, symbol: u32) -> String {
    format!("{SYMBOL}{place}_{symbol}_")
}

#[derive(Clone, Copy, Default)]
struct Header {
    kind: u32,
    flags: u64,
    link: u32,
    info: u32,
    align: u64,
    entry_size: u64,
}

struct Writer {
    body: Vec<u8>,
    /// Section names and symbol names share one table.
    strings: Vec<u8>,
    headers: Vec<[u8; 64]>,
}

impl Writer {
    fn string(&mut self, text: &str) -> [u8; 4] {
        let offset = self.strings.len() as u32;
        self.strings.extend(text.bytes().chain([0]));
        offset.to_le_bytes()
    }

    fn encode(&mut self, name: [u8; 4], header: Header, data: &[u8]) -> [u8; 64] {
        self.body.resize(self.body.len().next_multiple_of(128), 0);
        let fields: [&[u8]; 10] = [
            &name,
            &header.kind.to_le_bytes(),
            &header.flags.to_le_bytes(),
            &[0; 8],
            &(self.body.len() as u64).to_le_bytes(),
            &(data.len() as u64).to_le_bytes(),
            &header.link.to_le_bytes(),
            &header.info.to_le_bytes(),
            &header.align.to_le_bytes(),
            &header.entry_size.to_le_bytes(),
        ];
        self.body.extend(data);
        fields.concat().try_into().expect("the fields of a section header")
    }

    fn section(&mut self, name: &str, header: Header, data: &[u8]) -> u32 {
        let name = self.string(name);
        let encoded = self.encode(name, header, data);
        self.headers.push(encoded);
        self.headers.len() as u32 - 1
    }

    fn function(&mut self, place: usize, code: &Code, symbols: &mut Vec<u8>) {
        let first_symbol = symbols.len() as u32 / 24;
        let own = symbol_name(place, code.own_symbol);
        let (flags, registers, align) = code.section;
        let info = registers | (first_symbol + code.own_symbol);
        let kind = elf::SHT_PROGBITS.0;
        let header = Header { kind, flags, link: SYMBOLS, info, align, entry_size: 0 };
        let text = self.section(&format!(".text.{own}"), header, &code.bytes);

        for (symbol, number) in code.symbols.iter().zip(0..) {
            let (value, size) = symbol.extent.unwrap_or_default();
            let is_section = symbol.info & 0xf == elf::STT_SECTION.0;
            // An undefined symbol cannot stand for a section.
            let info = if is_section && symbol.extent.is_none() { 0 } else { symbol.info };
            symbols.extend(self.string(&symbol_name(place, number)));
            symbols.extend([info, symbol.other]);
            let section = if symbol.extent.is_some() { text as u16 } else { 0 };
            symbols.extend(section.to_le_bytes());
            symbols.extend([value, size].map(u64::to_le_bytes).as_flattened());
        }

        let flags = elf::SHF_INFO_LINK.0;
        let attached = Header { flags, link: SYMBOLS, info: text, align: 8, ..Header::default() };
        self.section(
            &format!(".nv.info.{own}"),
            Header { kind: CUDA_INFO, ..attached },
            &code.notes,
        );
        for (prefix, kind, entry_size) in [("rel", elf::SHT_REL, 16), ("rela", elf::SHT_RELA, 24)] {
            let mut records = Vec::new();
            for relocation in &code.relocations {
                if relocation.addend.is_some() != (kind == elf::SHT_RELA) {
                    continue;
                }
                let info =
                    u64::from(first_symbol + relocation.symbol) << 32 | u64::from(relocation.kind);
                records.extend(relocation.offset.to_le_bytes());
                records.extend(info.to_le_bytes());
                if let Some(addend) = relocation.addend {
                    records.extend(addend.to_le_bytes());
                }
            }
            if !records.is_empty() {
                let header = Header { kind: kind.0, entry_size, ..attached };
                self.section(&format!(".{prefix}.text.{own}"), header, &records);
            }
        }
    }
}

/// A cubin of at least one and at most 10,000 functions, which all have one kind of ELF header.
/// It has the platform of the first.
pub(crate) fn reduced_cubin(functions: &[&Code]) -> Vec<u8> {
    let platform = &functions[0].platform;
    let mut writer = Writer { body: vec![0; 64], strings: vec![0], headers: vec![[0; 64]; 3] };
    for (name, kind, flags, data) in &platform.sections {
        // Their links are to each other and to `.nv.compat`, which nvdisasm finds by name.
        let flags = flags & !elf::SHF_INFO_LINK.0;
        writer.section(name, Header { kind: *kind, flags, align: 4, ..Header::default() }, data);
    }
    let mut symbols = vec![0; 24];
    for (place, code) in functions.iter().enumerate() {
        writer.function(place, code, &mut symbols);
    }

    let [strings_name, symbols_name] = [".strtab", ".symtab"].map(|name| writer.string(name));
    let (kind, link) = (elf::SHT_SYMTAB.0, STRINGS);
    let header = Header { kind, flags: 0, link, info: 1, align: 8, entry_size: 24 };
    writer.headers[SYMBOLS as usize] = writer.encode(symbols_name, header, &symbols);
    let header = Header { kind: elf::SHT_STRTAB.0, align: 1, ..Header::default() };
    let strings = std::mem::take(&mut writer.strings);
    writer.headers[STRINGS as usize] = writer.encode(strings_name, header, &strings);

    let Writer { mut body, headers, .. } = writer;
    body.resize(body.len().next_multiple_of(8), 0);
    // The sizes and counts of the header, the program headers and the section headers.
    let counts = [64, 0, 0, 64, headers.len() as u16, STRINGS as u16].map(u16::to_le_bytes);
    let table = (body.len() as u64).to_le_bytes();
    let header = [&platform.identity[..], &[0; 16], &table, &platform.flags, counts.as_flattened()];
    body[..64].copy_from_slice(&header.concat());
    body.extend(headers.as_flattened());
    body
}

/// From `nvdisasm -c` on a reduced cubin, each function's instructions and labels, without names.
pub(crate) fn split_listing(listing: &str, count: usize) -> Option<Vec<String>> {
    let mut functions = vec![String::new(); count];
    let mut labels = FxHashMap::default();
    let mut current = None;
    for line in listing.lines() {
        let trimmed = line.trim_ascii();
        if let Some(section) = trimmed.strip_prefix(".section\t") {
            let name = section.strip_prefix(".text.").and_then(|name| name.strip_prefix(SYMBOL));
            let place = name.and_then(|name| name.split('_').next()?.parse::<usize>().ok());
            current = place.filter(|&place| place < count);
            labels.clear();
        } else if let Some(place) = current
            && (trimmed.starts_with("/*")
                || trimmed.ends_with(':')
                || !trimmed.starts_with(['.', '/']))
            && !trimmed.is_empty()
        {
            anonymise(trimmed, &mut labels, &mut functions[place]);
        }
    }
    if functions.iter().any(String::is_empty) { None } else { Some(functions) }
}

/// Appends a line, with a hole for each symbol and labels numbered within the function.
fn anonymise<'a>(mut line: &'a str, labels: &mut FxHashMap<&'a str, usize>, out: &mut String) {
    let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    while line.contains('_')
        && let Some((at, mark)) =
            [SYMBOL, LABEL].into_iter().filter_map(|mark| Some((line.find(mark)?, mark))).min()
    {
        out.push_str(&line[..at]);
        let (number, rest) = digits(&line[at + mark.len()..]);
        line = rest;
        if mark == LABEL {
            let next = labels.len();
            let _ = write!(out, "{LABEL}{}", labels.entry(number).or_insert(next));
        } else {
            let (symbol, rest) = digits(rest.strip_prefix('_').unwrap_or(rest));
            push_symbol(out, symbol);
            line = rest.strip_prefix('_').unwrap_or(rest);
        }
    }
    out.push_str(line);
    out.push('\n');
}

/// Appends the hole for a symbol, as a listing without names has it.
pub(crate) fn push_symbol(out: &mut String, symbol: impl std::fmt::Display) {
    let _ = write!(out, "{HOLE}{symbol}{HOLE}");
}

impl Code {
    /// Puts this function's names into a listing from `split_listing`.
    pub(crate) fn name_listing(&self, listing: &str) -> String {
        let mut named = String::with_capacity(listing.len() + 1024);
        for (index, part) in listing.split(HOLE).enumerate() {
            match part.parse().ok().and_then(|symbol: usize| self.names.get(symbol)) {
                Some(name) if index % 2 == 1 => named.push_str(&crate::text::printable(name)),
                _ => named.push_str(part),
            }
        }
        named
    }
}
