//! One lazy analysis of a function, which the front ends only format.
//!
//! `review` says what one function's code shows. Here that is joined to what takes files and
//! tools: the function's PTX, what its cubin states, and the functions that it calls. Each part
//! is worked out when it is first asked for, and what could not be checked is part of the answer.

mod arguments;
mod callees;
mod findings;
mod inlining;
mod launch;
mod libraries;
mod line_costs;
mod measured;
mod memory;
mod occupancy;
mod places;
mod resources;

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

pub(crate) use self::arguments::ArgumentNames;
use self::callees::Callees;
pub(crate) use self::inlining::Inlining;
pub(crate) use self::line_costs::{ByLine, LineCost, SourceLines};
pub(crate) use self::measured::heat;
pub(crate) use self::occupancy::{Residency, SpillBytes};
pub(crate) use self::places::{Wanted, pairs_named};
pub(crate) use self::resources::{Figure, Resource};
use super::{Effort, Workspace};
use crate::align::Alignment;
use crate::binary::{BlockNeeds, Footprint};
use crate::cancel::Cancel;
use crate::catalog::{Catalog, Entry, EntryId, Origin, Pair};
use crate::config::Launch;
use crate::isa::{BlockBound, Function, Language};
use crate::review::memory::Memory;
use crate::review::overlay::Profile;
use crate::review::{Found, Kind, Needs, Review};

/// When an alignment is worth a run of ptxas.
pub(crate) enum Rebuild {
    /// For every alignment that is asked for, as far as this effort goes.
    With(Effort),
    /// Only to decide whether a function has a finding of one of these kinds.
    ToDecide(Vec<Kind>),
}

impl Rebuild {
    pub(crate) const NEVER: Rebuild = Rebuild::With(Effort::Instant);

    fn effort(&self, sass: &Function, ptx: &[Arc<Function>]) -> Effort {
        let kinds = match self {
            Rebuild::With(effort) => return *effort,
            Rebuild::ToDecide(kinds) => kinds,
        };
        for kind in kinds {
            if let Needs::Ptx { is_suspect, .. } = kind.needs()
                && is_suspect(sass, ptx)
            {
                return Effort::Exact;
            }
        }
        Effort::Instant
    }
}

/// A part of an analysis that can fail. It is tried once, and the reason is kept.
type Attempt<T> = OnceLock<Result<T, String>>;

fn attempt<T>(cell: &Attempt<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get_or_init(|| make().map_err(|error| format!("{error:#}"))) {
        Ok(value) => Ok(value),
        Err(reason) => Err(anyhow!("{reason}")),
    }
}

/// Makes the analyses of one run, which share what is learnt about the functions that are called.
pub(crate) struct Analyst<'a> {
    workspace: &'a Workspace,
    catalog: &'a Catalog,
    cancel: &'a Cancel,
    rebuild: Rebuild,
    /// What the user has said of every launch.
    launch: &'a Launch,
    callees: Mutex<FxHashMap<EntryId, Arc<Facts>>>,
    /// By the address of a cubin's image, whether its device functions may call `alloca`.
    allocas: Mutex<FxHashMap<usize, bool>>,
}

impl<'a> Analyst<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        catalog: &'a Catalog,
        rebuild: Rebuild,
        cancel: &'a Cancel,
    ) -> Self {
        let (callees, allocas) = Default::default();
        let launch = &workspace.settings().launch;
        Analyst { workspace, catalog, cancel, rebuild, launch, callees, allocas }
    }

    /// With another launch than that of the options.
    pub(crate) fn launching(self, launch: &'a Launch) -> Self {
        Analyst { launch, ..self }
    }

    /// It reads nothing yet.
    pub(crate) fn analysis(&self, pair: Pair) -> Analysis<'_> {
        let known = self.callees.lock().expect("no panic while held").get(&pair.main()).cloned();
        let facts = known.filter(|facts| facts.pair == pair).unwrap_or_else(|| Facts::new(pair));
        Analysis { analyst: self, facts, callees: OnceLock::new() }
    }

    /// One function, apart from any that it is paired with.
    pub(crate) fn alone(&self, id: EntryId) -> Analysis<'_> {
        self.analysis(super::unpaired(self.catalog, id))
    }

    /// The review of a function that is loaded already, with what its cubin adds to its text.
    pub(crate) fn review_of(&self, id: EntryId, function: Arc<Function>) -> Review {
        if let Origin::Cubin { image, section } = &self.catalog.entry(id).origin
            && let Ok(cubin) = self.workspace.loader.cubin(image)
        {
            return Review::of_binary(function, cubin.noted_spills(*section));
        }
        Review::of(function)
    }

    /// For a function that is on the screen, and so is loaded.
    pub(crate) fn with_function(&self, pair: Pair, function: Arc<Function>) -> Analysis<'_> {
        self.resume(pair, Arc::new(self.review_of(pair.main(), function)), None)
    }

    /// For a function that is on the screen, and has its review and maybe its alignment.
    pub(crate) fn resume(
        &self,
        pair: Pair,
        review: Arc<Review>,
        alignment: Option<Arc<Alignment>>,
    ) -> Analysis<'_> {
        let facts = Facts::new(pair);
        facts.review.get_or_init(|| Ok(review));
        if alignment.is_some() {
            facts.alignment.get_or_init(|| Ok(alignment));
        }
        Analysis { analyst: self, facts, callees: OnceLock::new() }
    }

    fn callee(&self, id: EntryId) -> Analysis<'_> {
        let pair = self.catalog.pair_of(id);
        let mut callees = self.callees.lock().expect("no panic while held");
        let facts = callees.entry(id).or_insert_with(|| Facts::new(pair)).clone();
        Analysis { analyst: self, facts, callees: OnceLock::new() }
    }
}

/// What has been worked out about one function, without its callees. Threads wait for each other
/// here, so nothing that fills it in may use rayon.
struct Facts {
    pair: Pair,
    review: Attempt<Arc<Review>>,
    binary: OnceLock<Option<Binary>>,
    ptx: Attempt<Ptx>,
    alignment: Attempt<Option<Arc<Alignment>>>,
    profile: Attempt<Option<Arc<Profile>>>,
    memory: OnceLock<Arc<Memory>>,
    inlining: OnceLock<Arc<Inlining>>,
    /// One for each kind.
    found: Vec<OnceLock<Found>>,
}

impl Facts {
    fn new(pair: Pair) -> Arc<Self> {
        let (review, binary, ptx, alignment, profile) = Default::default();
        let found = Kind::all().map(|_| OnceLock::new()).collect();
        Arc::new(Facts {
            pair,
            review,
            binary,
            ptx,
            alignment,
            profile,
            memory: OnceLock::new(),
            inlining: OnceLock::new(),
            found,
        })
    }
}

/// A PTX function, then the functions that it calls. It is empty for SASS without PTX.
#[derive(Clone, Default)]
pub(crate) struct Ptx {
    pub ids: Vec<EntryId>,
    pub functions: Vec<Arc<Function>>,
}

/// What a function's cubin tells without a tool.
#[derive(Clone, Copy)]
struct Binary {
    is_linked: bool,
    is_kernel: bool,
    footprint: Footprint,
    needs: BlockNeeds,
    block_bound: Option<BlockBound>,
}

pub(crate) struct Analysis<'a> {
    analyst: &'a Analyst<'a>,
    facts: Arc<Facts>,
    callees: OnceLock<Callees<'a>>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn entry(&self) -> &'a Entry {
        self.analyst.catalog.entry(self.facts.pair.main())
    }

    pub(crate) fn pair(&self) -> Pair {
        self.facts.pair
    }

    pub(crate) fn is_sass(&self) -> bool {
        self.entry().language == Language::Sass
    }

    /// The function's own code. Out of a binary, that takes nvdisasm.
    pub(crate) fn review(&self) -> Result<&Review> {
        Ok(self.shared_review()?)
    }

    fn shared_review(&self) -> Result<&Arc<Review>> {
        let Analyst { workspace, catalog, cancel, .. } = self.analyst;
        let id = self.facts.pair.main();
        let review = attempt(&self.facts.review, || {
            let function = workspace.loader.load(catalog, id, cancel)?;
            Ok(Arc::new(self.analyst.review_of(id, function)))
        })?;
        Ok(review)
    }

    /// The SASS, or the PTX if there is no SASS.
    pub(crate) fn function(&self) -> Result<&Arc<Function>> {
        Ok(self.review()?.shared_function())
    }

    /// Whether it is a device function of a linked binary, whose kernels' figures include its own.
    pub(crate) fn is_linked_callee(&self) -> bool {
        self.binary().is_some_and(|binary| binary.is_linked && !binary.is_kernel)
    }

    /// Why the text is not the whole function, if it is not.
    fn gap(&self) -> Option<&str> {
        if self.entry().unreadable > 0 {
            return Some("some of its lines cannot be read");
        }
        self.review().ok()?.gap()
    }

    fn binary(&self) -> Option<Binary> {
        *self.facts.binary.get_or_init(|| {
            let Origin::Cubin { image, section } = &self.entry().origin else { return None };
            let cubin = self.analyst.workspace.loader.cubin(image).ok()?;
            Some(Binary {
                is_linked: !cubin.is_relocatable(),
                is_kernel: cubin.is_kernel(*section) == Some(true),
                needs: cubin.block_needs(*section),
                footprint: cubin.footprint(*section),
                block_bound: cubin.block_bound(*section),
            })
        })
    }

    pub(crate) fn ptx(&self) -> Result<&Ptx> {
        let Analyst { workspace, catalog, cancel, .. } = self.analyst;
        attempt(&self.facts.ptx, || {
            let Some(id) = self.facts.pair.ptx else { return Ok(Ptx::default()) };
            let (ids, functions) =
                workspace.loader.callees(catalog, id, cancel)?.into_iter().unzip();
            Ok(Ptx { ids, functions })
        })
    }

    /// The PTX, if the SASS may have been compiled from it.
    fn source(&self) -> Option<&[Arc<Function>]> {
        let Pair { ptx: Some(_), sass: Some(_), ptx_is_newer: false } = self.facts.pair else {
            return None;
        };
        Some(&self.ptx().ok()?.functions)
    }

    /// `None` without both PTX and SASS. The PTX may yet turn out not to be the source.
    pub(crate) fn alignment(&self) -> Result<Option<&Arc<Alignment>>> {
        let (Analyst { workspace, catalog, cancel, .. }, pair) = (self.analyst, self.facts.pair);
        let alignment = attempt(&self.facts.alignment, || {
            if pair.ptx.is_none() || pair.sass.is_none() {
                return Ok(None);
            }
            let (sass, ptx) = (self.function()?, &self.ptx()?.functions);
            let effort = self.analyst.rebuild.effort(sass, ptx);
            let alignment = workspace.aligner.align(catalog, pair, ptx, sass, effort, cancel)?;
            Ok(Some(Arc::new(alignment)))
        })?;
        Ok(alignment.as_ref())
    }
}
