//! The passes that a cost model calls for: one with the general rules, and those with the rules that
//! come after them.

use cranelift_entity::SecondaryMap;
use phisat_extract::{CostModel, Instruction, Operation};

use crate::explain::Watcher;
use crate::ir::{Block, Cfg, Function};
use crate::rewrite::{Phase, Rules};
use crate::trail::Trail;
use crate::{Error, Optimizer, Report, Stop};

impl Phase {
    /// Whether its rules are ever applied under a model.
    pub(crate) fn suits(self, model: &dyn CostModel) -> bool {
        match self {
            Phase::Always => true,
            Phase::Size | Phase::Last => model.has_extras(),
            Phase::Speed => model.prices_time(),
        }
    }
}

impl Optimizer {
    /// A cheaper function than `func`, if there is one, by the passes that its cost model calls for.
    pub(crate) fn improve_with(
        &self,
        func: Function,
        watcher: Option<Watcher>,
        trail: Option<&Trail>,
    ) -> Result<(Option<Function>, Report), Error> {
        let model = self.options.cost.model(&func);
        let rules = |phase: Phase| phase.suits(model).then(|| self.options.rules.in_phase(phase)).flatten();
        let pass = |func, rules| self.pass_in_phase(func, rules, watcher.as_ref(), trail);
        let general = rules(Phase::Size).unwrap_or(&self.options.rules);
        if !(Phase::Last.suits(model) || Phase::Speed.suits(model) && leads_back(&func)) {
            return pass(func, general);
        }
        let (mut best, mut report) = pass(func.clone(), general)?;
        for phase in [Phase::Last, Phase::Speed] {
            let input = best.as_ref().unwrap_or(&func);
            // What has just gained from the general rules is unoptimized code, on its way to other passes.
            let is_finished = best.is_none() || self.options.budget > 1 || self.options.keep_losses;
            let is_due = phase == Phase::Last || is_finished && has_loop(input);
            if let Some(rules) = is_due.then(|| rules(phase)).flatten() {
                let (better, sequel) = pass(input.clone(), rules)?;
                report.append(sequel);
                best = better.or(best);
            }
        }
        Ok((best, report))
    }

    /// A pass that leaves no trace of its changes unless its result is kept.
    pub(crate) fn pass_in_phase(
        &self,
        func: Function,
        rules: &Rules,
        watcher: Option<&Watcher>,
        trail: Option<&Trail>,
    ) -> Result<(Option<Function>, Report), Error> {
        let lineage = trail.and_then(|trail| trail.lineage.as_ref()).map(|lineage| (lineage, lineage.borrow().clone()));
        let watched = watcher.map(|watcher| (watcher, watcher.borrow().credits()));
        let (better, report) = self.pass(func, rules, watcher.cloned(), trail)?;
        if better.is_none() {
            lineage.into_iter().for_each(|(lineage, before)| drop(lineage.replace(before)));
            watched.into_iter().for_each(|(watcher, before)| watcher.borrow_mut().go_back_to(before));
        }
        Ok((better, report))
    }
}

/// Whether an edge leads back in the text, as one of each loop does.
fn leads_back(func: &Function) -> bool {
    let mut is_behind = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
    func.layout.iter().any(|&block| {
        is_behind[block] = true;
        func[block].exits.iter().any(|&edge| is_behind[func[edge].to])
    })
}

pub(crate) fn has_loop(func: &Function) -> bool {
    let cfg = Cfg::new(func);
    cfg.rpo().iter().any(|&block| cfg.is_header(block))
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
        if matches!(later.stop, Stop::Budget { .. }) {
            self.stop = later.stop;
        }
        if later.changed {
            // Each pass has its own frequencies, and that for speed has finer prices.
            let gain = later.cost_before - later.cost_after;
            (self.changed, self.cost_after) = (true, ((self.cost_after - gain) * 1000.0).round() / 1000.0);
            self.instructions_after = later.instructions_after;
        }
    }
}
