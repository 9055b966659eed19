//! Other versions of a function, from the same rules under noisy prices.

use std::hash::BuildHasher;
use std::sync::Arc;

use fastrand::Rng;
use phisat_extract::{CostModel, Extractor, Goal, Instruction, Local, Model, Price, Problem, Solution};
use rustc_hash::FxBuildHasher;

use crate::ir::Function;
use crate::rewrite::Phase;
use crate::{Cost, Error, Optimizer, Options, Report, Rules};

/// How a new version comes of those that there are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    /// What the options give as they are.
    Plain,
    /// The original, with just the rules that come last.
    Sparing,
    /// The original under other prices.
    Restart,
    /// The best version under other prices.
    Reprice,
    /// The best version, with a few offers taken that the model thinks no gain.
    Nudge,
    /// The best version, with another choice among the rules that come last.
    Refinish,
}

pub(super) const MOVES: usize = Move::Refinish as usize + 1;

/// A function, with how it came of the original.
#[derive(Clone)]
pub(super) struct Stage {
    pub func: Function,
    pub report: Report,
}

/// A result before the rules that come last, which the others would undo, and after them.
pub(super) struct Version {
    pub unfinished: Stage,
    pub finished: Stage,
}

pub(super) struct Breeder {
    options: Options,
    model: Arc<dyn CostModel>,
    first: Rules,
    last: Rules,
}

impl Breeder {
    pub fn new(options: &Options, triple: &str) -> Breeder {
        let model: Arc<dyn CostModel> = match &options.cost {
            Cost::Custom(model) => model.clone(),
            Cost::Count => Arc::new(Model::shipped(Goal::Count, triple).clone()),
            Cost::Size | Cost::Speed => Arc::new(Model::shipped(Goal::Size, triple).clone()),
        };
        let [first, last] = [false, true].map(|it| options.rules.filter(|rule| (rule.phase == Phase::Last) == it));
        Breeder { options: Options { cost: Cost::Custom(model.clone()), ..options.clone() }, model, first, last }
    }

    /// A new version, and the rounds that it took.
    pub fn breed(&self, how: Move, original: &Stage, best: &Version, rng: &mut Rng) -> Result<(Version, u32), Error> {
        let plain = |rules: &Rules| Options { rules: rules.clone(), ..self.options.clone() };
        let skewed = |seed| Options {
            cost: Cost::Custom(Arc::new(Skewed { model: self.model.clone(), seed })),
            max_rounds: 4,
            ..plain(&self.first)
        };
        let noisy = |rules, seed, reach| Options {
            extractor: Arc::new(Noisy { seed, reach }),
            max_rounds: 1,
            keep_losses: true,
            ..plain(rules)
        };
        let mut rounds = 0;
        let mut pass = |from: &Stage, options| {
            let (better, report) = Optimizer::new(options).improve(from.func.clone())?;
            rounds += report.rounds;
            let mut story = from.report.clone();
            story.stop = report.stop.clone();
            story.rounds += report.rounds;
            story.append(report);
            Ok::<_, Error>(Stage { func: better.unwrap_or_else(|| from.func.clone()), report: story })
        };
        let unfinished = match how {
            Move::Plain => pass(original, plain(&self.first))?,
            Move::Sparing => original.clone(),
            Move::Restart => pass(original, skewed(rng.u64(..)))?,
            Move::Reprice => pass(&best.unfinished, Options { max_rounds: 2, ..skewed(rng.u64(..)) })?,
            Move::Nudge => pass(&best.unfinished, noisy(&self.first, rng.u64(..), rng.i64(2_000..6_000)))?,
            Move::Refinish => best.unfinished.clone(),
        };
        let finished = match how {
            Move::Refinish => pass(&unfinished, noisy(&self.last, rng.u64(..), rng.i64(4_000..10_000)))?,
            _ => pass(&unfinished, Options { max_rounds: 1, ..plain(&self.last) })?,
        };
        Ok((Version { unfinished, finished }, rounds))
    }
}

/// A model in which each operation is cheaper or dearer by a factor of up to about 2.5.
struct Skewed {
    model: Arc<dyn CostModel>,
    seed: u64,
}

impl CostModel for Skewed {
    fn price(&self, instruction: Instruction) -> Price {
        const EIGHTHS: [i64; 7] = [3, 4, 6, 8, 11, 16, 20];
        let hash = FxBuildHasher.hash_one((self.seed, instruction.operation as u64));
        let Price { fixed, per_run } = self.model.price(instruction);
        Price { fixed: fixed * EIGHTHS[Rng::with_seed(hash).u8(..7) as usize] / 8, per_run }
    }

    fn has_extras(&self) -> bool {
        self.model.has_extras()
    }
}

/// Local search, on a problem in which each alternative is cheaper or dearer by up to `reach`.
struct Noisy {
    seed: u64,
    reach: phisat_extract::Cost,
}

impl Extractor for Noisy {
    fn extract(&self, problem: &Problem) -> Option<Solution> {
        let mut rng = Rng::with_seed(self.seed);
        let (mut noisy, mut has_node) = (problem.clone(), vec![false; problem.class_count()]);
        for node in problem.nodes() {
            if std::mem::replace(&mut has_node[problem.class(node).as_u32() as usize], true) {
                noisy.set_cost(node, problem.cost(node) + rng.i64(-self.reach..=self.reach));
            }
        }
        Local.extract(&noisy)
    }
}
