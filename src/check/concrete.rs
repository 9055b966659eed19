//! The domain of plain numbers.

use super::domain::{Binary, Domain, FloatOp};
use crate::ir::{mask, signed};

/// The [`Domain`] in which every term is a constant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Concrete;

/// A number of a given width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    /// Its bits; those above the width are zero.
    pub value: u128,
    /// How many there are.
    pub width: u32,
}

impl Word {
    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(value: u128, width: u32) -> Word {
        Word { value: value & mask(width), width }
    }

    /// The number read as signed.
    #[inline]
    pub fn signed(self) -> i128 {
        signed(self.value, self.width)
    }

    /// The number read as a `float` or `double`.
    pub fn real(self) -> f64 {
        if self.width == 32 { f32::from_bits(self.value as u32).into() } else { f64::from_bits(self.value as u64) }
    }

    fn from_real(real: f64, width: u32) -> Word {
        let bits = match (width, real.is_nan()) {
            (32, true) => 0x7fc0_0000,
            (32, false) => (real as f32).to_bits().into(),
            (_, true) => 0x7ff8 << 48,
            (_, false) => real.to_bits().into(),
        };
        Word::new(bits, width)
    }
}

fn fits(real: f64, is_signed: bool, width: u32) -> bool {
    let end = f64::from_bits(u64::from(1023 + width - u32::from(is_signed)) << 52);
    (if is_signed { -end } else { 0.0 }..end).contains(&real.trunc())
}

impl Domain for Concrete {
    type Term = Word;

    #[inline]
    fn constant(&mut self, value: u128, width: u32) -> Word {
        Word::new(value, width)
    }

    #[inline]
    fn width(&self, term: Word) -> u32 {
        term.width
    }

    #[inline]
    fn known(&self, term: Word) -> Option<u128> {
        Some(term.value)
    }

    #[inline]
    fn binary(&mut self, op: Binary, a: Word, b: Word) -> Word {
        debug_assert_eq!(a.width, b.width, "{op:?}");
        let (x, y, width) = (a.value, b.value, a.width);
        let value = match op {
            Binary::Add => x.wrapping_add(y),
            Binary::Sub => x.wrapping_sub(y),
            Binary::Mul => x.wrapping_mul(y),
            Binary::UDiv => x.checked_div(y).unwrap_or(u128::MAX),
            Binary::SDiv if y == 0 => (if a.signed() < 0 { 1 } else { -1i128 }) as u128,
            Binary::SDiv => a.signed().wrapping_div(b.signed()) as u128,
            Binary::URem => x.checked_rem(y).unwrap_or(x),
            Binary::SRem if y == 0 => x,
            Binary::SRem => a.signed().wrapping_rem(b.signed()) as u128,
            Binary::Shl | Binary::LShr if y >= width.into() => 0,
            Binary::Shl => x << y,
            Binary::LShr => x >> y,
            Binary::AShr => (a.signed() >> y.min(127)) as u128,
            Binary::And => x & y,
            Binary::Or => x | y,
            Binary::Xor => x ^ y,
            Binary::Eq => (x == y).into(),
            Binary::Ult => (x < y).into(),
            Binary::Slt => (a.signed() < b.signed()).into(),
            Binary::UMulWraps => x.checked_mul(y).is_none_or(|product| product > mask(width)).into(),
            Binary::SMulWraps => {
                let product = a.signed().checked_mul(b.signed());
                product.is_none_or(|product| signed(product as u128, width) != product).into()
            }
        };
        Word::new(value, if op.is_test() { 1 } else { width })
    }

    #[inline]
    fn ite(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        if condition.value != 0 { then } else { otherwise }
    }

    #[inline]
    fn extract(&mut self, term: Word, low: u32, width: u32) -> Word {
        Word::new(term.value >> low, width)
    }

    #[inline]
    fn concat(&mut self, high: Word, low: Word) -> Word {
        Word { value: high.value << low.width | low.value, width: high.width + low.width }
    }

    #[inline]
    fn sign_extend(&mut self, term: Word, width: u32) -> Word {
        Word::new(term.signed() as u128, width)
    }

    fn float(&mut self, op: FloatOp, width: u32, a: Word, b: Word) -> Word {
        // A double has over twice a float's digits, so rounding float arithmetic twice does no harm.
        let (x, y) = (a.real(), b.real());
        let real = match op {
            FloatOp::Add => x + y,
            FloatOp::Sub => x - y,
            FloatOp::Mul => x * y,
            FloatOp::Div => x / y,
            FloatOp::Rem => x % y,
            FloatOp::Convert => x,
            FloatOp::FromInt(true) if width == 32 => (a.signed() as f32).into(),
            FloatOp::FromInt(false) if width == 32 => (a.value as f32).into(),
            FloatOp::FromInt(true) => a.signed() as f64,
            FloatOp::FromInt(false) => a.value as f64,
            FloatOp::Less => return self.truth(x < y),
            FloatOp::Equal => return self.truth(x == y),
            FloatOp::Fits(is_signed, to) => return self.truth(fits(x, is_signed, to)),
            FloatOp::ToInt(is_signed) if !fits(x, is_signed, width) => return Word::new(0, width),
            FloatOp::ToInt(true) => return Word::new(x as i128 as u128, width),
            FloatOp::ToInt(false) => return Word::new(x as u128, width),
        };
        Word::from_real(real, width)
    }
}
