//! The options that say how to optimize.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum, value_parser};
use phisat::extract::{Extractor, Greedy, Ilp, Local, Model, Myopic, Tree};
use phisat::{Cost, Diagnostic, Options, RuleInfo, Rules};

use super::{Failure, files, tell};

#[derive(Args)]
pub struct Settings {
    /// What to make small: speed, size, count (of IR instructions), or a cost model's file
    #[arg(long, default_value = "speed", value_name = "MODEL")]
    cost: PathBuf,
    #[command(flatten)]
    rules: RuleChoice,
    /// How hard to try: 2 takes more rounds and extracts exactly; 3 has llc judge many results
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u8).range(1..=3))]
    effort: u8,
    /// How to choose among the alternatives [default: local, or ilp at effort 2]
    #[arg(long, value_enum, value_name = "NAME")]
    extractor: Option<ExtractorName>,
    /// Apply the rules greedily instead of saturating, to see what saturation gains
    #[arg(long, conflicts_with = "extractor")]
    one_step: bool,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(Args, Clone, Default)]
pub struct RuleChoice {
    /// Use the rules in this folder instead of the shipped ones
    #[arg(long, value_name = "DIR")]
    pub rules: Option<PathBuf>,
    /// Layer the rules in this folder over the others; may be repeated
    #[arg(long, value_name = "DIR")]
    pub add_rules: Vec<PathBuf>,
    /// Leave out a rule, or a file of rules; may be repeated
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
}

#[derive(Args)]
pub struct Threads {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExtractorName {
    /// Bottom-up, counting shared values once for each use
    Tree,
    /// Bottom-up, counting shared values once
    Greedy,
    /// Local search from the input program
    Local,
    /// The optimum, within a limit on work
    Ilp,
}

impl ExtractorName {
    pub fn extractor(self, ilp_effort: u64) -> Arc<dyn Extractor> {
        match self {
            ExtractorName::Tree => Arc::new(Tree),
            ExtractorName::Greedy => Arc::new(Greedy),
            ExtractorName::Local => Arc::new(Local),
            ExtractorName::Ilp => Arc::new(Ilp { effort: ilp_effort }),
        }
    }
}

impl fmt::Display for ExtractorName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

impl Settings {
    pub fn options(&self) -> Result<Options, Failure> {
        let options = Options { cost: cost(&self.cost)?, ..Options::with_rules(self.rules.load()?) };
        let mut options = match self.effort {
            1 => options,
            // The time of exact extraction is better spent on more candidates.
            _ if self.asks_llc(&options.cost) => Options { extractor: Arc::new(Local), ..options.thorough() },
            _ => options.thorough(),
        };
        if let Some(name) = self.extractor {
            options.extractor = name.extractor(Ilp::default().effort);
        }
        Ok(match self.one_step {
            // Each step of a chain of rules now takes a round.
            true => Options {
                extractor: Arc::new(Myopic),
                one_step: true,
                max_rounds: 4 * options.max_rounds,
                budget: 4 * options.budget,
                ..options
            },
            false => options,
        })
    }

    /// The options for a `feature` that follows how one result came about, which rules out the search among many.
    pub fn options_for(&self, feature: &str) -> Result<Options, Failure> {
        let options = self.options()?;
        let message = format!("{feature} follows one run of the rules, and --effort 3 makes many; use --effort 2");
        if self.asks_llc(&options.cost) { Err(Failure::Message(message)) } else { Ok(options) }
    }

    /// Whether `llc` is to judge the results. It has nothing to say of IR instructions.
    pub fn asks_llc(&self, cost: &Cost) -> bool {
        self.effort == 3 && !matches!(cost, Cost::Count)
    }
}

impl RuleChoice {
    /// Just the rules of a folder.
    pub fn only(folder: &Path) -> RuleChoice {
        RuleChoice { rules: Some(folder.to_owned()), ..RuleChoice::default() }
    }

    /// The same choice, with a folder that a positional argument names as its `--rules`.
    pub fn or_only(&self, folder: Option<&Path>) -> RuleChoice {
        RuleChoice { rules: folder.map(Path::to_owned).or(self.rules.clone()), ..self.clone() }
    }

    pub fn name(&self) -> String {
        let base = self.rules.as_deref().map_or("shipped".to_owned(), files::name);
        self.add_rules.iter().fold(base, |name, folder| name + "+" + &files::name(folder))
    }

    /// The rules, of which those that are not shipped have passed the prover's quick check.
    pub fn load(&self) -> Result<Rules, Failure> {
        let rules = self.read()?;
        if rules.list().is_empty() {
            tell("warning: there are no rules, so nothing will change; the name of a rule file ends in .rules");
        }
        if self.rules.is_some() || !self.add_rules.is_empty() {
            super::prove::check_changed(&rules)?;
        }
        Ok(rules)
    }

    /// The rules, right or wrong.
    pub fn read(&self) -> Result<Rules, Failure> {
        let mut rules = self.rules.as_ref().map_or_else(|| Ok(Rules::shipped()), Rules::load)?;
        for folder in &self.add_rules {
            let added = Rules::load(folder)?;
            if added.list().is_empty() && added.examples().is_empty() {
                return Err(no_rules_in(folder));
            }
            for RuleInfo { name, file, line, text, .. } in added.list() {
                let is_replaced = |old: &&RuleInfo| old.name == *name && !old.text.lines().eq(text.lines());
                if let Some(old) = rules.list().iter().find(is_replaced) {
                    let (file, other) = (file.display(), old.file.display());
                    tell(format_args!("note: {file}:{line}: rule `{name}` replaces the one at {other}:{}", old.line));
                }
            }
            rules = rules.with(&added);
        }
        Ok(self.without.iter().try_fold(rules, |rules, name| rules.without(name))?)
    }
}

pub fn no_rules_in(folder: &Path) -> Failure {
    Failure::Message(format!("{} holds no rules; a rule file ends in .rules", folder.display()))
}

impl Threads {
    pub fn pool(&self) -> Result<rayon::ThreadPool, Failure> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .stack_size(16 << 20)
            .build();
        pool.map_err(|cause| Failure::Message(format!("cannot start threads: {cause}")))
    }
}

pub fn cost(name: &Path) -> Result<Cost, Failure> {
    Ok(match name.to_str() {
        Some("speed") => Cost::Speed,
        Some("size") => Cost::Size,
        Some("count") => Cost::Count,
        _ => {
            let unreadable = |cause| {
                format!("--cost takes speed, size, count or a file, and {} cannot be read: {cause}", name.display())
            };
            let text = std::fs::read_to_string(name).map_err(unreadable).map_err(Failure::Message)?;
            let model = Model::parse(&text)
                .map_err(|error| Diagnostic::new(&text, error.span, error.message).in_file(files::name(name)))?;
            Cost::Custom(Arc::new(model))
        }
    })
}
