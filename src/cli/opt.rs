//! `phisat opt`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget};
use phisat::llvm::Module;
use phisat::{Cost, Optimizer, Options, Outcome, SearchError, Stop};
use rayon::prelude::*;

use super::settings::Settings;
use super::stats::Stats;
use super::verify::Thoroughness;
use super::{Failure, files, llc, tell};

/// The progress bar appears once the work has taken this long.
const PATIENCE: Duration = Duration::from_millis(500);

/// Optimize a module of LLVM IR
#[derive(Args)]
#[command(after_help = "Example:\n  clang -O2 -S -emit-llvm app.c -o - | phisat opt - --cost size -o app.ll")]
pub struct Arguments {
    /// LLVM IR as text or bitcode, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where the result goes; may be IN
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// Exit with 1, and write nothing, if the result of any function fails its checks
    #[arg(long)]
    strict: bool,
    /// Show no progress, no summary and no warning of a spent budget
    #[arg(short, long)]
    quiet: bool,
    /// Check each changed function as `phisat verify` does, and keep the original of one that is refuted
    #[arg(long)]
    validate: bool,
    /// Also write each function's first e-graph into this folder, as egraph-serialize JSON
    #[arg(long, value_name = "DIR")]
    emit_egraph: Option<PathBuf>,
    #[command(flatten)]
    stats: Stats,
    #[command(flatten)]
    thoroughness: Thoroughness,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    run_named(arguments, files::name(&arguments.input))
}

/// Runs the command, with `name` for the input in messages.
pub fn run_named(arguments: &Arguments, name: String) -> Result<ExitCode, Failure> {
    let start = Instant::now();
    let (threads, text) = (arguments.settings.threads.pool()?, files::read(&arguments.input)?);
    let (settings, stats) = (&arguments.settings, arguments.stats.is_wanted(&arguments.output)?);
    let options = || if stats { settings.options_for("--stats") } else { settings.options() };
    let (options, module) = threads.join(options, || Module::parse(&text));
    let (options, module) = (Options { stats, ..options? }, module.map_err(|diagnostic| diagnostic.in_file(&name))?);
    let rules = options.rules.clone();
    let (cost, optimizer) = (options.cost.clone(), Optimizer::new(options));
    let length: usize = module.definitions().map(|definition| definition.bytes).sum();
    let bar = ProgressBar::with_draw_target(Some(length as u64), ProgressDrawTarget::hidden());
    let progress = |bytes: usize| {
        if !arguments.quiet && bar.is_hidden() && start.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(bytes as u64);
    };
    let optimized = threads.install(|| match settings.asks_llc(&cost) {
        true => optimizer.search_module(&module, &*llc::judge(&cost, &module.target().triple), progress),
        false => Ok(optimizer.optimize_module(&module, progress)?),
    });
    bar.finish_and_clear();
    let mut optimized = optimized.map_err(|error| match error {
        SearchError::Malformed(diagnostic) => Failure::Located(diagnostic.in_file(&name)),
        SearchError::Judge(cause) => Failure::Message(cause.to_string()),
    })?;
    if arguments.validate {
        threads.install(|| arguments.thoroughness.review(&name, &text, &mut optimized))?;
    }
    for Outcome { name, report } in &optimized.outcomes {
        match report {
            Err(error) if arguments.strict => tell(format_args!("error: @{name}: {error}")),
            Err(error) => tell(format_args!("warning: @{name} is kept as it was: {error}")),
            Ok(report) if !arguments.quiet && matches!(report.stop, Stop::Budget { .. }) => {
                tell(format_args!("warning: @{name}: {}", report.stop))
            }
            Ok(_) => {}
        }
    }
    if arguments.strict && optimized.outcomes.iter().any(|outcome| outcome.report.is_err()) {
        return Ok(ExitCode::FAILURE);
    }
    if let Some(folder) = &arguments.emit_egraph {
        threads.install(|| emit_egraphs(&optimizer, &module, cost, folder))?;
    }
    files::write(&arguments.output, |out| optimized.write(out))?;
    arguments.stats.write(&rules, &optimized.outcomes)?;
    if !arguments.quiet {
        tell(format_args!("{name}: {} ({:.2} s)", summary(&optimized.outcomes), start.elapsed().as_secs_f64()));
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes one file for each function, named by its position and as much of its name as is safe.
fn emit_egraphs(optimizer: &Optimizer, module: &Module, cost: Cost, folder: &Path) -> Result<(), Failure> {
    fs::create_dir_all(folder)
        .map_err(|cause| Failure::Message(format!("cannot create {}: {cause}", folder.display())))?;
    (0..module.definitions().len()).into_par_iter().try_for_each(|index| {
        let func = module.function(index)?;
        // An error has been reported already, with the function's result.
        let Ok(questions) = optimizer.questions(&func, std::slice::from_ref(&cost)) else { return Ok(()) };
        let name = func.name.as_str().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        let path = folder.join(format!("{index}-{}.json", name.take(80).collect::<String>()));
        files::write(&path, |out| out.write_all(questions[0].to_json().as_bytes()))
    })
}

fn summary(outcomes: &[Outcome]) -> String {
    if outcomes.is_empty() {
        return "it defines no functions".to_owned();
    }
    let reports = || outcomes.iter().filter_map(|outcome| outcome.report.as_ref().ok());
    format!(
        "{} of {} functions improved, cost {:.0} -> {:.0}, instructions {} -> {}",
        reports().filter(|report| report.changed).count(),
        outcomes.len(),
        reports().fold(0.0, |sum, report| sum + report.cost_before),
        reports().fold(0.0, |sum, report| sum + report.cost_after),
        reports().map(|report| report.instructions_before).sum::<usize>(),
        reports().map(|report| report.instructions_after).sum::<usize>(),
    )
}
