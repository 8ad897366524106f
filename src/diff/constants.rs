//! The constant banks of two binaries: literals, jump tables, `__constant__` data and addresses.

use std::borrow::Cow;
use std::ops::Range;

use super::names::without_hashes;
use super::{NEW, Note, OLD};
use crate::binary::{ConstantBank, MachineCode};
use crate::isa::{Function, OperandKind, accesses};

/// One function's banks, with its name.
#[derive(Clone, Copy)]
pub struct Banks<'a> {
    pub code: &'a MachineCode,
    pub owner: &'a str,
}

/// Symbols by offset.
type Relocations<'a> = Vec<(u32, Cow<'a, str>)>;

impl Banks<'_> {
    fn numbered(&self, number: u8) -> impl Iterator<Item = &ConstantBank> {
        self.code.banks.iter().filter(move |bank| bank.number == number)
    }

    /// The bytes in a range, and the symbols whose addresses the loader writes there.
    fn content(&self, number: u8, range: &Range<usize>) -> Vec<(&[u8], Relocations<'_>)> {
        const ADDRESS: usize = 8;
        let overlaps = |at: u32| (at as usize) < range.end && at as usize + ADDRESS > range.start;
        let mut content = Vec::new();
        for bank in self.numbered(number) {
            let [start, end] = [range.start, range.end].map(|at| at.min(bank.bytes.len()));
            let symbols = bank.symbols.iter().filter(|(at, _)| overlaps(*at));
            let symbols = symbols.map(|(at, name)| {
                (*at, without_hashes(if **name == *self.owner { "" } else { name }))
            });
            content.push((&bank.bytes[start..end], symbols.collect()));
        }
        content
    }
}

const WHOLE: Range<usize> = 0..usize::MAX;

fn differ(banks: [Banks; 2], number: u8, range: Range<usize>) -> bool {
    banks[OLD].content(number, &range) != banks[NEW].content(number, &range)
}

/// Whether all banks are equal, so that it does not matter which constants the code reads.
pub fn are_equal(banks: [Banks; 2]) -> bool {
    let mut all = banks.iter().flat_map(|side| &side.code.banks);
    all.all(|bank| !differ(banks, bank.number, WHOLE))
}

/// The first constant that a function reads and that differs. An indexed read may take any.
pub fn differing_constant(function: &Function, banks: [Banks; 2]) -> Option<Note> {
    let mut indexed = [false; 256];
    for instruction in &function.instructions {
        for operand in function.operands(instruction) {
            let OperandKind::Constant { bank: bank @ 1.., address } = operand.kind else {
                continue;
            };
            let is_direct =
                [address.base, address.uniform].iter().flatten().all(|it| it.is_fixed());
            let offset = u32::try_from(address.offset).ok().filter(|_| is_direct);
            let range = match offset {
                Some(offset) => {
                    let widest = accesses(function, instruction).iter().map(|it| it.count).max();
                    let is_double = function.str(instruction.mnemonic).contains("64");
                    let words = widest.unwrap_or(1).max(1 + u16::from(is_double));
                    offset as usize..offset as usize + 4 * usize::from(words)
                }
                None if std::mem::replace(&mut indexed[usize::from(bank)], true) => continue,
                None => WHOLE,
            };
            if differ(banks, bank, range) {
                return Some(Note::ConstantData { bank, offset });
            }
        }
    }
    // Code that is not linked yet names its constants, so their offsets are unknown.
    let names_constant = function.text.contains("c[`");
    let mut numbers = banks.iter().flat_map(|side| &side.code.banks).map(|bank| bank.number);
    let bank = numbers.find(|number| names_constant && differ(banks, *number, WHOLE))?;
    Some(Note::ConstantData { bank, offset: None })
}
