//! The page: the files of `page/`, and the data that they show.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::ValueEnum;
use phisat::extract::{Ilp, Problem};
use phisat::study::Study;
use phisat::{Cost, Error, Options};
use serde::Serialize;

use crate::cli::settings::ExtractorName;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = concat!(include_str!("page/page.css"), include_str!("page/graphs.css"));
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/elements.js"),
    include_str!("page/layout.js"),
    include_str!("page/code.js"),
    include_str!("page/graphs.js"),
    include_str!("page/function.js"),
    include_str!("page/main.js"),
);

/// `ilp` is tried on functions with at most this many offers, and on those that are asked for by name.
const MAX_ILP_OFFERS: usize = 12;
/// Deflate's quickest level that searches for matches in earnest.
const COMPRESSION: u8 = 3;

/// A function, as `page/data.d.ts` describes it.
#[derive(Default, Serialize)]
pub struct Entry {
    name: String,
    costs: [f64; 2],
    instructions: [usize; 2],
    rounds: u32,
    stop: String,
    error: Option<String>,
    rules: Vec<(String, u32)>,
    /// A [`Detail`] as JSON, deflated and in Base64, so that the page unpacks only what is looked at.
    detail: String,
}

#[derive(Serialize)]
struct Detail {
    #[serde(flatten)]
    study: Study,
    contest: Option<Contest>,
}

/// What each extractor makes of the first round.
#[derive(Serialize)]
struct Contest {
    /// The cost with no offer taken.
    start: f64,
    /// No choice is cheaper.
    bound: Option<f64>,
    costs: Vec<(String, Option<f64>)>,
}

#[derive(Serialize)]
struct Rule<'r> {
    description: &'r str,
    text: &'r str,
    place: String,
}

#[derive(Serialize)]
struct Data<'d> {
    file: &'d str,
    model: &'d str,
    rules: BTreeMap<&'d str, Rule<'d>>,
    functions: &'d [Entry],
}

impl Contest {
    fn new(problem: &Problem, with_ilp: bool) -> Option<Contest> {
        let units = |cost: phisat::extract::Cost| cost as f64 / 1000.0;
        let mut contest = Contest { start: units(problem.input_cost()?), bound: None, costs: Vec::new() };
        for name in ExtractorName::value_variants() {
            let is_tried = with_ilp || !matches!(name, ExtractorName::Ilp);
            let solution = is_tried.then(|| name.extractor(Ilp::default().effort).extract(problem)).flatten();
            contest.bound = solution.as_ref().and_then(|solution| solution.lower_bound).map(units).or(contest.bound);
            contest.costs.push((name.to_string(), solution.map(|solution| units(solution.cost))));
        }
        Some(contest)
    }
}

impl Entry {
    pub fn new(name: &str, study: Result<Study, Error>, is_asked_for: bool) -> Entry {
        let entry = Entry { name: name.to_owned(), ..Entry::default() };
        let study = match study {
            Ok(study) => study,
            Err(error) => return Entry { error: Some(error.to_string()), ..entry },
        };
        let offered = study.rounds.first().map_or(0, |round| round.offered);
        let problem = study.problem.as_ref().filter(|_| offered > 0);
        let contest = problem.and_then(|problem| Contest::new(problem, is_asked_for || offered <= MAX_ILP_OFFERS));
        let report = study.report.clone();
        let json = serde_json::to_vec(&Detail { study, contest }).expect("it has no maps, and a vector takes all");
        Entry {
            costs: [report.cost_before, report.cost_after],
            instructions: [report.instructions_before, report.instructions_after],
            rounds: report.rounds,
            stop: report.stop.to_string(),
            rules: report.rules_used,
            detail: BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&json, COMPRESSION)),
            ..entry
        }
    }
}

pub fn write(file: &str, options: &Options, functions: &[Entry], out: &mut impl Write) -> io::Result<()> {
    let used: BTreeSet<&str> = functions.iter().flat_map(|entry| &entry.rules).map(|rule| &*rule.0).collect();
    let rules = options.rules.list().iter().filter(|rule| used.contains(&*rule.name)).map(|rule| {
        let place = format!("{}:{}", rule.file.display(), rule.line);
        (&*rule.name, Rule { description: &rule.description, text: &rule.text, place })
    });
    let model = match options.cost {
        Cost::Speed => "speed",
        Cost::Size => "size",
        Cost::Count => "count",
        Cost::Custom(_) => "custom",
    };
    // Without a `<`, no text of the input can end the element that holds it.
    let data = serde_json::to_string(&Data { file, model, rules: rules.collect(), functions })?.replace('<', "\\u003c");
    let page = PAGE.replace("/* style */", STYLE).replace("/* script */", SCRIPT);
    out.write_all(page.replacen("/* data */", &data, 1).as_bytes())
}
