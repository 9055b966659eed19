//! What became of a function.

use std::fmt;

/// How the optimization of one function went.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// Whether the result differs from the input.
    pub changed: bool,
    /// The cost of the input, in the cost model's unit.
    pub cost_before: f64,
    /// The cost of the result.
    pub cost_after: f64,
    /// The number of instructions in the input.
    pub instructions_before: usize,
    /// The number of instructions in the result.
    pub instructions_after: usize,
    /// Each rule that led to the result, with how often it did.
    pub rules_used: Vec<(String, u32)>,
    /// What each rule did, in the order of their set, if [`Options::stats`](crate::Options::stats) asks for it.
    pub stats: Vec<crate::RuleStats>,
    /// How many times the function went through the e-graph.
    pub rounds: u32,
    /// Why it did not go on.
    pub stop: Stop,
}

/// Why the optimization of a function ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The last round found nothing to change.
    Saturated,
    /// The last rounds made the function no cheaper, or too little so to stand out from the cost model's noise.
    NoGain,
    /// It reached [`Options::max_rounds`](crate::Options::max_rounds), or the rounds that its size allows.
    RoundLimit,
    /// The rules used up the work that a function of its size may take.
    Budget {
        /// The rule that took the most.
        rule: String,
    },
    /// It never began: the function is marked `optnone` or the like, or there are no rules.
    Skipped,
}

impl Report {
    pub(crate) fn unchanged(cost: phisat_extract::Cost, instructions: usize) -> Report {
        Report {
            changed: false,
            cost_before: cost as f64 / 1000.0,
            cost_after: cost as f64 / 1000.0,
            instructions_before: instructions,
            instructions_after: instructions,
            rules_used: Vec::new(),
            stats: Vec::new(),
            rounds: 0,
            stop: Stop::Skipped,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Saturated => f.write_str("saturated"),
            Stop::NoGain => f.write_str("no further gain"),
            Stop::RoundLimit => f.write_str("round limit"),
            Stop::Budget { rule } => write!(f, "budget spent, mostly by rule `{rule}`"),
            Stop::Skipped => f.write_str("skipped"),
        }
    }
}
