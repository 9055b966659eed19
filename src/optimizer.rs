//! The front door: one function in, a cheaper one out.

use std::sync::Arc;

use phisat_extract::{CostModel, Extractor, Goal, Ilp, Local, Model};

use crate::choose::{Prices, choose};
use crate::draft::{Draft, Stale};
use crate::emit::Anchors;
use crate::explain::Watcher;
use crate::ir::{self, Cfg, Function, Modes, VerifyError};
use crate::pace::{Pace, budget, noise};
use crate::phases::margin;
use crate::place::{Redefinitions, Scene};
use crate::report::Report;
use crate::rewrite::Rules;
use crate::trail::Trail;

/// Tidying is repeated this often between rounds, for what it leaves unused is swept only afterwards.
const MAX_TIDYINGS: u32 = 3;

/// What to make small.
#[derive(Clone, Default)]
pub enum Cost {
    /// Estimated cycles, with a little weight on size. A function marked `optsize` or `minsize` is
    /// optimized for size instead.
    #[default]
    Speed,
    /// Bytes of machine code.
    Size,
    /// IR instructions.
    Count,
    /// A model of your own.
    Custom(Arc<dyn CostModel>),
}

impl Cost {
    /// Whether it is about the time that code takes, and not just the code.
    pub fn prices_time(&self) -> bool {
        match self {
            Cost::Custom(model) => model.prices_time(),
            cost => matches!(cost, Cost::Speed),
        }
    }

    pub(crate) fn model(&self, func: &Function) -> &dyn CostModel {
        let goal = match self {
            Cost::Custom(model) => return &**model,
            Cost::Count => Goal::Count,
            Cost::Speed if !func.modes.contains(Modes::SMALL) => Goal::Speed,
            Cost::Speed | Cost::Size => Goal::Size,
        };
        Model::shipped(goal, &func.target.triple)
    }
}

/// How to optimize.
#[derive(Clone)]
pub struct Options {
    /// What to make small.
    pub cost: Cost,
    /// The transformations to choose from.
    pub rules: Rules,
    /// How to choose.
    pub extractor: Arc<dyn Extractor>,
    /// The most times that a function goes through the e-graph.
    pub max_rounds: u32,
    /// How many times the usual work a function may take. Above 1, each round also looks again at
    /// the instructions that have not changed.
    pub budget: u32,
    /// Whether to do without saturation, to see what it gains: no rule then sees the result of another
    /// until that has been chosen. It goes with the extractor [`Myopic`](phisat_extract::Myopic).
    pub one_step: bool,
    /// Whether to return the result even where it is no cheaper, as fuzzing wants.
    pub keep_losses: bool,
    /// Whether to fill in [`Report::stats`], which slows matching down.
    pub stats: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options::with_rules(Rules::shipped())
    }
}

impl Options {
    /// The default options but for the rules, which spares reading the shipped ones.
    pub fn with_rules(rules: Rules) -> Options {
        Options {
            cost: Cost::default(),
            rules,
            extractor: Arc::new(Local),
            max_rounds: 12,
            budget: 1,
            one_step: false,
            keep_losses: false,
            stats: false,
        }
    }

    /// The same options with more rounds, a larger budget and exact extraction, as for `--effort 2`.
    pub fn thorough(self) -> Options {
        Options { extractor: Arc::new(Ilp::default()), max_rounds: 32, budget: 8, ..self }
    }
}

/// Why a function could not be optimized.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The validator found this input on which the result does not refine the function.
    #[error("its result is refuted: {0}")]
    Refuted(String),
    /// The function is not valid IR.
    #[error("the input is invalid: {0}")]
    InvalidInput(VerifyError),
    /// The result is not valid IR, by a fault of phisat or of a rule.
    #[error("the result is invalid: {0}")]
    InvalidResult(VerifyError),
    /// An equality has united two different numbers, so some rule is wrong.
    #[error("rule `{rule}` has united values that cannot be equal")]
    Contradiction {
        /// The rule that showed it, which need not be the wrong one.
        rule: String,
    },
}

/// Optimizes a function for speed with the shipped rules.
///
/// ```
/// let func = phisat::llvm::parse_function(
///     "define i32 @f(i32 %x) {
///        %sum = add i32 %x, 7
///        %back = sub i32 %sum, %x
///        ret i32 %back
///      }",
/// )?;
/// assert!(phisat::optimize(func)?.to_string().contains("ret i32 7"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn optimize(func: Function) -> Result<Function, Error> {
    Ok(Optimizer::default().optimize(&func)?.0)
}

/// An optimizer for any number of functions, on any number of threads.
#[derive(Clone, Default)]
pub struct Optimizer {
    pub(crate) options: Options,
}

impl Optimizer {
    /// An optimizer with these options.
    pub fn new(options: Options) -> Optimizer {
        Optimizer { options }
    }

    /// The cheapest function found, which is a copy of `func` if none is cheaper, and how it came about.
    pub fn optimize(&self, func: &Function) -> Result<(Function, Report), Error> {
        ir::verify(func).map_err(Error::InvalidInput)?;
        let (better, report) = self.improve(func.clone())?;
        Ok((better.unwrap_or_else(|| func.clone()), report))
    }

    /// A cheaper function than `func`, which must be valid, if there is one.
    pub(crate) fn improve(&self, func: Function) -> Result<(Option<Function>, Report), Error> {
        if self.options.stats { self.improve_counting(func) } else { self.improve_watched(func, None) }
    }

    pub(crate) fn improve_watched(
        &self,
        func: Function,
        watcher: Option<Watcher>,
    ) -> Result<(Option<Function>, Report), Error> {
        self.improve_with(func, watcher, None)
    }

    /// Rounds of these rules, until they come to rest.
    pub(crate) fn pass(
        &self,
        func: Function,
        rules: &Rules,
        watcher: Option<Watcher>,
        trail: Option<&Trail>,
    ) -> Result<(Option<Function>, Report), Error> {
        let model = self.options.cost.model(&func);
        let (anchors, instructions) = (Anchors::new(&func), func.instruction_count());
        let is_off = func.modes.contains(Modes::FROZEN) || rules.list().is_empty();
        let cfg = Cfg::new(&func);
        let mut draft = Draft { trail, ..Draft::new(func, &cfg, rules) };
        draft.budget.watcher = watcher;
        draft.budget.multiply(budget(&self.options, model));
        draft.is_thrifty &= self.options.budget == 1;
        let before = Prices { model, draft: &draft }.total();
        let mut report = Report::unchanged(before, instructions);
        if is_off {
            return Ok((None, report));
        }
        let after = self.run_rounds(&mut draft, cfg, model, &mut report)?;
        if after + noise(model, rules, before, instructions) + margin(model) >= before && !self.options.keep_losses {
            return Ok((None, report));
        }
        report.rules_used = draft.rules_used();
        let mut func = draft.finish();
        anchors.restore(&mut func);
        ir::verify(&func).map_err(Error::InvalidResult)?;
        (report.changed, report.cost_after, report.instructions_after) =
            (true, after as f64 / 1000.0, func.instruction_count());
        Ok((Some(func), report))
    }

    /// Goes through the e-graph until nothing changes, and returns the cost that is left.
    fn run_rounds(
        &self,
        draft: &mut Draft,
        cfg: Cfg,
        model: &dyn CostModel,
        report: &mut Report,
    ) -> Result<i64, Error> {
        draft.clear_up(&cfg, &[]);
        let mut cfg = tidy(draft, cfg);
        let mut pace = Pace::new(draft, &self.options, model, (report.cost_before * 1000.0) as i64);
        report.stop = loop {
            if let Err(stop) = pace.advance(draft, &cfg) {
                break stop;
            }
            let changes = draft.changes;
            let redefinitions = self.round(draft, &cfg, model)?;
            if draft.changes != changes {
                let swept = draft.sweep(&cfg, &redefinitions);
                cfg = tidy(draft, swept);
            }
        };
        report.rounds = pace.rounds;
        Ok(pace.cost(draft))
    }

    fn round(&self, draft: &mut Draft, cfg: &Cfg, model: &dyn CostModel) -> Result<Redefinitions, Error> {
        let mut scene = saturate(draft, cfg, self.options.one_step)?;
        scene.release_graph();
        let choice = choose(&scene, model, &*self.options.extractor);
        scene.witness_choice(&choice, model, &*self.options.extractor);
        Ok(scene.emit(&choice))
    }
}

/// Lowers a function into the e-graph, applies the rules, and gathers what they offer.
pub(crate) fn saturate<'s, 'a>(draft: &'s mut Draft<'a>, cfg: &'s Cfg, one_step: bool) -> Result<Scene<'s, 'a>, Error> {
    let mut scene = Scene::new(draft, cfg);
    scene.one_step = one_step;
    scene.lower();
    scene.saturator().saturate();
    scene.offer();
    match scene.graph.contradiction() {
        Some(rule) => Err(Error::Contradiction { rule: scene.draft.rules.info(rule).name.clone() }),
        None => Ok(scene),
    }
}

/// Applies the rules about control flow that cost nothing.
pub(crate) fn tidy(draft: &mut Draft, mut cfg: Cfg) -> Cfg {
    for _ in 0..MAX_TIDYINGS {
        let changes = draft.changes;
        if draft.is_stale(&cfg, Stale::TIDY) {
            Scene::new(draft, &cfg).tidy();
        }
        if draft.changes == changes {
            break;
        }
        cfg = draft.sweep(&cfg, &[]);
    }
    cfg
}
