//! What the accesses to memory on the screen cost, by their code and as a profiler measured them.

use super::View;
use crate::isa::Space;
use crate::render::Line;
use crate::review::memory::{Access, Memory};
use crate::review::overlay::Traffic;

impl View {
    /// For the SASS in the right pane, once its findings are known.
    pub(crate) fn memory(&self) -> Option<&Memory> {
        self.findings.get()?.found.memory.as_deref()
    }

    /// What was measured of one SASS instruction.
    pub(crate) fn all_traffic(&self, instruction: usize) -> &[Traffic] {
        self.profile().map_or(&[], |profile| &profile.sass.instructions[instruction].traffic)
    }

    /// What was measured of an access. The code may not tell the space of a generic one.
    pub(crate) fn traffic(&self, access: &Access) -> Option<&Traffic> {
        self.all_traffic(access.instruction).iter().find(|traffic| match access.space() {
            Space::Shared => traffic.space == "shared",
            Space::Global => traffic.space == "global",
            space => space == Space::Generic,
        })
    }

    /// A line with the names of the arguments that it has by number.
    pub(crate) fn with_names(&self, line: &Line) -> Line {
        let mut named = Line::default();
        for (text, role, _) in line.spans() {
            named.push(role, &self.with_argument_names(text));
        }
        named
    }
}
