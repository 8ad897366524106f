//! Joins the outlines of a text's blocks, in order, into functions.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::landmark::Landmark;
use super::origin::Extent;
use super::outline::{Code, Kind, Outline};
use super::ptx_region::PtxRegion;
use super::units::Units;
use super::{Listed, TextOrigin};
use crate::isa::{Arch, Language, Resources};
use crate::sass::{Address, Heading};
use crate::text::Source;

/// How far on a comment may still name a function, and how far code may be from the rest of it.
const REACH: u64 = 4 << 20;

pub struct Scanner {
    source: Arc<Source>,
    position: u64,
    line: u64,
    arch: Option<Arch>,
    units: Units,
    sass: Option<Draft>,
    ptx: Option<PtxRegion>,
    /// Where the comments before the next thing start; a PTX module begins with them.
    preamble: Option<Extent>,
    usage: FxHashMap<String, Resources>,
    usage_of: Option<String>,
    names: FxHashMap<u64, String>,
    finished: VecDeque<Finished>,
}

/// A SASS function that is being read.
struct Draft {
    extent: Extent,
    name: Option<String>,
    /// A tool's heading opened it, so no label or comment ends it.
    has_heading: bool,
    arch: Option<Arch>,
    entry_address: Option<u64>,
    resources: Resources,
    unit: Option<Arc<str>>,
    code: Code,
}

enum Finished {
    Sass(Draft),
    Ptx(PtxRegion),
}

impl Finished {
    fn start(&self) -> u64 {
        match self {
            Finished::Sass(draft) => draft.extent.bytes.start,
            Finished::Ptx(region) => region.extent.bytes.start,
        }
    }
}

impl Scanner {
    pub fn new(source: &Arc<Source>) -> Self {
        Scanner {
            source: source.clone(),
            position: 0,
            line: 1,
            arch: None,
            units: Units::default(),
            sass: None,
            ptx: None,
            preamble: None,
            usage: FxHashMap::default(),
            usage_of: None,
            names: FxHashMap::default(),
            finished: VecDeque::new(),
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// The line on which the next block starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Every function that starts before this offset has been taken.
    pub fn settled(&self) -> u64 {
        let open = [
            self.finished.front().map(Finished::start),
            self.sass.as_ref().map(|draft| draft.extent.bytes.start),
            self.ptx.as_ref().map(|region| region.extent.bytes.start),
            self.preamble.as_ref().map(|extent| extent.bytes.start),
        ];
        open.into_iter().flatten().min().unwrap_or(self.position)
    }

    pub fn feed(&mut self, outline: Outline) {
        for event in outline.events {
            let here =
                Extent { bytes: event.offset..event.offset, first_line: self.line + event.line };
            let preamble = self.preamble.take();
            match event.kind {
                Kind::Code(code) if code.instructions + code.unreadable == 0 => {
                    self.trailing_lines(preamble.unwrap_or(here), code);
                }
                Kind::Code(code) => self.code(here, code),
                Kind::Heading(heading) => self.heading(here, heading),
                Kind::Label(name) => self.label(here, name),
                Kind::Naming(address, name) => _ = self.names.entry(address).or_insert(name),
                Kind::Landmark(landmark) => self.landmark(here, preamble, landmark),
            }
        }
        (self.position, self.line) = (outline.end, self.line + outline.line_feeds);
        let is_far = |end: u64| outline.end - end > REACH;
        self.preamble.take_if(|extent| is_far(extent.bytes.start));
        if self.sass.as_ref().is_some_and(|draft| is_far(draft.extent.bytes.end)) {
            self.end_sass();
        }
    }

    /// Says that the text has ended.
    pub fn finish(&mut self) {
        self.end_both(self.position);
        (self.position, self.preamble) = (u64::MAX, None);
    }

    /// The functions that are complete. A dump's PTX is read only where it `is_wanted`.
    pub fn take(&mut self, is_wanted: impl Fn(&Range<u64>) -> bool) -> Result<Vec<Listed>> {
        let mut functions = Vec::new();
        while let Some(next) = self.finished.pop_front() {
            match next {
                Finished::Sass(draft) if self.may_yet_be_named(&draft) => {
                    self.finished.push_front(Finished::Sass(draft));
                    break;
                }
                Finished::Sass(draft) => functions.push(self.listed(draft)),
                Finished::Ptx(region) if region.unit.is_none() => {
                    let found = region.functions(&self.source)?;
                    let names = found.iter().map(|function| &*function.name);
                    let arch = found.first().and_then(|function| function.arch);
                    let module = self.units.by_repetition(Language::Ptx, arch, names);
                    functions.extend(
                        found.into_iter().map(|it| Listed { module: module.clone(), ..it }),
                    );
                }
                Finished::Ptx(region) if is_wanted(&region.extent.bytes) => {
                    functions.extend(region.functions(&self.source)?);
                }
                Finished::Ptx(_) => {}
            }
        }
        Ok(functions)
    }

    fn may_yet_be_named(&self, draft: &Draft) -> bool {
        draft.name.is_none()
            && draft.entry_address.is_some_and(|entry| !self.names.contains_key(&entry))
            && self.position - draft.extent.bytes.end < REACH
    }

    fn listed(&mut self, draft: Draft) -> Listed {
        let Draft { extent, name, arch, entry_address, resources, unit, code, .. } = draft;
        let name = name.or_else(|| self.names.get(&entry_address?).cloned()).unwrap_or_else(|| {
            let offset = code.first.and_then(|first| first.offset(None)).filter(|it| *it > 8);
            format!("sub_{:x}", entry_address.or(offset.map(u64::from)).unwrap_or(0))
        });
        let names = std::iter::once(name.as_str());
        let module = unit.or_else(|| self.units.by_repetition(Language::Sass, arch, names));
        Listed {
            name: name.into(),
            language: Language::Sass,
            arch,
            instructions: code.instructions,
            unreadable: code.unreadable,
            resources,
            entry_address,
            module,
            origin: TextOrigin { source: self.source.clone(), extent, module: None },
        }
    }

    fn end_sass(&mut self) {
        let is_code = |draft: &Draft| {
            draft.code.is_convincing || draft.has_heading && draft.code.instructions > 0
        };
        self.finished.extend(self.sass.take().filter(is_code).map(Finished::Sass));
    }

    fn end_both(&mut self, offset: u64) {
        if let Some(mut region) = self.ptx.take() {
            region.extent.bytes.end = offset;
            self.finished.push_back(Finished::Ptx(region));
        }
        self.end_sass();
    }

    /// The draft that has no code yet, or else a new one.
    fn fresh_draft(&mut self, here: Extent, keeps: impl Fn(&Draft) -> bool) -> &mut Draft {
        if !self.sass.as_ref().is_some_and(|draft| draft.code.instructions == 0 && keeps(draft)) {
            self.end_sass();
        }
        self.sass.get_or_insert_with(|| Draft {
            extent: here,
            name: None,
            has_heading: false,
            arch: self.arch,
            entry_address: None,
            resources: Resources::default(),
            unit: self.units.current(),
            code: Code::default(),
        })
    }

    fn trailing_lines(&mut self, start: Extent, code: Code) {
        match &mut self.sass {
            Some(draft) => {
                draft.extent.bytes.end = code.end;
                draft.code.is_closed |= code.is_closed;
            }
            None => self.preamble = Some(start),
        }
    }

    fn code(&mut self, here: Extent, code: Code) {
        if let Some(region) = &self.ptx {
            let has_ended = code.first.is_some() || region.is_closed || region.is_fragment;
            if !(code.is_convincing && has_ended) {
                return;
            }
            // A label before the code names it, and is no part of the PTX.
            let draft = self.sass.take();
            self.end_both(draft.as_ref().map_or(&here, |draft| &draft.extent).bytes.start);
            self.sass = draft;
        }
        let draft = match &mut self.sass {
            Some(draft)
                if !draft.code.is_restarted_by(code.first)
                    && (code.symbol.is_none()
                        || draft.has_heading
                        || code.symbol == draft.name) =>
            {
                draft
            }
            _ => self.fresh_draft(here, |_| false),
        };
        if draft.code.instructions == 0 {
            draft.entry_address = draft.entry_address.or(code.first.and_then(Address::entry));
            draft.name = draft.name.take().or(code.symbol.clone());
        }
        draft.extent.bytes.end = code.end;
        draft.code.append(code);
    }

    fn label(&mut self, here: Extent, name: String) {
        let is_signature = name.ends_with(')') || name.starts_with("_Z");
        let is_inside = self.sass.as_ref().is_some_and(|draft| {
            let is_open = draft.code.is_convincing && !draft.code.is_closed;
            draft.has_heading
                || !is_signature
                    && (is_open || draft.name.is_some() && draft.code.instructions == 0)
        });
        if !is_inside && self.ptx.as_ref().is_none_or(|region| region.is_closed) {
            self.fresh_draft(here, |_| false).name = Some(name);
        }
    }

    fn heading(&mut self, here: Extent, heading: Heading) {
        let offset = here.bytes.start;
        let unstarted = self.sass.as_mut().filter(|draft| draft.code.instructions == 0);
        match (heading, unstarted) {
            (Heading::Function(name), _) => {
                self.end_ptx_keeping_draft(offset);
                let usage = self.usage.get(&name).copied();
                let keeps =
                    |it: &Draft| it.has_heading && it.name.as_ref().is_none_or(|it| *it == name);
                let draft = self.fresh_draft(here, keeps);
                (draft.name, draft.has_heading) = (Some(name), true);
                draft.resources = usage.unwrap_or(draft.resources);
            }
            (Heading::EntryAddress(address), _) => {
                self.end_ptx_keeping_draft(offset);
                let draft =
                    self.fresh_draft(here, |it| it.has_heading && it.entry_address.is_none());
                (draft.entry_address, draft.has_heading) = (Some(address), true);
            }
            (Heading::CodeFor(arch), _) => {
                self.end_both(offset);
                self.arch = Some(arch);
            }
            // PTX has `.target` and `.section` too.
            _ if self.ptx.is_some() => {}
            (Heading::Flags(arch), unstarted) => {
                // The flags leave out the suffix that `code for` gives.
                self.arch = self.arch.filter(|known| arch.selects(*known)).or(Some(arch));
                match unstarted {
                    Some(draft) => draft.arch = self.arch,
                    None => self.end_sass(),
                }
            }
            (Heading::End, _) => self.end_sass(),
            (Heading::Name(name), Some(draft)) => _ = draft.name.get_or_insert(name),
            (Heading::Registers(count), Some(draft)) => draft.resources.registers = Some(count),
            (Heading::Shared(bytes), Some(draft)) => draft.resources.shared = Some(bytes),
            _ => {}
        }
    }

    fn end_ptx_keeping_draft(&mut self, offset: u64) {
        if self.ptx.is_some() {
            self.end_both(offset);
        }
    }

    fn landmark(&mut self, here: Extent, preamble: Option<Extent>, landmark: Landmark) {
        let offset = here.bytes.start;
        match landmark {
            Landmark::Fatbin(language) => {
                self.end_both(offset);
                self.usage.clear();
                self.units.start_section(language);
            }
            Landmark::Member(member) => {
                self.end_both(offset);
                self.units.start_member(member);
            }
            Landmark::FatbinArch(arch) => {
                self.units.opening().into_iter().for_each(|it| it.arch = Some(arch))
            }
            Landmark::Identifier(name) => {
                if let Some(section) = self.units.opening() {
                    section.identifier = Some(name);
                }
            }
            Landmark::UsageOf(name) => self.usage_of = Some(name),
            Landmark::Usage(usage) => {
                self.usage.extend(self.usage_of.take().map(|name| (name, usage)))
            }
            Landmark::Fence => self.end_both(offset),
            Landmark::PtxVersion => self.start_ptx(preamble.unwrap_or(here), false),
            Landmark::PtxFunction if self.ptx.as_ref().is_none_or(|it| it.is_fragment) => {
                self.start_ptx(here, false);
            }
            Landmark::PtxStatement if self.ptx.is_none() && !self.is_in_sass() => {
                self.start_ptx(preamble.unwrap_or(here), true);
            }
            other => {
                if let Some(region) = &mut self.ptx {
                    region.is_closed = other == Landmark::PtxClose;
                    self.sass = None;
                }
            }
        }
    }

    /// Listings that interleave PTX with its SASS stay SASS.
    fn is_in_sass(&self) -> bool {
        self.sass.as_ref().is_some_and(|it| it.has_heading || it.code.last.is_some())
    }

    fn start_ptx(&mut self, extent: Extent, is_fragment: bool) {
        self.end_both(extent.bytes.start);
        let unit = self.units.current();
        self.ptx = Some(PtxRegion { extent, unit, is_fragment, is_closed: false });
    }
}
