//! One function under one choice of settings: judging it with the validator, and shrinking it.

use std::cell::Cell;

use phisat::Report;
use phisat::check::{Context, Solver, ValidateOptions, Verdict, validate};
use phisat::ir::Cfg;
use phisat::llvm::Module;

use crate::campaign::Finding;
use crate::fault::{Fault, guard};
use crate::settings::{Method, Settings, written_with};
use crate::shrink;

/// A case that shrinks gets more inputs than it had, for they are drawn from its constants.
const SHRINKING_TRIALS: u32 = 128;
/// Shrinking gives up after judging so many smaller cases.
pub const MAX_ATTEMPTS: u32 = 5000;

#[derive(Clone)]
pub struct Case {
    /// A module.
    pub text: String,
    /// The position of the function among its definitions.
    pub index: usize,
    pub settings: Settings,
}

/// How hard the validator looks.
#[derive(Clone, Copy)]
pub struct Scrutiny<'a> {
    pub trials: u32,
    pub solver: Option<&'a Solver>,
}

impl Scrutiny<'_> {
    pub fn for_shrinking(self) -> Self {
        Scrutiny { trials: self.trials.max(SHRINKING_TRIALS), ..self }
    }
}

/// Whether the definition at `index` in the second module refines that in the first.
pub fn compare(texts: [&str; 2], index: usize, trials: u32, seed: u64) -> Result<Verdict, phisat::Diagnostic> {
    let [before, after] = texts.map(|text| Module::parse(text.as_bytes())?.function(index));
    let contexts = texts.map(Context::new);
    let options = ValidateOptions { modules: Some(contexts.each_ref()), trials, seed, ..ValidateOptions::default() };
    Ok(validate(&before?, &after?, &options))
}

impl Case {
    /// Optimizes the function, prints it, reads it again and validates it.
    pub fn judge(&self, Scrutiny { trials, solver }: Scrutiny) -> Result<(Report, Verdict), Fault> {
        guard(|| {
            let refused = |cause| Fault::new("the input is refused", cause);
            let module = Module::parse(self.text.as_bytes()).map_err(refused)?;
            let before = module.function(self.index).map_err(refused)?;
            let (printed, report) = self.settings.optimize(&module, self.index, &before)?;
            let result = written_with(&module, self.index, printed);
            let after = Module::parse(result.as_bytes()).and_then(|module| module.function(self.index));
            let after = after.map_err(|cause| Fault::new("the result cannot be read", cause))?;
            if let [true, false] = [&before, &after].map(|func| Cfg::new(func).is_reducible(func)) {
                return Err(Fault::new("a second entry", "a loop has become irreducible"));
            }
            let contexts = [&self.text, &result].map(|text| Context::new(text));
            let options = ValidateOptions { modules: Some(contexts.each_ref()), trials, solver, ..Default::default() };
            match validate(&before, &after, &options) {
                Verdict::Refuted(counterexample) => Err(Fault::new("refuted", counterexample)),
                verdict => Ok((report, verdict)),
            }
        })
    }

    /// The optimized function, if it gets that far.
    fn result(&self) -> Option<String> {
        let module = Module::parse(self.text.as_bytes()).ok()?;
        let func = module.function(self.index).ok()?;
        let optimize = || Ok(self.settings.optimizer().optimize(&func).ok().map(|result| result.0.to_string()));
        guard(optimize).ok()?
    }

    /// Shrinks a case that has `fault`, for as long as `judge` finds one of that kind, in at most `most` attempts.
    pub fn shrink(mut self, seed: u64, mut fault: Fault, most: u32, judge: impl Fn(&Case) -> Option<Fault>) -> Finding {
        let attempts = Cell::new(0);
        let same = |case: &Case| {
            (attempts.replace(attempts.get() + 1) < most).then(|| judge(case))?.filter(|found| found.kind == fault.kind)
        };
        for _ in 0..2 {
            let (text, index) = (self.text.clone(), self.index);
            self.settings
                .simplify(|settings| same(&Case { text: text.clone(), index, settings: settings.clone() }).is_some());
            // Any change of the function changes what the random extractor does with a seed, so it gets several.
            let mut fails = |text: &str| {
                let is_random = matches!(self.settings.method, Method::Random(_));
                let others = [Method::Local].into_iter().chain((0..6).map(Method::Random)).filter(|_| is_random);
                let case =
                    |method| Case { text: text.into(), index, settings: Settings { method, ..self.settings.clone() } };
                let failing = others.chain([self.settings.method]).map(case).find(|case| same(case).is_some());
                failing.map(|case| self = case).is_some()
            };
            let smaller = shrink::function(text, index, &mut fails);
            fails(&shrink::trim(&smaller));
        }
        attempts.set(0);
        fault = same(&self).unwrap_or(fault.clone());
        let result: String = self.result().unwrap_or_default().lines().map(|line| format!("; {line}\n")).collect();
        let (settings, rules) = (&self.settings, self.settings.rule_names());
        let file = format!("{}; with: {settings}\n; rules: {rules}\n{}\n{result}", fault.comment(), self.text);
        Finding { seed, summary: format!("{} [{rules}]", fault.kind), files: vec![("ll", file.into())] }
    }
}
