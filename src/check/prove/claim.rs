//! What one case of a rule claims, as a formula that any counterexample satisfies.

use super::case::{Case, Id, Origin, Reading, Side, Step, Time, kind, out_of_reach};
use super::control::{End, Path};
use super::memory::Trace;
use crate::check::term::{self, Term, Variable};
use crate::ir::Opcode;
use crate::rewrite::{Form, Kind, Sort};

/// This many of the left side's choices of one bit are written out, which spares the solver a quantifier.
const MAX_EXPANDED: usize = 8;

/// All that one side can do.
pub struct Behaviour {
    pub paths: Vec<Path>,
    pub undefined: Term,
}

pub struct Claim {
    /// When the rule applies.
    pub premise: Term,
    /// When it applies and is wrong, if that holds for all values of the universal unknowns.
    pub violation: Term,
    pub left: Behaviour,
    pub right: Behaviour,
}

impl Case<'_> {
    pub fn claim(&mut self) -> Step<Claim> {
        let rule = self.rule;
        let makes_pointer = |term: &super::Syntax| matches!(term.kind, Kind::Op(op, _) if op.code == Opcode::IntToPtr);
        if rule.mentions(Form::Once) && rule.lhs.contains(&makes_pointer) {
            return out_of_reach("it rests on which object `inttoptr` picks for an integer with no other use");
        }
        self.root = self.pattern(&rule.lhs, Default::default())?;
        self.each(&rule.guards, &mut |this, guard| this.require(guard))?;
        let result = self.build(&rule.rhs, Origin::Built)?;
        self.assume_parallels()?;
        self.assume_earlier_turn(result)?;
        // The right side goes first, so that a `freeze` which it keeps is not the left side's to choose.
        let (right, left) = (self.behaviour(Side::Right, result)?, self.behaviour(Side::Left, self.root)?);
        let mut wrong = right.undefined;
        for (new, old) in right.paths.iter().flat_map(|new| left.paths.iter().map(move |old| (new, old))) {
            wrong |= new.when & old.when & !(new.end.refines(&old.end) & self.refines_trace(&new.trace, &old.trace));
        }
        let [premise, wrong] = [self.premise, wrong & !left.undefined].map(|formula| self.settle(formula));
        Ok(Claim { premise, violation: premise & expand(wrong), left, right })
    }

    fn assume_parallels(&mut self) -> Step<()> {
        for (holds, a, b) in std::mem::take(&mut self.parallels) {
            if [a, b].iter().all(|&edge| self.edge(edge).exit.is_none()) {
                let is_same = |this: &mut Self| Ok(this.cross(a, &[])?.1.is_same(this.cross(b, &[])?.1));
                let is_same = self.keeping_undef(|this| this.always(is_same))?;
                self.assume(!holds | is_same)?;
            }
        }
        Ok(())
    }

    /// A phi that is its own input has been run before, and by induction the rule held then.
    fn assume_earlier_turn(&mut self, result: Id) -> Step<()> {
        let phi = self.resolve(self.root);
        if self.opcode(phi) == Some(Opcode::Phi)
            && self.nodes[phi].ty.is_some()
            && let Some((input, time)) = self.input(phi)
            && self.resolve(input) == phi
        {
            let held = |this: &mut Self| Ok(this.read(result)?.refines(this.read(phi)?));
            let held = self.at(time, |this| this.keeping_undef(|this| this.always(held)))?;
            self.assume(held)?;
        }
        Ok(())
    }

    fn behaviour(&mut self, side: Side, id: Id) -> Step<Behaviour> {
        (self.undefined, self.time) = (Term::FALSE, Time::new());
        let paths = self.seen(side, Reading::Either, |this| {
            let (trace, values) = match this.rule.lhs.sort {
                Sort::Edge | Sort::Exit => return this.run(id),
                Sort::State => (this.history(id)?, Vec::new()),
                // Two uses of a `freeze` agree.
                _ if this.opcode(this.resolve(this.root)) == Some(Opcode::Freeze) => {
                    (Trace::default(), vec![this.read(id)?, this.read(id)?])
                }
                _ => (Trace::default(), vec![this.read(id)?]),
            };
            Ok(vec![Path { when: Term::TRUE, trace, end: End::Gives(values) }])
        })?;
        Ok(Behaviour { paths, undefined: self.undefined })
    }

    /// Takes undef from all that the right side uses at most once. Any value that it sees then, the left side could
    /// see at every use.
    pub fn settle(&self, formula: Term) -> Term {
        if self.uses.is_empty() {
            return formula;
        }
        formula.substitute(|Variable { kind, index, .. }, _, _| match kind {
            kind::FIXED | kind::LEFT_UNDEF => None,
            _ if self.uses.get(&((index >> 32) as Id)).is_none_or(|&uses| uses < 2) => Some(Term::FALSE),
            _ => (kind == kind::SECOND_PICK).then_some(Term::TRUE),
        })
    }
}

fn expand(formula: Term) -> Term {
    let is_choice = |part: &Term| part.width() == 1 && part.as_variable().is_some_and(super::case::is_universal);
    let choices = term::parts(&[formula], |_| true).into_iter().filter(is_choice).take(MAX_EXPANDED);
    choices.fold(formula, |formula, choice| {
        let given = |value: Term| formula.substitute(|_, part, _| (part == choice).then_some(value));
        given(Term::FALSE) & given(Term::TRUE)
    })
}
