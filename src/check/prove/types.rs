//! The types at which rules are tried, and their values.

use std::fmt;

use crate::check::Binary;
use crate::check::term::Term;

/// A pointer has this many bits above its address, which tell objects apart.
pub const PROVENANCE: u32 = 2;

/// The member paths that rules are tried with.
pub const PATHS: [&[u32]; 5] = [&[0], &[1], &[2], &[0, 0], &[0, 1]];

/// The sizes of the types in one pass over a rule.
#[derive(Clone, Debug)]
pub struct Scale {
    pub integers: Vec<u32>,
    pub pointers: [u32; 2],
    /// The bits in a cell of memory.
    pub byte: u32,
    /// The bits of a value that a rule only hands on.
    pub plain: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Int(u32),
    /// With an address of this width.
    Ptr(u32),
    /// With scalars of this width.
    Record(Layout, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Pair,
    Triple,
    /// A pair, then a scalar.
    Nested,
}

impl Ty {
    pub fn scalars(self) -> u32 {
        match self {
            Ty::Record(Layout::Pair, _) => 2,
            Ty::Record(..) => 3,
            _ => 1,
        }
    }

    /// The width of the number that it is or holds.
    pub fn width(self) -> u32 {
        let (Ty::Int(width) | Ty::Ptr(width) | Ty::Record(_, width)) = self;
        width
    }

    /// The width of [`Val::bits`].
    pub fn bits(self) -> u32 {
        self.scalars() * self.width() + if matches!(self, Ty::Ptr(_)) { PROVENANCE } else { 0 }
    }

    /// The first scalar and the type of a member.
    pub fn member(self, path: &[u32]) -> Option<(u32, Ty)> {
        let Ty::Record(layout, width) = self else { return None };
        match (layout, path) {
            (Layout::Nested, [0]) => Some((0, Ty::Record(Layout::Pair, width))),
            (Layout::Nested, &[0, index]) => Some((index, Ty::Int(width))),
            (Layout::Nested, [1]) => Some((2, Ty::Int(width))),
            (Layout::Pair | Layout::Triple, &[index]) if index < self.scalars() => Some((index, Ty::Int(width))),
            _ => None,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Int(width) => write!(f, "i{width}"),
            Ty::Ptr(_) => write!(f, "ptr"),
            Ty::Record(Layout::Pair, n) => write!(f, "{{i{n}, i{n}}}"),
            Ty::Record(Layout::Triple, n) => write!(f, "{{i{n}, i{n}, i{n}}}"),
            Ty::Record(Layout::Nested, n) => write!(f, "{{{{i{n}, i{n}}}, i{n}}}"),
        }
    }
}

/// What one use of a value sees.
#[derive(Clone, Copy, Debug)]
pub struct Val {
    pub ty: Ty,
    pub bits: Term,
    /// One bit for each scalar.
    pub poison: Term,
}

impl Val {
    pub fn new(ty: Ty, bits: Term) -> Val {
        Val { ty, bits, poison: Term::small(0, ty.scalars()) }
    }

    pub fn int(bits: Term) -> Val {
        Val::new(Ty::Int(bits.width()), bits)
    }

    /// An integer, or the address of a pointer.
    pub fn number(self) -> Term {
        self.bits.bits(0, self.ty.width())
    }

    pub fn is_poison(self) -> Term {
        !self.poison.is(0)
    }

    pub fn poisoned_if(self, condition: Term) -> Val {
        Val { poison: condition.ite(self.poison.like(u128::MAX), self.poison), ..self }
    }

    /// This where a condition holds, and `other` elsewhere.
    pub fn when(self, condition: Term, other: Val) -> Val {
        Val { bits: condition.ite(self.bits, other.bits), poison: condition.ite(self.poison, other.poison), ..self }
    }

    pub fn member(self, first: u32, ty: Ty) -> Val {
        Val { ty, bits: self.bits.bits(first * ty.width(), ty.bits()), poison: self.poison.bits(first, ty.scalars()) }
    }

    pub fn with_member(self, first: u32, member: Val) -> Val {
        let put = |whole: Term, part: Term, low: u32| {
            let place = |part: Term| part.resize(whole.width(), false).apply(Binary::Shl, whole.like(u128::from(low)));
            whole & !place(part.like(u128::MAX)) | place(part)
        };
        let bits = put(self.bits, member.bits, first * self.ty.width());
        Val { bits, poison: put(self.poison, member.poison, first), ..self }
    }

    /// Its scalars, in order.
    pub fn scalars(self) -> Vec<Val> {
        match self.ty {
            Ty::Record(_, width) => (0..self.ty.scalars()).map(|index| self.member(index, Ty::Int(width))).collect(),
            _ => vec![self],
        }
    }

    /// Whether this may stand for `old`. All pointers with the address 0 are null.
    pub fn refines(self, old: Val) -> Term {
        if self.ty != old.ty {
            return Term::FALSE;
        }
        Term::all(self.scalars().into_iter().zip(old.scalars()).map(|(new, old)| {
            let are_null = if let Ty::Ptr(_) = old.ty { new.number().is(0) & old.number().is(0) } else { Term::FALSE };
            old.poison | !new.poison & (new.bits.equals(old.bits) | are_null)
        }))
    }

    pub fn is_same(self, other: Val) -> Term {
        if self.ty == other.ty { self.bits.equals(other.bits) & self.poison.equals(other.poison) } else { Term::FALSE }
    }
}
