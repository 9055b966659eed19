//! Proves rules, or finds counterexamples.
//!
//! ```
//! use phisat::check::prove::{Finding, prove};
//!
//! let rules = phisat::Rules::parse([("mine.rules", "(rule halve (lshr (shl ?x 1) 1) = ?x)")])?;
//! let proofs = prove(&rules, None, |_| ());
//! assert!(matches!(proofs[0].finding, Finding::Refuted(_)));
//! # Ok::<(), phisat::RuleError>(())
//! ```

mod build;
mod case;
mod choices;
mod claim;
mod control;
mod diagram;
mod exhaust;
mod explain;
mod guard;
mod memory;
mod pattern;
mod search;
mod types;
mod value;

use std::fmt;

use rayon::prelude::*;

use super::Solver;
use crate::collections::HashSet;
use crate::rewrite::{RuleId, Term as Syntax};
use crate::{RuleInfo, Rules};

/// A repetition is tried with each number of turns up to this.
pub const MAX_LENGTH: usize = 3;
/// The integer widths at which every value is tried. A rule's literals and named types add to them.
pub const SMALL_WIDTHS: [u32; 4] = [1, 2, 3, 4];
/// The integer widths that a solver is asked about.
pub const REAL_WIDTHS: [u32; 6] = [1, 8, 16, 32, 64, 128];
/// A [`Solver::limit`] that keeps a proof of the shipped rules short.
pub const SOLVER_LIMIT: u32 = 2_000_000;

/// What was found out about one rule. It prints as a report that starts with the rule's file and line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// The rule.
    pub rule: RuleInfo,
    /// Whether it is right.
    pub finding: Finding,
}

/// Whether a rule is right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// It has no counterexample at some widths. The width of a case is that of its widest integer or address, and 0
    /// if it only hands values on.
    Holds {
        /// The widths at which every value was tried.
        exhausted: Vec<u32>,
        /// The widths that the solver proved.
        proved: Vec<u32>,
        /// The width from which on the solver, or without one the exhaustive check, gave up.
        undecided: Option<u32>,
    },
    /// It is wrong.
    Refuted(Counterexample),
    /// It may be right or wrong, for this reason.
    OutOfReach(String),
}

/// Values for which a rule applies, and its right side does what its left side cannot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The rule's two sides, with the choices of any `:for` filled in.
    pub instance: String,
    /// A line for each variable.
    pub given: Vec<String>,
    /// What the left side does; one thing that it may do, if it has a choice.
    pub left: String,
    /// What the right side does.
    pub right: String,
}

/// Examines every rule, in parallel: exhaustively at small widths, and with a solver at the real ones.
/// `progress` sees each proof as it is finished.
pub fn prove(rules: &Rules, solver: Option<&Solver>, progress: impl Fn(&Proof) + Sync) -> Vec<Proof> {
    let examine = |(index, rule): (usize, &RuleInfo)| {
        let instances: Vec<_> = rules.instances(RuleId(index as u32)).collect();
        let proof = Proof { rule: rule.clone(), finding: search::examine(&instances, solver) };
        log::debug!("{proof}");
        progress(&proof);
        proof
    };
    rules.list().par_iter().enumerate().with_max_len(1).map(examine).collect()
}

/// The quick check: examines, at small widths only, the rules whose text is not that of a shipped rule.
///
/// ```
/// assert!(phisat::check::prove::check_changed(&phisat::Rules::shipped()).is_empty());
/// ```
pub fn check_changed(rules: &Rules) -> Vec<Proof> {
    let shipped = Rules::shipped();
    let texts: HashSet<Vec<&str>> = shipped.list().iter().map(|rule| rule.text.lines().collect()).collect();
    let changed = rules.filter(|rule| !texts.contains(&rule.text.lines().collect::<Vec<_>>()));
    if changed.list().is_empty() { Vec::new() } else { prove(&changed, None, |_| ()) }
}

fn widths(widths: &[u32]) -> String {
    let names: Vec<String> = widths.iter().filter(|&&width| width > 0).map(|width| format!("i{width}")).collect();
    if names.is_empty() { String::new() } else { format!(" at {}", names.join(", ")) }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: rule `{}` ", self.rule.file.display(), self.rule.line, self.rule.name)?;
        match &self.finding {
            Finding::Holds { exhausted, proved, undecided } => {
                match &proved[..] {
                    [] => write!(f, "is checked exhaustively{}", widths(exhausted))?,
                    _ => write!(f, "is proved{}", widths(proved))?,
                }
                undecided.map_or(Ok(()), |width| write!(f, ", and too hard{}", widths(&[width])))
            }
            Finding::OutOfReach(reason) => write!(f, "is out of the prover's reach: {reason}"),
            Finding::Refuted(Counterexample { instance, given, left, right }) => {
                writeln!(f, "is wrong\n  {instance}")?;
                given.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
                write!(f, "  the left side {left}\n  the right side {right}")
            }
        }
    }
}
