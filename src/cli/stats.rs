//! `phisat opt --stats`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use phisat::{Outcome, RuleStats, Rules};
use serde::Serialize;

use super::{Failure, files, tell};

#[derive(Args)]
pub struct Stats {
    /// List for each rule its matches, the nodes it added, its time and how often it reached the output
    #[arg(long)]
    stats: bool,
    /// Write the same as JSON into this file, or - for standard output
    #[arg(long, value_name = "FILE")]
    stats_json: Option<PathBuf>,
}

#[derive(Serialize)]
struct Row<'r> {
    rule: &'r str,
    file: String,
    line: usize,
    tries: u64,
    matches: u64,
    nodes: u64,
    seconds: f64,
    reached: u64,
}

impl Stats {
    /// Whether the rules have to be watched, when the module goes to `output`.
    pub fn is_wanted(&self, output: &Path) -> Result<bool, Failure> {
        if self.stats_json.as_deref() == Some(output) {
            return Err(Failure::Message("--stats-json needs another place than the module; name that with -o".into()));
        }
        Ok(self.stats || self.stats_json.is_some())
    }

    pub fn write(&self, rules: &Rules, outcomes: &[Outcome]) -> Result<(), Failure> {
        if let Some(path) = &self.stats_json {
            files::write(path, |out| {
                serde_json::to_writer_pretty(&mut *out, &rows(rules, outcomes))?;
                writeln!(out)
            })?;
        }
        if self.stats {
            tell(table(rows(rules, outcomes)).expect("a vector takes any bytes"));
        }
        Ok(())
    }
}

/// The sums over all functions, in the order of the rules.
fn rows<'r>(rules: &'r Rules, outcomes: &[Outcome]) -> Vec<Row<'r>> {
    let mut sums = vec![RuleStats::default(); rules.list().len()];
    for report in outcomes.iter().filter_map(|outcome| outcome.report.as_ref().ok()) {
        sums.iter_mut().zip(&report.stats).for_each(|(sum, &stats)| *sum += stats);
    }
    let row = |(rule, RuleStats { tries, matches, nodes, time, reached }): (&'r phisat::RuleInfo, RuleStats)| Row {
        rule: &rule.name,
        file: rule.file.display().to_string(),
        line: rule.line,
        tries,
        matches,
        nodes,
        seconds: time.as_secs_f64(),
        reached,
    };
    rules.list().iter().zip(sums).map(row).collect()
}

fn table(mut rows: Vec<Row>) -> io::Result<String> {
    let untried = rows.extract_if(.., |row| row.tries == 0).count();
    rows.sort_by_key(|row| Reverse((row.reached, row.matches, row.tries)));
    let mut text = Vec::new();
    let mut table = tabwriter::TabWriter::new(&mut text).alignment(tabwriter::Alignment::Right);
    writeln!(table, "tries\tmatches\tnodes\tms\treached\trule")?;
    for Row { rule, tries, matches, nodes, seconds, reached, .. } in rows {
        writeln!(table, "{tries}\t{matches}\t{nodes}\t{:.2}\t{reached}\t{rule}", seconds * 1000.0)?;
    }
    if untried > 0 {
        writeln!(table, "{untried} more found nothing to be tried on")?;
    }
    table.flush()?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
