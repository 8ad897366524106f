use super::Arch;

/// What the driver keeps at an offset of `c[0x0]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BankSlot {
    /// The axis: 0 is x.
    BlockDim(u8),
    GridDim(u8),
    StackPointer,
    /// One of the two words of the descriptor for global memory.
    GlobalDescriptor(u8),
    /// Bytes into the kernel's parameters.
    Parameter(u32),
}

/// Where an architecture keeps launch dimensions and parameters in constant bank 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BankLayout {
    pub parameters: u32,
    block_dim: u32,
    stack_pointer: u32,
    descriptor: Option<u32>,
}

impl BankLayout {
    /// `None` for Tesla, which passes parameters in shared memory.
    pub fn of(arch: Arch) -> Option<Self> {
        let (parameters, block_dim, stack_pointer, descriptor) = match arch.number {
            0..20 => return None,
            20..30 => (0x20, 0x8, u32::MAX, None),
            30..50 => (0x140, 0x28, 0x44, None),
            50..70 => (0x140, 0x8, 0x20, None),
            70..80 => (0x160, 0, 0x28, None),
            80..90 => (0x160, 0, 0x28, Some(0x118)),
            90..100 => (0x210, 0, 0x28, Some(0x208)),
            _ => (0x380, 0x360, 0x37c, Some(0x358)),
        };
        Some(BankLayout { parameters, block_dim, stack_pointer, descriptor })
    }

    pub fn slot(self, offset: u32) -> Option<BankSlot> {
        let word = |base: u32, words: u32| {
            let bytes = offset.checked_sub(base).filter(|bytes| bytes % 4 == 0)?;
            (bytes / 4 < words).then_some((bytes / 4) as u8)
        };
        let grid_dim = self.block_dim + if self.block_dim == 0x360 { 16 } else { 12 };
        (offset.checked_sub(self.parameters).map(BankSlot::Parameter))
            .or_else(|| word(self.block_dim, 3).map(BankSlot::BlockDim))
            .or_else(|| word(grid_dim, 3).map(BankSlot::GridDim))
            .or_else(|| word(self.stack_pointer, 1).map(|_| BankSlot::StackPointer))
            .or_else(|| word(self.descriptor?, 2).map(BankSlot::GlobalDescriptor))
    }
}

/// Where ptxas puts a module's `.const` variables: in one bank, in the order of declaration.
#[derive(Clone, Debug, Default)]
pub struct ConstantLayout {
    offsets: rustc_hash::FxHashMap<String, u32>,
    size: u32,
}

impl ConstantLayout {
    pub const BANK: u8 = 3;

    pub fn add(&mut self, name: &str, size: u32, align: u32) {
        let offset = self.size.checked_next_multiple_of(align).unwrap_or(self.size);
        self.offsets.insert(name.to_owned(), offset);
        self.size = offset.saturating_add(size);
    }

    pub fn offset(&self, name: &str) -> Option<u32> {
        self.offsets.get(name).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0
    }
}
