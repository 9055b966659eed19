//! Watching the optimizer at work.
//!
//! A [`Watch`] hangs on a function's budget, where both worlds of the matcher can reach it. Without one, each hook
//! costs a test.

mod stats;
mod watch;

pub use stats::RuleStats;
pub(crate) use watch::{Watch, Watcher, Witness};
