//! The identities that are applied as terms are built. They keep formulas small, and make equal work on both sides
//! of a comparison the same term.

use super::{Operator, Term};
use crate::check::Binary;
use crate::ir::mask;

pub(super) fn possible_ones(operator: Operator, args: &[Term]) -> u128 {
    match operator {
        Operator::Constant(value) => value,
        Operator::Binary(Binary::And) => args[0].ones() & args[1].ones(),
        Operator::Binary(Binary::Or | Binary::Xor) => args[0].ones() | args[1].ones(),
        Operator::Ite => args[1].ones() | args[2].ones(),
        Operator::Extract(low) => args[0].ones() >> low,
        Operator::Concat => args[0].ones() << args[1].width() | args[1].ones(),
        _ => u128::MAX,
    }
}

/// The operands of a commutative operation in their one order: a constant last.
pub(super) fn ordered(a: Term, b: Term) -> [Term; 2] {
    let key = |term: Term| (term.known().is_some(), term.payload);
    if key(a) <= key(b) { [a, b] } else { [b, a] }
}

fn operands(term: Term, op: Binary) -> Option<(Term, Term)> {
    let node = term.node();
    (node.operator == Operator::Binary(op)).then(|| (node.args[0], node.args[1]))
}

/// The term as something and a constant that `op`, an addition or an exclusive or, applies to it.
fn split(term: Term, op: Binary) -> (Term, Term) {
    operands(term, op).filter(|(_, b)| b.known().is_some()).unwrap_or((term, Term::small(0, term.width())))
}

/// The term without the zeros that it was extended with.
fn unextended(term: Term) -> Option<Term> {
    let node = term.node();
    (node.operator == Operator::Concat && node.args[0].known() == Some(0)).then(|| node.args[1])
}

/// The operands of an `ite` between two constants.
fn constant_choice(term: Term) -> Option<[Term; 3]> {
    let node = term.node();
    let operands = <[Term; 3]>::try_from(&*node.args).ok().filter(|_| node.operator == Operator::Ite)?;
    operands[1].known().and(operands[2].known()).map(|_| operands)
}

fn opposite(a: Term, b: Term) -> bool {
    a.width() == 1 && (split(a, Binary::Xor) == (b, Term::TRUE) || split(b, Binary::Xor) == (a, Term::TRUE))
}

/// The `g` of `g & c` and `g & !c`, which is how the two arms of a branch meet again.
fn common_guard(a: Term, b: Term) -> Option<Term> {
    let ((a0, a1), (b0, b1)) = (operands(a, Binary::And)?, operands(b, Binary::And)?);
    let pairings = [(a0, a1, b0, b1), (a0, a1, b1, b0), (a1, a0, b0, b1), (a1, a0, b1, b0)];
    pairings.into_iter().find(|&(g, c, h, d)| g == h && opposite(c, d)).map(|(guard, ..)| guard)
}

/// At least one operand is no constant.
pub(super) fn binary(op: Binary, a: Term, b: Term) -> Term {
    use Binary::*;
    let commutes = matches!(op, Add | Mul | And | Or | Xor | Eq | UMulWraps | SMulWraps);
    let [a, b] = if commutes { ordered(a, b) } else { [a, b] };
    let (width, zero) = (a.width(), Term::small(0, a.width()));
    match (op, b.known()) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul | UDiv, Some(1)) => return a,
        (Mul | And, Some(0)) => return zero,
        (UMulWraps | SMulWraps | Ult, Some(0)) | (UMulWraps, Some(1)) => return Term::FALSE,
        (SMulWraps, Some(1)) if width > 1 => return Term::FALSE,
        (And, Some(bits)) if a.ones() & !bits == 0 => return a,
        (And, Some(bits)) if a.ones() & bits == 0 => return zero,
        (Or, Some(bits)) if bits == mask(width) => return b,
        (Sub, Some(_)) => return a + (zero - b),
        (Eq, Some(bits)) if bits & !a.ones() != 0 => return Term::FALSE,
        (Ult, Some(bound)) if a.ones() < bound => return Term::TRUE,
        (Eq | And, Some(_)) if let Some(narrow) = unextended(a) => {
            let result = narrow.apply(op, b.bits(0, narrow.width()));
            return if op == Eq { result } else { result.resize(width, false) };
        }
        (Eq, Some(_)) if let Some([condition, then, otherwise]) = constant_choice(a) => {
            return condition.ite(then.equals(b), otherwise.equals(b));
        }
        (Eq, _) if width == 1 => return !(a ^ b),
        (And | Or, None) if a == b => return a,
        (Xor | Ult | Slt, None) if a == b => return Term::small(0, if op == Xor { width } else { 1 }),
        (And | Or, None) if opposite(a, b) => return (op == Or).into(),
        (Or, None) if width == 1 => {
            if let Some(guard) = common_guard(a, b) {
                return guard;
            }
        }
        (Add | Xor, Some(_)) => {
            let (rest, constant) = split(a, op);
            if rest != a {
                return rest.apply(op, constant.apply(op, b));
            }
        }
        (Add | Sub | Eq, None) => {
            let ((x, i), (y, j)) = (split(a, Add), split(b, Add));
            if x == y && op != Add {
                return i.apply(op, j);
            } else if (x != a && a.known().is_none() || y != b) && op != Eq {
                return x.apply(op, y) + i.apply(op, j);
            }
        }
        _ => {}
    }
    Term::intern(Operator::Binary(op), if op.is_test() { 1 } else { width }, &[a, b])
}

pub(super) fn ite(condition: Term, then: Term, otherwise: Term) -> Term {
    match (then, otherwise) {
        _ if then == otherwise => then,
        (Term::TRUE, _) => condition | otherwise,
        (Term::FALSE, _) => !condition & otherwise,
        (_, Term::TRUE) => !condition | then,
        (_, Term::FALSE) => condition & then,
        _ => match split(condition, Binary::Xor) {
            (positive, Term::TRUE) => Term::intern(Operator::Ite, then.width(), &[positive, otherwise, then]),
            _ => Term::intern(Operator::Ite, then.width(), &[condition, then, otherwise]),
        },
    }
}

pub(super) fn extract(mut term: Term, mut low: u32, width: u32) -> Term {
    loop {
        if width == term.width() {
            return term;
        } else if term.known().is_some() || term.ones() >> low & mask(width) == 0 {
            return Term::new(term.ones() >> low, width);
        }
        let node = term.node();
        (term, low) = match (node.operator, &*node.args) {
            (Operator::Extract(start), &[inner]) => (inner, start + low),
            (Operator::Concat | Operator::SignExtend, &[.., inner]) if low + width <= inner.width() => (inner, low),
            (Operator::Concat, &[high, rest]) if low >= rest.width() => (high, low - rest.width()),
            _ => return Term::intern(Operator::Extract(low), width, &[term]),
        };
    }
}

pub(super) fn concat(high: Term, low: Term) -> Term {
    let (upper, lower, width) = (high.node(), low.node(), high.width() + low.width());
    match (upper.operator, lower.operator) {
        (Operator::Constant(0), _) if let Some(narrow) = unextended(low) => narrow.resize(width, false),
        (Operator::Extract(end), Operator::Extract(start))
            if upper.args == lower.args && start + low.width() == end =>
        {
            upper.args[0].bits(start, width)
        }
        _ => Term::intern(Operator::Concat, width, &[high, low]),
    }
}
