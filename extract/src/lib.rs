//! Extractors and cost models for e-graphs with control flow.
//!
//! A [`Problem`] offers nodes for classes, and an [`Extractor`] chooses among them.
//!
//! | extractor | finds |
//! | --- | --- |
//! | [`Local`] | a solution that no small change improves; the default |
//! | [`Ilp`] | the optimum, or a lower bound beside its best solution |
//! | [`Greedy`], [`Tree`] | baselines that choose bottom-up, with and without regard to sharing |
//! | [`Random`] | any solution, for fuzzing |
//!
//! All of them solve every problem that is `from_program`, and every other one that has a solution and
//! no joints, claims or ties. With those, finding any solution is NP-hard, and only [`Ilp`] insists.
//!
//! ```
//! use phisat_extract::{Extractor, Greedy, Local, Problem};
//!
//! // Each of two results is cheapest on its own, but together they gain by sharing a part.
//! let mut problem = Problem::default();
//! let shared = problem.add_class();
//! problem.add_node(shared, 3, []);
//! for _ in 0..2 {
//!     let result = problem.add_class();
//!     problem.add_node(result, 3, []);
//!     problem.add_node(result, 1, [shared]);
//!     problem.roots.push(result);
//! }
//! assert_eq!(problem.check(&Greedy.extract(&problem).unwrap()), Ok(6));
//! assert_eq!(problem.check(&Local.extract(&problem).unwrap()), Ok(5));
//! ```

mod baselines;
mod bottom_up;
mod check;
mod components;
mod cost;
mod ilp;
mod index;
#[cfg(feature = "json")]
mod json;
mod local;
mod model;
mod problem;
mod required;
mod state;

pub use baselines::*;
pub use check::*;
pub use cost::*;
pub use ilp::*;
#[cfg(feature = "json")]
pub use json::*;
pub use local::{Local, Myopic};
pub use model::*;
pub use problem::*;
