//! Extractors and cost models for e-graphs with control flow.

mod check;
mod components;
mod cost;
mod index;
mod local;
mod model;
mod problem;
mod state;

pub use check::*;
pub use cost::*;
pub use local::Local;
pub use model::*;
pub use problem::*;
