//! The resources that the log of `ptxas -v` or the output of `cuobjdump -res-usage` states.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::landmark::Landmark;
use crate::isa::{Arch, Resources};
use crate::text::log_prefix;

/// What a text says of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Figures {
    pub function: String,
    /// cuobjdump does not name that of a bare cubin.
    pub arch: Option<Arch>,
    pub resources: Resources,
}

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"Compiling +entry +function +'(?<name>[^']+)' +for +'(?<arch>\w+)'")
        .expect("a pattern")
});
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let units = r"registers|bytes +(?:stack +frame|cumulative +stack|smem|cmem\[0\])";
    Regex::new(&format!(r"(?<number>[0-9]+) +(?<unit>{units})")).expect("a pattern")
});

impl Figures {
    /// Whether a text is worth reading for them.
    pub(crate) fn may_be_in(text: &[u8]) -> bool {
        text.contains_str("ptxas") || text.contains_str("REG:")
    }

    pub(crate) fn all_in(text: &[u8]) -> Vec<Figures> {
        let (mut ptxas, mut cuobjdump) = (PtxasLog::default(), UsageDump::default());
        for line in text.split(|byte| matches!(byte, b'\n' | b'\r')) {
            if line.contains_str("ptxas") || line.contains_str("frame") {
                ptxas.read(&line.to_str_lossy().replace(char::is_whitespace, " "));
            } else {
                cuobjdump.read(line[log_prefix(line)..].trim_ascii());
            }
        }
        [ptxas.finished, cuobjdump.finished].concat()
    }
}

#[derive(Default)]
struct PtxasLog {
    finished: Vec<Figures>,
    /// The kernel whose lines are being read.
    current: Option<Figures>,
    /// How many kernels have been announced and have no line `Used` yet.
    unfinished: usize,
    /// The next frame is the current kernel's, and not that of a function which it calls.
    expects_frame: bool,
}

impl PtxasLog {
    fn read(&mut self, line: &str) {
        if let Some(entry) = ENTRY.captures(line) {
            self.unfinished += 1;
            // A parallel build can mix two logs, and a line `Used` does not say whose it is.
            self.current = None;
            if self.unfinished == 1 {
                let (function, arch) = (entry["name"].to_owned(), entry["arch"].parse().ok());
                self.current = Some(Figures { function, arch, resources: Resources::default() });
            }
        } else if let Some((_, name)) = line.split_once("properties for ") {
            self.expects_frame = self.current.as_ref().is_some_and(|it| it.function == name.trim());
        } else if line.contains("Used ") && line.contains(" registers") {
            self.unfinished = self.unfinished.saturating_sub(1);
            if let Some(mut figures) = self.current.take() {
                figures.resources.shared = Some(0);
                figures.take_amounts(line);
                self.finished.push(figures);
            }
        } else if let Some(figures) = &mut self.current
            && line.contains("frame")
            && std::mem::take(&mut self.expects_frame)
        {
            figures.take_amounts(line);
        }
    }
}

impl Figures {
    fn take_amounts(&mut self, line: &str) {
        for amount in AMOUNT.captures_iter(line) {
            let (number, unit) = (amount["number"].parse().ok(), &amount["unit"]);
            if unit == "registers" {
                self.resources.registers = number;
            } else if unit.contains("stack") {
                self.resources.stack = number;
            } else if unit.ends_with("smem") {
                self.resources.shared = number.map(|own| self.stated_shared(own));
            } else {
                self.resources.constant = number;
            }
        }
    }

    /// ptxas leaves out what the system reserves, which some chips' cubins count.
    fn stated_shared(&self, own: u32) -> u32 {
        match self.arch.and_then(|arch| arch.chip().limits.as_ref()) {
            Some(limits) if limits.states_reserve => own.saturating_add(limits.reserved_shared),
            _ => own,
        }
    }
}

#[derive(Default)]
struct UsageDump {
    finished: Vec<Figures>,
    arch: Option<Arch>,
    function: Option<String>,
}

impl UsageDump {
    fn read(&mut self, line: &[u8]) {
        match Landmark::read(line) {
            Some((Landmark::Fatbin(_), _)) => self.arch = None,
            Some((Landmark::FatbinArch(arch), _)) => self.arch = Some(arch),
            Some((Landmark::UsageOf(name), _)) => self.function = Some(name),
            Some((Landmark::Usage(resources), _)) => {
                if let Some(function) = self.function.take() {
                    self.finished.push(Figures { function, arch: self.arch, resources });
                }
            }
            _ => {}
        }
    }
}
