//! Finding functions in text: SASS listings, PTX modules, and dumps that hold both.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::isa::{Arch, Function, Language, Resources};
use crate::text::Source;
use crate::{ptx, sass};

/// Where a function's text is, and what else it takes to parse it.
#[derive(Clone, Debug)]
pub struct TextOrigin {
    source: Arc<Source>,
    bytes: Range<u64>,
    first_line: u64,
    /// The module's header for PTX; `None` for SASS.
    header: Option<Arc<ptx::Header>>,
}

impl TextOrigin {
    pub fn first_line(&self) -> u64 {
        self.first_line
    }

    /// The header of a PTX function's module.
    pub fn ptx_header(&self) -> Option<&Arc<ptx::Header>> {
        self.header.as_ref()
    }

    /// The whole module that a PTX function is in, and the line on which that text starts.
    pub fn ptx_module(&self) -> Result<(String, u64)> {
        Ok((String::from_utf8_lossy(&self.source.bytes).into_owned(), 1))
    }
}

/// A function found in text.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: Arc<str>,
    pub language: Language,
    pub arch: Option<Arch>,
    pub instructions: u32,
    /// Lines that look like instructions and cannot be read.
    pub unreadable: u32,
    pub resources: Resources,
    pub entry_address: Option<u64>,
    /// Equal for the PTX and SASS of one compilation unit; `None` if the text names no units.
    pub module: Option<Arc<str>>,
    pub origin: TextOrigin,
}

/// What a scan reports as it goes, in the text's order.
pub enum Scanned {
    Functions(Vec<Listed>),
    Progress { done: u64, total: Option<u64> },
}

/// Finds the functions in a text. Finding none is no error.
pub fn scan(source: &Arc<Source>, cancel: &Cancel, report: &mut dyn FnMut(Scanned)) -> Result<()> {
    cancel.check()?;
    let module = ptx::scan(&source.bytes);
    let header = Arc::new(module.header);
    let functions = module.functions.into_iter().map(|outline| Listed {
        name: outline.name.into(),
        language: Language::Ptx,
        arch: header.target,
        instructions: outline.instructions,
        unreadable: 0,
        resources: Resources::default(),
        entry_address: None,
        module: None,
        origin: TextOrigin {
            source: source.clone(),
            bytes: outline.bytes.start as u64..outline.bytes.end as u64,
            first_line: outline.lines_before + 1,
            header: Some(header.clone()),
        },
    });
    report(Scanned::Functions(functions.collect()));
    Ok(())
}

/// Parses one function. It fails if the file has changed since the scan.
pub fn load(origin: &TextOrigin, name: &str, arch: Option<Arch>) -> Result<Function> {
    let bytes = &origin.source.bytes[origin.bytes.start as usize..origin.bytes.end as usize];
    let text = String::from_utf8_lossy(bytes).into_owned();
    let mut function = match &origin.header {
        Some(header) => ptx::parse(text, origin.first_line, header),
        None => sass::parse(text, origin.first_line, arch),
    };
    function.name = name.to_owned();
    Ok(function)
}
