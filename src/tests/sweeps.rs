//! A sweep must see the addresses that a warp sees when it is run to its end.

use std::collections::BTreeMap;

use super::files::sample;
use super::functions;
use crate::flow::{Flow, Ssa};
use crate::isa::semantics::{Domain, MemoryAccess};
use crate::isa::{BankSlot, Function, Special};
use crate::warp::{
    Arena, Environment, Lanes, Observer, Plan, Reach, Recorder, Sweep, Visit, Warp, lanes_in,
};

/// Each lane with its address.
type Request = Vec<(usize, Option<u32>)>;

/// One warp of a block of 64 threads, in which every argument has one value.
struct Log<'a> {
    function: &'a Function,
    arena: &'a Arena,
    warp: u32,
    argument: u32,
    /// For each instruction, in order.
    requests: BTreeMap<usize, Vec<Request>>,
}

impl<'a> Environment<'a> for Log<'a> {
    fn arena(&self) -> &'a Arena {
        self.arena
    }

    fn special(&self, special: Special, _name: &str) -> Lanes<'a> {
        match special {
            Special::ThreadIndex(0) => self.arena.lanes(|lane| Some(32 * self.warp + lane as u32)),
            _ => Lanes::ZERO,
        }
    }

    fn constant(&self, _bank: u8, address: Lanes<'a>) -> Lanes<'a> {
        address.map(|address| match self.function.bank().unwrap().slot(address) {
            Some(BankSlot::BlockDim(_)) => 64,
            _ => self.argument,
        })
    }
}

impl<'a> Recorder<'a> for Log<'a> {
    fn access(&mut self, index: usize, access: &MemoryAccess<Lanes<'a>>, running: u32) {
        let addresses = lanes_in(running).map(|lane| (lane, access.address.low.get(lane)));
        self.requests.entry(index).or_default().push(addresses.collect());
    }
}

impl<'a> Observer<'a> for Log<'a> {
    fn visit(&mut self, visit: &Visit<'_, 'a>) {
        if visit.reach == Reach::Taken {
            self.access(visit.instruction, visit.access, visit.lanes);
        }
    }
}

#[test]
fn a_sweep_makes_the_requests_of_a_whole_run_where_loops_are_short() {
    let text = sample("tests/fixtures/memory/accesses.sass") + &sample("samples/transpose.sass");
    let mut compared = 0;
    for function in &functions(&text) {
        let flow = Flow::of(function);
        let ssa = Ssa::of(function, &flow);
        let plan = Plan::of(function, &flow, &ssa);
        for (warp, argument, lanes) in
            [(0, 1, u32::MAX), (1, 7, u32::MAX), (0, 4, 0xfffff), (1, 0, 0xff)]
        {
            let arena = &Arena::default();
            let log = || Log { function, arena, warp, argument, requests: BTreeMap::new() };
            let mut whole = Warp::new(function, log(), lanes);
            assert_eq!(whole.run(10_000), Ok(()), "{}", function.name);
            let swept = Sweep::run((function, &flow, &ssa), &plan, log(), lanes);
            assert_eq!(swept.requests, whole.environment.requests, "{}", function.name);
            compared += swept.requests.len();
        }
    }
    assert!(compared > 400, "{compared}");
}
