//! The versions of one function that the search has tried.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::FxBuildHasher;

use super::vary::{Breeder, MOVES, Move, Stage, Version};
use crate::collections::HashSet;
use crate::ir::{Function, Modes, Opcode};
use crate::llvm::{Module, Printed};
use crate::{Cost, Error, Outcome, Report};

/// Compiling a function takes as much work as this many more instructions would.
const FUNCTION_WORK: usize = 10;
/// So many rounds of the optimizer take as much work as compiling.
const ROUNDS_PER_COMPILATION: usize = 12;
/// A move is given up after so many tries in a row that yield nothing new.
const MAX_REPEATS: u8 = 3;
/// A judge of speed guesses how often blocks run, so it is doubted by one part in this many: in favour
/// of what the cost model finds in the rules for speed, and against the rest.
const DOUBT: u64 = 400;

struct Challenger {
    version: Version,
    printed: Printed,
    how: Move,
}

pub(super) struct Contest {
    /// The position of the function in its module.
    pub index: usize,
    original: Stage,
    start: Stage,
    best: Version,
    /// What the judge makes of `best`, if it can tell.
    verdict: Option<u64>,
    challenger: Option<Challenger>,
    error: Option<Error>,
    /// The hashes of the versions so far.
    seen: HashSet<u64>,
    /// For each move, how often in a row it has yielded nothing new.
    repeats: [u8; MOVES],
    rng: Rng,
}

impl Contest {
    pub fn new(module: &Module, index: usize, func: Function, breeder: &Breeder, cost: &Cost) -> Contest {
        let original = Stage { report: Report::unchanged(cost.of(&func), func.instruction_count()), func };
        let (start, error) = breeder.start(&original).map_or_else(|it| (original.clone(), Some(it)), |it| (it, None));
        Contest {
            index,
            best: Version { unfinished: start.clone(), finished: start.clone() },
            verdict: None,
            challenger: None,
            error,
            seen: HashSet::from_iter([hash(&module.print_function(index, &start.func))]),
            repeats: [0; _],
            rng: Rng::with_seed(FxBuildHasher.hash_one(original.func.name.as_str())),
            original,
            start,
        }
    }

    /// Takes the judge's word on the start. Where it has none on speed, the cost model decides alone.
    pub fn open(&mut self, verdict: Option<u64>, breeder: &Breeder, cost: &Cost) {
        let func = &self.original.func;
        let takes_part = !func.modes.contains(Modes::FROZEN) && cost.model(func).prices_time() == breeder.is_timed();
        self.verdict = verdict.filter(|_| takes_part && self.error.is_none());
        if self.verdict.is_none() && breeder.is_timed() {
            match breeder.unjudged(&self.original) {
                Ok(result) => self.best.finished = result,
                Err(error) => self.error = Some(error),
            }
        }
    }

    pub fn compile_work(&self) -> usize {
        FUNCTION_WORK + self.best.finished.func.instruction_count()
    }

    pub fn challenger(&self) -> Option<&Printed> {
        self.challenger.as_ref().map(|challenger| &challenger.printed)
    }

    /// Makes a move, whose result is the challenger if it is new. Returns the work of that, and of compiling it.
    pub fn propose(&mut self, breeder: &Breeder, module: &Module, how: Move) -> usize {
        if self.verdict.is_none()
            || self.repeats[how as usize] >= MAX_REPEATS
            || !breeder.suits(how, &self.original.func)
        {
            return 0;
        }
        let (version, rounds) = match breeder.breed(how, &self.start, &self.best, &mut self.rng) {
            Ok(bred) => bred,
            Err(error) => {
                (self.error, self.verdict) = (Some(error), None);
                return 0;
            }
        };
        let work = self.compile_work() * (1 + rounds as usize) / ROUNDS_PER_COMPILATION;
        let printed = module.print_function(self.index, &version.finished.func);
        if !self.seen.insert(hash(&printed)) {
            self.repeats[how as usize] += 1;
            return work;
        }
        (self.challenger, self.repeats[how as usize]) = (Some(Challenger { version, printed, how }), 0);
        work + self.compile_work()
    }

    /// Takes the judge's word on the challenger.
    pub fn decide(&mut self, verdict: Option<u64>, breeder: &Breeder) {
        let (Some(Challenger { version, how, .. }), Some(verdict), Some(best)) =
            (self.challenger.take(), verdict, self.verdict)
        else {
            return;
        };
        let (tables, doubt) =
            if breeder.is_timed() { (0, best / DOUBT) } else { (table_bytes(&version.finished.func), 0) };
        log::debug!("@{}: {how:?} {best} -> {}", self.original.func.name, verdict + tables);
        let is_vouched_for = how == Move::Sparing && !self.best.finished.report.changed;
        if verdict + tables < if is_vouched_for { best + doubt } else { best - doubt } {
            (self.best, self.verdict, self.repeats) = (version, Some(verdict + tables), [0; _]);
        }
    }

    /// The best version, unless that is the original.
    pub fn winner(&self, module: &Module) -> Option<Printed> {
        let Stage { func, report } = &self.best.finished;
        (report.changed && self.error.is_none()).then(|| module.print_function(self.index, func))
    }

    pub fn outcome(self, cost: &Cost, is_kept: bool) -> Outcome {
        let Stage { func, report } = if is_kept { self.best.finished } else { self.original };
        let report = Report { cost_after: cost.of(&func) as f64 / 1000.0, ..report };
        Outcome { name: func.name.to_string(), report: self.error.map_or(Ok(report), Err) }
    }
}

fn hash(printed: &Printed) -> u64 {
    FxBuildHasher.hash_one(printed.definitions())
}

/// The bytes of a function's new tables, which the judge cannot tell from the module's other data.
fn table_bytes(func: &Function) -> u64 {
    let operands = func.instructions().flat_map(|inst| &func[inst].args);
    let tables: HashSet<_> = operands.map(|&arg| func[arg].op).filter(|op| op.code == Opcode::Table).collect();
    let elements = tables.iter().flat_map(|table| &func.pools.tables[table.detail as usize]);
    elements.map(|&element| func.target.size_of(func[element].ty).unwrap_or(1)).sum()
}
