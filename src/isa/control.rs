//! The control bits by which ptxas schedules SASS.

/// The scheduling bits of one SASS instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Control {
    /// Cycles before the warp's next instruction may issue.
    pub stall: u8,
    pub yields: bool,
    /// The scoreboard, 0 to 5, released when the result is written.
    pub write_barrier: Option<u8>,
    /// The scoreboard released when the operands have been read.
    pub read_barrier: Option<u8>,
    /// Bit n: waits for scoreboard n.
    pub wait_mask: u8,
    /// Bit n: source slot n stays in the reuse cache.
    pub reuse_mask: u8,
}

impl Control {
    /// Decodes the 21-bit field, which has one layout from sm_50 on.
    pub(crate) fn from_bits(bits: u32) -> Self {
        let barrier = |shift: u32| Some((bits >> shift & 7) as u8).filter(|&n| n != 7);
        Control {
            stall: (bits & 0xf) as u8,
            yields: bits & 0x10 == 0,
            write_barrier: barrier(5),
            read_barrier: barrier(8),
            wait_mask: (bits >> 11 & 0x3f) as u8,
            reuse_mask: (bits >> 17 & 0xf) as u8,
        }
    }

    /// The scoreboards that the instruction waits for.
    pub(crate) fn waits(self) -> impl Iterator<Item = u8> {
        (0..6).filter(move |n| self.wait_mask >> n & 1 == 1)
    }
}
