//! Extractors against cost models and rule sets, on the functions of a module.

use std::cmp::Reverse;
use std::path::Path;

use clap::ValueEnum;
use phisat::extract::Cost;
use phisat::ir::Function;
use phisat::llvm::Module;
use phisat::{Optimizer, Options, Rules};
use rayon::prelude::*;
use serde::Serialize;

use super::measure::{Bytes, Compiler};
use super::{Answers, Arguments, ExtractorName, Failure, Tables, files, percentage, show_percentage};
use crate::cli::settings;

/// How many of the functions that differ most are listed for each cost model.
const LISTED: usize = 5;

#[derive(Serialize)]
pub struct Comparison {
    functions: usize,
    results: Vec<Row>,
    differences: Vec<Difference>,
}

/// The totals of one extractor under one cost model and rule set.
#[derive(Serialize)]
struct Row {
    rules: String,
    model: String,
    extractor: String,
    /// The cost of the input.
    before: f64,
    /// The cost once the changes that need no choice are made, where all extractors start.
    start: f64,
    after: f64,
    lower_bound: f64,
    gap_percent: Option<f64>,
    /// The functions that some extractor improves, and those of them whose optimum is known.
    improvable: usize,
    exact: usize,
    /// Over the latter, what this extractor and the optimum save from `start`, and the first as a share.
    saving: f64,
    best_saving: f64,
    saving_percent: Option<f64>,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<Bytes>,
}

#[derive(Serialize)]
struct Difference {
    model: String,
    function: String,
    before: f64,
    /// The cost after each extractor, for each rule set in turn.
    after: Vec<f64>,
}

/// One function under one cost model and rule set.
struct Trial {
    before: Cost,
    start: Cost,
    answers: Answers,
}

fn units(cost: Cost) -> f64 {
    cost as f64 / 1000.0
}

/// The trials of a function, by cost model.
fn try_function(
    optimizer: &Optimizer,
    func: &Function,
    costs: &[phisat::Cost],
    ilp_effort: u64,
) -> Result<Vec<Trial>, Failure> {
    let fail = |cause: &dyn std::fmt::Display| Failure::Message(format!("@{}: {cause}", func.name));
    let trial = |question: phisat::Question| {
        let (start, answers) = question
            .problem
            .input_cost()
            .zip(Answers::new(&question.problem, ilp_effort))
            .ok_or_else(|| fail(&"an extractor found no solution"))?;
        Ok(Trial { before: question.input_cost, start, answers })
    };
    optimizer.questions(func, costs).map_err(|cause| fail(&cause))?.into_iter().map(trial).collect()
}

fn row(trials: &[&Trial], extractor: usize, [rules, model, name]: [String; 3]) -> Row {
    let total = |trials: &[&Trial], cost: &dyn Fn(&Trial) -> Cost| trials.iter().map(|trial| cost(trial)).sum::<Cost>();
    let improvable = || trials.iter().copied().filter(|trial| trial.answers.best() < trial.start);
    let exact: Vec<&Trial> = improvable().filter(|trial| trial.answers.is_exact()).collect();
    let (after, bound) =
        (total(trials, &|trial| trial.answers.costs[extractor]), total(trials, &|trial| trial.answers.bound));
    let saving = total(&exact, &|trial| trial.start - trial.answers.costs[extractor]);
    let best_saving = total(&exact, &|trial| trial.start - trial.answers.bound);
    Row {
        rules,
        model,
        extractor: name,
        before: units(total(trials, &|trial| trial.before)),
        start: units(total(trials, &|trial| trial.start)),
        after: units(after),
        lower_bound: units(bound),
        gap_percent: percentage(after - bound, bound),
        improvable: improvable().count(),
        exact: exact.len(),
        saving: units(saving),
        best_saving: units(best_saving),
        saving_percent: percentage(saving, best_saving),
        seconds: trials.iter().map(|trial| trial.answers.seconds[extractor]).sum(),
        bytes: None,
    }
}

pub fn compare(path: &Path, arguments: &Arguments) -> Result<Comparison, Failure> {
    let (name, text) = (files::name(path), files::read(path)?);
    let module = Module::parse(&text).map_err(|diagnostic| diagnostic.in_file(&name))?;
    let indices: Vec<usize> = match &arguments.function {
        Some(function) => {
            let index = module.position(function.trim_start_matches('@'));
            vec![index.ok_or_else(|| Failure::Message(format!("{name} defines no function named `{function}`")))?]
        }
        None => (0..module.definitions().len()).collect(),
    };
    let functions: Vec<_> = indices.par_iter().map(|&index| module.function(index)).collect();
    let functions =
        functions.into_iter().collect::<Result<Vec<_>, _>>().map_err(|diagnostic| diagnostic.in_file(&name))?;
    let costs = arguments.cost.iter().map(|name| settings::cost(name)).collect::<Result<Vec<_>, _>>()?;
    let mut sets: Vec<(String, Rules)> = vec![(arguments.rules.name(), arguments.rules.load()?)];
    if let Some(folder) = &arguments.against {
        sets.push((files::name(folder), settings::RuleChoice::only(folder).load()?));
    }
    let compiler = arguments.measure.then(|| Compiler::new(&module)).transpose()?;
    let mut results = Vec::new();
    // By rule set, function and cost model.
    let mut trials: Vec<Vec<Vec<Trial>>> = Vec::new();
    for (label, rules) in &sets {
        let optimizer = Optimizer::new(Options::with_rules(rules.clone()));
        let tried: Vec<_> = functions
            .par_iter()
            .with_max_len(1)
            .map(|func| try_function(&optimizer, func, &costs, arguments.ilp_effort))
            .collect();
        let tried = tried.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (model, cost) in costs.iter().enumerate() {
            let column: Vec<&Trial> = tried.iter().map(|trials| &trials[model]).collect();
            for (index, name) in ExtractorName::value_variants().iter().enumerate() {
                let options = Options {
                    cost: cost.clone(),
                    extractor: name.extractor(arguments.ilp_effort),
                    max_rounds: 1,
                    ..Options::with_rules(rules.clone())
                };
                let bytes = compiler
                    .as_ref()
                    .map(|compiler| compiler.measure(&Optimizer::new(options), &indices, &functions))
                    .transpose()?;
                results.push(Row {
                    bytes,
                    ..row(&column, index, [label.clone(), files::name(&arguments.cost[model]), name.to_string()])
                });
            }
        }
        trials.push(tried);
    }
    let models = arguments.cost.iter().enumerate();
    let differences =
        models.flat_map(|(model, name)| differences(&functions, &trials, model, &files::name(name))).collect();
    Ok(Comparison { functions: functions.len(), results, differences })
}

/// The functions on which the extractors differ most, or the two rule sets if there are two.
fn differences(functions: &[Function], trials: &[Vec<Vec<Trial>>], model: usize, name: &str) -> Vec<Difference> {
    let costs = |function: usize| trials.iter().flat_map(move |set| set[function][model].answers.costs.iter().copied());
    let spread = |function: usize| match trials {
        [a, b] => (a[function][model].answers.best() - b[function][model].answers.best()).abs(),
        _ => costs(function).max().unwrap_or_default() - costs(function).min().unwrap_or_default(),
    };
    let mut order: Vec<usize> = (0..functions.len()).filter(|&function| spread(function) > 0).collect();
    order.sort_by_key(|&function| Reverse(spread(function)));
    let difference = |function: usize| Difference {
        model: name.to_owned(),
        function: functions[function].name.to_string(),
        before: units(trials[0][function][model].before),
        after: costs(function).map(units).collect(),
    };
    order.into_iter().take(LISTED).map(difference).collect()
}

impl Tables for Comparison {
    fn tables(&self) -> String {
        let is_measured = self.results.iter().any(|row| row.bytes.is_some());
        let mut text = "rules\tmodel\textractor\tbefore\tstart\tafter\tgap\tto\tsaving\texact\tms".to_owned();
        text += if is_measured { "\tpredicted bytes\treal bytes\n" } else { "\n" };
        for row in &self.results {
            let Row { rules, model, extractor, before, start, after, exact, improvable, .. } = row;
            let (gap, saving) = (show_percentage(row.gap_percent), show_percentage(row.saving_percent));
            let best = self
                .results
                .iter()
                .filter(|other| (&other.rules, &other.model) == (rules, model))
                .map(|other| other.after);
            let reference = if best.fold(f64::INFINITY, f64::min) <= row.lower_bound { "optimum" } else { "bound" };
            text += &format!(
                "{rules}\t{model}\t{extractor}\t{before:.1}\t{start:.1}\t{after:.1}\t{gap}\t{reference}\t{saving}"
            );
            text += &format!("\t{exact} of {improvable}\t{:.1}", row.seconds * 1e3);
            text += &row.bytes.as_ref().map_or("\n".to_owned(), |bytes| format!("\t{bytes}\n"));
        }
        if let Some(first) = self.differences.first() {
            let columns = self.results.iter().filter(|row| row.model == first.model);
            let has_two_sets = first.after.len() > ExtractorName::value_variants().len();
            let title = |row: &Row| {
                if has_two_sets {
                    format!("{} ({})\t", row.extractor, row.rules)
                } else {
                    format!("{}\t", row.extractor)
                }
            };
            text += &format!(
                "\nmodel\tbefore\t{}differs most\n",
                columns.take(first.after.len()).map(title).collect::<String>()
            );
        }
        for Difference { model, function, before, after } in &self.differences {
            let after: String = after.iter().map(|cost| format!("{cost:.2}\t")).collect();
            text += &format!("{model}\t{before:.2}\t{after}@{}\n", function.replace(char::is_control, "?"));
        }
        text
    }
}
