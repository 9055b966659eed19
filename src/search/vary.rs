//! Other versions of a function, from the same rules under noisy prices.

use std::hash::BuildHasher;
use std::sync::Arc;

use phisat_extract::{Cost, Extractor, Local, Problem, Solution};
use rustc_hash::FxBuildHasher;

use crate::ir::Function;
use crate::{Error, Optimizer, Options, Report};

/// The version of a function for one generation. The first is what the options give as they are.
pub(super) fn vary(optimizer: &Optimizer, func: &Function, generation: u64) -> Result<(Function, Report), Error> {
    let mut options = Options { keep_losses: true, ..optimizer.options.clone() };
    if generation > 0 {
        let seed = FxBuildHasher.hash_one((func.name.as_str(), generation));
        (options.extractor, options.max_rounds) = (Arc::new(Noisy { seed }), 1 + generation as u32 % 2);
    }
    let (varied, report) = Optimizer::new(options).improve(func.clone())?;
    Ok((varied.unwrap_or_else(|| func.clone()), report))
}

/// Local search, on a problem in which each alternative is cheaper or dearer by chance.
struct Noisy {
    seed: u64,
}

impl Extractor for Noisy {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        const NOISE: Cost = 3_000;
        let mut random = fastrand::Rng::with_seed(self.seed);
        let (mut noisy, mut has_node) = (problem.clone(), vec![false; problem.class_count()]);
        for node in problem.nodes() {
            if std::mem::replace(&mut has_node[problem.class(node).as_u32() as usize], true) {
                noisy.set_cost(node, problem.cost(node) + random.i64(-NOISE..=2 * NOISE));
            }
        }
        Local.extract(&noisy)
    }
}
