//! Sweeps a few warps of one scenario, and adds up what their requests cost.

use rustc_hash::FxHashMap;

use super::cost::{Cost, Request, Width};
use super::scenario::{Arguments, Scenario};
use crate::isa::semantics::{Domain, Pair, window_in_bank, window_in_special};
use crate::isa::{Function, Op, Space, Special};
use crate::review::Review;
use crate::warp::{Arena, Environment, Lanes, Observer, Plan, Reach, Sweep, Visit};

/// The upper words of generic addresses in shared and in local memory. Any that no pointer has will do.
const SHARED_WINDOW: u32 = 0x7e00_0000;
const LOCAL_WINDOW: u32 = 0x7d00_0000;

/// The most warps that are sampled in a small function, and in one whose slice is above `SMALL`.
const WARPS: [u32; 2] = [8, 4];
const SMALL: usize = 100;
/// How many requests of each warp are kept, to try other layouts of shared memory on.
const KEPT: usize = 3;

/// What the sampled warps did at one address of one instruction.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    /// `Generic` if it could not be told.
    pub space: Space,
    pub reach: Reach,
    pub is_gated: bool,
    /// Some lane's address was not known.
    pub is_unknown: bool,
    pub requests: u32,
    pub total: Cost,
    /// The first request, and in shared memory some more.
    pub kept: Vec<Request>,
    pub worst: Option<(Request, Cost)>,
    /// The warp that made the first of the kept requests.
    pub(super) first_warp: WarpPlace,
    /// The last warp that came here, and how many of its requests are kept.
    last_warp: (u32, usize),
}

struct Summary {
    reach: Reach,
    requests: u64,
    transactions: u64,
}

impl Tally {
    fn may_gain_from_other_lanes(&self) -> bool {
        self.reach == Reach::Forced && !self.is_unknown
    }

    fn summary(&self) -> Summary {
        let (requests, transactions) = (self.requests.into(), self.total.transactions.into());
        Summary { reach: self.reach, requests, transactions }
    }
}

/// By instruction, and which of its addresses.
pub(super) type Tallies = FxHashMap<(usize, usize), Tally>;

struct Sampler<'a> {
    function: &'a Function,
    arguments: &'a Arguments,
    arena: &'a Arena,
    scenario: Scenario,
    place: WarpPlace,
    /// What is in local memory, by its address.
    stack: FxHashMap<u32, Lanes<'a>>,
    /// The destination of the background copy whose source comes next.
    destination: Option<Option<Request>>,
    tallies: Tallies,
}

/// One warp of the grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct WarpPlace {
    block: [u32; 3],
    warp: u32,
}

/// What the sweeps of one function have in common.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub review: &'a Review,
    pub plan: &'a Plan,
    pub arguments: &'a Arguments,
}

impl Subject<'_> {
    pub(super) fn sample(self, scenario: Scenario) -> Tallies {
        // The first block of a grid lies on its border, where stencils leave lanes out.
        let [x, y, _] = scenario.grid.0.map(|size| u32::from(size > 1));
        let block = [x, y, 0];
        let warps = (scenario.block.count() as u32).div_ceil(32);
        let count = warps.min(WARPS[usize::from(self.plan.size() > SMALL)]);
        let mut tallies = self.sweep(scenario, WarpPlace { block, warp: 0 }, Tallies::default());
        if count > 1 {
            let first = tallies.iter().map(|(key, tally)| (*key, tally.summary())).collect();
            tallies = self.sweep(scenario, WarpPlace { block, warp: warps - 1 }, tallies);
            if needs_middle_warps(&first, &tallies) {
                for nth in 1..count - 1 {
                    let warp = nth * (warps - 1) / (count - 1);
                    tallies = self.sweep(scenario, WarpPlace { block, warp }, tallies);
                }
            }
        }
        // A large block may lie wholly past the plausible size, and then the first one is still inside.
        if block != [0; 3] && tallies.values().any(Tally::may_gain_from_other_lanes) {
            for (key, tally) in self.sweep(scenario, WarpPlace::default(), Tallies::default()) {
                if tallies.get(&key).is_none_or(|known| known.reach < tally.reach) {
                    tallies.insert(key, tally);
                }
            }
        }
        tallies
    }

    /// Adds the requests of one warp to `tallies`.
    pub(super) fn sweep(self, scenario: Scenario, place: WarpPlace, tallies: Tallies) -> Tallies {
        let Subject { review, plan, arguments } = self;
        let (function, stack) = (review.function(), FxHashMap::default());
        let arena = &Arena::default();
        let sampler = Sampler {
            function,
            arguments,
            arena,
            scenario,
            place,
            stack,
            destination: None,
            tallies,
        };
        let threads = (scenario.block.count() as u32).saturating_sub(32 * place.warp);
        let code = (function, review.flow(), &review.trace().ssa);
        Sweep::run(code, plan, sampler, !u32::MAX.unbounded_shl(threads)).tallies
    }
}

/// Whether other warps may show what the first and the last have not. `both` has their sum.
fn needs_middle_warps(first: &FxHashMap<(usize, usize), Summary>, both: &Tallies) -> bool {
    let mut have_parted = false;
    for (key, tally) in both {
        let Summary { reach, requests, transactions } = tally.summary();
        let Some(first) = first.get(key).filter(|first| first.reach == reach) else {
            have_parted = true;
            continue;
        };
        have_parted |= requests == first.requests && !tally.is_unknown;
        // A remedy for a bank conflict is tried on the requests of all sampled warps.
        let conflicts =
            tally.space == Space::Shared && tally.total.of_layout > tally.total.of_best_layout;
        if conflicts || first.transactions * requests != transactions * first.requests {
            return true;
        }
    }
    have_parted && both.values().any(Tally::may_gain_from_other_lanes)
}

fn window_word((space, is_upper): (Space, bool)) -> u32 {
    match space {
        _ if !is_upper => 0,
        Space::Shared => SHARED_WINDOW,
        _ => LOCAL_WINDOW,
    }
}

/// The space that a generic address is in.
fn resolved(space: Space, address: &Pair<Lanes>, lanes: u32) -> Space {
    if space != Space::Generic || lanes & !address.high.known() != 0 {
        space
    } else if lanes & address.high.holding(SHARED_WINDOW) != 0 {
        Space::Shared
    } else if lanes & address.high.holding(LOCAL_WINDOW) != 0 {
        Space::Local
    } else {
        Space::Global
    }
}

impl<'a> Sampler<'a> {
    fn constant_word(&self, bank: u8, address: u32) -> Option<u32> {
        match bank {
            0 => {
                if let Some(window) = window_in_bank(self.function.chip(), address) {
                    return Some(window_word(window));
                }
                Some(match self.function.bank()?.slot(address) {
                    Some(slot) => self.scenario.driver_word(slot, self.arguments),
                    None => self.scenario.plausible,
                })
            }
            // The compiler's own numbers, for which no other would do.
            2 => None,
            _ => Some(self.scenario.plausible),
        }
    }

    fn keep_on_stack(&mut self, visit: &Visit<'_, 'a>) {
        let access = visit.access;
        if access.stored.is_empty() {
            return;
        }
        let Some(start) = access.address.low.common(visit.lanes) else {
            // An array that each lane indexes by itself lies apart from the spills.
            return;
        };
        for (word, value) in (0..).zip(&access.stored) {
            let address = (start & !3).wrapping_add(4 * word);
            if visit.reach == Reach::Taken || !self.stack.contains_key(&address) {
                let value = if access.bytes < 4 { Lanes::UNKNOWN } else { *value };
                self.stack.entry(address).or_insert(Lanes::UNKNOWN).update(
                    visit.lanes,
                    value,
                    self.arena,
                );
            }
        }
    }

    fn count(&mut self, visit: &Visit, nth: usize, space: Space, costed: Option<(Request, Cost)>) {
        let fresh = || Tally {
            space,
            reach: visit.reach,
            is_gated: false,
            is_unknown: false,
            requests: 0,
            total: Cost::default(),
            kept: Vec::new(),
            worst: None,
            first_warp: self.place,
            last_warp: (self.place.warp, 0),
        };
        let tally = self.tallies.entry((visit.instruction, nth)).or_insert_with(fresh);
        if tally.reach < visit.reach {
            *tally = fresh();
        } else if tally.reach > visit.reach {
            return;
        }
        tally.is_gated |= visit.is_gated;
        let (Some((request, cost)), true) = (costed, space == tally.space) else {
            tally.is_unknown = true;
            return;
        };
        tally.requests += 1;
        tally.total.transactions += cost.transactions;
        tally.total.ideal += cost.ideal;
        tally.total.of_layout += cost.of_layout;
        tally.total.of_best_layout += cost.of_best_layout;
        if tally.last_warp.0 != self.place.warp {
            tally.last_warp = (self.place.warp, 0);
        }
        if tally.kept.is_empty() || space == Space::Shared && tally.last_warp.1 < KEPT {
            tally.kept.push(request.clone());
            tally.last_warp.1 += 1;
        }
        if tally.worst.as_ref().is_none_or(|(_, worst)| worst.transactions < cost.transactions) {
            tally.worst = Some((request, cost));
        }
    }
}

impl<'a> Observer<'a> for Sampler<'a> {
    fn visit(&mut self, visit: &Visit<'_, 'a>) {
        let (access, opcode) =
            (visit.access, &self.function.instructions[visit.instruction].opcode);
        let width = Width::of(opcode);
        let lanes = visit.lanes & width.lanes;
        let space = resolved(access.space, &access.address, lanes);
        if lanes == 0 {
            return;
        }
        if space == Space::Local {
            self.keep_on_stack(visit);
            if access.space == Space::Local {
                return;
            }
        }
        let mut request = None;
        if lanes & !access.address.low.known() == 0 && opcode.is_understood {
            request = Some(Request { addresses: access.address.low.values(), lanes });
        }
        if opcode.op == Op::AsyncCopy && visit.nth == 0 {
            self.destination = Some(request);
            return;
        }
        if let Some(destination) = self.destination.take() {
            let cost = destination.as_ref().map(|it| it.in_shared(width, request.as_ref()));
            self.count(visit, 0, Space::Shared, destination.zip(cost));
        }
        let cost = match (&request, space) {
            (Some(request), Space::Shared) => Some(request.in_shared(width, None)),
            (Some(request), Space::Global) => Some(request.in_global(width)),
            _ => None,
        };
        self.count(visit, visit.nth, space, request.zip(cost));
    }
}

impl<'a> Environment<'a> for Sampler<'a> {
    fn arena(&self) -> &'a Arena {
        self.arena
    }

    fn special(&self, special: Special, name: &str) -> Lanes<'a> {
        let block = self.scenario.block.0;
        Lanes::of(match special {
            Special::ThreadIndex(axis) => {
                let axis = usize::from(axis);
                let below: u32 = block[..axis].iter().product();
                return self.arena.lanes(|lane| {
                    Some((32 * self.place.warp + lane as u32) / below % block[axis])
                });
            }
            Special::BlockSize(axis) => block[usize::from(axis)],
            Special::BlockIndex(axis) => self.place.block[usize::from(axis)],
            Special::GridSize(axis) => self.scenario.grid.0[usize::from(axis)],
            Special::ClusterRank => 0,
            // Such as the size of a cluster.
            Special::Steady if window_in_special(name).is_none() => 1,
            Special::IndexInCluster(_)
            | Special::ClusterIndex(_)
            | Special::ClusterSize(_)
            | Special::ClusterCount(_)
            | Special::ClusterBlocks
            | Special::IsExplicitCluster
            | Special::ClusterSizeChoice
            | Special::DynamicSharedSize => 1,
            _ => match window_in_special(name) {
                Some(window) => window_word(window),
                None => return Lanes::UNKNOWN,
            },
        })
    }

    fn constant(&self, bank: u8, address: Lanes<'a>) -> Lanes<'a> {
        // A table that each lane indexes by itself is data.
        let Some(address) = address.common(address.known()) else { return Lanes::UNKNOWN };
        self.constant_word(bank, address).map_or(Lanes::UNKNOWN, Lanes::of)
    }

    fn hidden(&self, _text: &str) -> Lanes<'a> {
        Lanes::of(self.scenario.plausible)
    }

    fn load(&self, space: Space, address: Pair<Lanes<'a>>, running: u32) -> Lanes<'a> {
        let Some(start) = address.low.common(running) else { return Lanes::UNKNOWN };
        match resolved(space, &address, running) {
            Space::Local => self.stack.get(&start).copied().unwrap_or(Lanes::UNKNOWN),
            Space::Generic => Lanes::UNKNOWN,
            // What all lanes load alike, such as a pointer or a row's start, acts as an argument.
            _ => Lanes::of(self.scenario.plausible),
        }
    }
}
