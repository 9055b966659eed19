//! The ways in which one run can fail to refine another.

use super::exec::{Call, Difference, Lane, MAX_TERMS, Machine, Moment, Reach};
use super::program::Kind;
use super::term::{self, Term};
use super::text::Memory;
use super::world::objects::Storage;
use super::world::{is_own, object};
use crate::collections::HashSet;
use crate::ir::{Modes, Opcode};

const UNWRITTEN: &str = "whether memory that was never written holds undef or poison";

pub(super) enum Failure {
    /// By its position in AFTER's ledger.
    Undefined(usize),
    /// By their positions among the calls of the two runs.
    Call(usize, usize),
    /// At a call of AFTER, or at the end.
    Memory(Option<usize>, Box<Difference>),
    CallCount,
    Ending,
    Result,
    Exception,
}

pub(super) struct Comparison {
    /// When BEFORE runs to its end without undefined behaviour, so that anything is asked of AFTER.
    pub binding: Term,
    /// Earlier failures first.
    pub failures: Vec<(Term, Failure)>,
    pub doubts: Vec<(Term, String)>,
    pub gaps: Vec<(Term, String)>,
    pub too_large: bool,
}

impl Comparison {
    pub fn new(before: &Machine, after: &Machine) -> Comparison {
        let undefined =
            |run: &Machine| run.ledger.borrow().undefined.iter().map(|fault| fault.when).collect::<Vec<_>>();
        let binding = !Term::any(undefined(before)) & !before.end.cut;
        let mut it =
            Comparison { binding, failures: Vec::new(), doubts: Vec::new(), gaps: Vec::new(), too_large: false };
        it.calls(before, after);
        let crashes = undefined(after);
        (0..).zip(&crashes).for_each(|(index, &when)| it.fail(when, Failure::Undefined(index)));
        it.ends(before, after, !after.end.cut);
        after.gap(after.end.cut, "a loop of AFTER that goes on where BEFORE is done");
        let unwritten = Term::any(before.ledger.borrow().unwritten.iter().copied());
        before.doubt(unwritten & !Term::any(crashes), UNWRITTEN);
        claims(before, after);
        for mut ledger in [before, after].map(|run| run.ledger.borrow_mut()) {
            it.doubts.append(&mut ledger.doubts);
            it.gaps.append(&mut ledger.gaps);
            it.too_large |= ledger.too_large || term::count() > MAX_TERMS;
        }
        it.binding = it.binding & before.world.assumed();
        it
    }

    fn fails(&self) -> Term {
        Term::any(self.failures.iter().map(|failure| failure.0))
    }

    /// When refinement is not shown.
    pub fn unproved(&self) -> Term {
        self.binding & (self.fails() | Term::any(self.gaps.iter().map(|gap| gap.0)))
    }

    /// When refinement surely fails.
    pub fn refuted(&self) -> Term {
        self.binding & self.fails() & !Term::any(self.doubts.iter().map(|doubt| doubt.0))
    }

    fn fail(&mut self, when: Term, failure: Failure) {
        if when != Term::FALSE {
            self.failures.push((when, failure));
        }
    }

    fn calls(&mut self, before: &Machine, after: &Machine) {
        let mut disorder = !before.time.equals(after.time);
        for (j, theirs) in after.calls.iter().enumerate() {
            for (i, mine) in before.calls.iter().enumerate().take_while(|_| term::count() <= MAX_TERMS) {
                let (callee, facts) = (mine.same_callee(theirs), [mine, theirs].map(|call| &call.site.signature));
                let alike = || facts[0].implies(facts[1]) && facts[1].implies(facts[0]);
                if !(mine.ordered && theirs.ordered) {
                    if callee != Term::FALSE && !alike() {
                        after.doubt(callee & mine.guard & theirs.guard, "a call whose attributes have changed");
                    }
                    continue;
                }
                let both = match mine.at.time.equals(theirs.at.time) {
                    Term::FALSE => continue,
                    same => same & mine.guard & theirs.guard,
                };
                disorder |= both & !callee;
                if callee == Term::FALSE {
                    self.fail(both, Failure::Call(i, j));
                    continue;
                }
                self.fail(both & !(callee & before.allows_args(mine, after, theirs)), Failure::Call(i, j));
                std::iter::zip(&mine.args, &theirs.args).for_each(|(a, b)| other_local(after, both, &a.1, &b.1));
                self.memory([before, after], &mine.reads, [mine.at, theirs.at], both, Some(j));
                after.doubt(both & (!alike()).into(), "a call whose attributes have changed");
                after.gap(both & (!facts[0].implies(facts[1])).into(), "attributes that a call did not have before");
                if mine.reads.tail != theirs.reads.tail {
                    let sees = both & sees_stack(before, mine);
                    after.unmodelled(sees, "a `tail` marker that has changed");
                }
            }
        }
        // A call that surely returns and touches only some memory may pass others, or be dead.
        let calls = || before.calls.iter().chain(&after.calls);
        let is_mobile = |call: &&Call| {
            let behaviour = &call.site.signature.behaviour;
            let whole = behaviour.memory == Memory::all() || call.site.kind == Kind::Instruction;
            call.ordered
                && (behaviour.will_return && !whole || !call.writes.escaped && call.site.kind == Kind::Function)
        };
        let reads = Term::any(calls().filter(|it| !it.ordered && it.reads.escaped).map(|it| it.guard));
        let mobile = Term::any(calls().filter(is_mobile).map(|call| call.guard));
        after.doubt(mobile & (disorder | reads), "the order of calls that touch only some memory");
    }

    fn memory(
        &mut self,
        [before, after]: [&Machine; 2],
        reach: &Reach,
        at: [Moment; 2],
        when: Term,
        call: Option<usize>,
    ) {
        if when == Term::FALSE {
            return;
        }
        for difference in before.differences(reach, after, at, 0) {
            let fails = when & difference.when;
            after.doubt(fails & difference.bytes[0].blank, UNWRITTEN);
            self.fail(fails, Failure::Memory(call, Box::new(difference)));
        }
    }

    fn ends(&mut self, before: &Machine, after: &Machine, ended: Term) {
        let (world, mine, theirs) = (before.world, &before.end, &after.end);
        self.fail(ended & !before.time.equals(after.time), Failure::CallCount);
        let otherwise = mine.returns & !theirs.returns | mine.unwinds & !theirs.unwinds | mine.halts & !theirs.halts;
        self.fail(ended & otherwise, Failure::Ending);
        let (returns, unwinds) = (mine.returns & theirs.returns, mine.unwinds & theirs.unwinds);
        if returns != Term::FALSE {
            self.fail(returns & !before.allows(&mine.result, after, &theirs.result), Failure::Result);
            other_local(after, returns, &mine.result, &theirs.result);
        }
        self.fail(unwinds & !mine.exception.equals(theirs.exception), Failure::Exception);
        let passed = world.objects.iter().filter(|(_, it)| it.storage == Storage::Exclusive);
        let args = passed.map(|(id, _)| Lane::pointer(world.address(0), object(id))).collect();
        let at = [before.finally(), after.finally()];
        self.memory([before, after], &Reach { escaped: true, args, tail: true }, at, returns | unwinds, None);
        for (id, size) in before.computed_sizes() {
            let seen = before.is_visible(object(id), before.time) | shown(before, id);
            after.unmodelled(seen & !size.equals(after.extent(object(id)).1), "an allocation whose size has changed");
        }
        for (run, other) in [(before, after), (after, before)] {
            let freed = run.ledger.borrow().freed.clone();
            let kept = |&(when, id): &(Term, Term)| when & other.is_alive(id, other.finally());
            after.gap(Term::any(freed.iter().map(kept)), "memory that only one side frees");
        }
    }
}

/// Whether an object is passed to any call.
fn shown(run: &Machine, id: u32) -> Term {
    let passes = |call: &Call| Term::any(call.args.iter().flat_map(|arg| &arg.1).map(|lane| lane.object.is(id.into())));
    Term::any(run.calls.iter().map(|call| call.guard & passes(call)))
}

fn sees_stack(run: &Machine, call: &Call) -> Term {
    let reaches = [&call.reads, &call.writes].map(|reach| Reach { tail: false, ..reach.clone() });
    let stack = run.world.objects.iter().filter(|(_, it)| it.storage == Storage::Stack);
    Term::any(stack.flat_map(|(id, _)| reaches.iter().map(move |reach| run.reaches(reach, object(id), call.at.time))))
}

/// Local objects are paired by a guess, and any other object may stand in for one.
fn other_local(after: &Machine, when: Term, mine: &[Lane], theirs: &[Lane]) {
    for (a, b) in std::iter::zip(mine, theirs) {
        after.doubt(is_own(a.object) & !a.object.equals(b.object) & !b.poison & when, "which local objects correspond");
    }
}

fn claims(before: &Machine, after: &Machine) {
    let theirs = std::mem::take(&mut after.ledger.borrow_mut().claims);
    for claim in theirs.iter().take_while(|_| term::count() <= MAX_TERMS) {
        let ledger = before.ledger.borrow();
        let alike = ledger.claims.iter().filter(|it| it.key == claim.key && it.writes >= claim.writes);
        let unmade = claim.when & !Term::any(alike.map(|it| it.address.equals(claim.address) & it.when));
        let what =
            if claim.what.contains(' ') { claim.what.to_owned() } else { format!("the metadata `!{}`", claim.what) };
        after.gap(unmade, &format!("{what} where BEFORE has none"));
    }
}

/// Notes what keeps two functions from being compared exactly, whatever their inputs.
pub(super) fn obstacles(before: &Machine, after: &Machine) {
    let programs = [before.program, after.program];
    let [old, new] = programs.map(|program| program.func);
    let stronger = !programs[0].header.implies(&programs[1].header)
        || old.modes.contains(Modes::NULL_IS_VALID) != new.modes.contains(Modes::NULL_IS_VALID);
    after.unmodelled(stronger.into(), "attributes that the function did not have before");
    after.unmodelled(old.modes.contains(Modes::ASYNC_EXCEPTIONS).into(), "asynchronous exceptions");
    let constants = programs.map(|program| &program.header.constants);
    after.unmodelled(
        (!constants[1].is_empty() && constants[0] != constants[1]).into(),
        "another personality or prologue",
    );
    let copies =
        programs.map(|it| it.sites.values().filter(|site| site.signature.behaviour.has("noduplicate")).count());
    after.gap((copies[1] > copies[0]).into(), "a copy of a `noduplicate` call");
    // What a callee's body does is not known here, so inlining it cannot be told from dropping the call.
    let callees = programs.map(|it| it.sites.values().map(|site| site.name).collect::<HashSet<_>>());
    for call in before.calls.iter().filter(|call| !callees[1].contains(call.site.name)) {
        let has_body = programs[0].context.body(&format!("@{}", call.site.name)).is_some();
        after.doubt(call.guard & has_body.into(), "the body of a callee that is no longer called");
    }
    let pads = programs.map(|it| {
        let pads = it.sites.iter().filter(|(inst, _)| it.func.code(**inst) == Opcode::LandingPad);
        pads.map(|(_, site)| site.key).collect::<HashSet<_>>()
    });
    after.doubt((!pads[1].is_subset(&pads[0])).into(), "a `landingpad` whose clauses have changed");
}
