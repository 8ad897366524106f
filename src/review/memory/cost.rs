//! What one request of a warp costs: wavefronts in shared memory, sectors in global memory.

use smallvec::SmallVec;

use crate::isa::{Op, Opcode};
use crate::warp::lanes_in;

pub(crate) const SECTOR: u32 = 32;
/// The bytes of all 32 banks side by side, and of a line of the L1 cache.
pub(crate) const LINE: u32 = 128;

/// The addresses that the lanes of a warp present together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    /// Their low words.
    pub addresses: [u32; 32],
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    pub transactions: u32,
    pub ideal: u32,
    /// The transactions that the layout of the data is to blame for, and the least that any
    /// layout would take. Findings go by these.
    pub of_layout: u32,
    pub of_best_layout: u32,
}

/// How an instruction uses its addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Width {
    /// At each address.
    pub bytes: u32,
    /// The lanes whose addresses count. `LDSM` takes one for each row of its matrices.
    pub lanes: u32,
    op: Op,
}

impl Width {
    pub(super) fn of(opcode: &Opcode) -> Self {
        let (bytes, op) = (opcode.access_bytes().clamp(1, SECTOR), opcode.op);
        if matches!(op, Op::LoadMatrix | Op::StoreMatrix) {
            return Width { bytes: 16, lanes: !u32::MAX.unbounded_shl(2 * bytes), op };
        }
        Width { bytes, lanes: u32::MAX, op }
    }

    /// The bytes that one lane takes of the banks.
    pub(crate) fn unit(self) -> u32 {
        self.bytes.next_power_of_two().max(4)
    }
}

type Numbers = SmallVec<[u32; 32]>;

fn distinct(mut numbers: Numbers) -> Numbers {
    if !numbers.is_sorted_by(|a, b| a < b) {
        numbers.sort_unstable();
        numbers.dedup();
    }
    numbers
}

impl Request {
    /// For some lanes, which piece of `size` bytes each one's address is in. `size` is a power of two.
    fn pieces(&self, lanes: u32, size: u32) -> Numbers {
        if lanes == u32::MAX {
            return Numbers::from_buf(
                self.addresses.map(|address| address >> size.trailing_zeros()),
            );
        }
        lanes_in(lanes).map(|lane| self.addresses[lane] >> size.trailing_zeros()).collect()
    }

    pub(super) fn in_global(&self, width: Width) -> Cost {
        let mut places = distinct(self.pieces(self.lanes, 1));
        let ideal = (places.len() as u32 * width.bytes).div_ceil(SECTOR);
        places.dedup_by_key(|address| *address / SECTOR);
        let sectors = places.len() as u32;
        // Lanes that share an address, such as those of one row, ask for no more than they need.
        let unshared = (self.lanes.count_ones() * width.bytes).div_ceil(SECTOR);
        Cost {
            transactions: sectors,
            ideal: ideal.min(sectors),
            of_layout: sectors,
            of_best_layout: unshared.min(sectors),
        }
    }

    /// The groups of lanes that the banks serve one after the other: halves of the warp for 8
    /// bytes a lane, and quarters for 16. Groups are twice as large where lanes load in pairs.
    pub(crate) fn phases(&self, width: Width) -> impl Iterator<Item = u32> {
        let mut size = LINE / width.unit();
        if size < 32 && width.op == Op::Load && (self.pairs_up(1) || self.pairs_up(2)) {
            size *= 2;
        }
        let first = !u32::MAX.unbounded_shl(size);
        let phases = (0..32).step_by(size as usize).map(move |start| self.lanes & first << start);
        phases.filter(|lanes| *lanes != 0)
    }

    fn pairs_up(&self, distance: usize) -> bool {
        lanes_in(self.lanes).all(|lane| {
            let other = lane ^ distance;
            self.lanes >> other & 1 == 0 || self.addresses[lane] == self.addresses[other]
        })
    }

    /// `source` is where a background copy reads.
    pub(super) fn in_shared(&self, width: Width, source: Option<&Request>) -> Cost {
        let mut cost = Cost::default();
        for lanes in self.phases(width) {
            let conflicts = self.conflicts(lanes, width);
            cost.transactions += match source {
                // Data comes from the cache a line at a time, and each line is written by itself.
                Some(source) if width.bytes == 16 => self.line_by_line(lanes, width, source),
                // Updates of one address take turns, where loads and stores would share.
                _ if width.op == Op::Atomic => {
                    deepest_bank(&self.pieces(lanes, width.unit()), width)
                }
                _ => conflicts,
            };
            cost.ideal += 1;
            cost.of_layout += conflicts;
        }
        Cost { of_best_layout: cost.ideal, ..cost }
    }

    /// The most distinct units that some lanes want of one bank.
    fn conflicts(&self, lanes: u32, width: Width) -> u32 {
        let (shift, last) = (width.unit().trailing_zeros(), LINE / width.unit() - 1);
        // Most requests have no conflict, which shows without sorting.
        let mut units = [0; 32];
        for lane in lanes_in(lanes) {
            let unit = self.addresses[lane] >> shift;
            units[(unit & last) as usize % 32] = unit;
        }
        for lane in lanes_in(lanes) {
            let unit = self.addresses[lane] >> shift;
            if units[(unit & last) as usize % 32] != unit {
                return deepest_bank(&distinct(self.pieces(lanes, width.unit())), width);
            }
        }
        1
    }

    fn line_by_line(&self, mut lanes: u32, width: Width, source: &Request) -> u32 {
        let mut wavefronts = 0;
        while let Some(first) = lanes_in(lanes).next() {
            let mut together = 0;
            for lane in lanes_in(lanes) {
                if source.addresses[lane] / LINE == source.addresses[first] / LINE {
                    together |= 1 << lane;
                }
            }
            wavefronts += self.conflicts(together, width);
            lanes &= !together;
        }
        wavefronts
    }

    /// Whether the lanes that both have lie alike, wherever they start.
    pub(super) fn has_pattern_of(&self, other: &Request) -> bool {
        let shift = |lane: usize| self.addresses[lane].wrapping_sub(other.addresses[lane]);
        distinct(lanes_in(self.lanes & other.lanes).map(shift).collect()).len() <= 1
    }

    /// The most common distance from one lane to the next, other than 0.
    pub(crate) fn stride(&self) -> Option<u32> {
        let addresses = self.pieces(self.lanes, 1);
        let mut steps = Numbers::new();
        for pair in addresses.windows(2).filter(|pair| pair[0] != pair[1]) {
            steps.push((pair[1].wrapping_sub(pair[0]) as i32).unsigned_abs());
        }
        steps.sort_unstable();
        Some(steps.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0])
    }
}

/// The most units that fall on one bank.
fn deepest_bank(units: &[u32], width: Width) -> u32 {
    let (mut depths, last) = ([0; 32], LINE / width.unit() - 1);
    for unit in units {
        depths[(unit & last) as usize] += 1;
    }
    depths.into_iter().max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Language;

    fn cost(mnemonic: &str, address: impl Fn(u32) -> u32) -> (u32, u32) {
        let width = Width::of(&Opcode::of(Language::Sass, mnemonic));
        let addresses = std::array::from_fn(|lane| address(lane as u32));
        let request = Request { addresses, lanes: width.lanes };
        let is_global = mnemonic.starts_with("LDG");
        let cost =
            if is_global { request.in_global(width) } else { request.in_shared(width, None) };
        (cost.transactions, cost.ideal)
    }

    #[test]
    fn a_stride_of_words_conflicts_by_what_it_has_in_common_with_32() {
        for stride in 1..100u32 {
            let common = 1 << stride.trailing_zeros().min(5);
            assert_eq!(cost("LDS", |lane| 4 * stride * lane), (common, 1), "{stride}");
        }
    }

    #[test]
    fn wide_accesses_are_served_in_phases() {
        assert_eq!(cost("LDS.64", |lane| 8 * lane), (2, 2));
        assert_eq!(cost("LDS.128", |lane| 32 * lane), (8, 4));
        assert_eq!(cost("LDS.128", |lane| 16 * (lane / 2)), (2, 2));
        assert_eq!(cost("LDSM.16.M88.4", |lane| 128 * lane), (32, 4));
        assert_eq!(cost("STSM.16.M88.2", |lane| 144 * lane), (2, 2));
    }

    #[test]
    fn loads_share_an_address_and_atomics_do_not() {
        assert_eq!(cost("LDS.U8", |lane| lane), (1, 1));
        assert_eq!(cost("ATOMS.ADD", |_| 64), (32, 1));
    }

    #[test]
    fn sectors_count_stride_and_misalignment() {
        assert_eq!(cost("LDG.E", |lane| 4 * lane), (4, 4));
        assert_eq!(cost("LDG.E", |lane| 4 * lane + 4), (5, 4));
        assert_eq!(cost("LDG.E.64", |lane| 24 * lane), (24, 8));
        assert_eq!(cost("LDG.E", |_| 0), (1, 1));
    }
}
