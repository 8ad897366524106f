//! A value's fingerprint: what it comes to on a few fixed pseudo-random inputs.

use std::hash::{Hash, Hasher};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

const LANES: usize = 8;

/// One 32-bit word in each of several runs. A predicate is a word of random bits, so that
/// boolean identities hold and different conditions differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Print([u32; LANES]);

impl Hash for Print {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for pair in self.0.chunks_exact(2) {
            state.write_u64(u64::from(pair[0]) << 32 | u64::from(pair[1]));
        }
    }
}

pub(super) fn scramble(mut word: u32) -> u32 {
    word = (word ^ word >> 16).wrapping_mul(0x7feb_352d);
    word = (word ^ word >> 15).wrapping_mul(0x846c_a68b);
    word ^ word >> 16
}

/// How two values are compared. Signedness is left out: the compiler changes it freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Test {
    /// Reads `lt`, `LTU`, `hs` and the like.
    pub fn named(name: &str) -> Option<Self> {
        let (&[first, second] | &[first, second, b'u' | b'U']) = name.as_bytes() else {
            return None;
        };
        Some(match &[first.to_ascii_lowercase(), second.to_ascii_lowercase()] {
            b"eq" => Test::Equal,
            b"ne" => Test::NotEqual,
            b"lt" | b"lo" => Test::Less,
            b"le" | b"ls" => Test::LessOrEqual,
            b"gt" | b"hi" => Test::Greater,
            b"ge" | b"hs" => Test::GreaterOrEqual,
            _ => return None,
        })
    }
}

impl Print {
    pub const ZERO: Print = Print::of(0);
    pub const TRUE: Print = Print::of(u32::MAX);

    pub const fn of(constant: u32) -> Self {
        Print([constant; LANES])
    }

    pub fn constant(self) -> Option<u32> {
        (self == Print::of(self.0[0])).then_some(self.0[0])
    }

    /// Whether the runs differ enough that an equal print is no accident.
    pub fn is_telling(self) -> bool {
        let is_plain = |lane: u32| matches!(lane, 0 | 1 | u32::MAX | 0x8000_0000);
        self.constant().is_none() && !self.0.into_iter().all(is_plain)
    }

    /// The same for all values that differ by a constant.
    pub fn shape(self) -> Print {
        self - Print::of(self.0[0])
    }

    /// The same for a predicate and its negation.
    pub fn either_way(self) -> Print {
        if self.0[0] & 1 == 0 { self } else { !self }
    }

    pub(super) fn map(self, each: impl Fn(u32) -> u32) -> Print {
        Print(self.0.map(each))
    }

    pub(super) fn zip(self, other: Print, each: impl Fn(u32, u32) -> u32) -> Print {
        Print(std::array::from_fn(|lane| each(self.0[lane], other.0[lane])))
    }

    pub(super) fn zip3(self, b: Print, c: Print, each: impl Fn(u32, u32, u32) -> u32) -> Print {
        Print(std::array::from_fn(|lane| each(self.0[lane], b.0[lane], c.0[lane])))
    }

    /// The result of an operation that is known only by name.
    pub fn hashed(self, name: &str) -> Print {
        let seed = name.bytes().fold(17u32, |seed, byte| seed.wrapping_mul(131) ^ u32::from(byte));
        let salt = |lane: usize| seed.wrapping_add((lane as u32).wrapping_mul(0x9e37_79b9));
        Print(std::array::from_fn(|lane| scramble(scramble(self.0[lane] ^ salt(lane)) ^ seed)))
    }

    /// Joins two operands of such an operation, in order.
    pub fn mix(self, other: Print) -> Print {
        self.zip(other, |a, b| scramble(a).wrapping_add(b.wrapping_mul(0x2c1b_3c6d)))
    }

    /// The same for predicates, bit by bit.
    pub fn blend(self, yes: Print, no: Print) -> Print {
        self & yes | !self & no
    }

    /// `yes` in the runs where this predicate holds, else `no`.
    pub fn select(self, yes: Print, no: Print) -> Print {
        // The parity of 31 bits flips with negation and is unbiased even after many ANDs.
        self.zip3(yes, no, |test, yes, no| if (test >> 1).count_ones() & 1 == 1 { yes } else { no })
    }

    pub(super) fn shl(self, bits: u32) -> Print {
        self.map(|word| word.unbounded_shl(bits))
    }

    pub(super) fn shr(self, bits: u32) -> Print {
        self.map(|word| word.unbounded_shr(bits))
    }

    /// All ones where negative.
    pub(super) fn sign(self) -> Print {
        self.map(|word| (word as i32 >> 31) as u32)
    }

    /// The low `bits` bits, extended to a word.
    pub fn extend(self, bits: u32, signed: bool) -> Print {
        match 32u32.saturating_sub(bits) {
            32 => Print::ZERO,
            spare if signed => self.map(|word| ((word << spare) as i32 >> spare) as u32),
            spare => self.map(|word| word << spare >> spare),
        }
    }

    /// The low half of `self` below the low half of `high`.
    pub(super) fn pack(self, high: Print) -> Print {
        self.extend(16, false) | high.shl(16)
    }

    pub(super) fn compare(self, test: Test, other: Print) -> Print {
        let difference = self - other;
        let is_decided = self.constant().is_some() && other.constant().is_some();
        // `a < b` depends on `a - b` alone, and is the opposite of `b - a - 1 < 0`.
        let negative = |value: Print| {
            if is_decided {
                value.sign()
            } else {
                (value ^ value.sign()).hashed("less") ^ value.sign()
            }
        };
        let equal = || match is_decided {
            true => Print::of(if self == other { u32::MAX } else { 0 }),
            false => difference.magnitude().hashed("equal"),
        };
        match test {
            Test::Equal => equal(),
            Test::NotEqual => !equal(),
            Test::Less => negative(difference),
            Test::GreaterOrEqual => !negative(difference),
            Test::Greater => negative(-difference),
            Test::LessOrEqual => !negative(-difference),
        }
    }

    pub(super) fn magnitude(self) -> Print {
        self.map(|word| (word as i32).unsigned_abs())
    }

    /// A predicate for `self < other` where ties do not matter, so that swapping negates it.
    pub(super) fn precedes(self, other: Print) -> Print {
        (self - other).magnitude().hashed("order") ^ (self - other).sign()
    }

    /// The smaller of two where `smaller` holds, else the larger.
    pub(super) fn extreme(self, other: Print, smaller: Print) -> Print {
        // Picking one of the two would make the stages of a sorting network equal by chance.
        let operands = self.map(scramble) + other.map(scramble);
        let within = (self | other).map(|word| u32::MAX.unbounded_shr(word.leading_zeros()));
        smaller.select(operands.hashed("min"), operands.hashed("max")) & within
    }

    /// Compares high words, given the result for the low ones.
    pub(super) fn compare_high(self, test: Test, other: Print, low: Print) -> Print {
        let unequal = match test {
            Test::Equal => Print::ZERO,
            Test::NotEqual => Print::TRUE,
            Test::Less | Test::LessOrEqual => self.precedes(other),
            Test::Greater | Test::GreaterOrEqual => !self.precedes(other),
        };
        self.compare(Test::Equal, other).blend(low, unequal)
    }

    /// The boolean function with this truth table, as `LOP3` has it.
    pub(super) fn lookup(self, b: Print, c: Print, table: u32) -> Print {
        let pick = |value: Print, set: u32| if set != 0 { value } else { !value };
        let rows = (0..8).filter(|row| table >> row & 1 == 1);
        rows.fold(Print::ZERO, |sum, row| {
            sum | pick(self, row & 4) & pick(b, row & 2) & pick(c, row & 1)
        })
    }

    /// Picks four of the eight bytes of `self` and `high`, as `PRMT` does.
    pub(super) fn permute(self, high: Print, selector: Print) -> Print {
        self.zip3(high, selector, |low, high, selector| {
            let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
            u32::from_le_bytes(std::array::from_fn(|place| {
                let code = selector >> (4 * place);
                let byte = bytes[code as usize & 7];
                if code & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
            }))
        })
    }

    /// `length` ones, starting at bit `self`.
    pub(super) fn mask(self, length: Print) -> Print {
        let ones = length.as_shift(32).map(|length| 1u32.unbounded_shl(length).wrapping_sub(1));
        ones.zip(self.as_shift(32), u32::unbounded_shl)
    }

    /// A random shift would clear nearly every word, so a variable one wraps.
    pub(super) fn as_shift(self, width: u32) -> Print {
        if self.constant().is_some() { self } else { self & Print::of(width - 1) }
    }
}

macro_rules! lane_by_lane {
    ($($name:ident $method:ident $each:expr;)*) => {$(
        impl $name for Print {
            type Output = Print;

            fn $method(self, other: Print) -> Print {
                self.zip(other, $each)
            }
        }
    )*};
}

lane_by_lane! {
    Add add u32::wrapping_add;
    Sub sub u32::wrapping_sub;
    Mul mul u32::wrapping_mul;
    BitAnd bitand u32::bitand;
    BitOr bitor u32::bitor;
    BitXor bitxor u32::bitxor;
}

impl Not for Print {
    type Output = Print;

    fn not(self) -> Print {
        self.map(u32::not)
    }
}

impl Neg for Print {
    type Output = Print;

    fn neg(self) -> Print {
        self.map(u32::wrapping_neg)
    }
}
