//! `phisat-fuzz generated`

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use phisat::Rules;
use phisat::check::{Solver, Verdict};
use phisat::llvm::Module;

use crate::campaign::{Campaign, Tally, read_all};
use crate::case::{Case, MAX_ATTEMPTS, Scrutiny, compare};
use crate::settings::{Settings, some_rules};
use crate::{generate, native};

/// So many cases share a subset of the rules, and a run of LLVM's tools.
const BATCH: u64 = 128;
/// One function in so many is run once more, to tell how many runs are free of undefined behaviour.
const SAMPLE: u64 = 16;

/// Optimize generated functions under random settings, and validate the results
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// On how many inputs the interpreter runs each function
    #[arg(long, value_name = "N", default_value_t = 10)]
    trials: u32,
    /// Also judge by opt-22's verifier and by running with lli-22
    #[arg(long, conflicts_with = "files")]
    llvm: bool,
    /// Also judge by the SMT validator
    #[arg(long)]
    z3: bool,
    /// Use the rules in this folder instead of the shipped ones
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// Print the functions instead of testing them
    #[arg(long)]
    print: bool,
    /// Take the functions of these modules in turn, instead of generating them
    files: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> io::Result<Tally> {
    let solver = arguments.z3.then(|| Solver::find().ok_or_else(|| io::Error::other("cannot run z3"))).transpose()?;
    let solver = solver.map(|solver| Solver { limit: solver.limit / 10, ..solver });
    let scrutiny = Scrutiny { trials: arguments.trials, solver: solver.as_ref() };
    let rules = arguments.rules.as_ref().map_or_else(|| Ok(Rules::shipped()), Rules::load).map_err(io::Error::other)?;
    let texts = read_all(&arguments.files)?;
    let mut given = Vec::new();
    for (text, path) in std::iter::zip(&texts, &arguments.files) {
        let module = Module::parse(text.as_bytes()).map_err(|cause| io::Error::other(cause.in_file(path.display())))?;
        given.extend((0..module.definitions().len()).map(|index| (text, index)));
    }
    if given.is_empty() && !texts.is_empty() {
        return Err(io::Error::other("the files define no functions"));
    }
    let work = |seeds: Range<u64>, tally: &mut Tally| {
        let (subset, mut passed) = (some_rules(&rules, seeds.start / BATCH), Vec::new());
        for seed in seeds {
            let (text, index) = match given.get(seed as usize % given.len().max(1)) {
                Some(&(text, index)) => (text.clone(), index),
                None => (generate::module(&generate::function(seed, "f"), usize::from(seed % 7 == 6)), 0),
            };
            let case = Case { text, index, settings: Settings::draw(seed, &rules, &subset) };
            if arguments.print {
                writeln!(io::stdout(), "; seed {seed}: {}\n{}", case.settings, case.text)?;
            } else if test(seed, &case, scrutiny, tally) {
                passed.push((seed, case));
            }
            if seed.is_multiple_of(SAMPLE) && given.is_empty() {
                tally.count("sampled runs", true);
                tally.count("sampled runs free of undefined behaviour", is_defined(seed));
            }
        }
        if arguments.llvm { native::test(&passed, tally) } else { Ok(()) }
    };
    let tally = arguments.campaign.run("generated", BATCH, work)?;

    let idle: Vec<&str> = rules.list().iter().map(|rule| &*rule.name).filter(|&it| !tally.rules.contains(it)).collect();
    writeln!(io::stdout(), "{:>9} of {} rules never fired: {}", idle.len(), rules.list().len(), idle.join(" "))?;
    Ok(tally)
}

/// Whether a case passes.
fn test(seed: u64, case: &Case, scrutiny: Scrutiny, tally: &mut Tally) -> bool {
    match case.judge(scrutiny) {
        Ok((report, verdict)) => {
            tally.count("instructions", report.instructions_before as u64);
            tally.count("rewrites", report.rules_used.iter().map(|used| used.1).sum::<u32>());
            tally.rules.extend(report.rules_used.into_iter().map(|used| used.0));
            if scrutiny.solver.is_some() {
                tally.count("proved by z3", matches!(verdict, Verdict::Holds { .. }));
            }
            true
        }
        Err(fault) => {
            let quick = Scrutiny { solver: None, ..scrutiny.for_shrinking() };
            let scrutiny = if case.judge(quick).is_err() { quick } else { scrutiny };
            tally.findings.push(case.clone().shrink(seed, fault, MAX_ATTEMPTS, |case| case.judge(scrutiny).err()));
            false
        }
    }
}

/// Whether the function of this seed is free of undefined behaviour on one random input.
fn is_defined(seed: u64) -> bool {
    runs_cleanly(&generate::module(&generate::function(seed, "f"), 0), seed)
}

/// Whether one run of a module's one function returns with no undefined behaviour. Only then is it wrong to put
/// `unreachable` in the place of each `ret`.
pub fn runs_cleanly(text: &str, seed: u64) -> bool {
    let doomed: Vec<&str> =
        text.lines().map(|line| if line.starts_with("  ret ") { "unreachable" } else { line }).collect();
    matches!(compare([text, &doomed.join("\n")], 0, 1, seed), Ok(Verdict::Refuted(_)))
}
