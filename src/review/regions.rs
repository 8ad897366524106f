//! A function as a tree of regions: warp roles, loops, subroutines, and the code between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Review;
use super::scopes::{Member, Scope, Scopes};
use crate::isa::{Class, Cycles, Instruction, Pipe};

/// Code between loops that is shorter than this only steers them, and such a subroutine is a trap.
const SHORTEST_NOTABLE: usize = 12;
/// How many opcodes tell what a region does.
const MAIN_OPCODES: usize = 4;
/// Integer arithmetic mostly finds addresses, which says little of a region, so it counts this much.
const SHARE_OF_INTEGERS: f64 = 0.15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RegionKind {
    /// All of a function that has no loop and no role.
    Body,
    /// The code before, between and after the loops and roles of its parent.
    Prologue,
    Between,
    Epilogue,
    /// An index into `Review::roles`.
    Role(usize),
    /// An index into `Review::loops`. A spin-wait is part of the code around it.
    Loop(usize),
    /// With its name, if the listing has labels.
    Subroutine(Option<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub kind: RegionKind,
    pub parent: Option<usize>,
    /// 0 for a region without a parent.
    pub depth: usize,
    /// The instruction at which it is entered.
    pub first: usize,
    /// With those of the regions inside it.
    pub instructions: usize,
    /// The opcodes that do its main work, each with its class and count.
    pub work: Vec<(String, Class, usize)>,
    /// For code without loops, what every path through it takes.
    pub least: Option<Cycles>,
    /// This region and those inside it.
    family: Range<usize>,
}

impl Region {
    /// Whether it is only the code around loops and roles.
    pub(crate) fn is_filling(&self) -> bool {
        matches!(self.kind, RegionKind::Prologue | RegionKind::Between | RegionKind::Epilogue)
    }

    pub(crate) fn is_notable(&self) -> bool {
        match self.kind {
            RegionKind::Prologue | RegionKind::Epilogue if self.depth == 0 => true,
            RegionKind::Body | RegionKind::Role(_) | RegionKind::Loop(_) => true,
            _ => self.instructions >= SHORTEST_NOTABLE,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Regions {
    /// Each comes before those inside it, and otherwise in the order in which they run.
    pub all: Vec<Region>,
    /// The loop that does the most work.
    pub main_loop: Option<usize>,
    /// For each instruction before the padding, the innermost region that has it.
    innermost: Vec<u32>,
}

impl Regions {
    pub(crate) fn of(review: &Review) -> Self {
        let innermost = vec![0; review.function().padding_start()];
        let mut regions = Regions { innermost, ..Regions::default() };
        let scopes = Scopes::of(review);
        for routine in 0..review.flow().cfg.entries.len() {
            regions.add_scope(review, &scopes, routine, None);
        }
        regions.sum_up(review);
        if let Some(&main) = review.ranked_loops().first() {
            regions.main_loop = regions.all.iter().position(|it| it.kind == RegionKind::Loop(main));
        }
        regions
    }

    /// The regions that hold an instruction, innermost first.
    pub(crate) fn around(&self, instruction: usize) -> impl Iterator<Item = usize> {
        let innermost = self.innermost.get(instruction).map(|&region| region as usize);
        std::iter::successors(innermost, |&region| self.all[region].parent)
    }

    pub(crate) fn holds(&self, region: usize, instruction: usize) -> bool {
        self.around(instruction).next().is_some_and(|inner| self.is_within(inner, region))
    }

    /// A region is within itself.
    pub(crate) fn is_within(&self, inner: usize, outer: usize) -> bool {
        self.all[outer].family.contains(&inner)
    }

    pub(crate) fn instructions_of(&self, region: usize) -> Vec<usize> {
        (0..self.innermost.len()).filter(|&index| self.holds(region, index)).collect()
    }

    fn open(&mut self, kind: RegionKind, parent: Option<usize>, first: usize) -> usize {
        let (index, depth) = (self.all.len(), parent.map_or(0, |it| self.all[it].depth + 1));
        let (work, family) = (Vec::new(), index..index + 1);
        let region =
            Region { kind, parent, depth, first, instructions: 0, work, least: None, family };
        self.all.push(region);
        index
    }

    fn add_scope(&mut self, review: &Review, scopes: &Scopes, scope: usize, outer: Option<usize>) {
        let (Scope { kind, header, members, .. }, cfg) = (&scopes.all[scope], &review.flow().cfg);
        if members.is_empty() {
            return;
        }
        let is_plain = members.iter().all(|member| member.block().is_some());
        let mut own = None;
        if is_plain || *kind != RegionKind::Body {
            own = Some(self.open(kind.clone(), outer, cfg.blocks[*header].instructions.start));
        }
        let runs: Vec<_> = members.chunk_by(|a, b| a.block().and(b.block()).is_some()).collect();
        for (position, run) in runs.iter().enumerate() {
            let region = match (run[0], own) {
                (Member::Scope(inner), _) => {
                    self.add_scope(review, scopes, inner, own);
                    continue;
                }
                (Member::Block(_), Some(own)) if is_plain => own,
                (Member::Block(first), _) => {
                    let kind = match position {
                        0 => RegionKind::Prologue,
                        _ if position + 1 == runs.len() => RegionKind::Epilogue,
                        _ => RegionKind::Between,
                    };
                    self.open(kind, own, cfg.blocks[first].instructions.start)
                }
            };
            let blocks: Vec<_> = run.iter().filter_map(|member| member.block()).collect();
            for &block in &blocks {
                let Range { start, end } = cfg.blocks[block].instructions;
                let end = end.min(self.innermost.len());
                self.innermost[start..end].fill(region as u32);
            }
            if !matches!(self.all[region].kind, RegionKind::Loop(_) | RegionKind::Role(_)) {
                self.all[region].least = least_cycles(review, &blocks);
            }
        }
        if let Some(own) = own {
            self.all[own].family.end = self.all.len();
        }
    }

    /// Gives each region its size and its main work.
    fn sum_up(&mut self, review: &Review) {
        let function = review.function();
        let mut tallies = vec![FxHashMap::<&str, Tally>::default(); self.all.len()];
        for (index, &region) in self.innermost.iter().enumerate() {
            let instruction = &function.instructions[index];
            let cycles = review.cycles(index).map_or(1.0, |cycles| cycles.bound().1);
            let class = instruction.opcode.class;
            let finds_addresses =
                matches!(class, Class::Integer | Class::ConstantLoad | Class::SpecialRegister);
            let cycles = if finds_addresses { cycles * SHARE_OF_INTEGERS } else { cycles };
            let tally = Tally { class, count: 1, cycles };
            if !only_steers(instruction) {
                tallies[region as usize].entry(function.base(instruction)).or_default().add(tally);
            }
            self.all[region as usize].instructions += 1;
        }
        for region in (0..self.all.len()).rev() {
            let own = std::mem::take(&mut tallies[region]);
            if let Some(parent) = self.all[region].parent {
                self.all[parent].instructions += self.all[region].instructions;
                for (name, tally) in &own {
                    tallies[parent].entry(name).or_default().add(*tally);
                }
            }
            self.all[region].work = main_work(own.into_iter().collect());
        }
    }
}

/// The instructions of one opcode.
#[derive(Clone, Copy, Default)]
struct Tally {
    class: Class,
    count: usize,
    cycles: f64,
}

impl Tally {
    fn add(&mut self, more: Tally) {
        *self = Tally { count: self.count + more.count, cycles: self.cycles + more.cycles, ..more };
    }
}

fn only_steers(instruction: &Instruction) -> bool {
    let class = instruction.opcode.class;
    class.is_control_flow() || matches!(class, Class::Move | Class::Nop | Class::Predicate)
}

/// The opcodes that take the most cycles. A product of matrices and a transfer to or from global
/// memory come first, since they start far more work than their own cycles show.
fn main_work(mut tallies: Vec<(&str, Tally)>) -> Vec<(String, Class, usize)> {
    tallies.sort_by(|a, b| b.1.cycles.total_cmp(&a.1.cycles).then(a.0.cmp(b.0)));
    let transfers = [Class::AsyncCopy, Class::GlobalStore, Class::GlobalLoad, Class::Texture];
    let mut chosen = Vec::new();
    for classes in [&[Class::Tensor][..], &transfers] {
        let first_of = |class: &Class| tallies.iter().position(|it| it.1.class == *class);
        if let Some(position) = classes.iter().find_map(first_of) {
            chosen.push(tallies.remove(position));
        }
    }
    let all = chosen.into_iter().chain(tallies).take(MAIN_OPCODES);
    all.map(|(name, tally)| (name.to_owned(), tally.class, tally.count)).collect()
}

/// The cycles of those blocks that lie on every path to the last one that can be reached.
fn least_cycles(review: &Review, blocks: &[usize]) -> Option<Cycles> {
    let flow = review.flow();
    let last = *blocks.iter().rfind(|&&block| {
        flow.cfg.entries.iter().any(|&entry| flow.dominators.dominates(entry, block))
    })?;
    let mut total = Cycles::default();
    for &block in blocks.iter().filter(|&&block| flow.dominators.dominates(block, last)) {
        for index in flow.cfg.blocks[block].instructions.clone() {
            let cycles = review.cycles(index)?;
            let is_guarded = review.function().instructions[index].guard.is_some();
            total += if is_guarded { cycles.without(Pipe::Tensor) } else { cycles };
        }
    }
    Some(total)
}
