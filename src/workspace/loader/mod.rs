//! Turns an entry of the catalogue into a parsed function.

mod binaries;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

use super::lru::{Identity, LruCache};
use crate::binary::{Cubin, Image};
use crate::cancel::Cancel;
use crate::catalog::binary::PtxText;
use crate::catalog::{Catalog, Entry, EntryId, Origin, text};
use crate::config::Settings;
use crate::isa::{Function, Target};
use crate::toolchain::Toolchain;
use crate::{flow, ptx};

/// The most functions in one run of nvdisasm.
pub(super) const MOST_FUNCTIONS: usize = 1000;

/// Loads functions, and keeps the last few modules that it has unpacked for them.
pub(crate) struct Loader {
    settings: Arc<Settings>,
    /// Text needs no tool, so the tools are looked for only when one is wanted.
    toolchain: OnceLock<Toolchain>,
    cubins: LruCache<Identity<Image>, Cubin>,
    ptx_texts: LruCache<Identity<PtxText>, Vec<u8>>,
    addressed: LruCache<Identity<ptx::Header>, Vec<String>>,
}

impl Loader {
    pub(super) fn new(settings: Arc<Settings>) -> Self {
        let (toolchain, cubins, ptx_texts, addressed) = Default::default();
        Loader { settings, toolchain, cubins, ptx_texts, addressed }
    }

    pub(super) fn toolchain(&self) -> &Toolchain {
        self.toolchain.get_or_init(|| Toolchain::new(&self.settings))
    }

    /// Parses one function, disassembling it first if it is in a binary.
    pub(crate) fn load(
        &self,
        catalog: &Catalog,
        id: EntryId,
        cancel: &Cancel,
    ) -> Result<Arc<Function>> {
        cancel.check()?;
        let entry = catalog.entry(id);
        let function = self.parse(entry, cancel).with_context(|| entry.module.file.to_string())?;
        Ok(Arc::new(Function {
            name: entry.name.to_string(),
            arch: entry.arch.or(function.arch),
            ..function
        }))
    }

    fn parse(&self, entry: &Entry, cancel: &Cancel) -> Result<Function> {
        let function = match &entry.origin {
            Origin::Text(origin) => text::load(origin, &entry.name, entry.arch)?,
            Origin::Embedded(origin) => ptx::parse(
                self.embedded_ptx(origin)?,
                origin.first_line.into(),
                &origin.text.header,
            ),
            Origin::Cubin { image, section } => {
                self.disassemble(&*self.cubin(image)?, *section, cancel)?
            }
        };
        flow::check_nesting(&function)?;
        Ok(function)
    }

    /// The text that `load` parses, and the line on which it starts.
    pub(super) fn listing(&self, entry: &Entry, cancel: &Cancel) -> Result<(String, u64)> {
        let listing = || match &entry.origin {
            Origin::Text(origin) => Ok((origin.text()?, origin.first_line())),
            Origin::Embedded(origin) => Ok((self.embedded_ptx(origin)?, origin.first_line.into())),
            Origin::Cubin { image, section } => {
                let code = self.cubin(image)?.code(*section)?;
                anyhow::Ok((self.toolchain().listing(&code, cancel)?, 1))
            }
        };
        listing().with_context(|| entry.module.file.to_string())
    }

    /// The whole module of a PTX function, and the line on which it starts.
    pub(super) fn ptx_module(&self, ptx: &Entry) -> Result<(Arc<Vec<u8>>, u64)> {
        match &ptx.origin {
            Origin::Text(origin) => {
                origin.ptx_module().map(|(text, line)| (Arc::new(text.into()), line))
            }
            Origin::Embedded(origin) => Ok((self.ptx_text(&origin.text)?, 1)),
            Origin::Cubin { .. } => bail!("{} is not PTX", ptx.name),
        }
    }

    /// A PTX function, then the functions of its module that it calls, directly or not, or
    /// may call through a pointer.
    pub(crate) fn callees(
        &self,
        catalog: &Catalog,
        ptx: EntryId,
        cancel: &Cancel,
    ) -> Result<Vec<(EntryId, Arc<Function>)>> {
        let module = |id| catalog.entry(id).origin.ptx_header().map(Arc::as_ptr);
        let mut found = vec![(ptx, self.load(catalog, ptx, cancel)?)];
        let mut seen = rustc_hash::FxHashSet::from_iter([ptx]);
        let mut next = 0;
        while let Some((_, caller)) = found.get(next).cloned() {
            let addressed = self.pointer_targets(catalog.entry(ptx), &caller)?;
            let called = caller.targets.iter().filter_map(|target| match *target {
                Target::Symbol(name) => Some(caller.str(name)),
                _ => None,
            });
            for name in called.chain(addressed.iter().map(String::as_str)) {
                if let Some(callee) = catalog.callee(ptx, name)
                    && module(callee) == module(ptx)
                    && seen.insert(callee)
                {
                    let function = self.load(catalog, callee, cancel)?;
                    if function.is_kernel != Some(true) {
                        found.push((callee, function));
                    }
                }
            }
            next += 1;
        }
        Ok(found)
    }

    /// The names that a function of an entry's module may call through a pointer.
    fn pointer_targets(&self, entry: &Entry, caller: &Function) -> Result<Arc<Vec<String>>> {
        match entry.origin.ptx_header() {
            Some(header) if caller.calls_through_pointer() => {
                let names = || Ok(ptx::addressed_names(&self.ptx_module(entry)?.0));
                self.addressed.get(Identity(header.clone()), names)
            }
            _ => Ok(Arc::default()),
        }
    }
}
