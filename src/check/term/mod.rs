//! Formulas over bit vectors.
//!
//! A [`Term`] holds a constant in place, so computing with constants allocates nothing and the same code serves as
//! interpreter and as encoder. Any other term lives in a table of its thread until the enclosing [`scope`] ends.

mod simplify;
mod symbolic;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops;

use smallvec::SmallVec;
pub use symbolic::Symbolic;

use super::{Binary, Concrete, Domain, FloatOp, Word};
use crate::collections::{HashMap, HashSet, IndexSet};
use crate::ir::mask;

/// A bit vector of 1 to 128 bits. Terms that are built alike are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    payload: u64,
    width: u8,
    form: Form,
    thread: PhantomData<*const ()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    /// The payload is the value.
    Small,
    /// A constant that is too large for the payload.
    Large,
    Steady,
    /// It depends on a [`Variable::undef`].
    Undef,
}

/// An unknown, or with arguments an unknown function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// What sort of thing it stands for; the meaning is the caller's.
    pub kind: u8,
    /// Which one of its kind it is.
    pub index: u64,
    /// Whether it stands for one reading of an `undef`.
    pub undef: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Constant(u128),
    Variable(Variable),
    Binary(Binary),
    Ite,
    Extract(u32),
    Concat,
    SignExtend,
    Float(FloatOp),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub operator: Operator,
    pub width: u32,
    pub args: SmallVec<[Term; 3]>,
}

#[derive(Default)]
struct Table {
    nodes: IndexSet<Node>,
    /// For each node, the bits that may be set.
    ones: Vec<u128>,
}

thread_local!(static TABLE: RefCell<Table> = RefCell::default());

/// Runs `work` and then forgets the terms that it made, none of which may be used afterwards.
pub fn scope<T>(work: impl FnOnce() -> T) -> T {
    let before = count();
    let result = work();
    TABLE.with_borrow_mut(|table| {
        table.nodes.truncate(before);
        table.ones.truncate(before);
    });
    result
}

/// How many terms this thread holds.
pub fn count() -> usize {
    TABLE.with_borrow(|table| table.ones.len())
}

impl Term {
    /// The truth value false.
    pub const FALSE: Term = Term::small(0, 1);
    /// The truth value true.
    pub const TRUE: Term = Term::small(1, 1);

    /// A constant, which must fit its width.
    pub const fn small(value: u64, width: u32) -> Term {
        Term { payload: value, width: width as u8, form: Form::Small, thread: PhantomData }
    }

    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(value: u128, width: u32) -> Term {
        Word::new(value, width).into()
    }

    /// An unknown that depends on `args` alone.
    pub fn variable(variable: Variable, width: u32, args: &[Term]) -> Term {
        Term::intern(Operator::Variable(variable), width, args)
    }

    fn intern(operator: Operator, width: u32, args: &[Term]) -> Term {
        let form = match operator {
            Operator::Constant(_) => Form::Large,
            Operator::Variable(Variable { undef: true, .. }) => Form::Undef,
            _ if args.iter().any(|arg| arg.has_undef()) => Form::Undef,
            _ => Form::Steady,
        };
        let ones = simplify::possible_ones(operator, args) & mask(width);
        TABLE.with_borrow_mut(|table| {
            let (index, new) = table.nodes.insert_full(Node { operator, width, args: SmallVec::from_slice(args) });
            if new {
                table.ones.push(ones);
            }
            Term { payload: index as u64, width: width as u8, form, thread: PhantomData }
        })
    }

    pub(super) fn node(self) -> Node {
        match self.form {
            Form::Small => {
                Node { operator: Operator::Constant(self.payload.into()), width: self.width(), args: SmallVec::new() }
            }
            _ => TABLE.with_borrow(|table| table.nodes[self.payload as usize].clone()),
        }
    }

    /// A number that is larger than that of any operand, for a term that is no constant.
    pub(super) fn number(self) -> u64 {
        self.payload
    }

    /// The bits that may be set.
    #[inline]
    pub fn ones(self) -> u128 {
        match self.form {
            Form::Small => self.payload.into(),
            _ => TABLE.with_borrow(|table| table.ones[self.payload as usize]),
        }
    }

    /// The number of bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.width.into()
    }

    /// The value of a constant.
    #[inline]
    pub fn known(self) -> Option<u128> {
        matches!(self.form, Form::Small | Form::Large).then(|| self.ones())
    }

    #[inline]
    fn word(self) -> Option<Word> {
        self.known().map(|value| Word { value, width: self.width() })
    }

    /// Whether it depends on a reading of `undef`.
    #[inline]
    pub fn has_undef(self) -> bool {
        self.form == Form::Undef
    }

    /// The unknown that it is, if it is one.
    pub fn as_variable(self) -> Option<Variable> {
        match self.node().operator {
            Operator::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Applies an operation.
    #[inline]
    pub fn apply(self, op: Binary, other: Term) -> Term {
        match (self.word(), other.word()) {
            (Some(a), Some(b)) => Concrete.binary(op, a, b).into(),
            _ => simplify::binary(op, self, other),
        }
    }

    /// `then` where this truth value holds, and `otherwise` elsewhere.
    #[inline]
    pub fn ite(self, then: Term, otherwise: Term) -> Term {
        match self {
            Term::TRUE => then,
            Term::FALSE => otherwise,
            _ => simplify::ite(self, then, otherwise),
        }
    }

    /// The `width` bits from bit `low` up.
    #[inline]
    pub fn bits(self, low: u32, width: u32) -> Term {
        self.known().map_or_else(|| simplify::extract(self, low, width), |value| Term::new(value >> low, width))
    }

    /// These bits above those of `low`.
    #[inline]
    pub fn above(self, low: Term) -> Term {
        match (self.word(), low.word()) {
            (Some(high), Some(low)) => Concrete.concat(high, low).into(),
            _ => simplify::concat(self, low),
        }
    }

    /// Truncates, or extends with zeros or the sign.
    pub fn resize(self, width: u32, signed: bool) -> Term {
        Symbolic.resize(self, width, signed)
    }

    /// A constant of the same width.
    #[inline]
    pub fn like(self, value: impl Into<u128>) -> Term {
        Term::new(value.into(), self.width())
    }

    /// Whether two terms have the same value.
    #[inline]
    pub fn equals(self, other: Term) -> Term {
        self.apply(Binary::Eq, other)
    }

    /// Whether it equals a constant.
    #[inline]
    pub fn is(self, value: u128) -> Term {
        self.equals(self.like(value))
    }

    /// Whether it is less than `other`, unsigned.
    #[inline]
    pub fn below(self, other: Term) -> Term {
        self.apply(Binary::Ult, other)
    }

    /// The highest bit.
    pub fn sign(self) -> Term {
        Symbolic.sign(self)
    }

    /// Whether any of these truth values holds.
    pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::FALSE, |sum, term| sum | term)
    }

    /// Whether all of these truth values hold.
    pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::TRUE, |product, term| product & term)
    }

    /// The term with each unknown replaced; see [`substitute`].
    pub fn substitute(self, replace: impl FnMut(Variable, Term, &[Term]) -> Option<Term>) -> Term {
        let mut roots = [self];
        substitute(&mut roots, |_| true, replace);
        roots[0]
    }
}

/// The terms, constants aside, that `roots` are made of, operands first. It looks only into those that pass `enter`.
pub fn parts(roots: &[Term], enter: impl Fn(Term) -> bool) -> Vec<Term> {
    let (mut seen, mut found, mut stack) = (HashSet::default(), Vec::new(), roots.to_vec());
    while let Some(term) = stack.pop() {
        if term.known().is_none() && enter(term) && seen.insert(term) {
            found.push(term);
            stack.extend(term.node().args);
        }
    }
    found.sort_unstable_by_key(|term| term.payload);
    found
}

/// Rebuilds the [`parts`] of `roots`. `replace` gets each unknown with its old term and its new arguments, and
/// returns `None` to keep it.
pub fn substitute(
    roots: &mut [Term],
    enter: impl Fn(Term) -> bool,
    mut replace: impl FnMut(Variable, Term, &[Term]) -> Option<Term>,
) {
    let mut rebuilt = HashMap::default();
    for term in parts(roots, enter) {
        let Node { operator, width, mut args } = term.node();
        args.iter_mut().for_each(|arg| *arg = rebuilt.get(arg).copied().unwrap_or(*arg));
        let new = match operator {
            Operator::Constant(_) => term,
            Operator::Variable(it) => replace(it, term, &args).unwrap_or_else(|| Term::variable(it, width, &args)),
            Operator::Binary(op) => args[0].apply(op, args[1]),
            Operator::Ite => args[0].ite(args[1], args[2]),
            Operator::Extract(low) => args[0].bits(low, width),
            Operator::Concat => args[0].above(args[1]),
            Operator::SignExtend => args[0].resize(width, true),
            Operator::Float(op) => Symbolic.float(op, width, args[0], args[1]),
        };
        rebuilt.insert(term, new);
    }
    roots.iter_mut().for_each(|root| *root = rebuilt.get(root).copied().unwrap_or(*root));
}

impl From<Word> for Term {
    #[inline]
    fn from(word: Word) -> Term {
        match u64::try_from(word.value) {
            Ok(value) => Term::small(value, word.width),
            Err(_) => Term::intern(Operator::Constant(word.value), word.width, &[]),
        }
    }
}

impl From<bool> for Term {
    #[inline]
    fn from(truth: bool) -> Term {
        Term::small(truth.into(), 1)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl ops::$name for Term {
            type Output = Term;
            #[inline]
            fn $method(self, other: Term) -> Term {
                self.apply(Binary::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl ops::BitOrAssign for Term {
    #[inline]
    fn bitor_assign(&mut self, other: Term) {
        *self = *self | other;
    }
}

impl ops::Not for Term {
    type Output = Term;
    #[inline]
    fn not(self) -> Term {
        self ^ self.like(u128::MAX)
    }
}
