use crate::isa::{Class, Function, Instruction};

/// What an instruction does with the six scoreboards. Bit n stands for scoreboard n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scoreboards {
    /// Held until its operands are read or its result is written.
    pub sets: u8,
    pub awaits: u8,
    /// Those of `awaits` on which nothing is outstanding afterwards.
    pub drains: u8,
}

impl Scoreboards {
    pub fn of(function: &Function, instruction: &Instruction) -> Self {
        let control = instruction.control.unwrap_or_default();
        let bit = |board: Option<u8>| board.map_or(0, |board| 1 << (board & 7));
        let sets = bit(control.write_barrier) | bit(control.read_barrier);
        let mut boards = Scoreboards { sets, awaits: control.wait_mask, drains: control.wait_mask };
        if instruction.opcode.class == Class::Barrier && function.base(instruction) == "DEPBAR" {
            // `DEPBAR.LE SB0, 0x2, {4,3}` leaves two outstanding on 0, and none on 4 and 3.
            let text = function.str(instruction.span);
            let digits = |text: &str| {
                let boards = text.bytes().filter(|byte| (b'0'..=b'5').contains(byte));
                boards.fold(0u8, |mask, digit| mask | 1 << (digit - b'0'))
            };
            let listed = text.split_once('{').map_or(0, |(_, list)| digits(list));
            let counted =
                text.split_once("SB").and_then(|(_, rest)| rest.get(..1)).map_or(0, digits);
            let left = function.operands(instruction).get(1).and_then(|count| count.integer());
            boards.awaits |= listed | counted;
            boards.drains |= listed | if left == Some(0) { counted } else { 0 };
        }
        boards
    }
}
