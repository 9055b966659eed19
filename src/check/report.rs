//! Counterexamples in words.

use std::fmt::Write as _;

use super::Word;
use super::exec::{Call, Lane, Machine};
use super::refine::{Comparison, Failure};
use super::semantics::float_bits;
use super::term::Term;
use super::world::objects::{self, NULL};
use crate::ir::{Opcode, Type, Value};

/// How many of the last steps of each run are shown.
const MAX_STEPS: usize = 40;

/// Describes one failing pair of runs; `value` gives a term's value in them.
pub(super) struct Report<'a, F> {
    pub runs: [&'a Machine<'a>; 2],
    pub value: F,
}

impl<F: Fn(Term) -> u128> Report<'_, F> {
    fn holds(&self, term: Term) -> bool {
        (self.value)(term) == 1
    }

    pub fn write(&self, comparison: &Comparison) -> String {
        let before = self.runs[0];
        let failure = comparison.failures.iter().find(|failure| self.holds(failure.0));
        let mut text = failure.map_or_else(|| "the two runs differ".to_owned(), |failure| self.failure(&failure.1));
        let params = std::iter::zip(&before.program.func.params, &before.params);
        for (index, (&(param, _), lanes)) in params.enumerate() {
            let (func, heading) = (before.program.func, if index == 0 { "\nwith" } else { "" });
            _ = write!(
                text,
                "{heading}\n  {} = {}",
                objects::name(func, param),
                self.typed(before, func[param].ty, lanes)
            );
        }
        for (run, title) in std::iter::zip(self.runs, ["BEFORE", "AFTER"]) {
            let func = run.program.func;
            let shown = |it: &&(Term, Value, _)| func.code(it.1) != Opcode::Param && self.holds(it.0);
            let mut steps: Vec<_> = run.trace.iter().rev().filter(shown).take(MAX_STEPS + 1).collect();
            _ = write!(text, "\n{title} runs{}", if steps.len() > MAX_STEPS { "\n  ..." } else { "" });
            steps.truncate(MAX_STEPS);
            for (_, inst, lanes) in steps.into_iter().rev() {
                _ = write!(text, "\n  {}", self.instruction(run, *inst));
                if !lanes.is_empty() {
                    _ = write!(text, "  -> {}", self.typed(run, func[*inst].ty, lanes));
                }
            }
            _ = write!(text, "\n  and {}", self.ending(run));
        }
        text
    }

    fn failure(&self, failure: &Failure) -> String {
        let [before, after] = self.runs;
        match *failure {
            Failure::Undefined(index) => {
                let fault = &after.ledger.borrow().undefined[index];
                format!("AFTER has undefined behaviour: it {} at `{}`", fault.why, self.instruction(after, fault.inst))
            }
            Failure::Call(i, j) => {
                format!(
                    "AFTER does {} where BEFORE does {}",
                    self.call(after, &after.calls[j]),
                    self.call(before, &before.calls[i])
                )
            }
            Failure::Memory(call, ref difference) => {
                let (place, bytes) = (difference.place, difference.bytes.map(|byte| (byte.lane(), byte.blank)));
                let [mine, theirs] = bytes.map(|(lane, blank)| match (self.value)(lane.object) as u32 {
                    _ if self.holds(lane.poison) => "poison".to_owned(),
                    _ if self.holds(blank) || lane.has_undef() => "undef".to_owned(),
                    0 => format!("{:#04x}", (self.value)(lane.bits)),
                    id => format!("{:#04x} of a pointer to {}", (self.value)(lane.bits), before.world.describe(id)),
                });
                let when = call.map_or_else(|| "the end".to_owned(), |call| self.call(after, &after.calls[call]));
                format!(
                    "at {when}, the byte at {} is {theirs} in AFTER and {mine} in BEFORE",
                    self.pointer(before, place)
                )
            }
            Failure::CallCount => {
                let [mine, theirs] = self.runs.map(|run| (self.value)(run.time));
                format!("the number of calls and accesses with effects is {theirs} in AFTER and {mine} in BEFORE")
            }
            Failure::Ending | Failure::Result => {
                format!("AFTER {} where BEFORE {}", self.ending(after), self.ending(before))
            }
            Failure::Exception => "AFTER throws another exception than BEFORE".to_owned(),
        }
    }

    fn ending(&self, run: &Machine) -> String {
        let (end, ledger) = (&run.end, run.ledger.borrow());
        match ledger.undefined.iter().find(|fault| self.holds(fault.when)) {
            Some(fault) => format!("{} at `{}`", fault.why, self.instruction(run, fault.inst)),
            None if self.holds(end.unwinds) => "throws".to_owned(),
            None if self.holds(end.halts) => "never returns".to_owned(),
            None if self.holds(end.cut) => "goes on".to_owned(),
            None if end.result.is_empty() => "returns".to_owned(),
            None => format!("returns {}", self.typed(run, run.program.func.result, &end.result)),
        }
    }

    fn instruction(&self, run: &Machine, inst: Value) -> String {
        let func = run.program.func;
        let name = func[inst].name.map(|name| format!("%{name} = ")).unwrap_or_default();
        match (func.code(inst), run.program.sites.get(&inst).map(|site| (site.name, site.kind))) {
            (Opcode::Opaque, Some((keyword, _))) => format!("{name}{keyword}"),
            (code @ (Opcode::Call | Opcode::Invoke), Some((callee @ &_, kind))) if !callee.is_empty() => {
                let prefix = if kind == super::program::Kind::Intrinsic { "llvm." } else { "" };
                format!("{name}{} @{prefix}{callee}", code.name())
            }
            (Opcode::Jump, _) => "br".to_owned(),
            (code, _) => format!("{name}{}", code.name()),
        }
    }

    fn call(&self, run: &Machine, call: &Call) -> String {
        let args: Vec<String> = call.args.iter().map(|(ty, lanes)| self.typed(run, *ty, lanes)).collect();
        let through = call.callee.filter(|_| call.site.name.is_empty()).map(|it| format!(" {}", self.pointer(run, it)));
        format!("`{}{}({})`", self.instruction(run, call.inst), through.unwrap_or_default(), args.join(", "))
    }

    fn typed(&self, run: &Machine, ty: Type, lanes: &[Lane]) -> String {
        let scalars = run.scalars(ty).unwrap_or_default();
        let parts: Vec<String> =
            std::iter::zip(scalars, lanes).map(|((ty, _), &lane)| self.scalar(run, ty, lane)).collect();
        match &*parts {
            [only] => format!("{ty} {only}"),
            _ => format!("{ty} <{}>", parts.join(", ")),
        }
    }

    fn scalar(&self, run: &Machine, ty: Type, lane: Lane) -> String {
        let word = Word::new((self.value)(lane.bits), lane.bits.width());
        let text = match ty {
            _ if self.holds(lane.poison) => return "poison".to_owned(),
            _ if lane.bits.as_variable().is_some_and(|variable| variable.undef) => return "undef".to_owned(),
            _ if ty.is_ptr() => self.pointer(run, lane),
            _ if word.width == 1 => (word.value == 1).to_string(),
            _ if ty.bits().is_some() => word.signed().to_string(),
            _ if float_bits(ty).is_some() && !word.real().is_nan() => format!("{:?}", word.real()),
            _ => format!("{:#x}", word.value),
        };
        if lane.has_undef() { format!("{text} (depends on undef)") } else { text }
    }

    fn pointer(&self, run: &Machine, lane: Lane) -> String {
        let id = ((self.value)(lane.object) as u32).max(NULL);
        let offset = lane.bits - run.extent(super::world::object(id)).0;
        match Word::new((self.value)(offset), offset.width()).signed() {
            0 => run.world.describe(id),
            offset => format!("{}{offset:+}", run.world.describe(id)),
        }
    }
}
