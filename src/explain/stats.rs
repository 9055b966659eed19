//! What each rule did, in numbers.

use std::ops::AddAssign;
use std::time::Duration;

use super::Watch;
use crate::ir::Function;
use crate::{Error, Optimizer, Report};

/// The work of one rule, and what came of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleStats {
    /// How often it was tried on a node, an instruction, an edge or an exit.
    pub tries: u64,
    /// How often its pattern matched and its guards held.
    pub matches: u64,
    /// The e-nodes that an equality added, or the instructions and constants that a place rule built.
    pub nodes: u64,
    /// The time of its matching and building, less that of the rules that ran on its results.
    pub time: Duration,
    /// The changes that it had a part in, in passes whose result was kept.
    pub reached: u64,
}

impl AddAssign for RuleStats {
    fn add_assign(&mut self, other: RuleStats) {
        self.tries += other.tries;
        self.matches += other.matches;
        self.nodes += other.nodes;
        self.time += other.time;
        self.reached += other.reached;
    }
}

impl Optimizer {
    pub(crate) fn improve_counting(&self, func: Function) -> Result<(Option<Function>, Report), Error> {
        let watcher = Watch::new(&self.options.rules).share();
        let (better, mut report) = self.improve_watched(func, Some(watcher.clone()))?;
        report.stats = std::mem::take(&mut watcher.borrow_mut().stats);
        Ok((better, report))
    }
}
