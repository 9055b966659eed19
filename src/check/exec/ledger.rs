//! What a run notes on the side: undefined behaviour, choices, and where the model is not exact.

use std::borrow::Cow;
use std::hash::Hash;

use super::{Lane, Machine};
use crate::check::term::{self, Term, Variable};
use crate::check::text::hash;
use crate::check::world::Ask;
use crate::collections::HashMap;
use crate::ir::Value;

/// The error names what is not modelled.
pub type Step<T> = Result<T, Cow<'static, str>>;

pub struct Fault {
    pub when: Term,
    pub inst: Value,
    pub why: &'static str,
}

/// A promise that is not checked. AFTER may make it only where BEFORE makes it too.
pub struct Claim {
    pub when: Term,
    pub key: u64,
    pub address: Term,
    pub writes: bool,
    pub what: &'static str,
}

#[derive(Default)]
pub struct Ledger {
    pub undefined: Vec<Fault>,
    /// Where the model may allow what cannot happen, or miss undefined behaviour: no counterexample may rest on it.
    pub doubts: Vec<(Term, String)>,
    /// Where the model may miss what can happen: no proof may pass through it.
    pub gaps: Vec<(Term, String)>,
    pub claims: Vec<Claim>,
    /// Where memory is read that was never written. LLVM is moving from `undef` to `poison` for that.
    pub unwritten: Vec<Term>,
    /// When which of the caller's objects are freed.
    pub freed: Vec<(Term, Term)>,
    pub too_large: bool,
    /// The work of comparing what calls see of memory, which makes no terms where all is known.
    pub(super) recalling: usize,
    pub(super) activity: Option<Term>,
    /// How many choices of each name have been made.
    pub choices: HashMap<u32, u32>,
}

impl Machine<'_> {
    /// The condition on the current path, unless it is plainly false.
    fn here(&self, when: Term) -> Option<Term> {
        Some(when).filter(|&when| when != Term::FALSE).map(|when| self.guard & when).filter(|&when| when != Term::FALSE)
    }

    pub(super) fn undefined(&self, when: Term, why: &'static str) {
        if let Some(when) = self.here(when) {
            self.ledger.borrow_mut().undefined.push(Fault { when, inst: self.inst, why });
        }
    }

    pub fn doubt(&self, when: Term, what: &str) {
        if let Some(when) = self.here(when) {
            self.ledger.borrow_mut().doubts.push((when, what.to_owned()));
        }
    }

    pub fn gap(&self, when: Term, what: &str) {
        if let Some(when) = self.here(when) {
            self.ledger.borrow_mut().gaps.push((when, what.to_owned()));
        }
    }

    pub fn unmodelled(&self, when: Term, what: &str) {
        self.doubt(when, what);
        self.gap(when, what);
    }

    pub(super) fn claim(&self, when: Term, key: u64, address: Term, writes: bool, what: &'static str) {
        if let Some(when) = self.here(when).filter(|_| !self.world.mode.real) {
            self.ledger.borrow_mut().claims.push(Claim { when, key, address, writes, what });
        }
    }

    /// Notes what may or may not be undefined behaviour.
    pub(super) fn suspect(&self, when: Term, address: Term, what: &'static str) {
        self.claim(when, hash(what), address, false, what);
        self.doubt(when & self.before.is_none().into(), what);
    }

    /// Notes that something has happened which a loop's phis do not show.
    pub(super) fn stir(&self) {
        let activity = self.activity();
        self.ledger.borrow_mut().activity = Some(activity + self.guard.resize(32, false));
    }

    /// Any value. Where choices are mirrored, the n-th of one name is the same on both sides.
    pub(super) fn choose(&self, name: impl Hash, width: u32) -> Term {
        self.stir();
        self.choice((hash(name) >> 32) as u32, width, false)
    }

    /// Any value, and another at each use.
    pub(super) fn undef(&self, name: impl Hash, width: u32) -> Term {
        self.choice((hash((name, width)) >> 32) as u32, width, true)
    }

    fn choice(&self, name: u32, width: u32, undef: bool) -> Term {
        let kind = if self.before.is_some() || self.world.mode.mirror { Ask::AfterChoice } else { Ask::BeforeChoice };
        let mut ledger = self.ledger.borrow_mut();
        let count = ledger.choices.entry(name).or_default();
        *count += 1;
        Term::variable(
            Variable { kind: kind as u8, index: u64::from(name) << 32 | u64::from(*count), undef },
            width,
            &[],
        )
    }

    fn replace_undef(&self, lanes: &mut [Lane], mut replace: impl FnMut(Variable, u32) -> Term) {
        if lanes.iter().any(Lane::has_undef) && term::count() <= super::MAX_TERMS {
            let mut terms: Vec<Term> = lanes.iter().flat_map(|lane| lane.terms()).collect();
            term::substitute(&mut terms, Term::has_undef, |it, old, _| it.undef.then(|| replace(it, old.width())));
            std::iter::zip(lanes, terms.as_chunks().0).for_each(|(lane, &terms)| *lane = Lane::from_terms(terms));
        }
    }

    /// Makes the value another use of itself.
    pub fn reread(&self, lanes: &mut [Lane]) {
        self.replace_undef(lanes, |variable, width| self.choice((variable.index >> 32) as u32, width, true));
    }

    /// Makes all later uses of the value agree.
    pub(super) fn settle(&self, lanes: &mut [Lane]) {
        self.replace_undef(lanes, |variable, width| {
            self.stir();
            Term::variable(Variable { undef: false, ..variable }, width, &[])
        });
    }

    /// The one value of a lane that must be neither poison nor undef `when` something holds.
    pub(super) fn firm(&self, lane: Lane, when: Term, why: &'static str) -> Lane {
        if !lane.has_undef() {
            self.undefined(when & lane.poison, why);
            return Lane { poison: lane.poison & !when, ..lane };
        }
        let reading = |value: fn(u32) -> u128| {
            let mut read = [lane];
            self.replace_undef(&mut read, |_, width| Term::new(value(width), width));
            read[0]
        };
        // A few fixed readings show most variation without a search through choices.
        let fixed = reading(|_| 0);
        let others = [lane, reading(|_| 1), reading(|_| u128::MAX), reading(|width| 1 << (width - 1))];
        let varies = Term::any(others.map(|it| it.poison | !it.bits.equals(fixed.bits)));
        self.undefined(when & varies, why);
        let strays = Term::any(others.map(|it| !it.object.equals(fixed.object)));
        self.doubt(when & !varies & strays, "which of two objects at one address undef picks");
        Lane { poison: fixed.poison & !when, ..fixed }
    }
}
