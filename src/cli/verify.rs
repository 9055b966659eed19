//! `phisat verify`, and `phisat opt --validate`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, value_parser};
use indicatif::ProgressBar;
use phisat::check::{Context, Solver, ValidateOptions, Verdict, validate};
use phisat::llvm::Module;
use phisat::{Diagnostic, Error, Optimized};
use rayon::prelude::*;

use super::{Failure, files, tell};

/// Check that each function of one module refines the function of that name in another
#[derive(Args)]
#[command(after_help = "Exit codes: 0 it holds, 1 it is refuted, 2 bad usage or input, 3 undecided.\n\n\
    Examples:\n  phisat opt app.ll -o fast.ll && phisat verify app.ll fast.ll\n  phisat verify pair.ll")]
pub struct Arguments {
    /// The original module; if it is the only one, each of its @srcNAME is compared with its @tgtNAME
    #[arg(value_name = "BEFORE")]
    before: PathBuf,
    /// The changed module
    #[arg(value_name = "AFTER")]
    after: Option<PathBuf>,
    /// Check only this function of BEFORE
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    thoroughness: Thoroughness,
}

#[derive(Args)]
#[command(next_help_heading = "Validation")]
pub struct Thoroughness {
    /// How many times a proof follows back edges, over all loops together
    #[arg(long, value_name = "N", default_value_t = ValidateOptions::default().bound)]
    #[arg(value_parser = value_parser!(u32).range(..=1000))]
    bound: u32,
    /// On how many inputs the interpreter looks for a counterexample
    #[arg(long, value_name = "N", default_value_t = ValidateOptions::default().trials)]
    trials: u32,
    /// How much work z3 may spend on one question, as its rlimit; 0 leaves z3 out
    #[arg(long, value_name = "N", default_value_t = Solver::DEFAULT_LIMIT)]
    solver_limit: u32,
}

/// A module with its name in messages.
struct Input<'a> {
    name: String,
    bytes: &'a [u8],
    module: Module<'a>,
}

impl<'a> Input<'a> {
    fn parse(name: String, bytes: &'a [u8]) -> Result<Input<'a>, Diagnostic> {
        Ok(Input { module: Module::parse(bytes).map_err(|diagnostic| diagnostic.in_file(&name))?, name, bytes })
    }
}

/// The position of a function in BEFORE, and the name of the one in AFTER that should refine it.
type Pair = (usize, String);

impl Thoroughness {
    /// The verdict on each pair; `None` for a function that is unchanged.
    fn judge(&self, inputs: [&Input; 2], pairs: &[Pair]) -> Result<Vec<Option<Verdict>>, Diagnostic> {
        let Thoroughness { bound, trials, solver_limit: limit } = *self;
        let solver = (limit > 0).then(Solver::find).flatten().map(|found| Solver { limit, ..found });
        if solver.is_none() && limit > 0 {
            tell("warning: z3 is not on PATH, so counterexamples can be found but nothing can be proved");
        }
        let texts = inputs.map(|input| String::from_utf8_lossy(input.bytes));
        let contexts = [&Context::new(&texts[0]), &Context::new(&texts[1])];
        let options = ValidateOptions { modules: Some(contexts), solver: solver.as_ref(), bound, trials, seed: 0 };
        let [old, new] = inputs;
        let same_surroundings = old.module.target() == new.module.target() && contexts[0].is_kept_in(contexts[1]);
        let bar = ProgressBar::new(pairs.len() as u64);
        let check = |(index, name): &Pair| {
            bar.inc(1);
            let before = old.module.function(*index).map_err(|diagnostic| diagnostic.in_file(&old.name))?;
            let Some(after) = new.module.function_named(name) else {
                return Ok(Some(Verdict::Undecided(format!("{} does not define it", new.name))));
            };
            let after = after.map_err(|diagnostic| diagnostic.in_file(&new.name))?;
            let bodies = contexts.map(|context| context.body(&format!("@{name}")));
            let unchanged = same_surroundings
                && before.name == after.name
                && before.layout.iter().all(|&block| !before[block].address_taken)
                && bodies[0].is_some()
                && bodies[0] == bodies[1];
            Ok((!unchanged).then(|| validate(&before, &after, &options)))
        };
        let verdicts: Vec<Result<_, Diagnostic>> = pairs.par_iter().with_max_len(1).map(check).collect();
        bar.finish_and_clear();
        verdicts.into_iter().collect()
    }

    /// Checks the text that would be written, and takes back each function that is refuted.
    pub fn review(&self, name: &str, text: &[u8], optimized: &mut Optimized) -> Result<(), Failure> {
        let mut output = Vec::new();
        optimized.write(&mut output).map_err(|cause| Failure::Message(cause.to_string()))?;
        let inputs = [&Input::parse(name.to_owned(), text)?, &Input::parse("<output>".to_owned(), &output)?];
        let changed = optimized
            .outcomes
            .iter()
            .enumerate()
            .filter(|(_, it)| it.report.as_ref().is_ok_and(|report| report.changed));
        let pairs: Vec<Pair> = changed.map(|(index, outcome)| (index, outcome.name.clone())).collect();
        let verdicts = self.judge(inputs, &pairs)?;
        tell(format_args!("{name}: {}", summary(&verdicts, optimized.outcomes.len())));
        for ((index, function), verdict) in std::iter::zip(pairs, verdicts) {
            match verdict {
                Some(Verdict::Refuted(counterexample)) => optimized.take_back(index, Error::Refuted(counterexample)),
                Some(verdict) => log::debug!("@{function}: {verdict}"),
                None => {}
            }
        }
        Ok(())
    }
}

fn summary(verdicts: &[Option<Verdict>], total: usize) -> String {
    format!(
        "{} unchanged, {} proved, {} proved up to a loop bound, {} undecided, {} refuted",
        total - count(verdicts, |_| true),
        count(verdicts, |verdict| *verdict == Verdict::Holds { bounded: None }),
        count(verdicts, |verdict| matches!(verdict, Verdict::Holds { bounded: Some(_) })),
        count(verdicts, |verdict| matches!(verdict, Verdict::Undecided(_))),
        count(verdicts, |verdict| matches!(verdict, Verdict::Refuted(_))),
    )
}

fn count(verdicts: &[Option<Verdict>], test: fn(&Verdict) -> bool) -> usize {
    verdicts.iter().flatten().filter(|verdict| test(verdict)).count()
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let first = files::read(&arguments.before)?;
    let second = arguments.after.as_deref().map(|path| files::read(path).map(|bytes| (path, bytes))).transpose()?;
    let before = Input::parse(files::name(&arguments.before), &first)?;
    let after = second.as_ref().map(|(path, bytes)| Input::parse(files::name(path), bytes)).transpose()?;
    let pairs = pairs(arguments, &before)?;
    let verdicts = arguments.thoroughness.judge([&before, after.as_ref().unwrap_or(&before)], &pairs)?;
    files::write("-".as_ref(), |out| {
        for ((_, name), verdict) in std::iter::zip(&pairs, &verdicts) {
            verdict.iter().try_for_each(|verdict| writeln!(out, "@{name}: {verdict}"))?;
        }
        writeln!(out, "{}", summary(&verdicts, pairs.len()))
    })?;
    let refuted = count(&verdicts, |verdict| matches!(verdict, Verdict::Refuted(_))) > 0;
    let undecided = count(&verdicts, |verdict| matches!(verdict, Verdict::Undecided(_))) > 0;
    Ok(ExitCode::from(if refuted {
        1
    } else if undecided {
        3
    } else {
        0
    }))
}

fn pairs(arguments: &Arguments, Input { name: file, module, .. }: &Input) -> Result<Vec<Pair>, Failure> {
    let missing = |name| Failure::Message(format!("{file} does not define `{name}`"));
    let only =
        arguments.function.as_ref().map(|name| module.position(name).ok_or_else(|| missing(name))).transpose()?;
    let partner = |name: &str| {
        if arguments.after.is_some() {
            return Some(name.to_owned());
        }
        let partner = format!("tgt{}", name.strip_prefix("src")?);
        if module.position(&partner).is_none() {
            tell(format_args!("warning: @{name} is not checked, for there is no @{partner}"));
            return None;
        }
        Some(partner)
    };
    let wanted = module.definitions().enumerate().filter(|(index, _)| only.is_none_or(|only| only == *index));
    let pairs: Vec<Pair> = wanted.filter_map(|(index, definition)| Some((index, partner(definition.name)?))).collect();
    if pairs.is_empty() && arguments.after.is_none() {
        return Err(Failure::Message(format!(
            "{file} has no pair of @src and @tgt; to compare two modules, name both"
        )));
    }
    Ok(pairs)
}
