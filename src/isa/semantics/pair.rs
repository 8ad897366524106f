//! 64-bit arithmetic on pairs of words.

use super::Domain;
use crate::isa::Relation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pair<D> {
    pub low: D,
    pub high: D,
}

pub(crate) fn whole(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl<D: Domain> Pair<D> {
    pub(crate) const ZERO: Self = Pair { low: D::ZERO, high: D::ZERO };

    pub(crate) fn new(low: D, high: D) -> Self {
        Pair { low, high }
    }

    pub(crate) fn of(constant: u64) -> Self {
        Pair::new(D::of(constant as u32), D::of((constant >> 32) as u32))
    }

    pub(crate) fn unsigned(low: D) -> Self {
        Pair::new(low, D::ZERO)
    }

    pub(crate) fn extend(low: D, signed: bool) -> Self {
        Pair::new(low, if signed { low.sign() } else { D::ZERO })
    }

    /// Applies `word` to the lower words, and to the upper ones.
    pub(crate) fn each(self, other: Self, word: impl Fn(D, D) -> D) -> Self {
        Pair::new(word(self.low, other.low), word(self.high, other.high))
    }

    /// Applies `each` to whole 64-bit values. It gives `None` where the result is not defined.
    pub(crate) fn zip(self, other: Self, each: impl Fn(u64, u64) -> Option<u64>) -> Self {
        let inputs = [self.low, self.high, other.low, other.high];
        let word = |shift: u32| {
            D::combine(inputs, |[a, b, c, d]| {
                Some((each(whole(a, b), whole(c, d))? >> shift) as u32)
            })
        };
        Pair::new(word(0), word(32))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Pair::new(self.low + other.low, self.high + other.high + self.low.carry(other.low))
    }

    pub(crate) fn inverted(self) -> Self {
        Pair::new(!self.low, !self.high)
    }

    pub(crate) fn negated(self) -> Self {
        self.inverted().plus(Pair::of(1))
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let crossed = self.low * other.high + self.high * other.low;
        Pair::new(self.low * other.low, self.low.times_high(other.low) + crossed)
    }

    /// The upper 64 bits of the product.
    pub(crate) fn times_high(self, other: Self, signed: bool) -> Self {
        let product = |a: D, b: D| Pair::new(a * b, a.times_high(b));
        let carried = Pair::unsigned(self.low.times_high(other.low));
        let first = product(self.high, other.low).plus(carried);
        let second = product(self.low, other.high).plus(Pair::unsigned(first.low));
        let carries = Pair::unsigned(first.high).plus(Pair::unsigned(second.high));
        let unsigned = product(self.high, other.high).plus(carries);
        if !signed {
            return unsigned;
        }
        // A negative factor was taken for 2^64 too much, which added the other factor on top.
        let if_negative = |test: Self, value: Self| {
            Pair::new(value.low & test.high.sign(), value.high & test.high.sign())
        };
        unsigned.plus(if_negative(self, other).plus(if_negative(other, self)).negated())
    }

    /// The lower word of a left shift does not depend on the upper, which may be unknown.
    pub(crate) fn shift_left(self, count: D) -> Self {
        let high = D::combine([self.low, self.high, count], |[low, high, count]| {
            Some((whole(low, high).unbounded_shl(count) >> 32) as u32)
        });
        Pair::new(self.low.zip(count, u32::unbounded_shl), high)
    }

    pub(crate) fn shift_right(self, count: D, signed: bool) -> Self {
        let shifted = |value: u64, count: u32| {
            if signed {
                (value as i64).unbounded_shr(count) as u64
            } else {
                value.unbounded_shr(count)
            }
        };
        let low = D::combine([self.low, self.high, count], |[low, high, count]| {
            Some(shifted(whole(low, high), count) as u32)
        });
        let high =
            self.high.zip(count, |high, count| (shifted(whole(0, high), count) >> 32) as u32);
        Pair::new(low, high)
    }

    pub(crate) fn compare(self, relation: Relation, signed: bool, other: Self) -> D {
        let low = self.low.compare(relation, false, other.low);
        self.high.compare_high(relation, signed, other.high, low)
    }

    /// `yes` where the predicate holds, else `no`.
    pub(crate) fn select(condition: D, yes: Self, no: Self) -> Self {
        yes.each(no, |yes, no| condition.select(yes, no))
    }

    /// The smaller of two where `wants_min` holds, else the larger.
    pub(crate) fn min_max(self, other: Self, signed: bool, wants_min: D) -> Self {
        Pair::select(self.compare(Relation::Less, signed, other) ^ wants_min, other, self)
    }
}
