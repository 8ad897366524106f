//! Works out the formula of each address, from the start of the function on.

use rustc_hash::FxHashMap;

use super::formula::{Formula, Nature};
use super::probe::Probe;
use super::scenario::Arguments;
use super::{Access, Memory};
use crate::flow::{Flow, Origin, Ssa, ValueId};
use crate::isa::semantics::{
    Domain, Machine, Outcome, Pair, execute, window_in_bank, window_in_special,
};
use crate::isa::{BankSlot, Class, Function, Register, Space, Special};
use crate::warp::{Arena, Lanes, Plan, address_reads};

/// What counts the trips of a loop, by its depth.
const COUNTERS: [&str; 6] = ["i", "j", "k", "l", "m", "n"];

pub(super) struct Addresses<'a> {
    function: &'a Function,
    flow: &'a Flow,
    ssa: &'a Ssa,
    arguments: &'a Arguments,
    arena: &'a Arena,
    /// For each value, whether a wanted address is computed from it.
    is_needed: Vec<bool>,
    formulas: Vec<Option<Formula>>,
    /// What each trip adds to the phis of loop headers that grow evenly.
    steps: FxHashMap<ValueId, Formula>,
}

fn needed_values(function: &Function, ssa: &Ssa, plan: &Plan, wanted: &[&Access]) -> Vec<bool> {
    let (mut is_needed, mut pending) = (vec![false; ssa.values.len()], Vec::new());
    for access in wanted {
        pending.extend(address_reads(function, ssa, access.instruction, access.nth));
    }
    while let Some(id) = pending.pop() {
        let value = ssa.value(id);
        if is_needed[id.index()] || !plan.contains(id) || value.register.is_predicate() {
            continue;
        }
        is_needed[id.index()] = true;
        match value.origin {
            Origin::Write { instruction, .. } => {
                pending.extend(ssa.reads(instruction).iter().map(|read| read.value));
            }
            _ => pending.extend(value.alternatives()),
        }
    }
    is_needed
}

impl<'a> Addresses<'a> {
    /// Ready for the accesses that are `wanted`.
    pub(super) fn of(memory: &'a Memory, wanted: &[&Access], arena: &'a Arena) -> Self {
        let Memory { review, plan, arguments, .. } = memory;
        let (function, flow, ssa) = (review.function(), review.flow(), &review.trace().ssa);
        let (formulas, steps) = (vec![None; ssa.values.len()], FxHashMap::default());
        let is_needed = needed_values(function, ssa, plan, wanted);
        let mut addresses =
            Addresses { function, flow, ssa, arguments, arena, is_needed, formulas, steps };
        // The first pass leaves loop variables as names, and so shows their steps.
        addresses.pass(plan);
        addresses.find_steps();
        if !addresses.steps.is_empty() {
            addresses.formulas.fill(None);
            addresses.pass(plan);
        }
        addresses
    }

    /// The low word of its address.
    pub(super) fn at(&self, access: &Access) -> Option<Formula> {
        let (probe, outcome) = self.try_out(access.instruction);
        probe.formula_of(outcome.accesses.get(access.nth)?.address.low)
    }

    fn try_out(&self, index: usize) -> (Probe<'a>, Outcome<Lanes<'a>>) {
        let trial = Trial { addresses: self, index, probe: Probe::new(self.arena) };
        let outcome = execute(self.function, &self.function.instructions[index], &trial);
        (trial.probe, outcome)
    }

    fn formula(&self, value: ValueId) -> Formula {
        self.formulas[value.index()].clone().unwrap_or_else(|| self.opaque(value))
    }

    fn place(&self, index: usize) -> String {
        let instruction = &self.function.instructions[index];
        match instruction.offset {
            Some(offset) => format!("{offset:04x}"),
            None => format!("line{}", self.function.line(instruction)),
        }
    }

    /// `R4@01a0`: the register, and where it got its value.
    fn opaque_name(&self, value: ValueId) -> String {
        let value = self.ssa.value(value);
        let uniform = if value.register.is_uniform() { "U" } else { "" };
        let file = if value.register.is_predicate() { "P" } else { "R" };
        let name = format!("{uniform}{file}{}", value.register.index);
        match value.origin {
            Origin::Entry => name,
            Origin::Write { instruction, .. } => format!("{name}@{}", self.place(instruction)),
            Origin::Phi { block, .. } => {
                format!("{name}@{}", self.place(self.flow.cfg.blocks[block].instructions.start))
            }
        }
    }

    fn opaque(&self, value: ValueId) -> Formula {
        Formula::name(Nature::Opaque, self.opaque_name(value))
    }

    fn pass(&mut self, plan: &Plan) {
        let (flow, ssa) = (self.flow, self.ssa);
        for &block in &flow.cfg.order {
            for &phi in &ssa.phis[block] {
                if self.is_needed[phi.index()] {
                    self.formulas[phi.index()] = self.merged(phi, block);
                }
            }
            for index in flow.cfg.blocks[block].instructions.clone() {
                self.write(index, plan);
            }
        }
    }

    fn write(&mut self, index: usize, plan: &Plan) {
        let mut tried = None;
        for (word, write) in self.ssa.writes(index).iter().enumerate() {
            if !self.is_needed[write.value.index()] {
                continue;
            }
            let class = self.function.instructions[index].opcode.class;
            if matches!(class, Class::GlobalLoad | Class::SharedLoad | Class::GenericLoad) {
                let part = if word == 0 { String::new() } else { format!(".{word}") };
                let name = format!("load@{}{part}", self.place(index));
                self.formulas[write.value.index()] = Some(Formula::name(Nature::Argument, name));
                continue;
            }
            let (probe, outcome) = &*tried.get_or_insert_with(|| self.try_out(index));
            let result = outcome.results.iter().find(|it| it.register == write.register);
            if let Some(result) = result
                && outcome.is_exact
                && plan.guards.alternatives(self.ssa, write.value).next().is_none()
            {
                self.formulas[write.value.index()] = probe.formula_of(result.value);
            }
        }
    }

    /// The inputs of a phi from before its loop, or else those from inside.
    fn inputs(&self, phi: ValueId, block: usize, from_inside: bool) -> Vec<Formula> {
        let Origin::Phi { inputs, .. } = &self.ssa.value(phi).origin else { return Vec::new() };
        let mut formulas = Vec::new();
        for &(from, input) in inputs {
            if self.flow.dominators.dominates(block, from) == from_inside {
                formulas.push(self.formula(input));
            }
        }
        formulas.dedup();
        formulas
    }

    fn merged(&self, phi: ValueId, block: usize) -> Option<Formula> {
        let [first] = &self.inputs(phi, block, false)[..] else { return None };
        let loops = &self.flow.loops;
        if loops.around(block).next().is_none_or(|own| loops.all[own].header != block) {
            return Some(first.clone());
        }
        let counter = COUNTERS.get(loops.depth(block) as usize - 1)?;
        let grown = self.steps.get(&phi)?.times(&Formula::name(Nature::Index, *counter));
        Some(first.plus(&grown))
    }

    fn find_steps(&mut self) {
        for each in &self.flow.loops.all {
            for &phi in &self.ssa.phis[each.header] {
                if self.is_needed[phi.index()]
                    && let [next] = &self.inputs(phi, each.header, true)[..]
                {
                    let step = next.plus(&self.opaque(phi).scaled(u32::MAX));
                    // A register or a load that has no formula may change from trip to trip.
                    if !step.mentions("@") {
                        self.steps.insert(phi, step);
                    }
                }
            }
        }
    }
}

/// One instruction, with experiments in place of its inputs.
struct Trial<'t, 'a> {
    addresses: &'t Addresses<'a>,
    index: usize,
    probe: Probe<'a>,
}

impl<'a> Trial<'_, 'a> {
    fn named(&self, nature: Nature, name: String) -> Lanes<'a> {
        self.probe.input(Formula::name(nature, name))
    }
}

impl<'a> Machine for Trial<'_, 'a> {
    type Word = Lanes<'a>;

    fn register(&self, register: Register, _word: usize) -> Lanes<'a> {
        let reads = self.addresses.ssa.reads(self.index);
        match reads.iter().find(|read| read.register == register) {
            Some(read) if !register.is_predicate() => {
                self.probe.input(self.addresses.formula(read.value))
            }
            _ => Lanes::UNKNOWN,
        }
    }

    fn special(&self, special: Special, name: &str) -> Pair<Lanes<'a>> {
        Pair::unsigned(match special {
            // An address in shared memory is written from the start of the block's own.
            Special::ClusterRank => Lanes::ZERO,
            _ if window_in_special(name).is_some() => Lanes::ZERO,
            Special::Lane => self.named(Nature::Index, "lane".into()),
            _ => match special.cuda_name() {
                Some(name) => self.named(Nature::Index, name),
                None => self.named(Nature::Opaque, name.into()),
            },
        })
    }

    fn constant(&self, bank: u8, address: Lanes<'a>, word: usize) -> Lanes<'a> {
        let Addresses { function, arguments, .. } = self.addresses;
        let Some(address) = address.constant() else { return Lanes::UNKNOWN };
        let address = address.wrapping_add(4 * word as u32);
        let slot = if bank == 0 { function.bank().and_then(|it| it.slot(address)) } else { None };
        let shape =
            |special: Special| self.named(Nature::Shape, special.cuda_name().unwrap_or_default());
        match slot {
            Some(BankSlot::BlockDim(axis)) => shape(Special::BlockSize(axis)),
            Some(BankSlot::GridDim(axis)) => shape(Special::GridSize(axis)),
            Some(BankSlot::Parameter(byte)) => {
                self.named(Nature::Argument, arguments.name(byte, function))
            }
            _ if bank == 0 && window_in_bank(function.chip(), address).is_some() => Lanes::ZERO,
            _ => self.named(Nature::Argument, format!("c[{bank:#x}][{address:#x}]")),
        }
    }

    fn variable(&self, name: &str, _is_short: bool) -> Pair<Lanes<'a>> {
        Pair::unsigned(self.hidden(name))
    }

    fn hidden(&self, text: &str) -> Lanes<'a> {
        self.named(Nature::Argument, text.into())
    }

    fn window(&self, _space: Space) -> Pair<Lanes<'a>> {
        Pair::ZERO
    }

    fn load(&self, _space: Space, _address: Pair<Lanes<'a>>, _byte: u32) -> Lanes<'a> {
        Lanes::UNKNOWN
    }

    fn ballot(&self, _predicate: Lanes<'a>) -> Lanes<'a> {
        Lanes::UNKNOWN
    }

    fn gather(&self, _value: Lanes<'a>, _lane: Lanes<'a>) -> Lanes<'a> {
        Lanes::UNKNOWN
    }
}
