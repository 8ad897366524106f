//! The values that both languages can name: thread indices, parameters and variables.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Print;
use crate::isa::{ConstantLayout, Function};

/// The address that stands for the start of a function's parameters.
const PARAMETERS: u32 = 0x7a00_0000;

/// What keeps addresses in `.const` space apart from those in shared memory.
pub(super) const CONSTANTS: Print = Print::of(0x7b00_0000);

/// The byte of the parameters that a PTX address names.
pub(super) fn parameter_at(address: Print) -> Option<u32> {
    address.constant()?.checked_sub(PARAMETERS).filter(|byte| *byte < 1 << 16)
}

/// A value that a kernel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named<'a> {
    /// In PTX's spelling, without the `%`.
    Special(&'a str),
    /// The aligned word that holds this byte of the parameters, shifted down to it.
    Parameter(u32),
    /// The bottom of the function's stack frame.
    Frame,
    /// A word of what `cvta` adds to make an address generic.
    Window { is_high: bool },
}

impl Named<'_> {
    pub fn print(self) -> Print {
        match self {
            Named::Special(name) => {
                // The compiler relies on these ranges.
                let bits = match name.split('.').next().unwrap_or(name) {
                    "tid" if name.ends_with('z') => 6,
                    "laneid" => 5,
                    "cluster_ctarank" => 8,
                    "tid" | "ntid" => 10,
                    "ctaid" | "nctaid" if name.ends_with('x') => 31,
                    "ctaid" | "nctaid" => 16,
                    _ => 32,
                };
                Print::ZERO.hashed(name).extend(bits, false)
            }
            Named::Parameter(byte) => Print::of(byte / 4).hashed("parameter").shr(byte % 4 * 8),
            Named::Window { is_high } => Print::of(is_high.into()).hashed("window").shl(24),
            Named::Frame => Print::ZERO.hashed("frame").shl(8).shr(4),
        }
    }
}

/// PTX's name for a SASS special register.
pub(super) fn special_in_ptx(sass: &str) -> String {
    let name = sass.trim_start_matches("SR_").to_ascii_lowercase();
    match name.as_str() {
        "cgactaid" => "cluster_ctarank".to_owned(),
        "clocklo" => "clock".to_owned(),
        "globaltimerlo" => "globaltimer".to_owned(),
        "virtualsmid" => "smid".to_owned(),
        "eqmask" | "ltmask" | "lemask" | "gtmask" | "gemask" => format!("lanemask_{}", &name[..2]),
        _ => name.replace('_', "."),
    }
}

/// Where ptxas is expected to put a function's variables. A wrong guess costs exactness only.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    addresses: FxHashMap<String, Print>,
    /// Where an undeclared name, which is most often the dynamic shared memory, is taken to be.
    dynamic_shared: Print,
    /// Bytes of local variables; the frame beyond them holds spills.
    pub local_size: u32,
    most_threads: Option<u32>,
    pub(super) multiplies_halves: bool,
    pub(super) constants: Arc<ConstantLayout>,
}

impl Symbols {
    /// `functions` is the PTX function, then its callees.
    pub fn of(functions: &[Arc<Function>], sass: &Function) -> Self {
        let ptx = &functions[0];
        // From sm_90 a shared address has the block's rank on top, after a reserved kilobyte.
        let base = match sass.text.contains("SR_CgaCtaId") {
            true => Named::Special("cluster_ctarank").print().shl(24) + Print::of(0x400),
            false => Print::ZERO,
        };
        let mut symbols = Symbols {
            most_threads: ptx.most_threads.filter(|most| *most > 0),
            multiplies_halves: sass.arch.is_some_and(|arch| (50..70).contains(&arch.number)),
            constants: ptx.constants.clone(),
            ..Symbols::default()
        };
        let parameters = ptx
            .parameters
            .iter()
            .map(|each| (each.name.clone(), Print::of(PARAMETERS.wrapping_add(each.offset))));
        symbols.addresses.extend(parameters);
        let mut shared_size = 0u32;
        for (ptx, variable) in
            functions.iter().flat_map(|ptx| ptx.variables.iter().map(move |each| (ptx, each)))
        {
            let (base, size) = match ptx.str(variable.space) {
                ".shared" => (base, &mut shared_size),
                ".local" => (Named::Frame.print(), &mut symbols.local_size),
                _ => continue,
            };
            let offset = size.checked_next_multiple_of(variable.align).unwrap_or(*size);
            *size = offset.saturating_add(variable.size);
            symbols.addresses.insert(ptx.str(variable.name).to_owned(), base + Print::of(offset));
        }
        symbols.dynamic_shared = base + Print::of(shared_size.saturating_add(15) & !15);
        symbols
    }

    /// A special register by its PTX name, within the kernel's launch bounds.
    pub(super) fn special(&self, name: &str) -> Print {
        let bound = self.most_threads.filter(|_| name.starts_with("tid."));
        Named::Special(name).print().map(|value| bound.map_or(value, |bound| value % bound))
    }

    /// The low word of a variable's address. Only shared memory has 32-bit addresses.
    pub(super) fn address(&self, name: &str, is_shared: bool) -> Print {
        let unknown = || if is_shared { self.dynamic_shared } else { Print::ZERO.hashed(name) };
        let constant = || self.constants.offset(name).map(Print::of);
        self.addresses.get(name).copied().or_else(constant).unwrap_or_else(unknown)
    }
}
