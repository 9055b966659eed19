//! Decides a formula for all values of its unknowns at once, with no solver.

use super::case::is_universal;
use super::diagram::{Bit, Diagrams, ONE, ZERO};
use crate::check::Binary;
use crate::check::term::{self, Operator, Term, Variable};
use crate::collections::{HashMap, HashSet};

/// The bits of a term, lowest first.
type Bits = Vec<Bit>;

/// One use of an unknown function: its arguments and its result.
type Application = (Bits, Bits);

/// Values for the unknowns of a formula, by their widths and arguments.
pub type Witness = HashMap<(Variable, u32, Vec<Term>), Term>;

pub struct Tables {
    diagrams: Diagrams,
    bits: HashMap<Term, Bits>,
    applications: HashMap<(Variable, Vec<u32>), Vec<Application>>,
    unknowns: Vec<Term>,
    /// The terms that depend on a universal unknown.
    bound: HashSet<Term>,
}

/// The work ran out, or the formula has a part that cannot be tabulated.
pub struct TooHard;

/// Truth values come first, then the lowest bit of each number, and so on, which keeps sums and comparisons small.
const LEVELS_PER_BIT: u32 = 1 << 20;

impl Tables {
    pub fn new(limit: usize) -> Tables {
        let (bits, applications, bound) = Default::default();
        Tables { diagrams: Diagrams::new(limit), bits, applications, unknowns: Vec::new(), bound }
    }

    pub fn steps(&self) -> usize {
        self.diagrams.steps()
    }

    /// Values under which a formula holds for all values of the universal unknowns, if there are any.
    pub fn solve(&mut self, formula: Term) -> Result<Option<Witness>, TooHard> {
        for part in term::parts(&[formula], |part| !self.bits.contains_key(&part)) {
            let bits = self.tabulate(part)?;
            self.bits.insert(part, bits);
        }
        let mut holds = self.of(formula)[0];
        if self.bound.contains(&formula) {
            let is_bound =
                |level| self.unknowns[(level % LEVELS_PER_BIT) as usize].as_variable().is_some_and(is_universal);
            holds = self.diagrams.for_all(holds, is_bound);
        }
        if self.diagrams.is_spent() {
            return Err(TooHard);
        }
        Ok(self.diagrams.witness(holds).map(|ones| {
            let value = |term: Term| {
                let bits = self.of(term).into_iter().rev();
                term.like(bits.fold(0, |high, bit| high << 1 | u128::from(self.diagrams.evaluate(bit, &ones))))
            };
            let entry = |&unknown: &Term| {
                let args = unknown.node().args.into_iter().map(value).collect();
                Some(((unknown.as_variable()?, unknown.width(), args), value(unknown)))
            };
            self.unknowns.iter().filter_map(entry).collect()
        }))
    }

    fn of(&self, term: Term) -> Bits {
        match term.known() {
            Some(value) => (0..term.width()).map(|index| (value >> index & 1) as Bit).collect(),
            None => self.bits[&term].clone(),
        }
    }

    fn tabulate(&mut self, term: Term) -> Result<Bits, TooHard> {
        let (node, width) = (term.node(), term.width() as usize);
        let args: Vec<Bits> = node.args.iter().map(|&arg| self.of(arg)).collect();
        let is_bound = node.args.iter().any(|arg| self.bound.contains(arg));
        if is_bound || term.as_variable().is_some_and(is_universal) {
            self.bound.insert(term);
        }
        Ok(match node.operator {
            Operator::Variable(variable) if !is_bound => self.unknown(term, variable, &args),
            Operator::Binary(op) => self.binary(op, &args[0], &args[1]),
            Operator::Ite => self.select(args[0][0], &args[1], &args[2]),
            Operator::Extract(low) => args[0][low as usize..][..width].to_vec(),
            Operator::Concat => [&args[1][..], &args[0]].concat(),
            Operator::SignExtend => extend(&args[0], width, true),
            _ => return Err(TooHard),
        })
    }

    /// A function gives a new unknown, unless it has been applied to the same arguments before.
    fn unknown(&mut self, term: Term, variable: Variable, args: &[Bits]) -> Bits {
        let first = self.unknowns.len() as u32 + if term.width() == 1 { 0 } else { LEVELS_PER_BIT };
        self.unknowns.push(term);
        let own: Bits = (0..term.width()).map(|index| self.diagrams.variable(first + index * LEVELS_PER_BIT)).collect();
        let key = (variable, args.iter().map(|arg| arg.len() as u32).chain([term.width()]).collect());
        let (mut applications, args) = (self.applications.remove(&key).unwrap_or_default(), args.concat());
        let result = applications.iter().rev().fold(own.clone(), |later, (earlier_args, earlier)| {
            let is_same = self.equal(&args, earlier_args);
            self.select(is_same, earlier, &later)
        });
        applications.push((args, own));
        self.applications.insert(key, applications);
        result
    }

    fn zip(&mut self, a: &[Bit], b: &[Bit], mut op: impl FnMut(&mut Diagrams, Bit, Bit) -> Bit) -> Bits {
        a.iter().zip(b).map(|(&a, &b)| op(&mut self.diagrams, a, b)).collect()
    }

    fn select(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Bits {
        self.zip(a, b, |diagrams, a, b| diagrams.ite(condition, a, b))
    }

    fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        self.zip(a, b, Diagrams::xor).into_iter().rev().fold(ONE, |all, differs| self.diagrams.ite(differs, ZERO, all))
    }

    /// `a + b` or `a - b`, and whether that carries or borrows.
    fn add(&mut self, a: &[Bit], b: &[Bit], subtracts: bool) -> (Bits, Bit) {
        let mut carry = ZERO;
        let sum = self.zip(a, b, |diagrams, a, b| {
            let differ = diagrams.xor(a, b);
            let sum = diagrams.xor(differ, carry);
            carry = if subtracts { diagrams.ite(differ, b, carry) } else { diagrams.ite(differ, carry, b) };
            sum
        });
        (sum, carry)
    }

    fn negate_if(&mut self, condition: Bit, a: &[Bit]) -> Bits {
        let negated = self.add(&vec![ZERO; a.len()], a, true).0;
        self.select(condition, &negated, a)
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Bits {
        (0..a.len()).filter(|&index| b[index] != ZERO).fold(vec![ZERO; a.len()], |product, index| {
            let more = self.add(&product, &shift(a, index, Binary::Shl), false).0;
            self.select(b[index], &more, &product)
        })
    }

    fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Bits, Bits) {
        let (mut quotient, mut rest, divisor) = (a.to_vec(), vec![ZERO; a.len()], extend(b, b.len() + 1, false));
        for index in (0..a.len()).rev() {
            rest.insert(0, a[index]);
            let (less, borrows) = self.add(&rest, &divisor, true);
            quotient[index] = self.diagrams.not(borrows);
            rest = self.select(borrows, &rest[..a.len()], &less);
        }
        (quotient, rest)
    }

    fn binary(&mut self, op: Binary, a: &[Bit], b: &[Bit]) -> Bits {
        let (width, signs) = (a.len(), (a[a.len() - 1], b[b.len() - 1]));
        match op {
            Binary::And => self.zip(a, b, Diagrams::and),
            Binary::Or => self.zip(a, b, Diagrams::or),
            Binary::Xor => self.zip(a, b, Diagrams::xor),
            Binary::Add | Binary::Sub => self.add(a, b, op == Binary::Sub).0,
            Binary::Mul => self.multiply(a, b),
            Binary::UDiv => self.divide(a, b).0,
            Binary::URem => self.divide(a, b).1,
            Binary::SDiv | Binary::SRem => {
                let (a, b) = (self.negate_if(signs.0, a), self.negate_if(signs.1, b));
                let ((quotient, rest), differ) = (self.divide(&a, &b), self.diagrams.xor(signs.0, signs.1));
                if op == Binary::SDiv { self.negate_if(differ, &quotient) } else { self.negate_if(signs.0, &rest) }
            }
            Binary::Shl | Binary::LShr | Binary::AShr => (0..width).fold(a.to_vec(), |value, index| {
                self.select(b[index], &shift(&value, width.min(1 << index.min(8)), op), &value)
            }),
            Binary::Eq => vec![self.equal(a, b)],
            Binary::Ult | Binary::Slt => {
                let is_below = a.iter().zip(b).enumerate().fold(ZERO, |below, (index, (&a, &b))| {
                    let differ = self.diagrams.xor(a, b);
                    self.diagrams.ite(differ, if op == Binary::Slt && index + 1 == width { a } else { b }, below)
                });
                vec![is_below]
            }
            Binary::UMulWraps | Binary::SMulWraps => {
                let widen = |bits: &[Bit]| extend(bits, 2 * width, op == Binary::SMulWraps);
                let product = self.multiply(&widen(a), &widen(b));
                let fits = self.equal(&product, &widen(&product[..width]));
                vec![self.diagrams.not(fits)]
            }
        }
    }
}

fn extend(bits: &[Bit], width: usize, signed: bool) -> Bits {
    let fill = if signed { bits[bits.len() - 1] } else { ZERO };
    bits.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

fn shift(bits: &[Bit], by: usize, op: Binary) -> Bits {
    match op {
        Binary::Shl => std::iter::repeat_n(ZERO, by).chain(bits.iter().copied()).take(bits.len()).collect(),
        _ => extend(bits, bits.len() + by, op == Binary::AShr).split_off(by),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_agree_with_numbers() {
        use Binary::*;
        let ops =
            [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, Eq, Ult, Slt, UMulWraps, SMulWraps];
        for (op, width) in ops.into_iter().flat_map(|op| (1..=4).map(move |width| (op, width))) {
            let [a, b] = [0, 1].map(|index| Term::variable(Variable { kind: 0, index, undef: false }, width, &[]));
            let mut tables = Tables::new(usize::MAX);
            for pair in 0..1 << (2 * width) {
                let (x, y) = (a.like(pair as u32), a.like(pair as u32 >> width));
                let (is_here, agrees) = (a.equals(x) & b.equals(y), a.apply(op, b).equals(x.apply(op, y)));
                assert!(matches!(tables.solve(is_here & agrees), Ok(Some(_))), "{op:?} {x:?} {y:?}");
                assert!(matches!(tables.solve(is_here & !agrees), Ok(None)), "{op:?} {x:?} {y:?}");
            }
        }
    }
}
