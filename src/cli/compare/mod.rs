//! `phisat compare`

mod graphs;
mod measure;
mod modules;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Args, ValueEnum};
use phisat::extract::{Cost, Problem};
use serde::Serialize;

use super::settings::{ExtractorName, RuleChoice, Threads};
use super::{Failure, files};

/// Compare extractors and cost models on the same e-graphs
#[derive(Args)]
#[command(after_help = "Examples:\n  phisat compare app.ll --function main\n  phisat compare graphs/*.json")]
pub struct Arguments {
    /// One module of LLVM IR, or e-graphs in files named *.json
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Look at this function alone
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// A cost model to compare: speed, size, count or a file; may be repeated
    #[arg(long, value_name = "MODEL", default_values = ["count", "size", "speed"])]
    cost: Vec<PathBuf>,
    #[command(flatten)]
    rules: RuleChoice,
    /// Compare with the rules in this folder too
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// Also compile each result with llc (PHISAT_LLC, or the newest on PATH), and show its bytes
    #[arg(long)]
    measure: bool,
    /// About how many simplex iterations `ilp` may spend on each independent part of a problem
    #[arg(long, value_name = "N", default_value_t = phisat::extract::Ilp::default().effort)]
    ilp_effort: u64,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
}

/// What each extractor makes of one problem, in the order of [`ExtractorName`].
struct Answers {
    costs: Vec<Cost>,
    seconds: Vec<f64>,
    /// No solution is cheaper.
    bound: Cost,
}

impl Answers {
    fn new(problem: &Problem, ilp_effort: u64) -> Option<Answers> {
        let mut answers = Answers { costs: Vec::new(), seconds: Vec::new(), bound: Cost::MIN };
        for name in ExtractorName::value_variants() {
            let (extractor, start) = (name.extractor(ilp_effort), Instant::now());
            let solution = extractor.extract(problem)?;
            answers.seconds.push(start.elapsed().as_secs_f64());
            answers.costs.push(solution.cost);
            answers.bound = answers.bound.max(solution.lower_bound.unwrap_or(Cost::MIN));
        }
        // A cost model may give credits, but never more than a program costs.
        answers.bound = answers.bound.max(answers.best().min(0));
        Some(answers)
    }

    fn best(&self) -> Cost {
        self.costs.iter().copied().min().unwrap_or_default()
    }

    fn is_exact(&self) -> bool {
        self.bound >= self.best()
    }
}

/// A result that can be printed for people as well.
trait Tables: Serialize {
    /// Lines whose cells end in tabs.
    fn tables(&self) -> String;
}

fn print(result: &impl Tables, as_json: bool) -> Result<ExitCode, Failure> {
    files::write("-".as_ref(), |out| {
        if as_json {
            serde_json::to_writer_pretty(&mut *out, result)?;
            return writeln!(out);
        }
        let mut aligned = tabwriter::TabWriter::new(out);
        aligned.write_all(result.tables().as_bytes())?;
        aligned.flush()
    })?;
    Ok(ExitCode::SUCCESS)
}

/// `part` as a percentage of `whole`; nothing if that is zero.
fn percentage(part: Cost, whole: Cost) -> Option<f64> {
    (whole != 0).then(|| 100.0 * part as f64 / whole as f64)
}

fn show_percentage(percentage: Option<f64>) -> String {
    percentage.map_or("-".to_owned(), |percentage| format!("{percentage:.2}%"))
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let is_graph = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let threads = arguments.threads.pool()?;
    match &arguments.inputs[..] {
        graphs if graphs.iter().all(is_graph) => {
            if arguments.function.is_some() || arguments.against.is_some() || arguments.measure {
                return Err(Failure::Message(
                    "--function, --against and --measure need LLVM IR, not an e-graph".to_owned(),
                ));
            }
            print(&threads.install(|| graphs::compare(graphs, arguments.ilp_effort))?, arguments.json)
        }
        [module] => print(&threads.install(|| modules::compare(module, arguments))?, arguments.json),
        _ => Err(Failure::Message("give one module of LLVM IR, or any number of *.json e-graphs".to_owned())),
    }
}
