//! `phisat report`

mod dot;
mod html;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use phisat::llvm::Module;
use phisat::study::Study;
use phisat::{Error, Optimizer};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::settings::Settings;
use super::{Failure, files, tell};

/// Show what becomes of each function of a module, on one page for a browser
#[derive(Args)]
#[command(after_help = "Examples:\n  phisat report app.ll -o report.html\n  \
                        phisat report app.ll --function main --dot -o main.dot && dot -Tsvg -O main.dot")]
pub struct Arguments {
    /// LLVM IR as text or bitcode, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where the page goes, or - for standard output [default: report.html; - with --dot]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Show this function alone; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Write the CFGs and e-graphs for Graphviz instead of a page
    #[arg(long)]
    dot: bool,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let (start, name) = (Instant::now(), files::name(&arguments.input));
    let output = arguments.output.as_deref().unwrap_or(Path::new(if arguments.dot { "-" } else { "report.html" }));
    if output.canonicalize().is_ok_and(|output| arguments.input.canonicalize().is_ok_and(|input| input == output)) {
        return Err(Failure::Message(format!("the report would overwrite its input, {name}")));
    }
    let options = arguments.settings.options_for("a report")?;
    let optimizer = Optimizer::new(options.clone());
    let text = files::read(&arguments.input)?;
    let module = Module::parse(&text).map_err(|diagnostic| diagnostic.in_file(&name))?;
    let position = |function: &String| {
        module
            .position(function)
            .ok_or_else(|| Failure::Message(format!("{name} defines no function named `{function}`")))
    };
    let chosen = arguments.function.iter().map(position).collect::<Result<Vec<_>, _>>()?;
    let job = Job { name: &name, module: &module, optimizer: &optimizer, chosen: &chosen };
    let threads = arguments.settings.threads.pool()?;
    let count = if arguments.dot {
        let graphs = threads.install(|| job.each(|name, study| study.map(|study| dot::graphs(name, &study))))?;
        files::write(output, |out| dot::write(graphs.iter().flatten(), out))?;
        graphs.len()
    } else {
        let entries = threads.install(|| job.each(|name, study| html::Entry::new(name, study, !chosen.is_empty())))?;
        files::write(output, |out| html::write(&name, &options, &entries, out))?;
        entries.len()
    };
    let plural = if count == 1 { "" } else { "s" };
    tell(format_args!("{name}: reported on {count} function{plural} ({:.2} s)", start.elapsed().as_secs_f64()));
    Ok(ExitCode::SUCCESS)
}

/// The functions to study: those that are chosen, or else all.
struct Job<'j, 'text> {
    name: &'j str,
    module: &'j Module<'text>,
    optimizer: &'j Optimizer,
    chosen: &'j [usize],
}

impl Job<'_, '_> {
    /// What `digest` makes of each study, in the order of the text. It runs at once, for studies are large.
    fn each<T: Send>(&self, digest: impl Fn(&str, Result<Study, Error>) -> T + Sync) -> Result<Vec<T>, Failure> {
        let is_chosen = |index: &usize| self.chosen.is_empty() || self.chosen.contains(index);
        let mut order: Vec<_> = self.module.definitions().enumerate().filter(|entry| is_chosen(&entry.0)).collect();
        // The longest go first, so that no thread is left with one at the end.
        order.sort_by_key(|(_, definition)| Reverse(definition.bytes));
        let length = order.iter().map(|(_, definition)| definition.bytes as u64).sum();
        let bar = ProgressBar::new(length).with_finish(ProgressFinish::AndClear);
        let work = |(index, definition): (usize, phisat::llvm::Definition)| {
            let done = self.module.function(index).map(|func| {
                let study = self.optimizer.study(&func);
                (study.as_ref().err().map(ToString::to_string), digest(definition.name, study))
            });
            bar.inc(definition.bytes as u64);
            (index, definition.name.to_owned(), done)
        };
        let mut done: Vec<_> = order.into_iter().par_bridge().map(work).collect();
        drop(bar);
        done.sort_unstable_by_key(|done| done.0);
        let mut digests = Vec::new();
        for (_, name, done) in done {
            let (error, digest) = done.map_err(|diagnostic| diagnostic.in_file(self.name))?;
            error.inspect(|error| tell(format_args!("warning: @{name} is kept as it was: {error}")));
            digests.push(digest);
        }
        Ok(digests)
    }
}
