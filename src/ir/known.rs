//! What is known about an integer: some of its bits, and an interval.

#[cfg(test)]
mod tests;
mod transfer;

use super::{Predicate, mask, signed};

/// A set of integers of 1 to 128 bits: those with certain bits that lie in one wrapping interval.
///
/// Bits and interval tighten each other, so both ends of the interval are members. Values go in
/// and out zero-extended. The bounds of the empty set mean nothing.
///
/// ```
/// use phisat::ir::{Known, Predicate};
///
/// let index = Known::range(8, 1, 20).meet(Known::aligned(8, 2));
/// assert_eq!((index.umin(), index.umax(), index.count()), (4, 16, 4));
/// assert_eq!(Known::compare(Predicate::Ne, index, Known::constant(8, 6)), Some(true));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    zeros: u128,
    ones: u128,
    first: u128,
    last: u128,
    bits: u32,
}

impl Known {
    /// Any value.
    #[inline]
    pub fn unknown(bits: u32) -> Known {
        Known { zeros: 0, ones: 0, first: 0, last: mask(bits), bits }
    }

    /// No value: a contradiction, or poison.
    #[inline]
    pub fn empty(bits: u32) -> Known {
        Known { zeros: mask(bits), ones: mask(bits), first: 0, last: 0, bits }
    }

    /// The low bits of `value`.
    #[inline]
    pub fn constant(bits: u32, value: u128) -> Known {
        let ones = value & mask(bits);
        Known { zeros: !ones & mask(bits), ones, first: ones, last: ones, bits }
    }

    /// From `start` up to but without `end`, wrapping. Equal ends give every value.
    pub fn range(bits: u32, start: u128, end: u128) -> Known {
        Known::between(bits, start, end.wrapping_sub(1))
    }

    /// The multiples of two to the power of `log2`.
    pub fn aligned(bits: u32, log2: u32) -> Known {
        Known::with_bits(bits, mask(log2), 0)
    }

    /// The values that have these bits clear and set.
    pub fn with_bits(bits: u32, zeros: u128, ones: u128) -> Known {
        Known::new(bits, zeros, ones, 0, u128::MAX)
    }

    fn between(bits: u32, first: u128, last: u128) -> Known {
        Known::new(bits, 0, 0, first, last)
    }

    /// Tightens bits and interval by each other. Arguments may have garbage above `bits`.
    fn new(bits: u32, zeros: u128, ones: u128, first: u128, last: u128) -> Known {
        let all = mask(bits);
        let [mut zeros, mut ones, mut first, mut last] = [zeros, ones, first, last].map(|word| word & all);
        if zeros | ones != 0 {
            let next = next_match(first, zeros, ones) & all;
            if zeros & ones != 0 || next.wrapping_sub(first) & all > last.wrapping_sub(first) & all {
                return Known::empty(bits);
            }
            (first, last) = (next, !next_match(!last & all, ones, zeros) & all);
        }
        if first > last && next_match(last + 1, zeros, ones) == first {
            (first, last) = (ones, !zeros & all);
        }
        if first <= last {
            let prefix = all & !mask(128 - (first ^ last).leading_zeros());
            (zeros, ones) = (zeros | !first & prefix, ones | first & prefix);
        }
        Known { zeros, ones, first, last, bits }
    }

    /// What is known of each of some operands, if something is of all.
    #[inline]
    pub(crate) fn all(operands: impl Iterator<Item = Option<Known>>) -> Option<smallvec::SmallVec<[Known; 3]>> {
        let mut all = smallvec::SmallVec::new();
        for operand in operands {
            all.push(operand?);
        }
        Some(all)
    }

    /// The width of the values.
    #[inline]
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The bits that are clear in every value.
    #[inline]
    pub fn zeros(self) -> u128 {
        self.zeros
    }

    /// The bits that are set in every value.
    #[inline]
    pub fn ones(self) -> u128 {
        self.ones
    }

    /// The least value, read as unsigned.
    #[inline]
    pub fn umin(self) -> u128 {
        if self.first <= self.last { self.first } else { self.ones }
    }

    /// The greatest value, read as unsigned.
    #[inline]
    pub fn umax(self) -> u128 {
        if self.first <= self.last { self.last } else { !self.zeros & mask(self.bits) }
    }

    /// The least value, read as signed.
    #[inline]
    pub fn smin(self) -> i128 {
        let (first, last) = (signed(self.first, self.bits), signed(self.last, self.bits));
        if first <= last { first } else { signed(self.ones | self.sign() & !self.zeros, self.bits) }
    }

    /// The greatest value, read as signed.
    #[inline]
    pub fn smax(self) -> i128 {
        !self.not().smin()
    }

    /// The only value.
    #[inline]
    pub fn as_constant(self) -> Option<u128> {
        (self.first == self.last && !self.is_empty()).then_some(self.first)
    }

    /// Whether there is no value.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.zeros & self.ones != 0
    }

    /// Whether every value is possible.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.first == 0 && self.last == mask(self.bits) && self.zeros | self.ones == 0
    }

    /// Whether the low bits of `value` are possible.
    #[inline]
    pub fn contains(self, value: u128) -> bool {
        value & self.zeros | !value & self.ones == 0 && self.offset(value) <= self.span()
    }

    /// The number of values, or `u128::MAX` if there are more.
    pub fn count(self) -> u128 {
        if self.is_empty() {
            return 0;
        }
        // Without their known bits, the values are consecutive numbers.
        let (mut known, mut first, mut last) = (self.zeros | self.ones, self.first, self.last);
        let free = self.bits - known.count_ones();
        while known != 0 {
            let start = known.trailing_zeros();
            let (below, run) = (mask(start), (known >> start).trailing_ones());
            [known, first, last] = [known, first, last].map(|word| word & below | word.unbounded_shr(run) & !below);
        }
        (last.wrapping_sub(first) & mask(free)).saturating_add(1)
    }

    /// What follows if both hold. Where the intervals overlap at both ends, one of them is kept.
    pub fn meet(self, other: Known) -> Known {
        debug_assert_eq!(self.bits, other.bits);
        if other.is_unknown() || self == other {
            return self;
        } else if self.is_unknown() {
            return other;
        }
        let within = |first, last| Known::new(self.bits, self.zeros | other.zeros, self.ones | other.ones, first, last);
        let overlap_from_start = |a: Known, b: Known| match b.span().checked_sub(b.offset(a.first)) {
            Some(rest) => within(a.first, a.first.wrapping_add(rest.min(a.span()))),
            None => Known::empty(self.bits),
        };
        let (one, two) = (overlap_from_start(self, other), overlap_from_start(other, self));
        if one.is_empty() || one == two {
            two
        } else if two.is_empty() {
            one
        } else {
            let (own, others) = (within(one.first, two.last), within(two.first, one.last));
            if own.count() <= others.count() { own } else { others }
        }
    }

    /// What follows if either holds.
    pub fn join(self, other: Known) -> Known {
        debug_assert_eq!(self.bits, other.bits);
        if other.is_empty() || self.is_unknown() || self == other {
            return self;
        } else if self.is_empty() || other.is_unknown() {
            return other;
        }
        let hull = |a: Known, b: Known| {
            let span = a.offset(b.first).saturating_add(b.span()).clamp(a.span(), mask(self.bits));
            (span, a.first)
        };
        let (span, first) = hull(self, other).min(hull(other, self));
        Known::new(self.bits, self.zeros & other.zeros, self.ones & other.ones, first, first.wrapping_add(span))
    }

    /// Leaves out one value, as far as that can be expressed.
    pub fn without(self, value: u128) -> Known {
        if self.contains(value) { self.meet(Known::range(self.bits, value.wrapping_add(1), value)) } else { self }
    }

    /// Every `x` for which `x predicate y` is true for some `y` of `rhs`.
    pub fn satisfying(predicate: Predicate, rhs: Known) -> Known {
        let (bits, sign) = (rhs.bits, rhs.sign());
        let (start, least, greatest) = match predicate.is_signed() {
            true => (sign, rhs.smin() as u128, rhs.smax() as u128),
            false => (0, rhs.umin(), rhs.umax()),
        };
        let strictly = |start: u128, end: u128| {
            if (start ^ end) & mask(bits) == 0 { Known::empty(bits) } else { Known::range(bits, start, end) }
        };
        match predicate {
            _ if rhs.is_empty() => rhs,
            Predicate::Eq => rhs,
            Predicate::Ne => {
                rhs.as_constant().map_or(Known::unknown(bits), |y| Known::range(bits, y.wrapping_add(1), y))
            }
            Predicate::Ult | Predicate::Slt => strictly(start, greatest),
            Predicate::Ule | Predicate::Sle => Known::between(bits, start, greatest),
            Predicate::Ugt | Predicate::Sgt => strictly(least.wrapping_add(1), start),
            Predicate::Uge | Predicate::Sge => Known::range(bits, least, start),
        }
    }

    /// The result of `a predicate b`, if it is the same for all values. `None` if a side is empty.
    pub fn compare(predicate: Predicate, a: Known, b: Known) -> Option<bool> {
        let always = |predicate| match predicate {
            Predicate::Eq => a.first == a.last && a == b,
            Predicate::Ne => a.meet(b).is_empty(),
            Predicate::Ult => a.umax() < b.umin(),
            Predicate::Ule => a.umax() <= b.umin(),
            Predicate::Ugt => a.umin() > b.umax(),
            Predicate::Uge => a.umin() >= b.umax(),
            Predicate::Slt => a.smax() < b.smin(),
            Predicate::Sle => a.smax() <= b.smin(),
            Predicate::Sgt => a.smin() > b.smax(),
            Predicate::Sge => a.smin() >= b.smax(),
        };
        if a.is_empty() || b.is_empty() {
            None
        } else if always(predicate) {
            Some(true)
        } else {
            always(predicate.inverse()).then_some(false)
        }
    }

    /// The complement of every value of a set that is not empty.
    fn not(self) -> Known {
        let all = mask(self.bits);
        Known { zeros: self.ones, ones: self.zeros, first: !self.last & all, last: !self.first & all, ..self }
    }

    fn sign(self) -> u128 {
        1 << (self.bits - 1)
    }

    /// How far a value lies after the start of the interval.
    fn offset(self, value: u128) -> u128 {
        value.wrapping_sub(self.first) & mask(self.bits)
    }

    fn span(self) -> u128 {
        self.offset(self.last)
    }
}

/// The least number from `value` on that has these bits clear and set, wrapping.
fn next_match(value: u128, zeros: u128, ones: u128) -> u128 {
    let wrong = value & zeros | !value & ones;
    if wrong == 0 {
        return value;
    }
    let (top, known) = (1 << wrong.ilog2(), zeros | ones);
    // A missing one is just set. A stray one must be carried into the unknown bits above it.
    let upper = if ones & top != 0 { value & !(top - 1) } else { (value | known | (top - 1)).wrapping_add(1) };
    upper & !known | ones
}
