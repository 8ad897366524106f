//! The views of Nsight Compute's source page, as CSV, that are no listing as they stand:
//! `cuda,sass` orders instructions by source line, and `ptx` quotes each line of a module.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use csv::StringRecord;
use rustc_hash::{FxHashMap, FxHashSet};

/// As Nsight Compute writes them, and as a spreadsheet saves them again.
pub(super) const OPENINGS: [&str; 7] = [
    r#""FilePath",""#,
    "FilePath,",
    "FilePath;",
    r#""LineNo","Source""#,
    "LineNo,Source",
    "LineNo;Source",
    r##""#","Source""##,
];

/// The `sass` view is a listing as it stands, unless another view was appended to it.
pub(super) const SASS_OPENINGS: [&str; 3] = [r#""KernelName",""#, "KernelName,", "KernelName;"];

/// Whether an export has a view that quotes a text line by line, as `ptx` does.
pub(super) fn has_quoted_text(csv: &[u8]) -> bool {
    let header = r#"(?mR)^"?(Line No|#)"?[,;]"?Source"?$"#;
    regex::bytes::Regex::new(header).expect("a valid pattern").is_match(csv)
}

/// Follows the titles of an export, to tell which launch the rows under them belong to.
///
/// The `sass` view has one title for a launch. The `cuda,sass` view has one for each source file
/// of each function, so there a function's next launch starts when one of its files comes again.
#[derive(Default)]
pub(crate) struct Launches {
    /// The function of each launch. Rows above every title belong to a launch without a name.
    pub functions: Vec<String>,
    current: Option<usize>,
    /// The source file that the rows are listed under.
    file: String,
    /// Each function's latest launch, and the files that it has had.
    latest: FxHashMap<String, (usize, FxHashSet<String>)>,
}

impl Launches {
    /// Takes in a record if it is a title, and says whether it was.
    pub(crate) fn read_title(&mut self, record: &StringRecord) -> bool {
        match (record.get(0), record.get(1)) {
            (Some("File Path"), Some(path)) => self.file = path.to_owned(),
            (Some("Kernel Name"), Some(name)) => self.start(name),
            (Some("Function Name"), Some(name)) => {
                if let Some((launch, files)) = self.latest.get_mut(name)
                    && files.insert(self.file.clone())
                {
                    self.current = Some(*launch);
                } else {
                    self.start(name);
                    let files = FxHashSet::from_iter([self.file.clone()]);
                    self.latest.insert(name.to_owned(), (self.functions.len() - 1, files));
                }
            }
            _ => return false,
        }
        true
    }

    fn start(&mut self, function: &str) {
        self.current = Some(self.functions.len());
        self.functions.push(function.to_owned());
    }

    /// The launch of the rows that come next, as an index of `functions`.
    pub(crate) fn current(&mut self) -> usize {
        if self.current.is_none() {
            self.start("");
        }
        self.current.unwrap_or(0)
    }
}

struct QuotedInstruction {
    text: String,
    /// A source file and line.
    source: Option<(String, u32)>,
}

pub(super) fn listing(csv: &str) -> Result<String> {
    let delimiter = csv.bytes().find(|byte| b",;".contains(byte)).unwrap_or(b',');
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(csv.as_bytes());
    let mut launches = Launches::default();
    // For each launch, its instructions by address.
    let mut sass = BTreeMap::<usize, BTreeMap<u64, QuotedInstruction>>::new();
    // The texts that are quoted line by line: PTX modules, or CUDA files.
    let mut texts = Vec::<String>::new();
    let mut source_line = None;
    for record in reader.records() {
        let record = record?;
        if launches.read_title(&record) {
            source_line = None;
            continue;
        }
        let cells: Vec<_> = record.iter().take(4).collect();
        let (address, text) = match cells[..] {
            ["Line No" | "#", "Source"] => {
                texts.push(String::new());
                continue;
            }
            [number, line] if number.parse::<u32>().is_ok() => {
                if let Some(text) = texts.last_mut() {
                    writeln!(text, "{line}")?;
                }
                continue;
            }
            [address, text, ..] if address.starts_with("0x") => (address, text),
            ["", _, address, text] => (address, text),
            [number, ..] => {
                source_line = number.parse().ok();
                continue;
            }
            [] => continue,
        };
        let Some(Ok(address)) = address.strip_prefix("0x").map(|it| u64::from_str_radix(it, 16))
        else {
            continue;
        };
        let source = source_line.map(|line| (launches.file.clone(), line));
        let instruction = QuotedInstruction { text: text.trim().to_owned(), source };
        // Inlined code is listed under each of its callers too.
        sass.entry(launches.current()).or_default().entry(address).or_insert(instruction);
    }

    let mut listing = String::new();
    // Every launch repeats its whole module.
    let mut seen = FxHashSet::default();
    for text in &texts {
        if text.lines().any(|line| line.starts_with(".version")) && seen.insert(text) {
            listing.push_str(text);
        }
    }
    let mut seen = FxHashSet::default();
    for (launch, instructions) in &sass {
        let name = &launches.functions[*launch];
        if seen.insert((name, instructions.keys().next())) {
            write_function(&mut listing, name, instructions)?;
        }
    }
    // What has neither, such as the `cuda` view, is read as it is.
    Ok(if listing.is_empty() { csv.to_owned() } else { listing })
}

fn write_function(
    listing: &mut String,
    name: &str,
    instructions: &BTreeMap<u64, QuotedInstruction>,
) -> std::fmt::Result {
    writeln!(listing, "Function : {name}")?;
    for (address, QuotedInstruction { text, source }) in instructions {
        if let Some((file, line)) = source {
            writeln!(listing, "//## File \"{file}\", line {line}")?;
        }
        writeln!(listing, "{address:#018x} {text} ;")?;
    }
    Ok(())
}
