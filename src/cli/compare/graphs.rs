//! The extractors on serialized e-graphs.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use phisat::extract::Problem;
use rayon::prelude::*;
use serde::Serialize;

use super::{Answers, ExtractorName, Failure, Tables, files, percentage, show_percentage};

#[derive(Serialize)]
pub struct Comparison {
    graphs: Vec<Graph>,
    /// For each extractor, the geometric mean of its cost over the best found.
    over_best: Vec<(String, f64)>,
}

#[derive(Serialize)]
struct Graph {
    file: String,
    lower_bound: f64,
    exact: bool,
    results: Vec<Extracted>,
}

#[derive(Serialize)]
struct Extracted {
    extractor: String,
    cost: f64,
    gap_percent: Option<f64>,
    seconds: f64,
}

fn solve(path: &Path, ilp_effort: u64) -> Result<Graph, Failure> {
    let file = files::name(path);
    let fail = |cause: &dyn std::fmt::Display| Failure::Message(format!("{file}: {cause}"));
    let text = String::from_utf8(files::read(path)?).map_err(|cause| fail(&cause))?;
    let graph = Problem::from_json(&text).map_err(|cause| fail(&cause))?;
    let answers =
        Answers::new(&graph.problem, ilp_effort).ok_or_else(|| fail(&"every way to compute its roots has a cycle"))?;
    let result = |(index, name): (usize, &ExtractorName)| Extracted {
        extractor: name.to_string(),
        cost: answers.costs[index] as f64 / graph.unit,
        gap_percent: percentage(answers.costs[index] - answers.bound, answers.bound),
        seconds: answers.seconds[index],
    };
    let results = ExtractorName::value_variants().iter().enumerate().map(result).collect();
    Ok(Graph { file, lower_bound: answers.bound as f64 / graph.unit, exact: answers.is_exact(), results })
}

pub fn compare(paths: &[PathBuf], ilp_effort: u64) -> Result<Comparison, Failure> {
    let graphs: Vec<_> = paths.par_iter().map(|path| solve(path, ilp_effort)).collect();
    let graphs = graphs.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mean = |(index, name): (usize, &ExtractorName)| {
        let best = |graph: &Graph| graph.results.iter().map(|result| result.cost).fold(f64::INFINITY, f64::min);
        let logarithms =
            graphs.iter().filter(|graph| best(graph) > 0.0).map(|graph| (graph.results[index].cost / best(graph)).ln());
        (name.to_string(), (logarithms.sum::<f64>() / graphs.len() as f64).exp())
    };
    Ok(Comparison { over_best: ExtractorName::value_variants().iter().enumerate().map(mean).collect(), graphs })
}

impl Tables for Comparison {
    fn tables(&self) -> String {
        let mut text = "file\textractor\tcost\tgap\tto\tms\n".to_owned();
        for graph in &self.graphs {
            let reference = if graph.exact { "optimum" } else { "bound" };
            for Extracted { extractor, cost, gap_percent, seconds } in &graph.results {
                let (file, gap) = (graph.file.escape_debug(), show_percentage(*gap_percent));
                text += &format!("{file}\t{extractor}\t{cost}\t{gap}\t{reference}\t{:.2}\n", seconds * 1e3);
            }
        }
        text += "\nextractor\tover the best found (geometric mean)\n";
        text + &self.over_best.iter().map(|(name, mean)| format!("{name}\t{mean:.4}\n")).collect::<String>()
    }
}
