//! The search in which a judge, such as a code generator, has the last word on each function.
//!
//! In each generation, every function that takes part is optimized once more from its best version so
//! far, with some noise. The new versions are compiled together, and one that is cheaper becomes the best.

mod contest;
mod vary;

use std::error::Error;

use rayon::prelude::*;

use self::contest::Contest;
use self::vary::{Breeder, Move};
use crate::llvm::{Module, Printed};
use crate::{Diagnostic, Optimized, Optimizer};

/// The search may work this many times as much as it takes to compile the module.
const BUDGET: usize = 17;
/// Work is counted in instructions compiled. Starting the judge counts as this many,
const START_WORK: usize = 400;
/// and so many bytes of text outside the functions count as one.
const BYTES_PER_WORK: usize = 500;
const MAX_GENERATIONS: usize = 48;

/// Why a judge has no answer.
pub type JudgeError = Box<dyn Error + Send + Sync>;

/// Tells what code really costs: its time if the cost model prices that, and otherwise its size.
pub trait Judge: Sync {
    /// The cost of a whole module, given as text, if there is more to it than its functions.
    fn module(&self, _text: &[u8]) -> Result<Option<u64>, JudgeError> {
        Ok(None)
    }

    /// The cost of each of these functions of a module, which must not depend on the others. Sizes are in bytes.
    /// One that cannot be told is `None`. Names are as the linker of an ELF file would see them.
    fn functions(&self, text: &[u8], names: &[&[u8]]) -> Result<Vec<Option<u64>>, JudgeError>;
}

/// Why a search has no result.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// The body of a function is malformed.
    #[error(transparent)]
    Malformed(#[from] Diagnostic),
    /// The judge has failed.
    #[error("{0}")]
    Judge(JudgeError),
}

impl Optimizer {
    /// Like [`Optimizer::optimize_module`], but tries many results for each function and keeps the one that
    /// the judge finds cheapest. The module as a whole never costs more. `progress` hears of steps that
    /// add up to at most the length in bytes of the definitions.
    pub fn search_module<'m, 'text>(
        &self,
        module: &'m Module<'text>,
        judge: &dyn Judge,
        progress: impl Fn(usize),
    ) -> Result<Optimized<'m, 'text>, SearchError> {
        let functions: Vec<_> = (0..module.definitions().len()).into_par_iter().map(|it| module.function(it)).collect();
        let functions = functions.into_iter().collect::<Result<Vec<_>, _>>()?;
        let (breeder, cost) = (Breeder::new(&self.options, &module.target().triple), &self.options.cost);
        let mut contests: Vec<Contest> = functions
            .into_par_iter()
            .enumerate()
            .map(|(index, func)| Contest::new(module, index, func, &breeder, cost))
            .collect();
        let court = Court { module, judge, stand_ins: module.stand_ins() };
        let starts: Vec<_> = contests.iter().map(|contest| contest.winner(module)).collect();
        let (before, verdicts) = rayon::join(
            || judge.module(&module.to_text(&[])),
            || court.weigh(contests.iter().map(|contest| (contest.index, starts[contest.index].as_ref()))),
        );
        let before = before.map_err(SearchError::Judge)?;
        contests.par_iter_mut().zip(verdicts?).for_each(|(contest, verdict)| contest.open(verdict, &breeder, cost));

        let overhead = START_WORK + module.to_text(&court.stand_ins).len() / BYTES_PER_WORK;
        let whole = overhead + contests.iter().map(Contest::compile_work).sum::<usize>();
        let (budget, mut spent) = (BUDGET * whole, 3 * whole);
        let length: usize = module.definitions().map(|definition| definition.bytes).sum();
        for generation in 0..MAX_GENERATIONS {
            let before = spent;
            let how = move_for(generation, spent * 100 / budget);
            spent += contests.par_iter_mut().map(|contest| contest.propose(&breeder, module, how)).sum::<usize>();
            let mut entered: Vec<&mut Contest> = contests.iter_mut().filter(|it| it.challenger().is_some()).collect();
            if !entered.is_empty() {
                spent += overhead;
                let verdicts = court.weigh(entered.iter().map(|contest| (contest.index, contest.challenger())))?;
                entered.iter_mut().zip(verdicts).for_each(|(contest, verdict)| contest.decide(verdict, &breeder));
            }
            progress(length * (spent.min(budget) - before) / budget);
            log::debug!("generation {generation}: {} functions, {spent} of {budget}", entered.len());
            if spent + (spent - before) > budget {
                break;
            }
        }

        // What functions share, such as outlined code and constants, shows only in the whole.
        let winners: Vec<_> = contests.iter().map(|contest| contest.winner(module)).collect();
        let is_cheaper =
            before.is_none() || judge.module(&module.to_text(&winners)).map_err(SearchError::Judge)? < before;
        let replacements = if is_cheaper { winners } else { vec![None; contests.len()] };
        let outcomes = contests.into_iter().map(|contest| contest.outcome(cost, is_cheaper)).collect();
        Ok(Optimized { module, replacements, outcomes })
    }
}

/// The move of a generation, when some percent of the budget is spent. The later kinds gain less, and the
/// earlier ones undo them.
fn move_for(generation: usize, percent: usize) -> Move {
    match generation {
        0 => Move::Plain,
        1 => Move::Sparing,
        2..5 => Move::Restart,
        _ if percent >= 86 || generation >= MAX_GENERATIONS - 4 => Move::Refinish,
        _ => [Move::Restart, Move::Nudge, Move::Reprice, Move::Nudge][generation % 4],
    }
}

/// Puts versions of functions before the judge.
struct Court<'c, 'text> {
    module: &'c Module<'text>,
    judge: &'c dyn Judge,
    stand_ins: Vec<Option<Printed>>,
}

impl Court<'_, '_> {
    /// The costs of some functions, by position; each as given, or else as it is in the module.
    fn weigh<'p>(
        &self,
        versions: impl Iterator<Item = (usize, Option<&'p Printed>)>,
    ) -> Result<Vec<Option<u64>>, SearchError> {
        let (mut replacements, mut names) = (self.stand_ins.clone(), Vec::new());
        for (index, version) in versions {
            replacements[index] = version.cloned();
            names.push(self.module.symbol(index));
        }
        self.judge.functions(&self.module.to_text(&replacements), &names).map_err(SearchError::Judge)
    }
}
