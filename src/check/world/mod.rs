//! All that two functions share when they are compared: arguments, memory, and what callees do.
//!
//! Each such input is an unknown function of when and where it is asked for. The solver may give it any value; the
//! interpreter draws one from a seed or takes it from the solver's model.

pub mod objects;
mod sample;

use std::cell::{Cell, RefCell};

use objects::{NULL, OBJECT_BITS, OWN, Object, Objects, Storage};
pub(super) use sample::{Sampler, Tastes};

use super::semantics::float_bits;
use super::term::{Term, Variable};
use super::text::hash;
use crate::collections::HashSet;
use crate::ir::{Target, Type};

/// In a fixed layout each object has this many bits of address space to itself.
pub(super) const SLOT_BITS: u32 = 20;
/// The width of counts of calls.
pub(super) const TIME_BITS: u32 = 16;

/// The kinds of unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ask {
    Integer,
    Real,
    Address,
    Object,
    /// A truth value that is seldom true: that something is poison, throws, or cannot be written.
    Rare,
    Base,
    Size,
    /// Eight bits, whether they are poison, and their object.
    Byte,
    /// A choice that is left to BEFORE, so that AFTER may do what any value of it does.
    BeforeChoice,
    /// A choice that is left to AFTER, which must be right for every value of it.
    AfterChoice,
}

impl Ask {
    pub fn of(variable: Variable) -> Ask {
        use Ask::*;
        [Integer, Real, Address, Object, Rare, Base, Size, Byte, BeforeChoice, AfterChoice][usize::from(variable.kind)]
    }
}

/// How much is modelled in one attempt.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mode {
    /// Only worlds that surely exist, as a counterexample needs; otherwise at least all that do, as a proof needs.
    pub real: bool,
    /// BEFORE makes the same choices as AFTER. That is enough for a proof, and needs no quantifier.
    pub mirror: bool,
    /// BEFORE reads each `undef` only once, which mirrors an AFTER that uses it less often.
    pub frugal: bool,
    /// Arguments may be `undef`.
    pub undef: bool,
    /// Use what is known about `!tbaa` and the C library.
    pub thorough: bool,
    /// Keep the value of each instruction.
    pub trace: bool,
    /// How often loops go round where that depends on unknowns.
    pub bound: u32,
    /// How many instructions BEFORE may run.
    pub steps: u32,
}

pub(super) struct World<'a> {
    pub objects: &'a Objects,
    pub target: &'a Target,
    pub mode: Mode,
    pub sampler: Option<Sampler<'a>>,
    pub null_is_valid: bool,
    pub pointer_bits: u32,
    assumed: Cell<Term>,
    names: Cell<u32>,
    placed: RefCell<HashSet<(Term, Term)>>,
}

pub(super) const fn object(id: u32) -> Term {
    Term::small(id as u64, OBJECT_BITS)
}

/// Whether an object is one of the function's own.
pub(super) fn is_own(object: Term) -> Term {
    object.sign()
}

impl<'a> World<'a> {
    pub fn new(
        objects: &'a Objects,
        target: &'a Target,
        null_is_valid: bool,
        mode: Mode,
        sampler: Option<Sampler<'a>>,
    ) -> World<'a> {
        let (pointer_bits, assumed) = (target.pointers[0].bits, Cell::new(Term::TRUE));
        World {
            objects,
            target,
            mode,
            sampler,
            null_is_valid,
            pointer_bits,
            assumed,
            names: Cell::new(1),
            placed: RefCell::default(),
        }
    }

    /// Leaves out the worlds in which `fact` is false.
    pub fn assume(&self, fact: Term) {
        self.assumed.set(self.assumed.get() & fact);
    }

    /// A number that has not been handed out before.
    pub fn fresh(&self) -> u32 {
        self.names.replace(self.names.get() + 1)
    }

    pub fn assumed(&self) -> Term {
        self.assumed.get()
    }

    /// The input of this kind and name at these arguments.
    pub fn ask(&self, kind: Ask, name: impl std::hash::Hash, width: u32, args: &[Term]) -> Term {
        let variable = Variable { kind: kind as u8, index: hash(name), undef: false };
        self.answer(variable, width, args).unwrap_or_else(|| Term::variable(variable, width, args))
    }

    /// The value of an input, if inputs have values and its arguments are constants.
    pub fn answer(&self, variable: Variable, width: u32, args: &[Term]) -> Option<Term> {
        self.sampler.as_ref()?.answer(self, variable, width, args)
    }

    /// The bits, the poison and the object of an input scalar.
    pub fn scalar(&self, name: impl std::hash::Hash, ty: Type, width: u32, args: &[Term]) -> [Term; 3] {
        let name = hash(name);
        let poison = self.ask(Ask::Rare, name, 1, args);
        if !ty.is_ptr() {
            let kind = if float_bits(ty).is_some() { Ask::Real } else { Ask::Integer };
            return [self.ask(kind, name, width, args), poison, object(0)];
        }
        [self.ask(Ask::Address, name, width, args), poison, self.ask(Ask::Object, name, OBJECT_BITS, args)]
    }

    /// Assumes what holds for a pointer from outside.
    pub fn admit(&self, when: Term, address: Term, id: Term) {
        self.assume(!when | !id.is(0) & (!address.is(0) | id.is(NULL.into())));
    }

    /// Assumes, in a search for a counterexample, that a pointer from outside reaches no constant.
    pub fn avoid_constants(&self, id: Term) {
        if self.mode.real && self.sampler.is_none() {
            // The solver is told the contents of a constant only where the function names it.
            self.assume(!self.is(id, |it| it.contents.is_some() || it.vague || it.storage == Storage::Alias));
        }
    }

    /// Whether an object is one of the named ones that pass `test`.
    pub fn is(&self, id: Term, test: impl Fn(&Object) -> bool) -> Term {
        match id.known() {
            Some(id) => self.objects.get(id as u32).is_some_and(test).into(),
            None => Term::any(self.objects.iter().filter(|(_, it)| test(it)).map(|(other, _)| id.is(other.into()))),
        }
    }

    /// Whether an object is one of the caller's.
    pub fn is_foreign(&self, id: Term) -> Term {
        !is_own(id) & !id.below(object(self.objects.first_foreign()))
    }

    pub fn is_writable(&self, id: Term) -> Term {
        let fixed = self.is(id, |it| matches!(it.storage, Storage::Constant | Storage::Function));
        let unnamed = self.is_foreign(id) | self.is(id, |it| it.storage == Storage::Exclusive);
        !(fixed | unnamed & self.ask(Ask::Rare, "read-only", 1, &[id]))
    }

    pub fn address(&self, value: u64) -> Term {
        Term::new(value.into(), self.pointer_bits)
    }

    /// The size of an object, other than one whose size the function computes.
    pub fn size(&self, id: Term) -> Term {
        let size = self.ask(Ask::Size, (), self.pointer_bits, &[id]);
        let named = |it: &Object, size: Term| match it.exact {
            true => size.is(it.size.into()),
            false => !size.below(size.like(it.size)),
        };
        let null = !id.is(NULL.into()) | Term::from(self.null_is_valid) | size.is(0);
        match id.known().map(|id| (id as u32, self.objects.get(id as u32))) {
            Some((_, Some(it))) if it.exact => return self.address(it.size),
            Some((NULL, _)) if !self.null_is_valid => return self.address(0),
            Some((_, it)) => self.assume(it.map_or(Term::TRUE, |it| named(it, size))),
            None if self.placed.borrow_mut().insert((id, id)) => {
                let sized = self.objects.iter().filter(|(_, it)| it.exact || it.size > 0);
                self.assume(null & Term::all(sized.map(|(other, it)| !id.is(other.into()) | named(it, size))));
            }
            None => {}
        }
        size
    }

    /// The address of an object of this size.
    pub fn base(&self, id: Term, size: Term) -> Term {
        if id.known() == Some(NULL.into()) {
            return self.address(0);
        }
        let base = self.ask(Ask::Base, (), self.pointer_bits, &[id]);
        if base.known().is_none() && !self.placed.borrow_mut().insert((id, size)) {
            return base;
        }
        let named = id.known().and_then(|id| self.objects.get(id as u32));
        let null = id.is(NULL.into());
        if !self.mode.real {
            let aligned = (base & base.like(named.map_or(1, |it| it.align.max(1)) - 1)).is(0);
            self.assume(base.is(0).equals(null) & !(base + size).below(base) & !size.sign() & aligned);
        } else if self.pointer_bits < SLOT_BITS + OBJECT_BITS + 2 {
            self.assume(null & base.is(0));
        } else {
            let slot = id.resize(self.pointer_bits, false) * base.like(1u32 << SLOT_BITS);
            let placed = match named {
                Some(it) => (base - slot).is(least_aligned(it).into()),
                None => null.ite(base.is(0), (base - slot).below(base.like(1u32 << 12)) & !base.is(0)),
            };
            self.assume(placed & size.below(size.like(1u32 << (SLOT_BITS - 1))));
        }
        base
    }

    /// How an object is called in a message.
    pub fn describe(&self, id: u32) -> String {
        match self.objects.get(id) {
            Some(object) => object.name.clone(),
            None if id <= NULL => "null".into(),
            None => format!("object{}", (id % OWN).saturating_sub(self.objects.first_foreign()) + 1),
        }
    }
}

/// Where a named object lies in its slot: it is aligned no better than it has to be.
fn least_aligned(object: &Object) -> u64 {
    if object.align == 0 { 64 } else { object.align % (1 << (SLOT_BITS - 1)) }
}
