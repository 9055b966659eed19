//! An equality-saturation optimizer for LLVM IR.

pub mod check;
pub mod ir;
pub mod llvm;
pub mod study;

mod batch;
mod choose;
mod collections;
mod diagnostic;
mod draft;
mod emit;
mod example;
mod explain;
mod graph;
mod mapping;
mod optimizer;
mod pace;
mod phases;
mod place;
mod question;
mod report;
mod rewrite;
mod search;
mod trail;

pub use batch::{Optimized, Outcome};
pub use diagnostic::{Diagnostic, suggestion};
pub use example::{Example, ExampleError};
pub use explain::{Explanation, RuleExplanation, RuleStats};
pub use mapping::Mapping;
pub use optimizer::{Cost, Error, Optimizer, Options, optimize};
/// Extractors and cost models.
pub use phisat_extract as extract;
pub use question::Question;
pub use report::{Report, Stop};
pub use rewrite::{Phase, RuleError, RuleInfo, Rules};
pub use search::{Judge, JudgeError, SearchError};

/// Runs the Rust snippets of the manual as tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/library.md"))]
struct Manual;
