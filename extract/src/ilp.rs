//! Exact extraction by integer linear programming.

mod cuts;
mod encoding;
mod presolve;
mod program;

use encoding::Encoding;

use crate::index::Index;
use crate::state::State;
use crate::{Cost, Extractor, Local, Problem, Solution};

/// Finds the optimum, or else the best solution and the best lower bound that its effort allows.
///
/// It starts from the result of [`Local`]. What is the same in all solutions is left out, and the
/// independent parts of the rest go to the `microlp` solver one by one. The result is proved
/// optimal if its [`Solution::lower_bound`] equals its cost.
#[derive(Clone, Copy, Debug)]
pub struct Ilp {
    /// About how many simplex iterations a large independent part may take; small ones get more.
    pub effort: u64,
}

impl Default for Ilp {
    fn default() -> Ilp {
        Ilp { effort: 1_000 }
    }
}

impl Extractor for Ilp {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        let index = Index::new(problem);
        let mut best = Local::solve(&index);
        let mut encoding = Encoding::new(&index, best.as_ref())?;
        let hint = best.as_ref().map(|start| encoding.values_of(start));
        let mut solver = program::Solver::new(&encoding.program, hint, self.effort);
        let mut bound = Cost::MIN;
        // Cycles are too many to forbid in advance, so each is cut off once it has turned up.
        loop {
            let outcome = solver.solve(&encoding.program);
            bound = bound.max(outcome.bound);
            let Some(values) = outcome.values else { break };
            let choices = encoding.choices(values);
            if !encoding.cut_cycles(&choices) {
                let Some(found) = State::new(&index, choices.clone()).into_solution() else { break };
                let is_final = found.cost <= encoding.program.cost(values) || !encoding.cut_unreached(&choices, &found);
                best = best.filter(|best| best.cost <= found.cost).or(Some(found));
                if is_final {
                    break;
                }
            }
            if best.as_ref().is_some_and(|best| best.cost <= bound) || solver.is_exhausted() {
                break;
            }
        }
        best.map(|best| Solution { lower_bound: Some(bound.min(best.cost)), ..best })
    }
}
