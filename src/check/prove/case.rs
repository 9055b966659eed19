//! One case of a rule: a small program that its pattern matches, and what the rule makes of it.
//!
//! Whatever has only a few shapes, such as types, lengths and the edge that a phi is entered by, is settled by
//! [`Choices`]. All that remains are numbers, which are unknowns of a formula.

use smallvec::SmallVec;

use super::choices::Choices;
use super::control::{Arrival, EdgeInfo, Path};
use super::types::{Scale, Ty, Val};
use crate::check::term::{Term, Variable};
use crate::collections::{HashMap, IndexSet};
use crate::ir::{Op, Opcode};
use crate::rewrite::rule::MAX_SLOTS;
use crate::rewrite::{Form, Kind, Rule};

/// A term is followed this deep, which only one that contains itself exceeds.
const MAX_DEPTH: u32 = 80;

/// Why a case ends early.
#[derive(Debug)]
pub enum Stop {
    /// The rule does not match, or cannot be built.
    Inapplicable,
    OutOfReach(String),
}

pub type Step<T> = Result<T, Stop>;

pub fn applies(condition: bool) -> Step<()> {
    if condition { Ok(()) } else { Err(Stop::Inapplicable) }
}

pub fn out_of_reach<T>(reason: impl Into<String>) -> Step<T> {
    Err(Stop::OutOfReach(reason.into()))
}

pub fn unmodelled<T>(kind: &Kind) -> Step<T> {
    match *kind {
        Kind::Form(form, _) => out_of_reach(format!("the prover has no model of `{}` here", form.name())),
        Kind::Op(op, _) => out_of_reach(format!("the prover has no model of `{}` here", op.code.name())),
        _ => out_of_reach("a variable or a wildcard stands where the prover has no model of one"),
    }
}

/// An index into [`Case::nodes`].
pub type Id = usize;

/// A value, state, edge, exit, block, operator or member path.
#[derive(Clone, Debug)]
pub struct Node {
    pub what: What,
    pub args: SmallVec<[Id; 4]>,
    pub ty: Option<Ty>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum What {
    /// Anything of its sort.
    Unknown,
    Constant(Term),
    /// Never poison or undef, and the same at all times, but not known to the engine.
    Steady(Term),
    /// Its one argument, under a name.
    Alias,
    /// A word of the rule language. An operator variable has its operator as its first argument.
    Word(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Matched,
    /// Matched within an `as`, so that flags which the pattern does not name can reach the result.
    Named,
    Built,
    /// Part of a guard, with the total semantics.
    Judged,
}

/// What a variable of the rule stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Bound {
    #[default]
    Nothing,
    Node(Id),
    List(Vec<Bound>),
    Type(Ty),
}

/// The blocks that have been left backwards by a phi and the edges that have been taken, on the way from the place
/// of the rule. A value may be different at each time.
pub type Time = SmallVec<[Id; 2]>;

/// What an unknown or a choice says about its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Bits,
    OtherBits,
    Poison,
    Traps,
    Safe,
    Spreads,
    Flag(u16),
    Index(usize),
    Start,
    Size,
    NullIsValid,
    BigEndian,
    Readable,
    Writable,
    Local,
    Target,
    Input,
    Passes(Id),
    Length,
    Entry,
    Path,
    Operator,
    Effect,
    Body,
    Fate,
}

/// Who is looking at a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Right,
    Guard,
}

/// A value that may be undef is one of two at each use. This says which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Either,
    First,
    Second,
}

/// The kinds of [`Variable`]. All but `FIXED` and `LEFT_UNDEF` say which of its two values a use of a node sees.
pub mod kind {
    pub const FIXED: u8 = 0;
    pub const RIGHT_PICK: u8 = 1;
    pub const SECOND_PICK: u8 = 2;
    pub const LEFT_PICK: u8 = 3;
    pub const LEFT_UNDEF: u8 = 4;
}

/// Whether the left side may choose an unknown, so that a counterexample must hold for all its values.
pub fn is_universal(variable: Variable) -> bool {
    variable.kind >= kind::LEFT_PICK
}

pub struct Case<'r> {
    pub rule: &'r Rule,
    pub scale: &'r Scale,
    pub choices: Choices,
    pub nodes: Vec<Node>,
    pub slots: Vec<Bound>,
    pub root: Id,
    /// The widest integer or address that the pattern has met.
    pub widest: u32,
    /// What has to hold for the rule to apply.
    pub premise: Term,

    /// The edges into each block that has a phi.
    pub incoming: HashMap<Id, Vec<Id>>,
    pub edges: HashMap<Id, EdgeInfo>,
    /// The operator variables that stand for a real operation in this case.
    pub operators: HashMap<Id, Op>,
    /// Edges and calls that do just what another does.
    pub twins: HashMap<Id, Id>,
    /// Pairs of edges that have the same inputs if a guard says so.
    pub parallels: Vec<(Term, Id, Id)>,
    /// The state that ends the rule's block, and effects that the block has run.
    pub last_state: Option<Id>,
    pub has_run: Vec<Id>,
    /// What `_` stands for as a state.
    pub here: Option<Id>,

    pub side: Side,
    pub reading: Reading,
    pub time: Time,
    /// The condition of the path that is being followed.
    pub when: Term,
    /// When the side that is being followed has undefined behaviour.
    pub undefined: Term,
    /// When the guard that is being read speaks of an edge that is not taken.
    pub moot: Term,
    pub paths: Vec<Path>,
    pub arrivals: HashMap<Id, Arrival>,
    pub frozen: HashMap<(Id, Time), Val>,
    /// How often the right side uses each node that may be undef.
    pub uses: HashMap<Id, usize>,
    pub keeps_undef: bool,

    unknowns: IndexSet<(Topic, Id, Time)>,
    decided: HashMap<(Topic, Id, Time), usize>,
    serial: u64,
    depth: u32,
}

impl<'r> Case<'r> {
    pub fn new(rule: &'r Rule, scale: &'r Scale, choices: Choices) -> Case<'r> {
        Case {
            rule,
            scale,
            choices,
            nodes: Vec::new(),
            slots: vec![Bound::Nothing; MAX_SLOTS],
            root: 0,
            widest: 0,
            premise: Term::TRUE,
            incoming: HashMap::default(),
            edges: HashMap::default(),
            operators: HashMap::default(),
            twins: HashMap::default(),
            parallels: Vec::new(),
            last_state: None,
            has_run: Vec::new(),
            here: None,
            side: Side::Guard,
            reading: Reading::First,
            time: Time::new(),
            when: Term::TRUE,
            undefined: Term::FALSE,
            moot: Term::FALSE,
            paths: Vec::new(),
            arrivals: HashMap::default(),
            frozen: HashMap::default(),
            uses: HashMap::default(),
            keeps_undef: false,
            unknowns: IndexSet::default(),
            decided: HashMap::default(),
            serial: 0,
            depth: 0,
        }
    }

    pub fn add(&mut self, what: What, args: &[Id], ty: Option<Ty>, origin: Origin) -> Id {
        self.nodes.push(Node { what, args: SmallVec::from_slice(args), ty, origin });
        self.nodes.len() - 1
    }

    pub fn add_unknown(&mut self, ty: Option<Ty>) -> Id {
        self.add(What::Unknown, &[], ty, Origin::Matched)
    }

    pub fn add_constant(&mut self, bits: Term) -> Id {
        self.add(What::Constant(bits), &[], Some(Ty::Int(bits.width())), Origin::Matched)
    }

    pub fn constant(&self, id: Id) -> Option<Term> {
        if let What::Constant(bits) = self.nodes[self.resolve(id)].what { Some(bits) } else { None }
    }

    /// The node that a name stands for.
    pub fn resolve(&self, mut id: Id) -> Id {
        for _ in 0..MAX_DEPTH {
            let (What::Alias, &[inner]) = (&self.nodes[id].what, &self.nodes[id].args[..]) else { break };
            id = inner;
        }
        id
    }

    pub fn opcode(&self, id: Id) -> Option<Opcode> {
        if let What::Word(Kind::Op(op, _)) = self.nodes[id].what { Some(op.code) } else { None }
    }

    pub fn form(&self, id: Id) -> Option<Form> {
        if let What::Word(Kind::Form(form, _)) = self.nodes[id].what { Some(form) } else { None }
    }

    pub fn ty(&self, id: Id) -> Step<Ty> {
        self.nodes[id].ty.map_or_else(|| out_of_reach("it uses a state or an effect as a value"), Ok)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.choices.pick(options.len())]
    }

    /// One of the options, and the same whenever it is asked for again.
    pub fn decide<T: Copy>(&mut self, topic: Topic, id: Id, time: &[Id], options: &[T]) -> T {
        let key = (topic, id, Time::from_slice(time));
        options[*self.decided.entry(key).or_insert_with(|| self.choices.pick(options.len()))]
    }

    /// An unknown function of `args`.
    pub fn unknown(&mut self, topic: Topic, id: Id, time: &[Id], width: u32, args: &[Term]) -> Term {
        let index = self.unknowns.insert_full((topic, id, Time::from_slice(time))).0 as u64 * 2;
        Term::variable(Variable { kind: kind::FIXED, index, undef: false }, width, args)
    }

    /// An unknown that is like no other.
    pub fn fresh(&mut self, width: u32) -> Term {
        self.fresh_of(kind::FIXED, 0, width)
    }

    pub fn fresh_of(&mut self, kind: u8, owner: Id, width: u32) -> Term {
        self.serial += 1;
        let index = (owner as u64) << 32 | (self.serial * 2 + 1);
        Term::variable(Variable { kind, index, undef: false }, width, &[])
    }

    /// Narrows the case to where `fact` holds.
    pub fn assume(&mut self, fact: Term) -> Step<()> {
        self.premise = self.premise & fact;
        applies(self.premise != Term::FALSE)
    }

    /// Notes undefined behaviour on the current path.
    pub fn fault(&mut self, condition: Term) {
        if self.side != Side::Guard {
            self.undefined |= self.when & condition;
        }
    }

    pub fn at<T>(&mut self, time: Time, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.time, time);
        let result = work(self);
        self.time = outer;
        result
    }

    pub fn seen<T>(&mut self, side: Side, reading: Reading, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.side, side), std::mem::replace(&mut self.reading, reading));
        let result = work(self);
        (self.side, self.reading) = outer;
        result
    }

    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if self.depth == MAX_DEPTH {
            return out_of_reach("a term contains itself, or is nested too deeply");
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}
