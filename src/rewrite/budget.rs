//! The work that rules may do on one function.

use super::RuleId;
use crate::explain::Watcher;

/// Counts steps of work, never seconds, so that results do not depend on the machine.
pub struct Budget {
    left: i64,
    /// The steps that each rule has taken, by its id.
    spent: Vec<u32>,
    /// Who is told of that work, for `--stats` and `explain`.
    pub watcher: Option<Watcher>,
}

impl Budget {
    pub fn new(steps: usize, rules: usize) -> Budget {
        Budget { left: steps as i64, spent: vec![0; rules], watcher: None }
    }

    pub fn multiply(&mut self, factor: u32) {
        self.left = self.left.saturating_mul(factor.into());
    }

    pub fn is_spent(&self) -> bool {
        self.left <= 0
    }

    pub fn spend(&mut self, rule: RuleId, steps: usize) {
        self.left -= steps as i64;
        let spent = &mut self.spent[rule.0 as usize];
        *spent = spent.saturating_add(steps as u32);
    }

    /// The rule that has taken the most steps.
    pub fn hungriest(&self) -> Option<RuleId> {
        (0..self.spent.len() as u32).max_by_key(|&id| self.spent[id as usize]).map(RuleId)
    }
}
