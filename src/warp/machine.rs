//! What one instruction sees of a warp and of the world around it.

use super::{Arena, Lanes};
use crate::isa::semantics::{Domain, Machine, Pair};
use crate::isa::{Flag, Function, Instruction, Op, Register, Relation, Space, Special, Transfer};

/// All that a warp finds outside its registers. What is not overridden is unknown.
pub(crate) trait Environment<'a> {
    /// Where the warp's values are kept.
    fn arena(&self) -> &'a Arena;

    /// `name` is as the instruction spells it.
    fn special(&self, _special: Special, _name: &str) -> Lanes<'a> {
        Lanes::UNKNOWN
    }

    /// The 32 bits from a byte of a constant bank on.
    fn constant(&self, _bank: u8, _address: Lanes<'a>) -> Lanes<'a> {
        Lanes::UNKNOWN
    }

    /// The address of a PTX variable or parameter.
    fn variable(&self, _name: &str) -> Option<u64> {
        None
    }

    /// An operand that the linker fills in.
    fn hidden(&self, _text: &str) -> Lanes<'a> {
        Lanes::UNKNOWN
    }

    /// The 32 bits from each lane's address on. Only the lanes of the mask `running` matter.
    fn load(&self, _space: Space, _address: Pair<Lanes<'a>>, _running: u32) -> Lanes<'a> {
        Lanes::UNKNOWN
    }
}

/// A warp at one instruction.
pub(crate) struct Step<'a, E, R> {
    pub environment: &'a E,
    /// Gives a word of a register.
    pub registers: R,
    /// The lanes that run the instruction.
    pub running: u32,
}

impl<'a, E: Environment<'a>, R: Fn(Register, usize) -> Lanes<'a>> Step<'_, E, R> {
    fn predicate(&self, register: Register, negated: bool) -> Lanes<'a> {
        let value = if register.is_fixed() { Lanes::TRUE } else { self.register(register, 0) };
        if negated { !value } else { value }
    }

    /// Where an instruction takes effect: its guard, and the conditions that a branch or a
    /// background copy has as operands.
    pub(super) fn condition(
        &self,
        function: &Function,
        instruction: &Instruction,
        has_diverged: bool,
    ) -> Lanes<'a> {
        let mut holds = match instruction.guard {
            Some(guard) => self.predicate(guard.register, guard.negated),
            None => Lanes::TRUE,
        };
        let opcode = &instruction.opcode;
        if matches!(opcode.transfer, Transfer::None | Transfer::Mark) && opcode.op != Op::AsyncCopy
        {
            return holds;
        }
        if opcode.has(Flag::TestsDivergence) {
            return if has_diverged == opcode.has(Flag::IfDiverged) { holds } else { Lanes::ZERO };
        }
        for operand in function.operands(instruction) {
            match operand.register() {
                Some(register) if register.is_predicate() => {
                    holds = holds & self.predicate(register, operand.inverted);
                }
                _ if operand.special().is_some() => holds = holds & Lanes::UNKNOWN,
                _ => {}
            }
        }
        holds
    }
}

fn known_pair<'a>(value: Option<u64>) -> Pair<Lanes<'a>> {
    value.map_or(Pair::new(Lanes::UNKNOWN, Lanes::UNKNOWN), Pair::of)
}

impl<'a, E: Environment<'a>, R: Fn(Register, usize) -> Lanes<'a>> Machine for Step<'_, E, R> {
    type Word = Lanes<'a>;

    fn register(&self, register: Register, word: usize) -> Lanes<'a> {
        (self.registers)(register, word)
    }

    fn special(&self, special: Special, name: &str) -> Pair<Lanes<'a>> {
        let in_relation = |relation: Relation, own: usize| {
            (0..32)
                .filter(|other| relation.holds(*other, own))
                .fold(0, |mask, other| mask | 1 << other)
        };
        let arena = self.environment.arena();
        Pair::unsigned(match special {
            Special::Lane => arena.lanes(|lane| Some(lane as u32)),
            Special::LaneMask(relation) => arena.lanes(|lane| Some(in_relation(relation, lane))),
            _ if special.varies_with_time() => return known_pair(None),
            _ => self.environment.special(special, name),
        })
    }

    fn constant(&self, bank: u8, address: Lanes<'a>, word: usize) -> Lanes<'a> {
        self.environment.constant(bank, address + Lanes::of(4 * word as u32))
    }

    fn variable(&self, name: &str, _is_short: bool) -> Pair<Lanes<'a>> {
        known_pair(self.environment.variable(name))
    }

    fn hidden(&self, text: &str) -> Lanes<'a> {
        self.environment.hidden(text)
    }

    fn window(&self, _space: Space) -> Pair<Lanes<'a>> {
        known_pair(None)
    }

    fn load(&self, space: Space, address: Pair<Lanes<'a>>, byte: u32) -> Lanes<'a> {
        self.environment.load(space, address.plus(Pair::of(byte.into())), self.running)
    }

    fn ballot(&self, predicate: Lanes<'a>) -> Lanes<'a> {
        if self.running & !predicate.known() != 0 {
            return Lanes::UNKNOWN;
        }
        Lanes::of(self.running & predicate.holding(u32::MAX))
    }

    /// What a lane that does not run would hand over is undefined.
    fn gather(&self, value: Lanes<'a>, lane: Lanes<'a>) -> Lanes<'a> {
        Lanes::combine([lane], |[source]| {
            if self.running >> (source & 31) & 1 == 1 {
                value.get(source as usize & 31)
            } else {
                None
            }
        })
    }
}
