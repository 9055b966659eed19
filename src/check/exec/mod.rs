//! Runs a function on [`Term`]s: the interpreter when inputs are constants, the encoder when they are not.
//!
//! Blocks run in sweeps over the reverse postorder; a retreating edge leads into the next sweep. Each visit of a block
//! has a guard that says when it happens, and all that it does is recorded under that guard, so paths are never
//! copied or merged. With constant inputs just one block at a time has a guard that is not false.

mod access;
mod bits;
mod calls;
mod compare;
mod intrinsics;
mod lanes;
mod ledger;
mod library;
mod memory;
mod operations;
mod promises;

use std::cell::RefCell;
use std::collections::BTreeMap;

pub(super) use calls::Call;
pub(super) use compare::Difference;
use cranelift_entity::SecondaryMap;
pub(super) use lanes::{Lane, Lanes};
pub(super) use ledger::{Ledger, Step};
pub(super) use memory::{Moment, Reach};
use smallvec::SmallVec;

use super::program::Program;
use super::term::{self, Term};
use super::world::{TIME_BITS, World};
use crate::collections::HashMap;
use crate::ir::{Block, Edge, Opcode, Traits, Value};

/// How many terms the two runs and their comparison may make.
pub(super) const MAX_TERMS: usize = 150_000;

/// One run of a function.
pub(super) struct Machine<'a> {
    pub world: &'a World<'a>,
    pub program: &'a Program<'a>,
    /// The finished run of BEFORE, if this is AFTER.
    pub before: Option<&'a Machine<'a>>,
    pub ledger: RefCell<Ledger>,
    /// When the current instruction runs.
    guard: Term,
    inst: Value,
    /// The tree of visits: each one's parent is the last visit that surely came before it.
    visits: Vec<u32>,
    values: SecondaryMap<Value, Option<Slot>>,
    memory: memory::Memory,
    pub calls: Vec<Call<'a>>,
    /// How many calls with effects have been made, and how many of them could free memory.
    pub time: Term,
    frees: Term,
    /// Which call threw the exception in flight.
    thrown: Term,
    pub params: Vec<Lanes>,
    pub end: End,
    pub trace: Vec<(Term, Value, Lanes)>,
}

/// How a run ends. Where none of these holds it had undefined behaviour, or met something that is not modelled.
pub(super) struct End {
    pub returns: Term,
    pub unwinds: Term,
    /// It loops for ever, or a callee does or ends the program.
    pub halts: Term,
    /// It was stopped at the bound.
    pub cut: Term,
    pub result: Lanes,
    pub exception: Term,
}

#[derive(Clone)]
struct Slot {
    /// The value from the latest visit of its block.
    latest: Lanes,
    visit: u32,
    /// The value on any path, if its block has had several visits.
    merged: Option<Box<Lanes>>,
    /// Each use after the first reads `undef` anew.
    used: bool,
}

struct Arrival {
    guard: Term,
    from: u32,
    inputs: Vec<Lanes>,
}

#[derive(Default)]
struct Agenda {
    sweep: u32,
    /// By sweep and rank.
    arrivals: BTreeMap<(u32, u32), SmallVec<[Arrival; 1]>>,
    /// The sweep, guard and activity at the latest visit of each loop header.
    headers: HashMap<Block, (u32, Term, Term)>,
}

impl<'a> Machine<'a> {
    pub fn run(world: &'a World<'a>, program: &'a Program<'a>, before: Option<&'a Machine<'a>>) -> Machine<'a> {
        let (never, zero) = (Term::FALSE, Term::small(0, TIME_BITS));
        let exception = world.address(0);
        let mut machine = Machine {
            world,
            program,
            before,
            ledger: RefCell::default(),
            guard: Term::TRUE,
            inst: program.func[program.func.entry()].insts[0],
            visits: vec![0],
            values: SecondaryMap::with_capacity(program.func.values.len()),
            memory: memory::Memory::default(),
            calls: Vec::new(),
            time: zero,
            frees: zero,
            thrown: zero,
            params: Vec::new(),
            end: End { returns: never, unwinds: never, halts: never, cut: never, result: Lanes::new(), exception },
            trace: Vec::new(),
        };
        machine.attempt(Machine::enter);
        machine.sweep();
        machine.guard = Term::TRUE;
        machine
    }

    fn side(&self) -> usize {
        usize::from(self.before.is_some())
    }

    fn sweep(&mut self) {
        let (program, mode) = (self.program, self.world.mode);
        // AFTER gets some slack, for it may have rotated loops or longer code.
        let (bound, mut steps) = (mode.bound + 2 * self.side() as u32, mode.steps << (2 * self.side()));
        let (mut agenda, mut rounds, mut guards) = (Agenda::default(), 0, vec![self.guard]);
        agenda.arrivals.entry((0, 0)).or_default().push(Arrival { guard: self.guard, from: 0, inputs: Vec::new() });
        while let Some((&(sweep, rank), _)) = agenda.arrivals.first_key_value() {
            let waiting = || agenda.arrivals.values().flatten().map(|arrival| arrival.guard);
            if term::count() > MAX_TERMS || self.ledger.get_mut().too_large {
                self.ledger.get_mut().too_large = true;
                return;
            } else if sweep != agenda.sweep {
                // A round that depends on no new condition is free, so loops of a known length run to their end.
                if !waiting().eq(guards.iter().copied()) {
                    (rounds, guards) = (rounds + 1, waiting().collect());
                }
                if rounds > bound || steps == 0 {
                    self.end.cut |= Term::any(waiting());
                    return;
                }
                agenda.sweep = sweep;
            }
            let (block, arrivals) = (program.cfg.rpo()[rank as usize], agenda.arrivals.remove(&(sweep, rank)));
            steps = steps.saturating_sub(program.func[block].insts.len() as u32);
            self.arrive(block, &arrivals.unwrap_or_default());
            if program.cfg.is_header(block) {
                agenda.headers.insert(block, (sweep, self.guard, self.activity()));
            }
            for &inst in &program.func[block].insts[program.func.phis(block).len()..] {
                self.inst = inst;
                if self.guard == Term::FALSE {
                    break;
                } else if program.func.code(inst).is(Traits::TERMINATOR) {
                    self.attempt(|machine| machine.leave(block, &mut agenda));
                } else {
                    self.attempt(|machine| machine.execute(inst).map(|result| machine.define(inst, result)));
                }
            }
        }
    }

    /// Ends the path if the step is not modelled or surely has undefined behaviour.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Step<()>) {
        if let Err(what) = step(self) {
            self.unmodelled(Term::TRUE, &what);
            self.guard = Term::FALSE;
        } else if self.ledger.get_mut().undefined.last().is_some_and(|fault| fault.when == self.guard) {
            self.guard = Term::FALSE;
        }
    }

    fn arrive(&mut self, block: Block, arrivals: &[Arrival]) {
        self.guard = Term::any(arrivals.iter().rev().map(|arrival| arrival.guard));
        let parent = arrivals.iter().map(|arrival| arrival.from).reduce(|mut a, mut b| {
            while a != b {
                (a, b) = (a.min(b), self.visits[a.max(b) as usize]);
            }
            a
        });
        self.visits.push(parent.unwrap_or(0));
        for (index, &phi) in self.program.func.phis(block).iter().enumerate() {
            let mut value = arrivals[0].inputs[index].clone();
            arrivals[1..].iter().for_each(|it| value = lanes::select(it.guard, &it.inputs[index], &value));
            self.inst = phi;
            self.attempt(|machine| machine.fast_math(phi, &[], value).map(|value| machine.define(phi, value)));
        }
    }

    fn visit(&self) -> u32 {
        self.visits.len() as u32 - 1
    }

    /// Moves `visit` up the tree to `earlier` or past it, and tells which.
    fn surely_follows(&self, visit: &mut u32, earlier: u32) -> bool {
        while *visit > earlier {
            *visit = self.visits[*visit as usize];
        }
        *visit == earlier
    }

    fn define(&mut self, value: Value, latest: Lanes) {
        if self.world.mode.trace {
            self.trace.push((self.guard, value, latest.clone()));
        }
        let old = self.values[value].as_ref().filter(|_| self.guard != Term::TRUE);
        let merged = old.map(|old| lanes::select(self.guard, &latest, old.merged.as_deref().unwrap_or(&old.latest)));
        let used = merged.is_some();
        self.values[value] = Some(Slot { latest, visit: self.visit(), merged: merged.map(Box::new), used });
    }

    fn peek(&self, value: Value) -> Option<&Lanes> {
        let slot = self.values[value].as_ref()?;
        let merged = slot.merged.as_deref().filter(|_| !self.surely_follows(&mut self.visit(), slot.visit));
        Some(merged.unwrap_or(&slot.latest))
    }

    /// One use of a value.
    fn operand(&mut self, value: Value) -> Step<Lanes> {
        let Some(mut lanes) = self.peek(value).cloned() else { return self.leaf(value) };
        let frugal = self.world.mode.frugal && self.before.is_none();
        if !frugal
            && lanes.iter().any(Lane::has_undef)
            && self.values[value].as_mut().is_some_and(|it| std::mem::replace(&mut it.used, true))
        {
            self.reread(&mut lanes);
        }
        Ok(lanes)
    }

    /// One use of a scalar that must be neither poison nor undef.
    fn firm_operand(&mut self, value: Value, why: &'static str) -> Step<Lane> {
        let lanes = self.operand(value)?;
        Ok(self.firm(lanes[0], Term::TRUE, why))
    }

    fn leave(&mut self, block: Block, agenda: &mut Agenda) -> Step<()> {
        let (program, inst) = (self.program, self.inst);
        let (func, exits) = (program.func, &program.func[block].exits);
        let args = &func[inst].args;
        let mut ways: SmallVec<[(Edge, Term); 2]> = SmallVec::new();
        match func.code(inst) {
            Opcode::Jump => ways.push((exits[0], Term::TRUE)),
            Opcode::Br => {
                let condition = self.firm_operand(args[0], "branches on poison or undef")?.bits;
                ways.extend([(exits[0], condition), (exits[1], !condition)]);
            }
            Opcode::Switch => {
                let scrutinee = self.firm_operand(args[0], "switches on poison or undef")?.bits;
                let cases = std::iter::zip(&args[1..], &exits[1..]);
                ways.extend(cases.filter_map(|(&case, &edge)| Some((edge, scrutinee.is(func.as_int(case)?)))));
                ways.push((exits[0], !Term::any(ways.iter().map(|way| way.1))));
            }
            Opcode::Invoke => {
                let (result, throws) = self.call(inst)?;
                self.define(inst, result);
                ways.extend([(exits[0], !throws), (exits[1], throws)]);
            }
            Opcode::Ret => self.finish(args.first().copied())?,
            Opcode::Resume => {
                let exception = *self.operand(args[0])?.first().ok_or("an empty exception")?;
                self.unmodelled(exception.poison, "a `resume` of poison");
                self.unwind(Term::TRUE, exception.bits.resize(self.world.pointer_bits, false));
            }
            Opcode::Unreachable => self.undefined(Term::TRUE, "reaches `unreachable`"),
            Opcode::OpaqueExit => return Err("`indirectbr`, `callbr` or `catchret`".into()),
            code => return Err(format!("the instruction `{}`", code.name()).into()),
        }
        ways.retain(|way| way.1 != Term::FALSE);
        ways.sort_by_key(|way| way.0);
        let guard = self.guard;
        for group in ways.chunk_by(|a, b| a.0 == b.0) {
            self.guard = guard & Term::any(group.iter().map(|way| way.1));
            self.follow(group[0].0, agenda)?;
        }
        Ok(())
    }

    fn follow(&mut self, edge: Edge, agenda: &mut Agenda) -> Step<()> {
        let (func, cfg) = (self.program.func, &self.program.cfg);
        let (to, retreats) = (func[edge].to, cfg.is_retreating(func, edge));
        let inputs: Vec<Lanes> =
            func.phis(to).iter().map(|&phi| self.operand(func.input(phi, edge))).collect::<Step<_>>()?;
        if let Some(&(_, visited, activity)) = agenda.headers.get(&to).filter(|it| retreats && it.0 == agenda.sweep) {
            // Back at a header with nothing changed, the loop goes on for ever.
            let unchanged = std::iter::zip(func.phis(to), &inputs).flat_map(|(&phi, input)| {
                std::iter::zip(self.peek(phi).into_iter().flatten(), input).map(|(old, new)| old.same(*new))
            });
            let spins = Term::all(unchanged) & visited & activity.equals(self.activity());
            self.spin(spins, edge);
        }
        if self.guard != Term::FALSE {
            let arrivals = agenda.arrivals.entry((agenda.sweep + u32::from(retreats), cfg.rank(to))).or_default();
            arrivals.push(Arrival { guard: self.guard, from: self.visit(), inputs });
        }
        Ok(())
    }

    /// A count that changes whenever anything but a value does.
    fn activity(&self) -> Term {
        self.ledger.borrow().activity.unwrap_or(Term::small(0, 32))
    }

    fn spin(&mut self, when: Term, edge: Edge) {
        if when == Term::FALSE {
            return;
        }
        let (context, mut must_progress) = (self.program.context, self.program.header.behaviour.must_progress);
        if let Some(node) = self.program.func[edge].loop_id {
            let properties = context.tuple(node.as_str());
            self.doubt(when & properties.is_none().into(), "the metadata `!llvm.loop`");
            let mut texts = properties.iter().flatten().flatten().map(|&item| context.get(item).unwrap_or(item));
            must_progress |= texts.any(|text| text.contains("llvm.loop.mustprogress"));
        }
        self.undefined(when & must_progress.into(), "loops for ever although it must make progress");
        self.halt(when);
    }

    fn halt(&mut self, when: Term) {
        self.undefined(when & self.program.header.behaviour.will_return.into(), "never returns despite `willreturn`");
        self.end.halts |= self.guard & when;
        self.stop(when);
    }

    fn unwind(&mut self, when: Term, exception: Term) {
        self.undefined(when & self.program.header.behaviour.no_unwind.into(), "throws despite `nounwind`");
        self.end.unwinds |= self.guard & when;
        self.end.exception = (self.guard & when).ite(exception, self.end.exception);
        self.stop(when);
    }

    fn cut(&mut self, when: Term) {
        self.end.cut |= self.guard & when;
        self.stop(when);
    }

    /// Ends the path at the current instruction.
    fn stop(&mut self, when: Term) {
        if self.world.mode.trace {
            self.trace.push((self.guard & when, self.inst, Lanes::new()));
        }
        self.guard = self.guard & !when;
    }

    fn finish(&mut self, value: Option<Value>) -> Step<()> {
        let header = &self.program.header;
        self.undefined(header.behaviour.no_return.into(), "returns despite `noreturn`");
        let mut result = value.map_or(Ok(Lanes::new()), |value| self.operand(value))?;
        self.constrain(&mut result, self.program.func.result, &header.result)?;
        result.iter().for_each(|&lane| self.capture(lane, self.time));
        self.end.result = match self.end.returns {
            Term::FALSE => result,
            _ => lanes::select(self.guard, &result, &self.end.result),
        };
        self.end.returns |= self.guard;
        Ok(())
    }
}
