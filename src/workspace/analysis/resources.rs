//! The registers and memory that a function takes, with all that it calls.
//!
//! A stated figure may not be the whole truth. Before linking it leaves out the callees, and ptxas
//! states a stack of 0 for recursion and for `alloca`. It is believed as it stands only where the
//! cubin rules those out; elsewhere the code is read.

use std::sync::Arc;

use anyhow::Result;

use super::callees::in_function;
use super::findings::NO_SASS;
use super::{Analysis, Binary};
use crate::catalog::Origin;
use crate::isa::StackUse;
use crate::review::{Amount, Unbounded, Usage, entry_depths};

const UNSTATED: &str =
    "the input does not state it; give the binary, or add what -res-usage or ptxas -v prints";
const UNPLACED: &str = "the linker has yet to lay out shared memory; give the linked binary";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Registers,
    Stack,
    Shared,
}

impl Resource {
    pub(crate) const ALL: [Resource; 3] = [Resource::Registers, Resource::Stack, Resource::Shared];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Resource::Registers => "registers",
            Resource::Stack => "stack",
            Resource::Shared => "shared",
        }
    }

    fn of(self, usage: Usage) -> Amount {
        match self {
            Resource::Registers => usage.registers,
            Resource::Stack => usage.stack,
            Resource::Shared => usage.shared,
        }
    }
}

/// An amount, and why it is not exact if it is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Figure {
    pub amount: Amount,
    pub doubt: Option<String>,
}

impl Figure {
    /// `least` is exact unless there is a doubt.
    pub(crate) fn new(least: Option<u32>, doubt: Option<String>) -> Self {
        let amount = match (least, &doubt) {
            (Some(exact), None) => Amount::Stated(exact),
            (Some(least), Some(_)) => Amount::AtLeast(least),
            (None, _) => Amount::Unknown,
        };
        Figure { amount, doubt }
    }

    /// Whether all that is wrong is that a listing has no figures, which `≥` and `?` say enough of.
    pub(crate) fn is_merely_unstated(&self) -> bool {
        matches!(self.doubt.as_deref(), Some(UNSTATED | NO_SASS))
    }
}

impl Analysis<'_> {
    /// All that are listed, padding included.
    pub(crate) fn instructions(&self) -> Result<Figure> {
        if self.binary().is_some() {
            return Ok(Figure::new(self.entry().instructions, None));
        }
        let count = self.review()?.function().instructions.len() as u32;
        Ok(Figure::new(Some(count), self.gap().map(str::to_owned)))
    }

    pub(crate) fn usage(&self) -> Usage {
        let [registers, stack, shared] = Resource::ALL.map(|each| self.resource(each).amount);
        Usage { registers, stack, shared }
    }

    /// Whether `resource` has to read the code.
    pub(crate) fn needs_code_to_measure(&self, resource: Resource) -> bool {
        self.vouched(resource).is_none()
    }

    /// Whether the stated figure is known to be exact, without reading the code.
    pub(crate) fn is_as_stated(&self, resource: Resource) -> bool {
        let exact = self.vouched(resource).and_then(|figure| figure.amount.stated());
        exact.is_some() && exact == self.stated(resource)
    }

    pub(crate) fn resource(&self, resource: Resource) -> Figure {
        if !self.is_sass() {
            return Figure::new(None, Some(NO_SASS.into()));
        }
        if let Some(figure) = self.vouched(resource) {
            return figure;
        }
        let measured = match resource {
            Resource::Registers => self.registers(),
            Resource::Stack => self.stack(),
            Resource::Shared => self.shared(),
        };
        measured.unwrap_or_else(|error| {
            let doubt =
                format!("only its code shows whether the stated figure is all, and {error}");
            Figure::new(self.stated(resource), Some(doubt))
        })
    }

    fn stated(&self, resource: Resource) -> Option<u32> {
        resource.of(Usage::stated(self.entry().resources)).stated()
    }

    /// The figure, where the cubin's bytes alone settle it.
    fn vouched(&self, resource: Resource) -> Option<Figure> {
        let Binary { is_linked, is_kernel, footprint, .. } = self.binary()?;
        let stated = self.stated(resource);
        let exact = match resource {
            Resource::Registers if is_linked || !footprint.calls_out => stated?,
            Resource::Shared if is_linked => stated?,
            Resource::Shared if footprint.names_shared => {
                return Some(Figure::new(stated, Some(UNPLACED.into())));
            }
            Resource::Shared if !footprint.calls_out => stated?,
            Resource::Stack => {
                let frame = match footprint.stack {
                    StackUse::None => 0,
                    StackUse::OneFrame(bytes) => bytes,
                    StackUse::FixedFrames | StackUse::Any => return None,
                };
                if is_linked && is_kernel {
                    // The linker adds up the callees, and states nothing if they recurse.
                    if footprint.calls_out && self.may_call_alloca() {
                        return None;
                    }
                    stated?.max(frame)
                } else if footprint.calls_out {
                    return None;
                } else {
                    frame
                }
            }
            Resource::Registers | Resource::Shared => return None,
        };
        Some(Figure::new(Some(exact), None))
    }

    fn may_call_alloca(&self) -> bool {
        let Origin::Cubin { image, .. } = &self.entry().origin else { return true };
        let mut known = self.analyst.allocas.lock().expect("no panic while held");
        *known.entry(Arc::as_ptr(image).addr()).or_insert_with(|| {
            let cubin = self.analyst.workspace.loader.cubin(image);
            cubin.map_or(true, |cubin| cubin.may_have_alloca_in_callees())
        })
    }

    /// The linker gives a kernel the most registers that it or any of its callees needs.
    fn registers(&self) -> Result<Figure> {
        let callees = self.callees()?;
        let (mut most, mut doubt) = (None, callees.gap.clone());
        let reached = callees.reached.iter().map(|each| &each.analysis);
        for analysis in std::iter::once(self).chain(reached) {
            let own =
                Usage::of(analysis.review()?.function(), analysis.entry().resources).registers;
            most = most.max(own.least());
            if own.stated().is_none() {
                doubt = Some(match analysis.stated(Resource::Registers) {
                    Some(stated) => format!("the input states {stated}, and the code names more"),
                    None => UNSTATED.into(),
                });
            }
        }
        Ok(Figure::new(most, doubt))
    }

    fn stack(&self) -> Result<Figure> {
        let callees = self.callees()?;
        let (depths, is_recursive) = entry_depths(callees.reached.len() + 1, &callees.edges);
        let own = self.review()?.stack();
        let (mut most, mut doubt) = (own.bytes, own.unbounded.map(|why| why.to_string()));
        for (callee, depth) in callees.reached.iter().zip(&depths[1..]) {
            let stack = callee.analysis.review()?.stack();
            most = most.max(depth.saturating_add(stack.bytes));
            if let (None, Some(why)) = (&doubt, stack.unbounded) {
                doubt = Some(in_function(Some(callee.analysis.entry()), &why.to_string()));
            }
        }
        if is_recursive {
            doubt = Some(Unbounded::Recursion.to_string());
        }
        let stated = self.stated(Resource::Stack);
        let unstated = match self.binary() {
            _ if stated.is_some() => None,
            None => Some(UNSTATED),
            Some(Binary { is_linked: true, is_kernel: true, .. }) => {
                Some("the linker found no bound for it")
            }
            // A cubin states a stack only for linked kernels.
            Some(_) => None,
        };
        let doubt = doubt.or(callees.gap.clone()).or(unstated.map(str::to_owned));
        Ok(Figure::new(Some(most.max(stated.unwrap_or(0))), doubt))
    }

    fn shared(&self) -> Result<Figure> {
        let Some(stated) = self.stated(Resource::Shared) else {
            return Ok(Figure::new(None, Some(UNSTATED.into())));
        };
        let callees = self.callees()?;
        let mut doubt = callees.gap.clone();
        for callee in &callees.reached {
            if callee.analysis.binary().is_some_and(|binary| binary.footprint.names_shared) {
                doubt = Some(in_function(Some(callee.analysis.entry()), UNPLACED));
            }
        }
        Ok(Figure::new(Some(stated), doubt))
    }
}
