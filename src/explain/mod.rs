//! Watching the optimizer at work, for `--stats` and `explain`.
//!
//! A [`Watch`] hangs on a function's budget, where both worlds of the matcher can reach it. Without one, each hook
//! costs a test. With one it counts; given [`Names`] it also writes down each change as a [`Step`], and given an
//! [`Inquiry`] what became of one rule at each place.

mod diff;
mod inquiry;
mod names;
mod stats;
mod story;
mod watch;
mod why_not;

pub(crate) use inquiry::{Fate, Inquiry, Miss};
pub(crate) use names::{Item, Names, Site, abridge, as_term, describe_known, exit_operands, operator};
pub use stats::RuleStats;
pub use story::Explanation;
pub(crate) use story::{Link, Step};
pub(crate) use watch::{Firing, Watch, Watcher, Witness};
pub use why_not::RuleExplanation;
