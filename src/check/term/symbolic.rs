//! Terms as a domain of the semantics.

use super::{Operator, Term, simplify};
use crate::check::{Binary, Concrete, Domain, FloatOp};

/// The [`Domain`] of [`Term`]s.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbolic;

impl Domain for Symbolic {
    type Term = Term;

    #[inline]
    fn constant(&mut self, value: u128, width: u32) -> Term {
        Term::new(value, width)
    }

    #[inline]
    fn width(&self, term: Term) -> u32 {
        term.width()
    }

    #[inline]
    fn known(&self, term: Term) -> Option<u128> {
        term.known()
    }

    #[inline]
    fn binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        a.apply(op, b)
    }

    #[inline]
    fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        condition.ite(then, otherwise)
    }

    #[inline]
    fn extract(&mut self, term: Term, low: u32, width: u32) -> Term {
        term.bits(low, width)
    }

    #[inline]
    fn concat(&mut self, high: Term, low: Term) -> Term {
        high.above(low)
    }

    fn sign_extend(&mut self, term: Term, width: u32) -> Term {
        match term.word() {
            Some(word) => Concrete.sign_extend(word, width).into(),
            None if width == term.width() => term,
            None => Term::intern(Operator::SignExtend, width, &[term]),
        }
    }

    fn float(&mut self, op: FloatOp, width: u32, a: Term, b: Term) -> Term {
        match (a.word(), b.word()) {
            (Some(a), Some(b)) => Concrete.float(op, width, a, b).into(),
            _ if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Equal) => {
                Term::intern(Operator::Float(op), width, &simplify::ordered(a, b))
            }
            _ => Term::intern(Operator::Float(op), width, &[a, b]),
        }
    }
}
