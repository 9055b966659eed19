//! Extractors and cost models for e-graphs with control flow.

mod cost;
mod problem;

pub use cost::*;
pub use problem::*;
