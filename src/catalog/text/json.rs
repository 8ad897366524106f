//! `nvdisasm -json`, turned into the listing that it stands for.

use std::fmt::Write;
use std::io::{BufReader, Read};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::text::Source;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "SM")]
    sm: Sm,
}

#[derive(Deserialize)]
struct Sm {
    version: Version,
}

#[derive(Deserialize)]
struct Version {
    major: u8,
    minor: u8,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Function {
    function_name: String,
    #[serde(default)]
    start: u64,
    sass_instructions: Vec<Instruction>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Instruction {
    predicate: String,
    opcode: String,
    operands: String,
}

pub fn is_json(head: &[u8]) -> bool {
    let marks = head.iter().copied().filter(|byte| byte.is_ascii_graphic());
    marks.take(8).eq(*br#"[{"ELF":"#)
}

pub fn listing(source: &Source) -> Result<String> {
    let mut reader = BufReader::new(source.reader(0)?);
    std::io::BufRead::skip_until(&mut reader, b'[')?;
    let (metadata, functions): (Metadata, Vec<Function>) =
        serde_json::from_reader(BufReader::new(b"[".chain(reader)))
            .context("is not nvdisasm's JSON")?;
    let Version { major, minor } = metadata.sm.version;
    let mut listing = format!("code for sm_{major}{minor}\n");
    for function in functions {
        // Only a section starts at 0; the rest are subroutines inside one.
        match function.start {
            0 => writeln!(listing, "Function : {}", function.function_name)?,
            _ => writeln!(listing, "{}:", function.function_name)?,
        }
        for (instruction, index) in function.sass_instructions.iter().zip(0u64..) {
            if major >= 7 {
                write!(listing, "/*{:04x}*/ ", function.start.saturating_add(index * 16))?;
            }
            let Instruction { predicate, opcode, operands } = instruction;
            writeln!(listing, "{predicate} {opcode} {} ;", operands.replace(',', ", "))?;
        }
    }
    Ok(listing)
}
