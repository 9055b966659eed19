//! What it tells about a program that a guard holds.
//!
//! The engine's analyses may fail to see what is so. A guard is therefore an unknown truth value that implies its
//! meaning, and its failing implies nothing. Only constants are worked out exactly.

use super::case::{Bound, Case, Id, Origin, Reading, Side, Step, Stop, Time, Topic, What, applies, unmodelled};
use super::control::{Body, Fate};
use super::memory::Effect;
use super::types::{Layout, Ty, Val};
use super::{MAX_LENGTH, Syntax};
use crate::check::Binary;
use crate::check::term::Term;
use crate::ir::{Opcode, Traits, mask};
use crate::rewrite::{Form, Kind, Sort};

impl Case<'_> {
    /// Assumes a guard of the rule itself. Those that make two edges or calls alike do so outright.
    pub fn require(&mut self, guard: &Syntax) -> Step<()> {
        let is_of_edges = guard.args.first().is_some_and(|arg| arg.sort == Sort::Edge);
        match guard.form() {
            Some(Form::Alike) => {
                let calls = self.build_all(&guard.args, Origin::Built)?;
                let [a, b] = [calls[0], calls[1]].map(|call| self.original(call));
                applies(self.fate(a) == self.fate(b))?;
                self.twins.extend((a != b).then_some((b, a)));
                return Ok(());
            }
            Some(Form::Same | Form::Parallel) if is_of_edges => {
                let edges = self.build_all(&guard.args, Origin::Built)?;
                let [a, b] = [edges[0], edges[1]].map(|edge| self.original(edge));
                match [a, b].map(|edge| self.edge(edge).exit.is_some()) {
                    [false, true] => self.twins.insert(a, b),
                    [true, false] => self.twins.insert(b, a),
                    _ => None,
                };
                self.arrivals.clear();
            }
            _ => {}
        }
        let holds = self.holds(guard)?;
        self.assume(holds)
    }

    /// Whether the engine finds a condition to be true. One that has no meaning is not.
    pub fn holds(&mut self, guard: &Syntax) -> Step<Term> {
        let outer = std::mem::replace(&mut self.premise, Term::TRUE);
        let holds = self.number(guard).map(|truth| truth & self.premise);
        self.premise = outer;
        if let Err(Stop::Inapplicable) = holds { Ok(Term::FALSE) } else { holds }
    }

    /// The one value that the engine finds a term to have.
    pub fn number(&mut self, term: &Syntax) -> Step<Term> {
        let id = self.build(term, Origin::Judged)?;
        self.known_number(id)
    }

    pub fn known_number(&mut self, id: Id) -> Step<Term> {
        if let Some(number) = self.constant(id) {
            return Ok(number);
        }
        let number = self.fresh(self.ty(id)?.width());
        let is_known = self.is_among(id, &[number])?;
        self.assume(is_known).map(|()| number)
    }

    fn numbers(&mut self, terms: &[Syntax]) -> Step<Vec<Term>> {
        let mut numbers = Vec::new();
        self.each(terms, &mut |this, term| this.number(term).map(|number| numbers.push(number)))?;
        Ok(numbers)
    }

    fn is_among(&mut self, id: Id, keys: &[Term]) -> Step<Term> {
        self.maybe(|this| {
            let value = this.read(id)?;
            Ok(value.is_poison() | is_in(value.number(), keys))
        })
    }

    /// An answer of the engine that implies a fact.
    fn maybe(&mut self, fact: impl FnMut(&mut Self) -> Step<Term>) -> Step<Term> {
        Ok(self.fresh(1) & self.always(fact)?)
    }

    /// Whether a fact holds for both values of what is undef. In the e-graph, it holds on the edges into a block too.
    pub fn always(&mut self, mut fact: impl FnMut(&mut Self) -> Step<Term>) -> Step<Term> {
        let mut views = vec![(Reading::First, self.time.clone())];
        if !self.rule.unites {
            views.push((Reading::Second, self.time.clone()));
        } else if self.time.is_empty() {
            views.extend(self.blocks().into_iter().map(|block| (Reading::First, Time::from_slice(&[block]))));
        }
        views.into_iter().try_fold(Term::TRUE, |all, (reading, time)| {
            let outer = std::mem::replace(&mut self.moot, Term::FALSE);
            let holds = self.at(time, |this| this.seen(Side::Guard, reading, &mut fact));
            let moot = std::mem::replace(&mut self.moot, outer);
            Ok(all & (holds? | moot))
        })
    }

    pub fn are_same(&mut self, a: Id, b: Id) -> Step<Term> {
        self.keeping_undef(|this| this.always(|this| Ok(this.read(a)?.is_same(this.read(b)?))))
    }

    fn is_above(&mut self, id: Id, block: Id) -> Step<Term> {
        let times = [self.time.clone(), self.time.iter().copied().chain([block]).collect()];
        self.always(|this| {
            let [now, before] = times.clone().map(|time| this.at(time, |this| this.read(id)));
            Ok(now?.is_same(before?))
        })
    }

    /// The blocks that have a phi.
    fn blocks(&self) -> Vec<Id> {
        let mut blocks: Vec<Id> = self.incoming.keys().copied().collect();
        blocks.sort_unstable();
        blocks
    }

    fn both_values(&mut self, id: Id) -> Step<(Val, Val)> {
        let mut read = |reading| self.seen(Side::Guard, reading, |this| this.read(id));
        Ok((read(Reading::First)?, read(Reading::Second)?))
    }

    fn is_defined(&mut self, id: Id) -> Step<Term> {
        self.both_values(id).map(|(first, second)| !first.is_poison() & first.is_same(second))
    }

    /// A number or a guard that the engine works out.
    pub fn judge_form(&mut self, form: Form, term: &Syntax) -> Step<Id> {
        let (ty, args) = (self.number_type(term), &term.args[..]);
        let fitted = |number: usize| applies(number as u128 <= mask(ty.width())).map(|()| number as u128);
        let exactly = |number: usize| fitted(number).map(|number| Term::new(number, ty.width()));
        let bits = match form {
            Form::Known if matches!(ty, Ty::Ptr(_)) => {
                let address = self.number(&args[0])?;
                self.assume(address.is(0))?;
                let null = What::Word(Kind::Form(Form::Null, Default::default()));
                return Ok(self.add(null, &[], Some(ty), Origin::Judged));
            }
            Form::Known if matches!(ty, Ty::Record(..)) => return Err(Stop::Inapplicable),
            Form::Known => self.number(&args[0])?,
            Form::Width => exactly(self.type_of(&args[0]).ok_or(Stop::Inapplicable)?.width() as usize)?,
            Form::Members => match self.type_of(&args[0]) {
                Some(record @ Ty::Record(Layout::Pair | Layout::Triple, _)) => exactly(record.scalars() as usize)?,
                _ => return Err(Stop::Inapplicable),
            },
            Form::Count if !term.contains(&|part| part.form() == Some(Form::Except)) => {
                let mut count = 0;
                self.each(args, &mut |_, _| {
                    count += 1;
                    Ok(())
                })?;
                exactly(count)?
            }
            Form::Count | Form::Size | Form::Registers => self.fresh(ty.width().min(8)).resize(ty.width(), false),
            Form::Spread => self.fresh(ty.width()),
            Form::SignBit => Term::new(1 << (ty.width() - 1), ty.width()),
            Form::Log2 => {
                let (power, exponent) = (self.number(&args[0])?, self.fresh(ty.width()));
                self.assume(power.like(1u8).apply(Binary::Shl, exponent).equals(power) & !power.is(0))?;
                exponent
            }
            Form::Least | Form::Greatest => extreme(&self.numbers(args)?, form == Form::Least)?,
            Form::Union => self.numbers(args)?.into_iter().fold(Term::new(0, ty.width()), |all, number| all | number),
            Form::Ones => {
                let number = self.number(&args[0])?;
                let bits = (0..number.width()).map(|index| number.bits(index, 1).resize(8, false));
                let ones = bits.fold(Term::new(0, 8), |sum, bit| sum + bit);
                self.assume(ones.resize(ty.width(), false).resize(8, false).equals(ones))?;
                ones.resize(ty.width(), false)
            }
            Form::Sum => self.numbers(args)?.into_iter().fold(Term::new(0, ty.width()), |sum, number| sum + number),
            _ => self.test(form, term)?,
        };
        Ok(self.add_constant(bits))
    }

    fn test(&mut self, form: Form, term: &Syntax) -> Step<Term> {
        let args = &term.args[..];
        match form {
            // These only say when a rule pays.
            Form::Exists
            | Form::Legal
            | Form::Once
            | Form::Sole
            | Form::Header
            | Form::Unique
            | Form::Enters
            | Form::TailCall => Ok(self.fresh(1)),
            // Metadata is not modelled, and calls are alike only by a guard of their own.
            Form::Retypes | Form::Alike => Ok(self.fresh(1)),
            Form::Const => {
                let value = self.build(&args[0], Origin::Built)?;
                self.blocks().into_iter().try_fold(self.fresh(1), |all, block| Ok(all & self.is_above(value, block)?))
            }
            Form::Let => self.bind_let(&args[0], &args[1]).map(|()| Term::TRUE),
            Form::Unless => Ok(!self.holds(&args[0])?),
            Form::Some => {
                let mut any = Term::FALSE;
                self.each(args, &mut |this, guard| this.holds(guard).map(|holds| any |= holds))?;
                Ok(any)
            }
            Form::Covers => {
                let (value, keys) = (self.build(&args[0], Origin::Judged)?, self.numbers(&args[1..])?);
                self.is_among(value, &keys)
            }
            Form::Same if args[0].sort == Sort::Edge => self.test_edges(Form::Parallel, args),
            Form::Parallel | Form::Meet | Form::Pure | Form::Empty | Form::Returns | Form::DeadEnd => {
                self.test_edges(form, args)
            }
            Form::Compare | Form::Cast | Form::Safe | Form::Call | Form::Assumption | Form::NoReturn => {
                let operator = self.build(&args[0], Origin::Built)?;
                Ok(self.test_operator(form, operator))
            }
            Form::Same | Form::Above | Form::Apart | Form::Defined | Form::Invalid | Form::Current | Form::Local => {
                self.test_values(form, args)
            }
            Form::NoUnwind | Form::CleanupOnly => {
                let call = self.build(&args[0], Origin::Built)?;
                let holds =
                    if form == Form::NoUnwind { self.fate(call) != Fate::Unwinds } else { self.is_cleanup(call) };
                Ok(self.fresh(1) & holds.into())
            }
            _ => unmodelled(&term.kind),
        }
    }

    fn test_values(&mut self, form: Form, args: &[Syntax]) -> Step<Term> {
        let ids = self.build_all(args, Origin::Built)?;
        let (first, last) = (ids[0], ids[ids.len() - 1]);
        let fact = match form {
            Form::Apart => return Ok(self.path(first).iter().zip(self.path(last)).any(|(a, b)| a != b).into()),
            Form::Same if matches!(args[0].sort, Sort::Value(..) | Sort::Fixed(_)) => {
                // An input on an edge is compared with what the other value is there.
                let time = match [first, last].into_iter().find(|&id| self.form(id) == Some(Form::Input)) {
                    Some(input) => self.arrival(self.nodes[input].args[0])?.before,
                    None => self.time.clone(),
                };
                self.at(time, |this| this.are_same(first, last))?
            }
            Form::Above => self.is_above(first, last)?,
            Form::Defined => self.always(|this| this.is_defined(first))?,
            Form::Invalid => self.keeping_undef(|this| {
                this.always(|this| {
                    let value = this.both_values(first)?.0;
                    Ok(!this.is_defined(first)? | this.is_bad_null(value))
                })
            })?,
            Form::Local => self.always(|this| this.read(first).map(|pointer| this.is_local(pointer)))?,
            Form::Current => self.is_current(first)?,
            _ => return unmodelled(&Kind::Form(form, Default::default())),
        };
        Ok(self.fresh(1) & fact)
    }

    fn test_operator(&mut self, form: Form, operator: Id) -> Term {
        let named = self.operators.get(&operator).copied();
        match (form, named) {
            (Form::Call, _) => self.effect(operator).is_call().into(),
            (Form::Assumption, _) => (self.effect(operator) == Effect::Assumption).into(),
            (Form::NoReturn, _) => self.fresh(1) & self.effect(operator).halts().into(),
            (Form::Compare, Some(op)) => op.inverted().is_some().into(),
            (Form::Cast, Some(op)) => op.code.is(Traits::CAST).into(),
            (_, Some(op)) => (!op.code.is(Traits::TRAPS)).into(),
            (Form::Compare, None) if self.nodes[operator].ty != Some(Ty::Int(1)) => Term::FALSE,
            (_, None) => {
                let [safe, spreads] = [Topic::Safe, Topic::Spreads].map(|it| self.unknown(it, operator, &[], 1, &[]));
                if form == Form::Safe { safe } else { self.fresh(1) & safe & spreads }
            }
        }
    }

    fn test_edges(&mut self, form: Form, args: &[Syntax]) -> Step<Term> {
        let (edges, answer) = (self.build_all(args, Origin::Built)?, self.fresh(1));
        let edges: Vec<Id> = edges.into_iter().map(|edge| self.original(edge)).collect();
        let &edge = edges.first().ok_or(Stop::Inapplicable)?;
        let (exit, has_effect) = (self.edge(edge).exit, self.edge(edge).effect.is_some());
        let fact = match (form, exit) {
            (Form::Meet | Form::Parallel, _) => {
                if form == Form::Parallel {
                    self.parallels.push((answer, edge, edges[1]));
                }
                let target = self.target(edge);
                Term::all(edges.iter().map(|&other| self.target(other).equals(target)))
            }
            (Form::DeadEnd, None) => self.is_dead_end(edge),
            (_, None) => Term::TRUE,
            (Form::Pure | Form::Empty, _) => (!has_effect && self.body(edge) == Body::Pure).into(),
            (_, Some(exit)) => {
                let ends = form == Form::Returns || self.opcode(exit) == Some(Opcode::Unreachable);
                (ends && self.passes_through(edge)).into()
            }
        };
        Ok(answer & fact)
    }

    fn bind_let(&mut self, variable: &Syntax, value: &Syntax) -> Step<()> {
        let (slot, bound) = match (&variable.kind, value.form()) {
            (Kind::Repeat(sequences), Some(Form::Gaps)) if sequences.len() == 1 => (sequences[0], self.gaps(value)?),
            (Kind::Repeat(sequences), Some(Form::Others)) if sequences.len() == 1 => {
                (sequences[0], self.others(value)?)
            }
            (Kind::Repeat(_), _) => return unmodelled(&value.kind),
            (&Kind::Var(slot), _) => {
                let mut id = self.build(value, Origin::Built)?;
                if let (Sort::Value(slot, _), Some(ty)) = (variable.sort, self.nodes[id].ty) {
                    self.slots[usize::from(slot)] = Bound::Type(ty);
                }
                if variable.constant {
                    let number = self.known_number(id)?;
                    id = self.add_constant(number);
                }
                (slot, Bound::Node(id))
            }
            _ => return Err(Stop::Inapplicable),
        };
        match (&self.slots[usize::from(slot)], &bound) {
            (&Bound::Node(old), &Bound::Node(new)) => self.are_same(old, new).and_then(|same| self.assume(same)),
            _ => {
                self.slots[usize::from(slot)] = bound;
                Ok(())
            }
        }
    }

    /// Some numbers in ascending order that are no keys, among them all else that a value can be.
    fn others(&mut self, term: &Syntax) -> Step<Bound> {
        let (value, keys) = (self.build(&term.args[0], Origin::Judged)?, self.numbers(&term.args[1..])?);
        let width = self.ty(value)?.width();
        let others: Vec<Term> = (0..self.choices.pick(MAX_LENGTH + 1)).map(|_| self.fresh(width)).collect();
        let is_covered = self.is_among(value, &[&keys[..], &others].concat())?;
        self.assume(is_covered & ascend(&others))?;
        self.apart_from(&keys, others)
    }

    fn apart_from(&mut self, keys: &[Term], numbers: Vec<Term>) -> Step<Bound> {
        self.assume(Term::all(numbers.iter().map(|&number| !is_in(number, keys))))?;
        Ok(Bound::List(numbers.into_iter().map(|number| Bound::Node(self.add_constant(number))).collect()))
    }

    /// The numbers between the least and the greatest key that are no keys, in ascending order.
    fn gaps(&mut self, term: &Syntax) -> Step<Bound> {
        let (keys, count) = (self.numbers(&term.args)?, self.choices.pick(MAX_LENGTH + 1));
        if keys.is_empty() {
            return applies(count == 0).map(|()| Bound::List(Vec::new()));
        }
        let (least, greatest) = (extreme(&keys, true)?, extreme(&keys, false)?);
        let gaps: Vec<Term> = (0..count).map(|_| self.fresh(least.width())).collect();
        let (all, rising) = ([&keys[..], &gaps].concat(), [&[least], &gaps[..], &[greatest]].concat());
        self.assume(Term::from(count == 0) | ascend(&rising))?;
        self.assume(Term::all(all.iter().map(|&it| it.equals(greatest) | is_in(it + it.like(1u8), &all))))?;
        self.apart_from(&keys, gaps)
    }
}

fn is_in(number: Term, set: &[Term]) -> Term {
    Term::any(set.iter().map(|&other| other.equals(number)))
}

fn ascend(numbers: &[Term]) -> Term {
    Term::all(numbers.windows(2).map(|pair| pair[0].apply(Binary::Slt, pair[1])))
}

fn extreme(numbers: &[Term], is_least: bool) -> Step<Term> {
    let better = |a: Term, b: Term| if is_least { a.apply(Binary::Slt, b) } else { b.apply(Binary::Slt, a) }.ite(a, b);
    numbers.iter().copied().reduce(better).ok_or(Stop::Inapplicable)
}
