//! What a use of a value sees.

use super::case::{Case, Id, Node, Origin, Reading, Side, Step, Time, Topic, What, kind, out_of_reach, unmodelled};
use super::types::{PROVENANCE, Ty, Val};
use crate::check::semantics;
use crate::check::term::{Symbolic, Term};
use crate::ir::{Flags, Op, Opcode};
use crate::rewrite::{Form, Kind};

impl Case<'_> {
    pub fn read(&mut self, id: Id) -> Step<Val> {
        self.deeper(|this| this.evaluate(id))
    }

    fn read_all(&mut self, ids: &[Id]) -> Step<Vec<Val>> {
        ids.iter().map(|&id| self.read(id)).collect()
    }

    /// A value, and whether it is poison or could have been another.
    pub fn read_twice(&mut self, id: Id) -> Step<(Val, Term)> {
        if let (Some(Form::Undef), Some(ty)) = (self.form(self.resolve(id)), self.nodes[id].ty) {
            return Ok((Val::new(ty, Term::new(0, ty.bits())), Term::TRUE));
        }
        let first = self.seen(self.side, Reading::First, |this| this.read(id))?;
        // The left side gains most from seeing both values of a variable, so it need not choose.
        let is_variable = self.side == Side::Left && self.nodes[id].what == What::Unknown;
        let second =
            self.seen(self.side, if is_variable { Reading::Second } else { self.reading }, |it| it.read(id))?;
        Ok((first, first.is_poison() | second.is_poison() | !first.bits.equals(second.bits)))
    }

    /// A value that must be neither poison nor undef.
    pub fn read_defined(&mut self, id: Id) -> Step<Val> {
        let (value, is_indeterminate) = self.read_twice(id)?;
        self.fault(is_indeterminate);
        Ok(value)
    }

    /// Lets what `work` reads be undef, however seldom the right side uses it.
    pub fn keeping_undef<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.keeps_undef, true);
        let result = work(self);
        self.keeps_undef = outer;
        result
    }

    /// Which of the two values of `owner` this use sees.
    pub fn one_of(&mut self, owner: Id, first: Term, second: Term) -> Term {
        *self.uses.entry(owner).or_default() +=
            if self.keeps_undef { 2 } else { usize::from(self.side == Side::Right) };
        let kind = match (self.reading, self.side) {
            (Reading::First, _) => return first,
            (Reading::Second, _) => kind::SECOND_PICK,
            (_, Side::Left) => kind::LEFT_PICK,
            _ => kind::RIGHT_PICK,
        };
        self.fresh_of(kind, owner, 1).ite(second, first)
    }

    /// Any value at all, chosen by the side that is looking.
    fn arbitrary(&mut self, width: u32) -> Term {
        self.fresh_of(if self.side == Side::Left { kind::LEFT_UNDEF } else { kind::FIXED }, 0, width)
    }

    fn opaque(&mut self, id: Id, ty: Ty) -> Val {
        let time = self.time.clone();
        let bits = self.unknown(Topic::Bits, id, &time, ty.bits(), &[]);
        if self.rule.unites {
            return Val::new(ty, bits);
        }
        let other = self.unknown(Topic::OtherBits, id, &time, ty.bits(), &[]);
        Val {
            ty,
            bits: self.one_of(id, bits, other),
            poison: self.unknown(Topic::Poison, id, &time, ty.scalars(), &[]),
        }
    }

    /// Notes undefined behaviour of an instruction, on the side that runs it.
    pub fn traps(&mut self, origin: Origin, condition: Term) {
        let side = if origin == Origin::Built { Side::Right } else { Side::Left };
        if self.side == side && origin != Origin::Judged && !self.rule.unites {
            self.fault(condition);
        }
    }

    fn evaluate(&mut self, id: Id) -> Step<Val> {
        let (Node { what, args, origin, .. }, ty) = (self.nodes[id].clone(), self.ty(id)?);
        let kind = match what {
            What::Unknown => return Ok(self.opaque(id, ty)),
            What::Constant(bits) | What::Steady(bits) => return Ok(Val::new(ty, bits)),
            What::Alias if args.is_empty() => return Ok(self.opaque(id, ty)),
            What::Alias => return self.read(args[0]),
            What::Word(kind) => kind,
        };
        let zero = Val::new(ty, Term::new(0, ty.bits()));
        match kind {
            Kind::Form(Form::Null, _) => Ok(zero),
            Kind::Form(Form::Poison, _) => Ok(zero.poisoned_if(Term::TRUE)),
            Kind::Form(Form::Undef, _) => Ok(Val::new(ty, self.arbitrary(ty.bits()))),
            Kind::Form(form @ (Form::On | Form::At | Form::Input), _) => self.across(id, form, args[0], args[1]),
            Kind::Form(Form::Offset, flags) => {
                let (base, distance) = (self.read(args[0])?, self.read(args[1])?);
                let (moved, is_outside) = self.advance(base, distance.bits.resize(ty.width(), true));
                let is_outside = self.has_flag(id, flags, Flags::INBOUNDS) & is_outside;
                Ok(moved.poisoned_if(distance.poison | is_outside & !distance.bits.is(0)))
            }
            Kind::Form(Form::Given, _) if self.rule.unites => {
                let (values, other) = (self.read_all(&args)?, self.opaque(id, ty));
                Ok(values[2].when(values[0].bits.equals(values[1].bits), other))
            }
            Kind::Form(Form::Table, _) => {
                let ((index, is_indeterminate), elements) = (self.read_twice(args[0])?, self.read_all(&args[1..])?);
                let index = index.bits.resize(index.bits.width().max(8), false);
                self.traps(origin, is_indeterminate | !index.below(index.like(elements.len() as u128)));
                Ok(elements.into_iter().zip(0..).fold(zero, |rest, (element, at)| element.when(index.is(at), rest)))
            }
            Kind::OpVar { inverse, .. } => self.apply_unknown(id, inverse),
            Kind::Op(op, flags) => match op.code {
                Opcode::Phi => match self.input(id) {
                    Some((input, time)) => self.at(time, |this| this.read(input)),
                    None => Ok(self.opaque(id, ty)),
                },
                Opcode::Freeze => self.freeze(id),
                Opcode::Load => self.load(id),
                Opcode::Gep => self.index(id, flags),
                Opcode::Lookup => {
                    let values = args[1..].chunks(2).map(|case| self.read(case[1])).collect::<Step<Vec<Val>>>()?;
                    let matches = self.look_up(&args, origin)?;
                    Ok(values.into_iter().zip(matches).fold(zero, |rest, (value, is_key)| value.when(is_key, rest)))
                }
                Opcode::ExtractValue | Opcode::InsertValue => {
                    let whole = self.read(args[1])?;
                    let Some((first, member)) = self.member(args[0], Some(whole.ty)) else { return unmodelled(&kind) };
                    Ok(match args.get(2) {
                        Some(&value) => whole.with_member(first, self.read(value)?),
                        None => whole.member(first, member),
                    })
                }
                _ => self.compute(id, op, flags),
            },
            _ => unmodelled(&kind),
        }
    }

    /// Which case `(lookup x (case k _)…)` takes. It is only made where `x` is exactly one of its keys.
    pub fn look_up(&mut self, args: &[Id], origin: Origin) -> Step<Vec<Term>> {
        let (value, mut is_undefined) = self.read_twice(args[0])?;
        let keys = args[1..].chunks(2).map(|case| Ok(self.read(case[0])?.bits)).collect::<Step<Vec<Term>>>()?;
        for (index, &key) in keys.iter().enumerate() {
            is_undefined |= Term::any(keys[..index].iter().map(|earlier| earlier.equals(key)));
        }
        let matches: Vec<Term> = keys.into_iter().map(|key| key.equals(value.bits)).collect();
        self.traps(origin, is_undefined | !Term::any(matches.iter().copied()));
        Ok(matches)
    }

    /// Whether an instruction has a flag. A pattern names only some that it has.
    fn has_flag(&mut self, id: Id, flags: Flags, flag: Flags) -> Term {
        match self.nodes[id].origin {
            _ if self.rule.unites => Term::FALSE,
            Origin::Named if !flags.contains(flag) => self.unknown(Topic::Flag(flag.bits()), id, &[], 1, &[]),
            origin => (origin != Origin::Judged && flags.contains(flag)).into(),
        }
    }

    fn compute(&mut self, id: Id, op: Op, flags: Flags) -> Step<Val> {
        let (Node { args, origin, .. }, ty, d) = (self.nodes[id].clone(), self.ty(id)?, &mut Symbolic);
        let values = self.read_all(&args)?;
        let numbers: Vec<Term> = values.iter().map(|value| value.number()).collect();
        let poison: Vec<Term> = values.iter().map(|value| value.is_poison()).collect();
        let is_inherited = Term::any(poison.iter().copied());
        let bits = match op.code {
            Opcode::Select => {
                let is_poison = if origin == Origin::Judged { is_inherited } else { poison[0] };
                return Ok(values[1].when(numbers[0], values[2]).poisoned_if(is_poison));
            }
            Opcode::BitCast => return Ok(values[0]),
            Opcode::PtrToInt => numbers[0].resize(ty.width(), false),
            Opcode::IntToPtr => {
                let address = numbers[0].resize(ty.width(), false);
                self.unknown(Topic::Target, Id::MAX, &[], PROVENANCE, &[address]).above(address)
            }
            _ => match semantics::value(d, op, ty.width(), &numbers) {
                Some(bits) => bits,
                None => return unmodelled(&Kind::Op(op, flags)),
            },
        };
        let mut result = Val::new(ty, bits).poisoned_if(is_inherited);
        if origin != Origin::Judged && !self.rule.unites {
            result.poison |= semantics::makes_poison(d, op, Flags::empty(), &numbers, bits);
            for flag in op.code.flags().iter() {
                let is_set = self.has_flag(id, flags, flag);
                if is_set != Term::FALSE {
                    result.poison |= is_set & semantics::makes_poison(d, op, flag, &numbers, bits);
                }
            }
            self.traps(origin, semantics::is_undefined(d, op, &numbers, &poison));
        }
        Ok(result)
    }

    /// Any operation: its value, its poison and its undefined behaviour are unknown functions of its operands.
    fn apply_unknown(&mut self, id: Id, inverse: bool) -> Step<Val> {
        let (Node { args, origin, .. }, ty) = (self.nodes[id].clone(), self.ty(id)?);
        let (operator, values) = (args[0], self.read_all(&args[1..])?);
        let is_inherited = Term::any(values.iter().map(|value| value.is_poison()));
        let scalars = values.into_iter().flat_map(Val::scalars);
        let inputs: Vec<Term> = match self.rule.unites {
            true => scalars.map(|it| it.bits).collect(),
            false => scalars.flat_map(|it| [it.poison, it.poison.ite(it.bits.like(0u8), it.bits)]).collect(),
        };
        let bits = self.unknown(Topic::Bits, operator, &[], ty.bits(), &inputs);
        let result = Val::new(ty, if inverse { !bits } else { bits });
        if self.rule.unites || origin == Origin::Judged {
            return Ok(result.poisoned_if(is_inherited));
        }
        let [safe, spreads] = [Topic::Safe, Topic::Spreads].map(|topic| self.unknown(topic, operator, &[], 1, &[]));
        let traps = self.unknown(Topic::Traps, operator, &[], 1, &inputs);
        self.traps(origin, traps & !safe);
        let poison = self.unknown(Topic::Poison, operator, &[], ty.scalars(), &inputs);
        // Flags are not part of the operator, so a new instruction has none.
        let has_flags =
            if origin == Origin::Named { self.unknown(Topic::Poison, id, &[], 1, &inputs) } else { Term::FALSE };
        Ok(Val { poison, ..result }.poisoned_if(spreads & is_inherited | has_flags))
    }

    /// The input that a phi has taken and the time of its edge, unless that was on an earlier turn of a loop.
    pub fn input(&mut self, phi: Id) -> Option<(Id, Time)> {
        let (block, mut time) = (self.nodes[phi].args[0], self.time.clone());
        if time.contains(&block) {
            return None;
        }
        let entry = self.entry(block, &time);
        time.push(block);
        Some((self.nodes[phi].args[entry + 1], time))
    }

    /// The index of the edge by which a block was last entered.
    pub fn entry(&mut self, block: Id, time: &[Id]) -> usize {
        self.decide(Topic::Entry, block, time, &Vec::from_iter(0..self.incoming[&block].len()))
    }

    /// A value as it is just before or after an edge.
    fn across(&mut self, id: Id, form: Form, edge: Id, value: Id) -> Step<Val> {
        let arrival = self.arrival(edge)?;
        if self.side == Side::Guard {
            self.moot |= !arrival.taken;
        } else if self.edge(edge).enters.is_none() || form == Form::At {
            return unmodelled(&Kind::Form(form, Flags::empty()));
        } else if arrival.taken != Term::TRUE || self.time != arrival.before {
            return Ok(self.opaque(id, self.ty(id)?));
        }
        self.at(if form == Form::At { arrival.before } else { arrival.after }, |this| this.read(value))
    }

    /// Only the `freeze` that is being replaced may choose anew; any other has more users.
    fn freeze(&mut self, id: Id) -> Step<Val> {
        let key = (id, self.time.clone());
        if let Some(&value) = self.frozen.get(&key) {
            return Ok(value);
        }
        let is_free = self.side == Side::Left && id == self.resolve(self.root);
        let (operand, outer) = (self.nodes[id].args[0], self.undefined);
        let value = self.seen(if is_free { Side::Left } else { Side::Right }, Reading::Either, |this| {
            let value = this.read(operand)?;
            let frozen = value.scalars().into_iter().map(|it| it.poison.ite(this.arbitrary(it.ty.bits()), it.bits));
            match frozen.reduce(|low, high| high.above(low)) {
                Some(bits) => Ok(Val::new(value.ty, bits)),
                None => out_of_reach("it freezes an empty value"),
            }
        })?;
        if !is_free && self.side != Side::Right {
            self.undefined = outer;
        }
        self.frozen.insert(key, value);
        Ok(value)
    }

    /// A pointer some bytes on, and whether it or its base lies outside their object.
    fn advance(&mut self, base: Val, distance: Term) -> (Val, Term) {
        let (width, address) = (base.ty.width(), base.number());
        let (object, moved) = (base.bits.bits(width, PROVENANCE), address + distance);
        let [start, size] = [Topic::Start, Topic::Size].map(|topic| self.unknown(topic, 0, &[], width, &[object]));
        let end = start + size;
        let is_object = !size.sign() & !end.below(start) & !self.is_bad_null(Val::new(base.ty, object.above(start)));
        let is_inside = |address: Term| !address.below(start) & !end.below(address);
        (Val { bits: object.above(moved), ..base }, !(is_object & is_inside(address) & is_inside(moved)))
    }

    /// Each index moves a pointer by an unknown distance, except that zero does not move it.
    fn index(&mut self, id: Id, flags: Flags) -> Step<Val> {
        let args = self.nodes[id].args.clone();
        let (mut pointer, is_inbounds) = (self.read(args[1])?, self.has_flag(id, flags, Flags::INBOUNDS));
        let mut indices = Vec::new();
        for (position, index) in self.read_all(&args[2..])?.into_iter().enumerate() {
            let (width, is_zero) = (pointer.ty.width(), index.bits.is(0));
            indices.push(index.bits);
            let distance = self.unknown(Topic::Index(position), args[0], &[], width, &indices);
            let overflows = self.unknown(Topic::Traps, args[0], &[], 1, &indices);
            let (moved, is_outside) = self.advance(pointer, is_zero.ite(distance.like(0u8), distance));
            pointer = moved.poisoned_if(index.is_poison() | is_inbounds & !is_zero & (is_outside | overflows));
        }
        Ok(pointer)
    }

    /// Whether a value is null in a function where no object lies there.
    pub fn is_bad_null(&mut self, value: Val) -> Term {
        match value.ty {
            Ty::Ptr(_) => value.number().is(0) & !self.unknown(Topic::NullIsValid, 0, &[], 1, &[]),
            _ => Term::FALSE,
        }
    }
}
