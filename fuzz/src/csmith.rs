//! `phisat-fuzz csmith`

use std::io;

use clap::Args;
use phisat::llvm::Module;

use crate::campaign::{Campaign, Finding, Tally};
use crate::case::{Case, MAX_ATTEMPTS, Scrutiny};
use crate::fault::Fault;
use crate::settings::{GOALS, Settings, written};
use crate::shrink;
use crate::tools::Bench;

/// Small programs.
const CSMITH: &str = "csmith --concise --no-argc --max-funcs 4 --max-block-depth 4 \
    --max-array-dim 2 --max-array-len-per-dim 4 --max-struct-fields 5 --max-expr-complexity 6 -o program.c";
const STAGES: [(&str, &str); 3] = [("ssa", "-O2 -Xclang -disable-llvm-passes"), ("O2", "-O2"), ("Oz", "-Oz")];

/// Optimize csmith's programs, and compare their checksums
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
}

pub fn run(arguments: &Arguments) -> io::Result<Tally> {
    arguments.campaign.run("csmith", 1, |mut seeds, tally| seeds.try_for_each(|seed| test(seed, tally)))
}

/// Every 18 seeds go through each stage under each cost model, with and without debug info.
fn test(seed: u64, tally: &mut Tally) -> io::Result<()> {
    let (bench, (stage, flags)) = (Bench::new()?, STAGES[seed as usize % 3]);
    let (settings, debug) = (Settings::usual(GOALS[seed as usize / 3 % 3]), ["", "-g"][seed as usize / 9 % 2]);
    bench.write("csmith.h", include_str!("csmith.h"))?;
    bench.run(&format!("{CSMITH} --seed {seed}"))?;
    let mut text = bench.run(&format!("clang-22 -w -S -emit-llvm {flags} {debug} program.c -o -"))?;
    if stage == "ssa" {
        bench.write("raw.ll", &text)?;
        text = bench.run("opt-22 -S -passes=function(lower-expect,sroa) raw.ll")?;
    }
    let Ok(checksum) = bench.execute(&text, "BRIEF=1")? else {
        tally.count("skipped, as the original does not finish", true);
        return Ok(());
    };
    let module = Module::parse(text.as_bytes());
    let all: Vec<usize> = (0..module.as_ref().map_or(0, |module| module.definitions().len())).collect();
    let program = Program { bench, text: &text, checksum };
    let Err(fault) = program.judge(&settings, &all, tally)? else {
        tally.count("checksums compared", true);
        return Ok(());
    };
    let mut finding = program.shrink(seed, fault, settings, all);
    finding.summary += &format!(" at stage {stage} {debug}");
    finding.files.push(("c", std::fs::read(program.bench.path().join("program.c"))?));
    tally.findings.push(finding);
    Ok(())
}

struct Program<'a> {
    bench: Bench,
    text: &'a str,
    checksum: String,
}

impl Program<'_> {
    /// Optimizes the definitions at these positions, and runs the program.
    fn judge(&self, settings: &Settings, positions: &[usize], tally: &mut Tally) -> io::Result<Result<(), Fault>> {
        let mut optimize = || {
            let refused = |cause| Fault::new("the input is refused", cause);
            let module = Module::parse(self.text.as_bytes()).map_err(refused)?;
            let mut replacements: Vec<_> = module.definitions().map(|_| None).collect();
            for &index in positions {
                let (printed, report) = settings.optimize(&module, index, &module.function(index).map_err(refused)?)?;
                tally.count("instructions", report.instructions_before as u64);
                tally.count("rewrites", report.rules_used.iter().map(|used| used.1).sum::<u32>());
                replacements[index] = Some(printed);
            }
            Ok(written(&module, &replacements))
        };
        Ok(match optimize() {
            Err(fault) => Err(fault),
            Ok(result) => match self.bench.execute(&result, "")? {
                Ok(checksum) if checksum == self.checksum => Ok(()),
                Ok(checksum) => {
                    Err(Fault::new("another checksum", format!("{} for {}", checksum.trim(), self.checksum)))
                }
                Err(why) => Err(Fault::new("lli fails", why)),
            },
        })
    }

    /// Finds the functions and rules at fault. A function itself shrinks only if the validator sees the fault too,
    /// because an edit could give the program undefined behaviour.
    fn shrink(&self, seed: u64, fault: Fault, mut settings: Settings, all: Vec<usize>) -> Finding {
        let fails = |settings: &Settings, positions: &[usize]| matches!(self.judge(settings, positions, &mut Tally::default()), Ok(Err(found)) if found.kind == fault.kind);
        let culprits = shrink::list(all, |positions| fails(&settings, positions));
        settings.simplify(|settings| fails(settings, &culprits));
        let scrutiny = Scrutiny { trials: 32, solver: None };
        for &index in &culprits {
            let case = Case { text: self.text.into(), index, settings: settings.clone() };
            if let Err(fault) = case.judge(scrutiny) {
                return case.shrink(seed, fault, MAX_ATTEMPTS, |case| case.judge(scrutiny).err());
            }
        }
        let headers: Vec<&str> = self.text.lines().filter(|line| line.starts_with("define ")).collect();
        let places: String = culprits.iter().map(|&index| format!("; in: {}\n", headers[index])).collect();
        let rules = settings.rule_names();
        let file = format!("{}; with: {settings}\n; rules: {rules}\n{places}{}", fault.comment(), self.text);
        Finding { seed, summary: format!("{} [{rules}]", fault.kind), files: vec![("ll", file.into())] }
    }
}
