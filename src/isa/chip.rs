//! One record for each chip. Nothing else compares architecture numbers.

use std::sync::LazyLock;

use super::constant_bank::{BLACKWELL_CLUSTERS, HOPPER_CLUSTERS};
use super::pipe::{self, Rates};
use super::{Arch, BankLayout, Limits, limits};

/// The instruction sets, in order. A chip can do all that its generation's older ones can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Generation {
    Tesla,
    Fermi,
    Kepler,
    /// Pascal too.
    Maxwell,
    /// Turing too.
    Volta,
    /// Ada too.
    Ampere,
    Hopper,
    Blackwell,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chip {
    /// The 86 of `sm_86`.
    pub number: u16,
    /// `None` where the input names no chip, or one that is not listed here.
    pub generation: Option<Generation>,
    /// `None` also for Tesla, which passes parameters in shared memory.
    pub bank: Option<BankLayout>,
    /// CUDA 13's tools no longer read its code.
    pub is_retired: bool,
    /// NVIDIA promises no binary compatibility between a Tegra chip and any other.
    pub is_tegra: bool,
    /// Its number in later toolkits, if that changed.
    pub renamed: Option<u16>,
    pub limits: Option<Limits>,
    /// `None` before sm_70, where a scheduler can start two instructions at once.
    pub rates: Option<Rates>,
}

const FERMI_BANK: BankLayout = BankLayout {
    parameters: 0x20,
    large_parameters: None,
    block_dim: 0x8,
    grid_dim: 0x14,
    stack_pointer: None,
    descriptor: None,
    clusters: None,
    constant_window: 0xd0,
};
const KEPLER_BANK: BankLayout = BankLayout {
    parameters: 0x140,
    block_dim: 0x28,
    grid_dim: 0x34,
    stack_pointer: Some(0x44),
    ..FERMI_BANK
};
const MAXWELL_BANK: BankLayout =
    BankLayout { parameters: 0x140, stack_pointer: Some(0x20), ..FERMI_BANK };
const VOLTA_BANK: BankLayout = BankLayout {
    parameters: 0x160,
    large_parameters: Some(0x1a80),
    block_dim: 0,
    grid_dim: 0xc,
    stack_pointer: Some(0x28),
    descriptor: None,
    clusters: None,
    constant_window: 0x50,
};
const AMPERE_BANK: BankLayout = BankLayout { descriptor: Some(0x118), ..VOLTA_BANK };
const HOPPER_BANK: BankLayout = BankLayout {
    parameters: 0x210,
    large_parameters: None,
    descriptor: Some(0x208),
    clusters: Some(HOPPER_CLUSTERS),
    constant_window: 0xd0,
    ..VOLTA_BANK
};
const BLACKWELL_BANK: BankLayout = BankLayout {
    parameters: 0x380,
    large_parameters: None,
    block_dim: 0x360,
    grid_dim: 0x370,
    stack_pointer: Some(0x37c),
    descriptor: Some(0x358),
    clusters: Some(BLACKWELL_CLUSTERS),
    constant_window: 0x120,
};

const UNKNOWN: Chip = Chip {
    number: 0,
    generation: None,
    bank: None,
    is_retired: false,
    is_tegra: false,
    renamed: None,
    limits: None,
    rates: None,
};

const fn like(generation: Generation, bank: Option<BankLayout>, is_retired: bool) -> Chip {
    Chip { generation: Some(generation), bank, is_retired, ..UNKNOWN }
}

const TESLA: Chip = like(Generation::Tesla, None, true);
const FERMI: Chip = like(Generation::Fermi, Some(FERMI_BANK), true);
const KEPLER: Chip = like(Generation::Kepler, Some(KEPLER_BANK), true);
const MAXWELL: Chip = like(Generation::Maxwell, Some(MAXWELL_BANK), true);
const VOLTA: Chip = like(Generation::Volta, Some(VOLTA_BANK), true);
const AMPERE: Chip = like(Generation::Ampere, Some(AMPERE_BANK), false);
const HOPPER: Chip = like(Generation::Hopper, Some(HOPPER_BANK), false);
const BLACKWELL: Chip = like(Generation::Blackwell, Some(BLACKWELL_BANK), false);

/// In order of their numbers.
static CHIPS: &[Chip] = &[
    Chip { number: 10, ..TESLA },
    Chip { number: 11, ..TESLA },
    Chip { number: 12, ..TESLA },
    Chip { number: 13, ..TESLA },
    Chip { number: 20, ..FERMI },
    Chip { number: 21, ..FERMI },
    Chip { number: 30, ..KEPLER }.holding(limits::KEPLER),
    Chip { number: 32, is_tegra: true, ..KEPLER }.holding(limits::SM_32),
    Chip { number: 35, ..KEPLER }.holding(limits::KEPLER),
    Chip { number: 37, ..KEPLER }.holding(limits::SM_37),
    Chip { number: 50, ..MAXWELL }.holding(limits::SM_50),
    Chip { number: 52, ..MAXWELL }.holding(limits::SM_52),
    Chip { number: 53, is_tegra: true, ..MAXWELL }.holding(limits::SM_53),
    Chip { number: 60, ..MAXWELL }.holding(limits::SM_60),
    Chip { number: 61, ..MAXWELL }.holding(limits::SM_52),
    Chip { number: 62, is_tegra: true, ..MAXWELL }.holding(limits::SM_53),
    Chip { number: 70, ..VOLTA }.holding(limits::SM_70).running(pipe::SM_70),
    Chip { number: 72, is_tegra: true, ..VOLTA }.holding(limits::SM_70).running(pipe::SM_72),
    Chip { number: 75, is_retired: false, ..VOLTA }.holding(limits::SM_75).running(pipe::SM_75),
    Chip { number: 80, ..AMPERE }.holding(limits::SM_80).running(pipe::SM_80),
    Chip { number: 86, ..AMPERE }.holding(limits::SM_86).running(pipe::SM_86),
    Chip { number: 87, is_tegra: true, ..AMPERE }.holding(limits::SM_87).running(pipe::SM_87),
    Chip { number: 88, ..AMPERE }.holding(limits::SM_86).running(pipe::SM_86),
    Chip { number: 89, ..AMPERE }.holding(limits::SM_89).running(pipe::SM_86),
    Chip { number: 90, ..HOPPER }.holding(limits::SM_90).running(pipe::SM_90),
    Chip { number: 100, ..BLACKWELL }.holding(limits::SM_100).running(pipe::SM_100),
    Chip { number: 101, is_tegra: true, renamed: Some(110), ..BLACKWELL }
        .holding(limits::SM_110)
        .running(pipe::SM_103),
    Chip { number: 103, ..BLACKWELL }.holding(limits::SM_103).running(pipe::SM_103),
    Chip { number: 107, ..BLACKWELL }.holding(limits::SM_107),
    Chip { number: 110, is_tegra: true, ..BLACKWELL }.holding(limits::SM_110).running(pipe::SM_103),
    Chip { number: 120, ..BLACKWELL }.holding(limits::SM_120).running(pipe::SM_120),
    Chip { number: 121, ..BLACKWELL }.holding(limits::SM_120).running(pipe::SM_120),
];

impl Chip {
    const fn holding(self, limits: Limits) -> Self {
        Chip { limits: Some(limits), ..self }
    }

    const fn running(self, rates: Rates) -> Self {
        Chip { rates: Some(rates), ..self }
    }

    #[cfg(test)]
    pub(crate) fn all() -> &'static [Chip] {
        CHIPS
    }

    /// A chip that is not listed reads as code from sm_70 on does, and nothing else is known of it.
    pub(crate) fn of(arch: Option<Arch>) -> &'static Chip {
        let Some(arch) = arch else { return &UNKNOWN };
        // The widths of each operand ask for the chip, so this is a table and no search.
        static BY_NUMBER: LazyLock<Vec<&Chip>> = LazyLock::new(|| {
            let mut table = Vec::new();
            for chip in CHIPS {
                table.resize(usize::from(chip.number), &UNKNOWN);
                table.push(chip);
            }
            table
        });
        BY_NUMBER.get(usize::from(arch.number)).copied().unwrap_or(&UNKNOWN)
    }

    /// The listed chip that an unlisted one most likely resembles. For guesses that get checked.
    pub(crate) fn nearest(arch: Arch) -> &'static Chip {
        CHIPS.iter().rfind(|chip| chip.number <= arch.number).unwrap_or(&UNKNOWN)
    }

    /// An unknown chip is taken to be recent.
    pub(crate) fn is_at_least(&self, least: Generation) -> bool {
        self.generation.is_none_or(|generation| generation >= least)
    }

    /// From sm_70: 128-bit instructions, threads with their own program counters, code addresses
    /// in pairs.
    pub(crate) fn is_volta_or_later(&self) -> bool {
        self.is_at_least(Generation::Volta)
    }

    /// Whether the encodings hold stall counts and scoreboards in the form that `Control` reads.
    pub(crate) fn has_control_codes(&self) -> bool {
        self.generation >= Some(Generation::Maxwell)
    }

    /// The most bytes that so many instructions and their control words can take.
    pub(crate) fn code_size(&self, instructions: u64) -> u64 {
        if self.is_volta_or_later() {
            instructions * 16
        } else if self.has_control_codes() {
            instructions.div_ceil(3) * 32
        } else {
            instructions * 8 + instructions.div_ceil(7) * 8
        }
    }

    /// From Kepler to Pascal, the first word of each group of instructions holds control codes.
    pub(crate) fn instructions_in(&self, bytes: u32) -> u32 {
        let words = bytes / 8;
        match self.generation {
            Some(Generation::Tesla | Generation::Fermi) => words,
            Some(Generation::Kepler) => words - words.div_ceil(8),
            Some(Generation::Maxwell) => words - words.div_ceil(4),
            _ => words / 2,
        }
    }

    /// Products are put together from 16-bit halves.
    pub(crate) fn multiplies_halves(&self) -> bool {
        self.generation == Some(Generation::Maxwell)
    }

    /// Whether an access to global memory may read a descriptor from a pair of uniform registers
    /// that the listing leaves out.
    pub(crate) fn may_hide_descriptor(&self) -> bool {
        self.generation.is_none_or(|generation| generation == Generation::Ampere)
    }

    /// How many registers a thread is surely given above the highest that its code names.
    pub(crate) fn reserved_registers(&self) -> u32 {
        if self.generation >= Some(Generation::Volta) { 2 } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chips_are_in_order_and_an_unlisted_one_has_no_layout() {
        assert!(CHIPS.is_sorted_by_key(|chip| (chip.number, chip.generation)));
        let future = Arch::new(140);
        assert_eq!(Chip::of(Some(future)).bank, None);
        assert_eq!(Chip::nearest(future).bank, Some(BLACKWELL_BANK));
    }
}
