//! `phisat prove`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use indicatif::ProgressBar;
use phisat::Rules;
use phisat::check::Solver;
use phisat::check::prove::{self, Finding, MAX_LENGTH, Proof, REAL_WIDTHS, SOLVER_LIMIT};

use super::settings::{RuleChoice, no_rules_in};
use super::{Failure, files, tell};

/// Prove rules, or find a counterexample
#[derive(Args)]
#[command(after_help = "Exits with 1 if a rule is wrong.\n\nExample:\n  phisat prove my-rules --only sub-self")]
pub struct Arguments {
    /// A rule file, or a folder of them [default: the shipped rules]
    #[arg(value_name = "RULES", conflicts_with = "rules")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    choice: RuleChoice,
    /// Prove only this rule or file of rules; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Check small widths only, even if z3 is on PATH
    #[arg(long)]
    quick: bool,
    /// How much work z3 may spend on one question, as its rlimit
    #[arg(long, default_value_t = SOLVER_LIMIT, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Print a line for every rule
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let choice = arguments.choice.or_only(arguments.folder.as_deref());
    let mut rules = choice.read()?;
    if !arguments.only.is_empty() {
        let others = arguments.only.iter().map(|name| rules.without(name)).collect::<Result<Vec<_>, _>>()?;
        rules = rules.filter(|rule| others.iter().any(|others| !others.list().contains(rule)));
    }
    if let (Some(path), []) = (&choice.rules, rules.list()) {
        return Err(no_rules_in(path));
    }
    let solver = (!arguments.quick).then(Solver::find).flatten().map(|z3| Solver { limit: arguments.limit, ..z3 });
    let bar = ProgressBar::new(rules.list().len() as u64);
    let proofs = prove::prove(&rules, solver.as_ref(), |_| bar.inc(1));
    bar.finish_and_clear();
    files::write(Path::new("-"), |out| {
        let mut shown = proofs.iter().filter(|proof| arguments.verbose || !is_complete(proof));
        shown.try_for_each(|proof| writeln!(out, "{proof}"))?;
        writeln!(out, "{}", summary(&proofs, solver.is_some(), arguments.quick))
    })?;
    Ok(if proofs.iter().any(is_refuted) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The quick check of rules that differ from the shipped ones.
pub fn check_changed(rules: &Rules) -> Result<(), Failure> {
    let (refuted, others): (Vec<Proof>, Vec<Proof>) = prove::check_changed(rules).into_iter().partition(is_refuted);
    others.iter().filter(|proof| !is_complete(proof)).for_each(|proof| tell(format_args!("warning: {proof}")));
    let reports: Vec<String> = refuted.iter().map(Proof::to_string).collect();
    if reports.is_empty() { Ok(()) } else { Err(Failure::Message(reports.join("\nerror: "))) }
}

fn is_complete(proof: &Proof) -> bool {
    matches!(proof.finding, Finding::Holds { undecided: None, .. })
}

fn is_refuted(proof: &Proof) -> bool {
    matches!(proof.finding, Finding::Refuted(_))
}

fn summary(proofs: &[Proof], has_solver: bool, is_quick: bool) -> String {
    let count = |test: fn(&Proof) -> bool| proofs.iter().filter(|proof| test(proof)).count();
    let widths = REAL_WIDTHS.map(|width| format!("i{width}")).join(", ");
    let (verb, method) = match (has_solver, is_quick) {
        (true, _) => ("proved", format!("Proved with z3 at {widths}")),
        (_, true) => ("checked", "Checked exhaustively at small widths".to_owned()),
        _ => ("checked", "Checked exhaustively at small widths, for z3 is not on PATH".to_owned()),
    };
    format!(
        "{method}, with repetitions of up to {MAX_LENGTH}.\n{} {verb}, {} at narrow widths only, {} out of reach, {} wrong",
        count(is_complete),
        count(|proof| matches!(proof.finding, Finding::Holds { undecided: Some(_), .. })),
        count(|proof| matches!(proof.finding, Finding::OutOfReach(_))),
        count(is_refuted),
    )
}
