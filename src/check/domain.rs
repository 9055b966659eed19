//! The operations that the semantics are written in.

use crate::ir::Predicate;

/// An operation on two bit vectors of one width, as SMT-LIB defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `bvadd`.
    Add,
    /// `bvsub`.
    Sub,
    /// `bvmul`.
    Mul,
    /// `bvudiv`.
    UDiv,
    /// `bvsdiv`.
    SDiv,
    /// `bvurem`.
    URem,
    /// `bvsrem`.
    SRem,
    /// `bvshl`.
    Shl,
    /// `bvlshr`.
    LShr,
    /// `bvashr`.
    AShr,
    /// `bvand`.
    And,
    /// `bvor`.
    Or,
    /// `bvxor`.
    Xor,
    /// `=`.
    Eq,
    /// `bvult`.
    Ult,
    /// `bvslt`.
    Slt,
    /// Whether the unsigned product does not fit.
    UMulWraps,
    /// Whether the signed product does not fit.
    SMulWraps,
}

impl Binary {
    /// Whether the result is one bit, whatever the operands' width.
    pub fn is_test(self) -> bool {
        self as u8 >= Binary::Eq as u8
    }
}

/// An IEEE 754 operation on the bits of a `float` or `double`. It rounds to nearest, and its NaN is the positive
/// quiet one without payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The product.
    Mul,
    /// The quotient.
    Div,
    /// C's `fmod`.
    Rem,
    /// Whether the first is less; false for a NaN.
    Less,
    /// Whether the two are equal; false for a NaN.
    Equal,
    /// To the other format.
    Convert,
    /// From an integer, signed if true.
    FromInt(bool),
    /// Towards zero to an integer, signed if true; 0 where that does not fit.
    ToInt(bool),
    /// Whether `ToInt` to this width fits.
    Fits(bool, u32),
}

/// Bit vectors of 1 to 128 bits: numbers for the interpreter, formulas for the solver. One bit is a truth value.
pub trait Domain {
    /// A bit vector.
    type Term: Copy + PartialEq;

    /// The low `width` bits of `value`.
    fn constant(&mut self, value: u128, width: u32) -> Self::Term;
    /// The number of bits.
    fn width(&self, term: Self::Term) -> u32;
    /// The value of a term that is a constant.
    fn known(&self, term: Self::Term) -> Option<u128>;
    /// Applies an operation.
    fn binary(&mut self, op: Binary, a: Self::Term, b: Self::Term) -> Self::Term;
    /// `then` where `condition` holds, and `otherwise` elsewhere.
    fn ite(&mut self, condition: Self::Term, then: Self::Term, otherwise: Self::Term) -> Self::Term;
    /// The `width` bits from bit `low` up.
    fn extract(&mut self, term: Self::Term, low: u32, width: u32) -> Self::Term;
    /// The bits of `high` above those of `low`.
    fn concat(&mut self, high: Self::Term, low: Self::Term) -> Self::Term;
    /// Widens with copies of the sign bit.
    fn sign_extend(&mut self, term: Self::Term, width: u32) -> Self::Term;
    /// Applies a floating-point operation with a result of `width` bits. One that takes one operand ignores `b`.
    fn float(&mut self, op: FloatOp, width: u32, a: Self::Term, b: Self::Term) -> Self::Term;

    /// A truth value.
    fn truth(&mut self, value: bool) -> Self::Term {
        self.constant(value.into(), 1)
    }

    /// A constant as wide as `term`.
    fn like(&mut self, term: Self::Term, value: u128) -> Self::Term {
        self.constant(value, self.width(term))
    }

    /// Truncates, or extends with zeros or the sign.
    fn resize(&mut self, term: Self::Term, width: u32, signed: bool) -> Self::Term {
        let from = self.width(term);
        if width <= from {
            self.extract(term, 0, width)
        } else if signed {
            self.sign_extend(term, width)
        } else {
            let zeros = self.constant(0, width - from);
            self.concat(zeros, term)
        }
    }

    /// Flips every bit.
    fn not(&mut self, a: Self::Term) -> Self::Term {
        let ones = self.like(a, u128::MAX);
        self.binary(Binary::Xor, a, ones)
    }

    /// Bitwise and.
    fn and(&mut self, a: Self::Term, b: Self::Term) -> Self::Term {
        self.binary(Binary::And, a, b)
    }

    /// Bitwise or.
    fn or(&mut self, a: Self::Term, b: Self::Term) -> Self::Term {
        self.binary(Binary::Or, a, b)
    }

    /// `a` and not `b`.
    fn unless(&mut self, a: Self::Term, b: Self::Term) -> Self::Term {
        let not_b = self.not(b);
        self.and(a, not_b)
    }

    /// Whether any of these truth values holds.
    fn any(&mut self, terms: &[Self::Term]) -> Self::Term {
        let none = self.truth(false);
        terms.iter().fold(none, |sum, &term| self.or(sum, term))
    }

    /// Whether all of these truth values hold.
    fn all(&mut self, terms: &[Self::Term]) -> Self::Term {
        let every = self.truth(true);
        terms.iter().fold(every, |product, &term| self.and(product, term))
    }

    /// Whether two terms are equal.
    fn eq(&mut self, a: Self::Term, b: Self::Term) -> Self::Term {
        self.binary(Binary::Eq, a, b)
    }

    /// Whether two terms differ.
    fn ne(&mut self, a: Self::Term, b: Self::Term) -> Self::Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    /// Whether a term equals a constant.
    fn is(&mut self, a: Self::Term, value: u128) -> Self::Term {
        let value = self.like(a, value);
        self.eq(a, value)
    }

    /// Whether a term differs from a constant.
    fn is_not(&mut self, a: Self::Term, value: u128) -> Self::Term {
        let equal = self.is(a, value);
        self.not(equal)
    }

    /// The highest bit.
    fn sign(&mut self, a: Self::Term) -> Self::Term {
        self.extract(a, self.width(a) - 1, 1)
    }

    /// What `icmp` answers.
    fn compare(&mut self, predicate: Predicate, a: Self::Term, b: Self::Term) -> Self::Term {
        use Predicate::*;
        let less = if predicate.is_signed() { Binary::Slt } else { Binary::Ult };
        let answer = match predicate {
            Eq | Ne => self.eq(a, b),
            Ult | Uge | Slt | Sge => self.binary(less, a, b),
            Ugt | Ule | Sgt | Sle => self.binary(less, b, a),
        };
        if matches!(predicate, Ne | Uge | Ule | Sge | Sle) { self.not(answer) } else { answer }
    }
}
