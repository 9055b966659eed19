//! The two passes of a model that knows a code generator: one with the rules for size, and one with
//! the rules that come last.

use phisat_extract::{CostModel, Instruction, Operation};

use crate::explain::Watcher;
use crate::ir::Function;
use crate::rewrite::{Phase, Rules};
use crate::trail::Trail;
use crate::{Error, Optimizer, Options, Report};

/// Blocks are merged from their ends backwards, a step in each round, so size takes this many times the budget.
const PATIENCE: u32 = 8;

impl Optimizer {
    /// A cheaper function than `func`, if there is one, by the passes that its cost model calls for.
    pub(crate) fn improve_with(
        &self,
        func: Function,
        watcher: Option<Watcher>,
        trail: Option<&Trail>,
    ) -> Result<(Option<Function>, Report), Error> {
        let rules = &self.options.rules;
        if !self.options.cost.model(&func).has_extras() {
            return self.pass(func, rules, watcher, trail);
        }
        let patient =
            Optimizer::new(Options { budget: self.options.budget.saturating_mul(PATIENCE), ..self.options.clone() });
        let pass = |func, rules: &Rules| {
            let lineage = trail.and_then(|trail| trail.lineage.as_ref());
            let before = lineage.map(|lineage| lineage.borrow().clone());
            let (better, report) = patient.pass(func, rules, watcher.clone(), trail)?;
            if let (None, Some(lineage), Some(before)) = (&better, lineage, before) {
                lineage.replace(before);
            }
            Ok((better, report))
        };
        let [first, last] = [Phase::Size, Phase::Last].map(|phase| rules.in_phase(phase));
        let (Some(first), Some(last)) = (first, last) else { return pass(func, first.or(last).unwrap_or(rules)) };
        let (better, mut report) = pass(func.clone(), first)?;
        let (best, sequel) = pass(better.clone().unwrap_or(func), last)?;
        report.append(sequel);
        Ok((best.or(better), report))
    }
}

/// What a pass has to gain for its result to be kept.
pub(crate) fn margin(model: &dyn CostModel) -> phisat_extract::Cost {
    let margin = Instruction { operation: Operation::Margin, words: 1, operands: 0, constant_bits: 0 };
    if model.has_extras() { model.price(margin).fixed } else { 0 }
}

impl Report {
    /// Adds what a later pass has made of the result.
    pub(crate) fn append(&mut self, later: Report) {
        for (rule, count) in later.rules_used {
            match self.rules_used.iter_mut().find(|used| used.0 == rule) {
                Some(used) => used.1 += count,
                None => self.rules_used.push((rule, count)),
            }
        }
        if later.changed {
            (self.changed, self.cost_after) = (true, later.cost_after);
            self.instructions_after = later.instructions_after;
        }
    }
}
