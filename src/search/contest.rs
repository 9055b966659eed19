//! The versions of one function that the search has tried.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::vary::vary;
use crate::collections::{HashSet, IndexMap};
use crate::ir::{Function, Modes, Opcode};
use crate::llvm::{Module, Printed};
use crate::{Error, Optimizer, Outcome, Report};

/// Compiling a function takes as much work as this many more instructions would.
const FUNCTION_WORK: usize = 10;
/// A round of the optimizer takes this fraction of the work of compiling.
const ROUNDS_PER_COMPILATION: usize = 6;
/// A function is given up after so many tries in a row that yield nothing new.
const MAX_REPEATS: u32 = 6;

struct Challenger {
    func: Function,
    printed: Printed,
    report: Report,
}

pub(super) struct Contest {
    /// The position of the function in its module.
    pub index: usize,
    best: Function,
    /// What the judge makes of `best`, if it can tell.
    bytes: Option<u64>,
    challenger: Option<Challenger>,
    /// How `best` came about.
    report: Result<Report, Error>,
    /// The hashes of the versions so far.
    seen: HashSet<u64>,
    repeats: u32,
}

impl Contest {
    pub fn new(optimizer: &Optimizer, module: &Module, index: usize, func: Function) -> Contest {
        Contest {
            index,
            bytes: None,
            challenger: None,
            report: Ok(Report::unchanged(optimizer.options.cost.of(&func), func.instruction_count())),
            seen: HashSet::from_iter([hash(&module.print_function(index, &func))]),
            repeats: 0,
            best: func,
        }
    }

    /// Takes the judge's word on the original.
    pub fn open(&mut self, bytes: Option<u64>) {
        self.bytes = bytes.filter(|_| !self.best.modes.contains(Modes::FROZEN));
    }

    pub fn is_over(&self) -> bool {
        self.bytes.is_none() || self.report.is_err() || self.repeats >= MAX_REPEATS
    }

    pub fn compile_work(&self) -> usize {
        FUNCTION_WORK + self.best.instruction_count()
    }

    pub fn challenger(&self) -> Option<&Printed> {
        self.challenger.as_ref().map(|challenger| &challenger.printed)
    }

    /// Looks for a version that is new. Returns the work of that, and of compiling it.
    pub fn propose(&mut self, optimizer: &Optimizer, module: &Module, generation: u64) -> usize {
        if self.is_over() {
            return 0;
        }
        let (func, report) = match vary(optimizer, &self.best, generation) {
            Ok(found) => found,
            Err(error) => {
                self.report = Err(error);
                return 0;
            }
        };
        let work = self.compile_work() * report.rounds as usize / ROUNDS_PER_COMPILATION;
        let printed = module.print_function(self.index, &func);
        if !self.seen.insert(hash(&printed)) {
            self.repeats += 1;
            return work;
        }
        (self.challenger, self.repeats) = (Some(Challenger { func, printed, report }), 0);
        work + self.compile_work()
    }

    /// Takes the judge's word on the challenger.
    pub fn decide(&mut self, bytes: Option<u64>) {
        let (Some(Challenger { func, report, .. }), Some(bytes), Ok(story)) =
            (self.challenger.take(), bytes, &mut self.report)
        else {
            return;
        };
        let bytes = bytes + table_bytes(&func);
        if self.bytes.is_some_and(|best| bytes < best) {
            let mut rules_used: IndexMap<String, u32> = IndexMap::default();
            for (rule, count) in story.rules_used.drain(..).chain(report.rules_used) {
                *rules_used.entry(rule).or_default() += count;
            }
            story.rules_used = rules_used.into_iter().collect();
            (story.changed, story.rounds, story.stop) = (true, story.rounds + report.rounds, report.stop);
            (self.best, self.bytes) = (func, Some(bytes));
        }
    }

    /// The best version, unless that is the original.
    pub fn winner(&self, module: &Module) -> Option<Printed> {
        self.report.as_ref().is_ok_and(|report| report.changed).then(|| module.print_function(self.index, &self.best))
    }

    pub fn outcome(self, optimizer: &Optimizer, is_kept: bool) -> Outcome {
        let close = |report: Report| match is_kept {
            true => Report {
                cost_after: optimizer.options.cost.of(&self.best) as f64 / 1000.0,
                instructions_after: self.best.instruction_count(),
                ..report
            },
            false => Report {
                changed: false,
                cost_after: report.cost_before,
                instructions_after: report.instructions_before,
                rules_used: Vec::new(),
                ..report
            },
        };
        Outcome { name: self.best.name.to_string(), report: self.report.map(close) }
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
