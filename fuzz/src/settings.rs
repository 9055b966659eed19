//! How a case is optimized.

use std::fmt;
use std::sync::Arc;

use fastrand::Rng;
use phisat::extract::{Extractor, Greedy, Ilp, Local, Random, Tree};
use phisat::ir::Function;
use phisat::llvm::{Module, Printed};
use phisat::{Cost, Optimizer, Options, Report, Rules, Stop};

use crate::fault::{Fault, guard};
use crate::generate::pick;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Speed,
    Size,
    Count,
}

pub const GOALS: [Goal; 3] = [Goal::Speed, Goal::Size, Goal::Count];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Local,
    Random(u64),
    Greedy,
    Tree,
    Ilp,
}

#[derive(Clone)]
pub struct Settings {
    pub goal: Goal,
    pub method: Method,
    pub rules: Rules,
    pub max_rounds: u32,
}

/// Some of the rules: a share of single ones, or of whole files.
pub fn some_rules(all: &Rules, seed: u64) -> Rules {
    let mut rng = Rng::with_seed(seed);
    let (share, by_file, mut last) = (pick(&mut rng, &[3, 5, 7, 9]), rng.bool(), (Default::default(), true));
    all.filter(|rule| {
        if !by_file || rule.file != last.0 {
            last = (rule.file.clone(), rng.u8(..10) < share);
        }
        last.1
    })
}

impl Settings {
    /// What `phisat opt --cost` does.
    pub fn usual(goal: Goal) -> Settings {
        let Options { rules, max_rounds, .. } = Options::default();
        Settings { goal, method: Method::Local, rules, max_rounds }
    }

    /// Any settings, with `all` rules or with `subset`.
    pub fn draw(seed: u64, all: &Rules, subset: &Rules) -> Settings {
        let mut rng = Rng::with_seed(!seed);
        let usual = Settings::usual(pick(&mut rng, &GOALS));
        let method = match rng.u8(..64) {
            0..22 => Method::Local,
            22..59 => Method::Random(rng.u64(..1000)),
            59 | 60 => Method::Greedy,
            61 | 62 => Method::Tree,
            _ => Method::Ilp,
        };
        // Random choices never settle, and a later round may hide what an earlier one did wrong.
        let is_brief = matches!(method, Method::Random(_)) || rng.u8(..4) == 0;
        let max_rounds = if is_brief { pick(&mut rng, &[1, 2, 3, 5]) } else { usual.max_rounds };
        Settings { method, max_rounds, rules: if rng.u8(..3) == 0 { subset } else { all }.clone(), ..usual }
    }

    pub fn optimizer(&self) -> Optimizer {
        let cost = [Cost::Speed, Cost::Size, Cost::Count][self.goal as usize].clone();
        let extractor: Arc<dyn Extractor> = match self.method {
            Method::Local => Arc::new(Local),
            Method::Random(seed) => Arc::new(Random { seed }),
            Method::Greedy => Arc::new(Greedy),
            Method::Tree => Arc::new(Tree),
            Method::Ilp => Arc::new(Ilp { effort: Ilp::default().effort / 100 }),
        };
        let options = Options::with_rules(self.rules.clone());
        Optimizer::new(Options { cost, extractor, max_rounds: self.max_rounds, keep_losses: true, ..options })
    }

    /// Optimizes and prints `func`, the definition at `index`.
    pub fn optimize(&self, module: &Module, index: usize, func: &Function) -> Result<(Printed, Report), Fault> {
        guard(|| {
            let (result, report) = self.optimizer().optimize(func).map_err(|error| Fault::new("an error", error))?;
            match report.stop {
                Stop::Budget { .. } => Err(Fault::new("a spent budget", report.stop)),
                _ => Ok((module.print_function(index, &result), report)),
            }
        })
    }

    /// Drops rules and rounds for as long as the case still fails.
    pub fn simplify(&mut self, fails: impl Fn(&Settings) -> bool) {
        let names = self.rules.list().iter().map(|rule| rule.name.clone()).collect();
        let with = |names: &[String]| self.rules.filter(|rule| names.contains(&rule.name));
        let needed = crate::shrink::list(names, |names| fails(&Settings { rules: with(names), ..self.clone() }));
        self.rules = with(&needed);
        let fewest = (1..self.max_rounds).find(|&max_rounds| fails(&Settings { max_rounds, ..self.clone() }));
        self.max_rounds = fewest.unwrap_or(self.max_rounds);
    }

    pub fn rule_names(&self) -> String {
        self.rules.list().iter().map(|rule| &*rule.name).collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cost {:?}, extractor {:?}, at most {} rounds", self.goal, self.method, self.max_rounds)
    }
}

/// The text of a module with some definitions replaced.
pub fn written(module: &Module, replacements: &[Option<Printed>]) -> String {
    let mut out = Vec::new();
    module.write(replacements, &mut out).expect("a vector takes any text");
    String::from_utf8_lossy(&out).into_owned()
}

/// The text of a module with one definition replaced.
pub fn written_with(module: &Module, index: usize, printed: Printed) -> String {
    let mut replacements: Vec<_> = module.definitions().map(|_| None).collect();
    replacements[index] = Some(printed);
    written(module, &replacements)
}
