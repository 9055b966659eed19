//! Follows every path through an exit or an edge.

use super::Syntax;
use super::case::{Bound, Case, Id, Origin, Reading, Side, Step, Time, Topic, What, applies, out_of_reach, unmodelled};
use super::memory::{Event, Trace};
use super::types::{Ty, Val};
use crate::check::term::Term;
use crate::ir::Opcode;
use crate::rewrite::{Form, Kind, Sort};

/// What a rule says of an edge and of the block that it enters.
#[derive(Clone, Debug, Default)]
pub struct EdgeInfo {
    /// The block, if the edge is known as an input of its phis.
    pub enters: Option<Id>,
    pub exit: Option<Id>,
    /// The one effect of the block, which a copy leaves out.
    pub effect: Option<Id>,
    /// Instructions that the block surely runs.
    pub runs: Vec<Id>,
    /// Values that may be among the inputs that the edge hands to phis.
    pub inputs: Vec<Id>,
    pub follows_jump: bool,
}

/// Whether the left side takes an edge, and the times on either side of it.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub taken: Term,
    pub before: Time,
    pub after: Time,
}

/// What the instructions of a block do, its matched effect aside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    Pure,
    Returns,
    Halts,
}

/// What an instruction that is only a variable does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Returns,
    Unwinds,
    Halts,
    /// It is a pad that catches nothing.
    Cleanup,
}

#[derive(Clone, Debug)]
pub struct Path {
    pub when: Term,
    pub trace: Trace,
    pub end: End,
}

#[derive(Clone, Debug)]
pub enum End {
    /// Inputs do not affect one another, so one of them stands for all.
    Enters {
        edge: Id,
        target: Term,
        input: Val,
    },
    Gives(Vec<Val>),
    Unwinds(Val),
    /// By an exit that is only a variable.
    Leaves(Id),
    Halts,
}

impl End {
    pub fn refines(&self, old: &End) -> Term {
        match (self, old) {
            (End::Enters { target, input, .. }, &End::Enters { target: old_target, input: old_input, .. }) => {
                target.equals(old_target) & input.refines(old_input)
            }
            (End::Gives(new), End::Gives(old)) if new.len() == old.len() => {
                Term::all(new.iter().zip(old).map(|(&new, &old)| new.refines(old)))
            }
            (&End::Unwinds(new), &End::Unwinds(old)) => new.refines(old),
            (End::Leaves(new), End::Leaves(old)) => (new == old).into(),
            (new, old) => matches!((new, old), (End::Halts, End::Halts)).into(),
        }
    }
}

impl Case<'_> {
    pub fn edge(&mut self, id: Id) -> &mut EdgeInfo {
        self.edges.entry(id).or_default()
    }

    /// The edge or call whose twin this is.
    pub fn original(&self, id: Id) -> Id {
        self.twins.get(&id).map_or(id, |&twin| self.original(twin))
    }

    pub fn body(&mut self, edge: Id) -> Body {
        let bodies = if self.edge(edge).effect.is_some() { 1 } else { 3 };
        self.decide(Topic::Body, edge, &[], &[Body::Pure, Body::Returns, Body::Halts][..bodies])
    }

    pub fn fate(&mut self, call: Id) -> Fate {
        self.decide(Topic::Fate, call, &[], &[Fate::Returns, Fate::Unwinds, Fate::Halts, Fate::Cleanup])
    }

    pub fn is_cleanup(&mut self, pad: Id) -> bool {
        self.fate(pad) == Fate::Cleanup
    }

    /// Whether control surely gets to the exit of the block that an edge enters.
    pub fn passes_through(&mut self, edge: Id) -> bool {
        let effect = self.edge(edge).effect;
        match effect {
            Some(effect) if self.form(effect) == Some(Form::Effect) => !self.effect(self.nodes[effect].args[0]).halts(),
            Some(call) if self.nodes[call].what == What::Unknown => {
                !matches!(self.fate(call), Fate::Unwinds | Fate::Halts)
            }
            _ => self.body(edge) != Body::Halts,
        }
    }

    /// A bit in which the block that an edge enters may differ from another, and whether it is a dead end.
    pub fn target(&mut self, edge: Id) -> Term {
        self.is_dead_end(edge).above(self.unknown(Topic::Target, edge, &[], 1, &[]))
    }

    pub fn is_dead_end(&mut self, edge: Id) -> Term {
        if self.rule.mentions(Form::DeadEnd) { self.unknown(Topic::Traps, edge, &[], 1, &[]) } else { Term::FALSE }
    }

    pub fn arrival(&mut self, edge: Id) -> Step<Arrival> {
        if let Some(block) = self.edge(edge).enters {
            let after = Time::from_slice(self.time.strip_suffix(&[block]).unwrap_or(&self.time));
            let (entry, before) = (self.entry(block, &after), after.iter().copied().chain([block]).collect());
            return Ok(Arrival { taken: (self.incoming[&block][entry] == edge).into(), before, after });
        }
        if self.arrivals.is_empty() && matches!(self.rule.lhs.sort, Sort::Edge | Sort::Exit) {
            let premise = self.premise;
            self.at(Time::new(), |this| this.seen(Side::Guard, Reading::First, |this| this.run(this.root)))?;
            self.premise = premise;
        }
        let never = Arrival { taken: Term::FALSE, before: self.time.clone(), after: self.time.clone() };
        Ok(self.arrivals.get(&edge).cloned().unwrap_or(never))
    }

    /// The paths through an exit or an edge of the rule's block.
    pub fn run(&mut self, id: Id) -> Step<Vec<Path>> {
        let mut trace = self.last_state.or(self.here).map_or(Ok(Trace::default()), |state| self.history(state))?;
        for instruction in self.has_run.clone() {
            trace.halted |= !self.has_run(instruction)?;
        }
        // The exit does not matter if it is not reached.
        self.fault(trace.halted.into());
        trace.halted = false;
        if self.rule.lhs.sort == Sort::Edge {
            self.take(id, trace)?
        } else {
            self.leave(id, trace)?
        };
        Ok(std::mem::take(&mut self.paths))
    }

    fn end(&mut self, trace: Trace, end: End) -> Step<()> {
        self.paths.push(Path { when: self.when, trace, end });
        Ok(())
    }

    /// The edges of a branch or a switch, each with the condition under which it is taken.
    pub fn ways(&mut self, exit: Id, read: impl FnOnce(&mut Self, Id) -> Step<Term>) -> Step<Vec<(Term, Id)>> {
        let args = self.nodes[exit].args.clone();
        match self.opcode(exit) {
            Some(Opcode::Br) => read(self, args[0]).map(|condition| vec![(condition, args[1]), (!condition, args[2])]),
            Some(Opcode::Switch) if args.len().is_multiple_of(2) => {
                let (value, mut is_open, mut ways) = (read(self, args[0])?, Term::TRUE, Vec::new());
                for case in args[2..].chunks(2) {
                    let is_key = self.read_defined(case[0])?.bits.equals(value);
                    ways.push((is_open & is_key, case[1]));
                    is_open = is_open & !is_key;
                }
                Ok([ways, vec![(is_open, args[1])]].concat())
            }
            _ => out_of_reach("it asks which way an exit goes that is not known to be a branch or a switch"),
        }
    }

    fn leave(&mut self, exit: Id, mut trace: Trace) -> Step<()> {
        let args = self.nodes[exit].args.clone();
        let kind = match self.nodes[exit].what.clone() {
            _ if trace.halted => return self.end(trace, End::Halts),
            What::Word(kind) => kind,
            _ => return self.end(trace, End::Leaves(exit)),
        };
        match (self.opcode(exit), self.form(exit), &args[..]) {
            (Some(Opcode::Jump), _, &[edge]) | (Some(Opcode::CleanupRet), _, &[_, edge]) => self.take(edge, trace),
            (Some(Opcode::Br | Opcode::Switch), ..) => {
                let outer = self.when;
                for (condition, edge) in self.ways(exit, |this, value| Ok(this.read_defined(value)?.bits))? {
                    self.when = outer & condition;
                    self.take(edge, trace.clone())?;
                }
                self.when = outer;
                Ok(())
            }
            (Some(Opcode::Ret), ..) => {
                let values = args.iter().map(|&value| self.read(value)).collect::<Step<_>>()?;
                self.end(trace, End::Gives(values))
            }
            (Some(Opcode::Unreachable), ..) => {
                self.fault(Term::TRUE);
                Ok(())
            }
            (Some(Opcode::Resume | Opcode::CleanupRet), _, &[exception]) => {
                let exception = self.read(exception)?;
                self.end(trace, End::Unwinds(exception))
            }
            (Some(Opcode::Invoke), _, &[call, normal, unwind]) => {
                trace.events.push(Event::Opaque(self.original(call), Vec::new()));
                match self.fate(call) {
                    Fate::Unwinds => self.catch(call, unwind).and_then(|()| self.take(unwind, trace)),
                    Fate::Halts => self.end(trace, End::Halts),
                    _ => self.take(normal, trace),
                }
            }
            (_, Some(Form::Do), &[effect, rest]) => self.run_effect(effect, rest, trace),
            (_, Some(Form::Inline), &[edge, rest]) => {
                // The engine refuses to run effects where the edge might not have been taken.
                applies(self.edge(edge).follows_jump || self.copied_body(edge)? == Body::Pure)?;
                self.run_body(edge, &mut trace)?;
                self.leave(rest, trace)
            }
            _ => unmodelled(&kind),
        }
    }

    fn exception(&mut self, call: Id) -> Val {
        Val::int(self.unknown(Topic::Input, self.original(call), &[], self.scale.plain, &[]))
    }

    /// The value of the pad that a call unwinds to is its exception.
    fn catch(&mut self, call: Id, unwind: Id) -> Step<()> {
        let Some(pad) = self.edge(unwind).effect.filter(|&pad| self.nodes[pad].ty.is_some()) else { return Ok(()) };
        let (exception, time) = (self.exception(call), self.time_after(unwind));
        let is_caught = self.at(time, |this| this.always(|this| Ok(this.read(pad)?.is_same(exception))))?;
        self.premise = self.premise & is_caught;
        Ok(())
    }

    fn run_effect(&mut self, effect: Id, exit: Id, mut trace: Trace) -> Step<()> {
        if self.nodes[effect].what != What::Unknown {
            match self.nodes[effect].ty {
                Some(_) => drop(self.read(effect)?),
                None if self.state_operand(effect).is_some() => self.perform(effect, &mut trace)?,
                None => return unmodelled(&Kind::Form(Form::Do, Default::default())),
            }
            return self.leave(exit, trace);
        }
        let fate = self.fate(effect);
        trace.events.extend((fate != Fate::Cleanup).then_some(Event::Opaque(self.original(effect), Vec::new())));
        trace.halted = fate == Fate::Halts;
        if fate == Fate::Unwinds {
            let exception = self.exception(effect);
            return self.end(trace, End::Unwinds(exception));
        }
        self.leave(exit, trace)
    }

    fn copied_body(&mut self, edge: Id) -> Step<Body> {
        match self.edge(edge).exit {
            Some(_) => Ok(self.body(edge)),
            None => out_of_reach("it copies a block that its pattern does not describe with `into`"),
        }
    }

    fn run_body(&mut self, edge: Id, trace: &mut Trace) -> Step<()> {
        let body = self.copied_body(edge)?;
        trace.events.extend((body != Body::Pure).then_some(Event::Opaque(edge, Vec::new())));
        trace.halted = body == Body::Halts;
        Ok(())
    }

    /// Entering the head of a loop changes values, but the engine never copies such a block.
    fn time_after(&self, edge: Id) -> Time {
        let is_edge = |it: &Syntax| {
            let Kind::Var(slot) = it.kind else { return false };
            match &self.slots[usize::from(slot)] {
                Bound::List(items) => items.contains(&Bound::Node(edge)),
                bound => *bound == Bound::Node(edge),
            }
        };
        let copies =
            |it: &Syntax| matches!(it.form(), Some(Form::Inline | Form::Via | Form::Shared)) && is_edge(&it.args[0]);
        self.time.iter().copied().chain((!self.rule.rhs.contains(&copies)).then_some(edge)).collect()
    }

    fn take(&mut self, edge: Id, mut trace: Trace) -> Step<()> {
        self.deeper(|this| match (this.form(edge), &this.nodes[edge].args.clone()[..]) {
            _ if trace.halted => this.end(trace, End::Halts),
            (Some(Form::Block), &[exit]) => this.leave(exit, trace),
            (Some(Form::Via), &[passed, exit]) => {
                this.run_body(passed, &mut trace).and_then(|()| this.leave(exit, trace))
            }
            (Some(Form::Shared), &[passed, next]) => {
                this.run_body(passed, &mut trace).and_then(|()| this.take(next, trace))
            }
            _ => this.enter(edge, trace),
        })
    }

    fn enter(&mut self, edge: Id, mut trace: Trace) -> Step<()> {
        let (original, before) = (self.original(edge), self.time.clone());
        let after = self.time_after(original);
        if self.side == Side::Guard {
            let arrival = Arrival { taken: Term::FALSE, before: before.clone(), after: after.clone() };
            let arrival = self.arrivals.entry(edge).or_insert(arrival);
            arrival.taken |= self.when & (arrival.before == before).into();
        }
        let EdgeInfo { exit: Some(exit), effect, runs, .. } = self.edge(original).clone() else {
            let (target, input) = self.cross(original, &[])?;
            self.fault(target.sign());
            return self.end(trace, End::Enters { edge, target, input });
        };
        self.at(after, |this| {
            for instruction in runs {
                this.has_run(instruction)?;
            }
            this.run_body(original, &mut trace)?;
            match effect {
                Some(effect) => this.run_effect(effect, exit, trace),
                None => this.leave(exit, trace),
            }
        })
    }

    /// The target of an edge and one of its inputs, after some replacements.
    pub fn cross(&mut self, edge: Id, replaced: &[(Id, Id)]) -> Step<(Term, Val)> {
        let args = self.nodes[edge].args.clone();
        let cases = match self.form(edge) {
            Some(Form::With) => return self.cross(args[0], &[&[(args[1], args[2])], replaced].concat()),
            Some(Form::Merge) if replaced.is_empty() => {
                let (condition, is_indeterminate) = self.read_twice(args[0])?;
                let (yes, no) = (self.cross(args[1], &[])?, self.cross(args[2], &[])?);
                // The engine refuses to merge edges that do not meet. Each input has its own select.
                self.assume(yes.0.equals(no.0))?;
                return Ok((yes.0, yes.1.when(condition.bits, no.1).poisoned_if(is_indeterminate)));
            }
            Some(Form::MergeCases) if replaced.is_empty() => args[1..].chunks(2),
            None if self.edge(self.original(edge)).exit.is_none() => {
                return Ok((self.target(edge), self.handed(edge, replaced)?));
            }
            _ => return out_of_reach("it changes the inputs of an edge and also looks into its block"),
        };
        let crossings = cases.map(|case| self.cross(case[1], &[])).collect::<Step<Vec<_>>>()?;
        applies(!crossings.is_empty())?;
        let (target, mut input) = crossings[0];
        for (is_key, case) in self.look_up(&args, Origin::Built)?.into_iter().zip(crossings) {
            self.assume(case.0.equals(target))?;
            input = case.1.when(is_key, input);
        }
        Ok((target, input))
    }

    /// The input of an old edge: an unknown, or one of the values that the rule speaks of.
    fn handed(&mut self, edge: Id, replaced: &[(Id, Id)]) -> Step<Val> {
        let types = self.edges.values().flat_map(|edge| &edge.inputs).filter_map(|&input| self.nodes[input].ty);
        let width = types.map(Ty::bits).max().unwrap_or(1);
        let mut input = Val::int(self.unknown(Topic::Input, edge, &[], width, &[]));
        input.poison = self.unknown(Topic::Poison, edge, &[], 1, &[]);
        for old in self.edge(edge).inputs.clone() {
            let value = self.read(replaced.iter().fold(old, |it, pair| if it == pair.0 { pair.1 } else { it }))?;
            let value = Val::int(value.bits.resize(width, false)).poisoned_if(value.is_poison());
            input = value.when(self.unknown(Topic::Passes(old), edge, &[], 1, &[]), input);
        }
        Ok(input)
    }
}
