//! Which bits of an opcode hold registers and integers, guessed by flipping each bit of one word.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::numbers::{Kind, Number, numbers_in};
use super::schedule::{BUSY, CONTROL, PLAIN, SLOW, rescheduled};
use super::{Answer, Word};

/// Words share a layout if they agree in this many low bits, and in the bit that most opcodes set
/// for a uniform operand.
const OPCODE_BITS: u32 = 12;
const UNIFORM_BIT: u32 = 91;
pub(super) const OPCODES: usize = 2 << OPCODE_BITS;
/// The seed twice, which shows what depends on the address, and then each flip.
pub(super) const FLIPS: usize = 2 + (CONTROL - OPCODE_BITS) as usize;
pub(super) const WITNESSES: usize = 4;

/// A narrower integer is a mask, a table or a choice. Each of its values makes its own form.
const NARROWEST_INTEGER: usize = 12;
const NARROWEST_REGISTER: usize = 3;
/// Higher bits of an integer stay in the form.
const INTEGER_BITS: u32 = 32;
/// Higher bits of a distance stay in the form, so that no witness branches below address 0.
const DISTANCE_BITS: u32 = 24;
/// The ordinary integer that stands for all others in a form.
const ORDINARY_INTEGER: u64 = 5;
/// Before Blackwell a uniform register has six bits, so `UR63` is never taken for ordinary.
const UNIFORM_ZERO: u64 = 63;

pub(super) fn opcode_of(word: Word) -> usize {
    let is_uniform = word >> UNIFORM_BIT & 1;
    (word % (1 << OPCODE_BITS) + (is_uniform << OPCODE_BITS)) as usize
}

/// Neighbouring bits of a word that are neighbours in a number too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Run {
    first_bit: u32,
    length: u32,
    /// The place of the first bit in the number.
    place: u32,
}

/// The bits of one operand that vary within a form. An integer's sign is not among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Field {
    pub kind: Kind,
    runs: Vec<Run>,
    /// Its bits in the word, and in the number.
    mask: Word,
    places: u64,
    /// The bits that are set for a 0 in the number, as in the second predicate of a load.
    inverted: Word,
    /// The bits that stand for any ordinary value in a form.
    ordinary: Word,
}

impl Field {
    /// `bits` has a bit of the word for each place in the number.
    fn new(kind: Kind, bits: &BTreeMap<u32, u32>, inverted: Word) -> Self {
        let mut field =
            Field { kind, runs: Vec::new(), mask: 0, places: 0, inverted: 0, ordinary: 0 };
        for (&place, &bit) in bits {
            match field.runs.last_mut() {
                Some(run)
                    if (run.first_bit + run.length, run.place + run.length) == (bit, place) =>
                {
                    run.length += 1
                }
                _ => field.runs.push(Run { first_bit: bit, length: 1, place }),
            }
            field.mask |= 1 << bit;
            field.places |= 1 << place;
        }
        field.inverted = inverted & field.mask;
        let ordinary = if kind == Kind::Integer { ORDINARY_INTEGER } else { 0 };
        field.ordinary = field.written(0, ordinary << field.places.trailing_zeros());
        field
    }

    #[inline]
    pub(super) fn read(&self, word: Word) -> u64 {
        let (word, mut value) = (word ^ self.inverted, 0);
        for run in &self.runs {
            value |= ((word >> run.first_bit) as u64 & ((1 << run.length) - 1)) << run.place;
        }
        value
    }

    fn written(&self, word: Word, value: u64) -> Word {
        let mut word = word & !self.mask;
        for run in &self.runs {
            word |= Word::from(value >> run.place & ((1 << run.length) - 1)) << run.first_bit;
        }
        word ^ self.inverted
    }

    /// Whether the operand has none of the values that nvdisasm might print in a way of their
    /// own: `RZ`, `PT`, an offset of 0, the factors of `IMAD.IADD` and `IMAD.SHL`, or a full mask.
    #[inline]
    pub(super) fn is_ordinary(&self, word: Word) -> bool {
        match self.kind {
            Kind::Integer => {
                let value = self.read(word);
                let negated = value.wrapping_neg() & self.places;
                let is_round = |number: u64| number & number.wrapping_sub(1) == 0;
                !(is_round(value) || is_round(negated) || is_round(value + 1))
            }
            Kind::UniformRegister if self.read(word) == UNIFORM_ZERO => false,
            _ => (word ^ self.inverted) & self.mask != self.mask,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Layout {
    pub fields: Vec<Field>,
    /// It names an address.
    pub is_relative: bool,
}

impl Layout {
    /// The words that `from_flips` needs printed.
    pub(super) fn flips(seed: Word) -> impl Iterator<Item = Word> {
        [seed, seed].into_iter().chain((OPCODE_BITS..CONTROL).map(move |bit| seed ^ 1 << bit))
    }

    pub(super) fn from_flips(word: Word, answers: &[Option<Answer>]) -> Self {
        let [Some(seed), Some(moved), flips @ ..] = answers else { return Layout::default() };
        let is_relative = seed.text != moved.text;
        let before = operands(seed, is_relative);

        // A register is known by its lowest bit, since an omitted `PT` has no place in the text.
        // An integer is known by its place in the text, since its bits may lie apart.
        let mut found: BTreeMap<(Kind, u32), BTreeMap<u32, u32>> = BTreeMap::new();
        let mut inverted = 0;
        for (flip, bit) in flips.iter().zip(OPCODE_BITS..) {
            let Some(flip) = flip else { continue };
            if bit == UNIFORM_BIT {
                continue;
            }
            let Some(change) = one_change(&before, &operands(flip, is_relative)) else { continue };
            if change.rises == (word >> bit & 1 == 1) {
                inverted |= 1 << bit;
            }
            let operand = match change.kind {
                Kind::Integer => change.index as u32,
                _ => bit.wrapping_sub(change.place),
            };
            if change.place < if is_relative { DISTANCE_BITS } else { INTEGER_BITS } {
                found.entry((change.kind, operand)).or_default().entry(change.place).or_insert(bit);
            }
        }

        let mut fields = Vec::new();
        for ((kind, _), mut bits) in found {
            if kind == Kind::Integer && bits.len() >= NARROWEST_INTEGER {
                bits.pop_last();
                fields.push(Field::new(kind, &bits, inverted));
            } else if kind != Kind::Integer && bits.len() >= NARROWEST_REGISTER {
                fields.push(Field::new(kind, &bits, inverted));
            }
        }
        // The value that stands for the ordinary ones must be one of them.
        fields.retain(|field| field.is_ordinary(field.ordinary));
        Layout { fields, is_relative }
    }

    /// The word that stands for all that differ from this one only in ordinary operands and in
    /// their schedule.
    #[inline]
    pub(super) fn form_of(&self, word: Word) -> Word {
        let mut form = rescheduled(word, PLAIN);
        for field in &self.fields {
            if field.is_ordinary(word) {
                form = form & !field.mask | field.ordinary;
            }
        }
        form
    }

    /// Words of the same form that a template has to print correctly: one from real code, one
    /// whose registers are all the same, one whose operands all differ, and the opposite of that
    /// in every bit. `None` if there are too few values to tell the operands apart.
    pub(super) fn witnesses(&self, real: Word) -> Option<[Word; WITNESSES]> {
        const MOST_DRAWS: u64 = 1000;
        let form = self.form_of(real);
        let (mut drawn, mut varied, mut taken) = (form, 0, Vec::new());
        let mut draws = 0..MOST_DRAWS;
        for field in self.fields.iter().filter(|field| field.is_ordinary(form)) {
            loop {
                let value = xxh3_64_with_seed(&form.to_le_bytes(), draws.next()?) & field.places;
                drawn = field.written(drawn, value);
                let is_ordinary = field.is_ordinary(drawn) && field.is_ordinary(drawn ^ field.mask);
                if is_ordinary && !taken.contains(&value) {
                    taken.push(value);
                    break;
                }
            }
            varied |= field.mask;
        }
        Some([real, form, rescheduled(drawn, BUSY), rescheduled(drawn ^ varied, SLOW)])
    }
}

type Operand = (Kind, Option<i64>);

/// The numbers of an instruction. A branch's target, which comes last, becomes a distance.
fn operands(answer: &Answer, is_relative: bool) -> Vec<Operand> {
    let numbers = numbers_in(&answer.text).into_iter();
    let mut operands: Vec<_> = numbers.map(|Number { kind, value, .. }| (kind, value)).collect();
    if is_relative && let Some((Kind::Integer, Some(target))) = operands.last_mut() {
        *target = target.wrapping_sub(answer.address);
    }
    operands
}

/// One bit of one operand.
struct Change {
    index: usize,
    kind: Kind,
    place: u32,
    rises: bool,
}

/// The one bit in which two lists differ. An operand that one of them omits is 0, `RZ` or `PT`.
fn one_change(a: &[Operand], b: &[Operand]) -> Option<Change> {
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let index = longer.iter().zip(shorter).take_while(|(a, b)| a == b).count();
    let (kind, value) = *longer.get(index)?;
    let rest = &longer[index + 1..];
    let other = if rest == &shorter[index..] {
        if kind == Kind::Integer { Some(0) } else { None }
    } else if rest == shorter.get(index + 1..)? && shorter[index].0 == kind {
        shorter[index].1
    } else {
        return None;
    };
    let difference = match (value, other) {
        (Some(a), Some(b)) => a.abs_diff(b),
        // The highest number has every bit set, however many there are.
        (Some(number), None) | (None, Some(number)) => 1 << number.trailing_ones().min(63),
        (None, None) => return None,
    };
    if difference.is_power_of_two() {
        let (from, to) = if a.len() >= b.len() { (value, other) } else { (other, value) };
        let rises = from.unwrap_or(i64::MAX) < to.unwrap_or(i64::MAX);
        Some(Change { index, kind, place: difference.trailing_zeros(), rises })
    } else {
        None
    }
}
