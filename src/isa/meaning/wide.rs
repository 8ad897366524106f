//! 64-bit arithmetic on pairs of prints.

use super::Print;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wide {
    pub low: Print,
    pub high: Print,
}

impl Wide {
    pub fn new(low: Print, high: Print) -> Self {
        Wide { low, high }
    }

    pub fn of(constant: u64) -> Self {
        Wide::new(Print::of(constant as u32), Print::of((constant >> 32) as u32))
    }

    pub fn extend(low: Print, signed: bool) -> Self {
        Wide::new(low, if signed { low.sign() } else { Print::ZERO })
    }

    pub fn each(self, other: Wide, word: impl Fn(Print, Print) -> Print) -> Wide {
        Wide::new(word(self.low, other.low), word(self.high, other.high))
    }

    pub fn plus(self, other: Wide) -> Wide {
        let carry = self.low.zip(other.low, |a, b| a.overflowing_add(b).1.into());
        Wide::new(self.low + other.low, self.high + other.high + carry)
    }

    pub fn inverted(self) -> Wide {
        Wide::new(!self.low, !self.high)
    }

    pub fn negated(self) -> Wide {
        self.inverted().plus(Wide::of(1))
    }

    pub fn times(self, other: Wide) -> Wide {
        let carried = self.low.zip(other.low, |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32);
        Wide::new(self.low * other.low, carried + self.low * other.high + self.high * other.low)
    }

    /// The upper 64 bits of the unsigned product.
    pub fn times_high(self, other: Wide) -> Wide {
        let word = |print| Wide::extend(print, false);
        let product = |a, b| word(a).times(word(b));
        let first = product(self.high, other.low).plus(word(product(self.low, other.low).high));
        let second = product(self.low, other.high).plus(word(first.low));
        product(self.high, other.high).plus(word(first.high)).plus(word(second.high))
    }

    fn shifted(self, amount: Print, shift: impl Fn(u64, u32) -> u64) -> Wide {
        let whole =
            |low: u32, high: u32, amount| shift(u64::from(high) << 32 | u64::from(low), amount);
        Wide::new(
            self.low.zip3(self.high, amount, |low, high, amount| whole(low, high, amount) as u32),
            self.low.zip3(self.high, amount, |low, high, amount| {
                (whole(low, high, amount) >> 32) as u32
            }),
        )
    }

    pub fn shift_left(self, amount: Print) -> Wide {
        self.shifted(amount, u64::unbounded_shl)
    }

    pub fn shift_right(self, amount: Print, signed: bool) -> Wide {
        match signed {
            true => {
                self.shifted(amount, |value, amount| (value as i64).unbounded_shr(amount) as u64)
            }
            false => self.shifted(amount, u64::unbounded_shr),
        }
    }

    pub fn compare(self, test: super::print::Test, other: Wide) -> Print {
        self.high.compare_high(test, other.high, self.low.compare(test, other.low))
    }

    /// The smaller of two where `smaller` holds, else the larger.
    pub fn extreme(self, other: Wide, smaller: Print) -> Wide {
        let order = self.compare(super::print::Test::Less, other) ^ smaller;
        self.each(other, |own, other| order.select(other, own))
    }

    /// Joins both words as the operand of an operation that is known only by name.
    pub fn joined(self) -> Print {
        self.low + self.high * Print::of(0x2c1b_3c6d)
    }

    /// Both words of such an operation's result.
    pub fn hashed(operands: Print, name: &str) -> Wide {
        let low = operands.hashed(name);
        Wide::new(low, low.hashed(name))
    }
}
