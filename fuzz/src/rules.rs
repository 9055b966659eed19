//! `phisat-fuzz rules`

use std::collections::BTreeMap;
use std::io;

use clap::Args;
use fastrand::Rng;
use phisat::llvm::Module;
use phisat::{RuleInfo, Rules};

use crate::campaign::{Campaign, Finding, Tally};
use crate::case::{Case, MAX_ATTEMPTS};
use crate::fault::{Fault, guard};
use crate::generate::{self, pick};
use crate::settings::Settings;
use crate::sexp::Sexp;

const FUNCTIONS_PER_MUTANT: usize = 6;

/// Mutate the shipped rules; whatever the reader accepts may give wrong results, but no panic and no hang
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// Among how many generated functions to look for those on which a rule fires
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..))]
    pool: u64,
}

/// A generated function, and the rules that fire on it.
struct Subject {
    text: String,
    rules: Vec<String>,
}

pub fn run(arguments: &Arguments) -> io::Result<Tally> {
    let shipped = Rules::shipped();
    let trees: Vec<Sexp> = shipped.list().iter().flat_map(|rule| Sexp::read(&rule.text)).collect();
    let parts: Vec<&Sexp> = trees.iter().flat_map(|tree| &tree.items[2..]).flat_map(Sexp::parts).collect();
    let subjects: Vec<Subject> = (0..arguments.pool).filter_map(subject).collect();
    let mut by_rule: BTreeMap<&str, Vec<&Subject>> = BTreeMap::new();
    for subject in &subjects {
        subject.rules.iter().for_each(|rule| by_rule.entry(rule).or_default().push(subject));
    }
    let everywhere: Vec<&Subject> = subjects.iter().collect();
    arguments.campaign.run("rules", 16, |seeds, tally| {
        for seed in seeds {
            let mut rng = Rng::with_seed(seed);
            // A long rule has more ways to go wrong.
            let position =
                (0..3).map(|_| rng.usize(..trees.len())).max_by_key(|&it| trees[it].parts().len()).unwrap_or(0);
            let (original, mutant) = (&shipped.list()[position], mutate(&trees[position], &parts, &mut rng));
            let read = |company: &[String]| {
                let is_kept = |rule: &&RuleInfo| rule.name != original.name && company.contains(&rule.name);
                let others = shipped.list().iter().filter(is_kept).map(|rule| &rule.text);
                let texts = [&mutant].into_iter().chain(others).map(|text| ("mutant.rules", text));
                // Showing a refusal is part of the test.
                guard(|| Ok(Rules::parse(texts).map_err(|refusal| refusal.to_string()).ok()))
            };
            let file = ("rules", mutant.clone().into_bytes());
            match read(&[]) {
                Ok(rules) if rules.is_none() => continue,
                Ok(_) => tally.count("accepted", true),
                Err(fault) => {
                    tally.findings.push(Finding { seed, summary: fault.to_string(), files: vec![file] });
                    continue;
                }
            }
            for _ in 0..FUNCTIONS_PER_MUTANT {
                let subject = pick(&mut rng, by_rule.get(&*original.name).unwrap_or(&everywhere));
                let Ok(Some(rules)) = read(&subject.rules) else { continue };
                let settings = Settings::draw(rng.u64(..), &rules, &rules);
                let case = Case { text: subject.text.clone(), index: 0, settings };
                match judge(&case) {
                    Ok(rules) => tally.count("runs in which the mutant fired", rules.contains(&original.name)),
                    Err(fault) => {
                        let mut finding = case.shrink(seed, fault, MAX_ATTEMPTS, |case| judge(case).err());
                        finding.files.push(file);
                        tally.findings.push(finding);
                        break;
                    }
                }
            }
        }
        Ok(())
    })
}

fn subject(seed: u64) -> Option<Subject> {
    let text = generate::module(&generate::function(seed, "f"), 0);
    let case = Case { text, index: 0, settings: Settings::draw(seed, &Rules::shipped(), &Rules::shipped()) };
    Some(Subject { rules: judge(&case).ok()?, text: case.text })
}

/// The rules that fire. An error or a spent budget is a fair answer to a wrong rule.
fn judge(case: &Case) -> Result<Vec<String>, Fault> {
    guard(|| {
        let refused = |cause| Fault::new("the input is refused", cause);
        let module = Module::parse(case.text.as_bytes()).map_err(refused)?;
        let func = module.function(case.index).map_err(refused)?;
        let Ok((result, report)) = case.settings.optimizer().optimize(&func) else { return Ok(Vec::new()) };
        module.print_function(case.index, &result);
        Ok(report.rules_used.into_iter().map(|used| used.0).collect())
    })
}

/// The text of a rule with a change or two. `parts` are those of all rules.
fn mutate(rule: &Sexp, parts: &[&Sexp], rng: &mut Rng) -> String {
    let mut tree = rule.clone();
    for _ in 0..pick(rng, &[1, 1, 2]) {
        let own: Vec<Sexp> = tree.parts().into_iter().cloned().collect();
        // The first three parts are the whole, `rule` and the name.
        let (position, length) = (rng.usize(3..own.len().max(4)).min(own.len() - 1), tree.items.len());
        let guards = tree.items.iter().position(|item| item.atom == ":if");
        let (manner, part) = (rng.u8(..12), tree.part_mut(position));
        let alike = |other: &&Sexp| other.atom.get(..1) == part.atom.get(..1);
        match (manner, guards) {
            (0, _) => part.repeated ^= true,
            (1, _) => *part = pick(rng, parts).clone(),
            (2, _) => *part = pick(rng, &own),
            (3, _) if part.items.len() > 1 => _ = part.items.remove(rng.usize(1..part.items.len())),
            (4, _) if part.items.len() > 2 => part.items[1..].rotate_left(1),
            (5, Some(start)) if start + 2 < length => _ = tree.items.remove(rng.usize(start + 1..length)),
            (5 | 6, Some(start)) => tree.items.truncate(start),
            (7, _) if length > 4 => tree.items.swap(2, 4),
            (8, _) if part.items.len() > 1 => {
                let heads = parts.iter().filter(|other| other.items.len() == part.items.len());
                let heads: Vec<&Sexp> = heads.map(|other| &other.items[0]).chain([rule]).collect();
                part.items[0] = pick(rng, &heads).clone();
            }
            (9, _) if part.atom.parse::<i128>().is_ok() => {
                part.atom = pick(rng, &[0, -1, 127, 256, i128::MAX]).to_string()
            }
            _ => *part = pick(rng, &own.iter().filter(alike).collect::<Vec<_>>()).clone(),
        }
    }
    let text = format!("{tree}\n");
    if rng.u8(..8) > 0 { text } else { String::from_utf8_lossy(&crate::reader::mutate(text.as_bytes(), rng)).into() }
}
