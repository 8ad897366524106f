//! Nsight Compute's `--print-source cuda,sass` as CSV, which orders instructions by source line.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;

pub const OPENING: &str = r#""FilePath",""#;

struct Row {
    text: String,
    file: String,
    line: Option<u32>,
}

pub fn listing(csv: &str) -> Result<String> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv.as_bytes());
    let mut functions: Vec<(String, BTreeMap<u64, Row>)> = Vec::new();
    let (mut file, mut line) = (String::new(), None);
    for record in reader.records() {
        match record?.iter().collect::<Vec<_>>()[..] {
            ["File Path", path, ..] => file = path.to_owned(),
            ["Function Name" | "Kernel Name", name, ..]
                if functions.last().is_none_or(|(last, _)| last != name) =>
            {
                functions.push((name.to_owned(), BTreeMap::new()));
            }
            [number, _, address, text, ..] => {
                line = if number.is_empty() { line } else { number.parse().ok() };
                let address = address.strip_prefix("0x").map(|it| u64::from_str_radix(it, 16));
                if let (Some(Ok(address)), Some((_, rows))) = (address, functions.last_mut()) {
                    // Inlined code is listed under each of its callers too.
                    let row = Row { text: text.trim().to_owned(), file: file.clone(), line };
                    rows.entry(address).or_insert(row);
                }
            }
            _ => {}
        }
    }
    let mut listing = String::new();
    for (name, rows) in &functions {
        writeln!(listing, "Function : {name}")?;
        for (address, Row { text, file, line }) in rows {
            if let Some(line) = line {
                writeln!(listing, "//## File \"{file}\", line {line}")?;
            }
            writeln!(listing, "{address:#018x} {text} ;")?;
        }
    }
    // The other views of the page start alike, and are read as they are.
    let has_code = functions.iter().any(|(_, rows)| !rows.is_empty());
    Ok(if has_code { listing } else { csv.to_owned() })
}
