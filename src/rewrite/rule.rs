//! Rules, checked and ready to match.

use std::ops::Range;

use super::Opcodes;
use super::vocabulary::Form;
use crate::ir::{Flags, Op, Type};

/// Where a match keeps a variable or a type.
pub type Slot = u8;

/// The most variables and types that one rule may have.
pub const MAX_SLOTS: usize = 40;

/// One rule, or one instance of a rule with `:for`.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The position of its declaration in its rule set.
    pub id: RuleId,
    /// Whether it unites its sides (`=`) instead of offering an alternative at a place (`=>`).
    pub unites: bool,
    /// Whether it uses `on`.
    pub translates: bool,
    /// The operations that its pattern takes apart below the root.
    pub looks_for: Opcodes,
    pub lhs: Term,
    pub rhs: Term,
    pub guards: Vec<Term>,
    /// The names of its variables, by slot. The slots of its types follow.
    pub variables: Vec<String>,
}

/// The position of a rule in its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId(pub u32);

/// A pattern, a result or a guard.
#[derive(Clone, Debug)]
pub struct Term {
    pub kind: Kind,
    pub args: Vec<Term>,
    pub sort: Sort,
    /// Whether it is a number once the rule has matched.
    pub constant: bool,
    /// What can match it, if it is a pattern.
    pub opcodes: Opcodes,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `_`
    Wild,
    /// `?x`, or `#k` if the term is `constant`.
    Var(Slot),
    /// `?x*`: any number of operands.
    List(Slot),
    Number(i128),
    /// A named instruction. In a pattern, it has at least these flags.
    Op(Op, Flags),
    /// `(?op …)`, or `((inverse ?op) …)`.
    OpVar {
        slot: Slot,
        inverse: bool,
    },
    Form(Form, Flags),
    /// Its `args`, once for each element of these variables.
    Repeat(Vec<Slot>),
}

/// What a term stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// A value whose type is in this slot once a match has met it.
    Value(Slot, Shape),
    /// A value of a fixed integer type.
    Fixed(Type),
    State,
    Edge,
    Exit,
    Block,
    Operator,
    Detail,
    /// A wildcard, a list or a repetition.
    Any,
}

/// The types that a value may have, from the widest choice to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Any,
    /// An integer or a pointer.
    Scalar,
    Integer,
    Pointer,
}

impl Shape {
    pub fn admits(self, ty: Type) -> bool {
        match self {
            Shape::Any => true,
            Shape::Scalar => ty.bits().is_some() || ty.is_ptr(),
            Shape::Integer => ty.bits().is_some(),
            Shape::Pointer => ty.is_ptr(),
        }
    }
}

impl Term {
    /// Whether this term or one inside it passes a test.
    pub fn contains(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    pub fn form(&self) -> Option<Form> {
        match self.kind {
            Kind::Form(form, _) => Some(form),
            _ => None,
        }
    }

    /// Its parts, if it is this word.
    pub fn parts_of(&self, form: Form) -> Option<&[Term]> {
        (self.form() == Some(form)).then_some(&self.args)
    }

    /// Whether it may stand for any number of operands.
    pub fn is_variadic(&self) -> bool {
        matches!(self.kind, Kind::List(_) | Kind::Repeat(_))
    }

    /// The pattern that decides what can match, past any `as`.
    pub fn core(&self) -> &Term {
        if self.form() == Some(Form::As) { self.args[1].core() } else { self }
    }
}

impl Rule {
    /// Whether any part of the rule uses a word.
    pub fn mentions(&self, form: Form) -> bool {
        [&self.lhs, &self.rhs].into_iter().chain(&self.guards).any(|term| term.contains(&|t| t.form() == Some(form)))
    }
}
