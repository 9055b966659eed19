//! Calls of functions of which only the attributes are known.
//!
//! Calls that write are numbered as they happen, and the world answers the n-th of them alike in both runs; the
//! comparison then checks that both asked the same. A call that writes nothing gets the answer of an earlier call
//! with the same inputs, if there is one.

use super::memory::Change;
use super::operations::Operand;
use super::{Lane, Lanes, Machine, Moment, Reach, Step, lanes};
use crate::check::program::{Kind, Site};
use crate::check::term::{self, Term};
use crate::check::text::{self, Memory, Promise};
use crate::check::world::objects::Storage;
use crate::check::world::{Ask, TIME_BITS, is_own};
use crate::ir::{Flags, Opcode, Type, Value};

pub struct Call<'a> {
    pub guard: Term,
    pub inst: Value,
    pub site: &'a Site,
    /// `None` for inline assembly and for an instruction.
    pub callee: Option<Lane>,
    pub args: Vec<Operand>,
    pub at: Moment,
    pub reads: Reach,
    pub writes: Reach,
    /// Whether it counts in `Machine::time`.
    pub ordered: bool,
    /// What names its result, exception and outcome to the world.
    ticket: Term,
    result: Lanes,
}

impl Call<'_> {
    pub(super) fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.args.iter().flat_map(|arg| arg.1.iter().copied())
    }

    /// Whether two calls go to the same code.
    pub fn same_callee(&self, other: &Call) -> Term {
        match (self.callee, other.callee) {
            _ if self.site.key != other.site.key => Term::FALSE,
            _ if !self.site.name.is_empty() && !other.site.name.is_empty() => {
                (self.site.name == other.site.name).into()
            }
            (Some(a), Some(b)) => a.bits.equals(b.bits),
            (a, b) => (a.is_none() && b.is_none()).into(),
        }
    }
}

impl<'a> Machine<'a> {
    /// The result of a call or of an instruction that is kept as text, and whether it throws.
    pub(super) fn call(&mut self, inst: Value) -> Step<(Lanes, Term)> {
        let (program, data) = (self.program, &self.program.func[inst]);
        let (site, signature) = (&program.sites[&inst], &program.sites[&inst].signature);
        if signature.behaviour.has("returns_twice") {
            return Err("a call that returns twice".into());
        } else if site.kind == Kind::Intrinsic && text::listed(super::intrinsics::IDLE, site.name) {
            return Ok((Lanes::new(), Term::FALSE));
        }
        self.undefined(site.wrong_convention.into(), "calls with the wrong calling convention");
        let mut args = self.operands(&data.args[usize::from(site.kind != Kind::Instruction)..])?;
        for ((ty, lanes), promise) in std::iter::zip(&mut args, &signature.params) {
            self.constrain(lanes, *ty, promise)?;
        }
        let address = args.first().and_then(|arg| arg.1.first()).filter(|lane| lane.is_pointer());
        self.note(inst, address.map_or(self.world.address(0), |lane| lane.bits), true);
        self.doubt(program.notes(inst).access.is_some().into(), "`!tbaa` on a call");
        let known = match site.kind {
            Kind::Intrinsic | Kind::Instruction => self.intrinsic(inst, site, &args)?,
            Kind::Library if self.world.mode.thorough => self.library(inst, site, &args)?,
            _ => None,
        };
        let (result, throws) = match known {
            Some(result) => (result, Term::FALSE),
            None => self.unknown_call(inst, site, args.to_vec())?,
        };
        let guard = self.guard;
        self.guard = guard & !throws;
        let mut result = self.fast_math(inst, &args, result)?;
        self.constrain(&mut result, data.ty, &signature.result)?;
        self.constrain(&mut result, data.ty, &program.notes(inst).promise)?;
        self.guard = guard;
        Ok((result, throws))
    }

    fn unknown_call(&mut self, inst: Value, site: &'a Site, args: Vec<Operand>) -> Step<(Lanes, Term)> {
        let (world, data, behaviour) = (self.world, &self.program.func[inst], &site.signature.behaviour);
        let callee = match site.kind {
            Kind::Function | Kind::Library => Some(self.callee(data.args[0], site)?),
            _ => None,
        };
        if let Some(what) = site.doubt.as_ref().filter(|_| !matches!(site.name, "trap" | "debugtrap" | "ubsantrap")) {
            self.doubt(Term::TRUE, what);
        }
        self.gap(behaviour.has("convergent").into(), "which threads make a `convergent` call together");
        let volatile = site.kind == Kind::Instruction && site.doubt.is_none();
        let memory = if volatile { Memory::HIDDEN } else { behaviour.memory };
        let reach = |kind: Memory, barred: fn(&Promise) -> bool| {
            let through = |it: &Promise| match it.by_value {
                Some(_) => kind == Memory::READS,
                None => memory.intersects(kind & Memory::ARGS) && !barred(it),
            };
            let passed = std::iter::zip(&args, &site.signature.params).filter(|(_, promise)| through(promise));
            let mut args: smallvec::SmallVec<_> =
                passed.flat_map(|it| it.0.1.clone()).filter(Lane::is_pointer).collect();
            args.iter().for_each(|&arg| self.doubt_poison(arg));
            self.settle(&mut args);
            let tail = data.flags.contains(Flags::TAIL) && site.signature.params.iter().all(|it| it.by_value.is_none());
            Reach { escaped: memory.intersects(kind & Memory::OTHER), args, tail }
        };
        let (reads, writes) = (reach(Memory::READS, |it| it.no_read), reach(Memory::WRITES, |it| it.no_write));
        let (ordered, guard, at, ticket) = (memory.intersects(Memory::WRITES), self.guard, self.now(), self.time);
        let mut call =
            Call { guard, inst, site, callee, args, at, reads, writes, ordered, ticket, result: Lanes::new() };
        self.check_own_promises(&call, memory);
        let next = self.time + self.time.like(ordered);
        for (arg, promise) in std::iter::zip(&call.args, &site.signature.params).skip(volatile.into()) {
            for &lane in arg.1.iter().filter(|_| !promise.no_capture && promise.by_value.is_none()) {
                self.capture(lane, next);
                self.doubt(is_own(lane.object) & (!call.writes.escaped).into(), "whether a callee keeps a pointer");
            }
        }
        if ordered {
            call.result = self.input("result", data.ty, &[ticket], Some(next))?;
            if call.writes.escaped || !call.writes.args.is_empty() {
                let reads_all =
                    call.reads.escaped && call.reads.args.len() >= call.lanes().filter(Lane::is_pointer).count();
                self.write(Change::Call(call.writes.clone(), !reads_all));
            }
            self.stir();
            self.time = guard.ite(next, self.time);
            if !(behaviour.no_free || volatile || self.program.header.behaviour.no_free) {
                self.frees = guard.ite(self.frees + self.frees.like(1u8), self.frees);
            }
        } else {
            self.recall(&mut call)?;
        }
        if volatile {
            self.volatile(&call)?;
        }
        let happens = |what: &str| world.ask(Ask::Rare, what, 1, &[call.ticket]);
        let throws = if behaviour.no_unwind { Term::FALSE } else { happens("throws") };
        if (behaviour.will_return || self.program.header.behaviour.will_return) && data.op.code == Opcode::Call {
            // LangRef lets a `willreturn` function throw, but tools that leave out exceptions take it at its word.
            self.doubt(throws, "an exception despite `willreturn`");
        }
        if behaviour.no_return {
            self.halt(!throws & (!behaviour.will_return).into());
            self.undefined(!throws, "returns from a `noreturn` call");
        } else if !behaviour.will_return {
            self.doubt(happens("halts") & volatile.into(), "a volatile access that does not return");
            self.halt(!throws & happens("halts"));
        }
        self.thrown = (guard & throws).ite(call.ticket, self.thrown);
        let result = call.result.clone();
        self.calls.push(call);
        Ok((result, throws))
    }

    fn callee(&mut self, value: Value, site: &Site) -> Step<Lane> {
        let callee = self.firm_operand(value, "calls poison or undef")?;
        self.undefined(callee.bits.is(0) & (!self.world.null_is_valid).into(), "calls null");
        if site.name.is_empty() {
            self.doubt(self.world.is(callee.object, |_| true), "an indirect call of a known function");
        }
        Ok(callee)
    }

    fn volatile(&mut self, call: &Call) -> Step<()> {
        let func = self.program.func;
        let (pointer, stored) = match &*call.args {
            [(_, pointer)] => (pointer[0], None),
            [stored, (_, pointer)] => (pointer[0], Some(stored)),
            _ => return Err("a volatile access with a constant in its text".into()),
        };
        let pointer = self.firm(pointer, Term::TRUE, "uses poison or undef as an address");
        let size = self.world.target.store_size(stored.map_or(func[call.inst].ty, |it| it.0)).unwrap_or(0);
        let usable = self.spans(pointer, self.world.address(size))
            & (self.world.is_writable(pointer.object) | stored.is_none().into());
        self.doubt(!usable, "a volatile access outside any object");
        stored.map_or(Ok(()), |(ty, value)| self.store(pointer, *ty, value, false))
    }

    /// A callee may do more than the attributes of the calling function allow, or may just happen not to.
    fn check_own_promises(&self, call: &Call, memory: Memory) {
        let (world, allowed) = (self.world, self.program.header.behaviour.memory);
        let mut exceeds = Term::from(!allowed.contains(memory - Memory::ARGS));
        for (reach, kind) in [(&call.reads, Memory::READS), (&call.writes, Memory::WRITES)] {
            for &arg in &reach.args {
                exceeds |= self.comes_from(arg, |it| if kind == Memory::READS { it.no_read } else { it.no_write });
                let stack = world.is(arg.object, |it| it.storage == Storage::Stack);
                let barred = |place| Term::from(!allowed.intersects(kind & place));
                exceeds |= !stack & arg.origin.is(0).ite(barred(Memory::OTHER), barred(Memory::ARGS));
                self.doubt(stack & reach.tail.into(), "a `tail` call that is given a stack address");
            }
        }
        let address = call.callee.map_or(world.address(0), |callee| callee.bits);
        self.suspect(exceeds, address, "a call that may do more than the function's attributes allow");
    }

    /// Counts the work of comparing the memory that two calls see, and says whether it is within the limit.
    fn may_compare(&self, a: &Call, b: &Call) -> bool {
        // A trial is one of many.
        let limit = if self.world.sampler.is_some() { 1 << 18 } else { 1 << 22 };
        let mut ledger = self.ledger.borrow_mut();
        ledger.recalling += (a.at.writes + b.at.writes).pow(2);
        ledger.too_large |= ledger.recalling > limit;
        !ledger.too_large
    }

    /// Gives a call that writes nothing the answer of an earlier one with the same inputs.
    fn recall(&self, call: &mut Call<'a>) -> Step<()> {
        let number = (2 + self.side() as u128) << (TIME_BITS - 2) | self.calls.len() as u128;
        call.ticket = Term::new(number, TIME_BITS);
        call.result = self.input("result", self.program.func[call.inst].ty, &[call.ticket], Some(self.time))?;
        let runs = || self.before.into_iter().chain([self]);
        let mut offers = Vec::new();
        for (run, earlier) in
            runs().flat_map(|run| run.calls.iter().map(move |it| (run, it))).filter(|it| !it.1.ordered)
        {
            let when = earlier.same_callee(call) & earlier.guard;
            if when == Term::FALSE || term::count() > super::MAX_TERMS {
                continue;
            }
            let settled = |run: &Machine, call: &Call| {
                let mut lanes: Vec<Lane> = call.lanes().collect();
                run.settle(&mut lanes);
                lanes
            };
            let pairs = std::iter::zip(settled(run, earlier), settled(self, call));
            let same = Term::all(pairs.map(|(a, b)| a.same(b)));
            let is_before = !std::ptr::eq(run, self);
            let allowed = if is_before { run.allows_args(earlier, self, call) } else { same };
            if allowed != Term::FALSE {
                let hidden = call.site.signature.behaviour.memory.intersects(Memory::READS_HIDDEN);
                let timely = earlier.at.time.equals(call.at.time) | (!hidden).into();
                let mut when = when & timely & allowed;
                if when == Term::FALSE || !self.may_compare(earlier, call) {
                    continue;
                }
                when = when & run.allows_memory(earlier, self, call);
                if !is_before {
                    when = when & self.allows_memory(call, self, earlier);
                }
                // Whether it matches is then a choice, which a real callee need not leave open.
                self.doubt(when.has_undef().into(), "what a call that writes nothing makes of undef");
                let mut matches = [Lane::number(when, Term::FALSE)];
                self.settle(&mut matches);
                offers.push((matches[0].bits, same, is_before, earlier));
            }
        }
        // The first exact match wins, and otherwise the first call of BEFORE that had less defined inputs.
        let loose = offers.iter().rev().filter(|it| it.2).map(|&(when, _, _, earlier)| (when, earlier));
        for (when, earlier) in loose.chain(offers.iter().rev().map(|&(when, same, _, earlier)| (when & same, earlier)))
        {
            (call.ticket, call.result) =
                (when.ite(earlier.ticket, call.ticket), lanes::select(when, &earlier.result, &call.result));
        }
        if self.before.is_some() {
            let made = || offers.iter().filter(|it| it.2);
            // An exact match does not help: its answer was drawn with no regard to that of the looser one.
            let (any, loose) = (Term::any(made().map(|it| it.0)), Term::any(made().map(|it| it.0 & !it.1)));
            self.doubt(loose, "a call whose arguments are more defined than before");
            // So it is where calls that BEFORE tells apart both stand for this one: one of them saw poison in memory.
            let rivals = Term::any(made().map(|it| it.0 & !it.3.ticket.equals(call.ticket)));
            self.doubt(rivals, "a call that reads memory which is more defined than before");
            let promised = |it: &&(Term, Term, bool, &Call)| it.3.site.signature.implies(&call.site.signature);
            self.gap(
                any & !Term::any(made().filter(promised).map(|it| it.0)),
                "attributes that a call did not have before",
            );
            let safe = call.site.signature.behaviour.speculatable.into();
            self.undefined(
                !(any | safe),
                "makes a call that BEFORE does not make with these arguments and this memory",
            );
        }
        Ok(())
    }

    pub(super) fn exception(&self) -> Lane {
        let [bits, _, id] = self.world.scalar("exception", Type::ptr(), self.world.pointer_bits, &[self.thrown]);
        Lane::pointer(bits, self.confine(id, None))
    }

    /// `landingpad`. An exception that it neither catches nor cleans up after passes it by.
    pub(super) fn land(&mut self, inst: Value) -> Step<Lanes> {
        let (func, key) = (self.program.func, self.program.sites[&inst].key);
        let mut clauses = vec![self.thrown];
        clauses.extend(self.operands(&func[inst].args)?.iter().flat_map(|it| &it.1).map(|lane| lane.bits));
        let words: Vec<&str> = func.shape(func[inst].op).iter().flat_map(|it| text::items(&it.template.text)).collect();
        let catches_all = words.contains(&"null") || func[inst].args.iter().any(|&it| func.code(it) == Opcode::Null);
        if !catches_all && !words.contains(&"cleanup") {
            self.unwind(self.world.ask(Ask::Rare, ("passes", key), 1, &clauses), self.exception().bits);
        }
        let mut lanes = self.input(("pad", key), func[inst].ty, &clauses, None)?;
        lanes.iter_mut().for_each(|lane| lane.poison = Term::FALSE);
        *lanes.first_mut().filter(|lane| lane.is_pointer()).ok_or("a `landingpad` of this type")? = self.exception();
        Ok(lanes)
    }
}
