//! Extractors and cost models for e-graphs with control flow.

mod cost;
mod model;
mod problem;

pub use cost::*;
pub use model::*;
pub use problem::*;
