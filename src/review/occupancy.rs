//! How many blocks of a kernel one multiprocessor holds, and what would make room for another.

use std::fmt;

use serde::Serialize;

use crate::isa::Limits;

const LANES: u32 = 32;
/// Each thread is given registers in multiples of this.
const REGISTER_UNIT: u32 = 8;
const MOST_REGISTERS: u32 = 255;
/// A block must fit as if its warps were spread over this many schedulers, even on sm_60, which
/// has two.
const USUAL_SCHEDULERS: u32 = 4;

/// What one block takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    pub threads: u32,
    /// For each thread.
    pub registers: u32,
    /// Static and dynamic, without the system's reserve.
    pub shared: u32,
    pub barriers: u32,
    pub virtual_resources: u32,
}

/// Where several allow equally many blocks, the first is named, as a kernel can do least about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Limiter {
    Warps,
    Blocks,
    VirtualResources,
    Barriers,
    Registers,
    Shared,
}

impl fmt::Display for Limiter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Limiter::Warps => "the most warps that an SM holds",
            Limiter::Blocks => "the most blocks that an SM holds",
            Limiter::VirtualResources => "its use of tensor memory",
            Limiter::Barriers => "named barriers",
            Limiter::Registers => "registers",
            Limiter::Shared => "shared memory",
        })
    }
}

/// What a block must give up for more to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Step {
    pub fewer_registers: u32,
    pub fewer_shared_bytes: u32,
    /// How many fit then.
    pub blocks: u32,
}

/// `8 fewer registers give 3 blocks`
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut savings = Vec::new();
        match self.fewer_registers {
            0 => {}
            1 => savings.push("1 register fewer".to_owned()),
            count => savings.push(format!("{count} fewer registers")),
        }
        if self.fewer_shared_bytes > 0 {
            savings.push(format!("{} B less shared memory", self.fewer_shared_bytes));
        }
        write!(out, "{} would give {}", savings.join(" and "), blocks(self.blocks))
    }
}

fn blocks(count: u32) -> String {
    format!("{count} block{}", if count == 1 { "" } else { "s" })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Occupancy {
    pub blocks: u32,
    pub warps: u32,
    /// Of the warps that the multiprocessor could hold.
    pub percent: f64,
    pub limiter: Limiter,
    pub next: Option<Step>,
}

impl Occupancy {
    pub(crate) fn of(limits: &Limits, demand: Demand) -> Self {
        let (limiter, blocks) = demand.tightest(limits);
        let warps = blocks * demand.warps();
        let percent = (f64::from(warps) * 1000.0 / f64::from(limits.warps)).round() / 10.0;
        Occupancy { blocks, warps, percent, limiter, next: demand.step(limits, blocks + 1) }
    }

    /// For a block whose size is not known: the best that any size gives.
    pub(crate) fn at_best(limits: &Limits, demand: Demand) -> Self {
        let mut best = Occupancy::of(limits, Demand { threads: LANES, ..demand });
        for warps in 2..=32 {
            let demand = Demand { threads: warps * LANES, ..demand };
            if demand.tightest(limits).1 * warps > best.warps {
                best = Occupancy::of(limits, demand);
            }
        }
        // Another limit may tie at that one size, but registers bind at every size.
        let by_registers = Demand { threads: LANES, ..demand }.by_registers(limits);
        if best.warps < limits.warps && by_registers == Some(best.warps) {
            best.limiter = Limiter::Registers;
        }
        best
    }
}

/// `25%: 2 blocks and 16 warps on each SM, limited by registers; 45 fewer registers would give…`
impl fmt::Display for Occupancy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Occupancy { percent, warps, limiter, .. } = self;
        if self.blocks == 0 {
            write!(out, "0%: the launch would fail for want of {limiter}")?;
        } else {
            write!(out, "{percent}%: {} and {warps} warps on each SM", blocks(self.blocks))?;
            if *percent < 100.0 {
                write!(out, ", limited by {limiter}")?;
            }
        }
        match (self.next, limiter) {
            (Some(step), _) => write!(out, "; {step}"),
            (None, Limiter::Blocks) => write!(out, "; larger blocks would give more warps"),
            (None, _) => Ok(()),
        }
    }
}

impl Demand {
    fn warps(self) -> u32 {
        self.threads.div_ceil(LANES).max(1)
    }

    fn tightest(self, limits: &Limits) -> (Limiter, u32) {
        let pooled = |pool: Option<u32>, each: u32| pool?.checked_div(each);
        let allowed = [
            (Limiter::Blocks, Some(limits.blocks)),
            (Limiter::VirtualResources, pooled(limits.virtual_resources, self.virtual_resources)),
            (Limiter::Barriers, pooled(limits.barriers, self.barriers)),
            (Limiter::Registers, self.by_registers(limits)),
            (Limiter::Shared, self.by_shared(limits)),
        ];
        let mut tightest = (Limiter::Warps, limits.warps / self.warps());
        for (limiter, blocks) in allowed {
            if let Some(blocks) = blocks
                && blocks < tightest.1
            {
                tightest = (limiter, blocks);
            }
        }
        tightest
    }

    /// `None` if it takes no registers.
    fn by_registers(self, limits: &Limits) -> Option<u32> {
        if self.registers > MOST_REGISTERS {
            return Some(0);
        }
        let each_warp = self.registers.next_multiple_of(REGISTER_UNIT) * LANES;
        if each_warp * self.warps().next_multiple_of(USUAL_SCHEDULERS) > limits.block_registers {
            return Some(0);
        }
        let each_scheduler = (limits.registers / limits.schedulers).checked_div(each_warp)?;
        Some(each_scheduler * limits.schedulers / self.warps())
    }

    /// `None` if it takes no shared memory.
    fn by_shared(self, limits: &Limits) -> Option<u32> {
        let bytes = self.shared.saturating_add(limits.reserved_shared);
        if bytes > limits.block_shared {
            return Some(0);
        }
        limits.shared.checked_div(bytes.next_multiple_of(limits.shared_unit))
    }

    /// The most registers that a thread can have while so many blocks fit.
    pub(crate) fn most_registers(self, limits: &Limits, blocks: u32) -> Option<u32> {
        let fits = |registers: &u32| {
            Demand { registers: *registers, ..self }.by_registers(limits) >= Some(blocks)
        };
        let whole_units = (1..=MOST_REGISTERS / REGISTER_UNIT).map(|units| units * REGISTER_UNIT);
        whole_units.chain([MOST_REGISTERS]).rfind(fits)
    }

    /// `None` if neither registers nor shared memory stand in the way of so many blocks alone.
    fn step(self, limits: &Limits, blocks: u32) -> Option<Step> {
        let share = (limits.shared / blocks).min(limits.block_shared);
        let most_shared =
            (share - share % limits.shared_unit).checked_sub(limits.reserved_shared)?;
        let smaller = Demand {
            registers: self.registers.min(self.most_registers(limits, blocks)?),
            shared: self.shared.min(most_shared),
            ..self
        };
        let step = Step {
            fewer_registers: self.registers - smaller.registers,
            fewer_shared_bytes: self.shared - smaller.shared,
            blocks: smaller.tightest(limits).1,
        };
        if step.blocks >= blocks { Some(step) } else { None }
    }
}
