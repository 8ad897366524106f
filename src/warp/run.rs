//! Steps a warp through a function to its end. Tests hold the semantics and sweeps against it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Environment, Lanes, Step};
use crate::isa::semantics::{Domain, MemoryAccess, execute};
use crate::isa::{Function, Register, Transfer, accesses, ordering};

pub(crate) trait Recorder<'a>: Environment<'a> {
    /// What a register holds before anything is written to it.
    fn unwritten(&self) -> Lanes<'a> {
        Lanes::UNKNOWN
    }

    /// Instruction `index` touches memory in the lanes of the mask `running`.
    fn access(&mut self, index: usize, access: &MemoryAccess<Lanes<'a>>, running: u32);
}

/// Why a warp cannot go on. Each has the index of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    UnknownCondition(usize),
    /// It leads out of the function, or through a table or a stack of marks.
    UnknownTarget(usize),
    OutOfSteps(usize),
}

/// Lanes that are at the same place.
#[derive(Clone, Debug)]
struct Path {
    next: usize,
    lanes: u32,
    /// Where their subroutines return to, innermost last.
    returns: SmallVec<[usize; 2]>,
}

pub(crate) struct Warp<'a, E> {
    function: &'a Function,
    pub environment: E,
    registers: FxHashMap<(Register, u8), Lanes<'a>>,
    paths: Vec<Path>,
    /// The lanes that run the current instruction.
    running: u32,
}

impl<'a, E: Recorder<'a>> Warp<'a, E> {
    /// `lanes` is the mask of the lanes that have a thread.
    pub(crate) fn new(function: &'a Function, environment: E, lanes: u32) -> Self {
        let paths = vec![Path { next: 0, lanes, returns: SmallVec::new() }];
        Warp { function, environment, registers: FxHashMap::default(), paths, running: lanes }
    }

    /// Runs until every lane has ended.
    pub(crate) fn run(&mut self, most_steps: usize) -> Result<(), Stop> {
        let mut steps = 0;
        while let Some(path) = self.take_earliest_path() {
            if steps == most_steps {
                return Err(Stop::OutOfSteps(path.next));
            }
            self.step(path)?;
            steps += 1;
        }
        Ok(())
    }

    /// Lanes that went ahead wait for the others, and so meet them where their paths join.
    fn take_earliest_path(&mut self) -> Option<Path> {
        let place = |path: &Path| (*path.returns.first().unwrap_or(&(path.next + 1)), path.next);
        let earliest = (0..self.paths.len()).min_by_key(|index| place(&self.paths[*index]))?;
        Some(self.paths.swap_remove(earliest))
    }

    fn add_path(&mut self, path: Path) {
        if path.lanes == 0 || path.next >= self.function.instructions.len() {
            return;
        }
        let is_same = |other: &&mut Path| other.next == path.next && other.returns == path.returns;
        match self.paths.iter_mut().find(is_same) {
            Some(other) => other.lanes |= path.lanes,
            None => self.paths.push(path),
        }
    }

    fn step(&mut self, path: Path) -> Result<(), Stop> {
        let (index, instruction) = (path.next, &self.function.instructions[path.next]);
        let has_diverged = self.paths.iter().any(|other| other.lanes != path.lanes);
        let condition = self.here().condition(self.function, instruction, has_diverged);
        self.running = path.lanes & condition.holding(u32::MAX);
        let undecided = path.lanes & !condition.known();
        if matches!(instruction.opcode.transfer, Transfer::None | Transfer::Mark) {
            self.execute(index, undecided);
            self.add_path(Path { next: index + 1, ..path });
            return Ok(());
        }
        if undecided != 0 {
            return Err(Stop::UnknownCondition(index));
        }
        self.add_path(Path { next: index + 1, lanes: path.lanes & !self.running, ..path.clone() });
        if self.running == 0 {
            return Ok(());
        }
        let mut taken = Path { lanes: self.running, ..path };
        let target = self.function.local_targets(instruction).next();
        taken.next = match (instruction.opcode.transfer, target) {
            (Transfer::Exit, _) => return Ok(()),
            (Transfer::Return, _) => match taken.returns.pop() {
                Some(caller) => caller,
                None => return Ok(()),
            },
            (Transfer::Branch, Some(target)) => target,
            (Transfer::Call, Some(target)) => {
                taken.returns.push(index + 1);
                target
            }
            _ => return Err(Stop::UnknownTarget(index)),
        };
        self.add_path(taken);
        Ok(())
    }

    fn here(&self) -> Step<'_, E, impl Fn(Register, usize) -> Lanes<'a>> {
        let registers = |register, word| match self.registers.get(&(register, word as u8)) {
            Some(written) => *written,
            None => self.environment.unwritten(),
        };
        Step { environment: &self.environment, registers, running: self.running }
    }

    /// In the lanes of `undecided` it may or may not run, so what it writes is unknown there.
    fn execute(&mut self, index: usize, undecided: u32) {
        let (function, running) = (self.function, self.running);
        let instruction = &function.instructions[index];
        if running | undecided == 0 {
            return;
        }
        let outcome = execute(function, instruction, &self.here());
        for access in &outcome.accesses {
            self.environment.access(index, access, running);
        }
        // A vote or shuffle depends on which other lanes run.
        let depends_on_undecided = undecided != 0 && ordering::reads_other_lanes(instruction);
        let results =
            if outcome.is_exact && !depends_on_undecided { &outcome.results[..] } else { &[] };
        for written in accesses(function, instruction).iter().filter(|access| access.is_write) {
            for register in written.registers() {
                for word in 0..self.words(register) {
                    let result =
                        results.iter().find(|it| (it.register, it.word) == (register, word));
                    let lanes = self.registers.entry((register, word)).or_insert(Lanes::UNKNOWN);
                    // A uniform register belongs to the whole warp.
                    match result {
                        Some(result) if register.is_uniform() && running != 0 => {
                            let value = result.value.get(running.trailing_zeros() as usize);
                            *lanes = value.map_or(Lanes::UNKNOWN, Lanes::of);
                        }
                        Some(result) => {
                            lanes.update(running, result.value, self.environment.arena())
                        }
                        None if register.is_uniform() => *lanes = Lanes::UNKNOWN,
                        None => *lanes = lanes.only(!running),
                    }
                    *lanes = lanes.only(!undecided);
                }
            }
        }
    }

    fn words(&self, register: Register) -> u8 {
        let declared = self.function.registers.get(register.index as usize);
        if declared.is_some_and(|declared| declared.bits > 32) { 2 } else { 1 }
    }
}
