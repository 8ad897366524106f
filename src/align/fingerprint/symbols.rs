//! The values that both languages can name: thread indices, parameters and variables.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fingerprint;
use crate::isa::semantics::{Domain, Pair};
use crate::isa::{
    BlockBound, ConstantLayout, Flag, Function, Generation, Instruction, ModuleVariable, Op,
    Operand, Space, Special,
};

/// The address that stands for the start of a function's parameters.
const PARAMETERS: u32 = 0x7a00_0000;

/// Keeps addresses in `.const` space apart from those in shared memory.
pub(super) const CONSTANTS: u32 = 0x7b00_0000;

/// The byte of the parameters that a PTX address names.
pub(super) fn parameter_at(address: Fingerprint) -> Option<u32> {
    address.constant()?.checked_sub(PARAMETERS).filter(|byte| *byte < 1 << 16)
}

/// The aligned word that holds this byte of the parameters, shifted down to it.
pub(crate) fn parameter(byte: u32) -> Fingerprint {
    Fingerprint::of(byte / 4).hashed("parameter").shr(byte % 4 * 8)
}

/// The bottom of the function's stack frame.
pub(super) fn frame() -> Fingerprint {
    Fingerprint::ZERO.hashed("frame").shl(8).shr(4)
}

/// What `cvta` adds to make an address generic.
pub(super) fn window() -> Pair<Fingerprint> {
    let [low, high] = [0, 1].map(|word| Fingerprint::of(word).hashed("window").shl(24));
    Pair::new(low, high)
}

/// The generic address of the first parameter.
pub(super) fn parameter_address() -> Pair<Fingerprint> {
    Fingerprint::ZERO.hashed_pair("parameters")
}

/// The float that the driver gives for dividing by a cluster's size.
pub(super) fn inverse_cluster_size(axis: u8) -> Fingerprint {
    Fingerprint::of(axis.into()).hashed("inverse cluster size")
}

/// A special register, within the range that the compiler relies on.
pub(super) fn special(special: Special, spelling: &str) -> Fingerprint {
    let (name, index, bits) = match special {
        Special::ThreadIndex(2) => ("thread", 2, 6),
        Special::ThreadIndex(axis) => ("thread", axis, 10),
        Special::BlockSize(axis) => ("block size", axis, 10),
        Special::BlockIndex(0) => ("block", 0, 31),
        Special::BlockIndex(axis) => ("block", axis, 16),
        Special::GridSize(0) => ("grid size", 0, 31),
        Special::GridSize(axis) => ("grid size", axis, 16),
        Special::Lane => {
            let lane = Fingerprint::ZERO.hashed("lane").extend(5, false);
            return lane - lane.in_first_lane();
        }
        Special::LaneMask(relation) => ("lane mask", relation as u8, 32),
        Special::ClusterRank => ("rank", 0, 8),
        Special::ClusterSize(axis) => ("cluster size", axis, 8),
        Special::ClusterCount(axis) => ("cluster count", axis, 16),
        Special::ClusterBlocks => ("cluster blocks", 0, 8),
        Special::IsExplicitCluster => ("explicit cluster", 0, 8),
        Special::DynamicSharedSize => ("dynamic shared", 0, 18),
        // Both sets of the cluster's figures mean the same, so the first is taken.
        Special::ClusterSizeChoice => return Fingerprint::ZERO,
        Special::SharedWindow => return window().high,
        Special::Multiprocessor => ("multiprocessor", 0, 32),
        Special::Clock => ("clock", 0, 32),
        Special::GlobalTimer => ("timer", 0, 32),
        _ => (spelling, 0, 32),
    };
    Fingerprint::of(index.into()).hashed(name).extend(bits, false)
}

/// Adds a variable to the `used` bytes of a space, and gives its offset.
fn place(used: &mut u32, size: u32, align: u32) -> Fingerprint {
    let offset = used.checked_next_multiple_of(align).unwrap_or(*used);
    *used = offset.saturating_add(size);
    Fingerprint::of(offset)
}

/// Those of the module's shared variables that some functions name, in the module's order.
fn named_shared_variables(functions: &[Arc<Function>]) -> Vec<&ModuleVariable> {
    let declared = &functions[0].module_shared;
    if declared.is_empty() {
        return Vec::new();
    }
    let mut names = FxHashSet::default();
    for function in functions {
        for operand in &function.operands {
            names.insert(function.str(operand.address().map_or(operand.span, |it| it.symbol)));
        }
    }
    declared.iter().filter(|variable| names.contains(&*variable.name)).collect()
}

/// Where ptxas is expected to put a function's variables. A wrong guess costs exactness only.
#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols {
    addresses: FxHashMap<String, Fingerprint>,
    /// Where an undeclared name, which is most often the dynamic shared memory, is taken to be.
    dynamic_shared: Fingerprint,
    /// Bytes of local variables; the frame beyond them holds spills.
    pub local_size: u32,
    pub shared_variables: usize,
    most_threads: Option<u32>,
    required_size: Option<[u32; 3]>,
    pub(super) multiplies_halves: bool,
    has_clusters: bool,
    /// The PTX has `vote.any`, `vote.all` or `vote.uni`.
    pub has_votes: bool,
    pub(super) constants: Arc<ConstantLayout>,
}

impl Symbols {
    /// `functions` is the PTX function, then the callees that are placed inside it. `all` has the
    /// other callees too.
    pub(crate) fn of(functions: &[Arc<Function>], all: &[Arc<Function>], sass: &Function) -> Self {
        let ptx = &functions[0];
        // From sm_90 a shared address has the block's rank on top, after a reserved kilobyte.
        let reads_rank = |operand: &Operand| operand.special() == Some(Special::ClusterRank);
        let shared_start = if sass.operands.iter().any(reads_rank) {
            special(Special::ClusterRank, "").shl(24) + Fingerprint::of(0x400)
        } else {
            Fingerprint::ZERO
        };
        let is_vote = |instruction: &Instruction| {
            instruction.opcode.op == Op::Vote && !instruction.opcode.has(Flag::Ballot)
        };
        let mut symbols = Symbols {
            most_threads: ptx.block_bound.map(BlockBound::most_threads).filter(|most| *most > 0),
            required_size: ptx.block_bound.filter(|it| it.is_required).map(|it| it.size),
            multiplies_halves: sass.chip().multiplies_halves(),
            constants: ptx.constants.clone(),
            has_clusters: sass.chip().is_at_least(Generation::Hopper),
            has_votes: functions.iter().any(|each| each.instructions.iter().any(is_vote)),
            ..Symbols::default()
        };
        let placed = match sass.bank() {
            Some(bank) if ptx.is_kernel != Some(false) => bank.placed(&ptx.parameters),
            _ => ptx.parameters.clone(),
        };
        for parameter in all[1..].iter().flat_map(|callee| &callee.parameters).chain(&placed) {
            let address = Fingerprint::of(PARAMETERS.wrapping_add(parameter.offset));
            symbols.addresses.insert(parameter.name.clone(), address);
        }
        let mut shared_size = 0u32;
        for function in functions {
            for variable in &function.variables {
                let (start, size) = match function.str(variable.space) {
                    ".shared" => {
                        symbols.shared_variables += 1;
                        (shared_start, &mut shared_size)
                    }
                    ".local" => (frame(), &mut symbols.local_size),
                    _ => continue,
                };
                let address = start + place(size, variable.size, variable.align);
                symbols.addresses.insert(function.str(variable.name).to_owned(), address);
            }
        }
        // The module's variables follow the function's own.
        for ModuleVariable { name, size, align } in named_shared_variables(functions) {
            symbols.shared_variables += 1;
            let address = shared_start + place(&mut shared_size, *size, *align);
            symbols.addresses.insert(name.clone(), address);
        }
        symbols.dynamic_shared =
            shared_start + Fingerprint::of(shared_size.saturating_add(15) & !15);
        symbols
    }

    /// A special register, within the kernel's launch bounds.
    pub(super) fn special(&self, register: Special, spelling: &str) -> Fingerprint {
        let value = special(register, spelling);
        match (register, self.required_size, self.most_threads) {
            (Special::BlockSize(axis), Some(size), _) => Fingerprint::of(size[usize::from(axis)]),
            (Special::ThreadIndex(axis), Some(size), _) => {
                value.map(|index| index % size[usize::from(axis)].max(1))
            }
            (Special::ThreadIndex(_), None, Some(most)) => value.map(|index| index % most),
            _ => value,
        }
    }

    /// What `cvta` adds to an address in a space.
    pub(super) fn window(&self, space: Space) -> Pair<Fingerprint> {
        match space {
            Space::Parameter => parameter_address().plus(Pair::of(PARAMETERS.into()).negated()),
            Space::Shared if self.has_clusters => Pair::new(Fingerprint::ZERO, window().high),
            _ => window(),
        }
    }

    /// The block's rank, if it is part of an address.
    pub(super) fn rank_in(&self, address: Fingerprint) -> Option<Fingerprint> {
        let rank = special(Special::ClusterRank, "");
        if address.shr(24) == rank { Some(rank) } else { None }
    }

    /// The low word of a variable's address. Only shared memory has 32-bit addresses.
    pub(super) fn address(&self, name: &str, is_shared: bool) -> Fingerprint {
        if let Some(address) = self.addresses.get(name) {
            *address
        } else if let Some(offset) = self.constants.offset(name) {
            Fingerprint::of(offset)
        } else if is_shared {
            self.dynamic_shared
        } else {
            Fingerprint::ZERO.hashed(name)
        }
    }
}
