//! Builds a rule's result, and the terms of its guards, from what the pattern has bound.

use super::Syntax;
use super::case::{Bound, Case, Id, Origin, Reading, Side, Step, Stop, Topic, What, applies, unmodelled};
use super::types::Ty;
use crate::check::term::Term;
use crate::ir::{Flags, MAX_INT_BITS, Op, Opcode, Predicate, Traits};
use crate::rewrite::rule::Slot;
use crate::rewrite::{Form, Kind, Sort};

impl Case<'_> {
    /// Like `type_of`, but a number that nothing gives a type gets the widest.
    pub fn number_type(&self, term: &Syntax) -> Ty {
        self.type_of(term).unwrap_or(Ty::Int(MAX_INT_BITS))
    }

    pub fn listed(&self, slot: Slot) -> Step<Vec<Id>> {
        let Bound::List(items) = &self.slots[usize::from(slot)] else { return Err(Stop::Inapplicable) };
        items.iter().map(|item| if let Bound::Node(id) = item { Ok(*id) } else { Err(Stop::Inapplicable) }).collect()
    }

    /// Visits operands in order, with repetitions unrolled and exceptions left out or not.
    pub fn each(&mut self, terms: &[Syntax], visit: &mut dyn FnMut(&mut Self, &Syntax) -> Step<()>) -> Step<()> {
        for term in terms {
            match &term.kind {
                Kind::Form(Form::Except, _) => {
                    let (is_left_out, holds) = (self.pick(&[false, true]), self.holds(&term.args[0])?);
                    self.assume(holds.equals(is_left_out.into()))?;
                    if !is_left_out {
                        self.each(&term.args[1..], visit)?;
                    }
                }
                Kind::Repeat(sequences) => self.unroll(sequences, &term.args, visit)?,
                _ => visit(self, term)?,
            }
        }
        Ok(())
    }

    fn unroll(
        &mut self,
        sequences: &[Slot],
        terms: &[Syntax],
        visit: &mut dyn FnMut(&mut Self, &Syntax) -> Step<()>,
    ) -> Step<()> {
        let mut lists: Vec<Bound> = sequences.iter().map(|&slot| self.slots[usize::from(slot)].clone()).collect();
        let mut lengths =
            lists.iter().filter_map(|list| if let Bound::List(it) = list { Some(it.len()) } else { None });
        let turns = lengths.next().filter(|&turns| lengths.all(|length| length == turns)).ok_or(Stop::Inapplicable)?;
        // A repeated `let` binds its variable anew in each turn.
        let (unbound, mut bound_here) = (lists.iter().position(|list| *list == Bound::Nothing), Vec::new());
        let done = (0..turns).try_for_each(|turn| {
            for (&slot, list) in sequences.iter().zip(&lists) {
                self.slots[usize::from(slot)] = if let Bound::List(items) = list { &items[turn] } else { list }.clone();
            }
            self.each(terms, visit)?;
            bound_here.extend(unbound.map(|index| self.slots[usize::from(sequences[index])].clone()));
            Ok(())
        });
        if let Some(index) = unbound {
            lists[index] = Bound::List(bound_here);
        }
        sequences.iter().zip(lists).for_each(|(&slot, list)| self.slots[usize::from(slot)] = list);
        done
    }

    pub fn build_all(&mut self, terms: &[Syntax], origin: Origin) -> Step<Vec<Id>> {
        let mut built = Vec::new();
        self.each(terms, &mut |this, term| {
            match term.kind {
                Kind::List(slot) => built.extend(this.listed(slot)?),
                Kind::Op(op, _) if op.code == Opcode::Phi => built.extend(this.phis(term, origin)?),
                _ => built.push(this.build(term, origin)?),
            }
            Ok(())
        })?;
        Ok(built)
    }

    /// Builds an instruction, or with [`Origin::Judged`] a term that the engine only works out.
    pub fn build(&mut self, term: &Syntax, origin: Origin) -> Step<Id> {
        let (origin, args) = (if term.constant { Origin::Judged } else { origin }, &term.args[..]);
        let ty = if origin == Origin::Judged { Some(self.number_type(term)) } else { self.type_of(term) };
        let word = What::Word(term.kind.clone());
        match term.kind {
            Kind::Var(slot) => self.bound(slot),
            Kind::Wild if term.sort == Sort::State => self.state_here(),
            Kind::Number(number) => self.literal(number, ty),
            Kind::Op(op, _) if op.code == Opcode::Phi => self.phis(term, origin)?.pop().ok_or(Stop::Inapplicable),
            Kind::Op(op, flags) => {
                let operands = self.build_all(args, origin)?;
                self.make(op, flags, term, &operands, origin)
            }
            Kind::OpVar { slot, .. } => {
                let operands = [vec![self.bound(slot)?], self.build_all(args, origin)?].concat();
                self.application(&term.kind, &operands, ty, origin)
            }
            Kind::Form(Form::Resize, _) => {
                let value = self.build(&args[0], origin)?;
                let widens = Some(self.ty(value)?.width()) < ty.map(Ty::width);
                self.make(
                    if widens { Opcode::ZExt } else { Opcode::Trunc }.into(),
                    Flags::empty(),
                    term,
                    &[value],
                    origin,
                )
            }
            Kind::Form(Form::Carried, _) => self.build(&args[0], origin),
            Kind::Form(Form::Pin, _) => {
                let value = self.build(&args[1], origin)?;
                self.make(Opcode::Freeze.into(), Flags::empty(), term, &[value], origin)
            }
            Kind::Form(Form::Null | Form::Undef | Form::Poison, _) => {
                Ok(self.add(word, &[], Some(self.type_of(term).ok_or(Stop::Inapplicable)?), origin))
            }
            Kind::Form(Form::Offset | Form::Effect | Form::Table | Form::Given, _) => {
                let operands = self.build_all(args, origin)?;
                let ty = if term.form() == Some(Form::Offset) { self.nodes[operands[0]].ty } else { ty };
                applies(self.type_of(term).is_none_or(|expected| Some(expected) == ty))?;
                Ok(self.add(word, &operands, ty, origin))
            }
            Kind::Form(form @ (Form::On | Form::At | Form::Input), _) => {
                let edge = self.build(&args[0], Origin::Built)?;
                let arrival = self.arrival(edge)?;
                let time = if form == Form::At { arrival.before } else { arrival.after };
                let value = self.at(time, |this| this.build(&args[1], origin))?;
                if args[1].form() == Some(Form::Current) && self.edge(edge).enters.is_none() {
                    // A block ends in one state, whichever edge it takes.
                    return Ok(value);
                }
                Ok(self.add(word, &[edge, value], self.nodes[value].ty, origin))
            }
            Kind::Form(Form::Nth, _) => {
                let (position, items) = (self.number(&args[0])?, self.build_all(&args[1..], Origin::Built)?);
                applies(!items.is_empty())?;
                let index = self.choices.pick(items.len());
                self.assume(position.resize(MAX_INT_BITS, false).is(index as u128)).map(|()| items[index])
            }
            Kind::Form(Form::Decider, _) => {
                // It has been branched on, above the block.
                let ty = self.meet_type(term).ok_or(Stop::Inapplicable)?;
                let bits = self.fresh(ty.bits());
                Ok(self.add(What::Steady(bits), &[], Some(ty), origin))
            }
            Kind::Form(..) if matches!(term.sort, Sort::Edge | Sort::Exit) => self.build_control(term),
            Kind::Form(form, _) => self.judge_form(form, term),
            _ => unmodelled(&term.kind),
        }
    }

    fn bound(&self, slot: Slot) -> Step<Id> {
        if let Bound::Node(id) = self.slots[usize::from(slot)] { Ok(id) } else { Err(Stop::Inapplicable) }
    }

    fn make(&mut self, op: Op, flags: Flags, term: &Syntax, operands: &[Id], origin: Origin) -> Step<Id> {
        let ty = match self.type_of(term) {
            _ if matches!(term.sort, Sort::State | Sort::Exit) => None,
            None if origin == Origin::Judged => Some(self.number_type(term)),
            None if op.code == Opcode::Gep => self.nodes[operands[1]].ty,
            ty => Some(ty.ok_or(Stop::Inapplicable)?),
        };
        if op.code.is(Traits::CAST) && self.nodes[operands[0]].ty == ty {
            return Ok(operands[0]);
        }
        let id = self.add(What::Word(Kind::Op(op, flags)), operands, ty, origin);
        self.check_types(id)?;
        if origin == Origin::Judged
            && matches!(ty, Some(Ty::Int(_)))
            && op.code.is(Traits::PURE)
            && operands.iter().all(|&operand| self.constant(operand).is_some())
        {
            let value = self.seen(Side::Guard, Reading::First, |this| this.read(id))?;
            return Ok(self.add_constant(value.bits));
        }
        Ok(id)
    }

    /// Applies an operator variable. It is tried as a real operation first, for a counterexample that is easy to
    /// read, and then as an unknown function.
    pub fn application(&mut self, kind: &Kind, args: &[Id], ty: Option<Ty>, origin: Origin) -> Step<Id> {
        let (operator, ty) = (args[0], ty.ok_or(Stop::Inapplicable)?);
        let types = args[1..].iter().map(|&arg| self.ty(arg)).collect::<Step<Vec<Ty>>>()?;
        self.nodes[operator].ty = Some(ty);
        if self.decide(Topic::Operator, operator, &[], &[true, false]) {
            let op = match types[..] {
                [a @ Ty::Int(_)] if a == ty => Opcode::Abs.into(),
                [a @ Ty::Int(_), b] if a == b && ty == Ty::Int(1) => Op::icmp(Predicate::Ult),
                [a @ Ty::Int(_), b] if a == b && a == ty => Opcode::UDiv.into(),
                _ => return Err(Stop::Inapplicable),
            };
            applies(*self.operators.entry(operator).or_insert(op) == op)?;
            let op = if matches!(kind, Kind::OpVar { inverse: true, .. }) { op.inverted() } else { Some(op) };
            let word = What::Word(Kind::Op(op.ok_or(Stop::Inapplicable)?, Flags::empty()));
            return Ok(self.add(word, &args[1..], Some(ty), origin));
        }
        applies(ty == Ty::Int(1) || !matches!(kind, Kind::OpVar { inverse: true, .. }))?;
        Ok(self.add(What::Word(kind.clone()), args, Some(ty), origin))
    }

    /// A phi, or one for each position if its inputs are lists.
    fn phis(&mut self, term: &Syntax, origin: Origin) -> Step<Vec<Id>> {
        let (block, mut rows) = (self.build(&term.args[0], origin)?, Vec::new());
        self.each(&term.args[1..], &mut |this, row| {
            rows.push(this.build_all(std::slice::from_ref(row), origin)?);
            Ok(())
        })?;
        applies(self.incoming.get(&block).map(Vec::len) == Some(rows.len()))?;
        applies(rows.iter().all(|row| row.len() == rows[0].len()))?;
        let phi = |column: usize| {
            let args: Vec<Id> = [block].into_iter().chain(rows.iter().map(|row| row[column])).collect();
            let ty = self.nodes[args[1]].ty;
            applies(args[1..].iter().all(|&input| self.nodes[input].ty == ty))?;
            Ok(self.add(What::Word(term.kind.clone()), &args, ty, origin))
        };
        (0..rows[0].len()).map(phi).collect()
    }

    fn build_control(&mut self, term: &Syntax) -> Step<Id> {
        use Form::*;
        let Option::Some(form @ (Do | Inline | Via | Shared | Block | Merge | MergeCases | With | Taken)) = term.form()
        else {
            return unmodelled(&term.kind);
        };
        let args = self.build_all(&term.args, Origin::Built)?;
        match form {
            Taken => return self.taken(args[0], args[1]),
            With => {
                let mut edge = args[0];
                while self.form(edge) == Option::Some(With) {
                    edge = self.nodes[edge].args[0];
                }
                self.edge(edge).inputs.push(args[1]);
            }
            _ => {}
        }
        Ok(self.add(What::Word(term.kind.clone()), &args, None, Origin::Built))
    }

    /// The edge by which a branch or a switch leaves for a constant.
    fn taken(&mut self, exit: Id, key: Id) -> Step<Id> {
        let ways = self.ways(exit, |this, value| {
            applies(this.nodes[value].ty == this.nodes[key].ty)?;
            this.known_number(key)
        })?;
        let (condition, edge): (Term, Id) = self.pick(&ways);
        self.assume(condition).map(|()| edge)
    }
}
