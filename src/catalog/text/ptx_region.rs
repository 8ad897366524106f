//! A stretch of text that holds PTX, and the functions in it.

use std::sync::Arc;

use anyhow::Result;

use super::origin::{Extent, PtxModule};
use super::{Listed, TextOrigin};
use crate::isa::{Language, Resources};
use crate::ptx;
use crate::text::Source;

/// What statements are called that were pasted without their function's head.
const FRAGMENT: &str = "fragment";

pub(super) struct PtxRegion {
    pub extent: Extent,
    pub unit: Option<Arc<str>>,
    pub is_fragment: bool,
    /// The last thing in it was a closing brace, so it may have ended.
    pub is_closed: bool,
}

impl PtxRegion {
    pub fn functions(self, source: &Arc<Source>) -> Result<Vec<Listed>> {
        let bytes = self.extent.read(source)?;
        let ptx::Module { header, mut functions } = ptx::scan(&bytes);
        if self.is_fragment && functions.is_empty() {
            let function = ptx::parse(String::from_utf8_lossy(&bytes).into_owned(), 1, &header);
            functions.push(ptx::Outline {
                name: FRAGMENT.to_owned(),
                is_kernel: false,
                bytes: 0..bytes.len(),
                lines_before: 0,
                instructions: function.instructions.len() as u32,
            });
        }
        let (start, first_line) = (self.extent.bytes.start, self.extent.first_line);
        let module = Arc::new(PtxModule { header: Arc::new(header), extent: self.extent });
        let listed = functions.into_iter().map(|outline| Listed {
            name: outline.name.into(),
            language: Language::Ptx,
            arch: module.header.target,
            instructions: outline.instructions,
            unreadable: 0,
            resources: Resources::default(),
            entry_address: None,
            module: self.unit.clone(),
            origin: TextOrigin {
                source: source.clone(),
                extent: Extent {
                    bytes: start + outline.bytes.start as u64..start + outline.bytes.end as u64,
                    first_line: first_line + outline.lines_before,
                },
                module: Some(module.clone()),
            },
        });
        Ok(listed.collect())
    }
}
