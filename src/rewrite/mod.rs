//! The rule language: reading rules, matching them, and building their results.
//!
//! Nothing here knows what it rewrites. Equalities run over the e-graph and place rules over the
//! function's instructions, each through its own [`World`].

mod budget;
mod build;
mod compile;
mod file;
mod guard;
mod index;
mod matcher;
mod mistakes;
pub(crate) mod rule;
mod rules;
mod screen;
pub(crate) mod sexp;
mod sorts;
mod spell;
pub(crate) mod vocabulary;
mod world;

pub(crate) use budget::Budget;
pub(crate) use compile::compile;
pub(crate) use guard::truth;
pub(crate) use index::Stage;
pub(crate) use matcher::{Bound, Continuation, Match, fit};
pub(crate) use rule::{Kind, Rule, RuleId, Sort, Term};
pub use rules::{Phase, RuleError, RuleInfo, Rules};
pub(crate) use screen::{Hints, Opcodes, Screen, repeats};
pub(crate) use spell::with_flags;
pub(crate) use vocabulary::Form;
pub(crate) use world::{Node, Ref, Refs, World};
