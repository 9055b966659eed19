//! Other versions of a function, from the same rules under noisy prices.

use std::hash::BuildHasher;
use std::sync::Arc;

use fastrand::Rng;
use phisat_extract::{CostModel, Extractor, Goal, Instruction, Local, Model, Price, Problem, Solution};
use rustc_hash::FxBuildHasher;

use crate::ir::Function;
use crate::phases::has_loop;
use crate::rewrite::Phase;
use crate::{Cost, Error, Optimizer, Options, Report, Rules};

/// How a new version comes of those that there are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    /// What the options give as they are.
    Plain,
    /// The start, with just the rules that come last.
    Sparing,
    /// The start under other prices.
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
        let shipped = |goal| Arc::new(Model::shipped(goal, triple).clone());
        let model: Arc<dyn CostModel> = match &options.cost {
            Cost::Custom(model) => model.clone(),
            Cost::Count => shipped(Goal::Count),
            Cost::Size => shipped(Goal::Size),
            Cost::Speed => shipped(Goal::Speed),
        };
        let rules = |phase: Phase| options.rules.in_phase(phase).filter(|_| phase.suits(&*model)).cloned();
        let first = rules(Phase::Size).unwrap_or_else(|| options.rules.clone());
        let last = rules(if model.prices_time() { Phase::Speed } else { Phase::Last }).unwrap_or_else(Rules::none);
        Breeder { options: options.clone(), model, first, last }
    }

    pub fn is_timed(&self) -> bool {
        self.model.prices_time()
    }

    /// Whether the judge can compare the results of the general rules. Its guess of how often a loop
    /// turns follows the shape of the exits, and those rules change that.
    fn may_reshape(&self, func: &Function) -> bool {
        !self.is_timed() || !has_loop(func)
    }

    /// Whether a move is of use on a function.
    pub fn suits(&self, how: Move, func: &Function) -> bool {
        match how {
            Move::Sparing => true,
            Move::Refinish => !self.is_timed(),
            _ => self.may_reshape(func),
        }
    }

    /// The version that the others have to beat.
    pub fn start(&self, original: &Stage) -> Result<Stage, Error> {
        if self.may_reshape(&original.func) {
            return Ok(original.clone());
        }
        original.after(&self.first, self.options.clone())
    }

    /// What the options give without a judge.
    pub fn unjudged(&self, original: &Stage) -> Result<Stage, Error> {
        let (better, report) = Optimizer::new(self.options.clone()).improve(original.func.clone())?;
        Ok(Stage { func: better.unwrap_or_else(|| original.func.clone()), report })
    }

    /// A new version, and the rounds that it took.
    pub fn breed(&self, how: Move, start: &Stage, best: &Version, rng: &mut Rng) -> Result<(Version, u32), Error> {
        let plain = || self.options.clone();
        let skewed = |seed, max_rounds| Options {
            cost: Cost::Custom(Arc::new(Skewed { model: self.model.clone(), seed })),
            max_rounds,
            ..plain()
        };
        let noisy = |seed, reach| Options {
            extractor: Arc::new(Noisy { seed, reach }),
            max_rounds: 1,
            keep_losses: true,
            ..plain()
        };
        let from = if matches!(how, Move::Plain | Move::Sparing | Move::Restart) { start } else { &best.unfinished };
        let unfinished = match how {
            Move::Plain => from.after(&self.first, plain())?,
            Move::Sparing | Move::Refinish => from.clone(),
            Move::Restart => from.after(&self.first, skewed(rng.u64(..), 4))?,
            Move::Reprice => from.after(&self.first, skewed(rng.u64(..), 2))?,
            Move::Nudge => from.after(&self.first, noisy(rng.u64(..), rng.i64(2_000..6_000)))?,
        };
        let finishing = match how {
            Move::Refinish => noisy(rng.u64(..), rng.i64(4_000..10_000)),
            _ => plain(),
        };
        let finished = unfinished.after(&self.last, finishing)?;
        let rounds = finished.report.rounds - from.report.rounds;
        Ok((Version { unfinished, finished }, rounds))
    }
}

impl Stage {
    /// What one pass makes of it.
    fn after(&self, rules: &Rules, options: Options) -> Result<Stage, Error> {
        let (better, sequel) = Optimizer::new(options).pass_in_phase(self.func.clone(), rules, None, None)?;
        let mut report =
            Report { stop: sequel.stop.clone(), rounds: self.report.rounds + sequel.rounds, ..self.report.clone() };
        report.append(sequel);
        Ok(Stage { func: better.unwrap_or_else(|| self.func.clone()), report })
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
        let eighths = EIGHTHS[Rng::with_seed(hash).u8(..7) as usize];
        Price { fixed: fixed * eighths / 8, per_run: per_run * eighths / 8 }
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
