//! Effects, and the memory that they leave.

use super::case::{Case, Id, Origin, Reading, Side, Step, Time, Topic, What, applies, out_of_reach, unmodelled};
use super::types::{Ty, Val};
use crate::check::term::Term;
use crate::ir::{Flags, Opcode};
use crate::rewrite::{Form, Kind, Sort};

/// What stands for memory where the uses of undef are counted.
const MEMORY: Id = u32::MAX as Id;

/// All that has happened since some unknown state.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub start: (Id, Time),
    pub events: Vec<Event>,
    /// Whether the last event never returns.
    pub halted: bool,
}

#[derive(Clone, Debug)]
pub enum Event {
    Store(Val, Val),
    /// The body of a block, a call or an operator, with its operands. It may read, write and free any memory.
    Opaque(Id, Vec<Val>),
}

/// What the operator of an `effect` does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Call,
    LastCall,
    Assumption,
    Other,
    LastOther,
}

impl Effect {
    pub fn is_call(self) -> bool {
        matches!(self, Effect::Call | Effect::LastCall | Effect::Assumption)
    }

    pub fn description(self) -> &'static str {
        match self {
            Effect::Call => "a call",
            Effect::LastCall => "a call that does not return",
            Effect::Assumption => "an assumption",
            Effect::Other => "an effect that is no call",
            Effect::LastOther => "an effect that is no call and does not return",
        }
    }

    pub fn halts(self) -> bool {
        matches!(self, Effect::LastCall | Effect::LastOther)
    }
}

impl Trace {
    /// The stores before, between and after the opaque events.
    fn stretches(&self) -> impl Iterator<Item = &[Event]> {
        self.events.split(|event| matches!(event, Event::Opaque(..)))
    }

    /// A name for the memory after some number of opaque events.
    fn epoch(&self, count: usize) -> Time {
        self.start.1.iter().copied().chain([count]).collect()
    }

    fn latest(&self) -> Time {
        self.epoch(self.stretches().count() - 1)
    }
}

impl Case<'_> {
    pub fn effect(&mut self, operator: Id) -> Effect {
        use Effect::*;
        self.decide(Topic::Effect, operator, &[], &[Call, LastCall, Assumption, Other, LastOther])
    }

    pub fn state_operand(&self, id: Id) -> Option<Id> {
        match (self.opcode(id), self.form(id)) {
            (Some(Opcode::Load | Opcode::Store), _) => Some(self.nodes[id].args[0]),
            (_, Some(Form::Effect)) => Some(self.nodes[id].args[1]),
            _ => None,
        }
    }

    /// `_` as a state: the one in which the matched instruction runs, or the effects that a phi of states joins.
    pub fn state_here(&mut self) -> Step<Id> {
        let root = self.resolve(self.root);
        if let Some(state) = self.state_operand(root).or(self.last_state).or(self.here) {
            return Ok(state);
        }
        let node = self.nodes[root].clone();
        let states: Option<Vec<Id>> = node.args.iter().skip(1).map(|&input| self.state_operand(input)).collect();
        let here = match states {
            Some(states) if self.opcode(root) == Some(Opcode::Phi) && node.ty.is_none() => {
                self.add(node.what, &[&node.args[..1], &states].concat(), None, Origin::Built)
            }
            _ => self.add_unknown(None),
        };
        Ok(*self.here.insert(here))
    }

    pub fn history(&mut self, state: Id) -> Step<Trace> {
        self.deeper(|this| {
            let start = Trace { start: (state, this.time.clone()), ..Trace::default() };
            match (this.state_operand(state), this.nodes[state].what.clone()) {
                (Some(earlier), _) => {
                    let mut trace = this.history(earlier)?;
                    this.perform(state, &mut trace).map(|()| trace)
                }
                _ if this.opcode(state) == Some(Opcode::Phi) => match this.input(state) {
                    Some((input, time)) => this.at(time, |this| this.history(input)),
                    None => Ok(start),
                },
                // That is a state at the time of the rule's place.
                _ if this.here == Some(state) => Ok(Trace { start: (state, Time::new()), ..start }),
                (_, What::Word(kind)) => unmodelled(&kind),
                _ => Ok(start),
            }
        })
    }

    /// Runs a store or an `effect`.
    pub fn perform(&mut self, id: Id, trace: &mut Trace) -> Step<()> {
        let args = self.nodes[id].args.clone();
        if trace.halted {
            return Ok(());
        }
        if self.opcode(id) == Some(Opcode::Store) {
            let value = self.read(args[2])?;
            let (pointer, is_undefined) = self.access(trace, args[1], value.ty, true)?;
            self.fault(is_undefined);
            trace.events.push(Event::Store(pointer, value));
            return Ok(());
        }
        let (effect, mut operands) = (self.effect(args[0]), Vec::new());
        for (position, &operand) in args[2..].iter().enumerate() {
            operands.push(match (position, effect) {
                (0, _) if effect.is_call() => {
                    let callee = self.read_defined(operand)?;
                    let is_null = self.is_bad_null(callee);
                    self.fault(is_null);
                    callee
                }
                (1, Effect::Assumption) => {
                    let condition = self.read_defined(operand)?;
                    self.fault(condition.bits.is(0));
                    condition
                }
                _ => self.read(operand)?,
            });
        }
        trace.events.extend((effect != Effect::Assumption).then_some(Event::Opaque(args[0], operands)));
        trace.halted = effect.halts();
        Ok(())
    }

    /// The address of an access, and whether the access is undefined behaviour.
    fn access(&mut self, trace: &Trace, pointer: Id, ty: Ty, writes: bool) -> Step<(Val, Term)> {
        if !matches!(ty, Ty::Int(_)) {
            return out_of_reach("it keeps a pointer or an aggregate in memory");
        }
        applies(ty.width().is_multiple_of(self.scale.byte))?;
        let ((pointer, mut is_undefined), epoch) = (self.read_twice(pointer)?, trace.latest());
        for index in 0..ty.width() / self.scale.byte {
            let at = [pointer.bits, Term::new(index.into(), 8)];
            let [readable, writable] =
                [Topic::Readable, Topic::Writable].map(|topic| self.unknown(topic, trace.start.0, &epoch, 1, &at));
            is_undefined |= !(writable | readable & (self.is_local(pointer) | (!writes).into()));
        }
        Ok((pointer, is_undefined | self.is_bad_null(pointer)))
    }

    /// Whether a pointer is into a local variable, where all that can be read can be written.
    pub fn is_local(&mut self, pointer: Val) -> Term {
        if self.rule.mentions(Form::Local) {
            self.unknown(Topic::Local, 0, &[], 1, &[pointer.bits])
        } else {
            Term::FALSE
        }
    }

    /// The address of one byte of a value in memory, counted from its low end.
    fn address(&mut self, pointer: Val, ty: Ty, index: u32) -> Term {
        let (start, last) = (pointer.number(), ty.width() / self.scale.byte - 1);
        let is_big_endian = self.unknown(Topic::BigEndian, 0, &[], 1, &[]);
        (start + is_big_endian.ite(start.like(last - index), start.like(index))).resize(self.scale.pointers[1], false)
    }

    /// What lies at an address after a stretch of stores.
    fn byte(&mut self, start: Id, epoch: &[Id], stores: &[Event], address: Term) -> Val {
        let byte = self.scale.byte;
        let [bits, other] = [Topic::Bits, Topic::OtherBits].map(|it| self.unknown(it, start, epoch, byte, &[address]));
        let bits = self.one_of(MEMORY, bits, other);
        let mut content = Val::int(bits).poisoned_if(self.unknown(Topic::Poison, start, epoch, 1, &[address]));
        for store in stores {
            let &Event::Store(pointer, value) = store else { continue };
            for index in 0..value.ty.width() / byte {
                let part = Val::int(value.bits.bits(index * byte, byte)).poisoned_if(value.poison);
                content = part.when(self.address(pointer, value.ty, index).equals(address), content);
            }
        }
        content
    }

    fn load_from(&mut self, state: Id, load: Id) -> Step<(Val, Term)> {
        let (trace, ty) = (self.history(state)?, self.ty(load)?);
        let (pointer, is_undefined) = self.access(&trace, self.nodes[load].args[1], ty, false)?;
        let (stores, mut value) = (trace.stretches().last().unwrap_or_default(), None::<Val>);
        for index in 0..ty.width() / self.scale.byte {
            let address = self.address(pointer, ty, index);
            let high = self.byte(trace.start.0, &trace.latest(), stores, address);
            value = Some(
                value.map_or(high, |low| Val::int(high.bits.above(low.bits)).poisoned_if(low.poison | high.poison)),
            );
        }
        value.map_or_else(
            || out_of_reach("it loads nothing"),
            |value| Ok((value, is_undefined & (!trace.halted).into())),
        )
    }

    pub fn load(&mut self, id: Id) -> Step<Val> {
        let origin = self.nodes[id].origin;
        if origin == Origin::Built && matches!(self.rule.lhs.sort, Sort::Edge | Sort::Exit) {
            return unmodelled(&Kind::Op(Opcode::Load.into(), Flags::empty()));
        }
        let (value, is_undefined) = self.load_from(self.nodes[id].args[0], id)?;
        self.traps(origin, is_undefined);
        Ok(value)
    }

    /// Whether a load would do the same in the state of a phi that it goes into, or at the end of its block.
    pub fn is_current(&mut self, load: Id) -> Step<Term> {
        let (load, here) = (self.resolve(load), self.state_here()?);
        let is_at_edge = self.opcode(self.resolve(self.root)) == Some(Opcode::Phi)
            || self.has_run.iter().any(|&other| self.resolve(other) == load);
        if self.opcode(load) != Some(Opcode::Load) || !is_at_edge {
            return unmodelled(&Kind::Form(Form::Current, Flags::empty()));
        }
        self.always(|this| {
            let (old, new) = (this.load_from(this.nodes[load].args[0], load)?, this.load_from(here, load)?);
            Ok(old.0.is_same(new.0) & old.1.equals(new.1))
        })
    }

    /// Whether `new` has the opaque events of `old`, and leaves the same in memory before each and at its end.
    pub fn refines_trace(&mut self, new: &Trace, old: &Trace) -> Term {
        let opaque = |trace: &Trace| -> Vec<(Id, Vec<Val>)> {
            let events = trace.events.iter().cloned();
            events
                .filter_map(|it| if let Event::Opaque(id, operands) = it { Some((id, operands)) } else { None })
                .collect()
        };
        let (news, olds) = (opaque(new), opaque(old));
        let shape = |events: &[(Id, Vec<Val>)]| events.iter().map(|it| (it.0, it.1.len())).collect::<Vec<_>>();
        if new.start != old.start || shape(&news) != shape(&olds) {
            return Term::FALSE;
        }
        let operands = news.iter().zip(&olds).flat_map(|(new, old)| new.1.iter().zip(&old.1));
        let mut refines = Term::all(operands.map(|(&new, &old)| new.refines(old)));
        for (count, stores) in new.stretches().zip(old.stretches()).enumerate() {
            if !stores.0.is_empty() || !stores.1.is_empty() {
                // One unknown address stands for all.
                let address = self.unknown(Topic::Start, 1, &[], self.scale.pointers[1], &[]);
                let [new, old] = [(Side::Right, stores.0), (Side::Left, stores.1)].map(|(side, stores)| {
                    self.seen(side, Reading::Either, |this| this.byte(old.start.0, &old.epoch(count), stores, address))
                });
                refines = refines & new.refines(old);
            }
        }
        refines
    }

    /// Notes the undefined behaviour of an instruction that a block surely runs, and says whether it may return.
    pub fn has_run(&mut self, id: Id) -> Step<bool> {
        match self.nodes[id].ty {
            _ if self.side != Side::Left => Ok(true),
            Some(_) => self.read(id).map(|_| true),
            None => self.history(id).map(|trace| !trace.halted),
        }
    }
}
